/* model/schedulers/trino.c: Trino's node selectors, and Presto's soft affinity. Splits are placed
 * in batches against live queues, and wait at the coordinator when no candidate has room. Sources:
 * UniformNodeSelector.java, TopologyAwareNodeSelector.java and NodeSchedulerConfig.java in Trino;
 * SimpleNodeSelector.java in Presto. */
#include "model/schedulers/builtin.h"
#include "model/schedulers/parts/backlog.h"
#include "model/schedulers/parts/ranges.h"
#include "model/schedulers/parts/ring.h"

#include <math.h>

enum {
    SELECTOR,
    POLICY,
    NODE_LIMIT,
    MIN_PENDING,
    MAX_PENDING,
    CANDIDATES,
    CACHE_HOSTS,
    SPLIT,
    BATCH
};
enum { UNIFORM, UNIFORM_2021, TOPOLOGY, SOFT_AFFINITY };
enum { BY_STAGE, BY_NODE };

static const tarn_parameter parameters[] = {
    [SELECTOR] = {"selector", TARN_PARAMETER_CHOICE, "uniform", .help = "Which node selector",
                  .choices = (const char *const[]){"uniform", "uniform-2021", "topology",
                                                   "soft-affinity", NULL}},
    [POLICY] = {"policy", TARN_PARAMETER_CHOICE, "stage",
                .help = "Compare nodes by this scan's queue, or by all of their splits",
                .choices = (const char *const[]){"stage", "node", NULL}},
    [NODE_LIMIT] = {"node_limit", TARN_PARAMETER_INTEGER, "100",
                    .help = "Standard splits that a node may hold", .min = 1},
    [MIN_PENDING] = {"min_pending", TARN_PARAMETER_INTEGER, "10",
                     .help = "Splits that a scan may still queue on a node at that limit",
                     .min = 1},
    [MAX_PENDING] = {"max_pending", TARN_PARAMETER_INTEGER, "2000",
                     .help = "What that allowance can grow to while the queue runs dry", .min = 1},
    [CANDIDATES] = {"candidates", TARN_PARAMETER_INTEGER, "10",
                    .help = "Random nodes for a split with no preferred host", .min = 1,
                    .max = TN_MAX_CANDIDATES},
    [CACHE_HOSTS] = {"cache_hosts", TARN_PARAMETER_INTEGER, "2",
                     .help = "Hashed hosts that a remote split prefers, if workers have caches",
                     .max = TN_MAX_CANDIDATES},
    [SPLIT] = {"standard_split", TARN_PARAMETER_BYTES, "64MiB",
               .help = "A smaller split weighs a fraction of one, and at least 0.05", .min = 1},
    [BATCH] = {"batch", TARN_PARAMETER_INTEGER, "1000",
               .help = "Splits that must all be placed before more are taken", .min = 1},
    {0},
};

/* Weights are in hundredths of a standard split. */
enum { STANDARD_WEIGHT = 100, MIN_WEIGHT = 5, MAX_GAP_2021 = 5 * STANDARD_WEIGHT };
enum { CACHE_RING_POINTS = 256, TOPOLOGY_DEPTH = 2 };
static const double GROWTH = 2, SHRINKAGE = 1.5, SHRINK_AFTER_S = 1;

/* One scan on one node. */
typedef struct {
    int64_t queued;
    double allowance; /* in weight; 0 until it is first needed */
    double adjusted_s;
    bool was_full;
} task;

typedef struct {
    tarn_scan *scan;
    tn_wait_list pending, later;
    task *tasks; /* by host */
    bool will_retry;
} stage;

typedef struct {
    uint8_t weight;
    bool is_queued;
} split;

typedef struct {
    int64_t *node_weights; /* by host */
    GArray *splits;        /* by range id */
    tn_ring *ring;         /* NULL without cache affinity */
} scheduler;

typedef struct {
    tarn_host_id ids[TN_MAX_CANDIDATES];
    uint32_t n;
} nodes;

static split *split_of(const tarn_context *context, tarn_range_id id) {
    return &g_array_index(((const scheduler *)context->state)->splits, split, id);
}

static int64_t node_weight(const tarn_context *context, tarn_host_id node) {
    return ((const scheduler *)context->state)->node_weights[node];
}

static bool is_under_node_limit(const tarn_context *context, tarn_host_id node) {
    return node_weight(context, node) < context->arguments[NODE_LIMIT].integer * STANDARD_WEIGHT;
}

static double allowance(const tarn_context *context, task *on) {
    double least = context->arguments[MIN_PENDING].number * STANDARD_WEIGHT;
    double most = context->arguments[MAX_PENDING].number * STANDARD_WEIGHT;
    if (context->arguments[SELECTOR].integer != UNIFORM)
        return least;
    if (on->was_full && on->queued == 0) {
        *on = (task){.allowance = MIN(on->allowance * GROWTH, most), .adjusted_s = context->now};
    } else if (context->now - on->adjusted_s >= SHRINK_AFTER_S) {
        on->allowance /= SHRINKAGE;
        on->adjusted_s = context->now;
    }
    return on->allowance = MAX(on->allowance, least);
}

static void add_distinct(nodes *list, tarn_host_id node) {
    bool is_new = list->n < TN_MAX_CANDIDATES;
    for (uint32_t i = 0; i < list->n; i++)
        is_new &= list->ids[i] != node;
    if (is_new)
        list->ids[list->n++] = node;
}

static nodes random_nodes(tarn_context *context, const stage *self) {
    tarn_workers workers = context->workers(context, self->scan->query);
    nodes list = {0};
    while (list.n < MIN(workers.n, context->arguments[CANDIDATES].integer))
        add_distinct(&list, tn_random_worker(context, workers));
    return list;
}

static nodes preferred_nodes(tarn_context *context, const stage *self, const tarn_range *range) {
    const scheduler *shared = context->state;
    nodes list = {0};
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        if (tn_replica_has_worker(context, self->scan, &range->replicas[i]))
            add_distinct(&list, range->replicas[i].host);
    }
    if (list.n == 0 && shared->ring)
        list.n = tn_ring_owners(shared->ring, context, self->scan->query,
                                tn_ring_hash(range->path, range->offset), list.ids,
                                (uint32_t)context->arguments[CACHE_HOSTS].integer);
    return list;
}

/* The last of equals wins. */
static tarn_host_id lightest_under_node_limit(const tarn_context *context, const stage *self,
                                              const nodes *among) {
    bool by_stage = context->arguments[SELECTOR].integer == UNIFORM &&
                    context->arguments[POLICY].integer == BY_STAGE;
    tarn_host_id best = TARN_NO_HOST;
    int64_t least = INT64_MAX;
    for (uint32_t i = 0; i < among->n; i++) {
        tarn_host_id node = among->ids[i];
        int64_t weight = by_stage ? self->tasks[node].queued : node_weight(context, node);
        if (is_under_node_limit(context, node) && weight <= least) {
            best = node;
            least = weight;
        }
    }
    return best;
}

static tarn_host_id shortest_queue(const tarn_context *context, const stage *self,
                                   const nodes *among, double share) {
    tarn_host_id best = TARN_NO_HOST;
    for (uint32_t i = 0; i < among->n; i++) {
        task *on = &self->tasks[among->ids[i]];
        if ((double)on->queued >=
            ceil(allowance(context, on) * share / STANDARD_WEIGHT) * STANDARD_WEIGHT)
            on->was_full = true;
        else if (best == TARN_NO_HOST || on->queued < self->tasks[best].queued)
            best = among->ids[i];
    }
    return best;
}

static tarn_host_id select_among(const tarn_context *context, const stage *self, nodes among) {
    tarn_host_id node = lightest_under_node_limit(context, self, &among);
    return node != TARN_NO_HOST ? node : shortest_queue(context, self, &among, 1);
}

static tarn_host_id first_under_node_limit(const tarn_context *context, const nodes *among) {
    for (uint32_t i = 0; i < among->n; i++) {
        if (is_under_node_limit(context, among->ids[i]))
            return among->ids[i];
    }
    return TARN_NO_HOST;
}

/* In random order, the first workers that are this near. */
static nodes nodes_within(tarn_context *context, const stage *self, const tarn_range *range,
                          tn_nearness limit) {
    nodes list = limit == TN_NEAR_HOST ? preferred_nodes(context, self, range) : (nodes){0};
    tarn_workers workers = context->workers(context, self->scan->query);
    uint64_t first = context->random(context, workers.n);
    for (uint32_t i = 0; limit != TN_NEAR_HOST && i < workers.n && list.n < TN_MAX_CANDIDATES;
         i++) {
        tarn_host_id node = workers.ids[(first + i) % workers.n];
        if (tn_nearness_to(context, range, node) <= limit)
            list.ids[list.n++] = node;
    }
    for (uint32_t i = 0; i < list.n; i++)
        tn_draw_into(context, list.ids, i, list.n);
    return list;
}

/* The wider the level, the less of a queue it may fill: the rest is kept for nearer splits. */
static tarn_host_id select_by_topology(tarn_context *context, const stage *self,
                                       const tarn_range *range) {
    tarn_host_id node = TARN_NO_HOST;
    for (int level = TOPOLOGY_DEPTH; level >= 0 && node == TARN_NO_HOST; level--) {
        nodes among = nodes_within(context, self, range, (tn_nearness)(TOPOLOGY_DEPTH - level));
        double share = range->n_replicas ? (1 + (double)level / TOPOLOGY_DEPTH) / 2 : 1;
        node = first_under_node_limit(context, &among);
        if (node == TARN_NO_HOST)
            node = shortest_queue(context, self, &among, share);
    }
    return node;
}

static tarn_placement select_node(tarn_context *context, const stage *self, tarn_range_id id) {
    const tarn_range *range = tn_scan_range(self->scan, id);
    int64_t selector = context->arguments[SELECTOR].integer;
    if (selector == TOPOLOGY)
        return (tarn_placement){id, .worker = select_by_topology(context, self, range)};
    nodes preferred = preferred_nodes(context, self, range);
    if (selector == UNIFORM && preferred.n > 0)
        return (tarn_placement){id, .worker = select_among(context, self, preferred)};
    tarn_placement placement = {id, .worker = TARN_NO_HOST};
    if (selector == SOFT_AFFINITY)
        placement.worker = first_under_node_limit(context, &preferred);
    if (placement.worker == TARN_NO_HOST) {
        placement.worker = select_among(context, self, random_nodes(context, self));
        placement.skips_cache = selector == SOFT_AFFINITY && preferred.n > 0;
    }
    return placement;
}

static void count(const tarn_context *context, stage *self, tarn_placement placement, int sign) {
    if (placement.worker == TARN_NO_HOST)
        return;
    int weight = sign * split_of(context, placement.range)->weight;
    ((scheduler *)context->state)->node_weights[placement.worker] += weight;
    self->tasks[placement.worker].queued += weight;
}

/* One of the node's splits in this batch, and one that is not local to it if it has any. */
static tarn_placement *split_to_move(const tarn_context *context, tarn_placement *batch, size_t n,
                                     tarn_host_id node) {
    tarn_placement *found = NULL;
    for (size_t i = 0; i < n; i++) {
        if (batch[i].worker != node)
            continue;
        if (!tn_replica_on(context, context->range(context, batch[i].range), node))
            return &batch[i];
        found = found ? found : &batch[i];
    }
    return found;
}

static void even_out(tarn_context *context, stage *self, tarn_placement *batch, size_t n) {
    tarn_workers workers = context->workers(context, self->scan->query);
    for (;;) {
        tarn_host_id fullest = TARN_NO_HOST, emptiest = workers.ids[0];
        for (size_t i = 0; i < n; i++) {
            tarn_host_id node = batch[i].worker;
            if (node != TARN_NO_HOST &&
                (fullest == TARN_NO_HOST ||
                 node_weight(context, node) > node_weight(context, fullest)))
                fullest = node;
        }
        for (uint32_t i = 0; i < workers.n; i++) {
            if (node_weight(context, workers.ids[i]) < node_weight(context, emptiest))
                emptiest = workers.ids[i];
        }
        if (node_weight(context, fullest) - node_weight(context, emptiest) <= MAX_GAP_2021)
            return;
        tarn_placement *moved = split_to_move(context, batch, n, fullest);
        count(context, self, *moved, -1);
        moved->worker = emptiest;
        count(context, self, *moved, 1);
    }
}

static void plan_batch(tarn_context *context, stage *self, tarn_placement *batch, size_t n) {
    bool any_local = false;
    for (size_t i = 0; i < n && context->arguments[SELECTOR].integer == UNIFORM_2021; i++) {
        nodes local = preferred_nodes(context, self, tn_scan_range(self->scan, batch[i].range));
        batch[i].worker = lightest_under_node_limit(context, self, &local);
        any_local |= batch[i].worker != TARN_NO_HOST;
        count(context, self, batch[i], 1);
    }
    for (size_t i = 0; i < n; i++) {
        if (batch[i].worker != TARN_NO_HOST)
            continue;
        batch[i] = select_node(context, self, batch[i].range);
        count(context, self, batch[i], 1);
    }
    if (any_local)
        even_out(context, self, batch, n);
}

/* Those that find no room stay pending. */
static void place_pending(tarn_context *context, stage *self) {
    size_t n = self->pending.end;
    g_autofree tarn_placement *batch = g_new(tarn_placement, n);
    for (size_t i = 0; i < n; i++)
        batch[i] = (tarn_placement){self->pending.ids[i], .worker = TARN_NO_HOST};
    plan_batch(context, self, batch, n);
    self->pending.end = 0;
    for (size_t i = 0; i < n; i++) {
        split_of(context, batch[i].range)->is_queued = batch[i].worker != TARN_NO_HOST;
        if (batch[i].worker == TARN_NO_HOST)
            tn_wait_list_add(&self->pending, batch[i].range);
        else
            context->place(context, batch[i]);
    }
}

static void place_batches(tarn_context *context, stage *self) {
    if (context->workers(context, self->scan->query).n == 0)
        return;
    place_pending(context, self);
    while (self->pending.end == 0 && self->later.first < self->later.end) {
        while (self->later.first < self->later.end &&
               self->pending.end < context->arguments[BATCH].integer)
            tn_wait_list_add(&self->pending, self->later.ids[self->later.first++]);
        place_pending(context, self);
    }
}

static uint8_t weigh(const tarn_context *context, const tarn_range *range) {
    if (context->arguments[SELECTOR].integer == UNIFORM_2021 ||
        context->arguments[SELECTOR].integer == TOPOLOGY)
        return STANDARD_WEIGHT;
    double weight = ceil(STANDARD_WEIGHT * (double)range->bytes / context->arguments[SPLIT].number);
    return (uint8_t)CLAMP(weight, MIN_WEIGHT, STANDARD_WEIGHT);
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    scheduler *shared = context->state;
    stage *self = scan->state;
    if (!self) {
        self = scan->state = g_new(stage, 1);
        *self = (stage){scan, .tasks = g_new0(task, context->cluster->n_hosts)};
        g_array_set_size(shared->splits, scan->first + scan->n_ranges);
    }
    for (size_t i = 0; i < n; i++) {
        *split_of(context, ids[i]) = (split){.weight = weigh(context, tn_scan_range(scan, ids[i]))};
        tn_wait_list_add(&self->later, ids[i]);
    }
    place_batches(context, self);
}

/* A blocked scan tries again once one of its queues is down to half its allowance. */
static void leave_queue(tarn_context *context, tarn_range_id id, tarn_host_id node) {
    const tarn_scan *scan = context->scan(context, id);
    split *left = split_of(context, id);
    if (!scan || !left->is_queued)
        return;
    stage *self = scan->state;
    left->is_queued = false;
    task *on = &self->tasks[node];
    on->queued -= left->weight;
    double low = MAX(on->allowance, context->arguments[MIN_PENDING].number * STANDARD_WEIGHT) / 2;
    if (self->pending.end > 0 && (double)on->queued < low && !self->will_retry) {
        self->will_retry = true;
        context->set_timer(context, 0, scan->first);
    }
}

static void on_range_end(tarn_context *context, const tarn_report *report) {
    scheduler *shared = context->state;
    shared->node_weights[report->worker] -= split_of(context, report->range)->weight;
    leave_queue(context, report->range, report->worker);
}

static void on_timer(tarn_context *context, uint64_t first_range) {
    const tarn_scan *scan = context->scan(context, (tarn_range_id)first_range);
    if (!scan)
        return;
    stage *self = scan->state;
    self->will_retry = false;
    place_batches(context, self);
}

static void on_scan_end(tarn_context *context, tarn_scan *scan) {
    (void)context;
    stage *self = scan->state;
    if (!self)
        return;
    tn_wait_list_clear(&self->pending);
    tn_wait_list_clear(&self->later);
    g_free(self->tasks);
    g_free(self);
}

static void on_start(tarn_context *context) {
    const tarn_cluster *cluster = context->cluster;
    scheduler *shared = context->state = g_new0(scheduler, 1);
    shared->node_weights = g_new0(int64_t, cluster->n_hosts);
    shared->splits = g_array_new(false, true, sizeof(split));
    for (tarn_host_id host = 0; host < cluster->n_hosts && !shared->ring; host++) {
        if (cluster->hosts[host].cache_bytes > 0)
            shared->ring = tn_ring_new(cluster, CACHE_RING_POINTS, TN_RING_PORT);
    }
}

static void on_stop(tarn_context *context) {
    scheduler *shared = context->state;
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
