#include "tests/support/installed.h"

#include <glib.h>

tn_test_run tn_test_shell(const char *folder, const char *script) {
    g_autofree char *whole = g_strconcat("exec 2>&1\n", script, NULL);
    const char *command[] = {"/bin/bash", "-ec", whole, NULL};
    g_setenv("SCRATCH", tn_test_path(""), TRUE);
    tn_test_run run = tn_test_spawn(folder, command);
    run.err = run.out;
    return run;
}

/* --old-file, since this make lacks the flags that the build under test was made with. */
void tn_test_make(const char *arguments) {
    g_setenv("BUILT", tn_test_keep(g_path_get_dirname(tn_test_program())), TRUE);
    g_autofree char *script = g_strconcat("MAKEFLAGS= make --old-file=\"$BUILT\"/tarn{,-rank,.1} "
                                          "BUILD=\"$BUILT\" ",
                                          arguments, NULL);
    tn_test_output(tn_test_shell(NULL, script));
}

const char *tn_test_install(void) {
    tn_test_make("install PREFIX=\"$SCRATCH/prefix\"");
    g_autofree char *path = g_strconcat(tn_test_path("prefix/bin:"), g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_setenv("PKG_CONFIG_PATH", tn_test_path("prefix/lib/pkgconfig"), TRUE);
    return tn_test_path("prefix/share/tarn");
}
