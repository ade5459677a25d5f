#include "model/schedulers/parts/flow.h"

#include <glpk.h>

struct tn_flow_graph {
    glp_graph *graph;
};

typedef struct {
    double capacity, cost, units;
} arc_data;

/* GLPK keeps memory for each thread that has used it, until it is told to let go. */
static void release_thread(G_GNUC_UNUSED void *unused) {
    glp_free_env();
}

static double *supply_of(const tn_flow_graph *flow, tn_flow_node node) {
    return flow->graph->v[node]->data;
}

tn_flow_graph *tn_flow_new(void) {
    static GPrivate has_used_glpk = G_PRIVATE_INIT(release_thread);
    g_private_set(&has_used_glpk, &has_used_glpk);
    tn_flow_graph *flow = g_new(tn_flow_graph, 1);
    flow->graph = glp_create_graph(sizeof(double), sizeof(arc_data));
    glp_add_vertices(flow->graph, 1);
    return flow;
}

void tn_flow_free(tn_flow_graph *flow) {
    if (flow)
        glp_delete_graph(flow->graph);
    g_free(flow);
}

tn_flow_node tn_flow_add_node(tn_flow_graph *flow, uint32_t supply) {
    tn_flow_node node = glp_add_vertices(flow->graph, 1);
    *supply_of(flow, node) = supply;
    *supply_of(flow, TN_FLOW_SINK) -= supply;
    return node;
}

void tn_flow_add_arc(tn_flow_graph *flow, tn_flow_node from, tn_flow_node to, uint32_t capacity,
                     uint32_t cost) {
    *(arc_data *)glp_add_arc(flow->graph, from, to)->data = (arc_data){capacity, cost, 0};
}

bool tn_flow_solve(tn_flow_graph *flow) {
    enum { SUPPLY_OFFSET = 0, ABSENT = -1 };
    return glp_mincost_okalg(flow->graph, SUPPLY_OFFSET, ABSENT, offsetof(arc_data, capacity),
                             offsetof(arc_data, cost), NULL, offsetof(arc_data, units),
                             ABSENT) == 0;
}

tn_flow_node tn_flow_follow(tn_flow_graph *flow, tn_flow_node from) {
    for (;;) {
        const glp_arc *arc = flow->graph->v[from]->out;
        while (((arc_data *)arc->data)->units < 1)
            arc = arc->t_next;
        ((arc_data *)arc->data)->units--;
        if (arc->head->i == TN_FLOW_SINK)
            return from;
        from = arc->head->i;
    }
}
