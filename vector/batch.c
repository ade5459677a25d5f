#include "vector/batch.h"

tn_vector tn_vector_new(tn_arena *arena, tn_type type, size_t n_rows) {
    return (tn_vector){
        .type = type,
        .data = tn_arena_alloc(arena, n_rows, tn_type_bytes(type)),
        .nulls = TN_NEW_ARRAY(arena, uint8_t, n_rows),
    };
}

tn_value tn_vector_get(const tn_vector *vector, size_t row) {
    tn_value value = {.type = vector->type, .is_null = vector->nulls && vector->nulls[row]};
    if (value.is_null)
        return value;
    switch (tn_type_storage(vector->type)) {
    case TN_STORAGE_U8:
        value.integer = vector->u8[row];
        break;
    case TN_STORAGE_I32:
        value.integer = vector->i32[row];
        break;
    case TN_STORAGE_I64:
        value.integer = vector->i64[row];
        break;
    case TN_STORAGE_I128:
        value.integer = vector->i128[row];
        break;
    case TN_STORAGE_F64:
        value.real = vector->f64[row];
        break;
    case TN_STORAGE_STRING:
        value.string = vector->strings[row];
        break;
    }
    return value;
}

void tn_vector_set(tn_vector *vector, size_t row, const tn_value *value) {
    static const tn_value zero;
    g_assert(vector->nulls || !value->is_null);
    if (vector->nulls)
        vector->nulls[row] = value->is_null;
    if (value->is_null)
        value = &zero;
    switch (tn_type_storage(vector->type)) {
    case TN_STORAGE_U8:
        vector->u8[row] = (uint8_t)value->integer;
        break;
    case TN_STORAGE_I32:
        vector->i32[row] = (int32_t)value->integer;
        break;
    case TN_STORAGE_I64:
        vector->i64[row] = (int64_t)value->integer;
        break;
    case TN_STORAGE_I128:
        vector->i128[row] = value->integer;
        break;
    case TN_STORAGE_F64:
        vector->f64[row] = value->real;
        break;
    case TN_STORAGE_STRING:
        vector->strings[row] = value->string;
        break;
    }
}

static inline void gather_width(char *to, const char *from, const tn_row *rows, size_t n_rows,
                                size_t width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < n_rows; i++)
        memmove(to + i * width, from + rows[i] * width, width);
}

tn_vector tn_vector_gather(const tn_vector *source, const tn_row *rows, size_t n_rows,
                           const tn_vector *space) {
    switch (tn_type_bytes(source->type)) {
    case 1:
        gather_width(space->data, source->data, rows, n_rows, 1);
        break;
    case 4:
        gather_width(space->data, source->data, rows, n_rows, 4);
        break;
    case 8:
        gather_width(space->data, source->data, rows, n_rows, 8);
        break;
    default:
        gather_width(space->data, source->data, rows, n_rows, 16);
    }
    if (source->nulls)
        gather_width((char *)space->nulls, (const char *)source->nulls, rows, n_rows, 1);
    return (tn_vector){
        .type = source->type, .data = space->data, .nulls = source->nulls ? space->nulls : NULL};
}
