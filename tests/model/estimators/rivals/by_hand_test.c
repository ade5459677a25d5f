/* Oracle: worked by hand. Users 1 to 4 own 3, 1, 1 and 0 posts, and one post has no owner. */
#include "tests/model/estimators/fixture.h"

#include <math.h>

#define OWNERS "u JOIN p ON u.id = p.owner"
#define PAIRS "p JOIN p q ON p.owner = q.owner"

static const char *const RIVALS[] = {"sample", "wander-join", "bayes-net", "factor-join"};

static const cJSON *run(const char *estimator, const char *from) {
    tn_test_write("lake/u.csv", "id,team\n1,a\n2,a\n3,b\n4,b\n");
    tn_test_write("lake/p.csv", "owner,score\n1,1\n1,1\n1,0\n2,0\n3,0\n,0\n");
    const char *sql = tn_arena_printf(tn_test_arena(), "SELECT count(*) FROM %s", from);
    return tn_test_json_at(TN_TEST_JSON("estimate", "--lake", tn_test_path("lake"), "--no-counts",
                                        "--estimator", estimator, tn_test_write("q.sql", sql)),
                           "estimators.0");
}

static double rows(const char *estimator, const char *from) {
    const cJSON *result = run(estimator, from);
    cr_expect_eq(tn_test_json_number(result, "fallbacks"), 0, "%s: %s", estimator, from);
    return tn_test_json_number(result, "queries.0.rows");
}

static void expect_within(const char *estimator, const char *from, double expected, double error) {
    double found = rows(estimator, from);
    cr_expect_float_eq(found, expected, error, "%s: %s: expected %g, found %g", estimator, from,
                       expected, found);
}

static void expect_rows(const char *estimator, const char *from, double expected) {
    expect_within(estimator, from, expected, 1e-6 * expected);
}

/* Row i has x = i / x_run and y = i % y_values. */
static void write_table(const char *name, int n_rows, int x_run, int y_values) {
    g_autoptr(GString) csv = g_string_new("x,y\n");
    for (int i = 0; i < n_rows; i++)
        g_string_append_printf(csv, "%d,%d\n", i / x_run, i % y_values);
    tn_test_write(tn_arena_printf(tn_test_arena(), "lake/%s.csv", name), csv->str);
}

Test(sample, small_tables_are_counted_exactly) {
    expect_rows("sample", PAIRS, 9 + 1 + 1);
    expect_rows("sample", PAIRS " AND p.score = q.score", 4 + 1 + 1 + 1);
    expect_rows("sample", OWNERS " WHERE team = 'a' AND score = 1", 2);
}

/* 3,000 keys give 9 rows each. At a rate of 0.1 each surviving key counts 90, and the standard
 * deviation is 90 x sqrt(3000 x 0.1 x 0.9). */
Test(sample, a_key_survives_with_all_its_rows) {
    write_table("t", 9000, 3, 1);
    double found = rows("sample:rate=0.1,min_rows=0", "t a JOIN t b ON a.x = b.x");
    cr_expect_float_eq(remainder(found, 90), 0, 1e-6);
    cr_expect_float_eq(found, 27000, 4 * 90 * sqrt(270));
}

/* Every row meets only itself. One hash for both keys or both copies would double the estimate. */
Test(sample, separate_draws_are_independent) {
    write_table("t", 8000, 1, 8000);
    double deviation = 4 * sqrt(8000 * 0.25 * 0.75);
    expect_within("sample:rate=0.5", "t a JOIN t b ON a.x = b.x JOIN t c ON b.y = c.y", 8000,
                  4 * deviation);
    expect_within("sample:rate=0.5,min_keys=9000", "t a JOIN t b ON a.x = b.x", 8000,
                  4 * deviation);
    write_table("w", 8000, 1, 8000);
    expect_within("sample:rate=0.5",
                  "t a JOIN t b ON a.x = b.x JOIN w c ON b.y = c.x JOIN w d ON c.y = d.y", 8000,
                  4 * deviation);
}

/* u has 4 ids of 8 bytes, and 4 texts of 16 bytes and a letter. */
Test(sample, its_size_is_that_of_its_rows) {
    cr_expect_eq(tn_test_json_number(run("sample", "u"), "bytes"), 4 * 8 + 4 * 17);
}

/* t holds all 16 pairs of 4 values, so every walk weighs the same. */
Test(wander_join, regular_joins_are_exact_even_with_a_cycle) {
    write_table("t", 16, 4, 4);
    expect_rows("wander-join", "t a JOIN t b ON a.y = b.x JOIN t c ON b.y = c.x", 16 * 4 * 4);
    expect_rows("wander-join", "t a JOIN t b ON a.y = b.x JOIN t c ON b.y = c.x AND c.y = a.x", 64);
}

/* From either table a walk's weight has a standard deviation below 5. */
Test(wander_join, skew_and_filters_average_out) {
    expect_within("wander-join:walks=40000", OWNERS " WHERE team = 'a' AND score = 0", 2,
                  4 * 5 / sqrt(40000));
}

Test(bayes_net, dependent_columns_and_fan_outs) {
    /* y = x % 10 on 40 rows; independence would give 1.1 and 7.5. */
    write_table("t", 40, 1, 10);
    expect_rows("bayes-net", "t WHERE x < 11 AND y = 0", 2);
    expect_rows("bayes-net", "t WHERE x < 20 AND x >= 5 AND y < 5", 5);
    expect_rows("bayes-net", OWNERS " WHERE team = 'a'", 3 + 1);
    expect_rows("bayes-net", OWNERS " JOIN p q ON q.owner = u.id", 9 + 1 + 1);
    /* Of the 5 joined rows, 4 pass one filter and 2 the other. The truth is 2. */
    expect_rows("bayes-net", OWNERS " WHERE team = 'a' AND score = 1", 4 * 2 / 5.0);
}

/* One cell holds all of 0 to 999, once each. */
Test(bayes_net, filters_within_a_cell) {
    write_table("t", 1000, 1, 1);
    expect_within("bayes-net:cells=1", "t WHERE x >= 100 AND x < 150", 50, 1e-6);
    expect_rows("bayes-net:cells=1", "t WHERE x IN (1, 5, 9, 2000)", 3);
    expect_rows("bayes-net:cells=1", "t WHERE x <> 7", 999);
}

Test(factor_join, each_bin_is_bounded_by_its_commonest_value) {
    expect_rows("factor-join:bins=1", PAIRS, 5 / 3.0 * 3 * 3);
    expect_rows("factor-join:bins=1", PAIRS " JOIN p r ON r.owner = p.owner", 5 / 3.0 * 3 * 3 * 3);
    expect_rows("factor-join:bins=1", OWNERS " WHERE team = 'b' AND id + 0 = 4", 1 * 3);
    expect_rows("factor-join", PAIRS, 9 + 1 + 1);
    /* u and p give 5 rows, at most 4 with one score; q has 6, at most 4 with one score. */
    expect_rows("factor-join:bins=1", OWNERS " JOIN p q ON q.score = p.score", 5 * 4);
}

/* The degree sequences are 3, 1, 1 for owner and 4, 2 for score. */
Test(bound, the_commonest_values_meet) {
    expect_rows("bound", PAIRS, 9 + 1 + 1);
    expect_rows("bound", "p JOIN p q ON p.owner = q.score", 3 * 4 + 1 * 2);
    expect_rows("bound", OWNERS " WHERE team = 'b'", 3 + 1);
    expect_rows("bound", PAIRS " AND p.score = q.score", 9 + 1 + 1);
    expect_rows("bound", "p JOIN p q ON p.owner + 1 = q.owner + 2", 6 * 6);
    expect_rows("bound", "p JOIN (SELECT owner FROM p GROUP BY owner) g ON p.owner = g.owner", 5);
    expect_rows("bound:slack=2", PAIRS, 5 * 3);
}

Test(bound, without_data_it_multiplies_the_stated_rows) {
    TN_TEST_EXPECT_ROWS("bound", "SELECT count(*) FROM %s", {"t WHERE a = 1", 1000},
                        {"t JOIN r ON t.a = r.a", 1000 * 100});
}

Test(bound, a_bare_schema_is_refused) {
    tn_test_run refused =
        TN_TEST_TARN("explain", "--schema", tn_test_write("schema.sql", "CREATE TABLE t (a INT);"),
                     "--estimator", "bound", "-c", "SELECT * FROM t");
    cr_expect_eq(refused.status, 1);
    tn_test_assert_contains(refused.err, "needs the data or the number of rows of t");
}

Test(rivals, what_they_cannot_read_goes_to_the_fallback) {
    const char *sql = "SELECT count(*) FROM t JOIN r ON t.a = r.a WHERE t.b = 1";
    double by_rules = tn_test_estimate("starrocks", sql).estimate->rows;
    for (size_t i = 0; i < G_N_ELEMENTS(RIVALS); i++) {
        cr_expect(tn_test_is_close(tn_test_estimate(RIVALS[i], sql).estimate->rows, by_rules));
        const cJSON *result = run(RIVALS[i], "u JOIN p ON u.id + 1 = p.owner");
        cr_expect_eq(tn_test_json_number(result, "fallbacks"), 1, "%s", RIVALS[i]);
    }
}
