/* Which rule a node gets, and the rules that take a few lines. Source: StatisticsCalculator. */
#include "model/estimators/starrocks/rules.h"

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
    tn_estimate *estimate = tn_rules_copy(rules, tn_rules_child(node, 0));
    bool is_boolean = tn_plan_slot_type(rules->plan, mark).kind == TN_TYPE_BOOLEAN;
    tn_column_statistics truth = {.max = 1, .avg_size = 1, .ndv = 2};
    tn_rules_add(rules, estimate, mark, is_boolean ? truth : tn_statistics_unknown());
    tn_rules_note_rows(rules, "mark join", estimate, "each left row once");
    return estimate;
}

static tn_estimate *of_join(const tn_rules *rules, const tn_node *node) {
    if (node->join.kind == TN_JOIN_MARK)
        return with_mark(rules, node, node->join.mark);
    tn_rules_join_inputs join = {node->join.kind, tn_rules_child(node, 0), tn_rules_child(node, 1),
                                 .keys = node->join.keys};
    for (size_t i = 0; i < node->join.conditions.n; i++)
        add_condition(rules, node, node->join.conditions.items[i], &join);
    if (node->join.test)
        add_condition(rules, node, node->join.test, &join);
    tn_estimate *estimate = tn_rules_new(rules, 1);
    add_outputs(rules, estimate, node->children.items[0]);
    add_outputs(rules, estimate, node->children.items[1]);
    tn_rules_join(rules, estimate, &join);
    return estimate;
}

static tn_estimate *of_project(const tn_rules *rules, const tn_node *node) {
    tn_estimate *estimate = tn_rules_copy(rules, tn_rules_child(node, 0));
    for (size_t i = 0; i < node->project.columns.n; i++) {
        const tn_projection *column = &node->project.columns.items[i];
        tn_rules_add(rules, estimate, column->slot,
                     tn_rules_expression(rules, tn_rules_child(node, 0), column->expr));
    }
    return estimate;
}

static tn_estimate *of_window(const tn_rules *rules, const tn_node *node) {
    const tn_estimate *input = tn_rules_child(node, 0);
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
        tn_column_statistics column = tn_rules_expression(rules, tn_rules_child(node, 0), expr);
        if (expr->kind != TN_EXPR_CONSTANT)
            return column;
        id.min = MIN(id.min, column.min);
        id.max = MAX(id.max, column.max);
    }
    return id;
}

static tn_estimate *of_repeat(const tn_rules *rules, const tn_node *node) {
    tn_estimate *estimate = tn_rules_copy(rules, tn_rules_child(node, 0));
    tn_rules_set_rows(estimate, estimate->rows * (double)node->repeat.sets.n);
    for (size_t i = 0; i < node->repeat.slots.n; i++)
        tn_rules_add(rules, estimate, node->repeat.slots.items[i], repeated_column(rules, node, i));
    tn_rules_note_rows(rules, "grouping sets", estimate, "each row once for each set");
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
    tn_estimate *estimate = tn_rules_copy(rules, tn_rules_child(node, 0));
    if (!is_merged_limit(node)) {
        tn_rules_set_rows(estimate, (double)node->limit);
        tn_rules_note_rows(rules, "limit", estimate, "the limit, whatever its input");
    }
    return estimate;
}

static tn_estimate *of_apply(const tn_rules *rules, const tn_node *node) {
    if (node->apply.kind != TN_APPLY_LATERAL)
        return with_mark(rules, node, node->apply.result);
    tn_estimate *estimate = tn_rules_copy(rules, tn_rules_child(node, 0));
    add_outputs(rules, estimate, node->children.items[1]);
    return estimate;
}

tn_estimate *tn_rules_operator(const tn_rules *rules, const tn_node *node,
                               const tn_node *definition) {
    switch (node->kind) {
    case TN_NODE_VALUES:
        return tn_rules_of_unknown_columns(rules, (double)node->values.rows.n, node->values.slots);
    case TN_NODE_PROJECT:
        return of_project(rules, node);
    case TN_NODE_JOIN:
        return of_join(rules, node);
    case TN_NODE_APPLY:
        return of_apply(rules, node);
    case TN_NODE_AGGREGATE:
        return tn_rules_aggregate(rules, node);
    case TN_NODE_REPEAT:
        return of_repeat(rules, node);
    case TN_NODE_WINDOW:
        return of_window(rules, node);
    case TN_NODE_LIMIT:
        return of_limit(rules, node);
    case TN_NODE_SET:
        return tn_rules_set_operation(rules, node);
    case TN_NODE_WITH:
        return tn_rules_copy(rules, tn_rules_child(node, 1));
    case TN_NODE_CTE_SCAN:
        return tn_rules_renamed(rules, definition->estimate, node->cte_scan.sources,
                                node->cte_scan.slots);
    default:
        break;
    }
    tn_estimate *estimate = tn_rules_copy(rules, tn_rules_child(node, 0));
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
        tn_rules_note_rows(rules, "limit", estimate, "no more rows than the limit");
    }
    for (size_t i = 0; i < node->children.n; i++)
        estimate->may_be_inaccurate |= tn_rules_child(node, i)->may_be_inaccurate;
}
