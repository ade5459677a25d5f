#include "engine/runtime/query_shape.h"

tn_query_shape tn_query_shape_of(tn_arena *arena, const tn_plan *plan, tn_host_list workers,
                                 bool uses_runtime_filters) {
    tn_query_shape shape = {
        .plan = plan, .workers = workers, .pipelines = tn_plan_pipelines(arena, plan)};
    for (size_t i = 0; uses_runtime_filters && i < plan->nodes.n; i++) {
        const tn_node *node = plan->nodes.items[i];
        for (size_t f = 0; node->kind == TN_NODE_SCAN && f < node->scan.runtime_filters.n; f++) {
            const tn_runtime_filter *filter = &node->scan.runtime_filters.items[f];
            while (shape.filters.n <= filter->id)
                TN_PUSH(arena, &shape.filters, NULL);
            const tn_runtime_filter *twin = shape.filters.items[filter->id];
            g_assert(!twin || (twin->join == filter->join && twin->key == filter->key));
            shape.filters.items[filter->id] = filter;
        }
    }
    return shape;
}

uint32_t tn_query_shape_width(const tn_query_shape *shape, uint32_t fragment) {
    return shape->plan->fragments.items[fragment].is_single ? 1 : (uint32_t)shape->workers.n;
}

tn_slot_list tn_result_slots(tn_arena *arena, const tn_plan *plan, bool wants_rows) {
    tn_slot_list slots = {0};
    for (size_t i = 0; wants_rows && i < plan->result.n; i++)
        TN_PUSH(arena, &slots, plan->result.items[i].slot);
    return slots;
}

/* Children are numbered before their parents, so a subtree's ids have no gaps. */
bool tn_node_is_within(const tn_node *node, const tn_node *top) {
    const tn_node *first = top;
    while (first->children.n > 0)
        first = first->children.items[0];
    return node->id >= first->id && node->id <= top->id;
}

bool tn_pipeline_passes(const tn_pipeline *pipeline, const tn_node *node) {
    for (size_t i = 0; i < pipeline->steps.n; i++) {
        if (pipeline->steps.items[i].node == node)
            return true;
    }
    return pipeline->source == node;
}
