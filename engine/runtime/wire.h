/* engine/runtime/wire.h: values as bytes, between parts that run the same build of Tarn.
 *
 * A wire either writes or reads, and most functions serve for both, so that a format is stated
 * once. When writing they change nothing. A reader that meets bytes which no wire wrote fails, and
 * from then on gives zeros and empty lists: use nothing of it before tn_wire_finish. */
#pragma once
#include "engine/runtime/query_shape.h"
#include "engine/runtime/transport.h"
#include "vector/batch.h"

typedef struct {
    GByteArray *out; /* NULL when reading */
    const uint8_t *start, *cursor, *end;
    tn_arena *arena;     /* for what is read */
    const tn_plan *plan; /* that is on its way, for the bounds of its indexes */
    bool has_failed;
} tn_wire;

static inline tn_wire tn_wire_writer(GByteArray *out) {
    return (tn_wire){.out = out};
}

static inline tn_wire tn_wire_reader(const GByteArray *in, tn_arena *arena) {
    return (tn_wire){NULL, in->data, in->data, in->len ? in->data + in->len : in->data,
                     .arena = arena};
}

static inline size_t tn_wire_left(const tn_wire *wire) {
    return (size_t)(wire->end - wire->cursor);
}

/* Fails a reader unless the condition holds. Returns whether the wire is still sound. */
bool tn_wire_require(tn_wire *wire, bool condition);
/* An error unless the reader is sound and at its end. `content` is such as "a plan". */
bool tn_wire_finish(tn_wire *wire, const char *content, GError **error);

/* Room for a writer's next bytes. */
uint8_t *tn_wire_extend(tn_wire *wire, size_t bytes);
/* Borrows a reader's next bytes; NULL if it fails. */
const void *tn_wire_take(tn_wire *wire, size_t n_items, size_t item_bytes);

void tn_wire_bytes(tn_wire *wire, void *data, size_t bytes);
/* For a variable in which any bytes are valid: no pointer, flag, enum or index. */
#define TN_WIRE(wire, variable) tn_wire_bytes(wire, &(variable), sizeof(variable))

void tn_wire_flag(tn_wire *wire, bool *flag);
/* Returns the number that was written, which is below the bound. */
size_t tn_wire_below(tn_wire *wire, size_t number, size_t bound);
/* The same for the length of a list whose items follow. */
size_t tn_wire_length(tn_wire *wire, size_t n_items);
/* For an index or an enum. */
#define TN_WIRE_BELOW(wire, variable, bound)                                                       \
    ((wire)->out ? (void)tn_wire_below(wire, variable, bound)                                      \
                 : (void)((variable) = tn_wire_below(wire, 0, bound)))
void tn_wire_type(tn_wire *wire, tn_type *type);

/* Each of these accepts NULL. */
void tn_wire_text(tn_wire *wire, const char **text);
void tn_wire_expr(tn_wire *wire, const tn_expr **expr);

void tn_wire_value(tn_wire *wire, tn_value *value);
void tn_wire_data_file(tn_wire *wire, tn_data_file *file);
void tn_wire_node_report(tn_wire *wire, tn_node_report *report);

/* A query's workers, and all that they need of its physical plan, which leaves out statistics and
 * lists of files. A reader passes a new plan, whose arena is the wire's. It checks the plan's
 * shape and indexes, but not its meaning: between processes a checksum vouches for that. */
void tn_wire_query(tn_wire *wire, tn_host_list *workers, tn_plan *plan);
