/* Reads a block's input down to its join keys. */
#include "bench/truth/counter.h"
#include "vector/evaluator.h"

enum { MOST_RESERVED_ROWS = 1 << 20 };

typedef struct {
    tn_block_counter *counter;
    tn_factor *factor;
    tn_key_use_list uses;
    size_t capacity;
    /* For a scan. A key that is a bare column has a position; the others are evaluated. */
    tn_filter *filter;
    ptrdiff_t *positions;
    tn_evaluator *evaluator;
    tn_vector *spaces, *gathered;
} loader;

static void reserve(loader *load, size_t n_rows) {
    if (load->factor->n_rows + n_rows <= load->capacity)
        return;
    load->capacity = MAX(2 * load->capacity, load->factor->n_rows + n_rows);
    for (uint64_t rest = load->factor->keys; rest; rest &= rest - 1) {
        uint32_t **ids = &load->factor->ids[tn_bitset_first(rest)];
        *ids = g_renew(uint32_t, *ids, load->capacity);
    }
}

/* A key's uses are next to each other, so any but the first is compared with what is there. */
static void add_ids(loader *load, size_t use, const tn_vector *vector, const tn_row *rows,
                    size_t n_rows) {
    size_t key = load->uses.items[use].key;
    uint32_t *ids = load->factor->ids[key] + load->factor->n_rows, others[TN_BATCH_ROWS];
    bool is_first = use == 0 || load->uses.items[use - 1].key != key;
    tn_key_ids_of_rows(&load->counter->keys[key], vector, rows, n_rows, is_first ? ids : others);
    for (size_t i = 0; !is_first && i < n_rows; i++)
        ids[i] = ids[i] == others[i] ? ids[i] : 0;
}

static bool accept_keys(void *context, const tn_batch *batch, G_GNUC_UNUSED GError **error) {
    loader *load = context;
    reserve(load, batch->n_rows);
    for (size_t i = 0; batch->n_rows > 0 && i < load->uses.n; i++)
        add_ids(load, i, &batch->columns[i], NULL, batch->n_rows);
    load->factor->n_rows += batch->n_rows;
    return true;
}

static bool accept_rows(void *context, const tn_batch *batch, GError **error) {
    loader *load = context;
    tn_row rows[TN_BATCH_ROWS];
    size_t n_rows = batch->n_rows;
    if (load->filter && !tn_filter_select(load->filter, batch, rows, &n_rows, error))
        return false;
    const tn_row *selection = n_rows < batch->n_rows ? rows : NULL;
    if (n_rows == 0)
        return true;
    if (load->evaluator) {
        for (size_t i = 0; i < batch->n_columns; i++)
            load->gathered[i] =
                selection ? tn_vector_gather(&batch->columns[i], rows, n_rows, &load->spaces[i])
                          : batch->columns[i];
        tn_batch keys, kept = {n_rows, batch->n_columns, load->gathered};
        return tn_evaluator_run(load->evaluator, &kept, &keys, error) &&
               accept_keys(load, &keys, error);
    }
    reserve(load, n_rows);
    for (size_t i = 0; i < load->uses.n; i++)
        add_ids(load, i, &batch->columns[load->positions[i]], selection, n_rows);
    load->factor->n_rows += n_rows;
    return true;
}

static bool load_scan(loader *load, size_t input, tn_expr_list values, GError **error) {
    const tn_join_block *block = load->counter->block;
    tn_arena *arena = load->counter->arena;
    const tn_node *node = tn_join_block_scan(block, input);
    tn_expr_list filters = tn_estimation_filters(block->estimation, node);
    tn_slot_list slots = {0};
    bool are_bare = true;
    load->positions = TN_NEW_ARRAY(arena, ptrdiff_t, values.n);
    for (size_t i = 0; i < values.n; i++) {
        values.items[i] = tn_join_block_over_scan(block, input, values.items[i]);
        tn_expr_add_slots(arena, values.items[i], &slots);
        are_bare &= values.items[i]->kind == TN_EXPR_COLUMN;
        load->positions[i] = are_bare ? tn_slot_find(slots, values.items[i]->slot) : -1;
    }
    for (size_t i = 0; i < filters.n; i++)
        tn_expr_add_slots(arena, filters.items[i], &slots);

    /* Untouched memory costs nothing, while growing an array copies it. */
    if (node->scan.table->statistics)
        reserve(load, (size_t)MIN(node->scan.table->statistics->rows, MOST_RESERVED_ROWS));
    tn_index_list columns = {0};
    load->spaces = TN_NEW_ARRAY(arena, tn_vector, slots.n);
    load->gathered = TN_NEW_ARRAY(arena, tn_vector, slots.n);
    for (size_t i = 0; i < slots.n; i++) {
        size_t column = node->scan.columns.items[tn_slot_find(node->scan.slots, slots.items[i])];
        TN_PUSH(arena, &columns, column);
        if (!are_bare)
            load->spaces[i] =
                tn_vector_new(arena, node->scan.table->columns.items[column].type, TN_BATCH_ROWS);
    }
    g_autoptr(tn_filter) filter = filters.n > 0 ? tn_filter_new(filters, slots) : NULL;
    g_autoptr(tn_evaluator) evaluator = are_bare ? NULL : tn_evaluator_new(values, slots);
    load->filter = filter;
    load->evaluator = evaluator;
    return tn_table_cache_scan(load->counter->truth->tables, node->scan.table, columns,
                               (tn_batch_sink){accept_rows, load}, error);
}

bool tn_block_counter_load(tn_block_counter *counter, size_t input, GError **error) {
    const tn_join_block *block = counter->block;
    loader load = {counter, &counter->factors[input], .uses = counter->uses[input]};
    load.factor->n_rows = 0;
    tn_expr_list values = {0};
    for (size_t i = 0; i < load.uses.n; i++)
        TN_PUSH(counter->arena, &values, load.uses.items[i].value);
    if (tn_join_block_scan(block, input))
        return load_scan(&load, input, values, error);
    const char *sql =
        tn_estimation_columns_sql(block->estimation, block->inputs.items[input], values);
    return tn_block_counter_run(counter, sql, (tn_batch_sink){accept_keys, &load}, error);
}
