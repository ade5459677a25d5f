/* Whether a CTE is computed once and stored, or copied into each of its readers. */
#include "model/optimizer/rewrite/rewrite.h"
#include "model/optimizer/search/search.h"

/* CTEs that each read the one before twice would double the plan at every step. */
enum { MAX_INLINED_NODES = 2000 };
/* A trial plans all that its CTE reads, so hundreds of nested ones would take gigabytes. Past this
 * much memory the rest stay shared. */
enum { MAX_TRIAL_BYTES = 128 << 20 };

typedef struct {
    const tn_optimizer *optimizer;
    uint32_t n_ctes;
    tn_estimation *trial; /* NULL if only unshared CTEs are inlined */
    bool kept_any;
} inliner;

typedef struct {
    tn_plan *plan;
    tn_slot *fresh; /* by old slot */
} renamer;

static tn_slot rename_slot(void *context, tn_slot slot) {
    renamer *names = context;
    if (!names->fresh[slot])
        names->fresh[slot] = tn_plan_add_slot(names->plan, names->plan->slots.items[slot]);
    return names->fresh[slot];
}

static const tn_expr *rename_expr(void *context, const tn_expr *expr) {
    renamer *names = context;
    tn_arena *arena = names->plan->arena;
    tn_slot_list old = {0}, fresh = {0};
    tn_expr_add_slots(arena, expr, &old);
    for (size_t i = 0; i < old.n; i++)
        TN_PUSH(arena, &fresh, rename_slot(names, old.items[i]));
    return tn_conjuncts_rename(names->plan, TN_EXPRS(expr), old, fresh).items[0];
}

static tn_node_list readers_of(tn_arena *arena, tn_node *with) {
    tn_node_list readers = {0};
    tn_node_add_cte_scans(arena, with->children.items[1], with->with.id, &readers);
    return readers;
}

/* Gives a cloned tree slots and CTE numbers of its own. */
static void rename_tree(inliner *in, renamer *names, tn_node *node) {
    tn_arena *arena = in->optimizer->arena;
    for (size_t i = 0; i < node->children.n; i++)
        rename_tree(in, names, node->children.items[i]);
    tn_node_map(arena, node, (tn_node_mapper){rename_expr, rename_slot, names});
    if (node->kind != TN_NODE_WITH)
        return;
    tn_node_list readers = readers_of(arena, node);
    node->with.id = in->n_ctes++;
    for (size_t i = 0; i < readers.n; i++) {
        tn_cte_scan *scan = &readers.items[i]->cte_scan;
        tn_slot_list sources = {0};
        for (size_t k = 0; k < scan->sources.n; k++)
            TN_PUSH(arena, &sources, rename_slot(names, scan->sources.items[k]));
        *scan = (tn_cte_scan){node->with.id, sources, scan->slots};
    }
}

/* The copy yields the reader's own slots, so that no projection stands between their joins. */
static void inline_into(inliner *in, tn_node *reader, const tn_node *definition) {
    tn_plan *plan = in->optimizer->plan;
    renamer names = {plan, TN_NEW_ARRAY(plan->arena, tn_slot, plan->slots.n)};
    tn_projection_list repeats = {0};
    for (size_t i = 0; i < reader->cte_scan.slots.n; i++) {
        tn_slot source = reader->cte_scan.sources.items[i], slot = reader->cte_scan.slots.items[i];
        if (names.fresh[source]) {
            TN_PUSH(plan->arena, &repeats,
                    (tn_projection){slot, tn_plan_column(plan, names.fresh[source])});
        } else {
            names.fresh[source] = slot;
            plan->slots.items[slot] = plan->slots.items[source];
        }
    }
    tn_node *copy = tn_node_clone_tree(plan->arena, definition);
    rename_tree(in, &names, copy);
    reader->kind = repeats.n > 0 ? TN_NODE_PROJECT : TN_NODE_FILTER;
    reader->project = (tn_project){repeats};
    TN_PUSH(plan->arena, &reader->children, copy);
}

static tn_expr_list filter_on_sources(const tn_plan *plan, const tn_node *reader) {
    return tn_conjuncts_rename(plan, reader->predicate, reader->cte_scan.slots,
                               reader->cte_scan.sources);
}

tn_expr_list tn_rewrite_cte_filter(const tn_optimizer *optimizer, tn_node *with) {
    tn_arena *arena = optimizer->arena;
    tn_node_list readers = readers_of(arena, with);
    tn_expr_list branches = {0};
    for (size_t i = 0; i < readers.n; i++) {
        if (readers.items[i]->predicate.n == 0)
            return (tn_expr_list){0};
        TN_PUSH(arena, &branches,
                tn_expr_and(arena, filter_on_sources(optimizer->plan, readers.items[i])));
    }
    tn_expr_list filter =
        tn_rewrite_simplify(optimizer, tn_conjuncts_of(arena, tn_expr_or(arena, branches)));
    tn_rewrite_add_implied(optimizer, &filter);
    return filter;
}

/* Plans a copy of the definition under a filter. NULL if its files cannot be listed, which the
 * plan itself will then report. */
static const tn_winner *try_plan(const inliner *in, const tn_node *definition, tn_expr_list filter,
                                 tn_slot_list needed) {
    const tn_optimizer *optimizer = in->optimizer;
    tn_node *copy = tn_node_clone_tree(optimizer->arena, definition);
    copy = tn_rewrite_finish(optimizer, tn_rewrite_filter(optimizer, copy, filter), needed);
    if (!tn_rewrite_select_files(optimizer, copy, NULL))
        return NULL;
    return tn_search_sketch(optimizer, in->trial, copy);
}

static bool is_cheaper_inlined(const inliner *in, tn_node *with, tn_node_list readers) {
    const tn_optimizer *optimizer = in->optimizer;
    const tn_node *definition = with->children.items[0];
    const tn_winner *shared =
        try_plan(in, definition, tn_rewrite_cte_filter(optimizer, with), definition->outputs);
    if (!shared)
        return false;
    tn_node *anchor = tn_node_clone(optimizer->arena, with);
    anchor->children.items[0] = shared->node;
    const tn_cost_model *model = optimizer->options.cost_model;
    double budget =
        shared->cost + model->weigh(model->node_cost(&optimizer->options.cost_settings, anchor));
    for (size_t i = 0; i < readers.n && budget > 0; i++) {
        const tn_node *reader = readers.items[i];
        const tn_winner *own = try_plan(in, definition, filter_on_sources(optimizer->plan, reader),
                                        reader->cte_scan.sources);
        budget = own ? budget - own->cost : 0;
    }
    return budget > 0;
}

/* Whether two runs of the plan give the same rows, whichever rows arrive first. */
static bool is_repeatable(const tn_node *node) {
    if (node->limit != TN_NO_LIMIT || node->kind == TN_NODE_LIMIT || node->kind == TN_NODE_WINDOW)
        return false;
    for (size_t i = 0; node->kind == TN_NODE_AGGREGATE && i < node->aggregate.columns.n; i++) {
        const tn_aggregate_call *call = &node->aggregate.columns.items[i].call;
        /* A sum of doubles depends on their order. */
        if (call->function == TN_AGGREGATE_ANY_VALUE ||
            (call->args.n > 0 && tn_type_storage(call->args.items[0]->type) == TN_STORAGE_F64))
            return false;
    }
    for (size_t i = 0; i < node->children.n; i++) {
        if (!is_repeatable(node->children.items[i]))
            return false;
    }
    return true;
}

static bool should_inline(const inliner *in, tn_node *with, tn_node_list readers) {
    bool may_inline = tn_optimizer_uses(in->optimizer, TN_RULE_CTE_INLINING);
    if (readers.n < 2)
        return may_inline || readers.n == 0;
    if (!may_inline || !in->trial || !is_repeatable(with->children.items[0]) ||
        tn_node_count(with->children.items[0]) * readers.n > MAX_INLINED_NODES)
        return false;
    return !tn_optimizer_uses(in->optimizer, TN_RULE_CTE_REUSE) ||
           is_cheaper_inlined(in, with, readers);
}

static tn_node *visit(inliner *in, tn_node *node);

static void end_trials_if_costly(inliner *in) {
    if (tn_arena_bytes(in->optimizer->arena) > MAX_TRIAL_BYTES)
        in->trial = NULL;
}

/* Later CTEs are decided first, as inlining one adds readers to those that it reads. */
static tn_node *visit_with(inliner *in, tn_node *with) {
    tn_node **children = with->children.items;
    children[0] = visit(in, children[0]);
    end_trials_if_costly(in);
    if (in->trial && tn_node_count_ctes(children[1]) > 0) {
        const tn_winner *whole = try_plan(in, children[0], (tn_expr_list){0}, children[0]->outputs);
        if (!whole)
            return with;
        tn_estimation_define_cte(in->trial, with->with.id, whole->node);
    }
    children[1] = visit(in, children[1]);
    end_trials_if_costly(in);
    tn_node_list readers = readers_of(in->optimizer->arena, with);
    if (!should_inline(in, with, readers)) {
        in->kept_any = true;
        return with;
    }
    for (size_t i = 0; i < readers.n; i++)
        inline_into(in, readers.items[i], children[0]);
    return tn_rewrite_filter(in->optimizer, children[1], with->predicate);
}

static tn_node *visit(inliner *in, tn_node *node) {
    if (node->kind == TN_NODE_WITH)
        return visit_with(in, node);
    for (size_t i = 0; i < node->children.n; i++)
        node->children.items[i] = visit(in, node->children.items[i]);
    return node;
}

static bool inline_ctes(const tn_optimizer *optimizer, tn_estimation *trial) {
    inliner in = {optimizer, tn_node_count_ctes(optimizer->plan->root), trial, false};
    optimizer->plan->root = visit(&in, optimizer->plan->root);
    return in.kept_any;
}

bool tn_rewrite_inline_unshared_ctes(const tn_optimizer *optimizer) {
    return inline_ctes(optimizer, NULL);
}

/* Trials use StarRocks' estimates whatever the estimator, so that every estimator under study is
 * asked about the same join blocks. */
void tn_rewrite_choose_ctes(const tn_optimizer *optimizer) {
    g_autoptr(tn_estimation) trial = tn_estimation_new(NULL, optimizer->plan, false);
    inline_ctes(optimizer, trial);
}
