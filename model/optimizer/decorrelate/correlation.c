#include "model/optimizer/decorrelate/correlation.h"

typedef struct {
    const tn_expr *(*map)(void *context, const tn_expr *expr);
    void *context;
} expr_mapper;

static void map_expr(expr_mapper mapper, const tn_expr **expr) {
    if (*expr)
        *expr = mapper.map(mapper.context, *expr);
}

static void map_exprs(expr_mapper mapper, tn_expr_list exprs) {
    for (size_t i = 0; i < exprs.n; i++)
        map_expr(mapper, &exprs.items[i]);
}

static void map_window_column(expr_mapper mapper, tn_window_column *column) {
    map_exprs(mapper, column->call.args);
    map_expr(mapper, &column->frame.start.key);
    map_expr(mapper, &column->frame.start.value);
    map_expr(mapper, &column->frame.end.key);
    map_expr(mapper, &column->frame.end.value);
}

static void map_node(expr_mapper mapper, tn_node *node) {
    map_exprs(mapper, node->predicate);
    if (node->kind == TN_NODE_JOIN) {
        map_exprs(mapper, node->join.conditions);
        map_expr(mapper, &node->join.test);
    }
    for (size_t i = 0; node->kind == TN_NODE_PROJECT && i < node->project.columns.n; i++)
        map_expr(mapper, &node->project.columns.items[i].expr);
    for (size_t i = 0; node->kind == TN_NODE_AGGREGATE && i < node->aggregate.columns.n; i++)
        map_exprs(mapper, node->aggregate.columns.items[i].call.args);
    for (size_t i = 0; node->kind == TN_NODE_REPEAT && i < node->repeat.sets.n; i++)
        map_exprs(mapper, node->repeat.sets.items[i]);
    for (size_t i = 0; node->kind == TN_NODE_WINDOW && i < node->window.columns.n; i++)
        map_window_column(mapper, &node->window.columns.items[i]);
}

static const tn_expr *note_parameters(void *context, const tn_expr *expr) {
    tn_correlation *correlation = context;
    if (expr->kind == TN_EXPR_COLUMN && tn_slots_contain(correlation->outer->outputs, expr->slot))
        tn_expr_add_slots(correlation->plan->arena, expr, &correlation->parameters);
    for (size_t i = 0; i < expr->args.n; i++)
        note_parameters(context, expr->args.items[i]);
    return expr;
}

void tn_correlation_find_parameters(tn_correlation *correlation, tn_node *subquery) {
    map_node((expr_mapper){note_parameters, correlation}, subquery);
    for (size_t i = 0; i < subquery->children.n; i++)
        tn_correlation_find_parameters(correlation, subquery->children.items[i]);
}

bool tn_correlation_in_expr(const tn_correlation *correlation, const tn_expr *expr) {
    bool found =
        expr->kind == TN_EXPR_COLUMN && tn_slots_contain(correlation->parameters, expr->slot);
    for (size_t i = 0; !found && i < expr->args.n; i++)
        found = tn_correlation_in_expr(correlation, expr->args.items[i]);
    return found;
}

typedef struct {
    const tn_correlation *correlation;
    bool found;
} search;

static const tn_expr *search_expr(void *context, const tn_expr *expr) {
    search *state = context;
    state->found = state->found || tn_correlation_in_expr(state->correlation, expr);
    return expr;
}

bool tn_correlation_in_node(const tn_correlation *correlation, tn_node *node) {
    search state = {.correlation = correlation};
    map_node((expr_mapper){search_expr, &state}, node);
    for (size_t i = 0; node->kind == TN_NODE_CTE_SCAN && i < correlation->dependent_ctes.n; i++)
        state.found |= correlation->dependent_ctes.items[i].id == node->cte_scan.id;
    return state.found;
}

bool tn_correlation_in_tree(const tn_correlation *correlation, tn_node *node) {
    bool found = tn_correlation_in_node(correlation, node);
    for (size_t i = 0; !found && i < node->children.n; i++)
        found = tn_correlation_in_tree(correlation, node->children.items[i]);
    return found;
}

typedef struct {
    tn_arena *arena;
    tn_slot_list from;
    tn_expr_list to;
} renaming;

static renaming renaming_new(tn_plan *plan, tn_slot_list from, tn_slot_list to) {
    renaming names = {.arena = plan->arena, .from = from};
    for (size_t i = 0; i < to.n; i++)
        TN_PUSH(plan->arena, &names.to, tn_plan_column(plan, to.items[i]));
    return names;
}

static const tn_expr *rename_expr(void *context, const tn_expr *expr) {
    const renaming *names = context;
    return tn_expr_substitute(names->arena, expr, names->from, names->to);
}

void tn_correlation_substitute(tn_plan *plan, tn_node *node, tn_slot_list from, tn_slot_list to) {
    renaming names = renaming_new(plan, from, to);
    map_node((expr_mapper){rename_expr, &names}, node);
}

static void rename_slot(const renaming *names, tn_slot *slot) {
    for (size_t i = 0; i < names->to.n; i++) {
        if (names->from.items[i] == *slot) {
            *slot = names->to.items[i]->slot;
            return;
        }
    }
}

/* The items may be shared with a node outside the tree, so they are copied. */
static void rename_slots(const renaming *names, tn_slot_list *slots) {
    *slots = (tn_slot_list){
        .items = tn_arena_copy(names->arena, slots->items, slots->n * sizeof(tn_slot)),
        .n = slots->n};
    for (size_t i = 0; i < slots->n; i++)
        rename_slot(names, &slots->items[i]);
}

static void rename_sort_keys(const renaming *names, tn_sort_key_list keys) {
    for (size_t i = 0; i < keys.n; i++)
        rename_slot(names, &keys.items[i].slot);
}

static void rename_own_slots(const renaming *names, tn_node *node) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        rename_slots(names, &node->scan.slots);
        break;
    case TN_NODE_VALUES:
        rename_slots(names, &node->values.slots);
        break;
    case TN_NODE_CTE_SCAN:
        rename_slots(names, &node->cte_scan.slots);
        break;
    case TN_NODE_REPEAT:
        rename_slots(names, &node->repeat.slots);
        break;
    case TN_NODE_JOIN:
        rename_slot(names, &node->join.mark);
        break;
    case TN_NODE_SORT:
        rename_sort_keys(names, node->sort.keys);
        break;
    case TN_NODE_PROJECT:
        for (size_t i = 0; i < node->project.columns.n; i++)
            rename_slot(names, &node->project.columns.items[i].slot);
        break;
    case TN_NODE_AGGREGATE:
        rename_slots(names, &node->aggregate.keys);
        for (size_t i = 0; i < node->aggregate.columns.n; i++)
            rename_slot(names, &node->aggregate.columns.items[i].slot);
        break;
    case TN_NODE_WINDOW:
        rename_slots(names, &node->window.partition);
        rename_sort_keys(names, node->window.order);
        for (size_t i = 0; i < node->window.columns.n; i++)
            rename_slot(names, &node->window.columns.items[i].slot);
        break;
    case TN_NODE_SET:
        rename_slots(names, &node->set.slots);
        for (size_t i = 0; i < node->set.inputs.n; i++)
            rename_slots(names, &node->set.inputs.items[i]);
        break;
    default:
        break;
    }
}

/* A CTE's definition is left alone, as none of its slots come out of the WITH. */
static void rename_tree(renaming *names, tn_node *node) {
    map_node((expr_mapper){rename_expr, names}, node);
    rename_own_slots(names, node);
    rename_slots(names, &node->outputs);
    for (size_t i = node->kind == TN_NODE_WITH; i < node->children.n; i++)
        rename_tree(names, node->children.items[i]);
}

tn_slot_list tn_correlation_similar_slots(tn_plan *plan, tn_slot_list slots) {
    tn_slot_list similar = {0};
    for (size_t i = 0; i < slots.n; i++) {
        const tn_slot_info *model = &plan->slots.items[slots.items[i]];
        tn_slot_info info = {.name = model->name, .type = model->type, .nullable = true};
        TN_PUSH(plan->arena, &similar, tn_plan_add_slot(plan, info));
    }
    return similar;
}

void tn_correlation_release_outputs(tn_plan *plan, tn_node *tree) {
    tn_slot_list old = tree->outputs, fresh = tn_correlation_similar_slots(plan, old);
    for (size_t i = 0; i < old.n; i++) {
        tn_slot_info plain = plan->slots.items[fresh.items[i]];
        plan->slots.items[fresh.items[i]] = plan->slots.items[old.items[i]];
        plan->slots.items[old.items[i]] = plain;
    }
    renaming names = renaming_new(plan, old, fresh);
    rename_tree(&names, tree);
}

tn_node *tn_correlation_join(tn_plan *plan, tn_join_kind kind, tn_node *left, tn_node *right,
                             tn_expr_list conditions) {
    tn_node *node = tn_node_new(plan, TN_NODE_JOIN, left, right);
    node->join = (tn_join){.kind = kind, .conditions = conditions};
    node->outputs = tn_node_yielded_slots(plan->arena, node);
    return node;
}

tn_node *tn_correlation_project(tn_plan *plan, tn_node *input, tn_projection_list columns) {
    if (columns.n == 0)
        return input;
    tn_node *node = tn_node_new(plan, TN_NODE_PROJECT, input, NULL);
    node->project.columns = columns;
    node->outputs = tn_node_yielded_slots(plan->arena, node);
    return node;
}

tn_node *tn_correlation_filter(tn_plan *plan, tn_node *input, tn_expr_list predicate) {
    if (predicate.n == 0)
        return input;
    tn_node *node = tn_node_new(plan, TN_NODE_FILTER, input, NULL);
    node->predicate = predicate;
    node->outputs = input->outputs;
    return node;
}

const tn_expr *tn_correlation_count_or_zero(tn_plan *plan, tn_slot count) {
    const tn_expr *zero = tn_expr_constant(plan->arena, tn_value_integer(TN_TYPE(BIGINT), 0));
    return tn_expr_call(plan->arena, "coalesce",
                        TN_EXPR_LIST(plan->arena, tn_plan_column(plan, count), zero), NULL);
}

tn_aggregate_column tn_correlation_single_value(tn_plan *plan, tn_slot input, tn_slot output) {
    return (tn_aggregate_column){
        .call = {.function = TN_AGGREGATE_SINGLE_VALUE,
                 .args = TN_EXPR_LIST(plan->arena, tn_plan_column(plan, input)),
                 .type = tn_plan_slot_type(plan, input)},
        .slot = output};
}
