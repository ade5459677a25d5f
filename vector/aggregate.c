#include "vector/aggregate.h"

#include "vector/decimal.h"
#include "vector/expr_internal.h"

static const struct {
    const char *names[4];
    size_t min_args, max_args;
} signatures[] = {
    [TN_AGGREGATE_COUNT] = {{"count"}, 0, 1},
    [TN_AGGREGATE_SUM] = {{"sum"}, 1, 1},
    [TN_AGGREGATE_AVG] = {{"avg", "mean"}, 1, 1},
    [TN_AGGREGATE_MIN] = {{"min", "bool_and", "every"}, 1, 1},
    [TN_AGGREGATE_MAX] = {{"max", "bool_or"}, 1, 1},
    [TN_AGGREGATE_ANY_VALUE] = {{"any_value"}, 1, 1},
    [TN_AGGREGATE_SINGLE_VALUE] = {{"single_value"}, 1, 1},
    [TN_AGGREGATE_VAR_SAMP] = {{"var_samp", "variance", "variance_samp"}, 1, 1},
    [TN_AGGREGATE_VAR_POP] = {{"var_pop", "variance_pop"}, 1, 1},
    [TN_AGGREGATE_STDDEV_SAMP] = {{"stddev_samp", "stddev"}, 1, 1},
    [TN_AGGREGATE_STDDEV_POP] = {{"stddev_pop", "std"}, 1, 1},
    [TN_AGGREGATE_ROW_NUMBER] = {{"row_number"}, 0, 0},
    [TN_AGGREGATE_RANK] = {{"rank"}, 0, 0},
    [TN_AGGREGATE_DENSE_RANK] = {{"dense_rank"}, 0, 0},
    [TN_AGGREGATE_PERCENT_RANK] = {{"percent_rank"}, 0, 0},
    [TN_AGGREGATE_CUME_DIST] = {{"cume_dist"}, 0, 0},
    [TN_AGGREGATE_NTILE] = {{"ntile"}, 1, 1},
    [TN_AGGREGATE_LAG] = {{"lag"}, 1, 3},
    [TN_AGGREGATE_LEAD] = {{"lead"}, 1, 3},
    [TN_AGGREGATE_FIRST_VALUE] = {{"first_value"}, 1, 1},
    [TN_AGGREGATE_LAST_VALUE] = {{"last_value"}, 1, 1},
    [TN_AGGREGATE_NTH_VALUE] = {{"nth_value"}, 2, 2},
};

bool tn_aggregate_find(const char *name, tn_aggregate_function *function) {
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        if (g_strv_contains(signatures[i].names, name)) {
            *function = (tn_aggregate_function)i;
            return true;
        }
    }
    return false;
}

const char *tn_aggregate_name(tn_aggregate_function function) {
    return signatures[function].names[0];
}

bool tn_aggregate_needs_window(tn_aggregate_function function) {
    return function >= TN_AGGREGATE_ROW_NUMBER;
}

static bool is_variance(tn_aggregate_function function) {
    return function >= TN_AGGREGATE_VAR_SAMP && function <= TN_AGGREGATE_STDDEV_POP;
}

static bool fail_argument(const tn_aggregate_call *call, size_t arg, const char *expected,
                          GError **error) {
    return tn_fail(error, TN_ERROR_INPUT, "%s: expected %s, found %s",
                   tn_aggregate_name(call->function), expected,
                   tn_type_to_name(call->args.items[arg]->type).text);
}

static bool cast_argument(tn_arena *arena, tn_aggregate_call *call, size_t arg, tn_type to,
                          GError **error) {
    call->args.items[arg] = tn_expr_cast(arena, call->args.items[arg], to, error);
    return call->args.items[arg] != NULL;
}

static tn_type exact_sum_type(tn_type type) {
    return tn_type_decimal(TN_DECIMAL_MAX_DIGITS, tn_decimal_type_of(type).scale);
}

static bool bind_numeric(tn_arena *arena, tn_aggregate_call *call, GError **error) {
    tn_type type = call->args.items[0]->type;
    if (type.kind == TN_TYPE_NULL || type.kind == TN_TYPE_BOOLEAN)
        type = TN_TYPE(INTEGER);
    if (!tn_type_is_number(type))
        return fail_argument(call, 0, "a number", error);
    if (type.kind == TN_TYPE_FLOAT || is_variance(call->function))
        type = TN_TYPE(DOUBLE);
    call->type = TN_TYPE(DOUBLE);
    if (call->function == TN_AGGREGATE_SUM && type.kind != TN_TYPE_DOUBLE)
        call->type = tn_type_is_integer(type) ? TN_TYPE(BIGINT) : exact_sum_type(type);
    return cast_argument(arena, call, 0, type, error);
}

static bool bind_count_argument(tn_arena *arena, tn_aggregate_call *call, size_t arg,
                                GError **error) {
    tn_type type = call->args.items[arg]->type;
    if (!tn_type_is_integer(type) && type.kind != TN_TYPE_NULL)
        return fail_argument(call, arg, "an integer", error);
    return cast_argument(arena, call, arg, TN_TYPE(BIGINT), error);
}

/* lag, lead and nth_value: a value, perhaps a number of rows, and perhaps a default. */
static bool bind_offset(tn_arena *arena, tn_aggregate_call *call, GError **error) {
    const tn_expr **args = call->args.items;
    if (call->args.n == 3) {
        tn_expr_list results = TN_EXPRS(args[0], args[2]);
        if (!tn_expr_unify(arena, results, tn_aggregate_name(call->function), error))
            return false;
        args[0] = results.items[0];
        args[2] = results.items[1];
    }
    call->type = args[0]->type;
    return call->args.n < 2 || bind_count_argument(arena, call, 1, error);
}

bool tn_aggregate_bind(tn_arena *arena, tn_aggregate_call *call, GError **error) {
    const char *name = tn_aggregate_name(call->function);
    size_t fewest = signatures[call->function].min_args, most = signatures[call->function].max_args;
    if (call->args.n < fewest || call->args.n > most) {
        size_t expected = call->args.n < fewest ? fewest : most;
        return tn_fail(error, TN_ERROR_INPUT, "%s: expected %s%zu argument%s, found %zu", name,
                       fewest == most     ? ""
                       : expected == most ? "at most "
                                          : "at least ",
                       expected, expected == 1 ? "" : "s", call->args.n);
    }
    tn_expr_list args = {.n = call->args.n};
    args.items = tn_arena_copy(arena, call->args.items, args.n * sizeof(const tn_expr *));
    call->args = args;
    call->type = TN_TYPE(BIGINT);
    if (call->function == TN_AGGREGATE_SUM || call->function == TN_AGGREGATE_AVG ||
        is_variance(call->function))
        return bind_numeric(arena, call, error);
    switch (call->function) {
    case TN_AGGREGATE_PERCENT_RANK:
    case TN_AGGREGATE_CUME_DIST:
        call->type = TN_TYPE(DOUBLE);
        return true;
    case TN_AGGREGATE_NTILE:
        return bind_count_argument(arena, call, 0, error);
    default:
        return call->function == TN_AGGREGATE_COUNT || args.n == 0 ||
               bind_offset(arena, call, error);
    }
}

tn_aggregate_states tn_aggregate_state_types(const tn_aggregate_call *call) {
    if (is_variance(call->function)) /* the count, the mean and the sum of squared deviations */
        return (tn_aggregate_states){{TN_TYPE(BIGINT), TN_TYPE(DOUBLE), TN_TYPE(DOUBLE)}, 3};
    if (call->function == TN_AGGREGATE_AVG) {
        tn_type type = call->args.items[0]->type;
        tn_type sum = type.kind == TN_TYPE_DOUBLE ? type : exact_sum_type(type);
        return (tn_aggregate_states){{sum, TN_TYPE(BIGINT)}, 2};
    }
    if (call->function == TN_AGGREGATE_SINGLE_VALUE)
        return (tn_aggregate_states){{call->type, TN_TYPE(BIGINT)}, 2};
    return (tn_aggregate_states){{call->type}, 1};
}

bool tn_aggregate_call_equal(const tn_aggregate_call *a, const tn_aggregate_call *b) {
    bool same = a->function == b->function && a->distinct == b->distinct && a->args.n == b->args.n;
    for (size_t i = 0; same && i < a->args.n; i++)
        same = tn_expr_equal(a->args.items[i], b->args.items[i]);
    return same;
}
