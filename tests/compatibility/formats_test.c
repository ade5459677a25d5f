/* Each stored format still opens, and a newer one is refused by name. */
#include "tests/compatibility/samples.h"

#include "bench/study/store.h"
#include "model/catalog/statistics.h"
#include "model/cluster/layout.h"
#include "model/costs.h"

TestSuite(formats, .timeout = TN_TEST_HUNG_S);

static const cJSON *sample(const char *name) {
    return tn_test_parse_json(
        tn_test_read(tn_arena_printf(tn_test_arena(), TN_SAMPLES "%s", name)));
}

static const cJSON *json_of(const char *script) {
    return tn_test_parse_json(tn_test_output(tn_test_among_samples(script)));
}

/* What was read and written again may have more keys, but has lost and changed nothing. */
static void assert_holds(const cJSON *again, const cJSON *stored, const char *key) {
    cr_assert_not_null(again, "%s is lost", key);
    if (!stored->child || cJSON_IsArray(stored))
        cr_assert(stored->child ? cJSON_GetArraySize(again) == cJSON_GetArraySize(stored)
                                : cJSON_Compare(again, stored, true),
                  "%s has changed", key);
    int i = 0;
    for (const cJSON *part = stored->child; part; part = part->next, i++)
        assert_holds(part->string ? cJSON_GetObjectItemCaseSensitive(again, part->string)
                                  : cJSON_GetArrayItem(again, i),
                     part, part->string ? part->string : key);
}

Test(formats, a_layout_opens_whole) {
    GError *error = NULL;
    const tn_layout *layout = tn_layout_read(tn_test_arena(), TN_SAMPLES "layout.json", &error);
    tn_test_assert_ok(error);
    g_autofree char *text = tn_layout_to_json(layout);
    assert_holds(tn_test_parse_json(text), sample("layout.json"), "layout");
}

Test(formats, statistics_open_whole) {
    GError *error = NULL;
    tn_table_list tables;
    tn_statistics_from_json(tn_test_arena(), sample("statistics.json"), "sample", &tables, &error);
    tn_test_assert_ok(error);
    g_autoptr(cJSON) again = tn_statistics_to_json(tables);
    assert_holds(again, sample("statistics.json"), "statistics");
}

/* Its other keys are for people. */
Test(formats, a_profile_opens_whole) {
    GError *error = NULL;
    const tn_costs *costs = tn_costs_load(tn_test_arena(), TN_SAMPLES "profile.json", &error);
    tn_test_assert_ok(error);
    g_autoptr(cJSON) again = tn_costs_to_json(costs);
    const cJSON *stored = sample("profile.json");
    for (const char *const *key = TN_JSON_WORDS("seconds", "cache_bytes", "trace"); *key; key++)
        assert_holds(tn_json_get(again, *key), tn_json_get(stored, *key), *key);
    cr_assert_eq(costs->link_rate, tn_test_json_number(stored, "rates.link"));
}

/* A study would name them by digests, which cover the build. */
Test(formats, stored_runs_open_whole) {
    tn_test_output(tn_test_among_samples(""));
    GError *error = NULL;
    g_autoptr(tn_run_store) store = tn_run_store_open(tn_test_path("study"), false, &error);
    for (const char *const *name = TN_JSON_WORDS("simulated", "measured"); *name; name++) {
        g_autoptr(tn_record) record = NULL;
        cr_assert(store && tn_run_store_load(store, *name, &record, &error) && record);
        g_autoptr(cJSON) again = tn_record_to_json(record, true);
        cJSON_AddNumberToObject(again, "version", 1);
        assert_holds(again, sample(tn_arena_printf(tn_test_arena(), "study/runs/%s.json", *name)),
                     *name);
    }
}

Test(formats, a_study_may_be_compared_and_repeated) {
    const cJSON *compared = json_of("cp -R study before; tarn study with-data.json -o study >log &&"
                                    " tarn compare before study --format json");
    cr_assert_eq(cJSON_GetArraySize(tn_test_json_at(compared, "times")), 2,
                 "each source is paired");
    cr_assert_eq(tn_test_json_number(compared, "times.0.a"),
                 tn_test_json_number(sample("study/results.json"), "runs.0.makespan"));
}

/* Oracle: the queries that each lists, repeats, replays or draws. */
Test(formats, scenarios_and_a_trace_open_whole) {
    const struct {
        const char *script;
        int n_runs, n_queries;
    } cases[] = {{"tarn simulate scans.json --format json", 1, 4},
                 {"tarn simulate imported.json --format json", 1, 9},
                 {"tarn simulate without-data.json --format json", 2, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const cJSON *json = json_of(cases[i].script), *query;
        const cJSON *queries = tn_test_json_at(json, "runs.0.queries");
        cr_expect_eq(cJSON_GetArraySize(tn_test_json_at(json, "runs")), cases[i].n_runs);
        cr_expect_eq(cJSON_GetArraySize(queries), cases[i].n_queries);
        cJSON_ArrayForEach (query, queries)
            cr_expect_str_eq(tn_test_json_text(query, "status"), "ok");
    }
}

#define ESTIMATE "tarn estimate --lake lake q.sql --format json"
#define FILL_CACHES "tarn analyze --lake lake >log && " ESTIMATE " >log && "
#define CACHED_STATISTICS ".cache/tarn/statistics/*/*.json"
#define CACHED_COUNTS ".cache/tarn/counts/*.jsonl"

/* Oracle: the lake's table has 3 rows, but the samples were made from one of 40 with 4 equally
 * common keys, which joins with itself in 400 rows. */
Test(formats, caches_and_estimates_open) {
    const cJSON *cached =
        json_of(FILL_CACHES "cp cache/statistics.json " CACHED_STATISTICS
                            " && cp cache/counts.jsonl " CACHED_COUNTS " && " ESTIMATE);
    cr_expect_eq(tn_test_json_number(cached, "estimators.0.queries.0.subplans.0.rows"), 40);
    cr_expect_eq(tn_test_json_number(cached, "estimators.0.queries.0.true_rows"), 400);
    const cJSON *listed =
        json_of("rm -r .cache; " ESTIMATE " --estimator file:path=estimates.json");
    cr_expect_eq(tn_test_json_number(listed, "estimators.0.queries.0.rows"), 400);
}

Test(formats, a_generated_lake_is_known_to_be_ours) {
    tn_test_output(
        tn_test_among_samples("mkdir -p old/sales; cp generated.json old/_generated.json\n"
                              "tarn generate -o old --scale 0.0001"));
}

/* `file` is a pattern for the shell. The newer file has no key that we know but its version. */
static void assert_refuses_newer(const char *preparation, const char *file, const char *command) {
    tn_test_run run = tn_test_among_samples(tn_arena_printf(
        tn_test_arena(),
        "%s set -- %s; echo \"$1\"; cp \"$1\" kept\n"
        "echo '{\"new\": 1, \"sweep\": 1, \"target\": 1, \"version\": 7}' | tee newer >\"$1\"\n"
        "%s; status=$?; cmp newer \"$1\" && cp kept \"$1\" && exit $status; exit 9",
        preparation, file, command));
    cr_expect_eq(run.status, 1, "%s gave %d: %s", command, run.status, run.err);
    tn_test_assert_contains(run.err, g_strchomp(tn_arena_strdup(tn_test_arena(), run.out)));
    tn_test_assert_contains(run.err, "version 7 is newer than this Tarn, which reads version 1");
}

Test(formats, a_newer_file_is_refused_by_name_and_left_alone) {
    const char *const study = "tarn study with-data.json -o study";
    assert_refuses_newer("", "scans.json", "tarn simulate scans.json --set seeds=2");
    assert_refuses_newer("", "scans.json", "tarn calibrate scans.json -o p.json");
    assert_refuses_newer("", "layout.json", "tarn simulate imported.json");
    assert_refuses_newer("", "profile.json", "tarn simulate without-data.json");
    assert_refuses_newer("", "statistics.json", "tarn explain --stats statistics.json q.sql");
    assert_refuses_newer("", "estimates.json", ESTIMATE " --estimator file:path=estimates.json");
    assert_refuses_newer("", "estimates.json", ESTIMATE " --truth estimates.json");
    assert_refuses_newer("", "study/results.json", "tarn compare study study");
    assert_refuses_newer("", "study/results.json", study);
    assert_refuses_newer("rm -r study; tarn study with-data.json -o study >log;", "study/runs/*",
                         study);
    assert_refuses_newer(FILL_CACHES, CACHED_STATISTICS, "tarn explain --lake lake q.sql");
    assert_refuses_newer("", CACHED_COUNTS, ESTIMATE);
    assert_refuses_newer("mkdir g; cp generated.json g/_generated.json;", "g/_generated.json",
                         "tarn generate -o g --scale 0.0001");
}
