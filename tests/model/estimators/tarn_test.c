/* Oracles: counts by hand where the synopsis holds every row, and otherwise the true counts. */
#include "base/random.h"
#include "model/estimators/tarn/packing.h"
#include "tests/model/optimizer/plans.h"

static double q_error(const cJSON *query) {
    double rows = MAX(1, tn_test_json_number(query, "rows"));
    double true_rows = MAX(1, tn_test_json_number(query, "true_rows"));
    return MAX(rows / true_rows, true_rows / rows);
}

static const cJSON *query_at(const cJSON *results, int estimator, int query) {
    return tn_test_json_at(
        results, tn_arena_printf(tn_test_arena(), "estimators.%d.queries.%d", estimator, query));
}

static const char *retail_lake(void) {
    TN_TEST_OUTPUT("generate", "-o", tn_test_path("lake"), "--scale", "0.1");
    return tn_test_path("lake");
}

Test(tarn_estimator, is_exact_on_tables_that_fit) {
    tn_test_write("lake/users.csv", "id,name,age\n1,ann,30\n2,bob,40\n3,cy,50\n4,di,\n");
    tn_test_write("lake/posts.csv", "id,owner_user_id,editor_user_id,score\n"
                                    "11,1,1,5\n12,1,2,7\n13,1,,9\n14,2,2,1\n15,,3,2\n16,3,1,7\n");
    const struct {
        const char *from;
        double rows;
    } cases[] = {
        {"users u, posts p where u.id = p.owner_user_id and u.name like 'a%' and p.score > 5", 2},
        {"posts a, posts b where a.owner_user_id = b.owner_user_id", 9 + 1 + 1},
        {"users u, posts p where u.id = p.owner_user_id and u.id = p.editor_user_id", 2},
        {"users a, users b where a.id = b.id and a.age > 30 and b.name <> 'cy'", 1},
        {"posts a, posts b where a.score = b.score", 4 + 4},
        {"posts where score + id > 18 or editor_user_id = 3", 4},
        {"users where age is null", 1},
    };
    g_autoptr(GString) sql = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_string_append_printf(sql, "select count(*) from %s;\n", cases[i].from);
    const cJSON *results = TN_TEST_JSON("estimate", "--lake", tn_test_path("lake"), "--estimator",
                                        "tarn", tn_test_write("q.sql", sql->str));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double rows = tn_test_json_number(query_at(results, 0, (int)i), "rows");
        cr_expect_float_eq(rows, cases[i].rows, 0.01, "%g rows from %s", rows, cases[i].from);
    }
}

Test(tarn_estimator, beats_starrocks_where_its_users_report_failures) {
    const cJSON *results = TN_TEST_JSON("estimate", "--lake", retail_lake(), "--estimator", "tarn",
                                        "--estimator", "starrocks", "scenarios/estimation");
    for (int i = 0; i < 4; i++) {
        double ours = q_error(query_at(results, 0, i)), theirs = q_error(query_at(results, 1, i));
        cr_expect(ours < 1.5 && theirs > 2 * ours, "%s: %g against %g",
                  tn_test_json_text(query_at(results, 0, i), "name"), ours, theirs);
    }
}

static const cJSON *estimate_with_tarn(const char *spelling, const char *sql) {
    return TN_TEST_JSON("estimate", "--lake", tn_test_path("lake"), "--estimator", spelling,
                        tn_test_write("q.sql", sql));
}

static void expect_within(const cJSON *results, int n_queries, double factor) {
    for (int i = 0; i < n_queries; i++)
        cr_expect_leq(q_error(query_at(results, 0, i)), factor, "query %d: %g for %g", i + 1,
                      tn_test_json_number(query_at(results, 0, i), "rows"),
                      tn_test_json_number(query_at(results, 0, i), "true_rows"));
}

/* Returns repeat a sale's customer and item, and wishes do not. Each table alone looks the same. */
Test(tarn_estimator, tells_two_keys_that_go_together_from_two_that_do_not) {
    tn_random random = tn_random_stream(1, "ties");
    g_autoptr(GString) ids = g_string_new("id\n"), sales = g_string_new("customer_id,item_id\n");
    g_autoptr(GString) returns = g_string_new(sales->str), wishes = g_string_new(sales->str);
    for (int i = 0; i < 20000; i++) {
        unsigned customer = (unsigned)tn_random_below(&random, 1000);
        unsigned item = (unsigned)tn_random_below(&random, 1000);
        g_string_append_printf(sales, "%u,%u\n", customer, item);
        if (i < 1000)
            g_string_append_printf(ids, "%d\n", i);
        if (i < 10000)
            g_string_append_printf(i % 2 ? returns : wishes, "%u,%u\n", customer,
                                   i % 2 ? item : (unsigned)tn_random_below(&random, 1000));
    }
    tn_test_write("lake/customers.csv", ids->str);
    tn_test_write("lake/items.csv", ids->str);
    tn_test_write("lake/sales.csv", sales->str);
    tn_test_write("lake/returns.csv", returns->str);
    tn_test_write("lake/wishes.csv", wishes->str);
    const char *const joins =
        "select count(*) from sales join returns using (customer_id, item_id);"
        "select count(*) from sales join wishes using (customer_id, item_id);";
    const char *const keys = "select count(*) from customers, items;";
    expect_within(estimate_with_tarn("tarn:bytes=30kB", joins), 2, 1.5);
    expect_within(estimate_with_tarn("tarn:bytes=30kB",
                                     tn_arena_printf(tn_test_arena(), "%s%s", joins, keys)),
                  2, 1.5);
}

/* User u has 2000 / u rows in each table, and only the first ten users' rows are flagged. */
Test(tarn_estimator, follows_filters_across_a_join_whose_key_has_no_table) {
    g_autoptr(GString) csv = g_string_new("user_id,user_name,flag\n");
    for (int user = 1; user <= 2000; user++) {
        for (int i = 0; i < 2000 / user; i++)
            g_string_append_printf(csv, "%d,name%d,%d\n", user, user, user <= 10);
    }
    tn_test_write("lake/posts.csv", csv->str);
    tn_test_write("lake/badges.csv", csv->str);
    const char *sql = "select count(*) from posts p join badges using (user_id) where p.flag = 0;"
                      "select count(*) from posts p join badges using (user_name) where p.flag = 0;"
                      "select count(*) from posts p join posts q using (user_id) where p.flag = 0;";
    expect_within(estimate_with_tarn("tarn:bytes=30kB", sql), 3, 1.3);
}

/* Sales fall on 70 of 7000 days: 10 of 1000 weeks. */
Test(tarn_estimator, tells_an_aggregate_which_values_a_join_leaves) {
    g_autoptr(GString) days = g_string_new("id,week,name\n"), sales = g_string_new("day_id\n");
    for (int i = 0; i < 7000; i++) {
        g_string_append_printf(days, "%d,%d,day%d\n", i, i / 7, i);
        g_string_append_printf(sales, "%d\n", 700 + i % 70);
    }
    tn_test_write("lake/days.csv", days->str);
    tn_test_write("lake/sales.csv", sales->str);
    const char *sql = "select week from sales, days where day_id = id group by week;"
                      "select week, name from sales, days where day_id = id group by week, name;";
    expect_within(estimate_with_tarn("tarn", sql), 2, 1.5);
    const char *why =
        TN_TEST_OUTPUT("explain", "--lake", tn_test_path("lake"), "--estimator", "tarn", "--why",
                       "-c", "select week from sales, days where day_id = id group by week");
    tn_test_assert_contains(why, "rows of days take part\n");
}

/* Oracle: by hand. Each cell of a column then holds many values. */
Test(tarn_estimator, finds_values_and_ranges_inside_cells) {
    g_autoptr(GString) csv = g_string_new("n,x,s\n");
    for (int i = 0; i < 20000; i++)
        g_string_append_printf(csv, "%d,%d.5e0,k%04d\n", i / 10 - 1000, i / 10 - 1000, i / 10);
    tn_test_write("lake/t.csv", csv->str);
    g_autoptr(GString) values = g_string_new(NULL), ranges = g_string_new(NULL);
    for (int i = 100; i < 130; i++) {
        g_string_append_printf(values,
                               "select count(*) from t where n = -%d;"
                               "select count(*) from t where x = -%d.5e0;"
                               "select count(*) from t where s = 'k%04d';",
                               i, i, i);
        g_string_append_printf(ranges,
                               "select count(*) from t where s >= 'k%04d' and s < 'k%04dz';", i, i);
    }
    expect_within(estimate_with_tarn("tarn:bytes=10kB", values->str), 3 * 30, 1.1);
    /* A range that reaches into the next cell is taken to hold a value there too. */
    expect_within(estimate_with_tarn("tarn:bytes=10kB", ranges->str), 30, 2.1);
}

Test(tarn_estimator, packed_numbers_read_back) {
    tn_random random = tn_random_stream(1, "packing");
    g_autoptr(tn_arena) arena = tn_arena_new();
    for (unsigned round = 0; round < 2000; round++) {
        uint8_t numbers[100];
        size_t n = tn_random_below(&random, sizeof numbers + 1);
        uint64_t noise = 1 << round % 9, slope = round % 4, large = UINT64_MAX >> round % 64;
        for (size_t i = 0; i < n; i++)
            numbers[i] = (uint8_t)(slope * i + tn_random_below(&random, noise));
        g_autoptr(GByteArray) packed = g_byte_array_new();
        tn_pack_number(packed, large);
        tn_pack_array(packed, numbers, n);
        cr_assert_leq(packed->len, 10 + 1 + n);
        g_byte_array_append(packed, (const uint8_t[TN_PACKING_SLACK]){0}, TN_PACKING_SLACK);
        const uint8_t *at = packed->data;
        cr_assert_eq(tn_unpack_number(&at), large);
        cr_assert_arr_eq(tn_unpack_array(arena, at, n), numbers, n);
    }
}

/* Oracle: DuckDB's counts, which truth_test.c compares with Tarn's. */
Test(tarn_estimator, reaches_its_targets_on_stats_ceb) {
    g_auto(GStrv) parts =
        g_strsplit(tn_test_read(tn_test_data("stats-ceb/subplans.csv")), "\"", -1);
    g_autoptr(GString) workload = g_string_new(NULL);
    for (guint i = 1; i < g_strv_length(parts); i += 2)
        g_string_append_printf(workload, "%s\n", parts[i]);
    const cJSON *results =
        TN_TEST_JSON("estimate", "--lake", tn_test_data("stats-ceb"), "--estimator", "tarn",
                     tn_test_write("q.sql", workload->str));
    cr_expect_eq(tn_test_json_number(results, "estimators.0.query_q_error.count"), 217);
    cr_expect_leq(tn_test_json_number(results, "estimators.0.query_q_error.p95"), 1.25);
    cr_expect_leq(tn_test_json_number(results, "estimators.0.query_q_error.max"), 3);
    cr_expect_leq(tn_test_json_number(results, "estimators.0.bytes"), 300000);
}

Test(tarn_estimator, keeps_to_its_budget_or_says_that_it_cannot) {
    const char *lake = retail_lake();
    const cJSON *results = TN_TEST_JSON("estimate", "--lake", lake, "--estimator",
                                        "tarn:bytes=20kB", "scenarios/estimation");
    double bytes = tn_test_json_number(results, "estimators.0.bytes");
    cr_assert(bytes > 15000 && bytes <= 20000, "%g bytes", bytes);
    tn_test_run run = TN_TEST_TARN("estimate", "--lake", lake, "--estimator", "tarn:bytes=1000",
                                   "scenarios/estimation");
    cr_assert_eq(run.status, 1);
    tn_test_assert_contains(run.err, "is too little for these tables");
    int advised = (int)g_ascii_strtoll(strstr(run.err, "try ") + strlen("try "), NULL, 10);
    TN_TEST_OUTPUT("estimate", "--lake", lake, "--estimator",
                   tn_arena_printf(tn_test_arena(), "tarn:bytes=%d", advised),
                   "scenarios/estimation");
}

Test(tarn_estimator, leaves_tables_without_data_to_its_fallback) {
    const char *schema = tn_test_write("schema.sql", "create table t (a int, b int);");
    const char *sql = tn_test_write("q.sql", "select count(*) from t x, t y where x.a = y.b;");
    const cJSON *results = TN_TEST_JSON("estimate", "--schema", schema, "--estimator", "tarn", sql);
    cr_assert_eq(tn_test_json_number(results, "estimators.0.fallbacks"), 3);
}

Test(tarn_estimator, says_when_the_numbers_are_its_fallbacks) {
    const char *warning = "estimator tarn had no rows to read, and declined most sub-plans, which "
                          "starrocks then estimated";
    const char *dump = "examples/query_dump.json";
    tn_test_assert_contains(TN_TEST_TARN("explain", "--dump", dump, "--estimator", "tarn").err,
                            warning);
    tn_test_assert_contains(TN_TEST_TARN("estimate", "--dump", dump, "--estimator", "tarn").err,
                            warning);
    tn_test_write("q.sql", "select count(*) from big, small where big.k = small.id");
    const char *scenario = tn_test_write(
        "s.json",
        tn_arena_printf(tn_test_arena(),
                        "{\"cluster\": {\"hosts\": [{\"name\": \"w\"}]}, \"stats\": \"%s\","
                        " \"workload\": [{\"sql\": \"q.sql\"}], \"estimators\": [\"tarn\"]}",
                        tn_test_sized_tables()));
    tn_test_assert_contains(TN_TEST_TARN("simulate", scenario).err, warning);
    cr_assert_null(
        strstr(TN_TEST_TARN("explain", "--dump", dump, "--estimator", "postgres").err, "declined"));
}
