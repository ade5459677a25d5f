/* Replays tests/fuzz/cases. A file named sample* is sound and starts the fuzzer off. The others
 * once made Tarn crash, hang or swell: bad-* must be refused, limit-* refused by a stated limit,
 * and the rest read. */
#include "tests/fuzz/targets/targets.h"
#include "tests/support/support.h"

/* A hang that only a time limit ends is no refusal. */
static void replay(const tn_fuzz_target *target, const char *path) {
    g_autofree char *input = NULL, *name = g_path_get_basename(path);
    size_t bytes;
    cr_assert(g_file_get_contents(path, &input, &bytes, NULL), "%s", path);
    g_autoptr(GError) error = NULL;
    bool ok = tn_fuzz_feed(target, tn_test_path(target->name), (uint8_t *)input, bytes, &error);
    bool is_past_limit = g_str_has_prefix(name, "limit-");
    cr_expect(is_past_limit ? g_error_matches(error, TN_ERROR, TN_ERROR_LIMIT)
                            : ok == !g_str_has_prefix(name, "bad-"),
              "%s: %s", path, ok ? "read" : error->message);
    cr_expect(ok || !strstr(error->message, "timed out"), "%s: timed out", path);
}

Test(fuzz, kept_cases_are_read_or_refused) {
    g_setenv("XDG_CACHE_HOME", tn_test_path("cache"), true);
    for (const tn_fuzz_target *target = tn_fuzz_targets; target->name; target++) {
        g_autofree char *folder = g_build_filename("tests/fuzz/cases", target->name, NULL);
        g_autoptr(GDir) cases = g_dir_open(folder, 0, NULL);
        cr_assert_not_null(cases, "%s", folder);
        for (const char *name; (name = g_dir_read_name(cases));)
            replay(target, tn_arena_printf(tn_test_arena(), "%s/%s", folder, name));
    }
}
