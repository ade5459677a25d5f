/* Rules on the values that conjuncts allow a column.
 * Source: StarRocks, ScalarRangePredicateExtractor. */
#include "model/optimizer/rewrite/rewrite.h"

/* Merging compares each conjunct with all the others, so a longer list only loses its repeats. */
enum { MAX_MERGED = 1000 };

typedef enum { LOWER = 1, UPPER = -1 } side; /* the direction in which a bound gets tighter */

typedef struct {
    const tn_expr *constant; /* NULL for no bound */
    bool is_strict;
} bound;

static bool is_value(const tn_expr *expr) {
    return expr->kind == TN_EXPR_CONSTANT && !expr->value.is_null;
}

/* The column, if the conjunct is a comparison or IN between it and values. Otherwise NULL. */
static const tn_expr *limited_column(const tn_expr *conjunct) {
    bool compares = conjunct->kind == TN_EXPR_COMPARE && conjunct->comparison != TN_COMPARE_NE &&
                    conjunct->comparison != TN_COMPARE_NOT_DISTINCT;
    if ((!compares && conjunct->kind != TN_EXPR_IN) ||
        conjunct->args.items[0]->kind != TN_EXPR_COLUMN)
        return NULL;
    for (size_t i = 1; i < conjunct->args.n; i++) {
        if (!is_value(conjunct->args.items[i]))
            return NULL;
    }
    return conjunct->args.items[0];
}

static bool lists_values(const tn_expr *limit) {
    return limit->kind == TN_EXPR_IN || limit->comparison == TN_COMPARE_EQ;
}

/* Positive if a is the tighter. */
static int compare_bounds(bound a, bound b, side which) {
    if (!a.constant || !b.constant)
        return (a.constant != NULL) - (b.constant != NULL);
    int order = tn_value_compare(&a.constant->value, &b.constant->value);
    return order ? (order > 0 ? which : -which) : a.is_strict - b.is_strict;
}

static bound bound_of(const tn_expr *limit, side which) {
    if (lists_values(limit)) {
        bound loosest = {limit->args.items[1], false};
        for (size_t i = 2; i < limit->args.n; i++) {
            if (compare_bounds(loosest, (bound){limit->args.items[i], false}, which) > 0)
                loosest.constant = limit->args.items[i];
        }
        return loosest;
    }
    bool is_lower = limit->comparison == TN_COMPARE_GT || limit->comparison == TN_COMPARE_GE;
    if (is_lower != (which == LOWER))
        return (bound){0};
    return (bound){limit->args.items[1],
                   limit->comparison == TN_COMPARE_GT || limit->comparison == TN_COMPARE_LT};
}

static const tn_expr *bound_to_conjunct(tn_arena *arena, const tn_expr *column, bound limit,
                                        side which) {
    tn_comparison comparison = limit.is_strict ? TN_COMPARE_GT : TN_COMPARE_GE;
    return tn_expr_comparison(arena, which == LOWER ? comparison : tn_comparison_mirror(comparison),
                              column, limit.constant);
}

/* Negative if no value lies between the bounds, and zero if just one does. */
static int room_between(bound lower, bound upper) {
    if (!lower.constant || !upper.constant)
        return 1;
    int order = tn_value_compare(&upper.constant->value, &lower.constant->value);
    return order == 0 && (lower.is_strict || upper.is_strict) ? -1 : order;
}

/* A written conjunct gives way only to another, since estimators may pass over derived ones. */
static bool makes_needless(const tn_expr *strong, const tn_expr *weak) {
    if (lists_values(weak) ||
        (strong->origin != TN_CONJUNCT_WRITTEN && strong->origin != weak->origin))
        return false;
    return compare_bounds(bound_of(strong, LOWER), bound_of(weak, LOWER), LOWER) >= 0 &&
           compare_bounds(bound_of(strong, UPPER), bound_of(weak, UPPER), UPPER) >= 0;
}

/* One conjunct for two limits on a column, or NULL if both are needed. */
static const tn_expr *merge_limits(tn_arena *arena, const tn_expr *a, const tn_expr *b) {
    int room = MIN(room_between(bound_of(a, LOWER), bound_of(b, UPPER)),
                   room_between(bound_of(b, LOWER), bound_of(a, UPPER)));
    if (room < 0)
        return tn_expr_constant(arena, tn_value_boolean(false));
    if (makes_needless(a, b))
        return a;
    if (makes_needless(b, a))
        return b;
    if (room > 0 || lists_values(a) || lists_values(b) || a->origin != b->origin)
        return NULL;
    return tn_expr_with_origin(
        arena, tn_expr_comparison(arena, TN_COMPARE_EQ, a->args.items[0], a->args.items[1]),
        a->origin);
}

static bool limits(const tn_expr *conjunct, const tn_expr *column) {
    const tn_expr *limited = limited_column(conjunct);
    return limited && limited->slot == column->slot;
}

static bool merge_into(tn_arena *arena, tn_conjunct_set *merged, const tn_expr *conjunct) {
    const tn_expr *column = limited_column(conjunct);
    for (size_t i = 0; column && i < merged->list.n; i++) {
        const tn_expr *earlier = merged->list.items[i];
        const tn_expr *both =
            limits(earlier, column) ? merge_limits(arena, earlier, conjunct) : NULL;
        if (both) {
            tn_conjunct_set_put(arena, merged, i, both);
            return true;
        }
    }
    return false;
}

tn_expr_list tn_rewrite_merge_conjuncts(const tn_optimizer *optimizer, tn_expr_list conjuncts) {
    bool merges = tn_optimizer_uses(optimizer, TN_RULE_MERGE_RANGES) && conjuncts.n <= MAX_MERGED;
    tn_conjunct_set merged = {0};
    for (size_t i = 0; i < conjuncts.n; i++) {
        const tn_expr *conjunct = conjuncts.items[i];
        ptrdiff_t twin = merged.list.n > 0 ? tn_conjunct_set_find(&merged, conjunct) : -1;
        if (twin >= 0 && merged.list.items[twin]->origin != TN_CONJUNCT_WRITTEN)
            merged.list.items[twin] = conjunct;
        if (twin < 0 && !(merges && merge_into(optimizer->arena, &merged, conjunct)))
            tn_conjunct_set_put(optimizer->arena, &merged, merged.list.n, conjunct);
    }
    return merged.list;
}

/* What some branches of an OR allow a column. */
typedef struct {
    bound lower, upper;
    bool is_listed; /* in every branch */
    tn_expr_list values;
} allowance;

static allowance allowed_by_branch(tn_arena *arena, const tn_expr *branch, const tn_expr *column) {
    allowance allowed = {0};
    tn_expr_list conjuncts = tn_conjuncts_of(arena, branch);
    for (size_t i = 0; i < conjuncts.n; i++) {
        const tn_expr *limit = conjuncts.items[i];
        if (!limits(limit, column))
            continue;
        if (compare_bounds(bound_of(limit, LOWER), allowed.lower, LOWER) > 0)
            allowed.lower = bound_of(limit, LOWER);
        if (compare_bounds(bound_of(limit, UPPER), allowed.upper, UPPER) > 0)
            allowed.upper = bound_of(limit, UPPER);
        if (lists_values(limit)) {
            allowed.is_listed = true;
            allowed.values = (tn_expr_list){.items = limit->args.items + 1, .n = limit->args.n - 1};
        }
    }
    return allowed;
}

static allowance allowed_by_any(tn_arena *arena, const tn_expr *any, const tn_expr *column) {
    allowance all = allowed_by_branch(arena, any->args.items[0], column);
    tn_conjunct_set values = tn_conjunct_set_of(arena, all.values);
    for (size_t i = 1; i < any->args.n && (all.lower.constant || all.upper.constant); i++) {
        allowance branch = allowed_by_branch(arena, any->args.items[i], column);
        if (compare_bounds(all.lower, branch.lower, LOWER) > 0)
            all.lower = branch.lower;
        if (compare_bounds(all.upper, branch.upper, UPPER) > 0)
            all.upper = branch.upper;
        all.is_listed &= branch.is_listed;
        for (size_t k = 0; all.is_listed && k < branch.values.n; k++)
            tn_conjunct_set_add(arena, &values, branch.values.items[k]);
    }
    all.values = values.list;
    return all;
}

static tn_expr_list implied_for(tn_arena *arena, const tn_expr *any, const tn_expr *column) {
    allowance allowed = allowed_by_any(arena, any, column);
    tn_expr_list implied = {0};
    if (allowed.is_listed) {
        tn_expr_list args = {0};
        TN_PUSH(arena, &args, column);
        TN_PUSH_ALL(arena, &args, allowed.values);
        TN_PUSH(arena, &implied,
                tn_expr_with_args(arena, &(tn_expr){.kind = TN_EXPR_IN, TN_TYPE(BOOLEAN)}, args));
        return implied;
    }
    if (allowed.lower.constant)
        TN_PUSH(arena, &implied, bound_to_conjunct(arena, column, allowed.lower, LOWER));
    if (allowed.upper.constant)
        TN_PUSH(arena, &implied, bound_to_conjunct(arena, column, allowed.upper, UPPER));
    return implied;
}

static void add_implied_by(const tn_optimizer *optimizer, const tn_expr *any,
                           tn_conjunct_set *conjuncts) {
    tn_arena *arena = optimizer->arena;
    tn_slot_list slots = {0};
    tn_expr_add_slots(arena, any->args.items[0], &slots);
    for (size_t i = 0; i < slots.n; i++) {
        tn_expr_list implied = tn_rewrite_simplify(
            optimizer, implied_for(arena, any, tn_plan_column(optimizer->plan, slots.items[i])));
        for (size_t k = 0; k < implied.n; k++)
            tn_conjunct_set_add(
                arena, conjuncts,
                tn_expr_with_origin(arena, implied.items[k], TN_CONJUNCT_IMPLIED_BY_OR));
    }
}

void tn_rewrite_add_implied(const tn_optimizer *optimizer, tn_expr_list *conjuncts) {
    if (!tn_optimizer_uses(optimizer, TN_RULE_IMPLIED_CONJUNCTS))
        return;
    tn_conjunct_set all = tn_conjunct_set_of(optimizer->arena, *conjuncts);
    for (size_t i = 0; i < conjuncts->n; i++) {
        if (conjuncts->items[i]->kind == TN_EXPR_OR)
            add_implied_by(optimizer, conjuncts->items[i], &all);
    }
    *conjuncts = all.list;
}

void tn_rewrite_imply_conjuncts(const tn_optimizer *optimizer, tn_node *node) {
    tn_rewrite_add_implied(optimizer, &node->predicate);
    if (node->kind == TN_NODE_JOIN)
        tn_rewrite_add_implied(optimizer, &node->join.conditions);
    for (size_t i = 0; i < node->children.n; i++)
        tn_rewrite_imply_conjuncts(optimizer, node->children.items[i]);
}
