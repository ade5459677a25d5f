/* Sets a join up and builds its tables. A nested loop is a join whose table has one chain. */
#include "engine/operators/join.h"

#include "engine/operators/join_internal.h"

static bool add_null_tests(tn_join_operator *op, size_t thread, const tn_batch *keys,
                           const tn_batch *batch, GError **error) {
    const uint8_t *nulls = keys->columns[keys->n_columns - 1].nulls;
    tn_row rows[TN_BATCH_ROWS];
    size_t n_rows = 0;
    for (size_t i = 0; nulls && i < batch->n_rows; i++) {
        rows[n_rows] = (tn_row)i;
        n_rows += nulls[i];
    }
    if (n_rows == 0)
        return true;
    g_autoptr(tn_arena) arena = tn_arena_new();
    size_t n_columns = keys->n_columns + batch->n_columns;
    tn_vector *columns = TN_NEW_ARRAY(arena, tn_vector, n_columns);
    for (size_t i = 0; i < n_columns; i++) {
        const tn_vector *all =
            i < keys->n_columns ? &keys->columns[i] : &batch->columns[i - keys->n_columns];
        tn_vector space = tn_vector_new(arena, all->type, n_rows);
        columns[i] = tn_vector_gather(all, rows, n_rows, &space);
    }
    tn_batch picked = {n_rows, batch->n_columns, columns + keys->n_columns};
    return tn_join_table_add(op->tables[TN_TABLE_NULL_TESTS], thread, columns, &picked, error);
}

static bool build(tn_operator *self, size_t thread, const tn_batch *batch, GError **error) {
    tn_join_operator *op = (tn_join_operator *)self;
    tn_evaluator **evaluator = &op->build_evaluators[thread];
    if (!*evaluator)
        *evaluator =
            tn_evaluator_new(op->build_keys, op->context->node->children.items[1]->outputs);
    tn_batch keys;
    if (!tn_evaluator_run(*evaluator, batch, &keys, error) ||
        !tn_join_table_add(op->tables[TN_TABLE_MAIN], thread, keys.columns, batch, error))
        return false;
    if (op->n_tables == 1)
        return true;
    tn_batch witnesses = *batch;
    if (keys.n_columns == 1 && op->conditions.n == 0)
        witnesses.n_rows = 1; /* nothing tells them apart */
    return add_null_tests(op, thread, &keys, batch, error) &&
           tn_join_table_add(op->tables[TN_TABLE_ALL], thread, keys.columns, &witnesses, error);
}

static bool plan_round(tn_operator *self, size_t round, size_t *n_tasks, GError **error) {
    tn_join_operator *op = (tn_join_operator *)self;
    for (size_t i = 0; i < op->n_tables; i++) {
        if (!tn_join_table_plan_round(op->tables[i], round, &op->n_tasks[i], error))
            return false;
        *n_tasks += op->n_tasks[i];
    }
    self->is_direct = op->tables[TN_TABLE_MAIN]->bitmap.words != NULL;
    return true;
}

static bool run_task(tn_operator *self, size_t round, size_t task, G_GNUC_UNUSED size_t thread,
                     G_GNUC_UNUSED GError **error) {
    tn_join_operator *op = (tn_join_operator *)self;
    size_t table = 0;
    for (; task >= op->n_tasks[table]; table++)
        task -= op->n_tasks[table];
    tn_join_table_run_task(op->tables[table], round, task);
    return true;
}

static size_t count_morsels(tn_operator *self) {
    return tn_join_table_count_shares(((tn_join_operator *)self)->tables[TN_TABLE_MAIN]);
}

static void free_join(tn_operator *self) {
    tn_join_operator *op = (tn_join_operator *)self;
    for (size_t i = 0; i < op->n_tables; i++)
        tn_join_table_clear(op->tables[i]);
    for (size_t i = 0; i < op->context->n_threads; i++) {
        g_clear_pointer(&op->build_evaluators[i], tn_evaluator_free);
        g_clear_pointer(&op->probers[i], tn_join_prober_free);
    }
}

static bool test_as_key(const tn_operator_context *context, tn_join_key *key) {
    const tn_expr *test = context->node->join.test;
    if (!test || test->kind != TN_EXPR_COMPARE || test->comparison != TN_COMPARE_EQ)
        return false;
    for (size_t left = 0; left < 2; left++) {
        *key = (tn_join_key){.left = test->args.items[left], .right = test->args.items[1 - left]};
        if (tn_expr_reads_only(key->left, context->node->children.items[0]->outputs) &&
            tn_expr_reads_only(key->right, context->node->children.items[1]->outputs))
            return true;
    }
    return false;
}

/* Adds the build's slots that it needs to `stored`. */
static tn_join_view view_of(const tn_operator_context *context, tn_slot_list slots,
                            tn_slot_list *stored) {
    const tn_node *node = context->node;
    tn_join_view view = {slots, TN_NEW_ARRAY(context->arena, tn_join_source, slots.n)};
    for (size_t i = 0; i < slots.n; i++) {
        tn_slot slot = slots.items[i];
        tn_join_source *source = &view.sources[i];
        source->type = tn_plan_slot_type(context->plan, slot);
        ptrdiff_t probe_column = tn_slot_find(node->children.items[0]->outputs, slot);
        if (node->join.kind == TN_JOIN_MARK && slot == node->join.mark) {
            source->from = TN_FROM_MARK;
        } else if (probe_column >= 0) {
            source->from = TN_FROM_PROBE;
            source->column = (size_t)probe_column;
        } else {
            tn_slots_add(context->arena, stored, slot);
            source->from = TN_FROM_BUILD;
            source->column = (size_t)tn_slot_find(*stored, slot);
        }
    }
    return view;
}

static tn_join_view view_for(const tn_operator_context *context, tn_expr_list exprs,
                             tn_slot_list *stored) {
    tn_slot_list slots = {0};
    for (size_t i = 0; i < exprs.n; i++)
        tn_expr_add_slots(context->arena, exprs.items[i], &slots);
    return view_of(context, slots, stored);
}

/* A packed key loses the sign of a zero, and the NULLs that only a drain would show. */
static size_t key_holding(const tn_join_operator *op, tn_join_key_list keys, tn_slot slot) {
    for (size_t i = 0; i < keys.n && !tn_join_drains_build(op->kind); i++) {
        const tn_expr *key = keys.items[i].right;
        if (key->kind == TN_EXPR_COLUMN && key->slot == slot &&
            tn_type_storage(key->type) != TN_STORAGE_F64)
            return i;
    }
    return TN_NOT_A_KEY;
}

static void add_table(tn_join_operator *op, tn_join_key_list keys, tn_slot_list stored) {
    const tn_operator_context *context = op->context;
    const size_t *inputs =
        tn_slot_positions(context->arena, stored, context->node->children.items[1]->outputs);
    tn_join_column_list columns = {0};
    for (size_t i = 0; i < stored.n; i++)
        TN_PUSH(context->arena, &columns,
                (tn_join_column){inputs[i], tn_plan_slot_type(context->plan, stored.items[i]),
                                 key_holding(op, keys, stored.items[i])});
    bool needs_rows = tn_join_outputs_right(op->kind) || op->conditions.n > 0 || op->test;
    op->tables[op->n_tables++] = tn_join_table_new(context, keys, columns, needs_rows);
}

tn_operator *tn_join_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {.push = tn_join_probe,
                                                .consume = build,
                                                .plan_round = plan_round,
                                                .run_task = run_task,
                                                .count_morsels = count_morsels,
                                                .produce = tn_join_drain,
                                                .free = free_join};
    tn_arena *arena = context->arena;
    const tn_join *join = &context->node->join;
    tn_join_operator *op = TN_NEW(arena, tn_join_operator);
    op->base = (tn_operator){.methods = &methods, .yields = tn_operator_needed_slots(context)};
    op->context = context;
    op->kind = join->kind;
    op->conditions = join->conditions;
    tn_join_key_list keys = join->keys;
    tn_join_key test_key;
    if (test_as_key(context, &test_key))
        TN_PUSH(arena, &keys, test_key);
    else
        op->test = join->test;
    for (size_t i = 0; i < keys.n; i++) {
        TN_PUSH(arena, &op->probe_keys, keys.items[i].left);
        TN_PUSH(arena, &op->build_keys, keys.items[i].right);
    }
    tn_slot_list stored = {0};
    op->output = view_of(context, op->base.yields, &stored);
    op->condition_inputs = view_for(context, op->conditions, &stored);
    op->test_inputs =
        view_for(context, (tn_expr_list){.items = &op->test, .n = op->test != NULL}, &stored);
    add_table(op, keys, stored);
    while (keys.n > join->keys.n && op->n_tables < TN_JOIN_TABLES)
        add_table(op, join->keys, stored);
    op->build_evaluators = TN_NEW_ARRAY(arena, tn_evaluator *, context->n_threads);
    op->probers = TN_NEW_ARRAY(arena, tn_join_prober *, context->n_threads);
    return &op->base;
}

bool tn_join_send_keys(const tn_operator *join, size_t key, tn_batch_sink sink, GError **error) {
    const tn_join_table *table = ((const tn_join_operator *)join)->tables[TN_TABLE_MAIN];
    const tn_row_field *field = &table->keys.fields[key];
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_vector space = tn_vector_new(arena, field->type, TN_BATCH_ROWS);
    char *rows[TN_BATCH_ROWS];
    for (size_t b = 0; b < table->blocks->len; b++) {
        tn_row_block block = g_array_index(table->blocks, tn_row_block, b);
        size_t n_rows = 0;
        for (size_t i = 0; i < block.n; i++) {
            rows[n_rows] = tn_row_at(block, i);
            n_rows += tn_join_row_has_key(table, rows[n_rows]);
        }
        tn_vector keys = tn_field_read(field, rows, n_rows, &space);
        if (n_rows > 0 && !sink.accept(sink.context, &(tn_batch){n_rows, 1, &keys}, error))
            return false;
    }
    return true;
}

const tn_key_bitmap *tn_join_key_bitmap(const tn_operator *join) {
    const tn_join_table *table = ((const tn_join_operator *)join)->tables[TN_TABLE_MAIN];
    return table->bitmap.words ? &table->bitmap : NULL;
}
