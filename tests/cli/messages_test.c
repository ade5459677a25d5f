/* Bad input ends with one line that names the file, the place and the cause. */
#include "tests/support/support.h"

static void assert_refused(tn_test_run run, int status, const char *message) {
    cr_assert_eq(run.status, status, "%s", run.err);
    cr_assert_str_empty(run.out);
    cr_assert_eq(strchr(run.err, '\n'), run.err + strlen(run.err) - 1, "not one line: %s", run.err);
    tn_test_assert_contains(run.err, message);
}

static tn_test_run simulate(const char *host_key, const char *scheduler, const char *rest) {
    const char *text = tn_arena_printf(
        tn_test_arena(),
        "{\"cluster\": {\"hosts\": [{\"name\": \"a\", \"%s\": 1}]}, \"schedulers\": [\"%s\"], %s}",
        host_key, scheduler, rest);
    return TN_TEST_TARN("simulate", tn_test_write("s.json", text));
}

static const char BARE[] = "\"workload\": [{\"scan\": {\"blocks\": 1, \"cpu_rate\": 1e9}}]";
static const char SQL[] = "\"lake\": \".\", \"workload\": [{\"sql\": \"q.sql\"}]";

Test(messages, missing_files) {
    assert_refused(TN_TEST_TARN("simulate", "none.json"), 1, "none.json: No such file");
    assert_refused(TN_TEST_TARN("sql", "none.sql"), 1, "none.sql: No such file");
    tn_test_run run = simulate("slots", "random", SQL);
    assert_refused(run, 1, "s.json: workload[0].sql: ");
    tn_test_assert_contains(run.err, "q.sql: No such file");
}

Test(messages, bad_sql) {
    tn_test_write("q.sql", "select 1\nfrom from");
    assert_refused(simulate("slots", "random", SQL), 1, "q.sql:2:6: syntax error");
}

Test(messages, sql_that_would_do_nothing) {
    const char *const cases[][2] = {
        {"\n", "q.sql: the file is empty"},
        {"USE shop\nSELECT 1;", "q.sql:2:1: expected \";\", found \"SELECT\""},
        {"CREATE TABLE t (a int)\nALTER TABLE t ADD UNIQUE (a)", "q.sql:2:1: expected \";\""},
        {"\033[1mSELECT 1", "q.sql:1:1: syntax error at the control character 0x1B"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(TN_TEST_TARN("sql", tn_test_write("q.sql", cases[i][0])), 1, cases[i][1]);
}

Test(messages, wrong_scenario_key) {
    tn_test_run run = simulate("slot", "random", BARE);
    assert_refused(run, 1, "s.json: cluster.hosts[0]");
    tn_test_assert_contains(run.err, "\"slots\"");
}

Test(messages, unknown_scheduler) {
    tn_test_run run = simulate("slots", "rand", BARE);
    assert_refused(run, 1, "s.json: schedulers[0]: ");
    tn_test_assert_contains(run.err, "\"random\"");
}

Test(messages, bad_usage) {
    assert_refused(TN_TEST_TARN("stud"), 2, "the nearest is \"study\"");
    assert_refused(TN_TEST_TARN("study"), 2, "expected SCENARIO -o DIR");
    assert_refused(TN_TEST_TARN("list", "--format", "xml"), 2, "--format: expected text|csv|json");
    assert_refused(TN_TEST_TARN("sql", "--threads", "0"), 2, "--threads: expected an integer");
    assert_refused(TN_TEST_TARN("list", "--nonsense"), 2, "--nonsense");
}
