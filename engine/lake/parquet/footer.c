#include "engine/lake/parquet/footer.h"

#include "engine/lake/limits.h"

#include <inttypes.h>

enum {
    /* The first read is this long, so that most footers take one request. */
    TAIL_BYTES = 16 << 10,
    MAX_FOOTER_BYTES = 256 << 20,
    /* parquet-mr before 1.2.9 left the dictionary page's header out of a chunk's size. */
    UNCOUNTED_HEADER_BYTES = 100,
};

typedef struct {
    tn_cursor in;
    tn_arena *arena;
    tn_parquet_footer *footer;
    int64_t data_end;        /* where the footer starts */
    int64_t stated_rows;     /* the file's own total */
    const char *unsupported; /* a feature that stops the whole file from being read */
    GError *excess;          /* a limit that the file is past */
} footer_reader;

static bool mentions_dictionary(tn_cursor *in, tn_thrift_field list) {
    bool found = false;
    tn_thrift_field item;
    for (size_t n = tn_thrift_list(in, list, &item); n > 0; n--) {
        int64_t encoding = tn_thrift_integer(in, item);
        found |= encoding == TN_ENCODING_PLAIN_DICTIONARY || encoding == TN_ENCODING_RLE_DICTIONARY;
    }
    return found;
}

static tn_parquet_chunk read_chunk_metadata(tn_cursor *in, tn_thrift_field outer) {
    tn_parquet_chunk chunk = {.offset = -1, .bytes = -1};
    int64_t dictionary_offset = 0;
    for (tn_thrift_field field = tn_thrift_enter(in, outer); tn_thrift_next(in, &field);) {
        const uint8_t *start = in->at;
        switch (field.id) {
        case TN_META_ENCODINGS:
            chunk.has_dictionary = mentions_dictionary(in, field);
            break;
        case TN_META_CODEC:
            chunk.codec = tn_thrift_i32(in, field);
            break;
        case TN_META_VALUES:
            chunk.n_values = tn_thrift_integer(in, field);
            break;
        case TN_META_UNCOMPRESSED_BYTES:
            chunk.expanded_bytes = tn_thrift_integer(in, field);
            chunk.expanded_bytes = CLAMP(chunk.expanded_bytes, 0, UINT32_MAX);
            break;
        case TN_META_COMPRESSED_BYTES:
            chunk.bytes = tn_thrift_integer(in, field);
            break;
        case TN_META_DATA_OFFSET:
            chunk.offset = tn_thrift_integer(in, field);
            break;
        case TN_META_DICTIONARY_OFFSET:
            dictionary_offset = tn_thrift_integer(in, field);
            break;
        default:
            tn_thrift_skip(in, field);
        }
        if (field.id == TN_META_STATISTICS && field.type == TN_THRIFT_STRUCT)
            chunk.statistics = (tn_bytes){start, (size_t)(in->at - start)};
    }
    /* Some writers give 0 for a page that is not there. */
    if (dictionary_offset > 0 && (dictionary_offset < chunk.offset || chunk.offset == 0))
        chunk.offset = dictionary_offset;
    return chunk;
}

static tn_parquet_chunk read_chunk(footer_reader *reader, tn_thrift_field item) {
    tn_cursor *in = &reader->in;
    tn_parquet_chunk chunk = {.offset = -1};
    for (tn_thrift_field field = tn_thrift_enter(in, item); tn_thrift_next(in, &field);) {
        if (field.id == TN_CHUNK_METADATA)
            chunk = read_chunk_metadata(in, field);
        else if (field.id != TN_CHUNK_FILE_PATH)
            tn_thrift_skip(in, field);
        else if (tn_thrift_binary(in, field).n > 0)
            reader->unsupported = "keeps its columns in other files";
        if (field.id == TN_CHUNK_CRYPTO)
            reader->unsupported = "is encrypted";
    }
    if (chunk.offset < 0 || chunk.bytes < 0 || chunk.offset > reader->data_end ||
        chunk.bytes > reader->data_end - chunk.offset)
        tn_cursor_fail(in);
    return chunk;
}

static const tn_parquet_chunk *read_chunks(footer_reader *reader, tn_thrift_field list) {
    tn_thrift_field item;
    size_t n = tn_thrift_list(&reader->in, list, &item);
    if (n != reader->footer->schema.n_leaves)
        return NULL;
    tn_parquet_chunk *chunks = TN_NEW_ARRAY(reader->arena, tn_parquet_chunk, n);
    for (size_t i = 0; i < n; i++)
        chunks[i] = read_chunk(reader, item);
    return chunks;
}

static bool counts_agree(const tn_parquet_schema *schema, const tn_parquet_row_group *group) {
    for (size_t i = 0; i < schema->fields.n; i++) {
        const tn_parquet_field *field = &schema->fields.items[i];
        if (field->type.kind != TN_TYPE_UNREADABLE &&
            group->chunks[field->leaf].n_values != group->n_rows)
            return false;
    }
    return group->n_rows >= 0;
}

/* Chunks that lay over each other would make a fetch many times larger than the file. */
static bool chunks_fit(const footer_reader *reader, const tn_parquet_chunk *chunks) {
    int64_t room = reader->data_end;
    for (size_t i = 0; room >= 0 && i < reader->footer->schema.n_leaves; i++)
        room -= chunks[i].bytes;
    return room >= 0;
}

static bool check_rows(footer_reader *reader, int64_t n_rows) {
    return (n_rows <= INT32_MAX && reader->footer->n_rows + n_rows <= TN_LAKE_MAX_FILE_ROWS) ||
           tn_fail(&reader->excess, TN_ERROR_LIMIT,
                   "expected at most %d rows in a row group and %" PRId64
                   " in a file, found %" PRId64 " after %" PRId64,
                   INT32_MAX, TN_LAKE_MAX_FILE_ROWS, n_rows, reader->footer->n_rows);
}

static int64_t midpoint(const tn_parquet_chunk *chunks, size_t n_chunks) {
    int64_t start = n_chunks ? chunks[0].offset : 0, end = start;
    for (size_t i = 0; i < n_chunks; i++) {
        start = MIN(start, chunks[i].offset);
        end = MAX(end, chunks[i].offset + chunks[i].bytes);
    }
    return start + (end - start) / 2;
}

static void read_row_group(footer_reader *reader, tn_thrift_field item) {
    tn_cursor *in = &reader->in;
    tn_parquet_footer *footer = reader->footer;
    tn_parquet_row_group group = {.n_rows = -1};
    for (tn_thrift_field field = tn_thrift_enter(in, item); tn_thrift_next(in, &field);) {
        if (field.id == TN_GROUP_CHUNKS && !group.chunks)
            group.chunks = read_chunks(reader, field);
        else if (field.id == TN_GROUP_ROWS)
            group.n_rows = tn_thrift_integer(in, field);
        else
            tn_thrift_skip(in, field);
    }
    if (in->failed || !group.chunks || !check_rows(reader, group.n_rows) ||
        !counts_agree(&footer->schema, &group) || !chunks_fit(reader, group.chunks)) {
        tn_cursor_fail(in);
    } else if (group.n_rows > 0) {
        group.midpoint = midpoint(group.chunks, footer->schema.n_leaves);
        footer->n_rows += group.n_rows;
        TN_PUSH(reader->arena, &footer->row_groups, group);
    }
}

static void read_column_orders(footer_reader *reader, tn_thrift_field list) {
    tn_cursor *in = &reader->in;
    tn_thrift_field item;
    size_t n = tn_thrift_list(in, list, &item);
    bool *has_type_order = TN_NEW_ARRAY(reader->arena, bool, n);
    for (size_t i = 0; i < n; i++) {
        for (tn_thrift_field order = tn_thrift_enter(in, item); tn_thrift_next(in, &order);) {
            has_type_order[i] = order.id == TN_ORDER_OF_TYPE;
            tn_thrift_skip(in, order);
        }
    }
    if (n == reader->footer->schema.n_leaves)
        reader->footer->has_type_order = has_type_order;
}

static bool read_file_metadata(footer_reader *reader) {
    tn_cursor *in = &reader->in;
    bool has_schema = false, has_row_groups = false;
    for (tn_thrift_field field = {0}, item; tn_thrift_next(in, &field);) {
        if (field.id == TN_FILE_SCHEMA && !has_schema) {
            reader->footer->schema =
                tn_parquet_schema_read(in, field, reader->arena, &reader->excess);
            has_schema = true;
        } else if (field.id == TN_FILE_ROWS) {
            reader->stated_rows = tn_thrift_integer(in, field);
        } else if (field.id == TN_FILE_ROW_GROUPS && has_schema) {
            for (size_t n = tn_thrift_list(in, field, &item); n > 0 && !in->failed; n--)
                read_row_group(reader, item);
            has_row_groups = true;
        } else if (field.id == TN_FILE_CREATED_BY) {
            tn_bytes text = tn_thrift_binary(in, field);
            reader->footer->created_by =
                tn_arena_strndup(reader->arena, (const char *)text.data, text.n);
        } else if (field.id == TN_FILE_COLUMN_ORDERS && has_schema) {
            read_column_orders(reader, field);
        } else {
            tn_thrift_skip(in, field);
        }
    }
    /* Some writers leave the total at 0. */
    return has_row_groups && !in->failed &&
           (reader->stated_rows == 0 || reader->stated_rows == reader->footer->n_rows);
}

static void mend_old_chunk_sizes(const footer_reader *reader) {
    const tn_parquet_footer *footer = reader->footer;
    if (!g_str_has_prefix(footer->created_by, "parquet-mr") ||
        strverscmp(footer->created_by, "parquet-mr version 1.2.9") >= 0)
        return;
    for (size_t i = 0; i < footer->row_groups.n; i++) {
        for (size_t leaf = 0; leaf < footer->schema.n_leaves; leaf++) {
            tn_parquet_chunk *chunk = (tn_parquet_chunk *)&footer->row_groups.items[i].chunks[leaf];
            chunk->bytes =
                MIN(chunk->bytes + UNCOUNTED_HEADER_BYTES, reader->data_end - chunk->offset);
        }
    }
}

static bool check_trailer(tn_file_ref file, const uint8_t *trailer, GError **error) {
    const uint8_t *magic = trailer + sizeof(uint32_t);
    if (memcmp(magic, TN_PARQUET_ENCRYPTED_MAGIC, TN_PARQUET_MAGIC_BYTES) == 0)
        return tn_fail(error, TN_ERROR_UNSUPPORTED, "%s: the file is encrypted", file.path);
    if (memcmp(magic, TN_PARQUET_MAGIC, TN_PARQUET_MAGIC_BYTES) != 0)
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s: truncated or not Parquet: the file does not end with \"PAR1\"",
                       file.path);
    uint32_t length = tn_load_u32(trailer);
    if (length > file.bytes - TN_PARQUET_TRAILER_BYTES - TN_PARQUET_MAGIC_BYTES)
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s: damaged: a footer of %" PRIu32 " bytes in a file of %" PRId64,
                       file.path, length, file.bytes);
    return length <= MAX_FOOTER_BYTES ||
           tn_fail(error, TN_ERROR_LIMIT, "%s: the footer is larger than 256 MiB", file.path);
}

static bool fetch_footer(tn_store *store, tn_file_ref file, tn_arena *arena, tn_bytes *footer,
                         GError **error) {
    if (file.bytes < TN_PARQUET_MAGIC_BYTES + TN_PARQUET_TRAILER_BYTES)
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s: truncated or not Parquet: the file has only %" PRId64 " bytes",
                       file.path, file.bytes);
    uint8_t tail[TAIL_BYTES];
    size_t tail_bytes = (size_t)MIN(file.bytes, TAIL_BYTES);
    tn_store_span span = {file.bytes - (int64_t)tail_bytes, tail_bytes, tail};
    const uint8_t *trailer = tail + tail_bytes - TN_PARQUET_TRAILER_BYTES;
    if (!tn_store_read(store, file.path, &span, 1, error) || !check_trailer(file, trailer, error))
        return false;

    size_t length = tn_load_u32(trailer), in_tail = MIN(length, (size_t)(trailer - tail));
    uint8_t *bytes = (uint8_t *)tn_arena_alloc_text(arena, length);
    memcpy(bytes + length - in_tail, trailer - in_tail, in_tail);
    *footer = (tn_bytes){bytes, length};
    span = (tn_store_span){file.bytes - TN_PARQUET_TRAILER_BYTES - (int64_t)length,
                           length - in_tail, bytes};
    return tn_store_read(store, file.path, &span, 1, error);
}

static void *load(tn_lake_io *io, tn_file_ref file, G_GNUC_UNUSED const void *context,
                  tn_arena *arena, GError **error) {
    tn_lake_io_count_opened_file(io);
    tn_bytes bytes;
    if (!fetch_footer(tn_lake_io_store(io), file, arena, &bytes, error))
        return NULL;
    footer_reader reader = {
        .in = tn_cursor_over(bytes),
        .arena = arena,
        .footer = TN_NEW(arena, tn_parquet_footer),
        .data_end = file.bytes - TN_PARQUET_TRAILER_BYTES - (int64_t)bytes.n,
    };
    reader.footer->created_by = "";
    bool is_sound = read_file_metadata(&reader);
    if (reader.excess) {
        g_propagate_prefixed_error(error, reader.excess, "%s: ", file.path);
        return NULL;
    }
    if (reader.unsupported)
        return tn_fail_null(error, TN_ERROR_UNSUPPORTED, "%s: the file %s", file.path,
                            reader.unsupported);
    if (!is_sound)
        return tn_fail_null(error, TN_ERROR_INPUT,
                            "%s: damaged: the footer is malformed or does not fit the file",
                            file.path);
    mend_old_chunk_sizes(&reader);
    return reader.footer;
}

const tn_parquet_footer *tn_parquet_footer_get(tn_lake_io *io, tn_file_ref file, GError **error) {
    return tn_lake_io_cached(io, file, (tn_cache_loader){.kind = "footer", .load = load}, error);
}
