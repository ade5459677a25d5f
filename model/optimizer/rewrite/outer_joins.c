/* An outer join need not pad a side with NULLs if something above drops the rows that have them.
 * Source: Galindo-Legaria and Rosenthal, "Outerjoin simplification and reordering", TODS 1997. */
#include "model/optimizer/rewrite/rewrite.h"

/* Adds the slots in which a NULL makes the expression NULL. */
static void add_strict(tn_arena *arena, const tn_expr *expr, tn_slot_list *slots) {
    size_t n_strict = 0;
    if (expr->kind == TN_EXPR_COLUMN)
        tn_slots_add(arena, slots, expr->slot);
    else if (expr->kind == TN_EXPR_CAST || expr->kind == TN_EXPR_NOT || expr->kind == TN_EXPR_IN)
        n_strict = 1;
    else if (expr->kind == TN_EXPR_COMPARE && expr->comparison != TN_COMPARE_NOT_DISTINCT)
        n_strict = 2;
    else if (expr->kind == TN_EXPR_CALL && tn_expr_call_is_strict(expr))
        n_strict = expr->args.n;
    for (size_t i = 0; i < n_strict; i++)
        add_strict(arena, expr->args.items[i], slots);
}

static void add_rejected(tn_arena *arena, tn_expr_list conjuncts, tn_slot_list *slots);

static void add_rejected_by_or(tn_arena *arena, const tn_expr *any, tn_slot_list *slots) {
    tn_slot_list common = {0};
    for (size_t i = 0; i < any->args.n && (i == 0 || common.n > 0); i++) {
        tn_slot_list branch = {0};
        add_rejected(arena, tn_conjuncts_of(arena, any->args.items[i]), &branch);
        common = i == 0 ? branch : tn_slots_among(arena, common, branch);
    }
    for (size_t i = 0; i < common.n; i++)
        tn_slots_add(arena, slots, common.items[i]);
}

/* Adds the slots in which a NULL keeps some conjunct from being true. */
static void add_rejected(tn_arena *arena, tn_expr_list conjuncts, tn_slot_list *slots) {
    for (size_t i = 0; i < conjuncts.n; i++) {
        const tn_expr *expr = conjuncts.items[i];
        if (expr->kind == TN_EXPR_OR)
            add_rejected_by_or(arena, expr, slots);
        else if (tn_expr_is_not_null_test(expr))
            add_strict(arena, expr->args.items[0]->args.items[0], slots);
        else
            add_strict(arena, expr, slots);
    }
}

static void reduce(tn_arena *arena, tn_node *node, tn_slot_list rejected);

static void reduce_join(tn_arena *arena, tn_node *node, tn_slot_list rejected) {
    tn_join *join = &node->join;
    if (join->kind == TN_JOIN_FULL) {
        if (tn_slots_among(arena, rejected, node->children.items[0]->outputs).n > 0) {
            join->kind = TN_JOIN_LEFT;
        } else if (tn_slots_among(arena, rejected, node->children.items[1]->outputs).n > 0) {
            tn_rewrite_commute(arena, node);
            join->kind = TN_JOIN_LEFT;
        }
    }
    tn_node *left = node->children.items[0], *right = node->children.items[1];
    if (join->kind == TN_JOIN_LEFT && tn_slots_among(arena, rejected, right->outputs).n > 0)
        join->kind = TN_JOIN_INNER;

    tn_slot_list unmatched = rejected;
    if (join->kind != TN_JOIN_FULL)
        add_rejected(arena, join->conditions, &unmatched);
    bool drops_unmatched_left = join->kind == TN_JOIN_INNER || join->kind == TN_JOIN_LEFT_SEMI;
    reduce(arena, left, drops_unmatched_left ? unmatched : rejected);
    reduce(arena, right, unmatched);
}

static tn_slot_list rejected_below(tn_arena *arena, const tn_node *node, tn_slot_list rejected) {
    switch (node->kind) {
    case TN_NODE_PROJECT:
        for (size_t i = 0; i < node->project.columns.n; i++) {
            if (tn_slots_contain(rejected, node->project.columns.items[i].slot))
                add_strict(arena, node->project.columns.items[i].expr, &rejected);
        }
        return rejected;
    case TN_NODE_FILTER:
    case TN_NODE_SORT:
        return rejected;
    case TN_NODE_AGGREGATE:
        return tn_slots_among(arena, rejected, node->aggregate.keys);
    case TN_NODE_WINDOW:
        return tn_slots_among(arena, rejected, node->window.partition);
    default:
        return (tn_slot_list){0};
    }
}

/* No row with a NULL in a rejected slot affects the result. */
static void reduce(tn_arena *arena, tn_node *node, tn_slot_list rejected) {
    if (node->children.n == 0)
        return;
    rejected = tn_slots_among(arena, rejected, node->outputs);
    add_rejected(arena, node->predicate, &rejected);
    if (node->kind == TN_NODE_JOIN) {
        reduce_join(arena, node, rejected);
    } else if (node->kind == TN_NODE_WITH) {
        reduce(arena, node->children.items[0], (tn_slot_list){0});
        reduce(arena, node->children.items[1], rejected);
    } else {
        for (size_t i = 0; i < node->children.n; i++)
            reduce(arena, node->children.items[i], rejected_below(arena, node, rejected));
    }
}

void tn_rewrite_outer_joins(const tn_optimizer *optimizer, tn_node *root) {
    reduce(optimizer->arena, root, (tn_slot_list){0});
}
