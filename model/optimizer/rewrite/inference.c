/* From a = b and a filter on a follows the same filter on b. */
#include "model/optimizer/rewrite/rewrite.h"

/* Whether the filter only compares one bare column with constants. Such a filter cannot fail, and
 * cannot tell equal values apart as a cast of -0 can. `slot` starts as 0. */
static bool compares_one_column(const tn_expr *expr, tn_slot *slot) {
    switch (expr->kind) {
    case TN_EXPR_COLUMN:
        *slot = *slot ? *slot : expr->slot;
        return *slot == expr->slot;
    case TN_EXPR_CALL:
        if (!g_str_equal(tn_expr_call_name(expr), "like"))
            return false;
        break;
    case TN_EXPR_CAST:
    case TN_EXPR_CASE:
    case TN_EXPR_IS_NULL:
        return false;
    default:
        break;
    }
    for (size_t i = 0; i < expr->args.n; i++) {
        if (!compares_one_column(expr->args.items[i], slot))
            return false;
    }
    return true;
}

/* The column of a filter that may be copied, or 0. */
static tn_slot filtered_column(const tn_expr *conjunct) {
    tn_slot slot = 0;
    return conjunct->kind != TN_EXPR_COLUMN && compares_one_column(conjunct, &slot) ? slot : 0;
}

static void add_facts(tn_arena *arena, tn_expr_list conjuncts, tn_expr_list *facts) {
    for (size_t i = 0; i < conjuncts.n; i++) {
        if (filtered_column(conjuncts.items[i]))
            TN_PUSH(arena, facts, conjuncts.items[i]);
    }
}

/* Adds filters that every row of the node has passed. */
static void add_facts_beneath(tn_arena *arena, const tn_node *node, tn_expr_list *facts) {
    add_facts(arena, node->predicate, facts);
    switch (node->kind) {
    case TN_NODE_JOIN:
        if (node->join.kind != TN_JOIN_FULL)
            add_facts_beneath(arena, node->children.items[0], facts);
        if (node->join.kind == TN_JOIN_INNER) {
            add_facts(arena, node->join.conditions, facts);
            add_facts_beneath(arena, node->children.items[1], facts);
        }
        break;
    case TN_NODE_FILTER:
    case TN_NODE_PROJECT:
    case TN_NODE_AGGREGATE:
    case TN_NODE_WINDOW:
    case TN_NODE_SORT:
    case TN_NODE_LIMIT:
        add_facts_beneath(arena, node->children.items[0], facts);
        break;
    default:
        break;
    }
}

static const tn_expr *copy_to(const tn_plan *plan, const tn_expr *fact, tn_slot from, tn_slot to) {
    const tn_expr *column = tn_plan_column(plan, to);
    const tn_expr *copy = tn_expr_substitute(
        plan->arena, fact, (tn_slot_list){.items = &from, .n = 1}, TN_EXPRS(column));
    return tn_expr_with_origin(plan->arena, copy,
                               fact->origin == TN_CONJUNCT_WRITTEN ? TN_CONJUNCT_IMPLIED_BY_JOIN
                                                                   : fact->origin);
}

tn_expr_list tn_rewrite_infer(const tn_optimizer *optimizer, const tn_node *join,
                              tn_expr_list conjuncts) {
    tn_arena *arena = optimizer->arena;
    tn_expr_list facts = {0};
    if (!tn_optimizer_uses(optimizer, TN_RULE_PREDICATE_INFERENCE))
        return facts;
    add_facts(arena, conjuncts, &facts);
    add_facts_beneath(arena, join->children.items[0], &facts);
    add_facts_beneath(arena, join->children.items[1], &facts);
    if (facts.n == 0)
        return facts;

    tn_slot_classes classes = tn_slot_classes_of(optimizer->plan, conjuncts);
    tn_conjunct_set known = tn_conjunct_set_of(arena, facts);
    /* Each join of a chain does this anew. */
    size_t budget = TN_MAX_COPIED_TERMS / tn_node_count(join);
    for (size_t i = 0; i < facts.n; i++) {
        tn_slot from = filtered_column(facts.items[i]);
        for (size_t k = 0; k < classes.members.n; k++) {
            tn_slot to = classes.members.items[k];
            if (to == from || tn_slot_class(&classes, to) != tn_slot_class(&classes, from))
                continue;
            if (tn_expr_spend_terms(facts.items[i], &budget))
                tn_conjunct_set_add(arena, &known,
                                    copy_to(optimizer->plan, facts.items[i], from, to));
        }
    }
    return (tn_expr_list){.items = known.list.items + facts.n, .n = known.list.n - facts.n};
}
