/* Where output may go, and how that may fail. A shell sets each scene. */
#include "tests/faults/snapshot.h"

#include "tests/support/script.h"

TestSuite(streams, .timeout = TN_TEST_HUNG_S);

/* `analyze` stores statistics where -o says. */
static tn_test_run run_script(const char *script) {
    tn_test_write("lake/t.csv", "a\n1\n");
    tn_test_write("s.json", "{\"cluster\": {\"hosts\": [{\"name\": \"h\", \"disks\": 1}]}, "
                            "\"workload\": [{\"scan\": {\"blocks\": 2, \"cpu_rate\": 1e9}}], "
                            "\"schedulers\": [\"random\"], \"seeds\": 1}");
    return tn_test_script(tn_arena_printf(tn_test_arena(),
                                          "analyze() { tarn analyze --lake lake \"$@\"; }\n"
                                          "study() { tarn study s.json -o out \"$@\"; }\n%s",
                                          script));
}

static void assert_fails(const char *script, const char *message) {
    tn_test_run run = run_script(script);
    cr_expect_eq(run.status, 1, "%s gave %d: %s", script, run.status, run.err);
    tn_test_assert_contains(run.err, message);
}

static void assert_is_statistics(const char *name) {
    const cJSON *json = tn_test_parse_json(tn_test_read(tn_test_path(name)));
    cr_expect_str_eq(tn_test_json_text(json, "tables.0.name"), "t");
}

Test(streams, a_link_is_written_through_and_permissions_stay) {
    cr_assert_str_eq(tn_test_output(run_script(
                         "echo old >a; chmod 600 a; ln -s a to-a; mkdir d; ln -s ../b d/to-b\n"
                         "analyze -o to-a >log && analyze -o d/to-b >log && stat -c '%a' a && stat "
                         "-c %F to-a d/to-b")),
                     "600\nsymbolic link\nsymbolic link\n");
    assert_is_statistics("a");
    assert_is_statistics("b");
    assert_fails("ln -s loop loop; analyze -o loop", "loop: Too many levels of symbolic links");
    assert_fails("analyze -o lake", "lake: Is a directory");
}

Test(streams, a_path_without_a_name_is_refused) {
    assert_fails("analyze -o new/; status=$?; test ! -e new && exit $status; exit 9",
                 "new/: expected a file's name");
    tn_test_run run = run_script("tarn study s.json -o \"$unset\"");
    cr_expect_eq(run.status, 2);
    tn_test_assert_contains(run.err, "--output: expected PATH, found empty text");
}

Test(streams, a_pipe_is_written_to_and_not_replaced) {
    tn_test_output(
        run_script("mkfifo p; timeout 60 cat p >got & analyze -o p && wait && test -p p"));
    assert_is_statistics("got");
}

/* A link of our own stands for /dev/stdout, which a fault here would replace. */
Test(streams, standard_output_may_be_named) {
    const char *text = tn_test_output(run_script("ln -s /proc/self/fd/1 stdout; echo first >log\n"
                                                 "analyze -o stdout >>log && cat log"));
    cr_assert(g_regex_match_simple("^first\\n\\{.*\\}\\ntable +rows", text, G_REGEX_DOTALL, 0),
              "%s", text);
}

Test(streams, lost_output_is_an_error) {
    assert_fails("analyze >/dev/full", "standard output: No space left on device");
    assert_fails("analyze --help >/dev/full", "standard output: No space left on device");
    assert_fails("tarn --version >/dev/full", "standard output: No space left on device");
    assert_fails("analyze -o a >&-", "standard output: Bad file descriptor");
    assert_is_statistics("a");
}

/* 141 is the shell's word for SIGPIPE. The pipe's only reader is closed before the study starts. */
Test(streams, a_closed_pipe_ends_a_study_only_once_its_folder_is_whole) {
    tn_test_run run = run_script("mkfifo p; exec 3<>p 4>p 3<&-; study >&4; echo $?; ls out");
    cr_assert(
        g_regex_match_simple(
            "^(1|141)\\nfigures\\nreport.html\\nresults.json\\nruns\\nruns.csv\\n$", run.out, 0, 0),
        "%s", run.out);
}

Test(streams, a_file_size_limit_keeps_the_earlier_results) {
    tn_test_output(run_script("study"));
    g_autoptr(GHashTable) before = tn_test_snapshot("out");
    assert_fails("ulimit -f 2; study --set seeds=3", "results.json: File too large");
    g_autoptr(GHashTable) after = tn_test_snapshot("out");
    cr_expect_null(tn_test_first_stranger(before, after, NULL));
    cr_expect_null(tn_test_first_stranger(after, before, "^runs/\\w+\\.json$"));
    assert_fails("tarn compare out out", "out: its last study has not finished");
    tn_test_output(run_script("tarn compare out/results.json out/results.json"));
}

Test(streams, a_shard_marks_the_folder_until_the_report_is_made) {
    assert_fails("study && study --set seeds=2 --shard 1/2 && tarn compare out out",
                 "has not finished");
    tn_test_output(run_script("study --set seeds=2 && tarn compare out out"));
}

/* Oracle: one core and no limit on the disk, so the query takes its CPU time. */
Test(streams, a_trace_from_a_pipe_is_never_taken_for_the_last_one) {
    const char *script =
        "for cpu in 1 2; do printf 'arrival,path,bytes,cpu\\n0,/a,1,%s\\n' $cpu |\n"
        "study --set 'workload=[{\"trace\": \"/dev/stdin\"}]' --format json >log; done; cat log";
    const cJSON *last = tn_test_parse_json(tn_test_output(run_script(script)));
    cr_assert_float_eq(tn_test_json_number(last, "runs.0.makespan"), 2, 1e-6);
}

Test(streams, a_lake_that_was_cut_short_answers_no_query) {
    assert_fails("mkdir lake/_unfinished-lake; tarn sql --lake lake -c 'select * from t'",
                 "was cut short");
}

Test(streams, a_stored_run_that_a_power_cut_emptied_is_made_again) {
    tn_test_output(run_script("study && cp out/results.json first && truncate -s 0 out/runs/* && "
                              "study && cmp first out/results.json"));
}

static void assert_has_tables_alone(const char *gnuplot, const char *warning) {
    tn_test_write("bin/gnuplot", tn_arena_printf(tn_test_arena(), "#!/bin/sh\n%s\n", gnuplot));
    tn_test_run run = run_script("chmod +x bin/gnuplot; study >log && ls out/figures");
    cr_expect(!strstr(tn_test_output(run), ".svg") && !strstr(run.out, ".pdf"), "%s", run.out);
    tn_test_assert_contains(run.err, warning);
    const char *report = tn_test_read(tn_test_path("out/report.html"));
    tn_test_assert_contains(report, warning);
    tn_test_assert_contains(report, "<td>random</td>");
    cr_expect_null(strstr(report, "<svg"));
}

Test(streams, a_gnuplot_that_fails_costs_only_the_figures) {
    assert_has_tables_alone("echo no cairo >&2; exit 1",
                            "the figure times is missing: gnuplot failed: no cairo");
    assert_has_tables_alone("kill -9 $$", "killed by signal 9");
    assert_has_tables_alone("echo '<svg><g' >\"${2%.gp}.svg\"; echo %%EOF >\"${2%.gp}.pdf\"",
                            "gnuplot did not finish times.svg");
}
