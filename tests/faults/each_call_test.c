/* Fails each call of a command in turn, or kills the command there. The oracle is the same command
 * without a fault. */
#include "tests/faults/injector.h"
#include "tests/faults/snapshot.h"

#include "base/file.h"

#include <signal.h>
#include <stdio.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Drawing would take most of the time, as would waiting for a real disk. Each figure's data and
 * script are still written. */
static void set_up(void) {
    g_setenv("PATH", "/nowhere", TRUE);
    g_setenv("TMPDIR", "/dev/shm", TRUE);
}

TestSuite(each_call, .init = set_up, .timeout = TN_TEST_HUNG_S);

static bool exists(const char *name) {
    return g_file_test(tn_test_path(name), G_FILE_TEST_EXISTS);
}

/* One of t's files has a bare name, as Hive gives, and one is in a plain subfolder. */
static const char *write_sql_scenario(void) {
    tn_test_write("lake/u.csv", "k,name\n1,a\n2,b\n");
    TN_TEST_OUTPUT("sql", "--lake", tn_test_path("lake"), "-c", "select k from u", "-o",
                   tn_test_path("t.parquet"));
    TN_TEST_OUTPUT("sql", "--lake", tn_test_path("lake"), "-c", "select k from u where k = 2", "-o",
                   tn_test_path("lake/t/more/part.parquet"));
    cr_assert_eq(rename(tn_test_path("t.parquet"), tn_test_path("lake/t/000000_0")), 0);
    tn_test_write("queries/q.sql", "select name from t join u using (k)");
    return tn_test_write("s.json",
                         "{\"cluster\": {\"hosts\": [{\"name\": \"h\", \"slots\": 1}]}, \"lake\": "
                         "\"lake\", \"workload\": [{\"sql\": \"queries\"}], \"schedulers\": "
                         "[\"random\"], \"estimators\": [\"starrocks\"], \"seeds\": 1}");
}

/* All of the results but the measured times. */
static const char *findings(void) {
    const cJSON *results = tn_test_parse_json(tn_test_read(tn_test_path("out/results.json")));
    cr_assert_eq(tn_test_json_number(results, "runs.1.queries.0.rows"), 3, "k is 1, 2 and 2");
    const char *text = "";
    for (const char *const *path =
             WORDS("runs.0", "runs.1.queries.0.status", "runs.1.workers.0.read_bytes", "inputs",
                   "estimators", "plans.0.text", "plans.0.nodes.0.true_rows");
         *path; path++) {
        char *part = cJSON_PrintUnformatted(tn_test_json_at(results, *path));
        text = tn_arena_printf(tn_test_arena(), "%s\n%s", text, part);
        cJSON_free(part);
    }
    return text;
}

static void assert_no_draft(const char *folder, const char *call) {
    g_autoptr(GHashTable) files = tn_test_snapshot(folder);
    GHashTableIter names;
    g_hash_table_iter_init(&names, files);
    for (gpointer name; g_hash_table_iter_next(&names, &name, NULL);)
        cr_expect_null(strstr(name, ".tarn-"), "%s left %s", call, (char *)name);
}

/* A command may do without writing its cache, learn in another way what a path is, or tidy less. */
static bool may_be_survived(const char *call) {
    return g_regex_match_simple("^(newfstatat|readlink(at)?|mkdir(at)?|f?access(at)?) |"
                                "^\\w+ cache/.*\\.tarn-|^\\w+ cache/tarn/counts/|"
                                "^(getdents64|openat|unlink(at)?|rmdir) .*/_unfinished",
                                call, 0, 0);
}

/* Under ASan, memory that leaks aborts the program. */
static void assert_clean_end(tn_faulty_run run, const char *folder) {
    cr_expect_null(run.left_open, "%s left %s open", run.call, run.left_open);
    assert_no_draft(folder, run.call);
    if (run.status == 0) {
        cr_expect(may_be_survived(run.call), "%s failed unnoticed", run.call);
        return;
    }
    cr_expect_eq(run.status, 1, "%s gave the status %d: %s", run.call, run.status, run.err);
    cr_expect(g_regex_match_simple("Input/output error|Not a directory|_unfinished", run.err, 0, 0),
              "%s: %s", run.call, run.err);
    cr_expect_null(strstr(run.err, "GLib"), "%s: %s", run.call, run.err);
}

/* All figures are stored by the same code, as are all of a lake's files, so one stands for all. */
#define OTHER_FIGURES "figures/(?!times\\.)"
#define OTHER_TABLES "(dates|products|customers)\\.parquet|sale_month=(?!202412)"

static void fail_each_call_of_study(const char *const *command, const char *except,
                                    size_t least_calls) {
    g_autoptr(GHashTable) out = tn_test_snapshot("out");
    g_autoptr(GHashTable) cache = tn_test_snapshot("cache");
    tn_test_output(tn_test_tarn(command));
    const char *expected = findings();
    tn_injection at = {TN_INJECT_ERROR, .except = except};
    while (!tn_injection_is_over(&at)) {
        tn_test_restore("out", out);
        tn_test_restore("cache", cache);
        tn_faulty_run run = tn_test_inject(&at, command);
        if (!run.call)
            continue;
        assert_clean_end(run, "out");
        assert_no_draft("cache", run.call);
        if (run.status == 0 || exists("out/results.json")) {
            cr_expect_str_eq(findings(), expected, "%s changed the results", run.call);
            cr_expect(exists("out/runs.csv") && exists("out/figures/times.gp"));
            cr_expect(g_str_has_suffix(tn_test_read(tn_test_path("out/report.html")), "</html>\n"));
        }
    }
    cr_expect_geq(at.n_spoiled, least_calls);
}

Test(each_call, of_a_new_study) {
    fail_each_call_of_study(
        WORDS("study", write_sql_scenario(), "-o", tn_test_path("out"), "--threads=1"),
        OTHER_FIGURES, 150);
}

Test(each_call, of_a_resumed_study) {
    const char *const *command =
        WORDS("study", write_sql_scenario(), "-o", tn_test_path("out"), "--threads=1");
    tn_test_output(tn_test_tarn(command));
    fail_each_call_of_study(command, "^(?!out|cache)|/_unfinished-study/new/figures|" OTHER_FIGURES,
                            40);
}

typedef struct {
    const char *folder, *mark;
    const char *own_files; /* a regular expression for those that are no part of the result */
    GHashTable *old, *new;
} replacement;

/* The files are all old or all new, and the folder is marked unless it has every one of them. */
static void assert_is_not_mixed(const replacement *r, const char *call) {
    g_autoptr(GHashTable) found = tn_test_snapshot(r->folder);
    GHashTable *whole = tn_test_first_stranger(found, r->old, r->own_files) ? r->new : r->old;
    const char *stranger = tn_test_first_stranger(found, whole, r->own_files);
    cr_expect_null(stranger, "after %s, %s is not of a piece with the rest", call, stranger);
    const char *missing = tn_test_first_stranger(whole, found, r->own_files);
    bool looks_whole = !exists(r->mark) || g_hash_table_contains(found, "results.json");
    cr_expect(!missing || !looks_whole, "after %s, %s is missing", call, missing);
}

/* Repeating the command after a kill must give all that it would have given, and no litter. */
static void spoil_each_call_of_replacing(replacement r, tn_injection at, const char *const *first,
                                         const char *const *second) {
    tn_test_output(tn_test_tarn(first));
    g_autoptr(GHashTable) old = r.old = tn_test_snapshot(r.folder);
    tn_test_output(tn_test_tarn(second));
    g_autoptr(GHashTable) new = r.new = tn_test_snapshot(r.folder);
    cr_assert_not_null(tn_test_first_stranger(old, new, r.own_files));
    while (!tn_injection_is_over(&at)) {
        tn_test_restore(r.folder, old);
        tn_faulty_run run = tn_test_inject(&at, second);
        if (!run.call)
            continue;
        assert_is_not_mixed(&r, run.call);
        if (at.effect == TN_INJECT_ERROR) {
            assert_clean_end(run, r.folder);
            continue;
        }
        cr_assert_eq(run.status, 128 + SIGKILL);
        tn_test_output(tn_test_tarn(second));
        g_autoptr(GHashTable) resumed = tn_test_snapshot(r.folder);
        cr_expect(!tn_test_first_stranger(resumed, new, NULL) &&
                      !tn_test_first_stranger(new, resumed, NULL) && !exists(r.mark),
                  "after %s, the repeated command gave other files", run.call);
    }
    cr_expect_geq(at.n_spoiled, 20);
}

Test(each_call, may_kill_a_study_that_replaces_another) {
    const char *scenario =
        tn_test_write("s.json", "{\"cluster\": {\"hosts\": [{\"name\": \"h\", \"disks\": 1, "
                                "\"disk_rate\": 1e8}]}, \"seeds\": 2,"
                                " \"workload\": [{\"scan\": {\"blocks\": 2, \"cpu_rate\": 1e9}}], "
                                "\"schedulers\": [\"random\"]}");
    const char *out = tn_test_path("out");
    spoil_each_call_of_replacing(
        (replacement){"out", "out/_unfinished-study", .own_files = "^(runs|_unfinished-study)/"},
        (tn_injection){TN_INJECT_KILL, .except = OTHER_FIGURES},
        WORDS("study", scenario, "-o", out, "--threads=1"),
        WORDS("study", scenario, "-o", out, "--threads=1", "--set=workload.0.scan.blocks=3"));
}

static void spoil_each_call_of_generating(tn_injected effect) {
    const char *lake = tn_test_path("lake");
    spoil_each_call_of_replacing(
        (replacement){"lake", "lake/_unfinished-lake", .own_files = "^_unfinished-lake/"},
        (tn_injection){effect, .except = OTHER_TABLES},
        WORDS("generate", "-o", lake, "--scale=0.0001", "--threads=1"),
        WORDS("generate", "-o", lake, "--scale=0.0001", "--threads=1", "--seed=2"));
}

Test(each_call, of_generating_a_lake_again) {
    spoil_each_call_of_generating(TN_INJECT_ERROR);
}

Test(each_call, may_kill_the_generation_of_a_lake) {
    spoil_each_call_of_generating(TN_INJECT_KILL);
}
