/* What a join order that was chosen on estimates costs with the true rows.
 * Source: Han and others, "Cardinality estimation in DBMS", VLDB 2021 (P-error). */
#include "model/optimizer/search/join_graph.h"

typedef struct {
    const tn_search *search;
    const tn_join_graph *chosen;
    tn_join_graph *truth;
    tn_regret regret;
} judge;

static const tn_winner *best_plan(const tn_search *search, tn_join_graph *graph) {
    tn_group *group = tn_join_graph_group(search, graph, graph->all);
    tn_search_implement(search, group);
    return &group->winners.items[0];
}

/* The same join over the same inputs, wherever they lie, with only its distribution left open. */
static tn_join_distribution true_choice(const judge *j, tn_node *join) {
    tn_group *sides[2];
    for (size_t side = 0; side < 2; side++) {
        tn_node *child = join->children.items[side];
        bool is_exchanged = child->kind == TN_NODE_EXCHANGE;
        tn_node *input = is_exchanged ? child->children.items[0] : child;
        sides[side] = tn_group_new(j->search, input);
        tn_group_admit(j->search, sides[side], 0, tn_distribution_of_plan(input))->node = input;
    }
    tn_group *group = tn_group_new(j->search, join);
    tn_search_offer_join_as_is(j->search, group,
                               &(tn_join_candidate){sides[0], sides[1], .join = join->join});
    return group->winners.items[0].node->join.distribution;
}

static tn_input_set input_of(const tn_join_graph *graph, const tn_node *leaf) {
    size_t i = 0;
    while (graph->relations.items[i].group->node != leaf)
        i++;
    return tn_bitset_of(i);
}

/* Gives the tree its true rows, and returns its relations. */
static tn_input_set reprice(judge *j, tn_node *node) {
    tn_input_set set = node->children.n == 0 ? input_of(j->chosen, node) : 0;
    for (size_t i = 0; i < node->children.n; i++)
        set |= reprice(j, node->children.items[i]);
    tn_estimate_attach(node, tn_join_block_estimate(j->truth->block, set));
    if (node->children.n > 0)
        j->regret.chosen_cost += tn_search_price(j->search, node);
    if (node->kind == TN_NODE_JOIN) {
        j->regret.n_joins++;
        j->regret.n_flips +=
            tn_search_is_distributed(j->search) && true_choice(j, node) != node->join.distribution;
    }
    return set;
}

tn_regret tn_search_regret(const tn_optimizer *optimizer, tn_join_block *estimated,
                           tn_join_block *truth) {
    tn_search search = tn_search_begin(optimizer, NULL);
    tn_join_graph *chosen = tn_join_graph_of_block(&search, estimated);
    judge j = {&search, chosen, .truth = tn_join_graph_of_block(&search, truth)};
    reprice(&j, best_plan(&search, chosen)->node);
    /* The search leaves some plans out, and wrong estimates can lead to a good one of those. */
    double best_cost = best_plan(&search, j.truth)->cost;
    j.regret.best_cost = MIN(best_cost, j.regret.chosen_cost);
    return j.regret;
}
