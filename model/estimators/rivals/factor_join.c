/* The `factor-join` estimator. Each table's network gives n, its passing rows in each bin of a join
 * key, and v is the most rows that one value of the bin has. In each bin, two sides join in at most
 * min(n1 / v1, n2 / v2) x v1 x v2 rows. That leans high, but is no bound, since n is an estimate.
 * Source: Wu et al., "FactorJoin", arXiv:2212.05526. */
#include "model/estimators/builtin.h"
#include "model/estimators/rivals/join_tree.h"
#include "model/estimators/rivals/key_bins.h"

#include <math.h>

enum { BINS = TN_RIVAL_OWN_PARAMETERS };
static const tarn_parameter parameters[] = {
    TN_RIVAL_NETWORK_PARAMETERS,
    [BINS] = {"bins", TARN_PARAMETER_INTEGER, "200", .help = "Bins of each group of join keys",
              .min = 1, .max = 2048},
    {0},
};

/* The edge from a branch to its parent. Both are NULL where there is no key. */
typedef struct {
    const tn_rival_binned_key *own, *parents;
} edge;

typedef struct {
    tn_arena *arena;
    tn_rival_tree tree;
    tn_rival_network **networks; /* by branch */
    edge *edges;                 /* by branch */
} elimination;

/* By bin: n and v. */
typedef struct {
    double *rows, *most;
} factor;

static bool same_key(const tn_rival_key *a, const tn_rival_key *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* Edges share their bins if they meet at a relation on the same columns. Returns for each branch
 * the first branch of its group. */
static uint32_t *group_edges(tn_arena *arena, const tn_rival_tree *tree) {
    uint32_t *groups = TN_NEW_ARRAY(arena, uint32_t, tree->n);
    for (uint32_t i = 1; i < tree->n; i++) {
        const tn_rival_branch *branch = &tree->branches[i];
        groups[i] = i;
        for (uint32_t j = 1; j < i && groups[i] == i; j++) {
            const tn_rival_branch *other = &tree->branches[j];
            if ((j == branch->parent && same_key(&other->key, &branch->parent_key)) ||
                (other->parent == branch->parent &&
                 same_key(&other->parent_key, &branch->parent_key)))
                groups[i] = groups[j];
        }
    }
    return groups;
}

static bool bin_edges(tn_rival *rival, const elimination *e) {
    const tn_rival_branch *branches = e->tree.branches;
    const uint32_t *groups = group_edges(e->arena, &e->tree);
    uint32_t n_bins = (uint32_t)rival->context->arguments[BINS].integer;
    tn_rival_key *keys = TN_NEW_ARRAY(e->arena, tn_rival_key, e->tree.n);
    for (uint32_t i = 1; i < e->tree.n; i++) {
        if (branches[i].key.n_columns == 0)
            continue;
        size_t n = 0;
        keys[n++] = branches[groups[i]].parent_key;
        for (uint32_t j = 1; j < e->tree.n; j++) {
            if (groups[j] == groups[i])
                keys[n++] = branches[j].key;
        }
        edge found = {tn_rival_bin_key(rival, keys, n, &branches[i].key, n_bins),
                      tn_rival_bin_key(rival, keys, n, &branches[i].parent_key, n_bins)};
        if (!found.own || !found.parents)
            return false;
        tn_rival_weigh(e->networks[i], found.own->variable, NULL);
        tn_rival_weigh(e->networks[branches[i].parent], found.parents->variable, NULL);
        e->edges[i] = found;
    }
    return true;
}

/* A relation as its children join it one by one. */
typedef struct {
    tn_rival_network *network;
    double product; /* of the rows of children that join on no key */
    /* By child: its key here, by bin its v, and the mean of that over the joined rows. */
    const tn_rival_binned_key **keys;
    const double **most;
    double *mean_most;
    uint32_t n_children;
} absorber;

/* Each child so far has multiplied v: bin by bin if it joined on this key, or else by its mean. */
static factor factor_of(const elimination *e, const absorber *a, const tn_rival_binned_key *key) {
    uint32_t n = key->variable->n_states;
    factor f = {tn_rival_expect_by(a->network, key->variable), TN_NEW_ARRAY(e->arena, double, n)};
    for (uint32_t bin = 0; bin < n; bin++) {
        f.rows[bin] *= a->product;
        f.most[bin] = key->most[bin] * a->product;
        for (uint32_t i = 0; i < a->n_children; i++)
            f.most[bin] *= a->keys[i] == key ? a->most[i][bin] : a->mean_most[i];
        f.most[bin] = fmin(f.most[bin], f.rows[bin]);
    }
    return f;
}

static void join_child(const elimination *e, absorber *a, const tn_rival_binned_key *key,
                       factor child) {
    factor own = factor_of(e, a, key);
    double *growth = TN_NEW_ARRAY(e->arena, double, key->variable->n_states);
    double joined = 0, weighted_most = 0;
    for (uint32_t bin = 0; bin < key->variable->n_states; bin++) {
        if (own.most[bin] == 0 || child.most[bin] == 0)
            continue;
        double rows = fmin(own.rows[bin] * child.most[bin], child.rows[bin] * own.most[bin]);
        growth[bin] = rows / own.rows[bin];
        joined += rows;
        weighted_most += rows * child.most[bin];
    }
    tn_rival_weigh(a->network, key->variable, growth);
    a->keys[a->n_children] = key;
    a->most[a->n_children] = child.most;
    a->mean_most[a->n_children++] = joined > 0 ? weighted_most / joined : 0;
}

static absorber eliminate_below(const elimination *e, uint32_t branch) {
    uint32_t n = e->tree.n;
    absorber a = {e->networks[branch], 1, TN_NEW_ARRAY(e->arena, const tn_rival_binned_key *, n),
                  TN_NEW_ARRAY(e->arena, const double *, n),
                  .mean_most = TN_NEW_ARRAY(e->arena, double, n)};
    for (uint32_t i = branch + 1; i < n; i++) {
        if (e->tree.branches[i].parent != branch)
            continue;
        absorber child = eliminate_below(e, i);
        if (e->edges[i].own)
            join_child(e, &a, e->edges[i].parents, factor_of(e, &child, e->edges[i].own));
        else
            a.product *= tn_rival_expect(child.network) * child.product;
    }
    return a;
}

/* From the largest table, a star's other tables are leaves, whose v is exact. */
static uint32_t largest_relation(const tarn_block *block, tarn_relation_set set) {
    uint32_t largest = tn_bitset_first(set);
    for (; set; set &= set - 1) {
        if (block->relations[tn_bitset_first(set)].table->rows >
            block->relations[largest].table->rows)
            largest = tn_bitset_first(set);
    }
    return largest;
}

static double bound_by_bins(tn_rival *rival, tn_arena *arena, const tn_rival_graph *graph) {
    elimination e = {
        arena, .tree = tn_rival_span(arena, graph, largest_relation(graph->block, graph->set))};
    e.networks = tn_rival_networks(rival, arena, graph->block, &e.tree);
    e.edges = TN_NEW_ARRAY(arena, edge, e.tree.n);
    if (!e.networks || !bin_edges(rival, &e))
        return TARN_DECLINE;
    absorber root = eliminate_below(&e, 0);
    double rows = tn_rival_expect(root.network) * root.product;
    rival->context->explain(graph->block,
                            "%.10g rows over the keys' bins, times %.4g for other conditions", rows,
                            e.tree.selectivity);
    return rows * e.tree.selectivity;
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    return tn_rival_estimate(context, block, set, bound_by_bins);
}

const tarn_estimator tn_estimator_factor_join = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "factor-join",
    .summary = "FactorJoin: a likely upper bound over bins of the join keys",
    .parameters = parameters,
    .on_build = tn_rival_train,
    .on_free = tn_rival_close,
    .on_block = tn_rival_open_networks,
    .estimate = estimate,
};
