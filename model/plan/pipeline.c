#include "model/plan/pipeline.h"

#include "model/plan/kinds.h"

typedef struct {
    tn_arena *arena;
    const tn_plan *plan;
    tn_pipeline_list pipelines;
    tn_index_list *feeders; /* by node: the pipelines that have it as their sink */
    tn_index_list *probers; /* by join: the pipelines that probe it */
} cutter;

/* What lies between a node and the next sink above it. */
typedef struct route {
    tn_pipeline_step step;
    const struct route *next; /* NULL if step.node is the sink */
    tn_sink_kind sink_kind;
    tn_index_list receiver_waits_for; /* if the sink is an exchange */
} route;

static void cut(cutter *c, const tn_node *node, const route *onward);

/* The builds without which rows cannot travel the route. */
static tn_index_list builds_along(const cutter *c, const route *onward) {
    tn_index_list builds = {0};
    for (; onward->next; onward = onward->next) {
        if (onward->step.node->kind == TN_NODE_JOIN)
            TN_PUSH_ALL(c->arena, &builds, c->feeders[onward->step.node->id]);
    }
    TN_PUSH_ALL(c->arena, &builds, onward->receiver_waits_for);
    return builds;
}

static void add_pipeline(cutter *c, tn_pipeline pipeline, const route *onward) {
    size_t index = c->pipelines.n;
    pipeline.fragment = pipeline.source->fragment;
    TN_PUSH_ALL(c->arena, &pipeline.waits_for, builds_along(c, onward));
    for (; onward->next; onward = onward->next) {
        const tn_node *node = onward->step.node;
        TN_PUSH(c->arena, &pipeline.steps, onward->step);
        if (node->kind == TN_NODE_JOIN)
            TN_PUSH(c->arena, &c->probers[node->id], index);
    }
    pipeline.sink_kind = onward->sink_kind;
    pipeline.sink = onward->step.node;
    if (pipeline.sink)
        TN_PUSH(c->arena, &c->feeders[pipeline.sink->id], index);
    TN_PUSH(c->arena, &c->pipelines, pipeline);
}

static void add_source(cutter *c, tn_source_kind kind, const tn_node *node, tn_index_list waits_for,
                       const route *onward) {
    add_pipeline(c, (tn_pipeline){.source_kind = kind, .source = node, .waits_for = waits_for},
                 onward);
}

/* Returns the pipelines that end in the node. */
static tn_index_list cut_into(cutter *c, const tn_node *node, size_t child, tn_sink_kind kind) {
    cut(c, node->children.items[child], &(route){.step = {node, child}, .sink_kind = kind});
    return c->feeders[node->id];
}

static void cut_through(cutter *c, const tn_node *node, size_t child, const route *onward) {
    cut(c, node->children.items[child], &(route){.step = {node, child}, .next = onward});
}

static void cut_exchange(cutter *c, const tn_node *exchange, const route *onward) {
    route sent = {.step = {exchange},
                  .sink_kind = TN_SINK_EXCHANGE,
                  .receiver_waits_for = builds_along(c, onward)};
    cut(c, exchange->children.items[0], &sent);
    add_pipeline(c,
                 (tn_pipeline){.source_kind = TN_SOURCE_EXCHANGE,
                               .source = exchange,
                               .senders = c->feeders[exchange->id]},
                 onward);
}

/* A scan in another join's build may ask for it before the walk reaches the join. */
static tn_index_list cut_build(cutter *c, const tn_node *join) {
    return c->feeders[join->id].n > 0 ? c->feeders[join->id] : cut_into(c, join, 1, TN_SINK_BUILD);
}

static tn_index_list runtime_filter_builds(cutter *c, const tn_scan *scan) {
    tn_index_list builds = {0};
    for (size_t i = 0; i < scan->runtime_filters.n; i++) {
        tn_index_list feeders = cut_build(c, scan->runtime_filters.items[i].join);
        TN_PUSH_ALL(c->arena, &builds, feeders);
    }
    return builds;
}

static void cut_operator(cutter *c, const tn_node *node, const route *onward) {
    if (tn_node_traits_of(node)->stores_input) {
        add_source(c, TN_SOURCE_STORED, node, cut_into(c, node, 0, TN_SINK_STORE), onward);
        return;
    }
    for (size_t i = 0; i < node->children.n; i++)
        cut_through(c, node, i, onward);
}

static void cut(cutter *c, const tn_node *node, const route *onward) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        add_source(c, TN_SOURCE_SCAN, node, runtime_filter_builds(c, &node->scan), onward);
        break;
    case TN_NODE_VALUES:
        add_source(c, TN_SOURCE_VALUES, node, (tn_index_list){0}, onward);
        break;
    case TN_NODE_CTE_SCAN:
        add_source(c, TN_SOURCE_CTE, node, c->feeders[tn_plan_cte_definition(c->plan, node)->id],
                   onward);
        break;
    case TN_NODE_EXCHANGE:
        cut_exchange(c, node, onward);
        break;
    case TN_NODE_JOIN:
        cut_build(c, node);
        cut_through(c, node, 0, onward);
        if (tn_join_drains_build(node->join.kind))
            add_source(c, TN_SOURCE_DRAIN, node, c->probers[node->id], onward);
        break;
    case TN_NODE_WITH:
        cut_into(c, node, 0, TN_SINK_CTE);
        cut_through(c, node, 1, onward);
        break;
    case TN_NODE_APPLY:
        g_assert_not_reached();
    default:
        cut_operator(c, node, onward);
    }
}

tn_pipeline_list tn_plan_pipelines(tn_arena *arena, const tn_plan *plan) {
    cutter c = {.arena = arena,
                .plan = plan,
                .feeders = TN_NEW_ARRAY(arena, tn_index_list, plan->nodes.n),
                .probers = TN_NEW_ARRAY(arena, tn_index_list, plan->nodes.n)};
    cut(&c, plan->root, &(route){.sink_kind = TN_SINK_RESULT});
    return c.pipelines;
}
