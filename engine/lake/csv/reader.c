/* engine/lake/csv/reader.c: reads the pieces of an inspected CSV file as row groups. */
#include "engine/lake/scan/reader.h"
#include "engine/lake/csv/inference.h"
#include "engine/lake/gather.h"
#include "engine/lake/types.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    size_t field;
    tn_vector values; /* of the window; without data if the column is not read from the file */
} bound_column;

typedef struct {
    tn_file_reader base;
    tn_store *store;
    const char *path;
    const tn_csv_layout *layout;
    bound_column *columns;
    size_t n_columns;

    const tn_csv_piece *piece;
    tn_csv_records *records; /* NULL if no column is read */
    tn_arena *text;          /* of the window */
} csv_reader;

static csv_reader *self(tn_file_reader *reader) {
    return (csv_reader *)reader;
}

static void free_reader(tn_file_reader *base) {
    tn_csv_records_free(self(base)->records);
    tn_arena_free(self(base)->text);
    g_free(base);
}

static void bind_column(const tn_csv_layout *layout, tn_file_column *wanted, bound_column *bound,
                        tn_arena *arena) {
    bound->name = wanted->column.name;
    while (bound->field < layout->names.n &&
           !tn_lake_same_name(layout->names.items[bound->field], bound->name))
        bound->field++;
    if (bound->field < layout->names.n) {
        bound->values = tn_vector_new(arena, wanted->column.type, TN_BATCH_ROWS);
    } else {
        wanted->is_constant = true;
        wanted->constant = tn_value_null(wanted->column.type);
    }
}

static bool open_file(tn_file_reader *base, tn_file_ref file, const tn_file_details *details,
                      tn_file_column_list columns, tn_arena *arena, tn_row_group_list *groups,
                      G_GNUC_UNUSED GError **error) {
    csv_reader *reader = self(base);
    reader->path = file.path;
    reader->layout = &details->csv;
    reader->n_columns = columns.n;
    reader->columns = TN_NEW_ARRAY(arena, bound_column, columns.n);
    for (size_t i = 0; i < columns.n; i++) {
        if (!columns.items[i].is_constant)
            bind_column(reader->layout, &columns.items[i], &reader->columns[i], arena);
    }
    for (size_t i = 0; i < details->csv.pieces.n; i++) {
        const tn_csv_piece *piece = &details->csv.pieces.items[i];
        TN_PUSH(arena, groups, (tn_row_group){piece->offset + piece->bytes / 2, piece->n_rows});
    }
    return true;
}

static void seek(tn_file_reader *base, size_t group) {
    csv_reader *reader = self(base);
    reader->piece = &reader->layout->pieces.items[group];
    g_clear_pointer(&reader->records, tn_csv_records_free);
}

static int64_t fetch_bytes(tn_file_reader *base, tn_index_list columns) {
    return columns.n > 0 ? self(base)->piece->bytes : 0;
}

static void count_effort(tn_file_reader *base, tn_index_list columns, tn_effort *sum) {
    sum->counts[TN_EFFORT_CSV_BYTES] += (uint64_t)fetch_bytes(base, columns);
    sum->counts[TN_EFFORT_CSV_FIELDS] += columns.n * (uint64_t)self(base)->piece->n_rows;
}

static bool fetch(tn_file_reader *base, tn_index_list columns, G_GNUC_UNUSED GError **error) {
    csv_reader *reader = self(base);
    if (columns.n > 0)
        reader->records = tn_csv_records_new(reader->store, reader->path, reader->layout->dialect,
                                             *reader->piece);
    return true;
}

static bool is_null(tn_csv_dialect dialect, tn_type type, tn_csv_field field) {
    if (tn_type_storage(type) != TN_STORAGE_STRING)
        return tn_csv_spells_null(field);
    if (field.is_quoted)
        return field.length == 0 && dialect.quotes_everything;
    return field.length == 0 || (field.length == 2 && memcmp(field.text, "\\N", 2) == 0);
}

static bool parse_field(csv_reader *reader, tn_type type, tn_csv_field field, tn_value *value,
                        GError **error) {
    *value = tn_value_null(type);
    if (is_null(reader->layout->dialect, type, field))
        return true;
    if (!tn_value_parse(type, field.text, field.length, value, error))
        return false;
    *value = tn_value_copy(reader->text, *value);
    return true;
}

static bool read_row(csv_reader *reader, size_t row, GError **error) {
    tn_csv_record record;
    do {
        if (!tn_csv_records_next(reader->records, &record, error))
            return false;
    } while (record.n_fields > 0 && record.line < reader->piece->first_line);
    if (record.n_fields < reader->layout->names.n)
        return tn_fail(error, TN_ERROR_IO, "%s: the file changed while it was read", reader->path);
    for (size_t i = 0; i < reader->n_columns; i++) {
        bound_column *column = &reader->columns[i];
        tn_value value;
        if (!column->values.data)
            continue;
        if (!parse_field(reader, column->values.type, record.fields[column->field], &value,
                         error)) {
            g_prefix_error(error, "%s:%" PRId64 ": column \"%s\": ", reader->path, record.line,
                           column->name);
            return false;
        }
        tn_vector_set(&column->values, row, &value);
    }
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other formats lower *n_rows. */
static bool advance(tn_file_reader *base, size_t *n_rows, GError **error) {
    csv_reader *reader = self(base);
    tn_arena_reset(reader->text);
    for (size_t row = 0; reader->records && row < *n_rows; row++) {
        if (!read_row(reader, row, error))
            return false;
    }
    return true;
}

static bool keeps_strings(G_GNUC_UNUSED tn_file_reader *base, G_GNUC_UNUSED size_t column) {
    return false;
}

static bool read_rows(tn_file_reader *base, size_t column, tn_selection rows, tn_vector *out,
                      G_GNUC_UNUSED GError **error) {
    const tn_vector *values = &self(base)->columns[column].values;
    tn_gather_values(values->u8, tn_type_bytes(values->type), rows.rows, rows.n, out->data);
    tn_gather_values(values->nulls, 1, rows.rows, rows.n, out->nulls);
    if (!memchr(out->nulls, 1, rows.n))
        out->nulls = NULL;
    return true;
}

tn_file_reader *tn_csv_reader_new(tn_store *store) {
    csv_reader *reader = g_new0(csv_reader, 1);
    reader->base = (tn_file_reader){
        .free = free_reader,
        .open = open_file,
        .seek = seek,
        .fetch_bytes = fetch_bytes,
        .count_effort = count_effort,
        .fetch = fetch,
        .advance = advance,
        .keeps_strings = keeps_strings,
        .read = read_rows,
    };
    reader->store = store;
    reader->text = tn_arena_new();
    return &reader->base;
}
