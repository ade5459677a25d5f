/* model/estimators/rivals/join_tree.h: a set of relations as a tree of equi-joins on base tables.
 */
#pragma once
#include "model/estimators/rivals/codes.h"

/* A class of equal columns that joins two or more of the set's relations. */
typedef struct {
    tarn_relation_set relations;
    uint32_t *columns; /* by relation */
    double distinct;   /* of the column that has most, by the tables' statistics */
} tn_rival_class;

typedef struct {
    const tarn_block *block;
    tarn_relation_set set;
    TN_LIST(tn_rival_class) classes;
    double selectivity; /* of the conditions that are no equalities, by StarRocks' rules */
} tn_rival_graph;

/* The rows of the graph's set, or TARN_DECLINE. The arena lasts only for the call. */
typedef double tn_rival_method(tn_rival *rival, tn_arena *arena, const tn_rival_graph *graph);

/* Declines, with the reason in the --why trail, unless the set is of tables that can be scanned and
 * filtered, joined on bare columns. Also declines if the method overflows. */
double tn_rival_estimate(tarn_estimator_context *context, const tarn_block *block,
                         tarn_relation_set set, tn_rival_method *method);

/* The relation's columns in the classes that it shares with any of `others`, in the classes' order.
 */
tn_rival_key tn_rival_shared_key(const tn_rival_graph *graph, uint32_t relation,
                                 tarn_relation_set others);

/* The keys have no columns for a root, or where only other conditions join the two. */
typedef struct {
    uint32_t relation;
    uint32_t parent; /* a position in the tree, before this one; 0 for the root */
    tn_rival_key key, parent_key;
} tn_rival_branch;

typedef struct {
    tn_rival_branch *branches; /* the root first */
    uint32_t n;
    /* The graph's, times 1 / distinct values for each equality that closes a cycle. */
    double selectivity;
} tn_rival_tree;

/* The spanning tree that keeps the most selective equalities: all of them, if any tree can. */
tn_rival_tree tn_rival_span(tn_arena *arena, const tn_rival_graph *graph, uint32_t root);
