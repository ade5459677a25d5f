/* A chain has a stage for each node that a pipeline's rows come out of. A stage calls the node's
 * operator, and then applies the node's predicate, limit and outputs to what that yields. */
#include "engine/operators/sort.h"
#include "engine/runtime/execution.h"
#include "vector/evaluator.h"

typedef struct {
    tn_chain *chain;
    tn_live_node *live;
    tn_node_report *report;
    tn_operator *streamer; /* NULL if batches reach the stage as yielded */
    size_t child;
    tn_batch_sink next;

    tn_filter *predicate;
    tn_row *selected;
    const size_t *positions; /* of the outputs among the yielded columns */
    tn_vector *spaces, *columns;
} stage;

struct tn_chain {
    tn_arena *arena;
    tn_lane *lane;
    tn_live_pipeline *pipeline;
    stage *stages;
    size_t n_stages;
    tn_outbox *outbox;
    tn_scanner *scanner;
    tn_scan_filter *threshold; /* among the scanner's filters, if the sink is a TopN that has one */
};

static bool fail_stopped(GError **error) {
    return tn_fail(error, TN_ERROR_CANCELLED, "no more rows are needed");
}

/* Cuts *n_rows to what the limit allows, and returns whether that reaches it. */
static bool count_towards_limit(tn_live_node *live, size_t *n_rows) {
    if (live->node->limit == TN_NO_LIMIT)
        return false;
    uint64_t limit = (uint64_t)live->node->limit;
    uint64_t n_before = atomic_fetch_add(&live->n_counted, *n_rows);
    uint64_t room = limit - MIN(n_before, limit);
    *n_rows = MIN(*n_rows, room);
    return *n_rows == room;
}

static bool pass_on(stage *s, const tn_batch *yielded, size_t n_rows, bool is_prefix,
                    GError **error) {
    size_t n_outputs = s->live->node->outputs.n;
    for (size_t i = 0; i < n_outputs; i++) {
        const tn_vector *column = &yielded->columns[s->positions[i]];
        if (!is_prefix && !s->spaces[i].data)
            s->spaces[i] = tn_vector_new(s->chain->arena, column->type, TN_BATCH_ROWS);
        s->columns[i] =
            is_prefix ? *column : tn_vector_gather(column, s->selected, n_rows, &s->spaces[i]);
    }
    tn_batch output = {n_rows, n_outputs, s->columns};
    tn_lane *lane = s->chain->lane;
    s->report->rows += n_rows;
    if (lane->execution->settings.collects_profile)
        s->report->bytes += tn_wire_batch_bytes(&output);
    tn_node_report *timed = lane->timed;
    bool ok = s->next.accept(s->next.context, &output, error);
    tn_lane_time(lane, timed);
    return ok;
}

static bool accept_yielded(void *context, const tn_batch *batch, GError **error) {
    stage *s = context;
    tn_execution *execution = s->chain->lane->execution;
    size_t n_rows = batch->n_rows;
    if (n_rows == 0)
        return true;
    if (!tn_operator_check(&s->live->context, error) ||
        (s->predicate && !tn_filter_select(s->predicate, batch, s->selected, &n_rows, error)))
        return false;
    bool is_prefix = n_rows == batch->n_rows;
    bool stops = count_towards_limit(s->live, &n_rows) && execution->settings.stops_early;
    if (stops)
        tn_execution_reach_limit(execution, s->chain->pipeline, s->live->node);
    if (n_rows > 0 && !pass_on(s, batch, n_rows, is_prefix, error))
        return false;
    return !stops || fail_stopped(error);
}

static bool accept_input(void *context, const tn_batch *batch, GError **error) {
    stage *s = context;
    tn_lane *lane = s->chain->lane;
    tn_lane_time(lane, s->report);
    if (!s->streamer)
        return accept_yielded(s, batch, error);
    tn_lane_count_near_keys(lane, s->live->node, s->child, batch);
    return s->streamer->methods->push(s->streamer, lane->thread, s->child, batch,
                                      (tn_batch_sink){accept_yielded, s}, error);
}

static bool accept_source(void *context, const tn_batch *batch, GError **error) {
    tn_chain *chain = context;
    if (atomic_load(&chain->pipeline->is_stopped))
        return fail_stopped(error);
    return accept_input(&chain->stages[0], batch, error) && tn_lane_rest(chain->lane, false, error);
}

static bool accept_sink(void *context, const tn_batch *batch, GError **error) {
    tn_chain *chain = context;
    tn_lane *lane = chain->lane;
    const tn_node *sink = chain->pipeline->plan->sink;
    tn_lane_time(lane, sink ? &lane->nodes[sink->id] : NULL);
    if (chain->outbox || !sink)
        return tn_outbox_add(chain->outbox, batch, error);
    tn_operator *op = lane->execution->nodes[sink->id].op;
    tn_lane_count_near_keys(lane, sink, sink->kind == TN_NODE_JOIN, batch);
    bool ok = op->methods->consume(op, lane->thread, batch, error);
    if (chain->threshold)
        *chain->threshold = tn_sort_threshold(op, lane->thread);
    return ok;
}

static void open_stage(tn_chain *chain, size_t index, tn_pipeline_step step) {
    const tn_node *node = step.node;
    stage *s = &chain->stages[index];
    *s = (stage){.chain = chain,
                 .live = &chain->lane->execution->nodes[node->id],
                 .report = &chain->lane->nodes[node->id],
                 .child = step.child,
                 .next = index + 1 < chain->n_stages ? (tn_batch_sink){accept_input, s + 1}
                                                     : (tn_batch_sink){accept_sink, chain},
                 .spaces = TN_NEW_ARRAY(chain->arena, tn_vector, node->outputs.n),
                 .columns = TN_NEW_ARRAY(chain->arena, tn_vector, node->outputs.n)};
    tn_operator *op = s->live->op;
    bool is_produced = index == 0 && op && node->kind != TN_NODE_CTE_SCAN;
    s->streamer = !is_produced && op && op->methods->push ? op : NULL;
    /* A scanner has applied the predicate and the outputs already. */
    tn_slot_list yields = node->kind == TN_NODE_SCAN   ? node->outputs
                          : is_produced || s->streamer ? op->yields
                                                       : node->children.items[step.child]->outputs;
    s->positions = tn_slot_positions(chain->arena, node->outputs, yields);
    if (node->predicate.n > 0 && node->kind != TN_NODE_SCAN) {
        s->predicate = tn_filter_new(node->predicate, yields);
        s->selected = TN_NEW_ARRAY(chain->arena, tn_row, TN_BATCH_ROWS);
    }
}

tn_chain *tn_chain_for(tn_lane *lane, tn_live_pipeline *pipeline) {
    if (pipeline->chains[lane->thread])
        return pipeline->chains[lane->thread];
    const tn_pipeline *plan = pipeline->plan;
    tn_arena *arena = tn_arena_new();
    tn_chain *chain = TN_NEW(arena, tn_chain);
    *chain = (tn_chain){.arena = arena,
                        .lane = lane,
                        .pipeline = pipeline,
                        .stages = TN_NEW_ARRAY(arena, stage, plan->steps.n + 1),
                        .n_stages = plan->steps.n + 1};
    open_stage(chain, 0, (tn_pipeline_step){.node = plan->source});
    for (size_t i = 0; i < plan->steps.n; i++)
        open_stage(chain, i + 1, plan->steps.items[i]);
    if (plan->sink_kind == TN_SINK_RESULT || plan->sink_kind == TN_SINK_EXCHANGE)
        chain->outbox = tn_outbox_new(arena, lane, plan->sink);
    return pipeline->chains[lane->thread] = chain;
}

void tn_chain_free(tn_chain *chain) {
    for (size_t i = 0; i < chain->n_stages; i++)
        g_clear_pointer(&chain->stages[i].predicate, tn_filter_free);
    g_clear_pointer(&chain->outbox, tn_outbox_clear);
    g_clear_pointer(&chain->scanner, tn_scanner_free);
    tn_arena_free(chain->arena);
}

tn_batch_sink tn_chain_input(tn_chain *chain) {
    return (tn_batch_sink){accept_source, chain};
}

/* A threshold makes a range's work depend on the ranges read before it. A work profile cannot say
 * that, so runs that the simulator must predict go without. */
static bool may_use_threshold(const tn_execution *execution, const tn_pipeline *pipeline) {
    const tn_worker_setup *setup = &execution->worker->setup;
    bool may = execution->settings.uses_runtime_filters && !execution->settings.collects_profile &&
               !setup->pacing && !setup->lodging && pipeline->sink &&
               tn_sort_has_threshold(pipeline->sink) && pipeline->source->limit == TN_NO_LIMIT &&
               tn_slots_contain(pipeline->source->outputs, pipeline->sink->sort.keys.items[0].slot);
    for (size_t i = 0; may && i < pipeline->steps.n; i++) {
        const tn_node *step = pipeline->steps.items[i].node;
        may = step->limit == TN_NO_LIMIT &&
              (step->kind == TN_NODE_FILTER || step->kind == TN_NODE_PROJECT ||
               (step->kind == TN_NODE_JOIN && !tn_join_drains_build(step->join.kind)));
    }
    return may;
}

tn_scanner *tn_chain_scanner(tn_chain *chain, tn_fetch_observer observer, GError **error) {
    if (chain->scanner)
        return chain->scanner;
    const tn_execution *execution = chain->lane->execution;
    const tn_node *node = chain->pipeline->plan->source;
    size_t n_filters = execution->settings.uses_runtime_filters ? node->scan.runtime_filters.n : 0;
    tn_scan_filter *filters = TN_NEW_ARRAY(chain->arena, tn_scan_filter, n_filters + 1);
    for (size_t i = 0; i < n_filters; i++) {
        const tn_runtime_filter *filter = &node->scan.runtime_filters.items[i];
        if (!execution->filters[filter->id])
            return tn_fail_null(error, TN_ERROR_IO, "a range arrived without its runtime filter");
        filters[i] = tn_key_filter_for_scan(execution->filters[filter->id], filter->slot);
    }
    if (may_use_threshold(execution, chain->pipeline->plan)) {
        chain->threshold = &filters[n_filters++];
        *chain->threshold = tn_sort_threshold(execution->nodes[chain->pipeline->plan->sink->id].op,
                                              chain->lane->thread);
    }
    tn_scan_setup *setup = TN_NEW(chain->arena, tn_scan_setup);
    *setup = (tn_scan_setup){.request = tn_node_scan_request(node),
                             .outputs = node->outputs,
                             .filters = filters,
                             .n_filters = n_filters,
                             .observer = observer,
                             .counts_effort = execution->settings.collects_profile};
    return chain->scanner = tn_scanner_new(execution->worker->io, setup);
}

bool tn_chain_end_input(tn_chain *chain, GError **error) {
    for (stage *s = chain->stages; s < chain->stages + chain->n_stages; s++) {
        if (s->streamer && s->streamer->methods->end_input &&
            !s->streamer->methods->end_input(s->streamer, chain->lane->thread,
                                             (tn_batch_sink){accept_yielded, s}, error) &&
            !tn_forgive_stop(error))
            return false;
    }
    return true;
}

bool tn_chain_flush(tn_chain *chain, GError **error) {
    return !chain->outbox || tn_outbox_flush(chain->outbox, error);
}
