/* model/schedulers/parts/flow.h: a minimum-cost flow from many sources to one sink, by GLPK. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct tn_flow_graph tn_flow_graph;
typedef int tn_flow_node;

enum { TN_FLOW_SINK = 1 };

tn_flow_graph *tn_flow_new(void);
void tn_flow_free(tn_flow_graph *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_flow_graph, tn_flow_free)

tn_flow_node tn_flow_add_node(tn_flow_graph *flow, uint32_t supply);
void tn_flow_add_arc(tn_flow_graph *flow, tn_flow_node from, tn_flow_node to, uint32_t capacity,
                     uint32_t cost);
/* False if the supplies cannot all reach the sink. */
bool tn_flow_solve(tn_flow_graph *flow);
/* Takes one unit of the solution from a node to the sink, and returns the last node before it. */
tn_flow_node tn_flow_follow(tn_flow_graph *flow, tn_flow_node from);
