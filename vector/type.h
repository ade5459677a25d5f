/* vector/type.h: SQL types and how their values are stored. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__extension__ typedef __int128 tn_int128;

typedef enum {
    TN_TYPE_NULL, /* a bare NULL literal */
    TN_TYPE_BOOLEAN,
    TN_TYPE_TINYINT,
    TN_TYPE_SMALLINT,
    TN_TYPE_INTEGER,
    TN_TYPE_BIGINT,
    TN_TYPE_FLOAT,
    TN_TYPE_DOUBLE,
    TN_TYPE_DECIMAL,   /* the value times 10^scale */
    TN_TYPE_DATE,      /* days since 1970-01-01 */
    TN_TYPE_TIME,      /* microseconds since midnight */
    TN_TYPE_TIMESTAMP, /* microseconds since 1970-01-01 00:00 UTC */
    TN_TYPE_INTERVAL,
    TN_TYPE_STRING, /* UTF-8, ordered by bytes */
    TN_TYPE_BINARY,
    TN_TYPE_UNREADABLE, /* a table's list or map column: it has a name but never a value */
} tn_type_kind;

enum { TN_DECIMAL_MAX_DIGITS = 38, TN_DECIMAL_INT64_DIGITS = 18 };

typedef struct {
    tn_type_kind kind;
    uint8_t precision, scale; /* decimals only */
} tn_type;

#define TN_TYPE(name) ((tn_type){.kind = TN_TYPE_##name})

typedef enum {
    TN_STORAGE_U8,     /* boolean as 0 or 1, null */
    TN_STORAGE_I32,    /* tinyint, smallint, integer, date */
    TN_STORAGE_I64,    /* bigint, time, timestamp, decimal of up to 18 digits */
    TN_STORAGE_I128,   /* wider decimals, interval */
    TN_STORAGE_F64,    /* float, double */
    TN_STORAGE_STRING, /* string, binary */
} tn_storage;

tn_storage tn_type_storage(tn_type type);
size_t tn_storage_bytes(tn_storage storage);
/* Of one value in a vector. */
size_t tn_type_bytes(tn_type type);

tn_type tn_type_decimal(unsigned precision, unsigned scale);
bool tn_type_equal(tn_type a, tn_type b);
bool tn_type_is_integer(tn_type type);
bool tn_type_is_number(tn_type type);
/* An integer or a decimal. */
bool tn_type_is_exact(tn_type type);
/* A date or a timestamp. */
bool tn_type_is_dated(tn_type type);
/* Stored as an integer of 32 or 64 bits, so that a value can index a bitmap or an array. */
bool tn_type_suits_bitmap(tn_type type);

/* The type that both convert to implicitly, as for a comparison, CASE or UNION. */
bool tn_type_common(tn_type a, tn_type b, tn_type *common);

/* Whether CAST is defined, though it may fail for some values. */
bool tn_type_can_cast(tn_type from, tn_type to);

typedef struct {
    char text[24];
} tn_type_name;

/* As in SQL, such as "DECIMAL(15,2)". */
tn_type_name tn_type_to_name(tn_type type);
