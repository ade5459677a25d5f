#include "vector/type.h"

#include "vector/decimal.h"
#include "vector/string.h"

#include <glib.h>

static const struct {
    const char *name;
    tn_storage storage;
} kinds[] = {
    [TN_TYPE_NULL] = {"NULL", TN_STORAGE_U8},
    [TN_TYPE_BOOLEAN] = {"BOOLEAN", TN_STORAGE_U8},
    [TN_TYPE_TINYINT] = {"TINYINT", TN_STORAGE_I32},
    [TN_TYPE_SMALLINT] = {"SMALLINT", TN_STORAGE_I32},
    [TN_TYPE_INTEGER] = {"INTEGER", TN_STORAGE_I32},
    [TN_TYPE_BIGINT] = {"BIGINT", TN_STORAGE_I64},
    [TN_TYPE_FLOAT] = {"REAL", TN_STORAGE_F64},
    [TN_TYPE_DOUBLE] = {"DOUBLE", TN_STORAGE_F64},
    [TN_TYPE_DECIMAL] = {"DECIMAL", TN_STORAGE_I64},
    [TN_TYPE_DATE] = {"DATE", TN_STORAGE_I32},
    [TN_TYPE_TIME] = {"TIME", TN_STORAGE_I64},
    [TN_TYPE_TIMESTAMP] = {"TIMESTAMP", TN_STORAGE_I64},
    [TN_TYPE_INTERVAL] = {"INTERVAL", TN_STORAGE_I128},
    [TN_TYPE_STRING] = {"VARCHAR", TN_STORAGE_STRING},
    [TN_TYPE_BINARY] = {"VARBINARY", TN_STORAGE_STRING},
    [TN_TYPE_UNREADABLE] = {"UNREADABLE", TN_STORAGE_U8},
};

tn_storage tn_type_storage(tn_type type) {
    if (type.kind == TN_TYPE_DECIMAL && type.precision > TN_DECIMAL_INT64_DIGITS)
        return TN_STORAGE_I128;
    return kinds[type.kind].storage;
}

size_t tn_storage_bytes(tn_storage storage) {
    static const size_t bytes[] = {
        [TN_STORAGE_U8] = sizeof(uint8_t),  [TN_STORAGE_I32] = sizeof(int32_t),
        [TN_STORAGE_I64] = sizeof(int64_t), [TN_STORAGE_I128] = sizeof(tn_int128),
        [TN_STORAGE_F64] = sizeof(double),  [TN_STORAGE_STRING] = sizeof(tn_string),
    };
    return bytes[storage];
}

size_t tn_type_bytes(tn_type type) {
    return tn_storage_bytes(tn_type_storage(type));
}

tn_type tn_type_decimal(unsigned precision, unsigned scale) {
    g_assert(precision >= 1 && precision <= TN_DECIMAL_MAX_DIGITS && scale <= precision);
    return (tn_type){TN_TYPE_DECIMAL, (uint8_t)precision, (uint8_t)scale};
}

bool tn_type_equal(tn_type a, tn_type b) {
    return a.kind == b.kind &&
           (a.kind != TN_TYPE_DECIMAL || (a.precision == b.precision && a.scale == b.scale));
}

bool tn_type_is_integer(tn_type type) {
    return type.kind >= TN_TYPE_TINYINT && type.kind <= TN_TYPE_BIGINT;
}

bool tn_type_is_exact(tn_type type) {
    return tn_type_is_integer(type) || type.kind == TN_TYPE_DECIMAL;
}

bool tn_type_is_dated(tn_type type) {
    return type.kind == TN_TYPE_DATE || type.kind == TN_TYPE_TIMESTAMP;
}

bool tn_type_suits_bitmap(tn_type type) {
    tn_storage storage = tn_type_storage(type);
    return storage == TN_STORAGE_I32 || storage == TN_STORAGE_I64;
}

bool tn_type_is_number(tn_type type) {
    return type.kind >= TN_TYPE_TINYINT && type.kind <= TN_TYPE_DECIMAL;
}

static tn_type common_number(tn_type a, tn_type b) {
    if (tn_type_is_integer(a) && tn_type_is_integer(b))
        return a.kind > b.kind ? a : b;
    if (tn_type_storage(a) == TN_STORAGE_F64 || tn_type_storage(b) == TN_STORAGE_F64)
        return TN_TYPE(DOUBLE);
    a = tn_decimal_type_of(a);
    b = tn_decimal_type_of(b);
    unsigned scale = MAX(a.scale, b.scale);
    unsigned whole = MAX(a.precision - a.scale, b.precision - b.scale);
    return tn_type_decimal(MIN(whole + scale, TN_DECIMAL_MAX_DIGITS), scale);
}

static bool widens_to(tn_type from, tn_type to) {
    return from.kind == TN_TYPE_NULL || tn_type_equal(from, to) ||
           (from.kind == TN_TYPE_DATE && to.kind == TN_TYPE_TIMESTAMP) ||
           (from.kind == TN_TYPE_STRING && to.kind == TN_TYPE_BINARY);
}

bool tn_type_common(tn_type a, tn_type b, tn_type *common) {
    if (widens_to(a, b))
        *common = b;
    else if (widens_to(b, a))
        *common = a;
    else if (tn_type_is_number(a) && tn_type_is_number(b))
        *common = common_number(a, b);
    else
        return false;
    return common->kind != TN_TYPE_UNREADABLE;
}

bool tn_type_can_cast(tn_type from, tn_type to) {
    if (from.kind == TN_TYPE_UNREADABLE || to.kind == TN_TYPE_UNREADABLE)
        return false;
    if (widens_to(from, to))
        return true;
    if (from.kind == TN_TYPE_STRING || to.kind == TN_TYPE_STRING)
        return to.kind != TN_TYPE_NULL;
    if (to.kind == TN_TYPE_BOOLEAN || tn_type_is_number(to))
        return from.kind == TN_TYPE_BOOLEAN || tn_type_is_number(from);
    if (to.kind == TN_TYPE_DATE || to.kind == TN_TYPE_TIMESTAMP)
        return from.kind == TN_TYPE_TIMESTAMP || tn_type_is_integer(from);
    return to.kind == TN_TYPE_TIME && from.kind == TN_TYPE_TIMESTAMP;
}

tn_type_name tn_type_to_name(tn_type type) {
    tn_type_name name;
    if (type.kind == TN_TYPE_DECIMAL)
        g_snprintf(name.text, sizeof name.text, "DECIMAL(%u,%u)", type.precision, type.scale);
    else
        g_strlcpy(name.text, kinds[type.kind].name, sizeof name.text);
    return name;
}
