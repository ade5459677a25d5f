#include "bench/truth/factorized.h"

#include "model/estimators/estimation.h"

/* Finds a relation whose keys, those that others still have, are all in one other relation. A join
 * is acyclic exactly if such steps use it up (Graham; Yu and Ozsoyoglu). */
static bool add_step(const tn_factor *factors, tn_input_set *set, tn_factorized_order *order) {
    for (tn_input_set ears = *set; ears; ears &= ears - 1) {
        size_t ear = tn_bitset_first(ears);
        tn_input_set others = *set & ~tn_bitset_of(ear);
        uint64_t shared = 0;
        for (tn_input_set rest = others; rest; rest &= rest - 1)
            shared |= factors[ear].keys & factors[tn_bitset_first(rest)].keys;
        for (tn_input_set rest = others; rest; rest &= rest - 1) {
            size_t to = tn_bitset_first(rest);
            if (shared & ~factors[to].keys)
                continue;
            order->steps[order->n_steps].from = (uint8_t)ear;
            order->steps[order->n_steps].to = (uint8_t)to;
            order->steps[order->n_steps++].keys = shared;
            *set = others;
            return true;
        }
    }
    return false;
}

bool tn_factorized_plan(const tn_factor *factors, tn_input_set set, tn_factorized_order *order) {
    order->n_steps = 0;
    while (tn_bitset_size(set) > 1) {
        if (!add_step(factors, &set, order))
            return false;
    }
    order->root = tn_bitset_first(set);
    return true;
}

/* The ids under which two relations meet. */
typedef struct {
    const uint32_t *ids[2];
    size_t n_ids;
    uint32_t *owned[2];
} meeting;

static void clear_meeting(meeting *at) {
    g_free(at->owned[0]);
    g_free(at->owned[1]);
}

/* Numbers the pairs of the ids so far and those of one more key. */
static void add_key(meeting *at, const tn_factor *const sides[2], size_t key) {
    tn_key_ids pairs = tn_key_ids_new(0, 0);
    for (size_t side = 0; side < 2; side++) {
        uint32_t *ids = g_new(uint32_t, sides[side]->n_rows);
        for (size_t i = 0; i < sides[side]->n_rows; i++) {
            uint64_t first = at->ids[side][i], second = sides[side]->ids[key][i];
            ids[i] = first && second
                         ? tn_key_ids_of_integer(&pairs, (int64_t)(first << 32 | second))
                         : 0;
        }
        g_free(at->owned[side]);
        at->ids[side] = at->owned[side] = ids;
    }
    at->n_ids = pairs.n_ids;
    tn_key_ids_clear(&pairs);
}

static meeting meet(const tn_factor *const sides[2], const tn_key_ids *keys, uint64_t shared) {
    meeting at = {.n_ids = 2};
    if (shared) {
        size_t key = tn_bitset_first(shared);
        at = (meeting){{sides[0]->ids[key], sides[1]->ids[key]}, .n_ids = keys[key].n_ids};
    }
    for (size_t side = 0; !shared && side < 2; side++) {
        at.ids[side] = at.owned[side] = g_new(uint32_t, sides[side]->n_rows);
        for (size_t i = 0; i < sides[side]->n_rows; i++)
            at.owned[side][i] = 1;
    }
    for (uint64_t rest = shared & (shared - 1); rest; rest &= rest - 1)
        add_key(&at, sides, tn_bitset_first(rest));
    return at;
}

/* For each id, the sum of the weights of its rows. No weights stand for ones. */
static double *sum_by_id(const uint32_t *ids, const double *weights, size_t n_rows, size_t n_ids) {
    double *sums = g_new0(double, n_ids);
    for (size_t i = 0; i < n_rows; i++)
        sums[ids[i]] += weights ? weights[i] : 1;
    sums[0] = 0;
    return sums;
}

static double *weigh(const uint32_t *ids, double *weights, size_t n_rows, const double *matches) {
    double *product = weights ? weights : g_new(double, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        product[i] = weights ? weights[i] * matches[ids[i]] : matches[ids[i]];
    return product;
}

static double total(const uint32_t *ids, const double *weights, size_t n_rows,
                    const double *matches) {
    enum { LANES = 4 }; /* so that each addition need not wait for the last */
    double sums[LANES] = {0};
    size_t i = 0;
    for (; i + LANES <= n_rows; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += (weights ? weights[i + lane] : 1) * matches[ids[i + lane]];
    }
    for (; i < n_rows; i++)
        sums[0] += (weights ? weights[i] : 1) * matches[ids[i]];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

double tn_factorized_count(const tn_factor *factors, const tn_key_ids *keys,
                           const tn_factorized_order *order) {
    double *weights[TN_JOIN_BLOCK_MAX_INPUTS] = {0};
    double count = (double)factors[order->root].n_rows;
    for (size_t i = 0; i < order->n_steps; i++) {
        size_t from = order->steps[i].from, to = order->steps[i].to;
        const tn_factor *const sides[] = {&factors[from], &factors[to]};
        meeting at = meet(sides, keys, order->steps[i].keys);
        g_autofree double *matches =
            sum_by_id(at.ids[0], weights[from], sides[0]->n_rows, at.n_ids);
        g_clear_pointer(&weights[from], g_free);
        if (i + 1 < order->n_steps)
            weights[to] = weigh(at.ids[1], weights[to], sides[1]->n_rows, matches);
        else
            count = total(at.ids[1], weights[to], sides[1]->n_rows, matches);
        clear_meeting(&at);
    }
    g_free(weights[order->root]);
    return count;
}
