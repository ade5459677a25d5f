/* Turns the pairs that a join's tables find into its rows. */
#include "engine/operators/join_internal.h"

/* What is known of a probe row. It only ever rises. */
typedef enum { MARK_FALSE, MARK_UNKNOWN, MARK_TRUE } mark;

typedef struct {
    const tn_join_view *view;
    tn_vector *spaces, *nulls, *columns; /* the first two are made on first use */
} view_buffer;

struct tn_join_prober {
    const tn_join_operator *op;
    tn_arena *arena;
    tn_evaluator *keys, *test;
    tn_filter *conditions;
    view_buffer output, condition_inputs, test_inputs;

    /* Of the call in progress. */
    const tn_batch *batch;
    const tn_join_table *table;
    tn_batch_sink next;

    tn_join_walk walk;
    tn_join_pairs pairs;
    uint8_t marks[TN_BATCH_ROWS], skipped[TN_BATCH_ROWS];
    tn_row selected[TN_BATCH_ROWS];
};

static view_buffer buffer_for(tn_arena *arena, const tn_join_view *view) {
    size_t n = view->slots.n;
    return (view_buffer){view, TN_NEW_ARRAY(arena, tn_vector, n), TN_NEW_ARRAY(arena, tn_vector, n),
                         TN_NEW_ARRAY(arena, tn_vector, n)};
}

static tn_join_prober *prober_for(tn_join_operator *op, size_t thread) {
    if (op->probers[thread])
        return op->probers[thread];
    tn_arena *arena = tn_arena_new();
    tn_join_prober *p = op->probers[thread] = TN_NEW(arena, tn_join_prober);
    p->op = op;
    p->arena = arena;
    p->keys = tn_evaluator_new(op->probe_keys, op->context->node->children.items[0]->outputs);
    if (op->test)
        p->test = tn_evaluator_new(TN_EXPRS(op->test), op->test_inputs.slots);
    if (op->conditions.n > 0)
        p->conditions = tn_filter_new(op->conditions, op->condition_inputs.slots);
    p->output = buffer_for(arena, &op->output);
    p->condition_inputs = buffer_for(arena, &op->condition_inputs);
    p->test_inputs = buffer_for(arena, &op->test_inputs);
    const tn_join_table *widest = op->tables[TN_TABLE_MAIN];
    p->walk.packed =
        tn_arena_alloc(arena, widest->bitmap.words ? 1 : TN_BATCH_ROWS, widest->next_offset + 1);
    return p;
}

void tn_join_prober_free(tn_join_prober *prober) {
    g_clear_pointer(&prober->keys, tn_evaluator_free);
    g_clear_pointer(&prober->test, tn_evaluator_free);
    g_clear_pointer(&prober->conditions, tn_filter_free);
    tn_arena_free(prober->arena);
}

static const tn_vector *space_for(tn_join_prober *p, view_buffer *buffer, size_t column) {
    if (!buffer->spaces[column].data)
        buffer->spaces[column] =
            tn_vector_new(p->arena, buffer->view->sources[column].type, TN_BATCH_ROWS);
    return &buffer->spaces[column];
}

static tn_vector nulls_for(tn_join_prober *p, view_buffer *buffer, size_t column) {
    if (!buffer->nulls[column].data)
        buffer->nulls[column] = tn_null_vector(p->arena, buffer->view->sources[column].type);
    return buffer->nulls[column];
}

static tn_vector read_marks(const tn_join_prober *p, size_t n_rows, tn_vector space) {
    for (size_t i = 0; i < n_rows; i++) {
        space.u8[i] = p->marks[i] == MARK_TRUE;
        space.nulls[i] = p->marks[i] == MARK_UNKNOWN;
    }
    return space;
}

static bool is_identity(const tn_row *rows, size_t n_rows) {
    tn_row difference = 0;
    for (tn_row i = 0; i < n_rows; i++)
        difference |= rows[i] ^ i;
    return difference == 0;
}

/* A side without rows gives NULLs. */
static tn_batch fill(tn_join_prober *p, view_buffer *buffer, const tn_row *probe,
                     char *const *build, size_t n_rows) {
    bool is_in_place = probe && is_identity(probe, n_rows);
    for (size_t i = 0; i < buffer->view->slots.n; i++) {
        const tn_join_source *source = &buffer->view->sources[i];
        tn_vector *column = &buffer->columns[i];
        if (source->from == TN_FROM_MARK)
            *column = read_marks(p, n_rows, *space_for(p, buffer, i));
        else if (source->from == TN_FROM_PROBE ? !probe : !build)
            *column = nulls_for(p, buffer, i);
        else if (source->from == TN_FROM_BUILD)
            *column = tn_field_read(&p->table->fields[source->column], build, n_rows,
                                    space_for(p, buffer, i));
        else if (is_in_place)
            *column = p->batch->columns[source->column];
        else
            *column = tn_vector_gather(&p->batch->columns[source->column], probe, n_rows,
                                       space_for(p, buffer, i));
    }
    return (tn_batch){n_rows, buffer->view->slots.n, buffer->columns};
}

static bool emit(tn_join_prober *p, const tn_row *probe, char *const *build, size_t n_rows,
                 GError **error) {
    if (n_rows == 0)
        return true;
    tn_batch batch = fill(p, &p->output, probe, build, n_rows);
    return p->next.accept(p->next.context, &batch, error);
}

static bool apply_conditions(tn_join_prober *p, GError **error) {
    tn_join_pairs *pairs = &p->pairs;
    tn_batch inputs = fill(p, &p->condition_inputs, pairs->probe, pairs->build, pairs->n);
    if (!tn_filter_select(p->conditions, &inputs, p->selected, &pairs->n, error))
        return false;
    for (size_t i = 0, n = pairs->n; i < n; i++) {
        pairs->probe[i] = pairs->probe[p->selected[i]];
        pairs->build[i] = pairs->build[p->selected[i]];
    }
    return true;
}

static bool apply_test(tn_join_prober *p, GError **error) {
    const tn_join_pairs *pairs = &p->pairs;
    tn_batch inputs = fill(p, &p->test_inputs, pairs->probe, pairs->build, pairs->n), output;
    if (!tn_evaluator_run(p->test, &inputs, &output, error))
        return false;
    const tn_vector *test = &output.columns[0];
    for (size_t i = 0; i < pairs->n; i++) {
        uint8_t found = test->nulls && test->nulls[i] ? MARK_UNKNOWN
                        : test->u8[i]                 ? MARK_TRUE
                                                      : MARK_FALSE;
        p->marks[pairs->probe[i]] = MAX(p->marks[pairs->probe[i]], found);
    }
    return true;
}

/* Without conditions, whoever matched a build row goes on to match the rest of its chain, so a
 * semi join's probe row that comes second may stop. */
static void note_build_matches(tn_join_prober *p) {
    bool may_stop = !tn_join_outputs_left(p->op->kind) && !p->conditions;
    for (size_t i = 0; i < p->pairs.n; i++) {
        atomic_bool *matched = tn_join_row_matched(p->table, p->pairs.build[i]);
        if (!atomic_load_explicit(matched, memory_order_relaxed))
            atomic_store_explicit(matched, true, memory_order_relaxed);
        else if (may_stop)
            p->marks[p->pairs.probe[i]] = MARK_TRUE;
    }
}

static void stop_settled_rows(tn_join_prober *p, mark settled) {
    tn_join_pairs *at = &p->walk.at;
    size_t n_left = 0;
    for (size_t i = 0, n = at->n; i < n; i++) {
        tn_row row = at->probe[i];
        at->probe[n_left] = row;
        at->build[n_left] = at->build[i];
        n_left += p->marks[row] < settled;
    }
    at->n = n_left;
}

static bool emits_pairs(tn_join_kind kind) {
    return tn_join_outputs_left(kind) && tn_join_outputs_right(kind);
}

static bool use_pairs(tn_join_prober *p, mark found, GError **error) {
    tn_join_kind kind = p->op->kind;
    tn_join_pairs *pairs = &p->pairs;
    if (!tn_operator_check(p->op->context, error) ||
        (pairs->n > 0 && p->conditions && !apply_conditions(p, error)) ||
        (pairs->n > 0 && p->test && !apply_test(p, error)))
        return false;
    size_t n_pairs = pairs->n;
    if (!p->test && tn_join_outputs_left(kind) && kind != TN_JOIN_INNER) {
        for (size_t i = 0; i < n_pairs; i++)
            p->marks[pairs->probe[i]] = (uint8_t)found;
    }
    if (tn_join_drains_build(kind))
        note_build_matches(p);
    pairs->n = 0;
    if (emits_pairs(kind))
        return emit(p, pairs->probe, pairs->build, n_pairs, error);
    stop_settled_rows(p, found);
    return true;
}

static bool match(tn_join_prober *p, tn_join_table_role role, const tn_vector *keys,
                  const uint8_t *skipped, GError **error) {
    mark found = role == TN_TABLE_MAIN ? MARK_TRUE : MARK_UNKNOWN;
    bool settles_at_once = !emits_pairs(p->op->kind) && !p->conditions && !p->test;
    p->table = p->op->tables[role];
    p->pairs.n = 0;
    tn_join_walk_start(&p->walk, p->table, keys, p->batch->n_rows, skipped);
    while (p->walk.at.n > 0) {
        tn_join_walk_step(&p->walk, p->table, &p->pairs);
        bool is_due =
            settles_at_once || p->walk.at.n == 0 || p->pairs.n + p->walk.at.n > TN_BATCH_ROWS;
        if (is_due && !use_pairs(p, found, error))
            return false;
    }
    return true;
}

static bool match_unknowns(tn_join_prober *p, const tn_batch *keys, GError **error) {
    if (!match(p, TN_TABLE_NULL_TESTS, keys->columns, p->marks, error))
        return false;
    const uint8_t *nulls = keys->columns[keys->n_columns - 1].nulls;
    if (!nulls)
        return true;
    for (size_t i = 0; i < keys->n_rows; i++)
        p->skipped[i] = !nulls[i] || p->marks[i] != MARK_FALSE;
    return match(p, TN_TABLE_ALL, keys->columns, p->skipped, error);
}

static bool emit_marked(tn_join_prober *p, mark lowest, mark highest, GError **error) {
    size_t n_rows = 0;
    for (size_t i = 0, n = p->batch->n_rows; i < n; i++) {
        p->selected[n_rows] = (tn_row)i;
        n_rows += (p->marks[i] >= lowest) & (p->marks[i] <= highest);
    }
    return emit(p, p->selected, NULL, n_rows, error);
}

bool tn_join_probe(tn_operator *self, size_t thread, G_GNUC_UNUSED size_t child,
                   const tn_batch *batch, tn_batch_sink next, GError **error) {
    tn_join_prober *p = prober_for((tn_join_operator *)self, thread);
    p->batch = batch;
    p->next = next;
    memset(p->marks, MARK_FALSE, batch->n_rows);
    tn_batch keys;
    if (!tn_evaluator_run(p->keys, batch, &keys, error) ||
        !match(p, TN_TABLE_MAIN, keys.columns, NULL, error) ||
        (p->op->n_tables > 1 && !match_unknowns(p, &keys, error)))
        return false;
    switch (p->op->kind) {
    case TN_JOIN_LEFT:
    case TN_JOIN_FULL:
    case TN_JOIN_LEFT_ANTI:
    case TN_JOIN_NULL_AWARE_ANTI:
        return emit_marked(p, MARK_FALSE, MARK_FALSE, error);
    case TN_JOIN_LEFT_SEMI:
        return emit_marked(p, MARK_TRUE, MARK_TRUE, error);
    case TN_JOIN_MARK:
        return emit_marked(p, MARK_FALSE, MARK_TRUE, error);
    default:
        return true;
    }
}

bool tn_join_drain(tn_operator *self, size_t morsel, size_t thread, tn_batch_sink next,
                   GError **error) {
    tn_join_prober *p = prober_for((tn_join_operator *)self, thread);
    p->next = next;
    p->table = p->op->tables[TN_TABLE_MAIN];
    bool wants_matched = p->op->kind == TN_JOIN_RIGHT_SEMI;
    char **rows = p->pairs.build;
    size_t n_blocks, n_rows = 0;
    const tn_row_block *blocks = tn_join_table_share(p->table, morsel, &n_blocks);
    for (size_t b = 0; b < n_blocks; b++) {
        if (n_rows + blocks[b].n > TN_BATCH_ROWS) {
            if (!emit(p, NULL, rows, n_rows, error))
                return false;
            n_rows = 0;
        }
        for (size_t i = 0; i < blocks[b].n; i++) {
            char *row = rows[n_rows] = tn_row_at(blocks[b], i);
            n_rows += atomic_load_explicit(tn_join_row_matched(p->table, row),
                                           memory_order_relaxed) == wants_matched;
        }
    }
    return emit(p, NULL, rows, n_rows, error);
}
