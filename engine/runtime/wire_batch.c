#include "engine/runtime/wire_batch.h"

#include "vector/simd.h"

#include <stdalign.h>

/* So that a reader can use the values that follow where they lie. */
static void align(tn_wire *wire, size_t alignment) {
    size_t position = wire->out ? wire->out->len : (size_t)(wire->cursor - wire->start);
    char padding[alignof(max_align_t)] = {0};
    tn_wire_bytes(wire, padding, -position % alignment);
}

static size_t text_bytes(const tn_vector *column, size_t n_rows) {
    size_t bytes = 0;
    for (size_t i = 0; i < n_rows; i++)
        bytes += column->strings[i].length;
    return bytes;
}

/* Lengths, and then all the text. */
static void write_strings(tn_wire *wire, const tn_vector *column, size_t n_rows) {
    align(wire, sizeof(uint32_t));
    size_t spare = TN_STRING_INLINE_BYTES; /* lets short strings be copied at a fixed size */
    uint32_t *lengths = (uint32_t *)tn_wire_extend(wire, n_rows * sizeof *lengths +
                                                             text_bytes(column, n_rows) + spare);
    char *text = (char *)(lengths + n_rows);
    for (size_t i = 0; i < n_rows; i++) {
        const tn_string *string = &column->strings[i];
        if (string->length > TN_STRING_INLINE_BYTES)
            memcpy(text, string->pointer, string->length);
        else
            memcpy(text, string->inlined.bytes, TN_STRING_INLINE_BYTES);
        text += lengths[i] = string->length;
    }
    g_byte_array_set_size(wire->out, wire->out->len - (guint)spare);
}

static tn_string *read_strings(tn_wire *wire, size_t n_rows) {
    align(wire, sizeof(uint32_t));
    const uint32_t *lengths = tn_wire_take(wire, n_rows, sizeof *lengths);
    size_t bytes = 0;
    for (size_t i = 0; lengths && i < n_rows; i++)
        bytes += lengths[i];
    const char *text = tn_wire_take(wire, bytes, 1);
    if (!lengths || !text)
        return NULL;
    tn_string *strings = TN_NEW_ARRAY(wire->arena, tn_string, n_rows);
    for (size_t i = 0; i < n_rows; text += lengths[i++])
        strings[i] = tn_string_borrow(text, lengths[i]);
    return strings;
}

typedef struct {
    uint32_t n_rows, n_columns;
} batch_header;

typedef struct {
    uint16_t storage, has_nulls;
} column_header;

static bool has_nulls(const tn_vector *column, size_t n_rows) {
    return column->nulls && memchr(column->nulls, 1, n_rows);
}

void tn_wire_write_batch(tn_wire *wire, const tn_batch *batch) {
    batch_header header = {(uint32_t)batch->n_rows, (uint32_t)batch->n_columns};
    TN_WIRE(wire, header);
    for (size_t i = 0; i < batch->n_columns; i++) {
        const tn_vector *column = &batch->columns[i];
        tn_storage storage = tn_type_storage(column->type);
        column_header about = {storage, has_nulls(column, batch->n_rows)};
        TN_WIRE(wire, about);
        if (about.has_nulls)
            tn_wire_bytes(wire, column->nulls, batch->n_rows);
        if (storage == TN_STORAGE_STRING) {
            write_strings(wire, column, batch->n_rows);
        } else {
            align(wire, tn_storage_bytes(storage));
            tn_wire_bytes(wire, column->data, batch->n_rows * tn_storage_bytes(storage));
        }
    }
}

/* Kernels add flags up to find a place in a buffer. Those of NULL rows may be anything. */
TN_SIMD static bool are_flags(const uint8_t *flags, const uint8_t *nulls, size_t n_rows) {
    uint8_t bits = 0;
    for (size_t i = 0; i < n_rows; i++)
        bits |= nulls ? flags[i] & (nulls[i] - 1) : flags[i];
    return bits <= 1;
}

static uint8_t *read_flags(tn_wire *wire, const uint8_t *nulls, size_t n_rows) {
    const uint8_t *flags = tn_wire_take(wire, n_rows, 1);
    tn_wire_require(wire, flags && are_flags(flags, nulls, n_rows));
    return (uint8_t *)flags;
}

static tn_vector read_column(tn_wire *wire, tn_type type, size_t n_rows) {
    tn_vector column = {.type = type};
    tn_storage storage = tn_type_storage(type);
    column_header about = {0};
    TN_WIRE(wire, about);
    tn_wire_require(wire, about.storage == storage);
    if (about.has_nulls)
        column.nulls = read_flags(wire, NULL, n_rows);
    if (storage == TN_STORAGE_STRING) {
        column.strings = read_strings(wire, n_rows);
    } else if (storage == TN_STORAGE_U8) {
        column.u8 = read_flags(wire, column.nulls, n_rows);
    } else {
        align(wire, tn_storage_bytes(storage));
        column.data = (void *)tn_wire_take(wire, n_rows, tn_storage_bytes(storage));
    }
    return column;
}

bool tn_wire_read_batches(const GByteArray *body, const tn_plan *plan, tn_slot_list slots,
                          tn_arena *arena, tn_batch_sink sink, GError **error) {
    tn_wire wire = tn_wire_reader(body, arena);
    while (!wire.has_failed && tn_wire_left(&wire) > 0) {
        tn_arena_reset(arena);
        batch_header header = {0};
        TN_WIRE(&wire, header);
        tn_wire_require(&wire, header.n_rows <= TN_BATCH_ROWS && header.n_columns == slots.n);
        tn_vector *columns = TN_NEW_ARRAY(arena, tn_vector, slots.n);
        for (size_t i = 0; i < slots.n; i++)
            columns[i] = read_column(&wire, tn_plan_slot_type(plan, slots.items[i]), header.n_rows);
        if (!wire.has_failed &&
            !sink.accept(sink.context, &(tn_batch){header.n_rows, slots.n, columns}, error))
            return false;
    }
    return tn_wire_finish(&wire, "rows", error);
}

size_t tn_wire_batch_bytes(const tn_batch *batch) {
    size_t bytes = 0;
    for (size_t i = 0; i < batch->n_columns; i++) {
        const tn_vector *column = &batch->columns[i];
        tn_storage storage = tn_type_storage(column->type);
        bytes += has_nulls(column, batch->n_rows) ? batch->n_rows : 0;
        bytes += storage == TN_STORAGE_STRING
                     ? batch->n_rows * sizeof(uint32_t) + text_bytes(column, batch->n_rows)
                     : batch->n_rows * tn_storage_bytes(storage);
    }
    return bytes;
}
