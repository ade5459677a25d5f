#include "engine/operators/operator.h"

bool tn_operator_check(const tn_operator_context *context, GError **error) {
    return (!atomic_load_explicit(context->is_cancelled, memory_order_relaxed) &&
            !atomic_load_explicit(&context->is_unneeded, memory_order_relaxed)) ||
           tn_fail(error, TN_ERROR_CANCELLED, "no more rows are needed");
}

tn_slot_list tn_operator_needed_slots(const tn_operator_context *context) {
    tn_slot_list slots = context->node->outputs;
    for (size_t i = 0; i < context->node->predicate.n; i++)
        tn_expr_add_slots(context->arena, context->node->predicate.items[i], &slots);
    return slots;
}

size_t *tn_slot_positions(tn_arena *arena, tn_slot_list slots, tn_slot_list columns) {
    size_t *positions = TN_NEW_ARRAY(arena, size_t, slots.n);
    for (size_t i = 0; i < slots.n; i++) {
        ptrdiff_t position = tn_slot_find(columns, slots.items[i]);
        g_assert(position >= 0);
        positions[i] = (size_t)position;
    }
    return positions;
}

tn_vector tn_null_vector(tn_arena *arena, tn_type type) {
    tn_vector vector = tn_vector_new(arena, type, TN_BATCH_ROWS);
    memset(vector.nulls, 1, TN_BATCH_ROWS);
    return vector;
}

static const struct {
    const char *name;
    tn_operator *(*make)(const tn_operator_context *context);
} kinds[] = {
    [TN_NODE_SCAN] = {"scan", NULL},
    [TN_NODE_VALUES] = {"values", tn_values_new},
    [TN_NODE_FILTER] = {"filter", NULL},
    [TN_NODE_PROJECT] = {"project", tn_project_new},
    [TN_NODE_JOIN] = {"hash join", tn_join_new},
    [TN_NODE_APPLY] = {"apply", NULL},
    [TN_NODE_AGGREGATE] = {"aggregate", tn_aggregate_new},
    [TN_NODE_REPEAT] = {"repeat", tn_repeat_new},
    [TN_NODE_WINDOW] = {"window", tn_window_new},
    [TN_NODE_SORT] = {"sort", tn_sort_new},
    [TN_NODE_LIMIT] = {"limit", tn_offset_new},
    [TN_NODE_SET] = {"union", tn_rename_new},
    [TN_NODE_ASSERT_ONE_ROW] = {"assert one row", tn_assert_one_row_new},
    [TN_NODE_WITH] = {"CTE store", tn_cte_store_new},
    [TN_NODE_CTE_SCAN] = {"CTE scan", tn_rename_new},
    [TN_NODE_EXCHANGE] = {"exchange", NULL},
};

const char *tn_operator_name(const tn_node *node) {
    bool is_nested_loop = node->kind == TN_NODE_JOIN && tn_join_count_hashed_keys(&node->join) == 0;
    return is_nested_loop ? "nested-loop join" : kinds[node->kind].name;
}

tn_operator *tn_operator_new(const tn_operator_context *context) {
    tn_node_kind kind = context->node->kind;
    g_assert(kind != TN_NODE_APPLY);
    return kinds[kind].make ? kinds[kind].make(context) : NULL;
}
