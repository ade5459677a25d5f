/* The example scenarios, run as a user would. */
#include "base/json.h"
#include "tests/support/support.h"

static const cJSON *first_run(const cJSON *output) {
    const cJSON *run = tn_test_json_at(output, "runs.0"), *query;
    cJSON_ArrayForEach (query, tn_json_get(run, "queries"))
        cr_assert_str_eq(tn_test_json_text(query, "status"), "ok");
    cr_assert_gt(tn_test_json_number(run, "lower_bound"), 0);
    cr_assert_geq(tn_test_json_number(run, "makespan"), tn_test_json_number(run, "lower_bound"));
    return run;
}

Test(examples, finish_all_their_queries, .timeout = TN_TEST_HUNG_S) {
    const char *const paths[] = {
        "scenarios/what-if/cheapest-cluster.json", "scenarios/what-if/delay-wait.json",
        "scenarios/what-if/replayed-trace.json", "scenarios/published/delay-scheduling.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        first_run(TN_TEST_JSON("simulate", paths[i], "--seed", "1"));
}

/* Oracle: 10^12 events of 100 bytes and 2 x 10^10 users of 12. */
Test(examples, statistics_alone_make_100_terabytes_of_ranges, .timeout = TN_TEST_HUNG_S) {
    const cJSON *run = first_run(TN_TEST_JSON(
        "simulate", "scenarios/what-if/hundred-terabytes.json", "--scheduler", "round-robin"));
    const cJSON *worker;
    double bytes = 0;
    cJSON_ArrayForEach (worker, tn_json_get(run, "workers"))
        bytes += tn_test_json_number(worker, "bytes");
    cr_assert_eq(bytes, 100.24e12);
}

/* Oracle: the rows that StarRocks' estimator gives the same dump's plan. */
Test(examples, a_dump_simulates_its_own_query) {
    g_autofree char *dump =
        g_canonicalize_filename(tn_test_data("starrocks/query_dump/tpcds02.json"), NULL);
    const char *scenario = tn_test_write(
        "s.json", tn_arena_printf(tn_test_arena(),
                                  "{\"cluster\": {\"hosts\": [{\"name\": \"w\", \"count\": 3,"
                                  " \"cores\": 8}]}, \"dump\": \"%s\"}",
                                  dump));
    const cJSON *run = first_run(TN_TEST_JSON("simulate", scenario));
    const cJSON *nodes = tn_json_get(TN_TEST_JSON("explain", "--dump", dump), "nodes");
    const cJSON *root = cJSON_GetArrayItem(nodes, cJSON_GetArraySize(nodes) - 1);
    cr_assert_str_eq(tn_test_json_text(run, "work"), "estimates");
    cr_assert_float_eq(tn_test_json_number(run, "queries.0.rows"),
                       tn_test_json_number(root, "rows"), 1);
}
