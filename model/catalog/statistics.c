/* The axis that statistics put values on. */
#include "model/catalog/statistics.h"

#include <math.h>

enum { SECONDS_A_DAY = 86400 };

tn_column_statistics tn_statistics_unknown(void) {
    return (tn_column_statistics){-INFINITY, INFINITY, .avg_size = 1, .ndv = 1, .is_unknown = true};
}

tn_column_statistics tn_statistics_repaired(tn_column_statistics column) {
    if (column.ndv <= 0)
        column.ndv = 1;
    if (column.min > column.max) {
        column.min = -INFINITY;
        column.max = INFINITY;
    }
    return column;
}

double tn_statistics_position(const tn_value *value, int utc_offset_seconds) {
    if (value->is_null)
        return NAN;
    switch (value->type.kind) {
    case TN_TYPE_DATE:
        return (double)value->integer * SECONDS_A_DAY - utc_offset_seconds;
    case TN_TYPE_TIMESTAMP:
        return (double)value->integer / G_USEC_PER_SEC - utc_offset_seconds;
    case TN_TYPE_TIME:
        return (double)value->integer / G_USEC_PER_SEC;
    case TN_TYPE_BOOLEAN:
        return (double)value->integer;
    default:
        return tn_type_is_number(value->type) ? tn_value_to_double(value) : NAN;
    }
}

/* As in StarRocks, a whole double has no fraction, while a decimal keeps its scale. */
char *tn_statistics_text(tn_arena *arena, const tn_value *value) {
    g_autoptr(GString) text = g_string_new(NULL);
    tn_value_format(value, text);
    if (tn_type_storage(value->type) == TN_STORAGE_F64 && g_str_has_suffix(text->str, ".0"))
        g_string_truncate(text, text->len - strlen(".0"));
    return tn_arena_strdup(arena, text->str);
}
