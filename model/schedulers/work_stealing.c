/* model/schedulers/work_stealing.c: ranges start on their replicas' hosts, and a worker with a free
 * slot takes unstarted ones from the far end of a random victim's queue. A theft costs a round
 * trip to the victim, and usually a remote read. */
#include "model/schedulers/builtin.h"
#include "model/schedulers/parts/host_set.h"
#include "model/schedulers/parts/ranges.h"
#include "model/schedulers/parts/wait_list.h"

enum { AMOUNT, LOOK };
enum { HALF, ONE };

static const tarn_parameter parameters[] = {
    [AMOUNT] = {"amount", TARN_PARAMETER_CHOICE, "half",
                .help = "How much of the victim's queue a thief takes",
                .choices = (const char *const[]){"half", "one", NULL}},
    [LOOK] = {"prefer_local", TARN_PARAMETER_INTEGER, "0",
              .help = "Search this far into the queue for a range that is local to the thief"},
    {0},
};

typedef struct {
    tn_wait_list queue; /* what it was given and not robbed of; the oldest may have started */
    uint32_t n_coming, n_going;
} worker_state;

typedef struct {
    tarn_range_id range; /* first, since the table hashes what its members start with */
    tarn_host_id victim, thief;
} theft;

typedef struct {
    worker_state *workers; /* by host */
    tn_host_set thieves, victims;
    GHashTable *thefts; /* that await the victim's answer */
    size_t n_dealt;
} scheduler;

/* Positive for ranges that wait for a slot, and negative for slots that wait for a range. */
static int64_t surplus(const tarn_context *context, tarn_host_id host) {
    const worker_state *worker = &((const scheduler *)context->state)->workers[host];
    return (int64_t)context->loads[host].n_ranges + worker->n_coming - worker->n_going -
           context->cluster->hosts[host].slots;
}

static void classify(const tarn_context *context, tarn_host_id host) {
    scheduler *self = context->state;
    const worker_state *worker = &self->workers[host];
    bool is_up = context->loads[host].is_up;
    tn_host_set_put(&self->thieves, host, is_up && surplus(context, host) < 0);
    tn_host_set_put(&self->victims, host,
                    is_up && surplus(context, host) > worker->n_coming &&
                        worker->queue.first < worker->queue.end);
}

static void give(tarn_context *context, tarn_range_id id, tarn_host_id host) {
    scheduler *self = context->state;
    context->assign(context, id, host);
    tn_wait_list_add(&self->workers[host].queue, id);
    classify(context, host);
}

/* The replica's host with the fewest ranges, or else the next worker in turn. */
static tarn_host_id home_of(tarn_context *context, const tarn_scan *scan, tarn_range_id id) {
    scheduler *self = context->state;
    const tarn_range *range = tn_scan_range(scan, id);
    tarn_host_id best = TARN_NO_HOST;
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        tarn_host_id host = range->replicas[i].host;
        if (tn_replica_has_worker(context, scan, &range->replicas[i]) &&
            (best == TARN_NO_HOST || context->loads[host].n_ranges < context->loads[best].n_ranges))
            best = host;
    }
    tarn_workers workers = context->workers(context, scan->query);
    return best != TARN_NO_HOST ? best : workers.ids[self->n_dealt++ % workers.n];
}

static bool is_loot(const tarn_context *context, tarn_range_id id) {
    const scheduler *self = context->state;
    return context->range_state(context, id) == TARN_RANGE_QUEUED &&
           !g_hash_table_contains(self->thefts, &id);
}

static void bring_local_to_end(const tarn_context *context, tn_wait_list *queue,
                               tarn_host_id thief) {
    int64_t depth = MIN(context->arguments[LOOK].integer, queue->end - queue->first);
    for (uint32_t at = queue->end; depth-- > 0;) {
        tarn_range_id id = queue->ids[--at];
        if (is_loot(context, id) && tn_replica_on(context, context->range(context, id), thief)) {
            for (; at + 1 < queue->end; at++)
                queue->ids[at] = queue->ids[at + 1];
            queue->ids[at] = id;
            return;
        }
    }
}

static bool steal_one(tarn_context *context, tarn_host_id victim, tarn_host_id thief) {
    scheduler *self = context->state;
    tn_wait_list *queue = &self->workers[victim].queue;
    while (queue->first < queue->end && !is_loot(context, queue->ids[queue->end - 1]))
        queue->end--;
    if (queue->first == queue->end)
        return false;
    bring_local_to_end(context, queue, thief);
    theft planned = {queue->ids[queue->end - 1], victim, thief};
    if (!context->can_serve(context, context->scan(context, planned.range)->query, thief))
        return false;
    queue->end--;
    g_hash_table_add(self->thefts, g_memdup2(&planned, sizeof planned));
    self->workers[victim].n_going++;
    self->workers[thief].n_coming++;
    context->revoke(context, planned.range);
    return true;
}

static void rob(tarn_context *context, tarn_host_id thief) {
    scheduler *self = context->state;
    for (uint32_t n = self->victims.n; n > 0 && surplus(context, thief) < 0; n--) {
        tarn_host_id victim = tn_host_set_draw(&self->victims, context, n);
        int64_t queued = surplus(context, victim) - self->workers[victim].n_coming;
        int64_t wanted = context->arguments[AMOUNT].integer == HALF ? (queued + 1) / 2 : 1;
        while (wanted > 0 && queued > 0 && steal_one(context, victim, thief))
            wanted--;
        classify(context, victim);
    }
    classify(context, thief);
}

static void balance(tarn_context *context) {
    scheduler *self = context->state;
    for (uint32_t n = self->thieves.n; n > 0 && self->victims.n > 0;
         n = MIN(n - 1, self->thieves.n))
        rob(context, tn_host_set_draw(&self->thieves, context, n));
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    for (size_t i = 0; i < n; i++)
        give(context, ids[i], home_of(context, scan, ids[i]));
    balance(context);
}

static void on_revoked(tarn_context *context, tarn_range_id id, bool is_waiting) {
    scheduler *self = context->state;
    theft done = *(const theft *)g_hash_table_lookup(self->thefts, &id);
    g_hash_table_remove(self->thefts, &id);
    self->workers[done.victim].n_going--;
    self->workers[done.thief].n_coming--;
    const tarn_scan *scan = context->scan(context, id);
    if (is_waiting && context->can_serve(context, scan->query, done.thief))
        give(context, id, done.thief);
    else if (is_waiting && context->workers(context, scan->query).n > 0)
        give(context, id, home_of(context, scan, id));
    classify(context, done.victim);
    classify(context, done.thief);
    balance(context);
}

static void on_slot_free(tarn_context *context, tarn_host_id worker) {
    classify(context, worker);
    balance(context);
}

static void on_range_end(tarn_context *context, const tarn_report *report) {
    if (report->end != TARN_END_REVOKED)
        classify(context, report->worker);
}

static void on_worker_change(tarn_context *context, tarn_host_id worker) {
    scheduler *self = context->state;
    tn_wait_list_clear(&self->workers[worker].queue);
    classify(context, worker);
}

static void on_start(tarn_context *context) {
    scheduler *self = context->state = g_new(scheduler, 1);
    *self = (scheduler){
        .workers = g_new0(worker_state, context->cluster->n_hosts),
        .thieves = tn_host_set_of_workers(context),
        .victims = tn_host_set_new(context),
        .thefts = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL),
    };
}

static void on_stop(tarn_context *context) {
    scheduler *self = context->state;
    for (tarn_host_id host = 0; host < context->cluster->n_hosts; host++)
        tn_wait_list_clear(&self->workers[host].queue);
    g_free(self->workers);
    tn_host_set_clear(&self->thieves);
    tn_host_set_clear(&self->victims);
    g_hash_table_unref(self->thefts);
    g_free(self);
}

const tarn_scheduler tn_scheduler_work_stealing = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "work-stealing",
    .summary = "Start local; an idle worker takes from the far end of a random victim's queue",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_ranges = on_ranges,
    .on_slot_free = on_slot_free,
    .on_range_end = on_range_end,
    .on_revoked = on_revoked,
    .on_worker_change = on_worker_change,
};
