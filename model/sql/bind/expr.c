/* model/sql/bind/expr.c: scalar expressions and conditions. vector/expr.h gives them types. */
#include "model/sql/bind/binder.h"

bool tn_bind_exprs(tn_binder *binder, tn_query_block *block, tn_ast *const *asts, size_t n,
                   tn_expr_list *exprs) {
    for (size_t i = 0; i < n; i++) {
        const tn_expr *expr = tn_bind_expr(binder, block, asts[i]);
        if (!expr)
            return false;
        TN_PUSH(binder->arena, exprs, expr);
    }
    return true;
}

bool tn_bind_row(tn_binder *binder, tn_query_block *block, const tn_ast *ast,
                 tn_expr_list *fields) {
    if (ast->node_case == TN_AST(ROW_EXPR) && ast->row_expr->n_args > 0)
        return tn_bind_exprs(binder, block, ast->row_expr->args, ast->row_expr->n_args, fields);
    const tn_expr *expr = tn_bind_expr(binder, block, ast);
    if (expr)
        TN_PUSH(binder->arena, fields, expr);
    return expr != NULL;
}

const tn_expr *tn_bind_condition(tn_binder *binder, tn_query_block *block, const tn_ast *ast) {
    const tn_expr *expr = tn_bind_expr(binder, block, ast);
    if (!expr || expr->type.kind == TN_TYPE_BOOLEAN)
        return expr;
    if (expr->type.kind == TN_TYPE_NULL)
        return tn_expr_constant(binder->arena, tn_value_null(TN_TYPE(BOOLEAN)));
    tn_bind_at(binder, tn_ast_location(ast));
    return tn_bind_fail_null(binder, TN_ERROR_INPUT,
                             "expected a condition, found a value of type %s",
                             tn_type_to_name(expr->type).text);
}

static const tn_expr *bind_logic(tn_binder *binder, tn_query_block *block,
                                 const PgQuery__BoolExpr *ast) {
    tn_expr_list args = {0};
    for (size_t i = 0; i < ast->n_args; i++) {
        const tn_expr *arg = tn_bind_condition(binder, block, ast->args[i]);
        if (!arg || ast->boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR)
            return arg ? tn_expr_not(binder->arena, arg) : NULL;
        TN_PUSH(binder->arena, &args, arg);
    }
    return ast->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR ? tn_expr_and(binder->arena, args)
                                                             : tn_expr_or(binder->arena, args);
}

static const tn_expr *bind_null_test(tn_binder *binder, tn_query_block *block,
                                     const PgQuery__NullTest *ast) {
    const tn_expr *operand = tn_bind_expr(binder, block, ast->arg);
    if (!operand)
        return NULL;
    const tn_expr *test = tn_expr_is_null(binder->arena, operand);
    bool is_negated = ast->nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NOT_NULL;
    return is_negated ? tn_expr_not(binder->arena, test) : test;
}

static const tn_expr *bind_truth_test(tn_binder *binder, tn_query_block *block,
                                      const PgQuery__BooleanTest *ast) {
    const tn_expr *operand = tn_bind_condition(binder, block, ast->arg);
    if (!operand)
        return NULL;
    /* They come in pairs, each before its negation: TRUE, FALSE and UNKNOWN. */
    unsigned rank = ast->booltesttype - PG_QUERY__BOOL_TEST_TYPE__IS_TRUE;
    const tn_expr *test = tn_expr_is_null(binder->arena, operand);
    if (ast->booltesttype < PG_QUERY__BOOL_TEST_TYPE__IS_UNKNOWN)
        test = tn_expr_compare(binder->arena, TN_COMPARE_NOT_DISTINCT, operand,
                               tn_expr_constant(binder->arena, tn_value_boolean(rank < 2)), NULL);
    return rank % 2 ? tn_expr_not(binder->arena, test) : test;
}

static const tn_expr *bind_when(tn_binder *binder, tn_query_block *block, const tn_expr *operand,
                                const PgQuery__CaseWhen *when) {
    if (!operand)
        return tn_bind_condition(binder, block, when->expr);
    const tn_expr *value = tn_bind_expr(binder, block, when->expr);
    return value ? tn_bind_checked(binder, tn_expr_compare(binder->arena, TN_COMPARE_EQ, operand,
                                                           value, binder->error))
                 : NULL;
}

static const tn_expr *bind_case(tn_binder *binder, tn_query_block *block,
                                const PgQuery__CaseExpr *ast) {
    const tn_expr *operand = ast->arg ? tn_bind_expr(binder, block, ast->arg) : NULL;
    if (ast->arg && !operand)
        return NULL;
    tn_expr_list args = {0};
    for (size_t i = 0; i < ast->n_args; i++) {
        const PgQuery__CaseWhen *when = ast->args[i]->case_when;
        const tn_expr *condition = bind_when(binder, block, operand, when);
        TN_PUSH(binder->arena, &args, condition);
        if (!condition || !tn_bind_exprs(binder, block, &when->result, 1, &args))
            return NULL;
    }
    if (!ast->defresult)
        TN_PUSH(binder->arena, &args,
                tn_expr_constant(binder->arena, tn_value_null(TN_TYPE(NULL))));
    else if (!tn_bind_exprs(binder, block, &ast->defresult, 1, &args))
        return NULL;
    tn_bind_at(binder, ast->location);
    return tn_bind_checked(binder, tn_expr_case(binder->arena, args, binder->error));
}

/* For the functions that have syntax of their own. The first word names them. */
static const tn_expr *bind_keyword_call(tn_binder *binder, tn_query_block *block,
                                        tn_ast *const *asts, size_t n) {
    tn_location location = binder->location;
    tn_expr_list args = {0};
    if (!tn_bind_exprs(binder, block, asts, n, &args))
        return NULL;
    tn_bind_at(binder, location);
    g_autofree char *name = g_ascii_strdown(tn_bind_piece(binder, location)->text, -1);
    return tn_bind_checked(binder, tn_expr_call(binder->arena, name, args, binder->error));
}

static const tn_expr *bind_column(tn_binder *binder, tn_query_block *block, const tn_ast *ast) {
    bool has_star;
    tn_name_list parts = tn_bind_name_parts(binder, ast, &has_star);
    if (has_star)
        return tn_bind_refuse_null(binder, "* within an expression");
    if (parts.n == 0)
        return tn_bind_refuse_null(binder, "a subscript, or a field of a computed value,");
    return tn_bind_name(binder, block, parts);
}

static const tn_expr *bind_by_kind(tn_binder *binder, tn_query_block *block, const tn_ast *ast) {
    switch (ast->node_case) {
    case TN_AST(COLUMN_REF):
        return bind_column(binder, block, ast);
    case TN_AST(A_INDIRECTION):
        tn_bind_at(binder, tn_ast_location(ast->a_indirection->arg));
        return bind_column(binder, block, ast);
    case TN_AST(A_CONST):
        return tn_bind_literal(binder, ast->a_const);
    case TN_AST(TYPE_CAST):
        return tn_bind_cast(binder, block, ast->type_cast);
    case TN_AST(A_EXPR):
        return tn_bind_operator(binder, block, ast->a_expr);
    case TN_AST(BOOL_EXPR):
        return bind_logic(binder, block, ast->bool_expr);
    case TN_AST(NULL_TEST):
        return bind_null_test(binder, block, ast->null_test);
    case TN_AST(BOOLEAN_TEST):
        return bind_truth_test(binder, block, ast->boolean_test);
    case TN_AST(CASE_EXPR):
        return bind_case(binder, block, ast->case_expr);
    case TN_AST(FUNC_CALL):
        return tn_bind_call(binder, block, ast->func_call);
    case TN_AST(COALESCE_EXPR):
        return bind_keyword_call(binder, block, ast->coalesce_expr->args,
                                 ast->coalesce_expr->n_args);
    case TN_AST(MIN_MAX_EXPR):
        return bind_keyword_call(binder, block, ast->min_max_expr->args, ast->min_max_expr->n_args);
    case TN_AST(SQLVALUE_FUNCTION):
        if (ast->sqlvalue_function->typmod >= 0)
            return tn_bind_refuse_null(binder, "a precision for the current time");
        return bind_keyword_call(binder, block, NULL, 0);
    case TN_AST(GROUPING_FUNC):
        return tn_bind_grouping_call(binder, block, ast->grouping_func);
    case TN_AST(SUB_LINK):
        return tn_bind_subquery(binder, block, ast->sub_link);
    case TN_AST(ROW_EXPR):
        return tn_bind_refuse_null(binder, "a row value outside =, <> and IN");
    case TN_AST(NAMED_ARG_EXPR):
        return tn_bind_refuse_null(binder, "a named argument");
    default:
        return tn_bind_refuse_null(binder, tn_bind_piece(binder, binder->location)->origin->text);
    }
}

/* Counts a shared operand each time, as later passes will visit it, but stops past the limit. */
static size_t count_terms(const tn_expr *expr, size_t counted) {
    counted++;
    for (size_t i = 0; i < expr->args.n && counted <= TN_BIND_MAX_SIZE; i++)
        counted = count_terms(expr->args.items[i], counted);
    return counted;
}

const tn_expr *tn_bind_expr(tn_binder *binder, tn_query_block *block, const tn_ast *ast) {
    size_t size_before = binder->size;
    tn_bind_at(binder, tn_ast_location(ast));
    const tn_expr *expr = tn_bind_descend(binder) ? bind_by_kind(binder, block, ast) : NULL;
    binder->depth--;
    if (!expr)
        return NULL;
    size_t size = count_terms(expr, size_before);
    return size <= binder->size || tn_bind_grow(binder, size - binder->size) ? expr : NULL;
}

bool tn_bind_conjuncts(tn_binder *binder, tn_query_block *block, tn_clause clause,
                       const tn_ast *ast, tn_bound_condition *condition) {
    if (!ast)
        return true;
    if (ast->node_case == TN_AST(BOOL_EXPR) &&
        ast->bool_expr->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR) {
        for (size_t i = 0; i < ast->bool_expr->n_args; i++) {
            if (!tn_bind_conjuncts(binder, block, clause, ast->bool_expr->args[i], condition))
                return false;
        }
        return true;
    }
    size_t n_before = condition->applies.n;
    block->clause = clause;
    block->clause.applies = &condition->applies;
    const tn_expr *expr = tn_bind_over_groups(binder, block, tn_bind_condition(binder, block, ast));
    if (!expr)
        return false;
    tn_node_list applies = condition->applies;
    tn_expr_add_conjuncts(binder->arena, expr,
                          applies.n > n_before ? &applies.items[applies.n - 1]->predicate
                                               : &condition->plain);
    return true;
}

tn_node *tn_bind_filter(tn_binder *binder, tn_node *node, tn_bound_condition condition) {
    if (condition.plain.n > 0) {
        node = tn_node_new(binder->plan, TN_NODE_FILTER, node, NULL);
        node->predicate = condition.plain;
    }
    return tn_bind_extend(binder, node, condition.applies, (tn_projection_list){0});
}
