/* bench/study/chain.h: each estimator at a point, followed from its errors through the joins that
 * they chose to the time that those took. Times are under the first scheduler. */
#pragma once
#include "bench/estimate/scores.h"
#include "bench/study/summary.h"

/* A number that is not known is NAN. */
typedef struct {
    const char *name, *joins;
    bool is_changed;     /* its joins are not the first estimator's */
    double most_q_error; /* over its sub-plans */
    double p_error;
} tn_query_chain;

typedef struct {
    const char *label;
    size_t arm;
    tn_scores scores; /* over no sub-plans if the point has no evaluation */
    TN_LIST(tn_query_chain) queries;
    size_t n_changed;
} tn_estimator_chain;
typedef TN_LIST(tn_estimator_chain) tn_estimator_chain_list;

/* There are none unless the point has its plans. */
tn_estimator_chain_list tn_chains_of(tn_arena *arena, const tn_point *point);

/* The time from a query's start to its end, over seeds. It is NAN if the query never ran, or if a
 * run of it did not finish, whose status *worst then gets. */
tn_mean tn_chain_query_time(tn_sample sample, const char *name, tn_query_status *worst);
