/* model/estimators/values.h: what the built-in estimators ask of the public values and filters. */
#pragma once
#include "tarn/estimator.h"

#include <math.h>
#include <string.h>

static inline bool tn_public_is_null(const tarn_vector *vector, size_t row) {
    return vector->nulls && vector->nulls[row];
}

/* A text borrows the vector's bytes. */
static inline tarn_value tn_public_value(tarn_type type, const tarn_vector *vector, size_t row) {
    if (type == TARN_INTEGER)
        return (tarn_value){vector->integers[row], .number = (double)vector->integers[row]};
    if (type == TARN_REAL)
        return (tarn_value){.number = vector->reals[row]};
    return (tarn_value){.text = vector->texts[row]};
}

static inline int tn_public_compare_texts(tarn_text a, tarn_text b) {
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared > 0 ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

/* Negative, zero or positive, in SQL's order. */
static inline int tn_public_compare(tarn_type type, tarn_value a, tarn_value b) {
    if (type == TARN_INTEGER)
        return (a.integer > b.integer) - (a.integer < b.integer);
    if (type == TARN_TEXT)
        return tn_public_compare_texts(a.text, b.text);
    if (isnan(a.number) || isnan(b.number))
        return !!isnan(a.number) - !!isnan(b.number);
    return (a.number > b.number) - (a.number < b.number);
}

static inline bool tn_public_filter_reads_only(const tarn_filter *filter, uint32_t column) {
    return filter->n_columns == 1 && filter->columns[0] == column;
}
