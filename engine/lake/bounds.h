/* engine/lake/bounds.h: what can be said of a filter from a summary of the rows. All pruning goes
 * through here: of folders, manifests, files and row groups. */
#pragma once
#include "vector/expr.h"

/* What is known of one column's values. A zeroed one knows nothing. */
typedef struct {
    bool no_nulls, only_nulls;
    bool has_min, has_max;
    bool may_hide_nan; /* writers leave NaN, the greatest double, out of their bounds */
    tn_value min, max; /* inclusive, and not necessarily reached */
    /* If set, every value falls in this one of n_buckets. */
    uint32_t (*bucket_of)(const tn_value *value, uint32_t n_buckets);
    uint32_t n_buckets, bucket;
} tn_bounds;

/* Every row has this value, which may be NULL. */
tn_bounds tn_bounds_of_value(tn_value value);
/* These keep the tighter of the old bound and the new. */
void tn_bounds_raise_min(tn_bounds *bounds, tn_value min);
void tn_bounds_lower_max(tn_bounds *bounds, tn_value max);
/* Every string starts with a prefix that is at most this one. */
void tn_bounds_lower_max_prefix(tn_arena *arena, tn_bounds *bounds, tn_value prefix);

/* Whether a value that is not NULL may lie within both. */
bool tn_bounds_may_meet(const tn_bounds *a, const tn_bounds *b);

typedef enum { TN_NO_ROW_PASSES, TN_SOME_ROWS_MAY_PASS, TN_EVERY_ROW_PASSES } tn_rows_passing;

/* `bounds` has an entry for each of the slots. The arena is scratch space. */
tn_rows_passing tn_bounds_judge(tn_arena *arena, tn_expr_list conjuncts, tn_slot_list slots,
                                const tn_bounds *bounds);
