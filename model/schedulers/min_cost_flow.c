/* model/schedulers/min_cost_flow.c: Quincy. Each waiting range sends a unit of flow to a free slot,
 * at the cost of moving its bytes there, or stays waiting at a cost that grows with time.
 * Source: Firmament's quincy_cost_model.cc.
 *
 *     range -> worker (local), rack, cluster, or straight to the sink (waiting)
 *     cluster -> racks -> workers -> sink
 *
 * A graph holds some free slots and the first ranges that could fill them, not the whole state. */
#include "model/schedulers/builtin.h"
#include "model/schedulers/parts/backlog.h"
#include "model/schedulers/parts/flow.h"
#include "model/schedulers/parts/host_set.h"
#include "model/schedulers/parts/nearness.h"
#include "model/schedulers/parts/ranges.h"

#include <math.h>

enum { RACK_COST, CORE_COST, WAIT_COST, UNIT, INTERVAL, WINDOW };

static const tarn_parameter parameters[] = {
    [RACK_COST] = {"rack_cost", TARN_PARAMETER_NUMBER, "1",
                   .help = "For each unit of data that crosses a rack's switch"},
    [CORE_COST] = {"core_cost", TARN_PARAMETER_NUMBER, "2",
                   .help = "For each unit of data that crosses the core"},
    [WAIT_COST] = {"wait_cost", TARN_PARAMETER_NUMBER, "0.5",
                   .help = "For each second that a range has waited", .min = 0.001},
    [UNIT] = {"unit", TARN_PARAMETER_BYTES, "1GB", .help = "The unit of data", .min = 1},
    [INTERVAL] = {"interval", TARN_PARAMETER_SECONDS, "100ms",
                  .help = "How often to solve again while slots stay free", .min = 0.001},
    [WINDOW] = {"window", TARN_PARAMETER_INTEGER, "256", .help = "Free slots in one graph",
                .min = 1, .max = 4096},
    {0},
};

/* The solver takes integers. Among equal costs the emptier worker wins, and running beats waiting.
 */
enum { COST_SCALE = 100 * 1000, MAX_COST = 10 * 1000 * 1000, FULL_WORKER_COST = 4 };
enum { SOLVE_FREED, SOLVE_ALL };

typedef struct {
    tarn_scan *scan;
    tn_backlog backlog;
    double since_s;
} job;

typedef struct {
    GQueue scans; /* job, oldest first */
    tn_host_set idle, freed;
    uint32_t *workers_in_rack;
    bool has_timer[SOLVE_ALL + 1];
} scheduler;

typedef struct {
    tarn_context *context;
    const tarn_host_id *workers;
    uint32_t n_workers, n_slots;
    tn_flow_graph *flow;
    tn_flow_node cluster;
    tn_flow_node *worker_nodes, *rack_nodes; /* by position in `workers` */
    GArray *ranges;                          /* tarn_range_id, in order */
} graph;

static uint32_t free_slots(const tarn_context *context, tarn_host_id worker) {
    uint32_t n = context->cluster->hosts[worker].slots - context->loads[worker].n_ranges;
    return (uint32_t)MIN(n, context->arguments[WINDOW].integer);
}

static uint32_t rack_of(const graph *self, uint32_t position) {
    return self->context->cluster->hosts[self->workers[position]].rack;
}

static uint32_t first_in_rack(const graph *self, uint32_t position) {
    uint32_t first = 0;
    while (rack_of(self, first) != rack_of(self, position))
        first++;
    return first;
}

static void add_worker(graph *self, uint32_t position) {
    const tarn_context *context = self->context;
    tarn_host_id worker = self->workers[position];
    uint32_t first = first_in_rack(self, position), n_free = free_slots(context, worker);
    if (first == position) {
        self->rack_nodes[first] = tn_flow_add_node(self->flow, 0);
        tn_flow_add_arc(self->flow, self->cluster, self->rack_nodes[first], self->n_slots, 0);
    }
    self->rack_nodes[position] = self->rack_nodes[first];
    tn_flow_node node = self->worker_nodes[position] = tn_flow_add_node(self->flow, 0);
    tn_flow_add_arc(self->flow, self->rack_nodes[position], node, n_free, 0);
    for (uint32_t i = 0; i < n_free; i++) {
        uint64_t busy = (uint64_t)context->loads[worker].n_ranges + i;
        tn_flow_add_arc(self->flow, node, TN_FLOW_SINK, 1,
                        (uint32_t)ceil(FULL_WORKER_COST * (double)busy /
                                       context->cluster->hosts[worker].slots));
    }
}

static void take_front(graph *self, tn_wait_list *list, uint32_t n) {
    n = tn_wait_list_gather(list, self->context, n);
    if (n > 0)
        g_array_append_vals(self->ranges, list->ids + list->first, n);
}

static int compare_ids(const void *a, const void *b) {
    tarn_range_id left = *(const tarn_range_id *)a, right = *(const tarn_range_id *)b;
    return (left > right) - (left < right);
}

/* Twice what could be used, so that the solver has a choice. */
static void gather_ranges(graph *self) {
    const scheduler *shared = self->context->state;
    uint32_t n_jobs = 0;
    for (GList *link = shared->scans.head; link && n_jobs < self->n_slots + 8; link = link->next) {
        job *waiting = link->data;
        if (waiting->scan->n_waiting == 0)
            continue;
        n_jobs++;
        take_front(self, &waiting->backlog.all, self->n_slots);
        for (uint32_t i = 0; i < self->n_workers; i++) {
            take_front(self, tn_wait_lists_find(waiting->backlog.by_host, self->workers[i]),
                       2 * free_slots(self->context, self->workers[i]));
            if (first_in_rack(self, i) == i)
                take_front(self, tn_wait_lists_find(waiting->backlog.by_rack, rack_of(self, i)),
                           self->n_slots);
        }
    }
    g_array_sort(self->ranges, compare_ids);
    tarn_range_id *ids = &g_array_index(self->ranges, tarn_range_id, 0);
    guint n_distinct = 0;
    for (guint i = 0; i < self->ranges->len; i++) {
        if (i == 0 || ids[i] != ids[i - 1])
            ids[n_distinct++] = ids[i];
    }
    self->ranges->len = n_distinct;
}

static double transfer_cost(const tarn_context *context, const tarn_range *range,
                            tn_nearness nearness) {
    if (nearness == TN_NEAR_HOST)
        return 0;
    double price = context->arguments[nearness == TN_NEAR_RACK ? RACK_COST : CORE_COST].number;
    return price * (double)range->bytes / context->arguments[UNIT].number;
}

static uint32_t scaled(double cost) {
    return (uint32_t)MIN(cost * COST_SCALE, MAX_COST);
}

/* Waiting starts at the cost of the range's best place, so that it never waits for nothing. */
static tn_flow_node add_range(graph *self, tarn_range_id id) {
    const tarn_context *context = self->context;
    const scheduler *shared = context->state;
    const tarn_scan *scan = context->scan(context, id);
    const tarn_range *range = tn_scan_range(scan, id);
    tn_flow_node node = tn_flow_add_node(self->flow, 1);
    double waited_s = context->now - ((const job *)scan->state)->since_s;
    tn_nearness best = tn_nearness_at_best(context, scan, range, shared->workers_in_rack);
    double waiting =
        transfer_cost(context, range, best) + context->arguments[WAIT_COST].number * waited_s;
    tn_flow_add_arc(self->flow, node, TN_FLOW_SINK, 1, scaled(waiting) + FULL_WORKER_COST + 2);

    bool all_serve = true;
    for (uint32_t i = 0; i < self->n_workers; i++)
        all_serve &= context->can_serve(context, scan->query, self->workers[i]);
    if (all_serve)
        tn_flow_add_arc(self->flow, node, self->cluster, 1,
                        scaled(transfer_cost(context, range, TN_NEAR_NOTHING)));
    for (uint32_t i = 0; i < self->n_workers; i++) {
        tn_nearness nearness = tn_nearness_to(context, range, self->workers[i]);
        uint32_t cost = scaled(transfer_cost(context, range, nearness));
        if (all_serve ? nearness == TN_NEAR_HOST
                      : context->can_serve(context, scan->query, self->workers[i]))
            tn_flow_add_arc(self->flow, node, self->worker_nodes[i], 1, cost);
        if (all_serve && nearness != TN_NEAR_NOTHING && first_in_rack(self, i) == i)
            tn_flow_add_arc(self->flow, node, self->rack_nodes[i], 1,
                            scaled(transfer_cost(context, range, TN_NEAR_RACK)));
    }
    return node;
}

static void assign_by_flow(graph *self, const tn_flow_node *range_nodes) {
    for (guint r = 0; r < self->ranges->len; r++) {
        tn_flow_node last = tn_flow_follow(self->flow, range_nodes[r]);
        for (uint32_t i = 0; i < self->n_workers; i++) {
            if (self->worker_nodes[i] == last)
                self->context->assign(self->context, g_array_index(self->ranges, tarn_range_id, r),
                                      self->workers[i]);
        }
    }
}

static void solve(tarn_context *context, const tarn_host_id *workers, uint32_t n_workers,
                  uint32_t n_slots) {
    g_autoptr(GArray) ranges = g_array_sized_new(false, false, sizeof(tarn_range_id), n_slots);
    graph self = {context, workers, n_workers, n_slots, .ranges = ranges};
    gather_ranges(&self);
    if (ranges->len == 0)
        return;
    g_autoptr(tn_flow_graph) flow = self.flow = tn_flow_new();
    g_autofree tn_flow_node *nodes = g_new0(tn_flow_node, 2 * n_workers + ranges->len);
    self.worker_nodes = nodes + ranges->len;
    self.rack_nodes = self.worker_nodes + n_workers;
    self.cluster = tn_flow_add_node(flow, 0);
    for (uint32_t i = 0; i < n_workers; i++)
        add_worker(&self, i);
    for (guint r = 0; r < ranges->len; r++)
        nodes[r] = add_range(&self, g_array_index(ranges, tarn_range_id, r));
    if (tn_flow_solve(flow))
        assign_by_flow(&self, nodes);
    else
        context->fail(context, "the flow solver failed");
}

static bool any_range_waits(const scheduler *shared) {
    for (GList *link = shared->scans.head; link; link = link->next) {
        if (((const job *)link->data)->scan->n_waiting > 0)
            return true;
    }
    return false;
}

static void solve_later(tarn_context *context, uint64_t which, double seconds) {
    scheduler *shared = context->state;
    if (!shared->has_timer[which])
        context->set_timer(context, seconds, which);
    shared->has_timer[which] = true;
}

static void solve_in_windows(tarn_context *context, tn_host_set *workers) {
    scheduler *shared = context->state;
    for (uint32_t left = workers->n; left > 0 && any_range_waits(shared);) {
        g_autoptr(GArray) window = g_array_new(false, false, sizeof(tarn_host_id));
        uint32_t n_slots = 0;
        for (; left > 0 && n_slots < context->arguments[WINDOW].integer; left--) {
            tarn_host_id worker = tn_host_set_draw(workers, context, left);
            if (!tn_worker_has_free_slot(context, worker)) {
                tn_host_set_put(workers, worker, false);
                continue;
            }
            g_array_append_val(window, worker);
            n_slots += free_slots(context, worker);
        }
        if (n_slots > 0)
            solve(context, &g_array_index(window, tarn_host_id, 0), window->len, n_slots);
    }
    if (shared->idle.n > 0 && any_range_waits(shared))
        solve_later(context, SOLVE_ALL, context->arguments[INTERVAL].number);
}

static void on_timer(tarn_context *context, uint64_t which) {
    scheduler *shared = context->state;
    shared->has_timer[which] = false;
    solve_in_windows(context, which == SOLVE_ALL ? &shared->idle : &shared->freed);
    shared->freed.n = 0;
}

/* The timer gathers the slots that come free at one instant. */
static void on_slot_free(tarn_context *context, tarn_host_id worker) {
    scheduler *shared = context->state;
    tn_host_set_put(&shared->idle, worker, true);
    tn_host_set_put(&shared->freed, worker, true);
    solve_later(context, SOLVE_FREED, 0);
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    scheduler *shared = context->state;
    if (!scan->state) {
        job *made = scan->state = g_new(job, 1);
        *made = (job){scan, tn_backlog_new(), context->now};
        g_queue_push_tail(&shared->scans, made);
    }
    tn_backlog_add(&((job *)scan->state)->backlog, context, ids, n);
    solve_in_windows(context, &shared->idle);
}

static void on_scan_end(tarn_context *context, tarn_scan *scan) {
    scheduler *shared = context->state;
    job *self = scan->state;
    if (!self)
        return;
    g_queue_remove(&shared->scans, self);
    tn_backlog_clear(&self->backlog);
    g_free(self);
}

static void on_worker_change(tarn_context *context, tarn_host_id worker) {
    scheduler *shared = context->state;
    tn_workers_in_racks_update(shared->workers_in_rack, context, worker);
}

static void on_start(tarn_context *context) {
    scheduler *shared = context->state = g_new0(scheduler, 1);
    shared->idle = tn_host_set_of_workers(context);
    shared->freed = tn_host_set_new(context);
    shared->workers_in_rack = tn_workers_in_racks(context);
}

static void on_stop(tarn_context *context) {
    scheduler *shared = context->state;
    tn_host_set_clear(&shared->idle);
    tn_host_set_clear(&shared->freed);
    g_free(shared->workers_in_rack);
    g_free(shared);
}

const tarn_scheduler tn_scheduler_min_cost_flow = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "min-cost-flow",
    .summary = "Quincy: match ranges to free slots at the least cost in transfer and waiting",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_ranges = on_ranges,
    .on_scan_end = on_scan_end,
    .on_slot_free = on_slot_free,
    .on_worker_change = on_worker_change,
    .on_timer = on_timer,
};
