/* SQL queries through the whole runtime. Oracle: the closed forms of numbers.h. */
#include "tests/engine/runtime/numbers.h"
#include "tests/support/scenarios.h"

TestSuite(engine, .timeout = TN_TEST_HUNG_S);

#define ENDLESS "SELECT count(*) FROM n AS a, n AS b WHERE a.i + b.i < 0"

static tn_workbench *open_numbers(uint32_t n_workers, size_t n_threads,
                                  tn_join_distribution distribution) {
    const char *lake = tn_test_path("lake");
    if (!g_file_test(lake, G_FILE_TEST_EXISTS))
        tn_numbers_write(lake);
    return tn_numbers_open(lake, n_workers, n_threads, distribution);
}

static void check_cases(uint32_t n_workers, size_t n_threads, tn_join_distribution distribution) {
    g_autoptr(tn_workbench) workbench = open_numbers(n_workers, n_threads, distribution);
    for (const tn_numbers_case *known = tn_numbers_cases; known->sql; known++)
        tn_numbers_check(workbench, known);
}

Test(engine, threads_of_one_worker_give_the_closed_forms) {
    check_cases(1, 3, TN_JOIN_BY_COST);
}

Test(engine, shuffles_give_the_closed_forms) {
    check_cases(5, 10, TN_JOIN_SHUFFLE);
}

Test(engine, broadcasts_give_the_closed_forms) {
    check_cases(2, 2, TN_JOIN_BROADCAST);
}

Test(engine, order_survives_what_lies_above_a_sort) {
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 3; i < TN_NUMBERS_ROWS; i++)
        g_string_append_printf(expected, "%d;", i + 1);
    g_autoptr(tn_workbench) workbench = open_numbers(2, 6, TN_JOIN_BY_COST);
    tn_numbers_check(
        workbench,
        &(tn_numbers_case){"SELECT shuffled + 1 FROM n ORDER BY shuffled OFFSET 3", expected->str});
}

/* Over all of the query's scans. */
static tn_node_actuals scanned(tn_workbench *workbench, const char *sql) {
    g_autoptr(GError) error = NULL;
    g_autoptr(tn_plan) plan = tn_numbers_plan(workbench, sql);
    g_autoptr(tn_outcome) outcome = tn_workbench_run(workbench, plan, (tn_batch_sink){0}, &error);
    tn_test_assert_ok(error);
    tn_node_actuals total = {0};
    for (size_t i = 0; i < plan->nodes.n; i++) {
        const tn_node_actuals *node = &outcome->queries[0].nodes[i];
        total.rows += plan->nodes.items[i]->kind == TN_NODE_SCAN ? node->rows : 0;
        total.rows_read += node->rows_read;
        total.read_bytes += node->read_bytes;
    }
    return total;
}

/* Column i ascends, so after the first row group no other can hold a smaller value. */
Test(engine, a_top_n_prunes_its_scan) {
    g_autoptr(tn_workbench) workbench = open_numbers(1, 1, TN_JOIN_BY_COST);
    const char *sql = "SELECT word FROM n ORDER BY i LIMIT 3";
    cr_assert_eq(scanned(workbench, sql).rows_read, TN_NUMBERS_GROUP_ROWS);
    cr_assert_lt(scanned(workbench, "SELECT i FROM n ORDER BY shuffled LIMIT 3").rows,
                 TN_NUMBERS_ROWS / 10);
    workbench->running.without_runtime_filters = true;
    cr_assert_eq(scanned(workbench, sql).rows, TN_NUMBERS_ROWS);
}

Test(engine, a_limit_stops_the_reading) {
    g_autoptr(tn_workbench) workbench = open_numbers(1, 1, TN_JOIN_BY_COST);
    const char *sql = "SELECT i FROM n WHERE digit = 3 LIMIT 1500";
    cr_assert_eq(scanned(workbench, sql).rows_read, UINT64_C(2) * TN_NUMBERS_GROUP_ROWS);
    workbench->running.without_early_stops = true;
    cr_assert_eq(scanned(workbench, sql).rows_read, TN_NUMBERS_ROWS);
}

Test(engine, a_limit_below_an_aggregate_stops_an_endless_join) {
    g_autoptr(tn_workbench) workbench = open_numbers(3, 3, TN_JOIN_BY_COST);
    GError *error = NULL;
    tn_rule_disable(&workbench->planning.disabled_rules, "limit-pushdown", &error);
    tn_test_assert_ok(error);
    tn_numbers_check(workbench,
                     &(tn_numbers_case){"SELECT count(*) FROM (SELECT a.i FROM n AS a, n AS b,"
                                        " n AS c WHERE a.i <> b.i AND b.i <> c.i LIMIT 7) AS j",
                                        "7;"});
}

/* The build's keys lie in two row groups of the probe, and the build's scan can skip none. */
Test(engine, runtime_filters_prune_alike_on_any_number_of_workers) {
    g_autoptr(tn_workbench) one = open_numbers(1, 2, TN_JOIN_BY_COST);
    const char *sql = "SELECT count(*) FROM n AS a JOIN n AS b ON a.i = b.shuffled + 1"
                      " WHERE b.shuffled BETWEEN 25000 AND 34999";
    tn_node_actuals expected = scanned(one, sql);
    cr_assert_eq(expected.rows_read, TN_NUMBERS_ROWS + 2 * TN_NUMBERS_GROUP_ROWS);
    for (tn_join_distribution way = TN_JOIN_BROADCAST; way <= TN_JOIN_SHUFFLE; way++) {
        g_autoptr(tn_workbench) many = open_numbers(4, 4, way);
        cr_assert_eq(scanned(many, sql).read_bytes, expected.read_bytes);
    }
    one->running.without_runtime_filters = true;
    cr_assert_eq(scanned(one, sql).rows, TN_NUMBERS_ROWS + 10000);
}

static void assert_fails(tn_workbench *workbench, const char *sql, tn_error_code code,
                         const char *message) {
    g_autoptr(GError) error = NULL;
    g_autoptr(tn_plan) plan = tn_numbers_plan(workbench, sql);
    cr_assert_null(tn_workbench_run(workbench, plan, (tn_batch_sink){0}, &error), "%s", sql);
    tn_test_assert_contains(error->message, message);
    cr_assert(g_error_matches(error, TN_ERROR, (gint)code), "%s", error->message);
}

Test(engine, the_memory_limit_names_the_operator) {
    g_autoptr(tn_workbench) workbench = open_numbers(1, 2, TN_JOIN_BY_COST);
    workbench->running.memory_bytes = 1000000;
    assert_fails(workbench, "SELECT shuffled, count(*) FROM n GROUP BY 1", TN_ERROR_LIMIT,
                 "out of memory in aggregate");
    assert_fails(workbench, "SELECT count(*) FROM n AS a JOIN n AS b ON a.i = b.shuffled",
                 TN_ERROR_LIMIT, "out of memory in hash join");
    tn_numbers_check(workbench, &tn_numbers_cases[0]);
}

Test(engine, an_error_on_one_worker_ends_the_query_on_all) {
    g_autoptr(tn_workbench) workbench = open_numbers(4, 8, TN_JOIN_SHUFFLE);
    assert_fails(workbench, "SELECT digit, sum(1 / (i - 123456)) FROM n GROUP BY digit",
                 TN_ERROR_RUN, "zero");
    assert_fails(workbench, "SELECT sum(i * 10000000000000) FROM n", TN_ERROR_RUN, "overflow");
    assert_fails(
        workbench,
        "SELECT sum(CAST(i AS DECIMAL(38, 0)) + 9000000000000000000000000000000000) FROM n",
        TN_ERROR_RUN, "overflow");
    assert_fails(workbench, "SELECT (SELECT i FROM n)", TN_ERROR_RUN, "more than one row");
}

Test(engine, a_timeout_ends_a_join_that_emits_nothing) {
    g_autoptr(tn_workbench) workbench = open_numbers(2, 4, TN_JOIN_BY_COST);
    workbench->running.timeout_s = 0.1;
    assert_fails(workbench, ENDLESS, TN_ERROR_LIMIT, "timed out");
}

static bool cancel(void *flag, G_GNUC_UNUSED const tn_batch *batch, G_GNUC_UNUSED GError **error) {
    atomic_store((atomic_bool *)flag, true);
    return true;
}

Test(engine, cancellation_ends_an_endless_result) {
    g_autoptr(tn_workbench) workbench = open_numbers(2, 4, TN_JOIN_BY_COST);
    atomic_bool flag = false;
    workbench->running.cancel = &flag;
    g_autoptr(GError) error = NULL;
    g_autoptr(tn_plan) plan = tn_numbers_plan(workbench, "SELECT a.i, b.i FROM n AS a, n AS b");
    cr_assert_null(tn_workbench_run(workbench, plan, (tn_batch_sink){cancel, &flag}, &error));
    cr_assert(g_error_matches(error, TN_ERROR, TN_ERROR_CANCELLED));
}

#define THREE_HOSTS                                                                                \
    "'cluster': {'hosts': [{'name': 'h', 'count': 3, 'cores': 1, 'slots': 2,"                      \
    "                       'nic': '200 MB/s', 'disk_rate': '100 MB/s'}]},"                        \
    " 'lake': 'lake', 'layout': {'block_size': '200 kB', 'replication': 2}"

static tn_job *job_of(const tn_scenario *scenario, const tn_plan *first, const tn_plan *second) {
    g_autoptr(GError) error = NULL;
    tn_planned_query planned[] = {{.name = "first", .plan = first},
                                  {.name = "second", .entry = 1, .plan = second}};
    tn_job *job = tn_job_new(scenario, 1, planned, second ? 2 : 1, &error);
    tn_test_assert_ok(error);
    return job;
}

static tn_outcome *run_paced(tn_workbench *workbench, const tn_job *job, const char *scheduler) {
    g_autoptr(GError) error = NULL;
    tn_engine_options options = {.is_paced = true};
    options.run.policy = tn_schedulers_choose(workbench->registries->schedulers, tn_test_arena(),
                                              scheduler, NULL, &error);
    tn_test_assert_ok(error);
    tn_outcome *outcome = tn_engine_run(job, &options, &error);
    tn_test_assert_ok(error);
    return outcome;
}

Test(engine, overlapping_queries_fail_alone_under_every_scheduler) {
    g_autoptr(tn_workbench) workbench = open_numbers(3, 3, TN_JOIN_SHUFFLE);
    g_autoptr(tn_plan) good = tn_numbers_plan(
        workbench, "SELECT a.i FROM n AS a JOIN n AS b ON a.i = b.shuffled WHERE b.digit = 1");
    g_autoptr(tn_plan) bad = tn_numbers_plan(workbench, "SELECT sum(1 / (i - 5)) FROM n");
    tn_test_write("q.sql", "SELECT 1");
    g_autoptr(tn_job) job =
        job_of(tn_test_scenario("{" THREE_HOSTS ", 'workload': [{'sql': 'q.sql', 'repeat': 2,"
                                " 'every': 0.005}, {'sql': 'q.sql', 'arrival': 0.002}]}"),
               good, bad);
    const tn_schedulers *schedulers = workbench->registries->schedulers;
    for (size_t i = 0; i < tn_schedulers_count(schedulers); i++) {
        const char *name = tn_schedulers_at(schedulers, i)->name;
        if (g_str_equal(name, "process"))
            continue;
        g_autoptr(tn_outcome) outcome = run_paced(workbench, job, name);
        cr_assert_eq(outcome->n_queries, 3);
        for (size_t q = 0; q < outcome->n_queries; q++) {
            const tn_query_record *query = &outcome->record->queries.items[q];
            bool is_good = job->queries.items[q].plan == good;
            cr_assert_eq(query->status, is_good ? TN_STATUS_OK : TN_STATUS_FAILED, "%s", name);
            cr_assert_eq(query->rows, is_good ? TN_NUMBERS_ROWS / 10 : 0, "%s", name);
        }
    }
}

/* The disks' rate keeps the first attempt from ending before the failure. */
Test(engine, a_query_that_loses_a_worker_starts_again) {
    g_autoptr(tn_workbench) workbench = open_numbers(3, 3, TN_JOIN_BY_COST);
    g_autoptr(tn_plan) plan = tn_numbers_plan(workbench, "SELECT DISTINCT shuffled FROM n");
    tn_test_write("q.sql", "SELECT 1");
    g_autoptr(tn_job) job = job_of(
        tn_test_scenario("{'cluster': {'hosts': [{'name': 'h', 'count': 3, 'disk_rate': 3e6}]},"
                         " 'lake': 'lake', 'layout': {'block_size': '200 kB'},"
                         " 'faults': [{'at': 0.05, 'event': 'fail', 'host': 'h1'}],"
                         " 'workload': [{'sql': 'q.sql'}]}"),
        plan, NULL);
    g_autoptr(tn_outcome) outcome = run_paced(workbench, job, "count-balance");
    cr_assert_eq(outcome->record->queries.items[0].restarts, 1);
    cr_assert_eq(outcome->record->queries.items[0].rows, TN_NUMBERS_ROWS);
}

Test(engine, a_profile_has_each_range_and_shuffled_row) {
    g_autoptr(tn_workbench) workbench = open_numbers(3, 3, TN_JOIN_BY_COST);
    g_autoptr(tn_plan) plan =
        tn_numbers_plan(workbench, "SELECT shuffled, count(*) FROM n WHERE digit < 5 GROUP BY 1");
    tn_test_write("q.sql", "SELECT 1");
    g_autoptr(GError) error = NULL;
    g_autoptr(tn_job) job = tn_job_for_profile(
        tn_test_scenario("{" THREE_HOSTS ", 'workload': [{'sql': 'q.sql'}]}"), plan, 2, &error);
    tn_test_assert_ok(error);
    workbench->running.collects_profile = true;
    g_autoptr(tn_outcome) outcome = tn_engine_run_or_fail(job, &workbench->running, &error);
    tn_test_assert_ok(error);
    uint64_t rows_read = 0, rows_out = 0, rows_shuffled = 0;
    for (size_t i = 0; i < plan->nodes.n; i++) {
        const tn_node_work *work = &outcome->queries[0].profile->nodes[i];
        for (size_t r = 0; r < work->n_ranges; r++) {
            rows_read += work->ranges[r].rows_read;
            rows_out += work->ranges[r].rows_out;
        }
        for (size_t b = 0; work->bucket_rows && b < TN_KEY_BUCKETS; b++)
            rows_shuffled += work->bucket_rows[b];
    }
    cr_assert_eq(rows_read, TN_NUMBERS_ROWS);
    cr_assert_eq(rows_out, TN_NUMBERS_ROWS / 2);
    cr_assert_eq(rows_shuffled, TN_NUMBERS_ROWS / 2);
}
