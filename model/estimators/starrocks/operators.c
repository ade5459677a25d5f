/* Every operator but scans. Source: StatisticsCalculator. */
#include "model/estimators/starrocks/rules.h"

static const double FIRST_UNKNOWN_KEY = 0.5;
static const double FURTHER_UNKNOWN_KEY = 1.05;
static const double KEY_DAMPING = 0.75;

static const tn_estimate *child_estimate(const tn_node *node, size_t child) {
    return node->children.items[child]->estimate;
}

static tn_estimate *empty_estimate(const tn_rules *rules, double rows) {
    tn_estimate *estimate = TN_NEW(rules->arena, tn_estimate);
    tn_rules_set_rows(estimate, rows);
    return estimate;
}

static tn_estimate *of_unknown_columns(const tn_rules *rules, double rows, tn_slot_list slots) {
    tn_estimate *estimate = empty_estimate(rules, rows);
    for (size_t i = 0; i < slots.n; i++)
        tn_rules_add(rules, estimate, slots.items[i], tn_statistics_unknown());
    return estimate;
}

static void note(const tn_rules *rules, const char *rule, const tn_estimate *estimate,
                 const char *inputs) {
    tn_rules_note(rules, (tn_rules_step){.rule = rule}, estimate->rows, "%s", inputs);
}

static void add_outputs(const tn_rules *rules, tn_estimate *estimate, const tn_node *child) {
    for (size_t i = 0; i < child->outputs.n; i++) {
        tn_slot slot = child->outputs.items[i];
        tn_rules_add(rules, estimate, slot, tn_rules_column(child->estimate, slot));
    }
}

static void add_condition(const tn_rules *rules, const tn_node *node, const tn_expr *condition,
                          tn_rules_join_inputs *join) {
    tn_slot_list left = node->children.items[0]->outputs, right = node->children.items[1]->outputs;
    tn_join_key key;
    if (tn_rules_as_key(condition, &key)) {
        if (!tn_expr_reads_only(key.left, left))
            key = (tn_join_key){key.right, key.left, key.nulls_match};
        if (tn_expr_reads_only(key.left, left) && !tn_expr_reads_only(key.left, right) &&
            tn_expr_reads_only(key.right, right) && !tn_expr_reads_only(key.right, left)) {
            TN_PUSH(rules->arena, &join->keys, key);
            return;
        }
    }
    TN_PUSH(rules->arena, &join->others, condition);
}

/* StarRocks has no such operator: it uses an outer join that keeps each left row once. */
static tn_estimate *with_mark(const tn_rules *rules, const tn_node *node, tn_slot mark) {
    tn_estimate *estimate = tn_rules_copy(rules, child_estimate(node, 0));
    bool is_boolean = tn_plan_slot_type(rules->plan, mark).kind == TN_TYPE_BOOLEAN;
    tn_column_statistics truth = {.max = 1, .avg_size = 1, .ndv = 2};
    tn_rules_add(rules, estimate, mark, is_boolean ? truth : tn_statistics_unknown());
    note(rules, "mark join", estimate, "each left row once");
    return estimate;
}

static tn_estimate *of_join(const tn_rules *rules, const tn_node *node) {
    if (node->join.kind == TN_JOIN_MARK)
        return with_mark(rules, node, node->join.mark);
    tn_rules_join_inputs join = {node->join.kind, child_estimate(node, 0), child_estimate(node, 1),
                                 .keys = node->join.keys};
    for (size_t i = 0; i < node->join.conditions.n; i++)
        add_condition(rules, node, node->join.conditions.items[i], &join);
    if (node->join.test)
        add_condition(rules, node, node->join.test, &join);
    tn_estimate *estimate = empty_estimate(rules, 1);
    add_outputs(rules, estimate, node->children.items[0]);
    add_outputs(rules, estimate, node->children.items[1]);
    tn_rules_join(rules, estimate, &join);
    return estimate;
}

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
    return child_estimate(tn_node_is_partial_aggregate(below) ? below : node, 0);
}

static tn_estimate *of_aggregate(const tn_rules *rules, const tn_node *node) {
    const tn_aggregate *aggregate = &node->aggregate;
    const tn_estimate *input = unaggregated_input(node);
    tn_estimate *estimate = empty_estimate(rules, count_groups(input, aggregate->keys));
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

static tn_estimate *of_project(const tn_rules *rules, const tn_node *node) {
    tn_estimate *estimate = tn_rules_copy(rules, child_estimate(node, 0));
    for (size_t i = 0; i < node->project.columns.n; i++) {
        const tn_projection *column = &node->project.columns.items[i];
        tn_rules_add(rules, estimate, column->slot,
                     tn_rules_expression(rules, child_estimate(node, 0), column->expr));
    }
    return estimate;
}

static tn_estimate *of_window(const tn_rules *rules, const tn_node *node) {
    const tn_estimate *input = child_estimate(node, 0);
    tn_estimate *estimate = tn_rules_copy(rules, input);
    for (size_t i = 0; i < node->window.columns.n; i++) {
        const tn_window_column *column = &node->window.columns.items[i];
        tn_rules_add(rules, estimate, column->slot,
                     tn_rules_aggregate_call(rules, input, &column->call, input->rows));
    }
    return estimate;
}

/* A key keeps its statistics, though some sets make it NULL. The other slots are grouping ids. */
static tn_column_statistics repeated_column(const tn_rules *rules, const tn_node *node,
                                            size_t position) {
    tn_column_statistics id = {INFINITY, -INFINITY, .avg_size = 8,
                               .ndv = (double)node->repeat.sets.n};
    for (size_t i = 0; i < node->repeat.sets.n; i++) {
        const tn_expr *expr = node->repeat.sets.items[i].items[position];
        tn_column_statistics column = tn_rules_expression(rules, child_estimate(node, 0), expr);
        if (expr->kind != TN_EXPR_CONSTANT)
            return column;
        id.min = MIN(id.min, column.min);
        id.max = MAX(id.max, column.max);
    }
    return id;
}

static tn_estimate *of_repeat(const tn_rules *rules, const tn_node *node) {
    tn_estimate *estimate = tn_rules_copy(rules, child_estimate(node, 0));
    tn_rules_set_rows(estimate, estimate->rows * (double)node->repeat.sets.n);
    for (size_t i = 0; i < node->repeat.slots.n; i++)
        tn_rules_add(rules, estimate, node->repeat.slots.items[i], repeated_column(rules, node, i));
    note(rules, "grouping sets", estimate, "each row once for each set");
    return estimate;
}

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

static tn_estimate *renamed(const tn_rules *rules, const tn_estimate *input, tn_slot_list from,
                            tn_slot_list to) {
    tn_estimate *estimate = empty_estimate(rules, input->rows);
    for (size_t i = 0; i < to.n; i++)
        tn_rules_add(rules, estimate, to.items[i], tn_rules_column(input, from.items[i]));
    return estimate;
}

static tn_estimate *of_union(const tn_rules *rules, const tn_node *node) {
    const tn_set *set = &node->set;
    tn_estimate *sum = renamed(rules, child_estimate(node, 0), set->inputs.items[0], set->slots);
    for (size_t child = 1; child < node->children.n; child++) {
        const tn_estimate *input = child_estimate(node, child);
        for (size_t i = 0; i < set->slots.n; i++) {
            tn_column_statistics column =
                united(sum->columns.items[i].statistics, sum->rows,
                       tn_rules_column(input, set->inputs.items[child].items[i]), input->rows);
            sum->columns.items[i] = tn_rules_new_column(rules, set->slots.items[i], column);
        }
        tn_rules_set_rows(sum, sum->rows + input->rows);
    }
    note(rules, "union", sum, "the sum of its inputs");
    return sum;
}

static tn_estimate *of_intersect(const tn_rules *rules, const tn_node *node) {
    size_t smallest = 0;
    double rows = INFINITY;
    for (size_t child = 0; child < node->children.n; child++) {
        const tn_estimate *input = child_estimate(node, child);
        double combinations = 1;
        for (size_t i = 0; i < node->set.slots.n; i++)
            combinations *= tn_rules_column(input, node->set.inputs.items[child].items[i]).ndv;
        rows = MIN(rows, MIN(input->rows, combinations));
        if (input->rows < child_estimate(node, smallest)->rows)
            smallest = child;
    }
    tn_estimate *estimate = renamed(rules, child_estimate(node, smallest),
                                    node->set.inputs.items[smallest], node->set.slots);
    tn_rules_set_rows(estimate, rows);
    note(rules, "intersection", estimate, "the fewest rows or combinations of values of any input");
    return estimate;
}

static tn_estimate *of_set(const tn_rules *rules, const tn_node *node) {
    if (node->set.operation == TN_SET_UNION_ALL)
        return of_union(rules, node);
    if (node->set.operation == TN_SET_INTERSECT)
        return of_intersect(rules, node);
    tn_estimate *estimate =
        of_unknown_columns(rules, child_estimate(node, 0)->rows, node->set.slots);
    note(rules, "difference", estimate, "the rows of its first input");
    return estimate;
}

/* Whether StarRocks would have merged this limit into an operator below, as a minimum. */
static bool is_merged_limit(const tn_node *node) {
    const tn_node *below = node->children.items[0];
    while (below->kind == TN_NODE_PROJECT || below->kind == TN_NODE_EXCHANGE)
        below = below->children.items[0];
    return node->limit == TN_NO_LIMIT || below->kind == TN_NODE_SORT;
}

/* Quirk: a limit that stands alone gives its own value, even above its input's rows. */
static tn_estimate *of_limit(const tn_rules *rules, const tn_node *node) {
    tn_estimate *estimate = tn_rules_copy(rules, child_estimate(node, 0));
    if (!is_merged_limit(node)) {
        tn_rules_set_rows(estimate, (double)node->limit);
        note(rules, "limit", estimate, "the limit, whatever its input");
    }
    return estimate;
}

static tn_estimate *of_apply(const tn_rules *rules, const tn_node *node) {
    if (node->apply.kind != TN_APPLY_LATERAL)
        return with_mark(rules, node, node->apply.result);
    tn_estimate *estimate = tn_rules_copy(rules, child_estimate(node, 0));
    add_outputs(rules, estimate, node->children.items[1]);
    return estimate;
}

tn_estimate *tn_rules_operator(const tn_rules *rules, const tn_node *node,
                               const tn_node *definition) {
    switch (node->kind) {
    case TN_NODE_VALUES:
        return of_unknown_columns(rules, (double)node->values.rows.n, node->values.slots);
    case TN_NODE_PROJECT:
        return of_project(rules, node);
    case TN_NODE_JOIN:
        return of_join(rules, node);
    case TN_NODE_APPLY:
        return of_apply(rules, node);
    case TN_NODE_AGGREGATE:
        return of_aggregate(rules, node);
    case TN_NODE_REPEAT:
        return of_repeat(rules, node);
    case TN_NODE_WINDOW:
        return of_window(rules, node);
    case TN_NODE_LIMIT:
        return of_limit(rules, node);
    case TN_NODE_SET:
        return of_set(rules, node);
    case TN_NODE_WITH:
        return tn_rules_copy(rules, child_estimate(node, 1));
    case TN_NODE_CTE_SCAN:
        return renamed(rules, definition->estimate, node->cte_scan.sources, node->cte_scan.slots);
    default:
        break;
    }
    tn_estimate *estimate = tn_rules_copy(rules, child_estimate(node, 0));
    if (node->kind == TN_NODE_ASSERT_ONE_ROW)
        estimate->rows = 1;
    if (node->kind == TN_NODE_FILTER)
        estimate->may_be_inaccurate = false;
    return estimate;
}

void tn_rules_finish(const tn_rules *rules, const tn_node *node, tn_expr_list predicate,
                     tn_estimate *estimate) {
    tn_rules_filter(rules, estimate, predicate);
    if (node->limit != TN_NO_LIMIT && (double)node->limit < estimate->rows) {
        tn_rules_set_rows(estimate, (double)node->limit);
        note(rules, "limit", estimate, "no more rows than the limit");
    }
    for (size_t i = 0; i < node->children.n; i++)
        estimate->may_be_inaccurate |= child_estimate(node, i)->may_be_inaccurate;
}
