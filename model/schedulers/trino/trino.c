/* The `trino` scheduler's queues: splits wait at the coordinator until a selector finds room. */
#include "model/schedulers/trino/trino.h"

#include "model/schedulers/builtin.h"
#include "model/schedulers/parts/ranges.h"

#include <math.h>

static const tarn_parameter parameters[] = {
    [TN_TRINO_SELECTOR] = {"selector", TARN_PARAMETER_CHOICE, "uniform",
                           .help = "Which node selector",
                           .choices = (const char *const[]){"uniform", "uniform-2021", "topology",
                                                            "soft-affinity", NULL}},
    [TN_TRINO_POLICY] = {"policy", TARN_PARAMETER_CHOICE, "stage",
                         .help = "Compare nodes by this scan's queue, or by all of their splits",
                         .choices = (const char *const[]){"stage", "node", NULL}},
    [TN_TRINO_NODE_LIMIT] = {"node_limit", TARN_PARAMETER_INTEGER, "100",
                             .help = "Standard splits that a node may hold", .min = 1},
    [TN_TRINO_MIN_PENDING] = {"min_pending", TARN_PARAMETER_INTEGER, "10",
                              .help = "Splits that a scan may still queue on a node at that limit",
                              .min = 1},
    [TN_TRINO_MAX_PENDING] = {"max_pending", TARN_PARAMETER_INTEGER, "2000",
                              .help = "What that allowance can grow to while the queue runs dry",
                              .min = 1},
    [TN_TRINO_CANDIDATES] = {"candidates", TARN_PARAMETER_INTEGER, "10",
                             .help = "Random nodes for a split with no preferred host", .min = 1,
                             .max = TN_MAX_CANDIDATES},
    [TN_TRINO_CACHE_HOSTS] =
        {"cache_hosts", TARN_PARAMETER_INTEGER, "2",
         .help = "Hashed hosts that a remote split prefers, if workers have caches",
         .max = TN_MAX_CANDIDATES},
    [TN_TRINO_SPLIT] = {"standard_split", TARN_PARAMETER_BYTES, "64MiB",
                        .help = "A smaller split weighs a fraction of one, and at least 0.05",
                        .min = 1},
    [TN_TRINO_BATCH] = {"batch", TARN_PARAMETER_INTEGER, "1000",
                        .help = "Splits that must all be placed before more are taken", .min = 1},
    {0},
};

enum { MIN_WEIGHT = 5, CACHE_RING_POINTS = 256 };

/* Those that find no room stay pending. */
static void place_pending(tarn_context *context, tn_trino_stage *self) {
    size_t n = self->pending.end;
    g_autofree tarn_placement *batch = g_new(tarn_placement, n);
    for (size_t i = 0; i < n; i++)
        batch[i] = (tarn_placement){self->pending.ids[i], .worker = TARN_NO_HOST};
    tn_trino_plan_batch(context, self, batch, n);
    self->pending.end = 0;
    for (size_t i = 0; i < n; i++) {
        tn_trino_split_of(context, batch[i].range)->is_queued = batch[i].worker != TARN_NO_HOST;
        if (batch[i].worker == TARN_NO_HOST)
            tn_wait_list_add(&self->pending, batch[i].range);
        else
            context->place(context, batch[i]);
    }
}

static void place_batches(tarn_context *context, tn_trino_stage *self) {
    if (context->workers(context, self->scan->query).n == 0)
        return;
    place_pending(context, self);
    while (self->pending.end == 0 && self->later.first < self->later.end) {
        while (self->later.first < self->later.end &&
               self->pending.end < context->arguments[TN_TRINO_BATCH].integer)
            tn_wait_list_add(&self->pending, self->later.ids[self->later.first++]);
        place_pending(context, self);
    }
}

static uint8_t weigh(const tarn_context *context, const tarn_range *range) {
    if (context->arguments[TN_TRINO_SELECTOR].integer == TN_TRINO_UNIFORM_2021 ||
        context->arguments[TN_TRINO_SELECTOR].integer == TN_TRINO_TOPOLOGY)
        return TN_TRINO_STANDARD_WEIGHT;
    double weight = ceil(TN_TRINO_STANDARD_WEIGHT * (double)range->bytes /
                         context->arguments[TN_TRINO_SPLIT].number);
    return (uint8_t)CLAMP(weight, MIN_WEIGHT, TN_TRINO_STANDARD_WEIGHT);
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    tn_trino *shared = context->state;
    tn_trino_stage *self = scan->state;
    if (!self) {
        self = scan->state = g_new(tn_trino_stage, 1);
        *self = (tn_trino_stage){scan, .tasks = g_new0(tn_trino_task, context->cluster->n_hosts)};
        g_array_set_size(shared->splits, scan->first + scan->n_ranges);
    }
    for (size_t i = 0; i < n; i++) {
        *tn_trino_split_of(context, ids[i]) =
            (tn_trino_split){.weight = weigh(context, tn_scan_range(scan, ids[i]))};
        tn_wait_list_add(&self->later, ids[i]);
    }
    place_batches(context, self);
}

/* A blocked scan tries again once one of its queues is down to half its allowance. */
static void leave_queue(tarn_context *context, tarn_range_id id, tarn_host_id node) {
    const tarn_scan *scan = context->scan(context, id);
    tn_trino_split *left = tn_trino_split_of(context, id);
    if (!scan || !left->is_queued)
        return;
    tn_trino_stage *self = scan->state;
    left->is_queued = false;
    tn_trino_task *on = &self->tasks[node];
    on->queued -= left->weight;
    double low = MAX(on->allowance,
                     context->arguments[TN_TRINO_MIN_PENDING].number * TN_TRINO_STANDARD_WEIGHT) /
                 2;
    if (self->pending.end > 0 && (double)on->queued < low && !self->will_retry) {
        self->will_retry = true;
        context->set_timer(context, 0, scan->first);
    }
}

static void on_range_end(tarn_context *context, const tarn_report *report) {
    tn_trino *shared = context->state;
    shared->node_weights[report->worker] -= tn_trino_split_of(context, report->range)->weight;
    leave_queue(context, report->range, report->worker);
}

static void on_timer(tarn_context *context, uint64_t first_range) {
    const tarn_scan *scan = context->scan(context, (tarn_range_id)first_range);
    if (!scan)
        return;
    tn_trino_stage *self = scan->state;
    self->will_retry = false;
    place_batches(context, self);
}

static void on_scan_end(G_GNUC_UNUSED tarn_context *context, tarn_scan *scan) {
    tn_trino_stage *self = scan->state;
    if (!self)
        return;
    tn_wait_list_clear(&self->pending);
    tn_wait_list_clear(&self->later);
    g_free(self->tasks);
    g_free(self);
}

static void on_start(tarn_context *context) {
    const tarn_cluster *cluster = context->cluster;
    tn_trino *shared = context->state = g_new0(tn_trino, 1);
    shared->node_weights = g_new0(int64_t, cluster->n_hosts);
    shared->splits = g_array_new(false, true, sizeof(tn_trino_split));
    for (tarn_host_id host = 0; host < cluster->n_hosts && !shared->ring; host++) {
        if (cluster->hosts[host].cache_bytes > 0)
            shared->ring = tn_ring_new(context, CACHE_RING_POINTS, TN_RING_PORT);
    }
}

static void on_stop(tarn_context *context) {
    tn_trino *shared = context->state;
    g_free(shared->node_weights);
    g_array_unref(shared->splits);
    tn_ring_free(shared->ring);
    g_free(shared);
}

const tarn_scheduler tn_scheduler_trino = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "trino",
    .summary = "Trino: the shortest queue among preferred or random nodes, with bounded queues",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_ranges = on_ranges,
    .on_scan_end = on_scan_end,
    .on_range_start = leave_queue,
    .on_range_end = on_range_end,
    .on_timer = on_timer,
};
