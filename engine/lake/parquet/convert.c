#include "engine/lake/parquet/convert.h"

#include "engine/lake/gather.h"
#include "engine/lake/types.h"
#include "vector/calendar.h"
#include "vector/decimal.h"
#include "vector/simd.h"

#include <math.h>

enum { JULIAN_DAY_OF_1970 = 2440588, PER_MILLE = 1000 };

static bool keeps_representation(const tn_parquet_field *field, tn_type type) {
    tn_type stored = field->type;
    if (tn_type_storage(type) == TN_STORAGE_F64)
        return tn_type_storage(stored) == TN_STORAGE_F64;
    if (tn_type_storage(type) == TN_STORAGE_STRING)
        return tn_type_storage(stored) == TN_STORAGE_STRING && field->logical != TN_LOGICAL_UUID;
    if (tn_type_is_number(type))
        return tn_decimal_type_of(stored).scale == tn_decimal_type_of(type).scale &&
               !field->is_unsigned;
    return stored.kind == type.kind && (type.kind == TN_TYPE_DATE || field->unit == TN_TIME_MICROS);
}

static tn_conversion_route choose_route(const tn_parquet_field *field, tn_type type) {
    if (!keeps_representation(field, type))
        return TN_ROUTE_BY_VALUE;
    tn_storage storage = tn_type_storage(type);
    switch (field->physical) {
    case TN_PHYSICAL_INT32:
        return storage == TN_STORAGE_I32   ? TN_ROUTE_COPY
               : storage == TN_STORAGE_I64 ? TN_ROUTE_WIDEN_INT32
                                           : TN_ROUTE_BY_VALUE;
    case TN_PHYSICAL_INT64:
        return storage == TN_STORAGE_I64 ? TN_ROUTE_COPY : TN_ROUTE_BY_VALUE;
    case TN_PHYSICAL_FLOAT:
        return TN_ROUTE_WIDEN_FLOAT;
    case TN_PHYSICAL_DOUBLE:
        return TN_ROUTE_COPY;
    case TN_PHYSICAL_BYTE_ARRAY:
        return storage == TN_STORAGE_STRING ? TN_ROUTE_STRINGS : TN_ROUTE_BY_VALUE;
    case TN_PHYSICAL_FIXED_BYTES:
        return storage == TN_STORAGE_I64 && field->width <= sizeof(int64_t) ? TN_ROUTE_BIG_ENDIAN
                                                                            : TN_ROUTE_BY_VALUE;
    default:
        return TN_ROUTE_BY_VALUE;
    }
}

static void set_limits(tn_conversion *conversion) {
    tn_type type = conversion->type;
    if (type.kind == TN_TYPE_TINYINT || type.kind == TN_TYPE_SMALLINT) {
        conversion->max = type.kind == TN_TYPE_TINYINT ? INT8_MAX : INT16_MAX;
        conversion->min = -conversion->max - 1;
    } else if (type.kind == TN_TYPE_DECIMAL && type.precision <= TN_DECIMAL_INT64_DIGITS) {
        conversion->max = (int64_t)tn_decimal_power(type.precision) - 1;
        conversion->min = -conversion->max;
    } else if (type.kind == TN_TYPE_TIME) {
        conversion->max = TN_MICROS_PER_DAY;
    }
    conversion->has_limits = conversion->max != 0;
}

bool tn_conversion_plan(const tn_parquet_field *field, tn_type type, tn_conversion *conversion,
                        GError **error) {
    if (field->type.kind == TN_TYPE_UNREADABLE)
        return tn_fail(error, TN_ERROR_UNSUPPORTED,
                       "lists, maps, intervals and decimals of over 38 digits cannot be read");
    if (!tn_lake_can_read_as(field->type, type))
        return tn_fail(error, TN_ERROR_INPUT, "expected %s, as in the table, found %s",
                       tn_type_to_name(type).text, tn_type_to_name(field->type).text);
    *conversion = (tn_conversion){
        .field = field,
        .type = type,
        .route = choose_route(field, type),
        .value_bytes = tn_type_bytes(type),
    };
    set_limits(conversion);
    return true;
}

static double from_float16(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static double load_real(const tn_parquet_field *field, const uint8_t *at) {
    if (field->physical == TN_PHYSICAL_FIXED_BYTES)
        return from_float16((uint16_t)(at[0] | at[1] << 8));
    float narrow;
    double wide;
    if (field->physical == TN_PHYSICAL_FLOAT)
        return *(float *)memcpy(&narrow, at, sizeof narrow);
    return *(double *)memcpy(&wide, at, sizeof wide);
}

/* Nanoseconds of the day, then the Julian day. Spark's own arithmetic wraps for distant years,
 * so wrapping here gives back what it was given. */
static int64_t load_int96(const uint8_t *at) {
    int64_t days = (int64_t)(int32_t)tn_load_u32(at + sizeof(int64_t)) - JULIAN_DAY_OF_1970;
    int64_t micros = tn_calendar_floor_divide((int64_t)tn_load_u64(at), PER_MILLE);
    return (int64_t)((uint64_t)days * TN_MICROS_PER_DAY + (uint64_t)micros);
}

static bool load_integer(const tn_parquet_field *field, tn_bytes bytes, tn_int128 *value) {
    if (field->physical == TN_PHYSICAL_INT96) {
        *value = load_int96(bytes.data);
        return true;
    }
    if (field->physical == TN_PHYSICAL_INT32)
        *value = field->is_unsigned ? (tn_int128)tn_load_u32(bytes.data)
                                    : (int32_t)tn_load_u32(bytes.data);
    else if (field->physical == TN_PHYSICAL_INT64)
        *value = field->is_unsigned ? (tn_int128)tn_load_u64(bytes.data)
                                    : (int64_t)tn_load_u64(bytes.data);
    else if (!tn_lake_big_endian(bytes, value))
        return false;
    if (tn_type_is_number(field->type))
        return tn_decimal_in_range(field->type, *value);
    if (field->unit == TN_TIME_MILLIS)
        *value *= PER_MILLE;
    else if (field->unit == TN_TIME_NANOS)
        *value = tn_calendar_floor_divide((int64_t)*value, PER_MILLE);
    return tn_decimal_fits_int64(*value);
}

static bool fail_out_of_range(tn_type type, GError **error) {
    return tn_fail(error, TN_ERROR_INPUT, "a value is out of range for %s",
                   tn_type_to_name(type).text);
}

bool tn_convert_value(const tn_conversion *conversion, tn_bytes bytes, tn_arena *arena,
                      tn_value *value, GError **error) {
    const tn_parquet_field *field = conversion->field;
    tn_value stored = {.type = field->type};
    tn_storage storage = tn_type_storage(field->type);
    if (storage == TN_STORAGE_STRING && field->logical == TN_LOGICAL_UUID)
        stored = tn_lake_uuid_text(arena, bytes.data);
    else if (storage == TN_STORAGE_STRING)
        stored.string = tn_string_borrow((const char *)bytes.data, (uint32_t)bytes.n);
    else if (storage == TN_STORAGE_F64)
        stored.real = load_real(field, bytes.data);
    else if (field->physical == TN_PHYSICAL_BOOLEAN)
        stored.integer = bytes.data[0] & 1;
    else if (!load_integer(field, bytes, &stored.integer))
        return fail_out_of_range(field->type, error);

    if (storage != TN_STORAGE_STRING && !tn_type_equal(field->type, conversion->type))
        return tn_value_cast(arena, &stored, conversion->type, value, error);
    *value = stored;
    value->type = conversion->type;
    return true;
}

static bool convert_by_value(const tn_conversion *conversion, const uint8_t *plain,
                             const uint32_t *places, size_t n, void *out, tn_arena *arena,
                             GError **error) {
    tn_vector values = {.type = conversion->type, .data = out};
    size_t width = conversion->field->width;
    for (size_t i = 0; i < n; i++) {
        size_t place = places ? places[i] : i;
        tn_bytes bytes =
            width ? (tn_bytes){plain + place * width, width}
                  : (tn_bytes){plain + place + sizeof(uint32_t), tn_load_u32(plain + place)};
        tn_value value;
        if (!tn_convert_value(conversion, bytes, arena, &value, error))
            return false;
        tn_vector_set(&values, i, &value);
    }
    return true;
}

TN_SIMD static void widen_int32(const uint8_t *restrict plain, size_t n, int64_t *restrict out) {
    for (size_t i = 0; i < n; i++)
        out[i] = (int32_t)tn_load_u32(plain + i * sizeof(int32_t));
}

TN_SIMD static void widen_float(const uint8_t *restrict plain, size_t n, double *restrict out) {
    for (size_t i = 0; i < n; i++) {
        float value;
        memcpy(&value, plain + i * sizeof value, sizeof value);
        out[i] = value;
    }
}

static void widen(tn_conversion_route route, const uint8_t *plain, const uint32_t *places, size_t n,
                  void *out) {
    uint8_t gathered[TN_BATCH_ROWS * sizeof(int32_t)];
    if (places) {
        g_assert(n <= TN_BATCH_ROWS);
        tn_gather_values(plain, sizeof(int32_t), places, n, gathered);
        plain = gathered;
    }
    if (route == TN_ROUTE_WIDEN_INT32)
        widen_int32(plain, n, out);
    else
        widen_float(plain, n, out);
}

static void swap_big_endian(const uint8_t *plain, size_t width, const uint32_t *places, size_t n,
                            int64_t *out) {
    size_t excess_bits = 64 - 8 * width;
    for (size_t i = 0; i < n; i++) {
        const uint8_t *at = plain + (places ? places[i] : i) * width;
        out[i] = (int64_t)GUINT64_FROM_BE(tn_load_u64(at)) >> excess_bits;
    }
}

/* A plain byte array starts with its length, as a tn_string does. So its first 16 bytes are the
 * tn_string, once the excess is masked off or replaced by the pointer. */
static void borrow_strings(const uint8_t *plain, const uint32_t *offsets, size_t n,
                           tn_string *out) {
    static const uint8_t MASKS[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                      255, 255, 255, 255, 255, 255, 255, 255};
    for (size_t i = 0; i < n; i++) {
        const uint8_t *at = plain + offsets[i];
        uint32_t length = tn_load_u32(at);
        const uint8_t *mask = MASKS + TN_STRING_INLINE_BYTES - MIN(length, TN_STRING_INLINE_BYTES);
        uint64_t inlined = tn_load_u64(at + 8) & tn_load_u64(mask + 8);
        uint64_t is_long = -(uint64_t)(length > TN_STRING_INLINE_BYTES);
        out[i].words[0] = tn_load_u64(at) & tn_load_u64(mask);
        out[i].words[1] = (inlined & ~is_long) | ((uintptr_t)(at + sizeof length) & is_long);
    }
}

TN_SIMD_WIDE static bool within_limits(const tn_conversion *conversion, const void *values,
                                       size_t n) {
    int64_t min = conversion->min, max = conversion->max, outside = 0;
    const int32_t *narrow = values;
    const int64_t *wide = values;
    if (conversion->value_bytes == sizeof(int32_t)) {
        for (size_t i = 0; i < n; i++)
            outside |= (narrow[i] < min) | (narrow[i] > max);
    } else {
        for (size_t i = 0; i < n; i++)
            outside |= (wide[i] < min) | (wide[i] > max);
    }
    return !outside;
}

bool tn_convert(const tn_conversion *conversion, const uint8_t *plain, const uint32_t *places,
                size_t n, void *out, tn_arena *arena, GError **error) {
    switch (conversion->route) {
    case TN_ROUTE_COPY:
        if (places || plain != out)
            tn_gather_values(plain, conversion->value_bytes, places, n, out);
        break;
    case TN_ROUTE_WIDEN_INT32:
    case TN_ROUTE_WIDEN_FLOAT:
        widen(conversion->route, plain, places, n, out);
        break;
    case TN_ROUTE_BIG_ENDIAN:
        swap_big_endian(plain, conversion->field->width, places, n, out);
        break;
    case TN_ROUTE_STRINGS:
        borrow_strings(plain, places, n, out);
        break;
    case TN_ROUTE_BY_VALUE:
        if (!convert_by_value(conversion, plain, places, n, out, arena, error))
            return false;
    }
    return !conversion->has_limits || within_limits(conversion, out, n) ||
           fail_out_of_range(conversion->type, error);
}
