/* Building and walking expressions, where no types need checking. */
#include "vector/expr.h"

#include "vector/expr_internal.h"
#include "vector/function.h"

#include <assert.h>
#include <wchar.h>

const tn_expr *tn_expr_node(tn_arena *arena, tn_expr shape, const tn_expr *const *args,
                            size_t n_args) {
    tn_expr *expr = TN_NEW(arena, tn_expr);
    *expr = shape;
    expr->args = (tn_expr_list){.n = n_args};
    if (n_args > 0)
        expr->args.items = tn_arena_copy(arena, args, n_args * sizeof(const tn_expr *));
    return expr;
}

const tn_expr *tn_expr_column(tn_arena *arena, tn_slot slot, tn_type type) {
    return tn_expr_node(arena, (tn_expr){TN_EXPR_COLUMN, type, .slot = slot}, NULL, 0);
}

const tn_expr *tn_expr_constant(tn_arena *arena, tn_value value) {
    tn_expr shape = {TN_EXPR_CONSTANT, value.type, .value = tn_value_copy(arena, value)};
    return tn_expr_node(arena, shape, NULL, 0);
}

/* Gives a bare NULL the type that its place needs. */
static const tn_expr *as_boolean(tn_arena *arena, const tn_expr *expr) {
    if (expr->type.kind != TN_TYPE_NULL)
        return expr;
    return tn_expr_constant(arena, tn_value_null(TN_TYPE(BOOLEAN)));
}

static const tn_expr *connect(tn_arena *arena, tn_expr_kind kind, tn_expr_list args) {
    tn_expr_list flat = {0};
    for (size_t i = 0; i < args.n; i++) {
        if (args.items[i]->kind == kind)
            TN_PUSH_ALL(arena, &flat, args.items[i]->args);
        else
            TN_PUSH(arena, &flat, as_boolean(arena, args.items[i]));
    }
    if (flat.n == 0)
        return tn_expr_constant(arena, tn_value_boolean(kind == TN_EXPR_AND));
    if (flat.n == 1)
        return flat.items[0];
    return tn_expr_node(arena, (tn_expr){.kind = kind, TN_TYPE(BOOLEAN)}, flat.items, flat.n);
}

const tn_expr *tn_expr_and(tn_arena *arena, tn_expr_list args) {
    return connect(arena, TN_EXPR_AND, args);
}

const tn_expr *tn_expr_or(tn_arena *arena, tn_expr_list args) {
    return connect(arena, TN_EXPR_OR, args);
}

const tn_expr *tn_expr_not(tn_arena *arena, const tn_expr *operand) {
    if (operand->kind == TN_EXPR_NOT)
        return operand->args.items[0];
    operand = as_boolean(arena, operand);
    return tn_expr_node(arena, (tn_expr){.kind = TN_EXPR_NOT, TN_TYPE(BOOLEAN)}, &operand, 1);
}

const tn_expr *tn_expr_is_null(tn_arena *arena, const tn_expr *operand) {
    return tn_expr_node(arena, (tn_expr){.kind = TN_EXPR_IS_NULL, TN_TYPE(BOOLEAN)}, &operand, 1);
}

const tn_expr *tn_expr_with_args(tn_arena *arena, const tn_expr *expr, tn_expr_list args) {
    if (expr->kind == TN_EXPR_AND || expr->kind == TN_EXPR_OR)
        return connect(arena, expr->kind, args);
    return tn_expr_node(arena, *expr, args.items, args.n);
}

const tn_expr *tn_expr_substitute(tn_arena *arena, const tn_expr *expr, tn_slot_list slots,
                                  tn_expr_list replacements) {
    if (expr->kind == TN_EXPR_COLUMN) {
        ptrdiff_t position = tn_slot_find(slots, expr->slot);
        return position < 0 ? expr : replacements.items[position];
    }
    tn_expr_list args = expr->args;
    for (size_t i = 0; i < args.n; i++)
        tn_expr_replace_arg(arena, expr, &args, i,
                            tn_expr_substitute(arena, args.items[i], slots, replacements));
    return args.items == expr->args.items ? expr : tn_expr_with_args(arena, expr, args);
}

void tn_expr_replace_arg(tn_arena *arena, const tn_expr *expr, tn_expr_list *args, size_t position,
                         const tn_expr *replacement) {
    if (replacement == args->items[position])
        return;
    if (args->items == expr->args.items)
        *args = tn_expr_node(arena, *expr, args->items, args->n)->args;
    args->items[position] = replacement;
}

/* Doubles are matched by their bits, since -0 and 0 are different constants. */
static bool same_value(const tn_value *a, const tn_value *b) {
    if (a->is_null || b->is_null)
        return a->is_null == b->is_null;
    if (tn_type_storage(a->type) == TN_STORAGE_F64)
        return a->string.words[0] == b->string.words[0];
    return tn_value_compare(a, b) == 0;
}

bool tn_expr_same_operation(const tn_expr *a, const tn_expr *b) {
    if (a->kind != b->kind || !tn_type_equal(a->type, b->type) || a->args.n != b->args.n)
        return false;
    switch (a->kind) {
    case TN_EXPR_COLUMN:
        return a->slot == b->slot;
    case TN_EXPR_CONSTANT:
        return same_value(&a->value, &b->value);
    case TN_EXPR_COMPARE:
        return a->comparison == b->comparison;
    case TN_EXPR_CALL:
        return a->function == b->function;
    default:
        return true;
    }
}

bool tn_expr_equal(const tn_expr *a, const tn_expr *b) {
    if (a == b)
        return true;
    if (!tn_expr_same_operation(a, b))
        return false;
    for (size_t i = 0; i < a->args.n; i++) {
        if (!tn_expr_equal(a->args.items[i], b->args.items[i]))
            return false;
    }
    return true;
}

const char *tn_expr_call_name(const tn_expr *call) {
    return call->function->names[0];
}

bool tn_expr_call_is_strict(const tn_expr *call) {
    return !call->function->accepts_nulls;
}

void tn_expr_add_conjuncts(tn_arena *arena, const tn_expr *expr, tn_expr_list *conjuncts) {
    if (expr->kind == TN_EXPR_AND) {
        for (size_t i = 0; i < expr->args.n; i++)
            tn_expr_add_conjuncts(arena, expr->args.items[i], conjuncts);
    } else if (expr->kind != TN_EXPR_CONSTANT || expr->value.is_null || !expr->value.integer) {
        TN_PUSH(arena, conjuncts, expr);
    }
}

void tn_expr_add_slots(tn_arena *arena, const tn_expr *expr, tn_slot_list *slots) {
    if (expr->kind == TN_EXPR_COLUMN)
        tn_slots_add(arena, slots, expr->slot);
    for (size_t i = 0; i < expr->args.n; i++)
        tn_expr_add_slots(arena, expr->args.items[i], slots);
}

ptrdiff_t tn_slot_find(tn_slot_list slots, tn_slot slot) {
    /* The C library's vectorized search of 32-bit words, for lists of thousands of columns. */
    static_assert(sizeof(wchar_t) == sizeof(tn_slot), "a slot is searched for as a wide character");
    const wchar_t *words = (const wchar_t *)slots.items;
    const wchar_t *found = slots.n > 0 ? wmemchr(words, (wchar_t)slot, slots.n) : NULL;
    return found ? found - words : -1;
}

bool tn_slots_contain(tn_slot_list slots, tn_slot slot) {
    return tn_slot_find(slots, slot) >= 0;
}

void tn_slots_add(tn_arena *arena, tn_slot_list *slots, tn_slot slot) {
    if (!tn_slots_contain(*slots, slot))
        TN_PUSH(arena, slots, slot);
}

bool tn_expr_reads_only(const tn_expr *expr, tn_slot_list slots) {
    if (expr->kind == TN_EXPR_COLUMN)
        return tn_slots_contain(slots, expr->slot);
    for (size_t i = 0; i < expr->args.n; i++) {
        if (!tn_expr_reads_only(expr->args.items[i], slots))
            return false;
    }
    return true;
}

bool tn_expr_reads_any(const tn_expr *expr, tn_slot_list slots) {
    if (expr->kind == TN_EXPR_COLUMN)
        return tn_slots_contain(slots, expr->slot);
    for (size_t i = 0; i < expr->args.n; i++) {
        if (tn_expr_reads_any(expr->args.items[i], slots))
            return true;
    }
    return false;
}

tn_comparison tn_comparison_mirror(tn_comparison comparison) {
    switch (comparison) {
    case TN_COMPARE_LT:
        return TN_COMPARE_GT;
    case TN_COMPARE_LE:
        return TN_COMPARE_GE;
    case TN_COMPARE_GT:
        return TN_COMPARE_LT;
    case TN_COMPARE_GE:
        return TN_COMPARE_LE;
    default:
        return comparison;
    }
}

bool tn_expr_is_not_null_test(const tn_expr *expr) {
    return expr->kind == TN_EXPR_NOT && expr->args.items[0]->kind == TN_EXPR_IS_NULL;
}
