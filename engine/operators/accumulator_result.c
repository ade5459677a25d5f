/* What comes out of states. */
#include "engine/operators/accumulator_state.h"
#include "vector/decimal.h"

#include <math.h>

/* Copies the 8 bytes at the offset in each row. */
static void write_words(size_t offset, tn_groups groups, tn_vector *result) {
    for (size_t i = 0; i < groups.n; i++)
        memcpy(&result->i64[i], groups.rows[i] + offset, sizeof(int64_t));
    result->nulls = NULL;
}

static bool write_exact_sums(size_t offset, tn_groups groups, tn_vector *result, GError **error) {
    const bool is_wide = tn_type_storage(result->type) == TN_STORAGE_I128;
    bool fits = true;
    for (size_t i = 0; i < groups.n; i++) {
        const tn_exact_sum *state = TN_STATE(tn_exact_sum, groups.rows[i], offset);
        result->nulls[i] = state->count == 0;
        if (is_wide) {
            result->i128[i] = state->sum;
            fits &= tn_decimal_fits(state->sum, TN_DECIMAL_MAX_DIGITS);
        } else {
            result->i64[i] = (int64_t)state->sum;
            fits &= tn_decimal_fits_int64(state->sum);
        }
    }
    return fits || tn_fail(error, TN_ERROR_RUN, "overflow: a sum is out of range for %s",
                           tn_type_to_name(result->type).text);
}

/* Extended precision leaves one rounding that matters, so equal ratios give equal doubles. */
static void write_exact_means(const tn_accumulator *accumulator, tn_groups groups,
                              tn_vector *result) {
    long double unit = (long double)tn_decimal_power(accumulator->type.scale);
    for (size_t i = 0; i < groups.n; i++) {
        const tn_exact_sum *state = TN_STATE(tn_exact_sum, groups.rows[i], accumulator->offset);
        long double sum = tn_decimal_fits_int64(state->sum) ? (long double)(int64_t)state->sum
                                                            : (long double)state->sum;
        result->nulls[i] = state->count == 0;
        result->f64[i] = (double)(sum / (unit * (long double)MAX(state->count, 1)));
    }
}

static void write_real_sums(size_t offset, bool as_means, tn_groups groups, tn_vector *result) {
    for (size_t i = 0; i < groups.n; i++) {
        const tn_real_sum *state = TN_STATE(tn_real_sum, groups.rows[i], offset);
        result->nulls[i] = state->count == 0;
        result->f64[i] = as_means ? state->sum / (double)MAX(state->count, 1) : state->sum;
    }
}

static void write_spreads(size_t offset, tn_aggregate_function function, tn_groups groups,
                          tn_vector *result) {
    bool is_sample = function == TN_AGGREGATE_VAR_SAMP || function == TN_AGGREGATE_STDDEV_SAMP;
    bool is_root = function == TN_AGGREGATE_STDDEV_SAMP || function == TN_AGGREGATE_STDDEV_POP;
    for (size_t i = 0; i < groups.n; i++) {
        const tn_moments *state = TN_STATE(tn_moments, groups.rows[i], offset);
        int64_t degrees = state->count - is_sample;
        double variance = state->squares / (double)MAX(degrees, 1);
        result->nulls[i] = degrees <= 0;
        result->f64[i] = is_root ? sqrt(variance) : variance;
    }
}

static void write_choices(size_t offset, tn_groups groups, tn_vector *result) {
    size_t width = tn_type_bytes(result->type);
    for (size_t i = 0; i < groups.n; i++) {
        const tn_choice *state = TN_STATE(tn_choice, groups.rows[i], offset);
        result->nulls[i] = !state->has_value;
        memcpy(result->u8 + i * width, state->value, width);
    }
}

static bool check_single(size_t offset, tn_groups groups, GError **error) {
    for (size_t i = 0; i < groups.n; i++) {
        if (TN_STATE(tn_choice, groups.rows[i], offset)->n_rows > 1)
            return tn_fail(error, TN_ERROR_RUN,
                           "a subquery used as a value gave more than one row");
    }
    return true;
}

static void drop_unused_nulls(tn_vector *vector, size_t n_rows) {
    if (vector->nulls && !memchr(vector->nulls, 1, n_rows))
        vector->nulls = NULL;
}

bool tn_accumulator_write(const tn_accumulator *accumulator, const tn_aggregate_call *call,
                          tn_groups groups, tn_vector *result, GError **error) {
    size_t offset = accumulator->offset;
    bool is_mean = call->function == TN_AGGREGATE_AVG, ok = true;
    switch (accumulator->kind) {
    case TN_STATE_COUNT:
        write_words(offset, groups, result);
        break;
    case TN_STATE_EXACT_SUM:
        if (is_mean)
            write_exact_means(accumulator, groups, result);
        else
            ok = write_exact_sums(offset, groups, result, error);
        break;
    case TN_STATE_REAL_SUM:
        write_real_sums(offset, is_mean, groups, result);
        break;
    case TN_STATE_MOMENTS:
        write_spreads(offset, call->function, groups, result);
        break;
    default:
        write_choices(offset, groups, result);
        ok = accumulator->kind != TN_STATE_SINGLE || check_single(offset, groups, error);
    }
    drop_unused_nulls(result, groups.n);
    return ok;
}

bool tn_accumulator_write_partial(const tn_accumulator *accumulator, const tn_aggregate_call *call,
                                  tn_groups groups, tn_vector *states, GError **error) {
    size_t offset = accumulator->offset;
    if (accumulator->kind == TN_STATE_MOMENTS) {
        write_words(offset + offsetof(tn_moments, count), groups, &states[0]);
        write_words(offset + offsetof(tn_moments, mean), groups, &states[1]);
        write_words(offset + offsetof(tn_moments, squares), groups, &states[2]);
        return true;
    }
    if (accumulator->kind == TN_STATE_SINGLE) {
        write_choices(offset, groups, &states[0]);
        for (size_t i = 0; i < groups.n; i++)
            states[1].i64[i] = TN_STATE(tn_choice, groups.rows[i], offset)->n_rows;
        states[1].nulls = NULL;
        return true;
    }
    if (call->function != TN_AGGREGATE_AVG)
        return tn_accumulator_write(accumulator, call, groups, &states[0], error);
    write_words(offset + (accumulator->kind == TN_STATE_EXACT_SUM ? offsetof(tn_exact_sum, count)
                                                                  : offsetof(tn_real_sum, count)),
                groups, &states[1]);
    tn_aggregate_call sum = {.function = TN_AGGREGATE_SUM};
    return tn_accumulator_write(accumulator, &sum, groups, &states[0], error);
}
