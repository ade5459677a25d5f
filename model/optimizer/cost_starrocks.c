/* StarRocks 3.3's cost model, in bytes. Sources: CostModel, HashJoinCostModel, EnforceAndCostTask
 * and the defaults of SessionVariable. */
#include "model/estimators/estimate.h"
#include "model/optimizer/cost.h"
#include "model/plan/tree.h"

#include <float.h>
#include <math.h>

static const double MAX_COST = DBL_MAX / 1e50;
static const double PARTIAL_AGGREGATE_FACTOR = 0.1;
static const double OVERSIZED_BROADCAST_PENALTY = 1000;
static const double NESTED_LOOP_PENALTY = 2, NESTED_LOOP_MEMORY_FACTOR = 200;
static const double CROSS_JOIN_PENALTY = 1e6;
static const double CACHED_BUILD_ROWS = 1e5; /* beyond which probes start to miss the cache */
static const double BROADCAST_PROBE_FACTOR = 10;
static const double DEFAULT_MEMORY_LIMIT_BYTES = 2.0 * 1024 * 1024 * 1024;
static const double DEFAULT_BROADCAST_ROW_LIMIT = 15e6;
static const double DEFAULT_CTE_REUSE_RATE = 1.15;

static double or_default(double setting, double fallback) {
    return setting != 0 ? setting : fallback;
}

static double output_size(const tn_node *node) {
    return node->rows * node->row_bytes;
}

static double compute_size(const tn_node *node) {
    return tn_estimate_compute_size(node->estimate);
}

static tn_cost scan_cost(const tn_node *node) {
    double size = compute_size(node);
    switch (node->scan.table->kind) {
    case TN_TABLE_NATIVE:
        return (tn_cost){.cpu = size};
    case TN_TABLE_HIVE:
        return (tn_cost){size, size, size};
    default:
        return (tn_cost){0};
    }
}

static tn_cost exchange_cost(const tn_cost_settings *settings, const tn_node *node) {
    const tn_node *child = node->children.items[0];
    double size = output_size(child);
    if (node->exchange.kind == TN_EXCHANGE_BROADCAST) {
        double sent = size * (double)settings->n_workers;
        bool is_oversized =
            size > or_default(settings->memory_limit_bytes, DEFAULT_MEMORY_LIMIT_BYTES);
        double penalty = is_oversized ? OVERSIZED_BROADCAST_PENALTY : 1;
        return (tn_cost){sent * penalty, sent * penalty, MAX(sent, 1) * penalty};
    }
    bool is_reduced =
        node->exchange.kind == TN_EXCHANGE_SHUFFLE && tn_node_is_partial_aggregate(child);
    double factor = is_reduced ? PARTIAL_AGGREGATE_FACTOR : 1;
    return (tn_cost){.cpu = factor * size, .network = factor * MAX(size, 1)};
}

static tn_cost hash_join_cost(const tn_cost_settings *settings, const tn_node *node) {
    const tn_node *build = node->children.items[1];
    double probe_size = output_size(node->children.items[0]), build_size = output_size(build);
    double misses = build->rows > CACHED_BUILD_ROWS ? log(build->rows / CACHED_BUILD_ROWS) : 0;
    if (node->join.distribution == TN_JOIN_BROADCAST)
        return (tn_cost){.cpu = build_size + probe_size * CLAMP(misses, 1, 12) + compute_size(node),
                         .memory = build_size * (double)settings->n_workers};
    double parallelism = (double)MAX(settings->n_workers, settings->threads);
    misses = misses > 1 ? misses - log2(2 * parallelism) : misses;
    return (tn_cost){.cpu = build_size / parallelism + probe_size * CLAMP(misses, 1, 3) +
                            compute_size(node),
                     .memory = build_size};
}

/* A side without columns counts a byte a row, or the loop over it would be free. */
static tn_cost nested_loop_cost(const tn_node *node) {
    const tn_node *probe = node->children.items[0], *build = node->children.items[1];
    double probe_size = MAX(output_size(probe), probe->rows);
    double build_size = MAX(output_size(build), build->rows);
    tn_cost cost = {.cpu = NESTED_LOOP_PENALTY * probe_size * build_size,
                    .memory = NESTED_LOOP_MEMORY_FACTOR * build_size};
    if (node->join.kind == TN_JOIN_INNER) {
        cost.cpu *= node->join.conditions.n == 0 ? CROSS_JOIN_PENALTY : 1;
        return cost;
    }
    if (tn_join_drains_build(node->join.kind) && node->join.kind != TN_JOIN_FULL) {
        cost.cpu = build_size > 10 * probe_size ? 2 * cost.cpu : cost.cpu + 2;
        cost.memory += build_size;
    }
    cost.cpu += probe_size;
    return cost;
}

static tn_cost with_cost(const tn_cost_settings *settings, const tn_node *node) {
    double size = output_size(node->children.items[0]);
    size_t n_readers = tn_node_count_cte_scans(node->children.items[1], node->with.id);
    double rate = or_default(settings->cte_reuse_rate, DEFAULT_CTE_REUSE_RATE);
    return (tn_cost){.cpu = 0.5 * size * (double)n_readers, .memory = size * (1 + rate)};
}

static tn_cost node_cost(const tn_cost_settings *settings, const tn_node *node) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        return scan_cost(node);
    case TN_NODE_PROJECT:
    case TN_NODE_WINDOW:
        return (tn_cost){.cpu = compute_size(node)};
    case TN_NODE_SORT: {
        double input = compute_size(node->children.items[0]);
        return (tn_cost){input, compute_size(node), input};
    }
    case TN_NODE_AGGREGATE: {
        double factor = tn_node_is_partial_aggregate(node) ? PARTIAL_AGGREGATE_FACTOR : 1;
        return (tn_cost){.cpu = factor * compute_size(node->children.items[0]),
                         .memory = factor * compute_size(node)};
    }
    case TN_NODE_EXCHANGE:
        return exchange_cost(settings, node);
    case TN_NODE_JOIN:
        return tn_join_count_hashed_keys(&node->join) > 0 ? hash_join_cost(settings, node)
                                                          : nested_loop_cost(node);
    case TN_NODE_WITH:
        return with_cost(settings, node);
    default:
        return (tn_cost){0};
    }
}

static double weigh(tn_cost cost) {
    double weight = 0.5 * cost.cpu + 2 * cost.memory + 1.5 * cost.network;
    return weight < MAX_COST ? weight : MAX_COST;
}

static bool allows_broadcast(const tn_cost_settings *settings, const tn_node *probe,
                             const tn_node *build) {
    return build->rows <= or_default(settings->broadcast_row_limit, DEFAULT_BROADCAST_ROW_LIMIT) ||
           output_size(probe) >=
               output_size(build) * (double)settings->n_workers * BROADCAST_PROBE_FACTOR;
}

const tn_cost_model tn_cost_model_starrocks = {
    .node_cost = node_cost,
    .weigh = weigh,
    .allows_broadcast = allows_broadcast,
};
