#include "engine/runtime/execution.h"

#include "model/job/profile.h"

void tn_execution_send(tn_execution *execution, tarn_host_id to, tn_message_kind kind,
                       size_t subject, GByteArray *body) {
    tn_worker_send(
        execution->worker, to,
        (tn_message_header){.kind = kind, .execution = execution->id, .subject = (uint32_t)subject},
        body);
}

static bool runs_here(const tn_execution *execution, uint32_t fragment) {
    return execution->position < tn_query_shape_width(&execution->shape, fragment);
}

static void open_node(tn_execution *execution, const tn_node *node) {
    tn_arena *arena = execution->plan->arena;
    tn_live_node *live = &execution->nodes[node->id];
    live->node = node;
    live->budget = (tn_budget){.limit = SIZE_MAX, .parent = &execution->worker->budget};
    live->account = (tn_account){
        .budget = &live->budget,
        .name = tn_arena_printf(arena, "%s (plan node %u)", tn_operator_name(node), node->id)};
    live->context = (tn_operator_context){.plan = execution->plan,
                                          .node = node,
                                          .n_threads = execution->worker->n_threads,
                                          .makes_lone_row = execution->position == 0,
                                          .account = &live->account,
                                          .arena = arena,
                                          .is_cancelled = &execution->is_cancelled};
    if (runs_here(execution, node->fragment))
        live->op = tn_operator_new(&live->context);
}

tn_live_node *tn_execution_producer(tn_execution *execution, const tn_pipeline *pipeline) {
    const tn_node *node = pipeline->source;
    if (pipeline->source_kind == TN_SOURCE_CTE)
        node = tn_plan_cte_definition(execution->plan, node);
    return &execution->nodes[node->id];
}

bool tn_execution_is_scan(const tn_execution *execution, size_t pipeline) {
    const tn_pipeline_list *pipelines = &execution->shape.pipelines;
    return pipeline < pipelines->n && pipelines->items[pipeline].source_kind == TN_SOURCE_SCAN;
}

/* The caller frees the array, in which a node may occur twice. */
static GPtrArray *nodes_used_by(tn_execution *execution, const tn_pipeline *pipeline) {
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_add(nodes, tn_execution_producer(execution, pipeline));
    g_ptr_array_add(nodes, &execution->nodes[pipeline->source->id]);
    for (size_t i = 0; i < pipeline->steps.n; i++)
        g_ptr_array_add(nodes, &execution->nodes[pipeline->steps.items[i].node->id]);
    if (pipeline->sink)
        g_ptr_array_add(nodes, &execution->nodes[pipeline->sink->id]);
    return nodes;
}

static void open_pipeline(tn_execution *execution, size_t index) {
    const tn_query_shape *shape = &execution->shape;
    const tn_pipeline *plan = &shape->pipelines.items[index];
    tn_live_pipeline *live = &execution->pipelines[index];
    live->plan = plan;
    live->chains = TN_NEW_ARRAY(execution->plan->arena, tn_chain *, execution->worker->n_threads);
    if (!runs_here(execution, plan->fragment)) {
        live->state = TN_PIPELINE_ENDED;
        return;
    }
    live->n_open_inputs = plan->source_kind == TN_SOURCE_SCAN;
    for (size_t i = 0; i < plan->senders.n; i++)
        live->n_open_inputs +=
            tn_query_shape_width(shape, shape->pipelines.items[plan->senders.items[i]].fragment);
    if (plan->source_kind == TN_SOURCE_EXCHANGE)
        execution->nodes[plan->source->id].receiver = live;
    if (plan->sink)
        execution->nodes[plan->sink->id].n_feeders++;
    g_autoptr(GPtrArray) used = nodes_used_by(execution, plan);
    for (guint i = 0; i < used->len; i++)
        ((tn_live_node *)used->pdata[i])->n_users++;
}

tn_execution *tn_execution_new(tn_worker *worker, const tn_message *open, GError **error) {
    tn_plan *plan = tn_plan_new();
    tn_arena *arena = plan->arena;
    tn_wire wire = tn_wire_reader(open->body, arena);
    tn_host_list workers = {0};
    tn_wire_query(&wire, &workers, plan);
    uint32_t position = 0;
    while (position < workers.n && workers.items[position] != worker->setup.id)
        position++;
    tn_wire_require(&wire, position < workers.n);
    if (!tn_wire_finish(&wire, "a plan", error)) {
        tn_plan_free(plan);
        return NULL;
    }
    tn_execution *execution = TN_NEW(arena, tn_execution);
    *execution =
        (tn_execution){.worker = worker,
                       .id = open->header.execution,
                       .settings = open->header.settings,
                       .plan = plan,
                       .position = position,
                       .shape = tn_query_shape_of(arena, plan, workers,
                                                  open->header.settings.uses_runtime_filters),
                       .nodes = TN_NEW_ARRAY(arena, tn_live_node, plan->nodes.n),
                       .filter_account = {.budget = &worker->budget, .name = "a runtime filter"},
                       .lanes = TN_NEW_ARRAY(arena, tn_lane *, worker->n_threads)};
    execution->pipelines = TN_NEW_ARRAY(arena, tn_live_pipeline, execution->shape.pipelines.n);
    execution->filters = TN_NEW_ARRAY(arena, tn_key_filter *, execution->shape.filters.n);
    for (size_t i = 0; i < plan->nodes.n; i++)
        open_node(execution, plan->nodes.items[i]);
    for (size_t i = 0; i < execution->shape.pipelines.n; i++)
        open_pipeline(execution, i);
    return execution;
}

tn_lane *tn_execution_lane(tn_execution *execution, size_t thread) {
    if (execution->lanes[thread])
        return execution->lanes[thread];
    tn_lane *lane = g_new(tn_lane, 1);
    *lane = (tn_lane){.execution = execution,
                      .thread = thread,
                      .entered = g_ptr_array_new(),
                      .nodes = g_new0(tn_node_report, execution->plan->nodes.n),
                      .bucket_rows = g_new0(uint64_t *, execution->plan->nodes.n)};
    return execution->lanes[thread] = lane;
}

tn_node_report *tn_lane_time(tn_lane *lane, tn_node_report *node) {
    tn_node_report *before = lane->timed;
    if (node == before)
        return before;
    double now = tn_clock_now();
    if (before)
        before->seconds += now - lane->timed_since;
    lane->timed = node;
    lane->timed_since = now;
    return before;
}

static void free_lane(tn_lane *lane) {
    for (size_t i = 0; i < lane->execution->plan->nodes.n; i++)
        g_free(lane->bucket_rows[i]);
    g_free(lane->bucket_rows);
    g_free(lane->nodes);
    g_ptr_array_unref(lane->entered);
    g_free(lane);
}

static void free_operator(tn_live_node *node) {
    node->was_direct |= node->op && node->op->is_direct;
    if (node->op && node->op->methods->free)
        node->op->methods->free(node->op);
    if (node->op)
        tn_account_close(&node->account);
    node->op = NULL;
}

void tn_execution_release(tn_execution *execution, const tn_pipeline *pipeline) {
    g_autoptr(GPtrArray) used = nodes_used_by(execution, pipeline);
    for (guint i = 0; i < used->len; i++) {
        tn_live_node *node = used->pdata[i];
        if (atomic_fetch_sub(&node->n_users, 1) == 1)
            free_operator(node);
    }
}

void tn_execution_free(tn_execution *execution) {
    size_t n_threads = execution->worker->n_threads;
    for (size_t i = 0; i < execution->shape.pipelines.n; i++) {
        tn_live_pipeline *pipeline = &execution->pipelines[i];
        g_queue_clear_full(&pipeline->inbox, (GDestroyNotify)g_byte_array_unref);
        for (size_t thread = 0; thread < n_threads; thread++)
            g_clear_pointer(&pipeline->chains[thread], tn_chain_free);
    }
    for (size_t i = 0; i < execution->shape.filters.n; i++)
        tn_key_filter_free(execution->filters[i]);
    for (size_t i = 0; i < execution->plan->nodes.n; i++) {
        free_operator(&execution->nodes[i]);
        tn_account_close(&execution->nodes[i].account);
    }
    for (size_t thread = 0; thread < n_threads; thread++)
        g_clear_pointer(&execution->lanes[thread], free_lane);
    tn_plan_free(execution->plan);
}

static void write_report(tn_execution *execution, const tn_node *node, tn_wire *wire) {
    const tn_live_node *live = &execution->nodes[node->id];
    tn_node_report total = {.peak_bytes = atomic_load(&live->budget.peak),
                            .is_direct = live->was_direct};
    g_autofree uint64_t *buckets = execution->settings.collects_profile && tn_node_shuffles(node)
                                       ? g_new0(uint64_t, TN_KEY_BUCKETS)
                                       : NULL;
    for (size_t thread = 0; thread < execution->worker->n_threads; thread++) {
        const tn_lane *lane = execution->lanes[thread];
        if (!lane)
            continue;
        total.rows += lane->nodes[node->id].rows;
        total.bytes += lane->nodes[node->id].bytes;
        for (size_t child = 0; child < G_N_ELEMENTS(total.near_rows); child++)
            total.near_rows[child] += lane->nodes[node->id].near_rows[child];
        total.seconds += lane->nodes[node->id].seconds;
        for (size_t i = 0; buckets && lane->bucket_rows[node->id] && i < TN_KEY_BUCKETS; i++)
            buckets[i] += lane->bucket_rows[node->id][i];
    }
    tn_wire_node_report(wire, &total);
    tn_wire_bytes(wire, buckets, buckets ? TN_KEY_BUCKETS * sizeof *buckets : 0);
}

void tn_execution_close(tn_execution *execution) {
    g_autoptr(GByteArray) body = g_byte_array_new();
    tn_wire wire = tn_wire_writer(body);
    for (size_t i = 0; i < execution->plan->nodes.n; i++)
        write_report(execution, execution->plan->nodes.items[i], &wire);
    tn_execution_send(execution, TN_DRIVER, TN_MESSAGE_CLOSED, 0, body);
    tn_execution_free(execution);
}
