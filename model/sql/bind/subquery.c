/* model/sql/bind/subquery.c: a subquery in an expression becomes an APPLY, and its result a column.
 * The clause that holds it supplies the outer rows later. */
#include "model/sql/bind/binder.h"

#define LINK(name) PG_QUERY__SUB_LINK_TYPE__##name##_SUBLINK

static const tn_expr *add_apply(tn_binder *binder, tn_query_block *block, tn_node *subquery,
                                tn_apply apply, tn_type type) {
    tn_node *node = tn_node_new(binder->plan, TN_NODE_APPLY, subquery, subquery);
    node->apply = apply;
    node->apply.result = tn_bind_new_slot(binder, "subquery", type);
    TN_PUSH(binder->scratch, block->clause.applies, node);
    return tn_plan_column(binder->plan, node->apply.result);
}

static bool result_columns(tn_binder *binder, tn_scope scope, tn_expr_list *columns) {
    for (size_t i = 0; i < scope.n; i++) {
        tn_slot slot = tn_bind_column_slot(binder, &scope.items[i]);
        if (!slot)
            return false;
        TN_PUSH(binder->arena, columns, tn_plan_column(binder->plan, slot));
    }
    return true;
}

/* "x < ALL s" is "NOT (x >= ANY s)". */
static const tn_expr *bind_quantified(tn_binder *binder, tn_query_block *block,
                                      const PgQuery__SubLink *ast, tn_node *subquery,
                                      tn_expr_list columns) {
    static const tn_comparison OPPOSITES[] = {
        [TN_COMPARE_EQ] = TN_COMPARE_NE, [TN_COMPARE_NE] = TN_COMPARE_EQ,
        [TN_COMPARE_LT] = TN_COMPARE_GE, [TN_COMPARE_LE] = TN_COMPARE_GT,
        [TN_COMPARE_GT] = TN_COMPARE_LE, [TN_COMPARE_GE] = TN_COMPARE_LT};
    tn_comparison comparison = TN_COMPARE_EQ;
    if (ast->n_oper_name > 0 &&
        (!tn_bind_find_comparison(binder, ast->location, ast->oper_name[0]->string->sval,
                                  &comparison) ||
         comparison == TN_COMPARE_NOT_DISTINCT))
        return tn_bind_refuse_null(binder, "this operator before ANY or ALL");
    tn_expr_list operands = {0};
    if (!tn_bind_row(binder, block, ast->testexpr, &operands))
        return NULL;
    tn_bind_at(binder, ast->location);
    bool is_all = ast->sub_link_type == LINK(ALL);
    const tn_expr *test = tn_bind_compare_rows(binder, is_all ? OPPOSITES[comparison] : comparison,
                                               operands, columns);
    if (!test)
        return NULL;
    tn_apply apply = {.kind = TN_APPLY_ANY, .test = tn_bind_over_groups(binder, block, test)};
    const tn_expr *result = add_apply(binder, block, subquery, apply, TN_TYPE(BOOLEAN));
    return is_all ? tn_expr_not(binder->arena, result) : result;
}

const tn_expr *tn_bind_subquery(tn_binder *binder, tn_query_block *block,
                                const PgQuery__SubLink *ast) {
    if (!block->clause.applies)
        return tn_bind_fail_null(binder, TN_ERROR_UNSUPPORTED, "a subquery in %s is not supported",
                                 block->clause.name);
    tn_relation subquery;
    if (!tn_bind_query(binder, block, ast->subselect->select_stmt, &subquery))
        return NULL;
    tn_bind_at(binder, ast->location);
    if (ast->sub_link_type == LINK(EXISTS))
        return add_apply(binder, block, subquery.node, (tn_apply){.kind = TN_APPLY_EXISTS},
                         TN_TYPE(BOOLEAN));
    tn_expr_list columns = {0};
    if (!result_columns(binder, subquery.columns, &columns))
        return NULL;
    if (ast->sub_link_type == LINK(ANY) || ast->sub_link_type == LINK(ALL))
        return bind_quantified(binder, block, ast, subquery.node, columns);
    if (ast->sub_link_type != LINK(EXPR))
        return tn_bind_refuse_null(binder, "an ARRAY subquery");
    if (columns.n != 1)
        return tn_bind_fail_null(binder, TN_ERROR_INPUT,
                                 "expected a subquery of one column, found %zu", columns.n);
    return add_apply(binder, block, subquery.node, (tn_apply){.kind = TN_APPLY_SCALAR},
                     columns.items[0]->type);
}
