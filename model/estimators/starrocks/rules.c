/* The `starrocks` estimator's settings, and the steps that all its rules share. */
#include "model/estimators/starrocks/rules.h"

#include <float.h>

/* StatisticsEstimateCoefficient.MAXIMUM_ROW_COUNT */
static const double MAX_ROWS = DBL_MAX / 1e100;

enum { CORRELATED_JOINS, FOREIGN_KEYS, HISTOGRAMS, EXTERNAL, ICEBERG_STATISTICS, MAX_DP_INPUTS };
enum { EXTERNAL_ANALYZE, EXTERNAL_CONNECTOR };
enum { DEFAULT_DP_INPUTS = 10, MOST_DP_INPUTS = 14 };

static const tarn_parameter parameters[] = {
    [CORRELATED_JOINS] = {"correlated_joins", TARN_PARAMETER_FLAG, "true",
                          .help = "Count only a join's most selective key, and 0.9 for each other"},
    [FOREIGN_KEYS] = {"foreign_keys", TARN_PARAMETER_FLAG, "false",
                      .help = "Limit a join on a declared foreign key to that side's rows"},
    [HISTOGRAMS] = {"histograms", TARN_PARAMETER_FLAG, "true",
                    .help = "Use histograms and common values where the statistics have them"},
    [EXTERNAL] = {"external", TARN_PARAMETER_CHOICE, "analyze",
                  .help = "Whether lake tables have been analyzed, or their connector answers",
                  .choices = (const char *const[]){"analyze", "connector", NULL}},
    [ICEBERG_STATISTICS] = {"iceberg_statistics", TARN_PARAMETER_FLAG, "false",
                            .help = "Let the Iceberg connector give bounds and null counts"},
    [MAX_DP_INPUTS] = {"max_dp_inputs", TARN_PARAMETER_INTEGER, "10",
                       .help = "The largest join block whose every order reaches the memo",
                       .min = 1, .max = MOST_DP_INPUTS},
    {0},
};

/* The rules need the plan's own types, so they stand behind the public contract as every
 * estimator's last fallback. This entry only names them and declares their settings. */
const tarn_estimator tn_estimator_starrocks = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "starrocks",
    .summary = "The rules of StarRocks 3.3.5, quirks included",
    .parameters = parameters,
};

tn_rules_settings tn_rules_read_settings(const tarn_argument *arguments) {
    if (!arguments)
        return (tn_rules_settings){
            .correlated_joins = true, .histograms = true, .max_dp_inputs = DEFAULT_DP_INPUTS};
    return (tn_rules_settings){
        .correlated_joins = arguments[CORRELATED_JOINS].flag,
        .foreign_keys = arguments[FOREIGN_KEYS].flag,
        .histograms = arguments[HISTOGRAMS].flag,
        .asks_connector = arguments[EXTERNAL].integer == EXTERNAL_CONNECTOR,
        .iceberg_statistics = arguments[ICEBERG_STATISTICS].flag,
        .max_dp_inputs = (size_t)arguments[MAX_DP_INPUTS].integer,
    };
}

tn_estimate *tn_rules_copy(const tn_rules *rules, const tn_estimate *estimate) {
    tn_estimate *copy = TN_NEW(rules->arena, tn_estimate);
    copy->rows = estimate->rows;
    copy->may_be_inaccurate = estimate->may_be_inaccurate;
    copy->columns.n = estimate->columns.n;
    if (copy->columns.n > 0)
        copy->columns.items = tn_arena_copy(rules->arena, estimate->columns.items,
                                            copy->columns.n * sizeof(tn_column_estimate));
    return copy;
}

/* StarRocks lets NaN through. Here it would poison every cost above, so it becomes 1. */
void tn_rules_set_rows(tn_estimate *estimate, double rows) {
    estimate->rows = rows > 1 ? MIN(rows, MAX_ROWS) : 1;
}

/* Source: StatisticsEstimateUtils.adjustStatisticsByRowCount. */
void tn_rules_cap(const tn_rules *rules, tn_estimate *estimate, double rows) {
    if (estimate->may_be_inaccurate || tn_estimate_has_unknown(estimate))
        return;
    tn_rules_set_rows(estimate, rows);
    for (size_t i = 0; i < estimate->columns.n && !rules->skips_cap; i++) {
        tn_column_statistics *column = &estimate->columns.items[i].statistics;
        if (column->ndv > estimate->rows)
            column->ndv = estimate->rows;
    }
}

void tn_rules_set_rows_and_cap(const tn_rules *rules, tn_estimate *estimate, double rows) {
    tn_rules_set_rows(estimate, rows);
    tn_rules_cap(rules, estimate, rows);
}

tn_column_statistics tn_rules_column(const tn_estimate *estimate, tn_slot slot) {
    const tn_column_statistics *column = tn_estimate_column(estimate, slot);
    return column ? *column : tn_statistics_unknown();
}

tn_column_estimate tn_rules_new_column(const tn_rules *rules, tn_slot slot,
                                       tn_column_statistics statistics) {
    double bytes = statistics.is_unknown ? tn_rules_type_bytes(tn_plan_slot_type(rules->plan, slot))
                                         : statistics.avg_size;
    return (tn_column_estimate){.slot = slot, .statistics = statistics, .cost_bytes = bytes};
}

void tn_rules_add(const tn_rules *rules, tn_estimate *estimate, tn_slot slot,
                  tn_column_statistics statistics) {
    TN_PUSH(rules->arena, &estimate->columns, tn_rules_new_column(rules, slot, statistics));
}

void tn_rules_update(const tn_rules *rules, tn_estimate *estimate, const tn_expr *operand,
                     tn_column_statistics statistics) {
    for (size_t i = 0; operand->kind == TN_EXPR_COLUMN && i < estimate->columns.n; i++) {
        tn_column_estimate *column = &estimate->columns.items[i];
        if (column->slot != operand->slot)
            continue;
        column->statistics = statistics;
        if (!column->is_shadow)
            column->cost_bytes = tn_rules_new_column(rules, column->slot, statistics).cost_bytes;
    }
}

/* Source: PrimitiveType.getTypeSize, where a float takes 8 bytes. */
double tn_rules_type_bytes(tn_type type) {
    enum { DECIMAL32_DIGITS = 9 };
    switch (type.kind) {
    case TN_TYPE_NULL:
    case TN_TYPE_BOOLEAN:
    case TN_TYPE_TINYINT:
        return 1;
    case TN_TYPE_SMALLINT:
        return 2;
    case TN_TYPE_INTEGER:
    case TN_TYPE_DATE:
        return 4;
    case TN_TYPE_DECIMAL:
        if (type.precision <= DECIMAL32_DIGITS)
            return 4;
        return type.precision <= TN_DECIMAL_INT64_DIGITS ? 8 : 16;
    case TN_TYPE_STRING:
    case TN_TYPE_BINARY:
    case TN_TYPE_UNREADABLE:
        return 16;
    default:
        return 8;
    }
}

static void append_slot_name(const void *plan, tn_slot slot, GString *out) {
    g_string_append(out, ((const tn_plan *)plan)->slots.items[slot].name);
}

static void append_subject(const tn_rules *rules, const tn_expr *subject, GString *out) {
    enum { LONGEST_SUBJECT = 100 };
    tn_expr_format(subject, (tn_slot_namer){append_slot_name, rules->plan}, out);
    if (out->len > LONGEST_SUBJECT) {
        const char *cut = g_utf8_find_prev_char(out->str, out->str + LONGEST_SUBJECT);
        g_string_truncate(out, cut ? (size_t)(cut - out->str) : 0);
        g_string_append(out, "...");
    }
    g_string_append(out, ": ");
}

void tn_rules_note(const tn_rules *rules, tn_rules_step step, double rows, const char *format,
                   ...) {
    if (!rules->trail)
        return;
    g_autoptr(GString) inputs = g_string_new(NULL);
    if (step.subject)
        append_subject(rules, step.subject, inputs);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(inputs, format, arguments);
    va_end(arguments);
    TN_PUSH(rules->arena, rules->trail,
            (tn_estimate_step){.rule = step.rule,
                               .inputs = tn_arena_strdup(rules->arena, inputs->str),
                               .guess = step.guess,
                               .rows = rows});
}

tn_estimate *tn_rules_new(const tn_rules *rules, double rows) {
    tn_estimate *estimate = TN_NEW(rules->arena, tn_estimate);
    tn_rules_set_rows(estimate, rows);
    return estimate;
}

tn_estimate *tn_rules_of_unknown_columns(const tn_rules *rules, double rows, tn_slot_list slots) {
    tn_estimate *estimate = tn_rules_new(rules, rows);
    for (size_t i = 0; i < slots.n; i++)
        tn_rules_add(rules, estimate, slots.items[i], tn_statistics_unknown());
    return estimate;
}

tn_estimate *tn_rules_renamed(const tn_rules *rules, const tn_estimate *input, tn_slot_list from,
                              tn_slot_list to) {
    tn_estimate *estimate = tn_rules_new(rules, input->rows);
    for (size_t i = 0; i < to.n; i++)
        tn_rules_add(rules, estimate, to.items[i], tn_rules_column(input, from.items[i]));
    return estimate;
}

void tn_rules_note_rows(const tn_rules *rules, const char *rule, const tn_estimate *estimate,
                        const char *inputs) {
    tn_rules_note(rules, (tn_rules_step){.rule = rule}, estimate->rows, "%s", inputs);
}
