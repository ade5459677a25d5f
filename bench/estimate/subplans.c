#include "bench/estimate/subplans.h"

#include "base/random.h"
#include "model/plan/explain.h"

/* Up to here a sample is drawn evenly from all connected sets. */
enum { MOST_LISTED_SETS = 200000 };

typedef struct {
    tn_arena *arena;
    tn_estimation *estimation;
    tn_evaluated_query *query;
    tn_join_block_list *blocks;
    const tn_node *result;
    GHashTable *inputs; /* the nodes that some block has as an input */
} lister;

static const char *kind_name(const tn_node *node) {
    while (node->kind == TN_NODE_PROJECT && node->predicate.n == 0)
        node = node->children.items[0];
    return tn_explain_kind(node);
}

static void add_subplan(lister *list, tn_join_block *block, tn_input_set set, bool is_in_block) {
    tn_arena *arena = list->arena;
    tn_subplan subplan = {
        .kind =
            tn_bitset_size(set) > 1 ? "join" : kind_name(block->inputs.items[tn_bitset_first(set)]),
        .block = is_in_block ? (int64_t)block->index : -1,
        .set = set,
        .sql = tn_arena_strdup(arena, tn_join_block_sql(block, set)),
        .is_scored = is_in_block && tn_input_set_is_connected(set, block->neighbours),
        .is_plain = true,
        .true_rows = NAN,
    };
    for (tn_input_set rest = set; rest; rest &= rest - 1) {
        const char *alias = block->aliases[tn_bitset_first(rest)];
        const tn_node *scan = tn_join_block_scan(block, tn_bitset_first(rest));
        TN_PUSH(arena, &subplan.aliases, tn_arena_strdup(arena, alias));
        subplan.is_plain &= scan && (!scan->scan.alias || strcmp(scan->scan.alias, alias) == 0);
    }
    tn_scan_list scans = tn_join_block_scans(block, set, false);
    for (size_t i = 0; i < scans.n; i++)
        TN_PUSH(arena, &subplan.tables, tn_arena_strdup(arena, scans.items[i]->table->name));
    TN_SORT(subplan.aliases, tn_compare_texts);
    TN_SORT(subplan.tables, tn_compare_texts);
    TN_PUSH(arena, &list->query->subplans, subplan);
    TN_PUSH(list->estimation->plan->arena, list->blocks, block);
}

/* Grows a set from a random input to a random size. */
static tn_input_set grow_set(const tn_join_block *block, tn_random *random) {
    tn_input_set set = 0, choices = tn_join_block_all(block), reachable = 0;
    for (size_t n = 2 + tn_random_below(random, block->inputs.n - 1); n > 0 && choices; n--) {
        for (uint64_t skip = tn_random_below(random, tn_bitset_size(choices)); skip > 0; skip--)
            choices &= choices - 1;
        set |= choices & -choices;
        reachable |= block->neighbours[tn_bitset_first(choices)];
        choices = reachable & ~set;
    }
    return set;
}

/* Each input and the whole block are always part of the sample. */
static tn_input_set_list sample_sets(const tn_join_block *block, uint64_t seed) {
    tn_arena *arena = block->estimation->plan->arena;
    tn_random random = tn_random_child(tn_random_stream(seed, "sub-plans"), block->index);
    tn_input_set_list all, sample = {0};
    bool are_listed = tn_join_block_list_sets(block, MOST_LISTED_SETS, &all);
    g_autoptr(GHashTable) drawn = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; sample.n < TN_MOST_SUBPLANS_A_BLOCK; i++) {
        tn_input_set set = i < block->inputs.n    ? tn_bitset_of(i)
                           : i == block->inputs.n ? tn_join_block_all(block)
                           : are_listed           ? all.items[tn_random_below(&random, all.n)]
                                                  : grow_set(block, &random);
        if (g_hash_table_add(drawn, tn_arena_copy(arena, &set, sizeof set)))
            TN_PUSH(arena, &sample, set);
    }
    TN_SORT(sample, tn_input_sets_compare);
    return sample;
}

static void add_block(lister *list, tn_join_block *block, uint64_t seed) {
    tn_input_set_list sets;
    if (!tn_join_block_list_sets(block, TN_MOST_SUBPLANS_A_BLOCK, &sets)) {
        sets = sample_sets(block, seed);
        list->query->is_sampled = true;
    }
    for (size_t i = 0; i < sets.n; i++)
        add_subplan(list, block, sets.items[i], true);
    if (sets.items[sets.n - 1] != tn_join_block_all(block))
        add_subplan(list, block, tn_join_block_all(block), true);
    if (tn_estimation_block_of(list->estimation, list->result) == block)
        list->query->result = list->query->subplans.n - 1;
    for (size_t i = 0; i < block->inputs.n; i++) {
        const tn_node *input = block->inputs.items[i];
        for (; input->kind == TN_NODE_PROJECT && input->predicate.n == 0;
             input = input->children.items[0])
            g_hash_table_add(list->inputs, (void *)input);
        g_hash_table_add(list->inputs, (void *)input);
    }
}

/* An inner join is none if it lies above a semi or outer join that is planned along with it. */
static bool is_set_of_block(const lister *list, const tn_node *node) {
    if (g_hash_table_contains(list->inputs, node))
        return true;
    return node->kind == TN_NODE_JOIN && node->join.kind == TN_JOIN_INNER &&
           is_set_of_block(list, node->children.items[0]) &&
           is_set_of_block(list, node->children.items[1]);
}

static bool is_reported(const lister *list, const tn_node *node) {
    if (!node->estimate || tn_estimation_block_of(list->estimation, node))
        return false;
    if (node == list->result)
        return true;
    return !is_set_of_block(list, node) &&
           (node->kind == TN_NODE_JOIN || node->kind == TN_NODE_AGGREGATE ||
            node->kind == TN_NODE_SET || node->predicate.n > 0);
}

/* What lies above the result, such as the count itself, is left out. */
static void add_operators(lister *list, tn_node *node) {
    for (size_t i = 0; i < node->children.n; i++)
        add_operators(list, node->children.items[i]);
    if (!is_reported(list, node))
        return;
    add_subplan(list, tn_join_block_around(list->estimation, node, node->estimate), tn_bitset_of(0),
                false);
    if (node == list->result)
        list->query->result = list->query->subplans.n - 1;
}

void tn_subplans_list(tn_arena *arena, tn_estimation *estimation, uint64_t seed,
                      tn_evaluated_query *query, tn_join_block_list *blocks) {
    g_autoptr(GHashTable) inputs = g_hash_table_new(NULL, NULL);
    tn_node *result = tn_workload_result(estimation->plan);
    lister list = {arena, estimation, query, blocks, result, inputs};
    *blocks = (tn_join_block_list){0};
    for (size_t i = 0; i < estimation->blocks.n; i++)
        add_block(&list, estimation->blocks.items[i], seed);
    for (tn_node *above = estimation->plan->root; above != result;
         above = above->children.items[above->kind == TN_NODE_WITH]) {
        if (above->kind == TN_NODE_WITH)
            add_operators(&list, above->children.items[0]);
    }
    add_operators(&list, result);
}
