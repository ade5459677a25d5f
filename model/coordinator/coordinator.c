/* model/coordinator/coordinator.c: set-up, faults, and the round in which everything is decided. */
#include "base/prefetch.h"
#include "model/coordinator/state.h"

#include <inttypes.h>
#include <math.h>

/* Past this many rounds in which a scheduler acts and nothing comes of it, it never will. */
enum { MAX_IDLE_ROUNDS = 100 * 1000 };
/* The same while ranges run, as when a timer of a nanosecond repeats. */
enum { MAX_QUIET_ROUNDS = 10 * 1000 * 1000 };
/* In real time the idle rounds could take days. A policy that only waits out a delay or two stays
 * below. */
enum { MAX_REAL_IDLE_ROUNDS = 10, MAX_REAL_IDLE_SECONDS = 30 };

void tn_coordinator_blame(tn_coordinator *self, const char *format, ...) {
    if (self->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    self->error = g_error_new_valist(TN_ERROR, TN_ERROR_RUN, format, arguments);
    va_end(arguments);
    g_prefix_error(&self->error, "scheduler %s: ", self->options.policy->spelling);
}

const char *tn_coordinator_describe(tn_coordinator *self, tarn_range_id id) {
    const tarn_range *range = self->context.range(&self->context, id);
    return tn_arena_printf(self->arena, "%s at offset %" PRIu64, range->path, range->offset);
}

static GArray *new_array(size_t item_bytes) {
    return g_array_new(false, false, (guint)item_bytes);
}

static void init_hosts(tn_coordinator *self) {
    const tn_copy_chain empty = {TN_NO_COPY, TN_NO_COPY};
    const bool *starts_down = self->options.starts_down;
    for (tarn_host_id host = 0; host < self->options.cluster->n_hosts; host++) {
        self->sides[host] = (tn_worker_side){.queue = empty, .in_slots = empty};
        self->loads[host].is_up = !(starts_down && starts_down[host]);
        tn_context_update_free_slots(self, host);
    }
}

tn_coordinator *tn_coordinator_new(const tn_coordinator_options *options, GError **error) {
    g_autoptr(tn_coordinator) self = g_new(tn_coordinator, 1);
    tn_arena *arena = tn_arena_new();
    uint32_t n_hosts = options->cluster->n_hosts;
    *self = (tn_coordinator){
        .scheduler = options->policy->scheduler,
        .options = *options,
        .arena = arena,
        .random = tn_random_stream(options->seed, "scheduler"),
        .placement_root = tn_random_stream(options->seed, "scans"),
        .queries = g_hash_table_new(g_int_hash, g_int_equal),
        .scans = g_ptr_array_new(),
        .ranges = new_array(sizeof(tn_live_range)),
        .returned = new_array(sizeof(tarn_range_id)),
        .loads = TN_NEW_ARRAY(arena, tarn_load, n_hosts),
        .has_free_slot = TN_NEW_ARRAY(arena, gulong, n_hosts / TN_HOSTS_PER_WORD + 1),
        .epoch = 1,
        .copies = new_array(sizeof(tn_copy)),
        .spare_copy = TN_NO_COPY,
        .sides = TN_NEW_ARRAY(arena, tn_worker_side, n_hosts),
        .may_start = new_array(sizeof(tarn_host_id)),
        .tasks = new_array(sizeof(tn_task)),
        .spare_tasks = new_array(sizeof(uint32_t)),
        .ended_tasks = new_array(sizeof(uint32_t)),
        .notices = new_array(sizeof(tn_notice)),
        .starts = new_array(sizeof(tn_ranked)),
        .commands = new_array(sizeof(tn_command)),
    };
    tn_context_init(self);
    init_hosts(self);
    if (self->scheduler->on_start)
        self->scheduler->on_start(&self->context);
    if (!self->error)
        return g_steal_pointer(&self);
    g_propagate_error(error, g_error_copy(self->error));
    return NULL;
}

void tn_coordinator_free(tn_coordinator *coordinator) {
    if (!coordinator)
        return;
    tn_coordinator *self = coordinator;
    tn_queries_end_all(self);
    if (self->scheduler->on_stop)
        self->scheduler->on_stop(&self->context);
    GArray *arrays[] = {self->ranges, self->returned,    self->copies,      self->may_start,
                        self->tasks,  self->spare_tasks, self->ended_tasks, self->notices,
                        self->starts, self->commands};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_hash_table_unref(self->queries);
    g_ptr_array_unref(self->scans);
    g_free(self->to_workers.items);
    g_free(self->from_workers.items);
    tn_ranking_clear(&self->timers);
    g_clear_error(&self->error);
    tn_arena_free(self->arena);
    g_free(self);
}

void tn_coordinator_note_event(tn_coordinator *self, double now) {
    self->context.now = MAX(self->context.now, now);
    self->has_news = true;
    self->idle_rounds = self->quiet_rounds = 0;
}

void tn_coordinator_set_host(tn_coordinator *coordinator, double now, tarn_host_id host,
                             bool is_up) {
    tn_coordinator_note_event(coordinator, now);
    if (coordinator->loads[host].is_up == is_up)
        return;
    coordinator->loads[host].is_up = is_up;
    if (coordinator->context.cluster->hosts[host].slots == 0)
        return;
    coordinator->epoch++;
    tn_context_update_free_slots(coordinator, host);
    if (is_up) {
        coordinator->sides[host].joined_epoch = coordinator->epoch;
    } else {
        tn_workers_lose(coordinator, host);
        tn_queries_lose_worker(coordinator, host);
    }
    TN_NOTIFY(coordinator, on_worker_change, host);
    tn_reports_offer_worker(coordinator, host);
}

void tn_coordinator_set_disk(tn_coordinator *coordinator, double now, tarn_replica disk,
                             bool is_up) {
    tn_coordinator_note_event(coordinator, now);
    uint32_t n_disks = coordinator->context.cluster->hosts[disk.host].disks;
    g_assert(disk.disk < n_disks);
    tn_worker_side *side = &coordinator->sides[disk.host];
    if (!side->disk_is_down)
        side->disk_is_down = TN_NEW_ARRAY(coordinator->arena, bool, n_disks);
    side->disk_is_down[disk.disk] = !is_up;
    coordinator->has_disk_faults = true;
}

static double next_due_s(const tn_coordinator *self) {
    double timer_s = self->timers.n ? self->timers.items[0].key : INFINITY;
    double message_s =
        MIN(tn_message_line_next_s(&self->to_workers), tn_message_line_next_s(&self->from_workers));
    return MIN(timer_s, message_s);
}

double tn_coordinator_wakeup(const tn_coordinator *coordinator) {
    return coordinator->has_news ? coordinator->context.now : next_due_s(coordinator);
}

static const tn_copy *copy_in_report(const tn_coordinator *self, size_t place) {
    const tn_message_line *reports = &self->from_workers;
    return tn_copy_at(self,
                      reports->items[(reports->first + place) & (reports->capacity - 1)].copy);
}

/* Equal ranges end by the thousand, and those are most likely of the newest scan. */
static TN_PREFETCHER void look_ahead(const tn_coordinator *self) {
    enum { NEAR = 2, FAR = 6 };
    if (self->from_workers.n <= FAR)
        return;
    tn_prefetch(copy_in_report(self, FAR), sizeof(tn_copy));
    const tn_copy *copy = copy_in_report(self, NEAR);
    const tn_live_scan *scan = self->scans->len ? self->scans->pdata[self->scans->len - 1] : NULL;
    if (!scan || copy->range - scan->shown.first >= scan->shown.n_ranges)
        return;
    tn_prefetch(tn_live_range_at(self, copy->range), 1);
    tn_prefetch(&scan->shown.ranges[copy->range - scan->shown.first], sizeof(tarn_range));
    tn_prefetch(&self->loads[copy->worker], 1);
    tn_prefetch(&self->context.cluster->hosts[copy->worker], sizeof(tarn_host));
}

/* Workers move first: one starts its next range before the coordinator hears of the last. Each
 * stage takes only what was there at its start, so that a round always ends. */
static void play_round(tn_coordinator *self) {
    double now = self->context.now;
    tn_copy_message message;
    while (tn_message_line_receive(&self->to_workers, now, &message))
        tn_workers_receive(self, &message);
    tn_workers_fill_slots(self);
    for (size_t n = self->from_workers.n;
         n > 0 && !self->error && tn_message_line_receive(&self->from_workers, now, &message);
         n--) {
        look_ahead(self);
        tn_reports_receive(self, &message);
    }
    if (self->returned->len > 0)
        tn_queries_offer_returned(self);
    for (size_t n = self->timers.n; n > 0 && self->timers.items[0].key <= now; n--) {
        uint64_t tag = tn_ranking_pop(&self->timers).value;
        TN_NOTIFY(self, on_timer, tag);
    }
    if (self->wants_offers)
        tn_reports_offer_all_workers(self);
    if (self->n_waiting > 0 && self->context.workers(&self->context, NULL).n == 0)
        tn_queries_fail_stranded(self);
}

static bool has_more_to_do(const tn_coordinator *self) {
    return self->may_start->len > 0 || self->wants_offers || next_due_s(self) <= self->context.now;
}

static void count_idle_round(tn_coordinator *self) {
    if (self->idle_rounds++ == 0)
        self->idle_since_s = self->context.now;
    bool is_overdue = self->options.is_in_real_time && self->n_copies == 0 &&
                      self->idle_rounds > MAX_REAL_IDLE_ROUNDS &&
                      self->context.now - self->idle_since_s > MAX_REAL_IDLE_SECONDS;
    if (is_overdue || self->idle_rounds > MAX_IDLE_ROUNDS)
        tn_coordinator_blame(self, "made no progress: it acted %u times and no range started",
                             self->idle_rounds - 1);
}

static void play_rounds(tn_coordinator *self) {
    bool is_again = false;
    do {
        self->has_acted = false;
        play_round(self);
        bool is_starved = self->n_running == 0 && (self->n_waiting > 0 || self->n_copies > 0);
        bool has_tried = self->has_acted || self->wants_offers;
        if (has_tried && (is_again || is_starved))
            count_idle_round(self);
        if (has_tried && ++self->quiet_rounds > MAX_QUIET_ROUNDS)
            tn_coordinator_blame(self, "made no progress: it acted %d times and no range ended",
                                 MAX_QUIET_ROUNDS);
        is_again = true;
    } while (!self->error && has_more_to_do(self));
}

static int compare_starts(const void *a, const void *b) {
    const tn_ranked *left = a, *right = b;
    if (left->tie != right->tie)
        return left->tie < right->tie ? -1 : 1;
    return (left->value > right->value) - (left->value < right->value);
}

static void publish(tn_coordinator *self) {
    self->commands->len = 0;
    for (guint i = 0; i < self->notices->len; i++) {
        const tn_notice *notice = &g_array_index(self->notices, tn_notice, i);
        bool is_stale = notice->command.kind == TN_COMMAND_CANCEL
                            ? tn_task_at(self, notice->command.task)->copy == TN_NO_COPY
                            : notice->query && notice->query->has_ended;
        if (!is_stale)
            g_array_append_val(self->commands, notice->command);
    }
    if (self->starts->len > 1)
        g_array_sort(self->starts, compare_starts);
    for (guint i = 0; i < self->starts->len; i++) {
        tn_task *task = tn_task_at(self, (uint32_t)g_array_index(self->starts, tn_ranked, i).value);
        task->is_published = true;
        if (task->copy != TN_NO_COPY)
            g_array_append_val(self->commands, task->start);
    }
    g_array_append_vals(self->spare_tasks, self->ended_tasks->data, self->ended_tasks->len);
    self->notices->len = self->starts->len = self->ended_tasks->len = 0;
}

/* With nothing running, travelling or timed, only a query's next step could wake the scheduler,
 * and there will be none if every query waits for a range. */
static void check_for_lost_range(tn_coordinator *self) {
    double horizon_s = self->options.is_in_real_time ? TN_MAX_MEASURED_SECONDS : INFINITY;
    if (self->n_waiting == 0 || self->n_copies > 0 ||
        next_due_s(self) - self->context.now < horizon_s)
        return;
    if (self->commands->len > 0) {
        self->has_news = true;
        return;
    }
    tarn_range_id id = tn_queries_find_blocking_range(self);
    if (id != TARN_NO_RANGE)
        tn_coordinator_blame(self, "lost a range: it never assigned %s (%zu left waiting)",
                             tn_coordinator_describe(self, id), self->n_waiting);
}

bool tn_coordinator_decide(tn_coordinator *coordinator, double now, tn_commands *commands,
                           GError **error) {
    coordinator->context.now = MAX(coordinator->context.now, now);
    coordinator->has_news = false;
    if (!coordinator->error) {
        play_rounds(coordinator);
        publish(coordinator);
        check_for_lost_range(coordinator);
    }
    if (coordinator->error) {
        *commands = (tn_commands){0};
        g_propagate_error(error, g_error_copy(coordinator->error));
        return false;
    }
    *commands = (tn_commands){(const tn_command *)(const void *)coordinator->commands->data,
                              coordinator->commands->len};
    return true;
}
