/* Statistics of computed columns. Source: ExpressionStatisticCalculator. */
#include "model/estimators/starrocks/rules.h"
#include "vector/calendar.h"

const tn_expr *tn_rules_without_casts(const tn_expr *expr) {
    while (expr->kind == TN_EXPR_CAST)
        expr = expr->args.items[0];
    return expr;
}

size_t tn_rules_count_columns(const tn_expr *expr, const tn_expr **last) {
    if (expr->kind == TN_EXPR_COLUMN) {
        *last = expr;
        return 1;
    }
    size_t n = 0;
    for (size_t i = 0; i < expr->args.n; i++)
        n += tn_rules_count_columns(expr->args.items[i], last);
    return n;
}

static tn_column_statistics unbounded(tn_type type, double ndv) {
    return (tn_column_statistics){-INFINITY, INFINITY, .avg_size = tn_rules_type_bytes(type),
                                  .ndv = ndv};
}

static bool knows_no_column(const tn_estimate *input) {
    for (size_t i = 0; i < input->columns.n; i++) {
        if (!input->columns.items[i].statistics.is_unknown)
            return false;
    }
    return input->columns.n > 0;
}

static tn_column_statistics of_literal(const tn_rules *rules, const tn_value *value) {
    tn_column_statistics column = unbounded(value->type, 1);
    double position = tn_statistics_position(value, rules->utc_offset_seconds);
    if (value->is_null)
        column.avg_size = 1;
    else if (tn_type_storage(value->type) == TN_STORAGE_STRING)
        column.avg_size = value->string.length;
    else if (!isnan(position))
        column.min = column.max = position;
    return column;
}

static tn_column_statistics of_case(const tn_rules *rules, const tn_estimate *input,
                                    const tn_expr *expr) {
    double ndv = 0;
    for (size_t i = 0; i < expr->args.n; i++) {
        if (i % 2 == 1 || i + 1 == expr->args.n)
            ndv += tn_rules_expression(rules, input, expr->args.items[i]).ndv;
    }
    return unbounded(expr->type, ndv);
}

/* A number such as 19980902 as a place on the axis, or NaN. */
static double read_as_date(const tn_rules *rules, double number) {
    if (!(number >= 10000101 && number <= 99991231))
        return NAN;
    int digits = (int)number;
    const char *text = tn_arena_printf(rules->arena, "%04d-%02d-%02d", digits / 10000,
                                       digits / 100 % 100, digits % 100);
    tn_value date;
    if (!tn_value_parse(TN_TYPE(DATE), text, strlen(text), &date, NULL))
        return NAN;
    return tn_statistics_position(&date, rules->utc_offset_seconds);
}

static tn_column_statistics of_cast(const tn_rules *rules, const tn_estimate *input,
                                    const tn_expr *expr) {
    const tn_expr *operand = expr->args.items[0];
    tn_column_statistics column = tn_rules_expression(rules, input, operand);
    if (column.is_unknown || knows_no_column(input))
        return tn_statistics_unknown();
    if (tn_type_is_dated(expr->type) && !tn_type_is_dated(operand->type)) {
        /* Quirk: both bounds come from the upper one. */
        double date = read_as_date(rules, column.max);
        if (isnan(date))
            return column;
        column.min = column.max = date;
    }
    if (tn_type_is_dated(expr->type))
        column.histogram = NULL;
    if (tn_type_is_dated(expr->type) || tn_type_is_number(expr->type))
        column.avg_size = tn_rules_type_bytes(expr->type);
    return column;
}

static tn_column_statistics of_call_on_unknown(const tn_estimate *input, tn_type type,
                                               tn_expr_list args) {
    const tn_expr *reference = NULL;
    size_t n_references = 0;
    for (size_t i = 0; i < args.n; i++)
        n_references += tn_rules_count_columns(args.items[i], &reference);
    if (!reference)
        return unbounded(type, 1);
    tn_column_statistics column = tn_rules_column(input, reference->slot);
    if (n_references > 1 || column.is_unknown)
        return tn_statistics_unknown();
    tn_column_statistics result = unbounded(type, column.ndv);
    result.null_fraction = column.null_fraction;
    return result;
}

static tn_column_statistics of_call(const tn_rules *rules, const tn_estimate *input,
                                    tn_rules_call call, tn_expr_list args) {
    g_autofree tn_column_statistics *columns = g_new(tn_column_statistics, args.n);
    bool is_unknown = knows_no_column(input);
    for (size_t i = 0; i < args.n; i++) {
        columns[i] = tn_rules_expression(rules, input, args.items[i]);
        is_unknown |= columns[i].is_unknown;
    }
    if (is_unknown)
        return of_call_on_unknown(input, call.type, args);
    call.args = columns;
    call.n_args = args.n;
    call.input_rows = input->rows;
    call.utc_offset_seconds = rules->utc_offset_seconds;
    return tn_rules_function(&call);
}

static bool is_spelled(const tn_expr *expr, const char *name) {
    return g_strcmp0(expr->spelling, name) == 0;
}

/* StarRocks adds an interval with days_add or its kin, of which only that one has a rule. */
static const char *as_days(const tn_rules *rules, const char *name, tn_expr_list *args) {
    const tn_expr *step = args->items[1];
    if (step->kind != TN_EXPR_CONSTANT || step->value.is_null)
        return "";
    tn_interval interval = tn_interval_unpack(step->value.integer);
    if (interval.months != 0 || interval.micros % G_TIME_SPAN_DAY != 0)
        return "";
    tn_value days = tn_value_integer(TN_TYPE(INTEGER), interval.micros / G_TIME_SPAN_DAY);
    args->n = 1;
    TN_PUSH(rules->arena, args, tn_expr_constant(rules->arena, days));
    return name;
}

/* The call that StarRocks would have bound, where Tarn has one function for several of its own. */
static tn_column_statistics of_function(const tn_rules *rules, const tn_estimate *input,
                                        const tn_expr *expr) {
    tn_rules_call call = {tn_expr_call_name(expr), expr->type, .rows = input->rows};
    tn_expr_list args = expr->args;
    if (strcmp(call.name, "like") == 0)
        return tn_rules_expression(rules, input, args.items[0]);
    if (is_spelled(expr, "ifnull") || is_spelled(expr, "substr"))
        call.name = expr->spelling;
    bool is_arithmetic = args.n == 2 && strstr("+-*", call.name);
    if (is_arithmetic && args.items[1]->type.kind == TN_TYPE_INTERVAL)
        call.name = as_days(rules, call.name, &args);
    else if (is_arithmetic && args.items[1]->type.kind == TN_TYPE_DATE && *call.name == '-')
        call.name = "datediff";
    else if (is_arithmetic && tn_type_is_integer(call.type))
        call.type = TN_TYPE(BIGINT);
    return of_call(rules, input, call, args);
}

/* Unlike CASE, if() is a call, so one unknown argument makes it unknown. */
static tn_column_statistics of_choice(const tn_rules *rules, const tn_estimate *input,
                                      const tn_expr *expr) {
    if (is_spelled(expr, "if"))
        return of_call(rules, input, (tn_rules_call){"if", expr->type, .rows = input->rows},
                       expr->args);
    return of_case(rules, input, expr);
}

tn_column_statistics tn_rules_expression(const tn_rules *rules, const tn_estimate *input,
                                         const tn_expr *expr) {
    switch (expr->kind) {
    case TN_EXPR_COLUMN:
        return tn_rules_column(input, expr->slot);
    case TN_EXPR_CONSTANT:
        return of_literal(rules, &expr->value);
    case TN_EXPR_CASE:
        return of_choice(rules, input, expr);
    case TN_EXPR_CAST:
        return of_cast(rules, input, expr);
    case TN_EXPR_CALL:
        return of_function(rules, input, expr);
    default:
        return expr->args.n > 1 ? tn_rules_expression(rules, input, expr->args.items[0])
                                : tn_statistics_unknown();
    }
}

tn_column_statistics tn_rules_aggregate_call(const tn_rules *rules, const tn_estimate *input,
                                             const tn_aggregate_call *call, double rows) {
    tn_rules_call function = {tn_aggregate_name(call->function), call->type, .rows = rows};
    /* In StarRocks the mean of decimals is a decimal, and a scalar subquery uses any_value. */
    if (call->function == TN_AGGREGATE_AVG && call->args.items[0]->type.kind == TN_TYPE_DECIMAL)
        function.type = tn_type_decimal(TN_DECIMAL_MAX_DIGITS, 0);
    if (call->function == TN_AGGREGATE_SINGLE_VALUE)
        function.name = "any_value";
    return of_call(rules, input, function, call->args);
}
