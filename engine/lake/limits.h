/* engine/lake/limits.h: the limits that more than one reader keeps. docs/limits.md lists all. */
#pragma once
#include "engine/lake/bytes.h"

enum {
    TN_LAKE_MAX_COLUMNS = 20000,
    TN_LAKE_MAX_NESTING = 100,
    TN_LAKE_MAX_NAME_BYTES = 4096, /* of a column, with the names of the structs around it */
};

/* A few bytes can hold any number of equal rows, so a file's size sets no bound. */
#define TN_LAKE_MAX_FILE_ROWS INT64_C(10000000000)

/* Whether a schema that has this many columns so far may take a field of this depth and name. */
bool tn_lake_check_field(size_t n_columns, unsigned depth, size_t name_bytes, GError **error);
