/* What the search chooses from statistics alone. Oracle: StarRocks' cost formulas, worked by hand.
 */
#include "tests/model/optimizer/plans.h"

#define PLAN(...) TN_TEST_JSON("explain", "--stats", tn_test_sized_tables(), "-c", __VA_ARGS__)

static const char *join_op(const cJSON *plan) {
    return tn_test_json_text(tn_test_node(plan, "join", 0), "join_op");
}

static const char *build_table(const cJSON *plan) {
    return tn_test_json_text(tn_test_child(plan, tn_test_node(plan, "join", 0), 1), "tables.0");
}

Test(choices, a_small_side_is_broadcast_at_the_cost_of_the_formulas) {
    const cJSON *plan = PLAN("SELECT big.v FROM small JOIN big ON big.k = small.id");
    cr_expect_str_eq(join_op(plan), "INNER JOIN (BROADCAST)");
    cr_expect_str_eq(build_table(plan), "small");
    /* 1,000 rows of 8 bytes go to 3 workers. The probe has 16 bytes a row, and the join 24. */
    const cJSON *join = tn_test_node(plan, "join", 0);
    cr_expect_eq(tn_test_json_number(tn_test_child(plan, join, 1), "cost.network"), 24000);
    cr_expect_eq(tn_test_json_number(join, "cost.memory"), 24000);
    cr_expect_float_eq(tn_test_json_number(join, "cost.cpu"), 8000 + 16e8 + 24e8, 1e-3);
}

Test(choices, two_large_sides_are_shuffled_unless_told_otherwise) {
    const char *sql = "SELECT big.v FROM big JOIN other USING (id)";
    cr_expect_str_eq(join_op(PLAN(sql)), "INNER JOIN (PARTITIONED)");
    cr_expect_str_eq(join_op(PLAN(sql, "--join-distribution", "broadcast")),
                     "INNER JOIN (BROADCAST)");
    const cJSON *hinted = PLAN("SELECT big.v FROM small JOIN [broadcast] big USING (id)",
                               "--join-distribution", "shuffle");
    cr_expect_str_eq(join_op(hinted), "INNER JOIN (BROADCAST)");
    cr_expect_str_eq(build_table(hinted), "big");
    cr_expect_str_eq(join_op(PLAN("SELECT big.v FROM big JOIN [shuffle] small USING (id)")),
                     "INNER JOIN (PARTITIONED)");
    cr_expect_str_eq(join_op(PLAN("SELECT big.v FROM big FULL JOIN small USING (id)",
                                  "--join-distribution", "broadcast")),
                     "FULL OUTER JOIN (PARTITIONED)");
}

Test(choices, the_small_side_builds_whatever_the_kind) {
    cr_expect_str_eq(join_op(PLAN("SELECT big.v FROM small LEFT JOIN big USING (id)")),
                     "RIGHT OUTER JOIN (PARTITIONED)");
    cr_expect_str_eq(join_op(PLAN("SELECT big.v FROM small RIGHT JOIN big USING (id)")),
                     "LEFT OUTER JOIN (BROADCAST)");
    cr_expect_str_eq(join_op(PLAN("SELECT v FROM small WHERE id IN (SELECT id FROM big)")),
                     "RIGHT SEMI JOIN (PARTITIONED)");
    const char *anti = "SELECT v FROM small s WHERE NOT EXISTS (SELECT 1 FROM big WHERE id = s.id)";
    cr_expect_str_eq(join_op(PLAN(anti)), "RIGHT ANTI JOIN (PARTITIONED)");
    cr_expect_str_eq(build_table(PLAN(anti, "--disable-rule", "join-commute")), "big");
}

Test(choices, a_selective_semi_join_goes_below_a_large_join) {
    const char *sql = "SELECT big.v FROM big JOIN other USING (id) "
                      "WHERE big.k IN (SELECT id FROM small WHERE v = 1)";
    cr_expect_str_eq(join_op(PLAN(sql)), "LEFT SEMI JOIN (BROADCAST)");
    cr_expect_str_eq(join_op(PLAN(sql, "--disable-rule", "join-reorder")),
                     "INNER JOIN (PARTITIONED)");
}

Test(choices, rows_that_are_in_place_are_not_exchanged) {
    const char *sql =
        "SELECT a.id, a.v, sum(c.v), rank() OVER (PARTITION BY a.id ORDER BY a.v) "
        "FROM big a JOIN other b ON a.id = b.id JOIN big c ON c.id = b.id GROUP BY 1, 2";
    /* One shuffle for each table, and the gather. */
    cr_expect_eq(tn_test_count_nodes(PLAN(sql), "exchange"), 4);
    cr_expect_eq(tn_test_count_nodes(PLAN(sql, "--workers", "1"), "exchange"), 0);
}

Test(choices, a_cte_is_shared_or_copied_by_cost) {
    const char *narrow = "WITH w AS (SELECT k, sum(v) AS s FROM big GROUP BY k) "
                         "SELECT * FROM w a JOIN w b USING (s)";
    const cJSON *shared = PLAN(narrow);
    cr_expect_eq(tn_test_count_nodes(shared, "cte_scan"), 2);
    const char *wide = "WITH w AS (SELECT * FROM big) SELECT * FROM w a JOIN w b USING (k) "
                       "WHERE a.id = 1";
    cr_expect_eq(tn_test_count_nodes(PLAN(wide), "cte_scan"), 0);
    cr_expect_eq(tn_test_count_nodes(PLAN(wide, "--disable-rule", "cte-inlining"), "cte_scan"), 2);
}

Test(choices, set_rows_changes_the_plan) {
    const char *sql = "SELECT b.v FROM big b JOIN other o USING (id) JOIN small s ON s.id = b.k";
    const cJSON *plan = PLAN(sql, "--set-rows", "O=10", "--set-rows", "o, b=7");
    cr_expect_eq(tn_test_json_number(tn_test_scan_of(plan, "o"), "rows"), 10);
    bool has_join = false;
    for (size_t i = 0; i < 2; i++)
        has_join |= tn_test_json_number(tn_test_node(plan, "join", i), "rows") == 7 &&
                    g_str_equal(tn_test_json_text(tn_test_node(plan, "join", i), "distribution"),
                                "broadcast");
    cr_expect(has_join);
}

static void expect_refusal(const char *option, const char *value, int status, const char *message) {
    tn_test_run run = TN_TEST_TARN("explain", "--stats", tn_test_sized_tables(), "-c",
                                   "SELECT * FROM big", option, value);
    cr_expect_eq(run.status, status, "%s %s", option, value);
    tn_test_assert_contains(run.err, message);
}

Test(choices, bad_options_are_named) {
    expect_refusal("--set-rows", "big", 2, "expected ALIASES=ROWS");
    expect_refusal("--set-rows", "big=-1", 2, "expected ALIASES=ROWS");
    expect_refusal("--set-rows", "big,huge=5", 1, "no scan or inner join");
    expect_refusal("--disable-rule", "join-reoder", 2, "the nearest is \"join-reorder\"");
    expect_refusal("--disable-rule", "decorrelate", 2, "cannot be disabled");
    expect_refusal("--analyze", "--why", 2, "needs --lake");
}

Test(choices, set_operations_keep_their_own_estimates) {
    const cJSON *plan = PLAN("SELECT k FROM big EXCEPT SELECT k FROM small");
    cr_expect_eq(tn_test_json_number(tn_test_node(plan, "project", 0), "rows"), 1e8);
}

/* Without a cap on inlining, the plan would double at each of the CTEs. */
Test(choices, a_long_chain_of_shared_ctes_stays_small) {
    g_autoptr(GString) sql = g_string_new("WITH w0 AS (SELECT id FROM small)");
    for (int i = 1; i <= 30; i++)
        g_string_append_printf(sql, ", w%d AS (SELECT id FROM w%d UNION ALL SELECT id FROM w%d)", i,
                               i - 1, i - 1);
    g_string_append(sql, " SELECT count(*) FROM w30");
    const cJSON *plan = PLAN(sql->str, "--disable-rule", "cte-reuse");
    cr_expect_lt(cJSON_GetArraySize(tn_test_json_at(plan, "nodes")), 20000);
}

/* Both sides have rows of 8 bytes, and a nested loop costs twice the product of their sizes. */
Test(choices, a_test_that_is_no_equality_is_priced_for_each_pair) {
    const char *sql = "SELECT k > ANY (SELECT id FROM small) FROM big";
    const cJSON *join = tn_test_node(PLAN(sql), "join", 0);
    cr_expect_str_eq(tn_test_json_text(join, "operator"), "NESTLOOP JOIN");
    cr_expect_float_eq(tn_test_json_number(join, "cost.cpu"), 2 * 8e8 * 8000 + 8e8, 1);

    const char *equality = "SELECT k = ANY (SELECT id FROM small) FROM big";
    const cJSON *looped = tn_test_node(PLAN(sql, "--cost-model", "seconds"), "join", 0);
    const cJSON *hashed = tn_test_node(PLAN(equality, "--cost-model", "seconds"), "join", 0);
    /* A probe row meets 1,000 build rows in place of one. */
    cr_expect_gt(tn_test_json_number(looped, "cost.cpu"),
                 20 * tn_test_json_number(hashed, "cost.cpu"));
}
