/* model/optimizer/decorrelate/correlation.h: the two ways to free one subquery of the outer slots
 * that it reads. The subquery holds no APPLY any more. It may also read the slots of queries
 * further out, which count as constants until their own APPLY is removed. */
#pragma once
#include "model/plan/plan.h"

/* A CTE within the subquery that has been given the domain's columns. */
typedef struct {
    uint32_t id;
    tn_slot_list domain;
} tn_dependent_cte;

typedef struct {
    tn_plan *plan;
    tn_node *outer;
    tn_slot_list parameters; /* the outer slots that the subquery reads */
    uint32_t *n_ctes;

    /* Set once the outer rows are read twice. `outer` is then a scan of this WITH, which still
     * lacks its body. */
    tn_node *with;
    TN_LIST(tn_dependent_cte) dependent_ctes;
} tn_correlation;

/* correlation.c */

void tn_correlation_find_parameters(tn_correlation *correlation, const tn_node *subquery);
bool tn_correlation_in_expr(const tn_correlation *correlation, const tn_expr *expr);
/* Whether the node's own expressions read a parameter. */
bool tn_correlation_in_node(const tn_correlation *correlation, const tn_node *node);
bool tn_correlation_in_tree(const tn_correlation *correlation, const tn_node *node);

/* Replaces slots by others in the node's own expressions. */
void tn_correlation_substitute(tn_plan *plan, tn_node *node, tn_slot_list from, tn_slot_list to);
/* Gives a tree's outputs new slots, so that another node may define the old ones. */
void tn_correlation_release_outputs(tn_plan *plan, tn_node *tree);
tn_slot_list tn_correlation_similar_slots(tn_plan *plan, tn_slot_list slots);

/* Nodes that output all that they yield. A projection or filter of nothing is its input. */
tn_node *tn_correlation_join(tn_plan *plan, tn_join_kind kind, tn_node *left, tn_node *right,
                             tn_expr_list conditions);
tn_node *tn_correlation_project(tn_plan *plan, tn_node *input, tn_projection_list columns);
tn_node *tn_correlation_filter(tn_plan *plan, tn_node *input, tn_expr_list predicate);
/* A count that an outer join has made NULL is 0. */
const tn_expr *tn_correlation_count_or_zero(tn_plan *plan, tn_slot count);
tn_aggregate_column tn_correlation_single_value(tn_plan *plan, tn_slot input, tn_slot output);

/* lift.c: moves the conditions that read parameters out of the subquery, where that is possible.
 * Each function returns conditions on which to join the outer rows with what is left. */

bool tn_correlation_can_lift(const tn_correlation *correlation, const tn_node *node);
tn_expr_list tn_correlation_lift(const tn_correlation *correlation, tn_node *node);
/* For an aggregate without keys. It gains some, so it no longer has a row for an empty input. */
bool tn_correlation_can_lift_total(const tn_correlation *correlation, const tn_node *aggregate);

/* domain.c: the general method. It works on any subquery, at the cost of more joins. */

tn_expr_list tn_correlation_join_domain(tn_correlation *correlation, tn_node **subquery);
/* For an aggregate without keys, which gains some. */
tn_expr_list tn_correlation_group_by_domain(tn_correlation *correlation, tn_node *aggregate);
