/* Bins within which each key's values are about equally frequent. The keys take turns, the largest
 * table first. Each spends half of the bins that are left, or all if it is last, on splitting
 * whichever bin has the greatest squared error in its frequencies. */
#include "model/estimators/rivals/key_bins.h"

enum { MAX_GROUP = 64 }; /* a key for each relation of a block */

/* Only the keys in use are part of the request. */
typedef struct {
    uint32_t n_bins, n_keys;
    tn_rival_key keys[MAX_GROUP];
} key_group;

typedef struct {
    uint32_t number;
    uint32_t rows; /* in the key whose turn it is */
} value;

typedef struct {
    value *values;
    uint32_t n;
    uint32_t cut; /* where a split would gain most */
    double gain;
} bin;

typedef struct {
    tn_rival_numbering values;
    TN_LIST(bin) bins;
} binning;

static int by_rows(const void *a, const void *b) {
    const value *first = a, *second = b;
    if (first->rows != second->rows)
        return first->rows < second->rows ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

/* The values must be sorted. */
static void find_cut(bin *b) {
    double total = 0, below = 0;
    for (uint32_t i = 0; i < b->n; i++)
        total += b->values[i].rows;
    b->gain = 0;
    for (uint32_t i = 1; i < b->n; i++) {
        below += b->values[i - 1].rows;
        double gap = (total - below) / (b->n - i) - below / i;
        double gain = gap * gap * i * (b->n - i) / b->n;
        if (b->values[i].rows != b->values[i - 1].rows && gain > b->gain) {
            b->gain = gain;
            b->cut = i;
        }
    }
}

static void split_bins(binning *all, const tn_rival_frequencies *frequencies, size_t n_wanted) {
    for (bin *b = all->bins.items; b && b < all->bins.items + all->bins.n; b++) {
        for (value *v = b->values; v < b->values + b->n; v++)
            v->rows = tn_rival_frequency(frequencies, all->values.codes[v->number]);
        qsort(b->values, b->n, sizeof *b->values, by_rows);
        find_cut(b);
    }
    while (all->bins.n < n_wanted) {
        bin *worst = all->bins.items;
        for (bin *b = all->bins.items; b && b < all->bins.items + all->bins.n; b++)
            worst = b->gain > worst->gain ? b : worst;
        if (worst->gain == 0)
            return;
        bin upper = {worst->values + worst->cut, .n = worst->n - worst->cut};
        worst->n = worst->cut;
        find_cut(worst);
        find_cut(&upper);
        TN_PUSH(all->values.arena, &all->bins, upper);
    }
}

static bool cut_bins(tn_rival *rival, const key_group *group, binning *all) {
    for (uint32_t k = 0; k < group->n_keys; k++) {
        const tn_rival_frequencies *frequencies = tn_rival_count_key(rival, &group->keys[k]);
        if (!frequencies)
            return false;
        for (uint32_t i = 0; i < frequencies->values.n; i++)
            tn_rival_number(&all->values, frequencies->values.codes[i]);
    }
    bin whole = {TN_NEW_ARRAY(all->values.arena, value, all->values.n), .n = all->values.n};
    for (uint32_t i = 0; i < whole.n; i++)
        whole.values[i].number = i;
    TN_PUSH(all->values.arena, &all->bins, whole);
    for (uint32_t k = 0; k < group->n_keys; k++) {
        size_t n_kept_back = k + 1 < group->n_keys ? (group->n_bins - all->bins.n) / 2 : 0;
        split_bins(all, tn_rival_count_key(rival, &group->keys[k]), group->n_bins - n_kept_back);
    }
    return true;
}

static bool learn_key(tn_rival *rival, const binning *all, const tn_rival_key *key,
                      tn_rival_binned_key *binned) {
    g_autoptr(tn_arena) scratch = tn_arena_new();
    const uint32_t *numbers = tn_rival_training_keys(rival, scratch, key, &all->values);
    if (!numbers)
        return false;
    const tn_rival_frequencies *frequencies = tn_rival_count_key(rival, key);
    uint16_t n_bins = (uint16_t)all->bins.n;
    uint16_t *bin_of = TN_NEW_ARRAY(scratch, uint16_t, all->values.n);
    binned->most = TN_RIVAL_KEEP(rival, uint32_t, n_bins + 1);
    for (uint16_t b = 0; b < n_bins; b++) {
        for (uint32_t i = 0; i < all->bins.items[b].n; i++) {
            uint32_t number = all->bins.items[b].values[i].number;
            uint32_t rows = tn_rival_frequency(frequencies, all->values.codes[number]);
            bin_of[number] = b;
            binned->most[b] = MAX(binned->most[b], rows);
        }
    }
    const tn_rival_model *model = tn_rival_model_of(rival, key->table);
    uint16_t *states = TN_NEW_ARRAY(rival->arena, uint16_t, model->n_rows);
    for (size_t row = 0; row < model->n_rows; row++)
        states[row] = numbers[row] == TN_RIVAL_NO_NUMBER ? n_bins : bin_of[numbers[row]];
    binned->variable = tn_rival_learn(rival, model, states, n_bins + 1U);
    return true;
}

static const void *make_group(tn_rival *rival, const void *request) {
    const key_group *group = request;
    g_autoptr(tn_arena) scratch = tn_arena_new();
    binning all = {.values.arena = scratch};
    tn_rival_binned_key *binned = TN_RIVAL_KEEP(rival, tn_rival_binned_key, group->n_keys);
    bool ok = cut_bins(rival, group, &all);
    for (uint32_t k = 0; ok && k < group->n_keys; k++)
        ok = learn_key(rival, &all, &group->keys[k], &binned[k]);
    return ok ? binned : NULL;
}

static uint32_t find_key(const key_group *group, const tn_rival_key *key) {
    uint32_t k = 0;
    while (k < group->n_keys && memcmp(&group->keys[k], key, sizeof *key) != 0)
        k++;
    return k;
}

static int by_falling_table_rows(const void *a, const void *b, void *context) {
    const tarn_table *tables = ((const tarn_estimator_context *)context)->tables;
    double first = tables[((const tn_rival_key *)a)->table].rows;
    double second = tables[((const tn_rival_key *)b)->table].rows;
    if (first != second)
        return first < second ? 1 : -1;
    return memcmp(a, b, sizeof(tn_rival_key));
}

const tn_rival_binned_key *tn_rival_bin_key(tn_rival *rival, const tn_rival_key *group, size_t n,
                                            const tn_rival_key *key, uint32_t n_bins) {
    g_assert(n <= MAX_GROUP);
    key_group sorted = {.n_bins = n_bins};
    for (size_t i = 0; i < n; i++) {
        if (find_key(&sorted, &group[i]) == sorted.n_keys)
            sorted.keys[sorted.n_keys++] = group[i];
    }
    g_qsort_with_data(sorted.keys, (int)sorted.n_keys, sizeof *key, by_falling_table_rows,
                      rival->context);
    const tn_rival_binned_key *binned = tn_rival_part(
        rival, make_group, &sorted, offsetof(key_group, keys) + sorted.n_keys * sizeof *key);
    return binned ? &binned[find_key(&sorted, key)] : NULL;
}
