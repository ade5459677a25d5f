#include "engine/operators/sorter.h"

enum { ROUND_JOIN, ROUND_CLASSIFY, ROUND_SCATTER, ROUND_SORT };
enum {
    ROWS_PER_TASK = 1 << 16,
    ROWS_PER_BUCKET = 1 << 14, /* whose entries and scratch space fit a core's cache */
    MAX_BUCKETS = 256,         /* a row's bucket is a byte */
    SAMPLES_PER_BUCKET = 64,
};

void tn_sorter_init(tn_sorter *sorter, const tn_operator_methods *methods,
                    const tn_operator_context *context, tn_sort_key_list keys) {
    const tn_slot_list inputs = context->node->children.items[0]->outputs;
    *sorter = (tn_sorter){.base = {.methods = methods, .yields = inputs},
                          .context = *context,
                          .inputs = g_new0(tn_sort_buffer, context->n_threads),
                          .arena = tn_arena_new()};
    for (size_t i = 0; i < keys.n; i++) {
        const tn_sort_key key = keys.items[i];
        ptrdiff_t column = tn_slot_find(inputs, key.slot);
        g_assert(column >= 0);
        TN_PUSH(sorter->arena, &sorter->order,
                (tn_sort_column){(size_t)column, key.descending, key.nulls_first});
    }
}

void tn_sorter_clear(tn_sorter *sorter) {
    for (size_t thread = 0; thread < sorter->context.n_threads; thread++)
        tn_sort_buffer_clear(&sorter->inputs[thread]);
    g_free(sorter->inputs);
    tn_sort_buffer_clear(&sorter->rows);
    tn_account_free(sorter->context.account, sorter->sorted);
    tn_account_free(sorter->context.account, sorter->buckets);
    tn_account_free(sorter->context.account, sorter->first_words);
    tn_arena_free(sorter->arena);
}

tn_sort_buffer *tn_sorter_input(tn_sorter *sorter, size_t thread, const tn_batch *batch) {
    tn_sort_buffer *input = &sorter->inputs[thread];
    if (!input->text.account)
        *input = tn_sort_buffer_new(sorter->context.account, batch->columns, batch->n_columns);
    return input;
}

bool tn_sorter_consume(tn_operator *self, size_t thread, const tn_batch *batch, GError **error) {
    tn_sort_buffer *input = tn_sorter_input((tn_sorter *)self, thread, batch);
    return tn_sort_buffer_append(input, batch->columns, NULL, batch->n_rows, error);
}

static void prepare_join(tn_sorter *sorter) {
    tn_sort_buffer *rows = &sorter->rows;
    for (size_t thread = 0; thread < sorter->context.n_threads; thread++) {
        const tn_sort_buffer *input = &sorter->inputs[thread];
        if (input->n_rows > 0 && rows->n_rows == 0)
            *rows = tn_sort_buffer_new(sorter->context.account, input->columns, input->n_columns);
        rows->capacity = rows->n_rows += input->n_rows;
    }
}

static bool choose_bounds(tn_sorter *sorter, GError **error) {
    const size_t n_samples = sorter->n_buckets * SAMPLES_PER_BUCKET;
    tn_row *samples = TN_NEW_ARRAY(sorter->arena, tn_row, n_samples);
    for (size_t i = 0; i < n_samples; i++)
        samples[i] = (tn_row)(i * sorter->rows.n_rows / n_samples);
    if (!tn_sort_rows(sorter->encoding, sorter->context.account, samples, NULL, n_samples, error))
        return false;
    sorter->bounds = TN_NEW_ARRAY(sorter->arena, tn_sort_entry, sorter->n_buckets);
    for (size_t i = 1; i < sorter->n_buckets; i++)
        sorter->bounds[i].row = samples[i * SAMPLES_PER_BUCKET];
    tn_sort_load_first_words(sorter->encoding, sorter->bounds, sorter->n_buckets);
    return true;
}

static size_t count_tasks(const tn_sorter *sorter) {
    return (sorter->rows.n_rows + ROWS_PER_TASK - 1) / ROWS_PER_TASK;
}

static bool prepare_buckets(tn_sorter *sorter, GError **error) {
    const size_t n_rows = sorter->rows.n_rows;
    sorter->encoding =
        tn_sort_encoding_new(sorter->arena, sorter->order, sorter->rows.columns, n_rows);
    sorter->n_buckets = 1;
    while (sorter->n_buckets < MAX_BUCKETS && sorter->n_buckets * ROWS_PER_BUCKET < n_rows)
        sorter->n_buckets *= 2;
    sorter->places = TN_NEW_ARRAY(sorter->arena, tn_row, count_tasks(sorter) * sorter->n_buckets);
    sorter->sorted = tn_account_alloc(sorter->context.account, n_rows, sizeof(tn_row), error);
    sorter->buckets =
        sorter->sorted ? tn_account_alloc(sorter->context.account, n_rows, 1, error) : NULL;
    return sorter->buckets && (sorter->n_buckets == 1 || choose_bounds(sorter, error));
}

/* Turns each task's counts into the places where its rows start. */
static bool prepare_scatter(tn_sorter *sorter, GError **error) {
    tn_row n_before = 0;
    for (size_t bucket = 0; bucket < sorter->n_buckets; bucket++) {
        for (size_t task = 0; task < count_tasks(sorter); task++) {
            tn_row *place = &sorter->places[task * sorter->n_buckets + bucket], count = *place;
            *place = n_before;
            n_before += count;
        }
    }
    sorter->first_words =
        tn_account_alloc(sorter->context.account, n_before, sizeof(uint64_t), error);
    return sorter->first_words != NULL;
}

bool tn_sorter_plan_round(tn_operator *self, size_t round, size_t *n_tasks, GError **error) {
    tn_sorter *sorter = (tn_sorter *)self;
    switch (round) {
    case ROUND_JOIN:
        prepare_join(sorter);
        *n_tasks = sorter->rows.n_rows > 0 ? MAX(sorter->rows.n_columns, 1) : 0;
        return true;
    case ROUND_CLASSIFY:
        *n_tasks = count_tasks(sorter);
        return prepare_buckets(sorter, error);
    case ROUND_SCATTER:
        *n_tasks = count_tasks(sorter);
        return prepare_scatter(sorter, error);
    case ROUND_SORT:
        tn_account_free(sorter->context.account, g_steal_pointer(&sorter->buckets));
        *n_tasks = sorter->n_buckets;
        return true;
    default:
        tn_account_free(sorter->context.account, g_steal_pointer(&sorter->first_words));
        return true;
    }
}

/* Rows with equal keys are ordered by their numbers, so that a frequent key fills several buckets.
 */
static bool reaches_bound(const tn_sorter *sorter, tn_sort_entry entry, tn_sort_entry bound) {
    if (G_LIKELY(entry.word != bound.word))
        return entry.word > bound.word;
    const tn_vector *columns = sorter->rows.columns;
    int sign = tn_sort_compare(sorter->order, columns, entry.row, columns, bound.row);
    return sign != 0 ? sign > 0 : entry.row >= bound.row;
}

static void classify(const tn_sorter *sorter, const tn_sort_entry *entries, size_t n,
                     tn_row *restrict counts) {
    const tn_sort_entry *bounds = sorter->bounds;
    uint8_t *restrict buckets = sorter->buckets + entries->row;
    for (size_t step = sorter->n_buckets / 2; step > 0; step /= 2) {
        for (size_t i = 0; i < n; i++)
            buckets[i] += step * reaches_bound(sorter, entries[i], bounds[buckets[i] + step]);
    }
    for (size_t i = 0; i < n; i++)
        counts[buckets[i]]++;
}

/* The first words travel with the rows, since a bucket's keys lie too far apart to read cheaply. */
static void scatter(const tn_sorter *sorter, const tn_sort_entry *entries, size_t n,
                    tn_row *restrict places) {
    for (size_t i = 0; i < n; i++) {
        tn_row place = places[sorter->buckets[entries[i].row]]++;
        sorter->sorted[place] = entries[i].row;
        sorter->first_words[place] = entries[i].word;
    }
}

static void pass_over_rows(const tn_sorter *sorter, size_t round, size_t task) {
    const size_t end_row = MIN((task + 1) * ROWS_PER_TASK, sorter->rows.n_rows);
    for (size_t first_row = task * ROWS_PER_TASK; first_row < end_row; first_row += TN_BATCH_ROWS) {
        const size_t n = MIN(end_row - first_row, TN_BATCH_ROWS);
        tn_sort_entry entries[TN_BATCH_ROWS];
        for (size_t i = 0; i < n; i++)
            entries[i].row = (tn_row)(first_row + i);
        tn_sort_load_first_words(sorter->encoding, entries, n);
        (round == ROUND_CLASSIFY ? classify : scatter)(sorter, entries, n,
                                                       sorter->places + task * sorter->n_buckets);
    }
}

/* The last task's places have become the ends of the buckets. */
static bool sort_bucket(const tn_sorter *sorter, size_t bucket, GError **error) {
    const tn_row *ends = sorter->places + (count_tasks(sorter) - 1) * sorter->n_buckets;
    const tn_row start = bucket > 0 ? ends[bucket - 1] : 0;
    return tn_sort_rows(sorter->encoding, sorter->context.account, sorter->sorted + start,
                        sorter->first_words + start, ends[bucket] - start, error);
}

bool tn_sorter_run_task(tn_operator *self, size_t round, size_t task, G_GNUC_UNUSED size_t thread,
                        GError **error) {
    tn_sorter *sorter = (tn_sorter *)self;
    if (!tn_operator_check(&sorter->context, error))
        return false;
    if (round == ROUND_JOIN)
        return task >= sorter->rows.n_columns ||
               tn_sort_buffer_concatenate(&sorter->rows, sorter->inputs, sorter->context.n_threads,
                                          task, error);
    if (round == ROUND_SORT)
        return sort_bucket(sorter, task, error);
    pass_over_rows(sorter, round, task);
    return true;
}
