#include "base/file.h"
#include "bench/calibrate/probe_lake.h"
#include "bench/calibrate/stages.h"
#include "engine/runtime/pacing.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20, LINK_BUFFERS = 512 };

typedef int descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(descriptor, close, -1)

/* Reads to the end. Returns bytes a second, or 0 on an error. */
static double drain(int from) {
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);
    double start = tn_clock_now(), bytes = 0;
    ssize_t n_read;
    while ((n_read = read(from, buffer, BUFFER_BYTES)) > 0)
        bytes += (double)n_read;
    return n_read < 0 ? 0 : bytes / (tn_clock_now() - start);
}

static double time_disk(const char *path) {
    g_auto(descriptor) file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fdatasync(file) != 0)
        return 0;
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    return drain(file);
}

static gpointer flood(gpointer data) {
    int to = *(const int *)data;
    g_autofree char *buffer = g_malloc0(BUFFER_BYTES);
    for (int i = 0; i < LINK_BUFFERS && send(to, buffer, BUFFER_BYTES, MSG_NOSIGNAL) > 0; i++) {
    }
    shutdown(to, SHUT_WR);
    return NULL;
}

static double time_loopback(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    g_auto(descriptor) listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_auto(descriptor) sender = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, any, length) != 0 || getsockname(listener, any, &length) != 0 ||
        listen(listener, 1) != 0 || connect(sender, any, length) != 0)
        return 0;
    int receiver = accept(listener, NULL, NULL);
    if (receiver < 0)
        return 0;
    GThread *thread = g_thread_new("flood", flood, &sender);
    double rate = drain(receiver);
    close(receiver); /* after a failure, this is what stops the sender */
    g_thread_join(thread);
    return rate;
}

bool tn_calibrate_machine_rates(tn_calibration *calibration, const char *lake, GError **error) {
    g_autofree char *path = g_build_filename(lake, TN_PROBE_FILE, NULL);
    if ((calibration->disk_rate = time_disk(path)) == 0)
        return tn_file_fail(path, error);
    return (calibration->link_rate = time_loopback()) > 0 ||
           tn_fail(error, TN_ERROR_IO, "cannot time the loopback link: %s", g_strerror(errno));
}
