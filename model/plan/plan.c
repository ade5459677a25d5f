#include "model/plan/plan.h"

tn_plan *tn_plan_new(void) {
    tn_arena *arena = tn_arena_new();
    tn_plan *plan = TN_NEW(arena, tn_plan);
    plan->arena = arena;
    tn_plan_add_slot(plan, (tn_slot_info){.name = ""});
    return plan;
}

void tn_plan_free(tn_plan *plan) {
    if (plan)
        tn_arena_free(plan->arena);
}

tn_slot tn_plan_add_slot(tn_plan *plan, tn_slot_info info) {
    TN_PUSH(plan->arena, &plan->slots, info);
    return (tn_slot)(plan->slots.n - 1);
}

tn_type tn_plan_slot_type(const tn_plan *plan, tn_slot slot) {
    g_assert(slot > 0 && slot < plan->slots.n);
    return plan->slots.items[slot].type;
}

const tn_expr *tn_plan_column(const tn_plan *plan, tn_slot slot) {
    return tn_expr_column(plan->arena, slot, tn_plan_slot_type(plan, slot));
}

tn_node *tn_node_new(tn_plan *plan, tn_node_kind kind, tn_node *left, tn_node *right) {
    tn_node *node = TN_NEW(plan->arena, tn_node);
    node->kind = kind;
    node->limit = TN_NO_LIMIT;
    if (left)
        TN_PUSH(plan->arena, &node->children, left);
    if (right)
        TN_PUSH(plan->arena, &node->children, right);
    return node;
}

size_t tn_join_count_hashed_keys(const tn_join *join) {
    const tn_expr *test = join->test;
    return join->keys.n +
           (test && test->kind == TN_EXPR_COMPARE && test->comparison == TN_COMPARE_EQ);
}

tn_join_kind tn_join_mirror(tn_join_kind kind) {
    static const tn_join_kind mirrors[] = {
        [TN_JOIN_INNER] = TN_JOIN_INNER,          [TN_JOIN_FULL] = TN_JOIN_FULL,
        [TN_JOIN_LEFT] = TN_JOIN_RIGHT,           [TN_JOIN_RIGHT] = TN_JOIN_LEFT,
        [TN_JOIN_LEFT_SEMI] = TN_JOIN_RIGHT_SEMI, [TN_JOIN_RIGHT_SEMI] = TN_JOIN_LEFT_SEMI,
        [TN_JOIN_LEFT_ANTI] = TN_JOIN_RIGHT_ANTI, [TN_JOIN_RIGHT_ANTI] = TN_JOIN_LEFT_ANTI,
    };
    g_assert(kind < G_N_ELEMENTS(mirrors));
    return mirrors[kind];
}

bool tn_join_outputs_left(tn_join_kind kind) {
    return kind != TN_JOIN_RIGHT_SEMI && kind != TN_JOIN_RIGHT_ANTI;
}

bool tn_join_outputs_right(tn_join_kind kind) {
    return kind == TN_JOIN_INNER || kind == TN_JOIN_LEFT || tn_join_drains_build(kind);
}

bool tn_join_drains_build(tn_join_kind kind) {
    return kind == TN_JOIN_RIGHT || kind == TN_JOIN_FULL || !tn_join_outputs_left(kind);
}

static tn_slot_list join_slots(tn_arena *arena, const tn_node *node) {
    tn_slot_list slots = {0};
    if (tn_join_outputs_left(node->join.kind))
        slots = node->children.items[0]->outputs;
    if (tn_join_outputs_right(node->join.kind))
        TN_PUSH_ALL(arena, &slots, node->children.items[1]->outputs);
    if (node->join.kind == TN_JOIN_MARK)
        TN_PUSH(arena, &slots, node->join.mark);
    return slots;
}

static tn_slot_list aggregate_slots(tn_arena *arena, const tn_aggregate *aggregate) {
    tn_slot_list slots = aggregate->keys;
    for (size_t i = 0; i < aggregate->columns.n; i++) {
        if (aggregate->phase == TN_PHASE_PARTIAL)
            TN_PUSH_ALL(arena, &slots, aggregate->columns.items[i].states);
        else
            TN_PUSH(arena, &slots, aggregate->columns.items[i].slot);
    }
    return slots;
}

/* For the operators that pass on their first child's columns, and perhaps add some. */
static tn_slot_list extended_slots(tn_arena *arena, const tn_node *node) {
    tn_slot_list slots = node->children.items[0]->outputs;
    if (node->kind == TN_NODE_PROJECT) {
        for (size_t i = 0; i < node->project.columns.n; i++)
            TN_PUSH(arena, &slots, node->project.columns.items[i].slot);
    } else if (node->kind == TN_NODE_WINDOW) {
        for (size_t i = 0; i < node->window.columns.n; i++)
            TN_PUSH(arena, &slots, node->window.columns.items[i].slot);
    } else if (node->kind == TN_NODE_REPEAT) {
        TN_PUSH_ALL(arena, &slots, node->repeat.slots);
    } else if (node->kind == TN_NODE_APPLY && node->apply.kind == TN_APPLY_LATERAL) {
        TN_PUSH_ALL(arena, &slots, node->children.items[1]->outputs);
    } else if (node->kind == TN_NODE_APPLY) {
        TN_PUSH(arena, &slots, node->apply.result);
    }
    return slots;
}

tn_slot_list tn_node_yielded_slots(tn_arena *arena, const tn_node *node) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        return node->scan.slots;
    case TN_NODE_VALUES:
        return node->values.slots;
    case TN_NODE_CTE_SCAN:
        return node->cte_scan.slots;
    case TN_NODE_SET:
        return node->set.slots;
    case TN_NODE_WITH:
        return node->children.items[1]->outputs;
    case TN_NODE_JOIN:
        return join_slots(arena, node);
    case TN_NODE_AGGREGATE:
        return aggregate_slots(arena, &node->aggregate);
    default:
        return extended_slots(arena, node);
    }
}

tn_scan_request tn_node_scan_request(const tn_node *scan) {
    return (tn_scan_request){.table = scan->scan.table,
                             .columns = scan->scan.columns,
                             .slots = scan->scan.slots,
                             .predicate = scan->predicate};
}

const tn_node *tn_plan_cte_definition(const tn_plan *plan, const tn_node *cte_scan) {
    for (size_t i = 0; i < plan->nodes.n; i++) {
        const tn_node *node = plan->nodes.items[i];
        if (node->kind == TN_NODE_WITH && node->with.id == cte_scan->cte_scan.id)
            return node;
    }
    g_assert_not_reached();
}

bool tn_node_is_broadcast(const tn_node *node) {
    return node->kind == TN_NODE_EXCHANGE && node->exchange.kind == TN_EXCHANGE_BROADCAST;
}

bool tn_node_is_partial_aggregate(const tn_node *node) {
    return node->kind == TN_NODE_AGGREGATE && node->aggregate.phase == TN_PHASE_PARTIAL;
}

const char *tn_scan_name(const tn_scan *scan) {
    return scan->alias ? scan->alias : scan->table->name;
}
