/* model/estimators/tarn/hold.c: reads a table and ranks each column's values. */
#include "model/estimators/tarn/build.h"

#include <math.h>
#include <string.h>

/* A larger table is held as a uniform sample, which bounds the build's memory. */
enum { MAX_HELD_VALUES = 16 << 20, MIN_HELD_ROWS = 100000, DIGIT_BITS = 11 };

/* A value as an integer of the same order; for text, at first, its number in order of arrival. */
typedef struct {
    int64_t order;
    uint32_t row;
} entry;

typedef struct {
    GArray *entries;     /* of the rows that are not NULL */
    GHashTable *numbers; /* from text to 1 + its number */
    GPtrArray *texts;
} gatherer;

typedef struct {
    tn_build *build;
    tn_held_table *table;
    gatherer *gatherers;
    double share_held;
    uint64_t n_seen;
} reading;

/* Flipping the other bits of a negative double makes its bits sort as it does, and undoes itself.
 */
static int64_t flip_negative(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t number_of_text(tn_arena *arena, gatherer *g, tarn_text text) {
    g_autofree char *key = g_strndup(text.bytes, text.length);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(g->numbers, key));
    if (number == 0) {
        char *kept = tn_arena_strdup(arena, key);
        g_ptr_array_add(g->texts, kept);
        number = g->texts->len;
        g_hash_table_insert(g->numbers, kept,
                            GSIZE_TO_POINTER(number)); // NOLINT(performance-no-int-to-ptr)
    }
    return (int64_t)number - 1;
}

static int64_t order_of(reading *r, uint32_t column, const tarn_vector *vector, size_t row) {
    tarn_type type = r->table->described->columns[column].type;
    if (type == TARN_INTEGER)
        return vector->integers[row];
    if (type == TARN_TEXT)
        return number_of_text(r->build->scratch, &r->gatherers[column], vector->texts[row]);
    int64_t bits;
    double real = isnan(vector->reals[row]) ? NAN : vector->reals[row] + 0.0;
    memcpy(&bits, &real, sizeof bits);
    return flip_negative(bits);
}

static void gather(void *argument, const tarn_batch *batch) {
    reading *r = argument;
    tarn_estimator_context *context = r->build->context;
    const tarn_table *described = r->table->described;
    r->n_seen += batch->n_rows;
    for (size_t row = 0; row < batch->n_rows; row++) {
        if (r->share_held < 1 && context->random(context) >= r->share_held)
            continue;
        for (uint32_t column = 0; column < described->n_columns; column++) {
            const tarn_vector *vector = &batch->columns[column];
            if (described->columns[column].type == TARN_UNREADABLE ||
                (vector->nulls && vector->nulls[row]))
                continue;
            entry added = {order_of(r, column, vector, row), r->table->n_rows};
            g_array_append_val(r->gatherers[column].entries, added);
        }
        r->table->n_rows++;
    }
}

/* By digits from the lowest, which is several times as fast as qsort here. */
static void sort_entries(entry *entries, size_t n) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < n; i++) {
        least = MIN(least, entries[i].order);
        greatest = MAX(greatest, entries[i].order);
    }
    g_autofree entry *sorted = g_new(entry, n);
    uint64_t span = n ? (uint64_t)greatest - (uint64_t)least : 0, mask = (1 << DIGIT_BITS) - 1;
    for (int shift = 0; shift < 64 && span >> shift; shift += DIGIT_BITS) {
        uint32_t starts[(1 << DIGIT_BITS) + 1] = {0};
        for (size_t i = 0; i < n; i++)
            starts[(((uint64_t)entries[i].order - (uint64_t)least) >> shift & mask) + 1]++;
        for (size_t digit = 1; digit <= mask; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < n; i++)
            sorted[starts[((uint64_t)entries[i].order - (uint64_t)least) >> shift & mask]++] =
                entries[i];
        memcpy(entries, sorted, n * sizeof *entries);
    }
}

/* Sorts the texts, and renumbers the entries to match. */
static const tarn_text *order_texts(tn_arena *arena, const gatherer *g) {
    g_ptr_array_sort(g->texts, tn_compare_texts);
    tarn_text *texts = TN_NEW_ARRAY(arena, tarn_text, g->texts->len);
    g_autofree uint32_t *ranks = g_new(uint32_t, g->texts->len + 1);
    for (uint32_t rank = 0; rank < g->texts->len; rank++) {
        const char *text = g->texts->pdata[rank];
        texts[rank] = (tarn_text){text, strlen(text)};
        ranks[GPOINTER_TO_SIZE(g_hash_table_lookup(g->numbers, text)) - 1] = rank;
    }
    for (size_t i = 0; i < g->entries->len; i++) {
        entry *at = &g_array_index(g->entries, entry, i);
        at->order = ranks[at->order];
    }
    return texts;
}

static uint64_t common_divisor_of_gaps(const int64_t *values, uint32_t n) {
    uint64_t divisor = 0;
    for (uint32_t i = 1; i < n && divisor != 1; i++) {
        for (uint64_t gap = (uint64_t)values[i] - (uint64_t)values[i - 1]; gap > 0;) {
            uint64_t rest = divisor % gap;
            divisor = gap;
            gap = rest;
        }
    }
    return MAX(1, divisor);
}

static void rank_column(tn_arena *arena, tn_held_column *column, const gatherer *g) {
    tarn_type type = column->described->type;
    if (type == TARN_TEXT)
        column->values.texts = order_texts(arena, g);
    entry *entries = (entry *)g->entries->data;
    uint32_t n = g->entries->len, n_rows = column->table->n_rows;
    sort_entries(entries, n);
    for (uint32_t i = 0; i < n; i++)
        column->n_distinct += i == 0 || entries[i].order != entries[i - 1].order;

    int64_t *values = TN_NEW_ARRAY(arena, int64_t, column->n_distinct);
    column->counts = TN_NEW_ARRAY(arena, uint32_t, column->n_distinct + 1);
    column->counts[column->n_distinct] = n_rows - n;
    column->ranks = TN_NEW_ARRAY(arena, uint32_t, n_rows);
    for (uint32_t row = 0; row < n_rows; row++)
        column->ranks[row] = column->n_distinct;
    for (uint32_t i = 0, rank = 0; i < n; i++) {
        rank += i > 0 && entries[i].order != entries[i - 1].order;
        int64_t bits = type == TARN_REAL ? flip_negative(entries[i].order) : entries[i].order;
        memcpy(&values[rank], &bits, sizeof bits);
        column->ranks[entries[i].row] = rank;
        column->counts[rank]++;
    }
    if (type != TARN_TEXT)
        column->values.integers = values;
    column->unit = type == TARN_INTEGER ? common_divisor_of_gaps(values, column->n_distinct) : 1;
}

static void add_column(tn_build *build, tn_held_table *table, uint32_t index, const gatherer *g) {
    tn_held_column *column = &table->columns[index];
    *column = (tn_held_column){table, &table->described->columns[index],
                               .kept = &table->kept->columns[index]};
    if (column->described->type == TARN_UNREADABLE)
        return;
    rank_column(build->scratch, column, g);
    TN_PUSH(build->scratch, &build->columns, column);
}

bool tn_build_hold_table(tn_build *build, tn_held_table *table) {
    const tarn_table *described = table->described;
    uint32_t n_columns = described->n_columns;
    double most_rows = MAX(MIN_HELD_ROWS, (double)MAX_HELD_VALUES / MAX(1, n_columns));
    reading r = {build, table, TN_NEW_ARRAY(build->scratch, gatherer, n_columns),
                 .share_held = MIN(1, most_rows / MAX(1, described->rows))};
    TN_LIST(uint32_t) readable = {0};
    for (uint32_t i = 0; i < n_columns; i++) {
        r.gatherers[i] = (gatherer){g_array_new(FALSE, FALSE, sizeof(entry)),
                                    g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new()};
        if (described->columns[i].type != TARN_UNREADABLE)
            TN_PUSH(build->scratch, &readable, i);
    }
    bool ok =
        build->context->scan(build->context, described, readable.items, readable.n, gather, &r);

    table->scale = table->n_rows ? (double)r.n_seen / table->n_rows : 1;
    table->columns = TN_NEW_ARRAY(build->scratch, tn_held_column, n_columns);
    table->kept->rows = (double)r.n_seen;
    table->kept->n_columns = n_columns;
    table->kept->columns = TN_KEEP(build->synopsis, tn_column_synopsis, n_columns);
    for (uint32_t i = 0; i < n_columns; i++) {
        add_column(build, table, i, &r.gatherers[i]);
        g_array_unref(r.gatherers[i].entries);
        g_hash_table_unref(r.gatherers[i].numbers);
        g_ptr_array_unref(r.gatherers[i].texts);
    }
    return ok;
}
