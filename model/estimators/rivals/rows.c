#include "model/estimators/rivals/rows.h"

typedef struct {
    GByteArray *values, *nulls;
} growing_column;

typedef struct {
    tn_arena *arena;
    const tarn_table *table;
    tn_rival_reading reading;
    growing_column *columns; /* one for each of the reading's */
    tn_rival_rows *rows;
} reader;

static size_t value_bytes(tarn_type type) {
    return type == TARN_TEXT ? sizeof(tarn_text) : sizeof(int64_t);
}

tarn_vector tn_rival_gather(tn_arena *arena, tarn_type type, const tarn_vector *from,
                            const uint32_t *rows, size_t n_rows) {
    size_t width = value_bytes(type);
    void *values = tn_arena_alloc(arena, n_rows, width);
    uint8_t *nulls = from->nulls ? TN_NEW_ARRAY(arena, uint8_t, n_rows) : NULL;
    for (size_t i = 0; i < n_rows; i++) {
        memcpy((char *)values + i * width, (const char *)from->integers + rows[i] * width, width);
        if (nulls)
            nulls[i] = from->nulls[rows[i]];
    }
    return (tarn_vector){.integers = values, .nulls = nulls};
}

static bool is_held(const reader *r, const tarn_batch *batch, size_t row) {
    const tn_rival_reading *reading = &r->reading;
    if (reading->rate >= 1)
        return true;
    uint64_t code = r->rows->n_scanned + row;
    if (reading->hashed_key && !tn_rival_key_code(r->table, reading->hashed_key, batch, row, &code))
        return false;
    uint64_t hash = tn_rival_mix(tn_rival_mix(code) ^ tn_rival_mix(reading->salt));
    return (double)hash < reading->rate * 0x1p64;
}

static void hold_value(reader *r, growing_column *to, tarn_type type, const tarn_vector *from,
                       size_t row) {
    uint8_t is_null = tn_public_is_null(from, row);
    g_byte_array_append(to->nulls, &is_null, 1);
    if (type != TARN_TEXT) {
        g_byte_array_append(to->values, (const uint8_t *)&from->integers[row], sizeof(int64_t));
        return;
    }
    tarn_text text = {"", 0};
    if (!is_null && from->texts[row].length > 0) {
        text.length = from->texts[row].length;
        text.bytes = tn_arena_strndup(r->arena, from->texts[row].bytes, text.length);
    }
    r->rows->bytes += text.length;
    g_byte_array_append(to->values, (const uint8_t *)&text, sizeof text);
}

static void hold_batch(void *argument, const tarn_batch *batch) {
    reader *r = argument;
    for (size_t row = 0; row < batch->n_rows; row++) {
        if (!is_held(r, batch, row))
            continue;
        for (size_t i = 0; i < r->reading.n_columns; i++) {
            uint32_t column = r->reading.columns[i];
            hold_value(r, &r->columns[i], r->table->columns[column].type, &batch->columns[column],
                       row);
        }
        r->rows->batch.n_rows++;
    }
    r->rows->n_scanned += batch->n_rows;
}

static void *settle_bytes(reader *r, const GByteArray *array) {
    r->rows->bytes += array->len;
    return tn_arena_copy(r->arena, array->len > 0 ? (const void *)array->data : "", array->len);
}

static tarn_vector settle_column(reader *r, growing_column column) {
    tarn_vector vector = {.integers = settle_bytes(r, column.values)};
    if (column.nulls->len > 0 && memchr(column.nulls->data, 1, column.nulls->len))
        vector.nulls = settle_bytes(r, column.nulls);
    g_byte_array_unref(column.values);
    g_byte_array_unref(column.nulls);
    return vector;
}

static void list_readable(tn_arena *arena, const tarn_table *table, tn_rival_reading *reading) {
    uint32_t *columns = TN_NEW_ARRAY(arena, uint32_t, table->n_columns);
    for (uint32_t i = 0; i < table->n_columns; i++) {
        if (table->columns[i].type != TARN_UNREADABLE)
            columns[reading->n_columns++] = i;
    }
    reading->columns = columns;
}

const tn_rival_rows *tn_rival_read(tarn_estimator_context *context, tn_arena *arena,
                                   const tarn_table *table, tn_rival_reading reading) {
    if (!reading.columns)
        list_readable(arena, table, &reading);
    reader r = {arena, table, reading, TN_NEW_ARRAY(arena, growing_column, reading.n_columns),
                TN_NEW(arena, tn_rival_rows)};
    for (size_t i = 0; i < reading.n_columns; i++)
        r.columns[i] = (growing_column){g_byte_array_new(), g_byte_array_new()};
    bool ok = context->scan(context, table, reading.columns, reading.n_columns, hold_batch, &r);
    tarn_vector *vectors = TN_NEW_ARRAY(arena, tarn_vector, table->n_columns);
    for (size_t i = 0; i < reading.n_columns; i++)
        vectors[reading.columns[i]] = settle_column(&r, r.columns[i]);
    r.rows->batch.columns = vectors;
    return ok ? r.rows : NULL;
}

bool tn_rival_can_filter(const tarn_relation *relation) {
    for (size_t i = 0; i < relation->n_filters; i++) {
        const tarn_filter *filter = &relation->filters[i];
        for (size_t j = 0; j < filter->n_columns; j++) {
            if (relation->table->columns[filter->columns[j]].type == TARN_UNREADABLE)
                return false;
        }
    }
    return true;
}

void tn_rival_filter(const tarn_estimator_context *context, const tarn_relation *relation,
                     const tarn_batch *batch, uint8_t *keep) {
    memset(keep, 1, batch->n_rows);
    for (size_t i = 0; i < relation->n_filters; i++)
        context->evaluate(&relation->filters[i], batch, keep);
}
