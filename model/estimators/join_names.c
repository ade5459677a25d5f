/* What a join block's inputs and sets are called, and the scans beneath them. */
#include "model/estimators/estimation.h"

/* CTEs that each read the last one twice would list exponentially many scans. */
enum { MOST_REPEATED_SCANS = 1000 };

typedef struct {
    const tn_estimation *estimation;
    bool each_cte_once, *is_seen;
    tn_scan_list scans;
    size_t n_repeats;
} scan_lister;

static void list_scans(scan_lister *lister, const tn_node *node) {
    if (node->kind == TN_NODE_SCAN)
        TN_PUSH(lister->estimation->plan->arena, &lister->scans, &node->scan);
    for (tn_input_set rest = tn_node_stands_for_set(node) ? node->estimate->set : 0; rest;
         rest &= rest - 1)
        list_scans(lister, node->estimate->block->inputs.items[tn_bitset_first(rest)]);
    if (node->kind == TN_NODE_CTE_SCAN) {
        bool *is_seen = &lister->is_seen[node->cte_scan.id];
        if (*is_seen && (lister->each_cte_once || lister->n_repeats++ > MOST_REPEATED_SCANS))
            return;
        *is_seen = true;
        list_scans(lister, lister->estimation->cte_definitions.items[node->cte_scan.id]);
    }
    for (size_t i = node->kind == TN_NODE_WITH; i < node->children.n; i++)
        list_scans(lister, node->children.items[i]);
}

tn_scan_list tn_join_block_scans(const tn_join_block *block, tn_input_set set, bool each_cte_once) {
    g_autofree bool *is_seen = g_new0(bool, block->estimation->cte_definitions.n + 1);
    scan_lister lister = {block->estimation, each_cte_once, .is_seen = is_seen};
    for (tn_input_set rest = set; rest; rest &= rest - 1)
        list_scans(&lister, block->inputs.items[tn_bitset_first(rest)]);
    return lister.scans;
}

static const char *sorted_words(tn_arena *arena, GPtrArray *words, const char *format) {
    g_ptr_array_sort(words, tn_compare_texts);
    g_ptr_array_add(words, NULL);
    g_autofree char *text = g_strjoinv(" ", (char **)words->pdata);
    return tn_arena_printf(arena, format, text);
}

static void collect_aliases(const tn_node *node, GPtrArray *aliases) {
    if (node->kind == TN_NODE_SCAN)
        g_ptr_array_add(aliases, (char *)tn_scan_name(&node->scan));
    else if (node->kind == TN_NODE_CTE_SCAN)
        g_ptr_array_add(aliases, "cte");
    else if (node->kind == TN_NODE_VALUES)
        g_ptr_array_add(aliases, "values");
    for (size_t i = 0; i < node->children.n; i++)
        collect_aliases(node->children.items[i], aliases);
}

static const char *input_alias(tn_arena *arena, const tn_node *node) {
    while (node->kind == TN_NODE_PROJECT)
        node = node->children.items[0];
    if (node->kind == TN_NODE_SCAN)
        return tn_scan_name(&node->scan);
    g_autoptr(GPtrArray) aliases = g_ptr_array_new();
    collect_aliases(node, aliases);
    return sorted_words(arena, aliases, "(%s)");
}

/* Subqueries that were merged into one block may repeat an alias. */
void tn_join_block_name_inputs(tn_join_block *block) {
    tn_arena *arena = block->estimation->plan->arena;
    block->aliases = TN_NEW_ARRAY(arena, const char *, block->inputs.n + 1);
    for (size_t i = 0; i < block->inputs.n; i++) {
        const char *plain = input_alias(arena, block->inputs.items[i]), *alias = plain;
        for (int copy = 2; g_strv_contains(block->aliases, alias); copy++)
            alias = tn_arena_printf(arena, "%s_%d", plain, copy);
        block->aliases[i] = alias;
    }
}

const char *tn_join_block_name(const tn_join_block *block, tn_input_set set) {
    g_autoptr(GPtrArray) aliases = g_ptr_array_new();
    for (tn_input_set rest = set; rest; rest &= rest - 1)
        g_ptr_array_add(aliases, (char *)block->aliases[tn_bitset_first(rest)]);
    return sorted_words(block->estimation->plan->arena, aliases, "%s");
}
