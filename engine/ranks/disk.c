#include "engine/ranks/disk.h"

#include "engine/netns/devices.h"
#include "engine/runtime/wire.h"
#include "engine/runtime/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A shared disk changes readers after each turn. */
enum { FAIR_TURN_BYTES = 128 << 10, SECTOR_BYTES = 512, PAGE_BYTES = 4096 };
/* Not even SIGKILL ends a throttled read, and a rank that waits for one sends no pulse. */
static const double LONGEST_TURN_S = 0.25;

typedef struct {
    tn_letter fetch;
    uint64_t unread_bytes;
    bool is_forgotten;
} request;

struct tn_disk {
    tn_disk_setup setup;
    GThread *thread;
    GMutex lock;
    GCond wake;
    GQueue requests; /* the first is being read */
    bool is_stopping;
};

GByteArray *tn_disk_request(const char *path, const tn_store_span *spans, size_t n_spans) {
    tn_wire wire = tn_wire_writer(g_byte_array_new());
    tn_wire_text(&wire, &path);
    for (size_t i = 0; i < n_spans; i++) {
        tn_store_span span = spans[i];
        TN_WIRE(&wire, span.offset);
        TN_WIRE(&wire, span.bytes);
    }
    return wire.out;
}

static bool read_spans(tn_store *store, const GByteArray *asked, GByteArray *into, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_wire wire = tn_wire_reader(asked, arena);
    const char *path = NULL;
    tn_wire_text(&wire, &path);
    TN_LIST(tn_store_span) spans = {0};
    size_t filled_bytes = 0;
    while (!wire.has_failed && tn_wire_left(&wire) > 0) {
        tn_store_span span = {0};
        TN_WIRE(&wire, span.offset);
        TN_WIRE(&wire, span.bytes);
        if (!tn_wire_require(&wire, span.offset >= 0 && span.offset < INT64_MAX / 2 &&
                                        span.bytes <= into->len - filled_bytes) ||
            span.bytes == 0)
            continue;
        span.into = into->data + filled_bytes;
        TN_PUSH(arena, &spans, span);
        filled_bytes += span.bytes;
    }
    tn_wire_require(&wire, path && filled_bytes == into->len);
    return tn_wire_finish(&wire, "a fetch", error) &&
           tn_store_read(store, path, spans.items, spans.n, error);
}

static GByteArray *read_data(const tn_disk_setup *setup, const tn_letter *fetch, GError **error) {
    uint64_t bytes = setup->is_cache ? 0 : fetch->envelope.fetch.bytes;
    if (bytes > TN_MAX_FETCH_BYTES)
        return tn_fail_null(error, TN_ERROR_IO, "a fetch of %lu bytes is damaged", bytes);
    g_autoptr(GByteArray) data = g_byte_array_new_take(g_malloc(bytes), bytes);
    bool ok = fetch->body ? read_spans(setup->store, fetch->body, data, error)
                          : tn_scratch_file_read(setup->scratch_file, data->data, bytes, error);
    return ok ? g_steal_pointer(&data) : NULL;
}

static void answer(const tn_disk *disk, const tn_letter *fetch, GError **error) {
    GByteArray *data = *error ? NULL : read_data(&disk->setup, fetch, error);
    tn_envelope envelope = fetch->envelope;
    envelope.kind = *error ? TN_LETTER_NO_DATA : TN_LETTER_DATA;
    envelope.from = fetch->envelope.to;
    envelope.to = fetch->envelope.from;
    g_auto(tn_letter) letter =
        *error ? tn_letter_with_text(envelope, (*error)->message) : (tn_letter){envelope, data};
    disk->setup.post->send(disk->setup.post, &letter);
}

static size_t turn_bytes(const tn_disk_setup *setup) {
    double most = setup->sharing == TN_DISK_FAIR ? FAIR_TURN_BYTES : TN_DEVICE_BYTES;
    size_t n_sectors = (size_t)MIN(most, setup->rate * LONGEST_TURN_S) / SECTOR_BYTES;
    return MAX(n_sectors, 1) * SECTOR_BYTES;
}

/* Returns whether the request has had its answer. */
static bool take_turn(const tn_disk *disk, request *r, uint8_t *buffer) {
    size_t bytes = MIN(r->unread_bytes, turn_bytes(&disk->setup));
    size_t whole_sectors = (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES * SECTOR_BYTES;
    g_autoptr(GError) error = NULL;
    if (bytes > 0 && pread(disk->setup.device, buffer, whole_sectors, 0) < 0)
        g_set_error(&error, TN_ERROR, TN_ERROR_IO, "cannot read the throttled device: %s",
                    g_strerror(errno));
    r->unread_bytes -= bytes;
    if (r->unread_bytes > 0 && !error)
        return false;
    answer(disk, &r->fetch, &error);
    return true;
}

static void free_request(gpointer data) {
    tn_letter_clear(&((request *)data)->fetch);
    g_free(data);
}

static gpointer serve(gpointer data) {
    tn_disk *disk = data;
    uint8_t *buffer = g_aligned_alloc(1, TN_DEVICE_BYTES, PAGE_BYTES);
    g_mutex_lock(&disk->lock);
    while (!disk->is_stopping) {
        request *r = g_queue_peek_head(&disk->requests);
        if (!r) {
            g_cond_wait(&disk->wake, &disk->lock);
            continue;
        }
        bool is_over = r->is_forgotten;
        g_mutex_unlock(&disk->lock);
        is_over = is_over || take_turn(disk, r, buffer);
        g_mutex_lock(&disk->lock);
        if (is_over)
            free_request(g_queue_pop_head(&disk->requests));
        else if (disk->setup.sharing == TN_DISK_FAIR)
            g_queue_push_tail(&disk->requests, g_queue_pop_head(&disk->requests));
    }
    g_mutex_unlock(&disk->lock);
    g_aligned_free(buffer);
    return NULL;
}

tn_disk *tn_disk_new(const tn_disk_setup *setup) {
    tn_disk *disk = g_new0(tn_disk, 1);
    disk->setup = *setup;
    disk->thread = g_thread_new("disk", serve, disk);
    return disk;
}

void tn_disk_free(tn_disk *disk) {
    g_mutex_lock(&disk->lock);
    disk->is_stopping = true;
    g_cond_signal(&disk->wake);
    g_mutex_unlock(&disk->lock);
    g_thread_join(disk->thread);
    g_queue_clear_full(&disk->requests, free_request);
    if (disk->setup.device >= 0)
        close(disk->setup.device);
    g_free(disk);
}

static void forget_locked(tn_disk *disk, const tn_envelope *forget) {
    for (const GList *at = disk->requests.head; at; at = at->next) {
        request *r = at->data;
        r->is_forgotten |= r->fetch.envelope.from == forget->from &&
                           r->fetch.envelope.fetch.ticket == forget->fetch.ticket;
    }
}

void tn_disk_deliver(tn_disk *disk, const tn_letter *letter) {
    g_mutex_lock(&disk->lock);
    if (letter->envelope.kind == TN_LETTER_FORGET) {
        forget_locked(disk, &letter->envelope);
    } else {
        request *r = g_new(request, 1);
        *r = (request){tn_letter_copy(letter),
                       .unread_bytes = disk->setup.device < 0 ? 0 : letter->envelope.fetch.bytes};
        g_queue_push_tail(&disk->requests, r);
        g_cond_signal(&disk->wake);
    }
    g_mutex_unlock(&disk->lock);
}
