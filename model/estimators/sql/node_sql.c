/* Any operator as a SELECT over its children. A physical plan is written as the logical one that it
 * stands for: without exchanges, and with each aggregate in one phase. */
#include "model/estimators/sql/writer.h"

static void append(tn_sql_writer *writer, const char *text) {
    g_string_append(writer->out, text);
}

static void append_slot(G_GNUC_UNUSED const void *context, tn_slot slot, GString *out) {
    g_string_append_printf(out, "c%u", slot);
}

void tn_writer_expr(tn_sql_writer *writer, const tn_expr *expr) {
    tn_expr_format(expr, (tn_slot_namer){append_slot, NULL}, writer->out);
}

static void write_bracketed(tn_sql_writer *writer, const tn_expr *expr) {
    append(writer, "(");
    tn_writer_expr(writer, expr);
    append(writer, ")");
}

/* A bare literal would lose its type. */
static void write_typed(tn_sql_writer *writer, const tn_expr *expr) {
    bool needs_cast = expr->kind == TN_EXPR_CONSTANT && expr->type.kind != TN_TYPE_NULL;
    append(writer, needs_cast ? "CAST(" : "");
    tn_writer_expr(writer, expr);
    if (needs_cast)
        g_string_append_printf(writer->out, " AS %s)", tn_type_to_name(expr->type).text);
}

static void write_conjuncts(tn_sql_writer *writer, tn_expr_list conjuncts) {
    for (size_t i = 0; i < conjuncts.n; i++) {
        append(writer, i > 0 ? " AND " : "");
        write_bracketed(writer, conjuncts.items[i]);
    }
}

void tn_writer_subquery(tn_sql_writer *writer, const tn_node *node) {
    append(writer, "(");
    tn_writer_select(writer, node);
    g_string_append_printf(writer->out, ") AS tarn_%u", ++writer->n_subqueries);
}

static void write_join_condition(tn_sql_writer *writer, const tn_join *join) {
    for (size_t i = 0; i < join->keys.n; i++) {
        append(writer, i > 0 ? " AND " : "");
        write_bracketed(writer, join->keys.items[i].left);
        append(writer, join->keys.items[i].nulls_match ? " IS NOT DISTINCT FROM " : " = ");
        write_bracketed(writer, join->keys.items[i].right);
    }
    append(writer, join->keys.n > 0 && join->conditions.n > 0 ? " AND " : "");
    write_conjuncts(writer, join->conditions);
    append(writer, join->keys.n + join->conditions.n == 0 ? "TRUE" : "");
}

/* Leaves the parenthesis open, for further conditions. */
static void open_matches(tn_sql_writer *writer, const tn_node *node, size_t side) {
    append(writer, " FROM ");
    tn_writer_subquery(writer, node->children.items[side]);
    append(writer, " WHERE ");
    write_join_condition(writer, &node->join);
}

static void write_exists(tn_sql_writer *writer, const tn_node *node, size_t side,
                         const char *test_is) {
    append(writer, "EXISTS (SELECT 1");
    open_matches(writer, node, side);
    if (test_is) {
        append(writer, " AND ");
        write_bracketed(writer, node->join.test);
        append(writer, test_is);
    }
    append(writer, ")");
}

static void write_mark(tn_sql_writer *writer, const tn_node *node) {
    const tn_expr *test = node->join.test;
    if (!test) {
        write_exists(writer, node, 1, NULL);
    } else if (test->kind == TN_EXPR_COMPARE && test->comparison == TN_COMPARE_EQ &&
               !tn_expr_reads_any(test->args.items[0], node->children.items[1]->outputs)) {
        write_bracketed(writer, test->args.items[0]);
        append(writer, " IN (SELECT ");
        tn_writer_expr(writer, test->args.items[1]);
        open_matches(writer, node, 1);
        append(writer, ")");
    } else {
        append(writer, "CASE WHEN ");
        write_exists(writer, node, 1, "");
        append(writer, " THEN TRUE WHEN ");
        write_exists(writer, node, 1, " IS NULL");
        append(writer, " THEN NULL ELSE FALSE END");
    }
}

static void write_join(tn_sql_writer *writer, const tn_node *node) {
    static const char *const words[] = {[TN_JOIN_INNER] = " JOIN ",
                                        [TN_JOIN_LEFT] = " LEFT JOIN ",
                                        [TN_JOIN_RIGHT] = " RIGHT JOIN ",
                                        [TN_JOIN_FULL] = " FULL JOIN "};
    tn_join_kind kind = node->join.kind;
    size_t kept = tn_join_outputs_left(kind) ? 0 : 1;
    tn_writer_subquery(writer, node->children.items[kept]);
    if (kind < G_N_ELEMENTS(words)) {
        append(writer, words[kind]);
        tn_writer_subquery(writer, node->children.items[1]);
        append(writer, " ON ");
        write_join_condition(writer, &node->join);
    } else if (kind == TN_JOIN_NULL_AWARE_ANTI) {
        append(writer, " WHERE NOT (");
        write_mark(writer, node);
        append(writer, ")");
    } else if (kind != TN_JOIN_MARK) {
        bool is_semi = kind == TN_JOIN_LEFT_SEMI || kind == TN_JOIN_RIGHT_SEMI;
        append(writer, is_semi ? " WHERE " : " WHERE NOT ");
        write_exists(writer, node, 1 - kept, NULL);
    }
}

static void write_values(tn_sql_writer *writer, const tn_values *values) {
    const tn_plan *plan = writer->estimation->plan;
    append(writer, "(VALUES ");
    for (size_t row = 0; row < MAX(values->rows.n, 1); row++) {
        append(writer, row > 0 ? ", (1" : "(1");
        for (size_t i = 0; i < values->slots.n; i++) {
            tn_value null = tn_value_null(tn_plan_slot_type(plan, values->slots.items[i]));
            append(writer, ", ");
            write_typed(writer, values->rows.n > 0 ? values->rows.items[row].items[i]
                                                   : tn_expr_constant(plan->arena, null));
        }
        append(writer, ")");
    }
    append(writer, ") AS tarn_values (one");
    tn_writer_slots(writer, ", ", values->slots);
    append(writer, values->rows.n > 0 ? ")" : ") WHERE FALSE");
}

static void write_set(tn_sql_writer *writer, const tn_node *node) {
    static const char *const words[] = {[TN_SET_UNION_ALL] = " UNION ALL ",
                                        [TN_SET_INTERSECT] = " INTERSECT ",
                                        [TN_SET_EXCEPT] = " EXCEPT "};
    for (size_t child = 0; child < node->children.n; child++) {
        append(writer, child > 0 ? words[node->set.operation] : "(");
        append(writer, "SELECT 1 AS one");
        for (size_t i = 0; i < node->set.slots.n; i++)
            g_string_append_printf(writer->out, ", c%u AS c%u",
                                   node->set.inputs.items[child].items[i],
                                   node->set.slots.items[i]);
        append(writer, " FROM ");
        tn_writer_subquery(writer, node->children.items[child]);
    }
    append(writer, ") AS tarn_set");
}

/* The rows that reach a final aggregate, had no partial one grouped them. */
static const tn_node *unaggregated(tn_arena *arena, const tn_node *node) {
    if (node->kind == TN_NODE_EXCHANGE)
        return unaggregated(arena, node->children.items[0]);
    if (tn_node_is_partial_aggregate(node))
        return node->children.items[0];
    if (node->kind != TN_NODE_REPEAT)
        return node;
    tn_node *copy = tn_arena_copy(arena, node, sizeof *node);
    copy->children = (tn_node_list){0};
    TN_PUSH(arena, &copy->children, (tn_node *)unaggregated(arena, node->children.items[0]));
    copy->outputs = tn_node_yielded_slots(arena, copy);
    return copy;
}

static void write_from(tn_sql_writer *writer, const tn_node *node) {
    tn_arena *arena = writer->estimation->plan->arena;
    switch (node->kind) {
    case TN_NODE_SCAN:
        tn_writer_append_name(writer->out, node->scan.table->name);
        append(writer, " AS t");
        break;
    case TN_NODE_VALUES:
        write_values(writer, &node->values);
        break;
    case TN_NODE_CTE_SCAN:
        g_array_append_val(writer->ctes, node->cte_scan.id);
        g_string_append_printf(writer->out, "tarn_cte_%u", node->cte_scan.id);
        break;
    case TN_NODE_JOIN:
        write_join(writer, node);
        break;
    case TN_NODE_SET:
        write_set(writer, node);
        break;
    case TN_NODE_AGGREGATE:
        tn_writer_subquery(writer, node->aggregate.phase == TN_PHASE_FINAL
                                       ? unaggregated(arena, node->children.items[0])
                                       : node->children.items[0]);
        tn_writer_slots(writer, " GROUP BY ", node->aggregate.keys);
        break;
    default:
        tn_writer_subquery(writer, node->children.items[node->kind == TN_NODE_WITH]);
    }
    for (size_t i = 0; node->kind == TN_NODE_REPEAT && i < node->repeat.sets.n; i++)
        g_string_append_printf(writer->out, "%s(%zu)%s", i > 0 ? ", " : " CROSS JOIN (VALUES ", i,
                               i + 1 < node->repeat.sets.n ? "" : ") AS tarn_sets (set_number)");
}

static void write_repeated(tn_sql_writer *writer, const tn_repeat *repeat, size_t position) {
    append(writer, "CASE set_number");
    for (size_t i = 0; i < repeat->sets.n; i++) {
        g_string_append_printf(writer->out, " WHEN %zu THEN ", i);
        write_typed(writer, repeat->sets.items[i].items[position]);
    }
    append(writer, " END");
}

static void write_computed(tn_sql_writer *writer, const tn_node *node, tn_slot slot) {
    for (size_t i = 0; node->kind == TN_NODE_PROJECT && i < node->project.columns.n; i++) {
        if (node->project.columns.items[i].slot == slot)
            write_typed(writer, node->project.columns.items[i].expr);
    }
    for (size_t i = 0; node->kind == TN_NODE_AGGREGATE && i < node->aggregate.columns.n; i++) {
        const tn_aggregate_column *column = &node->aggregate.columns.items[i];
        if (column->slot == slot || tn_slots_contain(column->states, slot))
            tn_writer_call(writer, &column->call);
    }
    for (size_t i = 0; node->kind == TN_NODE_WINDOW && i < node->window.columns.n; i++) {
        if (node->window.columns.items[i].slot == slot)
            tn_writer_window_call(writer, &node->window, &node->window.columns.items[i]);
    }
    if (node->kind == TN_NODE_REPEAT && tn_slots_contain(node->repeat.slots, slot))
        write_repeated(writer, &node->repeat, (size_t)tn_slot_find(node->repeat.slots, slot));
    if (node->kind == TN_NODE_JOIN && node->join.kind == TN_JOIN_MARK && node->join.mark == slot)
        write_mark(writer, node);
}

static void write_output(tn_sql_writer *writer, const tn_node *node, tn_slot slot) {
    size_t start = writer->out->len;
    if (node->kind == TN_NODE_SCAN) {
        size_t column = node->scan.columns.items[tn_slot_find(node->scan.slots, slot)];
        append(writer, "t.");
        tn_writer_append_name(writer->out, node->scan.table->columns.items[column].name);
    } else if (node->kind == TN_NODE_CTE_SCAN) {
        const tn_cte_scan *scan = &node->cte_scan;
        append_slot(NULL, scan->sources.items[tn_slot_find(scan->slots, slot)], writer->out);
    } else if (node->kind == TN_NODE_ASSERT_ONE_ROW) {
        g_string_append_printf(writer->out, "any_value(c%u)", slot);
    } else {
        write_computed(writer, node, slot);
    }
    g_string_append_printf(writer->out, "%sc%u", writer->out->len > start ? " AS " : "", slot);
}

static void write_work(tn_sql_writer *writer, const tn_node *node) {
    bool has_one_row = node->kind == TN_NODE_ASSERT_ONE_ROW ||
                       (node->kind == TN_NODE_AGGREGATE && node->aggregate.keys.n == 0);
    /* A SELECT needs a column, and gives one row for none only if it has an aggregate. */
    append(writer, has_one_row            ? "SELECT count(*) AS one"
                   : node->outputs.n == 0 ? "SELECT 1 AS one"
                                          : "SELECT ");
    for (size_t i = 0; i < node->outputs.n; i++) {
        append(writer, i > 0 || has_one_row ? ", " : "");
        write_output(writer, node, node->outputs.items[i]);
    }
    append(writer, " FROM ");
    write_from(writer, node);
}

/* The predicate may read what the work computes, so the work becomes a subquery. */
static const tn_node *as_filter(tn_arena *arena, const tn_node *node) {
    tn_node *work = tn_arena_copy(arena, node, sizeof *node);
    work->predicate = (tn_expr_list){0};
    work->limit = TN_NO_LIMIT;
    work->outputs = tn_node_yielded_slots(arena, node);
    tn_node *filter = tn_arena_copy(arena, node, sizeof *node);
    filter->kind = node->kind == TN_NODE_SORT ? TN_NODE_SORT : TN_NODE_FILTER;
    filter->children = (tn_node_list){0};
    TN_PUSH(arena, &filter->children, work);
    return filter;
}

/* The sort whose order reaches a node, if it keeps that order and the keys. */
static const tn_node *sort_beneath(const tn_node *node) {
    while (node->kind == TN_NODE_LIMIT || node->kind == TN_NODE_PROJECT ||
           node->kind == TN_NODE_FILTER)
        node = node->children.items[0];
    return node->kind == TN_NODE_SORT ? node : NULL;
}

/* SQL keeps no order through a subquery, so the keys must be passed up to be sorted again. */
static const tn_node *with_sort_keys(tn_arena *arena, const tn_node *node, const tn_node *sort) {
    tn_node *copy = tn_arena_copy(arena, node, sizeof *node);
    for (size_t i = 0; i < sort->sort.keys.n; i++) {
        if (!tn_slots_contain(copy->outputs, sort->sort.keys.items[i].slot))
            TN_PUSH(arena, &copy->outputs, sort->sort.keys.items[i].slot);
    }
    if (node != sort) {
        copy->children = (tn_node_list){0};
        TN_PUSH(arena, &copy->children,
                (tn_node *)with_sort_keys(arena, node->children.items[0], sort));
    }
    return copy;
}

void tn_writer_select(tn_sql_writer *writer, const tn_node *node) {
    tn_arena *arena = writer->estimation->plan->arena;
    if (tn_node_stands_for_set(node)) {
        tn_writer_select_set(writer, node);
        return;
    }
    tn_expr_list filters = tn_estimation_filters(writer->estimation, node);
    bool has_offset = node->kind == TN_NODE_LIMIT && node->offset > 0;
    const tn_node *sort = node->limit != TN_NO_LIMIT || has_offset ? sort_beneath(node) : NULL;
    if (sort)
        node = with_sort_keys(arena, node, sort);
    bool only_passes_rows = node->kind == TN_NODE_FILTER || node->kind == TN_NODE_SORT;
    if (node->predicate.n > 0 && !only_passes_rows)
        node = as_filter(arena, node);
    write_work(writer, node);
    append(writer, filters.n > 0 ? " WHERE " : "");
    write_conjuncts(writer, filters);
    if (sort)
        tn_writer_sort_keys(writer, " ORDER BY ", sort->sort.keys);
    if (node->limit != TN_NO_LIMIT)
        g_string_append_printf(writer->out, " LIMIT %" G_GINT64_FORMAT, node->limit);
    if (node->kind == TN_NODE_LIMIT && has_offset)
        g_string_append_printf(writer->out, " OFFSET %" G_GINT64_FORMAT, node->offset);
}
