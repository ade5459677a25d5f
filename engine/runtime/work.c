/* The pieces of work that a worker's threads do for a SQL query. */
#include "engine/runtime/execution.h"
#include "model/plan/runtime_filter.h"

bool tn_lane_rest(tn_lane *lane, bool is_last, GError **error) {
    if (!lane->pace->pacing)
        return tn_pace_check(lane->pace, error);
    tn_node_report *timed = tn_lane_time(lane, NULL);
    bool ok = tn_pace_compute(lane->pace, is_last, error);
    tn_lane_time(lane, timed);
    return ok;
}

static bool pace_fetch(void *context, int64_t bytes, GError **error) {
    tn_lane *lane = context;
    tn_work *work = lane->work;
    const tn_task_order *order = &work->start->header.order;
    if (!tn_lane_rest(lane, true, error))
        return false;
    tn_node_report *timed = tn_lane_time(lane, NULL);
    double start = tn_clock_now();
    tn_pace_queue_read(lane->pace, order, (uint64_t)bytes);
    bool ok = tn_pace_read(lane->pace, order, (uint64_t)bytes,
                           !atomic_exchange(&work->has_been_read, true), error);
    work->report.read_seconds += tn_clock_now() - start;
    tn_lane_time(lane, timed);
    return ok;
}

/* A range counts as cached if all of its fetches were. */
static bool fetch_through_lodging(void *context, const char *path, const tn_store_span *spans,
                                  size_t n_spans, GError **error) {
    tn_lane *lane = context;
    tn_work *work = lane->work;
    tn_lodging *lodging = lane->execution->worker->setup.lodging;
    tn_fetch fetch = {&work->start->header.order, path, spans, n_spans, lane->pace};
    tn_node_report *timed = tn_lane_time(lane, NULL);
    double start = tn_clock_now();
    bool was_cached = false, is_first = !atomic_exchange(&work->has_been_read, true);
    bool ok = lodging->fetch(lodging, &fetch, &was_cached, error);
    work->report.was_cached = was_cached && (is_first || work->report.was_cached);
    work->report.read_seconds += tn_clock_now() - start;
    tn_lane_time(lane, timed);
    return ok;
}

static tn_fetch_observer observer_for(tn_lane *lane) {
    if (lane->execution->worker->setup.lodging)
        return (tn_fetch_observer){.read = fetch_through_lodging, .context = lane};
    return (tn_fetch_observer){.before_fetch = pace_fetch, .context = lane};
}

static bool pump(tn_scanner *scanner, tn_batch_sink sink, GError **error) {
    for (tn_batch batch; tn_scanner_next(scanner, &batch, error);) {
        if (batch.n_rows == 0)
            return true;
        if (!sink.accept(sink.context, &batch, error))
            return false;
    }
    return false;
}

static bool read_range(tn_work *work, tn_lane *lane, GError **error) {
    if (atomic_load(&work->pipeline->is_stopped))
        return true;
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_wire wire = tn_wire_reader(work->start->body, arena);
    tn_data_file file = {0};
    tn_wire_data_file(&wire, &file);
    if (!tn_wire_finish(&wire, "a range", error))
        return false;
    const tn_task_order *order = &work->start->header.order;
    tn_chain *chain = tn_chain_for(lane, work->pipeline);
    tn_scanner *scanner = tn_chain_scanner(chain, observer_for(lane), error);
    if (!scanner ||
        !tn_scanner_open(scanner, &file,
                         (tn_byte_range){(int64_t)order->offset, (int64_t)order->bytes}, error))
        return false;
    bool ok = pump(scanner, tn_chain_input(chain), error);
    tn_scan_counts counts = tn_scanner_counts(scanner);
    work->report.was_read = true;
    work->report.read_bytes = (uint64_t)counts.read_bytes;
    work->report.effort = counts.effort;
    work->report.rows_read = (uint64_t)counts.rows_read;
    work->report.rows_out = (uint64_t)counts.rows_yielded;
    return ok;
}

static bool claim(tn_live_pipeline *pipeline, size_t *item) {
    *item = atomic_fetch_add(&pipeline->next_item, 1);
    return *item < pipeline->n_items;
}

static bool produce_morsels(tn_live_pipeline *pipeline, tn_lane *lane, GError **error) {
    tn_operator *op = tn_execution_producer(lane->execution, pipeline->plan)->op;
    tn_batch_sink sink = tn_chain_input(tn_chain_for(lane, pipeline));
    for (size_t morsel; claim(pipeline, &morsel);) {
        if (!op->methods->produce(op, morsel, lane->thread, sink, error))
            return false;
    }
    return true;
}

static GByteArray *take_rows(tn_execution *execution, tn_live_pipeline *pipeline) {
    g_mutex_lock(&execution->worker->lock);
    GByteArray *rows = g_queue_pop_head(&pipeline->inbox);
    g_mutex_unlock(&execution->worker->lock);
    if (rows)
        tn_account_refund(&execution->nodes[pipeline->plan->source->id].account, rows->len);
    return rows;
}

static bool read_inbox(tn_live_pipeline *pipeline, tn_lane *lane, GError **error) {
    tn_batch_sink sink = tn_chain_input(tn_chain_for(lane, pipeline));
    tn_slot_list slots = pipeline->plan->source->children.items[0]->outputs;
    g_autoptr(tn_arena) arena = tn_arena_new();
    for (;;) {
        g_autoptr(GByteArray) rows = take_rows(lane->execution, pipeline);
        if (!rows)
            return true;
        if (!tn_wire_read_batches(rows, lane->execution->plan, slots, arena, sink, error))
            return false;
    }
}

/* Rows that passed a limit before it stopped the work must still go out. */
static bool flush_chains(tn_live_pipeline *own, tn_lane *lane, GError **error) {
    if (own->chains[lane->thread] && !tn_chain_flush(own->chains[lane->thread], error))
        return false;
    for (guint i = 0; i < lane->entered->len; i++) {
        if (!tn_chain_flush(tn_chain_for(lane, lane->entered->pdata[i]), error))
            return false;
    }
    return true;
}

static bool make_filter(tn_execution *execution, const tn_runtime_filter *plan, GError **error) {
    const tn_operator *join = execution->nodes[plan->join->id].op;
    g_autoptr(tn_key_filter) filter =
        tn_key_filter_new(tn_runtime_filter_type(plan), &execution->filter_account);
    if (tn_runtime_filter_is_local(execution->plan, plan, (uint32_t)execution->shape.workers.n)) {
        execution->filters[plan->id] = g_steal_pointer(&filter);
        return tn_key_filter_fill(execution->filters[plan->id], join, plan->key, error);
    }
    g_autoptr(GByteArray) keys = g_byte_array_new();
    if (!tn_key_filter_write_keys(filter, join, plan->key, keys, error))
        return false;
    tn_execution_send(execution, TN_DRIVER, TN_MESSAGE_KEYS, plan->id, keys);
    return true;
}

static bool make_filters(tn_execution *execution, const tn_node *sink, GError **error) {
    for (size_t id = 0; id < execution->shape.filters.n; id++) {
        const tn_runtime_filter *filter = execution->shape.filters.items[id];
        if (filter && filter->join == sink && !make_filter(execution, filter, error))
            return false;
    }
    return true;
}

/* Memory is freed last, so that other threads need not wait for that. */
static bool end_pipeline(tn_live_pipeline *pipeline, tn_lane *lane, GError **error) {
    tn_execution *execution = lane->execution;
    if (!tn_lane_rest(lane, true, error))
        return false;
    g_mutex_lock(&execution->worker->lock);
    pipeline->state = TN_PIPELINE_ENDED;
    tn_execution_advance_locked(execution);
    g_mutex_unlock(&execution->worker->lock);
    tn_execution_send(execution, TN_DRIVER, TN_MESSAGE_PIPELINE_DONE,
                      (size_t)(pipeline - execution->pipelines), NULL);
    tn_execution_release(execution, pipeline->plan);
    return true;
}

static bool plan_round(tn_live_pipeline *pipeline, tn_lane *lane, GError **error) {
    tn_execution *execution = lane->execution;
    if (atomic_load(&pipeline->is_abandoned))
        return end_pipeline(pipeline, lane, error);
    tn_operator *op = execution->nodes[pipeline->plan->sink->id].op;
    size_t n_tasks = 0;
    if (op->methods->plan_round &&
        !op->methods->plan_round(op, pipeline->n_rounds++, &n_tasks, error))
        return false;
    if (n_tasks == 0)
        return make_filters(execution, pipeline->plan->sink, error) &&
               end_pipeline(pipeline, lane, error);
    g_mutex_lock(&execution->worker->lock);
    pipeline->state = TN_PIPELINE_FINISHING;
    tn_execution_share_locked(execution, pipeline, TN_WORK_ROUND_TASKS, n_tasks);
    g_mutex_unlock(&execution->worker->lock);
    return true;
}

static bool run_round_tasks(tn_live_pipeline *pipeline, tn_lane *lane, GError **error) {
    tn_operator *op = lane->execution->nodes[pipeline->plan->sink->id].op;
    for (size_t task; claim(pipeline, &task);) {
        if (!op->methods->run_task(op, pipeline->n_rounds - 1, task, lane->thread, error) ||
            !tn_lane_rest(lane, false, error))
            return false;
    }
    return true;
}

static bool flush(tn_live_pipeline *pipeline, tn_lane *lane, GError **error) {
    tn_execution *execution = lane->execution;
    const tn_pipeline *plan = pipeline->plan;
    bool is_abandoned = atomic_load(&pipeline->is_abandoned);
    if (!is_abandoned && !tn_chain_end_input(tn_chain_for(lane, pipeline), error))
        return false;
    if (!flush_chains(pipeline, lane, error))
        return false;
    for (size_t thread = 0; thread < execution->worker->n_threads; thread++)
        g_clear_pointer(&pipeline->chains[thread], tn_chain_free);
    tn_execution_report_limit(execution, plan->source);
    for (size_t i = 0; i < plan->steps.n; i++)
        tn_execution_report_limit(execution, plan->steps.items[i].node);
    if (plan->sink_kind == TN_SINK_RESULT || is_abandoned)
        return end_pipeline(pipeline, lane, error);
    if (plan->sink_kind == TN_SINK_EXCHANGE)
        return tn_exchange_end(lane, plan->sink, error) && end_pipeline(pipeline, lane, error);
    tn_lane_time(lane, &lane->nodes[plan->sink->id]);
    bool is_last_feeder = atomic_fetch_sub(&execution->nodes[plan->sink->id].n_feeders, 1) == 1;
    return (is_last_feeder ? plan_round : end_pipeline)(pipeline, lane, error);
}

static bool feed(tn_work *work, tn_lane *lane, GError **error) {
    tn_live_pipeline *pipeline = work->pipeline;
    if (work->kind == TN_WORK_RANGE)
        read_range(work, lane, error);
    else
        (work->kind == TN_WORK_MORSELS ? produce_morsels : read_inbox)(pipeline, lane, error);
    return tn_forgive_stop(error) && flush_chains(pipeline, lane, error);
}

static bool dispatch(tn_work *work, tn_lane *lane, GError **error) {
    const tn_pipeline *plan = work->pipeline->plan;
    bool is_round = work->kind == TN_WORK_PLAN_ROUND || work->kind == TN_WORK_ROUND_TASKS;
    tn_lane_time(lane, &lane->nodes[(is_round ? plan->sink : plan->source)->id]);
    switch (work->kind) {
    case TN_WORK_FLUSH:
        return flush(work->pipeline, lane, error);
    case TN_WORK_PLAN_ROUND:
        return plan_round(work->pipeline, lane, error);
    case TN_WORK_ROUND_TASKS:
        return run_round_tasks(work->pipeline, lane, error);
    default:
        return feed(work, lane, error);
    }
}

bool tn_work_run(tn_work *work, tn_lane *lane, GError **error) {
    lane->work = work;
    lane->pace = &work->pace;
    bool ok = tn_pace_check(lane->pace, error) && dispatch(work, lane, error) &&
              tn_lane_rest(lane, true, error);
    tn_lane_time(lane, NULL);
    return ok;
}
