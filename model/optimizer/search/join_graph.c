/* Reads a tree of logical joins into a graph. */
#include "model/optimizer/search/join_graph.h"

#include "model/estimators/inputs_read.h"

typedef struct {
    const tn_search *search;
    size_t n_relations;
    tn_node_list inner;
    tn_node_list joins; /* children first */
    tn_expr_list conjuncts;
} join_tree;

static bool can_move(const tn_node *node) {
    return node->kind == TN_NODE_JOIN && node->join.kind != TN_JOIN_FULL &&
           node->join.hint == TN_JOIN_BY_COST;
}

bool tn_join_graph_starts_at(const tn_node *node) {
    return node->kind == TN_NODE_SCAN || can_move(node) ||
           (node->kind == TN_NODE_JOIN && node->join.kind == TN_JOIN_INNER);
}

static bool may_reorder(const join_tree *tree, const tn_node *node) {
    return can_move(node) &&
           (node->join.kind != TN_JOIN_LEFT ||
            tn_optimizer_uses(tree->search->optimizer, TN_RULE_OUTER_JOIN_REORDER));
}

static void add_join(join_tree *tree, tn_node *node);

/* Joins that do not fit in the graph form one of their own, which is a relation here. */
static void add_input(join_tree *tree, tn_node *node, bool may_flatten) {
    if (may_flatten && may_reorder(tree, node) && tree->n_relations < TN_JOIN_BLOCK_MAX_INPUTS)
        add_join(tree, node);
    else
        TN_PUSH(tree->search->arena, &tree->inner, node);
}

static void add_join(join_tree *tree, tn_node *node) {
    tn_arena *arena = tree->search->arena;
    tree->n_relations++;
    add_input(tree, node->children.items[0], may_reorder(tree, node));
    if (node->join.kind == TN_JOIN_INNER) {
        add_input(tree, node->children.items[1], may_reorder(tree, node));
        TN_PUSH_ALL(arena, &tree->conjuncts, node->join.conditions);
    }
    TN_PUSH_ALL(arena, &tree->conjuncts, node->predicate);
    TN_PUSH(arena, &tree->joins, node);
}

/* Makes each relation of one set a neighbour of each of the other. */
static void connect(tn_join_graph *graph, tn_input_set a, tn_input_set b) {
    for (tn_input_set rest = a | b; rest; rest &= rest - 1) {
        tn_input_set one = tn_bitset_of(tn_bitset_first(rest));
        graph->relations.items[tn_bitset_first(rest)].neighbours |= ((one & a) ? b : a) & ~one;
    }
}

static tn_join_graph *new_graph(const tn_search *search, tn_slot_list outputs) {
    tn_join_graph *graph = TN_NEW(search->arena, tn_join_graph);
    size_t n_slots = search->plan->slots.n;
    graph->outputs = outputs;
    graph->relation_of = TN_NEW_ARRAY(search->arena, tn_input_set, n_slots);
    graph->needed_by = TN_NEW_ARRAY(search->arena, tn_input_set, n_slots);
    graph->is_output = TN_NEW_ARRAY(search->arena, bool, n_slots);
    for (size_t i = 0; i < outputs.n; i++)
        graph->is_output[outputs.items[i]] = true;
    return graph;
}

static tn_graph_relation *add_relation(const tn_search *search, tn_join_graph *graph,
                                       tn_group *group, tn_slot_list slots) {
    tn_input_set set = tn_bitset_of(graph->relations.n);
    TN_PUSH(search->arena, &graph->relations, (tn_graph_relation){.group = group});
    TN_PUSH_ALL(search->arena, &graph->slots, slots);
    for (size_t i = 0; i < slots.n; i++)
        graph->relation_of[slots.items[i]] = set;
    graph->all |= set;
    return &graph->relations.items[graph->relations.n - 1];
}

static void add_dependent(const tn_search *search, tn_join_graph *graph, const tn_node *node) {
    tn_node *right = node->children.items[1];
    tn_input_set self = tn_bitset_of(graph->relations.n);
    tn_slot_list slots = right->outputs, read = {0};
    if (node->join.kind == TN_JOIN_MARK)
        TN_PUSH(search->arena, &slots, node->join.mark);
    tn_graph_relation *relation =
        add_relation(search, graph, tn_search_explore(search, right), slots);
    relation->written = node;
    relation->join = tn_search_find_keys(search->arena, node);
    tn_node_add_read_slots(search->arena, node, &read);
    for (size_t i = 0; i < read.n; i++)
        relation->required |= graph->relation_of[read.items[i]] & ~self;
    for (size_t i = 0; i < read.n; i++)
        graph->needed_by[read.items[i]] |= relation->required | self;
    connect(graph, self, relation->required);
}

static void add_condition(const tn_search *search, tn_join_graph *graph, const tn_expr *expr) {
    tn_condition condition = {expr, tn_expr_inputs(graph->relation_of, expr), .class = -1};
    for (tn_input_set rest = condition.inputs & ~graph->inner; rest; rest &= rest - 1)
        condition.inputs |= graph->relations.items[tn_bitset_first(rest)].required;
    uint32_t n_inputs = tn_bitset_size(condition.inputs);
    condition.is_in_block = n_inputs > 1 && tn_bitset_within(condition.inputs, graph->inner);
    /* What pushdown left on one relation, or on none, waits for the last join. */
    if (n_inputs < 2)
        condition.inputs = graph->all;
    if (condition.is_in_block && n_inputs == 2)
        connect(graph, condition.inputs, condition.inputs);
    for (size_t side = 0; side < 2 && tn_expr_is_equality(expr); side++)
        condition.operands[side] = tn_expr_inputs(graph->relation_of, expr->args.items[side]);
    tn_expr_mark_needed(graph->needed_by, expr, condition.inputs);
    TN_PUSH(search->arena, &graph->conditions, condition);
}

static tn_expr_list block_conditions(tn_arena *arena, const tn_join_graph *graph) {
    tn_expr_list exprs = {0};
    for (size_t i = 0; i < graph->conditions.n; i++) {
        if (graph->conditions.items[i].is_in_block)
            TN_PUSH(arena, &exprs, graph->conditions.items[i].expr);
    }
    return exprs;
}

static void find_classes(const tn_search *search, tn_join_graph *graph) {
    tn_slot_classes forest =
        tn_slot_classes_of(search->plan, block_conditions(search->arena, graph));
    tn_slot_list roots = {0};
    for (size_t i = 0; i < forest.members.n; i++) {
        tn_slot slot = forest.members.items[i], root = tn_slot_class(&forest, slot);
        if (!tn_slots_contain(roots, root)) {
            TN_PUSH(search->arena, &roots, root);
            TN_PUSH(search->arena, &graph->classes, (tn_column_class){.needs_one_key = true});
        }
        tn_column_class *class = &graph->classes.items[tn_slot_find(roots, root)];
        TN_PUSH(search->arena, &class->columns, tn_plan_column(search->plan, slot));
        class->needs_one_key &= !(class->inputs & graph->relation_of[slot]);
        class->inputs |= graph->relation_of[slot];
    }
    for (size_t i = 0; i < graph->classes.n; i++)
        connect(graph, graph->classes.items[i].inputs, graph->classes.items[i].inputs);
    for (size_t i = 0; i < graph->conditions.n; i++) {
        tn_condition *condition = &graph->conditions.items[i];
        if (condition->is_in_block && tn_expr_equates_columns(condition->expr))
            condition->class =
                tn_slot_find(roots, tn_slot_class(&forest, condition->expr->args.items[0]->slot));
    }
}

static void add_conditions(const tn_search *search, tn_join_graph *graph, tn_expr_list conjuncts) {
    for (size_t i = 0; i < conjuncts.n; i++)
        add_condition(search, graph, conjuncts.items[i]);
    if (tn_optimizer_uses(search->optimizer, TN_RULE_PREDICATE_INFERENCE))
        find_classes(search, graph);
    graph->scratch.keys = TN_NEW_ARRAY(search->arena, tn_join_key, conjuncts.n + graph->classes.n);
    graph->scratch.conjuncts = TN_NEW_ARRAY(search->arena, const tn_expr *, conjuncts.n);
    graph->scratch.has_class = TN_NEW_ARRAY(search->arena, bool, graph->classes.n);
}

/* The inner relations' columns that are needed once the block's own conditions are met. */
static tn_slot_list block_outputs(const tn_search *search, const tn_join_graph *graph) {
    tn_slot_list late = {0}, outputs = {0};
    for (size_t i = 0; i < graph->conditions.n; i++) {
        if (!graph->conditions.items[i].is_in_block)
            tn_expr_add_slots(search->arena, graph->conditions.items[i].expr, &late);
    }
    for (size_t i = 0; i < graph->slots.n; i++) {
        tn_slot slot = graph->slots.items[i];
        if ((graph->relation_of[slot] & graph->inner) &&
            (graph->is_output[slot] || (graph->needed_by[slot] & ~graph->inner) ||
             tn_slots_contain(late, slot)))
            TN_PUSH(search->arena, &outputs, slot);
    }
    return outputs;
}

/* Gives each join as it was written the estimate of its relations, which it returns. */
static tn_input_set estimate_as_written(const tn_search *search, tn_join_graph *graph,
                                        tn_node *node) {
    for (size_t i = 0; i < graph->relations.n; i++) {
        const tn_graph_relation *relation = &graph->relations.items[i];
        if (node == (relation->written ? relation->written->children.items[1]
                                       : tn_join_block_inputs(graph->block).items[i]))
            return tn_bitset_of(i);
    }
    tn_input_set set = estimate_as_written(search, graph, node->children.items[0]) |
                       estimate_as_written(search, graph, node->children.items[1]);
    tn_estimate_attach(node, tn_join_graph_group(search, graph, set)->node->estimate);
    return set;
}

static tn_group *explore_scan(const tn_search *search, tn_node *scan) {
    tn_node_list alone = {0};
    TN_PUSH(search->arena, &alone, scan);
    tn_search_override_rows(
        search, tn_join_block_new(search->estimation, alone, (tn_expr_list){0}, scan->outputs));
    tn_group *group = tn_group_new(search, scan);
    tn_search_add_views(search, group, alone, (tn_expr_list){0});
    return group;
}

tn_group *tn_join_graph_explore(const tn_search *search, tn_node *root) {
    if (root->kind == TN_NODE_SCAN)
        return explore_scan(search, root);
    join_tree tree = {search, .n_relations = 1};
    add_join(&tree, root);
    tn_join_graph *graph = new_graph(search, root->outputs);
    graph->hint = root->join.hint;
    for (size_t i = 0; i < tree.inner.n; i++) {
        tn_node *node = tree.inner.items[i];
        bool is_scan = node->kind == TN_NODE_SCAN; /* which the block estimates */
        add_relation(search, graph,
                     is_scan ? tn_group_new(search, node) : tn_search_explore(search, node),
                     node->outputs);
    }
    graph->inner = graph->all;
    for (size_t i = 0; i < tree.joins.n; i++) {
        if (tree.joins.items[i]->join.kind != TN_JOIN_INNER)
            add_dependent(search, graph, tree.joins.items[i]);
    }
    add_conditions(search, graph, tree.conjuncts);
    graph->block =
        tn_join_block_new(search->estimation, tree.inner, block_conditions(search->arena, graph),
                          block_outputs(search, graph));
    tn_search_override_rows(search, graph->block);
    tn_join_graph_add_views(search, graph);
    estimate_as_written(search, graph, root);
    return tn_join_graph_group(search, graph, graph->all);
}

tn_join_graph *tn_join_graph_of_block(const tn_search *search, tn_join_block *block) {
    tn_join_graph *graph = new_graph(search, tn_join_block_outputs(block));
    tn_node_list inputs = tn_join_block_inputs(block);
    for (size_t i = 0; i < inputs.n; i++) {
        tn_node *node = tn_node_new(search->plan, TN_NODE_CTE_SCAN, NULL, NULL);
        node->outputs = inputs.items[i]->outputs;
        tn_estimate_attach(node, tn_join_block_estimate(block, tn_bitset_of(i)));
        tn_group *group = tn_group_new(search, node);
        tn_distribution spread = {.kind = tn_search_is_distributed(search) ? TN_SPREAD_ANYHOW
                                                                           : TN_SPREAD_ON_FIRST};
        tn_group_admit(search, group, 0, spread)->node = node;
        group->is_implemented = true;
        add_relation(search, graph, group, node->outputs);
    }
    graph->inner = graph->all;
    graph->block = block;
    add_conditions(search, graph, tn_join_block_conditions(block));
    return graph;
}
