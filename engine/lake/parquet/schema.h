/* engine/lake/parquet/schema.h: a file's tree of fields, flattened to SQL columns. */
#pragma once
#include "base/list.h"
#include "engine/lake/parquet/format.h"
#include "engine/lake/thrift.h"
#include "vector/type.h"

enum { TN_NO_FIELD_ID = -1 };

/* A leaf outside any list or map; or a whole list or map, of type TN_TYPE_UNREADABLE. */
typedef struct {
    const char *name; /* dotted, within structs */
    int32_t id;
    uint32_t leaf;  /* its chunk's position in a row group */
    uint32_t width; /* bytes a value; 0 for byte arrays */
    tn_type type;
    uint8_t defined_level; /* the definition level of a value that is not NULL */
    bool is_unsigned;
    tn_physical_type physical;
    tn_logical_type logical;
    tn_time_unit unit;
} tn_parquet_field;

typedef struct {
    TN_LIST(tn_parquet_field) fields;
    size_t n_leaves;
    bool has_field_ids;
} tn_parquet_schema;

/* Reads the footer's list of schema elements. A malformed one fails the cursor. One that is past a
 * limit also sets the error. */
tn_parquet_schema tn_parquet_schema_read(tn_cursor *in, tn_thrift_field list, tn_arena *arena,
                                         GError **error);
