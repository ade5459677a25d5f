/* model/estimators/starrocks/rules.h: the cardinality rules of StarRocks 3.3.5.
 *
 * The source is the package com.starrocks.sql.optimizer.statistics, whose classes are named beside
 * each rule. What looks unintended there is kept and marked as a quirk, since the aim is equal
 * numbers. For the same reason products keep StarRocks' order: rounding decides ties in the memo.
 *
 * Rules change an estimate in place. Each starts from a copy. */
#pragma once
#include "model/estimators/builtin.h"
#include "model/estimators/estimate.h"

#include <math.h>

typedef struct {
    bool correlated_joins;   /* cbo_use_correlated_join_estimate */
    bool foreign_keys;       /* enable_ukfk_opt */
    bool histograms;         /* whether those in the statistics are used */
    bool asks_connector;     /* lake tables are seen as if ANALYZE had never run */
    bool iceberg_statistics; /* enable_iceberg_column_statistics */
    size_t max_dp_inputs;    /* cbo_max_reorder_node_use_dp */
} tn_rules_settings;

typedef struct {
    tn_arena *arena;
    const tn_plan *plan;
    tn_rules_settings settings;
    int utc_offset_seconds;
    bool skips_cap;           /* while another estimator is about to replace the rows */
    tn_estimate_trail *trail; /* where steps are noted; NULL to skip them */
} tn_rules;

/* From the arguments of tn_estimator_starrocks, or its defaults for NULL. */
tn_rules_settings tn_rules_read_settings(const tarn_argument *arguments);

/* Java's min and max, which unlike fmin and fmax pass NaN on. Several rules depend on that. */
static inline double tn_rules_min(double a, double b) {
    return a < b || isnan(a) ? a : b;
}

static inline double tn_rules_max(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

/* rules.c: estimates as working values. */

static inline const tn_estimate *tn_rules_child(const tn_node *node, size_t child) {
    return node->children.items[child]->estimate;
}

/* With no columns. */
tn_estimate *tn_rules_new(const tn_rules *rules, double rows);
tn_estimate *tn_rules_of_unknown_columns(const tn_rules *rules, double rows, tn_slot_list slots);
/* The input's rows, with the columns of `from` under the slots of `to`. */
tn_estimate *tn_rules_renamed(const tn_rules *rules, const tn_estimate *input, tn_slot_list from,
                              tn_slot_list to);
/* The copy has no trail. */
tn_estimate *tn_rules_copy(const tn_rules *rules, const tn_estimate *estimate);
void tn_rules_set_rows(tn_estimate *estimate, double rows);
/* Sets the rows and lowers distinct counts to them, unless a column is unknown or the estimate is
 * flagged: then it does nothing at all. */
void tn_rules_cap(const tn_rules *rules, tn_estimate *estimate, double rows);
void tn_rules_set_rows_and_cap(const tn_rules *rules, tn_estimate *estimate, double rows);
/* Unknown if the estimate lacks the column. */
tn_column_statistics tn_rules_column(const tn_estimate *estimate, tn_slot slot);
tn_column_estimate tn_rules_new_column(const tn_rules *rules, tn_slot slot,
                                       tn_column_statistics statistics);
void tn_rules_add(const tn_rules *rules, tn_estimate *estimate, tn_slot slot,
                  tn_column_statistics statistics);
/* Does nothing unless the operand is a bare column of the estimate. */
void tn_rules_update(const tn_rules *rules, tn_estimate *estimate, const tn_expr *operand,
                     tn_column_statistics statistics);
double tn_rules_type_bytes(tn_type type);

typedef struct {
    const char *rule;
    const tn_expr *subject; /* may be NULL */
    const char *guess;      /* may be NULL */
} tn_rules_step;

/* Adds a step to the trail, if one is kept. */
void tn_rules_note(const tn_rules *rules, tn_rules_step step, double rows, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* The same for a step that has no subject and guesses nothing. */
void tn_rules_note_rows(const tn_rules *rules, const char *rule, const tn_estimate *estimate,
                        const char *inputs);

/* range.c */

typedef struct {
    double low, high, ndv; /* NaN, NaN and 0 if it is empty */
} tn_rules_range;

tn_rules_range tn_rules_range_of(const tn_column_statistics *column);
tn_rules_range tn_rules_intersect(tn_rules_range a, tn_rules_range b);
/* The share of a that b covers. Sets *is_guess if that is a default constant. */
double tn_rules_overlap(tn_rules_range a, tn_rules_range b, bool *is_guess);

/* expression.c and function.c */

tn_column_statistics tn_rules_expression(const tn_rules *rules, const tn_estimate *input,
                                         const tn_expr *expr);
/* `rows` is the number of results: the groups of an aggregate, or the input rows of a window. */
tn_column_statistics tn_rules_aggregate_call(const tn_rules *rules, const tn_estimate *input,
                                             const tn_aggregate_call *call, double rows);
/* Counts references to columns, repeats included, and sets *last to the last one. */
size_t tn_rules_count_columns(const tn_expr *expr, const tn_expr **last);
const tn_expr *tn_rules_without_casts(const tn_expr *expr);

typedef struct {
    const char *name;
    tn_type type;
    const tn_column_statistics *args; /* all known */
    size_t n_args;
    double input_rows, rows;
    int utc_offset_seconds;
} tn_rules_call;

tn_column_statistics tn_rules_function(const tn_rules_call *call);

/* predicate.c, comparison.c and histogram.c */

void tn_rules_filter(const tn_rules *rules, tn_estimate *estimate, tn_expr_list conjuncts);
void tn_rules_compare(const tn_rules *rules, tn_estimate *estimate, const tn_expr *comparison);
/* The rows that left = right keeps. tn_rules_equate then narrows the two columns. */
double tn_rules_equality_rows(const tn_rules *rules, const tn_estimate *estimate, tn_join_key key);
void tn_rules_equate(const tn_rules *rules, tn_estimate *estimate, tn_join_key key);

typedef struct {
    const tn_expr *whole, *operand;
    tn_comparison comparison;
    tn_column_statistics column;
    const tn_value *literal; /* NULL for a constant that was not folded */
} tn_rules_constant_test;

/* False, with nothing changed, if the column's histogram does not decide the test. */
bool tn_rules_compare_by_histogram(const tn_rules *rules, tn_estimate *estimate,
                                   const tn_rules_constant_test *test);

/* join.c */

typedef struct {
    tn_join_kind kind;
    const tn_estimate *left, *right;
    tn_join_key_list keys;
    tn_expr_list others;
} tn_rules_join_inputs;

/* `estimate` comes with the columns that the two sides pass up, and leaves as the join's. */
void tn_rules_join(const tn_rules *rules, tn_estimate *estimate, const tn_rules_join_inputs *join);
/* Whether the condition is = or <=>, and if so its two sides. */
bool tn_rules_as_key(const tn_expr *condition, tn_join_key *key);

/* grouping.c and sets.c */

tn_estimate *tn_rules_aggregate(const tn_rules *rules, const tn_node *node);
tn_estimate *tn_rules_set_operation(const tn_rules *rules, const tn_node *node);

/* scan.c, partitions.c and operators.c */

/* The scan before its predicate. Sets *predicate to the conjuncts that are left to estimate. */
tn_estimate *tn_rules_scan(const tn_rules *rules, const tn_node *scan, tn_expr_list *predicate,
                           GError **error);

typedef TN_LIST(const tn_partition *) tn_rules_partition_list;

/* Those of the table's statistics that have rows and may meet the scan's predicate. */
tn_rules_partition_list tn_rules_select_partitions(const tn_rules *rules, const tn_node *scan);
/* The scan's conjuncts, less those that pruning has accounted for. */
tn_expr_list tn_rules_unpruned_conjuncts(const tn_rules *rules, const tn_node *scan,
                                         tn_rules_partition_list selected);
/* Narrows the estimate's partition columns to the selected partitions. */
void tn_rules_narrow_to_partitions(const tn_rules *rules, const tn_node *scan,
                                   tn_rules_partition_list selected, tn_estimate *estimate);

/* The work of any node but a scan, before its predicate and limit. Its children have estimates, as
 * has `definition`, which is the CTE that a CTE scan reads. */
tn_estimate *tn_rules_operator(const tn_rules *rules, const tn_node *node,
                               const tn_node *definition);
/* The step after every operator: predicate, limit, and the children's flags. */
void tn_rules_finish(const tn_rules *rules, const tn_node *node, tn_expr_list predicate,
                     tn_estimate *estimate);

/* subplans.c */

struct tn_join_block;
/* Joins the estimates of a set's parts. `searches` tries every split and keeps the memo's choice;
 * otherwise one order is used. */
tn_estimate *tn_rules_subplan(tn_rules rules, struct tn_join_block *block, uint64_t set,
                              bool searches);
