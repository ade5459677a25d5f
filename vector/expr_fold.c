#include "vector/evaluator.h"
#include "vector/expr_internal.h"

static bool is_null(const tn_expr *expr) {
    return expr->kind == TN_EXPR_CONSTANT && expr->value.is_null;
}

static bool is_truth(const tn_expr *expr, bool truth) {
    return expr->kind == TN_EXPR_CONSTANT && !expr->value.is_null && expr->value.integer == truth;
}

/* A plan has no limit on its text, as a run has, and a few words of SQL can make 256 MiB. */
static bool is_too_long_to_keep(const tn_arena *arena, const tn_value *value) {
    enum { SHORT_BYTES = 1 << 10, ARENA_BYTES = 64 << 20 };
    return !value->is_null && tn_type_storage(value->type) == TN_STORAGE_STRING &&
           value->string.length > SHORT_BYTES &&
           tn_arena_bytes(arena) + value->string.length > ARENA_BYTES;
}

const tn_expr *tn_expr_fold_operation(tn_arena *arena, const tn_expr *expr) {
    for (size_t i = 0; i < expr->args.n; i++) {
        if (expr->args.items[i]->kind != TN_EXPR_CONSTANT)
            return expr;
    }
    tn_value value;
    if (expr->kind == TN_EXPR_CAST)
        return tn_value_cast(arena, &expr->args.items[0]->value, expr->type, &value, NULL)
                   ? tn_expr_constant(arena, value)
                   : expr;
    g_autoptr(tn_evaluator) evaluator = tn_evaluator_new(TN_EXPRS(expr), (tn_slot_list){0});
    tn_batch result;
    if (!tn_evaluator_run(evaluator, &(tn_batch){.n_rows = 1}, &result, NULL))
        return expr;
    value = tn_vector_get(&result.columns[0], 0);
    return is_too_long_to_keep(arena, &value) ? expr : tn_expr_constant(arena, value);
}

static const tn_expr *fold_connective(tn_arena *arena, const tn_expr *expr) {
    const bool deciding = expr->kind == TN_EXPR_OR;
    tn_expr_list undecided = {0};
    for (size_t i = 0; i < expr->args.n; i++) {
        if (is_truth(expr->args.items[i], deciding))
            return expr->args.items[i];
        if (!is_truth(expr->args.items[i], !deciding))
            TN_PUSH(arena, &undecided, expr->args.items[i]);
    }
    return undecided.n == expr->args.n ? expr : tn_expr_with_args(arena, expr, undecided);
}

static const tn_expr *fold_case(tn_arena *arena, const tn_expr *expr) {
    const tn_expr **args = expr->args.items;
    tn_expr_list kept = {0};
    size_t i = 0;
    for (; i + 1 < expr->args.n && !is_truth(args[i], true); i += 2) {
        if (args[i]->kind != TN_EXPR_CONSTANT) {
            TN_PUSH(arena, &kept, args[i]);
            TN_PUSH(arena, &kept, args[i + 1]);
        }
    }
    TN_PUSH(arena, &kept, args[MIN(i + 1, expr->args.n - 1)]);
    if (kept.n == 1)
        return kept.items[0];
    return kept.n == expr->args.n ? expr : tn_expr_with_args(arena, expr, kept);
}

static bool has_deciding_null(const tn_expr *expr) {
    bool is_strict =
        (expr->kind == TN_EXPR_COMPARE && expr->comparison != TN_COMPARE_NOT_DISTINCT) ||
        (expr->kind == TN_EXPR_CALL && tn_expr_call_is_strict(expr));
    for (size_t i = 0; is_strict && i < expr->args.n; i++) {
        if (is_null(expr->args.items[i]))
            return true;
    }
    return expr->kind == TN_EXPR_IN && is_null(expr->args.items[0]);
}

const tn_expr *tn_expr_fold(tn_arena *arena, const tn_expr *expr) {
    if (expr->args.n == 0)
        return expr;
    tn_expr_list args = expr->args;
    for (size_t i = 0; i < args.n; i++)
        tn_expr_replace_arg(arena, expr, &args, i, tn_expr_fold(arena, args.items[i]));
    if (args.items != expr->args.items)
        expr = tn_expr_with_args(arena, expr, args);
    if (has_deciding_null(expr))
        return tn_expr_constant(arena, tn_value_null(expr->type));
    if (expr->kind == TN_EXPR_AND || expr->kind == TN_EXPR_OR)
        expr = fold_connective(arena, expr);
    else if (expr->kind == TN_EXPR_CASE)
        return fold_case(arena, expr);
    return expr->args.n == 0 ? expr : tn_expr_fold_operation(arena, expr);
}
