/* model/optimizer/search/join_graph.h: a tree of joins as relations and the conditions on them.
 *
 * The right input of a left outer, semi, anti or mark join is a dependent relation. It may be
 * joined, by that same join, to any set that has the relations which its conditions read. Inner
 * relations come first, and are numbered as in the estimator's join block. */
#pragma once
#include "model/optimizer/search/memo.h"

typedef struct {
    tn_group *group;
    const tn_node *written; /* a dependent relation's join, or NULL */
    tn_join join;           /* the same, with its keys found */
    tn_input_set required;  /* of a dependent relation */
    tn_input_set neighbours;
} tn_graph_relation;

/* A conjunct of an inner join or of a filter. The lowest join that has its inputs applies it. */
typedef struct {
    const tn_expr *expr;
    tn_input_set inputs;
    tn_input_set operands[2]; /* what each side of an equality reads; otherwise empty */
    bool is_in_block;         /* the estimator's block knows it */
    ptrdiff_t class;          /* of an equality between columns in the block, or -1 */
} tn_condition;

/* Columns that the conditions make equal. Any two of them can be a join's key. */
typedef struct {
    tn_expr_list columns;
    tn_input_set inputs;
    /* Joins have made its columns equal within every set, so one key a join is enough. That does
     * not hold if a relation has two of them, or a view stands for a set. */
    bool needs_one_key;
} tn_column_class;

struct tn_join_graph {
    tn_join_block *block;
    tn_join_distribution hint;
    tn_input_set all, inner;
    TN_LIST(tn_graph_relation) relations;
    TN_LIST(tn_condition) conditions;
    TN_LIST(tn_column_class) classes;
    tn_slot_list slots, outputs;
    /* By slot. A set passes a slot on if it is an output or a relation outside the set needs it. */
    tn_input_set *relation_of, *needed_by;
    bool *is_output;
    struct {
        tn_group **groups; /* by the hash of their sets, with linear probing */
        size_t n, capacity;
    } table;
    struct {
        tn_join_key *keys;
        const tn_expr **conjuncts;
        bool *has_class;
    } scratch;
};

/* join_graph.c */

/* A scan counts as a graph of one relation. */
bool tn_join_graph_starts_at(const tn_node *node);
/* Returns the group of all the relations. */
tn_group *tn_join_graph_explore(const tn_search *search, tn_node *root);
/* A graph of the block's inputs, which cost nothing and lie anywhere. */
tn_join_graph *tn_join_graph_of_block(const tn_search *search, tn_join_block *block);

/* join_groups.c */

/* Whether one join can combine the two sets, each of which can be formed. */
bool tn_join_graph_may_join(const tn_join_graph *graph, tn_input_set a, tn_input_set b);
/* Makes and estimates the group on first use. */
tn_group *tn_join_graph_group(const tn_search *search, tn_join_graph *graph, tn_input_set set);
void tn_join_graph_add_split(const tn_search *search, tn_join_graph *graph, tn_input_set a,
                             tn_input_set b);
/* Its lists last until the next call. */
tn_join_candidate tn_join_graph_candidate(const tn_search *search, tn_join_graph *graph,
                                          tn_split split);
void tn_join_graph_implement(const tn_search *search, tn_group *group);

/* semi_join_orders.c: may replace the estimate of `on_top`, which joins `last` to the set's rest.
 */
void tn_join_graph_try_semi_join_orders(const tn_search *search, tn_join_graph *graph,
                                        tn_input_set set, const tn_graph_relation *last,
                                        tn_node *on_top);

/* join_order.c: adds the splits that are worth costing. */
void tn_join_graph_enumerate(const tn_search *search, tn_join_graph *graph);

/* views.c: finds the sets of scans that materialized views can stand for. */
void tn_join_graph_add_views(const tn_search *search, tn_join_graph *graph);

/* overrides.c: applies the options' row overrides that name inputs of the block. */
void tn_search_override_rows(const tn_search *search, tn_join_block *block);
