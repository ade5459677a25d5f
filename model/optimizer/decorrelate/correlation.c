#include "model/optimizer/decorrelate/correlation.h"

#include "model/plan/walk.h"

static void note_parameters(void *context, const tn_expr *expr) {
    tn_correlation *correlation = context;
    if (expr->kind == TN_EXPR_COLUMN && tn_slots_contain(correlation->outer->outputs, expr->slot))
        tn_expr_add_slots(correlation->plan->arena, expr, &correlation->parameters);
    for (size_t i = 0; i < expr->args.n; i++)
        note_parameters(context, expr->args.items[i]);
}

void tn_correlation_find_parameters(tn_correlation *correlation, const tn_node *subquery) {
    tn_node_visit_exprs(subquery, note_parameters, correlation);
    for (size_t i = 0; i < subquery->children.n; i++)
        tn_correlation_find_parameters(correlation, subquery->children.items[i]);
}

bool tn_correlation_in_expr(const tn_correlation *correlation, const tn_expr *expr) {
    return tn_expr_reads_any(expr, correlation->parameters);
}

typedef struct {
    const tn_correlation *correlation;
    bool found;
} search;

static void search_expr(void *context, const tn_expr *expr) {
    search *state = context;
    state->found = state->found || tn_correlation_in_expr(state->correlation, expr);
}

bool tn_correlation_in_node(const tn_correlation *correlation, const tn_node *node) {
    search state = {.correlation = correlation};
    tn_node_visit_exprs(node, search_expr, &state);
    for (size_t i = 0; node->kind == TN_NODE_CTE_SCAN && i < correlation->dependent_ctes.n; i++)
        state.found |= correlation->dependent_ctes.items[i].id == node->cte_scan.id;
    return state.found;
}

bool tn_correlation_in_tree(const tn_correlation *correlation, const tn_node *node) {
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
    tn_node_map(plan->arena, node, (tn_node_mapper){.expr = rename_expr, .context = &names});
}

static tn_slot rename_slot(void *context, tn_slot slot) {
    const renaming *names = context;
    ptrdiff_t position = tn_slot_find(names->from, slot);
    return position < 0 ? slot : names->to.items[position]->slot;
}

/* A CTE's definition is left alone, as none of its slots come out of the WITH. */
static void rename_tree(renaming *names, tn_node *node) {
    tn_node_map(names->arena, node, (tn_node_mapper){rename_expr, rename_slot, names});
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
