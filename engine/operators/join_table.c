#include "engine/operators/join_table.h"

enum { ROWS_PER_SHARE = 16 * TN_BATCH_ROWS, CACHE_LINE_BYTES = 64 };

struct tn_join_part {
    tn_pool pool;
    GArray *blocks;
    size_t n_rows, n_keyed_rows;
    int64_t min, max;
    bool *column_has_nulls;
    char apart[CACHE_LINE_BYTES]; /* from the next thread's part */
};

static bool may_be_dense(const tn_join_table *table) {
    const tn_row_field *key = table->keys.fields;
    return table->keys.n_fields == 1 && !key->null_bit && tn_type_suits_bitmap(key->type);
}

static void lay_out_columns(tn_join_table *table) {
    tn_arena *arena = table->context->arena;
    TN_LIST(tn_row_field) own = {0};
    for (size_t i = 0; i < table->columns.n; i++) {
        if (table->columns.items[i].same_as_key == TN_NOT_A_KEY)
            TN_PUSH(arena, &own,
                    (tn_row_field){.type = table->columns.items[i].type, .null_bit = 1});
    }
    bool drains = tn_join_drains_build(table->context->node->join.kind);
    if (drains)
        TN_PUSH(arena, &own, (tn_row_field){.type = TN_TYPE(BOOLEAN)});
    size_t strings_offset;
    table->row_bytes =
        tn_fields_place(own.items, own.n, table->next_offset + sizeof(char *), &strings_offset);
    table->matched_offset = drains ? own.items[own.n - 1].offset : 0;
    table->fields = TN_NEW_ARRAY(arena, tn_row_field, table->columns.n);
    for (size_t i = 0, n_own = 0; i < table->columns.n; i++) {
        size_t key = table->columns.items[i].same_as_key;
        table->fields[i] = key == TN_NOT_A_KEY ? own.items[n_own++] : table->keys.fields[key];
    }
}

tn_join_table *tn_join_table_new(const tn_operator_context *context, tn_join_key_list keys,
                                 tn_join_column_list columns, bool needs_rows) {
    tn_arena *arena = context->arena;
    tn_row_field *key_fields = TN_NEW_ARRAY(arena, tn_row_field, keys.n);
    for (size_t i = 0; i < keys.n; i++)
        key_fields[i] = (tn_row_field){.type = keys.items[i].right->type,
                                       .null_bit = keys.items[i].nulls_match};
    tn_join_table *table = TN_NEW(arena, tn_join_table);
    table->context = context;
    table->keys = tn_key_layout_of(key_fields, keys.n);
    table->columns = columns;
    table->next_offset = table->keys.n_words * sizeof(uint64_t);
    table->needs_rows = needs_rows;
    lay_out_columns(table);
    table->blocks = g_array_new(FALSE, FALSE, sizeof(tn_row_block));
    table->parts = TN_NEW_ARRAY(arena, tn_join_part, context->n_threads);
    for (size_t i = 0; i < context->n_threads; i++)
        table->parts[i] = (tn_join_part){.pool.account = context->account,
                                         .min = INT64_MAX,
                                         .max = INT64_MIN,
                                         .column_has_nulls = TN_NEW_ARRAY(arena, bool, columns.n)};
    return table;
}

void tn_join_table_clear(tn_join_table *table) {
    for (size_t i = 0; i < table->context->n_threads; i++) {
        tn_pool_clear(&table->parts[i].pool);
        g_clear_pointer(&table->parts[i].blocks, g_array_unref);
    }
    g_array_unref(table->blocks);
    tn_account_free(table->context->account, table->bitmap.words);
    tn_account_free(table->context->account, table->ranks);
    tn_account_free(table->context->account, (void *)table->heads);
}

/* Returns how many rows can match. The others point at themselves. */
static size_t set_aside_null_keys(const tn_join_table *table, const tn_vector *keys,
                                  tn_row_block rows) {
    size_t n_keyed = rows.n;
    for (size_t key = 0; key < table->keys.n_fields; key++) {
        if (!keys[key].nulls || table->keys.fields[key].null_bit)
            continue;
        for (size_t i = 0; i < rows.n; i++) {
            char *row = tn_row_at(rows, i);
            if (keys[key].nulls[i] && tn_join_row_has_key(table, row)) {
                *tn_join_row_next(table, row) = row;
                n_keyed--;
            }
        }
    }
    return n_keyed;
}

TN_SIMD static void widen_bounds(tn_join_part *part, const tn_vector keys, size_t n_rows) {
    const bool is_wide = tn_type_storage(keys.type) == TN_STORAGE_I64;
    int64_t min = part->min, max = part->max;
    for (size_t i = 0; i < n_rows; i++) {
        if (keys.nulls && keys.nulls[i])
            continue;
        int64_t key = is_wide ? keys.i64[i] : keys.i32[i];
        min = MIN(min, key);
        max = MAX(max, key);
    }
    part->min = min;
    part->max = max;
}

static bool write_rows(const tn_join_table *table, tn_join_part *part, const tn_vector *keys,
                       const tn_batch *batch, tn_row_block rows, GError **error) {
    tn_keys_write(&table->keys, keys, rows);
    for (size_t i = 0; i < table->keys.n_fields; i++) {
        if (!tn_field_keep_strings(&table->keys.fields[i], rows, &part->pool, error))
            return false;
    }
    for (size_t i = 0; i < table->columns.n; i++) {
        const tn_vector *column = &batch->columns[table->columns.items[i].input];
        if (column->nulls && !part->column_has_nulls[i] && memchr(column->nulls, 1, rows.n))
            part->column_has_nulls[i] = true;
        if (table->columns.items[i].same_as_key != TN_NOT_A_KEY)
            continue;
        tn_field_write(&table->fields[i], column, rows);
        if (!tn_field_keep_strings(&table->fields[i], rows, &part->pool, error))
            return false;
    }
    return true;
}

/* Small batches often lie back to back, and then make one block. */
static void add_block(tn_join_part *part, tn_row_block rows) {
    if (!part->blocks)
        part->blocks = g_array_new(FALSE, FALSE, sizeof(tn_row_block));
    tn_row_block *last = part->blocks->len
                             ? &g_array_index(part->blocks, tn_row_block, part->blocks->len - 1)
                             : NULL;
    if (last && tn_row_at(*last, last->n) == rows.first && last->n + rows.n <= TN_BATCH_ROWS)
        last->n += rows.n;
    else
        g_array_append_val(part->blocks, rows);
}

bool tn_join_table_add(tn_join_table *table, size_t thread, const tn_vector *keys,
                       const tn_batch *batch, GError **error) {
    tn_join_part *part = &table->parts[thread];
    tn_row_block rows = {tn_pool_alloc(&part->pool, batch->n_rows * table->row_bytes, error),
                         batch->n_rows, table->row_bytes};
    if (!rows.first || !write_rows(table, part, keys, batch, rows, error))
        return false;
    add_block(part, rows);
    part->n_rows += rows.n;
    part->n_keyed_rows += set_aside_null_keys(table, keys, rows);
    if (may_be_dense(table))
        widen_bounds(part, keys[0], rows.n);
    return true;
}

size_t tn_join_table_count_shares(const tn_join_table *table) {
    return (table->n_rows + ROWS_PER_SHARE - 1) / ROWS_PER_SHARE;
}

const tn_row_block *tn_join_table_share(const tn_join_table *table, size_t share,
                                        size_t *n_blocks) {
    size_t n_shares = tn_join_table_count_shares(table);
    size_t first = table->blocks->len * share / n_shares;
    *n_blocks = table->blocks->len * (share + 1) / n_shares - first;
    return &g_array_index(table->blocks, tn_row_block, first);
}

static void forget_unused_null_bits(tn_join_table *table) {
    for (size_t i = 0; i < table->columns.n; i++) {
        bool has_nulls = false;
        for (size_t thread = 0; thread < table->context->n_threads; thread++)
            has_nulls |= table->parts[thread].column_has_nulls[i];
        if (!has_nulls)
            table->fields[i].null_bit = 0;
    }
}

static bool open_heads(tn_join_table *table, size_t n_heads, GError **error) {
    table->heads = tn_account_alloc(table->context->account, n_heads, sizeof(uint64_t), error);
    return table->heads != NULL;
}

static bool open_index(tn_join_table *table, GError **error) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < table->context->n_threads; i++) {
        const tn_join_part *part = &table->parts[i];
        if (part->blocks)
            g_array_append_vals(table->blocks, part->blocks->data, part->blocks->len);
        table->n_rows += part->n_rows;
        table->n_keyed_rows += part->n_keyed_rows;
        min = MIN(min, part->min);
        max = MAX(max, part->max);
    }
    forget_unused_null_bits(table);
    if (min <= max && tn_key_bitmap_is_compact(min, max, table->n_keyed_rows))
        return tn_key_bitmap_open(&table->bitmap, min, max, table->context->account, error);
    size_t n_wanted = table->keys.n_fields > 0 ? table->n_keyed_rows * 3 / 2 : 0;
    table->mask = tn_power_of_two_above(n_wanted) - 1;
    return open_heads(table, table->mask + 1, error);
}

TN_SIMD static size_t count_ranks(const tn_key_bitmap *bitmap, uint32_t *restrict ranks) {
    size_t n_keys = 0, n_words = tn_key_bitmap_words(bitmap);
    for (size_t i = 0; i < n_words; i++) {
        ranks[i] = (uint32_t)n_keys;
        n_keys += (size_t)__builtin_popcountll(bitmap->words[i]);
    }
    return n_keys;
}

static bool open_ranks(tn_join_table *table, GError **error) {
    table->ranks = tn_account_alloc(table->context->account, tn_key_bitmap_words(&table->bitmap),
                                    sizeof(uint32_t), error);
    if (!table->ranks)
        return false;
    size_t n_keys = count_ranks(&table->bitmap, table->ranks);
    table->is_unique = n_keys == table->n_keyed_rows;
    return open_heads(table, n_keys, error);
}

bool tn_join_table_plan_round(tn_join_table *table, size_t round, size_t *n_tasks, GError **error) {
    bool links_by_rank = round == 1 && table->bitmap.words && table->needs_rows;
    if ((round == 0 && !open_index(table, error)) || (links_by_rank && !open_ranks(table, error)))
        return false;
    *n_tasks = round == 0 || links_by_rank ? tn_join_table_count_shares(table) : 0;
    return true;
}

static inline int64_t integer_key(const char *row, bool is_wide) {
    return is_wide ? *(const int64_t *)row : *(const int32_t *)row;
}

static inline void set_bits(const tn_key_bitmap *bitmap, size_t word, uint64_t bits) {
    _Atomic uint64_t *to = (_Atomic uint64_t *)&bitmap->words[word];
    if (bits & ~atomic_load_explicit(to, memory_order_relaxed))
        atomic_fetch_or_explicit(to, bits, memory_order_relaxed);
}

/* Clustered keys share a word, and so one atomic write. */
static void mark_keys(const tn_join_table table, tn_row_block rows) {
    const bool is_wide = tn_type_storage(table.keys.fields->type) == TN_STORAGE_I64;
    uint64_t word = 0, bits = 0;
    for (size_t i = 0; i < rows.n; i++) {
        char *row = tn_row_at(rows, i);
        if (!tn_join_row_has_key(&table, row))
            continue;
        uint64_t bit = tn_key_bitmap_bit(&table.bitmap, integer_key(row, is_wide));
        if (bit / 64 != word) {
            set_bits(&table.bitmap, word, bits);
            word = bit / 64;
            bits = 0;
        }
        bits |= UINT64_C(1) << bit % 64;
    }
    set_bits(&table.bitmap, word, bits);
}

TN_SIMD static void link_by_rank(const tn_join_table table, tn_row_block rows) {
    const bool is_wide = tn_type_storage(table.keys.fields->type) == TN_STORAGE_I64;
    for (size_t i = 0; i < rows.n; i++) {
        char *row = tn_row_at(rows, i);
        if (!tn_join_row_has_key(&table, row))
            continue;
        _Atomic uint64_t *head =
            &table.heads[tn_join_table_rank(&table, integer_key(row, is_wide))];
        if (table.is_unique)
            atomic_store_explicit(head, (uintptr_t)row, memory_order_relaxed);
        else
            *tn_join_row_next(&table, row) =
                tn_entry_row(atomic_exchange_explicit(head, (uintptr_t)row, memory_order_relaxed));
    }
}

static void link_by_hash(const tn_join_table table, tn_row_block rows) {
    uint64_t hashes[TN_BATCH_ROWS + TN_PREFETCH_DISTANCE];
    tn_keys_hash(&table.keys, rows, hashes);
    memset(hashes + rows.n, 0, TN_PREFETCH_DISTANCE * sizeof *hashes);
    for (size_t i = 0; i < rows.n; i++) {
        __builtin_prefetch((void *)&table.heads[hashes[i + TN_PREFETCH_DISTANCE] & table.mask], 1);
        char *row = tn_row_at(rows, i);
        if (!tn_join_row_has_key(&table, row))
            continue;
        _Atomic uint64_t *head = &table.heads[hashes[i] & table.mask];
        uint64_t old = atomic_load_explicit(head, memory_order_relaxed);
        while (!atomic_compare_exchange_weak_explicit(
            head, &old, (uintptr_t)row | (old & ~TN_ADDRESS_MASK) | tn_join_tag(hashes[i]),
            memory_order_relaxed, memory_order_relaxed)) {
        }
        *tn_join_row_next(&table, row) = tn_entry_row(old);
    }
}

void tn_join_table_run_task(tn_join_table *table, size_t round, size_t task) {
    size_t n_blocks;
    const tn_row_block *blocks = tn_join_table_share(table, task, &n_blocks);
    for (size_t i = 0; i < n_blocks; i++) {
        if (!table->bitmap.words)
            link_by_hash(*table, blocks[i]);
        else if (round == 0)
            mark_keys(*table, blocks[i]);
        else
            link_by_rank(*table, blocks[i]);
    }
}
