/* model/coordinator/reports.c: takes in what workers report, and tells the scheduler. */
#include "model/coordinator/state.h"

static bool has_free_slot(const tn_coordinator *self, tarn_host_id worker) {
    return (self->has_free_slot[worker / TN_HOSTS_PER_WORD] >> (worker % TN_HOSTS_PER_WORD)) & 1;
}

/* True if the scheduler took the slot. */
static bool offer_slot(tn_coordinator *self, tarn_host_id worker) {
    uint32_t before = self->loads[worker].n_ranges;
    if (has_free_slot(self, worker))
        TN_NOTIFY(self, on_slot_free, worker);
    return self->loads[worker].n_ranges > before;
}

void tn_reports_offer_worker(tn_coordinator *self, tarn_host_id worker) {
    while (offer_slot(self, worker))
        continue;
}

/* Offers one slot of each worker that has any, and lists those that were taken. */
static void offer_first_round(tn_coordinator *self, GArray *takers) {
    uint32_t n_hosts = self->context.cluster->n_hosts;
    for (uint32_t first = 0; first < n_hosts && self->n_waiting > 0; first += TN_HOSTS_PER_WORD) {
        gulong word = self->has_free_slot[first / TN_HOSTS_PER_WORD];
        for (; word && self->n_waiting > 0; word &= word - 1) {
            tarn_host_id worker = first + (uint32_t)__builtin_ctzl(word);
            if (offer_slot(self, worker))
                g_array_append_val(takers, worker);
        }
    }
}

void tn_reports_offer_all_workers(tn_coordinator *self) {
    self->wants_offers = false;
    g_autoptr(GArray) takers = g_array_new(false, false, sizeof(tarn_host_id));
    offer_first_round(self, takers);
    while (takers->len > 0) {
        guint n_kept = 0;
        for (guint i = 0; i < takers->len && self->n_waiting > 0; i++) {
            tarn_host_id worker = g_array_index(takers, tarn_host_id, i);
            if (offer_slot(self, worker))
                g_array_index(takers, tarn_host_id, n_kept++) = worker;
        }
        takers->len = n_kept;
    }
}

static void receive_start(tn_coordinator *self, const tn_copy *copy) {
    tn_live_range *range = tn_live_range_at(self, copy->range);
    if (range->state == TARN_RANGE_OVER)
        return;
    range->state = TARN_RANGE_RUNNING;
    TN_NOTIFY(self, on_range_start, copy->range, copy->worker);
}

static tn_copy forget_copy(tn_coordinator *self, uint32_t number) {
    tn_copy copy = *tn_copy_at(self, number);
    tn_copy_free(self, number);
    tn_live_range_at(self, copy.range)->copy = copy.twin;
    if (copy.twin != TN_NO_COPY)
        tn_copy_at(self, copy.twin)->twin = TN_NO_COPY;
    self->loads[copy.worker].n_ranges--;
    self->loads[copy.worker].bytes -= copy.bytes;
    tn_context_update_free_slots(self, copy.worker);
    return copy;
}

static void receive_finish(tn_coordinator *self, const tn_copy *copy,
                           const tn_copy_message *message) {
    tn_live_scan *scan = tn_live_scan_of(self, copy->range);
    const tarn_range *range = &scan->shown.ranges[copy->range - scan->shown.first];
    tarn_report report = {
        .range = copy->range,
        .worker = copy->worker,
        .end = TARN_END_FINISHED,
        .replica = copy->replica == TN_NEAREST_REPLICA ? NULL : &range->replicas[copy->replica],
        .was_cached = message->was_cached,
        .read_bytes = message->read_bytes,
        .read_seconds = message->read_s,
        .compute_seconds = message->compute_s,
    };
    tn_live_range_at(self, copy->range)->state = TARN_RANGE_OVER;
    if (copy->twin != TN_NO_COPY)
        tn_context_send(self, TN_MESSAGE_CANCEL, copy->twin, copy->range);
    TN_NOTIFY(self, on_range_end, &report);
    if (--scan->n_unfinished == 0)
        tn_queries_finish_scan(self, scan);
}

static void receive_other_end(tn_coordinator *self, const tn_copy *copy, tarn_end end) {
    tarn_range_id id = copy->range;
    tn_live_range *range = tn_live_range_at(self, id);
    bool is_over = range->state == TARN_RANGE_OVER;
    bool is_back = !is_over && copy->twin == TN_NO_COPY;
    bool is_waiting = is_back && end == TARN_END_REVOKED && self->scheduler->on_revoked;
    if (is_back)
        range->state = TARN_RANGE_QUEUED;
    tarn_report report = {id, copy->worker, .end = is_over ? TARN_END_CANCELLED : end};
    TN_NOTIFY(self, on_range_end, &report);
    if (is_waiting) {
        range->state = TARN_RANGE_WAITING;
        tn_live_scan_of(self, id)->shown.n_waiting++;
        self->n_waiting++;
    } else if (is_back) {
        g_array_append_val(self->returned, id);
    }
    if (end == TARN_END_REVOKED)
        TN_NOTIFY(self, on_revoked, id, is_waiting);
}

static void receive_end(tn_coordinator *self, const tn_copy_message *message) {
    tn_copy copy = forget_copy(self, message->copy);
    if (message->end == TARN_END_FINISHED && tn_live_scan_of(self, copy.range))
        receive_finish(self, &copy, message);
    else
        receive_other_end(self, &copy, message->end);
    tn_reports_offer_worker(self, copy.worker);
}

static void receive_held_slot(tn_coordinator *self, uint32_t number) {
    tn_copy copy = *tn_copy_at(self, number);
    if (copy.phase != TN_COPY_HOLDING) { /* its worker has been lost since */
        tn_copy_free(self, number);
        return;
    }
    tarn_range_id id = self->scheduler->on_reservation(&self->context, copy.worker, copy.tag);
    if (id != TARN_NO_RANGE)
        tn_context_bind(self, number, id);
    tn_context_send(self, TN_MESSAGE_ANSWER, number, id);
}

void tn_reports_receive(tn_coordinator *self, const tn_copy_message *message) {
    switch (message->kind) {
    case TN_MESSAGE_STARTED:
        receive_start(self, tn_copy_at(self, message->copy));
        break;
    case TN_MESSAGE_ENDED:
        receive_end(self, message);
        break;
    case TN_MESSAGE_NOT_REVOKED:
        TN_NOTIFY(self, on_revoked, message->range, false);
        break;
    case TN_MESSAGE_SLOT_HELD:
        receive_held_slot(self, message->copy);
        break;
    default:
        g_assert_not_reached();
    }
}
