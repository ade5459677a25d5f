/* model/plan/kinds.h: what holds for every node of a kind, in one table. */
#pragma once
#include "model/plan/plan.h"

typedef struct {
    const char *name;  /* in JSON */
    const char *title; /* in EXPLAIN's text, unless that depends on the node */
    bool stores_input; /* it emits no row before its one child has ended */
} tn_node_traits;

const tn_node_traits *tn_node_traits_of(const tn_node *node);
size_t tn_node_count_kinds(void);
