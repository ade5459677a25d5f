/* The groups of a join graph: one for each set of relations that the search forms. */
#include "model/optimizer/search/join_graph.h"

enum { FIRST_TABLE_CAPACITY = 16 };

/* Whether the set is a single dependent relation. */
static bool is_dependent(const tn_join_graph *graph, tn_input_set set) {
    return !(set & graph->inner);
}

static bool can_be_formed(const tn_join_graph *graph, tn_input_set set) {
    if (!(set & (set - 1)))
        return true;
    for (tn_input_set rest = set & ~graph->inner; rest; rest &= rest - 1) {
        if (!tn_bitset_within(graph->relations.items[tn_bitset_first(rest)].required, set))
            return false;
    }
    return !is_dependent(graph, set);
}

bool tn_join_graph_may_join(const tn_join_graph *graph, tn_input_set a, tn_input_set b) {
    return can_be_formed(graph, a) && can_be_formed(graph, b) && can_be_formed(graph, a | b);
}

static tn_group **place_in_table(const tn_join_graph *graph, tn_input_set set) {
    size_t at = (size_t)(set * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    for (;; at++) {
        tn_group **place = &graph->table.groups[at & (graph->table.capacity - 1)];
        if (!*place || (*place)->set == set)
            return place;
    }
}

static void grow_table(tn_arena *arena, tn_join_graph *graph) {
    __auto_type old = graph->table;
    graph->table.capacity = MAX(FIRST_TABLE_CAPACITY, 4 * old.capacity);
    graph->table.groups = TN_NEW_ARRAY(arena, tn_group *, graph->table.capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.groups[i])
            *place_in_table(graph, old.groups[i]->set) = old.groups[i];
    }
}

static bool passes_on(const tn_join_graph *graph, tn_input_set set, tn_slot slot) {
    return (graph->relation_of[slot] & set) &&
           (graph->is_output[slot] || (graph->needed_by[slot] & ~set));
}

static tn_slot_list outputs_of(tn_arena *arena, const tn_join_graph *graph, tn_input_set set) {
    if (set == graph->all)
        return graph->outputs;
    size_t n = 0;
    for (size_t i = 0; i < graph->slots.n; i++)
        n += passes_on(graph, set, graph->slots.items[i]);
    tn_slot_list outputs = {.items = TN_NEW_ARRAY(arena, tn_slot, n)};
    for (size_t i = 0; outputs.n < n; i++) {
        if (passes_on(graph, set, graph->slots.items[i]))
            outputs.items[outputs.n++] = graph->slots.items[i];
    }
    return outputs;
}

/* The conditions within the set that the block does not know, nor a smaller set `done`. */
static tn_expr_list late_conjuncts(tn_arena *arena, const tn_join_graph *graph, tn_input_set set,
                                   tn_input_set done) {
    tn_expr_list late = {0};
    for (size_t i = 0; i < graph->conditions.n; i++) {
        const tn_condition *condition = &graph->conditions.items[i];
        if (!condition->is_in_block && tn_bitset_within(condition->inputs, set) &&
            !tn_bitset_within(condition->inputs, done))
            TN_PUSH(arena, &late, condition->expr);
    }
    return late;
}

static tn_node *estimate_inner(const tn_search *search, tn_join_graph *graph, tn_input_set set) {
    tn_node *node = tn_node_new(search->plan, TN_NODE_JOIN, NULL, NULL);
    node->outputs = outputs_of(search->arena, graph, set);
    tn_expr_list late = {0};
    if (set == graph->all)
        late = late_conjuncts(search->arena, graph, set, 0);
    tn_estimate_attach(node, tn_join_block_estimate(graph->block, set));
    if (late.n == 0)
        return node;
    tn_node *filter = tn_node_new(search->plan, TN_NODE_FILTER, node, NULL);
    filter->predicate = late;
    filter->outputs = node->outputs;
    node->outputs = tn_join_block_outputs(graph->block);
    tn_estimate_node(search->estimation, filter);
    return filter;
}

/* Dependent relations are estimated in their written order, on top of the inner ones. */
static tn_node *estimate_dependent(const tn_search *search, tn_join_graph *graph,
                                   tn_input_set set) {
    size_t last = TN_JOIN_BLOCK_MAX_INPUTS - 1 - (size_t)__builtin_clzll(set);
    const tn_graph_relation *relation = &graph->relations.items[last];
    tn_input_set rest = set & ~tn_bitset_of(last);
    tn_node *node =
        tn_node_new(search->plan, TN_NODE_JOIN, tn_join_graph_group(search, graph, rest)->node,
                    relation->group->node);
    node->join = relation->written->join;
    node->predicate = late_conjuncts(search->arena, graph, set, rest);
    node->outputs = outputs_of(search->arena, graph, set);
    tn_estimate_node(search->estimation, node);
    tn_join_graph_try_semi_join_orders(search, graph, set, relation, node);
    return node;
}

tn_group *tn_join_graph_group(const tn_search *search, tn_join_graph *graph, tn_input_set set) {
    if (!(set & (set - 1)))
        return graph->relations.items[tn_bitset_first(set)].group;
    tn_group *group = graph->table.n > 0 ? *place_in_table(graph, set) : NULL;
    if (group)
        return group;
    group = tn_group_new(search, tn_bitset_within(set, graph->inner)
                                     ? estimate_inner(search, graph, set)
                                     : estimate_dependent(search, graph, set));
    group->graph = graph;
    group->set = set;
    if (2 * ++graph->table.n > graph->table.capacity)
        grow_table(search->arena, graph);
    return *place_in_table(graph, set) = group;
}

void tn_join_graph_add_split(const tn_search *search, tn_join_graph *graph, tn_input_set a,
                             tn_input_set b) {
    tn_split split = tn_bitset_first(a) < tn_bitset_first(b) ? (tn_split){a, b} : (tn_split){b, a};
    TN_PUSH(search->arena, &tn_join_graph_group(search, graph, a | b)->splits, split);
}

static bool as_key(const tn_condition *condition, tn_split split, tn_join_key *key) {
    const tn_input_set *operands = condition->operands;
    for (size_t first = 0; first < 2 && operands[0] && operands[1]; first++) {
        if (tn_bitset_within(operands[first], split.left) &&
            tn_bitset_within(operands[1 - first], split.right)) {
            const tn_expr *expr = condition->expr;
            *key = (tn_join_key){expr->args.items[first], expr->args.items[1 - first],
                                 expr->comparison == TN_COMPARE_NOT_DISTINCT};
            return true;
        }
    }
    return false;
}

/* Some written equality leads out of the set from one of them, so there always is one. */
static const tn_expr *column_passed_on(const tn_join_graph *graph, const tn_column_class *class,
                                       tn_input_set set) {
    size_t i = 0;
    while (!passes_on(graph, set, class->columns.items[i]->slot))
        i++;
    return class->columns.items[i];
}

static void add_implied_keys(const tn_join_graph *graph, tn_split split, tn_join_key_list *keys) {
    for (size_t i = 0; i < graph->classes.n; i++) {
        const tn_column_class *class = &graph->classes.items[i];
        if (!graph->scratch.has_class[i] && (class->inputs & split.left) &&
            (class->inputs & split.right))
            keys->items[keys->n++] =
                (tn_join_key){column_passed_on(graph, class, split.left),
                              column_passed_on(graph, class, split.right), false};
        graph->scratch.has_class[i] = false;
    }
}

tn_join_candidate tn_join_graph_candidate(const tn_search *search, tn_join_graph *graph,
                                          tn_split split) {
    tn_join_candidate candidate = {.probe = tn_join_graph_group(search, graph, split.left),
                                   .build = tn_join_graph_group(search, graph, split.right)};
    bool is_inner = !is_dependent(graph, split.right);
    tn_join_key_list keys = {.items = graph->scratch.keys};
    tn_expr_list others = {.items = graph->scratch.conjuncts};
    for (size_t i = 0; i < graph->conditions.n; i++) {
        const tn_condition *condition = &graph->conditions.items[i];
        if (!tn_bitset_within(condition->inputs, split.left | split.right) ||
            !(condition->inputs & split.left) || !(condition->inputs & split.right))
            continue;
        if (condition->class >= 0 && graph->scratch.has_class[condition->class] &&
            graph->classes.items[condition->class].needs_one_key)
            continue;
        if (!is_inner || !as_key(condition, split, &keys.items[keys.n])) {
            others.items[others.n++] = condition->expr;
            continue;
        }
        keys.n++;
        if (condition->class >= 0)
            graph->scratch.has_class[condition->class] = true;
    }
    if (is_inner) {
        add_implied_keys(graph, split, &keys);
        candidate.join = (tn_join){TN_JOIN_INNER, others, keys, .hint = graph->hint};
    } else {
        candidate.join = graph->relations.items[tn_bitset_first(split.right)].join;
        candidate.predicate = others;
    }
    return candidate;
}

/* A set that is connected only through a dependent relation has no plan. */
static const tn_winner *cheapest(const tn_search *search, tn_join_graph *graph, tn_input_set set) {
    tn_group *group = tn_join_graph_group(search, graph, set);
    tn_search_implement(search, group);
    return group->winners.n > 0 ? &group->winners.items[0] : NULL;
}

void tn_join_graph_implement(const tn_search *search, tn_group *group) {
    tn_join_graph *graph = group->graph;
    if (group->set == graph->all)
        tn_join_graph_enumerate(search, graph);
    for (size_t i = 0; i < group->splits.n; i++) {
        tn_split split = group->splits.items[i];
        const tn_winner *left = cheapest(search, graph, split.left);
        const tn_winner *right = cheapest(search, graph, split.right);
        if (!left || !right || !tn_group_may_take(group, left->cost + right->cost))
            continue;
        tn_join_candidate candidate = tn_join_graph_candidate(search, graph, split);
        tn_search_offer_join(search, group, &candidate);
    }
}
