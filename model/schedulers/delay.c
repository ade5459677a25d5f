/* model/schedulers/delay.c: delay scheduling. A scan with nothing near a free slot passes it up,
 * and settles for less the longer it has gone without a launch.
 * Sources: Spark's TaskSetManager.scala and TaskSchedulerImpl.scala; Hadoop 1.2's
 * FairScheduler.java. */
#include "model/schedulers/builtin.h"
#include "model/schedulers/parts/backlog.h"
#include "model/schedulers/parts/host_set.h"
#include "model/schedulers/parts/nearness.h"
#include "model/schedulers/parts/ranges.h"

#include <math.h>

enum { WAIT, RACK_WAIT, RULE, ORDER, OFFERS };
enum { SPARK, SPARK_LEGACY, HADOOP };
enum { FIFO, FAIR };

static const tarn_parameter parameters[] = {
    [WAIT] = {"wait", TARN_PARAMETER_SECONDS, "3s",
              .help = "How long a scan holds out for a replica's host"},
    [RACK_WAIT] = {"rack_wait", TARN_PARAMETER_NUMBER, "1",
                   .help =
                       "How long it then holds out for a replica's rack, as a multiple of wait"},
    [RULE] = {"rule", TARN_PARAMETER_CHOICE, "spark",
              .help = "When the clock restarts: as in Spark since 3.1, before that, or Hadoop",
              .choices = (const char *const[]){"spark", "spark-legacy", "hadoop", NULL}},
    [ORDER] = {"order", TARN_PARAMETER_CHOICE, "fifo",
               .help = "Which scan is asked first: the oldest, or the one with the fewest slots",
               .choices = (const char *const[]){"fifo", "fair", NULL}},
    [OFFERS] = {"offers", TARN_PARAMETER_INTEGER, "0",
                .help = "If not 0, hold out for a host only, and for at most this many offers"},
    {0},
};

typedef struct {
    tarn_scan *scan;
    tn_backlog backlog;
    GList link; /* in scheduler->scans, while it has waiting ranges */
    /* For each level, no range before this position in backlog.all waits at it. */
    uint32_t checked[TN_NEAR_NOTHING];
    tn_nearness level;
    double since_s; /* NAN while the clock has not started */
    double timer_s; /* when its earliest timer fires; INFINITY if it has none */
    uint32_t n_running, n_refused;
    bool has_refused; /* since it was last offered every free slot */
} job;

typedef struct {
    GQueue scans; /* job */
    tn_host_set idle;
    uint32_t *workers_in_rack;
} scheduler;

static double wait_at(const tarn_context *context, tn_nearness level) {
    double wait = context->arguments[WAIT].number;
    return level == TN_NEAR_HOST ? wait : wait * context->arguments[RACK_WAIT].number;
}

static bool has_range_at(const tarn_context *context, job *self, tn_nearness level) {
    const scheduler *shared = context->state;
    const tn_wait_list *all = &self->backlog.all;
    uint32_t *at = &self->checked[level];
    for (*at = MAX(*at, all->first); *at < all->end; ++*at) {
        tarn_range_id id = all->ids[*at];
        if (tn_range_is_waiting(context, id) &&
            tn_nearness_at_best(context, self->scan, tn_scan_range(self->scan, id),
                                shared->workers_in_rack) <= level)
            return true;
    }
    return false;
}

static tn_nearness allowed_level(const tarn_context *context, job *self) {
    bool skips_empty_levels = context->arguments[RULE].integer != HADOOP;
    for (; self->level < TN_NEAR_NOTHING; self->level++) {
        if (context->now >= self->since_s + wait_at(context, self->level))
            self->since_s += wait_at(context, self->level);
        else if (skips_empty_levels && !has_range_at(context, self, self->level))
            self->since_s = context->now;
        else
            break;
    }
    int64_t offers = context->arguments[OFFERS].integer;
    return offers > 0 && self->n_refused + 1 >= offers ? TN_NEAR_NOTHING : self->level;
}

static void restart_clock(const tarn_context *context, job *self, tn_nearness level) {
    self->level = context->arguments[OFFERS].integer > 0 ? TN_NEAR_HOST : level;
    self->since_s = context->arguments[RULE].integer == HADOOP ? NAN : context->now;
}

static void note_refusal(tarn_context *context, job *self) {
    self->has_refused = true;
    if (isnan(self->since_s))
        self->since_s = context->now;
    double widens_s = self->since_s + wait_at(context, self->level);
    if (widens_s < self->timer_s) {
        self->timer_s = widens_s;
        context->set_timer(context, widens_s - context->now, self->scan->first);
    }
}

/* The nearest range within the limit. One with no replicas is as good as local. */
static tarn_range_id nearest_range(const tarn_context *context, job *self, tarn_host_id worker,
                                   tn_nearness limit, tn_nearness *level) {
    tn_backlog *backlog = &self->backlog;
    *level = TN_NEAR_HOST;
    tarn_range_id id = tn_backlog_peek_local(backlog, context, worker);
    if (id == TARN_NO_RANGE)
        id = tn_wait_list_peek(&backlog->unplaced, context);
    if (id == TARN_NO_RANGE && limit >= TN_NEAR_RACK) {
        uint32_t rack = context->cluster->hosts[worker].rack;
        *level = TN_NEAR_RACK;
        id = tn_wait_list_peek(tn_wait_lists_find(backlog->by_rack, rack), context);
    }
    if (id == TARN_NO_RANGE && limit == TN_NEAR_NOTHING) {
        *level = TN_NEAR_NOTHING;
        id = tn_wait_list_peek(&backlog->all, context);
    }
    return id;
}

static void leave_queue(scheduler *shared, job *self) {
    if (self->link.data)
        g_queue_unlink(&shared->scans, &self->link);
    self->link.data = NULL;
}

static bool launch(tarn_context *context, job *self, tarn_host_id worker, tn_nearness limit,
                   tn_nearness *level) {
    scheduler *shared = context->state;
    if (!tn_worker_has_free_slot(context, worker) ||
        !context->can_serve(context, self->scan->query, worker))
        return false;
    tarn_range_id id = nearest_range(context, self, worker, limit, level);
    if (id == TARN_NO_RANGE)
        return false;
    context->assign(context, id, worker);
    tn_host_set_put(&shared->idle, worker, tn_worker_has_free_slot(context, worker));
    self->n_running++;
    self->n_refused = 0;
    if (self->scan->n_waiting == 0)
        leave_queue(shared, self);
    return true;
}

/* One slot of each idle worker in each round, in random order. True if any was taken. */
static bool launch_on_idle(tarn_context *context, job *self, tn_nearness limit) {
    scheduler *shared = context->state;
    uint32_t n_at_start = self->scan->n_waiting;
    tn_nearness level;
    for (uint32_t before = UINT32_MAX; self->scan->n_waiting < before;) {
        before = self->scan->n_waiting;
        for (uint32_t n = shared->idle.n; n > 0 && self->scan->n_waiting > 0; n--)
            launch(context, self, tn_host_set_draw(&shared->idle, context, n), limit, &level);
    }
    return self->scan->n_waiting < n_at_start;
}

/* As Spark does, it fills what it can at each level before it tries the next. */
static void offer_all_slots(tarn_context *context, job *self) {
    const scheduler *shared = context->state;
    bool restarts_at_once = context->arguments[RULE].integer != SPARK;
    tn_nearness nearest = TN_NEAR_NOTHING;
    bool has_launched = false;
    for (tn_nearness limit = TN_NEAR_HOST; limit <= allowed_level(context, self); limit++) {
        if (!launch_on_idle(context, self, limit))
            continue;
        has_launched = true;
        nearest = MIN(nearest, limit);
        if (restarts_at_once)
            restart_clock(context, self, limit);
    }
    self->has_refused = false;
    if (self->scan->n_waiting > 0 && shared->idle.n > 0 && self->level < TN_NEAR_NOTHING)
        note_refusal(context, self);
    else if (has_launched && !restarts_at_once)
        restart_clock(context, self, nearest);
}

/* Finds the idle hosts of a scan's replicas without going through every idle host. */
static void launch_on_replicas(tarn_context *context, job *self, const tarn_range_id *ids,
                               size_t n) {
    const scheduler *shared = context->state;
    for (size_t i = 0; i < n && n < shared->idle.n; i++) {
        const tarn_range *range = tn_scan_range(self->scan, ids[i]);
        tarn_host_id best = TARN_NO_HOST;
        for (uint16_t r = 0; r < range->n_replicas && tn_range_is_waiting(context, ids[i]); r++) {
            tarn_host_id host = range->replicas[r].host;
            if (tn_worker_has_free_slot(context, host) &&
                (best == TARN_NO_HOST ||
                 context->loads[host].n_ranges < context->loads[best].n_ranges))
                best = host;
        }
        tn_nearness level;
        if (best != TARN_NO_HOST)
            launch(context, self, best, TN_NEAR_HOST, &level);
    }
}

static bool offer_slot(tarn_context *context, job *self, tarn_host_id worker) {
    if (!context->can_serve(context, self->scan->query, worker))
        return false;
    tn_nearness allowed = allowed_level(context, self), level;
    if (!launch(context, self, worker, allowed, &level)) {
        self->n_refused++;
        note_refusal(context, self);
        return false;
    }
    if (context->arguments[RULE].integer != SPARK || !self->has_refused)
        restart_clock(context, self, level);
    if (self->scan->n_waiting > 0 && allowed_level(context, self) > allowed)
        offer_all_slots(context, self);
    return true;
}

static int compare_shares(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    const job *left = a, *right = b;
    if (left->n_running != right->n_running)
        return left->n_running < right->n_running ? -1 : 1;
    return left->scan->first < right->scan->first ? -1 : 1;
}

static void on_slot_free(tarn_context *context, tarn_host_id worker) {
    scheduler *shared = context->state;
    tn_host_set_put(&shared->idle, worker, true);
    if (context->arguments[ORDER].integer == FAIR)
        g_queue_sort(&shared->scans, compare_shares, NULL);
    for (GList *link = shared->scans.head; link; link = link->next) {
        if (offer_slot(context, link->data, worker))
            return;
    }
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    scheduler *shared = context->state;
    job *self = scan->state;
    if (!self) {
        self = scan->state = g_new(job, 1);
        *self = (job){scan, tn_backlog_new(), .timer_s = INFINITY};
        restart_clock(context, self, TN_NEAR_HOST);
    }
    tn_backlog_add(&self->backlog, context, ids, n);
    self->checked[TN_NEAR_HOST] = self->checked[TN_NEAR_RACK] = 0;
    if (!self->link.data) {
        self->link.data = self;
        g_queue_push_tail_link(&shared->scans, &self->link);
    }
    launch_on_replicas(context, self, ids, n);
    offer_all_slots(context, self);
}

static void on_timer(tarn_context *context, uint64_t first_range) {
    const tarn_scan *scan = context->scan(context, (tarn_range_id)first_range);
    if (!scan)
        return;
    job *self = scan->state;
    self->timer_s = INFINITY;
    offer_all_slots(context, self);
}

static void on_range_end(tarn_context *context, const tarn_report *report) {
    const tarn_scan *scan = context->scan(context, report->range);
    if (scan)
        ((job *)scan->state)->n_running--;
}

static void on_scan_end(tarn_context *context, tarn_scan *scan) {
    job *self = scan->state;
    if (!self)
        return;
    leave_queue(context->state, self);
    tn_backlog_clear(&self->backlog);
    g_free(self);
}

static void on_worker_change(tarn_context *context, tarn_host_id worker) {
    scheduler *shared = context->state;
    tn_workers_in_racks_update(shared->workers_in_rack, context, worker);
    tn_host_set_put(&shared->idle, worker, tn_worker_has_free_slot(context, worker));
    for (GList *link = shared->scans.head; link && context->loads[worker].is_up;
         link = link->next) {
        job *waiting = link->data;
        waiting->checked[TN_NEAR_HOST] = waiting->checked[TN_NEAR_RACK] = 0;
    }
}

static void on_start(tarn_context *context) {
    scheduler *shared = context->state = g_new0(scheduler, 1);
    shared->idle = tn_host_set_of_workers(context);
    shared->workers_in_rack = tn_workers_in_racks(context);
}

static void on_stop(tarn_context *context) {
    scheduler *shared = context->state;
    tn_host_set_clear(&shared->idle);
    g_free(shared->workers_in_rack);
    g_free(shared);
}

const tarn_scheduler tn_scheduler_delay = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "delay",
    .summary = "Spark and Hadoop: pass up a free slot for a while in the hope of a local one",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_ranges = on_ranges,
    .on_scan_end = on_scan_end,
    .on_slot_free = on_slot_free,
    .on_range_end = on_range_end,
    .on_worker_change = on_worker_change,
    .on_timer = on_timer,
};
