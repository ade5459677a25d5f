/* `tarn estimate`, and the estimators that take their numbers from outside. Oracle: by hand.
 *
 * a has keys 1, 2 and 3. b has 1, 1, 1 and 2, and c has 1, 1 and 3. So a joins b in 4 rows, a joins
 * c in 3, and b joins c in 6, as do all three. */
#include "base/json.h"
#include "tests/support/support.h"

#define PAIR "SELECT COUNT(*) FROM a, b WHERE a.k = b.k"
#define TRIPLE "SELECT COUNT(*) FROM a, b, c WHERE a.k = b.k AND a.k = c.k"
#define ESTIMATE(workload, ...)                                                                    \
    "estimate", "--lake", lake(), tn_test_write("workload.sql", workload), __VA_ARGS__

static const char *lake(void) {
    tn_test_write("lake/a.csv", "k\n1\n2\n3\n");
    tn_test_write("lake/b.csv", "k\n1\n1\n1\n2\n");
    tn_test_write("lake/c.csv", "k\n1\n1\n3\n");
    return tn_test_path("lake");
}

static const char *from_file(const char *text, const char *more) {
    return tn_arena_printf(tn_test_arena(), "file:path=%s%s", tn_test_write("numbers", text), more);
}

static void expect_numbers(const cJSON *array, const char *key, const char *expected) {
    g_autoptr(GString) found = g_string_new(NULL);
    const cJSON *item;
    cJSON_ArrayForEach (item, array) {
        tn_json_append(g_string_append(found, found->len > 0 ? " " : ""),
                       tn_test_json_at(item, key));
    }
    cr_expect_str_eq(found->str, expected, "%s: expected %s, found %s", key, expected, found->str);
}

static void expect_failure(tn_test_run run, const char *message) {
    cr_expect_eq(run.status, 1);
    cr_expect_str_empty(run.out);
    tn_test_assert_contains(run.err, message);
}

Test(estimate, every_connected_subplan_is_scored) {
    const char *numbers =
        "{\"queries\": [{\"name\": \"workload\", \"subplans\": ["
        "{\"aliases\": [\"b\", \"a\"], \"rows\": 40}, {\"aliases\": [\"a\", \"c\"], \"rows\": 1.5},"
        "{\"aliases\": [\"b\", \"c\"], \"rows\": 6}, {\"aliases\": [\"a\", \"b\", \"c\"], "
        "\"rows\": 600}]}]}";
    const cJSON *json = tn_test_json_at(
        TN_TEST_JSON(ESTIMATE(TRIPLE, "--estimator", from_file(numbers, ",label=mine"))),
        "estimators.0");
    cr_expect_str_eq(tn_test_json_text(json, "name"), "mine");
    expect_numbers(tn_test_json_at(json, "queries.0.subplans"), "true_rows", "3 4 3 4 3 6 6");
    expect_numbers(tn_test_json_at(json, "queries.0.subplans"), "q_error", "1 1 1 10 2 1 100");
    expect_numbers(tn_test_json_at(json, "q_error_by_joins"), "p50", "1 2 100");
    cr_expect_float_eq(tn_test_json_number(json, "q_error.p90"), 10 + 0.4 * 90, 1e-9);
    cr_expect_eq(tn_test_json_number(json, "q_error.underestimates"), 1 / 7.0);
    cr_expect_eq(tn_test_json_number(json, "fallbacks"), 3);
    cr_expect_eq(tn_test_json_number(json, "queries.0.rows"), 600);
    cr_expect_eq(tn_test_json_number(json, "queries.0.first_error.rows"), 40);
}

/* Told that big has 1 row, the optimizer broadcasts it. */
Test(estimate, a_wrong_side_costs_and_the_truth_does_not) {
    g_autoptr(GString) csv = g_string_new("k\n");
    for (int i = 0; i < 5000; i++)
        g_string_append_printf(csv, "%d\n", i);
    tn_test_write("lake/big.csv", csv->str);
    const cJSON *json =
        TN_TEST_JSON(ESTIMATE("SELECT COUNT(*) FROM big, b WHERE big.k = b.k", "--estimator",
                              from_file("1||SELECT COUNT(*) FROM big", ""), "--estimator", "true"));
    cr_expect_gt(tn_test_json_number(json, "estimators.0.queries.0.p_error"), 2);
    cr_expect_eq(tn_test_json_number(json, "estimators.1.queries.0.p_error"), 1);
    cr_expect_eq(tn_test_json_number(json, "estimators.1.flips"), 0);
}

Test(estimate, workload_lines_may_carry_counts_and_parents) {
    const char *lines = "\xEF\xBB\xBF"
                        "44||" PAIR ";\r\n" PAIR ";||0\r\n\r\n" PAIR ";||0||55\r\n"
                        "7||" PAIR "\r\n8||" PAIR ";\r\nSELECT 'x'\r\n||1\r\nFROM a";
    const cJSON *queries =
        tn_test_json_at(TN_TEST_JSON(ESTIMATE(lines, "--no-counts")), "estimators.0.queries");
    expect_numbers(queries, "true_rows", "44 null 55 7 8 null");
    expect_numbers(queries, "name", "\"1\" \"2\" \"3\" \"4\" \"5\" \"6\"");
    tn_test_assert_contains(TN_TEST_TARN(ESTIMATE(lines, "--format", "csv")).err,
                            "query 1: using 4 true rows, not the workload's 44");
    expect_failure(TN_TEST_TARN(ESTIMATE("1||" PAIR ";\n22||SELECT x FROM a;", "--no-counts")),
                   "workload.sql:2:12");
}

Test(estimate, published_counts_replace_counting) {
    const char *truth =
        tn_test_write("truth.sql", "SELECT COUNT(*) FROM c, a WHERE c.k = a.k;||0||33\n"
                                   "SELECT COUNT(*) FROM missing;||0||1\n");
    expect_numbers(tn_test_json_at(TN_TEST_JSON(ESTIMATE(TRIPLE, "--truth", truth)),
                                   "estimators.0.queries.0.subplans"),
                   "true_rows", "3 4 3 4 33 6 6");
}

/* a joins b on 2 keys. The groups and their limit have the same aliases, "(a b)". */
Test(estimate, its_json_gives_each_operator_its_own_true_count) {
    const char *top = "SELECT a.k FROM a, b WHERE a.k = b.k GROUP BY 1 ORDER BY count(*) LIMIT 1";
    g_autoptr(GString) json = g_string_new(TN_TEST_OUTPUT(ESTIMATE(top, "--format", "json")));
    const char *const expected[] = {"3 4 4 2 1", "3 4 4 null 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const char *truth = tn_test_write("truth.json", json->str);
        expect_numbers(tn_test_json_at(TN_TEST_JSON(ESTIMATE(top, "--no-counts", "--truth", truth)),
                                       "estimators.0.queries.0.subplans"),
                       "true_rows", expected[i]);
        g_string_replace(json, "\"true_rows\": 2", "\"true_rows\": null", 0);
    }
}

Test(estimate, bare_numbers_are_matched_by_position) {
    const char *twice = PAIR ";\n" PAIR ";\n";
    expect_numbers(tn_test_json_at(TN_TEST_JSON(ESTIMATE(twice, "--estimator",
                                                         from_file("10.5\r\n2e1\r\n", ""))),
                                   "estimators.0.queries"),
                   "rows", "10.5 20");
    expect_failure(TN_TEST_TARN(ESTIMATE(twice, "--estimator", from_file("1\n", ""))),
                   "expected 2");
    expect_failure(TN_TEST_TARN(ESTIMATE(twice, "--estimator", from_file("1\nnan\n", ""))),
                   "numbers:2");
}

/* The first two lines have the same aliases, and differ in a filter. */
Test(estimate, listed_subplans_are_told_apart_or_refused) {
    const char *list = tn_test_write("list.sql", PAIR " AND a.k > 1;||0\n" PAIR ";||0\n" PAIR
                                                      ";||1\n" PAIR ";||1\n");
    const char *more = tn_arena_printf(tn_test_arena(), ",subplans=%s", list),
               *numbers = "11\n22\n33\n44\n";
    const cJSON *json = TN_TEST_JSON(ESTIMATE(TRIPLE, "--estimator", from_file(numbers, more)));
    cr_expect_eq(tn_test_json_number(json, "estimators.0.queries.0.subplans.3.rows"), 22);
    expect_failure(
        TN_TEST_TARN(ESTIMATE(TRIPLE ";" TRIPLE, "--estimator", from_file(numbers, more))),
        "\"a b\" is ambiguous: number 3 gives 33 rows and number 4 gives 44");
}

Test(estimate, exports_read_back) {
    cr_expect_str_eq(TN_TEST_OUTPUT(ESTIMATE(PAIR, "--estimator", "true", "--export", "hints")),
                     "/*+\nRows(a b #4)\n*/\n" PAIR ";\n");
    cr_expect_str_eq(
        TN_TEST_OUTPUT(ESTIMATE(PAIR ";" TRIPLE, "--estimator", "true", "--export", "numbers")),
        "4\n6\n");
    const char *const exports[] = {
        TN_TEST_OUTPUT(ESTIMATE(TRIPLE, "--estimator", "true", "--export", "stats-ceb")),
        TN_TEST_OUTPUT(ESTIMATE(TRIPLE, "--estimator", "true", "--format", "json"))};
    for (size_t i = 0; i < G_N_ELEMENTS(exports); i++)
        expect_numbers(tn_test_json_at(
                           TN_TEST_JSON(ESTIMATE(TRIPLE, "--estimator", from_file(exports[i], ""))),
                           "estimators.0.queries.0.subplans"),
                       "rows", "3 4 3 4 3 6 6");
}

Test(estimate, a_build_lake_is_what_estimators_see) {
    tn_test_write("old/b.csv", "k\n1\n");
    const cJSON *json = TN_TEST_JSON(ESTIMATE("SELECT COUNT(*) FROM b", "--build-lake",
                                              tn_test_path("old"), "--estimator", "starrocks",
                                              "--estimator", "postgres", "--estimator", "true"));
    expect_numbers(tn_json_get(json, "estimators"), "queries.0.rows", "1 1 4");
    cr_expect_eq(tn_test_json_number(json, "estimators.0.queries.0.true_rows"), 4);
    tn_test_write("old/a.csv", "other\n1\n");
    expect_failure(TN_TEST_TARN(ESTIMATE(PAIR, "--build-lake", tn_test_path("old"))),
                   "expected table a with the columns");
}

Test(estimate, a_large_block_is_sampled) {
    g_autoptr(GString) sql = g_string_new("SELECT COUNT(*) FROM a a0");
    for (int i = 1; i < 12; i++)
        g_string_append_printf(sql, " JOIN a a%d ON a0.k = a%d.k", i, i);
    const cJSON *query =
        tn_test_json_at(TN_TEST_JSON(ESTIMATE(sql->str, "--seed", "3")), "estimators.0.queries.0");
    cr_expect_eq(cJSON_GetArraySize(tn_json_get(query, "subplans")), 2000);
    cr_expect_eq(tn_test_json_number(query, "true_rows"), 3);
    cr_expect_null(tn_json_get(query, "p_error"));
}

static const char *process(const char *script, const char *more) {
    return tn_arena_printf(tn_test_arena(), "process:command=sh %s%s",
                           tn_test_write("model.sh", script), more);
}

Test(estimate, a_process_answers_a_query_at_once) {
    const cJSON *json = TN_TEST_JSON(
        ESTIMATE(TRIPLE, "--estimator", "process:command=python3 examples/estimator.py"));
    expect_numbers(tn_test_json_at(json, "estimators.0.queries.0.subplans"), "rows",
                   "1000 1000 1000 10000 10000 10000 100000");
    const char *once = process("read -r q; echo \"$q\" >&2; echo '{\"rows\": [null, 8, 9]}'", "");
    tn_test_run run = TN_TEST_TARN(ESTIMATE(PAIR, "--estimator", once, "--format", "json"));
    expect_numbers(tn_test_json_at(tn_test_parse_json(run.out), "estimators.0.queries.0.subplans"),
                   "rows", "3 8 9");
    cr_expect_str_eq(tn_test_json_text(tn_test_parse_json(run.err), "subplans.2.sql"),
                     "SELECT COUNT(*) FROM a AS a, b AS b WHERE a.k = b.k");
}

Test(estimate, a_failing_process_is_a_clear_error) {
    const char *const cases[][2] = {
        {"exit 3", "the program"},
        {"read -r q; read -r never", "the program"},
        {"read -r q; echo hello", "the program"},
        {"read -r q; echo '{\"rows\": [1]}'", "expected 3 numbers"},
        {"read -r q; echo '{\"rows\": [1, -2, 3]}'", "rows[1]"},
        {"read -r q; echo '[1, 2, 3]'", "expected an object"},
        {"read -r q; echo '{\"error\": \"no model\"}'", "the program reports: no model"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_failure(TN_TEST_TARN(ESTIMATE(PAIR, "--estimator",
                                             process(cases[i][0], i == 1 ? ",timeout=100ms" : ""))),
                       cases[i][1]);
}

Test(estimate, estimators_need_different_labels_and_true_needs_data) {
    cr_expect_eq(
        TN_TEST_TARN(ESTIMATE(PAIR, "--estimator", "duckdb", "--estimator", "duckdb")).status, 2);
    TN_TEST_OUTPUT("analyze", "--lake", lake(), "-o", tn_test_path("stats.json"));
    expect_failure(TN_TEST_TARN("estimate", "--stats", tn_test_path("stats.json"),
                                tn_test_path("workload.sql"), "--estimator", "true"),
                   "needs the rows of a");
}

/* The program copies the cache while the run that asks it is still going. Its first count, of a, is
 * then made 30, and the others are cut short. */
Test(estimate, counts_are_stored_at_once_and_read_back) {
    const char *copy = tn_test_path("copy");
    const char *script =
        tn_arena_printf(tn_test_arena(),
                        "read -r q; cd \"$XDG_CACHE_HOME\"/tarn/counts; cat * > '%s';"
                        "sed -i '1s/3}/30}/; 2,$s/4}/9/' *; echo '{\"rows\": [1, 1, 1]}'",
                        copy);
    TN_TEST_OUTPUT(ESTIMATE(PAIR, "--estimator", process(script, "")));
    g_auto(GStrv) parts = g_strsplit(tn_test_read(copy), "\n", -1);
    cr_expect_eq(g_strv_length(parts), 3 + 1);
    const cJSON *json =
        TN_TEST_JSON("estimate", "--lake", tn_test_path("lake"), tn_test_path("workload.sql"));
    expect_numbers(tn_test_json_at(json, "estimators.0.queries.0.subplans"), "true_rows", "30 4 4");
}
