#include "tests/support/runs.h"

#include "bench/study/store.h"
#include "bench/study/summary.h"

#include <math.h>
#include <sys/wait.h>

/* Four ranges of 100 MB lie on a's one disk, which reads each in 1 s. They need no CPU and links
 * are unlimited, so every placement takes 4 s. */
static const char *write_bare_scenario(const char *extra) {
    const char *range = "{\"bytes\": \"100 MB\", \"cpu\": 0, \"replicas\": [\"a:0\"]}";
    return tn_test_write(
        "bare.json",
        tn_arena_printf(tn_test_arena(),
                        "{\"cluster\": {\"hosts\": [{\"name\": \"a\", \"slots\": 1, \"disks\": 1,"
                        " \"disk_rate\": \"100 MB/s\"}, {\"name\": \"b\", \"slots\": 1}]},"
                        " \"workload\": [{\"scan\": {\"ranges\": [%s, %s, %s, %s]}}],"
                        " \"schedulers\": [\"round-robin\", \"random\"], \"seeds\": 2%s}",
                        range, range, range, range, extra));
}

static tn_test_run run_study(const char *scenario) {
    tn_test_run run = TN_TEST_TARN("study", scenario, "-o", tn_test_path("out"));
    tn_test_output(run);
    return run;
}

static const char *stored(const char *name) {
    return tn_test_read(tn_test_path(tn_arena_printf(tn_test_arena(), "out/%s", name)));
}

Test(study, repeating_resumes_and_a_changed_input_does_not) {
    cr_assert_str_empty(run_study(write_bare_scenario("")).err);
    const char *first = stored("results.json");
    tn_test_assert_contains(run_study(write_bare_scenario("")).err,
                            "4 of 4 runs were already done");
    cr_assert_str_eq(stored("results.json"), first);
    cr_assert_str_eq(run_study(write_bare_scenario(", \"timeout\": \"1 h\"")).err,
                     "tarn: changed since the last study in this folder: scenario.timeout\n");
}

Test(study, equal_points_are_not_said_to_be_resumed) {
    g_setenv("PATH", tn_test_path("nowhere"), TRUE);
    const char *scenario = write_bare_scenario(", \"sweep\": {\"cases\": {\"x\": {}, \"y\": {}}}");
    tn_test_run run = TN_TEST_TARN("study", scenario, "-o", tn_test_path("out"), "--threads", "1");
    tn_test_output(run);
    cr_assert_null(strstr(run.err, "already done"), "%s", run.err);
    tn_test_assert_contains(run_study(scenario).err, "8 of 8 runs were already done");
}

static double rows_of_study(const char *values) {
    tn_test_write(
        "q.sql",
        tn_arena_printf(tn_test_arena(), "select k from t join (values %s) v(x) on x = k", values));
    run_study(tn_test_path("s.json"));
    return tn_test_json_number(tn_test_parse_json(stored("results.json")), "runs.1.queries.0.rows");
}

/* Oracle: 1 is in the table once, and 2 twice. */
Test(study, changed_sql_is_run_again_though_its_plan_reads_the_same) {
    g_setenv("PATH", tn_test_path("nowhere"), TRUE);
    tn_test_write("lake/t.csv", "k\n1\n2\n2\n3\n");
    tn_test_write("s.json", "{\"cluster\": {\"hosts\": [{\"name\": \"h\"}]}, \"lake\": \"lake\", "
                            "\"workload\": [{\"sql\": \"q.sql\"}]}");
    cr_assert_eq(rows_of_study("(0), (1), (9)"), 1);
    cr_assert_eq(rows_of_study("(0), (2), (9)"), 2);
}

Test(study, names_the_remedy_for_a_missing_lake) {
    tn_test_write("q.sql", "select 1");
    tn_test_run run = TN_TEST_TARN(
        "simulate",
        tn_test_write("s.json", "{\"cluster\": {\"hosts\": [{\"name\": \"h\"}]}, \"lake\": "
                                "\"none\", \"workload\": [{\"sql\": \"q.sql\"}]}"));
    tn_test_assert_contains(run.err, "none: No such file or directory; tarn generate -o DIR");
}

Test(study, shards_add_up_to_the_whole) {
    const char *scenario = write_bare_scenario("");
    const char *const shards[] = {"1/3", "2/3", "3/3"};
    for (size_t i = 0; i < G_N_ELEMENTS(shards); i++)
        TN_TEST_OUTPUT("study", scenario, "-o", tn_test_path("out"), "--shard", shards[i]);
    tn_test_assert_contains(run_study(scenario).err, "4 of 4 runs were already done");
    cr_assert_str_eq(stored("runs.csv"), TN_TEST_OUTPUT("simulate", scenario, "--format", "csv"));
}

Test(study, refuses_a_folder_in_use) {
    g_autoptr(tn_run_store) store = tn_run_store_open(tn_test_path("out"), false, NULL);
    tn_test_run run = TN_TEST_TARN("study", write_bare_scenario(""), "-o", tn_test_path("out"));
    cr_assert_eq(run.status, 1);
    tn_test_assert_contains(run.err, "another study is running in this folder");
}

/* Oracle: 400 MB through one disk. */
Test(study, sweeps_a_value) {
    const char *scenario =
        write_bare_scenario(", \"sweep\": {\"cluster.hosts.a.disk_rate\": [\"50 MB/s\", 2e8]}");
    run_study(scenario);
    const cJSON *results = tn_test_parse_json(stored("results.json"));
    cr_assert_float_eq(tn_test_json_number(results, "runs.0.makespan"), 8, 1e-9);
    cr_assert_float_eq(tn_test_json_number(results, "runs.7.makespan"), 2, 1e-9);
    cr_assert_eq(tn_test_json_at(results, "runs.7.sweep")->child->valuedouble, 2e8);
    tn_test_assert_contains(stored("figures/sweep-simulated.svg"), "50 MB/s");
}

Test(study, a_sweep_replaces_a_policy_parameter) {
    const cJSON *scenario =
        tn_test_parse_json("{\"schedulers\": [\"delay:wait=1s,x=2\", \"delay\", \"delay2\"],"
                           " \"sweep\": {\"delay:wait\": [\"5ms\"]}}");
    tn_sweep_point_list points;
    cr_assert(tn_sweep_points(tn_test_arena(), scenario, "s.json", &points, NULL));
    g_autoptr(cJSON) plain = tn_sweep_apply(scenario, &points.items[0], "s.json", NULL);
    cr_assert_str_eq(tn_test_json_text(plain, "schedulers.0"), "delay:x=2,wait=5ms");
    cr_assert_str_eq(tn_test_json_text(plain, "schedulers.1"), "delay:wait=5ms");
    cr_assert_str_eq(tn_test_json_text(plain, "schedulers.2"), "delay2");
}

Test(study, refuses_a_huge_sweep) {
    g_autoptr(GString) sweep = g_string_new(", \"sweep\": {\"k\": [1]");
    for (int i = 0; i < 12; i++)
        g_string_append_printf(sweep, ", \"k%d\": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]", i);
    tn_test_run run =
        TN_TEST_TARN("simulate", write_bare_scenario(g_string_append(sweep, "}")->str));
    cr_assert_eq(run.status, 1);
    tn_test_assert_contains(run.err, "bare.json: sweep: more than 10000 combinations");
}

Test(study, names_no_winner_among_equals) {
    tn_test_assert_contains(run_study(write_bare_scenario("")).out,
                            "cannot be told apart. The best of them has a makespan of 4");
}

Test(study, warns_that_one_seed_shows_no_noise) {
    const char *scenario = write_bare_scenario(""), *caveat = "the noise is unknown";
    tn_test_assert_contains(TN_TEST_OUTPUT("simulate", scenario, "--seed", "1"), caveat);
    cr_assert_null(strstr(TN_TEST_OUTPUT("simulate", scenario), caveat));
}

Test(study, says_whether_the_costs_are_built_in) {
    TN_TEST_OUTPUT("generate", "-o", tn_test_path("lake"), "--scale", "0.001");
    tn_test_write("q.sql", "select count(*) from stores");
    const char *scenario =
        tn_test_write("s.json", "{\"cluster\": {\"hosts\": [{\"name\": \"h\"}]}, \"lake\": "
                                "\"lake\", \"workload\": [{\"sql\": \"q.sql\"}]}");
    tn_test_assert_contains(TN_TEST_OUTPUT("simulate", scenario), "are not fitted");
    const char *text = TN_TEST_OUTPUT("simulate", scenario, "--profile",
                                      tn_test_write("p.json", "{\"seconds\": {\"query\": 1}}"));
    tn_test_assert_contains(text, "with the profile p.json");
    cr_assert_null(strstr(text, "are not fitted"));
}

Test(study, does_not_rank_a_policy_whose_query_timed_out) {
    const char *text = run_study(write_bare_scenario(", \"timeout\": \"1.5 s\"")).out;
    tn_test_assert_contains(text, "random is not ranked, as 2 of its simulated queries did not");
    cr_assert_null(strstr(text, "has a makespan"));
}

/* Oracle: the sample's standard deviation is sqrt(2.5), and tables give t(0.975, 4) = 2.776. */
Test(study, intervals_follow_students_t) {
    tn_mean interval = tn_mean_of((double[]){1, 2, 3, 4, 5}, 5);
    cr_assert_float_eq(interval.mean, 3, 1e-12);
    cr_assert_float_eq(interval.margin, 2.776 * sqrt(2.5 / 5), 1e-3);
    cr_assert_not(tn_mean_is_positive(tn_mean_of((double[]){1}, 1)));
}

Test(study, without_gnuplot_has_its_tables_and_says_what_is_missing) {
    g_setenv("PATH", tn_test_path("nowhere"), TRUE);
    tn_test_assert_contains(run_study(write_bare_scenario("")).err, "gnuplot is not installed");
    tn_test_assert_contains(stored("report.html"), "gnuplot is not installed");
    tn_test_assert_contains(stored("report.html"), "<td>round-robin</td>");
}

Test(study, sets_simulated_beside_measured_on_the_sample_lake) {
    TN_TEST_OUTPUT("generate", "-o", tn_test_path("lake"), "--scale", "0.02");
    tn_test_write("q.sql", "select region, sum(amount) from sales join customers using "
                           "(customer_id) where sale_month >= 202401 group by region");
    run_study(tn_test_write(
        "s.json", "{\"cluster\": {\"hosts\": [{\"name\": \"h\", \"count\": 3, \"slots\": 2,"
                  " \"disks\": 2}]}, \"lake\": \"lake\", \"layout\": {\"block_size\": \"8 KiB\"},"
                  " \"workload\": [{\"sql\": \"q.sql\"}], \"schedulers\": [\"random\"]}"));
    const cJSON *results = tn_test_parse_json(stored("results.json"));
    tn_test_assert_same_work(tn_test_json_at(results, "runs.0"),
                             tn_test_json_at(results, "runs.1"));
    cr_assert_eq(tn_test_json_number(results, "runs.1.queries.0.rows"), 6, "one for each region");
    const char *report = stored("report.html");
    const char *const parts[] = {
        "Makespan by scheduler", "Load by worker", "Locality", "Timeline", "<svg", "paced",
        "PLAN FRAGMENT",         "actual rows"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        tn_test_assert_contains(report, parts[i]);
    cr_assert_null(strstr(report, "class=missing"));
}

static tn_test_run study_with_shared_connections(const char *backend) {
    TN_TEST_OUTPUT("generate", "-o", tn_test_path("lake"), "--scale", "0.001");
    tn_test_write("q.sql", "select count(*) from stores");
    const char *scenario = tn_arena_printf(tn_test_arena(),
                                           "{\"cluster\": {\"link_sharing\": \"host-pair\", "
                                           "\"hosts\": [{\"name\": \"h\", \"nic\": 1e9}]},"
                                           " \"lake\": \"lake\", \"workload\": [{\"sql\": "
                                           "\"q.sql\"}], \"schedulers\": [\"random\"]%s}",
                                           backend);
    return TN_TEST_TARN("study", tn_test_write("s.json", scenario), "-o", tn_test_path("out"));
}

Test(study, goes_on_unmeasured_only_if_no_backend_is_named) {
    tn_test_run unnamed = study_with_shared_connections("");
    cr_assert_eq(unnamed.status, 0, "%s", unnamed.err);
    tn_test_assert_contains(unnamed.err, "warning: nothing was measured");
    cr_assert_eq(study_with_shared_connections(", \"backend\": \"local\"").status, 1);
}

Test(study, a_sweep_gives_the_same_runs_on_any_number_of_threads) {
    const char *scenario = write_bare_scenario(
        ", \"sweep\": {\"cluster.hosts.a.disk_rate\": [1e7, 2e7, 3e7, 4e7, 5e7, 6e7, 7e7]}");
    cr_assert_str_eq(TN_TEST_OUTPUT("simulate", scenario, "--format", "json", "--threads", "1"),
                     TN_TEST_OUTPUT("simulate", scenario, "--format", "json", "--threads", "5"));
}

/* The scheduler counts its starts in a file, and on the third kills the study. */
Test(study, a_killed_study_loses_and_repeats_nothing) {
    g_autofree char *policy = g_canonicalize_filename("scenarios/policies/local_first.py", NULL);
    tn_test_write("policy.sh", "printf x >> starts\n"
                               "[ \"$(cat starts)\" != xxx ] || { kill -9 $PPID; exit; }\n"
                               "exec python3 \"$POLICY\"\n");
    g_setenv("POLICY", policy, TRUE);
    const char *scenario = write_bare_scenario(""), *program = g_getenv("TARN");
    const char *command[] = {program ? program : "build/tarn",
                             "study",
                             scenario,
                             "-o",
                             tn_test_path("out"),
                             "--threads=1",
                             "--set=seeds=4",
                             "--set=schedulers=[\"process:command=sh policy.sh\"]",
                             NULL};
    int status;
    cr_assert(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL,
                           &status, NULL));
    cr_assert(WIFSIGNALED(status));
    tn_test_assert_contains(tn_test_tarn(command + 1).err, "2 of 4 runs were already done");
    cr_assert_str_eq(tn_test_read(tn_test_path("starts")), "xxxxx");
}

static tn_test_run study_with_target(const char *makespan) {
    return run_study(write_bare_scenario(tn_arena_printf(
        tn_test_arena(),
        ", \"target\": {\"makespan\": \"%s\"}, \"sweep\": {\"disk\": {"
        "\"fast\": {\"cluster.hosts.a.disk_rate\": 4e8, \"cluster.hosts.a.price\": 9},"
        "\"fair\": {\"cluster.hosts.a.disk_rate\": 2e8, \"cluster.hosts.a.price\": 3,"
        " \"cluster.hosts.b.price\": 0.5},"
        "\"cut short\": {\"timeout\": \"1 s\", \"cluster.hosts.a.price\": 0.1},"
        "\"slow\": {\"cluster.hosts.a.price\": 1}}}",
        makespan)));
}

/* Oracle: the cases take 1 s, 2 s, too long, and 4 s. */
Test(study, names_the_cheapest_configuration_that_meets_the_target) {
    tn_test_assert_contains(study_with_target("2.5 s").out,
                            "is “fair” with round-robin, which takes 2 s and costs 3.5 an hour");
    cr_assert_str_eq(
        tn_test_json_text(tn_test_parse_json(stored("results.json")), "cheapest.sweep.disk"),
        "fair");
    tn_test_assert_contains(stored("figures/prices.svg"), "target");
    tn_test_run impossible = study_with_target("0.5 s");
    tn_test_assert_contains(impossible.err, "16 of 16 runs were already done");
    tn_test_assert_contains(impossible.out, "No configuration meets");
    tn_test_assert_contains(impossible.out, "The nearest is “fast”");
}

Test(study, a_saved_script_draws_its_figure_again) {
    run_study(write_bare_scenario(""));
    const char *svg = stored("figures/times.svg");
    tn_test_write("out/figures/times.svg", "");
    char *command[] = {"gnuplot", "times.gp", NULL};
    cr_assert(g_spawn_sync(tn_test_path("out/figures"), command, NULL, G_SPAWN_SEARCH_PATH, NULL,
                           NULL, NULL, NULL, NULL, NULL));
    cr_assert_str_eq(stored("figures/times.svg"), svg);
    g_autofree char *pdf = NULL;
    cr_assert(g_file_get_contents(tn_test_path("out/figures/times.pdf"), &pdf, NULL, NULL));
    cr_assert(g_str_has_prefix(pdf, "%PDF"));
}

/* Oracle: the slower disk doubles the 4 s of every seed. */
Test(study, the_summary_gives_means_and_paired_changes) {
    run_study(write_bare_scenario(", \"sweep\": {\"cluster.hosts.a.disk_rate\": [1e8, 5e7]}"));
    const cJSON *row = tn_test_json_at(tn_test_parse_json(stored("results.json")), "summary.3");
    cr_assert_str_eq(tn_test_json_text(row, "scheduler"), "random");
    cr_assert_float_eq(tn_test_json_number(row, "mean"), 8, 1e-9);
    cr_assert_float_eq(tn_test_json_number(row, "change"), 0, 1e-9);
}

Test(study, without_data_a_low_guess_is_neither_faster_nor_cheaper) {
    g_autofree char *dump = g_canonicalize_filename("examples/query_dump.json", NULL);
    tn_test_write("q.sql", "select count(*) from sales join customers using (customer_id)");
    tn_test_write("low.py", "import json, sys\nfor line in sys.stdin:\n"
                            "    n = len(json.loads(line)['subplans'])\n"
                            "    print(json.dumps({'rows': [1] * n}), flush=True)\n");
    const char *out =
        run_study(
            tn_test_write(
                "s.json",
                tn_arena_printf(
                    tn_test_arena(),
                    "{\"cluster\": {\"hosts\": [{\"name\": \"h\", \"count\": 2, \"price\": 1}]},"
                    " \"dump\": \"%s\", \"workload\": [{\"sql\": \"q.sql\"}], \"estimators\":"
                    " [\"starrocks\", \"process:command=python3 low.py\"],"
                    " \"target\": {\"makespan\": \"1 h\"}}",
                    dump)))
            .out;
    tn_test_assert_contains(out, "No winner is named");
    const cJSON *results = tn_test_parse_json(stored("results.json"));
    cr_assert_lt(tn_test_json_number(results, "summary.1.mean"),
                 tn_test_json_number(results, "summary.0.mean"));
    cr_assert(cJSON_IsNull(tn_test_json_at(results, "summary.1.change")));
    cr_assert_str_eq(tn_test_json_text(results, "cheapest.policy"), "starrocks");
}
