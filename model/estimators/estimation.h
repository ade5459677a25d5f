/* model/estimators/estimation.h: what the files behind estimate.h and join_block.h share, and what
 * bench/ needs in order to study a block. The optimizer has no use for it. */
#pragma once
#include "model/estimators/join_block.h"
#include "model/estimators/starrocks/rules.h"

struct tn_estimation {
    tn_plan *plan;
    tn_estimator *estimator; /* NULL for `starrocks` as it comes */
    tn_rules rules;
    bool keeps_trails;
    /* Shows other estimators a sub-plan without the IS NOT NULL tests that joins above it imply, so
     * that its count is the one that benchmarks publish. */
    bool hides_key_null_tests;
    TN_LIST(const tn_node *) cte_definitions; /* by id */
    tn_join_block_list blocks; /* inner ones first; a scan outside any join is a block of its own */
    GError *error;
};

/* Keeps the first error and frees any other. NULL is no error. */
void tn_estimation_fail(tn_estimation *estimation, GError *error);
/* The conjuncts of a node's predicate that other estimators are shown. */
tn_expr_list tn_estimation_filters(const tn_estimation *estimation, const tn_node *node);
/* The rules, writing to the trail if the estimation keeps trails. */
tn_rules tn_estimation_rules(const tn_estimation *estimation, tn_estimate_trail *trail);
/* A scan's estimate by the rules alone, through its predicate and limit. */
tn_estimate *tn_estimation_scan(tn_estimation *estimation, const tn_rules *rules,
                                const tn_node *scan);

typedef struct {
    const tn_expr *expr;
    tn_input_set inputs;
    /* An = or <=> between separate inputs, and the inputs that each side reads. */
    bool is_key;
    tn_join_key key;
    tn_input_set left, right;
} tn_block_condition;

/* Columns that conditions make equal. An integer may have been widened for the comparison. */
typedef struct {
    tn_expr_list members;
    tn_input_set inputs;
} tn_block_class;

typedef struct {
    tn_input_set set;
    double rows;
} tn_block_override;

typedef TN_LIST(const tn_scan *) tn_scan_list;

/* A negative answer leaves the set to the rules. */
typedef double tn_rows_source(void *context, tn_input_set set, tn_estimate_trail *trail);

struct tn_join_block {
    tn_estimation *estimation;
    uint32_t index; /* in the estimation */
    tn_node_list inputs;
    tn_expr_list condition_exprs;
    tn_slot_list outputs;
    const char **aliases;
    const tn_estimate **input_estimates; /* as they came, for those that are not scans */
    TN_LIST(tn_block_condition) conditions;
    TN_LIST(tn_block_class) classes;

    /* By slot: the input that yields it, and the inputs whose conditions read it (all of them for
     * an output). A set passes a column up if it is needed by an input outside the set. */
    size_t n_slots;
    tn_input_set *input_of, *needed_by;
    /* By input: those that a condition on just the two joins it to; and those in its classes too.
     */
    tn_input_set *written_neighbours, *neighbours;
    uint8_t *by_falling_rows;
    bool searches_all_orders;

    GHashTable *subplans;
    TN_LIST(tn_block_override) overrides;
    struct {
        tn_rows_source *rows; /* NULL for the rules */
        /* NULL, or as tarn_estimator's distinct. */
        double (*distinct)(void *context, size_t input, uint32_t column, tn_estimate_trail *trail);
        bool counts_every_input, counts_cross_products;
        void (*close)(void *context);
        void *context;
    } source;
    struct {
        tn_column_estimate *columns;
        tn_join_key *keys;
        const tn_expr **others;
    } scratch;
};

/* Whether it is a plain equality between two inputs. */
static inline bool tn_block_condition_is_edge(const tn_block_condition *condition) {
    return condition->is_key && !condition->key.nulls_match &&
           tn_bitset_size(condition->inputs) == 2;
}

/* Whether a join within the set tests it. */
static inline bool tn_block_condition_applies(const tn_block_condition *condition,
                                              tn_input_set set) {
    return !(condition->inputs & ~set) && tn_bitset_size(set) > 1;
}

/* The search's stand-in for all the plans of a set: a join without children, whose estimate says
 * which set that is. */
static inline bool tn_node_stands_for_set(const tn_node *node) {
    return node->kind == TN_NODE_JOIN && node->children.n == 0;
}

/* The part of the set that its first input reaches. */
tn_input_set tn_input_set_component(tn_input_set set, const tn_input_set *neighbours);

static inline bool tn_input_set_is_connected(tn_input_set set, const tn_input_set *neighbours) {
    return tn_input_set_component(set, neighbours) == set;
}

/* join_graph.c: fills in the block's conditions, classes, slots, neighbours and aliases. */
void tn_join_block_read_graph(tn_join_block *block);
tn_input_set tn_join_block_all(const tn_join_block *block);
/* Widening an integer changes no value, so a join on the result is still a join on the column. */
const tn_expr *tn_join_block_without_widening(const tn_expr *operand);
/* The position of the class that a condition belongs to, or -1. */
ptrdiff_t tn_join_block_class_of(const tn_join_block *block, const tn_block_condition *condition);
/* The scan that the input is, perhaps under projections. NULL if more than its filters lie between
 * the table and the block. */
const tn_node *tn_join_block_scan(const tn_join_block *block, size_t input);
/* The expression with what such an input's projections compute replaced by its definition. */
const tn_expr *tn_join_block_over_scan(const tn_join_block *block, size_t input,
                                       const tn_expr *expr);
/* By size, and then by number. The comparison takes two pointers to sets. */
int tn_input_sets_compare(const void *a, const void *b);
/* The connected sets, sorted. False if there are more than `limit`. */
bool tn_join_block_list_sets(const tn_join_block *block, size_t limit, tn_input_set_list *sets);

/* join_names.c */

/* Fills in the aliases. */
void tn_join_block_name_inputs(tn_join_block *block);
/* Every scan beneath the set. Without `each_cte_once`, a CTE's come once for each reader. */
tn_scan_list tn_join_block_scans(const tn_join_block *block, tn_input_set set, bool each_cte_once);
/* Its aliases, sorted, with spaces between them. In the plan's arena. */
const char *tn_join_block_name(const tn_join_block *block, tn_input_set set);

/* join_block.c */

/* As if no rows had been overridden. */
const tn_estimate *tn_join_block_unmodified(tn_join_block *block, tn_input_set set);
/* The same block with its rows from elsewhere, those of every input too. The caller closes it. */
tn_join_block *tn_join_block_twin(const tn_join_block *block, tn_rows_source *rows, void *context);
/* The block whose whole join, or lone scan, the estimated node is; or NULL. */
tn_join_block *tn_estimation_block_of(const tn_estimation *estimation, const tn_node *node);
/* A block of one estimated operator, to count it or write its SQL. It has no estimates of its own,
 * is not among the estimation's blocks, and needs no closing. */
tn_join_block *tn_join_block_around(tn_estimation *estimation, tn_node *node,
                                    const tn_estimate *estimate);
void tn_join_block_close(tn_join_block *block);

/* host/ */

tn_rules_settings tn_estimator_settings(const tn_estimator *estimator);
/* Makes the estimator the block's source, unless it is `starrocks`. */
void tn_estimator_open_block(tn_estimator *estimator, tn_join_block *block);
/* Its count of an operator that is no scan, or TARN_DECLINE. `estimate` is that of the rules. */
double tn_estimator_count_operator(tn_estimation *estimation, tn_node *node,
                                   const tn_estimate *estimate, tn_estimate_trail *trail);

/* sql/: texts that run without the rest of the query, in the plan's arena. */

/* SELECT COUNT(*) over a set, with its conditions as they were written. */
const char *tn_join_block_sql(const tn_join_block *block, tn_input_set set);
/* The same in a form that depends neither on their order nor on which equalities are implied. */
const char *tn_join_block_canonical_sql(const tn_join_block *block, tn_input_set set);
/* The same count for several inputs, in a form that joins as few rows as it can. */
const char *tn_join_block_grouped_sql(const tn_join_block *block, tn_input_set set);
const char *tn_join_block_expr_sql(const tn_join_block *block, const tn_expr *expr);
/* SELECT of expressions over a node's outputs. */
const char *tn_estimation_columns_sql(const tn_estimation *estimation, const tn_node *node,
                                      tn_expr_list columns);
