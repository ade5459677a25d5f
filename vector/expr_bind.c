/* Casts, comparisons, IN and CASE: the checks on their operands, and implicit conversions. */
#include "vector/decimal.h"
#include "vector/expr_internal.h"

static bool is_constant(const tn_expr *expr) {
    return expr->kind == TN_EXPR_CONSTANT;
}

bool tn_expr_is_text_literal(const tn_expr *expr) {
    return is_constant(expr) && expr->type.kind == TN_TYPE_STRING;
}

tn_type tn_expr_decimal_type(const tn_expr *expr) {
    tn_type type = tn_decimal_type_of(expr->type);
    if (!is_constant(expr) || expr->value.is_null)
        return type;
    return tn_type_decimal(MAX(tn_decimal_digits(expr->value.integer), type.scale), type.scale);
}

const tn_expr *tn_expr_cast(tn_arena *arena, const tn_expr *operand, tn_type to, GError **error) {
    if (tn_type_equal(operand->type, to))
        return operand;
    if (!tn_type_can_cast(operand->type, to))
        return tn_fail_null(error, TN_ERROR_INPUT, "cannot cast %s to %s",
                            tn_type_to_name(operand->type).text, tn_type_to_name(to).text);
    tn_value value;
    if (tn_expr_is_text_literal(operand))
        return tn_value_cast(arena, &operand->value, to, &value, error)
                   ? tn_expr_constant(arena, value)
                   : NULL;
    const tn_expr *cast = tn_expr_node(arena, (tn_expr){.kind = TN_EXPR_CAST, to}, &operand, 1);
    return tn_expr_fold_operation(arena, cast);
}

/* So that `price` and 0 have the type of `price` in common, and not one for every integer. */
static tn_type narrow_decimal(tn_expr_list exprs, tn_type wide) {
    tn_type narrow = tn_type_decimal(MAX(wide.scale, 1), wide.scale);
    for (size_t i = 0; i < exprs.n; i++) {
        const tn_expr *expr = exprs.items[i];
        if (expr->type.kind == TN_TYPE_STRING)
            return wide;
        tn_type_common(narrow,
                       expr->type.kind == TN_TYPE_DECIMAL ? expr->type : tn_expr_decimal_type(expr),
                       &narrow);
    }
    return narrow;
}

/* Text among numbers is read as the number that it spells, so that no digit is lost. */
static bool read_numbers(tn_arena *arena, tn_expr_list exprs, GError **error) {
    bool has_number = false;
    for (size_t i = 0; i < exprs.n; i++)
        has_number |= tn_type_is_number(exprs.items[i]->type);
    for (size_t i = 0; has_number && i < exprs.n; i++) {
        if (!tn_expr_is_text_literal(exprs.items[i]) || exprs.items[i]->value.is_null)
            continue;
        const tn_string *text = &exprs.items[i]->value.string;
        tn_value number;
        if (!tn_value_parse_number(tn_string_bytes(text), text->length, &number, NULL) &&
            !tn_value_parse(TN_TYPE(DOUBLE), tn_string_bytes(text), text->length, &number, NULL))
            return tn_value_parse_number(tn_string_bytes(text), text->length, &number, error);
        exprs.items[i] = tn_expr_constant(arena, number);
    }
    return true;
}

bool tn_expr_unify(tn_arena *arena, tn_expr_list exprs, const char *what, GError **error) {
    if (!read_numbers(arena, exprs, error))
        return false;
    tn_type common = TN_TYPE(NULL);
    bool has_text = false;
    for (size_t i = 0; i < exprs.n; i++) {
        tn_type before = common, type = exprs.items[i]->type;
        if (tn_expr_is_text_literal(exprs.items[i]))
            has_text = true;
        else if (!tn_type_common(before, type, &common))
            return tn_fail(error, TN_ERROR_INPUT, "%s: cannot match %s with %s; add a cast", what,
                           tn_type_to_name(before).text, tn_type_to_name(type).text);
    }
    if (has_text && common.kind == TN_TYPE_NULL)
        common = TN_TYPE(STRING);
    if (common.kind == TN_TYPE_DECIMAL)
        common = narrow_decimal(exprs, common);
    for (size_t i = 0; i < exprs.n; i++) {
        exprs.items[i] = tn_expr_cast(arena, exprs.items[i], common, error);
        if (!exprs.items[i])
            return false;
    }
    return true;
}

/* As in StarRocks, text and integers such as 19950131 are dates when compared with one. */
static bool read_dates(tn_arena *arena, tn_expr_list operands, GError **error) {
    tn_type dated = TN_TYPE(NULL);
    for (size_t i = 0; i < operands.n; i++) {
        if (tn_type_is_dated(operands.items[i]->type))
            tn_type_common(dated, operands.items[i]->type, &dated);
    }
    for (size_t i = 0; tn_type_is_dated(dated) && i < operands.n; i++) {
        const tn_expr *operand = operands.items[i];
        if (operand->type.kind != TN_TYPE_STRING && !tn_type_is_integer(operand->type))
            continue;
        tn_value value;
        if (is_constant(operand) && !tn_value_cast(arena, &operand->value, dated, &value, error))
            return false;
        operands.items[i] = tn_expr_cast(arena, operand, TN_TYPE(TIMESTAMP), error);
        if (!operands.items[i])
            return false;
    }
    return true;
}

static const tn_expr *convert_if_exact(tn_arena *arena, const tn_expr *constant, tn_type to) {
    tn_type common;
    tn_value there, back;
    bool is_exact = !constant->value.is_null && tn_type_common(constant->type, to, &common) &&
                    tn_type_can_cast(constant->type, to) &&
                    tn_value_cast(arena, &constant->value, to, &there, NULL) &&
                    tn_value_cast(arena, &there, constant->type, &back, NULL) &&
                    tn_value_compare(&constant->value, &back) == 0;
    return is_exact ? tn_expr_constant(arena, there) : constant;
}

static bool unify_operands(tn_arena *arena, tn_expr_list operands, const char *what,
                           GError **error) {
    if (!read_dates(arena, operands, error) || !read_numbers(arena, operands, error))
        return false;
    const tn_expr *varying = NULL;
    for (size_t i = 0; !varying && i < operands.n; i++)
        varying = is_constant(operands.items[i]) ? NULL : operands.items[i];
    for (size_t i = 0; varying && i < operands.n; i++) {
        if (is_constant(operands.items[i]) &&
            !tn_type_equal(operands.items[i]->type, varying->type))
            operands.items[i] = convert_if_exact(arena, operands.items[i], varying->type);
    }
    return tn_expr_unify(arena, operands, what, error);
}

const tn_expr *tn_expr_compare(tn_arena *arena, tn_comparison comparison, const tn_expr *left,
                               const tn_expr *right, GError **error) {
    tn_expr shape = {TN_EXPR_COMPARE, TN_TYPE(BOOLEAN), .comparison = comparison};
    const tn_expr *compare = tn_expr_node(arena, shape, (const tn_expr *[]){left, right}, 2);
    return unify_operands(arena, compare->args, "comparison", error) ? compare : NULL;
}

const tn_expr *tn_expr_in(tn_arena *arena, tn_expr_list args, GError **error) {
    g_assert(args.n >= 2);
    tn_expr shape = {.kind = TN_EXPR_IN, TN_TYPE(BOOLEAN)};
    const tn_expr *in = tn_expr_node(arena, shape, args.items, args.n);
    return unify_operands(arena, in->args, "IN", error) ? in : NULL;
}

const tn_expr *tn_expr_case(tn_arena *arena, tn_expr_list args, GError **error) {
    g_assert(args.n % 2 == 1);
    tn_expr_list results = {0}, typed = {0};
    for (size_t i = 1; i <= args.n; i += 2)
        TN_PUSH(arena, &results, args.items[MIN(i, args.n - 1)]);
    if (!tn_expr_unify(arena, results, "CASE", error))
        return NULL;
    for (size_t i = 0; i + 1 < args.n; i += 2) {
        tn_type type = args.items[i]->type;
        if (type.kind != TN_TYPE_BOOLEAN && type.kind != TN_TYPE_NULL)
            return tn_fail_null(error, TN_ERROR_INPUT, "expected a BOOLEAN condition, found %s",
                                tn_type_to_name(type).text);
        TN_PUSH(arena, &typed, tn_expr_cast(arena, args.items[i], TN_TYPE(BOOLEAN), NULL));
        TN_PUSH(arena, &typed, results.items[i / 2]);
    }
    const tn_expr *otherwise = results.items[args.n / 2];
    if (args.n == 1)
        return otherwise;
    TN_PUSH(arena, &typed, otherwise);
    return tn_expr_node(arena, (tn_expr){.kind = TN_EXPR_CASE, otherwise->type}, typed.items,
                        typed.n);
}
