/* docs/limits.md, through the program: what is past a limit is refused by name, and what is just
 * within one gives the answer that is worked out here by hand. */
#include "tests/support/support.h"

#include <unistd.h>

/* n copies, with each # replaced by the copy's number from 0. */
static const char *numbered(const char *piece, const char *separator, size_t n) {
    g_auto(GStrv) parts = g_strsplit(piece, "#", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < n; i++) {
        g_string_append_printf(text, "%s%s", i ? separator : "", parts[0]);
        for (char **part = parts + 1; *part; part++)
            g_string_append_printf(text, "%zu%s", i, *part);
    }
    return tn_arena_strdup(tn_test_arena(), text->str);
}

#define TEXT(...) tn_arena_printf(tn_test_arena(), __VA_ARGS__)

static void assert_refused(tn_test_run run, const char *message) {
    cr_assert_eq(run.status, 1, "expected \"%s\", found %s", message, run.err);
    cr_assert_str_empty(run.out);
    tn_test_assert_contains(run.err, message);
}

/* Over a table t whose column a holds 1, 2 and 3. */
static tn_test_run query(const char *sql) {
    const char *text = TEXT("with t(a) as (values (1), (2), (3)) %s", sql);
    return TN_TEST_TARN("sql", tn_test_write("q.sql", text), "--format", "csv");
}

static void assert_answer(const char *sql, const char *expected) {
    const char *out = tn_test_output(query(sql));
    cr_assert_str_eq(strchr(out, '\n') + 1, TEXT("%s\n", expected));
}

Test(limits, sql_past_a_limit) {
    const char *wide = numbered("1", ",", 10001);
    const char *const cases[][2] = {
        {TEXT("select %s from t", numbered("a", "+", 6000)), "deeper than the limit of 1000"},
        {TEXT("values (%s)", wide), "VALUES has more than the limit of 10000 columns"},
        {TEXT("select a from t order by %s", wide), "ORDER BY has more than the limit of 10000"},
        {TEXT("select sum(a) over (partition by %s) from t", wide), "the window has more than"},
        {TEXT("select %s from t group by cube(%s)", numbered("sum(a+#)", ",", 300),
              numbered("a+#", ",", 12)),
         "expands beyond the limit"},
        {"select repeat('x', 10000000000)", "exceeds the limit of 256 MiB"},
        {"select repeat('a', 40 + a) || 'b' ~ '^(a+)+$' from t", "backtracks past the limit"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(query(cases[i][0]), cases[i][1]);
}

Test(limits, sql_within_the_limits) {
    assert_answer(TEXT("select sum(%s) as x from t", numbered("a", "+", 980)), "5880");
    assert_answer(TEXT("select sum(a) from t where %s and a > 1 and 1 < a",
                       numbered("a <> -#", " and ", 3000)),
                  "5");
    assert_answer(
        TEXT("select sum(a) from t where %s", numbered("(a = 2*# and a > -#)", " or ", 1500)), "2");
    /* Each of the 3 rows is a group of its own in 511 sets, and the last set has one group. */
    assert_answer(
        TEXT("select count(*) from (select 1 from t group by cube(%s))", numbered("a+#", ",", 9)),
        "1534");
    assert_answer(TEXT("select sum(a) from (%s) u where a in (2, %s)",
                       numbered("table t", " union all ", 200), numbered("2#", ",", 6000)),
                  "400");
    assert_answer("select regexp_count(repeat('é', 200000), 'é')", "200000");
    /* The first row backtracks past the limit, but only the second is wanted. */
    assert_answer("select sum(case when n = 1 then 0 when s ~ '^(a+|c)+$' then 1 end) from "
                  "(values (1, repeat('a', 40) || 'b'), (2, repeat('c', 20000))) v(n, s)",
                  "1");
}

Test(limits, a_name_does_not_start_a_statement) {
    const char *sql = "use show; create index describe on tv.show (a, drop); select 7 as x";
    cr_assert_str_eq(TN_TEST_OUTPUT("sql", "-c", sql, "--format", "csv"), "x\n7\n");
    assert_refused(TN_TEST_TARN("sql", "-c", "create index i on t (a) show tables"),
                   "expected \";\", found \"show\"");
}

Test(limits, files_that_are_too_large_or_endless) {
    const char *path = tn_test_write("huge.sql", "");
    cr_assert_eq(truncate(path, (off_t)1 << 30), 0);
    assert_refused(TN_TEST_TARN("sql", path), "larger than the limit of 64 MiB");
    assert_refused(TN_TEST_TARN("sql", "/dev/zero"), "/dev/zero:1:1: ");
    assert_refused(TN_TEST_TARN("simulate", tn_test_write("s.json", numbered("[", "", 1001))),
                   "s.json:1:1001: invalid JSON: it nests deeper than the limit of 1000");
}

/* In place of four hosts and one block, where they are given. With ' for ". */
typedef struct {
    const char *message, *hosts, *workload, *rest;
} scenario;

static tn_test_run run(const char *command, scenario given) {
    char *text = TEXT("{'cluster': {'hosts': [%s]}, 'workload': [%s], %s}",
                      given.hosts ? given.hosts : "{'name': 'h', 'count': 4}",
                      given.workload ? given.workload : "{'scan': {'blocks': 1}}",
                      given.rest ? given.rest : "'version': 1");
    return TN_TEST_TARN(command, tn_test_write("s.json", g_strdelimit(text, "'", '"')));
}

Test(limits, scenarios_past_a_limit) {
    const char *thousand = numbered("1#", ",", 1000);
    const char *large = "{'name': 'h', 'count': 1e5}", *split = "'layout': {'split_size': '1 MiB'}";
    tn_test_write("t.csv", TEXT("arrival,path,bytes,cpu\n%s", numbered("0,/#,1 PiB,1\n", "", 100)));
    const scenario cases[] = {
        {"count: expected an integer from 0 to 1000000", .hosts = "{'name': 'h', 'count': 1e9}"},
        {"hosts[1]: a cluster may have 1000000 hosts",
         .hosts = numbered("{'name': 'h#-', 'count': 9e5}", ",", 2)},
        {"may have 4000000 disks", .hosts = "{'name': 'h', 'count': 1e6, 'disks': 5}"},
        {"name: a text that is numbered may have 255",
         .hosts = TEXT("{'name': '%s', 'count': 2}", numbered("x", "", 256))},
        {"needs about 1280000000", .workload = "{'scan': {'blocks': 1}, 'repeat': 1e7}", split},
        {"needs about 128000000", .workload = numbered("{'scan': {'blocks': 1e5}}", ",", 10),
         split},
        {"needs about 1280000000",
         .rest = TEXT("%s, 'arrivals': {'process': 'poisson', 'rate': 1, 'count': 1e7}", split)},
        {"needs about 838860800", .workload = "{'trace': 't.csv'}"},
        {"may have 100000000 ranges", .workload = "{'scan': {'files': 1e6, 'file_size_sigma': 5}}"},
        {"may have 10000000 queries",
         .workload = numbered("{'scan': {'blocks': 0}, 'repeat': 6e6}", ",", 2)},
        {"the run needs at least 10 TB of memory",
         .workload = TEXT("{'scan': {'blocks': 1e8, 'path': '%s'}}", numbered("x", "", 100000))},
        {"faults[100]: a scenario may have 10000000 faults", large,
         .rest = TEXT("'faults': [%s]", numbered("{'event': 'fail', 'host': 'h'}", ",", 101))},
        {"a ring may have", .hosts = "{'name': 'h', 'count': 3e4}",
         .rest = "'schedulers': ['starrocks:points=10000']"},
        {"more than 10000 combinations, which is the limit: found 1000000000000",
         .rest = TEXT("'sweep': {%s}", numbered(TEXT("'k#': [%s]", thousand), ",", 4))},
        {"limit of 10000000 hosts", large,
         .rest = TEXT("'sweep': {'concurrency': [%s]}", thousand)},
        {"more than 1000000 runs",
         .rest = TEXT("'seeds': 1e4, 'sweep': {'concurrency': [%s]}", thousand)},
        {"limit of 5e+10 ranges", .workload = "{'scan': {'blocks': 1e6}}", "'seeds': 1e5"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(run("simulate", cases[i]), cases[i].message);
}

/* Taking turns, these would be 1.5 * 10^8 ranges. The second is drawn once in 1,025 times. */
Test(limits, a_query_that_is_seldom_drawn_counts_for_little) {
    scenario rare = {.workload = "{'scan': {'blocks': 1}}, {'scan': {'blocks': 1e5}}",
                     .rest = "'arrivals': {'process': 'closed', 'count': 3000, 'zipf': 10}"};
    tn_test_output(run("simulate", rare));
}

Test(limits, a_clock_that_is_too_late_to_time_a_query) {
    scenario late = {.workload = "{'scan': {'blocks': 1, 'cpu_rate': 1e15}, 'arrival': 1e10}"};
    assert_refused(run("simulate", late), "too coarse to time it");
    late.workload = "{'scan': {'blocks': 1, 'cpu_rate': '128 MiB/s'}, 'arrival': 1e10}";
    tn_test_assert_contains(tn_test_output(run("simulate", late)), "1 s");
}

Test(limits, measured_runs_that_would_never_end) {
    const char *slow = "'faults': [{'event': 'slow', 'host': 'h', 'speed': 1e-6}]";
    const scenario cases[] = {
        {"about 10 days, and the limit is 7",
         .workload = "{'scan': {'blocks': 1}, 'arrival': '10 d'}"},
        {"about 1.55e+03 days", .hosts = "{'name': 'h', 'disk_rate': 1}"},
        {"about 11.6 days", .hosts = "{'name': 'h', 'disk_rate': '128 MiB/s'}", .rest = slow},
        {"and the limit is 7", .hosts = "{'name': 'h', 'count': 100, 'cores': 1000}",
         .workload = "{'scan': {'blocks': 1e4, 'cpu_rate': 300}}"},
        {"limit is 2048 workers", .hosts = "{'name': 'h', 'count': 2049}"},
        {"about 20 days", .rest = "'decision_time': '20 d'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(run("measure", cases[i]), cases[i].message);
}
