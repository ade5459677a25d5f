/* model/optimizer/decorrelate/lift.c: the usual subquery reads the outer row only in WHERE, and
 * those conditions can become a join's. An equality passes an aggregate by becoming its key.
 * Source: Galindo-Legaria and Joshi, "Orthogonal Optimization of Subqueries and Aggregation",
 * SIGMOD 2001. */
#include "model/optimizer/decorrelate/correlation.h"

static bool reads_only_parameters(const tn_correlation *correlation, const tn_expr *expr) {
    bool only = expr->kind != TN_EXPR_COLUMN || tn_correlation_in_expr(correlation, expr);
    for (size_t i = 0; only && i < expr->args.n; i++)
        only = reads_only_parameters(correlation, expr->args.items[i]);
    return only;
}

/* Of "inner = outer", the inner operand's position. Otherwise -1. */
static int inner_operand(const tn_correlation *correlation, const tn_expr *condition) {
    if (condition->kind != TN_EXPR_COMPARE || (condition->comparison != TN_COMPARE_EQ &&
                                               condition->comparison != TN_COMPARE_NOT_DISTINCT))
        return -1;
    for (int side = 0; side < 2; side++) {
        if (!tn_correlation_in_expr(correlation, condition->args.items[side]) &&
            reads_only_parameters(correlation, condition->args.items[1 - side]))
            return side;
    }
    return -1;
}

static bool pass_aggregate(const tn_correlation *correlation, tn_expr_list conditions) {
    for (size_t i = 0; i < conditions.n; i++) {
        const tn_expr *condition = conditions.items[i];
        if (tn_correlation_in_expr(correlation, condition) &&
            !reads_only_parameters(correlation, condition) &&
            inner_operand(correlation, condition) < 0)
            return false;
    }
    return true;
}

static bool can_lift(const tn_correlation *correlation, const tn_node *node, bool is_aggregated) {
    if (!tn_correlation_in_tree(correlation, node))
        return true;
    tn_node *const *children = node->children.items;
    bool is_inner_join = node->kind == TN_NODE_JOIN && node->join.kind == TN_JOIN_INNER;
    if (is_inner_join || node->kind == TN_NODE_FILTER) {
        tn_expr_list conditions = is_inner_join ? node->join.conditions : node->predicate;
        return (!is_aggregated || pass_aggregate(correlation, conditions)) &&
               can_lift(correlation, children[0], is_aggregated) &&
               (!is_inner_join || can_lift(correlation, children[1], is_aggregated));
    }
    if (tn_correlation_in_node(correlation, node))
        return false;
    switch (node->kind) {
    case TN_NODE_JOIN:
        return !tn_join_drains_build(node->join.kind) &&
               !tn_correlation_in_tree(correlation, children[1]) &&
               can_lift(correlation, children[0], is_aggregated);
    case TN_NODE_PROJECT:
    case TN_NODE_SORT:
        return can_lift(correlation, children[0], is_aggregated);
    case TN_NODE_AGGREGATE:
        return node->aggregate.keys.n > 0 && can_lift(correlation, children[0], true);
    default:
        return false;
    }
}

bool tn_correlation_can_lift(const tn_correlation *correlation, const tn_node *node) {
    return can_lift(correlation, node, false);
}

bool tn_correlation_can_lift_total(const tn_correlation *correlation, const tn_node *aggregate) {
    return !tn_correlation_in_node(correlation, aggregate) &&
           can_lift(correlation, aggregate->children.items[0], true);
}

static void take_correlated(const tn_correlation *correlation, tn_expr_list *conditions,
                            tn_expr_list *taken) {
    tn_expr_list kept = {0};
    for (size_t i = 0; i < conditions->n; i++) {
        const tn_expr *condition = conditions->items[i];
        TN_PUSH(correlation->plan->arena,
                tn_correlation_in_expr(correlation, condition) ? taken : &kept, condition);
    }
    *conditions = kept;
}

/* Groups by the condition's inner operand too, and returns the condition on that key. */
static const tn_expr *add_key(const tn_correlation *correlation, tn_node *aggregate,
                              const tn_expr *condition) {
    if (reads_only_parameters(correlation, condition))
        return condition;
    tn_plan *plan = correlation->plan;
    tn_node **input = &aggregate->children.items[0];
    tn_expr_list operands =
        TN_EXPR_LIST(plan->arena, condition->args.items[0], condition->args.items[1]);
    const tn_expr **key = &operands.items[inner_operand(correlation, condition)];
    if ((*key)->kind != TN_EXPR_COLUMN || tn_slot_find((*input)->outputs, (*key)->slot) < 0) {
        tn_slot_info info = {.name = "expr", .type = (*key)->type, .nullable = true};
        tn_projection_list columns = {0};
        TN_PUSH(plan->arena, &columns, (tn_projection){tn_plan_add_slot(plan, info), *key});
        *input = tn_correlation_project(plan, *input, columns);
        *key = tn_plan_column(plan, columns.items[0].slot);
    }
    tn_expr_add_slots(plan->arena, *key, &aggregate->aggregate.keys);
    return tn_expr_with_args(plan->arena, condition, operands);
}

static void output_what_is_read(tn_arena *arena, tn_node *node, tn_expr_list conditions) {
    tn_slot_list read = {0}, yielded = tn_node_yielded_slots(arena, node);
    for (size_t i = 0; i < conditions.n; i++)
        tn_expr_add_slots(arena, conditions.items[i], &read);
    for (size_t i = 0; i < read.n; i++) {
        tn_slot slot = read.items[i];
        if (tn_slots_contain(yielded, slot) && !tn_slots_contain(node->outputs, slot))
            TN_PUSH(arena, &node->outputs, slot);
    }
}

tn_expr_list tn_correlation_lift(const tn_correlation *correlation, tn_node *node) {
    tn_arena *arena = correlation->plan->arena;
    tn_expr_list lifted = {0};
    if (!tn_correlation_in_tree(correlation, node))
        return lifted;
    for (size_t i = 0; i < node->children.n; i++)
        TN_PUSH_ALL(arena, &lifted, tn_correlation_lift(correlation, node->children.items[i]));
    for (size_t i = 0; node->kind == TN_NODE_AGGREGATE && i < lifted.n; i++)
        lifted.items[i] = add_key(correlation, node, lifted.items[i]);
    take_correlated(correlation,
                    node->kind == TN_NODE_JOIN ? &node->join.conditions : &node->predicate,
                    &lifted);
    output_what_is_read(arena, node, lifted);
    return lifted;
}
