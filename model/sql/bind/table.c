/* model/sql/bind/table.c: a name in FROM is a CTE, a view or a table, in that order. */
#include "model/sql/bind/binder.h"

tn_name_list tn_bind_names(tn_binder *binder, tn_ast *const *strings, size_t n) {
    tn_name_list names = {0};
    for (size_t i = 0; i < n; i++)
        TN_PUSH(binder->scratch, &names, strings[i]->string->sval);
    return names;
}

bool tn_bind_rename(tn_binder *binder, tn_name_list names, tn_scope *columns) {
    if (names.n > columns->n)
        return tn_bind_fail(binder, TN_ERROR_INPUT, "%zu names are given for %zu columns", names.n,
                            columns->n);
    for (size_t i = 0; i < names.n; i++)
        columns->items[i].name = names.items[i];
    return true;
}

bool tn_bind_alias(tn_binder *binder, const PgQuery__Alias *alias, const char *name,
                   tn_relation *relation) {
    name = alias ? alias->aliasname : name;
    tn_scope columns = {0};
    for (size_t i = 0; i < relation->columns.n; i++) {
        tn_scope_column column = relation->columns.items[i];
        column.relation = name;
        if (!column.is_hidden)
            TN_PUSH(binder->scratch, &columns, column);
    }
    *relation = (tn_relation){.node = relation->node, .columns = columns};
    TN_PUSH(binder->scratch, &relation->aliases, name);
    return tn_bind_grow(binder, columns.n) &&
           (!alias ||
            tn_bind_rename(binder, tn_bind_names(binder, alias->colnames, alias->n_colnames),
                           &relation->columns));
}

static void read_cte(tn_binder *binder, const tn_cte *cte, tn_relation *relation) {
    relation->node = tn_node_new(binder->plan, TN_NODE_CTE_SCAN, NULL, NULL);
    tn_cte_scan *scan = &relation->node->cte_scan;
    scan->id = cte->id;
    for (size_t i = 0; i < cte->columns.n; i++) {
        tn_scope_column column = cte->columns.items[i];
        if (column.slot && !tn_slots_contain(scan->sources, column.slot)) {
            tn_type type = tn_plan_slot_type(binder->plan, column.slot);
            TN_PUSH(binder->arena, &scan->sources, column.slot);
            TN_PUSH(binder->arena, &scan->slots, tn_bind_new_slot(binder, column.name, type));
        }
        if (column.slot)
            column.slot = scan->slots.items[tn_slot_find(scan->sources, column.slot)];
        TN_PUSH(binder->scratch, &relation->columns, column);
    }
}

static bool expand_view(tn_binder *binder, const tn_view *view, tn_relation *relation) {
    for (const tn_open_view *open = binder->views; open; open = open->previous) {
        if (open->view == view)
            return tn_bind_fail(binder, TN_ERROR_INPUT, "the view %s is defined by itself",
                                view->name);
    }
    tn_binder inner = *binder;
    inner.views = &(tn_open_view){binder->views, view};
    inner.ctes = NULL;
    tn_sql_source source = {view->source_name ? view->source_name : view->name, view->sql};
    bool ok = tn_bind_open(&inner, source, 0) &&
              tn_bind_query(&inner, NULL, inner.query->select, relation);
    binder->size = inner.size;
    binder->n_ctes = inner.n_ctes;
    if (!ok && !binder->views) {
        g_prefix_error(binder->error, "in the view %s: ", view->name);
        tn_bind_locate_error(binder);
    }
    return ok && tn_bind_rename(binder, view->column_names, &relation->columns);
}

static bool scan_table(tn_binder *binder, const char *name, const PgQuery__RangeVar *ast,
                       tn_relation *relation) {
    const tn_table *table = tn_catalog_table(
        binder->catalog, name, tn_bind_piece(binder, ast->location)->snapshot, binder->error);
    if (!table)
        return tn_bind_checked(binder, NULL);
    tn_node *node = relation->node = tn_node_new(binder->plan, TN_NODE_SCAN, NULL, NULL);
    node->scan.table = table;
    node->scan.alias =
        tn_arena_strdup(binder->arena, ast->alias ? ast->alias->aliasname : ast->relname);
    for (size_t i = 0; i < table->columns.n; i++)
        TN_PUSH(
            binder->scratch, &relation->columns,
            (tn_scope_column){.name = table->columns.items[i].name, .scan = node, .position = i});
    return true;
}

/* A lake is one database, so a qualifier matters only where the catalog has that very name. */
static const char *catalog_name(tn_binder *binder, const PgQuery__RangeVar *ast) {
    if (!*ast->schemaname)
        return ast->relname;
    const char *name = tn_arena_printf(binder->scratch, "%s.%s", ast->schemaname, ast->relname);
    bool is_known =
        tn_catalog_has_table(binder->catalog, name) || tn_catalog_view(binder->catalog, name);
    return is_known ? name : ast->relname;
}

bool tn_bind_table(tn_binder *binder, const PgQuery__RangeVar *ast, tn_relation *relation) {
    *relation = (tn_relation){0};
    tn_bind_at(binder, ast->location);
    const tn_cte *cte = *ast->schemaname ? NULL : binder->ctes;
    while (cte && !tn_bind_same_name(cte->name, ast->relname))
        cte = cte->previous;
    const char *name = catalog_name(binder, ast);
    /* A table of the same name as a materialized view holds that view's rows. */
    const tn_view *view =
        tn_catalog_has_table(binder->catalog, name) ? NULL : tn_catalog_view(binder->catalog, name);
    if ((cte || view) && tn_bind_piece(binder, ast->location)->snapshot.by != TN_SNAPSHOT_CURRENT)
        return tn_bind_refuse(binder, "AS OF on a view or CTE");
    if (cte)
        read_cte(binder, cte, relation);
    else if (view ? !expand_view(binder, view, relation) : !scan_table(binder, name, ast, relation))
        return false;
    return tn_bind_alias(binder, ast->alias, ast->relname, relation);
}
