#include "base/units.h"
#include "engine/runtime/mailbox.h"
#include "engine/runtime/supervisor.h"

#include <math.h>

/* A signal handler can only set a flag, so the driver looks at it this often. */
static const double LONGEST_WAIT_S = 0.02;

typedef struct {
    tn_command start;
    bool is_running;
} task;

struct tn_driver {
    tn_driver_setup setup;
    tn_mailbox mailbox;
    tn_run *run;
    tn_outcome *outcome;
    double began_at;
    GArray *tasks;           /* by task number */
    size_t n_running;        /* tasks */
    GHashTable *supervisors; /* by execution, until it is over */
    uint32_t *executions;    /* by query: its latest */
    uint32_t n_executions;
};

void tn_outcome_free(tn_outcome *outcome) {
    if (!outcome)
        return;
    for (size_t i = 0; i < outcome->n_queries; i++)
        g_clear_error(&outcome->queries[i].error);
    g_clear_pointer(&outcome->record, tn_record_free);
    tn_arena_free(outcome->arena);
}

tn_driver *tn_driver_new(const tn_driver_setup *setup, GError **error) {
    tn_run *run = tn_run_new(setup->job, &setup->options->run, TN_RUN_MEASURED, error);
    if (!run)
        return NULL;
    size_t n_queries = setup->job->queries.n;
    tn_arena *arena = tn_arena_new();
    tn_outcome *outcome = TN_NEW(arena, tn_outcome);
    *outcome = (tn_outcome){.queries = TN_NEW_ARRAY(arena, tn_query_outcome, n_queries),
                            .n_queries = n_queries,
                            .arena = arena};
    tn_driver *driver = g_new(tn_driver, 1);
    *driver = (tn_driver){
        .setup = *setup,
        .mailbox = tn_mailbox_new(),
        .run = run,
        .outcome = outcome,
        .tasks = g_array_new(FALSE, TRUE, sizeof(task)),
        .supervisors = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)tn_supervisor_free),
        .executions = g_new0(uint32_t, n_queries)};
    return driver;
}

tn_endpoint *tn_driver_endpoint(tn_driver *driver) {
    return &driver->mailbox.endpoint;
}

void tn_driver_free(tn_driver *driver) {
    g_hash_table_unref(driver->supervisors);
    g_array_unref(driver->tasks);
    g_free(driver->executions);
    tn_outcome_free(driver->outcome);
    tn_run_free(driver->run);
    g_free(driver);
}

static double now(const tn_driver *driver) {
    return tn_clock_now() - driver->began_at;
}

static const tn_job_query *query_of(const tn_driver *driver, const tn_command *command) {
    return &driver->setup.job->queries.items[command->query];
}

/* NULL for a bare query, or one that is over. */
static tn_supervisor *supervisor_of(const tn_driver *driver, uint32_t execution) {
    return g_hash_table_lookup(driver->supervisors, GUINT_TO_POINTER(execution));
}

static void forget_if_over(tn_driver *driver, uint32_t execution) {
    if (tn_supervisor_is_over(supervisor_of(driver, execution)))
        g_hash_table_remove(driver->supervisors, GUINT_TO_POINTER(execution));
}

static void open_query(tn_driver *driver, const tn_command *command) {
    const tn_job_query *query = query_of(driver, command);
    if (!query->plan) {
        tn_run_offer_scan(driver->run, now(driver), command->query, 0);
        return;
    }
    tn_arena *arena = driver->outcome->arena;
    tn_query_outcome *outcome = &driver->outcome->queries[command->query];
    outcome->nodes = TN_NEW_ARRAY(arena, tn_node_actuals, query->plan->nodes.n);
    if (driver->setup.options->collects_profile)
        outcome->profile = tn_job_new_profile(arena, query);
    uint32_t execution = driver->executions[command->query] = ++driver->n_executions;
    g_hash_table_insert(driver->supervisors, GUINT_TO_POINTER(execution),
                        tn_supervisor_new(&driver->setup, driver->run, command->query, execution,
                                          outcome, now(driver)));
}

static void send_about_task(const tn_driver *driver, const tn_command *command,
                            tn_message_header header) {
    driver->setup.transport->send(driver->setup.transport, command->worker,
                                  &(tn_message){.header = header});
}

static tn_message_header header_for(const tn_command *command, tn_message_kind kind) {
    return (tn_message_header){.kind = kind, .from = TN_DRIVER, .subject = command->task};
}

static void start_task(tn_driver *driver, const tn_command *command, tn_supervisor *supervisor) {
    if (command->task >= driver->tasks->len)
        g_array_set_size(driver->tasks, command->task + 1);
    g_array_index(driver->tasks, task, command->task) = (task){*command, true};
    driver->n_running++;
    const tn_job_scan *scan = &query_of(driver, command)->scans[command->scan];
    const tarn_range *range = &scan->ranges[command->range];
    const tarn_replica *replica = command->replica;
    const tn_cluster *cluster = driver->setup.job->cluster;
    bool has_disk = replica && cluster->hosts[replica->host].disks > 0;
    tn_message_header header = header_for(command, TN_MESSAGE_START);
    header.order =
        (tn_task_order){.offset = range->offset,
                        .bytes = range->bytes,
                        .cpu_s = scan->node ? 0 : tn_job_scan_cpu_s(scan, command->range),
                        .source = replica ? replica->host : TARN_NO_HOST,
                        .disk = has_disk ? tn_range_disk(cluster, range, replica) : TN_NO_INDEX,
                        .range_hash = tn_range_hash(range),
                        .skips_cache = command->skips_cache};
    if (scan->node)
        tn_supervisor_start(supervisor, command, header);
    else
        send_about_task(driver, command, header);
}

/* A SQL range reads on, since it may have passed rows on already. */
static void apply_fault(const tn_driver *driver, const tn_fault *fault) {
    if (fault->kind == TN_FAULT_SLOW && driver->setup.pacing)
        tn_pacing_slow_down(driver->setup.pacing, fault);
    for (guint i = 0; fault->kind == TN_FAULT_FAIL && i < driver->tasks->len; i++) {
        const task *t = &g_array_index(driver->tasks, task, i);
        if (t->is_running && !query_of(driver, &t->start)->plan && t->start.replica &&
            !tn_run_is_readable(driver->run, t->start.replica))
            send_about_task(driver, &t->start, header_for(&t->start, TN_MESSAGE_BREAK));
    }
}

static void obey(tn_driver *driver, const tn_order *order) {
    const tn_command *command = &order->command;
    uint32_t execution = order->kind == TN_ORDER_FAULT ? 0 : driver->executions[command->query];
    tn_supervisor *supervisor = supervisor_of(driver, execution);
    switch (order->kind) {
    case TN_ORDER_OPEN_QUERY:
        open_query(driver, command);
        break;
    case TN_ORDER_CLOSE_QUERY:
        if (supervisor) {
            tn_supervisor_close(supervisor);
            forget_if_over(driver, execution);
        }
        break;
    case TN_ORDER_START:
        start_task(driver, command, supervisor);
        break;
    case TN_ORDER_CANCEL:
        send_about_task(driver, command, header_for(command, TN_MESSAGE_CANCEL));
        break;
    case TN_ORDER_SCAN_DONE:
        if (supervisor)
            tn_supervisor_scan_done(supervisor, command->scan);
        else
            tn_run_end_query(driver->run, now(driver), command->query, 0);
        break;
    case TN_ORDER_FAULT:
        apply_fault(driver, order->fault);
        break;
    }
}

static void end_task(tn_driver *driver, uint32_t number, const tn_task_report *report) {
    task *ended = &g_array_index(driver->tasks, task, number);
    ended->is_running = false;
    driver->n_running--;
    tn_task_result result = {.finished = report->finished,
                             .was_cached = report->was_cached,
                             .read_seconds = report->read_seconds};
    tn_run_end_task(driver->run, now(driver), number, result, report->read_bytes);
    const tn_node *scan = query_of(driver, &ended->start)->scans[ended->start.scan].node;
    if (!scan)
        return;
    const tn_query_outcome *outcome = &driver->outcome->queries[ended->start.query];
    outcome->nodes[scan->id].rows_read += report->rows_read;
    outcome->nodes[scan->id].read_bytes += report->read_bytes;
    if (outcome->profile)
        outcome->profile->nodes[scan->id].ranges[ended->start.range] =
            (tn_range_work){report->was_read, report->read_bytes, report->rows_read,
                            report->rows_out, report->effort};
}

static bool is_running(const tn_driver *driver, uint32_t number) {
    return number < driver->tasks->len && g_array_index(driver->tasks, task, number).is_running;
}

static bool receive(tn_driver *driver, const tn_message *message, GError **error) {
    const tn_message_header *header = &message->header;
    if (!tn_message_check(message, error))
        return false;
    if (header->kind == TN_MESSAGE_TASK_DONE && is_running(driver, header->subject)) {
        end_task(driver, header->subject, &header->report);
        return true;
    }
    if (header->kind == TN_MESSAGE_ERROR && header->execution == TN_NO_EXECUTION)
        return tn_fail(error, (gint)header->subject, "%s", (const char *)message->body->data);
    tn_supervisor *supervisor = supervisor_of(driver, header->execution);
    if (!supervisor)
        return tn_message_refuse(message, error);
    if (!tn_supervisor_receive(supervisor, message, now(driver), error))
        return false;
    forget_if_over(driver, header->execution);
    return true;
}

static bool check_limits(const tn_driver *driver, GError **error) {
    const tn_engine_options *options = driver->setup.options;
    if (options->cancel && atomic_load(options->cancel))
        return tn_fail(error, TN_ERROR_CANCELLED, "cancelled");
    if (options->timeout_s > 0 && now(driver) > options->timeout_s)
        return tn_fail(error, TN_ERROR_LIMIT, "timed out after %s",
                       tn_units_format(options->timeout_s, TN_UNIT_SECONDS).text);
    return true;
}

static bool step(tn_driver *driver, GError **error) {
    double wait_s = LONGEST_WAIT_S;
    if (!tn_run_is_over(driver->run))
        wait_s = CLAMP(tn_run_wakeup(driver->run) - now(driver), 0, LONGEST_WAIT_S);
    g_autoptr(tn_message) message = tn_mailbox_take(&driver->mailbox, wait_s);
    if (!check_limits(driver, error) || (message && !receive(driver, message, error)))
        return false;
    while (tn_run_wakeup(driver->run) <= now(driver)) {
        tn_orders orders;
        if (!tn_run_step(driver->run, now(driver), &orders, error) || !check_limits(driver, error))
            return false;
        for (size_t i = 0; i < orders.n; i++)
            obey(driver, &orders.items[i]);
        if (tn_run_is_over(driver->run))
            break;
    }
    return true;
}

static void explain_failures(tn_outcome *outcome) {
    for (size_t i = 0; i < outcome->n_queries; i++) {
        const tn_query_record *query = &outcome->record->queries.items[i];
        if (query->status != TN_STATUS_OK && !outcome->queries[i].error)
            outcome->queries[i].error = g_error_new_literal(
                TN_ERROR, query->status == TN_STATUS_TIMEOUT ? TN_ERROR_LIMIT : TN_ERROR_RUN,
                query->reason);
    }
}

tn_outcome *tn_driver_run(tn_driver *driver, GError **error) {
    driver->began_at = tn_clock_now();
    bool ok = true;
    while (ok && (!tn_run_is_over(driver->run) || driver->n_running > 0 ||
                  g_hash_table_size(driver->supervisors) > 0))
        ok = step(driver, error);
    tn_mailbox_close(&driver->mailbox);
    if (!ok)
        return NULL;
    driver->outcome->record = tn_run_finish(driver->run);
    explain_failures(driver->outcome);
    return g_steal_pointer(&driver->outcome);
}
