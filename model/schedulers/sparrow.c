/* model/schedulers/sparrow.c: batch sampling with late binding. A scan queues more reservations
 * than it has ranges, and the first to reach a slot get them, at a round trip each.
 * Source: UnconstrainedTaskPlacer.java, ConstrainedTaskPlacer.java and SparrowConf.java. */
#include "base/ranking.h"
#include "model/schedulers/builtin.h"
#include "model/schedulers/parts/ranges.h"
#include "model/schedulers/parts/wait_list.h"

#include <math.h>

enum { PROBES, TIED_PROBES, BINDING };
enum { LATE, EARLY };

static const tarn_parameter parameters[] = {
    [PROBES] = {"probes", TARN_PARAMETER_NUMBER, "1.05",
                .help = "Reservations for each range that has no local worker", .min = 1,
                .max = 100},
    [TIED_PROBES] = {"tied_probes", TARN_PARAMETER_INTEGER, "2",
                     .help = "Replicas' hosts that a range reserves on; 0 ignores replicas"},
    [BINDING] = {"binding", TARN_PARAMETER_CHOICE, "late",
                 .help = "With early, ranges go at once to the shortest of the sampled queues",
                 .choices = (const char *const[]){"late", "early", NULL}},
    {0},
};

/* A reservation's tag is the range that it was made for or, with this bit, any of its scan's. */
static const uint64_t FOR_ANY_FREE_RANGE = UINT64_C(1) << 32;

typedef struct {
    tarn_scan *scan;
    GHashTable *tied; /* waiting ranges by the hosts of their replicas */
    tn_wait_list free;
} job;

typedef struct {
    GQueue scans; /* job */
    bool will_reserve_again;
} scheduler;

/* False if no worker holds a replica. */
static bool probe_replicas(tarn_context *context, job *self, tarn_range_id id) {
    const tarn_range *range = tn_scan_range(self->scan, id);
    g_autofree tarn_host_id *hosts = g_new(tarn_host_id, range->n_replicas);
    uint32_t n_hosts = 0;
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        if (tn_replica_has_worker(context, self->scan, &range->replicas[i]))
            hosts[n_hosts++] = range->replicas[i].host;
    }
    uint32_t n_probes = (uint32_t)MIN(n_hosts, context->arguments[TIED_PROBES].integer);
    if (n_probes == 0)
        return false;
    tarn_host_id shortest = TARN_NO_HOST;
    for (uint32_t i = 0; i < n_probes; i++) {
        tarn_host_id host = tn_draw_into(context, hosts, i, n_hosts);
        if (context->arguments[BINDING].integer == LATE)
            context->reserve(context, host, id);
        if (i == 0 || context->loads[host].n_ranges < context->loads[shortest].n_ranges)
            shortest = host;
    }
    if (context->arguments[BINDING].integer == EARLY)
        context->assign(context, id, shortest);
    for (uint32_t i = 0; i < n_hosts; i++)
        tn_wait_lists_add(self->tied, hosts[i], id);
    return true;
}

static void assign_to_shortest(tarn_context *context, job *self, tn_ranking *probed) {
    for (tarn_range_id id;
         (id = tn_wait_list_peek(&self->free, context)) != TARN_NO_RANGE && probed->n > 0;) {
        tn_ranked shortest = tn_ranking_pop(probed);
        context->assign(context, id, (tarn_host_id)shortest.value);
        shortest.key++;
        tn_ranking_push(probed, shortest);
    }
}

/* No worker gets a second probe until each has had one. */
static void probe_at_random(tarn_context *context, job *self, size_t n_ranges) {
    tarn_workers workers = context->workers(context, self->scan->query);
    g_autofree tarn_host_id *order = g_memdup2(workers.ids, workers.n * sizeof(tarn_host_id));
    size_t n_probes = (size_t)ceil(context->arguments[PROBES].number * (double)n_ranges);
    tn_ranking probed = {0};
    for (size_t i = 0; i < n_probes && workers.n > 0; i++) {
        tarn_host_id host =
            i < workers.n ? tn_draw_into(context, order, i, workers.n) : order[i % workers.n];
        if (context->arguments[BINDING].integer == LATE)
            context->reserve(context, host, FOR_ANY_FREE_RANGE | self->scan->first);
        else if (i < workers.n)
            tn_ranking_push(&probed, (tn_ranked){context->loads[host].n_ranges, i, host});
    }
    assign_to_shortest(context, self, &probed);
    tn_ranking_clear(&probed);
}

static void probe(tarn_context *context, job *self, const tarn_range_id *ids, size_t n) {
    size_t n_free = 0;
    for (size_t i = 0; i < n; i++) {
        if (probe_replicas(context, self, ids[i]))
            continue;
        tn_wait_list_add(&self->free, ids[i]);
        n_free++;
    }
    if (n_free > 0)
        probe_at_random(context, self, n_free);
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    scheduler *shared = context->state;
    if (!scan->state) {
        job *made = scan->state = g_new(job, 1);
        *made = (job){scan, .tied = tn_wait_lists_new()};
        g_queue_push_tail(&shared->scans, made);
    }
    probe(context, scan->state, ids, n);
}

/* A tied range has first claim on its own reservations, or it could be left with none. */
static tarn_range_id on_reservation(tarn_context *context, tarn_host_id worker, uint64_t tag) {
    tarn_range_id id = (tarn_range_id)tag;
    const tarn_scan *scan = context->scan(context, id);
    if (!scan || !context->can_serve(context, scan->query, worker))
        return TARN_NO_RANGE;
    job *self = scan->state;
    if (tag & FOR_ANY_FREE_RANGE)
        return tn_wait_list_peek(&self->free, context);
    if (tn_range_is_waiting(context, id))
        return id;
    return tn_wait_list_peek(tn_wait_lists_find(self->tied, worker), context);
}

/* Reservations are lost with their worker. The timer lets a whole rack fail first. */
static void on_worker_change(tarn_context *context, tarn_host_id worker) {
    scheduler *shared = context->state;
    if (context->loads[worker].is_up || shared->will_reserve_again)
        return;
    shared->will_reserve_again = true;
    context->set_timer(context, 0, 0);
}

static void on_timer(tarn_context *context, G_GNUC_UNUSED uint64_t tag) {
    scheduler *shared = context->state;
    shared->will_reserve_again = false;
    for (GList *link = shared->scans.head; link; link = link->next) {
        job *self = link->data;
        tn_wait_list waiting = {0};
        for (uint32_t i = 0; i < self->scan->n_ranges; i++) {
            if (tn_range_is_waiting(context, self->scan->first + i))
                tn_wait_list_add(&waiting, self->scan->first + i);
        }
        probe(context, self, waiting.ids, waiting.end);
        tn_wait_list_clear(&waiting);
    }
}

static void on_scan_end(tarn_context *context, tarn_scan *scan) {
    scheduler *shared = context->state;
    job *self = scan->state;
    if (!self)
        return;
    g_queue_remove(&shared->scans, self);
    g_hash_table_unref(self->tied);
    tn_wait_list_clear(&self->free);
    g_free(self);
}

static void on_start(tarn_context *context) {
    context->state = g_new0(scheduler, 1);
}

static void on_stop(tarn_context *context) {
    g_free(context->state);
}

const tarn_scheduler tn_scheduler_sparrow = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "sparrow",
    .summary = "Sparrow: reserve on sampled workers, and bind a range when a slot comes up",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_ranges = on_ranges,
    .on_scan_end = on_scan_end,
    .on_reservation = on_reservation,
    .on_worker_change = on_worker_change,
    .on_timer = on_timer,
};
