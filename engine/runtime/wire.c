#include "engine/runtime/wire.h"

#include "vector/decimal.h"
#include "vector/expr_codec.h"

bool tn_wire_require(tn_wire *wire, bool condition) {
    g_assert(condition || !wire->out);
    wire->has_failed |= !condition;
    return !wire->has_failed;
}

bool tn_wire_finish(tn_wire *wire, const char *content, GError **error) {
    return tn_wire_require(wire, tn_wire_left(wire) == 0) ||
           tn_fail(error, TN_ERROR_IO, "a message with %s is damaged, near byte %td of %td",
                   content, wire->cursor - wire->start, wire->end - wire->start);
}

uint8_t *tn_wire_extend(tn_wire *wire, size_t bytes) {
    guint before = wire->out->len;
    g_assert(bytes <= G_MAXUINT - before);
    g_byte_array_set_size(wire->out, before + (guint)bytes);
    return wire->out->data + before;
}

const void *tn_wire_take(tn_wire *wire, size_t n_items, size_t item_bytes) {
    if (!tn_wire_require(wire, n_items <= tn_wire_left(wire) / item_bytes))
        return NULL;
    const uint8_t *taken = wire->cursor;
    if (n_items > 0)
        wire->cursor += n_items * item_bytes;
    return taken;
}

void tn_wire_bytes(tn_wire *wire, void *data, size_t bytes) {
    if (bytes == 0)
        return;
    const void *read = wire->out ? NULL : tn_wire_take(wire, bytes, 1);
    if (wire->out)
        memcpy(tn_wire_extend(wire, bytes), data, bytes);
    else if (read)
        memcpy(data, read, bytes);
    else
        memset(data, 0, bytes);
}

size_t tn_wire_below(tn_wire *wire, size_t number, size_t bound) {
    uint32_t narrow = (uint32_t)number;
    TN_WIRE(wire, narrow);
    return tn_wire_require(wire, narrow < bound) ? narrow : 0;
}

size_t tn_wire_length(tn_wire *wire, size_t n_items) {
    return tn_wire_below(wire, n_items, wire->out ? G_MAXUINT : tn_wire_left(wire));
}

void tn_wire_flag(tn_wire *wire, bool *flag) {
    TN_WIRE_BELOW(wire, *flag, 2);
}

void tn_wire_type(tn_wire *wire, tn_type *type) {
    TN_WIRE_BELOW(wire, type->kind, TN_TYPE_UNREADABLE + 1);
    if (type->kind != TN_TYPE_DECIMAL)
        return;
    TN_WIRE_BELOW(wire, type->precision, TN_DECIMAL_MAX_DIGITS + 1);
    TN_WIRE_BELOW(wire, type->scale, type->precision + 1U);
}

/* Returns the bytes, which are the arena's when reading. */
static const void *wire_block(tn_wire *wire, const void *data, size_t *bytes) {
    size_t n = tn_wire_length(wire, *bytes);
    if (wire->out) {
        tn_wire_bytes(wire, (void *)data, data ? n : 0);
        return data;
    }
    const void *read = n > 0 ? tn_wire_take(wire, n, 1) : NULL;
    *bytes = read ? n : 0;
    return read ? tn_arena_copy(wire->arena, read, n) : NULL;
}

void tn_wire_text(tn_wire *wire, const char **text) {
    size_t bytes = wire->out && *text ? strlen(*text) + 1 : 0;
    const char *read = wire_block(wire, wire->out ? *text : NULL, &bytes);
    if (!wire->out)
        *text = tn_wire_require(wire, !read || read[bytes - 1] == '\0') ? read : NULL;
}

void tn_wire_expr(tn_wire *wire, const tn_expr **expr) {
    bool is_present = wire->out && *expr;
    tn_wire_flag(wire, &is_present);
    if (wire->out && is_present) {
        tn_expr_write(*expr, wire->out);
    } else if (!wire->out) {
        *expr = is_present ? tn_expr_read(wire->arena, &wire->cursor, wire->end, NULL) : NULL;
        tn_wire_require(wire, *expr || !is_present);
    }
}

void tn_wire_value(tn_wire *wire, tn_value *value) {
    tn_wire_type(wire, &value->type);
    tn_wire_flag(wire, &value->is_null);
    if (tn_type_storage(value->type) != TN_STORAGE_STRING) {
        TN_WIRE(wire, value->integer);
        return;
    }
    size_t length = wire->out ? value->string.length : 0;
    const char *bytes =
        wire_block(wire, wire->out ? tn_string_bytes(&value->string) : NULL, &length);
    if (!wire->out)
        value->string = tn_string_borrow(bytes, (uint32_t)length);
}

void tn_wire_data_file(tn_wire *wire, tn_data_file *file) {
    tn_wire_text(wire, &file->path);
    TN_WIRE(wire, file->bytes);
    TN_WIRE(wire, file->rows);
    tn_wire_require(wire, file->path && file->bytes >= 0);
    const uint8_t *details = wire_block(wire, file->details, &file->details_bytes);
    if (!wire->out)
        file->details = details;
}

void tn_wire_node_report(tn_wire *wire, tn_node_report *report) {
    TN_WIRE(wire, report->rows);
    TN_WIRE(wire, report->bytes);
    TN_WIRE(wire, report->peak_bytes);
    TN_WIRE(wire, report->seconds);
    tn_wire_flag(wire, &report->is_direct);
    TN_WIRE(wire, report->near_rows);
}
