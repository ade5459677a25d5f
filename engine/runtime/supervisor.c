#include "engine/runtime/supervisor.h"

#include "engine/runtime/key_filter.h"
#include "engine/runtime/message.h"
#include "engine/runtime/wire_batch.h"

typedef enum { SCAN_WAITING, SCAN_OFFERED, SCAN_STOPPED } scan_state;

typedef struct {
    size_t pipeline;
    scan_state state;
} scan_progress;

struct tn_supervisor {
    const tn_driver_setup *setup;
    tn_run *run;
    uint32_t number, execution;
    const tn_job_query *query;
    tn_query_outcome *outcome;
    tn_arena *arena;
    tn_query_shape shape;
    tn_slot_list result_slots;

    uint32_t *n_running; /* by pipeline: workers on which it has not ended */
    uint32_t *n_limited; /* by node: workers on which it has reached its limit */
    scan_progress *scans;
    tn_key_filter **filters; /* by id, from its first keys until it is sent */
    tn_account account;
    uint64_t rows;
    bool is_closed;
    size_t n_open_workers;
};

static void broadcast(const tn_supervisor *s, tn_message_header header, GByteArray *body) {
    header.from = TN_DRIVER;
    header.execution = s->execution;
    for (size_t i = 0; i < s->shape.workers.n; i++)
        s->setup->transport->send(s->setup->transport, s->shape.workers.items[i],
                                  &(tn_message){header, body});
}

static void announce(const tn_supervisor *s, tn_message_kind kind, size_t subject,
                     GByteArray *body) {
    broadcast(s, (tn_message_header){.kind = kind, .subject = (uint32_t)subject}, body);
}

void tn_supervisor_close(tn_supervisor *s) {
    if (!s->is_closed)
        announce(s, TN_MESSAGE_CLOSE, 0, NULL);
    s->is_closed = true;
}

bool tn_supervisor_is_over(const tn_supervisor *s) {
    return s->is_closed && s->n_open_workers == 0;
}

static void fail(tn_supervisor *s, double now, const GError *error) {
    s->outcome->error = g_error_copy(error);
    tn_run_fail_query(s->run, now, s->number, error->message);
    tn_supervisor_close(s);
}

static bool send_filters(tn_supervisor *s, const tn_scan *scan, GError **error) {
    for (size_t i = 0; s->shape.filters.n > 0 && i < scan->runtime_filters.n; i++) {
        uint32_t id = scan->runtime_filters.items[i].id;
        g_autoptr(tn_key_filter) filter = g_steal_pointer(&s->filters[id]);
        if (!filter)
            continue;
        g_autoptr(GByteArray) body = g_byte_array_new();
        if (!tn_key_filter_write_sealed(filter, body, error))
            return false;
        announce(s, TN_MESSAGE_FILTER, id, body);
    }
    return true;
}

static bool have_ended(const tn_supervisor *s, tn_index_list pipelines) {
    for (size_t i = 0; i < pipelines.n; i++) {
        if (s->n_running[pipelines.items[i]] > 0)
            return false;
    }
    return true;
}

static bool offer_scans(tn_supervisor *s, double now, GError **error) {
    for (uint32_t i = 0; i < s->query->n_scans; i++) {
        const tn_pipeline *pipeline = &s->shape.pipelines.items[s->scans[i].pipeline];
        if (s->scans[i].state != SCAN_WAITING || !have_ended(s, pipeline->waits_for))
            continue;
        if (!send_filters(s, &pipeline->source->scan, error))
            return false;
        s->scans[i].state = SCAN_OFFERED;
        tn_run_offer_scan(s->run, now, s->number, i);
    }
    return true;
}

static void open_on_workers(tn_supervisor *s) {
    const tn_engine_options *options = s->setup->options;
    g_autoptr(GByteArray) body = g_byte_array_new();
    tn_wire wire = tn_wire_writer(body);
    tn_wire_query(&wire, &s->shape.workers, (tn_plan *)s->query->plan);
    tn_query_settings settings = {.wants_rows = options->results.accept != NULL,
                                  .uses_runtime_filters = !options->without_runtime_filters,
                                  .stops_early = !options->without_early_stops,
                                  .collects_profile = options->collects_profile};
    broadcast(s, (tn_message_header){.kind = TN_MESSAGE_OPEN, .settings = settings}, body);
}

tn_supervisor *tn_supervisor_new(const tn_driver_setup *setup, tn_run *run, uint32_t query,
                                 uint32_t execution, tn_query_outcome *outcome, double now) {
    tn_arena *arena = tn_arena_new();
    const tn_cluster *cluster = setup->job->cluster;
    tn_host_list workers = {0};
    for (uint32_t i = 0; i < cluster->n_workers; i++) {
        if (tn_run_host_is_up(run, cluster->workers[i]))
            TN_PUSH(arena, &workers, cluster->workers[i]);
    }
    tn_supervisor *s = TN_NEW(arena, tn_supervisor);
    const tn_job_query *job_query = &setup->job->queries.items[query];
    *s = (tn_supervisor){.setup = setup,
                         .run = run,
                         .number = query,
                         .execution = execution,
                         .query = job_query,
                         .outcome = outcome,
                         .arena = arena,
                         .shape = tn_query_shape_of(arena, job_query->plan, workers,
                                                    !setup->options->without_runtime_filters),
                         .n_limited = TN_NEW_ARRAY(arena, uint32_t, job_query->plan->nodes.n),
                         .scans = TN_NEW_ARRAY(arena, scan_progress, job_query->n_scans),
                         .account = {.budget = setup->budget, .name = "a runtime filter"},
                         .n_open_workers = workers.n};
    s->result_slots = tn_result_slots(arena, job_query->plan, setup->options->results.accept);
    s->filters = TN_NEW_ARRAY(arena, tn_key_filter *, s->shape.filters.n);
    s->n_running = TN_NEW_ARRAY(arena, uint32_t, s->shape.pipelines.n);
    for (size_t i = 0; i < s->shape.pipelines.n; i++) {
        const tn_pipeline *pipeline = &s->shape.pipelines.items[i];
        s->n_running[i] = tn_query_shape_width(&s->shape, pipeline->fragment);
        if (pipeline->source_kind == TN_SOURCE_SCAN)
            s->scans[tn_job_scan_number(job_query, pipeline->source)].pipeline = i;
    }
    open_on_workers(s);
    offer_scans(s, now, NULL); /* there is no filter yet that could fail */
    return s;
}

void tn_supervisor_free(tn_supervisor *s) {
    for (size_t i = 0; i < s->shape.filters.n; i++)
        tn_key_filter_free(s->filters[i]);
    tn_arena_free(s->arena);
}

void tn_supervisor_start(tn_supervisor *s, const tn_command *command, tn_message_header header) {
    g_autoptr(GByteArray) body = g_byte_array_new();
    tn_wire wire = tn_wire_writer(body);
    tn_data_file file = *tn_job_scan_file(&s->query->scans[command->scan], command->range);
    tn_wire_data_file(&wire, &file);
    header.execution = s->execution;
    header.order.pipeline = (uint32_t)s->scans[command->scan].pipeline;
    s->setup->transport->send(s->setup->transport, command->worker, &(tn_message){header, body});
}

void tn_supervisor_scan_done(tn_supervisor *s, uint32_t scan) {
    announce(s, TN_MESSAGE_SCAN_DONE, s->scans[scan].pipeline, NULL);
}

static bool add_keys(tn_supervisor *s, const tn_message *message, GError **error) {
    uint32_t id = message->header.subject;
    if (!s->filters[id])
        s->filters[id] =
            tn_key_filter_new(tn_runtime_filter_type(s->shape.filters.items[id]), &s->account);
    return tn_key_filter_add_keys(s->filters[id], message->body, error);
}

static void reach_limit(tn_supervisor *s, const tn_node *node, double now) {
    if (++s->n_limited[node->id] < tn_query_shape_width(&s->shape, node->fragment))
        return;
    announce(s, TN_MESSAGE_STOP, node->id, NULL);
    for (uint32_t i = 0; i < s->query->n_scans; i++) {
        if (!tn_node_is_within(s->query->scans[i].node, node))
            continue;
        if (s->scans[i].state == SCAN_OFFERED)
            tn_run_stop_scan(s->run, now, s->number, i);
        s->scans[i].state = SCAN_STOPPED;
    }
}

static bool end_pipeline(tn_supervisor *s, size_t index, double now, GError **error) {
    if (--s->n_running[index] > 0)
        return true;
    for (size_t i = 0; i < s->shape.pipelines.n; i++) {
        if (s->shape.pipelines.items[i].sink_kind == TN_SINK_RESULT && s->n_running[i] > 0)
            return offer_scans(s, now, error);
    }
    tn_run_end_query(s->run, now, s->number, s->rows);
    tn_supervisor_close(s);
    return true;
}

static bool pass_batch(void *context, const tn_batch *batch, GError **error) {
    tn_supervisor *s = context;
    tn_batch_sink sink = s->setup->options->results;
    s->rows += batch->n_rows;
    return !sink.accept || sink.accept(sink.context, batch, error);
}

static bool pass_results(tn_supervisor *s, const GByteArray *body, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    return tn_wire_read_batches(body, s->query->plan, s->result_slots, arena,
                                (tn_batch_sink){pass_batch, s}, error);
}

static void add_report(tn_supervisor *s, const tn_node *node, bool is_first_worker, tn_wire *wire) {
    tn_node_report report = {0};
    tn_wire_node_report(wire, &report);
    if (!is_first_worker && node->kind == TN_NODE_EXCHANGE &&
        node->exchange.kind == TN_EXCHANGE_BROADCAST)
        report.rows = report.bytes = 0;
    tn_node_actuals *actuals = &s->outcome->nodes[node->id];
    actuals->rows += report.rows;
    actuals->seconds += report.seconds;
    actuals->peak_bytes += report.peak_bytes;
    if (!s->outcome->profile)
        return;
    tn_node_work *work = &s->outcome->profile->nodes[node->id];
    work->rows += report.rows;
    work->bytes += report.bytes;
    work->is_direct = report.is_direct;
    for (size_t child = 0; child < G_N_ELEMENTS(work->near_rows); child++)
        work->near_rows[child] += report.near_rows[child];
    for (size_t i = 0; tn_node_shuffles(node) && i < TN_KEY_BUCKETS; i++) {
        uint64_t rows = 0;
        TN_WIRE(wire, rows);
        work->bucket_rows[i] += rows;
    }
}

static bool add_reports(tn_supervisor *s, const tn_message *closed, GError **error) {
    tn_wire wire = tn_wire_reader(closed->body, NULL);
    for (size_t i = 0; i < s->query->plan->nodes.n; i++)
        add_report(s, s->query->plan->nodes.items[i],
                   closed->header.from == s->shape.workers.items[0], &wire);
    s->n_open_workers--;
    return tn_wire_finish(&wire, "a worker's report", error);
}

static bool is_expected(const tn_supervisor *s, const tn_message_header *header) {
    switch (header->kind) {
    case TN_MESSAGE_KEYS:
        return tn_query_shape_has_filter(&s->shape, header->subject);
    case TN_MESSAGE_LIMIT_REACHED:
        return header->subject < s->query->plan->nodes.n;
    case TN_MESSAGE_PIPELINE_DONE:
        return header->subject < s->shape.pipelines.n && s->n_running[header->subject] > 0;
    case TN_MESSAGE_CLOSED:
        return s->is_closed;
    default:
        return header->kind == TN_MESSAGE_RESULT || header->kind == TN_MESSAGE_ERROR;
    }
}

bool tn_supervisor_receive(tn_supervisor *s, const tn_message *message, double now,
                           GError **error) {
    if (!is_expected(s, &message->header))
        return tn_message_refuse(message, error);
    if (message->header.kind == TN_MESSAGE_CLOSED)
        return add_reports(s, message, error);
    if (s->is_closed)
        return true;
    uint32_t subject = message->header.subject;
    g_autoptr(GError) failure = NULL;
    switch (message->header.kind) {
    case TN_MESSAGE_RESULT:
        return pass_results(s, message->body, error);
    case TN_MESSAGE_KEYS:
        add_keys(s, message, &failure);
        break;
    case TN_MESSAGE_LIMIT_REACHED:
        reach_limit(s, s->query->plan->nodes.items[subject], now);
        break;
    case TN_MESSAGE_PIPELINE_DONE:
        end_pipeline(s, subject, now, &failure);
        break;
    case TN_MESSAGE_ERROR:
        failure = g_error_new_literal(TN_ERROR, (gint)subject, (const char *)message->body->data);
        break;
    default:
        g_assert_not_reached();
    }
    if (failure)
        fail(s, now, failure);
    return true;
}
