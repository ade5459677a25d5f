/* model/schedulers/starrocks.c: StarRocks since September 2022. It ignores replicas and hashes each
 * range to a worker, so that the worker's data cache sees the same ranges again.
 * Source: qe/HDFSBackendSelector.java, commit 00098e54, and RendezvousHashRing.java. */
#include "model/schedulers/builtin.h"
#include "model/schedulers/parts/ranges.h"
#include "model/schedulers/parts/ring.h"
#include "model/schedulers/parts/tally.h"

#include <math.h>
#include <murmurhash.h>
#include <string.h>

enum {
    CACHE,
    REBALANCE,
    IMBALANCE,
    CANDIDATES,
    CACHE_REPLICAS,
    FORCE_LOCAL,
    HASH,
    POINTS,
    PORT,
    KEY,
    SHUFFLE,
    BATCH
};
enum { BY_RING, BY_RENDEZVOUS };
enum { KEY_RANGE, KEY_PATH, KEY_NAME };

static const tarn_parameter parameters[] = {
    [CACHE] = {"cache", TARN_PARAMETER_FLAG, "true",
               .help = "Place as with the data cache on, which turns rebalancing off"},
    [REBALANCE] = {"rebalance", TARN_PARAMETER_FLAG, "false",
                   .help = "Rebalance even with the cache on"},
    [IMBALANCE] = {"imbalance", TARN_PARAMETER_NUMBER, "1.1",
                   .help = "Rebalancing passes over a worker at this multiple of the average"},
    [CANDIDATES] = {"candidates", TARN_PARAMETER_INTEGER, "3",
                    .help = "Hashed workers that rebalancing may use", .min = 1,
                    .max = TN_MAX_CANDIDATES},
    [CACHE_REPLICAS] = {"cache_replicas", TARN_PARAMETER_INTEGER, "1",
                        .help = "Without rebalancing, pick at random among this many owners",
                        .min = 1, .max = TN_MAX_CANDIDATES},
    [FORCE_LOCAL] = {"force_local", TARN_PARAMETER_FLAG, "false",
                     .help = "Use workers on the replicas' hosts where there are any"},
    [HASH] = {"hash", TARN_PARAMETER_CHOICE, "ring", .help = "How ranges map to workers",
              .choices = (const char *const[]){"ring", "rendezvous", NULL}},
    [POINTS] = {"points", TARN_PARAMETER_INTEGER, "256", .help = "Ring points for each worker",
                .min = 1, .max = TN_MAX_RING_POINTS},
    [PORT] = {"port", TARN_PARAMETER_INTEGER, G_STRINGIFY(TN_RING_PORT),
              .help = "Hashed with each worker's address", .max = UINT16_MAX},
    [KEY] = {"key", TARN_PARAMETER_CHOICE, "range",
             .help = "What is hashed: path and offset, the path alone, or file name and offset",
             .choices = (const char *const[]){"range", "path", "name", NULL}},
    [SHUFFLE] = {"shuffle", TARN_PARAMETER_FLAG, "false",
                 .help = "Take the ranges in random order, as for Hive tables"},
    [BATCH] = {"batch", TARN_PARAMETER_INTEGER, "0",
               .help = "Ranges that are balanced together; 0 for the whole scan"},
    {0},
};

typedef struct {
    tarn_context *context;
    const tarn_scan *scan;
    tn_tally tally;
    double limit_bytes;
} batch;

typedef struct {
    tarn_host_id ids[TN_MAX_CANDIDATES];
    uint32_t n;
} candidates;

static bool rebalances(const tarn_context *context) {
    return !context->arguments[CACHE].flag || context->arguments[REBALANCE].flag;
}

static float rendezvous_score(GString *key, const char *address, uint32_t port) {
    size_t key_length = key->len;
    port = GUINT32_TO_LE(port);
    g_string_append_len(g_string_append(key, address), (const char *)&port, sizeof port);
    uint64_t hash[2];
    lmmh_x64_128(key->str, (unsigned)key->len, 0, hash);
    g_string_truncate(key, key_length);
    return 65 - (float)log(1 + fabs((double)(int64_t)hash[0]));
}

static candidates rendezvous(const batch *self, const char *path, uint64_t offset, uint32_t n) {
    const tarn_context *context = self->context;
    offset = GUINT64_TO_LE(offset);
    g_autoptr(GString) key = g_string_new(path);
    g_string_append_len(key, (const char *)&offset, sizeof offset);
    tn_ranking ranking = {0};
    for (uint32_t i = 0; i < self->tally.workers.n; i++) {
        tarn_host_id worker = self->tally.workers.ids[i];
        float score = rendezvous_score(key, context->cluster->hosts[worker].address,
                                       (uint32_t)context->arguments[PORT].integer);
        tn_ranking_push(&ranking, (tn_ranked){-score, i, worker});
    }
    candidates found = {0};
    while (found.n < n && ranking.n > 0)
        found.ids[found.n++] = (tarn_host_id)tn_ranking_pop(&ranking).value;
    tn_ranking_clear(&ranking);
    return found;
}

static candidates hashed_workers(const batch *self, const tarn_range *range, uint32_t n) {
    tarn_context *context = self->context;
    int64_t key = context->arguments[KEY].integer;
    const char *slash = strrchr(range->path, '/');
    const char *path = key == KEY_NAME && slash ? slash + 1 : range->path;
    uint64_t offset = key == KEY_PATH ? 0 : range->offset;
    if (context->arguments[HASH].integer == BY_RENDEZVOUS)
        return rendezvous(self, path, offset, n);
    candidates found = {0};
    found.n = tn_ring_owners(context->state, context, self->scan->query, tn_ring_hash(path, offset),
                             found.ids, n);
    return found;
}

static candidates local_workers(const batch *self, const tarn_range *range) {
    candidates found = {0};
    for (uint16_t i = 0; i < range->n_replicas && found.n < TN_MAX_CANDIDATES; i++) {
        if (tn_replica_has_worker(self->context, self->scan, &range->replicas[i]))
            found.ids[found.n++] = range->replicas[i].host;
    }
    return found;
}

/* If no candidate is under the limit the first is used, so the limit is no guarantee. */
static tarn_host_id pick(const batch *self, const candidates *among, uint64_t bytes) {
    for (uint32_t i = 0; i < among->n && rebalances(self->context); i++) {
        if ((double)(self->tally.loads[among->ids[i]] + bytes) < self->limit_bytes)
            return among->ids[i];
    }
    return among->ids[0];
}

static tarn_host_id pick_hashed(const batch *self, const tarn_range *range) {
    tarn_context *context = self->context;
    int64_t n = context->arguments[rebalances(context) ? CANDIDATES : CACHE_REPLICAS].integer;
    candidates owners = hashed_workers(self, range, (uint32_t)n);
    return rebalances(context) ? pick(self, &owners, range->bytes)
                               : owners.ids[context->random(context, owners.n)];
}

static void assign(batch *self, tarn_range_id id, tarn_host_id worker) {
    self->tally.loads[worker] += tn_scan_range(self->scan, id)->bytes;
    self->context->assign(self->context, id, worker);
}

static void place_batch(tarn_context *context, const tarn_scan *scan, const tarn_range_id *ids,
                        size_t n) {
    batch self = {context, scan, .tally = tn_tally_start(context, scan)};
    uint64_t total = 0;
    for (size_t i = 0; i < n; i++)
        total += tn_scan_range(scan, ids[i])->bytes;
    uint64_t average = total / self.tally.workers.n + 1;
    self.limit_bytes = context->arguments[IMBALANCE].number * (double)average;

    for (size_t i = 0; i < n && context->arguments[FORCE_LOCAL].flag; i++) {
        const tarn_range *range = tn_scan_range(scan, ids[i]);
        candidates local = local_workers(&self, range);
        if (local.n > 0)
            assign(&self, ids[i], pick(&self, &local, range->bytes));
    }
    for (size_t i = 0; i < n; i++) {
        if (tn_range_is_waiting(context, ids[i]))
            assign(&self, ids[i], pick_hashed(&self, tn_scan_range(scan, ids[i])));
    }
    tn_tally_clear(&self.tally);
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    g_autofree tarn_range_id *order = g_memdup2(ids, n * sizeof *ids);
    for (size_t i = 0; i < n && context->arguments[SHUFFLE].flag; i++)
        tn_draw_into(context, order, i, n);
    size_t step = context->arguments[BATCH].integer ? (size_t)context->arguments[BATCH].integer : n;
    for (size_t first = 0; first < n; first += step)
        place_batch(context, scan, order + first, MIN(step, n - first));
}

static void on_start(tarn_context *context) {
    if (context->arguments[HASH].integer == BY_RING)
        context->state = tn_ring_new(context, (uint32_t)context->arguments[POINTS].integer,
                                     (uint32_t)context->arguments[PORT].integer);
}

static void on_stop(tarn_context *context) {
    tn_ring_free(context->state);
}

const tarn_scheduler tn_scheduler_starrocks = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "starrocks",
    .summary = "StarRocks today: consistent hashing for the data cache, ignoring replicas",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_ranges = on_ranges,
};
