#include "model/cluster/ranges.h"

#include "base/memory_limit.h"

#include <string.h>
#include <xxhash.h>

tn_locality tn_replica_locality(const tn_cluster *cluster, const tarn_replica *replica,
                                tarn_host_id worker) {
    if (!replica)
        return TN_LOCAL_REMOTE;
    if (replica->host == worker)
        return TN_LOCAL_HOST;
    bool same_rack = cluster->hosts[replica->host].rack == cluster->hosts[worker].rack;
    return same_rack ? TN_LOCAL_RACK : TN_LOCAL_REMOTE;
}

uint64_t tn_range_hash(const tarn_range *range) {
    return XXH64(range->path, strlen(range->path), range->offset);
}

uint32_t tn_range_disk(const tn_cluster *cluster, const tarn_range *range,
                       const tarn_replica *replica) {
    const tn_host *host = &cluster->hosts[replica->host];
    if (replica->disk != TARN_UNKNOWN_DISK)
        return host->first_disk + replica->disk;
    return host->first_disk + (uint32_t)(tn_range_hash(range) % host->disks);
}

/* By hand, because printf would take longer than placing the block. */
const char *tn_range_numbered_path(tn_arena *arena, const char *folder, uint64_t number) {
    size_t length = strlen(folder) + strlen("/0");
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    char *path = tn_arena_alloc_text(arena, length + 1);
    char *slash = g_stpcpy(path, folder);
    *slash = '/';
    path[length] = '\0';
    for (char *digit = path + length - 1; digit > slash; digit--, number /= 10)
        *digit = (char)('0' + number % 10);
    return path;
}

tarn_range tn_range_of_block(const char *path, uint64_t offset, const tn_block *block) {
    return (tarn_range){.path = path,
                        .offset = offset,
                        .bytes = block->bytes,
                        .replicas = block->replicas,
                        .n_replicas = block->n_replicas,
                        .data_pieces = block->data_pieces,
                        .storage =
                            block->data_pieces ? TARN_STORAGE_STRIPED : TARN_STORAGE_REPLICATED};
}

bool tn_ranges_check_count(double n, GError **error) {
    return n <= TN_MAX_RANGES ||
           tn_fail(error, TN_ERROR_LIMIT, "a run may have %d ranges, and this needs about %.15g",
                   TN_MAX_RANGES, n);
}

bool tn_range_list_reserve(tn_range_list *list, double n, GError **error) {
    double needed = (double)list->n + n;
    if (!tn_ranges_check_count(needed, error))
        return false;
    if (needed > (double)list->capacity) {
        if (!tn_memory_check(needed * TN_RANGE_RUN_BYTES, "the run", error))
            return false;
        list->capacity = MAX((size_t)needed, list->capacity + list->capacity / 2);
        list->items = g_renew(tarn_range, list->items, list->capacity);
    }
    return true;
}

bool tn_range_list_cut(tn_range_list *list, tarn_range whole, uint64_t split_bytes,
                       GError **error) {
    bool cut = split_bytes > 0 && whole.bytes > split_bytes;
    uint64_t n_pieces = cut ? (whole.bytes + split_bytes - 1) / split_bytes : 1;
    if (!tn_range_list_reserve(list, (double)n_pieces, error))
        return false;
    for (uint64_t i = 0; i < n_pieces; i++) {
        tarn_range piece = whole;
        if (cut) {
            piece.offset += i * split_bytes;
            piece.bytes = MIN(split_bytes, whole.bytes - i * split_bytes);
        }
        list->items[list->n++] = piece;
    }
    return true;
}
