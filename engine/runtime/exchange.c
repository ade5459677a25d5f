/* Rows for other workers are serialized, and sent once there are enough or the work ends. Rows for
 * this worker go straight into the receiving pipeline, on the same thread, if that is running. */
#include "engine/runtime/execution.h"
#include "model/job/profile.h"
#include "vector/evaluator.h"

enum { MESSAGE_BYTES = 64 << 10, HELD_BYTES = 1 << 20 };

struct tn_outbox {
    tn_lane *lane;
    const tn_node *exchange;
    uint32_t n_targets;
    GByteArray **held; /* by target */
    tn_vector *spaces, *columns;
    const size_t *result_positions;

    tn_evaluator *keys; /* the rest is for a shuffle */
    uint64_t *hashes;
    tn_row *rows;   /* ordered by target */
    uint32_t *ends; /* of each target's rows */
};

static void open_shuffle(tn_arena *arena, tn_outbox *outbox) {
    const tn_execution *execution = outbox->lane->execution;
    tn_slot_list inputs = outbox->exchange->children.items[0]->outputs;
    outbox->keys = tn_evaluator_new(outbox->exchange->exchange.keys, inputs);
    outbox->hashes = TN_NEW_ARRAY(arena, uint64_t, TN_BATCH_ROWS);
    outbox->rows = TN_NEW_ARRAY(arena, tn_row, TN_BATCH_ROWS);
    outbox->ends = TN_NEW_ARRAY(arena, uint32_t, outbox->n_targets + 1);
    outbox->columns = TN_NEW_ARRAY(arena, tn_vector, inputs.n);
    outbox->spaces = TN_NEW_ARRAY(arena, tn_vector, inputs.n);
    for (size_t i = 0; i < inputs.n; i++)
        outbox->spaces[i] = tn_vector_new(
            arena, tn_plan_slot_type(execution->plan, inputs.items[i]), TN_BATCH_ROWS);
    uint64_t **buckets = &outbox->lane->bucket_rows[outbox->exchange->id];
    if (execution->settings.collects_profile && !*buckets)
        *buckets = g_new0(uint64_t, TN_KEY_BUCKETS);
}

tn_outbox *tn_outbox_new(tn_arena *arena, tn_lane *lane, const tn_node *exchange) {
    const tn_execution *execution = lane->execution;
    bool has_one_target = !exchange || exchange->exchange.kind == TN_EXCHANGE_GATHER;
    tn_outbox *outbox = TN_NEW(arena, tn_outbox);
    outbox->lane = lane;
    outbox->exchange = exchange;
    outbox->n_targets = has_one_target ? 1 : (uint32_t)execution->shape.workers.n;
    outbox->held = TN_NEW_ARRAY(arena, GByteArray *, outbox->n_targets);
    if (!exchange) {
        tn_slot_list slots =
            tn_result_slots(arena, execution->plan, execution->settings.wants_rows);
        outbox->result_positions = tn_slot_positions(arena, slots, execution->plan->root->outputs);
        outbox->columns = TN_NEW_ARRAY(arena, tn_vector, slots.n);
    } else if (tn_node_shuffles(exchange)) {
        open_shuffle(arena, outbox);
    }
    return outbox;
}

void tn_outbox_clear(tn_outbox *outbox) {
    for (uint32_t i = 0; i < outbox->n_targets; i++)
        g_clear_pointer(&outbox->held[i], g_byte_array_unref);
    g_clear_pointer(&outbox->keys, tn_evaluator_free);
}

static bool send_held(tn_outbox *outbox, uint32_t target, GError **error) {
    g_autoptr(GByteArray) rows = g_steal_pointer(&outbox->held[target]);
    if (!rows)
        return true;
    tn_lane *lane = outbox->lane;
    tn_execution *execution = lane->execution;
    tarn_host_id to = outbox->exchange ? execution->shape.workers.items[target] : TN_DRIVER;
    tn_node_report *timed = tn_lane_time(lane, NULL);
    bool ok = tn_pace_send(lane->pace, to, rows->len, error);
    if (ok && outbox->exchange)
        tn_execution_send(execution, to, TN_MESSAGE_ROWS, outbox->exchange->id, rows);
    else if (ok)
        tn_execution_send(execution, to, TN_MESSAGE_RESULT, 0, rows);
    tn_lane_time(lane, timed);
    return ok;
}

/* Each worker starts with the next one, so that they do not all send to the same at once. */
static uint32_t nth_target(const tn_outbox *outbox, uint32_t n) {
    return (outbox->lane->execution->position + 1 + n) % outbox->n_targets;
}

bool tn_outbox_flush(tn_outbox *outbox, GError **error) {
    for (uint32_t i = 0; i < outbox->n_targets; i++) {
        if (!send_held(outbox, nth_target(outbox, i), error))
            return false;
    }
    return true;
}

static bool hold(tn_outbox *outbox, uint32_t target, const tn_batch *batch, GError **error) {
    if (!outbox->held[target])
        outbox->held[target] = g_byte_array_new();
    tn_wire wire = tn_wire_writer(outbox->held[target]);
    tn_wire_write_batch(&wire, batch);
    return wire.out->len < MIN(MESSAGE_BYTES, HELD_BYTES / outbox->n_targets) ||
           send_held(outbox, target, error);
}

/* A receiver that has had enough does not stop the sender, whose other receivers may want more. */
static bool route(tn_outbox *outbox, uint32_t target, const tn_batch *batch, GError **error) {
    tn_lane *lane = outbox->lane;
    tn_live_pipeline *receiver = lane->execution->nodes[outbox->exchange->id].receiver;
    if (target != lane->execution->position || !tn_lane_enter(lane, receiver))
        return hold(outbox, target, batch, error);
    tn_batch_sink sink = tn_chain_input(tn_chain_for(lane, receiver));
    return sink.accept(sink.context, batch, error) || tn_forgive_stop(error);
}

static void order_by_target(tn_outbox *outbox, size_t n_rows) {
    uint64_t *buckets = outbox->lane->bucket_rows[outbox->exchange->id];
    uint64_t *restrict targets = outbox->hashes;
    uint32_t *restrict ends = outbox->ends, n_targets = outbox->n_targets;
    memset(ends, 0, (n_targets + 1) * sizeof *ends);
    for (size_t i = 0; buckets && i < n_rows; i++)
        buckets[tn_key_bucket(targets[i])]++;
    for (size_t i = 0; i < n_rows; i++) {
        targets[i] = tn_key_bucket_worker(tn_key_bucket(targets[i]), n_targets);
        ends[targets[i] + 1]++;
    }
    for (uint32_t i = 1; i < n_targets; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < n_rows; i++)
        outbox->rows[ends[targets[i]]++] = (tn_row)i;
}

static bool shuffle(tn_outbox *outbox, const tn_batch *batch, GError **error) {
    tn_batch keys;
    if (!tn_evaluator_run(outbox->keys, batch, &keys, error))
        return false;
    g_assert(keys.n_columns > 0);
    for (size_t i = 0; i < keys.n_columns; i++)
        tn_vector_hash(&keys.columns[i], batch->n_rows, i > 0, outbox->hashes);
    order_by_target(outbox, batch->n_rows);
    for (uint32_t i = 0; i < outbox->n_targets; i++) {
        uint32_t target = nth_target(outbox, i), first = target ? outbox->ends[target - 1] : 0;
        tn_batch part = {outbox->ends[target] - first, batch->n_columns, outbox->columns};
        if (part.n_rows == 0)
            continue;
        for (size_t c = 0; c < batch->n_columns; c++)
            outbox->columns[c] = tn_vector_gather(&batch->columns[c], outbox->rows + first,
                                                  part.n_rows, &outbox->spaces[c]);
        if (!route(outbox, target, &part, error))
            return false;
    }
    return true;
}

static bool add_result(tn_outbox *outbox, const tn_batch *batch, GError **error) {
    const tn_execution *execution = outbox->lane->execution;
    size_t n_columns = execution->settings.wants_rows ? execution->plan->result.n : 0;
    for (size_t i = 0; i < n_columns; i++)
        outbox->columns[i] = batch->columns[outbox->result_positions[i]];
    return hold(outbox, 0, &(tn_batch){batch->n_rows, n_columns, outbox->columns}, error);
}

bool tn_outbox_add(tn_outbox *outbox, const tn_batch *batch, GError **error) {
    if (!outbox->exchange)
        return add_result(outbox, batch, error);
    if (outbox->keys)
        return shuffle(outbox, batch, error);
    for (uint32_t i = 0; i < outbox->n_targets; i++) {
        if (!route(outbox, nth_target(outbox, i), batch, error))
            return false;
    }
    return true;
}

bool tn_exchange_end(tn_lane *lane, const tn_node *exchange, GError **error) {
    tn_execution *execution = lane->execution;
    tn_lane_time(lane, NULL);
    if (execution->shape.workers.n > 1 && !tn_pace_latency(lane->pace, error))
        return false;
    for (uint32_t i = 0; i < tn_query_shape_width(&execution->shape, exchange->fragment); i++)
        tn_execution_send(execution, execution->shape.workers.items[i], TN_MESSAGE_ROWS_END,
                          exchange->id, NULL);
    return true;
}
