/* Hash aggregation. Each thread fills a table of its own, and a morsel of the output merges some
 * partitions of all of them. The argument of a DISTINCT call goes into a further table, keyed by
 * group and value, whose merged rows are added to the groups in a round before the output. */
#include "engine/operators/accumulator.h"
#include "engine/operators/group_cache.h"
#include "engine/operators/operator.h"
#include "vector/evaluator.h"

#define NO_INPUT SIZE_MAX

typedef struct {
    tn_accumulator accumulator;
    const tn_aggregate_call *call; /* the first that it serves */
    size_t input;                  /* its first column among the evaluated ones */
    bool is_distinct;
    tn_key_layout distinct_keys;
    tn_group_tables distinct_values;
} state;

typedef struct {
    tn_arena *arena;
    tn_evaluator *evaluator;
    tn_group_cache *cache; /* if the key is one integer */
    tn_pool strings;
    tn_vector *keys; /* and a DISTINCT call's value */
    tn_vector *spaces, *outputs;
} local;

typedef struct {
    tn_operator base;
    const tn_operator_context *context;
    const tn_aggregate *plan;
    tn_expr_list inputs; /* the keys, then what the states take */
    tn_key_layout keys;
    TN_LIST(state) states;
    size_t *state_of_column;
    size_t row_bytes;
    tn_group_tables groups;
    local *locals;
} aggregator;

/* One thread's call. */
typedef struct {
    aggregator *op;
    size_t thread;
    local *own;
    const state *distinct;
    tn_vector distinct_space;
    tn_batch_sink next;
} work;

static work start_work(tn_operator *self, size_t thread) {
    aggregator *op = (aggregator *)self;
    local *own = &op->locals[thread];
    if (!own->arena) {
        own->arena = tn_arena_new();
        own->strings.account = op->context->account;
        own->keys = TN_NEW_ARRAY(own->arena, tn_vector, op->keys.n_fields + 1);
    }
    return (work){.op = op, .thread = thread, .own = own};
}

static tn_groups groups_of(const work *w, char *const *rows, size_t n_rows) {
    return (tn_groups){rows, n_rows, w->op->keys.n_fields == 0, &w->own->strings};
}

static bool find_groups(const work *w, const tn_vector *keys, size_t n_rows, tn_groups *groups,
                        GError **error) {
    tn_group_table **table = &w->op->groups.tables[w->thread];
    if (!*table)
        *table = tn_group_table_new(&w->op->keys, w->op->row_bytes, w->op->context->account);
    tn_group_cache **cache = &w->own->cache;
    if (!*cache && w->op->keys.n_fields == 1 && tn_type_suits_bitmap(w->op->keys.fields->type))
        *cache = tn_group_cache_new(*table, w->op->context->account);
    *groups = groups_of(w,
                        *cache ? tn_group_cache_find(*cache, keys, n_rows, error)
                               : tn_group_table_find(*table, keys, n_rows, error),
                        n_rows);
    return groups->rows != NULL;
}

static bool note_distinct(const work *w, state *s, const tn_batch *inputs, GError **error) {
    size_t n_keys = w->op->keys.n_fields;
    tn_group_table **table = &s->distinct_values.tables[w->thread];
    if (!*table)
        *table = tn_group_table_new(&s->distinct_keys, s->distinct_keys.n_words * sizeof(uint64_t),
                                    w->op->context->account);
    memcpy(w->own->keys, inputs->columns, n_keys * sizeof(tn_vector));
    w->own->keys[n_keys] = inputs->columns[s->input];
    return tn_group_table_find(*table, w->own->keys, inputs->n_rows, error) != NULL;
}

static bool update(const work *w, state *s, const tn_batch *inputs, tn_groups groups,
                   GError **error) {
    if (s->is_distinct)
        return note_distinct(w, s, inputs, error);
    const tn_vector *input = s->input == NO_INPUT ? NULL : &inputs->columns[s->input];
    if (w->op->plan->phase == TN_PHASE_FINAL)
        return tn_accumulator_add_partial(&s->accumulator, s->call, input, groups, error);
    return tn_accumulator_add(&s->accumulator, input, groups, error);
}

static bool consume(tn_operator *self, size_t thread, const tn_batch *batch, GError **error) {
    work w = start_work(self, thread);
    if (!w.own->evaluator)
        w.own->evaluator =
            tn_evaluator_new(w.op->inputs, w.op->context->node->children.items[0]->outputs);
    tn_batch inputs;
    tn_groups groups;
    if (!tn_evaluator_run(w.own->evaluator, batch, &inputs, error) ||
        !find_groups(&w, inputs.columns, batch->n_rows, &groups, error))
        return false;
    for (size_t i = 0; i < w.op->states.n; i++) {
        if (!update(&w, &w.op->states.items[i], &inputs, groups, error))
            return false;
    }
    return true;
}

static void make_spaces(const work *w) {
    tn_slot_list yields = w->op->base.yields;
    if (w->own->spaces)
        return;
    w->own->spaces = TN_NEW_ARRAY(w->own->arena, tn_vector, yields.n);
    w->own->outputs = TN_NEW_ARRAY(w->own->arena, tn_vector, yields.n);
    for (size_t i = 0; i < yields.n; i++)
        w->own->spaces[i] =
            tn_vector_new(w->own->arena, tn_plan_slot_type(w->op->context->plan, yields.items[i]),
                          w->op->keys.n_fields > 0 ? TN_BATCH_ROWS : 1);
}

static bool add_distinct(void *context, char *const *rows, size_t n_rows, GError **error) {
    const work *w = context;
    const tn_row_field *fields = w->distinct->distinct_keys.fields;
    size_t n_keys = w->op->keys.n_fields;
    for (size_t i = 0; i < n_keys; i++)
        w->own->keys[i] = tn_field_read(&fields[i], rows, n_rows, &w->own->spaces[i]);
    tn_vector values = tn_field_read(&fields[n_keys], rows, n_rows, &w->distinct_space);
    tn_groups groups;
    return tn_operator_check(w->op->context, error) &&
           find_groups(w, w->own->keys, n_rows, &groups, error) &&
           tn_accumulator_add(&w->distinct->accumulator, &values, groups, error);
}

static bool plan_round(tn_operator *self, size_t round, size_t *n_tasks, GError **error) {
    work w = start_work(self, 0);
    for (size_t i = 0; i < w.op->states.n; i++) {
        tn_group_tables *values = &w.op->states.items[i].distinct_values;
        for (size_t thread = 0; round > 0 && thread < values->n; thread++)
            g_clear_pointer(&values->tables[thread], tn_group_table_free);
        *n_tasks += tn_group_tables_count_shares(*values);
    }
    bool owes_row = w.op->keys.n_fields == 0 &&
                    (w.op->context->makes_lone_row || w.op->plan->phase == TN_PHASE_PARTIAL);
    tn_groups groups;
    return !owes_row || find_groups(&w, NULL, 1, &groups, error);
}

static bool merge_distinct(tn_operator *self, G_GNUC_UNUSED size_t round, size_t task,
                           size_t thread, GError **error) {
    work w = start_work(self, thread);
    make_spaces(&w);
    w.distinct = w.op->states.items;
    for (size_t n; task >= (n = tn_group_tables_count_shares(w.distinct->distinct_values));) {
        task -= n;
        w.distinct++;
    }
    g_autoptr(tn_arena) arena = tn_arena_new();
    w.distinct_space = tn_vector_new(arena, w.distinct->accumulator.type, TN_BATCH_ROWS);
    return tn_group_tables_merge(w.distinct->distinct_values, task,
                                 (tn_group_merger){.emit = add_distinct, .context = &w}, error);
}

static bool combine(void *context, char *const *copies, char *const *rows, size_t n_rows,
                    GError **error) {
    const work *w = context;
    for (size_t i = 0; i < w->op->states.n; i++) {
        if (!tn_accumulator_combine(&w->op->states.items[i].accumulator, copies,
                                    groups_of(w, rows, n_rows), error))
            return false;
    }
    return true;
}

static bool emit(void *context, char *const *rows, size_t n_rows, GError **error) {
    const work *w = context;
    const aggregator *op = w->op;
    tn_vector *output = w->own->outputs;
    memcpy(output, w->own->spaces, op->base.yields.n * sizeof *output);
    for (size_t i = 0; i < op->keys.n_fields; i++, output++)
        *output = tn_field_read(&op->keys.fields[i], rows, n_rows, output);
    bool is_partial = op->plan->phase == TN_PHASE_PARTIAL;
    for (size_t i = 0; i < op->plan->columns.n; i++) {
        const tn_aggregate_column *column = &op->plan->columns.items[i];
        if (!(is_partial ? tn_accumulator_write_partial : tn_accumulator_write)(
                &op->states.items[op->state_of_column[i]].accumulator, &column->call,
                groups_of(w, rows, n_rows), output, error))
            return false;
        output += is_partial ? column->states.n : 1;
    }
    tn_batch batch = {n_rows, op->base.yields.n, w->own->outputs};
    return w->next.accept(w->next.context, &batch, error);
}

static size_t count_morsels(tn_operator *self) {
    return tn_group_tables_count_shares(((aggregator *)self)->groups);
}

static bool produce(tn_operator *self, size_t morsel, size_t thread, tn_batch_sink next,
                    GError **error) {
    work w = start_work(self, thread);
    w.next = next;
    make_spaces(&w);
    return tn_group_tables_merge(w.op->groups, morsel, (tn_group_merger){combine, emit, &w}, error);
}

static void free_aggregator(tn_operator *self) {
    aggregator *op = (aggregator *)self;
    for (size_t thread = 0; thread < op->context->n_threads; thread++) {
        local *own = &op->locals[thread];
        for (size_t i = 0; i < op->states.n; i++) {
            if (op->states.items[i].is_distinct)
                tn_group_table_free(op->states.items[i].distinct_values.tables[thread]);
        }
        tn_group_cache_free(own->cache);
        tn_group_table_free(op->groups.tables[thread]);
        g_clear_pointer(&own->evaluator, tn_evaluator_free);
        g_clear_pointer(&own->arena, tn_arena_free);
        tn_pool_clear(&own->strings);
    }
}

static tn_group_tables new_tables(const tn_operator_context *context) {
    return (tn_group_tables){TN_NEW_ARRAY(context->arena, tn_group_table *, context->n_threads),
                             context->n_threads};
}

/* The group's keys, and then `extra` if there is one. */
static tn_key_layout lay_out_keys(const aggregator *op, const tn_expr *extra) {
    size_t n_keys = op->plan->keys.n, n_fields = n_keys + (extra != NULL);
    tn_row_field *fields = TN_NEW_ARRAY(op->context->arena, tn_row_field, n_fields);
    for (size_t i = 0; i < n_fields; i++)
        fields[i] =
            (tn_row_field){.type = (i < n_keys ? op->inputs.items[i] : extra)->type, .null_bit = 1};
    return tn_key_layout_of(fields, n_fields);
}

static void add_input_slots(aggregator *op, tn_slot_list slots) {
    for (size_t i = 0; i < slots.n; i++)
        TN_PUSH(op->context->arena, &op->inputs,
                tn_expr_column(op->context->arena, slots.items[i],
                               tn_plan_slot_type(op->context->plan, slots.items[i])));
}

static bool can_share(const state *a, const state *b) {
    return a->accumulator.kind == b->accumulator.kind && a->is_distinct == b->is_distinct &&
           a->call->args.n == b->call->args.n &&
           (a->call->args.n == 0 || tn_expr_equal(a->call->args.items[0], b->call->args.items[0]));
}

static size_t state_for(aggregator *op, const tn_aggregate_column *column) {
    const tn_aggregate_call *call = &column->call;
    state added = {.accumulator = tn_accumulator_for(call, op->row_bytes),
                   .call = call,
                   .input = op->inputs.n};
    tn_state_kind kind = added.accumulator.kind;
    added.is_distinct =
        call->distinct && call->args.n > 0 && kind != TN_STATE_MIN && kind != TN_STATE_MAX;
    g_assert(!added.is_distinct || op->plan->phase == TN_PHASE_ONLY);
    for (size_t i = 0; op->plan->phase != TN_PHASE_FINAL && i < op->states.n; i++) {
        if (can_share(&op->states.items[i], &added))
            return i;
    }
    if (op->plan->phase == TN_PHASE_FINAL)
        add_input_slots(op, column->states);
    else if (call->args.n > 0)
        TN_PUSH(op->context->arena, &op->inputs, call->args.items[0]);
    else
        added.input = NO_INPUT;
    if (added.is_distinct) {
        added.distinct_keys = lay_out_keys(op, call->args.items[0]);
        added.distinct_values = new_tables(op->context);
    }
    op->row_bytes += tn_accumulator_bytes(&added.accumulator);
    TN_PUSH(op->context->arena, &op->states, added);
    return op->states.n - 1;
}

tn_operator *tn_aggregate_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {.consume = consume,
                                                .plan_round = plan_round,
                                                .run_task = merge_distinct,
                                                .count_morsels = count_morsels,
                                                .produce = produce,
                                                .free = free_aggregator};
    tn_arena *arena = context->arena;
    aggregator *op = TN_NEW(arena, aggregator);
    op->base =
        (tn_operator){.methods = &methods, .yields = tn_node_yielded_slots(arena, context->node)};
    op->context = context;
    op->plan = &context->node->aggregate;
    add_input_slots(op, op->plan->keys);
    op->keys = lay_out_keys(op, NULL);
    op->row_bytes = op->keys.n_words * sizeof(uint64_t);
    op->state_of_column = TN_NEW_ARRAY(arena, size_t, op->plan->columns.n);
    for (size_t i = 0; i < op->plan->columns.n; i++)
        op->state_of_column[i] = state_for(op, &op->plan->columns.items[i]);
    op->groups = new_tables(context);
    op->locals = TN_NEW_ARRAY(arena, local, context->n_threads);
    return &op->base;
}
