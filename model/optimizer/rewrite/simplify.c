/* Plainer forms of predicates. Each holds in three-valued logic, so they apply under NOT too. */
#include "model/optimizer/rewrite/rewrite.h"

static const tn_expr *simplify(const tn_optimizer *optimizer, const tn_expr *expr);

static const tn_expr *constant_on_the_right(tn_arena *arena, const tn_expr *compare) {
    const tn_expr *left = compare->args.items[0], *right = compare->args.items[1];
    if (left->kind != TN_EXPR_CONSTANT || right->kind == TN_EXPR_CONSTANT)
        return compare;
    return tn_expr_comparison(arena, tn_comparison_mirror(compare->comparison), right, left);
}

static const tn_expr *negate(tn_arena *arena, const tn_expr *expr) {
    static const tn_comparison opposites[] = {
        [TN_COMPARE_EQ] = TN_COMPARE_NE, [TN_COMPARE_NE] = TN_COMPARE_EQ,
        [TN_COMPARE_LT] = TN_COMPARE_GE, [TN_COMPARE_LE] = TN_COMPARE_GT,
        [TN_COMPARE_GT] = TN_COMPARE_LE, [TN_COMPARE_GE] = TN_COMPARE_LT,
    };
    if (expr->kind != TN_EXPR_COMPARE || expr->comparison == TN_COMPARE_NOT_DISTINCT)
        return tn_expr_not(arena, expr);
    return tn_expr_comparison(arena, opposites[expr->comparison], expr->args.items[0],
                              expr->args.items[1]);
}

/* Whether it is `x = constant` or `x IN (constants)`. */
static bool lists_constants(const tn_expr *expr) {
    if (expr->kind != TN_EXPR_IN &&
        !(expr->kind == TN_EXPR_COMPARE && expr->comparison == TN_COMPARE_EQ))
        return false;
    for (size_t i = 1; i < expr->args.n; i++) {
        if (expr->args.items[i]->kind != TN_EXPR_CONSTANT)
            return false;
    }
    return true;
}

static const tn_expr *equalities_to_in(tn_arena *arena, const tn_expr *any) {
    tn_expr_list args = {0};
    for (size_t i = 0; i < any->args.n; i++) {
        const tn_expr *branch = any->args.items[i];
        if (!lists_constants(branch) ||
            !tn_expr_equal(branch->args.items[0], any->args.items[0]->args.items[0]))
            return any;
        for (size_t k = i > 0; k < branch->args.n; k++)
            TN_PUSH(arena, &args, branch->args.items[k]);
    }
    return tn_expr_with_args(arena, &(tn_expr){.kind = TN_EXPR_IN, TN_TYPE(BOOLEAN)}, args);
}

static tn_expr_list common_factors(tn_arena *arena, const tn_expr *any) {
    tn_expr_list common = tn_conjuncts_of(arena, any->args.items[0]);
    for (size_t i = 1; i < any->args.n && common.n > 0; i++) {
        tn_conjunct_set branch =
            tn_conjunct_set_of(arena, tn_conjuncts_of(arena, any->args.items[i]));
        tn_expr_list kept = {0};
        for (size_t k = 0; k < common.n; k++) {
            if (tn_conjunct_set_find(&branch, common.items[k]) >= 0)
                TN_PUSH(arena, &kept, common.items[k]);
        }
        common = kept;
    }
    return common;
}

/* (a AND b) OR (a AND c) is a AND (b OR c). */
static const tn_expr *lift_factors(const tn_optimizer *optimizer, const tn_expr *any,
                                   tn_expr_list factors) {
    tn_arena *arena = optimizer->arena;
    tn_conjunct_set lifted = tn_conjunct_set_of(arena, factors);
    tn_expr_list branches = {0};
    for (size_t i = 0; i < any->args.n; i++) {
        tn_expr_list branch = tn_conjuncts_of(arena, any->args.items[i]), rest = {0};
        for (size_t k = 0; k < branch.n; k++) {
            if (tn_conjunct_set_find(&lifted, branch.items[k]) < 0)
                TN_PUSH(arena, &rest, branch.items[k]);
        }
        if (rest.n == 0)
            return tn_expr_and(arena, factors);
        TN_PUSH(arena, &branches, tn_expr_and(arena, rest));
    }
    TN_PUSH(arena, &factors, simplify(optimizer, tn_expr_or(arena, branches)));
    return tn_expr_and(arena, factors);
}

static const tn_expr *simplify_or(const tn_optimizer *optimizer, const tn_expr *any) {
    if (tn_optimizer_uses(optimizer, TN_RULE_COMMON_FACTORS)) {
        tn_expr_list factors = common_factors(optimizer->arena, any);
        if (factors.n > 0)
            return lift_factors(optimizer, any, factors);
    }
    if (tn_optimizer_uses(optimizer, TN_RULE_MERGE_RANGES))
        return equalities_to_in(optimizer->arena, any);
    return any;
}

static const tn_expr *simplify_connective(const tn_optimizer *optimizer, const tn_expr *expr) {
    tn_expr_list args = {0};
    for (size_t i = 0; i < expr->args.n; i++)
        TN_PUSH(optimizer->arena, &args, simplify(optimizer, expr->args.items[i]));
    expr = tn_expr_with_args(optimizer->arena, expr, args);
    return expr->kind == TN_EXPR_OR ? simplify_or(optimizer, expr) : expr;
}

static const tn_expr *simplify(const tn_optimizer *optimizer, const tn_expr *expr) {
    tn_arena *arena = optimizer->arena;
    switch (expr->kind) {
    case TN_EXPR_COMPARE:
        return constant_on_the_right(arena, expr);
    case TN_EXPR_IN:
        if (expr->args.n != 2)
            return expr;
        return tn_expr_comparison(arena, TN_COMPARE_EQ, expr->args.items[0], expr->args.items[1]);
    case TN_EXPR_NOT:
        return negate(arena, simplify(optimizer, expr->args.items[0]));
    case TN_EXPR_AND:
    case TN_EXPR_OR:
        return simplify_connective(optimizer, expr);
    default:
        return expr;
    }
}

tn_expr_list tn_rewrite_simplify(const tn_optimizer *optimizer, tn_expr_list conjuncts) {
    tn_arena *arena = optimizer->arena;
    tn_expr_list simplified = {0};
    for (size_t i = 0; i < conjuncts.n; i++) {
        size_t first = simplified.n;
        tn_expr_add_conjuncts(arena, simplify(optimizer, conjuncts.items[i]), &simplified);
        for (size_t k = first; k < simplified.n; k++)
            simplified.items[k] =
                tn_expr_with_origin(arena, simplified.items[k], conjuncts.items[i]->origin);
    }
    return simplified;
}
