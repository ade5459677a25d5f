/* model/plan/walk.h: the slots and expressions in one node, whatever its kind. */
#pragma once
#include "model/plan/plan.h"

/* Appends the slots that the node's own work reads from its children, if the list lacks them.
 * That leaves out its predicate and what it merely passes on. */
void tn_node_add_read_slots(tn_arena *arena, const tn_node *node, tn_slot_list *slots);

/* Either function may be NULL, for no change. */
typedef struct {
    const tn_expr *(*expr)(void *context, const tn_expr *expr);
    tn_slot (*slot)(void *context, tn_slot slot); /* not for those in expressions or CTE sources */
    void *context;
} tn_node_mapper;

/* Replaces each expression and slot of one logical node. The node gets lists of its own, so others
 * that shared them are unchanged. */
void tn_node_map(tn_arena *arena, tn_node *node, tn_node_mapper mapper);

typedef void tn_expr_visitor(void *context, const tn_expr *expr);
/* Shows the visitor each expression that tn_node_map would replace. */
void tn_node_visit_exprs(const tn_node *node, tn_expr_visitor *visit, void *context);
