/* The `bayes-net` estimator: a Chow-Liu tree for each table, over its columns and its fan-outs.
 * A row's fan-out is its number of partners across one join. Tables are taken to be independent
 * given that they join, which makes the rows of a join tree
 *
 *     product over tables of (sum over passing rows of the product of their fan-outs)
 *         / product over edges of (rows of that unfiltered two-table join).
 *
 * Source: Wu et al., "BayesCard", arXiv:2012.14743. */
#include "model/estimators/builtin.h"
#include "model/estimators/rivals/join_tree.h"
#include "model/estimators/rivals/network.h"

#include <math.h>

enum { STEPS = TN_RIVAL_OWN_PARAMETERS };
static const tarn_parameter parameters[] = {
    TN_RIVAL_NETWORK_PARAMETERS,
    [STEPS] = {"steps", TARN_PARAMETER_INTEGER, "4",
               .help = "States for each doubling of a fan-out", .min = 1, .max = 32},
    {0},
};

typedef struct {
    tn_rival_key own, other;
} direction;

typedef struct {
    const tn_rival_variable *variable;
    double *means; /* by state */
    double join_rows;
} fan_out;

static uint16_t state_of(const tn_rival *rival, uint32_t partners) {
    double steps = rival->context->arguments[STEPS].number;
    return partners == 0 ? 0 : (uint16_t)(1 + steps * log2(partners));
}

/* The means come from whole tables, as the training rows may miss the heaviest keys. They are
 * scaled so that the unfiltered join comes out exact. */
static void measure_states(const tn_rival *rival, const tn_rival_model *model,
                           const tn_rival_frequencies *own, const tn_rival_frequencies *other,
                           fan_out *fan) {
    uint32_t n_states = fan->variable->n_states;
    g_autofree double *rows = g_new0(double, n_states);
    for (uint32_t i = 0; i < own->values.n; i++) {
        uint32_t partners = tn_rival_frequency(other, own->values.codes[i]);
        uint32_t state = MIN(state_of(rival, partners), n_states - 1);
        rows[state] += own->rows.items[i];
        fan->means[state] += (double)own->rows.items[i] * partners;
        fan->join_rows += (double)own->rows.items[i] * partners;
    }
    double modelled = 0;
    for (uint32_t state = 0; state < n_states; state++) {
        fan->means[state] /= fmax(1, rows[state]);
        modelled += fan->means[state] * fan->variable->rows[state] * model->scale;
    }
    for (uint32_t state = 0; modelled > 0 && state < n_states; state++)
        fan->means[state] *= fan->join_rows / modelled;
}

static const void *make_fan_out(tn_rival *rival, const void *request) {
    const direction *join = request;
    const tn_rival_frequencies *own = tn_rival_count_key(rival, &join->own);
    const tn_rival_frequencies *other = tn_rival_count_key(rival, &join->other);
    g_autoptr(tn_arena) scratch = tn_arena_new();
    const uint32_t *keys =
        own && other ? tn_rival_training_keys(rival, scratch, &join->own, &other->values) : NULL;
    if (!keys)
        return NULL;
    const tn_rival_model *model = tn_rival_model_of(rival, join->own.table);
    uint16_t *states = TN_NEW_ARRAY(rival->arena, uint16_t, model->n_rows);
    uint32_t n_states = 1;
    for (size_t row = 0; row < model->n_rows; row++) {
        if (keys[row] != TN_RIVAL_NO_NUMBER)
            states[row] = state_of(rival, other->rows.items[keys[row]]);
        n_states = MAX(n_states, states[row] + 1U);
    }
    fan_out *fan = TN_RIVAL_KEEP(rival, fan_out, 1);
    fan->variable = tn_rival_learn(rival, model, states, n_states);
    fan->means = TN_RIVAL_KEEP(rival, double, n_states);
    measure_states(rival, model, own, other, fan);
    return fan;
}

static const fan_out *weigh_by_fan_out(tn_rival *rival, tn_rival_network *network, direction join) {
    const fan_out *fan = tn_rival_part(rival, make_fan_out, &join, sizeof join);
    if (fan)
        tn_rival_weigh(network, fan->variable, fan->means);
    return fan;
}

static double expect_rows(tn_rival *rival, tn_arena *arena, const tn_rival_graph *graph) {
    tn_rival_tree tree = tn_rival_span(arena, graph, tn_bitset_first(graph->set));
    tn_rival_network **networks = tn_rival_networks(rival, arena, graph->block, &tree);
    if (!networks)
        return TARN_DECLINE;
    double rows = tree.selectivity;
    for (uint32_t i = tree.n - 1; i > 0; i--) {
        const tn_rival_branch *branch = &tree.branches[i];
        double divisor = 1;
        if (branch->key.n_columns > 0) {
            direction up = {branch->key, branch->parent_key}, down = {up.other, up.own};
            const fan_out *fan = weigh_by_fan_out(rival, networks[i], up);
            if (!fan || !weigh_by_fan_out(rival, networks[branch->parent], down))
                return TARN_DECLINE;
            divisor = fmax(1, fan->join_rows);
        }
        double factor = tn_rival_expect(networks[i]) / divisor;
        rival->context->explain(graph->block, "%s multiplies the rows by %.4g",
                                graph->block->relations[branch->relation].alias, factor);
        rows *= factor;
    }
    return rows * tn_rival_expect(networks[0]);
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    return tn_rival_estimate(context, block, set, expect_rows);
}

const tarn_estimator tn_estimator_bayes_net = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "bayes-net",
    .summary = "A Chow-Liu tree for each table, with fan-outs for joins, after BayesCard",
    .parameters = parameters,
    .on_build = tn_rival_train,
    .on_free = tn_rival_close,
    .on_block = tn_rival_open_networks,
    .estimate = estimate,
};
