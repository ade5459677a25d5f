#include "engine/lake/parquet/writer.h"

#include "base/draft.h"
#include "engine/lake/parquet/annotate.h"
#include "engine/lake/parquet/encoder.h"
#include "engine/lake/types.h"

enum { DEFAULT_ROW_GROUP_ROWS = 60 * TN_BATCH_ROWS, DEFAULT_PAGE_ROWS = 10 * TN_BATCH_ROWS };

struct tn_parquet_writer {
    tn_arena *arena;
    const char *path;
    tn_draft *draft;
    int64_t written_bytes;

    tn_parquet_options options;
    const tn_column *columns;
    size_t n_columns;
    GPtrArray *encoders;

    size_t pending_rows;
    int64_t written_rows;
    GString *row_groups; /* their RowGroup structs, for the footer */
    size_t n_row_groups;
};

static bool write_bytes(tn_parquet_writer *writer, const char *data, size_t n, GError **error) {
    writer->written_bytes += (int64_t)n;
    return tn_draft_append(writer->draft, data, n, error);
}

static bool check_columns(const char *path, const tn_column *columns, size_t n, GError **error) {
    for (size_t i = 0; i < n; i++) {
        if (columns[i].type.kind == TN_TYPE_INTERVAL || columns[i].type.kind == TN_TYPE_UNREADABLE)
            return tn_fail(error, TN_ERROR_UNSUPPORTED, "%s: column \"%s\": %s cannot be written",
                           path, columns[i].name, tn_type_to_name(columns[i].type).text);
        for (size_t j = 0; j < i; j++) {
            if (tn_lake_same_name(columns[i].name, columns[j].name))
                return tn_fail(error, TN_ERROR_INPUT, "%s: two columns are named \"%s\"", path,
                               columns[i].name);
        }
    }
    return true;
}

static void free_encoder(void *encoder) {
    tn_chunk_encoder_free(encoder);
}

tn_parquet_writer *tn_parquet_writer_new(const char *path, const tn_column *columns,
                                         size_t n_columns, tn_parquet_options options,
                                         GError **error) {
    if (!check_columns(path, columns, n_columns, error))
        return NULL;
    tn_arena *arena = tn_arena_new();
    options.row_group_rows =
        options.row_group_rows ? options.row_group_rows : DEFAULT_ROW_GROUP_ROWS;
    options.page_rows = options.page_rows ? options.page_rows : DEFAULT_PAGE_ROWS;
    if (options.field_ids)
        options.field_ids = tn_arena_copy(arena, options.field_ids, n_columns * sizeof(int32_t));
    tn_column *copies = tn_arena_copy(arena, columns, n_columns * sizeof(tn_column));
    g_autoptr(tn_parquet_writer) writer = g_new(tn_parquet_writer, 1);
    *writer = (tn_parquet_writer){
        .arena = arena,
        .path = tn_arena_strdup(arena, path),
        .options = options,
        .columns = copies,
        .n_columns = n_columns,
        .encoders = g_ptr_array_new_with_free_func(free_encoder),
        .row_groups = g_string_new(NULL),
    };
    for (size_t i = 0; i < n_columns; i++) {
        copies[i].name = tn_arena_strdup(arena, columns[i].name);
        copies[i].nullable |= columns[i].type.kind == TN_TYPE_NULL;
        g_ptr_array_add(writer->encoders, tn_chunk_encoder_new(&copies[i], &writer->options));
    }
    writer->draft = tn_draft_new(path, error);
    return writer->draft && write_bytes(writer, TN_PARQUET_MAGIC, TN_PARQUET_MAGIC_BYTES, error)
               ? g_steal_pointer(&writer)
               : NULL;
}

void tn_parquet_writer_free(tn_parquet_writer *writer) {
    if (!writer)
        return;
    tn_draft_free(writer->draft);
    g_ptr_array_unref(writer->encoders);
    g_string_free(writer->row_groups, true);
    tn_arena_free(writer->arena);
    g_free(writer);
}

static bool flush_row_group(tn_parquet_writer *writer, GError **error) {
    g_autoptr(GString) pages = g_string_new(NULL);
    tn_thrift_writer group = {.out = writer->row_groups};
    int64_t expanded_bytes = 0;
    tn_thrift_put_list(&group, TN_GROUP_CHUNKS, TN_THRIFT_STRUCT, writer->n_columns);
    for (size_t i = 0; i < writer->n_columns; i++) {
        tn_thrift_writer chunk = tn_thrift_put_struct(&group, TN_THRIFT_ITEM);
        expanded_bytes += tn_chunk_encoder_flush(writer->encoders->pdata[i], writer->written_bytes,
                                                 pages, &chunk);
        tn_thrift_end(&chunk);
        if (!write_bytes(writer, pages->str, pages->len, error))
            return false;
    }
    tn_thrift_put_i64(&group, TN_GROUP_BYTES, expanded_bytes);
    tn_thrift_put_i64(&group, TN_GROUP_ROWS, (int64_t)writer->pending_rows);
    tn_thrift_end(&group);
    writer->n_row_groups++;
    writer->written_rows += (int64_t)writer->pending_rows;
    writer->pending_rows = 0;
    return true;
}

bool tn_parquet_writer_append(tn_parquet_writer *writer, const tn_batch *batch, GError **error) {
    g_assert(batch->n_columns == writer->n_columns);
    for (size_t done = 0; done < batch->n_rows;) {
        size_t n = MIN(batch->n_rows - done, writer->options.row_group_rows - writer->pending_rows);
        for (size_t i = 0; i < batch->n_columns; i++) {
            if (!tn_chunk_encoder_add(writer->encoders->pdata[i], &batch->columns[i], done, n,
                                      error)) {
                g_prefix_error(error, "%s: column \"%s\": ", writer->path, writer->columns[i].name);
                return false;
            }
        }
        done += n;
        writer->pending_rows += n;
        if (writer->pending_rows == writer->options.row_group_rows &&
            !flush_row_group(writer, error))
            return false;
    }
    return true;
}

static bool accept(void *writer, const tn_batch *batch, GError **error) {
    return tn_parquet_writer_append(writer, batch, error);
}

tn_batch_sink tn_parquet_writer_sink(tn_parquet_writer *writer) {
    return (tn_batch_sink){accept, writer};
}

static void put_schema(const tn_parquet_writer *writer, tn_thrift_writer *footer) {
    tn_thrift_put_list(footer, TN_FILE_SCHEMA, TN_THRIFT_STRUCT, writer->n_columns + 1);
    tn_thrift_writer root = tn_thrift_put_struct(footer, TN_THRIFT_ITEM);
    tn_thrift_put_text(&root, TN_ELEMENT_NAME, "schema");
    tn_thrift_put_i32(&root, TN_ELEMENT_CHILDREN, (int32_t)writer->n_columns);
    tn_thrift_end(&root);
    const int32_t *ids = writer->options.field_ids;
    for (size_t i = 0; i < writer->n_columns; i++) {
        tn_thrift_writer element = tn_thrift_put_struct(footer, TN_THRIFT_ITEM);
        tn_parquet_annotate(&writer->columns[i], ids ? ids[i] : -1, &element);
        tn_thrift_end(&element);
    }
}

static bool write_footer(tn_parquet_writer *writer, GError **error) {
    g_autoptr(GString) out = g_string_new(NULL);
    tn_thrift_writer footer = {.out = out};
    tn_thrift_put_i32(&footer, TN_FILE_VERSION, 1);
    put_schema(writer, &footer);
    tn_thrift_put_i64(&footer, TN_FILE_ROWS, writer->written_rows);
    tn_thrift_put_list(&footer, TN_FILE_ROW_GROUPS, TN_THRIFT_STRUCT, writer->n_row_groups);
    tn_append_bytes(out, writer->row_groups->str, writer->row_groups->len);
    tn_thrift_put_text(&footer, TN_FILE_CREATED_BY, "tarn version 1.0.0");
    tn_thrift_put_list(&footer, TN_FILE_COLUMN_ORDERS, TN_THRIFT_STRUCT, writer->n_columns);
    for (size_t i = 0; i < writer->n_columns; i++) {
        tn_thrift_writer order = tn_thrift_put_struct(&footer, TN_THRIFT_ITEM);
        tn_thrift_put_empty_struct(&order, TN_ORDER_OF_TYPE);
        tn_thrift_end(&order);
    }
    tn_thrift_end(&footer);
    tn_append_bytes(out, &(uint32_t){(uint32_t)out->len}, sizeof(uint32_t));
    g_string_append(out, TN_PARQUET_MAGIC);
    return write_bytes(writer, out->str, out->len, error);
}

bool tn_parquet_writer_finish(tn_parquet_writer *writer, GError **error) {
    return (writer->pending_rows == 0 || flush_row_group(writer, error)) &&
           write_footer(writer, error) && tn_draft_finish(writer->draft, error);
}
