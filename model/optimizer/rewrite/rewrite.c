/* The order of the rules. */
#include "model/optimizer/rewrite/rewrite.h"

#include "model/optimizer/decorrelate/decorrelate.h"

/* Each block of joins is planned with tables that have an entry for every column of the query. */
static const double MAX_BLOCK_COLUMNS = 2e7;

static size_t count_join_blocks(const tn_node *node, bool is_under_join) {
    bool is_join = node->kind == TN_NODE_JOIN;
    size_t n = is_join && !is_under_join;
    for (size_t i = 0; i < node->children.n; i++)
        n += count_join_blocks(node->children.items[i], is_join);
    return n;
}

static bool check_size(const tn_plan *plan, GError **error) {
    size_t n_blocks = count_join_blocks(plan->root, false);
    return (double)n_blocks * (double)plan->slots.n <= MAX_BLOCK_COLUMNS ||
           tn_fail(error, TN_ERROR_LIMIT,
                   "the query has %zu blocks of joins and %zu columns, whose product is past the "
                   "limit of %.0f",
                   n_blocks, plan->slots.n, MAX_BLOCK_COLUMNS);
}

static tn_node *push_and_prune(const tn_optimizer *optimizer, tn_node *root, tn_slot_list needed,
                               tn_round round) {
    if (tn_optimizer_uses(optimizer, TN_RULE_OUTER_TO_INNER))
        tn_rewrite_outer_joins(optimizer, root);
    root = tn_rewrite_push_predicates(optimizer, root, round);
    if (tn_optimizer_uses(optimizer, TN_RULE_EMPTY_INPUTS))
        root = tn_rewrite_empty_inputs(optimizer, root);
    return tn_rewrite_prune_columns(optimizer, root, needed);
}

tn_node *tn_rewrite_finish(const tn_optimizer *optimizer, tn_node *root, tn_slot_list needed) {
    tn_rewrite_imply_conjuncts(optimizer, root);
    root = push_and_prune(optimizer, root, needed, TN_ROUND_LAST);
    if (tn_optimizer_uses(optimizer, TN_RULE_TOPN_PUSHDOWN))
        root = tn_rewrite_topn(optimizer, root);
    return root;
}

bool tn_rewrite_plan(const tn_optimizer *optimizer, GError **error) {
    tn_plan *plan = optimizer->plan;
    if (!tn_decorrelate(plan, error) || !check_size(plan, error))
        return false;
    tn_slot_list result = {0};
    for (size_t i = 0; i < plan->result.n; i++)
        tn_slots_add(plan->arena, &result, plan->result.items[i].slot);

    plan->root = tn_rewrite_normalize(optimizer, plan->root);
    /* Pruning first leaves the other rules short lists of columns to search. */
    plan->root = tn_rewrite_prune_columns(optimizer, plan->root, result);
    if (tn_optimizer_uses(optimizer, TN_RULE_SPLIT_DISTINCT))
        plan->root = tn_rewrite_split_distinct(optimizer, plan->root);
    if (tn_rewrite_inline_unshared_ctes(optimizer)) {
        plan->root = push_and_prune(optimizer, plan->root, result, TN_ROUND_EARLY);
        tn_rewrite_choose_ctes(optimizer);
    }
    plan->root = tn_rewrite_finish(optimizer, plan->root, result);
    return tn_rewrite_select_files(optimizer, plan->root, error);
}
