/* model/estimators/estimate.h: how the optimizer learns the size of any part of a plan.
 *
 * The chosen estimator gives the rows of scans and inner joins, through join_block.h. StarRocks'
 * rules give the rest from those: the other operators, and the columns' statistics, but for
 * the distinct values that an estimator offers. */
#pragma once
#include "model/catalog/statistics.h"
#include "model/plan/plan.h"

typedef struct {
    tn_slot slot;
    bool is_shadow; /* a materialized view's second name for a column, which costs nothing */
    tn_column_statistics statistics;
    double cost_bytes; /* the width that the cost model counts */
    /* Shared by the columns of one table, if the estimator can tell how many of its rows are left.
     * Together they form no more groups than that. */
    const double *table_rows_left;
} tn_column_estimate;

/* One line of --why. */
typedef struct {
    const char *rule;   /* such as "equality" */
    const char *inputs; /* such as "d_year = 2000: 1 of 201 distinct values" */
    const char *guess;  /* the default constant that it fell back on, or NULL */
    double rows;        /* after the step */
} tn_estimate_step;
typedef TN_LIST(tn_estimate_step) tn_estimate_trail;

/* Immutable, and in the plan's arena. As in StarRocks, the columns are those that the operator
 * reads as well as those that it passes on. */
struct tn_estimate {
    double rows; /* at least 1, and fractional */
    TN_LIST(tn_column_estimate) columns;
    bool may_be_inaccurate;
    tn_estimate_trail trail; /* this operator's steps, if the estimation keeps them */
    /* For a set of a join block's inputs, which one; otherwise NULL and 0. */
    const struct tn_join_block *block;
    uint64_t set;
};

/* NULL if the estimate does not have the column. */
const tn_column_statistics *tn_estimate_column(const tn_estimate *estimate, tn_slot slot);
bool tn_estimate_has_unknown(const tn_estimate *estimate);
/* StarRocks' computeSize, in bytes. */
double tn_estimate_compute_size(const tn_estimate *estimate);
/* The memo's rule: of two estimates for equivalent plans, the one that their group keeps. */
const tn_estimate *tn_estimate_merge(const tn_estimate *kept, const tn_estimate *derived);

/* An estimator with its settings and synopsis: see registry.h. */
typedef struct tn_estimator tn_estimator;

/* One estimator's work on one query. Free it before the plan; its estimates stay with the plan. */
typedef struct tn_estimation tn_estimation;

/* A NULL estimator is `starrocks`. Trails cost time, so they are kept only on request. */
tn_estimation *tn_estimation_new(tn_estimator *estimator, tn_plan *plan, bool keeps_trails);
void tn_estimation_free(tn_estimation *estimation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_estimation, tn_estimation_free)

/* Whether the estimator is `starrocks`, so that rows depend on the order of joins. */
bool tn_estimation_uses_rules_alone(const tn_estimation *estimation);

/* Estimating always yields a number. If an estimator or a table failed on the way, this gives the
 * first such error, so call it before using the plan. */
bool tn_estimation_check(tn_estimation *estimation, GError **error);

/* Sets the node's estimate, rows and row_bytes, after doing so for each child that has no estimate.
 * Takes logical and physical nodes with their outputs set. A CTE's definition must come before its
 * scans: a WITH node sees to that, as does tn_estimation_define_cte. */
const tn_estimate *tn_estimate_node(tn_estimation *estimation, tn_node *node);
void tn_estimation_define_cte(tn_estimation *estimation, uint32_t id, const tn_node *definition);
/* Sets the same three fields from an estimate made elsewhere, such as a sub-plan's. */
void tn_estimate_attach(tn_node *node, const tn_estimate *estimate);

/* A copy with other rows, and no more distinct values than those. `rule` goes in its trail. */
const tn_estimate *tn_estimate_with_rows(tn_estimation *estimation, const tn_estimate *estimate,
                                         double rows, const char *rule);

/* What a group keeps once a scan of a materialized view is among its plans. `view` is that scan's
 * estimate, under any projection onto the group's slots; `shadows` are that projection's slots. */
const tn_estimate *tn_estimate_merge_view(tn_estimation *estimation, const tn_estimate *kept,
                                          const tn_estimate *view, tn_slot_list shadows);
/* For a single-table view that is built on another candidate of its group: that other view's
 * estimate, with the rows that this view's scan has before its predicate. */
const tn_estimate *tn_estimate_nested_view(tn_estimation *estimation, const tn_estimate *inner_view,
                                           const tn_node *outer_view_scan);
