/* Grouping sets, each from the groups of a finer one. A REPEAT hands every group of the finest set
 * to all the sets, though most of a ROLLUP's could come from far fewer rows.
 * Source: Agarwal et al., "On the Computation of Multidimensional Aggregates", VLDB 1996. */
#include "model/optimizer/search/memo.h"

enum { FEWEST_SETS = 3, MOST_SETS = 32 };

/* The groups of some keys, stored as a CTE. */
typedef struct {
    uint32_t id;
    tn_slot_list keys; /* as the REPEAT's input names them */
    tn_node *node;     /* its outputs are those keys, and then the result of each call */
} level;

typedef struct {
    const tn_search *search;
    uint32_t *n_ctes;
    const tn_node *final, *repeat;
    TN_LIST(level) levels;
} stepper;

/* What the set gives each of the final aggregate's keys. */
static tn_expr_list key_values(const stepper *s, size_t set) {
    const tn_repeat *repeat = &s->repeat->repeat;
    tn_expr_list values = {0};
    for (size_t i = 0; i < s->final->aggregate.keys.n; i++) {
        tn_slot key = s->final->aggregate.keys.items[i];
        ptrdiff_t added = tn_slot_find(repeat->slots, key);
        TN_PUSH(s->search->arena, &values,
                added >= 0 ? repeat->sets.items[set].items[added]
                           : tn_plan_column(s->search->plan, key));
    }
    return values;
}

static tn_slot_list keys_of_set(const stepper *s, size_t set) {
    tn_expr_list values = key_values(s, set);
    tn_slot_list keys = {0};
    for (size_t i = 0; i < values.n; i++)
        tn_expr_add_slots(s->search->arena, values.items[i], &keys);
    return keys;
}

/* Each call's result must be its whole state, and only the totals may be without keys. */
static bool can_step(const stepper *s) {
    const tn_repeat *repeat = &s->repeat->repeat;
    bool can =
        s->repeat->predicate.n == 0 && repeat->sets.n >= FEWEST_SETS && repeat->sets.n <= MOST_SETS;
    for (size_t i = 0; can && i < s->final->aggregate.columns.n; i++)
        can = s->final->aggregate.columns.items[i].states.n == 1;
    for (size_t set = 0; can && set < repeat->sets.n; set++) {
        bool is_total = false;
        for (size_t i = 0; i < repeat->totals.n; i++)
            is_total |= repeat->totals.items[i] == set;
        can = is_total == (keys_of_set(s, set).n == 0);
    }
    return can;
}

static tn_slot copy_slot(tn_plan *plan, tn_slot slot) {
    return tn_plan_add_slot(plan, plan->slots.items[slot]);
}

static tn_node *finish(const stepper *s, tn_node *node) {
    if (node->outputs.n == 0)
        node->outputs = tn_node_yielded_slots(s->search->arena, node);
    tn_estimate_node(s->search->estimation, node);
    tn_search_price(s->search, node);
    return node;
}

/* Reads some of the level's keys, and then its results. */
static tn_node *read_level(const stepper *s, const level *from, tn_slot_list keys) {
    tn_plan *plan = s->search->plan;
    tn_node *scan = tn_node_new(plan, TN_NODE_CTE_SCAN, NULL, NULL);
    tn_cte_scan *reader = &scan->cte_scan;
    tn_slot_list stored = from->node->outputs;
    reader->id = from->id;
    for (size_t i = 0; i < keys.n; i++)
        TN_PUSH(plan->arena, &reader->sources,
                stored.items[tn_slot_find(from->keys, keys.items[i])]);
    for (size_t i = from->keys.n; i < stored.n; i++)
        TN_PUSH(plan->arena, &reader->sources, stored.items[i]);
    for (size_t i = 0; i < reader->sources.n; i++)
        TN_PUSH(plan->arena, &reader->slots, copy_slot(plan, reader->sources.items[i]));
    return finish(s, scan);
}

static const level *add_level(stepper *s, tn_slot_list keys, tn_node *node) {
    level added = {(*s->n_ctes)++, keys, node};
    tn_estimation_define_cte(s->search->estimation, added.id, node);
    TN_PUSH(s->search->arena, &s->levels, added);
    return &s->levels.items[s->levels.n - 1];
}

static void add_finest_level(stepper *s, tn_node *partial) {
    tn_aggregate_column_list columns = {0};
    for (size_t i = 0; i < partial->aggregate.columns.n; i++) {
        const tn_aggregate_column *column = &partial->aggregate.columns.items[i];
        TN_PUSH(s->search->arena, &columns,
                (tn_aggregate_column){.call = column->call, .slot = column->states.items[0]});
    }
    partial->aggregate = (tn_aggregate){partial->aggregate.keys, columns, TN_PHASE_ONLY};
    tn_search_price(s->search, partial);
    add_level(s, partial->aggregate.keys, partial);
}

/* Levels are made from the most keys to the fewest, so the last that has the keys is
 * the coarsest. */
static const level *level_for(stepper *s, tn_slot_list keys) {
    tn_plan *plan = s->search->plan;
    const level *finer = &s->levels.items[s->levels.n - 1];
    while (tn_slots_among(plan->arena, keys, finer->keys).n < keys.n)
        finer--;
    if (finer->keys.n == keys.n)
        return finer;
    tn_node *scan = read_level(s, finer, keys);
    tn_node *node = tn_node_new(plan, TN_NODE_AGGREGATE, scan, NULL);
    node->aggregate.phase = TN_PHASE_FINAL;
    node->aggregate.keys = (tn_slot_list){.items = scan->outputs.items, .n = keys.n};
    for (size_t i = 0; i < s->final->aggregate.columns.n; i++) {
        tn_aggregate_column column = s->final->aggregate.columns.items[i];
        column.slot = copy_slot(plan, column.slot);
        column.states = (tn_slot_list){.items = &scan->outputs.items[keys.n + i], .n = 1};
        TN_PUSH(plan->arena, &node->aggregate.columns, column);
    }
    return add_level(s, keys, finish(s, node));
}

/* Its outputs stand for the final aggregate's keys and results. */
static tn_node *rows_of_set(stepper *s, size_t set) {
    tn_plan *plan = s->search->plan;
    tn_slot_list keys = keys_of_set(s, set);
    tn_node *scan = read_level(s, level_for(s, keys), keys);
    tn_expr_list values = tn_conjuncts_rename(
        plan, key_values(s, set), keys, (tn_slot_list){.items = scan->outputs.items, .n = keys.n});
    tn_node *project = tn_node_new(plan, TN_NODE_PROJECT, scan, NULL);
    for (size_t i = 0; i < values.n; i++) {
        tn_slot slot = copy_slot(plan, s->final->aggregate.keys.items[i]);
        TN_PUSH(plan->arena, &project->project.columns, (tn_projection){slot, values.items[i]});
        TN_PUSH(plan->arena, &project->outputs, slot);
    }
    for (size_t i = keys.n; i < scan->outputs.n; i++)
        TN_PUSH(plan->arena, &project->outputs, scan->outputs.items[i]);
    return finish(s, project);
}

/* The nodes that stand for the final aggregate keep its estimate. */
static tn_node *as_final(const stepper *s, tn_node *node) {
    node->outputs = s->final->outputs;
    tn_estimate_attach(node, s->final->estimate);
    tn_search_price(s->search, node);
    return node;
}

static tn_node *step(stepper *s) {
    tn_plan *plan = s->search->plan;
    add_finest_level(s, s->repeat->children.items[0]);
    tn_node *top = tn_node_new(plan, TN_NODE_SET, NULL, NULL);
    top->set.slots = tn_node_yielded_slots(plan->arena, s->final);
    top->predicate = s->final->predicate;
    for (size_t n_keys = s->levels.items[0].keys.n + 1; n_keys-- > 0;) {
        for (size_t set = 0; set < s->repeat->repeat.sets.n; set++) {
            if (keys_of_set(s, set).n != n_keys)
                continue;
            tn_node *rows = rows_of_set(s, set);
            TN_PUSH(plan->arena, &top->children, rows);
            TN_PUSH(plan->arena, &top->set.inputs, rows->outputs);
        }
    }
    for (size_t i = s->levels.n; i-- > 0;) {
        top = tn_node_new(plan, TN_NODE_WITH, s->levels.items[i].node, as_final(s, top));
        top->with = (tn_with){s->levels.items[i].id, "grouping set"};
    }
    top->limit = s->final->limit;
    return as_final(s, top);
}

static void visit(const tn_search *search, uint32_t *n_ctes, tn_node *node) {
    for (size_t i = 0; i < node->children.n; i++)
        visit(search, n_ctes, node->children.items[i]);
    if (node->kind != TN_NODE_AGGREGATE || node->aggregate.phase != TN_PHASE_FINAL ||
        node->children.items[0]->kind != TN_NODE_REPEAT)
        return;
    stepper s = {search, n_ctes, node, .repeat = node->children.items[0]};
    if (can_step(&s))
        *node = *step(&s);
}

void tn_search_step_grouping_sets(const tn_search *search, tn_node *root) {
    uint32_t n_ctes = tn_node_count_ctes(root);
    visit(search, &n_ctes, root);
}
