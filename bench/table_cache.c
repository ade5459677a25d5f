#include "bench/table_cache.h"

#include "engine/lake/scanner.h"
#include "model/catalog/statistics.h"

static const double MAX_BYTES = 512e6;

typedef struct {
    bool is_loaded;
    GByteArray *values, *nulls; /* no nulls until a batch has some */
} cached_column;

typedef struct {
    size_t n_rows, n_columns;
    bool is_counted;
    cached_column *columns;
    tn_arena *texts;
} cached_table;

struct tn_table_cache {
    tn_lake_io *io;
    GHashTable *tables; /* tn_table to cached_table */
    double bytes;
};

static void clear_column(cached_column *column) {
    g_clear_pointer(&column->values, g_byte_array_unref);
    g_clear_pointer(&column->nulls, g_byte_array_unref);
}

static void free_table(void *data) {
    cached_table *table = data;
    for (size_t i = 0; i < table->n_columns; i++)
        clear_column(&table->columns[i]);
    tn_arena_free(table->texts);
    g_free(table->columns);
    g_free(table);
}

tn_table_cache *tn_table_cache_new(tn_lake_io *io) {
    tn_table_cache *cache = g_new0(tn_table_cache, 1);
    cache->io = io;
    cache->tables = g_hash_table_new_full(NULL, NULL, NULL, free_table);
    return cache;
}

void tn_table_cache_free(tn_table_cache *cache) {
    if (cache)
        g_hash_table_unref(cache->tables);
    g_free(cache);
}

static bool scan_lake(tn_lake_io *io, const tn_table *table, tn_index_list columns,
                      tn_batch_sink sink, GError **error) {
    g_autofree tn_slot *slots = g_new(tn_slot, columns.n);
    for (size_t i = 0; i < columns.n; i++)
        slots[i] = (tn_slot)(i + 1);
    tn_slot_list all = {.items = slots, .n = columns.n};
    tn_scan_setup setup = {.request = {table, columns, .slots = all}, .outputs = all};
    return tn_scan_table(io, &setup, sink, NULL, error);
}

typedef struct {
    cached_table *table;
    tn_index_list columns;
    size_t n_rows;
    double bytes, free_bytes;
} loader;

static void append_vector(loader *load, cached_column *column, const tn_vector *vector, size_t n) {
    size_t start = column->values->len, bytes = n * tn_type_bytes(vector->type);
    g_byte_array_append(column->values, vector->data, (guint)bytes);
    load->bytes += (double)(bytes + n);
    if (vector->nulls && !column->nulls)
        column->nulls = g_byte_array_new_take(g_malloc0(load->n_rows), load->n_rows);
    if (column->nulls)
        g_byte_array_append(column->nulls,
                            vector->nulls ? vector->nulls : (const uint8_t[TN_BATCH_ROWS]){0},
                            (guint)n);
    tn_string *strings = (tn_string *)(column->values->data + start);
    for (size_t i = 0; tn_type_storage(vector->type) == TN_STORAGE_STRING && i < n; i++) {
        if (strings[i].length <= TN_STRING_INLINE_BYTES)
            continue;
        strings[i].pointer =
            tn_arena_strndup(load->table->texts, strings[i].pointer, strings[i].length);
        load->bytes += strings[i].length;
    }
}

static bool keep_batch(void *context, const tn_batch *batch, GError **error) {
    loader *load = context;
    for (size_t i = 0; i < load->columns.n; i++)
        append_vector(load, &load->table->columns[load->columns.items[i]], &batch->columns[i],
                      batch->n_rows);
    load->n_rows += batch->n_rows;
    return load->bytes <= load->free_bytes || tn_fail(error, TN_ERROR_LIMIT, "the cache is full");
}

static bool may_fit(const tn_table *table, const loader *load) {
    double row_bytes = 0;
    for (size_t i = 0; i < load->columns.n; i++)
        row_bytes += (double)tn_type_bytes(table->columns.items[load->columns.items[i]].type);
    return load->free_bytes > 0 &&
           (!table->statistics || table->statistics->rows * row_bytes <= load->free_bytes);
}

/* False if they do not fit, or with *fault if their scan failed. */
static bool load_columns(tn_table_cache *cache, const tn_table *table, cached_table *cached,
                         tn_index_list columns, GError **fault) {
    g_autofree size_t *missing = g_new(size_t, columns.n);
    loader load = {cached, {.items = missing}, .free_bytes = MAX_BYTES - cache->bytes};
    for (size_t i = 0; i < columns.n; i++) {
        if (!cached->columns[columns.items[i]].is_loaded)
            missing[load.columns.n++] = columns.items[i];
    }
    if (load.columns.n == 0 && cached->is_counted)
        return true;
    if (!may_fit(table, &load))
        return false;
    for (size_t i = 0; i < load.columns.n; i++)
        cached->columns[missing[i]].values = g_byte_array_new();
    bool is_loaded =
        scan_lake(cache->io, table, load.columns, (tn_batch_sink){keep_batch, &load}, fault) &&
        (!cached->is_counted || cached->n_rows == load.n_rows);
    cache->bytes += load.bytes;
    for (size_t i = 0; i < load.columns.n; i++) {
        cached->columns[missing[i]].is_loaded = is_loaded;
        if (!is_loaded)
            clear_column(&cached->columns[missing[i]]);
    }
    if (is_loaded) {
        cached->n_rows = load.n_rows;
        cached->is_counted = true;
    }
    return is_loaded;
}

static cached_table *find_table(tn_table_cache *cache, const tn_table *table) {
    cached_table *cached = g_hash_table_lookup(cache->tables, table);
    if (cached)
        return cached;
    cached = g_new(cached_table, 1);
    *cached = (cached_table){.n_columns = table->columns.n,
                             .columns = g_new0(cached_column, table->columns.n),
                             .texts = tn_arena_new()};
    g_hash_table_insert(cache->tables, (void *)table, cached);
    return cached;
}

bool tn_table_cache_scan(tn_table_cache *cache, const tn_table *table, tn_index_list columns,
                         tn_batch_sink sink, GError **error) {
    cached_table *cached = find_table(cache, table);
    g_autoptr(GError) fault = NULL;
    if (!load_columns(cache, table, cached, columns, &fault)) {
        if (!g_error_matches(fault, TN_ERROR, TN_ERROR_IO))
            return scan_lake(cache->io, table, columns, sink, error);
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    g_autofree tn_vector *vectors = g_new(tn_vector, columns.n);
    for (size_t first = 0; first < cached->n_rows; first += TN_BATCH_ROWS) {
        for (size_t i = 0; i < columns.n; i++) {
            const cached_column *column = &cached->columns[columns.items[i]];
            tn_type type = table->columns.items[columns.items[i]].type;
            vectors[i] =
                (tn_vector){type, .data = column->values->data + first * tn_type_bytes(type),
                            .nulls = column->nulls ? column->nulls->data + first : NULL};
        }
        tn_batch batch = {MIN(cached->n_rows - first, TN_BATCH_ROWS), columns.n, vectors};
        if (!sink.accept(sink.context, &batch, error))
            return false;
    }
    return true;
}
