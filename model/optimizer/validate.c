#include "model/optimizer/validate.h"

#include "model/optimizer/exprs.h"
#include "model/optimizer/search/distribution.h"
#include "model/plan/tree.h"
#include "model/plan/walk.h"

/* Each check returns what is wrong, or NULL. */

typedef struct {
    const tn_plan *plan;
    bool is_mistyped;
} type_check;

static void check_expr_types(void *context, const tn_expr *expr) {
    type_check *check = context;
    if (expr->kind == TN_EXPR_COLUMN)
        check->is_mistyped |=
            !tn_type_equal(expr->type, tn_plan_slot_type(check->plan, expr->slot));
    for (size_t i = 0; i < expr->args.n; i++) {
        if (expr->kind == TN_EXPR_COMPARE || expr->kind == TN_EXPR_IN)
            check->is_mistyped |=
                !tn_type_equal(expr->args.items[i]->type, expr->args.items[0]->type);
        check_expr_types(check, expr->args.items[i]);
    }
}

static bool same_types(const tn_plan *plan, tn_slot_list a, tn_slot_list b) {
    for (size_t i = 0; a.n == b.n && i < a.n; i++) {
        if (!tn_type_equal(tn_plan_slot_type(plan, a.items[i]),
                           tn_plan_slot_type(plan, b.items[i])))
            return false;
    }
    return a.n == b.n;
}

static const char *check_types(const tn_plan *plan, const tn_node *node) {
    type_check check = {plan, false};
    tn_node_visit_exprs(node, check_expr_types, &check);
    for (size_t i = 0; node->kind == TN_NODE_JOIN && i < node->join.keys.n; i++)
        check.is_mistyped |= !tn_type_equal(node->join.keys.items[i].left->type,
                                            node->join.keys.items[i].right->type);
    for (size_t i = 0; node->kind == TN_NODE_PROJECT && i < node->project.columns.n; i++) {
        const tn_projection *column = &node->project.columns.items[i];
        check.is_mistyped |=
            !tn_type_equal(column->expr->type, tn_plan_slot_type(plan, column->slot));
    }
    for (size_t i = 0; node->kind == TN_NODE_SET && i < node->set.inputs.n; i++)
        check.is_mistyped |= !same_types(plan, node->set.slots, node->set.inputs.items[i]);
    if (node->kind == TN_NODE_CTE_SCAN)
        check.is_mistyped |= !same_types(plan, node->cte_scan.slots, node->cte_scan.sources);
    return check.is_mistyped ? "types disagree" : NULL;
}

static bool all_among(tn_arena *arena, tn_slot_list slots, tn_slot_list others) {
    return tn_slots_among(arena, slots, others).n == slots.n;
}

static const char *check_slots(tn_arena *arena, const tn_node *node) {
    tn_slot_list read = {0}, inputs = {0}, used = {0};
    tn_node_add_read_slots(arena, node, &read);
    for (size_t i = 0; i < node->children.n; i++)
        TN_PUSH_ALL(arena, &inputs, node->children.items[i]->outputs);
    if (!all_among(arena, read, inputs))
        return "it reads a slot that no child passes on";
    for (size_t i = 0; i < node->outputs.n; i++)
        tn_slots_add(arena, &used, node->outputs.items[i]);
    if (used.n != node->outputs.n)
        return "it passes on a slot twice";
    for (size_t i = 0; i < node->predicate.n; i++)
        tn_expr_add_slots(arena, node->predicate.items[i], &used);
    if (!all_among(arena, used, tn_node_yielded_slots(arena, node)))
        return "its outputs or predicate name a slot that it does not yield";
    for (size_t i = 0; node->kind == TN_NODE_JOIN && i < node->join.keys.n; i++) {
        if (!tn_expr_reads_only(node->join.keys.items[i].left, node->children.items[0]->outputs) ||
            !tn_expr_reads_only(node->join.keys.items[i].right, node->children.items[1]->outputs))
            return "a key reads the wrong side";
    }
    return NULL;
}

static const char *check_cte_scan(tn_arena *arena, const tn_plan *plan, const tn_cte_scan *scan) {
    const tn_node *definition = NULL;
    for (size_t i = 0; i < plan->nodes.n; i++) {
        const tn_node *node = plan->nodes.items[i];
        if (node->kind != TN_NODE_WITH || node->with.id != scan->id)
            continue;
        if (definition)
            return "its CTE is defined twice";
        definition = node->children.items[0];
    }
    return definition && all_among(arena, scan->sources, definition->outputs)
               ? NULL
               : "no CTE has its columns";
}

/* Whether the side's rows are hashed, with that expression as the key at that position. */
static bool is_hashed_on(const tn_node *side, size_t position, const tn_expr *expr) {
    if (side->kind == TN_NODE_EXCHANGE)
        return position < side->exchange.keys.n &&
               tn_expr_equal(side->exchange.keys.items[position], expr);
    tn_distribution rows = tn_distribution_of_plan(side);
    return position < rows.n_keys && tn_distribution_has_name(&rows, position, expr);
}

static size_t n_hash_keys(const tn_node *side) {
    return side->kind == TN_NODE_EXCHANGE ? side->exchange.keys.n
                                          : tn_distribution_of_plan(side).n_keys;
}

static bool are_hashed_alike(const tn_node *node) {
    const tn_node *probe = node->children.items[0], *build = node->children.items[1];
    size_t n = n_hash_keys(probe);
    for (size_t position = 0; position < n; position++) {
        bool is_a_key = false;
        for (size_t i = 0; i < node->join.keys.n; i++)
            is_a_key |= is_hashed_on(probe, position, node->join.keys.items[i].left) &&
                        is_hashed_on(build, position, node->join.keys.items[i].right);
        if (!is_a_key)
            return false;
    }
    return n > 0 && n == n_hash_keys(build);
}

static const char *check_join_inputs(const tn_node *node) {
    tn_distribution probe = tn_distribution_of_plan(node->children.items[0]);
    tn_distribution build = tn_distribution_of_plan(node->children.items[1]);
    if (probe.kind == TN_SPREAD_ON_FIRST && build.kind == TN_SPREAD_ON_FIRST)
        return NULL;
    if (node->join.distribution == TN_JOIN_SHUFFLE)
        return are_hashed_alike(node) ? NULL : "its sides are not hashed on the same keys";
    if (tn_join_drains_build(node->join.kind))
        return "every worker would emit the broadcast rows";
    return build.kind == TN_SPREAD_TO_ALL ? NULL : "its build side is not broadcast";
}

static const char *check_distribution(const tn_plan *plan, const tn_node *node) {
    tn_slot_list keys = {0};
    if (node->kind == TN_NODE_JOIN)
        return check_join_inputs(node);
    if (node->kind == TN_NODE_AGGREGATE && node->aggregate.phase != TN_PHASE_PARTIAL)
        keys = node->aggregate.keys;
    else if (node->kind == TN_NODE_WINDOW)
        keys = node->window.partition;
    else if (node->kind != TN_NODE_LIMIT && node->kind != TN_NODE_ASSERT_ONE_ROW &&
             (node->kind != TN_NODE_SORT || node->sort.phase == TN_PHASE_PARTIAL))
        return NULL;
    const tn_node *child = node->children.items[0];
    tn_expr_list columns = tn_slots_to_columns(plan, keys);
    tn_distribution input = tn_distribution_of_plan(child);
    bool is_shuffled_on_keys = child->kind == TN_NODE_EXCHANGE && child->exchange.keys.n > 0;
    for (size_t i = 0; is_shuffled_on_keys && i < child->exchange.keys.n; i++)
        is_shuffled_on_keys = tn_conjuncts_contain(columns, child->exchange.keys.items[i]);
    return is_shuffled_on_keys || tn_distribution_groups(&input, columns)
               ? NULL
               : "rows that it needs together are on several workers";
}

static const char *check_node(tn_arena *arena, const tn_plan *plan, const tn_node *node,
                              bool is_distributed) {
    if (node->kind == TN_NODE_APPLY ||
        (node->kind == TN_NODE_SET && node->set.operation != TN_SET_UNION_ALL))
        return "it is not physical";
    if (!node->estimate || !(node->rows >= 1))
        return "it has no estimate";
    if (!is_distributed && node->kind == TN_NODE_EXCHANGE)
        return "one worker needs no exchange";
    const char *fault = check_slots(arena, node);
    if (!fault)
        fault = check_types(plan, node);
    if (!fault && node->kind == TN_NODE_CTE_SCAN)
        fault = check_cte_scan(arena, plan, &node->cte_scan);
    return fault || !is_distributed ? fault : check_distribution(plan, node);
}

bool tn_plan_validate(const tn_plan *plan, size_t n_workers, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    for (size_t id = 0; id < plan->nodes.n; id++) {
        const tn_node *node = plan->nodes.items[id];
        const char *fault =
            node->id == id ? check_node(arena, plan, node, n_workers > 1) : "it has two parents";
        if (fault)
            return tn_fail(error, TN_ERROR_RUN, "invalid plan: node %zu: %s", id, fault);
    }
    for (size_t i = 0; i < plan->result.n; i++) {
        if (!tn_slots_contain(plan->root->outputs, plan->result.items[i].slot))
            return tn_fail(error, TN_ERROR_RUN, "invalid plan: result column %zu is missing",
                           i + 1);
    }
    return n_workers <= 1 || tn_distribution_of_plan(plan->root).kind == TN_SPREAD_ON_FIRST ||
           tn_fail(error, TN_ERROR_RUN, "invalid plan: the result is not on the first worker");
}
