/* Rounding, real functions and operations on bits. */
#include "vector/decimal.h"
#include "vector/function.h"

#include <math.h>

typedef enum { TO_NEAREST, TO_ZERO, DOWN, UP } rounding;

static int requested_digits(const tn_value *digits) {
    const int beyond_any_double = 400;
    return digits->is_null ? 0 : (int)CLAMP(digits->integer, -beyond_any_double, beyond_any_double);
}

static int digits_at(const tn_call *call, size_t row) {
    if (call->n_args < 2)
        return 0;
    tn_value digits = tn_call_value(call, 1, row);
    return requested_digits(&digits);
}

static bool need_constant_digits(tn_binding *binding, GError **error) {
    if (binding->args.n < 2)
        return true;
    binding->args.items[1] = tn_expr_fold(binding->arena, binding->args.items[1]);
    return binding->args.items[1]->kind == TN_EXPR_CONSTANT ||
           tn_fail(error, TN_ERROR_UNSUPPORTED,
                   "%s of a DECIMAL needs a constant number of digits, which sets its scale",
                   binding->function->names[0]);
}

static bool rounded_type(tn_expr_list args, tn_type *type) {
    if (args.n > 1 && args.items[1]->kind != TN_EXPR_CONSTANT)
        return false;
    const tn_type from = args.items[0]->type;
    int digits = args.n > 1 ? requested_digits(&args.items[1]->value) : 0;
    int scale = CLAMP(digits, 0, from.scale);
    *type =
        tn_type_decimal(MIN(from.precision - from.scale + scale + 1, TN_DECIMAL_MAX_DIGITS), scale);
    return true;
}

static tn_int128 drop_digits(tn_int128 value, int n_dropped, rounding mode) {
    tn_int128 kept = 0;
    if (mode == TO_NEAREST || n_dropped > TN_DECIMAL_MAX_DIGITS) {
        tn_decimal_shift(value, -n_dropped, &kept);
        return kept;
    }
    const tn_int128 rest = value % tn_decimal_power(n_dropped);
    return value / tn_decimal_power(n_dropped) + (mode == UP && rest > 0) -
           (mode == DOWN && rest < 0);
}

static void round_exact(tn_call *call, size_t row) {
    const int scale = tn_decimal_type_of(call->args[0]->vector.type).scale;
    const int digits = MIN(digits_at(call, row), scale);
    tn_int128 value =
        drop_digits(tn_call_wide(call, 0, row), scale - digits, (rounding)tn_call_variant(call));
    if (tn_decimal_shift(value, MAX(-digits, 0), &value))
        tn_call_set_exact(call, row, value);
    else
        tn_call_fail_overflow(call, row);
}

static void round_real(tn_call *call, size_t row) {
    const double x = tn_call_real(call, 0, row);
    const int digits = digits_at(call, row);
    const double unit = pow(10, abs(digits)), moved = digits < 0 ? x / unit : x * unit;
    const double whole = call->expr->function->real(moved);
    double result = whole == 0 ? whole : digits < 0 ? whole * unit : whole / unit;
    call->out.vector.f64[row] = isfinite(moved) ? result : x;
    if (isfinite(moved) && isinf(result))
        tn_call_fail_overflow(call, row);
}

static void abs_exact(tn_call *call, size_t row) {
    const tn_int128 x = tn_call_wide(call, 0, row);
    tn_call_set_exact(call, row, x < 0 ? -x : x);
}

static void sign(tn_call *call, size_t row) {
    const double x = tn_call_real(call, 0, row);
    call->out.vector.i32[row] = (x > 0) - (x < 0);
}

static void set_real(tn_call *call, size_t row, double result) {
    call->out.vector.f64[row] = result;
    if (isfinite(result))
        return;
    for (size_t i = 0; i < call->n_args; i++) {
        double x = tn_call_real(call, i, row);
        if (isnan(x) || (isinf(x) && isinf(result)))
            return;
    }
    const double x = tn_call_real(call, 0, row);
    if (isinf(result) && x != 0 && fabs(x) != 1)
        tn_call_fail_overflow(call, row);
    else
        tn_call_fail(call, row,
                     tn_arena_printf(call->arena, "%s is not defined for %g%s",
                                     tn_expr_call_name(call->expr), x,
                                     call->n_args > 1 ? " and its second argument" : ""));
}

static void apply_real(tn_call *call, size_t row) {
    set_real(call, row, call->expr->function->real(tn_call_real(call, 0, row)));
}

static void power(tn_call *call, size_t row) {
    set_real(call, row, pow(tn_call_real(call, 0, row), tn_call_real(call, 1, row)));
}

/* Long doubles make log(10, 1000) come out as 3. */
static void log_to_base(tn_call *call, size_t row) {
    const double base = tn_call_real(call, 0, row), x = tn_call_real(call, 1, row);
    set_real(call, row, base == 0 || x == 0 ? (double)NAN : (double)(logl(x) / logl(base)));
}

static void arc_tangent(tn_call *call, size_t row) {
    set_real(call, row, atan2(tn_call_real(call, 0, row), tn_call_real(call, 1, row)));
}

static double cotangent(double x) {
    return 1 / tan(x);
}

static double degrees(double x) {
    return x / (G_PI / 180);
}

static double radians(double x) {
    return x * (G_PI / 180);
}

static void pi(tn_call *call, size_t row) {
    call->out.vector.f64[row] = G_PI;
}

static void euler(tn_call *call, size_t row) {
    call->out.vector.f64[row] = G_E;
}

static void is_nan(tn_call *call, size_t row) {
    call->out.vector.u8[row] = isnan(tn_call_real(call, 0, row)) != 0;
}

static void is_finite(tn_call *call, size_t row) {
    call->out.vector.u8[row] = isfinite(tn_call_real(call, 0, row)) != 0;
}

static tn_int128 common_divisor(tn_int128 a, tn_int128 b) {
    return b != 0 ? common_divisor(b, a % b) : a < 0 ? -a : a;
}

static void gcd(tn_call *call, size_t row) {
    tn_call_set_exact(call, row,
                      common_divisor(tn_call_wide(call, 0, row), tn_call_wide(call, 1, row)));
}

static void lcm(tn_call *call, size_t row) {
    const tn_int128 a = tn_call_wide(call, 0, row), b = tn_call_wide(call, 1, row);
    const tn_int128 multiple = a == 0 || b == 0 ? 0 : a / common_divisor(a, b) * b;
    tn_call_set_exact(call, row, multiple < 0 ? -multiple : multiple);
}

static void combine_bits(tn_call *call, size_t row) {
    const int64_t a = tn_call_integer(call, 0, row), b = tn_call_integer(call, 1, row);
    const int64_t symbol = tn_call_variant(call);
    call->out.vector.i64[row] = symbol == '&' ? a & b : symbol == '|' ? a | b : a ^ b;
}

static void invert_bits(tn_call *call, size_t row) {
    call->out.vector.i64[row] = ~tn_call_integer(call, 0, row);
}

static void shift_bits(tn_call *call, size_t row) {
    const tn_int128 x = tn_call_wide(call, 0, row);
    const int64_t places = MIN(tn_call_integer(call, 1, row), 64);
    if (places < 0)
        tn_call_fail(call, row, "cannot shift by a negative number of bits");
    else
        tn_call_set_exact(
            call, row, tn_call_variant(call) == '<' ? x * ((tn_int128)1 << places) : x >> places);
}

#define EXACT(kind, mode, n_digits)                                                                \
    .params = {kind, (n_digits) ? TN_BIGINT : TN_TYPE_NULL}, .result = (kind),                     \
    .n_optional = (n_digits), .row = round_exact, .variant = (mode)
#define ROUNDING(mode, c_function, n_digits, ...)                                                  \
    {{__VA_ARGS__}, EXACT(TN_BIGINT, mode, n_digits)},                                             \
        {{__VA_ARGS__},                                                                            \
         EXACT(TN_DECIMAL, mode, n_digits),                                                        \
         .bind = need_constant_digits,                                                             \
         .result_type = rounded_type},                                                             \
    {                                                                                              \
        {__VA_ARGS__}, {TN_DOUBLE, (n_digits) ? TN_BIGINT : TN_TYPE_NULL}, TN_DOUBLE,              \
            .n_optional = (n_digits), .row = round_real, .real = (c_function)                      \
    }
#define REAL(c_function)                                                                           \
    .params = {TN_DOUBLE}, .result = TN_DOUBLE, .row = apply_real, .real = (c_function)
#define PAIR(kind, kernel) .params = {kind, kind}, .result = (kind), .row = (kernel)

static const tn_function functions[] = {
    ROUNDING(TO_NEAREST, round, 1, "round"),
    ROUNDING(TO_ZERO, trunc, 1, "trunc", "truncate"),
    ROUNDING(DOWN, floor, 0, "floor"),
    ROUNDING(UP, ceil, 0, "ceil", "ceiling"),
    {{"abs", "@"}, {TN_INTEGER}, TN_ANY, .row = abs_exact},
    {{"abs", "@"}, {TN_BIGINT}, TN_ANY, .row = abs_exact},
    {{"abs", "@"}, {TN_DECIMAL}, TN_ANY, .row = abs_exact},
    {{"abs", "@"}, REAL(fabs)},
    {{"sign"}, {TN_DOUBLE}, TN_INTEGER, .row = sign},
    {{"sqrt", "|/"}, REAL(sqrt)},
    {{"cbrt", "||/"}, REAL(cbrt)},
    {{"exp"}, REAL(exp)},
    {{"ln"}, REAL(log)},
    {{"log10", "log"}, REAL(log10)},
    {{"log2"}, REAL(log2)},
    {{"log"}, PAIR(TN_DOUBLE, log_to_base)},
    {{"power", "pow", "^"}, PAIR(TN_DOUBLE, power)},
    {{"sin"}, REAL(sin)},
    {{"cos"}, REAL(cos)},
    {{"tan"}, REAL(tan)},
    {{"cot"}, REAL(cotangent)},
    {{"asin"}, REAL(asin)},
    {{"acos"}, REAL(acos)},
    {{"atan"}, REAL(atan)},
    {{"atan2"}, PAIR(TN_DOUBLE, arc_tangent)},
    {{"sinh"}, REAL(sinh)},
    {{"cosh"}, REAL(cosh)},
    {{"tanh"}, REAL(tanh)},
    {{"degrees"}, REAL(degrees)},
    {{"radians"}, REAL(radians)},
    {{"pi"}, .result = TN_DOUBLE, .row = pi},
    {{"e"}, .result = TN_DOUBLE, .row = euler},
    {{"isnan"}, {TN_DOUBLE}, TN_BOOLEAN, .row = is_nan},
    {{"isfinite"}, {TN_DOUBLE}, TN_BOOLEAN, .row = is_finite},
    {{"gcd"}, PAIR(TN_BIGINT, gcd)},
    {{"lcm"}, PAIR(TN_BIGINT, lcm)},
    {{"&", "bitand"}, PAIR(TN_BIGINT, combine_bits), .variant = '&'},
    {{"|", "bitor"}, PAIR(TN_BIGINT, combine_bits), .variant = '|'},
    {{"bitxor"}, PAIR(TN_BIGINT, combine_bits), .variant = '^'},
    {{"bitnot", "~"}, {TN_BIGINT}, TN_BIGINT, .row = invert_bits},
    {{"<<", "bit_shift_left"}, PAIR(TN_BIGINT, shift_bits), .variant = '<'},
    {{">>", "bit_shift_right"}, PAIR(TN_BIGINT, shift_bits), .variant = '>'},
};
TN_FUNCTION_FAMILY(math, functions);
