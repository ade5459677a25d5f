/* Loops for the casts that arithmetic and comparisons add. tn_value_cast defines all of them. */
#include "vector/calendar.h"
#include "vector/decimal.h"
#include "vector/kernels/kernels.h"
#include "vector/simd.h"

static bool holds_all(tn_type from, tn_type to) {
    if (tn_type_is_integer(from) && tn_type_is_integer(to))
        return to.kind >= from.kind;
    if (!tn_type_is_exact(from) || to.kind != TN_TYPE_DECIMAL)
        return false;
    from = tn_decimal_type_of(from);
    return to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale;
}

bool tn_kernel_cast_is_free(tn_type from, tn_type to) {
    if (tn_type_storage(from) != tn_type_storage(to))
        return false;
    return (from.kind == TN_TYPE_FLOAT && to.kind == TN_TYPE_DOUBLE) || to.kind == TN_TYPE_BINARY ||
           (holds_all(from, to) && tn_decimal_type_of(from).scale == tn_decimal_type_of(to).scale);
}

/* The products are unsigned because a NULL row's value may overflow. */
TN_SIMD static void scale_up(const tn_operand *from, size_t n, tn_int128 factor,
                             const tn_operand *to) {
    const tn_vector in = from->vector, out = to->vector;
    if (to->storage == TN_STORAGE_I64 && from->storage == TN_STORAGE_I32) {
        for (size_t i = 0; i < n; i++)
            out.i64[i] = (int64_t)((uint64_t)in.i32[i] * (uint64_t)factor);
    } else if (to->storage == TN_STORAGE_I64) {
        for (size_t i = 0; i < n; i++)
            out.i64[i] = (int64_t)((uint64_t)in.i64[i] * (uint64_t)factor);
    } else if (from->storage == TN_STORAGE_I32) {
        for (size_t i = 0; i < n; i++)
            out.i128[i] = (tn_int128)((tn_uint128)in.i32[i] * (tn_uint128)factor);
    } else if (from->storage == TN_STORAGE_I64) {
        for (size_t i = 0; i < n; i++)
            out.i128[i] = (tn_int128)((tn_uint128)in.i64[i] * (tn_uint128)factor);
    } else {
        for (size_t i = 0; i < n; i++)
            out.i128[i] = (tn_int128)((tn_uint128)in.i128[i] * (tn_uint128)factor);
    }
}

static void to_double(const tn_call *call) {
    const tn_vector in = call->args[0]->vector;
    const unsigned scale = tn_decimal_type_of(in.type).scale;
    double *restrict out = call->out.vector.f64;
    if (call->args[0]->storage == TN_STORAGE_I32) {
        for (size_t i = 0; i < call->n_rows; i++)
            out[i] = in.i32[i];
    } else {
        for (size_t i = 0; i < call->n_rows; i++)
            out[i] = tn_decimal_to_double(tn_call_wide(call, 0, i), scale);
    }
}

static bool dates_to_timestamps(const tn_call *call) {
    const int32_t *days = call->args[0]->vector.i32;
    bool overflows = false;
    for (size_t i = 0; i < call->n_rows; i++)
        overflows |= __builtin_mul_overflow(days[i], TN_MICROS_PER_DAY, &call->out.vector.i64[i]);
    return !overflows;
}

static void cast_row(tn_call *call, size_t row) {
    tn_value value = tn_call_value(call, 0, row);
    tn_vector out = {.type = call->expr->type, .data = call->out.vector.data};
    GError *error = NULL;
    if (tn_value_cast(call->arena, &value, out.type, &value, &error))
        tn_vector_set(&out, row, &value);
    else
        tn_call_fail_with(call, row, error);
}

static bool cast_batch(tn_call *call) {
    const tn_type from = call->args[0]->vector.type, to = call->expr->type;
    if (holds_all(from, to) && call->out.storage != TN_STORAGE_I32) {
        unsigned shift = tn_decimal_type_of(to).scale - tn_decimal_type_of(from).scale;
        scale_up(call->args[0], call->n_rows, tn_decimal_power(shift), &call->out);
        return true;
    }
    if (tn_type_is_exact(from) && to.kind == TN_TYPE_DOUBLE) {
        to_double(call);
        return true;
    }
    return from.kind == TN_TYPE_DATE && to.kind == TN_TYPE_TIMESTAMP && dates_to_timestamps(call);
}

void tn_kernel_cast(tn_call *call) {
    tn_call_inherit_nulls(call);
    tn_call_inherit_faults(call);
    if (!cast_batch(call))
        tn_call_each_row(call, cast_row);
}
