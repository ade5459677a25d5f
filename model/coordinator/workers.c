/* model/coordinator/workers.c: each worker's queue and slots, as they truly are. */
#include "base/prefetch.h"
#include "model/coordinator/state.h"

static tn_worker_side *side_of(const tn_coordinator *self, uint32_t copy) {
    return &self->sides[tn_copy_at(self, copy)->worker];
}

static void report(tn_coordinator *self, tn_copy_message message) {
    message.arrival_s = self->context.now + self->context.cluster->latency;
    tn_message_line_send(&self->from_workers, message);
}

static void report_end(tn_coordinator *self, uint32_t copy, tarn_end end) {
    report(self, (tn_copy_message){.kind = TN_MESSAGE_ENDED, .copy = copy, .end = end});
}

static void note_may_start(tn_coordinator *self, tarn_host_id worker) {
    tn_worker_side *side = &self->sides[worker];
    if (!side->may_start && side->queue.first != TN_NO_COPY) {
        side->may_start = true;
        g_array_append_val(self->may_start, worker);
    }
}

static void leave_queue(tn_coordinator *self, uint32_t copy) {
    tn_copy_chain_remove(self, &side_of(self, copy)->queue, copy);
    tn_copy_at(self, copy)->phase = TN_COPY_TRAVELLING;
}

static void take_slot(tn_coordinator *self, uint32_t copy, tn_copy_phase phase) {
    tn_worker_side *side = side_of(self, copy);
    tn_copy_chain_insert(self, &side->in_slots, copy, TN_NO_COPY);
    side->n_busy_slots++;
    tn_copy_at(self, copy)->phase = phase;
}

static void leave_slot(tn_coordinator *self, uint32_t copy) {
    tn_worker_side *side = side_of(self, copy);
    tn_copy_chain_remove(self, &side->in_slots, copy);
    side->n_busy_slots--;
    tn_copy_at(self, copy)->phase = TN_COPY_TRAVELLING;
    note_may_start(self, tn_copy_at(self, copy)->worker);
}

/* For a copy that is in no queue and no slot. Nobody waits to hear of a reservation. */
static void drop_lost(tn_coordinator *self, uint32_t copy) {
    if (tn_copy_at(self, copy)->range == TARN_NO_RANGE)
        tn_copy_free(self, copy);
    else
        report_end(self, copy, TARN_END_LOST);
}

static void enqueue(tn_coordinator *self, uint32_t copy, uint32_t before) {
    tarn_host_id worker = tn_copy_at(self, copy)->worker;
    if (!self->loads[worker].is_up) {
        drop_lost(self, copy);
        return;
    }
    tn_copy_chain_insert(self, &self->sides[worker].queue, copy, before);
    tn_copy_at(self, copy)->phase = TN_COPY_QUEUED;
    note_may_start(self, worker);
}

static void receive_answer(tn_coordinator *self, uint32_t copy) {
    if (tn_copy_at(self, copy)->phase == TN_COPY_HOLDING)
        leave_slot(self, copy);
    if (tn_copy_at(self, copy)->range == TARN_NO_RANGE)
        tn_copy_free(self, copy);
    else
        enqueue(self, copy, side_of(self, copy)->queue.first);
}

void tn_workers_receive(tn_coordinator *self, const tn_copy_message *message) {
    uint32_t copy = message->copy;
    /* A copy may have ended, and its number been reused, while a message about it travelled. */
    bool is_current = copy != TN_NO_COPY && tn_copy_at(self, copy)->range == message->range;
    switch (message->kind) {
    case TN_MESSAGE_ENQUEUE:
        enqueue(self, copy, TN_NO_COPY);
        break;
    case TN_MESSAGE_ANSWER:
        receive_answer(self, copy);
        break;
    case TN_MESSAGE_CANCEL:
        if (is_current)
            tn_workers_cancel(self, copy);
        break;
    case TN_MESSAGE_REVOKE:
        if (is_current && tn_copy_at(self, copy)->phase == TN_COPY_QUEUED) {
            leave_queue(self, copy);
            report_end(self, copy, TARN_END_REVOKED);
        } else {
            report(self,
                   (tn_copy_message){.kind = TN_MESSAGE_NOT_REVOKED, .range = message->range});
        }
        break;
    default:
        g_assert_not_reached();
    }
}

static uint32_t new_task(tn_coordinator *self) {
    GArray *spare = self->spare_tasks;
    if (spare->len > 0)
        return g_array_index(spare, uint32_t, --spare->len);
    g_array_set_size(self->tasks, self->tasks->len + 1);
    return self->tasks->len - 1;
}

static void start_task(tn_coordinator *self, uint32_t copy, const tn_live_scan *scan) {
    tn_copy *item = tn_copy_at(self, copy);
    uint32_t index = item->range - scan->shown.first;
    const tarn_replica *replicas = scan->shown.ranges[index].replicas;
    item->task = new_task(self);
    *tn_task_at(self, item->task) = (tn_task){
        .start = {.kind = TN_COMMAND_START,
                  .query = scan->shown.query->number,
                  .scan = scan->shown.number,
                  .task = item->task,
                  .range = index,
                  .worker = item->worker,
                  .replica = item->replica == TN_NEAREST_REPLICA ? NULL : &replicas[item->replica],
                  .skips_cache = item->skips_cache},
        .copy = copy,
        .start_s = self->context.now,
    };
    tn_ranked start = {.tie = item->range, .value = item->task};
    g_array_append_val(self->starts, start);
    take_slot(self, copy, TN_COPY_RUNNING);
    self->n_running++;
    self->idle_rounds = 0;
    report(self, (tn_copy_message){.kind = TN_MESSAGE_STARTED, .copy = copy});
}

static void start_copy(tn_coordinator *self, uint32_t copy) {
    tn_copy *item = tn_copy_at(self, copy);
    tarn_range_id id = item->range;
    if (id == TARN_NO_RANGE) {
        take_slot(self, copy, TN_COPY_HOLDING);
        report(self, (tn_copy_message){.kind = TN_MESSAGE_SLOT_HELD, .copy = copy});
        return;
    }
    const tn_live_scan *scan = tn_live_scan_of(self, id);
    uint16_t replica = 0;
    if (scan && tn_replicas_choose(self, item, &replica)) {
        item->replica = replica;
        start_task(self, copy, scan);
        return;
    }
    report_end(self, copy, TARN_END_CANCELLED);
    if (!scan || tn_live_range_at(self, id)->has_finished)
        return;
    bool is_striped = self->context.range(&self->context, id)->storage == TARN_STORAGE_STRIPED;
    tn_queries_abort(self, scan->query, TN_COMMAND_QUERY_FAILED,
                     tn_arena_printf(self->arena, "%s has %s", tn_coordinator_describe(self, id),
                                     is_striped ? "too few live pieces" : "no live replica"));
}

/* A long queue was written long ago. Each start fetches one more link of the way from a queued copy
 * to its range and on to its replicas. */
static TN_PREFETCHER void look_ahead(const tn_coordinator *self, uint32_t first) {
    const tn_copy *next = first == TN_NO_COPY ? NULL : tn_copy_at(self, first);
    if (!next || next->range == TARN_NO_RANGE || next->next == TN_NO_COPY)
        return;
    const tn_live_scan *scan = tn_live_scan_of(self, next->range);
    const tn_copy *second = tn_copy_at(self, next->next);
    if (!scan || second->range - scan->shown.first >= scan->shown.n_ranges)
        return;
    __builtin_prefetch(scan->shown.ranges[next->range - scan->shown.first].replicas);
    tn_prefetch(&scan->shown.ranges[second->range - scan->shown.first], sizeof(tarn_range));
    tn_prefetch(tn_live_range_at(self, second->range), sizeof(tn_live_range));
    if (second->next != TN_NO_COPY)
        tn_prefetch(tn_copy_at(self, second->next), sizeof(tn_copy));
}

void tn_workers_fill_slots(tn_coordinator *self) {
    for (guint i = 0; i < self->may_start->len; i++) {
        tarn_host_id worker = g_array_index(self->may_start, tarn_host_id, i);
        tn_worker_side *side = &self->sides[worker];
        uint32_t slots = self->context.cluster->hosts[worker].slots;
        side->may_start = false;
        while (side->n_busy_slots < slots && side->queue.first != TN_NO_COPY) {
            uint32_t copy = side->queue.first;
            leave_queue(self, copy);
            start_copy(self, copy);
        }
        look_ahead(self, side->queue.first);
    }
    self->may_start->len = 0;
}

static bool end_task(tn_coordinator *self, uint32_t number, tn_task_result result) {
    tn_task *task = tn_task_at(self, number);
    uint32_t copy = task->copy;
    tn_live_range *range = tn_live_range_at(self, tn_copy_at(self, copy)->range);
    bool is_wanted = !range->has_finished && range->state != TARN_RANGE_OVER;
    bool counts = is_wanted && result.finished && !task->is_cancelled;
    range->has_finished |= counts;

    task->copy = TN_NO_COPY;
    g_array_append_val(self->ended_tasks, number);
    self->n_running--;
    leave_slot(self, copy);
    tarn_end otherwise = is_wanted ? TARN_END_LOST : TARN_END_CANCELLED;
    double seconds = self->context.now - task->start_s;
    double read_s = CLAMP(result.read_seconds, 0, seconds);
    report(self, (tn_copy_message){.kind = TN_MESSAGE_ENDED,
                                   .copy = copy,
                                   .end = counts ? TARN_END_FINISHED : otherwise,
                                   .was_cached = result.was_cached,
                                   .read_bytes = result.read_bytes,
                                   .read_s = read_s,
                                   .compute_s = seconds - read_s});
    return counts;
}

bool tn_coordinator_end_task(tn_coordinator *coordinator, double now, uint32_t task,
                             tn_task_result result) {
    g_assert(task < coordinator->tasks->len && tn_task_at(coordinator, task)->copy != TN_NO_COPY);
    tn_coordinator_note_event(coordinator, now);
    return end_task(coordinator, task, result);
}

static void cancel_task(tn_coordinator *self, uint32_t number) {
    tn_task *task = tn_task_at(self, number);
    if (task->is_cancelled)
        return;
    task->is_cancelled = true;
    if (!task->is_published) {
        end_task(self, number, (tn_task_result){0});
        return;
    }
    tn_notice notice = {.command = task->start};
    notice.command.kind = TN_COMMAND_CANCEL;
    notice.command.replica = NULL;
    g_array_append_val(self->notices, notice);
}

void tn_workers_cancel(tn_coordinator *self, uint32_t copy) {
    const tn_copy *item = tn_copy_at(self, copy);
    if (item->phase == TN_COPY_RUNNING) {
        cancel_task(self, item->task);
    } else if (item->phase == TN_COPY_QUEUED) {
        leave_queue(self, copy);
        report_end(self, copy, TARN_END_CANCELLED);
    }
}

void tn_workers_lose(tn_coordinator *self, tarn_host_id worker) {
    tn_worker_side *side = &self->sides[worker];
    while (side->queue.first != TN_NO_COPY) {
        uint32_t copy = side->queue.first;
        leave_queue(self, copy);
        drop_lost(self, copy);
    }
    for (uint32_t copy = side->in_slots.first, next = 0; copy != TN_NO_COPY; copy = next) {
        const tn_copy *item = tn_copy_at(self, copy);
        next = item->next;
        if (item->phase == TN_COPY_RUNNING)
            cancel_task(self, item->task);
        else
            leave_slot(self, copy); /* the answer to it will find the worker gone */
    }
}
