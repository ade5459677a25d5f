/* engine/lake/parquet/reader.c: finds a scan's columns in a Parquet file and fetches their chunks.
 */
#include "engine/lake/parquet/column.h"
#include "engine/lake/parquet/statistics.h"
#include "engine/lake/types.h"

#include <stdlib.h>

enum { MAX_FETCHES = 2 };

typedef struct {
    const char *name;
    tn_conversion conversion;
    tn_parquet_column *decoder;
    bool is_fetched;
} bound_column;

typedef struct {
    tn_file_reader base;
    tn_lake_io *io;
    tn_store *store;
    tn_decompressor decompressor;
    GPtrArray *decoders;
    tn_buffer fetches[MAX_FETCHES];

    const char *path;
    const tn_parquet_footer *footer;
    bound_column *columns;
    size_t n_columns;

    const tn_parquet_row_group *group;
    size_t n_fetches;
} parquet_reader;

static parquet_reader *self(tn_file_reader *reader) {
    return (parquet_reader *)reader;
}

static void free_reader(tn_file_reader *base) {
    parquet_reader *reader = self(base);
    g_ptr_array_unref(reader->decoders);
    tn_decompressor_clear(&reader->decompressor);
    for (size_t i = 0; i < MAX_FETCHES; i++)
        tn_buffer_clear(&reader->fetches[i]);
    g_free(reader);
}

static bool fail_in(const parquet_reader *reader, size_t column, GError **error) {
    g_prefix_error(error, "%s: column \"%s\": ", reader->path, reader->columns[column].name);
    return false;
}

static const tn_parquet_field *find_by_name(const tn_parquet_schema *schema, const char *name) {
    for (size_t i = 0; i < schema->fields.n; i++) {
        if (strcmp(schema->fields.items[i].name, name) == 0)
            return &schema->fields.items[i];
    }
    for (size_t i = 0; i < schema->fields.n; i++) {
        if (tn_lake_same_name(schema->fields.items[i].name, name))
            return &schema->fields.items[i];
    }
    return NULL;
}

static const tn_parquet_field *find_by_identity(const tn_parquet_schema *schema,
                                                const tn_field *identity) {
    for (size_t i = 0; i < schema->fields.n; i++) {
        const tn_parquet_field *field = &schema->fields.items[i];
        if (field->id == identity->id)
            return field;
        for (size_t j = 0; !schema->has_field_ids && j < identity->names.n; j++) {
            if (strcmp(field->name, identity->names.items[j]) == 0)
                return field;
        }
    }
    return NULL;
}

static bool bind_column(parquet_reader *reader, const tn_file_details *details,
                        tn_file_column *wanted, bound_column *bound, GError **error) {
    const tn_parquet_schema *schema = &reader->footer->schema;
    const tn_field *identity =
        wanted->index < details->fields.n ? &details->fields.items[wanted->index] : NULL;
    const tn_parquet_field *field =
        identity ? find_by_identity(schema, identity) : find_by_name(schema, wanted->column.name);
    if (field && field->type.kind != TN_TYPE_NULL)
        return tn_conversion_plan(field, wanted->column.type, &bound->conversion, error);
    wanted->is_constant = true;
    wanted->constant = tn_value_null(wanted->column.type);
    if (!field && identity && identity->initial &&
        tn_type_equal(identity->initial->type, wanted->column.type))
        wanted->constant = *identity->initial;
    return wanted->column.nullable || !wanted->constant.is_null ||
           tn_fail(error, TN_ERROR_INPUT, "the table requires it, but the file lacks it");
}

static bool can_identify_columns(const parquet_reader *reader, const tn_file_details *details) {
    bool can = details->fields.n == 0 || reader->footer->schema.has_field_ids;
    for (size_t i = 0; i < details->fields.n && !can; i++)
        can = details->fields.items[i].names.n > 0;
    return can;
}

static bool open_file(tn_file_reader *base, tn_file_ref file, const tn_file_details *details,
                      tn_file_column_list columns, tn_arena *arena, tn_row_group_list *groups,
                      GError **error) {
    parquet_reader *reader = self(base);
    reader->path = file.path;
    reader->n_columns = columns.n;
    reader->columns = TN_NEW_ARRAY(arena, bound_column, columns.n);
    reader->footer = tn_parquet_footer_get(reader->io, file, error);
    if (!reader->footer)
        return false;
    if (columns.n > 0 && !can_identify_columns(reader, details))
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s: the file has no field ids, and its table no name mapping", file.path);
    for (size_t i = 0; i < columns.n; i++) {
        if (i == reader->decoders->len)
            g_ptr_array_add(reader->decoders, tn_parquet_column_new(&reader->decompressor));
        bound_column *bound = &reader->columns[i];
        *bound =
            (bound_column){columns.items[i].column.name, .decoder = reader->decoders->pdata[i]};
        if (!columns.items[i].is_constant &&
            !bind_column(reader, details, &columns.items[i], bound, error))
            return fail_in(reader, i, error);
    }
    *groups = (tn_row_group_list){.n = reader->footer->row_groups.n};
    groups->items = TN_NEW_ARRAY(arena, tn_row_group, groups->n);
    for (size_t i = 0; i < groups->n; i++) {
        const tn_parquet_row_group *group = &reader->footer->row_groups.items[i];
        groups->items[i] = (tn_row_group){group->midpoint, group->n_rows};
    }
    return true;
}

static void seek(tn_file_reader *base, size_t group) {
    parquet_reader *reader = self(base);
    reader->group = &reader->footer->row_groups.items[group];
    reader->n_fetches = 0;
    for (size_t i = 0; i < reader->n_columns; i++)
        reader->columns[i].is_fetched = false;
}

static const tn_parquet_chunk *chunk_of(const parquet_reader *reader, size_t column) {
    return &reader->group->chunks[reader->columns[column].conversion.field->leaf];
}

static tn_bounds bounds(tn_file_reader *base, size_t column, tn_arena *arena) {
    parquet_reader *reader = self(base);
    return tn_parquet_chunk_bounds(reader->footer, chunk_of(reader, column),
                                   &reader->columns[column].conversion, arena);
}

static int64_t fetch_bytes(tn_file_reader *base, tn_index_list columns) {
    int64_t bytes = 0;
    for (size_t i = 0; i < columns.n; i++)
        bytes += chunk_of(self(base), columns.items[i])->bytes;
    return bytes;
}

/* Snappy's time follows its stored bytes, a few to each copy. But any codec only passes through
 * what it could not shrink, such as packed codes, so a chunk counts in full only from a sixth
 * saved. */
static void count_effort(tn_file_reader *base, tn_index_list columns, tn_effort *sum) {
    for (size_t i = 0; i < columns.n; i++) {
        const tn_parquet_chunk *chunk = chunk_of(self(base), columns.items[i]);
        bool is_fast = chunk->codec == TN_CODEC_SNAPPY || chunk->codec == TN_CODEC_LZ4 ||
                       chunk->codec == TN_CODEC_LZ4_RAW;
        int64_t saved = chunk->expanded_bytes - chunk->bytes;
        sum->counts[is_fast ? TN_EFFORT_FAST_CODEC : TN_EFFORT_SLOW_CODEC] +=
            (uint64_t)CLAMP(5 * saved, 0, chunk->bytes);
        /* A plain text takes at least its 4 bytes of length, and a code at most 3. */
        tn_type type = self(base)->columns[columns.items[i]].conversion.type;
        int64_t n_rows = self(base)->group->n_rows;
        if (tn_type_storage(type) == TN_STORAGE_STRING && chunk->expanded_bytes / 4 >= n_rows)
            sum->counts[TN_EFFORT_TEXTS] += (uint64_t)n_rows;
    }
}

static int compare_offsets(const void *a, const void *b, void *reader) {
    int64_t first = chunk_of(reader, *(const size_t *)a)->offset;
    int64_t second = chunk_of(reader, *(const size_t *)b)->offset;
    return (first > second) - (first < second);
}

/* Chunks lie in the buffer as they do in the file, so that neighbours take one read. */
static bool fetch(tn_file_reader *base, tn_index_list columns, GError **error) {
    parquet_reader *reader = self(base);
    if (columns.n == 0)
        return true;
    g_assert(reader->n_fetches < MAX_FETCHES);
    tn_buffer *buffer = &reader->fetches[reader->n_fetches++];
    int64_t bytes = fetch_bytes(base, columns);
    if (!tn_buffer_reserve(buffer, (size_t)bytes, error))
        return fail_in(reader, columns.items[0], error);
    reader->decompressor.expansion.fetched_bytes += (uint64_t)bytes;
    g_autofree size_t *order = g_memdup2(columns.items, columns.n * sizeof(size_t));
    qsort_r(order, columns.n, sizeof(size_t), compare_offsets, reader);
    g_autofree tn_store_span *spans = g_new(tn_store_span, columns.n);
    for (size_t i = 0, used = 0; i < columns.n; used += spans[i++].bytes) {
        const tn_parquet_chunk *chunk = chunk_of(reader, order[i]);
        spans[i] = (tn_store_span){chunk->offset, (size_t)chunk->bytes, buffer->data + used};
    }
    if (!tn_store_read(reader->store, reader->path, spans, columns.n, error))
        return false;

    for (size_t i = 0; i < columns.n; i++) {
        bound_column *column = &reader->columns[order[i]];
        column->is_fetched = true;
        if (!tn_parquet_column_start(
                column->decoder, &column->conversion, chunk_of(reader, order[i])->codec,
                (tn_bytes){spans[i].into, spans[i].bytes}, (size_t)reader->group->n_rows, error))
            return fail_in(reader, order[i], error);
    }
    return true;
}

static bool advance(tn_file_reader *base, size_t *n_rows, GError **error) {
    parquet_reader *reader = self(base);
    for (size_t i = 0; i < reader->n_columns; i++) {
        if (reader->columns[i].is_fetched &&
            !tn_parquet_column_next_window(reader->columns[i].decoder, n_rows, error))
            return fail_in(reader, i, error);
    }
    for (size_t i = 0; i < reader->n_columns; i++)
        tn_parquet_column_set_window(reader->columns[i].decoder, *n_rows);
    return true;
}

static tn_parquet_column *decoder_of(tn_file_reader *base, size_t column) {
    return self(base)->columns[column].decoder;
}

static bool keeps_strings(tn_file_reader *base, size_t column) {
    return tn_parquet_column_keeps_strings(decoder_of(base, column));
}

static bool read_rows(tn_file_reader *base, size_t column, tn_selection rows, tn_vector *out,
                      GError **error) {
    return tn_parquet_column_read(decoder_of(base, column), rows, out, error) ||
           fail_in(self(base), column, error);
}

static bool has_dictionary(tn_file_reader *base, size_t column) {
    return chunk_of(self(base), column)->has_dictionary;
}

static bool dictionary(tn_file_reader *base, size_t column, tn_dictionary *out, GError **error) {
    return tn_parquet_column_dictionary(decoder_of(base, column), out, error) ||
           fail_in(self(base), column, error);
}

static bool is_fully_coded(tn_file_reader *base, size_t column) {
    return tn_parquet_column_is_fully_coded(decoder_of(base, column));
}

static bool codes(tn_file_reader *base, size_t column, const uint32_t **out, GError **error) {
    return tn_parquet_column_codes(decoder_of(base, column), out, error) ||
           fail_in(self(base), column, error);
}

static void free_decoder(void *decoder) {
    tn_parquet_column_free(decoder);
}

tn_file_reader *tn_parquet_reader_new(tn_lake_io *io, tn_store *store) {
    parquet_reader *reader = g_new0(parquet_reader, 1);
    reader->base = (tn_file_reader){
        .free = free_reader,
        .open = open_file,
        .seek = seek,
        .bounds = bounds,
        .fetch_bytes = fetch_bytes,
        .count_effort = count_effort,
        .fetch = fetch,
        .advance = advance,
        .keeps_strings = keeps_strings,
        .read = read_rows,
        .has_dictionary = has_dictionary,
        .dictionary = dictionary,
        .is_fully_coded = is_fully_coded,
        .codes = codes,
    };
    reader->io = io;
    reader->store = store;
    reader->decoders = g_ptr_array_new_with_free_func(free_decoder);
    return &reader->base;
}
