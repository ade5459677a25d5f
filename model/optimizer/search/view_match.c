#include "model/optimizer/search/view_match.h"

#include "model/optimizer/rewrite/rewrite.h"

/* Both sides are restated over neutral slots, so that what is equal compares equal: one for each
 * column of the view's tables, and one for each distinct aggregate call. */
typedef struct {
    const tn_optimizer *optimizer;
    tn_arena *arena;
    tn_scanned_tables tables;
    TN_LIST(tn_aggregate_call) calls;
} matcher;

static const tn_slot FIRST_CALL_SLOT = UINT32_C(1) << 31;

typedef struct {
    bool *has_table; /* by position in matcher.tables */
    size_t n_tables;
    tn_slot_list slots;
    tn_expr_list meanings; /* of those slots */
    tn_expr_list filters, keys;
    bool is_aggregated;
} shape;

void tn_view_add_tables(tn_arena *arena, const tn_node *node, tn_scanned_tables *tables) {
    if (node->kind == TN_NODE_SCAN)
        TN_PUSH(arena, tables, node->scan.table);
    for (size_t i = 0; i < node->children.n; i++)
        tn_view_add_tables(arena, node->children.items[i], tables);
}

static const tn_expr *restate(const matcher *m, const shape *s, const tn_expr *expr) {
    return tn_expr_with_origin(m->arena, tn_expr_substitute(m->arena, expr, s->slots, s->meanings),
                               expr->origin);
}

static void define(const matcher *m, shape *s, tn_slot slot, const tn_expr *meaning) {
    TN_PUSH(m->arena, &s->slots, slot);
    TN_PUSH(m->arena, &s->meanings, meaning);
}

static const tn_expr *meaning_of(const shape *s, tn_slot slot) {
    ptrdiff_t at = tn_slot_find(s->slots, slot);
    g_assert(at >= 0 && s->meanings.items);
    return s->meanings.items[at];
}

static void add_filters(const matcher *m, shape *s, tn_expr_list conjuncts) {
    for (size_t i = 0; i < conjuncts.n; i++)
        TN_PUSH(m->arena, &s->filters, restate(m, s, conjuncts.items[i]));
}

static bool add_scan(const matcher *m, shape *s, const tn_scan *scan) {
    size_t at = 0, first_slot = 1;
    for (; at < m->tables.n && (m->tables.items[at] != scan->table || s->has_table[at]); at++)
        first_slot += m->tables.items[at]->columns.n;
    if (at == m->tables.n)
        return false;
    s->has_table[at] = true;
    s->n_tables++;
    for (size_t i = 0; i < scan->slots.n; i++) {
        size_t column = scan->columns.items[i];
        define(m, s, scan->slots.items[i],
               tn_expr_column(m->arena, (tn_slot)(first_slot + column),
                              scan->table->columns.items[column].type));
    }
    return true;
}

static const tn_expr *restate_call(matcher *m, const shape *s, const tn_aggregate_call *written) {
    tn_aggregate_call call = {written->function, .distinct = written->distinct};
    for (size_t i = 0; i < written->args.n; i++)
        TN_PUSH(m->arena, &call.args, restate(m, s, written->args.items[i]));
    size_t at = 0;
    while (at < m->calls.n && !tn_aggregate_call_equal(&m->calls.items[at], &call))
        at++;
    if (at == m->calls.n)
        TN_PUSH(m->arena, &m->calls, call);
    return tn_expr_column(m->arena, FIRST_CALL_SLOT + (tn_slot)at, written->type);
}

static void add_aggregate(matcher *m, shape *s, const tn_aggregate *aggregate) {
    s->is_aggregated = true;
    for (size_t i = 0; i < aggregate->keys.n; i++)
        TN_PUSH(m->arena, &s->keys, meaning_of(s, aggregate->keys.items[i]));
    for (size_t i = 0; i < aggregate->columns.n; i++)
        define(m, s, aggregate->columns.items[i].slot,
               restate_call(m, s, &aggregate->columns.items[i].call));
}

/* False for a tree of any other form. Nothing may be aggregated below a join or an aggregate. */
static bool add_tree(matcher *m, shape *s, const tn_node *node, bool may_aggregate) {
    bool is_join = node->kind == TN_NODE_JOIN && node->join.kind == TN_JOIN_INNER;
    bool is_aggregate = node->kind == TN_NODE_AGGREGATE && may_aggregate;
    bool is_plain = node->kind == TN_NODE_PROJECT || node->kind == TN_NODE_FILTER;
    if (node->kind == TN_NODE_SCAN ? !add_scan(m, s, &node->scan)
                                   : !is_join && !is_aggregate && !is_plain)
        return false;
    for (size_t i = 0; i < node->children.n; i++) {
        if (!add_tree(m, s, node->children.items[i], may_aggregate && is_plain))
            return false;
    }
    for (size_t i = 0; node->kind == TN_NODE_PROJECT && i < node->project.columns.n; i++)
        define(m, s, node->project.columns.items[i].slot,
               restate(m, s, node->project.columns.items[i].expr));
    if (is_join)
        add_filters(m, s, node->join.conditions);
    if (is_aggregate)
        add_aggregate(m, s, &node->aggregate);
    add_filters(m, s, node->predicate);
    return true;
}

static bool describe(matcher *m, shape *s, tn_node_list nodes, tn_expr_list conditions) {
    *s = (shape){.has_table = TN_NEW_ARRAY(m->arena, bool, m->tables.n)};
    for (size_t i = 0; i < nodes.n; i++) {
        if (!add_tree(m, s, nodes.items[i], nodes.n == 1))
            return false;
    }
    add_filters(m, s, conditions);
    return s->n_tables == m->tables.n;
}

static bool all_among(tn_expr_list exprs, tn_expr_list others) {
    for (size_t i = 0; i < exprs.n; i++) {
        if (!tn_conjuncts_contain(others, exprs.items[i]))
            return false;
    }
    return true;
}

/* Whether one of the filters is that conjunct, or a tighter bound. */
static bool implies(const matcher *m, tn_expr_list filters, const tn_expr *conjunct) {
    for (size_t i = 0; i < filters.n; i++) {
        const tn_expr *pair[] = {
            tn_expr_with_origin(m->arena, filters.items[i], TN_CONJUNCT_WRITTEN), conjunct};
        tn_expr_list merged =
            tn_rewrite_merge_conjuncts(m->optimizer, (tn_expr_list){.items = pair, .n = 2});
        if (merged.n == 1 && merged.items[0] == pair[0])
            return true;
    }
    return false;
}

static bool has_every_row(const matcher *m, const shape *view, const shape *query) {
    for (size_t i = 0; i < view->filters.n; i++) {
        const tn_expr *filter = view->filters.items[i];
        if (filter->origin == TN_CONJUNCT_WRITTEN && !implies(m, query->filters, filter))
            return false;
    }
    return view->is_aggregated == query->is_aggregated && all_among(view->keys, query->keys) &&
           all_among(query->keys, view->keys);
}

/* The view's columns: their meanings, and how a scan of its table gives them. */
typedef struct {
    tn_expr_list meanings, values;
    tn_node *scan;
} stored_columns;

static stored_columns scan_view(const matcher *m, const tn_materialized_view *view,
                                const shape *s) {
    tn_plan *plan = m->optimizer->plan;
    const tn_table *table = view->table;
    stored_columns stored = {.scan = tn_node_new(plan, TN_NODE_SCAN, NULL, NULL)};
    tn_scan *scan = &stored.scan->scan;
    *scan = (tn_scan){table, .alias = table->name};
    for (size_t i = 0; i < view->definition->result.n; i++) {
        const tn_result_column *result = &view->definition->result.items[i];
        for (size_t k = 0; k < table->columns.n; k++) {
            const tn_column *column = &table->columns.items[k];
            if (g_ascii_strcasecmp(column->name, result->name) != 0)
                continue;
            tn_slot slot =
                tn_plan_add_slot(plan, (tn_slot_info){column->name, column->type, column->nullable,
                                                      table, table->name, k});
            const tn_expr *meaning = meaning_of(s, result->slot);
            const tn_expr *value =
                tn_expr_cast(m->arena, tn_plan_column(plan, slot), meaning->type, NULL);
            if (!value)
                continue;
            TN_PUSH(m->arena, &scan->columns, k);
            TN_PUSH(m->arena, &scan->slots, slot);
            TN_PUSH(m->arena, &stored.meanings, meaning);
            TN_PUSH(m->arena, &stored.values, value);
        }
    }
    stored.scan->outputs = scan->slots;
    return stored;
}

/* NULL if the view's columns do not give it. */
static const tn_expr *from_stored(tn_arena *arena, const stored_columns *stored,
                                  const tn_expr *expr) {
    ptrdiff_t at = tn_conjuncts_find(stored->meanings, expr);
    if (at >= 0 || expr->kind == TN_EXPR_COLUMN)
        return at >= 0 ? stored->values.items[at] : NULL;
    tn_expr_list args = {0};
    for (size_t i = 0; i < expr->args.n; i++) {
        const tn_expr *arg = from_stored(arena, stored, expr->args.items[i]);
        if (!arg)
            return NULL;
        TN_PUSH(arena, &args, arg);
    }
    return tn_expr_with_args(arena, expr, args);
}

/* A derived filter changes no result, so it may be left out. */
static bool add_further_filters(const matcher *m, const stored_columns *stored, const shape *view,
                                const shape *query) {
    for (size_t i = 0; i < query->filters.n; i++) {
        const tn_expr *filter = query->filters.items[i];
        if (tn_conjuncts_contain(view->filters, filter))
            continue;
        const tn_expr *further = from_stored(m->arena, stored, filter);
        if (further)
            TN_PUSH(m->arena, &stored->scan->predicate,
                    tn_expr_with_origin(m->arena, further, filter->origin));
        else if (filter->origin == TN_CONJUNCT_WRITTEN)
            return false;
    }
    return true;
}

tn_node *tn_view_match(const tn_optimizer *optimizer, const tn_materialized_view *view,
                       tn_node_list nodes, tn_expr_list conditions, tn_slot_list outputs) {
    matcher m = {optimizer, .arena = optimizer->arena};
    tn_node *root = view->definition->root;
    tn_view_add_tables(m.arena, root, &m.tables);
    shape defined, query;
    if (!describe(&m, &query, nodes, conditions) ||
        !describe(&m, &defined, (tn_node_list){.items = &root, .n = 1}, (tn_expr_list){0}) ||
        !has_every_row(&m, &defined, &query))
        return NULL;
    stored_columns stored = scan_view(&m, view, &defined);
    if (!add_further_filters(&m, &stored, &defined, &query))
        return NULL;
    tn_node *project = tn_node_new(optimizer->plan, TN_NODE_PROJECT, stored.scan, NULL);
    tn_slot_list read = {0};
    for (size_t i = 0; i < outputs.n; i++) {
        const tn_expr *value = from_stored(m.arena, &stored, meaning_of(&query, outputs.items[i]));
        if (!value)
            return NULL;
        tn_expr_add_slots(m.arena, value, &read);
        TN_PUSH(m.arena, &project->project.columns, (tn_projection){outputs.items[i], value});
    }
    project->outputs = outputs;
    tn_rewrite_prune_columns(optimizer, stored.scan, read);
    return project;
}
