/* UNION ALL, INTERSECT and EXCEPT. Source: StatisticsCalculator. */
#include "model/estimators/starrocks/rules.h"

/* Source: StatisticsEstimateUtils.unionColumnStatistic. */
static tn_column_statistics united(tn_column_statistics a, double a_rows, tn_column_statistics b,
                                   double b_rows) {
    if (a.is_unknown || b.is_unknown)
        return tn_statistics_unknown();
    bool is_guess;
    double a_shared = tn_rules_overlap(tn_rules_range_of(&a), tn_rules_range_of(&b), &is_guess);
    double b_shared = tn_rules_overlap(tn_rules_range_of(&b), tn_rules_range_of(&a), &is_guess);
    double a_values = a_rows * (1 - a.null_fraction), b_values = b_rows * (1 - b.null_fraction);
    double values = a_values + b_values;
    return (tn_column_statistics){
        .min = tn_rules_min(a.min, b.min),
        .max = tn_rules_max(a.max, b.max),
        .null_fraction = (a_rows * a.null_fraction + b_rows * b.null_fraction) / (a_rows + b_rows),
        .avg_size = values == 0 ? 0 : (a_values * a.avg_size + b_values * b.avg_size) / values,
        .ndv = tn_rules_max(a_shared * a.ndv, b_shared * b.ndv) + (1 - a_shared) * a.ndv +
               (1 - b_shared) * b.ndv,
    };
}

static tn_estimate *of_union(const tn_rules *rules, const tn_node *node) {
    const tn_set *set = &node->set;
    tn_estimate *sum =
        tn_rules_renamed(rules, tn_rules_child(node, 0), set->inputs.items[0], set->slots);
    for (size_t child = 1; child < node->children.n; child++) {
        const tn_estimate *input = tn_rules_child(node, child);
        for (size_t i = 0; i < set->slots.n; i++) {
            tn_column_statistics column =
                united(sum->columns.items[i].statistics, sum->rows,
                       tn_rules_column(input, set->inputs.items[child].items[i]), input->rows);
            sum->columns.items[i] = tn_rules_new_column(rules, set->slots.items[i], column);
        }
        tn_rules_set_rows(sum, sum->rows + input->rows);
    }
    tn_rules_note_rows(rules, "union", sum, "the sum of its inputs");
    return sum;
}

static tn_estimate *of_intersect(const tn_rules *rules, const tn_node *node) {
    size_t smallest = 0;
    double rows = INFINITY;
    for (size_t child = 0; child < node->children.n; child++) {
        const tn_estimate *input = tn_rules_child(node, child);
        double combinations = 1;
        for (size_t i = 0; i < node->set.slots.n; i++)
            combinations *= tn_rules_column(input, node->set.inputs.items[child].items[i]).ndv;
        rows = MIN(rows, MIN(input->rows, combinations));
        if (input->rows < tn_rules_child(node, smallest)->rows)
            smallest = child;
    }
    tn_estimate *estimate = tn_rules_renamed(rules, tn_rules_child(node, smallest),
                                             node->set.inputs.items[smallest], node->set.slots);
    tn_rules_set_rows(estimate, rows);
    tn_rules_note_rows(rules, "intersection", estimate,
                       "the fewest rows or combinations of values of any input");
    return estimate;
}

tn_estimate *tn_rules_set_operation(const tn_rules *rules, const tn_node *node) {
    if (node->set.operation == TN_SET_UNION_ALL)
        return of_union(rules, node);
    if (node->set.operation == TN_SET_INTERSECT)
        return of_intersect(rules, node);
    tn_estimate *estimate =
        tn_rules_of_unknown_columns(rules, tn_rules_child(node, 0)->rows, node->set.slots);
    tn_rules_note_rows(rules, "difference", estimate, "the rows of its first input");
    return estimate;
}
