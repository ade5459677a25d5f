/* model/sql/bind/group.c: GROUP BY, grouping sets, and the clauses that run after them. */
#include "model/sql/bind/binder.h"

#define SET_KIND(name) PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_##name

enum { MAX_SETS = 4096, MAX_GROUPING_ARGS = 31 };

static ptrdiff_t find_key(const tn_grouping *grouping, const tn_expr *expr) {
    if (grouping->keys.n == 0)
        return -1;
    for (tn_hash_search at = {&grouping->key_index, .hash = tn_expr_hash(expr)};
         tn_hash_search_next(&at);) {
        if (tn_expr_equal(grouping->keys.items[at.position].expr, expr))
            return (ptrdiff_t)at.position;
    }
    return -1;
}

static bool set_has(tn_index_list set, size_t key) {
    for (size_t i = 0; i < set.n; i++) {
        if (set.items[i] == key)
            return true;
    }
    return false;
}

/* A bare name is an input column if it can be, as in PostgreSQL, and otherwise an alias. */
static bool find_item(tn_binder *binder, tn_query_block *block, const tn_ast *ast,
                      tn_select_item **item) {
    bool has_star;
    tn_name_list parts = tn_bind_name_parts(binder, ast, &has_star);
    return (parts.n == 1 && tn_bind_has_column(block, parts.items[0])) ||
           tn_bind_find_item(binder, block, ast, item);
}

static bool add_keys(tn_binder *binder, tn_query_block *block, const tn_ast *ast,
                     tn_index_list *set) {
    if (ast->node_case == TN_AST(ROW_EXPR)) {
        for (size_t i = 0; i < ast->row_expr->n_args; i++) {
            if (!add_keys(binder, block, ast->row_expr->args[i], set))
                return false;
        }
        return true;
    }
    tn_grouping *grouping = &block->grouping;
    tn_select_item *item = NULL;
    if (!find_item(binder, block, ast, &item))
        return false;
    block->clause.sees_aliases = !item;
    const tn_expr *expr =
        item ? tn_bind_item(binder, block, item) : tn_bind_expr(binder, block, ast);
    if (!expr)
        return false;
    if (find_key(grouping, expr) < 0) {
        tn_slot slot =
            tn_bind_slot_of(binder, block, expr, item && !item->is_unnamed ? item->name : NULL,
                            &grouping->projections);
        tn_hash_index_add(binder->scratch, &grouping->key_index, tn_expr_hash(expr),
                          grouping->keys.n);
        TN_PUSH(binder->scratch, &grouping->keys, (tn_group_key){expr, slot, slot});
    }
    ptrdiff_t key = find_key(grouping, expr);
    if (item)
        item->group_key = key;
    TN_PUSH(binder->scratch, set, (size_t)key);
    return tn_bind_check_width(binder, grouping->keys.n, "GROUP BY");
}

static bool add_set(tn_binder *binder, tn_index_list set, tn_grouping_sets *sets) {
    TN_PUSH(binder->scratch, sets, set);
    return sets->n <= MAX_SETS ||
           tn_bind_fail(binder, TN_ERROR_LIMIT,
                        "GROUP BY has more than the limit of %d grouping sets", MAX_SETS);
}

/* Every set joined with every one of the factor's. */
static bool multiply(tn_binder *binder, tn_grouping_sets factor, tn_grouping_sets *sets) {
    tn_grouping_sets product = {0};
    for (size_t i = 0; i < sets->n * factor.n; i++) {
        tn_index_list set = sets->items[i / factor.n];
        TN_PUSH_ALL(binder->scratch, &set, factor.items[i % factor.n]);
        if (!add_set(binder, set, &product) || !tn_bind_grow(binder, factor.n > 1 ? set.n : 1))
            return false;
    }
    *sets = product;
    return true;
}

static bool bind_rollup(tn_binder *binder, tn_query_block *block, const PgQuery__GroupingSet *ast,
                        tn_grouping_sets *sets) {
    tn_grouping_sets prefixes = {0};
    tn_index_list set = {0};
    for (size_t i = 0; i < ast->n_content; i++) {
        if (!add_set(binder, set, &prefixes) || !add_keys(binder, block, ast->content[i], &set))
            return false;
    }
    bool ok = add_set(binder, set, sets);
    for (size_t i = prefixes.n; ok && i > 0; i--)
        ok = add_set(binder, prefixes.items[i - 1], sets);
    return ok;
}

static bool bind_cube(tn_binder *binder, tn_query_block *block, const PgQuery__GroupingSet *ast,
                      tn_grouping_sets *sets) {
    tn_grouping_sets cube = {0};
    bool ok = add_set(binder, (tn_index_list){0}, &cube);
    for (size_t i = 0; ok && i < ast->n_content; i++) {
        tn_index_list with_and_without[2] = {0};
        ok = add_keys(binder, block, ast->content[i], &with_and_without[0]) &&
             multiply(binder, (tn_grouping_sets){.items = with_and_without, .n = 2}, &cube);
    }
    for (size_t i = 0; ok && i < cube.n; i++)
        ok = add_set(binder, cube.items[i], sets);
    return ok;
}

/* Appends the sets that one element of GROUP BY stands for. */
static bool bind_element(tn_binder *binder, tn_query_block *block, const tn_ast *ast,
                         tn_grouping_sets *sets) {
    tn_index_list set = {0};
    if (ast->node_case != TN_AST(GROUPING_SET))
        return add_keys(binder, block, ast, &set) && add_set(binder, set, sets);
    const PgQuery__GroupingSet *element = ast->grouping_set;
    if (element->kind == SET_KIND(ROLLUP))
        return bind_rollup(binder, block, element, sets);
    if (element->kind == SET_KIND(CUBE))
        return bind_cube(binder, block, element, sets);
    for (size_t i = 0; i < element->n_content; i++) {
        if (!bind_element(binder, block, element->content[i], sets))
            return false;
    }
    return element->n_content > 0 || add_set(binder, set, sets);
}

/* Adds a column to the REPEAT node, with one value for each set. */
static tn_slot add_repeated(tn_binder *binder, tn_node *repeat, const char *name,
                            tn_expr_list values) {
    g_assert(values.n > 0);
    tn_slot slot = tn_bind_new_slot(binder, name, values.items[0]->type);
    TN_PUSH(binder->arena, &repeat->repeat.slots, slot);
    for (size_t i = 0; i < values.n; i++)
        TN_PUSH(binder->arena, &repeat->repeat.sets.items[i], values.items[i]);
    return slot;
}

static void add_repeated_key(tn_binder *binder, tn_grouping *grouping, size_t position) {
    tn_group_key *key = &grouping->keys.items[position];
    const tn_expr *column = tn_plan_column(binder->plan, key->input);
    const tn_expr *null = tn_expr_constant(binder->arena, tn_value_null(column->type));
    tn_expr_list values = {0};
    for (size_t i = 0; i < grouping->sets.n; i++)
        TN_PUSH(binder->scratch, &values,
                set_has(grouping->sets.items[i], position) ? column : null);
    key->output =
        add_repeated(binder, grouping->repeat, binder->plan->slots.items[key->input].name, values);
}

static void start_repeat(tn_binder *binder, tn_grouping *grouping) {
    grouping->repeat = tn_node_new(binder->plan, TN_NODE_REPEAT, NULL, NULL);
    tn_expr_list numbers = {0};
    for (size_t i = 0; i < grouping->sets.n; i++) {
        TN_PUSH(binder->arena, &grouping->repeat->repeat.sets, (tn_expr_list){0});
        TN_PUSH(binder->scratch, &numbers, tn_bind_integer(binder, (int64_t)i));
        if (grouping->sets.items[i].n == 0)
            TN_PUSH(binder->arena, &grouping->repeat->repeat.totals, i);
    }
    for (size_t i = 0; i < grouping->keys.n; i++)
        add_repeated_key(binder, grouping, i);
    add_repeated(binder, grouping->repeat, "GROUPING_ID", numbers);
}

bool tn_bind_group_by(tn_binder *binder, tn_query_block *block) {
    const PgQuery__SelectStmt *select = block->select;
    tn_grouping *grouping = &block->grouping;
    block->clause = (tn_clause){.name = "GROUP BY", .applies = &grouping->applies};
    TN_PUSH(binder->scratch, &grouping->sets, (tn_index_list){0});
    for (size_t i = 0; i < select->n_group_clause; i++) {
        tn_grouping_sets factor = {0};
        if (!bind_element(binder, block, select->group_clause[i], &factor) ||
            !multiply(binder, factor, &grouping->sets))
            return false;
    }
    if (grouping->sets.n == 1)
        return true;
    if (select->group_distinct)
        return tn_bind_refuse(binder, "GROUP BY DISTINCT");
    if (!tn_bind_grow(binder, grouping->sets.n * grouping->keys.n))
        return false;
    start_repeat(binder, grouping);
    return true;
}

static void note_ungrouped(tn_query_block *block, const tn_expr *column) {
    for (size_t i = block->references.n; i > 0 && !block->grouping.ungrouped.expr; i--) {
        if (block->references.items[i - 1].expr->slot == column->slot)
            block->grouping.ungrouped = block->references.items[i - 1];
    }
}

const tn_expr *tn_bind_over_groups(tn_binder *binder, tn_query_block *block, const tn_expr *expr) {
    if (!expr || !block->clause.is_grouped || expr->kind == TN_EXPR_CONSTANT)
        return expr;
    ptrdiff_t key = find_key(&block->grouping, expr);
    if (key >= 0)
        return tn_plan_column(binder->plan, block->grouping.keys.items[key].output);
    if (expr->kind == TN_EXPR_COLUMN)
        note_ungrouped(block, expr);
    tn_expr_list args = {0};
    bool has_changed = false;
    for (size_t i = 0; i < expr->args.n; i++) {
        TN_PUSH(binder->arena, &args, tn_bind_over_groups(binder, block, expr->args.items[i]));
        has_changed |= args.items[i] != expr->args.items[i];
    }
    return has_changed ? tn_expr_with_args(binder->arena, expr, args) : expr;
}

static bool bind_grouping_args(tn_binder *binder, tn_query_block *block,
                               const PgQuery__GroupingFunc *ast, tn_index_list *keys) {
    tn_clause clause = block->clause;
    for (size_t i = 0; i < ast->n_args; i++) {
        block->clause = (tn_clause){.name = "GROUPING", .sees_aliases = true};
        const tn_expr *expr = tn_bind_expr(binder, block, ast->args[i]);
        block->clause = clause;
        if (!expr)
            return false;
        ptrdiff_t key = find_key(&block->grouping, expr);
        if (key < 0)
            return tn_bind_fail(binder, TN_ERROR_INPUT, "GROUPING takes only keys of GROUP BY");
        TN_PUSH(binder->scratch, keys, (size_t)key);
    }
    return true;
}

static tn_slot find_repeated(const tn_repeat *repeat, size_t first, tn_expr_list values) {
    for (size_t column = first; column < repeat->slots.n; column++) {
        size_t set = 0;
        while (set < values.n &&
               tn_expr_equal(repeat->sets.items[set].items[column], values.items[set]))
            set++;
        if (set == values.n)
            return repeat->slots.items[column];
    }
    return 0;
}

const tn_expr *tn_bind_grouping_call(tn_binder *binder, tn_query_block *block,
                                     const PgQuery__GroupingFunc *ast) {
    const tn_grouping *grouping = &block->grouping;
    if (!block->clause.is_grouped)
        return tn_bind_fail_null(binder, TN_ERROR_INPUT, "GROUPING is not allowed in %s",
                                 block->clause.name);
    if (ast->n_args > MAX_GROUPING_ARGS)
        return tn_bind_fail_null(binder, TN_ERROR_LIMIT, "GROUPING takes at most %d keys",
                                 MAX_GROUPING_ARGS);
    tn_index_list keys = {0};
    if (!bind_grouping_args(binder, block, ast, &keys) || !tn_bind_grow(binder, grouping->sets.n))
        return NULL;
    if (!grouping->repeat)
        return tn_bind_integer(binder, 0);
    tn_expr_list masks = {0};
    for (size_t set = 0; set < grouping->sets.n; set++) {
        int64_t mask = 0;
        for (size_t i = 0; i < keys.n; i++)
            mask = 2 * mask + !set_has(grouping->sets.items[set], keys.items[i]);
        TN_PUSH(binder->scratch, &masks, tn_bind_integer(binder, mask));
    }
    tn_slot slot = find_repeated(&grouping->repeat->repeat, grouping->keys.n + 1, masks);
    return tn_plan_column(binder->plan,
                          slot ? slot : add_repeated(binder, grouping->repeat, "GROUPING", masks));
}

/* The row that stands in for an empty input must count for nothing: see tn_repeat.totals. */
static tn_expr_list as_input_column(tn_binder *binder, tn_query_block *block, tn_expr_list args) {
    const tn_expr *arg = args.n > 0 ? args.items[0] : tn_bind_integer(binder, 1);
    tn_slot slot = tn_bind_slot_of(binder, block, arg, NULL, &block->grouping.projections);
    return TN_EXPR_LIST(binder->arena, tn_plan_column(binder->plan, slot));
}

const tn_expr *tn_bind_add_aggregate(tn_binder *binder, tn_query_block *block,
                                     tn_aggregate_call call) {
    tn_grouping *grouping = &block->grouping;
    if (grouping->repeat && grouping->repeat->repeat.totals.n > 0)
        call.args = as_input_column(binder, block, call.args);
    uint64_t hash = tn_expr_list_hash(call.args);
    for (tn_hash_search at = {&grouping->call_index, .hash = hash}; tn_hash_search_next(&at);) {
        if (tn_aggregate_call_equal(&grouping->calls.items[at.position].call, &call))
            return tn_plan_column(binder->plan, grouping->calls.items[at.position].slot);
    }
    tn_hash_index_add(binder->scratch, &grouping->call_index, hash, grouping->calls.n);
    tn_slot slot = tn_bind_new_slot(binder, tn_aggregate_name(call.function), call.type);
    binder->plan->slots.items[slot].nullable = call.function != TN_AGGREGATE_COUNT;
    TN_PUSH(binder->arena, &grouping->calls, (tn_aggregate_column){.call = call, .slot = slot});
    return tn_plan_column(binder->plan, slot);
}

tn_node *tn_bind_aggregation(tn_binder *binder, tn_query_block *block, tn_node *input) {
    const tn_grouping *grouping = &block->grouping;
    if (block->select->n_group_clause + grouping->calls.n == 0 && !block->select->having_clause)
        return input;
    if (grouping->ungrouped.expr) {
        tn_bind_at(binder, grouping->ungrouped.location);
        return tn_bind_fail_null(binder, TN_ERROR_INPUT,
                                 "the column \"%s\" must be in GROUP BY or inside an aggregate",
                                 grouping->ungrouped.name);
    }
    /* Each set passes on the input of every aggregate. */
    if (!tn_bind_check_width(binder, grouping->calls.n, "the list of aggregates") ||
        !tn_bind_grow(binder, grouping->sets.n * grouping->calls.n))
        return NULL;
    tn_aggregate aggregate = {.columns = grouping->calls};
    tn_node *node = tn_bind_extend(binder, input, grouping->applies, grouping->projections.list);
    if (grouping->repeat) {
        TN_PUSH(binder->arena, &grouping->repeat->children, node);
        node = grouping->repeat;
        aggregate.keys = node->repeat.slots;
    } else {
        for (size_t i = 0; i < grouping->keys.n; i++)
            TN_PUSH(binder->arena, &aggregate.keys, grouping->keys.items[i].input);
    }
    if (aggregate.keys.n + aggregate.columns.n == 0)
        return tn_bind_one_row(binder);
    node = tn_node_new(binder->plan, TN_NODE_AGGREGATE, node, NULL);
    node->aggregate = aggregate;
    return node;
}
