/* model/plan/tree.h: copies of a tree of nodes, and searches through it. */
#pragma once
#include "model/plan/plan.h"

/* One node, with a list of children of its own. It shares its other lists. */
tn_node *tn_node_clone(tn_arena *arena, const tn_node *node);
/* The same for a whole tree, which keeps its slots. */
tn_node *tn_node_clone_tree(tn_arena *arena, const tn_node *root);

size_t tn_node_count(const tn_node *root);
/* One more than the highest number of a CTE, or 0. */
uint32_t tn_node_count_ctes(const tn_node *root);
size_t tn_node_count_cte_scans(const tn_node *root, uint32_t id);
/* Appends the scans of one CTE, from left to right. */
void tn_node_add_cte_scans(tn_arena *arena, tn_node *root, uint32_t id, tn_node_list *scans);
/* The files of the table's scan that selects the most, or NULL if nothing scans it. */
const tn_file_selection *tn_node_widest_selection(const tn_node *root, const tn_table *table);
/* Whether a slot comes from the table, though rewrites may have removed its scans. */
bool tn_plan_names_table(const tn_plan *plan, const tn_table *table);
