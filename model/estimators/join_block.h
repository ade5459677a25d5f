/* model/estimators/join_block.h: inputs under inner joins, and the size of any set of them.
 *
 * A set's estimate does not depend on the order in which a search asks, so the memo's rule is
 * already applied: see model/estimators/starrocks/subplans.c. Each is computed once. */
#pragma once
#include "base/bitset.h"
#include "model/estimators/estimate.h"

/* Bit i stands for input i. */
typedef uint64_t tn_input_set;
typedef TN_LIST(tn_input_set) tn_input_set_list;
enum { TN_JOIN_BLOCK_MAX_INPUTS = 64 };

typedef struct tn_join_block tn_join_block;
typedef TN_LIST(tn_join_block *) tn_join_block_list;

/* `inputs` are in the query's order, with their own filters in their predicates. This estimates
 * them: leave scans without an estimate, so that an estimator sees the whole block at once.
 * `conditions` are the conjuncts over several inputs, as written: equalities that follow from
 * them are found here. `outputs` are the slots needed above. The estimation owns the block. */
tn_join_block *tn_join_block_new(tn_estimation *estimation, tn_node_list inputs,
                                 tn_expr_list conditions, tn_slot_list outputs);

/* Any set but the empty one, connected or not. A repeated call is one hash lookup. */
const tn_estimate *tn_join_block_estimate(tn_join_block *block, tn_input_set set);
/* Overrides one set's rows; larger sets follow. Call it before asking for estimates. */
void tn_join_block_set_rows(tn_join_block *block, tn_input_set set, double rows);

tn_node_list tn_join_block_inputs(const tn_join_block *block);
tn_expr_list tn_join_block_conditions(const tn_join_block *block);
tn_slot_list tn_join_block_outputs(const tn_join_block *block);
/* Unique in the block. An input that is not a scan goes by the aliases beneath it, as "(a b)". */
const char *tn_join_block_alias(const tn_join_block *block, size_t input);
