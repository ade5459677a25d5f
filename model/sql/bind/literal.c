/* model/sql/bind/literal.c: constants and casts. */
#include "model/sql/bind/binder.h"
#include "model/sql/type_name.h"

enum { MICROSECOND_DIGITS = 6 };

static tn_value string_value(const char *text) {
    return tn_value_string(text, strlen(text));
}

const tn_expr *tn_bind_integer(tn_binder *binder, int64_t integer) {
    return tn_expr_constant(binder->arena, tn_value_integer(TN_TYPE(BIGINT), integer));
}

const tn_expr *tn_bind_literal(tn_binder *binder, const PgQuery__AConst *ast) {
    tn_value value = tn_value_null(TN_TYPE(NULL));
    if (ast->isnull)
        return tn_expr_constant(binder->arena, value);
    switch (ast->val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL:
        value = tn_value_integer(TN_TYPE(INTEGER), ast->ival->ival);
        break;
    case PG_QUERY__A__CONST__VAL_FVAL:
        if (!tn_value_parse_number(ast->fval->fval, strlen(ast->fval->fval), &value, binder->error))
            return tn_bind_checked(binder, NULL);
        break;
    case PG_QUERY__A__CONST__VAL_BOOLVAL:
        value = tn_value_boolean(ast->boolval->boolval);
        break;
    case PG_QUERY__A__CONST__VAL_SVAL:
        value = string_value(ast->sval->sval);
        break;
    default:
        return tn_bind_refuse_null(binder, "a bit string");
    }
    return tn_expr_constant(binder->arena, value);
}

static bool read_spelling(tn_binder *binder, const PgQuery__TypeName *ast,
                          tn_type_spelling *spelling) {
    *spelling = (tn_type_spelling){.name = ast->names[ast->n_names - 1]->string->sval};
    if (ast->n_array_bounds > 0 || ast->setof)
        return tn_bind_refuse(binder, "an array or set type");
    if (ast->n_typmods > 0 && strcmp(spelling->name, "interval") == 0)
        return tn_bind_refuse(binder, "an INTERVAL other than 'n unit ...' or n UNIT");
    for (size_t i = 0; i < ast->n_typmods; i++) {
        const tn_ast *modifier = ast->typmods[i];
        if (i == G_N_ELEMENTS(spelling->modifiers) || modifier->node_case != TN_AST(A_CONST) ||
            modifier->a_const->val_case != PG_QUERY__A__CONST__VAL_IVAL)
            return tn_bind_fail(binder, TN_ERROR_INPUT,
                                "expected a length, or a precision and scale, after %s",
                                spelling->name);
        /* The grammar makes up the length 1 for a bare CHAR, which in StarRocks is any string. */
        if (modifier->a_const->location >= 0)
            spelling->modifiers[spelling->n_modifiers++] = modifier->a_const->ival->ival;
    }
    return true;
}

static const tn_expr *apply_length(tn_binder *binder, const tn_expr *expr,
                                   const tn_type_spelling *spelling) {
    if (!expr || spelling->n_modifiers == 0 || expr->type.kind == TN_TYPE_DECIMAL)
        return expr;
    int64_t length = spelling->modifiers[0];
    if (expr->type.kind == TN_TYPE_STRING) {
        tn_expr_list args = TN_EXPR_LIST(binder->arena, expr, tn_bind_integer(binder, 1),
                                         tn_bind_integer(binder, length));
        return tn_bind_checked(binder,
                               tn_expr_call(binder->arena, "substring", args, binder->error));
    }
    if (tn_type_is_integer(expr->type) || length == MICROSECOND_DIGITS)
        return expr;
    return tn_bind_refuse_null(binder, "a precision for this type");
}

const tn_expr *tn_bind_cast(tn_binder *binder, tn_query_block *block,
                            const PgQuery__TypeCast *ast) {
    const tn_expr *operand = tn_bind_expr(binder, block, ast->arg);
    if (!operand)
        return NULL;
    tn_bind_at(binder, ast->type_name->location);
    tn_type_spelling spelling;
    tn_type type;
    if (!read_spelling(binder, ast->type_name, &spelling))
        return NULL;
    if (!tn_type_from_spelling(&spelling, &type, binder->error))
        return tn_bind_checked(binder, NULL);
    if (type.kind == TN_TYPE_DECIMAL && operand->type.kind == type.kind &&
        spelling.n_modifiers == 0)
        return operand;
    tn_bind_at(binder, tn_ast_location(ast->arg));
    const tn_expr *cast = tn_expr_cast(binder->arena, operand, type, binder->error);
    return apply_length(binder, tn_bind_checked(binder, cast), &spelling);
}

bool tn_bind_count(tn_binder *binder, const tn_ast *ast, const char *clause, int64_t *count) {
    if (!ast)
        return true;
    tn_query_block block = {.clause.name = clause};
    const tn_expr *expr = tn_bind_expr(binder, &block, ast);
    if (!expr)
        return false;
    expr = tn_expr_fold(binder->arena, expr);
    if (expr->kind == TN_EXPR_CONSTANT && expr->value.is_null)
        return true;
    if (expr->kind != TN_EXPR_CONSTANT || !tn_type_is_integer(expr->type) ||
        expr->value.integer < 0)
        return tn_bind_fail(binder, TN_ERROR_INPUT, "%s takes a constant integer of 0 or more",
                            clause);
    *count = (int64_t)expr->value.integer;
    return true;
}
