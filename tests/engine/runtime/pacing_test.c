/* Bare ranges on the paced backend. Oracle: times derived by hand. A busy machine may make a run
 * longer but never shorter, so these are checked only as lower bounds. */
#include "engine/runtime/engine.h"
#include "tests/support/scenarios.h"

TestSuite(pacing, .timeout = TN_TEST_HUNG_S);

static tn_outcome *try_to_measure(const tn_scenario *scenario, const char *scheduler,
                                  GError **error) {
    g_autoptr(tn_schedulers) schedulers = tn_schedulers_new();
    tn_engine_options options = {.run.keeps_ranges = true, .is_paced = true};
    options.run.policy = tn_schedulers_choose(schedulers, tn_test_arena(), scheduler, NULL, error);
    tn_test_assert_ok(*error);
    return tn_engine_run(tn_test_job(scenario, 1), &options, error);
}

static tn_outcome *measure(const tn_scenario *scenario, const char *scheduler) {
    g_autoptr(GError) error = NULL;
    tn_outcome *outcome = try_to_measure(scenario, scheduler, &error);
    tn_test_assert_ok(error);
    return outcome;
}

#define TWO_RANGES(range) "'workload': [{'scan': {'ranges': [{" range "}, {" range "}]}}]"
#define FROM_X "'bytes': 1e5, 'cpu': 0, 'replicas': ['x:0']"

Test(pacing, each_resource_takes_its_time) {
    const char *const clusters[] = {
        "'hosts': [{'name': 'x', 'slots': 2, 'disk_rate': 2e6}]",
        "'hosts': [{'name': 'x', 'slots': 2, 'disk_rate': 2e6, 'disk_sharing': 'fair'}]",
        "'hosts': [{'name': 'a', 'count': 2}, {'name': 'x', 'slots': 0, 'nic': 2e6}]",
        "'hosts': [{'name': 'a', 'slots': 2, 'nic': 2e6}, {'name': 'x', 'slots': 0}]",
        ("'hosts': [{'name': 'a', 'count': 2, 'rack': 'r1'}, {'name': 'x', 'slots': 0, 'rack': "
         "'r2'}], 'racks': {'r1': {'uplink': 2e6}}"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(clusters); i++) {
        g_autoptr(tn_outcome) outcome =
            measure(tn_test_scenario("{'cluster': {%s}, " TWO_RANGES(FROM_X) "}", clusters[i]),
                    "round-robin");
        cr_assert_geq(outcome->record->makespan_s, 0.099, "%s", clusters[i]);
    }
}

Test(pacing, slow_cores_are_shared) {
    g_autoptr(tn_outcome) outcome = measure(
        tn_test_scenario("{'cluster': {'hosts': [{'name': 'a', 'slots': 2, 'cores': 1,"
                         " 'core_speed': 0.2}]}, " TWO_RANGES("'bytes': 0, 'cpu': 0.01") "}"),
        "round-robin");
    cr_assert_geq(outcome->record->makespan_s, 0.099);
    cr_assert_str_eq(outcome->record->backend, "local");
}

Test(pacing, every_scheduler_runs_each_range_once) {
    const tn_scenario *scenario = tn_test_scenario(
        "{'cluster': {'latency': 0.0005, 'hosts': [{'name': 'h', 'count': 4, 'slots': 2,"
        " 'disk_rate': 1e7, 'nic': 1e7}, {'name': 'slow', 'core_speed': 0.05}]},"
        " 'layout': {'block_size': 1e4, 'replication': 2},"
        " 'workload': [{'scan': {'blocks': 40, 'cpu_rate': 2e7}, 'repeat': 2, 'every': 0.01}]}");
    g_autoptr(tn_schedulers) schedulers = tn_schedulers_new();
    for (size_t i = 0; i < tn_schedulers_count(schedulers); i++) {
        const char *name = tn_schedulers_at(schedulers, i)->name;
        if (g_str_equal(name, "process"))
            continue;
        g_autoptr(tn_outcome) outcome = measure(scenario, name);
        uint64_t n_ranges = 0, bytes = 0;
        for (size_t w = 0; w < outcome->record->workers.n; w++) {
            n_ranges += outcome->record->workers.items[w].ranges;
            bytes += outcome->record->workers.items[w].read_bytes;
        }
        cr_assert_eq(n_ranges, 80, "%s", name);
        cr_assert_eq(bytes, 800000, "%s", name);
    }
}

static void start_two_copies(tarn_context *context, G_GNUC_UNUSED tarn_scan *scan,
                             const tarn_range_id *ids, G_GNUC_UNUSED size_t n_ids) {
    context->assign(context, ids[0], 0);
    context->set_timer(context, 0.01, ids[0]);
}

static void start_backup(tarn_context *context, uint64_t range) {
    context->backup(context, (tarn_placement){.range = (tarn_range_id)range, .worker = 1});
}

/* The first copy would take hours. */
Test(pacing, the_first_copy_to_finish_counts) {
    const tarn_scheduler scheduler = {.abi_version = TARN_SCHEDULER_ABI,
                                      .name = "two-copies",
                                      .on_ranges = start_two_copies,
                                      .on_timer = start_backup};
    const tn_scenario *scenario = tn_test_scenario(
        "{'cluster': {'hosts': [{'name': 'a', 'core_speed': 1e-6}, {'name': 'b'}]},"
        " 'workload': [{'scan': {'ranges': [{'bytes': 0, 'cpu': 0.01}]}}]}");
    tn_policy policy = {.spelling = scheduler.name, .scheduler = &scheduler};
    g_autoptr(GError) error = NULL;
    g_autoptr(tn_outcome) outcome =
        tn_engine_run(tn_test_job(scenario, 1),
                      &(tn_engine_options){.run.policy = &policy, .is_paced = true}, &error);
    tn_test_assert_ok(error);
    cr_assert_eq(outcome->record->workers.items[0].ranges, 0);
    cr_assert_eq(outcome->record->workers.items[1].ranges, 1);
    cr_assert_eq(outcome->record->wasted_tasks, 1);
}

/* Reading from x would take hours. */
Test(pacing, a_read_breaks_off_with_its_disk) {
    g_autoptr(tn_outcome) outcome =
        measure(tn_test_scenario("{'cluster': {'hosts': [{'name': 'x', 'disk_rate': 1},"
                                 " {'name': 'y', 'slots': 0}]},"
                                 " 'faults': [{'at': 0.02, 'event': 'fail', 'disk': 'x:0'}],"
                                 " 'workload': [{'scan': {'ranges': [{'bytes': 1e4, 'cpu': 0,"
                                 " 'replicas': ['x:0', 'y:0']}]}}]}"),
                "round-robin");
    cr_assert_eq(outcome->record->queries.items[0].status, TN_STATUS_OK);
    cr_assert_eq(outcome->record->ranges.items[0].replica.host, 1);
}

Test(pacing, a_query_times_out) {
    g_autoptr(tn_outcome) outcome = measure(
        tn_test_scenario("{'cluster': {'hosts': [{'name': 'a'}]}, 'timeout': 0.02, " TWO_RANGES(
            "'bytes': 0, 'cpu': 1e4") "}"),
        "round-robin");
    cr_assert_eq(outcome->record->queries.items[0].status, TN_STATUS_TIMEOUT);
}

Test(pacing, what_cannot_be_paced_is_refused_by_name) {
    g_autoptr(GError) error = NULL;
    cr_assert_null(try_to_measure(
        tn_test_scenario("{'cluster': {'hosts': [{'name': 'a', 'core_speed': 2}]}, " TWO_RANGES(
            "'bytes': 0, 'cpu': 1") "}"),
        "round-robin", &error));
    tn_test_assert_contains(error->message, "core_speed");
}
