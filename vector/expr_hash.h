/* vector/expr_hash.h: for finding an expression in a long list, through base/hash_index.h. */
#pragma once
#include "base/hash_index.h"
#include "vector/expr.h"

/* Alike for equal expressions, and for comparisons that mirror each other. */
uint64_t tn_expr_hash(const tn_expr *expr);
uint64_t tn_expr_list_hash(tn_expr_list exprs);
