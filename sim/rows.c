#include "sim/rows.h"

#include "model/catalog/statistics.h"
#include "model/plan/kinds.h"

#include <math.h>

/* Of a predicate whose estimate is hidden by the limit on the same scan. */
static const double HIDDEN_SELECTIVITY = 0.1;

double tn_rows_in_files(const tn_node *scan) {
    const tn_file_selection *selection = &scan->scan.files;
    double rows = 0;
    bool known = scan->scan.table->source != NULL;
    for (size_t i = 0; i < selection->files.n; i++) {
        known &= selection->files.items[i].rows >= 0;
        rows += (double)selection->files.items[i].rows;
    }
    if (known)
        return rows;
    const tn_table_statistics *statistics = scan->scan.table->statistics;
    double selected = selection->n_partitions ? (double)selection->n_selected_partitions /
                                                    (double)selection->n_partitions
                                              : 1;
    return MAX(statistics ? statistics->rows * selected : 0, scan->rows);
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 1;
}

static double limited_rows(const tn_node *node) {
    return node->limit == TN_NO_LIMIT ? node->rows : MIN(node->rows, (double)node->limit);
}

/* An estimate that equals the limit says only that there would have been more. */
static double rows_before_limit(const tn_node *node) {
    if (node->limit == TN_NO_LIMIT || node->rows != (double)node->limit)
        return node->rows;
    if (node->kind == TN_NODE_SCAN)
        return MAX(node->rows,
                   tn_rows_in_files(node) * (node->predicate.n ? HIDDEN_SELECTIVITY : 1));
    return node->children.n ? MAX(node->rows, limited_rows(node->children.items[0])) : node->rows;
}

static bool streams_child(const tn_node *node, size_t child) {
    switch (node->kind) {
    case TN_NODE_JOIN:
        return child == 0;
    case TN_NODE_WITH:
        return child == 1;
    default:
        return !tn_node_traits_of(node)->stores_input;
    }
}

/* For each node, the fraction of its rows that is made before a limit above it is reached. */
static double *fractions_needed(tn_arena *arena, const tn_plan *plan) {
    double *needed = TN_NEW_ARRAY(arena, double, plan->nodes.n);
    needed[plan->root->id] = 1;
    for (size_t i = plan->nodes.n; i-- > 0;) {
        const tn_node *node = plan->nodes.items[i];
        double skipped = node->kind == TN_NODE_LIMIT ? (double)node->offset : 0;
        double own = MIN(1, ratio(limited_rows(node) + skipped, rows_before_limit(node)));
        for (size_t c = 0; c < node->children.n; c++)
            needed[node->children.items[c]->id] = streams_child(node, c) ? needed[i] * own : 1;
    }
    return needed;
}

/* Assumes that a runtime filter drops just the probe rows that the join would have dropped. */
static double filter_selectivity(const tn_node *join) {
    return MIN(1, ratio(join->rows, join->children.items[0]->rows));
}

/* For each node, the fraction of its estimate that runtime filters from above leave. */
static double *fractions_unfiltered(tn_arena *arena, const tn_plan *plan) {
    double *left = TN_NEW_ARRAY(arena, double, plan->nodes.n);
    uint32_t *last_scan = TN_NEW_ARRAY(arena, uint32_t, plan->nodes.n); /* by join; id plus one */
    for (uint32_t i = 0; i < plan->nodes.n; i++) {
        const tn_node *node = plan->nodes.items[i];
        double product = 1, rows = 0, rows_left = 0;
        for (size_t c = 0; c < node->children.n; c++) {
            const tn_node *child = node->children.items[c];
            product *= left[child->id];
            rows += child->rows;
            rows_left += child->rows * left[child->id];
        }
        left[i] = node->kind == TN_NODE_SET ? ratio(rows_left, rows) : product;
        for (size_t f = 0; node->kind == TN_NODE_SCAN && f < node->scan.runtime_filters.n; f++) {
            const tn_node *join = node->scan.runtime_filters.items[f].join;
            if (join->id < i) /* a lower join's filter on a build, whose effect is not estimated */
                continue;
            if (last_scan[join->id] != i + 1)
                left[i] *= filter_selectivity(join);
            last_scan[join->id] = i + 1;
        }
        if (last_scan[i])
            left[i] = MIN(1, ratio(left[i], filter_selectivity(node)));
    }
    return left;
}

static void take_estimates(tn_arena *arena, const tn_plan *plan, tn_node_rows *nodes) {
    const double *needed = fractions_needed(arena, plan), *left = fractions_unfiltered(arena, plan);
    for (size_t i = 0; i < plan->nodes.n; i++) {
        const tn_node *node = plan->nodes.items[i];
        nodes[i] = (tn_node_rows){.rows = limited_rows(node) * needed[i] * left[i],
                                  .row_bytes = node->row_bytes,
                                  .unstopped_rows = rows_before_limit(node) * left[i]};
    }
}

static void take_profile(const tn_job_query *query, tn_node_rows *nodes) {
    for (size_t i = 0; i < query->plan->nodes.n; i++) {
        const tn_node_work *work = &query->profile->nodes[i];
        nodes[i].rows = (double)work->rows;
        nodes[i].row_bytes = work->rows && work->bytes ? (double)work->bytes / (double)work->rows
                                                       : query->plan->nodes.items[i]->row_bytes;
    }
}

/* The groups that workers see between them. Assumes that groups are of one size and that a group's
 * rows go to workers independently, so it is too high where files are sorted by the keys. */
static double partial_groups(double groups, double rows, double n_workers) {
    if (groups <= 0 || rows <= groups)
        return groups;
    return n_workers * groups * (1 - pow(1 - 1 / n_workers, rows / groups));
}

/* A partial phase emits more as workers are added, and so does all that streams from it. */
static void spread_over_workers(tn_arena *arena, const tn_plan *plan, uint32_t n_workers,
                                tn_node_rows *nodes) {
    double *growth = TN_NEW_ARRAY(arena, double, plan->nodes.n);
    for (size_t i = 0; i < plan->nodes.n; i++) {
        const tn_node *node = plan->nodes.items[i];
        const tn_node *child = node->children.n ? node->children.items[0] : NULL;
        double rows = nodes[i].rows, input = child ? nodes[child->id].rows : 0;
        double n = plan->fragments.items[node->fragment].is_single ? 1 : n_workers;
        if (tn_node_is_partial_aggregate(node))
            nodes[i].rows = node->aggregate.keys.n ? partial_groups(rows, input, n) : n;
        else if (node->kind == TN_NODE_SORT && node->sort.phase == TN_PHASE_PARTIAL)
            nodes[i].rows = MAX(rows, MIN(input, rows * n));
        else if (child && (node->kind == TN_NODE_EXCHANGE || node->kind == TN_NODE_PROJECT))
            nodes[i].rows *= node->limit == TN_NO_LIMIT ? growth[child->id] : 1;
        growth[i] = ratio(nodes[i].rows, rows);
    }
}

const tn_node_rows *tn_rows_of_query(tn_arena *arena, const tn_job_query *query,
                                     uint32_t n_workers) {
    tn_node_rows *nodes = TN_NEW_ARRAY(arena, tn_node_rows, query->plan->nodes.n);
    if (query->profile)
        take_profile(query, nodes);
    else
        take_estimates(arena, query->plan, nodes);
    spread_over_workers(arena, query->plan, n_workers, nodes);
    return nodes;
}

static const tn_table *table_of_only_key(const tn_plan *plan, const tn_node *exchange,
                                         size_t *column) {
    tn_expr_list keys = exchange->exchange.keys;
    if (keys.n != 1 || keys.items[0]->kind != TN_EXPR_COLUMN)
        return NULL;
    const tn_slot_info *info = &plan->slots.items[keys.items[0]->slot];
    *column = info->column;
    return info->table && info->table->statistics ? info->table : NULL;
}

/* Hashes each common value of the key, and each other value if they are few, to a random bucket.
 * Assumes that the key is distributed as in its table. Returns the weight left to spread evenly. */
static double estimate_buckets(const tn_plan *plan, const tn_node *exchange, double *buckets) {
    size_t column;
    const tn_table *table = table_of_only_key(plan, exchange, &column);
    const tn_column_statistics *key = table ? &table->statistics->columns[column] : NULL;
    if (!key || key->is_unknown || table->statistics->rows <= 0)
        return 1;
    tn_random random = tn_random_stream(column, table->name);
    double left = table->statistics->rows * (1 - key->null_fraction), n_values = ceil(key->ndv);
    for (size_t i = 0; key->histogram && i < key->histogram->common.n; i++) {
        buckets[tn_key_bucket(tn_random_bits(&random))] += key->histogram->common.items[i].rows;
        left -= key->histogram->common.items[i].rows;
        n_values--;
    }
    if (left <= 0 || n_values < 1 || n_values > TN_KEY_BUCKETS)
        return MAX(left, 0);
    for (int i = 0; i < (int)n_values; i++)
        buckets[tn_key_bucket(tn_random_bits(&random))] += left / n_values;
    return 0;
}

/* With more workers than buckets, a bucket is divided among those that it covers. */
static void share_buckets(const double *buckets, double even, double *shares, uint32_t n_workers) {
    double total = even;
    for (uint32_t bucket = 0; bucket < TN_KEY_BUCKETS; bucket++) {
        uint32_t first = tn_key_bucket_worker(bucket, n_workers);
        uint32_t end = MAX(tn_key_bucket_worker(bucket + 1, n_workers), first + 1);
        for (uint32_t worker = first; worker < end; worker++)
            shares[worker] += buckets[bucket] / (end - first);
        total += buckets[bucket];
    }
    for (uint32_t i = 0; i < n_workers; i++)
        shares[i] = total > 0 ? (shares[i] + even / n_workers) / total : 1.0 / n_workers;
}

const double *tn_rows_received(tn_arena *arena, const tn_job_query *query, const tn_node *exchange,
                               uint32_t n_workers) {
    double *shares = TN_NEW_ARRAY(arena, double, n_workers);
    if (exchange->exchange.kind != TN_EXCHANGE_SHUFFLE) {
        for (uint32_t i = 0; i < n_workers; i++)
            shares[i] = i == 0 || exchange->exchange.kind == TN_EXCHANGE_BROADCAST;
        return shares;
    }
    g_autofree double *buckets = g_new0(double, TN_KEY_BUCKETS);
    double even = query->profile ? 0 : estimate_buckets(query->plan, exchange, buckets);
    for (size_t i = 0; query->profile && i < TN_KEY_BUCKETS; i++)
        buckets[i] = (double)query->profile->nodes[exchange->id].bucket_rows[i];
    share_buckets(buckets, even, shares, n_workers);
    return shares;
}
