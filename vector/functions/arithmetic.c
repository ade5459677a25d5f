/* + - * / and % on numbers. A batch kernel wraps around and only notes that some row may have
 * overflowed. The row kernel then finds out which, since the row may be NULL or unwanted. */
#include "vector/decimal.h"
#include "vector/function.h"
#include "vector/simd.h"

#include <math.h>
#include <stdlib.h>

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER } operation;

/* A quotient keeps 12 decimals, so that a ratio of ratios still has 14 whole digits. It gives up
 * to half of them where the declared types promise larger values. */
enum { QUOTIENT_SCALE = 12, MIN_QUOTIENT_SCALE = 6 };

static const char division_by_zero[] = "division by zero";

static operation operation_of(const tn_call *call) {
    return (operation)tn_call_variant(call);
}

static int whole_digits(tn_type type) {
    return type.precision - type.scale;
}

static tn_type capped_decimal(int whole, int scale) {
    return tn_type_decimal(CLAMP(whole + scale, 1, TN_DECIMAL_MAX_DIGITS), scale);
}

/* Brings both operands to one scale, each with no more digits than it needs. */
static bool align_scales(tn_binding *binding, GError **error) {
    const tn_expr **args = binding->args.items;
    int scale = MAX(args[0]->type.scale, args[1]->type.scale);
    for (size_t i = 0; i < 2; i++) {
        tn_type aligned = capped_decimal(whole_digits(args[i]->type), scale);
        args[i] = tn_expr_cast(binding->arena, args[i], aligned, error);
    }
    return true;
}

static bool sum_type(tn_expr_list args, tn_type *type) {
    tn_type a = args.items[0]->type, b = args.items[1]->type;
    *type = capped_decimal(MAX(whole_digits(a), whole_digits(b)) + 1, a.scale);
    return a.scale == b.scale;
}

static bool remainder_type(tn_expr_list args, tn_type *type) {
    *type = args.items[1]->type;
    return args.items[0]->type.scale == type->scale;
}

static bool product_type(tn_expr_list args, tn_type *type) {
    tn_type a = args.items[0]->type, b = args.items[1]->type;
    if (a.scale + b.scale > TN_DECIMAL_MAX_DIGITS)
        return false;
    *type = capped_decimal(whole_digits(a) + whole_digits(b), a.scale + b.scale);
    return true;
}

static bool quotient_type(tn_expr_list args, tn_type *type) {
    tn_type a = args.items[0]->type, b = args.items[1]->type;
    int whole = whole_digits(a) + b.scale, scale = QUOTIENT_SCALE;
    /* A column of 38 digits is nearly always a sum, whose type says nothing of its size. */
    if (a.precision < TN_DECIMAL_MAX_DIGITS)
        scale = CLAMP(TN_DECIMAL_MAX_DIGITS - whole_digits(a), MIN_QUOTIENT_SCALE, QUOTIENT_SCALE);
    *type = capped_decimal(whole, MAX(scale, a.scale));
    return true;
}

/* The power of ten that gives a quotient of stored values its scale. */
static unsigned quotient_exponent(const tn_call *call) {
    return call->expr->type.scale + call->args[1]->vector.type.scale -
           call->args[0]->vector.type.scale;
}

static bool divide_exact(const tn_call *call, tn_int128 x, tn_int128 y, tn_int128 *result) {
    if (call->expr->type.kind == TN_TYPE_DECIMAL)
        return tn_decimal_divide(x, quotient_exponent(call), y, result);
    *result = y == -1 ? -x : (int64_t)x / (int64_t)y;
    return true;
}

static void exact_row(tn_call *call, size_t row) {
    const tn_int128 x = tn_call_wide(call, 0, row), y = tn_call_wide(call, 1, row);
    const operation wanted = operation_of(call);
    if (wanted >= DIVIDE && y == 0) {
        tn_call_fail(call, row, division_by_zero);
        return;
    }
    tn_int128 result = 0;
    bool overflows = wanted == ADD        ? __builtin_add_overflow(x, y, &result)
                     : wanted == SUBTRACT ? __builtin_sub_overflow(x, y, &result)
                     : wanted == MULTIPLY ? __builtin_mul_overflow(x, y, &result)
                                          : wanted == DIVIDE && !divide_exact(call, x, y, &result);
    if (overflows)
        tn_call_fail_overflow(call, row);
    else
        tn_call_set_exact(call, row, wanted == REMAINDER && y != -1 ? x % y : result);
}

/* A sum overflows if it differs in sign from both operands; a difference likewise from the first
 * and the negated second. */
#define ADD_CHECKED(T, Unsigned)                                                                   \
    do {                                                                                           \
        __typeof__(T) *restrict out = call->out.vector.data;                                       \
        T signs = 0;                                                                               \
        if (operation_of(call) == ADD)                                                             \
            TN_EACH_PAIR(call, T, out[i] = (T)((Unsigned)x + (Unsigned)y);                         \
                         signs |= (x ^ out[i]) & (y ^ out[i]));                                    \
        else                                                                                       \
            TN_EACH_PAIR(call, T, out[i] = (T)((Unsigned)x - (Unsigned)y);                         \
                         signs |= (x ^ out[i]) & (x ^ y));                                         \
        return signs >= 0;                                                                         \
    } while (0)

TN_SIMD static bool add_i32(tn_call *call) {
    ADD_CHECKED(int32_t, uint32_t);
}

TN_SIMD static bool add_i64(tn_call *call) {
    ADD_CHECKED(int64_t, uint64_t);
}

TN_SIMD static bool multiply_i32(tn_call *call) {
    int32_t *restrict out = call->out.vector.i32;
    int64_t lost = 0;
    TN_EACH_PAIR(call, int32_t, int64_t product = (int64_t)x * y; out[i] = (int32_t)product;
                 lost |= product ^ out[i]);
    return lost == 0;
}

static bool multiply_i64(tn_call *call) {
    int64_t *restrict out = call->out.vector.i64;
    bool overflows = false;
    TN_EACH_PAIR(call, int64_t, overflows |= __builtin_mul_overflow(x, y, &out[i]));
    return !overflows;
}

/* Doubles divide 32-bit integers exactly enough to truncate, and do so in vectors. */
TN_SIMD static bool divide_i32(tn_call *call) {
    int32_t *restrict out = call->out.vector.i32;
    int is_unsafe = 0;
    TN_EACH_PAIR(call, int32_t, is_unsafe |= (y == 0) | (x == INT32_MIN));
    if (is_unsafe)
        return false;
    const int32_t times = operation_of(call) == REMAINDER;
    TN_EACH_PAIR(call, int32_t, int32_t quotient = (int32_t)((double)x / y);
                 out[i] = times ? x - quotient * y : quotient);
    return true;
}

/* The low half of a decimal of either width. Sets bits of *lost unless that is all of it. */
TN_ALWAYS_INLINE int64_t low_half(const void *values, bool is_wide, size_t row, uint64_t *lost) {
    if (!is_wide)
        return ((const int64_t *)values)[row];
    tn_int128 value = ((const tn_int128 *)values)[row];
    *lost |= (uint64_t)(value >> 64) ^ (uint64_t)((int64_t)value >> 63);
    return (int64_t)value;
}

/* Nearly all wide decimals fit 64 bits, and any result of two such has at most 38 digits. */
TN_ALWAYS_INLINE bool wide_loop(const tn_call *call, bool x_is_wide, bool y_is_wide) {
    const tn_operand a = *call->args[0], b = *call->args[1];
    const operation wanted = operation_of(call);
    tn_int128 *restrict out = call->out.vector.i128;
    uint64_t lost = 0;
    for (size_t i = 0, n = call->n_rows; i < n; i++) {
        tn_int128 x = low_half(a.vector.data, x_is_wide, i & a.mask, &lost);
        tn_int128 y = low_half(b.vector.data, y_is_wide, i & b.mask, &lost);
        out[i] = wanted == MULTIPLY ? x * y : wanted == ADD ? x + y : x - y;
    }
    return lost == 0;
}

static bool wide_batch(tn_call *call) {
    bool y_is_wide = call->args[1]->storage == TN_STORAGE_I128;
    if (call->args[0]->storage == TN_STORAGE_I128)
        return y_is_wide ? wide_loop(call, true, true) : wide_loop(call, true, false);
    return y_is_wide ? wide_loop(call, false, true) : wide_loop(call, false, false);
}

static bool decimal_batch(tn_call *call) {
    if (call->out.storage == TN_STORAGE_I128)
        return wide_batch(call);
    /* The result's type has room for any product or sum of the operands' types. */
    if (operation_of(call) != MULTIPLY) {
        add_i64(call);
        return true;
    }
    int64_t *restrict out = call->out.vector.i64;
    TN_EACH_PAIR(call, int64_t, out[i] = (int64_t)((uint64_t)x * (uint64_t)y));
    return true;
}

/* For dividends that fit 64 bits even when scaled, so that each row takes one instruction. */
static bool divide_decimals(tn_call *call) {
    const tn_operand a = *call->args[0], b = *call->args[1];
    const unsigned exponent = quotient_exponent(call);
    if (exponent > TN_DECIMAL_INT64_DIGITS || call->out.storage != TN_STORAGE_I128)
        return false;
    const int64_t factor = (int64_t)tn_decimal_power(exponent);
    tn_int128 *out = call->out.vector.i128;
    for (size_t i = 0, n = call->n_rows; i < n; i++) {
        uint64_t lost = 0;
        int64_t x = low_half(a.vector.data, a.storage == TN_STORAGE_I128, i & a.mask, &lost);
        int64_t y = low_half(b.vector.data, b.storage == TN_STORAGE_I128, i & b.mask, &lost);
        if (lost || y <= 0 || __builtin_mul_overflow(x, factor, &x)) {
            if (!tn_operand_is_null(&call->out, i) && !tn_operand_fault(&call->out, i))
                exact_row(call, i);
            continue;
        }
        const int64_t rest = llabs(x % y);
        out[i] = x / y + (x < 0 ? -1 : 1) * (int64_t)(rest >= y - rest);
    }
    return true;
}

static inline double apply_real(operation wanted, double x, double y) {
    return wanted == ADD ? x + y : wanted == SUBTRACT ? x - y : wanted == MULTIPLY ? x * y : x / y;
}

TN_SIMD static bool real_batch(tn_call *call) {
    double *restrict out = call->out.vector.f64;
    const operation wanted = operation_of(call);
    int64_t is_special = 0;
    TN_EACH_PAIR(call, double, out[i] = apply_real(wanted, x, y);
                 is_special |= !(fabs(out[i]) <= G_MAXDOUBLE));
    return !is_special;
}

static void real_row(tn_call *call, size_t row) {
    const double x = tn_call_real(call, 0, row), y = tn_call_real(call, 1, row);
    const operation wanted = operation_of(call);
    const double result = wanted == REMAINDER ? fmod(x, y) : apply_real(wanted, x, y);
    call->out.vector.f64[row] = result;
    if (wanted >= DIVIDE && y == 0 && !isnan(x))
        tn_call_fail(call, row, division_by_zero);
    else if (isinf(result) && isfinite(x) && isfinite(y))
        tn_call_fail_overflow(call, row);
}

static void negate_exact(tn_call *call, size_t row) {
    tn_call_set_exact(call, row, -tn_call_wide(call, 0, row));
}

static void negate_real(tn_call *call, size_t row) {
    call->out.vector.f64[row] = -tn_call_real(call, 0, row);
}

static const tn_expr *unchanged(const tn_binding *binding, G_GNUC_UNUSED GError **error) {
    return binding->args.items[0];
}

/* The dividend less its remainder divides exactly, so rounding cannot raise the quotient. */
static const tn_expr *whole_quotient(const tn_binding *binding, GError **error) {
    tn_arena *arena = binding->arena;
    const tn_expr *dividend = binding->args.items[0], *divisor = binding->args.items[1];
    const tn_expr *step = tn_expr_call(arena, "%", binding->args, error);
    step = step ? tn_expr_call(arena, "-", TN_EXPRS(dividend, step), error) : NULL;
    step = step ? tn_expr_call(arena, "/", TN_EXPRS(step, divisor), error) : NULL;
    return step ? tn_expr_call(arena, "round", TN_EXPRS(step), error) : NULL;
}

#define BINARY(kind, op) .params = {kind, kind}, .result = (kind), .variant = (op)

static const tn_function functions[] = {
    {{"+", "add"}, BINARY(TN_INTEGER, ADD), .batch = add_i32, .row = exact_row},
    {{"+", "add"}, BINARY(TN_BIGINT, ADD), .batch = add_i64, .row = exact_row},
    {{"+", "add"},
     BINARY(TN_DECIMAL, ADD),
     .bind = align_scales,
     .result_type = sum_type,
     .batch = decimal_batch,
     .row = exact_row},
    {{"+", "add"}, BINARY(TN_DOUBLE, ADD), .batch = real_batch, .row = real_row},
    {{"-", "subtract"}, BINARY(TN_INTEGER, SUBTRACT), .batch = add_i32, .row = exact_row},
    {{"-", "subtract"}, BINARY(TN_BIGINT, SUBTRACT), .batch = add_i64, .row = exact_row},
    {{"-", "subtract"},
     BINARY(TN_DECIMAL, SUBTRACT),
     .bind = align_scales,
     .result_type = sum_type,
     .batch = decimal_batch,
     .row = exact_row},
    {{"-", "subtract"}, BINARY(TN_DOUBLE, SUBTRACT), .batch = real_batch, .row = real_row},
    {{"*", "multiply"}, BINARY(TN_INTEGER, MULTIPLY), .batch = multiply_i32, .row = exact_row},
    {{"*", "multiply"}, BINARY(TN_BIGINT, MULTIPLY), .batch = multiply_i64, .row = exact_row},
    {{"*", "multiply"},
     BINARY(TN_DECIMAL, MULTIPLY),
     .result_type = product_type,
     .batch = decimal_batch,
     .row = exact_row},
    {{"*", "multiply"}, BINARY(TN_DOUBLE, MULTIPLY), .batch = real_batch, .row = real_row},
    {{"/", "div"}, BINARY(TN_INTEGER, DIVIDE), .batch = divide_i32, .row = exact_row},
    {{"/", "div"}, BINARY(TN_BIGINT, DIVIDE), .row = exact_row},
    {{"/"},
     BINARY(TN_DECIMAL, DIVIDE),
     .result_type = quotient_type,
     .batch = divide_decimals,
     .row = exact_row},
    {{"/"}, BINARY(TN_DOUBLE, DIVIDE), .batch = real_batch, .row = real_row},
    {{"div"}, {TN_DECIMAL, TN_DECIMAL}, .rewrite = whole_quotient},
    {{"div"}, {TN_DOUBLE, TN_DOUBLE}, .rewrite = whole_quotient},
    {{"%", "mod"}, BINARY(TN_INTEGER, REMAINDER), .batch = divide_i32, .row = exact_row},
    {{"%", "mod"}, BINARY(TN_BIGINT, REMAINDER), .row = exact_row},
    {{"%", "mod"},
     BINARY(TN_DECIMAL, REMAINDER),
     .bind = align_scales,
     .result_type = remainder_type,
     .row = exact_row},
    {{"%", "mod", "fmod"}, BINARY(TN_DOUBLE, REMAINDER), .row = real_row},
    {{"-", "negative"}, {TN_INTEGER}, TN_ANY, .row = negate_exact},
    {{"-", "negative"}, {TN_BIGINT}, TN_ANY, .row = negate_exact},
    {{"-", "negative"}, {TN_DECIMAL}, TN_ANY, .row = negate_exact},
    {{"-", "negative"}, {TN_DOUBLE}, TN_ANY, .row = negate_real},
    {{"+", "positive"}, {TN_INTEGER}, .rewrite = unchanged},
    {{"+", "positive"}, {TN_BIGINT}, .rewrite = unchanged},
    {{"+", "positive"}, {TN_DECIMAL}, .rewrite = unchanged},
    {{"+", "positive"}, {TN_DOUBLE}, .rewrite = unchanged},
};
TN_FUNCTION_FAMILY(arithmetic, functions);
