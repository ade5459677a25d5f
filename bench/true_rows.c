#include "bench/true_rows.h"

#include "model/plan/fragment.h"
#include "model/plan/tree.h"

tn_node_facts *tn_facts_of_run(tn_arena *arena, const tn_plan *plan,
                               const tn_node_actuals *actuals) {
    tn_node_facts *facts = TN_NEW_ARRAY(arena, tn_node_facts, plan->nodes.n);
    for (size_t i = 0; i < plan->nodes.n; i++)
        facts[i] = (tn_node_facts){.actual_rows = (int64_t)actuals[i].rows,
                                   .true_rows = -1,
                                   .seconds = actuals[i].seconds,
                                   .rows_read = (int64_t)actuals[i].rows_read,
                                   .read_bytes = (int64_t)actuals[i].read_bytes};
    return facts;
}

typedef struct {
    tn_arena *arena;
    const tn_plan *plan;
    tn_engine_options options;
    size_t n_threads;
    tn_node_facts *facts;
} counter;

/* The nodes from one up to the root. */
typedef struct path {
    const tn_node *node;
    const struct path *up;
} path;

static void remove_shortcuts(tn_node *node) {
    if (node->is_limit_pushed)
        node->limit = TN_NO_LIMIT;
    if (node->kind == TN_NODE_SCAN)
        node->scan.runtime_filters.n = 0;
    for (size_t i = 0; i < node->children.n; i++)
        remove_shortcuts(node->children.items[i]);
}

/* Runs a copy of the tree. If it is the plan's own, the nodes keep their ids. */
static tn_outcome *run_in_full(const counter *c, const tn_node *root, uint32_t *root_id,
                               GError **error) {
    tn_plan *copy = TN_NEW(c->arena, tn_plan);
    copy->arena = c->arena;
    copy->root = tn_node_clone_tree(c->arena, root);
    TN_PUSH_ALL(c->arena, &copy->slots, c->plan->slots);
    remove_shortcuts(copy->root);
    tn_plan_cut_fragments(copy);
    *root_id = copy->root->id;
    g_autoptr(tn_job) job = tn_job_plain(copy, 1, (uint32_t)c->n_threads, error);
    return job ? tn_engine_run_or_fail(job, &c->options, error) : NULL;
}

/* Runs the partial aggregate's keys as a whole aggregate, under the CTEs that it may read. */
static bool count_groups(const counter *c, const path *at, GError **error) {
    tn_node *root = tn_node_clone(c->arena, at->node);
    root->aggregate = (tn_aggregate){.keys = at->node->aggregate.keys};
    root->outputs = root->aggregate.keys;
    for (const path *below = at; below->up; below = below->up) {
        const tn_node *above = below->up->node;
        if (above->kind != TN_NODE_WITH || above->children.items[1] != below->node)
            continue;
        tn_node *with = tn_node_clone(c->arena, above);
        with->children.items[1] = root;
        with->outputs = root->outputs;
        with->predicate.n = 0;
        with->limit = TN_NO_LIMIT;
        root = with;
    }
    uint32_t id;
    g_autoptr(tn_outcome) outcome = run_in_full(c, root, &id, error);
    if (outcome)
        c->facts[at->node->id].true_rows = (int64_t)outcome->queries[0].nodes[id].rows;
    return outcome;
}

static bool correct_partial(const counter *c, const path *at, GError **error) {
    const path *final = at->up;
    g_assert(final);
    while (final->up && final->node->kind == TN_NODE_EXCHANGE)
        final = final->up;
    const tn_node *node = final->node;
    if (at->node->aggregate.keys.n == 0)
        c->facts[at->node->id].true_rows = 1;
    else if (node->kind == TN_NODE_AGGREGATE && node->predicate.n == 0)
        c->facts[at->node->id].true_rows = c->facts[node->id].true_rows;
    else
        return count_groups(c, at, error);
    return true;
}

/* A partial aggregate may emit a group many times, and so would the nodes up to the final one. */
static bool correct_partials(const counter *c, const path *at, GError **error) {
    const tn_node *node = at->node;
    for (size_t i = 0; i < node->children.n; i++) {
        if (!correct_partials(c, &(path){node->children.items[i], at}, error))
            return false;
    }
    if (tn_node_is_partial_aggregate(node))
        return correct_partial(c, at, error);
    int64_t *rows = &c->facts[node->id].true_rows;
    if (node->kind == TN_NODE_EXCHANGE) {
        *rows = c->facts[node->children.items[0]->id].true_rows;
    } else if (node->kind == TN_NODE_REPEAT &&
               tn_node_is_partial_aggregate(node->children.items[0])) {
        int64_t groups = c->facts[node->children.items[0]->id].true_rows;
        *rows = node->predicate.n > 0 ? -1 : groups * (int64_t)node->repeat.sets.n;
    }
    return true;
}

bool tn_true_rows_count(const tn_plan *plan, tn_engine_options options, size_t n_threads,
                        tn_node_facts *facts, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    options.without_runtime_filters = options.without_early_stops = true;
    options.collects_profile = options.is_paced = false;
    options.results = (tn_batch_sink){0};
    const counter c = {arena, plan, options, n_threads, facts};
    uint32_t root_id;
    g_autoptr(tn_outcome) outcome = run_in_full(&c, plan->root, &root_id, error);
    if (!outcome)
        return false;
    for (size_t id = 0; id <= root_id; id++)
        facts[id].true_rows = (int64_t)outcome->queries[0].nodes[id].rows;
    return correct_partials(&c, &(path){.node = plan->root}, error);
}
