/* PostgreSQL's ANALYZE. Source: compute_scalar_stats and analyze_mcv_list in analyze.c. */
#include "model/estimators/postgres/postgres.h"

enum { ROWS_A_TARGET = 300, WIDEST_VALUE = 1024 };
/* DEFAULT_NUM_DISTINCT */
static const double GUESSED_DISTINCT = 200;

typedef struct {
    tarn_estimator_context *context;
    const tarn_table *table;
    double rows_left, wanted, n_rows;
    GArray **values; /* by column: those that are not NULL */
    GStringChunk *texts;
} sampler;

static tarn_value value_at(sampler *sample, tarn_type type, const tarn_vector *vector, size_t row) {
    if (type != TARN_TEXT)
        return tn_public_value(type, vector, row);
    size_t length = MIN(vector->texts[row].length, WIDEST_VALUE);
    return (tarn_value){
        .text = {g_string_chunk_insert_len(sample->texts, vector->texts[row].bytes, (gssize)length),
                 length}};
}

/* Knuth's selection sampling, which draws the wanted number of rows in one pass. */
static void sample_batch(void *argument, const tarn_batch *batch) {
    sampler *sample = argument;
    for (size_t row = 0; row < batch->n_rows; row++) {
        double needed = sample->wanted - sample->n_rows;
        bool is_drawn =
            needed > 0 && sample->context->random(sample->context) * sample->rows_left < needed;
        sample->rows_left--;
        sample->n_rows += is_drawn;
        for (uint32_t i = 0; is_drawn && i < sample->table->n_columns; i++) {
            const tarn_vector *vector = &batch->columns[i];
            if (!vector->integers || tn_public_is_null(vector, row))
                continue;
            tarn_value value = value_at(sample, sample->table->columns[i].type, vector, row);
            g_array_append_val(sample->values[i], value);
        }
    }
}

/* Equal values of the sorted sample. */
typedef struct {
    size_t first, count;
} run;

static int compare_values(const void *a, const void *b, void *type) {
    return tn_public_compare(*(const tarn_type *)type, *(const tarn_value *)a,
                             *(const tarn_value *)b);
}

static int by_falling_count(const void *a, const void *b) {
    const run *first = a, *second = b;
    return (first->count < second->count) - (first->count > second->count);
}

static GArray *find_runs(GArray *values, tarn_type type) {
    g_array_sort_with_data(values, compare_values, &type);
    GArray *runs = g_array_new(false, false, sizeof(run));
    const tarn_value *sorted = &g_array_index(values, tarn_value, 0);
    for (size_t first = 0, end = 0; first < values->len; first = end) {
        while (end < values->len && tn_public_compare(type, sorted[first], sorted[end]) == 0)
            end++;
        g_array_append_vals(runs, &(run){first, end - first}, 1);
    }
    g_array_sort(runs, by_falling_count);
    return runs;
}

typedef struct {
    tarn_estimator_context *context;
    double table_rows, sample_rows;
    size_t target;
    const GArray *values, *runs;
} column_sample;

/* Drops the least common values while they are within two standard errors of what they would be
 * estimated at without a place in the list. */
static size_t count_significant(const column_sample *sample, const tn_postgres_column *column,
                                size_t n_common) {
    const run *runs = &g_array_index(sample->runs, run, 0);
    double all = sample->table_rows, n = sample->sample_rows, listed = 0;
    for (size_t i = 0; i < n_common; i++)
        listed += (double)runs[i].count;
    for (; n_common > 0 && n < all; n_common--) {
        double count = (double)runs[n_common - 1].count, in_table = all * count / n;
        listed -= count;
        double share = CLAMP(1 - listed / n - column->null_fraction, 0, 1) /
                       MAX(1, column->distinct - (double)(n_common - 1));
        double variance = n * in_table * (all - in_table) * (all - n) / (all * all * (all - 1));
        if (count > share * n + 2 * sqrt(variance) + 0.5)
            break;
    }
    return n_common;
}

static tarn_value keep_value(const column_sample *sample, tarn_type type, size_t position) {
    tarn_estimator_context *context = sample->context;
    tarn_value value = g_array_index(sample->values, tarn_value, position);
    context->synopsis_bytes += type == TARN_TEXT ? value.text.length : sizeof(double);
    if (type == TARN_TEXT)
        value.text.bytes = memcpy(context->allocate(context, value.text.length + 1, 1),
                                  value.text.bytes, value.text.length);
    return value;
}

static void choose_bounds(const column_sample *sample, tn_postgres_column *column) {
    g_autofree bool *is_common = g_new0(bool, sample->values->len);
    for (size_t i = 0; i < column->n_common; i++) {
        const run *common = &g_array_index(sample->runs, run, i);
        memset(is_common + common->first, true, common->count);
    }
    g_autofree size_t *others = g_new0(size_t, sample->values->len);
    size_t n_others = 0, n_bounds = MIN(sample->runs->len - column->n_common, sample->target + 1);
    for (size_t i = 0; i < sample->values->len; i++) {
        if (!is_common[i])
            others[n_others++] = i;
    }
    column->n_bounds = n_bounds < 2 ? 0 : n_bounds;
    column->bounds = sample->context->allocate(sample->context, n_bounds, sizeof(tarn_value));
    for (size_t i = 0; n_bounds >= 2 && i < n_bounds; i++)
        column->bounds[i] =
            keep_value(sample, column->type, others[i * (n_others - 1) / (n_bounds - 1)]);
}

static void summarize(const column_sample *sample, tn_postgres_column *column) {
    const run *runs = &g_array_index(sample->runs, run, 0);
    size_t n_repeated = 0;
    while (n_repeated < sample->runs->len && runs[n_repeated].count > 1)
        n_repeated++;
    double n = sample->values->len, seen = sample->runs->len, once = seen - (double)n_repeated;
    column->null_fraction = 1 - n / sample->sample_rows;
    double values = MAX(n, sample->table_rows * (1 - column->null_fraction));
    /* Haas and Stokes' estimator, which is too low for a skewed column. */
    column->distinct = n_repeated == 0 ? values : round(n * seen / (n - once + once * n / values));
    column->distinct = MAX(1, CLAMP(column->distinct, seen, values));

    column->n_common = MIN(n_repeated, sample->target);
    if (column->n_common < sample->runs->len)
        column->n_common = count_significant(sample, column, column->n_common);
    tarn_estimator_context *context = sample->context;
    column->common = context->allocate(context, column->n_common, sizeof(tarn_value));
    column->frequencies = context->allocate(context, column->n_common, sizeof(double));
    for (size_t i = 0; i < column->n_common; i++) {
        column->common[i] = keep_value(sample, column->type, runs[i].first);
        column->frequencies[i] = (double)runs[i].count / sample->sample_rows;
        column->common_share += column->frequencies[i];
    }
    context->synopsis_bytes += (column->n_common + 2) * sizeof(float);
    choose_bounds(sample, column);
}

static void analyze_rows(tarn_estimator_context *context, const tarn_table *table, size_t target,
                         tn_postgres_column *columns) {
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    g_autofree GArray **values = g_new0(GArray *, table->n_columns);
    g_autofree uint32_t *readable = g_new(uint32_t, table->n_columns);
    size_t n_readable = 0;
    for (uint32_t i = 0; i < table->n_columns; i++) {
        values[i] = g_array_new(false, false, sizeof(tarn_value));
        if (table->columns[i].type != TARN_UNREADABLE)
            readable[n_readable++] = i;
    }
    sampler sample = {context, table,  table->rows, (double)(ROWS_A_TARGET * target),
                      0,       values, texts};
    context->scan(context, table, readable, n_readable, sample_batch, &sample);
    for (uint32_t i = 0; i < table->n_columns; i++) {
        g_autoptr(GArray) runs = find_runs(values[i], columns[i].type);
        columns[i].is_known = sample.n_rows > 0 && columns[i].type != TARN_UNREADABLE;
        if (columns[i].is_known)
            summarize(
                &(column_sample){context, table->rows, sample.n_rows, target, values[i], runs},
                &columns[i]);
        g_array_unref(values[i]);
    }
}

static tarn_value number_value(double number) {
    return (tarn_value){fabs(number) < 0x1p63 ? (int64_t)number : 0, .number = number};
}

static void copy_statistics(tarn_estimator_context *context, const tarn_column *from, double rows,
                            tn_postgres_column *column) {
    column->is_known = true;
    column->null_fraction = from->null_fraction;
    column->distinct = MAX(1, from->distinct);
    column->n_common = from->n_common;
    column->common = context->allocate(context, from->n_common, sizeof(tarn_value));
    column->frequencies = context->allocate(context, from->n_common, sizeof(double));
    for (size_t i = 0; i < from->n_common; i++) {
        column->common[i] = from->common[i].value;
        column->frequencies[i] = from->common[i].rows / MAX(1, rows);
        column->common_share += column->frequencies[i];
    }
    if (!isfinite(from->min) || !isfinite(from->max) ||
        (from->n_common > 0 && from->n_buckets == 0))
        return;
    column->n_bounds = MAX(1, from->n_buckets) + 1;
    column->bounds = context->allocate(context, column->n_bounds, sizeof(tarn_value));
    column->bounds[0] = number_value(from->n_buckets > 0 ? from->buckets[0].lower : from->min);
    column->bounds[1] = number_value(from->max);
    for (size_t i = 0; i < from->n_buckets; i++)
        column->bounds[i + 1] = number_value(from->buckets[i].upper);
}

static bool is_unique(const tarn_table *table, uint32_t column) {
    for (size_t i = 0; i < table->n_keys; i++) {
        const tarn_key *key = &table->keys[i];
        if (!key->references && key->n_columns == 1 && key->columns[0] == column)
            return true;
    }
    return false;
}

tn_postgres_column *tn_postgres_analyze(tarn_estimator_context *context, const tarn_table *table,
                                        size_t target) {
    tn_postgres_column *columns = context->allocate(context, table->n_columns, sizeof *columns);
    for (uint32_t i = 0; i < table->n_columns; i++) {
        double guess = is_unique(table, i) ? table->rows : MIN(table->rows, GUESSED_DISTINCT);
        columns[i] = (tn_postgres_column){table->columns[i].type, .distinct = MAX(1, guess)};
        if (!table->can_be_scanned && table->columns[i].has_statistics)
            copy_statistics(context, &table->columns[i], table->rows, &columns[i]);
    }
    if (table->can_be_scanned)
        analyze_rows(context, table, target, columns);
    return columns;
}
