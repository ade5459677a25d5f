/* What goes into states. */
#include "engine/operators/accumulator_state.h"
#include "vector/simd.h"

#include <math.h>

static tn_state_kind kind_for(tn_aggregate_function function, tn_type type) {
    switch (function) {
    case TN_AGGREGATE_COUNT:
        return TN_STATE_COUNT;
    case TN_AGGREGATE_SUM:
    case TN_AGGREGATE_AVG:
        return tn_type_storage(type) == TN_STORAGE_F64 ? TN_STATE_REAL_SUM : TN_STATE_EXACT_SUM;
    case TN_AGGREGATE_MIN:
        return TN_STATE_MIN;
    case TN_AGGREGATE_MAX:
        return TN_STATE_MAX;
    case TN_AGGREGATE_ANY_VALUE:
        return TN_STATE_ANY;
    case TN_AGGREGATE_SINGLE_VALUE:
        return TN_STATE_SINGLE;
    default:
        g_assert(!tn_aggregate_needs_window(function));
        return TN_STATE_MOMENTS;
    }
}

tn_accumulator tn_accumulator_for(const tn_aggregate_call *call, size_t offset) {
    g_assert(call->args.n <= 1);
    tn_type type = call->args.n > 0 ? call->args.items[0]->type : TN_TYPE(NULL);
    return (tn_accumulator){kind_for(call->function, type), type, offset};
}

size_t tn_accumulator_bytes(const tn_accumulator *accumulator) {
    size_t width = tn_type_bytes(accumulator->type);
    switch (accumulator->kind) {
    case TN_STATE_COUNT:
        return sizeof(int64_t);
    case TN_STATE_EXACT_SUM:
        return sizeof(tn_exact_sum);
    case TN_STATE_REAL_SUM:
        return sizeof(tn_real_sum);
    case TN_STATE_MOMENTS:
        return sizeof(tn_moments);
    default:
        return sizeof(tn_choice) + MAX(width, sizeof(int64_t));
    }
}

static inline bool is_null(const tn_vector *vector, size_t row) {
    return vector->nulls && vector->nulls[row];
}

static void add_counts(size_t offset, const uint8_t *nulls, tn_groups groups) {
    if (groups.are_one) {
        size_t n_nulls = 0;
        for (size_t i = 0; nulls && i < groups.n; i++)
            n_nulls += nulls[i];
        *TN_STATE(int64_t, groups.rows[0], offset) += (int64_t)(groups.n - n_nulls);
        return;
    }
    for (size_t i = 0; i < groups.n; i++)
        *TN_STATE(int64_t, groups.rows[i], offset) += !(nulls && nulls[i]);
}

static bool fail_overflow(GError **error) {
    return tn_fail(error, TN_ERROR_RUN, "overflow: a sum has more than %d digits",
                   TN_DECIMAL_MAX_DIGITS);
}

static inline bool add_exact(tn_exact_sum *to, tn_int128 sum, int64_t count) {
    tn_int128 total;
    bool overflows = __builtin_add_overflow((tn_int128)to->sum, sum, &total);
    to->sum = total;
    to->count += count;
    return !overflows;
}

/* Sums of narrow values would take 2^64 rows to overflow. */
TN_ALWAYS_INLINE bool sum_exactly(size_t offset, const tn_vector values, tn_storage storage,
                                  bool has_nulls, bool are_one, tn_groups groups) {
    tn_exact_sum total = {0};
    bool fits = true;
    for (size_t i = 0; i < groups.n; i++) {
        tn_int128 value = storage == TN_STORAGE_I32   ? values.i32[i]
                          : storage == TN_STORAGE_I64 ? values.i64[i]
                                                      : values.i128[i];
        int64_t counts = !(has_nulls && values.nulls[i]);
        tn_exact_sum *to = are_one ? &total : TN_STATE(tn_exact_sum, groups.rows[i], offset);
        fits &= add_exact(to, value & -(tn_int128)counts, counts) | (storage != TN_STORAGE_I128);
    }
    if (are_one)
        fits &= add_exact(TN_STATE(tn_exact_sum, groups.rows[0], offset), total.sum, total.count);
    return fits;
}

TN_ALWAYS_INLINE bool sum_storage(size_t offset, const tn_vector *values, tn_storage storage,
                                  tn_groups groups) {
    if (groups.are_one)
        return sum_exactly(offset, *values, storage, values->nulls != NULL, true, groups);
    return values->nulls ? sum_exactly(offset, *values, storage, true, false, groups)
                         : sum_exactly(offset, *values, storage, false, false, groups);
}

static bool add_exact_sums(size_t offset, const tn_vector *values, tn_groups groups,
                           GError **error) {
    tn_storage storage = tn_type_storage(values->type);
    bool fits = storage == TN_STORAGE_I32   ? sum_storage(offset, values, TN_STORAGE_I32, groups)
                : storage == TN_STORAGE_I64 ? sum_storage(offset, values, TN_STORAGE_I64, groups)
                                            : sum_storage(offset, values, TN_STORAGE_I128, groups);
    return fits || fail_overflow(error);
}

static inline void add_real(tn_real_sum *to, tn_real_sum other) {
    to->sum += other.sum;
    to->count += other.count;
}

static void add_real_sums(size_t offset, const tn_vector values, tn_groups groups) {
    for (size_t i = 0; i < groups.n; i++) {
        if (!is_null(&values, i))
            add_real(TN_STATE(tn_real_sum, groups.rows[i], offset),
                     (tn_real_sum){values.f64[i], 1});
    }
}

/* Source: Chan, Golub and LeVeque, "Updating Formulae and a Pairwise Algorithm for Computing
 * Sample Variances", 1979. */
static inline void add_moments(tn_moments *to, tn_moments other) {
    if (other.count == 0)
        return;
    double delta = other.mean - to->mean;
    double share = (double)other.count / (double)(to->count + other.count);
    to->squares += other.squares + delta * share * (double)to->count * delta;
    to->mean += delta * share;
    to->count += other.count;
}

#define LESS_AS(type, a, b) (*(const type *)(a) < *(const type *)(b))

TN_ALWAYS_INLINE bool is_less(tn_storage storage, const char *a, const char *b) {
    switch (storage) {
    case TN_STORAGE_U8:
        return LESS_AS(uint8_t, a, b);
    case TN_STORAGE_I32:
        return LESS_AS(int32_t, a, b);
    case TN_STORAGE_I64:
        return LESS_AS(int64_t, a, b);
    case TN_STORAGE_I128:
        return LESS_AS(tn_packed_int128, a, b);
    case TN_STORAGE_F64: /* NaN is the greatest */
        return !isnan(*(const double *)a) && !(*(const double *)a >= *(const double *)b);
    default:
        return tn_string_compare((const tn_string *)a, (const tn_string *)b) < 0;
    }
}

/* Reuses the buffer, or MAX over ascending text would keep every row. */
static bool choose_string(tn_choice *to, tn_string string, tn_pool *pool, GError **error) {
    tn_string *kept = (tn_string *)to->value;
    if (string.length <= TN_STRING_INLINE_BYTES) {
        to->capacity = 0;
    } else if (string.length <= to->capacity) {
        string.pointer = memcpy((char *)kept->pointer, string.pointer, string.length);
    } else if (tn_pool_copy_string(pool, &string, error)) {
        to->capacity = string.length;
    } else {
        return false;
    }
    *kept = string;
    return true;
}

TN_ALWAYS_INLINE bool offer(tn_state_kind kind, tn_storage storage, size_t width, tn_choice *to,
                            const char *value, tn_pool *pool, GError **error) {
    if (to->has_value && !(kind == TN_STATE_MIN && is_less(storage, value, to->value)) &&
        !(kind == TN_STATE_MAX && is_less(storage, to->value, value)))
        return true;
    to->has_value = true;
    if (storage == TN_STORAGE_STRING)
        return choose_string(to, *(const tn_string *)value, pool, error);
    memcpy(to->value, value, width);
    return true;
}

TN_ALWAYS_INLINE bool offer_all(tn_accumulator accumulator, tn_storage storage, size_t width,
                                const tn_vector values, tn_groups groups, GError **error) {
    for (size_t i = 0; i < groups.n; i++) {
        if (!is_null(&values, i) &&
            !offer(accumulator.kind, storage, width,
                   TN_STATE(tn_choice, groups.rows[i], accumulator.offset),
                   (const char *)values.data + i * width, groups.pool, error))
            return false;
    }
    return true;
}

static bool add_choices(const tn_accumulator *accumulator, const tn_vector *values,
                        tn_groups groups, GError **error) {
    tn_storage storage = tn_type_storage(accumulator->type);
    switch (storage) {
    case TN_STORAGE_I32:
        return offer_all(*accumulator, TN_STORAGE_I32, sizeof(int32_t), *values, groups, error);
    case TN_STORAGE_I64:
        return offer_all(*accumulator, TN_STORAGE_I64, sizeof(int64_t), *values, groups, error);
    case TN_STORAGE_F64:
        return offer_all(*accumulator, TN_STORAGE_F64, sizeof(double), *values, groups, error);
    default:
        return offer_all(*accumulator, storage, tn_storage_bytes(storage), *values, groups, error);
    }
}

static inline void count_rows(tn_choice *to, int64_t n_rows) {
    to->n_rows = (uint8_t)MIN(to->n_rows + n_rows, 2);
}

bool tn_accumulator_add(const tn_accumulator *accumulator, const tn_vector *argument,
                        tn_groups groups, GError **error) {
    size_t offset = accumulator->offset;
    switch (accumulator->kind) {
    case TN_STATE_COUNT:
        add_counts(offset, argument ? argument->nulls : NULL, groups);
        return true;
    case TN_STATE_EXACT_SUM:
        return add_exact_sums(offset, argument, groups, error);
    case TN_STATE_REAL_SUM:
        add_real_sums(offset, *argument, groups);
        return true;
    case TN_STATE_MOMENTS:
        for (size_t i = 0; i < groups.n; i++)
            add_moments(TN_STATE(tn_moments, groups.rows[i], offset),
                        (tn_moments){!is_null(argument, i), argument->f64[i], 0});
        return true;
    default:
        for (size_t i = 0; accumulator->kind == TN_STATE_SINGLE && i < groups.n; i++)
            count_rows(TN_STATE(tn_choice, groups.rows[i], offset), 1);
        return add_choices(accumulator, argument, groups, error);
    }
}

/* The sum's column counts one for each partial state, where the count's column is the truth. */
static void correct_counts(const tn_accumulator *accumulator, const tn_vector *states,
                           tn_groups groups) {
    size_t offset = accumulator->offset + (accumulator->kind == TN_STATE_EXACT_SUM
                                               ? offsetof(tn_exact_sum, count)
                                               : offsetof(tn_real_sum, count));
    for (size_t i = 0; i < groups.n; i++)
        *TN_STATE(int64_t, groups.rows[i], offset) += states[1].i64[i] - !is_null(&states[0], i);
}

bool tn_accumulator_add_partial(const tn_accumulator *accumulator, const tn_aggregate_call *call,
                                const tn_vector *states, tn_groups groups, GError **error) {
    size_t offset = accumulator->offset;
    switch (accumulator->kind) {
    case TN_STATE_COUNT:
        for (size_t i = 0; i < groups.n; i++)
            *TN_STATE(int64_t, groups.rows[i], offset) += states[0].i64[i];
        return true;
    case TN_STATE_MOMENTS:
        for (size_t i = 0; i < groups.n; i++)
            add_moments(TN_STATE(tn_moments, groups.rows[i], offset),
                        (tn_moments){states[0].i64[i], states[1].f64[i], states[2].f64[i]});
        return true;
    case TN_STATE_SINGLE:
        for (size_t i = 0; i < groups.n; i++)
            count_rows(TN_STATE(tn_choice, groups.rows[i], offset), states[1].i64[i]);
        return add_choices(accumulator, &states[0], groups, error);
    default:
        if (call->function == TN_AGGREGATE_AVG)
            correct_counts(accumulator, states, groups);
        return tn_accumulator_add(accumulator, &states[0], groups, error);
    }
}

static bool combine_choices(const tn_accumulator *accumulator, char *const *others,
                            tn_groups groups, GError **error) {
    tn_storage storage = tn_type_storage(accumulator->type);
    size_t width = tn_storage_bytes(storage);
    for (size_t i = 0; i < groups.n; i++) {
        const tn_choice *other = TN_STATE(tn_choice, others[i], accumulator->offset);
        tn_choice *to = TN_STATE(tn_choice, groups.rows[i], accumulator->offset);
        count_rows(to, other->n_rows);
        if (other->has_value &&
            !offer(accumulator->kind, storage, width, to, other->value, groups.pool, error))
            return false;
    }
    return true;
}

bool tn_accumulator_combine(const tn_accumulator *accumulator, char *const *others,
                            tn_groups groups, GError **error) {
    size_t offset = accumulator->offset;
    bool fits = true;
    switch (accumulator->kind) {
    case TN_STATE_COUNT:
        for (size_t i = 0; i < groups.n; i++)
            *TN_STATE(int64_t, groups.rows[i], offset) += *TN_STATE(int64_t, others[i], offset);
        return true;
    case TN_STATE_EXACT_SUM:
        for (size_t i = 0; i < groups.n; i++) {
            const tn_exact_sum *other = TN_STATE(tn_exact_sum, others[i], offset);
            fits &=
                add_exact(TN_STATE(tn_exact_sum, groups.rows[i], offset), other->sum, other->count);
        }
        return fits || fail_overflow(error);
    case TN_STATE_REAL_SUM:
        for (size_t i = 0; i < groups.n; i++)
            add_real(TN_STATE(tn_real_sum, groups.rows[i], offset),
                     *TN_STATE(tn_real_sum, others[i], offset));
        return true;
    case TN_STATE_MOMENTS:
        for (size_t i = 0; i < groups.n; i++)
            add_moments(TN_STATE(tn_moments, groups.rows[i], offset),
                        *TN_STATE(tn_moments, others[i], offset));
        return true;
    default:
        return combine_choices(accumulator, others, groups, error);
    }
}
