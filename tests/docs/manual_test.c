/* Checks what the tutorials print, against an installed copy of Tarn. manual.py runs all the rest.
 */
#include "tests/support/installed.h"

#include <glib.h>

enum { MAX_WALK_THROUGH_COMMANDS = 3 };

static const char *between(const char *text, const char *opening, const char *closing) {
    tn_test_assert_contains(text, opening);
    const char *start = strstr(text, opening) + strlen(opening), *end = strstr(start, closing);
    return end ? tn_test_keep(g_strndup(start, (size_t)(end - start))) : start;
}

static const char *block(const char *page, const char *heading, const char *language) {
    const char *section =
        between(tn_test_read(page), tn_test_keep(g_strdup_printf("\n## %s\n", heading)), "\n## ");
    return between(section, tn_test_keep(g_strdup_printf("```%s\n", language)), "\n```");
}

static const char *replace(const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return tn_test_keep(g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL));
}

/* In a line that the manual shows, figures and spacing may differ, and … stands for anything. */
static void assert_shows(const char *output, const char *line) {
    const char *pattern = tn_test_keep(g_regex_escape_string(line, -1));
    pattern = replace(pattern, "[0-9]+(\\\\\\.[0-9]+)?", "[0-9.]+");
    pattern = replace(replace(pattern, " +", " +"), "…", ".*");
    cr_assert(g_regex_match_simple(pattern, output, 0, 0), "expected \"%s\" in: %s", line, output);
}

static const char *follow(const char *page, const char *heading) {
    const char *output =
        tn_test_output(tn_test_shell(tn_test_install(), block(page, heading, "sh")));
    g_auto(GStrv) lines = g_strsplit(block(page, heading, "text"), "\n", 0);
    for (char **line = lines; *line; line++)
        assert_shows(output, *line);
    cr_assert_null(strstr(output, "a figure is missing"), "%s", output);
    return output;
}

static const char *walk_through(const char *heading) {
    const char *script = block("docs/walkthroughs.md", heading, "sh");
    g_auto(GStrv) commands = g_regex_split_simple("(?<!\\\\)\n|[;&|]+", script, 0, 0);
    cr_assert_leq(g_strv_length(commands), MAX_WALK_THROUGH_COMMANDS);
    return follow("docs/walkthroughs.md", heading);
}

/* Oracle: without a cache, each of ten scans reads the sample's 8,841,184,795 bytes from its twelve
 * disks of 150 MB/s, however many workers there are. */
Test(manual, workers_or_a_cache_for_an_fsck_output) {
    walk_through("Would four more workers or a cache help more?");
    const cJSON *results = tn_test_parse_json(
        tn_test_read(tn_test_path("prefix/share/tarn/build/what-if/results.json")));
    double disk_bound_s = 10 * 8841184795.0 / (12 * 150e6);
    cr_assert_geq(tn_test_json_number(results, "summary.1.mean"), disk_bound_s);
    cr_assert_lt(tn_test_json_number(results, "summary.2.mean"), disk_bound_s);
}

/* Oracle: a quarter of the dump's 20 million customers. */
Test(manual, which_guess_drives_a_dump) {
    const char *output = walk_through("Which guess drives this plan?");
    tn_test_assert_contains(output, "estimate of 5000000 rows for c.");
    tn_test_assert_contains(output, "cardinality=4000\n");
}

Test(manual, a_scheduler_in_c_is_ranked_and_measured) {
    walk_through("How does my scheduler rank?");
}

Test(manual, an_estimator_in_python_is_followed_to_its_times) {
    walk_through("Do better q-errors make queries faster?");
    const cJSON *results = tn_test_parse_json(
        tn_test_read(tn_test_path("prefix/share/tarn/build/faster/results.json")));
    cr_assert_lt(tn_test_json_number(results, "estimators.1.q_error.p95"),
                 tn_test_json_number(results, "estimators.0.q_error.p95"));
    cr_assert_eq(tn_test_json_number(results, "estimators.1.q_error.count"),
                 tn_test_json_number(results, "estimators.0.q_error.count"));
}

Test(manual, the_scheduler_tutorial) {
    tn_test_assert_contains(tn_test_read("scenarios/policies/least_queued.c"),
                            block("docs/plugins.md", "A scheduler", "c"));
    follow("docs/plugins.md", "A scheduler");
}

/* Oracle: the example counts filters exactly, so its q-errors without a join are all 1. */
Test(manual, the_estimator_tutorial) {
    const char *output = follow("docs/plugins.md", "An estimator");
    cr_assert(g_regex_match_simple("counted-filters +0 joins +[0-9]+( +1\\.00){5}", output, 0, 0),
              "%s", output);
}

/* Builds an example after one change by sed, and expects it to fail on both sides. */
static void assert_broken(const char *source, const char *change, const char *use,
                          const char *message) {
    const char *folder = tn_test_install();
    g_setenv("CHANGE", change, TRUE);
    tn_test_output(
        tn_test_shell(folder, tn_test_keep(g_strdup_printf(
                                  "tarn generate -o build/retail --scale 0.001\n"
                                  "sed \"$CHANGE\" %s > broken.c\n"
                                  "cc -shared -fPIC $(pkg-config --cflags tarn) broken.c -o b.so",
                                  source))));
    const char *const commands[] = {"simulate", "measure"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        tn_test_run run = tn_test_shell(
            folder, tn_test_keep(g_strdup_printf("tarn %s scenarios/demo.json --plugin b.so %s",
                                                 commands[i], use)));
        cr_assert_neq(run.status, 0, "%s", run.out);
        assert_shows(run.out, message);
    }
}

static void assert_broken_scheduler(const char *change, const char *message) {
    assert_broken("scenarios/policies/least_queued.c", change, "--scheduler least-queued", message);
}

Test(manual, a_plugin_of_another_version_is_named) {
    assert_broken_scheduler("s/_ABI,/_ABI + 1,/", "b.so: scheduler least-queued: … version");
    assert_broken("examples/counted_filters.c", "s/_ABI,/_ABI + 1,/", "--estimator counted-filters",
                  "b.so: …counted-filters… version");
}

Test(manual, a_plugin_that_loses_a_range_is_named) {
    assert_broken_scheduler("s/size_t i = 0/size_t i = 1/", "scheduler least-queued… range");
}

Test(manual, a_plugin_that_repeats_a_range_is_named) {
    assert_broken_scheduler("s/.*context->assign.*/& &/", "scheduler least-queued… twice");
}

/* The files in given/ are made up, in the benchmarks' forms. The first query has `rows` rows. */
static void assert_benchmark(const char *heading, double rows) {
    const char *command = block("docs/benchmarks.md", heading, "sh");
    const char *folder = tn_test_path("benchmarks");
    assert_shows(tn_test_output(tn_test_shell(folder, command)), "tarn whole queries 1 1.00");
    const cJSON *json = tn_test_parse_json(tn_test_output(
        tn_test_shell(folder, tn_test_keep(g_strconcat(command, " --format json", NULL)))));
    cr_assert_eq(tn_test_json_number(json, "estimators.0.queries.0.true_rows"), rows);
}

Test(manual, benchmarks_as_published) {
    tn_test_install();
    tn_test_output(tn_test_shell(NULL, "cp -R tests/docs/given/benchmarks \"$SCRATCH\""));
    assert_benchmark("STATS-CEB", 2);
    assert_benchmark("JOB", 1);
    assert_benchmark("TPC-DS", 2);

    const char *queries = tn_test_read(tn_test_path("benchmarks/queries.sql"));
    const char *const limits[] = {"limit 2;\n", "where rownum <= 2;\n", "set rowcount 2\ngo\n\n",
                                  "--#SET ROWS_FETCH 2\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        tn_test_write("benchmarks/queries.sql", replace(queries, limits[0], limits[i]));
        assert_benchmark("TPC-H", 2);
    }
}
