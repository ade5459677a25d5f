#include "model/optimizer/exprs.h"

tn_slot_list tn_slots_among(tn_arena *arena, tn_slot_list slots, tn_slot_list others) {
    tn_slot_list common = {0};
    for (size_t i = 0; i < slots.n; i++) {
        if (tn_slots_contain(others, slots.items[i]))
            TN_PUSH(arena, &common, slots.items[i]);
    }
    return common;
}

tn_expr_list tn_slots_to_columns(const tn_plan *plan, tn_slot_list slots) {
    tn_expr_list columns = {0};
    for (size_t i = 0; i < slots.n; i++)
        TN_PUSH(plan->arena, &columns, tn_plan_column(plan, slots.items[i]));
    return columns;
}

bool tn_expr_is_never_true(const tn_expr *expr) {
    return expr->kind == TN_EXPR_CONSTANT && (expr->value.is_null || !expr->value.integer);
}

bool tn_expr_is_equality(const tn_expr *expr) {
    return expr->kind == TN_EXPR_COMPARE &&
           (expr->comparison == TN_COMPARE_EQ || expr->comparison == TN_COMPARE_NOT_DISTINCT);
}

bool tn_expr_equates_columns(const tn_expr *expr) {
    return expr->kind == TN_EXPR_COMPARE && expr->comparison == TN_COMPARE_EQ &&
           expr->args.items[0]->kind == TN_EXPR_COLUMN &&
           expr->args.items[1]->kind == TN_EXPR_COLUMN;
}

static bool comes_from(const tn_expr *expr, tn_slot_list slots) {
    return tn_expr_reads_only(expr, slots) && tn_expr_reads_any(expr, slots);
}

bool tn_expr_as_join_key(const tn_expr *condition, tn_slot_list left, tn_slot_list right,
                         tn_join_key *key) {
    if (!tn_expr_is_equality(condition))
        return false;
    for (size_t first = 0; first < 2; first++) {
        *key = (tn_join_key){condition->args.items[first], condition->args.items[1 - first],
                             condition->comparison == TN_COMPARE_NOT_DISTINCT};
        if (comes_from(key->left, left) && comes_from(key->right, right))
            return true;
    }
    return false;
}

static size_t count_terms(const tn_expr *expr, size_t most) {
    size_t n = 1;
    for (size_t i = 0; i < expr->args.n && n <= most; i++)
        n += count_terms(expr->args.items[i], most - n);
    return n;
}

bool tn_expr_spend_terms(const tn_expr *expr, size_t *budget) {
    size_t n = count_terms(expr, *budget);
    if (n > *budget)
        return false;
    *budget -= n;
    return true;
}

const tn_expr *tn_expr_comparison(tn_arena *arena, tn_comparison comparison, const tn_expr *left,
                                  const tn_expr *right) {
    g_assert(tn_type_equal(left->type, right->type));
    const tn_expr shape = {TN_EXPR_COMPARE, TN_TYPE(BOOLEAN), .comparison = comparison};
    const tn_expr *operands[] = {left, right};
    return tn_expr_with_args(arena, &shape, (tn_expr_list){.items = operands, .n = 2});
}

const tn_expr *tn_expr_with_origin(tn_arena *arena, const tn_expr *expr,
                                   tn_conjunct_origin origin) {
    if (expr->origin == origin)
        return expr;
    tn_expr *copy = TN_NEW(arena, tn_expr);
    *copy = *expr;
    copy->origin = origin;
    return copy;
}

static bool is_mirror_image(const tn_expr *a, const tn_expr *b) {
    return a->kind == TN_EXPR_COMPARE && b->kind == TN_EXPR_COMPARE &&
           a->comparison == tn_comparison_mirror(b->comparison) &&
           tn_expr_equal(a->args.items[0], b->args.items[1]) &&
           tn_expr_equal(a->args.items[1], b->args.items[0]);
}

static bool is_same_conjunct(const tn_expr *a, const tn_expr *b) {
    return tn_expr_equal(a, b) || is_mirror_image(a, b);
}

ptrdiff_t tn_conjuncts_find(tn_expr_list conjuncts, const tn_expr *conjunct) {
    for (size_t i = 0; i < conjuncts.n; i++) {
        if (is_same_conjunct(conjuncts.items[i], conjunct))
            return (ptrdiff_t)i;
    }
    return -1;
}

bool tn_conjuncts_contain(tn_expr_list conjuncts, const tn_expr *conjunct) {
    return tn_conjuncts_find(conjuncts, conjunct) >= 0;
}

void tn_conjuncts_add(tn_arena *arena, tn_expr_list *conjuncts, const tn_expr *conjunct) {
    if (!tn_conjuncts_contain(*conjuncts, conjunct))
        TN_PUSH(arena, conjuncts, conjunct);
}

tn_conjunct_set tn_conjunct_set_of(tn_arena *arena, tn_expr_list conjuncts) {
    tn_conjunct_set set = {0};
    for (size_t i = 0; i < conjuncts.n; i++)
        tn_conjunct_set_put(arena, &set, i, conjuncts.items[i]);
    return set;
}

ptrdiff_t tn_conjunct_set_find(const tn_conjunct_set *set, const tn_expr *conjunct) {
    for (tn_hash_search at = {&set->index, .hash = tn_expr_hash(conjunct)};
         tn_hash_search_next(&at);) {
        if (is_same_conjunct(set->list.items[at.position], conjunct))
            return (ptrdiff_t)at.position;
    }
    return -1;
}

void tn_conjunct_set_put(tn_arena *arena, tn_conjunct_set *set, size_t position,
                         const tn_expr *conjunct) {
    /* Thousands of repeats would make one long chain. */
    if (tn_conjunct_set_find(set, conjunct) < 0)
        tn_hash_index_add(arena, &set->index, tn_expr_hash(conjunct), position);
    if (position < set->list.n)
        set->list.items[position] = conjunct;
    else
        TN_PUSH(arena, &set->list, conjunct);
}

void tn_conjunct_set_add(tn_arena *arena, tn_conjunct_set *set, const tn_expr *conjunct) {
    if (tn_conjunct_set_find(set, conjunct) < 0)
        tn_conjunct_set_put(arena, set, set->list.n, conjunct);
}

tn_expr_list tn_conjuncts_of(tn_arena *arena, const tn_expr *expr) {
    tn_expr_list conjuncts = {0};
    tn_expr_add_conjuncts(arena, expr, &conjuncts);
    return conjuncts;
}

tn_expr_list tn_conjuncts_rename(const tn_plan *plan, tn_expr_list conjuncts, tn_slot_list from,
                                 tn_slot_list to) {
    tn_expr_list renamed = {0};
    if (conjuncts.n == 0)
        return renamed;
    tn_expr_list columns = tn_slots_to_columns(plan, to);
    for (size_t i = 0; i < conjuncts.n; i++) {
        const tn_expr *expr = tn_expr_substitute(plan->arena, conjuncts.items[i], from, columns);
        TN_PUSH(plan->arena, &renamed,
                tn_expr_with_origin(plan->arena, expr, conjuncts.items[i]->origin));
    }
    return renamed;
}

tn_slot_classes tn_slot_classes_of(const tn_plan *plan, tn_expr_list conjuncts) {
    tn_slot_classes classes = {0};
    for (size_t i = 0; i < conjuncts.n; i++) {
        if (!tn_expr_equates_columns(conjuncts.items[i]))
            continue;
        if (!classes.parents)
            classes.parents = TN_NEW_ARRAY(plan->arena, tn_slot, plan->slots.n);
        tn_slot a = tn_slot_class(&classes, conjuncts.items[i]->args.items[0]->slot);
        tn_slot b = tn_slot_class(&classes, conjuncts.items[i]->args.items[1]->slot);
        if (a == b)
            continue;
        classes.parents[b] = a;
        tn_slots_add(plan->arena, &classes.members, a);
        tn_slots_add(plan->arena, &classes.members, b);
    }
    return classes;
}

tn_slot tn_slot_class(const tn_slot_classes *classes, tn_slot slot) {
    while (classes->parents && classes->parents[slot])
        slot = classes->parents[slot];
    return slot;
}
