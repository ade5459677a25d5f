#include "bench/analyze/column_sketch.h"

#include "model/estimators/starrocks/rules.h"

/* StarRocks' defaults for ANALYZE ... UPDATE HISTOGRAM. */
enum { MOST_COMMON_VALUES = 100, MOST_BUCKETS = 64 };
/* A count in a sample is trusted from here, where its relative error is about a third. */
enum { TRUSTED_SAMPLE_COUNT = 10 };

void tn_column_sketch_init(tn_column_sketch *sketch, tn_type type) {
    *sketch = (tn_column_sketch){.min = NAN, .max = NAN};
    g_mutex_init(&sketch->lock);
    tn_value_sample_init(&sketch->distinct, type);
    tn_value_sample_init(&sketch->by_row, type);
}

void tn_column_sketch_clear(tn_column_sketch *sketch) {
    g_mutex_clear(&sketch->lock);
    tn_value_sample_clear(&sketch->distinct);
    tn_value_sample_clear(&sketch->by_row);
}

typedef struct {
    uint64_t nulls, text_bytes;
    double min, max;
} batch_summary;

static double position_at(const tn_vector *vector, size_t row) {
    tn_value value = tn_vector_get(vector, row);
    return tn_statistics_position(&value, 0);
}

/* NaN equals nothing, so it is never a bound. */
#define FIND_BOUNDS(values)                                                                        \
    for (size_t row = 0; row < n_rows; row++) {                                                    \
        if ((vector->nulls && vector->nulls[row]) || isnan((double)(values)[row]))                 \
            continue;                                                                              \
        if (least == n_rows)                                                                       \
            least = greatest = row;                                                                \
        if ((values)[row] < (values)[least])                                                       \
            least = row;                                                                           \
        if ((values)[row] > (values)[greatest])                                                    \
            greatest = row;                                                                        \
    }

static batch_summary summarize(const tn_vector *vector, size_t n_rows) {
    batch_summary summary = {.min = NAN, .max = NAN};
    for (size_t row = 0; vector->nulls && row < n_rows; row++)
        summary.nulls += vector->nulls[row];
    size_t least = n_rows, greatest = n_rows;
    switch (tn_type_storage(vector->type)) {
    case TN_STORAGE_U8:
        FIND_BOUNDS(vector->u8)
        break;
    case TN_STORAGE_I32:
        FIND_BOUNDS(vector->i32)
        break;
    case TN_STORAGE_I64:
        FIND_BOUNDS(vector->i64)
        break;
    case TN_STORAGE_I128:
        FIND_BOUNDS(vector->i128)
        break;
    case TN_STORAGE_F64:
        FIND_BOUNDS(vector->f64)
        break;
    case TN_STORAGE_STRING:
        for (size_t row = 0; row < n_rows; row++)
            summary.text_bytes +=
                vector->nulls && vector->nulls[row] ? 0 : vector->strings[row].length;
    }
    if (least < n_rows) {
        summary.min = position_at(vector, least);
        summary.max = position_at(vector, greatest);
    }
    return summary;
}

void tn_column_sketch_add(tn_column_sketch *sketch, const tn_vector *vector,
                          const uint64_t *row_keys, size_t n_rows, size_t piece) {
    uint64_t hashes[TN_BATCH_ROWS];
    tn_vector_hash(vector, n_rows, false, hashes);
    /* The engine's hash is made for speed, and a sample needs its high bits to be uniform. */
    for (size_t row = 0; row < n_rows; row++)
        hashes[row] = tn_random_bits(&(tn_random){hashes[row]});
    batch_summary summary = summarize(vector, n_rows);
    g_mutex_lock(&sketch->lock);
    sketch->rows += n_rows;
    sketch->nulls += summary.nulls;
    sketch->text_bytes += summary.text_bytes;
    sketch->min = fmin(sketch->min, summary.min);
    sketch->max = fmax(sketch->max, summary.max);
    tn_value_sample_add(&sketch->distinct, vector, hashes, n_rows, piece);
    tn_value_sample_add(&sketch->by_row, vector, row_keys, n_rows, piece);
    g_mutex_unlock(&sketch->lock);
}

/* Scales by Haas and Stokes' estimator, d / (1 - (1 - q) f1 / n), where q is the share read. Rows
 * of one piece are not independent draws, so a value counts once for each piece that holds it. */
static double count_distinct(const tn_column_sketch *sketch, double share_read) {
    const tn_value_sample *sample = &sketch->distinct;
    double rows = 0, sightings = 0, seen_once = 0;
    for (size_t i = 0; i < sample->n_places; i++) {
        int n_pieces = __builtin_popcountll(sample->places[i].pieces);
        rows += (double)sample->places[i].rows;
        sightings += n_pieces;
        seen_once += n_pieces == 1;
    }
    double values = (double)(sketch->rows - sketch->nulls);
    if (rows == 0)
        return 0;
    double distinct = ldexp((double)sample->n_values, (int)sample->level);
    /* With no repeat among tens of thousands, and a count within the sample's error, it is
     * a key. */
    if (rows == (double)sample->n_values && distinct > values * (1 - 4 / sqrt(rows)))
        distinct = values;
    return round(MIN(distinct, values) / (1 - (1 - share_read) * seen_once / sightings));
}

typedef struct {
    tn_value value;
    double count; /* in the sample */
    bool is_common;
} tally;

static int by_value(const void *a, const void *b) {
    return tn_value_compare(&((const tally *)a)->value, &((const tally *)b)->value);
}

static int by_falling_count(const void *a, const void *b) {
    const tally *first = *(const tally *const *)a, *second = *(const tally *const *)b;
    if (first->count != second->count)
        return first->count < second->count ? 1 : -1;
    return (first > second) - (first < second);
}

/* The sample's values in order, each once. */
static GArray *tally_values(const tn_value_sample *sample, double *sampled_rows) {
    GArray *tallies = g_array_new(false, false, sizeof(tally));
    *sampled_rows = 0;
    for (size_t i = 0; i < sample->n_places; i++) {
        tally entry = {tn_value_sample_get(sample, &sample->places[i]),
                       .count = (double)sample->places[i].rows};
        *sampled_rows += entry.count;
        if (entry.count > 0 && !entry.value.is_null)
            g_array_append_val(tallies, entry);
    }
    g_array_sort(tallies, by_value);
    tally *items = &g_array_index(tallies, tally, 0);
    guint n = 0;
    for (size_t i = 0; i < tallies->len; i++) {
        if (n > 0 && by_value(&items[n - 1], &items[i]) == 0)
            items[n - 1].count += items[i].count;
        else
            items[n++] = items[i];
    }
    return g_array_set_size(tallies, n);
}

typedef struct {
    tn_arena *arena;
    GArray *tallies;
    double scale; /* rows of the table for each one in the sample */
    double rows;  /* that are not NULL */
    double ndv;
    tn_histogram *histogram;
} histogram_builder;

/* JSON holds neither NUL nor bytes that are not UTF-8. */
static bool can_be_stored(const tn_value *value) {
    return value->type.kind != TN_TYPE_BINARY &&
           (value->type.kind != TN_TYPE_STRING ||
            g_utf8_validate_len(tn_string_bytes(&value->string), value->string.length, NULL));
}

/* Returns the rows of the common values. */
static double add_common_values(const histogram_builder *builder) {
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    for (size_t i = 0; i < builder->tallies->len; i++)
        g_ptr_array_add(ranked, &g_array_index(builder->tallies, tally, i));
    g_ptr_array_sort(ranked, by_falling_count);
    double least = builder->scale > 1 ? TRUSTED_SAMPLE_COUNT : 2, rows = 0;
    if (builder->ndv <= MOST_COMMON_VALUES)
        least = 1;
    for (size_t i = 0; i < MIN(ranked->len, MOST_COMMON_VALUES); i++) {
        tally *entry = g_ptr_array_index(ranked, i);
        entry->is_common = entry->count >= least && can_be_stored(&entry->value);
        if (!entry->is_common)
            continue;
        tn_common_value common = {tn_statistics_text(builder->arena, &entry->value),
                                  tn_statistics_position(&entry->value, 0),
                                  round(entry->count * builder->scale)};
        TN_PUSH(builder->arena, &builder->histogram->common, common);
        rows += common.rows;
    }
    return rows;
}

static void add_buckets(const histogram_builder *builder, double rows) {
    tn_histogram *histogram = builder->histogram;
    double mean = rows / MAX(1, builder->ndv - (double)histogram->common.n), cumulative = 0;
    tn_bucket *open = NULL;
    for (size_t i = 0; i < builder->tallies->len; i++) {
        const tally *entry = &g_array_index(builder->tallies, tally, i);
        double position = tn_statistics_position(&entry->value, 0);
        if (entry->is_common || !isfinite(position))
            continue;
        if (!open) {
            TN_PUSH(builder->arena, &histogram->buckets, (tn_bucket){.lower = position});
            open = &histogram->buckets.items[histogram->buckets.n - 1];
        }
        double own = entry->count * builder->scale;
        bool is_trusted = builder->scale == 1 || entry->count >= TRUSTED_SAMPLE_COUNT;
        cumulative += own;
        *open = (tn_bucket){open->lower, position, round(cumulative),
                            round(is_trusted ? own : MIN(own, mean))};
        if (histogram->buckets.n < MOST_BUCKETS &&
            cumulative >= rows * (double)histogram->buckets.n / MOST_BUCKETS)
            open = NULL;
    }
}

/* Counts are exact while the distinct values fit; beyond that they come from the sample of rows. */
static const tn_histogram *make_histogram(const tn_column_sketch *sketch, double rows, double ndv,
                                          tn_arena *arena) {
    double sampled_rows;
    g_autoptr(GArray) tallies = tally_values(
        sketch->distinct.level == 0 ? &sketch->distinct : &sketch->by_row, &sampled_rows);
    if (sampled_rows == 0)
        return NULL;
    histogram_builder builder = {arena, tallies, rows / sampled_rows,
                                 rows,  ndv,     TN_NEW(arena, tn_histogram)};
    double other_rows = rows - add_common_values(&builder);
    add_buckets(&builder, other_rows);
    if (builder.histogram->buckets.n == 0 && other_rows >= 1)
        TN_PUSH(arena, &builder.histogram->buckets,
                (tn_bucket){-INFINITY, INFINITY, round(other_rows), 0});
    return builder.histogram;
}

tn_column_statistics tn_column_sketch_finish(const tn_column_sketch *sketch, double table_rows,
                                             tn_arena *arena) {
    double rows = MAX(1, (double)sketch->rows);
    double share_read = sketch->rows > 0 ? rows / table_rows : 1;
    tn_type type = sketch->distinct.type;
    tn_column_statistics column = {
        .min = isnan(sketch->min) ? -INFINITY : sketch->min + 0.0, /* the sum has no -0 */
        .max = isnan(sketch->max) ? INFINITY : sketch->max + 0.0,
        .null_fraction = (double)sketch->nulls / rows,
        .avg_size = tn_type_storage(type) == TN_STORAGE_STRING ? (double)sketch->text_bytes / rows
                                                               : tn_rules_type_bytes(type),
        .ndv = count_distinct(sketch, share_read),
    };
    column.histogram = make_histogram(sketch, (double)(sketch->rows - sketch->nulls) / share_read,
                                      column.ndv, arena);
    return column;
}
