/* GROUP BY. Source: StatisticsCalculator. */
#include "model/estimators/starrocks/rules.h"

static const double FIRST_UNKNOWN_KEY = 0.5;
static const double FURTHER_UNKNOWN_KEY = 1.05;
static const double KEY_DAMPING = 0.75;

static bool has_unknown_key(const tn_estimate *input, tn_slot_list keys) {
    for (size_t i = 0; i < keys.n; i++) {
        if (tn_rules_column(input, keys.items[i]).is_unknown)
            return true;
    }
    return false;
}

static const double *table_rows_left(const tn_estimate *input, tn_slot key) {
    for (size_t i = 0; i < input->columns.n; i++) {
        if (input->columns.items[i].slot == key)
            return input->columns.items[i].table_rows_left;
    }
    return NULL;
}

/* Later keys are damped, so their order matters. Source: computeGroupByStatistics. */
static double groups_for_key(const tn_estimate *input, tn_slot_list keys, size_t i) {
    tn_column_statistics key = tn_rules_column(input, keys.items[i]);
    double values = key.ndv + (key.null_fraction != 0);
    return i == 0 ? values : MAX(1, values * pow(KEY_DAMPING, (double)i + 1));
}

/* No rule of StarRocks: what the earlier keys of the same table leave of its rows. */
static double most_groups_for_key(const tn_estimate *input, tn_slot_list keys, size_t i) {
    const double *rows = table_rows_left(input, keys.items[i]);
    double most = rows ? *rows : INFINITY;
    for (size_t j = 0; rows && j < i; j++)
        most /= table_rows_left(input, keys.items[j]) == rows ? groups_for_key(input, keys, j) : 1;
    return MAX(1, most);
}

/* StarRocks' count of the groups that the keys form in the input. */
static double count_groups(const tn_estimate *input, tn_slot_list keys) {
    bool is_unknown = has_unknown_key(input, keys);
    double groups = is_unknown ? input->rows * FIRST_UNKNOWN_KEY : 1;
    for (size_t i = 0; i < keys.n; i++) {
        if (is_unknown)
            groups *= i > 0 ? FURTHER_UNKNOWN_KEY : 1;
        else
            groups *= MIN(groups_for_key(input, keys, i), most_groups_for_key(input, keys, i));
    }
    return groups > 1 ? MIN(groups, input->rows) : 1;
}

static void note_groups(const tn_rules *rules, const tn_estimate *input, tn_slot_list keys,
                        double rows) {
    if (!rules->trail)
        return;
    g_autoptr(GString) text = g_string_new(keys.n > 0 ? "distinct values of " : "no keys");
    for (size_t i = 0; i < keys.n; i++)
        g_string_append_printf(text, "%s%s %.10g", i > 0 ? ", " : "",
                               rules->plan->slots.items[keys.items[i]].name,
                               tn_rules_column(input, keys.items[i]).ndv);
    const char *guess = keys.n > 1 ? "UNKNOWN_GROUP_BY_CORRELATION_COEFFICIENT = 0.75" : NULL;
    if (has_unknown_key(input, keys))
        guess = "DEFAULT_GROUP_BY_CORRELATION_COEFFICIENT = 0.5, and 1.05 for each further key";
    tn_rules_note(rules, (tn_rules_step){"grouping", NULL, guess}, rows, "%s, in %.10g rows",
                  text->str, input->rows);
}

/* Both phases show the groups of the unsplit aggregate, whatever the number of workers. */
static const tn_estimate *unaggregated_input(const tn_node *node) {
    const tn_node *below = node->children.items[0];
    while (node->aggregate.phase == TN_PHASE_FINAL && below->kind == TN_NODE_EXCHANGE)
        below = below->children.items[0];
    return tn_rules_child(tn_node_is_partial_aggregate(below) ? below : node, 0);
}

tn_estimate *tn_rules_aggregate(const tn_rules *rules, const tn_node *node) {
    const tn_aggregate *aggregate = &node->aggregate;
    const tn_estimate *input = unaggregated_input(node);
    tn_estimate *estimate = tn_rules_new(rules, count_groups(input, aggregate->keys));
    for (size_t i = 0; i < aggregate->keys.n; i++) {
        tn_column_statistics key = tn_rules_column(input, aggregate->keys.items[i]);
        if (key.null_fraction != 0)
            key.null_fraction = 1 / (key.ndv + 1);
        tn_rules_add(rules, estimate, aggregate->keys.items[i], key);
    }
    for (size_t i = 0; i < aggregate->columns.n; i++) {
        const tn_aggregate_column *column = &aggregate->columns.items[i];
        /* A Repeat between the phases hides the call's arguments, and shows its state instead. */
        const tn_column_statistics *state =
            column->states.n > 0 ? tn_estimate_column(input, column->states.items[0]) : NULL;
        tn_column_statistics result =
            state ? *state : tn_rules_aggregate_call(rules, input, &column->call, estimate->rows);
        if (aggregate->phase != TN_PHASE_PARTIAL)
            tn_rules_add(rules, estimate, column->slot, result);
        for (size_t j = 0; aggregate->phase == TN_PHASE_PARTIAL && j < column->states.n; j++)
            tn_rules_add(rules, estimate, column->states.items[j], result);
    }
    note_groups(rules, input, aggregate->keys, estimate->rows);
    return estimate;
}
