#include "base/janitor.h"

#include "tests/support/support.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

TestSuite(janitor, .timeout = TN_TEST_HUNG_S);

Test(janitor, removes_its_folder_and_no_other) {
    const char *kept = tn_test_write("a/file", ""), *folder = tn_test_path("a *");
    tn_test_write("a */inner/file", "");
    tn_janitor *janitor = tn_janitor_new(folder, NULL);
    cr_assert(g_file_test(folder, G_FILE_TEST_EXISTS));
    tn_janitor_free(janitor);
    cr_assert_not(g_file_test(folder, G_FILE_TEST_EXISTS));
    cr_assert(g_file_test(kept, G_FILE_TEST_EXISTS));
}

static bool is_empty(const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    return !entries || !g_dir_read_name(entries);
}

static bool has_full_subfolder(const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    const char *name = g_dir_read_name(entries);
    return name && !is_empty(tn_arena_printf(tn_test_arena(), "%s/%s", folder, name));
}

Test(janitor, a_killed_calibration_leaves_no_tables) {
    const char *temporary = tn_test_path("t");
    g_mkdir(temporary, 0700);
    g_setenv("TMPDIR", temporary, TRUE);
    g_autoptr(GSubprocess) tarn = g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, NULL, tn_test_program(),
                                                   "calibrate", "-o", tn_test_path("p.json"), NULL);
    while (!has_full_subfolder(temporary))
        g_usleep(G_USEC_PER_SEC / 50);
    g_subprocess_force_exit(tarn);
    g_subprocess_wait(tarn, NULL, NULL);
    while (!is_empty(temporary))
        g_usleep(G_USEC_PER_SEC / 50);
    cr_assert_not(g_file_test(tn_test_path("p.json"), G_FILE_TEST_EXISTS));
}
