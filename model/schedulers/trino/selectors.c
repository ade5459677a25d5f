/* Which node gets a split, under each of the four selectors. */
#include "model/schedulers/parts/nearness.h"
#include "model/schedulers/parts/ranges.h"
#include "model/schedulers/trino/trino.h"

#include <math.h>

enum { MAX_GAP_2021 = 5 * TN_TRINO_STANDARD_WEIGHT, TOPOLOGY_DEPTH = 2 };
static const double GROWTH = 2, SHRINKAGE = 1.5, SHRINK_AFTER_S = 1;

typedef struct {
    tarn_host_id ids[TN_MAX_CANDIDATES];
    uint32_t n;
} nodes;

static int64_t node_weight(const tarn_context *context, tarn_host_id node) {
    return ((const tn_trino *)context->state)->node_weights[node];
}

static bool is_under_node_limit(const tarn_context *context, tarn_host_id node) {
    return node_weight(context, node) <
           context->arguments[TN_TRINO_NODE_LIMIT].integer * TN_TRINO_STANDARD_WEIGHT;
}

static double allowance(const tarn_context *context, tn_trino_task *on) {
    double least = context->arguments[TN_TRINO_MIN_PENDING].number * TN_TRINO_STANDARD_WEIGHT;
    double most = context->arguments[TN_TRINO_MAX_PENDING].number * TN_TRINO_STANDARD_WEIGHT;
    if (context->arguments[TN_TRINO_SELECTOR].integer != TN_TRINO_UNIFORM)
        return least;
    if (on->was_full && on->queued == 0) {
        *on = (tn_trino_task){.allowance = MIN(on->allowance * GROWTH, most),
                              .adjusted_s = context->now};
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

static nodes random_nodes(tarn_context *context, const tn_trino_stage *self) {
    tarn_workers workers = context->workers(context, self->scan->query);
    nodes list = {0};
    while (list.n < MIN(workers.n, context->arguments[TN_TRINO_CANDIDATES].integer))
        add_distinct(&list, tn_random_worker(context, workers));
    return list;
}

static nodes preferred_nodes(tarn_context *context, const tn_trino_stage *self,
                             const tarn_range *range) {
    const tn_trino *shared = context->state;
    nodes list = {0};
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        if (tn_replica_has_worker(context, self->scan, &range->replicas[i]))
            add_distinct(&list, range->replicas[i].host);
    }
    if (list.n == 0 && shared->ring)
        list.n = tn_ring_owners(shared->ring, context, self->scan->query,
                                tn_ring_hash(range->path, range->offset), list.ids,
                                (uint32_t)context->arguments[TN_TRINO_CACHE_HOSTS].integer);
    return list;
}

/* The last of equals wins. */
static tarn_host_id lightest_under_node_limit(const tarn_context *context,
                                              const tn_trino_stage *self, const nodes *among) {
    bool by_stage = context->arguments[TN_TRINO_SELECTOR].integer == TN_TRINO_UNIFORM &&
                    context->arguments[TN_TRINO_POLICY].integer == TN_TRINO_BY_STAGE;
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

static tarn_host_id shortest_queue(const tarn_context *context, const tn_trino_stage *self,
                                   const nodes *among, double share) {
    tarn_host_id best = TARN_NO_HOST;
    for (uint32_t i = 0; i < among->n; i++) {
        tn_trino_task *on = &self->tasks[among->ids[i]];
        if ((double)on->queued >= ceil(allowance(context, on) * share / TN_TRINO_STANDARD_WEIGHT) *
                                      TN_TRINO_STANDARD_WEIGHT)
            on->was_full = true;
        else if (best == TARN_NO_HOST || on->queued < self->tasks[best].queued)
            best = among->ids[i];
    }
    return best;
}

static tarn_host_id select_among(const tarn_context *context, const tn_trino_stage *self,
                                 nodes among) {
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
static nodes nodes_within(tarn_context *context, const tn_trino_stage *self,
                          const tarn_range *range, tn_nearness limit) {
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
static tarn_host_id select_by_topology(tarn_context *context, const tn_trino_stage *self,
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

static tarn_placement select_node(tarn_context *context, const tn_trino_stage *self,
                                  tarn_range_id id) {
    const tarn_range *range = tn_scan_range(self->scan, id);
    int64_t selector = context->arguments[TN_TRINO_SELECTOR].integer;
    if (selector == TN_TRINO_TOPOLOGY)
        return (tarn_placement){id, .worker = select_by_topology(context, self, range)};
    nodes preferred = preferred_nodes(context, self, range);
    if (selector == TN_TRINO_UNIFORM && preferred.n > 0)
        return (tarn_placement){id, .worker = select_among(context, self, preferred)};
    tarn_placement placement = {id, .worker = TARN_NO_HOST};
    if (selector == TN_TRINO_SOFT_AFFINITY)
        placement.worker = first_under_node_limit(context, &preferred);
    if (placement.worker == TARN_NO_HOST) {
        placement.worker = select_among(context, self, random_nodes(context, self));
        placement.skips_cache = selector == TN_TRINO_SOFT_AFFINITY && preferred.n > 0;
    }
    return placement;
}

static void count(const tarn_context *context, tn_trino_stage *self, tarn_placement placement,
                  int sign) {
    if (placement.worker == TARN_NO_HOST)
        return;
    int weight = sign * tn_trino_split_of(context, placement.range)->weight;
    ((tn_trino *)context->state)->node_weights[placement.worker] += weight;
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

static void even_out(tarn_context *context, tn_trino_stage *self, tarn_placement *batch, size_t n) {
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

void tn_trino_plan_batch(tarn_context *context, tn_trino_stage *self, tarn_placement *batch,
                         size_t n) {
    bool any_local = false;
    for (size_t i = 0;
         i < n && context->arguments[TN_TRINO_SELECTOR].integer == TN_TRINO_UNIFORM_2021; i++) {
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
