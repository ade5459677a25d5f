/* model/optimizer/search/distribution.h: which workers have which rows. */
#pragma once
#include "model/plan/plan.h"

/* Rows hashed on more keys count as spread anyhow, and further names of a key are forgotten. */
enum { TN_DISTRIBUTION_MAX_KEYS = 6, TN_DISTRIBUTION_MAX_NAMES = 4 };

typedef struct {
    enum { TN_SPREAD_ANYHOW, TN_SPREAD_ON_FIRST, TN_SPREAD_BY_HASH, TN_SPREAD_TO_ALL } kind;
    uint32_t n_keys;
    /* For each key, slots that hold its value in every row. A 0 ends them. */
    tn_slot keys[TN_DISTRIBUTION_MAX_KEYS][TN_DISTRIBUTION_MAX_NAMES];
} tn_distribution;

tn_distribution tn_distribution_after(const tn_exchange *exchange);
bool tn_distribution_has_name(const tn_distribution *distribution, size_t key, const tn_expr *expr);
/* Forgets the slots that are not passed on. */
void tn_distribution_restrict(tn_distribution *distribution, tn_slot_list outputs);
/* Of a join's rows, from the distributions of its inputs. */
tn_distribution tn_distribution_of_join(const tn_join *join, const tn_distribution *probe,
                                        const tn_distribution *build);

/* Of the rows of an operator that leaves its input's where they are. */
tn_distribution tn_distribution_through(const tn_node *node, tn_distribution input);
/* Of a physical plan for several workers. */
tn_distribution tn_distribution_of_plan(const tn_node *node);

/* Whether both put each row in the same place. */
bool tn_distribution_same(const tn_distribution *a, const tn_distribution *b);
/* Whether rows that agree on the keys are on one worker. */
bool tn_distribution_groups(const tn_distribution *distribution, tn_expr_list keys);
/* Whether rows are where a shuffle on just these keys, in this order, would put them. */
bool tn_distribution_is_hash_of(const tn_distribution *distribution, tn_expr_list keys);
