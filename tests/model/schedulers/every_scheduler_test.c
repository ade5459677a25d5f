/* What must hold under every scheduler and setting. */
#include "tests/model/coordinator/driver.h"
#include "tests/support/runs.h"

#include <math.h>

static const char *const UP_FRONT[] = {"count-balance",
                                       "starrocks-2022",
                                       "starrocks",
                                       "starrocks:cache=false,shuffle=true,batch=3",
                                       "starrocks:cache_replicas=2,hash=rendezvous",
                                       "impala",
                                       "impala:candidates=0,random_replica=true",
                                       "random",
                                       "round-robin"};
static const char *const ONLINE[] = {"trino:node_limit=1,min_pending=1,standard_split=1,batch=4",
                                     "trino:selector=uniform-2021",
                                     "trino:selector=topology,node_limit=1,min_pending=1",
                                     "trino:selector=soft-affinity,node_limit=1",
                                     "delay:wait=20ms",
                                     "delay:wait=20ms,rule=hadoop,order=fair",
                                     "delay:wait=0,rule=spark-legacy",
                                     "sparrow",
                                     "sparrow:binding=early",
                                     "sparrow:tied_probes=0",
                                     "work-stealing",
                                     "work-stealing:amount=one,prefer_local=4",
                                     "min-cost-flow",
                                     "min-cost-flow:window=2,unit=100MB",
                                     "tarn"};

enum { N_HOSTS = 6, N_QUERIES = 8, N_RANGES = 24 };

/* Each has a replica on host a or b, which never fail, or is in an object store. */
static const tarn_range *draw_ranges(tn_random *random) {
    g_autoptr(GString) words = g_string_new("-");
    for (int i = 1; i < N_RANGES; i++)
        g_string_append_printf(words, " %c%c%c", (int)('a' + tn_random_below(random, 2)),
                               (int)('c' + tn_random_below(random, 2)),
                               (int)('e' + tn_random_below(random, 2)));
    size_t n = 0;
    return tn_test_ranges(words->str, &n);
}

static void disturb(tn_test_driver *driver, tn_random *random, bool *is_excused) {
    tn_coordinator *coordinator = driver->coordinator;
    tarn_host_id host = 2 + (tarn_host_id)tn_random_below(random, N_HOSTS - 2);
    uint32_t query = (uint32_t)tn_random_below(random, N_QUERIES);
    bool is_up = tn_random_below(random, 2);
    uint64_t kind = tn_random_below(random, 8);
    if (kind == 0)
        tn_coordinator_end_query(coordinator, driver->now, query);
    else if (kind == 1)
        tn_coordinator_stop_scan(coordinator, driver->now, query, 0);
    else if (kind == 2)
        tn_coordinator_set_disk(coordinator, driver->now, (tarn_replica){host, 0}, is_up);
    else
        tn_coordinator_set_host(coordinator, driver->now, host, is_up);
    is_excused[query] |= kind <= 1;
}

static void assert_within_slots(const tn_test_driver *driver, const char *spelling) {
    for (const tn_test_entry *at = driver->log.items; at < driver->log.items + driver->log.n;
         at++) {
        uint32_t n_running = 0;
        for (const tn_test_entry *earlier = driver->log.items; earlier < at; earlier++)
            n_running += earlier->command.worker == at->command.worker && earlier->end_s > at->at_s;
        if (at->command.kind == TN_COMMAND_START && n_running >= 2)
            cr_assert_fail("%s: a task had no slot", spelling);
    }
}

static void run_disturbed(const char *spelling, uint64_t seed) {
    tn_random random = tn_random_stream(seed, "disturbances");
    tarn_cluster *cluster = tn_test_cluster(N_HOSTS, 2, 2);
    cluster->latency = 0.2 * (double)(seed % 3);
    for (uint32_t i = 0; i < N_HOSTS && seed % 2; i++)
        ((tarn_host *)cluster->hosts)[i].cache_bytes = 5e6;
    tn_test_driver *driver = tn_test_drive((tn_coordinator_options){
        tn_test_policy(spelling), cluster, .seed = seed, .decision_seconds = seed % 5 ? 0 : 0.01});
    driver->is_exponential = seed % 4 != 0;
    bool is_excused[N_QUERIES] = {0};
    for (uint32_t query = 0; query < N_QUERIES; query++) {
        tn_coordinator_start_query(driver->coordinator, driver->now, query,
                                   tn_random_below(&random, 3) ? TN_QUERY_BARE : TN_QUERY_SQL);
        tn_coordinator_offer_scan(driver->coordinator, driver->now, query, 0, draw_ranges(&random),
                                  N_RANGES);
        for (int i = 0; i < 2 && tn_test_try_until(driver, driver->now + 1); i++)
            disturb(driver, &random, is_excused);
    }
    cr_assert(tn_test_try_until(driver, INFINITY), "seed %u: %s", (unsigned)seed,
              driver->error->message);
    for (size_t i = 0; i < driver->log.n; i++) {
        const tn_command *command = &driver->log.items[i].command;
        is_excused[command->query] |= command->kind == TN_COMMAND_WORKER_LOST;
    }
    for (uint32_t query = 0; query < N_QUERIES; query++) {
        for (uint32_t range = 0; range < N_RANGES && !is_excused[query]; range++)
            tn_test_finished(driver, query, 0, range);
    }
    assert_within_slots(driver, spelling);
}

Test(every_scheduler, finishes_each_range_once_through_faults_and_stops) {
    for (uint64_t seed = 1; seed <= 30; seed++) {
        for (size_t i = 0; i < G_N_ELEMENTS(UP_FRONT); i++)
            run_disturbed(UP_FRONT[i], seed);
        for (size_t i = 0; i < G_N_ELEMENTS(ONLINE); i++)
            run_disturbed(ONLINE[i], seed);
    }
}

/* Each range's worker and replica, for two scans of two queries offered in the given order. */
static const char *places(const char *spelling, const char *order, double gap_s) {
    tn_test_driver *driver = tn_test_drive((tn_coordinator_options){
        tn_test_policy(spelling), tn_test_cluster(N_HOSTS + 3, 2, 9), .seed = 7});
    driver->ends_queries = false;
    tn_random random = tn_random_stream(1, "ranges");
    const tarn_range *ranges = draw_ranges(&random);
    for (uint32_t query = 0; query < 2; query++)
        tn_coordinator_start_query(driver->coordinator, 0, query, TN_QUERY_SQL);
    for (; *order; order++) {
        uint32_t which = (uint32_t)(*order - '0');
        tn_coordinator_offer_scan(driver->coordinator, driver->now, which / 2, which % 2, ranges,
                                  N_RANGES);
        tn_test_run_until(driver, driver->now + gap_s);
    }
    tn_test_run_until(driver, INFINITY);
    g_autoptr(GString) out = g_string_new(NULL);
    for (uint32_t i = 0; i < 4 * N_RANGES; i++) {
        const tn_command *start = &tn_test_finished(driver, i / 2 % 2, i % 2, i / 4)->command;
        g_string_append_printf(out, "%u<%u ", start->worker,
                               start->replica ? start->replica->host : N_HOSTS);
    }
    return tn_arena_strdup(tn_test_arena(), out->str);
}

Test(every_scheduler, placing_up_front_ignores_the_order_and_timing_of_scans) {
    for (size_t i = 0; i < G_N_ELEMENTS(UP_FRONT); i++)
        cr_assert_str_eq(places(UP_FRONT[i], "0123", 0), places(UP_FRONT[i], "3102", 2.5));
}

static const char *write_join_scenario(void) {
    const char *lake = tn_test_path("lake");
    TN_TEST_OUTPUT("generate", "-o", lake, "--scale", "0.005");
    tn_test_write("q.sql",
                  "SELECT s.store_id FROM sales s JOIN stores t ON s.store_id = t.store_id");
    return tn_test_write("s.json",
                         "{\"cluster\": {\"hosts\": [{\"name\": \"dn\", \"count\": 4, \"slots\": 2,"
                         " \"hosts_per_rack\": 2}], \"latency\": \"0.2 ms\"}, \"lake\": \"lake\","
                         " \"layout\": {\"block_size\": \"8 KiB\", \"replication\": 2},"
                         " \"workload\": [{\"sql\": \"q.sql\"}]}");
}

static const cJSON *run_join(const char *command, const char *scenario, const char *spelling) {
    const cJSON *run =
        tn_test_json_at(TN_TEST_JSON(command, scenario, "--scheduler", spelling), "runs.0");
    cr_assert_str_eq(tn_test_json_text(run, "queries.0.status"), "ok", "%s", spelling);
    cr_assert_eq(tn_test_json_number(run, "queries.0.rows"), 5000, "%s", spelling);
    return run;
}

/* Oracle: each of the 5,000 sales has one store. */
Test(every_scheduler, runs_unchanged_in_the_engine, .timeout = TN_TEST_HUNG_S) {
    const char *scenario = write_join_scenario();
    for (size_t i = 0; i < G_N_ELEMENTS(UP_FRONT); i++)
        tn_test_assert_same_work(run_join("simulate", scenario, UP_FRONT[i]),
                                 run_join("measure", scenario, UP_FRONT[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(ONLINE); i++)
        run_join("measure", scenario, ONLINE[i]);
    g_autofree char *example = g_canonicalize_filename("scenarios/policies/local_first.py", NULL);
    run_join("measure", scenario,
             tn_arena_printf(tn_test_arena(), "process:command=python3 '%s'", example));
}
