/* What each operator does, in StarRocks' words where it has the operator. */
#include "model/plan/explain_node.h"

#include "model/plan/kinds.h"
#include "model/plan/runtime_filter.h"

static void append_slot(const void *context, tn_slot slot, GString *out) {
    const tn_plan *plan = context;
    g_string_append_printf(out, "%u: %s", slot, plan->slots.items[slot].name);
}

static const char *keep(const tn_explainer *e, const GString *text) {
    return tn_arena_strndup(e->arena, text->str, text->len);
}

const char *tn_explain_slots(const tn_explainer *e, tn_slot_list slots, const char *separator) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < slots.n; i++) {
        g_string_append(out, i > 0 ? separator : "");
        append_slot(e->plan, slots.items[i], out);
    }
    return keep(e, out);
}

const char *tn_explain_exprs(const tn_explainer *e, tn_expr_list exprs) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < exprs.n; i++) {
        g_string_append(out, i > 0 ? ", " : "");
        tn_expr_format(exprs.items[i], (tn_slot_namer){append_slot, e->plan}, out);
    }
    return keep(e, out);
}

static const char *slot_text(const tn_explainer *e, tn_slot slot) {
    return tn_explain_slots(e, (tn_slot_list){.items = &slot, .n = 1}, "");
}

static const char *expr_text(const tn_explainer *e, const tn_expr *expr) {
    return tn_explain_exprs(e, TN_EXPRS(expr));
}

const char *tn_explain_join_key(const tn_explainer *e, tn_join_key key) {
    return tn_arena_printf(e->arena, "%s %s %s", expr_text(e, key.left),
                           key.nulls_match ? "<=>" : "=", expr_text(e, key.right));
}

const char *tn_explain_join_op(const tn_explainer *e, const tn_join *join) {
    static const char *const names[] = {
        [TN_JOIN_INNER] = "INNER JOIN",
        [TN_JOIN_LEFT] = "LEFT OUTER JOIN",
        [TN_JOIN_RIGHT] = "RIGHT OUTER JOIN",
        [TN_JOIN_FULL] = "FULL OUTER JOIN",
        [TN_JOIN_LEFT_SEMI] = "LEFT SEMI JOIN",
        [TN_JOIN_LEFT_ANTI] = "LEFT ANTI JOIN",
        [TN_JOIN_RIGHT_SEMI] = "RIGHT SEMI JOIN",
        [TN_JOIN_RIGHT_ANTI] = "RIGHT ANTI JOIN",
        [TN_JOIN_NULL_AWARE_ANTI] = "NULL AWARE LEFT ANTI JOIN",
        [TN_JOIN_MARK] = "MARK JOIN",
    };
    if (tn_join_count_hashed_keys(join) > 0)
        return tn_arena_printf(e->arena, "%s (%s)", names[join->kind],
                               join->distribution == TN_JOIN_SHUFFLE ? "PARTITIONED" : "BROADCAST");
    return join->kind == TN_JOIN_INNER && join->conditions.n == 0 ? "CROSS JOIN"
                                                                  : names[join->kind];
}

const char *tn_explain_operator(const tn_node *node) {
    static const char *const scans[] = {[TN_TABLE_HIVE] = "HdfsScanNode",
                                        [TN_TABLE_ICEBERG] = "IcebergScanNode",
                                        [TN_TABLE_NATIVE] = "OlapScanNode"};
    static const char *const aggregates[] = {[TN_PHASE_ONLY] = "AGGREGATE (update finalize)",
                                             [TN_PHASE_PARTIAL] = "AGGREGATE (update serialize)",
                                             [TN_PHASE_FINAL] = "AGGREGATE (merge finalize)"};
    switch (node->kind) {
    case TN_NODE_SCAN:
        return scans[node->scan.table->kind];
    case TN_NODE_VALUES:
        return node->values.rows.n > 0 ? "VALUES" : "EMPTYSET";
    case TN_NODE_JOIN:
        return tn_join_count_hashed_keys(&node->join) > 0 ? "HASH JOIN" : "NESTLOOP JOIN";
    case TN_NODE_AGGREGATE:
        return aggregates[node->aggregate.phase];
    case TN_NODE_SORT:
        return node->limit == TN_NO_LIMIT || node->is_limit_pushed ? "SORT" : "TOP-N";
    default:
        return tn_node_traits_of(node)->title;
    }
}

static void describe_scan(const tn_explainer *e, const tn_node *node, tn_name_list *lines) {
    const tn_scan *scan = &node->scan;
    TN_EXPLAIN_LINE(e, lines, "TABLE: %s", scan->table->name);
    if (scan->alias && g_ascii_strcasecmp(scan->alias, scan->table->name) != 0)
        TN_EXPLAIN_LINE(e, lines, "alias: %s", scan->alias);
    if (node->predicate.n > 0)
        TN_EXPLAIN_LINE(e, lines, "PREDICATES: %s", tn_explain_exprs(e, node->predicate));
    if (scan->table->source) {
        TN_EXPLAIN_LINE(e, lines, "partitions=%zu/%zu", scan->files.n_selected_partitions,
                        scan->files.n_partitions);
        TN_EXPLAIN_LINE(e, lines, "files=%zu", scan->files.files.n);
    }
    if (!e->options.costs)
        TN_EXPLAIN_LINE(e, lines, "cardinality=%.0f", tn_explain_whole_rows(node));
    TN_EXPLAIN_LINE(e, lines, "avgRowSize=%s",
                    tn_explain_number(e, tn_estimate_compute_size(node->estimate) / node->rows));
    if (scan->runtime_filters.n > 0)
        TN_EXPLAIN_LINE(e, lines, "probe runtime filters:");
    for (size_t i = 0; i < scan->runtime_filters.n; i++)
        TN_EXPLAIN_LINE(e, lines, "- filter_id = %u, probe_expr = (%s)",
                        scan->runtime_filters.items[i].id,
                        slot_text(e, scan->runtime_filters.items[i].slot));
}

static void describe_project(const tn_explainer *e, const tn_node *node, tn_name_list *lines) {
    tn_slot_list yielded = tn_node_yielded_slots(e->arena, node), used = node->outputs;
    for (size_t i = 0; i < node->predicate.n; i++)
        tn_expr_add_slots(e->arena, node->predicate.items[i], &used);
    size_t n_passed = node->children.items[0]->outputs.n;
    if (e->options.costs)
        TN_EXPLAIN_LINE(e, lines, "output columns:");
    for (size_t i = 0; i < yielded.n; i++) {
        tn_slot slot = yielded.items[i];
        if (!tn_slots_contain(used, slot))
            continue;
        const char *value = i < n_passed
                                ? slot_text(e, slot)
                                : expr_text(e, node->project.columns.items[i - n_passed].expr);
        TN_EXPLAIN_LINE(e, lines, e->options.costs ? "%u <-> %s" : "<slot %u> : %s", slot, value);
    }
}

static void describe_join(const tn_explainer *e, const tn_node *node, tn_name_list *lines) {
    const tn_join *join = &node->join;
    TN_EXPLAIN_LINE(e, lines, "join op: %s", tn_explain_join_op(e, join));
    for (size_t i = 0; i < join->keys.n; i++)
        TN_EXPLAIN_LINE(e, lines, "equal join conjunct: %s",
                        tn_explain_join_key(e, join->keys.items[i]));
    if (join->conditions.n > 0)
        TN_EXPLAIN_LINE(e, lines, "other join predicates: %s",
                        tn_explain_exprs(e, join->conditions));
    if (join->test)
        TN_EXPLAIN_LINE(e, lines, "null-aware test: %s", expr_text(e, join->test));
    if (join->kind == TN_JOIN_MARK)
        TN_EXPLAIN_LINE(e, lines, "mark: %s", slot_text(e, join->mark));
    for (size_t key = 0, n_filters = 0; key < join->keys.n; key++) {
        const tn_runtime_filter *filter =
            tn_node_find_runtime_filter(node->children.items[0], node, key);
        if (filter && n_filters++ == 0)
            TN_EXPLAIN_LINE(e, lines, "build runtime filters:");
        if (filter)
            TN_EXPLAIN_LINE(e, lines, "- filter_id = %u, build_expr = (%s)", filter->id,
                            expr_text(e, join->keys.items[key].right));
    }
}

static const char *call_text(const tn_explainer *e, const tn_aggregate_call *call) {
    bool counts_rows = call->function == TN_AGGREGATE_COUNT && call->args.n == 0;
    return tn_arena_printf(e->arena, "%s(%s%s)", tn_aggregate_name(call->function),
                           call->distinct ? "DISTINCT " : "",
                           counts_rows ? "*" : tn_explain_exprs(e, call->args));
}

static void describe_aggregate(const tn_explainer *e, const tn_aggregate *aggregate,
                               tn_name_list *lines) {
    if (aggregate->phase == TN_PHASE_PARTIAL && aggregate->keys.n > 0)
        TN_EXPLAIN_LINE(e, lines, "STREAMING");
    g_autoptr(GString) calls = g_string_new(NULL);
    for (size_t i = 0; i < aggregate->columns.n; i++) {
        const tn_aggregate_column *column = &aggregate->columns.items[i];
        g_string_append(calls, i > 0 ? ", " : "");
        if (aggregate->phase == TN_PHASE_FINAL)
            g_string_append_printf(calls, "%s(%s)", tn_aggregate_name(column->call.function),
                                   tn_explain_slots(e, column->states, ", "));
        else
            g_string_append(calls, call_text(e, &column->call));
    }
    if (calls->len > 0)
        TN_EXPLAIN_LINE(e, lines, "%s: %s", e->options.costs ? "aggregate" : "output", calls->str);
    TN_EXPLAIN_LINE(e, lines, "group by:%s%s", aggregate->keys.n > 0 ? " " : "",
                    tn_explain_slots(e, aggregate->keys, ", "));
}

static void describe_order(const tn_explainer *e, tn_sort_key_list keys, tn_name_list *lines) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < keys.n; i++) {
        tn_sort_key key = keys.items[i];
        g_string_append_printf(text, "%s<slot %u> %s %s", i > 0 ? ", " : "", key.slot,
                               slot_text(e, key.slot), key.descending ? "DESC" : "ASC");
        if (key.nulls_first != key.descending)
            g_string_append(text, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    if (keys.n > 0)
        TN_EXPLAIN_LINE(e, lines, "order by: %s", text->str);
}

static const char *bound_text(const tn_explainer *e, tn_frame_bound bound) {
    static const char *const words[] = {[TN_BOUND_UNBOUNDED_PRECEDING] = "UNBOUNDED PRECEDING",
                                        [TN_BOUND_PRECEDING] = "PRECEDING",
                                        [TN_BOUND_CURRENT_ROW] = "CURRENT ROW",
                                        [TN_BOUND_FOLLOWING] = "FOLLOWING",
                                        [TN_BOUND_UNBOUNDED_FOLLOWING] = "UNBOUNDED FOLLOWING"};
    if (bound.kind != TN_BOUND_PRECEDING && bound.kind != TN_BOUND_FOLLOWING)
        return words[bound.kind];
    if (bound.value)
        return expr_text(e, bound.value);
    return tn_arena_printf(e->arena, "%" G_GINT64_FORMAT " %s", bound.offset, words[bound.kind]);
}

static void describe_window(const tn_explainer *e, const tn_window *window, tn_name_list *lines) {
    static const char *const units[] = {
        [TN_FRAME_RANGE] = "RANGE", [TN_FRAME_ROWS] = "ROWS", [TN_FRAME_GROUPS] = "GROUPS"};
    for (size_t i = 0; i < window->columns.n; i++) {
        const tn_window_column *column = &window->columns.items[i];
        TN_EXPLAIN_LINE(e, lines, "<slot %u> : %s %s BETWEEN %s AND %s", column->slot,
                        call_text(e, &column->call), units[column->frame.unit],
                        bound_text(e, column->frame.start), bound_text(e, column->frame.end));
    }
    if (window->partition.n > 0)
        TN_EXPLAIN_LINE(e, lines, "partition by: %s", tn_explain_slots(e, window->partition, ", "));
    describe_order(e, window->order, lines);
}

static void describe_exchange(const tn_explainer *e, const tn_exchange *exchange,
                              tn_name_list *lines) {
    static const char *const kinds[] = {[TN_EXCHANGE_GATHER] = "GATHER",
                                        [TN_EXCHANGE_BROADCAST] = "BROADCAST",
                                        [TN_EXCHANGE_SHUFFLE] = "SHUFFLE"};
    TN_EXPLAIN_LINE(e, lines, "distribution type: %s", kinds[exchange->kind]);
    if (e->options.costs && exchange->keys.n > 0)
        TN_EXPLAIN_LINE(e, lines, "partition exprs: %s", tn_explain_exprs(e, exchange->keys));
}

static void describe_work(const tn_explainer *e, const tn_node *node, tn_name_list *lines) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        describe_scan(e, node, lines);
        break;
    case TN_NODE_VALUES:
        if (node->values.rows.n > 0)
            TN_EXPLAIN_LINE(e, lines, "constant rows: %zu", node->values.rows.n);
        break;
    case TN_NODE_PROJECT:
        describe_project(e, node, lines);
        break;
    case TN_NODE_JOIN:
        describe_join(e, node, lines);
        break;
    case TN_NODE_AGGREGATE:
        describe_aggregate(e, &node->aggregate, lines);
        break;
    case TN_NODE_REPEAT:
        TN_EXPLAIN_LINE(e, lines, "columns: %s", tn_explain_slots(e, node->repeat.slots, ", "));
        for (size_t i = 0; i < node->repeat.sets.n; i++)
            TN_EXPLAIN_LINE(e, lines, "set: %s", tn_explain_exprs(e, node->repeat.sets.items[i]));
        break;
    case TN_NODE_WINDOW:
        describe_window(e, &node->window, lines);
        break;
    case TN_NODE_SORT:
        describe_order(e, node->sort.keys, lines);
        break;
    case TN_NODE_LIMIT:
        TN_EXPLAIN_LINE(e, lines, "offset: %" G_GINT64_FORMAT, node->offset);
        break;
    case TN_NODE_SET:
        TN_EXPLAIN_LINE(e, lines, "output exprs: %s", tn_explain_slots(e, node->set.slots, " | "));
        for (size_t i = 0; i < node->set.inputs.n; i++)
            TN_EXPLAIN_LINE(e, lines, "child exprs: %s",
                            tn_explain_slots(e, node->set.inputs.items[i], " | "));
        break;
    case TN_NODE_ASSERT_ONE_ROW:
        TN_EXPLAIN_LINE(e, lines, "assert number of rows: LE 1");
        break;
    case TN_NODE_WITH:
        TN_EXPLAIN_LINE(e, lines, "cte %u: %s", node->with.id,
                        node->with.name ? node->with.name : "shared rows");
        break;
    case TN_NODE_CTE_SCAN:
        TN_EXPLAIN_LINE(e, lines, "cte %u: %s", node->cte_scan.id,
                        tn_explain_slots(e, node->cte_scan.slots, ", "));
        break;
    case TN_NODE_EXCHANGE:
        describe_exchange(e, &node->exchange, lines);
        break;
    case TN_NODE_FILTER:
    case TN_NODE_APPLY:
        break;
    }
}

tn_name_list tn_explain_details(const tn_explainer *e, const tn_node *node) {
    tn_name_list lines = {0};
    describe_work(e, node, &lines);
    const char *label = node->kind == TN_NODE_AGGREGATE ? "having"
                        : node->kind == TN_NODE_JOIN    ? "other predicates"
                                                        : "predicates";
    if (node->predicate.n > 0 && node->kind != TN_NODE_SCAN)
        TN_EXPLAIN_LINE(e, &lines, "%s: %s", label, tn_explain_exprs(e, node->predicate));
    if (node->limit != TN_NO_LIMIT)
        TN_EXPLAIN_LINE(e, &lines, "limit: %" G_GINT64_FORMAT, node->limit);
    tn_explain_add_figures(e, node, &lines);
    return lines;
}
