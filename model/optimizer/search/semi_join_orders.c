/* The estimate of a small set of relations with semi or anti joins. StarRocks tries it as written
 * and with such a join moved below an inner one, and its memo keeps the smallest estimate. */
#include "model/optimizer/search/join_graph.h"

/* cbo_max_reorder_node_use_exhaustive allows 4 inner joins, and fewer than 4 of these. */
enum { MOST_INNER_RELATIONS = 5, MOST_SEMI_JOINS = 3 };

static bool tries_other_orders(const tn_search *search, const tn_join_graph *graph) {
    for (tn_input_set rest = graph->all & ~graph->inner; rest; rest &= rest - 1) {
        tn_join_kind kind = graph->relations.items[tn_bitset_first(rest)].join.kind;
        if (kind != TN_JOIN_LEFT_SEMI && kind != TN_JOIN_LEFT_ANTI)
            return false;
    }
    return tn_estimation_uses_rules_alone(search->estimation) &&
           tn_bitset_size(graph->inner) <= MOST_INNER_RELATIONS &&
           tn_bitset_size(graph->all & ~graph->inner) <= MOST_SEMI_JOINS;
}

static tn_input_set inner_relations_in(const tn_join_graph *graph, const tn_node *node) {
    tn_node_list inputs = tn_join_block_inputs(graph->block);
    for (size_t i = 0; i < inputs.n; i++) {
        if (inputs.items[i] == node)
            return tn_bitset_of(i);
    }
    tn_input_set set = inner_relations_in(graph, node->children.items[0]);
    return node->join.kind == TN_JOIN_INNER
               ? set | inner_relations_in(graph, node->children.items[1])
               : set;
}

static bool is_connected(const tn_join_graph *graph, tn_input_set set) {
    tn_input_set reached = set & -set;
    for (tn_input_set last = 0; reached != last;) {
        last = reached;
        for (tn_input_set rest = last; rest; rest &= rest - 1)
            reached |= graph->relations.items[tn_bitset_first(rest)].neighbours & set;
    }
    return reached == set;
}

/* NULL for a join without a key, which StarRocks does not move past. */
static const tn_estimate *with_inner_join_last(const tn_search *search, tn_join_graph *graph,
                                               tn_split split, const tn_node *on_top) {
    tn_join_graph_group(search, graph, split.left);
    tn_join_candidate candidate = tn_join_graph_candidate(search, graph, split);
    if (candidate.join.keys.n == 0)
        return NULL;
    tn_node *node =
        tn_node_new(search->plan, TN_NODE_JOIN, candidate.probe->node, candidate.build->node);
    node->join = candidate.join;
    node->outputs = on_top->outputs;
    return tn_estimate_node(search->estimation, node);
}

void tn_join_graph_try_semi_join_orders(const tn_search *search, tn_join_graph *graph,
                                        tn_input_set set, const tn_graph_relation *last,
                                        tn_node *on_top) {
    if (!tries_other_orders(search, graph) || !is_connected(graph, set))
        return;
    bool is_as_written =
        tn_bitset_within(set & graph->inner, inner_relations_in(graph, last->written));
    const tn_estimate *kept = is_as_written ? on_top->estimate : NULL;
    for (tn_input_set rest = set & graph->inner; rest; rest &= rest - 1) {
        tn_split split = {set & ~(rest & -rest), rest & -rest};
        if (!(split.left & graph->inner) || !is_connected(graph, split.left) ||
            !tn_join_graph_may_join(graph, split.left, split.right))
            continue;
        const tn_estimate *moved = with_inner_join_last(search, graph, split, on_top);
        kept = moved ? tn_estimate_merge(kept, moved) : kept;
    }
    if (kept)
        tn_estimate_attach(on_top, kept);
}
