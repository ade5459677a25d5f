/* engine/runtime/wire_batch.h: the rows that workers send, as bytes. */
#pragma once
#include "engine/runtime/wire.h"

void tn_wire_write_batch(tn_wire *wire, const tn_batch *batch);
/* The size of its values and null flags on a wire. */
size_t tn_wire_batch_bytes(const tn_batch *batch);

/* Passes on each batch of a message's body, which must have a column for each of the plan's slots.
 * Resets the arena. */
bool tn_wire_read_batches(const GByteArray *body, const tn_plan *plan, tn_slot_list slots,
                          tn_arena *arena, tn_batch_sink sink, GError **error);
