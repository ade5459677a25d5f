#include "base/json.h"
#include "tests/support/support.h"

#include <math.h>

static const cJSON *explain(const char *dump) {
    return tn_json_get(TN_TEST_JSON("explain", "--dump", dump), "nodes");
}

static bool has_node(const cJSON *nodes, const cJSON *assertion) {
    const char *kind = tn_test_json_text(assertion, "kind");
    const cJSON *node;
    cJSON_ArrayForEach (node, nodes) {
        /* Tarn's joins drop columns themselves, where StarRocks prints a Project above them. */
        if (strcmp(tn_test_json_text(node, "kind"), strcmp(kind, "project") == 0 ? "join" : kind) ==
                0 &&
            cJSON_Compare(tn_json_get(node, "tables"), tn_json_get(assertion, "tables"), true) &&
            floor(tn_test_json_number(node, "rows") + 0.5) ==
                tn_test_json_number(assertion, "cardinality"))
            return true;
    }
    return false;
}

/* Oracle: StarRocks' ReplayFromDumpTest. One assertion needs a rewrite that Tarn does not have. */
Test(dump, upstream_assertions_hold) {
    const cJSON *expected =
        tn_test_parse_json(tn_test_read(tn_test_data("starrocks/query_dump_expected.json")));
    const cJSON *assertions = tn_json_get(expected, "assertions"), *assertion;
    size_t n_checked = 0;
    cJSON_ArrayForEach (assertion, assertions) {
        const char *name = tn_test_json_text(assertion, "dump");
        if (strcmp(name, "pushdown_distinct_agg_below_window.json") == 0)
            continue;
        const char *path =
            tn_arena_printf(tn_test_arena(), "%s/%s", tn_test_data("starrocks/query_dump"), name);
        cr_expect(has_node(explain(path), assertion), "%s: node %g", name,
                  tn_test_json_number(assertion, "id"));
        n_checked++;
    }
    cr_expect_eq(n_checked, 9);
}

Test(dump, every_upstream_dump_plans) {
    const char *folder = tn_test_data("starrocks/query_dump");
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    size_t n_planned = 0;
    for (const char *name; (name = g_dir_read_name(files)); n_planned++)
        cr_expect_gt(
            cJSON_GetArraySize(explain(tn_arena_printf(tn_test_arena(), "%s/%s", folder, name))),
            1);
    cr_expect_geq(n_planned, 17);
}

typedef struct {
    const char *sql, *partitioning, *counts, *variables, *more;
} dump_parts;

/* Table db.t has 100 values of a, 10 of b, and dates in 2020 and 2021. Apostrophes become quotes
 * and carets apostrophes. */
static const char *write_dump(dump_parts parts) {
    char *text = tn_arena_printf(
        tn_test_arena(),
        "{'statement': '%s', 'session_variables': '{%s}', %s"
        " 'table_meta': {'db.t': 'CREATE TABLE `t` (`a` int(11) NOT NULL, `b` int(11) NOT NULL,"
        " `d` date NOT NULL) ENGINE=OLAP DUPLICATE KEY(`a`) %s DISTRIBUTED BY HASH(`a`) BUCKETS "
        "3;',"
        " 'other.t': 'CREATE TABLE `t` (`z` int(11) NOT NULL) ENGINE=OLAP;'},"
        " 'table_row_count': {'db.t': {%s}, 'other.t': {'t': 7}},"
        " 'column_statistics': {'db.t': {'A': '[0.0, 100.0, 0.0, 4.0, 1.0E2] ESTIMATE',"
        " 'b': '[0.0, 10.0, 0.0, 4.0, 10.0]', 'd': '[1.577808E9, 1.6408800E9, 0.0, 4.0, 731.0]'}}}",
        parts.sql, parts.variables ? parts.variables : "", parts.more ? parts.more : "",
        parts.partitioning ? parts.partitioning : "", parts.counts ? parts.counts : "'t': 1000");
    return tn_test_write("dump.json", g_strdelimit(g_strdelimit(text, "'", '"'), "^", '\''));
}

static double rows_of(dump_parts parts) {
    return tn_test_json_number(TN_TEST_JSON("estimate", "--dump", write_dump(parts)),
                               "estimators.0.queries.0.rows");
}

/* Oracle, here and below: by hand. */
Test(dump, partitions_come_from_the_ddl) {
    const char *counts = "'p2020': 366, 'p2021': 730";
    const char *const by_year[] = {
        "PARTITION BY RANGE(`d`) (PARTITION p2020 VALUES [(^2020-01-01^), (^2021-01-01^)),"
        " PARTITION p2021 VALUES [(^2021-01-01^), (^2022-01-01^)))",
        "PARTITION BY RANGE(`d`) (PARTITION p2020 VALUES LESS THAN (^2021-01-01^),"
        " PARTITION p2021 VALUES LESS THAN (^2022-01-01^), PARTITION rest VALUES LESS THAN "
        "MAXVALUE)",
        "PARTITION BY date_trunc(^year^, d)",
    };
    const char *sql = "SELECT a FROM t WHERE d >= ^2021-01-01^ AND d < ^2021-01-11^";
    for (size_t i = 0; i < G_N_ELEMENTS(by_year); i++)
        cr_expect_float_eq(rows_of((dump_parts){sql, by_year[i], .counts = counts}), 20, 1e-9, "%s",
                           by_year[i]);
    cr_expect_eq(rows_of((dump_parts){
                     "SELECT a FROM t WHERE b = 3",
                     "PARTITION BY LIST(`b`, `a`) (PARTITION x VALUES IN ((^1^, ^1^), (^3^, ^1^)),"
                     " PARTITION y VALUES IN ((^2^, ^1^)))",
                     .counts = "'x': 40, 'y': 2"}),
                 40);
}

Test(dump, views_and_tables_of_other_databases) {
    cr_expect_eq(rows_of((dump_parts){.sql = "SELECT z FROM other.t"}), 7);
    cr_expect_eq(
        rows_of((dump_parts){"SELECT a FROM db.v",
                             .more = "'view_meta': {'db.v': 'SELECT a FROM db.t WHERE b = 1'},"}),
        100);
}

Test(dump, settings_are_honoured_or_warned_of) {
    const char *join = "SELECT count(*) FROM t x JOIN t y ON x.a = y.a AND x.b = y.b";
    cr_expect_float_eq(rows_of((dump_parts){.sql = join}), 9000, 1e-6);
    dump_parts parts = {join, .more = "'version': '3.4.0',",
                        .variables =
                            "\\'cbo_use_correlated_join_estimate\\': false, \\'cbo_new\\': 1,"
                            " \\'disable_colocate_join\\': true, \\'cbo_max_reorder_node\\': 50"};
    cr_expect_float_eq(rows_of(parts), 1e4 * sqrt(0.1), 1e-6);
    tn_test_run run = TN_TEST_TARN("explain", "--dump", write_dump(parts));
    cr_expect_eq(run.status, 0);
    tn_test_assert_contains(run.err, "3.4.0 is newer than 3.3.5");
    tn_test_assert_contains(run.err, "differ: cbo_new=1, disable_colocate_join=true\n");
}

/* Without bounds, b = 3 keeps one of b's 10 values. */
Test(dump, impossible_statistics_are_warned_of) {
    g_autoptr(GString) text =
        g_string_new(tn_test_read(write_dump((dump_parts){.sql = "SELECT a FROM t WHERE b = 3"})));
    g_string_replace(text, "[0.0, 10.0, 0.0,", "[20.0, 10.0, 0.0,", 1);
    g_string_replace(text, "E9, 0.0,", "E9, 1.5,", 1);
    const char *path = tn_test_write("dump.json", text->str);
    tn_test_run run = TN_TEST_TARN("estimate", "--dump", path, "--format", "json");
    tn_test_assert_contains(run.err, "db.t.b has a min above its max");
    tn_test_assert_contains(run.err, "db.t.d has a null fraction of 1.5");
    cr_expect_eq(tn_test_json_number(tn_test_parse_json(run.out), "estimators.0.queries.0.rows"),
                 100);
}

static void expect_refusal(const char *path, const char *message) {
    tn_test_run run = TN_TEST_TARN("explain", "--dump", path);
    cr_expect_eq(run.status, 1);
    tn_test_assert_contains(run.err, "dump.json");
    tn_test_assert_contains(run.err, message);
}

Test(dump, faults_are_located) {
    expect_refusal(tn_test_write("dump.json", "{\"table_meta\": {}}"), "statement");
    expect_refusal(write_dump((dump_parts){.sql = "SELECT q FROM t"}), "statement:1:8");
    expect_refusal(write_dump((dump_parts){"SELECT 1", .counts = "'t': -1"}), "table_row_count");
    expect_refusal(write_dump((dump_parts){"SELECT 1", .variables = "x"}), "session_variables");
    expect_refusal(
        write_dump((dump_parts){"SELECT 1",
                                .partitioning =
                                    "PARTITION BY RANGE(a) (PARTITION t VALUES [(^x^), (^2^)))"}),
        "table_meta.db.t:1:");
}
