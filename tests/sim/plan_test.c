/* Whole plans, built by hand over tables of one 10-byte column, in blocks of 100 rows.
 * Oracle: derivations by hand, with all costs zero but those that a test names. */
#include "model/catalog/statistics.h"
#include "model/plan/fragment.h"
#include "tests/support/scenarios.h"

#include <math.h>

enum { ROW_BYTES = 10 };

static tn_plan *plan;
static tn_costs costs;
static const char *scheduler = "round-robin";
static tn_column_statistics key_statistics;

static void set_up(void) {
    plan = tn_plan_new();
    costs = (tn_costs){.name = "test", .cache_bytes = INFINITY, .thread_rows = 100};
    key_statistics = (tn_column_statistics){.avg_size = ROW_BYTES, .ndv = 1e9};
}

TestSuite(plan_replay, .init = set_up);

static tn_node *node(tn_node_kind kind, tn_node *left, tn_node *right, double rows) {
    tn_node *made = tn_node_new(plan, kind, left, right);
    made->rows = rows;
    made->row_bytes = ROW_BYTES;
    return made;
}

static tn_node *scan(const char *name, double rows) {
    tn_table *table = TN_NEW(plan->arena, tn_table);
    tn_table_statistics *statistics = TN_NEW(plan->arena, tn_table_statistics);
    *statistics = (tn_table_statistics){.rows = rows, .columns = &key_statistics};
    *table = (tn_table){.name = name, .statistics = statistics};
    TN_PUSH(plan->arena, &table->columns, (tn_column){.name = "k"});
    tn_node *made = node(TN_NODE_SCAN, NULL, NULL, rows);
    made->scan.table = table;
    TN_PUSH(plan->arena, &made->scan.columns, 0);
    TN_PUSH(plan->arena, &made->scan.slots, tn_plan_add_slot(plan, (tn_slot_info){.table = table}));
    return made;
}

static tn_node *exchange(int kind, tn_node *child) {
    tn_node *made = node(TN_NODE_EXCHANGE, child, NULL, child->rows);
    made->exchange.kind = kind;
    if (kind == TN_EXCHANGE_SHUFFLE && child->kind == TN_NODE_SCAN)
        TN_PUSH(plan->arena, &made->exchange.keys,
                tn_plan_column(plan, child->scan.slots.items[0]));
    return made;
}

static tn_node *join(tn_node *probe, tn_node *build, double rows) {
    tn_node *made = node(TN_NODE_JOIN, probe, build, rows);
    const tn_expr *key = tn_expr_column(plan->arena, 0, TN_TYPE(BIGINT));
    TN_PUSH(plan->arena, &made->join.keys, (tn_join_key){key, .right = key});
    return made;
}

/* A count of the child's rows, whose one row of no bytes costs nothing to gather. */
static tn_node *counted(tn_node *child) {
    tn_node *partial = node(TN_NODE_AGGREGATE, child, NULL, 1);
    partial->aggregate.phase = TN_PHASE_PARTIAL;
    TN_PUSH(plan->arena, &partial->aggregate.columns, (tn_aggregate_column){0});
    tn_node *gather = exchange(TN_EXCHANGE_GATHER, partial);
    partial->row_bytes = gather->row_bytes = 0;
    return node(TN_NODE_AGGREGATE, gather, NULL, 1);
}

typedef void profile_filler(tn_profile *profile);

static const tn_record *replay_with(tn_node *root, const char *cluster, const char *more,
                                    profile_filler *fill) {
    const tn_scenario *scenario = tn_test_scenario(
        "{'cluster': {%s}, 'stats': 'unused', 'workload': [{'sql': 'unused'}], %s"
        " 'layout': {'placement': 'object-store', 'block_size': 1000, 'compression': 1}}",
        cluster, more);
    plan->root = root;
    if (plan->nodes.n == 0)
        tn_plan_cut_fragments(plan);
    g_autoptr(GError) error = NULL;
    tn_planned_query planned = {.name = "q", .plan = plan};
    if (fill) {
        g_autoptr(tn_job) alone = tn_job_for_profile(scenario, plan, 1, &error);
        tn_profile *profile = tn_job_new_profile(plan->arena, alone->queries.items);
        fill(profile);
        planned.profile = profile;
    }
    g_autoptr(tn_job) job = tn_job_new(scenario, 1, &planned, 1, &error);
    tn_test_assert_ok(error);
    const tn_record *record = tn_test_simulate_job(job, scheduler, &costs);
    cr_assert_leq(record->lower_bound_s, record->makespan_s);
    return record;
}

static const tn_record *replay(tn_node *root, const char *cluster) {
    return replay_with(root, cluster, "", NULL);
}

/* Each of two workers decodes two ranges at 1 s and aggregates each at 0.5 s. */
Test(plan_replay, a_scan_pipeline_runs_in_its_ranges) {
    costs.query_s = 0.25;
    costs.decode_s = 0.01;
    costs.accumulate_s = 0.005;
    const tn_record *record =
        replay(counted(scan("t", 400)), "'hosts': [{'name': 'w', 'count': 2}]");
    TN_ASSERT_CLOSE(record->makespan_s, 0.25 + 3);
    TN_ASSERT_CLOSE(record->lower_bound_s, 3);
    cr_assert_eq(record->queries.items[0].rows, 1);
    cr_assert_eq(record->workers.items[1].read_bytes, 2000);
    cr_assert_str_eq(record->work, "estimates");
    cr_assert_str_eq(record->costs, "test");
}

/* w1 reads the build side in 1 s, sends it to two others in 2 s, and all build for 3 s. Only then
 * does each read a probe range, in 1 s, and probe for 4 s. */
Test(plan_replay, a_broadcast_is_built_everywhere_before_probing) {
    costs.build_s = 0.03;
    costs.probe_s = 0.04;
    costs.entry_bytes = 6;
    tn_node *build = exchange(TN_EXCHANGE_BROADCAST, scan("small", 100));
    const tn_record *record = replay(counted(join(scan("big", 300), build, 300)),
                                     "'hosts': [{'name': 'w', 'count': 3, 'nic': 1000}]");
    TN_ASSERT_CLOSE(record->makespan_s, 1 + 2 + 3 + 1 + 4);
    for (size_t i = 0; i < record->ranges.n; i++)
        cr_assert(record->ranges.items[i].start_s == 0 || record->ranges.items[i].start_s >= 6);
    cr_assert_geq(record->workers.items[2].peak_memory_bytes, 1600);
    cr_assert_leq(record->workers.items[2].peak_memory_bytes, 1606);
}

static tn_node *shuffled_count(double rows) {
    return counted(exchange(TN_EXCHANGE_SHUFFLE, scan("t", rows)));
}

/* Each of four reads its range in 1 s, sends three quarters of it, and aggregates 100 rows. */
Test(plan_replay, a_shuffle_sends_all_but_a_workers_own_part) {
    costs.accumulate_s = 0.01;
    TN_ASSERT_CLOSE(replay(shuffled_count(400), "'hosts': [{'name': 'w', 'count': 4, 'nic': 1000}]")
                        ->makespan_s,
                    1 + 0.75 + 1);
}

/* Each rack reads its 2,000 bytes through the uplink in 4 s, and sends half of them across. */
Test(plan_replay, a_shuffle_crosses_uplinks) {
    const char *cluster =
        "'uplink': 500, 'hosts': [{'name': 'w', 'count': 4, 'hosts_per_rack': 2}]";
    TN_ASSERT_CLOSE(replay(shuffled_count(400), cluster)->makespan_s, 4 + 2);
}

/* One worker takes in the other three's ranges, and aggregates all 400 rows. */
Test(plan_replay, a_key_with_one_value_loads_one_worker) {
    costs.accumulate_s = 0.01;
    key_statistics.ndv = 1;
    TN_ASSERT_CLOSE(replay(shuffled_count(400), "'hosts': [{'name': 'w', 'count': 4, 'nic': 1000}]")
                        ->makespan_s,
                    1 + 3 + 4);
}

/* Nodes: scan, shuffle, partial count, gather, final count. */
static void fill_skewed(tn_profile *profile) {
    const uint64_t rows[] = {100, 100, 1, 1, 1};
    for (size_t i = 0; i < profile->n_nodes; i++)
        profile->nodes[i].rows = rows[i];
    profile->nodes[0].ranges[0] = (tn_range_work){true, 500, 100, .rows_out = 100};
    profile->nodes[0].ranges[1] = (tn_range_work){true, 100, 20, .rows_out = 0};
    profile->nodes[1].bucket_rows[0] = 10;
    profile->nodes[1].bucket_rows[TN_KEY_BUCKETS - 1] = 90;
}

/* w1 reads 500 bytes, sends w2 the 90 rows that hash there, and w2 aggregates them. */
Test(plan_replay, a_profile_overrides_the_estimates) {
    costs.accumulate_s = 0.01;
    const tn_record *record = replay_with(
        shuffled_count(200), "'hosts': [{'name': 'w', 'count': 2, 'nic': 1000}]", "", fill_skewed);
    TN_ASSERT_CLOSE(record->makespan_s, 0.5 + 0.9 + 0.9);
    cr_assert_eq(record->workers.items[1].read_bytes, 100);
    cr_assert_str_eq(record->work, "profile");
}

/* 400 rows that arrive at once are worth four threads, but there are two cores. */
Test(plan_replay, a_receiver_uses_its_cores) {
    costs.accumulate_s = 0.01;
    TN_ASSERT_CLOSE(
        replay(shuffled_count(400), "'hosts': [{'name': 'w', 'cores': 2, 'slots': 4}]")->makespan_s,
        2);
}

/* The join keeps a tenth, so with its filter only 40 of 400 rows probe. */
Test(plan_replay, a_runtime_filter_spares_the_probe) {
    costs.probe_s = 0.01;
    tn_node *probe = scan("big", 400);
    tn_node *joined = join(probe, exchange(TN_EXCHANGE_BROADCAST, scan("small", 100)), 40);
    tn_node *root = counted(joined);
    TN_ASSERT_CLOSE(replay(root, "'hosts': [{'name': 'w'}]")->makespan_s, 4);
    TN_PUSH(plan->arena, &probe->scan.runtime_filters, (tn_runtime_filter){.join = joined});
    TN_ASSERT_CLOSE(replay(root, "'hosts': [{'name': 'w'}]")->makespan_s, 0.4);
}

/* How much later a scan starts for the filter of a shuffled build of 100 keys. Each of two workers
 * sends 50 keys of 8 bytes at 1,000 B/s, which takes 0.4 s, and then gets the filter. */
static double wait_for_filter_s(tn_type key) {
    tn_node *probe = scan("big", 400);
    tn_slot slot = probe->scan.slots.items[0];
    plan->slots.items[slot].type = key;
    tn_node *joined = join(exchange(TN_EXCHANGE_SHUFFLE, probe),
                           exchange(TN_EXCHANGE_SHUFFLE, scan("small", 100)), 400);
    tn_node *root = counted(joined);
    const char *cluster = "'hosts': [{'name': 'w', 'count': 2, 'nic': 1000}]";
    const tn_record *before = replay(root, cluster);
    TN_PUSH(plan->arena, &probe->scan.runtime_filters,
            (tn_runtime_filter){.join = joined, .slot = slot});
    return replay(root, cluster)->ranges.items[0].start_s - before->ranges.items[0].start_s;
}

Test(plan_replay, a_shuffled_build_sends_its_keys_and_waits_for_a_bloom_filter_of_32_words) {
    TN_ASSERT_CLOSE(wait_for_filter_s(TN_TYPE(DOUBLE)), 0.4 + 0.256);
}

/* Statistics hold dates as seconds. */
Test(plan_replay, the_filter_of_800_days_is_a_bitmap_of_100_bytes) {
    key_statistics.max = 800 * 86400;
    TN_ASSERT_CLOSE(wait_for_filter_s(TN_TYPE(DATE)), 0.4 + 0.1);
}

/* Without keys each of 400 rows meets all 100 of the build side, unless it has an IN's test. */
Test(plan_replay, only_a_join_without_an_equality_tries_every_pair) {
    costs.pair_s = 1e-4;
    tn_node *joined =
        node(TN_NODE_JOIN, scan("a", 400), exchange(TN_EXCHANGE_BROADCAST, scan("b", 100)), 9);
    tn_node *root = counted(joined);
    TN_ASSERT_CLOSE(replay(root, "'hosts': [{'name': 'w'}]")->makespan_s, 4);
    joined->join.test = &(tn_expr){.kind = TN_EXPR_COMPARE, .comparison = TN_COMPARE_EQ};
    TN_ASSERT_CLOSE(replay(root, "'hosts': [{'name': 'w'}]")->makespan_s, 0);
}

Test(plan_replay, a_limit_stops_the_scan) {
    costs.decode_s = 0.01;
    tn_node *limit = node(TN_NODE_LIMIT, exchange(TN_EXCHANGE_GATHER, scan("t", 10000)), NULL, 250);
    limit->limit = 250;
    const tn_record *record = replay(limit, "'hosts': [{'name': 'w'}]");
    TN_ASSERT_CLOSE(record->makespan_s, 3);
    cr_assert_eq(record->workers.items[0].ranges, 3);
    cr_assert_eq(record->queries.items[0].rows, 250);
}

/* Both scans feed one aggregate, which must wait for the longer. */
Test(plan_replay, a_union_feeds_one_sink) {
    costs.accumulate_s = 0.01;
    tn_node *both = node(TN_NODE_SET, scan("a", 100), scan("b", 300), 400);
    TN_ASSERT_CLOSE(replay(counted(both), "'hosts': [{'name': 'w'}]")->makespan_s, 4);
}

/* 100 rows are stored at 1 s, and each of two readers copies them in 1 s. */
Test(plan_replay, a_cte_is_made_once_and_read_twice) {
    costs.copy_s = 0.001;
    tn_node *readers = node(TN_NODE_SET, node(TN_NODE_CTE_SCAN, NULL, NULL, 100),
                            node(TN_NODE_CTE_SCAN, NULL, NULL, 100), 200);
    tn_node *root = counted(node(TN_NODE_WITH, scan("t", 100), readers, 200));
    root->row_bytes = 0;
    TN_ASSERT_CLOSE(replay(root, "'hosts': [{'name': 'w'}]")->makespan_s, 3);
}

/* Broadcast, each worker needs all 4,000 bytes of the build side. Shuffled, it needs a quarter. */
Test(plan_replay, a_plan_that_would_not_fit_is_reported) {
    tn_node *build = exchange(TN_EXCHANGE_BROADCAST, scan("b", 400));
    tn_node *root = counted(join(exchange(TN_EXCHANGE_SHUFFLE, scan("a", 400)), build, 400));
    const char *cluster = "'hosts': [{'name': 'w', 'count': 4, 'memory': 2000}]";
    const tn_query_record *query = replay(root, cluster)->queries.items;
    cr_assert_eq(query->status, TN_STATUS_FAILED);
    tn_test_assert_contains(query->reason, "w1 to 4 kB, and it has 2 kB");
    build->exchange.kind = TN_EXCHANGE_SHUFFLE;
    const tn_record *record = replay(root, cluster);
    cr_assert_eq(record->queries.items[0].status, TN_STATUS_OK);
    cr_assert_eq(record->workers.items[3].peak_memory_bytes, 1000);
}

/* At 1.5 s all is lost, and the worker that is left does the four ranges alone. */
Test(plan_replay, losing_a_worker_restarts_or_fails_the_query) {
    costs.decode_s = 0.01;
    tn_node *root = counted(scan("t", 400));
#define LOSS "'faults': [{'at': 1.5, 'event': 'fail', 'host': 'w1'}],"
    const tn_record *record = replay_with(root, "'hosts': [{'name': 'w', 'count': 2}]", LOSS, NULL);
    TN_ASSERT_CLOSE(record->makespan_s, 5.5);
    cr_assert_eq(record->queries.items[0].restarts, 1);
    cr_assert_eq(record->workers.items[0].ranges, 0);
    cr_assert_eq(record->workers.items[1].ranges, 4);
    record = replay_with(root, "'hosts': [{'name': 'w', 'count': 2}]", LOSS "'restarts': 0,", NULL);
    cr_assert_eq(record->queries.items[0].status, TN_STATUS_FAILED);
    tn_test_assert_contains(record->queries.items[0].reason, "w1");
}

/* Oracle: whatever the policy, each range counts once, and no resource does more than it can. */
Test(plan_replay, every_scheduler_finishes_a_plan_through_a_fault) {
    costs = tn_builtin_costs;
    costs.decode_s = 0.01;
    tn_node *facts = exchange(TN_EXCHANGE_SHUFFLE, scan("a", 3000));
    tn_node *joined = join(facts, exchange(TN_EXCHANGE_SHUFFLE, scan("b", 900)), 2000);
    tn_node *root = counted(join(joined, exchange(TN_EXCHANGE_BROADCAST, scan("c", 200)), 500));
    const char *cluster =
        "'latency': 0.01, 'uplink': 900,"
        "'hosts': [{'name': 'w', 'count': 5, 'hosts_per_rack': 2, 'slots': 2, 'nic': 700}]";
    for (const char *const *name = tn_test_schedulers(); *name; name++) {
        scheduler = *name;
        const tn_record *record = replay_with(
            root, cluster, "'faults': [{'at': 14, 'event': 'fail', 'host': 'w2'}],", NULL);
        cr_assert_eq(record->queries.items[0].status, TN_STATUS_OK, "%s", scheduler);
        cr_assert_eq(record->queries.items[0].restarts, 1, "%s", scheduler);
        cr_assert_eq(record->locality[TN_LOCAL_REMOTE], 30 + 9 + 2, "%s", scheduler);
        for (size_t i = 0; i < record->resources.n; i++)
            cr_assert_leq(record->resources.items[i].utilization, 1 + 1e-9);
    }
}
