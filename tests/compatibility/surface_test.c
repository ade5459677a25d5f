/* Nothing that was released has gone. */
#include "tests/compatibility/samples.h"

TestSuite(surface, .timeout = TN_TEST_HUNG_S);

/* An array's members all go by its own path. */
static void add_keys(GHashTable *found, const cJSON *json, const char *path) {
    for (const cJSON *part = json->child; part; part = part->next) {
        char *inner = tn_arena_printf(tn_test_arena(), "%s%s%s", path, part->string ? "." : "",
                                      part->string ? part->string : "");
        g_hash_table_add(found, inner);
        add_keys(found, part, inner);
    }
}

/* The paths of keys in a run of JSON values. Of other text, its words and their beginnings up to
 * each comma, so that a CSV header may grow only at its end. */
static GHashTable *names_in(const char *output) {
    GHashTable *found = g_hash_table_new(g_str_hash, g_str_equal);
    for (cJSON *json; *output == '{' && (json = cJSON_ParseWithOpts(output, &output, false));
         output += strspn(output, "\n")) {
        add_keys(found, json, "");
        cJSON_Delete(json);
    }
    for (const char *at = output, *word = output; *at; at++) {
        if (strchr(" ,\n", *at))
            g_hash_table_add(found, tn_arena_strndup(tn_test_arena(), word, (size_t)(at - word)));
        if (strchr(" \n", *at))
            word = at + 1;
    }
    return found;
}

static void assert_has_names(GHashTable *found, const char *line, const char *command) {
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    bool has_path = g_str_has_suffix(words[0], ".");
    for (char **word = words + has_path; *word; word++) {
        g_autofree char *name = g_strconcat(has_path ? words[0] : "", *word, NULL);
        cr_expect(g_hash_table_contains(found, name), "`%s` no longer gives %s", command, name);
    }
}

Test(surface, commands_keep_their_options_keys_and_columns) {
    g_auto(GStrv) lines = g_strsplit(tn_test_read(TN_SAMPLES "surface.txt"), "\n", 0);
    g_autoptr(GHashTable) found = NULL;
    const char *command = NULL;
    for (char **line = lines; *line; line++) {
        if (**line == '$') {
            command = *line + strlen("$ ");
            g_clear_pointer(&found, g_hash_table_unref);
            found = names_in(tn_test_output(tn_test_among_samples(command)));
        } else if (**line && **line != '#') {
            assert_has_names(found, *line, command);
        }
    }
    cr_assert_not_null(command);
}

Test(surface, exit_statuses) {
    cr_expect_eq(TN_TEST_TARN("list").status, 0);
    cr_expect_eq(TN_TEST_TARN("simulate", tn_test_path("missing.json")).status, 1);
    cr_expect_eq(TN_TEST_TARN("simulate").status, 2);
}

/* The same declarations give the same layouts, constants and calls. */
Test(surface, the_headers_keep_their_declarations) {
    g_autofree char *headers = g_strconcat(tn_test_read("include/tarn/parameter.h"),
                                           tn_test_read("include/tarn/scheduler.h"),
                                           tn_test_read("include/tarn/estimator.h"), NULL);
    g_autoptr(GRegex) space = g_regex_new("(\\s|/\\*.*?\\*/)+", G_REGEX_DOTALL, 0, NULL);
    g_autofree char *today = g_regex_replace_literal(space, headers, -1, 0, " ", 0, NULL);
    g_auto(GStrv) lines = g_strsplit(tn_test_read(TN_SAMPLES "declarations.txt"), "\n", 0);
    for (char **line = lines; *line; line++) {
        g_autofree char *whole = g_strconcat(*line, " ", NULL);
        cr_expect(g_str_has_prefix(*line, "# ") || strstr(today, whole), "changed: %s", *line);
    }
}
