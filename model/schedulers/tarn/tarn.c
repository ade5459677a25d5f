/* model/schedulers/tarn/tarn.c: the events of Tarn's own scheduler. planner.h gives the outline. */
#include "model/schedulers/builtin.h"
#include "model/schedulers/tarn/planner.h"

#include <math.h>

static const tarn_parameter parameters[] = {
    [TN_TARN_SAMPLES] = {"samples", TARN_PARAMETER_INTEGER, "9",
                         .help = "Other hosts to look at when a worker's own ranges would wait",
                         .max = 100},
    [TN_TARN_URGENCY] = {"urgency", TARN_PARAMETER_NUMBER, "0.2",
                         .help = "Slot time worth wasting to start a range that is due 1 s sooner"},
    [TN_TARN_BACKUPS] = {"backups", TARN_PARAMETER_FLAG, "true",
                         .help = "Run second copies of stragglers on idle workers"},
    [TN_TARN_PREFETCH] = {"prefetch", TARN_PARAMETER_FLAG, "true",
                          .help = "Queue ranges ahead where they are short beside a round trip"},
    [TN_TARN_ADMISSION] = {"admission", TARN_PARAMETER_FLAG, "true",
                           .help =
                               "Keep a range out of a full cache if it would evict a better one"},
    {0},
};

/* Timers. WAKE plus a host's id wakes that worker. */
enum { FILL, REVIEW, WAKE };
enum { MAX_WAVES_AHEAD = 16, REVIEWS_PER_TASK = 8 };
/* Round trips, as shares of a range's time, that are worth hiding: early in a scan, and always. */
static const double NOTICEABLE = 0.01, HEAVY = 0.1;
static const double MIN_REVIEW_S = 1e-3, MIN_HOLD_S = 1e-4;

/* Ranges in a worker's queue hide the round trip, at the price of binding them early. */
static uint32_t waves_ahead(const tn_planner *self) {
    const tarn_context *context = self->context;
    double task_s = tn_ratio_value(self->task_s), trip_s = 2 * context->cluster->latency;
    if (!context->arguments[TN_TARN_PREFETCH].flag || !self->is_measured ||
        trip_s <= NOTICEABLE * task_s)
        return 0;
    if (trip_s < HEAVY * task_s && (double)self->n_waiting < self->n_slots)
        return 0;
    return (uint32_t)fmin(ceil(trip_s / task_s), MAX_WAVES_AHEAD);
}

static bool has_room(const tn_planner *self, tarn_host_id worker) {
    const tarn_load *load = &self->context->loads[worker];
    return load->is_up && load->n_ranges < (uint64_t)tn_planner_host(self, worker)->slots *
                                               (1 + waves_ahead(self));
}

static int compare_ranks(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    const tn_host_state *left = a, *right = b;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return (left->id > right->id) - (left->id < right->id);
}

static void leave_ready(tn_host_state *state) {
    g_clear_pointer(&state->ready, g_sequence_remove);
}

/* The worker whose next range would run fastest goes first, and so gets the longest. */
void tn_planner_rank_worker(tn_planner *self, tarn_host_id worker) {
    tn_host_state *state = &self->hosts[worker];
    const tarn_host *host = tn_planner_host(self, worker);
    leave_ready(state);
    tn_host_set_put(&self->parked, worker, false);
    tn_host_set_put(&self->busy, worker, state->tasks->len > 0);
    if (!has_room(self, worker))
        return;
    double load = (state->tasks->len + 0.5) / MIN(host->slots, host->cores);
    state->rank = (1 + load) * tn_ratio_value(state->cpu_slowness) / host->core_speed;
    state->ready = g_sequence_insert_sorted(self->ready, state, compare_ranks, NULL);
}

static void unpark_all(tn_planner *self) {
    while (self->parked.n > 0)
        tn_planner_rank_worker(self, self->parked.ids[self->parked.n - 1]);
}

static void place(tn_planner *self, const tn_option *option) {
    tarn_context *context = self->context;
    context->place(context, tn_forecast_book(self, option));
    tn_waiting_remove(self, context->scan(context, option->range), option->range);
    tn_planner_rank_worker(self, option->worker);
}

/* Idle workers think again as time passes, since a range that is overdue sends no news. */
static void plan_review(tn_planner *self) {
    bool has_idle = self->parked.n > 0 || !g_sequence_is_empty(self->ready);
    if (self->will_review || !has_idle || self->n_tasks + self->n_waiting == 0)
        return;
    double patience_s = MAX(tn_ratio_value(self->task_s), self->context->now - self->last_news_s);
    self->will_review = true;
    self->context->set_timer(self->context, MAX(patience_s / REVIEWS_PER_TASK, MIN_REVIEW_S),
                             REVIEW);
}

static void wake_later(tn_planner *self, tn_host_state *state, double seconds) {
    double now = self->context->now;
    if (state->wake_s > now && state->wake_s <= now + seconds)
        return;
    state->wake_s = now + seconds;
    self->context->set_timer(self->context, seconds, WAKE + (uint64_t)state->id);
}

static void offer_room(tn_planner *self, tn_host_state *state) {
    tn_option option;
    bool has_chosen = has_room(self, state->id) && tn_choose(self, state->id, &option);
    if (has_chosen && option.hold_s <= MIN_HOLD_S) {
        place(self, &option);
        return;
    }
    if (has_chosen) {
        /* Workers that wait for one link or disk must not all come back at once. */
        double n_turns = (double)self->context->random(self->context, self->parked.n);
        wake_later(self, state, option.hold_s + n_turns * option.turn_s);
    }
    leave_ready(state);
    tn_host_set_put(&self->parked, state->id, true);
}

static void fill(tn_planner *self) {
    while (self->n_waiting > 0 && !g_sequence_is_empty(self->ready))
        offer_room(self, g_sequence_get(g_sequence_get_begin_iter(self->ready)));
    plan_review(self);
}

/* The timer lets all the news of one instant come in first. */
static void plan_fill(tn_planner *self) {
    self->last_news_s = self->context->now;
    if (!self->will_fill)
        self->context->set_timer(self->context, 0, FILL);
    self->will_fill = true;
}

static void on_timer(tarn_context *context, uint64_t tag) {
    tn_planner *self = context->state;
    if (tag == FILL) {
        self->will_fill = false;
        fill(self);
        return;
    }
    if (tag >= WAKE) {
        tn_planner_rank_worker(self, (tarn_host_id)(tag - WAKE));
        fill(self);
        return;
    }
    if (self->n_waiting > 0)
        tn_speeds_learn_from_silence(self);
    unpark_all(self);
    fill(self);
    unpark_all(self);
    if (context->arguments[TN_TARN_BACKUPS].flag)
        tn_backups_review(self);
    self->will_review = false;
    plan_review(self);
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    tn_planner *self = context->state;
    if (!scan->state) {
        tn_scan_state *state = scan->state = g_new(tn_scan_state, 1);
        *state = (tn_scan_state){.costs = tn_speeds_first_guess(self), .arrival_s = context->now};
    }
    tn_waiting_add(self, scan, ids, n);
    unpark_all(self);
    plan_fill(self);
}

static void on_range_end(tarn_context *context, const tarn_report *report) {
    tn_planner *self = context->state;
    tn_task_forecast task = tn_forecast_release(self, report);
    if (report->end == TARN_END_FINISHED)
        tn_speeds_learn(self, report, &task);
    else if (report->end == TARN_END_CANCELLED && task.has_backup)
        tn_speeds_learn_from_defeat(self, report->worker, &task);
    /* Early on, no worker need wait for a better one to choose first. */
    if (report->end == TARN_END_FINISHED && tn_planner_is_early(self)) {
        self->last_news_s = context->now;
        offer_room(self, &self->hosts[report->worker]);
        if (g_sequence_is_empty(self->ready)) {
            plan_review(self);
            return;
        }
    }
    tn_planner_rank_worker(self, report->worker);
    plan_fill(self);
}

/* By now all of its ranges show as over, so the planner's own marks tell which were waiting. */
static void on_scan_end(tarn_context *context, tarn_scan *scan) {
    tn_planner *self = context->state;
    for (tarn_range_id id = scan->first; scan->state && id < scan->first + scan->n_ranges; id++) {
        if (tn_planner_range(self, id)->is_waiting)
            tn_waiting_remove(self, scan, id);
    }
    g_free(scan->state);
}

static void on_worker_change(tarn_context *context, tarn_host_id worker) {
    tn_planner *self = context->state;
    double slots = tn_planner_host(self, worker)->slots;
    self->n_slots += context->loads[worker].is_up ? slots : -slots;
    if (self->caches)
        tn_caches_forget_worker(self->caches, worker);
    tn_planner_rank_worker(self, worker);
    unpark_all(self);
    plan_fill(self);
}

static void describe_hosts(tn_planner *self) {
    const tarn_cluster *cluster = self->context->cluster;
    for (uint32_t rack = 0; rack < cluster->n_racks; rack++)
        self->racks[rack].hosts = g_array_new(false, false, sizeof(tarn_host_id));
    for (tarn_host_id id = 0; id < cluster->n_hosts; id++) {
        const tarn_host *host = &cluster->hosts[id];
        self->hosts[id].id = id;
        self->hosts[id].tasks = g_array_new(false, false, sizeof(tn_task_forecast));
        g_array_append_val(self->racks[host->rack].hosts, id);
        self->n_slots += self->context->loads[id].is_up ? host->slots : 0;
        self->inbound_rate += host->slots > 0 ? host->nic_rate : 0;
        if (host->disks > 0)
            self->best_disk_rate = MAX(self->best_disk_rate, host->disk_rate);
        if (host->cache_bytes > 0 && !self->caches)
            self->caches = tn_caches_new(cluster);
    }
}

static void on_start(tarn_context *context) {
    tn_planner *self = context->state = g_new(tn_planner, 1);
    *self = (tn_planner){
        .context = context,
        .hosts = g_new0(tn_host_state, context->cluster->n_hosts),
        .racks = g_new0(tn_rack_state, context->cluster->n_racks),
        .store_free_s = g_new0(double, 1),
        .search_luck = 1,
        .ready = g_sequence_new(NULL),
        .parked = tn_host_set_new(context),
        .busy = tn_host_set_new(context),
    };
    describe_hosts(self);
    tn_waiting_start(self);
    tn_speeds_start(self);
    for (tarn_host_id host = 0; host < context->cluster->n_hosts; host++)
        tn_planner_rank_worker(self, host);
}

static void on_stop(tarn_context *context) {
    tn_planner *self = context->state;
    tn_waiting_stop(self);
    tn_caches_free(self->caches);
    for (tarn_host_id host = 0; host < context->cluster->n_hosts; host++)
        g_array_unref(self->hosts[host].tasks);
    for (uint32_t rack = 0; rack < context->cluster->n_racks; rack++)
        g_array_unref(self->racks[rack].hosts);
    g_sequence_free(self->ready);
    tn_host_set_clear(&self->parked);
    tn_host_set_clear(&self->busy);
    g_free(self->store_free_s);
    g_free(self->hosts);
    g_free(self->racks);
    g_free(self);
}

const tarn_scheduler tn_scheduler_tarn = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "tarn",
    .summary = "Bind late, longest first, by forecasts of disks, links, caches and observed speed",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_ranges = on_ranges,
    .on_scan_end = on_scan_end,
    .on_range_end = on_range_end,
    .on_worker_change = on_worker_change,
    .on_timer = on_timer,
};
