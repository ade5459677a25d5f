/* bench/analyze.h: collects a lake table's statistics, and keeps them in the user's cache folder
 * under the identity of its files. */
#pragma once
#include "model/catalog/statistics.h"

typedef enum {
    TN_ANALYZE_REFRESH, /* uses cached statistics, and collects only if they are out of date */
    TN_ANALYZE_MISSING, /* also collects for a table that was never analyzed */
    TN_ANALYZE_ALWAYS,
} tn_analyze_when;

typedef struct {
    tn_analyze_when when;
    size_t n_threads;
    /* About this share of the rows is read. With 0, all are, or as many as when last analyzed. */
    double sample_fraction;
    uint64_t seed;
    const char *location; /* of the lake, which with its name tells a table from others */
} tn_analyze_options;

/* Sets table->statistics, in the arena, for a table that engine/lake opened. They stay NULL for a
 * table that was never analyzed under TN_ANALYZE_REFRESH. The result does not depend on the number
 * of threads. A cache that is damaged or cannot be written only costs time, unless `when` is
 * ALWAYS. A failed read is an error, since what would be collected instead may differ. */
bool tn_analyze_table(tn_arena *arena, tn_table *table, const tn_analyze_options *options,
                      GError **error);
