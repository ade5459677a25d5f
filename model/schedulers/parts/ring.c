#include "model/schedulers/parts/ring.h"

#include "base/memory_limit.h"

#include <murmurhash.h>
#include <stdlib.h>
#include <string.h>

/* StarRocks' 256 for each host of the largest cluster. */
enum { MAX_POINTS = 256 * 1000 * 1000 };

typedef struct {
    int64_t hash;
    tarn_host_id host;
} point;

struct tn_ring {
    size_t n_points;
    point points[];
};

int64_t tn_ring_hash(const char *text, uint64_t suffix) {
    size_t length = strlen(text);
    g_autofree char *bytes = g_malloc(length + sizeof suffix);
    suffix = GUINT64_TO_LE(suffix);
    memcpy(mempcpy(bytes, text, length), &suffix, sizeof suffix);
    uint64_t hash[2];
    lmmh_x64_128(bytes, (unsigned)(length + sizeof suffix), 0, hash);
    return (int64_t)hash[0];
}

int64_t tn_ring_point(const char *address, uint32_t port, uint32_t index) {
    return tn_ring_hash(address, (uint64_t)index << 32 | port);
}

static int compare_points(const void *a, const void *b) {
    const point *left = a, *right = b;
    if (left->hash != right->hash)
        return left->hash < right->hash ? -1 : 1;
    return (left->host > right->host) - (left->host < right->host);
}

static bool check_size(double n_points, GError **error) {
    if (n_points > MAX_POINTS)
        return tn_fail(error, TN_ERROR_LIMIT, "a ring may have %d points, and this needs %.0f",
                       MAX_POINTS, n_points);
    return tn_memory_check(n_points * sizeof(point), "the ring", error);
}

tn_ring *tn_ring_new(tarn_context *context, uint32_t points_each, uint32_t port) {
    const tarn_cluster *cluster = context->cluster;
    g_autoptr(GError) error = NULL;
    if (!check_size((double)cluster->n_hosts * points_each, &error)) {
        context->fail(context, error->message);
        return NULL;
    }
    tn_ring *ring = g_malloc(sizeof *ring + sizeof(point) * cluster->n_hosts * points_each);
    ring->n_points = 0;
    for (tarn_host_id host = 0; host < cluster->n_hosts; host++) {
        const tarn_host *declared = &cluster->hosts[host];
        for (uint32_t i = 0; i < points_each && declared->slots > 0; i++)
            ring->points[ring->n_points++] =
                (point){tn_ring_point(declared->address, port, i), host};
    }
    qsort(ring->points, ring->n_points, sizeof(point), compare_points);
    return ring;
}

void tn_ring_free(tn_ring *ring) {
    g_free(ring);
}

static size_t first_at_or_after(const tn_ring *ring, int64_t hash) {
    size_t low = 0, high = ring->n_points;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ring->points[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t tn_ring_owners(const tn_ring *ring, tarn_context *context, const tarn_query *query,
                        int64_t hash, tarn_host_id *owners, uint32_t n) {
    n = MIN(n, context->workers(context, query).n);
    uint32_t n_found = 0;
    for (size_t at = first_at_or_after(ring, hash), left = ring->n_points; n_found < n && left > 0;
         at++, left--) {
        tarn_host_id host = ring->points[at % ring->n_points].host;
        bool is_new = context->can_serve(context, query, host);
        for (uint32_t i = 0; i < n_found; i++)
            is_new &= owners[i] != host;
        if (is_new)
            owners[n_found++] = host;
    }
    return n_found;
}
