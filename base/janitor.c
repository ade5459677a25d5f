#include "base/janitor.h"

#include <gio/gio.h>
#include <unistd.h>

struct tn_janitor {
    GSubprocess *process;
};

/* Signals to our process group must not reach it. */
static void detach(G_GNUC_UNUSED gpointer data) {
    setsid();
}

/* xargs runs its command when its input ends. Nothing is written to that, and it ends when we do.
 */
tn_janitor *tn_janitor_new(const char *folder, GError **error) {
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE |
        G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    g_subprocess_launcher_set_child_setup(launcher, detach, NULL, NULL);
    GSubprocess *process = g_subprocess_launcher_spawn(launcher, error, "/usr/bin/xargs", "/bin/rm",
                                                       "-rf", "--", folder, NULL);
    return process ? g_memdup2(&(tn_janitor){process}, sizeof(tn_janitor)) : NULL;
}

void tn_janitor_free(tn_janitor *janitor) {
    if (!janitor)
        return;
    g_output_stream_close(g_subprocess_get_stdin_pipe(janitor->process), NULL, NULL);
    g_subprocess_wait(janitor->process, NULL, NULL);
    g_object_unref(janitor->process);
    g_free(janitor);
}
