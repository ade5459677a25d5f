/* model/sql/bind/operator.c: comparisons, arithmetic, IN lists, BETWEEN and pattern matching. */
#include "model/sql/bind/binder.h"

#define KIND(name) PG_QUERY__A__EXPR__KIND__AEXPR_##name

bool tn_bind_find_comparison(const tn_binder *binder, tn_location location, const char *symbol,
                             tn_comparison *comparison) {
    static const char *const SYMBOLS[] = {[TN_COMPARE_EQ] = "=",
                                          [TN_COMPARE_NE] = "<>",
                                          [TN_COMPARE_LT] = "<",
                                          [TN_COMPARE_LE] = "<=",
                                          [TN_COMPARE_GT] = ">",
                                          [TN_COMPARE_GE] = ">=",
                                          [TN_COMPARE_NOT_DISTINCT] = "<=>"};
    if (tn_token_is(tn_bind_piece(binder, location)->origin, "<=>"))
        symbol = "<=>";
    for (size_t i = 0; i < G_N_ELEMENTS(SYMBOLS); i++) {
        if (strcmp(symbol, SYMBOLS[i]) == 0) {
            *comparison = (tn_comparison)i;
            return true;
        }
    }
    return false;
}

const tn_expr *tn_bind_compare_rows(tn_binder *binder, tn_comparison comparison, tn_expr_list left,
                                    tn_expr_list right) {
    if (left.n != right.n)
        return tn_bind_fail_null(binder, TN_ERROR_INPUT, "cannot compare %zu columns with %zu",
                                 left.n, right.n);
    if (left.n > 1 && comparison >= TN_COMPARE_LT && comparison <= TN_COMPARE_GE)
        return tn_bind_refuse_null(binder, "comparing rows by order");
    tn_expr_list tests = {0};
    for (size_t i = 0; i < left.n; i++) {
        const tn_expr *test = tn_expr_compare(binder->arena, comparison, left.items[i],
                                              right.items[i], binder->error);
        if (!test || left.n == 1)
            return tn_bind_checked(binder, test);
        TN_PUSH(binder->arena, &tests, test);
    }
    return (comparison == TN_COMPARE_NE ? tn_expr_or : tn_expr_and)(binder->arena, tests);
}

static const tn_expr *negate_if(tn_binder *binder, bool is_negated, const tn_expr *expr) {
    return expr && is_negated ? tn_expr_not(binder->arena, expr) : expr;
}

static const tn_expr *compare_with(tn_binder *binder, tn_query_block *block,
                                   const PgQuery__AExpr *ast, tn_comparison comparison,
                                   tn_expr_list left, const tn_ast *right_ast) {
    tn_expr_list right = {0};
    if (!tn_bind_row(binder, block, right_ast, &right))
        return NULL;
    tn_bind_at(binder, ast->location);
    return tn_bind_compare_rows(binder, comparison, left, right);
}

static const tn_expr *bind_comparison(tn_binder *binder, tn_query_block *block,
                                      const PgQuery__AExpr *ast, tn_comparison comparison) {
    tn_expr_list left = {0};
    return tn_bind_row(binder, block, ast->lexpr, &left)
               ? compare_with(binder, block, ast, comparison, left, ast->rexpr)
               : NULL;
}

static const tn_expr *bind_in(tn_binder *binder, tn_query_block *block, const PgQuery__AExpr *ast) {
    const PgQuery__List *items = ast->rexpr->list;
    tn_expr_list args = {0};
    if (!tn_bind_row(binder, block, ast->lexpr, &args))
        return NULL;
    if (args.n == 1) {
        if (!tn_bind_exprs(binder, block, items->items, items->n_items, &args))
            return NULL;
        tn_bind_at(binder, ast->location);
        return tn_bind_checked(binder, tn_expr_in(binder->arena, args, binder->error));
    }
    tn_expr_list tests = {0};
    for (size_t i = 0; i < items->n_items; i++) {
        const tn_expr *test =
            compare_with(binder, block, ast, TN_COMPARE_EQ, args, items->items[i]);
        if (!test)
            return NULL;
        TN_PUSH(binder->arena, &tests, test);
    }
    return tn_expr_or(binder->arena, tests);
}

/* NOT BETWEEN becomes an OR of comparisons, which estimators and pruning understand. */
static const tn_expr *within(tn_binder *binder, bool is_negated, const tn_expr *operand,
                             const tn_expr *low, const tn_expr *high) {
    const tn_expr *tests[2] = {tn_expr_compare(
        binder->arena, is_negated ? TN_COMPARE_LT : TN_COMPARE_GE, operand, low, binder->error)};
    if (tests[0])
        tests[1] = tn_expr_compare(binder->arena, is_negated ? TN_COMPARE_GT : TN_COMPARE_LE,
                                   operand, high, binder->error);
    if (!tn_bind_checked(binder, tests[1]))
        return NULL;
    return (is_negated ? tn_expr_or : tn_expr_and)(binder->arena,
                                                   TN_EXPR_LIST(binder->arena, tests[0], tests[1]));
}

static const tn_expr *bind_between(tn_binder *binder, tn_query_block *block,
                                   const PgQuery__AExpr *ast) {
    tn_expr_list args = {0};
    if (!tn_bind_exprs(binder, block, &ast->lexpr, 1, &args) ||
        !tn_bind_exprs(binder, block, ast->rexpr->list->items, 2, &args))
        return NULL;
    tn_bind_at(binder, ast->location);
    bool is_negated = ast->kind == KIND(NOT_BETWEEN) || ast->kind == KIND(NOT_BETWEEN_SYM);
    const tn_expr *test = within(binder, is_negated, args.items[0], args.items[1], args.items[2]);
    if (!test || ast->kind == KIND(BETWEEN) || ast->kind == KIND(NOT_BETWEEN))
        return test;
    const tn_expr *swapped =
        within(binder, is_negated, args.items[0], args.items[2], args.items[1]);
    return (is_negated ? tn_expr_and : tn_expr_or)(binder->arena,
                                                   TN_EXPR_LIST(binder->arena, test, swapped));
}

/* The grammar wraps a pattern and its ESCAPE in a call. */
static bool bind_right_operand(tn_binder *binder, tn_query_block *block, const tn_ast *ast,
                               tn_expr_list *args) {
    if (ast->node_case == TN_AST(FUNC_CALL) && ast->func_call->n_funcname == 2 &&
        g_str_has_suffix(ast->func_call->funcname[1]->string->sval, "_escape"))
        return tn_bind_exprs(binder, block, ast->func_call->args, ast->func_call->n_args, args);
    const tn_expr *expr = tn_bind_expr(binder, block, ast);
    TN_PUSH(binder->arena, args, expr);
    return expr != NULL;
}

static const tn_expr *bind_as_call(tn_binder *binder, tn_query_block *block,
                                   const PgQuery__AExpr *ast, const char *name) {
    tn_expr_list args = {0};
    if ((ast->lexpr && !tn_bind_exprs(binder, block, &ast->lexpr, 1, &args)) ||
        !bind_right_operand(binder, block, ast->rexpr, &args))
        return NULL;
    tn_bind_at(binder, ast->location);
    return tn_bind_checked(binder, tn_expr_call(binder->arena, name, args, binder->error));
}

static const tn_expr *bind_symbol(tn_binder *binder, tn_query_block *block,
                                  const PgQuery__AExpr *ast, const char *symbol) {
    tn_comparison comparison;
    if (ast->lexpr && tn_bind_find_comparison(binder, ast->location, symbol, &comparison))
        return bind_comparison(binder, block, ast, comparison);
    if (*symbol == '/' && tn_token_is(tn_bind_piece(binder, ast->location)->origin, "div"))
        return bind_as_call(binder, block, ast, "div");
    if (strcmp(symbol, "~~") == 0)
        return bind_as_call(binder, block, ast, "like");
    bool is_negated = ast->lexpr && g_str_has_prefix(symbol, "!~");
    return negate_if(binder, is_negated, bind_as_call(binder, block, ast, symbol + is_negated));
}

const tn_expr *tn_bind_operator(tn_binder *binder, tn_query_block *block,
                                const PgQuery__AExpr *ast) {
    if (ast->n_name != 1)
        return tn_bind_refuse_null(binder, "a qualified operator");
    const char *symbol = ast->name[0]->string->sval;
    switch (ast->kind) {
    case KIND(OP):
        return bind_symbol(binder, block, ast, symbol);
    case KIND(DISTINCT):
    case KIND(NOT_DISTINCT):
        return negate_if(binder, ast->kind == KIND(DISTINCT),
                         bind_comparison(binder, block, ast, TN_COMPARE_NOT_DISTINCT));
    case KIND(NULLIF):
        return bind_as_call(binder, block, ast, "nullif");
    case KIND(IN):
        return negate_if(binder, *symbol != '=', bind_in(binder, block, ast));
    case KIND(LIKE):
        return negate_if(binder, *symbol == '!', bind_as_call(binder, block, ast, "like"));
    case KIND(ILIKE):
        return negate_if(binder, *symbol == '!', bind_as_call(binder, block, ast, "ilike"));
    case KIND(SIMILAR):
        return negate_if(binder, *symbol == '!', bind_as_call(binder, block, ast, "similar_to"));
    case KIND(BETWEEN):
    case KIND(NOT_BETWEEN):
    case KIND(BETWEEN_SYM):
    case KIND(NOT_BETWEEN_SYM):
        return bind_between(binder, block, ast);
    default:
        return tn_bind_refuse_null(binder, "ANY or ALL over an array");
    }
}
