/* model/cluster/ranges.h: scan ranges, the units that schedulers place. */
#pragma once
#include "model/cluster/layout.h"

typedef enum { TN_LOCAL_HOST, TN_LOCAL_RACK, TN_LOCAL_REMOTE, TN_N_LOCALITIES } tn_locality;

/* A NULL replica stands for the object store. */
tn_locality tn_replica_locality(const tn_cluster *cluster, const tarn_replica *replica,
                                tarn_host_id worker);

/* The cluster's number for the disk that serves the replica. An unknown disk is picked by a hash
 * of the range, so that every run agrees on it. */
uint32_t tn_range_disk(const tn_cluster *cluster, const tarn_range *range,
                       const tarn_replica *replica);

/* Equal for ranges of the same path and offset. */
uint64_t tn_range_hash(const tarn_range *range);

/* FOLDER/NUMBER. */
const char *tn_range_numbered_path(tn_arena *arena, const char *folder, uint64_t number);

/* Shares the block's replicas. */
tarn_range tn_range_of_block(const char *path, uint64_t offset, const tn_block *block);

/* Grows by g_realloc, because an arena would keep every outgrown copy. Free items with g_free. */
typedef struct {
    tarn_range *items;
    size_t n, capacity;
} tn_range_list;

enum { TN_MAX_RANGES = 100 * 1000 * 1000 };
/* The least memory that a range takes while its scan runs. */
enum { TN_RANGE_RUN_BYTES = 80 };

/* Fails if n ranges are more than a run may have. */
bool tn_ranges_check_count(double n, GError **error);
/* Makes room for n more, within TN_MAX_RANGES. */
bool tn_range_list_reserve(tn_range_list *list, double n, GError **error);
/* Appends `whole` cut into pieces of split_bytes and a shorter rest; uncut if that is 0. */
bool tn_range_list_cut(tn_range_list *list, tarn_range whole, uint64_t split_bytes, GError **error);
