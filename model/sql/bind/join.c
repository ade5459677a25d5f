/* model/sql/bind/join.c: the FROM clause. */
#include "model/sql/bind/binder.h"

enum { MAX_RELATIONS = 500 };

/* A join whose sides are bound. */
typedef struct {
    tn_relation left, right;
    tn_join_kind kind;
    tn_join_distribution hint;
    bool is_lateral;
    tn_bound_condition on;
    tn_scope merged;           /* by USING, in place of both sides' columns */
    tn_projection_list either; /* those of a full join, whose value comes from either side */
} join;

static bool bind_item(tn_binder *binder, tn_query_block *outer, const tn_ast *ast,
                      tn_relation *relation);

static bool bind_right_side(tn_binder *binder, tn_query_block *outer, const tn_ast *ast, join *j) {
    j->is_lateral = ast->node_case == TN_AST(RANGE_SUBSELECT) && ast->range_subselect->lateral;
    tn_query_block left = {.outer = outer, .columns = j->left.columns, .clause.name = "FROM"};
    if (!bind_item(binder, j->is_lateral ? &left : outer, ast, &j->right))
        return false;
    for (size_t i = 0; i < j->left.aliases.n * j->right.aliases.n; i++) {
        const char *alias = j->right.aliases.items[i % j->right.aliases.n];
        if (tn_bind_same_name(j->left.aliases.items[i / j->right.aliases.n], alias))
            return tn_bind_fail(binder, TN_ERROR_INPUT,
                                "FROM has two tables named \"%s\": give one an alias", alias);
    }
    return j->left.aliases.n + j->right.aliases.n <= MAX_RELATIONS ||
           tn_bind_fail(binder, TN_ERROR_LIMIT, "FROM has more than the limit of %d tables",
                        MAX_RELATIONS);
}

static size_t count_visible(tn_scope scope, const char *name, tn_scope_column **found) {
    size_t n = 0;
    for (size_t i = 0; i < scope.n; i++) {
        if (!scope.items[i].is_hidden && tn_bind_same_name(scope.items[i].name, name)) {
            *found = &scope.items[i];
            n++;
        }
    }
    return n;
}

static const tn_expr *bind_using_side(tn_binder *binder, const join *j, tn_scope scope,
                                      const char *name) {
    tn_scope_column *column = NULL;
    size_t n = count_visible(scope, name, &column);
    if (n != 1)
        return tn_bind_fail_null(binder, TN_ERROR_INPUT,
                                 "expected one column \"%s\" on each side of the join, found %zu",
                                 name, n);
    column->is_hidden = tn_join_outputs_left(j->kind) && tn_join_outputs_right(j->kind);
    tn_slot slot = tn_bind_column_slot(binder, column);
    return slot ? tn_plan_column(binder->plan, slot) : NULL;
}

static bool bind_using_column(tn_binder *binder, join *j, const char *name) {
    const tn_expr *left = bind_using_side(binder, j, j->left.columns, name);
    const tn_expr *right = left ? bind_using_side(binder, j, j->right.columns, name) : NULL;
    if (!right || !tn_bind_checked(binder, tn_expr_compare(binder->arena, TN_COMPARE_EQ, left,
                                                           right, binder->error)))
        return false;
    TN_PUSH(binder->arena, &j->on.plain,
            tn_expr_compare(binder->arena, TN_COMPARE_EQ, left, right, NULL));
    tn_slot slot = j->kind == TN_JOIN_RIGHT ? right->slot : left->slot;
    if (j->kind == TN_JOIN_FULL) {
        const tn_expr *either = tn_expr_call(
            binder->arena, "coalesce", TN_EXPR_LIST(binder->arena, left, right), binder->error);
        if (!tn_bind_checked(binder, either))
            return false;
        slot = tn_bind_new_slot(binder, name, either->type);
        TN_PUSH(binder->arena, &j->either, (tn_projection){slot, either});
    }
    if (tn_join_outputs_left(j->kind) && tn_join_outputs_right(j->kind))
        TN_PUSH(binder->scratch, &j->merged, (tn_scope_column){.name = name, .slot = slot});
    return true;
}

static bool bind_using(tn_binder *binder, const PgQuery__JoinExpr *ast, join *j) {
    tn_name_list names = tn_bind_names(binder, ast->using_clause, ast->n_using_clause);
    for (size_t i = 0; ast->is_natural && i < j->left.columns.n; i++) {
        const tn_scope_column *column = &j->left.columns.items[i];
        tn_scope_column *match;
        if (!column->is_hidden && count_visible(j->right.columns, column->name, &match) > 0)
            TN_PUSH(binder->scratch, &names, column->name);
    }
    for (size_t i = 0; i < names.n; i++) {
        if (!bind_using_column(binder, j, names.items[i]))
            return false;
    }
    return !ast->join_using_alias || tn_bind_refuse(binder, "USING ... AS");
}

/* Runs the side that may go unmatched as a subquery of the other. So it may read that side's
 * columns, and so may the subqueries in ON. */
static tn_node *join_as_apply(tn_binder *binder, const join *j) {
    if (j->kind == TN_JOIN_FULL || (j->is_lateral && tn_join_drains_build(j->kind)))
        return tn_bind_refuse_null(binder, j->is_lateral ? "LATERAL in a right or full join"
                                                         : "a subquery in the ON of a full join");
    bool is_mirrored = tn_join_drains_build(j->kind);
    tn_node *kept = (is_mirrored ? j->right : j->left).node;
    tn_node *other = (is_mirrored ? j->left : j->right).node;
    tn_node *node;
    if (tn_join_outputs_left(j->kind) && tn_join_outputs_right(j->kind)) {
        other = tn_bind_filter(binder, other, (tn_bound_condition){.applies = j->on.applies});
        node = tn_node_new(binder->plan, TN_NODE_APPLY, kept, other);
        node->apply = (tn_apply){.kind = TN_APPLY_LATERAL,
                                 .test = tn_expr_and(binder->arena, j->on.plain),
                                 .is_left_join = j->kind != TN_JOIN_INNER};
        return node;
    }
    node = tn_node_new(binder->plan, TN_NODE_APPLY, kept, tn_bind_filter(binder, other, j->on));
    node->apply = (tn_apply){.kind = TN_APPLY_EXISTS,
                             .result = tn_bind_new_slot(binder, "subquery", TN_TYPE(BOOLEAN))};
    const tn_expr *exists = tn_plan_column(binder->plan, node->apply.result);
    bool is_anti = j->kind == TN_JOIN_LEFT_ANTI || j->kind == TN_JOIN_RIGHT_ANTI;
    TN_PUSH(binder->arena, &node->predicate, is_anti ? tn_expr_not(binder->arena, exists) : exists);
    return node;
}

static bool finish_join(tn_binder *binder, const join *j, tn_relation *relation) {
    tn_node *node;
    if (j->is_lateral || (j->on.applies.n > 0 && j->kind != TN_JOIN_INNER)) {
        if (!(node = join_as_apply(binder, j)))
            return false;
    } else {
        node = tn_node_new(binder->plan, TN_NODE_JOIN, j->left.node, j->right.node);
        node->join = (tn_join){.kind = j->kind, .conditions = j->on.plain, .hint = j->hint};
        node = tn_bind_extend(binder, node, j->on.applies, j->either);
    }
    *relation = (tn_relation){.node = node, .columns = j->merged, .aliases = j->left.aliases};
    TN_PUSH_ALL(binder->scratch, &relation->aliases, j->right.aliases);
    if (tn_join_outputs_left(j->kind) && j->merged.n == 0)
        relation->columns = j->left.columns;
    else if (tn_join_outputs_left(j->kind))
        TN_PUSH_ALL(binder->scratch, &relation->columns, j->left.columns);
    if (tn_join_outputs_right(j->kind))
        TN_PUSH_ALL(binder->scratch, &relation->columns, j->right.columns);
    return true;
}

/* Sets the join's kind and hint, and returns its true left side: see tn_text_piece. */
static const tn_ast *read_kind(const tn_binder *binder, const PgQuery__JoinExpr *ast, join *j) {
    j->kind = ast->jointype == PG_QUERY__JOIN_TYPE__JOIN_LEFT    ? TN_JOIN_LEFT
              : ast->jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT ? TN_JOIN_RIGHT
              : ast->jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL  ? TN_JOIN_FULL
                                                                 : TN_JOIN_INNER;
    if (ast->larg->node_case != TN_AST(JOIN_EXPR))
        return ast->larg;
    const PgQuery__JoinExpr *wrapper = ast->larg->join_expr;
    const tn_text_piece *marker = tn_bind_piece(binder, tn_ast_location(wrapper->rarg));
    if (!marker->is_join_marker)
        return ast->larg;
    j->hint = marker->join_hint;
    if (marker->join_kind != TN_JOIN_INNER)
        j->kind = marker->join_kind;
    return wrapper->larg;
}

static bool bind_on(tn_binder *binder, tn_query_block *outer, const tn_ast *ast, join *j) {
    if (!ast)
        return true;
    tn_query_block block = {.outer = outer, .columns = j->left.columns};
    TN_PUSH_ALL(binder->scratch, &block.columns, j->right.columns);
    return tn_bind_conjuncts(binder, &block, (tn_clause){.name = "ON"}, ast, &j->on);
}

static bool bind_join(tn_binder *binder, tn_query_block *outer, const PgQuery__JoinExpr *ast,
                      tn_relation *relation) {
    join j = {0};
    return bind_item(binder, outer, read_kind(binder, ast, &j), &j.left) &&
           bind_right_side(binder, outer, ast->rarg, &j) && bind_using(binder, ast, &j) &&
           bind_on(binder, outer, ast->quals, &j) && finish_join(binder, &j, relation) &&
           (!ast->alias || tn_bind_alias(binder, ast->alias, NULL, relation));
}

static bool bind_item_by_kind(tn_binder *binder, tn_query_block *outer, const tn_ast *ast,
                              tn_relation *relation) {
    tn_bind_at(binder, tn_ast_location(ast));
    switch (ast->node_case) {
    case TN_AST(RANGE_VAR):
        return tn_bind_table(binder, ast->range_var, relation);
    case TN_AST(RANGE_SUBSELECT):
        return tn_bind_query(binder, outer, ast->range_subselect->subquery->select_stmt,
                             relation) &&
               tn_bind_alias(binder, ast->range_subselect->alias, "", relation);
    case TN_AST(JOIN_EXPR):
        return bind_join(binder, outer, ast->join_expr, relation);
    case TN_AST(RANGE_TABLE_SAMPLE):
        return tn_bind_refuse(binder, "TABLESAMPLE");
    case TN_AST(RANGE_FUNCTION):
        tn_bind_at(binder, tn_ast_location(ast->range_function->functions[0]->list->items[0]));
        __attribute__((fallthrough));
    default:
        return tn_bind_fail(binder, TN_ERROR_UNSUPPORTED, "the table function %s is not supported",
                            tn_bind_piece(binder, binder->location)->origin->text);
    }
}

static bool bind_item(tn_binder *binder, tn_query_block *outer, const tn_ast *ast,
                      tn_relation *relation) {
    bool ok = tn_bind_descend(binder) && bind_item_by_kind(binder, outer, ast, relation);
    binder->depth--;
    return ok;
}

bool tn_bind_from(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                  tn_relation *relation) {
    if (select->n_from_clause == 0) {
        *relation = (tn_relation){.node = tn_bind_one_row(binder)};
        return true;
    }
    bool ok = bind_item(binder, outer, select->from_clause[0], relation);
    for (size_t i = 1; ok && i < select->n_from_clause; i++) {
        join j = {.left = *relation, .kind = TN_JOIN_INNER};
        ok = bind_right_side(binder, outer, select->from_clause[i], &j) &&
             finish_join(binder, &j, relation);
    }
    return ok;
}
