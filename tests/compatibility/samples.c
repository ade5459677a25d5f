#include "tests/compatibility/samples.h"

tn_test_run tn_test_among_samples(const char *script) {
    g_autofree char *samples = g_canonicalize_filename(TN_SAMPLES, NULL);
    g_setenv("SAMPLES", samples, TRUE);
    return tn_test_script(
        tn_arena_printf(tn_test_arena(), "test -e lake || cp -R \"$SAMPLES\"/. .\n%s", script));
}
