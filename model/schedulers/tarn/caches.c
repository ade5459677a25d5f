/* model/schedulers/tarn/caches.c: what each worker's cache should hold, judging by what was sent
 * to it. It assumes that the least recently used bytes go first; reports correct it. */
#include "model/schedulers/parts/ring.h"
#include "model/schedulers/tarn/planner.h"

#include <math.h>

/* Ranges that no cache holds are remembered too, up to this many. */
enum { MAX_UNCACHED = 1 << 20 };

typedef struct {
    int64_t hash; /* first, since the table hashes what its members start with */
    GSList *copies;
    double wanted_s, wanted_before_s; /* when the last two scans that read it arrived */
    int32_t n_waiting;                /* scans that have yet to place it */
} known_range;

typedef struct {
    GList link; /* in its cache's order of use */
    known_range *range;
    tarn_host_id worker;
    double bytes, ready_s;
} cached_copy;

typedef struct {
    GQueue copies; /* least recently used first */
    double free_bytes;
} cache;

struct tn_cache_map {
    const tarn_cluster *cluster;
    cache *by_host;
    GHashTable *ranges; /* known_range */
    size_t forget_at;
};

static void free_known(void *member) {
    g_slist_free_full(((known_range *)member)->copies, g_free);
    g_free(member);
}

tn_cache_map *tn_caches_new(const tarn_cluster *cluster) {
    tn_cache_map *self = g_new(tn_cache_map, 1);
    *self = (tn_cache_map){cluster, g_new0(cache, cluster->n_hosts),
                           g_hash_table_new_full(g_int64_hash, g_int64_equal, free_known, NULL),
                           .forget_at = MAX_UNCACHED};
    for (tarn_host_id host = 0; host < cluster->n_hosts; host++)
        self->by_host[host].free_bytes = cluster->hosts[host].cache_bytes;
    return self;
}

void tn_caches_free(tn_cache_map *caches) {
    if (!caches)
        return;
    g_hash_table_unref(caches->ranges);
    g_free(caches->by_host);
    g_free(caches);
}

static known_range *find(const tn_cache_map *self, const tarn_range *range) {
    int64_t hash = tn_ring_hash(range->path, range->offset);
    return g_hash_table_lookup(self->ranges, &hash);
}

static gboolean is_uncached(void *member, G_GNUC_UNUSED void *same, G_GNUC_UNUSED void *unused) {
    const known_range *known = member;
    return !known->copies && known->n_waiting == 0;
}

static known_range *find_or_add(tn_cache_map *self, const tarn_range *range) {
    known_range *known = find(self, range);
    if (known)
        return known;
    if (g_hash_table_size(self->ranges) >= self->forget_at) {
        g_hash_table_foreach_remove(self->ranges, is_uncached, NULL);
        self->forget_at = g_hash_table_size(self->ranges) + MAX_UNCACHED;
    }
    known = g_new(known_range, 1);
    *known = (known_range){tn_ring_hash(range->path, range->offset), NULL, -INFINITY, -INFINITY, 0};
    g_hash_table_add(self->ranges, known);
    return known;
}

static cached_copy *copy_on(const known_range *known, tarn_host_id worker) {
    for (GSList *at = known ? known->copies : NULL; at; at = at->next) {
        if (((cached_copy *)at->data)->worker == worker)
            return at->data;
    }
    return NULL;
}

uint32_t tn_caches_holders(const tn_cache_map *caches, const tarn_range *range,
                           tarn_host_id *holders, uint32_t n) {
    const known_range *known = find(caches, range);
    uint32_t n_found = 0;
    for (GSList *at = known ? known->copies : NULL; at && n_found < n; at = at->next)
        holders[n_found++] = ((const cached_copy *)at->data)->worker;
    return n_found;
}

double tn_caches_ready_s(const tn_cache_map *caches, const tarn_range *range, tarn_host_id worker) {
    const cached_copy *copy = copy_on(find(caches, range), worker);
    return copy ? copy->ready_s : INFINITY;
}

void tn_caches_want(tn_cache_map *caches, const tarn_range *range, double now) {
    known_range *known = find_or_add(caches, range);
    known->wanted_before_s = known->wanted_s;
    known->wanted_s = now;
}

void tn_caches_count_waiting(tn_cache_map *caches, const tarn_range *range, int change) {
    find_or_add(caches, range)->n_waiting += change;
}

static void evict(tn_cache_map *self, cached_copy *copy) {
    cache *from = &self->by_host[copy->worker];
    g_queue_unlink(&from->copies, &copy->link);
    from->free_bytes += copy->bytes;
    copy->range->copies = g_slist_remove(copy->range->copies, copy);
    g_free(copy);
}

/* Under plain LRU a scan that is larger than the caches evicts each range just before its next
 * use. So a range may displace only what was last wanted before its own previous use; a new one,
 * only what no scan has wanted since it arrived. A first copy may displace a second one, but not
 * the reverse while both are in use. What a scan still waits for is worth more than what
 * none does. */
static bool is_worth_more(const known_range *known, double wanted_s, const known_range *victim) {
    if (!known->copies && victim->copies->next)
        return true;
    if (known->copies && !victim->copies->next && victim->wanted_s >= known->wanted_before_s)
        return false;
    if (victim->n_waiting > 0 || known->n_waiting > 1)
        return victim->n_waiting == 0;
    return victim->wanted_s < (isinf(known->wanted_before_s) ? wanted_s : known->wanted_before_s);
}

bool tn_caches_use(tn_cache_map *caches, const tarn_range *range, tarn_host_id worker, double bytes,
                   double wanted_s, double ready_s, bool is_choosy) {
    cache *into = &caches->by_host[worker];
    if (bytes > caches->cluster->hosts[worker].cache_bytes || bytes <= 0)
        return true;
    known_range *known = find_or_add(caches, range);
    cached_copy *copy = copy_on(known, worker);
    ready_s = copy ? MIN(copy->ready_s, ready_s) : ready_s;
    if (copy)
        evict(caches, copy);
    else if (is_choosy && bytes > into->free_bytes && into->copies.head &&
             !is_worth_more(known, wanted_s, ((cached_copy *)into->copies.head->data)->range))
        return false;
    while (bytes > into->free_bytes && into->copies.head)
        evict(caches, into->copies.head->data);
    copy = g_new(cached_copy, 1);
    *copy = (cached_copy){{.data = copy}, known, worker, bytes, ready_s};
    g_queue_push_tail_link(&into->copies, &copy->link);
    into->free_bytes -= bytes;
    known->copies = g_slist_prepend(known->copies, copy);
    return true;
}

void tn_caches_forget_range(tn_cache_map *caches, int64_t key, tarn_host_id worker) {
    cached_copy *copy = copy_on(g_hash_table_lookup(caches->ranges, &key), worker);
    if (copy)
        evict(caches, copy);
}

void tn_caches_forget_worker(tn_cache_map *caches, tarn_host_id worker) {
    while (caches->by_host[worker].copies.head)
        evict(caches, caches->by_host[worker].copies.head->data);
}
