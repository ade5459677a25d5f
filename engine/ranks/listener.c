#include "engine/ranks/listener.h"

#include "engine/ranks/stream.h"
#include "engine/runtime/pacing.h"

#include <poll.h>
#include <sys/socket.h>

enum { SILENCE_LIMIT_S = 5 };
/* When mpirun ends all ranks because one has died, that one has been silent for this long. */
static const double FIRST_TO_FALL_S = 3 * TN_PULSE_S;

typedef struct {
    char *machine; /* NULL until it has been ready */
    double heard_at;
    tn_host_report report;
} host_state;

struct tn_listener {
    int socket;
    const tn_cluster *cluster;
    GThread *thread;
    GMutex lock;
    GCond changed;
    /* Counts only time spent listening, so neither a slow reader of results nor Ctrl-Z makes the
     * ranks seem silent. */
    double clock, rank_0_heard_at;
    host_state *hosts;
    uint32_t n_ranks, run, n_answers;
    tn_endpoint *driver;
    char *failure;
};

static void fail_locked(tn_listener *l, char *failure) {
    if (l->failure) {
        g_free(failure);
        return;
    }
    l->failure = failure;
    shutdown(l->socket, SHUT_RDWR); /* the driver may be blocked in a write */
    g_cond_broadcast(&l->changed);
    g_auto(tn_letter) text = tn_letter_with_text((tn_envelope){0}, failure);
    tn_message_header header = {.kind = TN_MESSAGE_ERROR, .subject = TN_ERROR_IO};
    if (l->driver)
        l->driver->deliver(l->driver, &(tn_message){header, text.body});
}

static void blame_locked(tn_listener *l, tarn_host_id host, const char *what) {
    const char *machine = l->hosts[host].machine;
    fail_locked(l, g_strdup_printf("host \"%s\" (rank %u%s%s) %s", l->cluster->hosts[host].name,
                                   tn_rank_of_host(host, MAX(l->n_ranks, 1)), machine ? " on " : "",
                                   machine ? machine : "", what));
}

static tarn_host_id longest_silent(const tn_listener *l) {
    tarn_host_id quietest = 0;
    for (tarn_host_id host = 1; host < l->cluster->n_hosts; host++) {
        if (l->hosts[host].heard_at < l->hosts[quietest].heard_at)
            quietest = host;
    }
    return quietest;
}

/* All hosts speak through rank 0, so one is to blame only if it fell silent first. */
static void give_up_locked(tn_listener *l, const char *what) {
    tarn_host_id host = longest_silent(l);
    if (l->hosts[host].heard_at + FIRST_TO_FALL_S < l->rank_0_heard_at)
        blame_locked(l, host, what);
    else
        fail_locked(l,
                    g_strdup_printf("the coordinator's rank 0 on %s %s", g_get_host_name(), what));
}

static void note_pulse_locked(tn_listener *l, tn_pulse pulse) {
    l->n_ranks = pulse.n_ranks;
    if (pulse.rank == 0)
        l->rank_0_heard_at = l->clock;
    tarn_host_id host = (pulse.rank + pulse.n_ranks - 1) % pulse.n_ranks;
    if (host < l->cluster->n_hosts)
        l->hosts[host].heard_at = l->clock;
}

static bool is_hosts_answer(const tn_listener *l, const tn_envelope *envelope) {
    return envelope->from < l->cluster->n_hosts &&
           (envelope->kind == TN_LETTER_READY || envelope->kind == TN_LETTER_ENDED ||
            envelope->kind == TN_LETTER_FAILED);
}

static void take_locked(tn_listener *l, const tn_letter *letter) {
    const tn_envelope *envelope = &letter->envelope;
    if (envelope->kind == TN_LETTER_PULSE && letter->body) {
        fail_locked(l, g_strdup(tn_letter_text(letter)));
    } else if (envelope->kind == TN_LETTER_PULSE) {
        note_pulse_locked(l, envelope->pulse);
    } else if (envelope->run != l->run) {
        return;
    } else if (envelope->kind == TN_LETTER_MESSAGE) {
        if (l->driver)
            l->driver->deliver(l->driver, &(tn_message){envelope->message, letter->body});
    } else if (!is_hosts_answer(l, envelope)) {
        fail_locked(l, g_strdup("a rank sent a letter out of turn"));
    } else if (envelope->kind == TN_LETTER_FAILED) {
        g_autofree char *what = g_strconcat("failed: ", tn_letter_text(letter), NULL);
        blame_locked(l, envelope->from, what);
    } else {
        host_state *host = &l->hosts[envelope->from];
        if (envelope->kind == TN_LETTER_ENDED)
            host->report = envelope->ended;
        else if (!host->machine)
            host->machine = g_strdup(tn_letter_text(letter));
        l->n_answers++;
    }
    g_cond_broadcast(&l->changed);
}

static gpointer listen_to_ranks(gpointer data) {
    tn_listener *l = data;
    for (bool is_over = false; !is_over;) {
        double start = tn_clock_now();
        struct pollfd ranks = {.fd = l->socket, .events = POLLIN};
        bool has_news = poll(&ranks, 1, (int)(TN_PULSE_S * 1000)) > 0;
        g_auto(tn_letter) letter = {0};
        g_autoptr(GError) fault = NULL;
        bool has_letter = has_news && tn_letter_read(l->socket, &letter, &fault);
        g_mutex_lock(&l->lock);
        l->clock += MIN(tn_clock_now() - start, TN_PULSE_S);
        if (has_letter)
            take_locked(l, &letter);
        else if (fault)
            fail_locked(l, g_strconcat("rank 0 ", fault->message, NULL));
        else if (has_news)
            give_up_locked(l, "has died");
        if (l->clock - l->hosts[longest_silent(l)].heard_at > SILENCE_LIMIT_S)
            give_up_locked(l, "has died or stopped answering");
        is_over = l->failure;
        g_mutex_unlock(&l->lock);
    }
    return NULL;
}

tn_listener *tn_listener_new(int socket, const tn_cluster *cluster) {
    struct timeval limit = {.tv_sec = SILENCE_LIMIT_S}; /* for rank 0 stopping within a letter */
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    tn_listener *l = g_new(tn_listener, 1);
    *l = (tn_listener){
        .socket = socket, .cluster = cluster, .hosts = g_new0(host_state, cluster->n_hosts)};
    l->thread = g_thread_new("listener", listen_to_ranks, l);
    return l;
}

void tn_listener_free(tn_listener *l) {
    shutdown(l->socket, SHUT_RDWR);
    g_thread_join(l->thread);
    for (tarn_host_id host = 0; host < l->cluster->n_hosts; host++)
        g_free(l->hosts[host].machine);
    g_free(l->hosts);
    g_free(l->failure);
    g_free(l);
}

static bool unlock_with_verdict(tn_listener *l, GError **error) {
    bool ok = !l->failure || tn_fail(error, TN_ERROR_IO, "%s", l->failure);
    g_mutex_unlock(&l->lock);
    return ok;
}

bool tn_listener_count_ranks(tn_listener *l, uint32_t *n_ranks, GError **error) {
    g_mutex_lock(&l->lock);
    while (!l->failure && l->n_ranks == 0)
        g_cond_wait(&l->changed, &l->lock);
    *n_ranks = l->n_ranks;
    return unlock_with_verdict(l, error);
}

void tn_listener_follow(tn_listener *l, uint32_t run, tn_endpoint *driver) {
    g_mutex_lock(&l->lock);
    l->run = run;
    l->driver = driver;
    l->n_answers = 0;
    g_mutex_unlock(&l->lock);
}

bool tn_listener_await_hosts(tn_listener *l, GError **error) {
    g_mutex_lock(&l->lock);
    while (!l->failure && l->n_answers < l->cluster->n_hosts)
        g_cond_wait(&l->changed, &l->lock);
    return unlock_with_verdict(l, error);
}

tn_host_report tn_listener_report(tn_listener *l, tarn_host_id host) {
    g_mutex_lock(&l->lock);
    tn_host_report report = l->hosts[host].report;
    g_mutex_unlock(&l->lock);
    return report;
}
