/* model/sql/bind/select.c: one SELECT, from WHERE to LIMIT. */
#include "model/sql/bind/binder.h"

/* What is computed last: the select list, and the keys of ORDER BY and DISTINCT ON. */
typedef struct {
    tn_node_list applies;
    tn_computed projections;
    tn_scope columns;
    tn_slot_list slots; /* of those columns, once each */
    tn_sort_key_list order;
    tn_slot_list distinct_on;
} result;

/* As PostgreSQL names a column that has no alias, or NULL where it says "?column?". */
static const char *default_name(tn_binder *binder, const tn_ast *ast) {
    bool has_star;
    tn_name_list parts = tn_bind_name_parts(binder, ast, &has_star);
    if (parts.n > 0)
        return parts.items[parts.n - 1];
    switch (ast->node_case) {
    case TN_AST(FUNC_CALL):
        return ast->func_call->funcname[ast->func_call->n_funcname - 1]->string->sval;
    case TN_AST(TYPE_CAST):
        return default_name(binder, ast->type_cast->arg);
    case TN_AST(CASE_EXPR):
        return "case";
    case TN_AST(COALESCE_EXPR):
        return "coalesce";
    case TN_AST(GROUPING_FUNC):
        return "grouping";
    default:
        return NULL;
    }
}

static bool ends_item(const tn_token *token) {
    if (token->kind == TN_TOKEN_END)
        return true;
    return !tn_token_is(token - 1, ". distinct") &&
           tn_token_is(token, ", ) from into where group having window order limit offset fetch "
                              "for union intersect except minus");
}

static const tn_token *last_token_of_item(const tn_token *first) {
    const tn_token *end = first;
    do
        end += MAX(end->group_size, 1);
    while (!ends_item(end));
    return end - 1;
}

static const char *text_of_item(tn_binder *binder, tn_location location) {
    const tn_token *first = tn_bind_piece(binder, location)->origin;
    return tn_arena_strndup(binder->scratch, binder->query->source.text + first->start,
                            last_token_of_item(first)->end - first->start);
}

static tn_select_item new_item(tn_binder *binder, const PgQuery__ResTarget *target) {
    const char *name = *target->name ? target->name : default_name(binder, target->val);
    const tn_token *last = last_token_of_item(tn_bind_piece(binder, target->location)->origin);
    bool ends_in_unit = *target->name && tn_dialect_is_unit(last) &&
                        !tn_token_is(last, "day days") && !tn_token_is(last - 1, "as");
    return (tn_select_item){.name = name ? name : text_of_item(binder, target->location),
                            .is_unnamed = !name,
                            .has_unit_as_alias = ends_in_unit,
                            .ast = target->val,
                            .group_key = -1};
}

static bool list_items(tn_binder *binder, tn_query_block *block) {
    const PgQuery__SelectStmt *select = block->select;
    if (select->larg || select->n_values_lists > 0)
        return tn_bind_star(binder, block, (tn_name_list){0});
    for (size_t i = 0; i < select->n_target_list; i++) {
        const PgQuery__ResTarget *target = select->target_list[i]->res_target;
        tn_bind_at(binder, target->location);
        bool has_star;
        tn_name_list parts = tn_bind_name_parts(binder, target->val, &has_star);
        if (has_star && !tn_bind_star(binder, block, parts))
            return false;
        if (!has_star)
            TN_PUSH(binder->scratch, &block->items, new_item(binder, target));
        if (!tn_bind_check_width(binder, block->items.n, "the select list"))
            return false;
    }
    return block->items.n > 0 || tn_bind_fail(binder, TN_ERROR_INPUT, "the select list is empty");
}

static bool find_ordinal(tn_binder *binder, tn_query_block *block, const PgQuery__AConst *ast,
                         tn_select_item **item) {
    if (ast->val_case == PG_QUERY__A__CONST__VAL_SVAL)
        return tn_bind_fail(binder, TN_ERROR_INPUT,
                            "expected a column in %s, found the string '%s'", block->clause.name,
                            ast->sval->sval);
    if (ast->val_case != PG_QUERY__A__CONST__VAL_IVAL)
        return true;
    int32_t ordinal = ast->ival->ival;
    if (ordinal < 1 || (size_t)ordinal > block->items.n)
        return tn_bind_fail(binder, TN_ERROR_INPUT,
                            "%s %d is not in the select list, which has %zu", block->clause.name,
                            ordinal, block->items.n);
    *item = &block->items.items[ordinal - 1];
    return true;
}

bool tn_bind_find_item(tn_binder *binder, tn_query_block *block, const tn_ast *ast,
                       tn_select_item **item) {
    tn_bind_at(binder, tn_ast_location(ast));
    if (ast->node_case == TN_AST(A_CONST))
        return find_ordinal(binder, block, ast->a_const, item);
    bool has_star;
    tn_name_list parts = tn_bind_name_parts(binder, ast, &has_star);
    for (size_t i = 0; parts.n == 1 && !has_star && i < block->items.n; i++) {
        tn_select_item *candidate = &block->items.items[i];
        if (!tn_bind_same_name(candidate->name, parts.items[0]))
            continue;
        if (*item &&
            !((*item)->expr && candidate->expr && tn_expr_equal((*item)->expr, candidate->expr)))
            return tn_bind_fail(binder, TN_ERROR_INPUT, "%s \"%s\" is ambiguous",
                                block->clause.name, candidate->name);
        *item = candidate;
    }
    return true;
}

const tn_expr *tn_bind_item(tn_binder *binder, tn_query_block *block, const tn_select_item *item) {
    if (item->group_key >= 0) {
        const tn_group_key *key = &block->grouping.keys.items[item->group_key];
        return block->clause.is_grouped ? tn_plan_column(binder->plan, key->output) : key->expr;
    }
    return item->ast ? tn_bind_expr(binder, block, item->ast)
                     : tn_bind_own_column(binder, block, &item->column);
}

/* "d + n months" would add n days, and call the result months. */
static bool check_alias(tn_binder *binder, const tn_select_item *item) {
    if (!item->ast || !item->has_unit_as_alias || item->expr->type.kind != TN_TYPE_DATE ||
        item->ast->node_case != TN_AST(A_EXPR))
        return true;
    tn_bind_at(binder, tn_ast_location(item->ast));
    return tn_bind_fail(binder, TN_ERROR_INPUT,
                        "%s may be a unit or an alias: write INTERVAL (n) %s, or AS %s", item->name,
                        item->name, item->name);
}

/* A list or map column passes through a star, and is refused only where it is needed. */
static bool bind_items(tn_binder *binder, tn_query_block *block, result *out) {
    block->clause = (tn_clause){
        .name = "SELECT", .is_grouped = true, .allows_windows = true, .applies = &out->applies};
    bool is_distinct = block->select->n_distinct_clause > 0;
    for (size_t i = 0; i < block->items.n; i++) {
        tn_select_item *item = &block->items.items[i];
        tn_scope_column column = {
            .name = item->name, .scan = item->column.scan, .position = item->column.position};
        if (item->ast || is_distinct || tn_bind_is_readable(&item->column)) {
            item->expr = tn_bind_over_groups(binder, block, tn_bind_item(binder, block, item));
            if (!item->expr || !check_alias(binder, item))
                return false;
            column.slot = tn_bind_slot_of(binder, block, item->expr,
                                          item->is_unnamed ? NULL : item->name, &out->projections);
            if (!tn_slots_contain(out->slots, column.slot))
                TN_PUSH(binder->arena, &out->slots, column.slot);
        }
        TN_PUSH(binder->scratch, &out->columns, column);
    }
    return true;
}

static tn_slot bind_key(tn_binder *binder, tn_query_block *block, const tn_ast *ast, result *out) {
    tn_select_item *item = NULL;
    if (!tn_bind_find_item(binder, block, ast, &item))
        return 0;
    if (item)
        return tn_bind_column_slot(binder, &out->columns.items[item - block->items.items]);
    const tn_expr *expr = tn_bind_over_groups(binder, block, tn_bind_expr(binder, block, ast));
    return expr ? tn_bind_slot_of(binder, block, expr, NULL, &out->projections) : 0;
}

static bool is_plain_distinct(const PgQuery__SelectStmt *select) {
    return select->n_distinct_clause == 1 &&
           select->distinct_clause[0]->node_case == TN_AST(_NOT_SET);
}

/* Whether rows that agree on the select list agree on the expression too. */
static bool is_function_of(const tn_query_block *block, const tn_expr *expr) {
    for (size_t i = 0; i < block->items.n; i++) {
        if (tn_expr_equal(block->items.items[i].expr, expr))
            return true;
    }
    bool is_function = expr->kind != TN_EXPR_COLUMN;
    for (size_t i = 0; is_function && i < expr->args.n; i++)
        is_function = is_function_of(block, expr->args.items[i]);
    return is_function;
}

static bool check_distinct_key(tn_binder *binder, const tn_query_block *block, const result *out,
                               tn_slot slot) {
    if (!is_plain_distinct(block->select) || tn_slots_contain(out->slots, slot))
        return true;
    for (size_t i = 0; i < out->projections.list.n; i++) {
        if (out->projections.list.items[i].slot == slot &&
            is_function_of(block, out->projections.list.items[i].expr))
            return true;
    }
    return tn_bind_fail(binder, TN_ERROR_INPUT,
                        "with SELECT DISTINCT, ORDER BY takes only what the select list has");
}

static bool bind_keys(tn_binder *binder, tn_query_block *block, result *out) {
    const PgQuery__SelectStmt *select = block->select;
    if (!tn_bind_check_width(binder, select->n_sort_clause, "ORDER BY") ||
        !tn_bind_check_width(binder, select->n_distinct_clause, "DISTINCT ON"))
        return false;
    block->clause.name = "ORDER BY";
    block->clause.sees_aliases = true;
    for (size_t i = 0; i < select->n_sort_clause; i++) {
        const PgQuery__SortBy *key = select->sort_clause[i]->sort_by;
        tn_slot slot = bind_key(binder, block, key->node, out);
        if (!slot || !check_distinct_key(binder, block, out, slot) ||
            !tn_bind_sort_key(binder, key, slot, &out->order))
            return false;
    }
    block->clause.name = "DISTINCT ON";
    for (size_t i = 0; !is_plain_distinct(select) && i < select->n_distinct_clause; i++) {
        tn_slot slot = bind_key(binder, block, select->distinct_clause[i], out);
        if (!slot)
            return false;
        if (!tn_slots_contain(out->distinct_on, slot))
            TN_PUSH(binder->arena, &out->distinct_on, slot);
    }
    return true;
}

static tn_node *add_windows(tn_binder *binder, const tn_windowing *windowing, tn_node *node) {
    node = tn_bind_extend(binder, node, windowing->applies, windowing->projections.list);
    for (size_t i = 0; i < windowing->nodes.n; i++) {
        TN_PUSH(binder->arena, &windowing->nodes.items[i]->children, node);
        node = windowing->nodes.items[i];
    }
    return node;
}

static tn_node *add_distinct(tn_binder *binder, const result *out, tn_node *node) {
    if (out->distinct_on.n > 0)
        return tn_plan_keep_ranks(binder->plan, node, out->distinct_on, out->order, 0, 1);
    node = tn_node_new(binder->plan, TN_NODE_AGGREGATE, node, NULL);
    node->aggregate.keys = out->slots;
    for (size_t i = 0; i < out->order.n; i++) {
        if (!tn_slots_contain(out->slots, out->order.items[i].slot))
            TN_PUSH(binder->arena, &node->aggregate.keys, out->order.items[i].slot);
    }
    return node;
}

static tn_node *add_limit(tn_binder *binder, const PgQuery__SelectStmt *select, tn_node *node) {
    int64_t limit = TN_NO_LIMIT, offset = 0;
    if (!tn_bind_count(binder, select->limit_count, "LIMIT", &limit) ||
        !tn_bind_count(binder, select->limit_offset, "OFFSET", &offset))
        return NULL;
    if (select->limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES)
        return tn_bind_refuse_null(binder, "WITH TIES");
    if (limit > INT64_MAX - offset)
        limit = TN_NO_LIMIT;
    if (limit == TN_NO_LIMIT && offset == 0)
        return node;
    node = tn_node_new(binder->plan, TN_NODE_LIMIT, node, NULL);
    node->limit = limit;
    node->offset = offset;
    return node;
}

bool tn_bind_select(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                    tn_relation *relation) {
    static const tn_clause WHERE = {.name = "WHERE"};
    static const tn_clause HAVING = {.name = "HAVING", .is_grouped = true, .sees_aliases = true};
    tn_query_block block = {.outer = outer, .select = select, .columns = relation->columns};
    tn_bound_condition where = {0}, having = {0};
    result out = {0};
    if (!tn_bind_conjuncts(binder, &block, WHERE, select->where_clause, &where) ||
        !list_items(binder, &block) || !tn_bind_group_by(binder, &block) ||
        !bind_items(binder, &block, &out) || !bind_keys(binder, &block, &out) ||
        !tn_bind_conjuncts(binder, &block, HAVING, select->having_clause, &having))
        return false;

    tn_node *node =
        tn_bind_aggregation(binder, &block, tn_bind_filter(binder, relation->node, where));
    if (!node)
        return false;
    node = add_windows(binder, &block.windowing, tn_bind_filter(binder, node, having));
    node = tn_bind_extend(binder, node, out.applies, out.projections.list);
    if (select->n_distinct_clause > 0)
        node = add_distinct(binder, &out, node);
    if (out.order.n > 0) {
        node = tn_node_new(binder->plan, TN_NODE_SORT, node, NULL);
        node->sort.keys = out.order;
    }
    if (!(node = add_limit(binder, select, node)))
        return false;
    node->outputs = out.slots;
    *relation = (tn_relation){.node = node, .columns = out.columns};
    return tn_bind_grow(binder, out.columns.n);
}
