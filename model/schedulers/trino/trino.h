/* model/schedulers/trino/trino.h: Trino's node selectors, and Presto's soft affinity. Splits are
 * placed in batches against live queues, and wait at the coordinator when no candidate has room.
 * Sources: UniformNodeSelector.java, TopologyAwareNodeSelector.java and NodeSchedulerConfig.java in
 * Trino; SimpleNodeSelector.java in Presto. */
#pragma once
#include "model/schedulers/parts/ring.h"
#include "model/schedulers/parts/wait_list.h"

/* The parameters, and the choices of the first two. */
enum {
    TN_TRINO_SELECTOR,
    TN_TRINO_POLICY,
    TN_TRINO_NODE_LIMIT,
    TN_TRINO_MIN_PENDING,
    TN_TRINO_MAX_PENDING,
    TN_TRINO_CANDIDATES,
    TN_TRINO_CACHE_HOSTS,
    TN_TRINO_SPLIT,
    TN_TRINO_BATCH
};
enum { TN_TRINO_UNIFORM, TN_TRINO_UNIFORM_2021, TN_TRINO_TOPOLOGY, TN_TRINO_SOFT_AFFINITY };
enum { TN_TRINO_BY_STAGE, TN_TRINO_BY_NODE };

/* Weights are in hundredths of a standard split. */
enum { TN_TRINO_STANDARD_WEIGHT = 100 };

/* One scan on one node. */
typedef struct {
    int64_t queued;
    double allowance; /* in weight; 0 until it is first needed */
    double adjusted_s;
    bool was_full;
} tn_trino_task;

typedef struct {
    tarn_scan *scan;
    tn_wait_list pending, later;
    tn_trino_task *tasks; /* by host */
    bool will_retry;
} tn_trino_stage;

typedef struct {
    uint8_t weight;
    bool is_queued;
} tn_trino_split;

typedef struct {
    int64_t *node_weights; /* by host */
    GArray *splits;        /* by range id */
    tn_ring *ring;         /* NULL without cache affinity */
} tn_trino;

static inline tn_trino_split *tn_trino_split_of(const tarn_context *context, tarn_range_id id) {
    return &g_array_index(((const tn_trino *)context->state)->splits, tn_trino_split, id);
}

/* selectors.c: chooses the worker of each placement, and counts its weight there. A split that
 * finds no room keeps TARN_NO_HOST. */
void tn_trino_plan_batch(tarn_context *context, tn_trino_stage *self, tarn_placement *batch,
                         size_t n);
