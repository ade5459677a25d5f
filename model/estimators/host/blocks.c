/* Asks an estimator about a block's sets, and its fallbacks about those that it declines. */
#include "model/estimators/host/host.h"
#include "vector/evaluator.h"

static void *allocate_for_block(const tarn_block *view, size_t count, size_t size) {
    return tn_arena_alloc(view->private_part->arena, count, size);
}

static const char *subplan_sql(const tarn_block *view, tarn_relation_set set) {
    const tn_host_block *owner = view->private_part;
    if (set && !(set & ~tn_join_block_all(owner->block)))
        return tn_join_block_sql(owner->block, set);
    tarn_estimator_context *context = &owner->estimator->context;
    context->fail(context, "asked for the SQL of relations that the block does not have");
    return "";
}

static const tarn_relation_set *subplans(const tarn_block *view, size_t limit, size_t *n) {
    tn_input_set_list sets;
    bool are_few = tn_join_block_list_sets(view->private_part->block, limit, &sets);
    *n = are_few ? sets.n : 0;
    return are_few ? sets.items : NULL;
}

G_GNUC_PRINTF(2, 3) static void explain(const tarn_block *view, const char *format, ...) {
    const tn_host_block *owner = view->private_part;
    if (!owner->trail)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tn_arena *arena = owner->block->estimation->plan->arena;
    TN_PUSH(arena, owner->trail,
            (tn_estimate_step){.rule = tn_arena_strdup(arena, owner->estimator->label),
                               .inputs = tn_arena_strdup(arena, text)});
}

void tn_host_offer_block_services(tarn_estimator_context *context) {
    context->allocate_for_block = allocate_for_block;
    context->subplan_sql = subplan_sql;
    context->subplans = subplans;
    context->explain = explain;
}

void tn_host_end_block(tn_host_block *owner) {
    tn_estimator *estimator = owner->estimator;
    if (!owner->arena)
        return;
    if (estimator->definition->on_block_end)
        estimator->definition->on_block_end(&estimator->context, &owner->view);
    g_ptr_array_remove(estimator->open_blocks, owner);
    g_ptr_array_unref(owner->evaluators);
    g_clear_pointer(&owner->arena, tn_arena_free);
}

static void free_evaluator(void *evaluator) {
    tn_filter_free(evaluator);
}

static void show_block(tn_host_block *owner) {
    tn_estimator *estimator = owner->estimator;
    tn_host_build(estimator);
    if (estimator->error)
        return;
    owner->arena = tn_arena_new();
    owner->evaluators = g_ptr_array_new_with_free_func(free_evaluator);
    g_ptr_array_add(estimator->open_blocks, owner);
    tn_host_describe_block(owner);
    estimator->random = tn_random_stream(estimator->setup.seed, "block");
    double start = tn_host_seconds_now();
    if (estimator->definition->on_block)
        estimator->definition->on_block(&estimator->context, &owner->view);
    estimator->usage.estimate_seconds += tn_host_seconds_now() - start;
}

static double ask(tn_host_block *owner, tn_input_set set) {
    tn_estimator *estimator = owner->estimator;
    if (!owner->arena)
        show_block(owner);
    if (estimator->error)
        return TARN_DECLINE;
    double start = tn_host_seconds_now();
    double rows = estimator->definition->estimate(&estimator->context, &owner->view, set);
    estimator->usage.estimate_seconds += tn_host_seconds_now() - start;
    estimator->usage.n_estimates++;
    estimator->usage.n_fallbacks += rows < 0;
    if (!isfinite(rows))
        estimator->context.fail(&estimator->context, "expected a number of rows for %s, found %g",
                                tn_join_block_name(owner->block, set), rows);
    return rows;
}

/* An estimator's lines come before its answer is known, so they get their rows here. */
static void finish_trail(tn_host_block *owner, size_t first_step, double rows) {
    if (rows < 0)
        explain(&owner->view, "declined, so its fallback answers");
    else if (owner->trail->n == first_step)
        explain(&owner->view, "its answer");
    for (size_t i = first_step; i < owner->trail->n; i++)
        owner->trail->items[i].rows = rows < 0 ? NAN : rows;
}

/* False if the estimation has failed. */
static bool pass_error_on(tn_host_block *owner) {
    g_prefix_error(&owner->estimator->error, "estimator %s: ", owner->estimator->label);
    tn_estimation_fail(owner->block->estimation, g_steal_pointer(&owner->estimator->error));
    return !owner->block->estimation->error;
}

static double rows_from_chain(void *context, tn_input_set set, tn_estimate_trail *trail) {
    for (tn_host_block *owner = context; owner; owner = owner->fallback) {
        tn_estimation *estimation = owner->block->estimation;
        if (estimation->error)
            break;
        size_t first_step = trail->n;
        owner->trail = estimation->keeps_trails ? trail : NULL;
        double rows = ask(owner, set);
        if (owner->trail && !owner->estimator->error)
            finish_trail(owner, first_step, rows);
        owner->trail = NULL;
        if (pass_error_on(owner) && rows >= 0)
            return rows;
    }
    return TARN_DECLINE;
}

static double distinct_of(void *context, size_t input, uint32_t column, tn_estimate_trail *trail) {
    tn_host_block *owner = context;
    tn_estimator *estimator = owner->estimator;
    if (!owner->arena)
        return TARN_DECLINE;
    double start = tn_host_seconds_now();
    double distinct =
        estimator->definition->distinct(&estimator->context, &owner->view, (uint32_t)input, column);
    estimator->usage.estimate_seconds += tn_host_seconds_now() - start;
    const tarn_relation *relation = &owner->view.relations[input];
    const char *name = column == TARN_NO_COLUMN ? "*" : relation->table->columns[column].name;
    if (!isfinite(distinct))
        estimator->context.fail(&estimator->context,
                                "expected a number of values for %s.%s, found %g", relation->alias,
                                name, distinct);
    if (owner->block->estimation->keeps_trails && distinct >= 0) {
        owner->trail = trail;
        if (column == TARN_NO_COLUMN)
            explain(&owner->view, "%.6g rows of %s take part", distinct, relation->alias);
        else
            explain(&owner->view, "%s.%s takes %.6g values", relation->alias, name, distinct);
        trail->items[trail->n - 1].rows = NAN;
        owner->trail = NULL;
    }
    return pass_error_on(owner) ? distinct : TARN_DECLINE;
}

static void close_chain(void *context) {
    for (tn_host_block *owner = context; owner; owner = owner->fallback)
        tn_host_end_block(owner);
}

static tn_host_block *new_chain(tn_estimator *estimator, tn_join_block *block) {
    tn_host_block *owner = TN_NEW(block->estimation->plan->arena, tn_host_block);
    owner->estimator = estimator;
    owner->block = block;
    owner->fallback = estimator->fallback ? new_chain(estimator->fallback, block) : NULL;
    return owner;
}

void tn_estimator_open_block(tn_estimator *estimator, tn_join_block *block) {
    if (tn_estimation_uses_rules_alone(block->estimation))
        return;
    if (block->index == 0)
        tn_estimator_announce(estimator, block->estimation->plan);
    for (size_t i = 0; i < block->inputs.n; i++)
        tn_host_announce_node(estimator, block->inputs.items[i]);
    block->source.rows = rows_from_chain;
    block->source.distinct = estimator->definition->distinct ? distinct_of : NULL;
    block->source.counts_cross_products = estimator->definition->sees_cross_products;
    block->source.close = close_chain;
    block->source.context = new_chain(estimator, block);
}

static bool may_change_rows(const tn_node *node) {
    switch (node->kind) {
    case TN_NODE_JOIN:
    case TN_NODE_LIMIT:
        return true;
    case TN_NODE_AGGREGATE:
        return node->aggregate.keys.n > 0 || node->predicate.n > 0;
    case TN_NODE_SET:
        return node->set.operation != TN_SET_UNION_ALL || node->predicate.n > 0;
    default:
        return node->predicate.n > 0;
    }
}

double tn_estimator_count_operator(tn_estimation *estimation, tn_node *node,
                                   const tn_estimate *estimate, tn_estimate_trail *trail) {
    tn_estimator *estimator = estimation->estimator;
    if (!estimator || !estimator->definition->sees_every_operator || !may_change_rows(node))
        return TARN_DECLINE;
    tn_join_block *block = tn_join_block_around(estimation, node, estimate);
    tn_estimator_open_block(estimator, block);
    double rows = rows_from_chain(block->source.context, tn_bitset_of(0), trail);
    close_chain(block->source.context);
    return rows;
}

const tn_join_block *tn_estimator_block(const tarn_block *view) {
    return view->private_part->block;
}
