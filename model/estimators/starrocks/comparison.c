/* Comparisons, on the assumption that values are equally frequent and evenly spread.
 * Source: BinaryPredicateStatisticCalculator. */
#include "model/estimators/starrocks/rules.h"

static const double HALF = 0.5;
static const double UNKNOWN_INEQUALITY = 0.8;
static const char UNBOUNDED_GUESS[] = "OVERLAP_INFINITE_RANGE_FILTER_COEFFICIENT = 0.5";

static tn_column_statistics operand_statistics(const tn_rules *rules, const tn_estimate *estimate,
                                               const tn_expr *operand) {
    tn_column_statistics column = tn_rules_expression(rules, estimate, operand);
    if (isnan(column.min) || isnan(column.max)) {
        column.min = -INFINITY;
        column.max = INFINITY;
    }
    return column;
}

/* Strict and non-strict comparisons cover the same range. */
static tn_rules_range tested_range(const tn_rules *rules, const tn_rules_constant_test *test) {
    double value =
        test->literal ? tn_statistics_position(test->literal, rules->utc_offset_seconds) : NAN;
    double low = isnan(value) ? -INFINITY : value, high = isnan(value) ? INFINITY : value;
    switch (test->comparison) {
    case TN_COMPARE_LT:
    case TN_COMPARE_LE:
        return (tn_rules_range){-INFINITY, high, NAN};
    case TN_COMPARE_GT:
    case TN_COMPARE_GE:
        return (tn_rules_range){low, INFINITY, NAN};
    default:
        return (tn_rules_range){low, high, 1};
    }
}

static const char *constant_rule_name(tn_comparison comparison) {
    if (comparison == TN_COMPARE_NE)
        return "inequality";
    return comparison == TN_COMPARE_EQ || comparison == TN_COMPARE_NOT_DISTINCT ? "equality"
                                                                                : "range";
}

static void compare_by_range(const tn_rules *rules, tn_estimate *estimate,
                             const tn_rules_constant_test *test) {
    tn_column_statistics column = test->column;
    tn_rules_range range = tn_rules_range_of(&column);
    tn_rules_range kept = tn_rules_intersect(range, tested_range(rules, test));
    bool is_guess;
    double share = tn_rules_overlap(range, kept, &is_guess);
    if (test->comparison == TN_COMPARE_NE) {
        is_guess |= share == 1 && isinf(kept.low) && isinf(kept.high);
        share = is_guess ? HALF : 1 - share;
    } else {
        column.min = kept.low;
        column.max = kept.high;
        column.histogram = NULL;
    }
    double rows = estimate->rows * (1 - column.null_fraction) * share;
    column.null_fraction = 0;
    tn_rules_update(rules, estimate, test->operand, column);
    tn_rules_set_rows_and_cap(rules, estimate, rows);

    const char *guess = column.is_unknown ? "an unknown column has 1 distinct value" : NULL;
    tn_rules_note(rules,
                  (tn_rules_step){constant_rule_name(test->comparison), test->whole,
                                  is_guess ? UNBOUNDED_GUESS : guess},
                  estimate->rows, "keeps %.4g of [%.10g, %.10g], %.10g distinct, %.3g NULL%s",
                  share, range.low, range.high, range.ndv, test->column.null_fraction,
                  column.is_unknown ? ", unknown" : "");
}

static void keep_nulls(const tn_rules *rules, tn_estimate *estimate,
                       const tn_rules_constant_test *test) {
    tn_column_statistics column = test->column;
    column.min = -INFINITY;
    column.max = INFINITY;
    column.null_fraction = column.ndv = 1;
    column.histogram = NULL;
    tn_rules_update(rules, estimate, test->operand, column);
    tn_rules_set_rows_and_cap(rules, estimate, estimate->rows * test->column.null_fraction);
    tn_rules_note(rules, (tn_rules_step){"null test", test->whole, NULL}, estimate->rows,
                  "%.3g NULL", test->column.null_fraction);
}

static double one_in_larger_ndv(const tn_column_statistics *a, const tn_column_statistics *b) {
    return 1 / tn_rules_max(1, tn_rules_max(a->ndv, b->ndv));
}

/* Assumes that the side with fewer values has none that the other lacks, even if their ranges do
 * not meet. */
double tn_rules_equality_rows(const tn_rules *rules, const tn_estimate *estimate, tn_join_key key) {
    tn_column_statistics a = operand_statistics(rules, estimate, tn_rules_without_casts(key.left));
    tn_column_statistics b = operand_statistics(rules, estimate, tn_rules_without_casts(key.right));
    double not_null = key.nulls_match ? 1 : (1 - a.null_fraction) * (1 - b.null_fraction);
    return estimate->rows * one_in_larger_ndv(&a, &b) * not_null;
}

static tn_column_statistics narrowed(const tn_column_statistics *column, tn_rules_range range,
                                     bool keeps_nulls) {
    return (tn_column_statistics){.min = range.low,
                                  .max = range.high,
                                  .null_fraction = keeps_nulls ? column->null_fraction : 0,
                                  .avg_size = column->avg_size,
                                  .ndv = range.ndv};
}

void tn_rules_equate(const tn_rules *rules, tn_estimate *estimate, tn_join_key key) {
    double rows = tn_rules_equality_rows(rules, estimate, key);
    const tn_expr *left = tn_rules_without_casts(key.left);
    const tn_expr *right = tn_rules_without_casts(key.right);
    tn_column_statistics a = operand_statistics(rules, estimate, left);
    tn_column_statistics b = operand_statistics(rules, estimate, right);
    tn_rules_range shared = tn_rules_intersect(tn_rules_range_of(&a), tn_rules_range_of(&b));
    tn_rules_update(rules, estimate, left, narrowed(&a, shared, key.nulls_match));
    tn_rules_update(rules, estimate, right, narrowed(&b, shared, key.nulls_match));
    tn_rules_set_rows_and_cap(rules, estimate, rows);
    if (!rules->trail)
        return;
    const tn_expr *sides[] = {key.left, key.right};
    const tn_expr whole = {.kind = TN_EXPR_COMPARE,
                           .type = TN_TYPE(BOOLEAN),
                           .comparison = key.nulls_match ? TN_COMPARE_NOT_DISTINCT : TN_COMPARE_EQ,
                           .args = {.items = sides, .n = 2}};
    const char *guess =
        a.is_unknown || b.is_unknown ? "an unknown side has 1 distinct value" : NULL;
    tn_rules_note(rules, (tn_rules_step){"column equality", &whole, guess}, estimate->rows,
                  "1 in the larger of %.10g and %.10g distinct, with %.3g and %.3g NULL", a.ndv,
                  b.ndv, a.null_fraction, b.null_fraction);
}

static void compare_columns(const tn_rules *rules, tn_estimate *estimate, const tn_expr *whole) {
    tn_join_key key;
    if (tn_rules_as_key(whole, &key)) {
        tn_rules_equate(rules, estimate, key);
        return;
    }
    tn_column_statistics a =
        operand_statistics(rules, estimate, tn_rules_without_casts(whole->args.items[0]));
    tn_column_statistics b =
        operand_statistics(rules, estimate, tn_rules_without_casts(whole->args.items[1]));
    double share = HALF;
    const char *guess = "a range between columns keeps 0.5";
    if (whole->comparison == TN_COMPARE_NE && (a.is_unknown || b.is_unknown)) {
        share = UNKNOWN_INEQUALITY;
        guess = "unknown columns differ in 0.8 of the rows";
    } else if (whole->comparison == TN_COMPARE_NE) {
        share = (1 - one_in_larger_ndv(&a, &b)) * (1 - a.null_fraction) * (1 - b.null_fraction);
        guess = NULL;
    }
    tn_rules_set_rows_and_cap(rules, estimate, estimate->rows * share);
    tn_rules_note(rules, (tn_rules_step){"column comparison", whole, guess}, estimate->rows,
                  "keeps %.4g", share);
}

void tn_rules_compare(const tn_rules *rules, tn_estimate *estimate, const tn_expr *comparison) {
    const tn_expr *left = comparison->args.items[0], *right = comparison->args.items[1], *last;
    bool left_varies = tn_rules_count_columns(left, &last) > 0;
    bool right_varies = tn_rules_count_columns(right, &last) > 0;
    if (left_varies && right_varies) {
        compare_columns(rules, estimate, comparison);
        return;
    }
    if (!left_varies && !right_varies) {
        tn_rules_set_rows_and_cap(rules, estimate, estimate->rows * HALF);
        tn_rules_note(rules,
                      (tn_rules_step){"constant comparison", comparison,
                                      "CONSTANT_TO_CONSTANT_PREDICATE_COEFFICIENT = 0.5"},
                      estimate->rows, "reads no column");
        return;
    }
    const tn_expr *constant = tn_rules_without_casts(left_varies ? right : left);
    tn_rules_constant_test test = {
        .whole = comparison,
        .operand = tn_rules_without_casts(left_varies ? left : right),
        .comparison =
            left_varies ? comparison->comparison : tn_comparison_mirror(comparison->comparison),
        .literal = constant->kind == TN_EXPR_CONSTANT ? &constant->value : NULL,
    };
    test.column = operand_statistics(rules, estimate, test.operand);
    if (test.comparison == TN_COMPARE_NOT_DISTINCT && test.literal && test.literal->is_null)
        keep_nulls(rules, estimate, &test);
    else if (!tn_rules_compare_by_histogram(rules, estimate, &test))
        compare_by_range(rules, estimate, &test);
}
