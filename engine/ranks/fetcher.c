#include "engine/ranks/fetcher.h"

#include "engine/ranks/disk.h"
#include "model/cluster/cache.h"

#include <xxhash.h>

/* A waiting thread looks at its cancellation flags this often. */
enum { LOOK_US = 20 * 1000 };

typedef struct {
    uint64_t ticket;
    GCond answered;
    tn_letter answer; /* has a body once it has come */
} waiter;

struct tn_fetcher {
    tn_fetcher_setup setup;
    GMutex lock;
    tn_cache *cache; /* may be NULL */
    GHashTable *waiters;
    uint64_t n_tickets;
};

tn_fetcher *tn_fetcher_new(const tn_fetcher_setup *setup) {
    tn_fetcher *fetcher = g_new0(tn_fetcher, 1);
    fetcher->setup = *setup;
    fetcher->cache = setup->host->cache.bytes > 0 ? tn_cache_new(&setup->host->cache) : NULL;
    fetcher->waiters = g_hash_table_new(g_int64_hash, g_int64_equal);
    return fetcher;
}

void tn_fetcher_free(tn_fetcher *fetcher) {
    tn_cache_free(fetcher->cache);
    g_hash_table_unref(fetcher->waiters);
    g_free(fetcher);
}

void tn_fetcher_deliver(tn_fetcher *fetcher, const tn_letter *letter) {
    g_mutex_lock(&fetcher->lock);
    waiter *w = g_hash_table_lookup(fetcher->waiters, &letter->envelope.fetch.ticket);
    if (w && !w->answer.body) {
        w->answer = tn_letter_copy(letter);
        g_cond_signal(&w->answered);
    }
    g_mutex_unlock(&fetcher->lock);
}

/* Sends a FETCH, and returns the data that answers it. */
static GByteArray *ask(tn_fetcher *fetcher, tn_letter letter, const tn_pace *pace, GError **error) {
    tn_post *post = fetcher->setup.post;
    waiter w = {0};
    g_mutex_lock(&fetcher->lock);
    letter.envelope.fetch.ticket = w.ticket = ++fetcher->n_tickets;
    g_hash_table_add(fetcher->waiters, &w);
    post->send(post, &letter);
    while (!w.answer.body && tn_pace_check(pace, error))
        g_cond_wait_until(&w.answered, &fetcher->lock, g_get_monotonic_time() + LOOK_US);
    g_hash_table_remove(fetcher->waiters, &w);
    g_mutex_unlock(&fetcher->lock);
    if (!w.answer.body) {
        letter.envelope.kind = TN_LETTER_FORGET;
        post->send(post, &(tn_letter){letter.envelope, NULL});
    } else if (w.answer.envelope.kind == TN_LETTER_NO_DATA) {
        g_set_error_literal(error, TN_ERROR, TN_ERROR_IO, tn_letter_text(&w.answer));
        tn_letter_clear(&w.answer);
    }
    return w.answer.body;
}

static uint64_t bytes_of(const tn_fetch *fetch) {
    uint64_t bytes = fetch->path ? 0 : fetch->order->bytes;
    for (size_t i = 0; i < fetch->n_spans; i++)
        bytes += fetch->spans[i].bytes;
    return bytes;
}

static GByteArray *look_up(tn_fetcher *fetcher, uint64_t key) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fetcher->lock);
    (void)locker;
    return fetcher->cache ? tn_cache_get(fetcher->cache, key) : NULL;
}

static void keep(tn_fetcher *fetcher, uint64_t key, GByteArray *data) {
    g_mutex_lock(&fetcher->lock);
    if (fetcher->cache)
        tn_cache_put(fetcher->cache, key, data);
    g_mutex_unlock(&fetcher->lock);
}

static void scatter(const GByteArray *data, const tn_fetch *fetch) {
    for (size_t i = 0, done = 0; i < fetch->n_spans; done += fetch->spans[i++].bytes)
        memcpy(fetch->spans[i].into, data->data + done, fetch->spans[i].bytes);
}

/* An object store is read by the worker itself. The copy is for the cache, if there is one. */
static GByteArray *read_store(const tn_fetcher *fetcher, const tn_fetch *fetch, GError **error) {
    if (!tn_store_read(fetcher->setup.store, fetch->path, fetch->spans, fetch->n_spans, error))
        return NULL;
    GByteArray *copy = g_byte_array_new();
    for (size_t i = 0; fetcher->cache && i < fetch->n_spans; i++)
        g_byte_array_append(copy, fetch->spans[i].into, (guint)fetch->spans[i].bytes);
    return copy;
}

bool tn_fetcher_fetch(tn_fetcher *fetcher, const tn_fetch *fetch, bool *was_cached,
                      GError **error) {
    const tn_fetcher_setup *setup = &fetcher->setup;
    const tn_task_order *order = fetch->order;
    uint64_t bytes = bytes_of(fetch);
    if (bytes > TN_MAX_FETCH_BYTES)
        return tn_fail(error, TN_ERROR_LIMIT,
                       "%s: ranks fetch at most 2 GiB at once, found %lu bytes",
                       fetch->path ? fetch->path : "a bare range", bytes);
    g_auto(tn_letter) letter = {
        {TN_LETTER_FETCH, setup->id, order->source, setup->run,
         .fetch = {.bytes = bytes, .disk = order->disk}},
        fetch->path ? tn_disk_request(fetch->path, fetch->spans, fetch->n_spans) : NULL};
    uint64_t key = letter.body ? XXH64(letter.body->data, letter.body->len, 0)
                               : XXH64(&bytes, sizeof bytes, order->range_hash);
    g_autoptr(GByteArray) data = look_up(fetcher, key);
    *was_cached = data != NULL;
    if (data) {
        letter.envelope.to = setup->id;
        letter.envelope.fetch.disk = tn_cache_disk(setup->host);
        scatter(data, fetch);
        g_autoptr(GByteArray) nothing =
            ask(fetcher, (tn_letter){letter.envelope, NULL}, fetch->pace, error);
        return nothing;
    }
    bool has_replica = order->source != TARN_NO_HOST;
    data =
        has_replica ? ask(fetcher, letter, fetch->pace, error) : read_store(fetcher, fetch, error);
    if (data && has_replica && data->len != bytes)
        return tn_fail(error, TN_ERROR_IO, "expected %lu bytes from a host, found %u", bytes,
                       data->len);
    if (data && has_replica)
        scatter(data, fetch);
    if (data && !order->skips_cache)
        keep(fetcher, key, data);
    return data;
}
