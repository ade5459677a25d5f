/* A sub-plan's column statistics as StarRocks prints them. It computes expressions in the operator
 * that yields their inputs, so those that are computed directly above the sub-plan are
 * listed too. */
#include "bench/estimate/subplans.h"

typedef struct {
    tn_arena *arena;
    const tn_estimation *estimation;
    const tn_estimate *estimate;
    tn_subplan_answer *answer;
} lister;

static void add_column(const lister *list, const char *name, tn_column_statistics statistics) {
    statistics.histogram = NULL;
    TN_PUSH(list->arena, &list->answer->columns,
            (tn_named_column){tn_arena_strdup(list->arena, name), statistics});
}

static void add_slot(const lister *list, const tn_estimate *estimate, tn_slot slot) {
    add_column(list, list->estimation->plan->slots.items[slot].name,
               tn_rules_column(estimate, slot));
}

static void add_arguments(const lister *list, const tn_node *aggregate) {
    for (size_t i = 0; i < aggregate->aggregate.columns.n; i++) {
        tn_expr_list args = aggregate->aggregate.columns.items[i].call.args;
        if (args.n > 0 && args.items[0]->kind != TN_EXPR_COLUMN)
            add_column(list, "expr",
                       tn_rules_expression(&list->estimation->rules,
                                           aggregate->children.items[0]->estimate, args.items[0]));
    }
}

/* Whether the node is the sub-plan, or only projects it. */
static bool add_computed(const lister *list, const tn_node *node) {
    if (node->estimate == list->estimate)
        return true;
    bool reads_subplan = false;
    for (size_t i = 0; i < node->children.n; i++)
        reads_subplan |= add_computed(list, node->children.items[i]);
    if (reads_subplan && node->kind == TN_NODE_AGGREGATE)
        add_arguments(list, node);
    if (!reads_subplan || node->kind != TN_NODE_PROJECT || node->predicate.n > 0)
        return false;
    for (size_t i = 0; i < node->project.columns.n; i++)
        add_slot(list, node->estimate, node->project.columns.items[i].slot);
    return true;
}

void tn_subplans_list_columns(tn_arena *arena, const tn_estimation *estimation,
                              const tn_estimate *estimate, tn_subplan_answer *answer) {
    lister list = {arena, estimation, estimate, answer};
    for (size_t i = 0; i < estimate->columns.n; i++)
        add_slot(&list, estimate, estimate->columns.items[i].slot);
    add_computed(&list, estimation->plan->root);
}
