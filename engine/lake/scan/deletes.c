/* Source: "Row-level Deletes" in the Iceberg table specification. */
#include "engine/lake/scan/deletes.h"

#include "engine/lake/parquet/footer.h"
#include "engine/lake/scanner.h"

#include <inttypes.h>
#include <math.h>

/* They are all kept in memory. */
enum { MAX_ROWS = 100 * 1000 * 1000 };

typedef struct {
    GHashTable *keys; /* a set of GString */
    tn_index_list columns;
} equality_deletes;

struct tn_deletes {
    TN_LIST(const GArray *) positions; /* each of int64_t, ascending */
    TN_LIST(equality_deletes) equalities;
    tn_index_list compared_columns;
    tn_vector *spaces; /* by column */
    tn_vector *values;
    tn_row rows[TN_BATCH_ROWS];
};

static bool scan_delete_file(tn_lake_io *io, tn_file_ref file, tn_field_list fields,
                             tn_batch_sink sink, GError **error) {
    const tn_parquet_footer *footer = tn_parquet_footer_get(io, file, error);
    if (!footer)
        return false;
    if (footer->n_rows > MAX_ROWS)
        return tn_fail(error, TN_ERROR_LIMIT,
                       "%s: expected at most %d deletes in a file, found %" PRId64, file.path,
                       MAX_ROWS, footer->n_rows);
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_table table = {.name = file.path};
    tn_scan_setup setup = {.request.table = &table};
    for (size_t i = 0; i < fields.n; i++) {
        const char *name = tn_arena_printf(arena, "field %d", fields.items[i].id);
        TN_PUSH(arena, &table.columns, (tn_column){.name = name, .type = fields.items[i].type});
        TN_PUSH(arena, &setup.request.columns, i);
        TN_PUSH(arena, &setup.request.slots, (tn_slot)i + 1);
    }
    setup.outputs = setup.request.slots;
    tn_data_file data = tn_details_pack(arena, file, -1, &(tn_file_details){.fields = fields});
    g_autoptr(tn_scanner) scanner = tn_scanner_new(io, &setup);
    return tn_scanner_send_file(scanner, &data, sink, error);
}

static void free_positions(void *positions) {
    g_array_unref(positions);
}

static void free_table(void *table) {
    g_hash_table_unref(table);
}

static bool add_positions(void *by_path, const tn_batch *batch, G_GNUC_UNUSED GError **error) {
    const tn_string *paths = batch->columns[0].strings;
    GArray *positions = NULL;
    for (size_t row = 0; row < batch->n_rows; row++) {
        if (!positions || !tn_string_equal(&paths[row], &paths[row - 1])) {
            g_autofree char *path = g_strndup(tn_string_bytes(&paths[row]), paths[row].length);
            positions = g_hash_table_lookup(by_path, path);
            if (!positions) {
                positions = g_array_new(false, false, sizeof(int64_t));
                g_hash_table_insert(by_path, g_steal_pointer(&path), positions);
            }
        }
        g_array_append_val(positions, batch->columns[1].i64[row]);
    }
    return true;
}

static int compare_positions(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static void *load_positions(tn_lake_io *io, tn_file_ref file, G_GNUC_UNUSED const void *context,
                            G_GNUC_UNUSED tn_arena *arena, GError **error) {
    const char *path_name = "file_path", *position_name = "pos";
    tn_field fields[] = {
        {TN_DELETED_PATH_ID, TN_TYPE(STRING), .names = {.items = &path_name, .n = 1}},
        {TN_DELETED_POSITION_ID, TN_TYPE(BIGINT), .names = {.items = &position_name, .n = 1}}};
    g_autoptr(GHashTable) by_path =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_positions);
    if (!scan_delete_file(io, file, (tn_field_list){.items = fields, .n = G_N_ELEMENTS(fields)},
                          (tn_batch_sink){add_positions, by_path}, error))
        return NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_path);
    for (void *positions; g_hash_table_iter_next(&iterator, NULL, &positions);)
        g_array_sort(positions, compare_positions);
    return g_steal_pointer(&by_path);
}

/* Keys are equal just when their values are, and NULL equals NULL. */
static void append_key(GString *key, const tn_vector *column, size_t row) {
    tn_value value = tn_vector_get(column, row);
    tn_storage storage = tn_type_storage(value.type);
    g_string_append_c(key, (char)value.is_null);
    if (value.is_null)
        return;
    if (storage == TN_STORAGE_STRING) {
        tn_append_varint(key, value.string.length);
        tn_append_bytes(key, tn_string_bytes(&value.string), value.string.length);
        return;
    }
    if (storage == TN_STORAGE_F64 && isnan(value.real))
        value.real = NAN;
    tn_append_bytes(key, &value.integer, tn_storage_bytes(storage));
}

static unsigned hash_key(const void *key) {
    return g_string_hash(key);
}

static gboolean equal_keys(const void *a, const void *b) {
    return g_string_equal(a, b);
}

static void free_key(void *key) {
    g_string_free(key, true);
}

static bool add_keys(void *keys, const tn_batch *batch, G_GNUC_UNUSED GError **error) {
    for (size_t row = 0; row < batch->n_rows; row++) {
        GString *key = g_string_new(NULL);
        for (size_t i = 0; i < batch->n_columns; i++)
            append_key(key, &batch->columns[i], row);
        g_hash_table_add(keys, key);
    }
    return true;
}

static void *load_keys(tn_lake_io *io, tn_file_ref file, const void *fields,
                       G_GNUC_UNUSED tn_arena *arena, GError **error) {
    g_autoptr(GHashTable) keys = g_hash_table_new_full(hash_key, equal_keys, free_key, NULL);
    bool ok = scan_delete_file(io, file, *(const tn_field_list *)fields,
                               (tn_batch_sink){add_keys, keys}, error);
    return ok ? g_steal_pointer(&keys) : NULL;
}

static size_t compared_column(tn_deletes *deletes, size_t index, const tn_field *field,
                              tn_file_column_list *columns, tn_arena *arena) {
    size_t at = 0;
    while (at < columns->n && columns->items[at].index != index)
        at++;
    if (at == columns->n) {
        tn_column column = {.name = tn_arena_printf(arena, "field %d", field->id),
                            .type = field->type,
                            .nullable = true};
        TN_PUSH(arena, columns, (tn_file_column){.index = index, .column = column});
    }
    if (!deletes->spaces[at].data) {
        deletes->spaces[at] = tn_vector_new(arena, columns->items[at].column.type, TN_BATCH_ROWS);
        TN_PUSH(arena, &deletes->compared_columns, at);
    }
    return at;
}

static bool open_equalities(tn_lake_io *io, tn_deletes *deletes, const tn_file_details *details,
                            const tn_delete_file *file, tn_file_column_list *columns,
                            tn_arena *arena, GError **error) {
    equality_deletes added = {0};
    tn_field_list fields = {0};
    g_autoptr(GString) kind = g_string_new("keys");
    for (size_t i = 0; i < file->equality_fields.n; i++) {
        size_t index = file->equality_fields.items[i];
        const tn_field *field = &details->fields.items[index];
        TN_PUSH(arena, &fields, *field);
        TN_PUSH(arena, &added.columns, compared_column(deletes, index, field, columns, arena));
        g_string_append_printf(kind, ",%d:%s", field->id, tn_type_to_name(field->type).text);
    }
    tn_cache_loader loader = {kind->str, load_keys, &fields, free_table};
    added.keys = (GHashTable *)tn_lake_io_cached(io, file->file, loader, error);
    TN_PUSH(arena, &deletes->equalities, added);
    return added.keys != NULL;
}

tn_deletes *tn_deletes_open(tn_lake_io *io, const tn_file_details *details,
                            tn_file_column_list *columns, tn_arena *arena, GError **error) {
    tn_deletes *deletes = TN_NEW(arena, tn_deletes);
    deletes->spaces = TN_NEW_ARRAY(arena, tn_vector, columns->n + details->fields.n);
    deletes->values = TN_NEW_ARRAY(arena, tn_vector, columns->n + details->fields.n);
    for (size_t i = 0; i < details->deletes.n; i++) {
        const tn_delete_file *file = &details->deletes.items[i];
        if (file->equality_fields.n > 0) {
            if (!open_equalities(io, deletes, details, file, columns, arena, error))
                return NULL;
            continue;
        }
        tn_cache_loader loader = {"positions", load_positions, .destroy = free_table};
        GHashTable *by_path = (GHashTable *)tn_lake_io_cached(io, file->file, loader, error);
        if (!by_path)
            return NULL;
        const GArray *positions = g_hash_table_lookup(by_path, details->recorded_path);
        if (positions)
            TN_PUSH(arena, &deletes->positions, positions);
    }
    return deletes;
}

static void mark_positions(const GArray *positions, const tn_window_view *window,
                           bool *is_deleted) {
    const int64_t *sorted = &g_array_index(positions, int64_t, 0);
    size_t low = 0;
    for (size_t high = positions->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted[middle] < window->first_row)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < positions->len && sorted[low] - window->first_row < (int64_t)window->n_rows; low++)
        is_deleted[sorted[low] - window->first_row] = true;
}

static void mark_equal_rows(const equality_deletes *equalities, const tn_vector *values,
                            size_t n_rows, bool *is_deleted) {
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t row = 0; row < n_rows; row++) {
        g_string_truncate(key, 0);
        for (size_t i = 0; i < equalities->columns.n; i++)
            append_key(key, &values[equalities->columns.items[i]], row);
        is_deleted[row] |= g_hash_table_contains(equalities->keys, key);
    }
}

bool tn_deletes_apply(tn_deletes *deletes, const tn_window_view *window, tn_selection *rows,
                      GError **error) {
    *rows = (tn_selection){.n = window->n_rows};
    for (size_t i = 0; i < deletes->compared_columns.n; i++) {
        size_t column = deletes->compared_columns.items[i];
        deletes->values[column] = deletes->spaces[column];
        if (!tn_window_read(window, column, *rows, &deletes->values[column], error))
            return false;
    }
    bool is_deleted[TN_BATCH_ROWS] = {0};
    for (size_t i = 0; i < deletes->positions.n; i++)
        mark_positions(deletes->positions.items[i], window, is_deleted);
    for (size_t i = 0; i < deletes->equalities.n; i++)
        mark_equal_rows(&deletes->equalities.items[i], deletes->values, window->n_rows, is_deleted);
    size_t n_kept = 0;
    for (tn_row row = 0; row < window->n_rows; row++) {
        deletes->rows[n_kept] = row;
        n_kept += !is_deleted[row];
    }
    if (n_kept < window->n_rows)
        *rows = (tn_selection){deletes->rows, n_kept};
    return true;
}
