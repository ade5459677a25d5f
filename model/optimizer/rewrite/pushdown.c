/* Moves each conjunct to the lowest node that can apply it. Filter nodes remain only
 * above limits. */
#include "model/optimizer/rewrite/rewrite.h"

/* Substitution can double a conjunct at each projection, so a larger one stays where it is. */
enum { MAX_SUBSTITUTED_NODES = 1000 };

typedef struct {
    const tn_optimizer *optimizer;
    tn_arena *arena;
    tn_round round;
} pusher;

static tn_node *push(const pusher *p, tn_node *node, tn_expr_list conjuncts);

static void push_to_child(const pusher *p, tn_node *node, size_t child, tn_expr_list conjuncts) {
    node->children.items[child] = push(p, node->children.items[child], conjuncts);
}

/* Takes out of the list, and returns, the conjuncts that read only those slots. */
static tn_expr_list take(const pusher *p, tn_expr_list *conjuncts, tn_slot_list slots) {
    tn_expr_list taken = {0}, rest = {0};
    for (size_t i = 0; i < conjuncts->n; i++)
        TN_PUSH(p->arena, tn_expr_reads_only(conjuncts->items[i], slots) ? &taken : &rest,
                conjuncts->items[i]);
    *conjuncts = rest;
    return taken;
}

/* These return the conjuncts that the node must apply itself. */

static tn_expr_list push_project(const pusher *p, tn_node *node, tn_expr_list conjuncts) {
    tn_slot_list slots = {0};
    tn_expr_list exprs = {0}, below = {0}, kept = {0};
    for (size_t i = 0; i < node->project.columns.n; i++) {
        TN_PUSH(p->arena, &slots, node->project.columns.items[i].slot);
        TN_PUSH(p->arena, &exprs, node->project.columns.items[i].expr);
    }
    for (size_t i = 0; i < conjuncts.n; i++) {
        const tn_expr *conjunct = conjuncts.items[i];
        const tn_expr *expr = tn_expr_substitute(p->arena, conjunct, slots, exprs);
        if (expr == conjunct || !tn_expr_spend_terms(expr, &(size_t){MAX_SUBSTITUTED_NODES - 1})) {
            TN_PUSH(p->arena, expr == conjunct ? &below : &kept, conjunct);
            continue;
        }
        if (tn_optimizer_uses(p->optimizer, TN_RULE_CONSTANT_FOLDING))
            expr = tn_expr_fold(p->arena, expr);
        expr = tn_expr_with_origin(p->arena, expr, conjunct->origin);
        TN_PUSH_ALL(p->arena, &below, tn_rewrite_simplify(p->optimizer, TN_EXPRS(expr)));
    }
    push_to_child(p, node, 0, below);
    return kept;
}

static tn_expr_list push_on(const pusher *p, tn_node *node, tn_expr_list conjuncts,
                            tn_slot_list slots) {
    push_to_child(p, node, 0, slots.n > 0 ? take(p, &conjuncts, slots) : (tn_expr_list){0});
    return conjuncts;
}

static tn_expr_list push_set(const pusher *p, tn_node *node, tn_expr_list conjuncts) {
    tn_expr_list copied = {0}, kept = {0};
    size_t budget = TN_MAX_COPIED_TERMS / node->children.n;
    for (size_t i = 0; i < conjuncts.n; i++)
        TN_PUSH(p->arena, tn_expr_spend_terms(conjuncts.items[i], &budget) ? &copied : &kept,
                conjuncts.items[i]);
    for (size_t i = 0; i < node->children.n; i++)
        push_to_child(p, node, i,
                      tn_conjuncts_rename(p->optimizer->plan, copied, node->set.slots,
                                          node->set.inputs.items[i]));
    return kept;
}

static tn_expr_list push_with(const pusher *p, tn_node *node, tn_expr_list conjuncts) {
    push_to_child(p, node, 1, conjuncts);
    push_to_child(p, node, 0,
                  p->round == TN_ROUND_LAST ? tn_rewrite_cte_filter(p->optimizer, node)
                                            : (tn_expr_list){0});
    return (tn_expr_list){0};
}

/* A conjunct on an outer join's NULL-extended side stops at that join. */
static bool any_goes_into(tn_expr_list conjuncts, const tn_node *input) {
    bool is_outer = input->kind == TN_NODE_JOIN && input->join.kind == TN_JOIN_LEFT;
    for (size_t i = 0; i < conjuncts.n; i++) {
        if (!is_outer || !tn_expr_reads_any(conjuncts.items[i], input->children.items[1]->outputs))
            return true;
    }
    return false;
}

/* Source: StarRocks, JoinPredicatePushdown.deriveIsNotNullPredicate. */
static void add_not_null_keys(const pusher *p, const tn_node *node, size_t side,
                              tn_expr_list *pushed) {
    if (any_goes_into(*pushed, node->children.items[side]) || p->round != TN_ROUND_LAST ||
        !tn_optimizer_uses(p->optimizer, TN_RULE_NOT_NULL_KEYS))
        return;
    for (size_t i = 0; i < node->join.conditions.n; i++) {
        tn_join_key key;
        if (!tn_expr_as_join_key(node->join.conditions.items[i],
                                 node->children.items[side]->outputs,
                                 node->children.items[1 - side]->outputs, &key) ||
            key.nulls_match)
            continue;
        const tn_expr *column = key.left->kind == TN_EXPR_CAST ? key.left->args.items[0] : key.left;
        if (column->kind != TN_EXPR_COLUMN)
            continue;
        const tn_expr *test = tn_expr_not(p->arena, tn_expr_is_null(p->arena, column));
        tn_conjuncts_add(p->arena, pushed,
                         tn_expr_with_origin(p->arena, test, TN_CONJUNCT_IMPLIED_BY_JOIN));
    }
}

static tn_expr_list push_inner_join(const pusher *p, tn_node *node, tn_expr_list conjuncts) {
    tn_expr_list all = node->join.conditions, sides[2];
    TN_PUSH_ALL(p->arena, &all, conjuncts);
    TN_PUSH_ALL(p->arena, &all, tn_rewrite_infer(p->optimizer, node, all));
    for (size_t side = 0; side < 2; side++)
        sides[side] = take(p, &all, node->children.items[side]->outputs);
    node->join.conditions = tn_rewrite_merge_conjuncts(p->optimizer, all);
    for (size_t side = 0; side < 2; side++)
        add_not_null_keys(p, node, side, &sides[side]);
    for (size_t side = 0; side < 2; side++)
        push_to_child(p, node, side, sides[side]);
    return (tn_expr_list){0};
}

/* For outer, semi, anti and mark joins, which decide each left row by the right rows it matches. */
static tn_expr_list push_left_join(const pusher *p, tn_node *node, tn_expr_list conjuncts) {
    tn_slot_list left_slots = node->children.items[0]->outputs;
    tn_slot_list right_slots = node->children.items[1]->outputs;
    tn_expr_list *conditions = &node->join.conditions;
    tn_expr_list left = take(p, &conjuncts, left_slots), known = *conditions;
    TN_PUSH_ALL(p->arena, &known, left);
    tn_expr_list inferred = tn_rewrite_infer(p->optimizer, node, known);

    tn_expr_list right = take(p, conditions, right_slots);
    TN_PUSH_ALL(p->arena, &right, take(p, &inferred, right_slots));
    if (node->join.kind == TN_JOIN_LEFT_SEMI) {
        TN_PUSH_ALL(p->arena, &left, take(p, conditions, left_slots));
        TN_PUSH_ALL(p->arena, &left, take(p, &inferred, left_slots));
        add_not_null_keys(p, node, 1, &right);
    }
    push_to_child(p, node, 0, left);
    push_to_child(p, node, 1, right);
    return conjuncts;
}

static tn_expr_list push_nothing(const pusher *p, tn_node *node, tn_expr_list conjuncts) {
    for (size_t i = 0; i < node->children.n; i++)
        push_to_child(p, node, i, (tn_expr_list){0});
    return conjuncts;
}

/* Drops the derived IS NOT NULL of columns that are declared so. */
static tn_expr_list settle_in_scan(const pusher *p, tn_expr_list conjuncts) {
    tn_expr_list kept = {0};
    for (size_t i = 0; i < conjuncts.n; i++) {
        const tn_expr *expr = conjuncts.items[i];
        if (expr->origin == TN_CONJUNCT_IMPLIED_BY_JOIN && tn_expr_is_not_null_test(expr)) {
            const tn_expr *operand = expr->args.items[0]->args.items[0];
            if (operand->kind == TN_EXPR_COLUMN &&
                !p->optimizer->plan->slots.items[operand->slot].nullable)
                continue;
        }
        TN_PUSH(p->arena, &kept, expr);
    }
    return kept;
}

static tn_expr_list push_through(const pusher *p, tn_node *node, tn_expr_list conjuncts) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        return settle_in_scan(p, conjuncts);
    case TN_NODE_PROJECT:
        return push_project(p, node, conjuncts);
    case TN_NODE_JOIN:
        if (node->join.kind == TN_JOIN_FULL)
            return push_nothing(p, node, conjuncts);
        return node->join.kind == TN_JOIN_INNER ? push_inner_join(p, node, conjuncts)
                                                : push_left_join(p, node, conjuncts);
    case TN_NODE_AGGREGATE:
        return push_on(p, node, conjuncts, node->aggregate.keys);
    case TN_NODE_WINDOW:
        return push_on(p, node, conjuncts, node->window.partition);
    case TN_NODE_SORT:
        return push_on(p, node, conjuncts, node->children.items[0]->outputs);
    case TN_NODE_SET:
        return push_set(p, node, conjuncts);
    case TN_NODE_WITH:
        return push_with(p, node, conjuncts);
    default:
        return push_nothing(p, node, conjuncts);
    }
}

/* Without the rule a filter still joins the conditions of an inner join right below it, since
 * comma joins would otherwise be cross products. */
static tn_node *leave_in_place(const pusher *p, tn_node *node) {
    push_nothing(p, node, (tn_expr_list){0});
    tn_node *child = node->kind == TN_NODE_FILTER ? node->children.items[0] : NULL;
    if (!child || child->kind != TN_NODE_JOIN || child->join.kind != TN_JOIN_INNER)
        return node;
    TN_PUSH_ALL(p->arena, &child->join.conditions, node->predicate);
    return child;
}

static tn_node *push(const pusher *p, tn_node *node, tn_expr_list conjuncts) {
    if (!tn_optimizer_uses(p->optimizer, TN_RULE_PREDICATE_PUSHDOWN))
        return leave_in_place(p, node);
    if (node->kind == TN_NODE_LIMIT || node->limit != TN_NO_LIMIT) {
        push_nothing(p, node, (tn_expr_list){0});
        return tn_rewrite_filter(p->optimizer, node,
                                 tn_rewrite_merge_conjuncts(p->optimizer, conjuncts));
    }
    tn_expr_list all = node->predicate;
    TN_PUSH_ALL(p->arena, &all, conjuncts);
    if (node->kind == TN_NODE_FILTER)
        return push(p, node->children.items[0], all);
    node->predicate = tn_rewrite_merge_conjuncts(p->optimizer, push_through(p, node, all));
    return node;
}

tn_node *tn_rewrite_push_predicates(const tn_optimizer *optimizer, tn_node *root, tn_round round) {
    return push(&(pusher){optimizer, optimizer->arena, round}, root, (tn_expr_list){0});
}
