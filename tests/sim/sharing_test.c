#include "base/random.h"
#include "sim/sharing.h"
#include "tests/support/scenarios.h"

enum { MAX_RESOURCES = 24, N_FLOWS = 60 };

typedef struct {
    tn_random random;
    tn_sharing *sharing;
    uint32_t n_resources;
    double capacities[MAX_RESOURCES], limits[MAX_RESOURCES];
    tn_flow flows[N_FLOWS];
    bool is_flowing[N_FLOWS];
    double left[N_FLOWS], rates[N_FLOWS];
} network;

static bool uses(const tn_flow *flow, uint32_t resource) {
    for (uint32_t i = 0; i < flow->path.n; i++) {
        if (flow->path.resources[i] == resource)
            return true;
    }
    return false;
}

static double fair_level(const network *net, uint32_t resource) {
    double room = net->capacities[resource], weight = 0;
    for (size_t f = 0; f < N_FLOWS; f++) {
        if (net->is_flowing[f] && uses(&net->flows[f], resource)) {
            room -= net->rates[f];
            weight += net->rates[f] == 0 ? net->flows[f].weight : 0;
        }
    }
    return weight > 0 ? fmin(room / weight, net->limits[resource]) : INFINITY;
}

/* Oracle: progressive filling from scratch, as in textbooks. */
static void fill(network *net) {
    memset(net->rates, 0, sizeof net->rates);
    for (;;) {
        uint32_t tightest = 0;
        double level = INFINITY;
        for (uint32_t r = 0; r < net->n_resources; r++) {
            double its_level = fair_level(net, r);
            tightest = its_level < level ? r : tightest;
            level = fmin(level, its_level);
        }
        if (isinf(level))
            return;
        for (size_t f = 0; f < N_FLOWS; f++) {
            if (net->is_flowing[f] && net->rates[f] == 0 && uses(&net->flows[f], tightest))
                net->rates[f] = level * net->flows[f].weight;
        }
    }
}

/* Small whole numbers make many levels tie, which is the hard case. */
static double draw(network *net, bool ties) {
    return ties ? 1 + (double)tn_random_below(&net->random, 2)
                : tn_random_lognormal(&net->random, 1, 1.5);
}

static void draw_capacity(network *net, uint32_t resource, bool ties) {
    net->capacities[resource] = draw(net, ties);
    net->limits[resource] = tn_random_below(&net->random, 6) ? INFINITY : draw(net, ties) / 8;
    tn_sharing_set_capacity(net->sharing, resource, net->capacities[resource],
                            net->limits[resource]);
}

static void change_something(network *net, bool ties) {
    size_t f = tn_random_below(&net->random, N_FLOWS);
    tn_flow *flow = &net->flows[f];
    if (tn_random_below(&net->random, 20) == 0) {
        draw_capacity(net, (uint32_t)tn_random_below(&net->random, net->n_resources), ties);
    } else if (!net->is_flowing[f]) {
        *flow = (tn_flow){.amount = draw(net, ties), .weight = ties ? 1 : draw(net, true)};
        for (size_t i = 0; i < TN_MAX_PATH; i++) {
            uint32_t resource = (uint32_t)tn_random_below(&net->random, net->n_resources);
            if (i == 0 || (!uses(flow, resource) && tn_random_below(&net->random, 3)))
                flow->path.resources[flow->path.n++] = resource;
        }
        net->left[f] = flow->amount;
        net->is_flowing[f] = true;
        tn_sharing_add(net->sharing, flow);
    } else if (tn_random_below(&net->random, 4) == 0) {
        net->is_flowing[f] = false;
        tn_sharing_remove(net->sharing, flow);
    }
}

static void on_finished(tn_flow *flow, void *context) {
    network *net = context;
    cr_assert_lt(fabs(net->left[flow - net->flows]), 1e-7);
    net->is_flowing[flow - net->flows] = false;
}

static double run_to_next_finish(network *net, double now) {
    double next = tn_sharing_next_finish(net->sharing);
    fill(net);
    for (size_t f = 0; f < N_FLOWS; f++) {
        if (!net->is_flowing[f])
            continue;
        double rate = tn_sharing_rate(net->sharing, &net->flows[f]);
        net->left[f] -= net->rates[f] * (next - now);
        if (fabs(rate - net->rates[f]) > 1e-9 * rate || net->left[f] < -1e-7)
            cr_assert_fail("rate %.17g, expected %.17g; %g left", rate, net->rates[f],
                           net->left[f]);
    }
    if (isinf(next))
        return now;
    tn_sharing_advance(net->sharing, next, next * (1 + 1e-13), on_finished, net);
    return next;
}

Test(sharing, matches_progressive_filling_through_random_changes, .timeout = TN_TEST_HUNG_S) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        network net = {.random = tn_random_stream(seed, "network")};
        net.n_resources = 2 + (uint32_t)tn_random_below(&net.random, MAX_RESOURCES - 1);
        g_autoptr(tn_sharing) sharing = net.sharing = tn_sharing_new(net.n_resources);
        bool ties = seed % 2;
        for (uint32_t r = 0; r < net.n_resources; r++)
            draw_capacity(&net, r, ties);
        double now = 0;
        for (int step = 0; step < 120; step++) {
            for (uint64_t n = tn_random_below(&net.random, 8); n > 0; n--)
                change_something(&net, ties);
            now = run_to_next_finish(&net, now);
        }
        for (uint32_t r = 0; r < net.n_resources; r++)
            cr_assert_leq(tn_sharing_used(sharing, r), tn_sharing_offered(sharing, r) * (1 + 1e-9));
    }
}
