#include "engine/lake/bounds.h"

#include <math.h>

/* The results that a condition may have, as bits. */
typedef enum { MAY_BE_TRUE = 1, MAY_BE_FALSE = 2, MAY_BE_NULL = 4, MAY_BE_ANYTHING = 7 } outcomes;
/* How one value may compare with another, as bits. */
typedef enum { LESS = 1, EQUAL = 2, GREATER = 4 } orders;

typedef struct {
    tn_arena *arena;
    tn_slot_list slots;
    const tn_bounds *bounds;
} summary;

tn_bounds tn_bounds_of_value(tn_value value) {
    if (value.is_null)
        return (tn_bounds){.only_nulls = true};
    return (tn_bounds){
        .no_nulls = true, .has_min = true, .has_max = true, .min = value, .max = value};
}

void tn_bounds_raise_min(tn_bounds *bounds, tn_value min) {
    if (!bounds->has_min || tn_value_compare(&min, &bounds->min) > 0)
        bounds->min = min;
    bounds->has_min = true;
}

void tn_bounds_lower_max(tn_bounds *bounds, tn_value max) {
    if (!bounds->has_max || tn_value_compare(&max, &bounds->max) < 0)
        bounds->max = max;
    bounds->has_max = true;
}

void tn_bounds_lower_max_prefix(tn_arena *arena, tn_bounds *bounds, tn_value prefix) {
    uint32_t length = prefix.string.length;
    char *next = tn_arena_strndup(arena, tn_string_bytes(&prefix.string), length);
    while (length > 0 && (uint8_t)next[length - 1] == UINT8_MAX)
        length--;
    if (length == 0)
        return;
    next[length - 1] = (char)((uint8_t)next[length - 1] + 1);
    prefix.string = tn_string_borrow(next, length);
    tn_bounds_lower_max(bounds, prefix);
}

static bool is_one_value(const tn_bounds *bounds) {
    return bounds->has_min && bounds->has_max && !bounds->may_hide_nan &&
           tn_value_compare(&bounds->min, &bounds->max) == 0;
}

static bool misses_bucket(const tn_bounds *bucketed, const tn_bounds *other) {
    return bucketed->bucket_of && is_one_value(other) &&
           bucketed->bucket_of(&other->min, bucketed->n_buckets) != bucketed->bucket;
}

static unsigned possible_orders(const tn_bounds *a, const tn_bounds *b) {
    if (a->only_nulls || b->only_nulls)
        return 0;
    if (a->may_hide_nan || b->may_hide_nan) {
        tn_bounds nan = tn_bounds_of_value(tn_value_double(NAN));
        tn_bounds rest = a->may_hide_nan ? *a : *b;
        rest.may_hide_nan = false;
        return a->may_hide_nan ? possible_orders(&nan, b) | possible_orders(&rest, b)
                               : possible_orders(a, &nan) | possible_orders(a, &rest);
    }
    int lowest = a->has_min && b->has_max ? tn_value_compare(&a->min, &b->max) : -1;
    int highest = a->has_max && b->has_min ? tn_value_compare(&a->max, &b->min) : 1;
    bool may_equal = lowest <= 0 && highest >= 0 && !misses_bucket(a, b) && !misses_bucket(b, a);
    return (lowest < 0 ? LESS : 0) | (may_equal ? EQUAL : 0) | (highest > 0 ? GREATER : 0);
}

bool tn_bounds_may_meet(const tn_bounds *a, const tn_bounds *b) {
    return possible_orders(a, b) & EQUAL;
}

/* The expression with its columns replaced by their values, if each has only one. */
static const tn_expr *with_known_values(const summary *rows, const tn_expr *expr) {
    if (expr->kind == TN_EXPR_COLUMN) {
        ptrdiff_t at = tn_slot_find(rows->slots, expr->slot);
        const tn_bounds *bounds = at < 0 ? &(tn_bounds){0} : &rows->bounds[at];
        if (bounds->only_nulls)
            return tn_expr_constant(rows->arena, tn_value_null(expr->type));
        /* Bounds cannot tell -0.0 from 0.0, but a function may. */
        bool is_zero = tn_type_storage(expr->type) == TN_STORAGE_F64 && bounds->min.real == 0;
        return bounds->no_nulls && is_one_value(bounds) && !is_zero
                   ? tn_expr_constant(rows->arena, bounds->min)
                   : NULL;
    }
    tn_expr_list args = {0};
    for (size_t i = 0; i < expr->args.n; i++) {
        const tn_expr *arg = with_known_values(rows, expr->args.items[i]);
        if (!arg)
            return NULL;
        TN_PUSH(rows->arena, &args, arg);
    }
    return args.n ? tn_expr_with_args(rows->arena, expr, args) : expr;
}

static bool keeps_order(const tn_expr *expr) {
    if (expr->args.n != 1)
        return false;
    tn_type from = expr->args.items[0]->type;
    bool from_time = from.kind == TN_TYPE_DATE || from.kind == TN_TYPE_TIMESTAMP;
    if (expr->kind == TN_EXPR_CALL)
        return from_time && strcmp(tn_expr_call_name(expr), "year") == 0;
    bool to_time = expr->type.kind == TN_TYPE_DATE || expr->type.kind == TN_TYPE_TIMESTAMP;
    return expr->kind == TN_EXPR_CAST &&
           ((from_time && to_time) || (tn_type_is_number(from) && tn_type_is_number(expr->type)));
}

static bool evaluate(const summary *rows, const tn_expr *expr, tn_value *value) {
    const tn_expr *folded = expr ? tn_expr_fold(rows->arena, expr) : NULL;
    if (!folded || folded->kind != TN_EXPR_CONSTANT)
        return false;
    *value = folded->value;
    return true;
}

static bool apply_to(const summary *rows, const tn_expr *unary, tn_value arg, tn_value *value) {
    const tn_expr *constant = tn_expr_constant(rows->arena, arg);
    tn_expr_list args = {.items = &constant, .n = 1};
    return evaluate(rows, tn_expr_with_args(rows->arena, unary, args), value) && !value->is_null;
}

static tn_bounds bounds_of(const summary *rows, const tn_expr *expr) {
    if (expr->kind == TN_EXPR_CONSTANT)
        return tn_bounds_of_value(expr->value);
    if (expr->kind == TN_EXPR_COLUMN) {
        ptrdiff_t at = tn_slot_find(rows->slots, expr->slot);
        return at < 0 ? (tn_bounds){0} : rows->bounds[at];
    }
    tn_value value;
    if (evaluate(rows, with_known_values(rows, expr), &value))
        return tn_bounds_of_value(value);
    if (!keeps_order(expr))
        return (tn_bounds){0};
    tn_bounds inner = bounds_of(rows, expr->args.items[0]);
    if (inner.may_hide_nan && tn_type_storage(expr->type) != TN_STORAGE_F64)
        return (tn_bounds){0};
    tn_bounds outer = {.only_nulls = inner.only_nulls, .may_hide_nan = inner.may_hide_nan};
    outer.has_min = inner.has_min && apply_to(rows, expr, inner.min, &outer.min);
    outer.has_max = inner.has_max && apply_to(rows, expr, inner.max, &outer.max);
    return outer;
}

static unsigned compare(tn_comparison comparison, const tn_bounds *a, const tn_bounds *b) {
    static const unsigned ACCEPTED[] = {
        [TN_COMPARE_EQ] = EQUAL,
        [TN_COMPARE_NE] = LESS | GREATER,
        [TN_COMPARE_LT] = LESS,
        [TN_COMPARE_LE] = LESS | EQUAL,
        [TN_COMPARE_GT] = GREATER,
        [TN_COMPARE_GE] = GREATER | EQUAL,
        [TN_COMPARE_NOT_DISTINCT] = EQUAL,
    };
    unsigned possible = possible_orders(a, b);
    unsigned result = (possible & ACCEPTED[comparison] ? MAY_BE_TRUE : 0) |
                      (possible & ~ACCEPTED[comparison] ? MAY_BE_FALSE : 0);
    if (a->no_nulls && b->no_nulls)
        return result;
    if (comparison != TN_COMPARE_NOT_DISTINCT)
        return result | MAY_BE_NULL;
    return result | MAY_BE_FALSE | (a->no_nulls || b->no_nulls ? 0 : MAY_BE_TRUE);
}

static unsigned negate(unsigned a) {
    return (a & MAY_BE_NULL) | (a & MAY_BE_TRUE ? MAY_BE_FALSE : 0) |
           (a & MAY_BE_FALSE ? MAY_BE_TRUE : 0);
}

static unsigned both(unsigned a, unsigned b) {
    bool neither_false = (a & ~MAY_BE_FALSE) && (b & ~MAY_BE_FALSE);
    return (a & b & MAY_BE_TRUE) | ((a | b) & MAY_BE_FALSE) |
           (neither_false ? (a | b) & MAY_BE_NULL : 0);
}

static unsigned either(unsigned a, unsigned b) {
    return negate(both(negate(a), negate(b)));
}

static unsigned judge_in(const summary *rows, const tn_expr *in) {
    tn_bounds operand = bounds_of(rows, in->args.items[0]);
    unsigned result = MAY_BE_FALSE;
    for (size_t i = 1; i < in->args.n && result != MAY_BE_ANYTHING; i++) {
        tn_bounds item = bounds_of(rows, in->args.items[i]);
        result = either(result, compare(TN_COMPARE_EQ, &operand, &item));
    }
    return result;
}

/* A match starts with the pattern's text before its first special character. */
static unsigned judge_like(const summary *rows, const tn_expr *like) {
    const tn_expr *pattern = like->args.items[1];
    if (pattern->kind != TN_EXPR_CONSTANT || pattern->value.is_null)
        return MAY_BE_ANYTHING;
    const tn_string *whole = &pattern->value.string;
    const char *text = tn_arena_strndup(rows->arena, tn_string_bytes(whole), whole->length);
    tn_value prefix = tn_value_string(text, strcspn(text, "%_\\"));
    tn_bounds operand = bounds_of(rows, like->args.items[0]), matches = {0};
    tn_bounds_raise_min(&matches, prefix);
    tn_bounds_lower_max_prefix(rows->arena, &matches, prefix);
    return tn_bounds_may_meet(&operand, &matches) ? MAY_BE_ANYTHING : MAY_BE_FALSE | MAY_BE_NULL;
}

static unsigned judge_value(const summary *rows, const tn_expr *expr) {
    tn_bounds value = bounds_of(rows, expr), truth = tn_bounds_of_value(tn_value_boolean(true));
    unsigned result = compare(TN_COMPARE_EQ, &value, &truth);
    bool is_like = expr->kind == TN_EXPR_CALL && expr->args.n == 2 &&
                   strcmp(tn_expr_call_name(expr), "like") == 0;
    return is_like ? result & judge_like(rows, expr) : result;
}

static unsigned judge(const summary *rows, const tn_expr *expr) {
    const tn_expr *const *args = expr->args.items;
    switch (expr->kind) {
    case TN_EXPR_COMPARE: {
        tn_bounds left = bounds_of(rows, args[0]), right = bounds_of(rows, args[1]);
        return compare(expr->comparison, &left, &right);
    }
    case TN_EXPR_AND:
    case TN_EXPR_OR: {
        unsigned result = judge(rows, args[0]);
        for (size_t i = 1; i < expr->args.n; i++)
            result = (expr->kind == TN_EXPR_AND ? both : either)(result, judge(rows, args[i]));
        return result;
    }
    case TN_EXPR_NOT:
        return negate(judge(rows, args[0]));
    case TN_EXPR_IS_NULL: {
        tn_bounds operand = bounds_of(rows, args[0]);
        return (operand.no_nulls ? 0 : MAY_BE_TRUE) | (operand.only_nulls ? 0 : MAY_BE_FALSE);
    }
    case TN_EXPR_IN:
        return judge_in(rows, expr);
    default:
        return judge_value(rows, expr);
    }
}

tn_rows_passing tn_bounds_judge(tn_arena *arena, tn_expr_list conjuncts, tn_slot_list slots,
                                const tn_bounds *bounds) {
    summary rows = {arena, slots, bounds};
    tn_rows_passing verdict = TN_EVERY_ROW_PASSES;
    for (size_t i = 0; i < conjuncts.n; i++) {
        unsigned result = judge(&rows, conjuncts.items[i]);
        if (!(result & MAY_BE_TRUE))
            return TN_NO_ROW_PASSES;
        if (result != MAY_BE_TRUE)
            verdict = TN_SOME_ROWS_MAY_PASS;
    }
    return verdict;
}
