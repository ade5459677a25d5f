/* Source of the annotations' meanings: LogicalTypes.md in apache/parquet-format. */
#include "engine/lake/parquet/schema.h"

#include "engine/lake/limits.h"

enum { UINT64_DIGITS = 20, NO_TYPE = -1 };

typedef struct {
    tn_logical_type logical;
    tn_time_unit unit;
    int32_t bits;
    bool is_unsigned;
} annotation;

typedef struct {
    tn_bytes name;
    int32_t physical, type_length, repetition, n_children, id, scale, precision;
    annotation annotation;
} element;

static const annotation CONVERTED[] = {
    [TN_CONVERTED_UTF8] = {.logical = TN_LOGICAL_STRING},
    [TN_CONVERTED_MAP] = {.logical = TN_LOGICAL_MAP},
    [TN_CONVERTED_MAP_KEY_VALUE] = {.logical = TN_LOGICAL_MAP},
    [TN_CONVERTED_LIST] = {.logical = TN_LOGICAL_LIST},
    [TN_CONVERTED_ENUM] = {.logical = TN_LOGICAL_ENUM},
    [TN_CONVERTED_DECIMAL] = {.logical = TN_LOGICAL_DECIMAL},
    [TN_CONVERTED_DATE] = {.logical = TN_LOGICAL_DATE},
    [TN_CONVERTED_TIME_MILLIS] = {TN_LOGICAL_TIME, .unit = TN_TIME_MILLIS},
    [TN_CONVERTED_TIME_MICROS] = {TN_LOGICAL_TIME, .unit = TN_TIME_MICROS},
    [TN_CONVERTED_TIMESTAMP_MILLIS] = {TN_LOGICAL_TIMESTAMP, .unit = TN_TIME_MILLIS},
    [TN_CONVERTED_TIMESTAMP_MICROS] = {TN_LOGICAL_TIMESTAMP, .unit = TN_TIME_MICROS},
    [TN_CONVERTED_UINT_8] = {TN_LOGICAL_INTEGER, .bits = 8, .is_unsigned = true},
    [TN_CONVERTED_UINT_16] = {TN_LOGICAL_INTEGER, .bits = 16, .is_unsigned = true},
    [TN_CONVERTED_UINT_32] = {TN_LOGICAL_INTEGER, .bits = 32, .is_unsigned = true},
    [TN_CONVERTED_UINT_64] = {TN_LOGICAL_INTEGER, .bits = 64, .is_unsigned = true},
    [TN_CONVERTED_INT_8] = {TN_LOGICAL_INTEGER, .bits = 8},
    [TN_CONVERTED_INT_16] = {TN_LOGICAL_INTEGER, .bits = 16},
    [TN_CONVERTED_INT_32] = {TN_LOGICAL_INTEGER, .bits = 32},
    [TN_CONVERTED_INT_64] = {TN_LOGICAL_INTEGER, .bits = 64},
    [TN_CONVERTED_JSON] = {.logical = TN_LOGICAL_JSON},
    [TN_CONVERTED_BSON] = {.logical = TN_LOGICAL_BSON},
    [TN_CONVERTED_INTERVAL] = {.logical = TN_LOGICAL_INTERVAL},
};

static tn_time_unit read_unit(tn_cursor *in, tn_thrift_field outer) {
    tn_time_unit unit = 0;
    for (tn_thrift_field field = tn_thrift_enter(in, outer); tn_thrift_next(in, &field);) {
        unit = field.id;
        tn_thrift_skip(in, field);
    }
    return unit;
}

static void read_parameters(tn_cursor *in, tn_thrift_field member, element *node) {
    annotation *note = &node->annotation;
    *note = (annotation){.logical = member.id};
    bool is_decimal = note->logical == TN_LOGICAL_DECIMAL;
    bool is_integer = note->logical == TN_LOGICAL_INTEGER;
    bool is_time = note->logical == TN_LOGICAL_TIME || note->logical == TN_LOGICAL_TIMESTAMP;
    for (tn_thrift_field field = tn_thrift_enter(in, member); tn_thrift_next(in, &field);) {
        if (is_decimal && field.id == TN_DECIMAL_TYPE_SCALE)
            node->scale = tn_thrift_i32(in, field);
        else if (is_decimal && field.id == TN_DECIMAL_TYPE_PRECISION)
            node->precision = tn_thrift_i32(in, field);
        else if (is_integer && field.id == TN_INT_TYPE_BITS)
            note->bits = tn_thrift_i32(in, field);
        else if (is_integer && field.id == TN_INT_TYPE_IS_SIGNED)
            note->is_unsigned = !tn_thrift_bool(in, field);
        else if (is_time && field.id == TN_TIME_TYPE_UNIT)
            note->unit = read_unit(in, field);
        else
            tn_thrift_skip(in, field);
    }
}

static element read_element(tn_cursor *in) {
    element read = {.physical = NO_TYPE, .id = TN_NO_FIELD_ID};
    int32_t converted = TN_CONVERTED_NONE;
    int32_t *const numbers[] = {
        [TN_ELEMENT_TYPE] = &read.physical,         [TN_ELEMENT_TYPE_LENGTH] = &read.type_length,
        [TN_ELEMENT_REPETITION] = &read.repetition, [TN_ELEMENT_CHILDREN] = &read.n_children,
        [TN_ELEMENT_CONVERTED_TYPE] = &converted,   [TN_ELEMENT_SCALE] = &read.scale,
        [TN_ELEMENT_PRECISION] = &read.precision,   [TN_ELEMENT_FIELD_ID] = &read.id,
    };
    for (tn_thrift_field field = {0}; tn_thrift_next(in, &field);) {
        if (field.id == TN_ELEMENT_NAME) {
            read.name = tn_thrift_binary(in, field);
        } else if (field.id == TN_ELEMENT_LOGICAL_TYPE) {
            for (tn_thrift_field member = tn_thrift_enter(in, field); tn_thrift_next(in, &member);)
                read_parameters(in, member, &read);
        } else if ((size_t)field.id < G_N_ELEMENTS(numbers) && numbers[field.id]) {
            *numbers[field.id] = tn_thrift_i32(in, field);
        } else {
            tn_thrift_skip(in, field);
        }
    }
    if (read.annotation.logical == TN_LOGICAL_NONE && (size_t)converted < G_N_ELEMENTS(CONVERTED))
        read.annotation = CONVERTED[converted];
    if (!read.name.data || read.n_children < 0 ||
        (unsigned)read.repetition > TN_REPETITION_REPEATED)
        tn_cursor_fail(in);
    return read;
}

static tn_type int32_type(annotation note) {
    if (note.logical == TN_LOGICAL_DATE)
        return TN_TYPE(DATE);
    if (note.logical != TN_LOGICAL_INTEGER)
        return TN_TYPE(INTEGER);
    int64_t signed_bits = (int64_t)note.bits + note.is_unsigned;
    return signed_bits <= 8    ? TN_TYPE(TINYINT)
           : signed_bits <= 16 ? TN_TYPE(SMALLINT)
           : signed_bits <= 32 ? TN_TYPE(INTEGER)
                               : TN_TYPE(BIGINT);
}

static tn_type bytes_type(const element *leaf) {
    int32_t width = leaf->physical == TN_PHYSICAL_FIXED_BYTES ? leaf->type_length : 0;
    switch (leaf->annotation.logical) {
    case TN_LOGICAL_STRING:
    case TN_LOGICAL_ENUM:
    case TN_LOGICAL_JSON:
        return TN_TYPE(STRING);
    case TN_LOGICAL_UUID:
        return width == 16 ? TN_TYPE(STRING) : TN_TYPE(UNREADABLE);
    case TN_LOGICAL_FLOAT16:
        return width == 2 ? TN_TYPE(FLOAT) : TN_TYPE(UNREADABLE);
    case TN_LOGICAL_INTERVAL:
        return TN_TYPE(UNREADABLE);
    default:
        return TN_TYPE(BINARY);
    }
}

static tn_type sql_type(const element *leaf) {
    annotation note = leaf->annotation;
    bool is_integer = leaf->physical == TN_PHYSICAL_INT32 || leaf->physical == TN_PHYSICAL_INT64;
    bool is_bytes = leaf->physical >= TN_PHYSICAL_BYTE_ARRAY;
    if (note.logical == TN_LOGICAL_ALWAYS_NULL)
        return TN_TYPE(NULL);
    if (note.logical == TN_LOGICAL_DECIMAL) {
        bool fits = (is_integer || is_bytes) && leaf->scale >= 0 && leaf->precision > 0 &&
                    leaf->scale <= leaf->precision && leaf->precision <= TN_DECIMAL_MAX_DIGITS;
        return fits ? tn_type_decimal(leaf->precision, leaf->scale) : TN_TYPE(UNREADABLE);
    }
    if (is_integer && (note.logical == TN_LOGICAL_TIME || note.logical == TN_LOGICAL_TIMESTAMP)) {
        if (note.unit < TN_TIME_MILLIS || note.unit > TN_TIME_NANOS)
            return TN_TYPE(UNREADABLE);
        return note.logical == TN_LOGICAL_TIME ? TN_TYPE(TIME) : TN_TYPE(TIMESTAMP);
    }
    switch (leaf->physical) {
    case TN_PHYSICAL_BOOLEAN:
        return TN_TYPE(BOOLEAN);
    case TN_PHYSICAL_INT32:
        return int32_type(note);
    case TN_PHYSICAL_INT64:
        return note.is_unsigned ? tn_type_decimal(UINT64_DIGITS, 0) : TN_TYPE(BIGINT);
    case TN_PHYSICAL_INT96:
        return TN_TYPE(TIMESTAMP);
    case TN_PHYSICAL_FLOAT:
        return TN_TYPE(FLOAT);
    case TN_PHYSICAL_DOUBLE:
        return TN_TYPE(DOUBLE);
    default:
        return bytes_type(leaf);
    }
}

typedef struct {
    tn_cursor *in;
    size_t elements_left;
    tn_arena *arena;
    GString *path;
    tn_parquet_schema schema;
    GError **error;
} tree_reader;

static element next_element(tree_reader *reader) {
    if (reader->elements_left == 0)
        tn_cursor_fail(reader->in);
    else
        reader->elements_left--;
    return read_element(reader->in);
}

static void add_field(tree_reader *reader, const element *node, tn_type type, unsigned level) {
    static const uint8_t WIDTHS[TN_PHYSICAL_FIXED_BYTES + 1] = {
        [TN_PHYSICAL_BOOLEAN] = 1, [TN_PHYSICAL_INT32] = 4, [TN_PHYSICAL_INT64] = 8,
        [TN_PHYSICAL_INT96] = 12,  [TN_PHYSICAL_FLOAT] = 4, [TN_PHYSICAL_DOUBLE] = 8,
    };
    g_autofree char *name = g_utf8_make_valid(reader->path->str, (gssize)reader->path->len);
    tn_parquet_field field = {
        .name = tn_arena_strdup(reader->arena, name),
        .id = node->id,
        .leaf = (uint32_t)reader->schema.n_leaves,
        .type = type,
        .defined_level = (uint8_t)level,
        .is_unsigned = node->annotation.is_unsigned,
        .physical = node->physical,
        .logical = node->annotation.logical,
        .unit = node->annotation.unit,
    };
    if (type.kind != TN_TYPE_UNREADABLE)
        field.width = node->physical == TN_PHYSICAL_FIXED_BYTES ? (uint32_t)node->type_length
                                                                : WIDTHS[node->physical];
    reader->schema.has_field_ids |= node->id != TN_NO_FIELD_ID;
    TN_PUSH(reader->arena, &reader->schema.fields, field);
}

/* Elements come in depth-first order. `level` counts the optional fields above this one. */
static void read_subtree(tree_reader *reader, unsigned depth, unsigned level, bool in_collection) {
    element node = next_element(reader);
    bool is_leaf = node.n_children == 0 && node.physical != NO_TYPE;
    bool bad_leaf = (unsigned)node.physical > TN_PHYSICAL_FIXED_BYTES ||
                    (node.physical == TN_PHYSICAL_FIXED_BYTES && node.type_length <= 0);
    size_t parent_length = reader->path->len;
    if (reader->in->failed || (is_leaf && bad_leaf) ||
        !tn_lake_check_field(in_collection ? 0 : reader->schema.fields.n, depth,
                             parent_length + node.name.n, reader->error))
        tn_cursor_fail(reader->in);
    if (reader->in->failed)
        return;

    tn_append_bytes(reader->path, node.name.data, node.name.n);
    level += node.repetition == TN_REPETITION_OPTIONAL;
    tn_logical_type logical = node.annotation.logical;
    bool is_collection = node.repetition == TN_REPETITION_REPEATED || logical == TN_LOGICAL_LIST ||
                         logical == TN_LOGICAL_MAP || logical == TN_LOGICAL_VARIANT;
    if (!in_collection && (is_collection || is_leaf))
        add_field(reader, &node, is_collection ? TN_TYPE(UNREADABLE) : sql_type(&node), level);
    reader->schema.n_leaves += is_leaf;

    g_string_append_c(reader->path, '.');
    for (int32_t i = 0; i < node.n_children && !reader->in->failed; i++)
        read_subtree(reader, depth + 1, level, in_collection || is_collection);
    g_string_truncate(reader->path, parent_length);
}

tn_parquet_schema tn_parquet_schema_read(tn_cursor *in, tn_thrift_field list, tn_arena *arena,
                                         GError **error) {
    g_autoptr(GString) path = g_string_new(NULL);
    tn_thrift_field item;
    tree_reader reader = {in, tn_thrift_list(in, list, &item), arena, path, .error = error};
    tn_thrift_enter(in, item);
    element root = next_element(&reader);
    for (int32_t i = 0; i < root.n_children && !in->failed; i++)
        read_subtree(&reader, 1, 0, false);
    if (reader.elements_left > 0)
        tn_cursor_fail(in);
    return reader.schema;
}
