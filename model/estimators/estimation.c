/* One query's estimates, operator by operator. */
#include "model/estimators/estimation.h"

/* Literals must go on the axis in the time zone of the statistics that they are compared with. */
static int utc_offset_seconds(const tn_plan *plan) {
    for (size_t slot = 1; slot < plan->slots.n; slot++) {
        const tn_table *table = plan->slots.items[slot].table;
        if (table && table->statistics)
            return table->statistics->utc_offset_seconds;
    }
    return 0;
}

tn_estimation *tn_estimation_new(tn_estimator *estimator, tn_plan *plan, bool keeps_trails) {
    tn_estimation *estimation = g_new0(tn_estimation, 1);
    estimation->plan = plan;
    estimation->estimator = estimator;
    estimation->keeps_trails = keeps_trails;
    estimation->rules = (tn_rules){.arena = plan->arena,
                                   .plan = plan,
                                   .settings = tn_estimator_settings(estimator),
                                   .utc_offset_seconds = utc_offset_seconds(plan)};
    return estimation;
}

void tn_estimation_free(tn_estimation *estimation) {
    if (!estimation)
        return;
    for (size_t i = 0; i < estimation->blocks.n; i++)
        tn_join_block_close(estimation->blocks.items[i]);
    g_clear_error(&estimation->error);
    g_free(estimation);
}

void tn_estimation_fail(tn_estimation *estimation, GError *error) {
    if (estimation->error)
        g_clear_error(&error);
    else
        estimation->error = error;
}

bool tn_estimation_check(tn_estimation *estimation, GError **error) {
    if (estimation->error)
        g_propagate_error(error, g_error_copy(estimation->error));
    return !estimation->error;
}

tn_rules tn_estimation_rules(const tn_estimation *estimation, tn_estimate_trail *trail) {
    tn_rules rules = estimation->rules;
    rules.trail = estimation->keeps_trails ? trail : NULL;
    return rules;
}

static bool is_key_null_test(const tn_expr *conjunct) {
    return conjunct->origin == TN_CONJUNCT_IMPLIED_BY_JOIN && tn_expr_is_not_null_test(conjunct);
}

tn_expr_list tn_estimation_filters(const tn_estimation *estimation, const tn_node *node) {
    if (!estimation->hides_key_null_tests)
        return node->predicate;
    tn_expr_list shown = {0};
    for (size_t i = 0; i < node->predicate.n; i++) {
        if (!is_key_null_test(node->predicate.items[i]))
            TN_PUSH(estimation->plan->arena, &shown, node->predicate.items[i]);
    }
    return shown;
}

void tn_estimation_define_cte(tn_estimation *estimation, uint32_t id, const tn_node *definition) {
    while (estimation->cte_definitions.n <= id)
        TN_PUSH(estimation->plan->arena, &estimation->cte_definitions, NULL);
    estimation->cte_definitions.items[id] = definition;
}

tn_estimate *tn_estimation_scan(tn_estimation *estimation, const tn_rules *rules,
                                const tn_node *scan) {
    tn_expr_list predicate;
    GError *error = NULL;
    tn_estimate *estimate = tn_rules_scan(rules, scan, &predicate, &error);
    tn_estimation_fail(estimation, error);
    tn_rules_finish(rules, scan, predicate, estimate);
    return estimate;
}

static const tn_node *definition_read_by(const tn_estimation *estimation, const tn_node *node) {
    if (node->kind != TN_NODE_CTE_SCAN)
        return NULL;
    g_assert(node->cte_scan.id < estimation->cte_definitions.n);
    return estimation->cte_definitions.items[node->cte_scan.id];
}

const tn_estimate *tn_estimate_node(tn_estimation *estimation, tn_node *node) {
    if (node->kind == TN_NODE_SCAN) {
        tn_node_list alone = {0};
        TN_PUSH(estimation->plan->arena, &alone, node);
        tn_join_block_new(estimation, alone, (tn_expr_list){0}, node->outputs);
        return node->estimate;
    }
    if (node->kind == TN_NODE_WITH)
        tn_estimation_define_cte(estimation, node->with.id, node->children.items[0]);
    for (size_t i = 0; i < node->children.n; i++) {
        if (!node->children.items[i]->estimate)
            tn_estimate_node(estimation, node->children.items[i]);
    }
    tn_estimate_trail trail = {0};
    tn_rules rules = tn_estimation_rules(estimation, &trail);
    tn_estimate *estimate = tn_rules_operator(&rules, node, definition_read_by(estimation, node));
    tn_rules_finish(&rules, node, node->predicate, estimate);
    double rows = tn_estimator_count_operator(estimation, node, estimate, &trail);
    estimate->trail = trail;
    tn_estimate_attach(node, rows < 0 ? estimate
                                      : tn_estimate_with_rows(estimation, estimate, rows, NULL));
    return node->estimate;
}
