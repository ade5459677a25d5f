/* model/sql/bind/query.c: a whole query with its CTEs, and a whole statement. */
#include "model/sql/bind/binder.h"
#include "model/sql/listing.h"

static bool bind_cte(tn_binder *binder, tn_query_block *outer, const PgQuery__CommonTableExpr *ast,
                     tn_node_list *withs) {
    tn_bind_at(binder, ast->location);
    if (ast->ctequery->node_case != TN_AST(SELECT_STMT) || ast->search_clause || ast->cycle_clause)
        return tn_bind_refuse(binder, "a CTE that is not a plain query");
    for (size_t i = 0; i < withs->n; i++) {
        if (tn_bind_same_name(withs->items[i]->with.name, ast->ctename))
            return tn_bind_fail(binder, TN_ERROR_INPUT, "WITH defines \"%s\" twice", ast->ctename);
    }
    if (withs->n == TN_SQL_MAX_DEPTH)
        return tn_bind_fail(binder, TN_ERROR_LIMIT, "WITH has more than the limit of %d queries",
                            TN_SQL_MAX_DEPTH);
    tn_relation definition;
    if (!tn_bind_query(binder, outer, ast->ctequery->select_stmt, &definition))
        return false;
    tn_bind_at(binder, ast->location);
    tn_cte *cte = TN_NEW(binder->scratch, tn_cte);
    *cte = (tn_cte){binder->ctes, ast->ctename, binder->n_ctes++, definition.columns};
    binder->ctes = cte;
    tn_node *with = tn_node_new(binder->plan, TN_NODE_WITH, definition.node, NULL);
    with->with = (tn_with){.id = cte->id, .name = tn_arena_strdup(binder->arena, ast->ctename)};
    TN_PUSH(binder->scratch, withs, with);
    return tn_bind_rename(binder, tn_bind_names(binder, ast->aliascolnames, ast->n_aliascolnames),
                          &cte->columns);
}

static bool bind_with(tn_binder *binder, tn_query_block *outer, const PgQuery__WithClause *ast,
                      tn_node_list *withs) {
    if (!ast)
        return true;
    tn_bind_at(binder, ast->location);
    if (ast->recursive)
        return tn_bind_refuse(binder, "WITH RECURSIVE");
    for (size_t i = 0; i < ast->n_ctes; i++) {
        if (!bind_cte(binder, outer, ast->ctes[i]->common_table_expr, withs))
            return false;
    }
    return true;
}

static bool bind_source(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                        tn_relation *relation) {
    if (select->into_clause) {
        tn_bind_at(binder, select->into_clause->rel->location);
        return tn_bind_refuse(binder, "SELECT INTO");
    }
    if (select->larg)
        return tn_bind_set_operation(binder, outer, select, relation);
    if (select->n_values_lists > 0)
        return tn_bind_values(binder, outer, select, relation);
    return tn_bind_from(binder, outer, select, relation);
}

bool tn_bind_query(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                   tn_relation *relation) {
    const tn_cte *enclosing = binder->ctes;
    tn_node_list withs = {0};
    if (!tn_bind_descend(binder) || !bind_with(binder, outer, select->with_clause, &withs) ||
        !bind_source(binder, outer, select, relation) ||
        !tn_bind_select(binder, outer, select, relation))
        return false;
    if (select->n_locking_clause > 0)
        return tn_bind_refuse(binder, "FOR UPDATE or FOR SHARE");
    for (size_t i = withs.n; i > 0; i--) {
        tn_node *with = withs.items[i - 1];
        TN_PUSH(binder->arena, &with->children, relation->node);
        with->outputs = relation->node->outputs;
        relation->node = with;
    }
    binder->ctes = enclosing;
    binder->depth--;
    return true;
}

/* Sets the outputs that are still open, drops the CTEs that nothing reads, and checks the depth. */
static bool finish(tn_binder *binder, tn_node **place, bool *is_cte_read) {
    tn_node *node = *place;
    if (!tn_bind_descend(binder))
        return false;
    if (node->kind == TN_NODE_CTE_SCAN)
        is_cte_read[node->cte_scan.id] = true;
    for (size_t i = node->children.n; i > 0; i--) {
        if (node->kind == TN_NODE_WITH && i == 1 && !is_cte_read[node->with.id]) {
            *place = node->children.items[1];
            (*place)->outputs = node->outputs;
        } else if (!finish(binder, &node->children.items[i - 1], is_cte_read)) {
            return false;
        }
    }
    bool only_filters = node->kind == TN_NODE_APPLY && node->predicate.n > 0;
    if (node->outputs.n == 0)
        node->outputs = only_filters ? node->children.items[0]->outputs
                                     : tn_node_yielded_slots(binder->arena, node);
    binder->depth--;
    return true;
}

static bool bind_statement(tn_binder *binder, tn_sql_source source, size_t start) {
    tn_relation query;
    if (!tn_bind_open(binder, source, start) ||
        !tn_bind_query(binder, NULL, binder->query->select, &query))
        return false;
    binder->location = 0;
    tn_plan *plan = binder->plan;
    for (size_t i = 0; i < query.columns.n; i++) {
        const tn_scope_column *column = &query.columns.items[i];
        if (!tn_bind_column_slot(binder, column))
            return false;
        TN_PUSH(plan->arena, &plan->result,
                (tn_result_column){tn_arena_strdup(plan->arena, column->name), column->slot});
    }
    plan->root = query.node;
    return finish(binder, &plan->root, TN_NEW_ARRAY(binder->scratch, bool, binder->n_ctes));
}

static tn_plan *bind_query_at(tn_catalog *catalog, tn_sql_source source, size_t start,
                              GError **error) {
    g_autoptr(tn_plan) plan = tn_plan_new();
    g_autoptr(tn_arena) scratch = tn_arena_new();
    tn_binder binder = {
        .catalog = catalog, .plan = plan, .arena = plan->arena, .scratch = scratch, .error = error};
    return bind_statement(&binder, source, start) ? g_steal_pointer(&plan) : NULL;
}

tn_plan *tn_sql_bind(tn_catalog *catalog, const tn_statement *statement, GError **error) {
    g_assert(tn_statement_has_plan(statement));
    if (statement->kind == TN_STATEMENT_SHOW_TABLES)
        return tn_sql_show_tables(catalog, statement, error);
    if (statement->kind == TN_STATEMENT_DESCRIBE)
        return tn_sql_describe(catalog, statement, error);
    return bind_query_at(catalog, statement->source, statement->start, error);
}

tn_plan *tn_sql_bind_text(tn_catalog *catalog, tn_sql_source source, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_statement_list statements;
    if (!tn_sql_split(arena, source, &statements, error))
        return NULL;
    if (statements.n == 1 && tn_statement_has_plan(&statements.items[0]))
        return tn_sql_bind(catalog, &statements.items[0], error);
    (void)tn_sql_fail(error, source, statements.n ? statements.items[statements.n - 1].start : 0,
                      TN_ERROR_INPUT, "expected exactly one query");
    return NULL;
}
