/* `bound` is never below the truth. */
#include "base/json.h"
#include "base/random.h"
#include "tests/support/support.h"

enum { N_LAKES = 4, N_TABLES = 3, MOST_ROWS = 40, N_VALUES = 9, N_QUERIES = 80 };

#define PICK(random, choices) (choices)[tn_random_below(random, G_N_ELEMENTS(choices))]

static unsigned below(tn_random *random, unsigned n) {
    return (unsigned)tn_random_below(random, n);
}

/* Small values are the commonest, a column may copy the one before, and one value in ten is NULL.
 */
static void write_table(tn_random *random, int table) {
    const char *const suffixes[] = {"", "", ".5", " is longer than twelve"};
    g_autoptr(GString) csv = g_string_new("a,b,x,s\n1,1,1.5,one\n");
    for (unsigned n_rows = below(random, MOST_ROWS); n_rows > 0; n_rows--) {
        unsigned value = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
            value = i > 0 && below(random, 2) ? value : below(random, 1 + below(random, N_VALUES));
            if (below(random, 10) > 0)
                g_string_append_printf(csv, "%u%s", value, suffixes[i]);
            g_string_append_c(csv, i + 1 < G_N_ELEMENTS(suffixes) ? ',' : '\n');
        }
    }
    tn_test_write(tn_arena_printf(tn_test_arena(), "lake/t%d.csv", table), csv->str);
}

/* # stands for any table, ? for any digit, and @ and $ for the two relations. */
static void expand(GString *sql, tn_random *random, const char *pattern, unsigned a, unsigned b) {
    for (; *pattern; pattern++) {
        if (*pattern == '#')
            g_string_append_printf(sql, "t%u", below(random, N_TABLES));
        else if (*pattern == '?')
            g_string_append_printf(sql, "%u", below(random, N_VALUES));
        else if (*pattern == '@' || *pattern == '$')
            g_string_append_printf(sql, "r%u", *pattern == '@' ? a : b);
        else
            g_string_append_c(sql, *pattern);
    }
}

static const char *const DERIVED[] = {
    "(SELECT DISTINCT * FROM #) @",
    "(SELECT a, count(*) b, max(x) x, min(s) s FROM # GROUP BY a HAVING count(*) > 0) @",
    "(SELECT a, b, max(x) x, min(s) s FROM # GROUP BY ROLLUP (a, b)) @",
    "(SELECT * FROM # UNION ALL SELECT * FROM # WHERE a < ?) @",
    "(SELECT * FROM # EXCEPT SELECT * FROM # WHERE a = ?) @",
    "(SELECT * FROM # ORDER BY a, b, x, s LIMIT 1?) @",
    "(SELECT l.a, r.b, l.x, r.s FROM # l LEFT JOIN # r ON l.a = r.b AND r.a > ?) @",
    "(SELECT l.a, r.b, l.x, r.s FROM # l FULL JOIN # r ON l.a = r.b) @",
    "(SELECT * FROM # WHERE a IN (SELECT b FROM #)) @",
    "(SELECT a % 2 a, b, x, s FROM #) @",
    "c @",
};
static const char *const JOINS[] = {
    "@.a = $.a", "@.a = $.b", "@.b = $.a",     "@.b = $.b", "@.s = $.s",
    "@.x = $.x", "@.a = $.a", "@.a + 1 = $.b", "@.b < $.a", "@.a IS NOT DISTINCT FROM $.b",
};
static const char *const FILTERS[] = {
    "@.a = ?",
    "@.b <> ?",
    "@.a BETWEEN ? AND 7",
    "@.x > ?",
    "@.b IN (?, ?, ?)",
    "@.b NOT IN (?, ?)",
    "@.a IS NULL",
    "@.s LIKE '?%'",
    "@.s NOT LIKE '? is%'",
    "@.s >= '?'",
    "@.a % 3 = 1",
    "coalesce(@.b, 0) = 0",
    "@.a = @.b",
    "(@.a < ? OR @.a > ?)",
    "NOT (@.a > ? AND @.a < ?)",
    "(@.a = ? OR @.b > ? AND @.x < ?)",
    "@.a + $.b + r0.a <> ?",
};

static void append_query(GString *sql, tn_random *random) {
    unsigned n = 1 + below(random, 4);
    expand(sql, random, "WITH c AS (SELECT DISTINCT * FROM #) SELECT count(*) FROM ", 0, 0);
    for (unsigned i = 0; i < n; i++)
        expand(g_string_append(sql, i > 0 ? ", " : ""), random,
               below(random, 5) ? "# @" : PICK(random, DERIVED), i, 0);
    g_string_append(sql, " WHERE true");
    for (unsigned i = 1; i < n; i++) {
        do
            expand(g_string_append(sql, " AND "), random, PICK(random, JOINS), below(random, i), i);
        while (below(random, 4) == 0);
    }
    for (unsigned n_filters = below(random, 3); n_filters > 0; n_filters--)
        expand(g_string_append(sql, " AND "), random, PICK(random, FILTERS), below(random, n),
               n - 1);
    g_string_append(sql, ";\n");
}

static void expect_bound(const cJSON *estimate, const char *sql) {
    double bound = tn_test_json_number(estimate, "rows");
    double truth = tn_test_json_number(estimate, "true_rows");
    cr_expect_geq(bound, truth, "%s: a bound of %g on %g rows", sql, bound, truth);
}

static const cJSON *expect_bounds(const cJSON *estimator) {
    const cJSON *queries = tn_test_json_at(estimator, "queries"), *query, *subplan;
    cr_expect_eq(tn_test_json_number(estimator, "fallbacks"), 0);
    cJSON_ArrayForEach (query, queries) {
        const cJSON *subplans = tn_test_json_at(query, "subplans");
        expect_bound(query, tn_test_json_text(query, "name"));
        cJSON_ArrayForEach (subplan, subplans)
            expect_bound(subplan, tn_test_json_text(subplan, "sql"));
    }
    return queries;
}

/* Oracle: the `true` estimator, which truth_test.c checks against SQLite. The other rivals come
 * along, with settings that make them sample, since the host refuses a number that is not finite.
 */
Test(bound, holds_on_random_tables_and_queries) {
    for (uint64_t seed = 0; seed < N_LAKES; seed++) {
        tn_random random = tn_random_stream(seed, "bound");
        for (int table = 0; table < N_TABLES; table++)
            write_table(&random, table);
        g_autoptr(GString) sql = g_string_new(NULL);
        for (int i = 0; i < N_QUERIES; i++)
            append_query(sql, &random);
        const cJSON *json = TN_TEST_JSON(
            "estimate", "--lake", tn_test_path("lake"), tn_test_write("queries.sql", sql->str),
            "--estimator", "bound", "--estimator", "bound:cells=3,slack=0.7", "--estimator",
            "sample:rate=0.5,min_rows=5,min_keys=1", "--estimator", "wander-join:walks=20,trials=5",
            "--estimator", "bayes-net:cells=3,rows=15", "--estimator", "factor-join:bins=3,rows=15",
            "--estimator", "tarn:bytes=1400");
        cr_expect_eq(cJSON_GetArraySize(expect_bounds(tn_test_json_at(json, "estimators.0"))),
                     N_QUERIES);
        expect_bounds(tn_test_json_at(json, "estimators.1"));
        cr_expect_eq(tn_test_json_number(json, "estimators.6.fallbacks"), 0,
                     "tarn found no number");
    }
}

/* Oracle: DuckDB's counts, in the column after the quoted SQL. */
Test(bound, holds_on_stats_ceb) {
    g_auto(GStrv) parts =
        g_strsplit(tn_test_read(tn_test_data("stats-ceb/subplans.csv")), "\"", -1);
    int n = (int)g_strv_length(parts) / 2;
    g_autoptr(GString) workload = g_string_new(NULL);
    for (int i = 0; i < n; i++)
        g_string_append_printf(workload, "%s\n", parts[2 * i + 1]);
    const cJSON *json = TN_TEST_JSON("estimate", "--lake", tn_test_data("stats-ceb"), "--estimator",
                                     "bound", "--no-counts", tn_test_write("q.sql", workload->str));
    const cJSON *queries = tn_test_json_at(json, "estimators.0.queries");
    cr_assert_eq(n, 217);
    for (int i = 0; i < n; i++)
        cr_expect_geq(tn_test_json_number(cJSON_GetArrayItem(queries, i), "rows"),
                      g_ascii_strtod(parts[2 * i + 2] + 1, NULL), "%s", parts[2 * i + 1]);
}
