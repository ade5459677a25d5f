/* model/sql/bind/window.c: OVER clauses. Calls with the same keys share one WINDOW node. */
#include "model/sql/bind/binder.h"

/* Source: FRAMEOPTION_* in PostgreSQL 15's parsenodes.h. Each END flag is twice its START flag. */
enum {
    FRAME_WRITTEN = 0x1,
    FRAME_ROWS = 0x4,
    FRAME_GROUPS = 0x8,
    START_UNBOUNDED_PRECEDING = 0x20,
    START_UNBOUNDED_FOLLOWING = 0x80,
    START_CURRENT_ROW = 0x200,
    START_PRECEDING = 0x800,
    FRAME_EXCLUSIONS = 0x38000,
};

bool tn_bind_sort_key(tn_binder *binder, const PgQuery__SortBy *ast, tn_slot slot,
                      tn_sort_key_list *keys) {
    if (ast->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_USING)
        return tn_bind_refuse(binder, "ORDER BY ... USING");
    for (size_t i = 0; i < keys->n; i++) {
        if (keys->items[i].slot == slot)
            return true;
    }
    bool descending = ast->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
    bool nulls_first = ast->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT
                           ? descending
                           : ast->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST;
    TN_PUSH(binder->arena, keys, (tn_sort_key){slot, descending, nulls_first});
    return true;
}

/* Fills in what a window takes from the one that it names, among the first n of WINDOW. */
static bool inherit(tn_binder *binder, const PgQuery__SelectStmt *select, size_t n,
                    const char *name, PgQuery__WindowDef *window) {
    while (*name) {
        while (n > 0 && !tn_bind_same_name(select->window_clause[n - 1]->window_def->name, name))
            n--;
        if (n == 0)
            return tn_bind_fail(binder, TN_ERROR_INPUT, "unknown window \"%s\"", name);
        const PgQuery__WindowDef *base = select->window_clause[--n]->window_def;
        if (window->n_partition_clause > 0 || (window->n_order_clause && base->n_order_clause) ||
            (window->frame_options & base->frame_options & FRAME_WRITTEN))
            return tn_bind_fail(binder, TN_ERROR_INPUT,
                                "a clause of the window \"%s\" cannot be overridden", name);
        window->n_partition_clause = base->n_partition_clause;
        window->partition_clause = base->partition_clause;
        if (base->n_order_clause > 0) {
            window->n_order_clause = base->n_order_clause;
            window->order_clause = base->order_clause;
        }
        if (base->frame_options & FRAME_WRITTEN) {
            window->frame_options = base->frame_options;
            window->start_offset = base->start_offset;
            window->end_offset = base->end_offset;
        }
        name = base->refname;
    }
    return true;
}

static tn_slot bind_key(tn_binder *binder, tn_query_block *block, const tn_ast *ast) {
    const tn_expr *expr = tn_bind_over_groups(binder, block, tn_bind_expr(binder, block, ast));
    return expr ? tn_bind_slot_of(binder, block, expr, NULL, &block->windowing.projections) : 0;
}

static bool bind_keys(tn_binder *binder, tn_query_block *block, const PgQuery__WindowDef *ast,
                      tn_window *window) {
    if (!tn_bind_check_width(binder, ast->n_partition_clause + ast->n_order_clause, "the window"))
        return false;
    for (size_t i = 0; i < ast->n_partition_clause; i++) {
        tn_slot slot = bind_key(binder, block, ast->partition_clause[i]);
        if (!slot)
            return false;
        if (!tn_slots_contain(window->partition, slot))
            TN_PUSH(binder->arena, &window->partition, slot);
    }
    for (size_t i = 0; i < ast->n_order_clause; i++) {
        const PgQuery__SortBy *key = ast->order_clause[i]->sort_by;
        tn_slot slot = bind_key(binder, block, key->node);
        if (!slot || !tn_bind_sort_key(binder, key, slot, &window->order))
            return false;
    }
    return true;
}

static bool bind_range_offset(tn_binder *binder, const tn_ast *ast, tn_sort_key_list order,
                              tn_frame_bound *bound) {
    tn_query_block constants = {.clause.name = "a frame"};
    const tn_expr *offset = tn_bind_expr(binder, &constants, ast);
    if (!offset)
        return false;
    offset = tn_expr_fold(binder->arena, offset);
    if (order.n != 1)
        return tn_bind_fail(binder, TN_ERROR_INPUT, "RANGE with an offset needs one ORDER BY key");
    tn_value zero = tn_value_integer(offset->type, 0);
    if (offset->kind != TN_EXPR_CONSTANT || offset->value.is_null ||
        !(tn_type_is_number(offset->type) || offset->type.kind == TN_TYPE_INTERVAL) ||
        tn_value_compare(&offset->value, &zero) < 0)
        return tn_bind_fail(binder, TN_ERROR_INPUT,
                            "RANGE takes a constant number or interval of 0 or more");
    const tn_expr *key = tn_plan_column(binder->plan, order.items[0].slot);
    if (tn_type_is_integer(key->type)) /* so that a bound past the type's end is no overflow */
        key = tn_expr_cast(binder->arena, key, TN_TYPE(BIGINT), NULL);
    bool subtracts = (bound->kind == TN_BOUND_PRECEDING) != order.items[0].descending;
    bound->value = tn_expr_call(binder->arena, subtracts ? "-" : "+",
                                TN_EXPR_LIST(binder->arena, key, offset), binder->error);
    if (bound->value)
        bound->key = tn_expr_cast(binder->arena, key, bound->value->type, binder->error);
    return tn_bind_checked(binder, bound->key);
}

static tn_frame_bound_kind bound_kind(int32_t start_flags) {
    if (start_flags & START_UNBOUNDED_PRECEDING)
        return TN_BOUND_UNBOUNDED_PRECEDING;
    if (start_flags & START_UNBOUNDED_FOLLOWING)
        return TN_BOUND_UNBOUNDED_FOLLOWING;
    if (start_flags & START_CURRENT_ROW)
        return TN_BOUND_CURRENT_ROW;
    return start_flags & START_PRECEDING ? TN_BOUND_PRECEDING : TN_BOUND_FOLLOWING;
}

static bool bind_offset(tn_binder *binder, const tn_ast *ast, const tn_frame *frame,
                        tn_sort_key_list order, tn_frame_bound *bound) {
    if (!ast)
        return true;
    if (frame->unit == TN_FRAME_RANGE)
        return bind_range_offset(binder, ast, order, bound);
    bound->offset = -1;
    return tn_bind_count(binder, ast, "a frame", &bound->offset) &&
           (bound->offset >= 0 ||
            tn_bind_fail(binder, TN_ERROR_INPUT, "a frame's offset cannot be NULL"));
}

static bool bind_frame(tn_binder *binder, const PgQuery__WindowDef *ast, tn_sort_key_list order,
                       tn_frame *frame) {
    int32_t flags = ast->frame_options;
    tn_bind_at(binder, ast->location);
    if (flags & FRAME_EXCLUSIONS)
        return tn_bind_refuse(binder, "EXCLUDE in a frame");
    frame->unit = flags & FRAME_ROWS     ? TN_FRAME_ROWS
                  : flags & FRAME_GROUPS ? TN_FRAME_GROUPS
                                         : TN_FRAME_RANGE;
    frame->start.kind = bound_kind(flags);
    frame->end.kind = bound_kind(flags / 2);
    return bind_offset(binder, ast->start_offset, frame, order, &frame->start) &&
           bind_offset(binder, ast->end_offset, frame, order, &frame->end);
}

static bool same_keys(const tn_window *a, const tn_window *b) {
    bool same = a->partition.n == b->partition.n && a->order.n == b->order.n;
    for (size_t i = 0; same && i < a->partition.n; i++)
        same = tn_slots_contain(b->partition, a->partition.items[i]);
    for (size_t i = 0; same && i < a->order.n; i++) {
        tn_sort_key x = a->order.items[i], y = b->order.items[i];
        same = x.slot == y.slot && x.descending == y.descending && x.nulls_first == y.nulls_first;
    }
    return same;
}

static bool same_bound(const tn_frame_bound *a, const tn_frame_bound *b) {
    return a->kind == b->kind && a->offset == b->offset &&
           (!a->value || tn_expr_equal(a->value, b->value));
}

static bool same_column(const tn_window_column *a, const tn_window_column *b) {
    return tn_aggregate_call_equal(&a->call, &b->call) && a->frame.unit == b->frame.unit &&
           same_bound(&a->frame.start, &b->frame.start) && same_bound(&a->frame.end, &b->frame.end);
}

static tn_window *find_or_add(tn_binder *binder, tn_node_list *nodes, const tn_window *keys) {
    for (size_t i = 0; i < nodes->n; i++) {
        if (same_keys(&nodes->items[i]->window, keys))
            return &nodes->items[i]->window;
    }
    tn_node *node = tn_node_new(binder->plan, TN_NODE_WINDOW, NULL, NULL);
    node->window = *keys;
    TN_PUSH(binder->scratch, nodes, node);
    return &node->window;
}

const tn_expr *tn_bind_add_window(tn_binder *binder, tn_query_block *block, tn_aggregate_call call,
                                  const PgQuery__WindowDef *over) {
    PgQuery__WindowDef ast = *over;
    tn_window keys = {0};
    tn_window_column column = {.call = call};
    column.call.args = (tn_expr_list){0};
    for (size_t i = 0; i < call.args.n; i++)
        TN_PUSH(binder->arena, &column.call.args,
                tn_bind_over_groups(binder, block, call.args.items[i]));
    tn_bind_at(binder, over->location);
    if (!inherit(binder, block->select, block->select->n_window_clause,
                 *over->name ? over->name : over->refname, &ast) ||
        !bind_keys(binder, block, &ast, &keys) ||
        !bind_frame(binder, &ast, keys.order, &column.frame))
        return NULL;
    tn_window *window = find_or_add(binder, &block->windowing.nodes, &keys);
    tn_hash_index *index = &block->windowing.column_index;
    uint64_t hash = tn_expr_list_hash(column.call.args) + (uintptr_t)window;
    for (tn_hash_search at = {index, .hash = hash}; tn_hash_search_next(&at);) {
        if (at.position < window->columns.n &&
            same_column(&window->columns.items[at.position], &column))
            return tn_plan_column(binder->plan, window->columns.items[at.position].slot);
    }
    tn_hash_index_add(binder->scratch, index, hash, window->columns.n);
    column.slot = tn_bind_new_slot(binder, tn_aggregate_name(call.function), call.type);
    TN_PUSH(binder->arena, &window->columns, column);
    return tn_plan_column(binder->plan, column.slot);
}
