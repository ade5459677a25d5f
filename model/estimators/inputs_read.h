/* model/estimators/inputs_read.h: which inputs of a join an expression involves. The arrays are by
 * slot. */
#pragma once
#include "model/estimators/join_block.h"

static inline tn_input_set tn_expr_inputs(const tn_input_set *input_of, const tn_expr *expr) {
    tn_input_set inputs = expr->kind == TN_EXPR_COLUMN ? input_of[expr->slot] : 0;
    for (size_t i = 0; i < expr->args.n; i++)
        inputs |= tn_expr_inputs(input_of, expr->args.items[i]);
    return inputs;
}

/* Notes that those inputs need each slot that the expression reads. */
static inline void tn_expr_mark_needed(tn_input_set *needed_by, const tn_expr *expr,
                                       tn_input_set by) {
    if (expr->kind == TN_EXPR_COLUMN)
        needed_by[expr->slot] |= by;
    for (size_t i = 0; i < expr->args.n; i++)
        tn_expr_mark_needed(needed_by, expr->args.items[i], by);
}
