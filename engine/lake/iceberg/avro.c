#include "engine/lake/iceberg/avro_schema.h"
#include "engine/lake/iceberg/expand.h"

enum { SYNC_BYTES = 16, MAX_DEPTH = 32, MAX_VALUES_A_RECORD = 1 << 20, MAX_VALUES_A_BYTE = 8 };

static const char MAGIC[] = "Obj\1";
static const tn_avro_value NULL_VALUE = {.kind = TN_AVRO_NULL};
static const tn_avro_type BYTES_TYPE = {.kind = TN_AVRO_TYPE_BYTES};

typedef struct {
    tn_cursor in;
    tn_arena *arena;
    size_t n_values; /* some take no bytes, so the input's length does not bound them */
    bool is_past_limit;
} decoder;

static tn_avro_value decode(decoder *reader, const tn_avro_type *type, unsigned depth);

static tn_avro_value decode_real(tn_cursor *in, bool is_float) {
    tn_bytes bytes = tn_cursor_take(in, is_float ? sizeof(float) : sizeof(double));
    tn_avro_value value = {.kind = TN_AVRO_REAL};
    float narrow;
    if (!in->failed && is_float)
        value.real = *(float *)memcpy(&narrow, bytes.data, sizeof narrow);
    else if (!in->failed)
        memcpy(&value.real, bytes.data, sizeof value.real);
    return value;
}

static tn_avro_value decode_record(decoder *reader, const tn_avro_type *type, unsigned depth) {
    tn_avro_value *fields = TN_NEW_ARRAY(reader->arena, tn_avro_value, type->members.n);
    for (size_t i = 0; i < type->members.n; i++)
        fields[i] = decode(reader, type->members.items[i].type, depth + 1);
    return (tn_avro_value){TN_AVRO_ITEMS, .items = fields, .n = type->members.n, .type = type};
}

/* Items come in blocks. A negative count is followed by the block's size in bytes. */
static tn_avro_value decode_blocks(decoder *reader, const tn_avro_type *type, unsigned depth) {
    TN_LIST(tn_avro_value) items = {0};
    for (int64_t count; (count = tn_cursor_zigzag(&reader->in)) != 0;) {
        if (count < 0)
            tn_cursor_zigzag(&reader->in);
        for (; count != 0 && !reader->in.failed; count += count < 0 ? 1 : -1) {
            if (type->kind == TN_AVRO_TYPE_MAP)
                TN_PUSH(reader->arena, &items, decode(reader, &BYTES_TYPE, depth));
            TN_PUSH(reader->arena, &items, decode(reader, type->members.items[0].type, depth + 1));
        }
    }
    return (tn_avro_value){TN_AVRO_ITEMS, .items = items.items, .n = items.n, .type = type};
}

static tn_avro_value decode(decoder *reader, const tn_avro_type *type, unsigned depth) {
    tn_cursor *in = &reader->in;
    reader->is_past_limit |= depth > MAX_DEPTH || reader->n_values++ > MAX_VALUES_A_RECORD;
    if (reader->is_past_limit)
        tn_cursor_fail(in);
    switch (in->failed ? TN_AVRO_TYPE_NULL : type->kind) {
    case TN_AVRO_TYPE_BOOLEAN:
        return (tn_avro_value){TN_AVRO_INTEGER, .integer = tn_cursor_byte(in) != 0};
    case TN_AVRO_TYPE_LONG:
        return (tn_avro_value){TN_AVRO_INTEGER, .integer = tn_cursor_zigzag(in)};
    case TN_AVRO_TYPE_FLOAT:
    case TN_AVRO_TYPE_DOUBLE:
        return decode_real(in, type->kind == TN_AVRO_TYPE_FLOAT);
    case TN_AVRO_TYPE_BYTES:
        return (tn_avro_value){TN_AVRO_BYTES,
                               .bytes = tn_cursor_take(in, (uint64_t)tn_cursor_zigzag(in))};
    case TN_AVRO_TYPE_FIXED:
        return (tn_avro_value){TN_AVRO_BYTES, .bytes = tn_cursor_take(in, type->fixed_bytes)};
    case TN_AVRO_TYPE_RECORD:
        return decode_record(reader, type, depth);
    case TN_AVRO_TYPE_ARRAY:
    case TN_AVRO_TYPE_MAP:
        return decode_blocks(reader, type, depth);
    case TN_AVRO_TYPE_UNION: {
        uint64_t branch = (uint64_t)tn_cursor_zigzag(in);
        if (branch < type->members.n)
            return decode(reader, type->members.items[branch].type, depth + 1);
        tn_cursor_fail(in);
        return NULL_VALUE;
    }
    default:
        return NULL_VALUE;
    }
}

static bool spells(tn_bytes bytes, const char *text) {
    return bytes.n == strlen(text) && (bytes.n == 0 || memcmp(bytes.data, text, bytes.n) == 0);
}

const tn_avro_value *tn_avro_get(const tn_avro_value *container, const char *name) {
    for (size_t i = 0; i < tn_avro_count(container); i++) {
        const tn_avro_type *type = container->type;
        if (type->kind == TN_AVRO_TYPE_RECORD && strcmp(type->members.items[i].name, name) == 0)
            return &container->items[i];
        if (type->kind == TN_AVRO_TYPE_MAP && i % 2 == 1 &&
            spells(tn_avro_bytes(&container->items[i - 1]), name))
            return &container->items[i];
    }
    return &NULL_VALUE;
}

int64_t tn_avro_integer(const tn_avro_value *value, int64_t fallback) {
    return value->kind == TN_AVRO_INTEGER ? value->integer : fallback;
}

tn_bytes tn_avro_bytes(const tn_avro_value *value) {
    return value->kind == TN_AVRO_BYTES ? value->bytes : (tn_bytes){0};
}

size_t tn_avro_count(const tn_avro_value *value) {
    return value->kind == TN_AVRO_ITEMS ? value->n : 0;
}

typedef struct {
    tn_avro_value header;
    const tn_avro_type *schema;
    tn_expander *expander;
    tn_stream_codec codec;
    tn_avro_visitor *visit;
    void *context;
    uint64_t n_values, n_bytes; /* of the blocks so far */
} container;

static bool fail_damaged(GError **error) {
    return tn_fail(error, TN_ERROR_INPUT, "truncated, damaged or not an Avro file");
}

static bool find_codec(tn_bytes name, tn_stream_codec *codec, GError **error) {
    static const char *const NAMES[] = {[TN_STREAM_PLAIN] = "null",
                                        [TN_STREAM_DEFLATE] = "deflate",
                                        [TN_STREAM_SNAPPY_CRC] = "snappy",
                                        [TN_STREAM_ZSTD] = "zstandard"};
    for (*codec = 0; *codec < G_N_ELEMENTS(NAMES); (*codec)++) {
        if (name.n == 0 || spells(name, NAMES[*codec]))
            return true;
    }
    return tn_fail(error, TN_ERROR_UNSUPPORTED,
                   "expected the Avro codec null, deflate, snappy or zstandard");
}

static bool read_block(container *file, int64_t n_records, tn_bytes stored, tn_arena *arena,
                       GError **error) {
    tn_bytes bytes;
    if (!tn_expander_run(file->expander, file->codec, stored, &bytes, error))
        return false;
    decoder reader = {.in = tn_cursor_over(bytes), .arena = arena};
    if (n_records < 0 || (uint64_t)n_records > bytes.n)
        return fail_damaged(error);
    file->n_bytes += bytes.n;
    for (; n_records > 0; n_records--) {
        tn_arena_reset(arena);
        reader.n_values = 0;
        tn_avro_value record = decode(&reader, file->schema, 0);
        file->n_values += reader.n_values;
        if (reader.is_past_limit ||
            file->n_values > MAX_VALUES_A_RECORD + MAX_VALUES_A_BYTE * file->n_bytes)
            return tn_fail(error, TN_ERROR_LIMIT,
                           "expected Avro records that nest at most %d deep, with at most %d "
                           "values each and %d for each byte",
                           MAX_DEPTH, MAX_VALUES_A_RECORD, MAX_VALUES_A_BYTE);
        if (reader.in.failed)
            return fail_damaged(error);
        if (!file->visit(file->context, &file->header, &record, error))
            return false;
    }
    return tn_cursor_left(&reader.in) == 0 || fail_damaged(error);
}

bool tn_avro_read(tn_bytes bytes, tn_avro_visitor *visit, void *context, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    g_autoptr(tn_arena) record_arena = tn_arena_new();
    g_auto(tn_expander) expander = {0};
    decoder reader = {.in = tn_cursor_over(bytes), .arena = arena};
    tn_cursor *in = &reader.in;
    if (!spells(tn_cursor_take(in, strlen(MAGIC)), MAGIC))
        return fail_damaged(error);
    tn_avro_type header_type = {.kind = TN_AVRO_TYPE_MAP};
    TN_PUSH(arena, &header_type.members, (tn_avro_member){.type = &BYTES_TYPE});
    container file = {decode(&reader, &header_type, 0), .expander = &expander, .visit = visit,
                      .context = context};
    tn_bytes sync = tn_cursor_take(in, SYNC_BYTES);
    file.schema =
        tn_avro_schema_parse(arena, tn_avro_bytes(tn_avro_get(&file.header, "avro.schema")));
    if (in->failed || !file.schema)
        return fail_damaged(error);
    if (!find_codec(tn_avro_bytes(tn_avro_get(&file.header, "avro.codec")), &file.codec, error))
        return false;

    while (tn_cursor_left(in) > 0) {
        int64_t n_records = tn_cursor_zigzag(in);
        tn_bytes stored = tn_cursor_take(in, (uint64_t)tn_cursor_zigzag(in));
        tn_bytes block_sync = tn_cursor_take(in, SYNC_BYTES);
        if (in->failed || memcmp(sync.data, block_sync.data, SYNC_BYTES) != 0)
            return fail_damaged(error);
        if (!read_block(&file, n_records, stored, record_arena, error))
            return false;
    }
    return true;
}
