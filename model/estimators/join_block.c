/* A join block's estimates: where each set's comes from, and the table that remembers it. */
#include "model/estimators/estimation.h"
#include "tarn/estimator.h"

/* cbo_max_reorder_node_use_exhaustive counts joins, and is 4. */
enum { MAX_EXHAUSTIVE_INPUTS = 5 };

typedef struct {
    tn_input_set set; /* first, as it is the key */
    const tn_estimate *unmodified, *overridden;
} subplan;

static guint hash_set(const void *set) {
    return (guint)(*(const tn_input_set *)set * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

/* With another source's rows to come, the rules only supply the columns, by their cheapest way. */
static tn_estimate *by_rules(tn_join_block *block, tn_input_set set, bool is_final,
                             tn_estimate_trail *trail) {
    tn_rules rules = tn_estimation_rules(block->estimation, is_final ? trail : NULL);
    rules.skips_cap = !is_final;
    if (tn_bitset_size(set) > 1)
        return tn_rules_subplan(rules, block, set, is_final && block->searches_all_orders);
    size_t input = tn_bitset_first(set);
    if (!block->input_estimates[input])
        return tn_estimation_scan(block->estimation, &rules, block->inputs.items[input]);
    if (is_final)
        *trail = block->input_estimates[input]->trail;
    return tn_rules_copy(&rules, block->input_estimates[input]);
}

/* An input that is not a scan came with its estimate, and a cross product is only multiplied. */
static bool is_asked_of_source(const tn_join_block *block, tn_input_set set) {
    if (tn_bitset_size(set) == 1)
        return block->source.counts_every_input || !block->input_estimates[tn_bitset_first(set)];
    return block->source.counts_cross_products || tn_input_set_is_connected(set, block->neighbours);
}

static void ask_distinct(const tn_join_block *block, size_t input, tn_estimate *estimate) {
    const tn_node *node = tn_join_block_scan(block, input);
    double *rows_left = NULL;
    for (size_t i = 0; node && i < estimate->columns.n; i++) {
        tn_column_estimate *column = &estimate->columns.items[i];
        ptrdiff_t at = tn_slot_find(node->scan.slots, column->slot);
        if (at < 0 || !tn_slots_contain(block->outputs, column->slot) ||
            column->statistics.is_unknown)
            continue;
        if (!rows_left) {
            rows_left = TN_NEW(block->estimation->plan->arena, double);
            *rows_left = block->source.distinct(block->source.context, input, TARN_NO_COLUMN,
                                                &estimate->trail);
        }
        double distinct = block->source.distinct(
            block->source.context, input, (uint32_t)node->scan.columns.items[at], &estimate->trail);
        column->statistics.ndv = distinct >= 0 ? MAX(1, distinct) : column->statistics.ndv;
        column->table_rows_left = *rows_left >= 0 ? rows_left : NULL;
    }
}

static const tn_estimate *derive(tn_join_block *block, tn_input_set set) {
    tn_estimate_trail trail = {0};
    double rows = TARN_DECLINE;
    if (block->source.rows && is_asked_of_source(block, set))
        rows = block->source.rows(block->source.context, set, &trail);
    tn_estimate *estimate = by_rules(block, set, rows < 0, &trail);
    estimate->trail = trail;
    estimate->block = block;
    estimate->set = set;
    bool has_distinct = rows >= 0 && block->source.distinct && set == tn_join_block_all(block);
    for (size_t input = 0; has_distinct && input < block->inputs.n; input++)
        ask_distinct(block, input, estimate);
    return rows < 0 ? estimate : tn_estimate_with_rows(block->estimation, estimate, rows, NULL);
}

static subplan *find_subplan(tn_join_block *block, tn_input_set set) {
    subplan *found = g_hash_table_lookup(block->subplans, &set);
    if (found)
        return found;
    g_assert(set && !(set & ~tn_join_block_all(block)));
    found = TN_NEW(block->estimation->plan->arena, subplan);
    found->set = set;
    found->unmodified = derive(block, set);
    g_hash_table_add(block->subplans, found);
    return found;
}

const tn_estimate *tn_join_block_unmodified(tn_join_block *block, tn_input_set set) {
    return find_subplan(block, set)->unmodified;
}

/* The largest override that lies within the set, or NULL. Of equals, the last one given. */
static const tn_block_override *largest_override(const tn_join_block *block, tn_input_set set) {
    const tn_block_override *largest = NULL;
    for (size_t i = 0; i < block->overrides.n; i++) {
        const tn_block_override *override = &block->overrides.items[i];
        if (!(override->set & ~set) &&
            (!largest || tn_bitset_size(override->set) >= tn_bitset_size(largest->set)))
            largest = override;
    }
    return largest;
}

/* A set moves by the same factor as the overridden sets within it. */
static const tn_estimate *apply_overrides(tn_join_block *block, const subplan *entry) {
    const tn_block_override *override = largest_override(block, entry->set);
    if (!override)
        return entry->unmodified;
    if (override->set == entry->set)
        return tn_estimate_with_rows(block->estimation, entry->unmodified, override->rows,
                                     "set by the user");
    double rows = entry->unmodified->rows;
    for (tn_input_set rest = entry->set; override; override = largest_override(block, rest)) {
        rows *= MAX(1, override->rows) / tn_join_block_unmodified(block, override->set)->rows;
        rest &= ~override->set;
    }
    return tn_estimate_with_rows(block->estimation, entry->unmodified, rows,
                                 "scaled with a count that the user set");
}

const tn_estimate *tn_join_block_estimate(tn_join_block *block, tn_input_set set) {
    subplan *entry = find_subplan(block, set);
    if (!entry->overridden)
        entry->overridden = apply_overrides(block, entry);
    return entry->overridden;
}

void tn_join_block_set_rows(tn_join_block *block, tn_input_set set, double rows) {
    TN_PUSH(block->estimation->plan->arena, &block->overrides, (tn_block_override){set, rows});
    if (tn_bitset_size(set) == 1) {
        find_subplan(block, set)->overridden = NULL;
        tn_estimate_attach(block->inputs.items[tn_bitset_first(set)],
                           tn_join_block_estimate(block, set));
    }
}

/* Beyond a few joins, StarRocks tries only its left-deep order if any column is unknown. */
static void prepare_search(tn_join_block *block) {
    tn_arena *arena = block->estimation->plan->arena;
    size_t n = block->inputs.n, n_columns = 0;
    bool has_unknown = false;
    block->by_falling_rows = TN_NEW_ARRAY(arena, uint8_t, n);
    for (size_t i = 0; i < n; i++) {
        const tn_node *input = block->inputs.items[i];
        has_unknown |= tn_estimate_has_unknown(input->estimate);
        n_columns += input->outputs.n;
        size_t at = i;
        for (; at > 0 && block->inputs.items[block->by_falling_rows[at - 1]]->rows < input->rows;
             at--)
            block->by_falling_rows[at] = block->by_falling_rows[at - 1];
        block->by_falling_rows[at] = (uint8_t)i;
    }
    block->searches_all_orders =
        n <= MAX_EXHAUSTIVE_INPUTS ||
        (!has_unknown && n <= block->estimation->rules.settings.max_dp_inputs);
    block->scratch.columns = TN_NEW_ARRAY(arena, tn_column_estimate, n_columns);
    block->scratch.keys = TN_NEW_ARRAY(arena, tn_join_key, block->conditions.n);
    block->scratch.others = TN_NEW_ARRAY(arena, const tn_expr *, block->conditions.n);
}

tn_join_block *tn_join_block_new(tn_estimation *estimation, tn_node_list inputs,
                                 tn_expr_list conditions, tn_slot_list outputs) {
    g_assert(inputs.n > 0 && inputs.n <= TN_JOIN_BLOCK_MAX_INPUTS);
    tn_arena *arena = estimation->plan->arena;
    tn_join_block *block = TN_NEW(arena, tn_join_block);
    *block = (tn_join_block){.estimation = estimation,
                             .inputs = inputs,
                             .condition_exprs = conditions,
                             .outputs = outputs,
                             .input_estimates = TN_NEW_ARRAY(arena, const tn_estimate *, inputs.n),
                             .subplans = g_hash_table_new(hash_set, g_int64_equal)};
    for (size_t i = 0; i < inputs.n; i++) {
        tn_node *input = inputs.items[i];
        if (input->kind != TN_NODE_SCAN)
            block->input_estimates[i] =
                input->estimate ? input->estimate : tn_estimate_node(estimation, input);
    }
    block->index = (uint32_t)estimation->blocks.n;
    TN_PUSH(arena, &estimation->blocks, block);
    tn_join_block_read_graph(block);
    tn_estimator_open_block(estimation->estimator, block);
    for (size_t i = 0; i < inputs.n; i++)
        tn_estimate_attach(inputs.items[i], tn_join_block_estimate(block, tn_bitset_of(i)));
    if (inputs.n > 1)
        prepare_search(block);
    return block;
}

tn_join_block *tn_join_block_twin(const tn_join_block *block, tn_rows_source *rows, void *context) {
    tn_join_block *twin = tn_arena_copy(block->estimation->plan->arena, block, sizeof *block);
    twin->subplans = g_hash_table_new(hash_set, g_int64_equal);
    twin->overrides.n = 0;
    twin->source.rows = rows;
    twin->source.counts_every_input = true;
    twin->source.counts_cross_products = false;
    twin->source.distinct = NULL;
    twin->source.close = NULL;
    twin->source.context = context;
    return twin;
}

tn_join_block *tn_estimation_block_of(const tn_estimation *estimation, const tn_node *node) {
    const tn_join_block *block = node->estimate ? node->estimate->block : NULL;
    bool is_whole = block && node->estimate->set == tn_join_block_all(block);
    return is_whole ? estimation->blocks.items[block->index] : NULL;
}

tn_join_block *tn_join_block_around(tn_estimation *estimation, tn_node *node,
                                    const tn_estimate *estimate) {
    tn_arena *arena = estimation->plan->arena;
    tn_join_block *block = TN_NEW(arena, tn_join_block);
    block->estimation = estimation;
    block->index = (uint32_t)estimation->blocks.n;
    block->input_estimates = TN_NEW(arena, const tn_estimate *);
    block->input_estimates[0] = estimate;
    TN_PUSH(arena, &block->inputs, node);
    tn_join_block_read_graph(block);
    return block;
}

void tn_join_block_close(tn_join_block *block) {
    if (block->source.close)
        block->source.close(block->source.context);
    g_hash_table_unref(block->subplans);
}

tn_node_list tn_join_block_inputs(const tn_join_block *block) {
    return block->inputs;
}

tn_expr_list tn_join_block_conditions(const tn_join_block *block) {
    return block->condition_exprs;
}

tn_slot_list tn_join_block_outputs(const tn_join_block *block) {
    return block->outputs;
}

const char *tn_join_block_alias(const tn_join_block *block, size_t input) {
    return block->aliases[input];
}
