/* vector/expr_internal.h: what the files of vector/ share to build expressions. */
#pragma once
#include "vector/expr.h"

/* The shape with a copy of these arguments, unchecked. */
const tn_expr *tn_expr_node(tn_arena *arena, tn_expr shape, const tn_expr *const *args,
                            size_t n_args);
/* Changes one of *args, which start as those of `expr` and are copied at the first change. */
void tn_expr_replace_arg(tn_arena *arena, const tn_expr *expr, tn_expr_list *args, size_t position,
                         const tn_expr *replacement);
/* Equal but perhaps for their arguments. */
bool tn_expr_same_operation(const tn_expr *a, const tn_expr *b);

/* A constant, if all the arguments are and the operation succeeds. Otherwise the expression. */
const tn_expr *tn_expr_fold_operation(tn_arena *arena, const tn_expr *expr);

/* Such a constant takes the type that its place needs, as PostgreSQL's untyped literals do. */
bool tn_expr_is_text_literal(const tn_expr *expr);
/* An integer or decimal operand as a decimal, with no more digits than a constant needs. */
tn_type tn_expr_decimal_type(const tn_expr *expr);
/* Casts the items, in place, to the type that they have in common. `what` names the operation. */
bool tn_expr_unify(tn_arena *arena, tn_expr_list exprs, const char *what, GError **error);
