/* A user's names stay text wherever a command puts them. */
#include "tests/support/script.h"

#include "base/file.h"
#include "base/json.h"

TestSuite(names, .timeout = TN_TEST_HUNG_S);

/* Each is short enough to be drawn whole, and can be a file's name. */
static const char *const NAMES[] = {"=`touch ran`$(touch ran)<evil>&#60;",
                                    "@m\"'\\<evil a=]]>_{x}%n",
                                    " +\x1b[2J\xc2\x9b\n!touch ran\r\t#\uFFFF"};

static const char *as_json(const char *text) {
    g_autoptr(GString) quoted = g_string_new(NULL);
    tn_json_append_text(quoted, text);
    return tn_arena_strdup(tn_test_arena(), quoted->str);
}

/* For SQL and CSV alike. */
static const char *quoted(const char *name) {
    g_autoptr(GString) text = g_string_new(name);
    g_string_replace(text, "\"", "\"\"", 0);
    return tn_arena_printf(tn_test_arena(), "\"%s\"", text->str);
}

/* Returns the query's file. Its lake, table, column and aliases have the names too. */
static const char *write_query(void) {
    tn_arena *arena = tn_test_arena();
    const char *a = quoted(NAMES[0]), *b = quoted(NAMES[1]), *c = quoted(NAMES[2]);
    tn_test_write(tn_arena_printf(arena, "%s/%s.csv", NAMES[1], NAMES[0]),
                  tn_arena_printf(arena, "%s,k\n1,1\n2,2\n", b));
    return tn_test_write(tn_arena_printf(arena, "%s.sql", NAMES[0]),
                         tn_arena_printf(arena,
                                         "select %s.%s as %s from %s %s join %s %s using (k)", c, b,
                                         c, a, c, a, b));
}

static const char *write_scenario(void) {
    tn_arena *arena = tn_test_arena();
    const char *hosts = "";
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        hosts =
            tn_arena_printf(arena, "%s%s{\"name\": %s, \"rack\": %s, \"nic\": 1e9, \"price\": 1}",
                            hosts, i ? ", " : "", as_json(NAMES[i]), as_json(NAMES[i]));
    const char *a = as_json(NAMES[0]), *b = as_json(NAMES[1]), *c = as_json(NAMES[2]);
    return tn_test_write(
        tn_arena_printf(arena, "%s.json", NAMES[0]),
        tn_arena_printf(
            arena,
            "{\"description\": %s, \"cluster\": {\"hosts\": [%s]}, \"lake\": %s, \"workload\": "
            "[{\"sql\": %s, \"group\": %s}], \"target\": {\"makespan\": 9}, \"sweep\": {%s: {%s: "
            "{}}}}",
            a, hosts, b, as_json(write_query()), c, b, a));
}

static void assert_has_no_controls(const char *text) {
    cr_expect(!strpbrk(text, "\x1b\r") && !strstr(text, "\xc2\x9b"), "%s", text);
}

static void assert_svgs_are_well_formed(const char *folder) {
    g_autoptr(GPtrArray) files = tn_file_list(folder, "*.svg", NULL);
    cr_assert_geq(files->len, 8);
    for (size_t i = 0; i < files->len; i++) {
        const char *name = files->pdata[i];
        const char *svg = tn_test_read(tn_arena_printf(tn_test_arena(), "%s/%s", folder, name));
        g_autoptr(GMarkupParseContext) parser =
            g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
        cr_expect(g_markup_parse_context_parse(parser, svg, -1, NULL) &&
                      g_markup_parse_context_end_parse(parser, NULL),
                  "%s", name);
        cr_expect_null(strstr(svg, " using "), "%s shows its script as a tooltip", name);
        cr_expect(!strstr(svg, "<evil") && !strstr(svg, "]]>") && !strstr(svg, "&#60;"), "%s",
                  name);
    }
}

Test(names, stay_text_in_a_study) {
    tn_test_run run = TN_TEST_TARN("study", write_scenario(), "-o", tn_test_path("out"), "--ranges",
                                   "--timeline", tn_test_path("timeline.json"));
    assert_has_no_controls(tn_test_output(run));
    cr_expect_str_empty(run.err);
    const char *report = tn_test_read(tn_test_path("out/report.html"));
    cr_expect_null(strstr(report, "<evil"));
    tn_test_assert_contains(report, "=`touch ran`$(touch ran)&lt;evil&gt;&amp;#60;");
    assert_svgs_are_well_formed(tn_test_path("out/figures"));
    tn_test_assert_contains(tn_test_read(tn_test_path("out/figures/load.svg")), "_{x}%n");
    /* A command that ran would have left nothing of itself in the label. */
    tn_test_assert_contains(tn_test_read(tn_test_path("out/figures/load.svg")),
                            "`touch ran`$(touch ran)");
    const char *runs = tn_test_read(tn_test_path("out/runs.csv"));
    cr_expect(g_str_has_prefix(runs, "\"'@m\"\"'"), "%s", runs);
    tn_test_assert_contains(runs, "\n\"'=`touch ran`");
    const char *timeline = tn_test_read(tn_test_path("timeline.json"));
    tn_test_parse_json(timeline);
    tn_test_assert_contains(timeline, as_json(NAMES[1]) + 1);
}

Test(names, stay_text_on_a_terminal_and_in_tables) {
    const char *query = write_query(), *lake = tn_test_path(NAMES[1]);
    assert_has_no_controls(TN_TEST_OUTPUT("sql", "--lake", lake, query));
    assert_has_no_controls(TN_TEST_OUTPUT("explain", "--lake", lake, query, "--costs", "--why"));
    assert_has_no_controls(TN_TEST_OUTPUT("estimate", "--lake", lake, query, "--subplans"));
    assert_has_no_controls(TN_TEST_TARN("sql", "--lake", tn_test_path(NAMES[2]), query).err);
    const char *csv = TN_TEST_OUTPUT("estimate", "--lake", lake, query, "--format", "csv");
    tn_test_assert_contains(csv, ",\"' +\x1b[2J");
    cr_expect_not(g_regex_match_simple("(^|,)\"? *[=+@]", csv, G_REGEX_MULTILINE, 0), "%s", csv);
}

/* Oracle: the DOT language. Outside its quoted strings only Tarn's own words remain. */
Test(names, stay_text_in_graphviz) {
    const char *query = write_query();
    const char *dot =
        TN_TEST_OUTPUT("explain", "--lake", tn_test_path(NAMES[1]), query, "--format", "dot");
    tn_test_assert_contains(dot, "`touch ran`");
    assert_has_no_controls(dot);
    cr_expect_null(strstr(dot, "\uFFFF"), "XML has no such character");
    g_autoptr(GRegex) strings = g_regex_new("\"([^\"\\\\\\n]|\\\\[\"\\\\nl])*\"", 0, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(strings, dot, -1, 0, "", 0, NULL);
    cr_expect(g_regex_match_simple("^([\\w\\s{}\\[\\]=;,]|->)*$", rest, 0, 0), "%s", rest);
}

Test(names, a_command_meets_no_shell) {
    tn_test_write("s.json", "{\"cluster\": {\"hosts\": [{\"name\": \"h\"}]}, "
                            "\"workload\": [{\"scan\": {\"blocks\": 1}}]}");
    tn_test_run run = tn_test_script(
        "tarn simulate s.json --scheduler 'process:command=/usr/bin/yes $HOME >ran'");
    tn_test_assert_contains(run.err, "answered \"$HOME >ran\"");
    run = tn_test_script("echo ': >ran' >policy; chmod +x policy\n"
                         "tarn simulate s.json --scheduler process:command=./policy");
    tn_test_assert_contains(run.err, "a script needs a #! line");
    cr_expect_not(g_file_test(tn_test_path("ran"), G_FILE_TEST_EXISTS));
}
