#include "tests/support/script.h"

#include <sys/wait.h>

tn_test_run tn_test_script(const char *script) {
    g_autofree char *program = g_canonicalize_filename(tn_test_program(), NULL);
    g_autofree char *text = g_strconcat(
        "tarn() { PATH=$PWD/bin XDG_CACHE_HOME=$PWD/.cache \"$0\" \"$@\"; }\n", script, NULL);
    const char *command[] = {"/bin/bash", "-c", text, program, NULL};
    g_autofree char *out = NULL, *err = NULL;
    int status;
    cr_assert(g_spawn_sync(tn_test_path(""), (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL,
                           &out, &err, &status, NULL));
    cr_assert(WIFEXITED(status));
    return (tn_test_run){WEXITSTATUS(status), tn_arena_strdup(tn_test_arena(), out),
                         tn_arena_strdup(tn_test_arena(), err)};
}
