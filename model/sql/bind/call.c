/* model/sql/bind/call.c: calls of scalar, aggregate and window functions. */
#include "model/sql/bind/binder.h"

static bool is_one_of(const char *name, const char *choices) {
    return tn_token_is(&(tn_token){.kind = TN_TOKEN_WORD, .text = name}, choices);
}

static bool find_aggregate(const char *name, tn_aggregate_function *function) {
    if (is_one_of(name, "bool_and every"))
        name = "min";
    else if (is_one_of(name, "bool_or"))
        name = "max";
    else if (is_one_of(name, "count_if"))
        name = "count";
    return tn_aggregate_find(name, function);
}

/* timestampdiff(DAY, a, b) starts with a bare word. */
static size_t bind_unit(tn_binder *binder, const char *name, const PgQuery__FuncCall *ast,
                        tn_expr_list *args) {
    if (ast->n_args == 0 || !is_one_of(name, "timestampdiff timestampadd"))
        return 0;
    bool has_star;
    tn_name_list unit = tn_bind_name_parts(binder, ast->args[0], &has_star);
    if (unit.n != 1 || has_star)
        return 0;
    TN_PUSH(binder->arena, args,
            tn_expr_constant(binder->arena, tn_value_string(unit.items[0], strlen(unit.items[0]))));
    return 1;
}

static const tn_expr *bind_scalar_call(tn_binder *binder, tn_query_block *block, const char *name,
                                       const PgQuery__FuncCall *ast) {
    if (ast->over || ast->agg_star || ast->agg_distinct || ast->agg_filter)
        return tn_bind_fail_null(binder, TN_ERROR_UNSUPPORTED,
                                 "%s is not a supported aggregate or window function", name);
    tn_expr_list args = {0};
    size_t n_bound = bind_unit(binder, name, ast, &args);
    if (ast->n_args > 0 &&
        !tn_bind_exprs(binder, block, ast->args + n_bound, ast->n_args - n_bound, &args))
        return NULL;
    tn_bind_at(binder, ast->location);
    return tn_bind_checked(binder, tn_expr_call(binder->arena, name, args, binder->error));
}

/* Aggregates skip NULLs, so rows that fail a FILTER give them one. */
static void apply_filter(tn_binder *binder, const tn_expr *condition, tn_aggregate_call *call) {
    const tn_expr *value = call->args.n > 0 ? call->args.items[0] : tn_bind_integer(binder, 1);
    const tn_expr *null = tn_expr_constant(binder->arena, tn_value_null(value->type));
    tn_expr_list branches = TN_EXPR_LIST(binder->arena, condition, value, null);
    call->args = TN_EXPR_LIST(binder->arena, tn_expr_case(binder->arena, branches, NULL));
}

static bool bind_arguments(tn_binder *binder, tn_query_block *block, const char *name,
                           const PgQuery__FuncCall *ast, tn_aggregate_call *call) {
    if (ast->n_args == 1 && is_one_of(name, "bool_and every bool_or count_if")) {
        const tn_expr *condition = tn_bind_condition(binder, block, ast->args[0]);
        if (!condition)
            return false;
        call->args = TN_EXPR_LIST(binder->arena, condition);
        if (call->function == TN_AGGREGATE_COUNT)
            apply_filter(binder, condition, call);
    } else if (!tn_bind_exprs(binder, block, ast->args, ast->n_args, &call->args)) {
        return false;
    }
    tn_bind_at(binder, ast->location);
    if (!tn_aggregate_bind(binder->arena, call, binder->error))
        return tn_bind_checked(binder, NULL);
    if (!ast->agg_filter)
        return true;
    if (tn_aggregate_needs_window(call->function))
        return tn_bind_refuse(binder, "FILTER on a function that is not an aggregate");
    const tn_expr *condition = tn_bind_condition(binder, block, ast->agg_filter);
    if (condition)
        apply_filter(binder, condition, call);
    tn_bind_at(binder, ast->location);
    return condition != NULL;
}

static bool reads_only_outer_columns(tn_binder *binder, const tn_query_block *block,
                                     tn_expr_list args) {
    tn_slot_list slots = {0};
    for (size_t i = 0; i < args.n; i++)
        tn_expr_add_slots(binder->scratch, args.items[i], &slots);
    for (size_t i = 0; i < slots.n; i++) {
        if (!tn_slots_contain(block->outer_slots, slots.items[i]))
            return false;
    }
    return slots.n > 0;
}

typedef TN_LIST(tn_reference) reference_list;

/* A call that reads only outer columns aggregates the outer query's rows, so that those columns
 * need not be among its keys after all. */
static const tn_expr *bind_in_outer_block(tn_binder *binder, tn_query_block *block,
                                          const PgQuery__FuncCall *ast, reference_list ungrouped) {
    tn_query_block *outer = block->outer;
    for (size_t i = 0; i < ungrouped.n; i++, outer = outer->outer)
        outer->grouping.ungrouped = ungrouped.items[i];
    const tn_expr *result = tn_bind_call(binder, block->outer, ast);
    if (result)
        tn_expr_add_slots(binder->scratch, result, &block->outer_slots);
    return result;
}

static const tn_expr *bind_aggregate(tn_binder *binder, tn_query_block *block, const char *name,
                                     const PgQuery__FuncCall *ast, tn_aggregate_call call) {
    if (tn_aggregate_needs_window(call.function))
        return tn_bind_fail_null(binder, TN_ERROR_INPUT, "%s needs an OVER clause", name);
    reference_list ungrouped = {0};
    for (const tn_query_block *outer = block->outer; outer; outer = outer->outer)
        TN_PUSH(binder->scratch, &ungrouped, outer->grouping.ungrouped);
    tn_clause clause = block->clause;
    tn_node_list applies = {0};
    block->clause = (tn_clause){.name = "an aggregate's argument",
                                .sees_aliases = clause.sees_aliases,
                                .applies = &applies};
    bool ok = bind_arguments(binder, block, name, ast, &call);
    block->clause = clause;
    if (!ok)
        return NULL;
    if (block->outer && reads_only_outer_columns(binder, block, call.args))
        return bind_in_outer_block(binder, block, ast, ungrouped);
    if (!clause.is_grouped)
        return tn_bind_fail_null(binder, TN_ERROR_INPUT, "the aggregate %s is not allowed in %s",
                                 name, clause.name);
    TN_PUSH_ALL(binder->scratch, &block->grouping.applies, applies);
    return tn_bind_add_aggregate(binder, block, call);
}

static const tn_expr *bind_window(tn_binder *binder, tn_query_block *block, const char *name,
                                  const PgQuery__FuncCall *ast, tn_aggregate_call call) {
    tn_clause clause = block->clause;
    if (!clause.allows_windows)
        return tn_bind_fail_null(binder, TN_ERROR_INPUT,
                                 "the window function %s is not allowed in %s", name, clause.name);
    if (call.distinct)
        return tn_bind_refuse_null(binder, "DISTINCT in a window function");
    block->clause = (tn_clause){.name = "another window function",
                                .is_grouped = true,
                                .sees_aliases = clause.sees_aliases,
                                .applies = &block->windowing.applies};
    const tn_expr *result = bind_arguments(binder, block, name, ast, &call)
                                ? tn_bind_add_window(binder, block, call, ast->over)
                                : NULL;
    block->clause = clause;
    return result;
}

const tn_expr *tn_bind_call(tn_binder *binder, tn_query_block *block,
                            const PgQuery__FuncCall *ast) {
    g_autofree char *name = g_ascii_strdown(ast->funcname[ast->n_funcname - 1]->string->sval, -1);
    if (ast->n_funcname > 1 && strcmp(ast->funcname[0]->string->sval, "pg_catalog") != 0)
        return tn_bind_refuse_null(binder, "a function in another schema");
    if (ast->agg_within_group || ast->n_agg_order > 0 || ast->func_variadic)
        return tn_bind_fail_null(binder, TN_ERROR_UNSUPPORTED, "%s with %s is not supported", name,
                                 ast->func_variadic      ? "VARIADIC"
                                 : ast->agg_within_group ? "WITHIN GROUP"
                                                         : "ORDER BY");
    tn_aggregate_call call = {.distinct = ast->agg_distinct};
    if (!find_aggregate(name, &call.function))
        return bind_scalar_call(binder, block, name, ast);
    if (ast->n_args == 0 && is_one_of(name, "count_if"))
        return tn_bind_fail_null(binder, TN_ERROR_INPUT, "count_if takes a condition");
    return (ast->over ? bind_window : bind_aggregate)(binder, block, name, ast, call);
}
