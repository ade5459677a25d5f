/* libFuzzer's entry points. The variable FUZZ_TARGET names the target. */
#include "base/file.h"
#include "tests/fuzz/targets/targets.h"

#include <stdlib.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t bytes);

/* The linker puts it in the place of the functions that tests/fuzz.mk forbids. */
void tn_fuzz_forbid(void);
void tn_fuzz_forbid(void) {
    g_error("an input may neither start a program nor load code");
}

/* libFuzzer passes no context. */
static const tn_fuzz_target *target = tn_fuzz_targets;
static char *scratch, *folder;

static void remove_scratch(void) {
    tn_file_remove_tree(scratch);
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED const int *argc, G_GNUC_UNUSED char ***argv) {
    while (target->name && g_strcmp0(target->name, g_getenv("FUZZ_TARGET")) != 0)
        target++;
    if (!target->name) {
        g_printerr("The target must be one of the folders in tests/fuzz/cases.\n");
        exit(2);
    }
    scratch = g_dir_make_tmp("tarn-fuzz-XXXXXX", NULL);
    g_assert(scratch);
    folder = g_build_filename(scratch, "input", NULL);
    g_setenv("XDG_CACHE_HOME", scratch, true);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return atexit(remove_scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t bytes) {
    g_autoptr(GError) error = NULL;
    bool ok = tn_fuzz_feed(target, folder, input, bytes, &error);
    g_assert(ok == !error);
    return 0;
}
