/* engine/runtime/query_shape.h: what the driver and each worker work out alike from a plan. */
#pragma once
#include "model/plan/pipeline.h"
#include "tarn/scheduler.h"

typedef TN_LIST(tarn_host_id) tn_host_list;

typedef struct {
    const tn_plan *plan;
    tn_host_list workers; /* single fragments run on the first */
    tn_pipeline_list pipelines;
    TN_LIST(const tn_runtime_filter *) filters; /* by id; NULL for ids that are not in use */
} tn_query_shape;

tn_query_shape tn_query_shape_of(tn_arena *arena, const tn_plan *plan, tn_host_list workers,
                                 bool uses_runtime_filters);

/* The fragment runs on this many workers, which are the first ones. */
uint32_t tn_query_shape_width(const tn_query_shape *shape, uint32_t fragment);

static inline bool tn_query_shape_has_filter(const tn_query_shape *shape, uint32_t id) {
    return id < shape->filters.n && shape->filters.items[id];
}

/* The columns that workers send to the driver. */
tn_slot_list tn_result_slots(tn_arena *arena, const tn_plan *plan, bool wants_rows);

/* Whether `node` is `top` or lies below it. */
bool tn_node_is_within(const tn_node *node, const tn_node *top);
/* Whether the pipeline's rows come out of the node. */
bool tn_pipeline_passes(const tn_pipeline *pipeline, const tn_node *node);

static inline bool tn_node_shuffles(const tn_node *node) {
    return node->kind == TN_NODE_EXCHANGE && node->exchange.kind == TN_EXCHANGE_SHUFFLE;
}

static inline tn_type tn_runtime_filter_type(const tn_runtime_filter *filter) {
    return filter->join->join.keys.items[filter->key].right->type;
}
