#include "engine/lake/limits.h"

bool tn_lake_check_field(size_t n_columns, unsigned depth, size_t name_bytes, GError **error) {
    if (n_columns >= TN_LAKE_MAX_COLUMNS)
        return tn_fail(error, TN_ERROR_LIMIT, "the schema has more than %d columns",
                       TN_LAKE_MAX_COLUMNS);
    if (depth > TN_LAKE_MAX_NESTING)
        return tn_fail(error, TN_ERROR_LIMIT, "fields are nested more than %d deep",
                       TN_LAKE_MAX_NESTING);
    return name_bytes <= TN_LAKE_MAX_NAME_BYTES ||
           tn_fail(error, TN_ERROR_LIMIT, "a column's name is longer than %d bytes",
                   TN_LAKE_MAX_NAME_BYTES);
}
