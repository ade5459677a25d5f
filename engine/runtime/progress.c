/* Moves an execution's pipelines from state to state, and queues their work. */
#include "engine/runtime/execution.h"

static void queue(tn_execution *execution, tn_live_pipeline *pipeline, tn_work_kind kind) {
    tn_worker_queue_locked(execution->worker, kind, execution, pipeline);
}

void tn_execution_share_locked(tn_execution *execution, tn_live_pipeline *pipeline,
                               tn_work_kind kind, size_t n_items) {
    pipeline->n_items = n_items;
    atomic_store(&pipeline->next_item, 0);
    bool is_serial =
        kind == TN_WORK_MORSELS && tn_execution_producer(execution, pipeline->plan)->op->is_ordered;
    size_t n_threads = is_serial ? 1 : execution->worker->n_compute;
    for (size_t i = 0; i < MIN(n_items, n_threads); i++)
        queue(execution, pipeline, kind);
}

static void read_inbox(tn_execution *execution, tn_live_pipeline *pipeline) {
    if (pipeline->state == TN_PIPELINE_RUNNING && pipeline->inbox.length > 0 &&
        pipeline->n_readers < execution->worker->n_compute && !atomic_load(&pipeline->is_stopped) &&
        !atomic_load(&execution->is_cancelled)) {
        pipeline->n_readers++;
        queue(execution, pipeline, TN_WORK_INBOX);
    }
}

static bool is_ready(const tn_execution *execution, const tn_live_pipeline *pipeline) {
    tn_index_list waits_for = pipeline->plan->waits_for;
    for (size_t i = 0; i < waits_for.n; i++) {
        if (execution->pipelines[waits_for.items[i]].state != TN_PIPELINE_ENDED)
            return false;
    }
    return true;
}

static void start(tn_execution *execution, tn_live_pipeline *pipeline) {
    pipeline->state = TN_PIPELINE_RUNNING;
    if (atomic_load(&pipeline->is_stopped) || pipeline->plan->source_kind == TN_SOURCE_SCAN)
        return;
    if (pipeline->plan->source_kind == TN_SOURCE_EXCHANGE) {
        for (guint i = 0; i < pipeline->inbox.length; i++)
            read_inbox(execution, pipeline);
        return;
    }
    tn_operator *op = tn_execution_producer(execution, pipeline->plan)->op;
    if (op) /* a CTE's store may be on the first worker only */
        tn_execution_share_locked(execution, pipeline, TN_WORK_MORSELS,
                                  op->methods->count_morsels(op));
}

void tn_execution_advance_locked(tn_execution *execution) {
    if (atomic_load(&execution->is_cancelled))
        return;
    for (size_t i = 0; i < execution->shape.pipelines.n; i++) {
        tn_live_pipeline *pipeline = &execution->pipelines[i];
        if (pipeline->state == TN_PIPELINE_WAITING && is_ready(execution, pipeline))
            start(execution, pipeline);
        if (pipeline->n_active > 0)
            continue;
        if (pipeline->state == TN_PIPELINE_FINISHING) {
            queue(execution, pipeline, TN_WORK_PLAN_ROUND);
        } else if (pipeline->state == TN_PIPELINE_RUNNING &&
                   (pipeline->n_open_inputs == 0 || atomic_load(&pipeline->is_stopped))) {
            pipeline->state = TN_PIPELINE_FLUSHING;
            queue(execution, pipeline, TN_WORK_FLUSH);
        }
    }
}

static void close_if_idle(tn_execution *execution) {
    if (!execution->is_closed || execution->n_work > 0)
        return;
    g_hash_table_remove(execution->worker->executions, GUINT_TO_POINTER(execution->id));
    queue(execution, NULL, TN_WORK_CLOSE);
}

void tn_execution_leave_locked(tn_execution *execution, const tn_work *work, tn_lane *lane) {
    for (guint i = 0; i < lane->entered->len; i++)
        ((tn_live_pipeline *)lane->entered->pdata[i])->n_active--;
    g_ptr_array_set_size(lane->entered, 0);
    work->pipeline->n_active--;
    execution->n_work--;
    if (work->kind == TN_WORK_INBOX) {
        work->pipeline->n_readers--;
        read_inbox(execution, work->pipeline); /* rows may have come as it was leaving */
    }
    tn_execution_advance_locked(execution);
    close_if_idle(execution);
}

bool tn_lane_enter(tn_lane *lane, tn_live_pipeline *pipeline) {
    if (g_ptr_array_find(lane->entered, pipeline, NULL))
        return true;
    g_mutex_lock(&lane->execution->worker->lock);
    bool is_running = pipeline->state == TN_PIPELINE_RUNNING;
    if (is_running) {
        pipeline->n_active++;
        g_ptr_array_add(lane->entered, pipeline);
    }
    g_mutex_unlock(&lane->execution->worker->lock);
    return is_running;
}

void tn_execution_report_limit(tn_execution *execution, const tn_node *node) {
    tn_live_node *live = &execution->nodes[node->id];
    if (node->limit != TN_NO_LIMIT && execution->settings.stops_early &&
        atomic_load(&live->n_counted) >= (uint64_t)node->limit &&
        !atomic_exchange(&live->has_reported_limit, true))
        tn_execution_send(execution, TN_DRIVER, TN_MESSAGE_LIMIT_REACHED, node->id, NULL);
}

/* One batch from the source may keep a join busy for hours, so the steps as far as the limit hear
 * of it too. Those after it must still pass on the rows that it has counted. */
static void stop(tn_execution *execution, tn_live_pipeline *pipeline, const tn_node *limited) {
    const tn_pipeline *plan = pipeline->plan;
    atomic_store(&pipeline->is_stopped, true);
    for (size_t i = 0; i < plan->steps.n; i++) {
        const tn_node *step = plan->steps.items[i].node;
        if (tn_node_is_within(step, limited))
            atomic_store(&execution->nodes[step->id].context.is_unneeded, true);
    }
}

/* The driver cancels a scan's ranges when it hears, so a scan waits until its own have ended: the
 * range that found the rows must count. */
void tn_execution_reach_limit(tn_execution *execution, const tn_live_pipeline *finder,
                              const tn_node *node) {
    for (size_t i = 0; i < execution->shape.pipelines.n; i++) {
        if (tn_pipeline_passes(execution->pipelines[i].plan, node))
            stop(execution, &execution->pipelines[i], node);
    }
    if (finder->plan->source_kind != TN_SOURCE_SCAN)
        tn_execution_report_limit(execution, node);
}

/* An abandoned pipeline neither finishes its sink nor tells receivers that it has ended, so no
 * worker can take part of an input for the whole. */
static void stop_below(tn_execution *execution, const tn_node *node) {
    for (size_t i = 0; i < execution->shape.pipelines.n; i++) {
        tn_live_pipeline *pipeline = &execution->pipelines[i];
        if (!tn_node_is_within(pipeline->plan->source, node))
            continue;
        if (!tn_pipeline_passes(pipeline->plan, node))
            atomic_store(&pipeline->is_abandoned, true);
        stop(execution, pipeline, node);
    }
}

static bool receive_rows(tn_execution *execution, const tn_message *message, GError **error) {
    tn_live_node *exchange = &execution->nodes[message->header.subject];
    if (atomic_load(&exchange->receiver->is_stopped))
        return true;
    if (!tn_account_charge(&exchange->account, message->body->len, error))
        return false;
    g_queue_push_tail(&exchange->receiver->inbox, g_byte_array_ref(message->body));
    read_inbox(execution, exchange->receiver);
    return true;
}

static bool receive_filter(tn_execution *execution, const tn_message *message, GError **error) {
    uint32_t id = message->header.subject;
    g_autoptr(tn_key_filter) filter = tn_key_filter_new(
        tn_runtime_filter_type(execution->shape.filters.items[id]), &execution->filter_account);
    if (!tn_key_filter_read_sealed(filter, message->body, error))
        return false;
    execution->filters[id] = g_steal_pointer(&filter);
    return true;
}

static bool is_expected(const tn_execution *execution, const tn_message_header *header) {
    uint32_t subject = header->subject;
    bool is_node = subject < execution->plan->nodes.n;
    const tn_live_pipeline *receiver = is_node ? execution->nodes[subject].receiver : NULL;
    switch (header->kind) {
    case TN_MESSAGE_ROWS:
    case TN_MESSAGE_ROWS_END:
        return receiver && receiver->n_open_inputs > 0;
    case TN_MESSAGE_FILTER:
        return tn_query_shape_has_filter(&execution->shape, subject) &&
               !execution->filters[subject];
    case TN_MESSAGE_SCAN_DONE:
        return tn_execution_is_scan(execution, subject);
    case TN_MESSAGE_STOP:
        return is_node;
    default:
        return header->kind == TN_MESSAGE_CLOSE;
    }
}

static bool receive(tn_execution *execution, const tn_message *message, GError **error) {
    uint32_t subject = message->header.subject;
    if (!is_expected(execution, &message->header))
        return tn_message_refuse(message, error);
    switch (message->header.kind) {
    case TN_MESSAGE_ROWS:
        return receive_rows(execution, message, error);
    case TN_MESSAGE_FILTER:
        return receive_filter(execution, message, error);
    case TN_MESSAGE_ROWS_END:
        execution->nodes[subject].receiver->n_open_inputs--;
        break;
    case TN_MESSAGE_SCAN_DONE:
        execution->pipelines[subject].n_open_inputs = 0;
        break;
    case TN_MESSAGE_STOP:
        stop_below(execution, execution->nodes[subject].node);
        break;
    default:
        execution->is_closed = true;
        atomic_store(&execution->is_cancelled, true);
    }
    return true;
}

void tn_execution_deliver_locked(tn_execution *execution, const tn_message *message) {
    g_autoptr(GError) error = NULL;
    if (!receive(execution, message, &error))
        tn_worker_fail(execution->worker, execution, error);
    tn_execution_advance_locked(execution);
    close_if_idle(execution);
}
