#include "tests/support/script.h"

tn_test_run tn_test_script(const char *script) {
    g_autofree char *program = g_canonicalize_filename(tn_test_program(), NULL);
    g_autofree char *text = g_strconcat(
        "tarn() { PATH=$PWD/bin XDG_CACHE_HOME=$PWD/.cache \"$0\" \"$@\"; }\n", script, NULL);
    const char *command[] = {"/bin/bash", "-c", text, program, NULL};
    return tn_test_spawn(tn_test_path(""), command);
}
