#include "engine/ranks/host.h"

#include "engine/netns/devices.h"
#include "engine/netns/groups.h"
#include "engine/netns/network.h"
#include "engine/ranks/disk.h"
#include "engine/ranks/fetcher.h"

#include <unistd.h>

/* One run. */
typedef struct {
    tn_transport transport;
    tn_lodging lodging;
    tn_post *post;
    const char *folder;
    tn_envelope begin;
    char *name;
    tn_budget budget;
    tn_store *store;
    int scratch_file;
    GPtrArray *disks; /* then its cache, and then one for replicas that lie on no known disk */
    tn_fetcher *fetcher;
    tn_worker *worker; /* NULL if the host only stores */
    tn_traffic at_start;
    uint64_t payload_bytes;
} stay;

struct tn_rank_host {
    tn_post *post;
    const char *folder;
    stay *stay; /* NULL between runs */
};

static tn_envelope envelope_for(const stay *s, tn_letter_kind kind, tarn_host_id to) {
    return (tn_envelope){.kind = kind, .from = s->begin.to, .to = to, .run = s->begin.run};
}

static void send_message(tn_transport *self, tarn_host_id to, const tn_message *message) {
    const stay *s = (const stay *)self;
    tn_letter letter = {envelope_for(s, TN_LETTER_MESSAGE, to), message->body};
    letter.envelope.message = message->header;
    s->post->send(s->post, &letter);
}

static stay *stay_of(tn_lodging *lodging) {
    return (stay *)((char *)lodging - offsetof(stay, lodging));
}

static bool admit_thread(tn_lodging *self, size_t thread, GError **error) {
    const stay *s = stay_of(self);
    return !(s->begin.begin.enforced & TN_ENFORCED_CPU) ||
           tn_groups_join_cpu(s->folder, s->begin.to, thread, error);
}

static bool fetch(tn_lodging *self, const tn_fetch *wanted, bool *was_cached, GError **error) {
    return tn_fetcher_fetch(stay_of(self)->fetcher, wanted, was_cached, error);
}

static bool add_disks(stay *s, GError **error) {
    const tn_host *host = &s->begin.begin.host;
    bool is_throttled = s->begin.begin.enforced & TN_ENFORCED_DISKS;
    for (uint32_t disk = 0; disk < host->disks + 2; disk++) {
        bool is_cache = disk == host->disks;
        tn_disk_setup setup = {s->post,
                               s->store,
                               s->scratch_file,
                               .device = -1,
                               .sharing = is_cache ? TN_DISK_FAIR : host->disk_sharing,
                               .is_cache = is_cache,
                               .rate = is_cache ? host->cache.rate : host->disk_rate};
        if (is_throttled && !tn_devices_open(s->folder, s->begin.to, disk, &setup.device, error))
            return false;
        g_ptr_array_add(s->disks, tn_disk_new(&setup));
    }
    return true;
}

static bool read_counters(const stay *s, tn_traffic *counters, GError **error) {
    return !s->folder || tn_network_read_counters(counters, error);
}

static bool move_in(stay *s, GError **error) {
    tn_host_order *order = &s->begin.begin;
    order->host.name = order->host.address = s->name;
    s->budget.limit = order->memory_bytes ? order->memory_bytes : tn_budget_default_limit();
    s->fetcher = tn_fetcher_new(
        &(tn_fetcher_setup){s->post, s->store, s->begin.to, &order->host, s->begin.run});
    if ((s->scratch_file = tn_scratch_file_open(error)) < 0 ||
        !tn_groups_join(s->folder, s->begin.to, order->enforced, error) || !add_disks(s, error))
        return false;
    if (order->host.slots > 0)
        s->worker = tn_worker_new(&(tn_worker_setup){.id = s->begin.to,
                                                     .host = &order->host,
                                                     .transport = &s->transport,
                                                     .budget = &s->budget,
                                                     .lodging = &s->lodging,
                                                     .scratch_file = -1});
    return read_counters(s, &s->at_start, error);
}

static void move_out(stay *s) {
    s->post->abandon(s->post, s->begin.run);
    if (s->worker) {
        tn_worker_stop(s->worker);
        tn_worker_join(s->worker);
        tn_worker_free(s->worker);
    }
    g_ptr_array_unref(s->disks);
    tn_fetcher_free(s->fetcher);
    tn_store_free(s->store);
    if (s->scratch_file >= 0)
        close(s->scratch_file);
    g_free(s->name);
    g_free(s);
}

static void tell_driver(const stay *s, tn_letter_kind kind, const char *text) {
    g_auto(tn_letter) letter = tn_letter_with_text(envelope_for(s, kind, TN_DRIVER), text);
    s->post->send(s->post, &letter);
}

static void begin_run(tn_rank_host *host, const tn_letter *begin) {
    g_clear_pointer(&host->stay, move_out);
    stay *s = host->stay = g_new(stay, 1);
    *s = (stay){.transport = {send_message},
                .lodging = {admit_thread, fetch},
                .post = host->post,
                .folder = host->folder,
                .begin = begin->envelope,
                .name = g_strdup(tn_letter_text(begin)),
                .store = tn_store_new(),
                .disks = g_ptr_array_new_with_free_func((GDestroyNotify)tn_disk_free)};
    g_autoptr(GError) error = NULL;
    if (move_in(s, &error))
        tell_driver(s, TN_LETTER_READY, g_get_host_name());
    else
        tell_driver(s, TN_LETTER_FAILED, error->message);
}

static void end_run(tn_rank_host *host) {
    const stay *s = host->stay;
    tn_letter letter = {.envelope = envelope_for(s, TN_LETTER_ENDED, TN_DRIVER)};
    tn_host_report *report = &letter.envelope.ended;
    g_autoptr(GError) error = NULL;
    if (!read_counters(s, &report->traffic, &error))
        tell_driver(s, TN_LETTER_FAILED, error->message);
    report->traffic.link_bytes -= s->at_start.link_bytes;
    report->traffic.retransmits -= s->at_start.retransmits;
    report->traffic.payload_bytes = s->payload_bytes;
    report->peak_memory_bytes = s->worker ? tn_worker_peak_bytes(s->worker) : 0;
    g_clear_pointer(&host->stay, move_out);
    host->post->send(host->post, &letter);
}

/* NULL if the host has no such disk. */
static tn_disk *disk_for(const stay *s, uint32_t number) {
    uint32_t own =
        number == TN_NO_INDEX ? s->disks->len - 1 : number - s->begin.begin.host.first_disk;
    return own < s->disks->len ? s->disks->pdata[own] : NULL;
}

/* False if the host has nothing that takes such a letter. */
static bool pass_on(const stay *s, const tn_letter *letter) {
    const tn_envelope *envelope = &letter->envelope;
    if (envelope->kind == TN_LETTER_MESSAGE && s->worker) {
        tn_endpoint *worker = tn_worker_endpoint(s->worker);
        worker->deliver(worker, &(tn_message){envelope->message, letter->body});
    } else if (envelope->kind == TN_LETTER_DATA || envelope->kind == TN_LETTER_NO_DATA) {
        tn_fetcher_deliver(s->fetcher, letter);
    } else if ((envelope->kind == TN_LETTER_FETCH || envelope->kind == TN_LETTER_FORGET) &&
               disk_for(s, envelope->fetch.disk)) {
        tn_disk_deliver(disk_for(s, envelope->fetch.disk), letter);
    } else {
        return false;
    }
    return true;
}

void tn_rank_host_deliver(tn_rank_host *host, const tn_letter *letter) {
    const tn_envelope *envelope = &letter->envelope;
    if (envelope->kind == TN_LETTER_BEGIN) {
        begin_run(host, letter);
        return;
    }
    stay *s = host->stay;
    if (!s || envelope->run != s->begin.run)
        return;
    if (letter->body && envelope->from != TN_DRIVER && envelope->from != envelope->to)
        s->payload_bytes += letter->body->len;
    if (envelope->kind == TN_LETTER_END)
        end_run(host);
    else if (!pass_on(s, letter))
        tell_driver(s, TN_LETTER_FAILED, "it got a letter that is not for it");
}

tn_rank_host *tn_rank_host_new(tn_post *post, const char *folder) {
    return g_memdup2(&(tn_rank_host){.post = post, .folder = folder}, sizeof(tn_rank_host));
}

void tn_rank_host_free(tn_rank_host *host) {
    g_clear_pointer(&host->stay, move_out);
    g_free(host);
}
