/* Holds the examples of CONTRIBUTING.md against the source. */
#include "tests/support/support.h"

#include <gio/gio.h>

/* A line with only … stands for lines that are left out. */
static void assert_quoted(const char *path, const char *example) {
    const char *rest = tn_test_read(path);
    g_auto(GStrv) parts = g_strsplit(example, "\n…\n", 0);
    for (char **part = parts; *part; part++) {
        rest = strstr(rest, *part);
        cr_assert_not_null(rest, "%s does not have:\n%s", path, *part);
    }
}

static void assert_compiles(const char *path, const char *example) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) compiler = g_subprocess_new(
        G_SUBPROCESS_FLAGS_NONE, &error, "cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-I.",
        "-Iinclude", "-fsyntax-only", tn_test_write("example.c", example), NULL);
    tn_test_assert_ok(error);
    cr_assert(g_subprocess_wait_check(compiler, NULL, NULL), "%s does not compile", path);
}

Test(contributing, each_example_is_quoted_or_compiles) {
    g_auto(GStrv) blocks = g_strsplit(tn_test_read("CONTRIBUTING.md"), "```c\n", 0);
    cr_assert_not_null(blocks[1]);
    g_autoptr(GRegex) form =
        g_regex_new("^/\\* (new: )?(\\S+) \\*/\n(.+?)\n```", G_REGEX_DOTALL, 0, NULL);
    for (char **block = blocks + 1; *block; block++) {
        g_autoptr(GMatchInfo) match = NULL;
        cr_assert(g_regex_match(form, *block, 0, &match), "this names no file:\n%s", *block);
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        const char *mark = groups[1], *path = groups[2], *example = groups[3];
        if (*mark)
            assert_compiles(path, example);
        else
            assert_quoted(path, example);
    }
}
