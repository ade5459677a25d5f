/* A cost model in seconds, from a profile. `cpu` and `network` are the times that the mean worker
 * spends on a node, and `memory` is in bytes and weighs nothing. Assumes that rows are spread
 * evenly and that computing never overlaps sending, so it is too low under skew and too high
 * otherwise. */
#include "model/optimizer/optimizer.h"

#include <math.h>

/* Of nodes whose estimates have overflowed, so that sums stay finite. */
static const double MAX_SECONDS = 1e250;

static double bytes_of(const tn_node *node) {
    return node->rows * node->row_bytes;
}

static tn_cost exchange_cost(const tn_cost_settings *settings, const tn_node *node) {
    const tn_costs *costs = settings->costs;
    double n_workers = (double)settings->n_workers, bytes = bytes_of(node->children.items[0]);
    double received = node->exchange.kind == TN_EXCHANGE_SHUFFLE ? bytes / n_workers : bytes;
    double hash_s = node->children.items[0]->rows * (double)node->exchange.keys.n * costs->key_s;
    double send_s = (tn_node_is_broadcast(node) ? n_workers : 1) * bytes * costs->send_s;
    return (tn_cost){.cpu = hash_s + send_s + n_workers * received * costs->receive_s,
                     .network = received * (1 - 1 / n_workers) / settings->link_rate};
}

static tn_cost join_cost(const tn_cost_settings *settings, const tn_node *node) {
    const tn_costs *costs = settings->costs;
    const tn_node *probe = node->children.items[0], *build = node->children.items[1];
    double n_workers = (double)settings->n_workers;
    double copies = node->join.distribution == TN_JOIN_BROADCAST ? n_workers : 1;
    tn_cost cost = {.cpu = (copies * bytes_of(build) + bytes_of(node)) * costs->copy_s,
                    .memory = copies * (bytes_of(build) + build->rows * costs->entry_bytes)};
    if (tn_join_count_hashed_keys(&node->join) == 0) {
        size_t n_tests = node->join.conditions.n + (node->join.test != NULL);
        double test_s = (double)n_tests * costs->expression_s;
        cost.cpu += probe->rows * build->rows * (costs->pair_s + test_s);
        return cost;
    }
    double lookup_s = (double)MAX(node->join.keys.n, 1) * costs->key_s +
                      costs->miss_s * tn_costs_doublings(costs, build->rows * copies / n_workers,
                                                         build->row_bytes);
    cost.cpu += copies * build->rows * (costs->build_s + lookup_s) +
                probe->rows * (costs->probe_s + lookup_s);
    return cost;
}

static tn_cost aggregate_cost(const tn_cost_settings *settings, const tn_node *node) {
    const tn_costs *costs = settings->costs;
    size_t n_keys = node->aggregate.keys.n;
    double row_s = (double)node->aggregate.columns.n * costs->accumulate_s;
    if (n_keys > 0)
        row_s += costs->group_s + (double)n_keys * costs->key_s +
                 costs->miss_s * tn_costs_doublings(costs, node->rows / (double)settings->n_workers,
                                                    node->row_bytes);
    return (tn_cost){.cpu = node->children.items[0]->rows * row_s + node->rows * costs->new_group_s,
                     .memory = bytes_of(node) + node->rows * costs->entry_bytes};
}

static tn_cost sort_cost(const tn_costs *costs, const tn_node *node) {
    double steps = node->children.items[0]->rows + node->rows * log2(MAX(node->rows, 1));
    return (tn_cost){.cpu = steps * costs->compare_s + bytes_of(node) * costs->copy_s,
                     .memory = bytes_of(node)};
}

/* With `cpu` summed over all workers. */
static tn_cost total_cost(const tn_cost_settings *settings, const tn_node *node) {
    const tn_costs *costs = settings->costs;
    switch (node->kind) {
    case TN_NODE_SCAN:
        return (tn_cost){.cpu = bytes_of(node) * costs->fast_codec_s +
                                node->rows * (double)node->scan.columns.n *
                                    (costs->decode_s + costs->keep_s)};
    case TN_NODE_PROJECT:
        return (tn_cost){.cpu = node->rows * (double)node->project.columns.n * costs->expression_s};
    case TN_NODE_EXCHANGE:
        return exchange_cost(settings, node);
    case TN_NODE_JOIN:
        return join_cost(settings, node);
    case TN_NODE_AGGREGATE:
        return aggregate_cost(settings, node);
    case TN_NODE_SORT:
    case TN_NODE_WINDOW:
        return sort_cost(costs, node);
    case TN_NODE_WITH: {
        double bytes = bytes_of(node->children.items[0]);
        return (tn_cost){.cpu = bytes * costs->copy_s, .memory = bytes};
    }
    default:
        return (tn_cost){0};
    }
}

static tn_cost node_cost(const tn_cost_settings *settings, const tn_node *node) {
    tn_cost cost = total_cost(settings, node);
    cost.cpu /= (double)settings->n_workers * settings->cores;
    return cost;
}

static double weigh(tn_cost cost) {
    return fmin(cost.cpu + cost.network, MAX_SECONDS);
}

static bool allows_broadcast(const tn_cost_settings *settings, G_GNUC_UNUSED const tn_node *probe,
                             const tn_node *build) {
    return settings->memory_limit_bytes == 0 || bytes_of(build) <= settings->memory_limit_bytes;
}

const tn_cost_model tn_cost_model_seconds = {
    .node_cost = node_cost,
    .weigh = weigh,
    .allows_broadcast = allows_broadcast,
};

void tn_optimizer_price_in_seconds(tn_optimizer_options *options, const tn_costs *costs,
                                   const tn_cluster *cluster) {
    tn_cost_settings settings = {.costs = costs, .memory_limit_bytes = INFINITY};
    for (uint32_t i = 0; i < cluster->n_workers; i++) {
        const tn_host *host = tn_cluster_worker(cluster, i);
        settings.cores += host->cores * host->core_speed / cluster->n_workers;
        settings.link_rate +=
            (isinf(host->nic_rate) ? costs->link_rate : host->nic_rate) / cluster->n_workers;
        settings.memory_limit_bytes = MIN(settings.memory_limit_bytes, host->memory_bytes);
    }
    options->cost_model = &tn_cost_model_seconds;
    options->cost_settings = settings;
}
