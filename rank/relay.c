#include "rank/relay.h"

#include "engine/ranks/stream.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct tn_relay {
    tn_pump *pump;
    bool is_for_one;
    int listener;
    GThread *thread;
    GMutex lock;
    int connection; /* -1 for none */
};

char *tn_relay_path(const char *folder) {
    return g_build_filename(folder, "socket", NULL);
}

static void set_connection(tn_relay *relay, int connection) {
    g_mutex_lock(&relay->lock);
    relay->connection = connection;
    g_mutex_unlock(&relay->lock);
}

static void pass_on_letters(tn_post *post, int connection) {
    for (;;) {
        g_auto(tn_letter) letter = {0};
        if (!tn_letter_read(connection, &letter, NULL))
            return;
        post->send(post, &letter);
    }
}

static gpointer serve(gpointer data) {
    tn_relay *relay = data;
    for (int connection; (connection = accept4(relay->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        set_connection(relay, connection);
        pass_on_letters(tn_pump_post(relay->pump), connection);
        set_connection(relay, -1);
        close(connection);
        if (relay->is_for_one)
            tn_pump_quit_all(relay->pump);
    }
    return NULL;
}

tn_relay *tn_relay_new(tn_pump *pump, const char *folder, bool is_for_one, GError **error) {
    g_autofree char *path = tn_relay_path(folder);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return tn_fail_null(error, TN_ERROR_LIMIT, "%s: too long for a socket; set TMPDIR", path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 1) != 0)
        return tn_fail_null(error, TN_ERROR_IO, "%s: %s", path, g_strerror(errno));
    tn_relay *relay = g_new(tn_relay, 1);
    *relay = (tn_relay){pump, is_for_one, listener, .connection = -1};
    relay->thread = g_thread_new("relay", serve, relay);
    return relay;
}

void tn_relay_free(tn_relay *relay) {
    shutdown(relay->listener, SHUT_RDWR);
    g_thread_join(relay->thread);
    close(relay->listener);
    g_free(relay);
}

void tn_relay_deliver(tn_relay *relay, const tn_letter *letter) {
    g_mutex_lock(&relay->lock);
    if (relay->connection >= 0)
        tn_letter_write(relay->connection, letter);
    g_mutex_unlock(&relay->lock);
}
