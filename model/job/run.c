#include "model/job/run.h"

#include "model/job/recorder.h"

#include <math.h>

typedef enum { QUERY_EXPECTED, QUERY_OPEN, QUERY_RESTARTING, QUERY_ENDED } query_state;

struct tn_run {
    const tn_job *job;
    tn_coordinator *coordinator;
    tn_recorder recorder;
    tn_query_record *queries; /* the record's */
    query_state *states;
    bool *host_is_up;
    double now;

    /* Queries arrive, are admitted and time out in one order, so a cursor serves for each. */
    uint32_t *by_arrival;
    size_t n_timed; /* those whose arrival is known; a closed loop adds to them */
    size_t n_arrived, next_to_admit, next_to_time_out;
    size_t n_admitted_now, n_ended;
    size_t next_fault;

    GArray *restarting; /* of query numbers */
    GArray *tasks;      /* of tn_started_range, by task number */
    GArray *orders;
};

static gint compare_arrivals(gconstpointer a, gconstpointer b, gpointer queries) {
    double left = ((const tn_query_record *)queries)[*(const uint32_t *)a].arrival_s;
    double right = ((const tn_query_record *)queries)[*(const uint32_t *)b].arrival_s;
    return (left > right) - (left < right);
}

static void sort_arrivals(tn_run *run) {
    size_t n = run->job->queries.n;
    run->by_arrival = g_new(uint32_t, n);
    for (uint32_t i = 0; i < n; i++) {
        run->by_arrival[i] = i;
        run->n_timed += isfinite(run->queries[i].arrival_s) != 0;
    }
    g_qsort_with_data(run->by_arrival, (gint)n, sizeof(uint32_t), compare_arrivals, run->queries);
}

tn_run *tn_run_new(const tn_job *job, const tn_run_options *options, tn_run_source source,
                   GError **error) {
    const tn_cluster *cluster = job->cluster;
    g_autoptr(tn_run) run = g_new0(tn_run, 1);
    run->job = job;
    run->recorder = tn_recorder_start(job, options, source);
    run->queries = run->recorder.record->queries.items;
    run->states = g_new0(query_state, job->queries.n);
    run->restarting = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    run->tasks = g_array_new(FALSE, FALSE, sizeof(tn_started_range));
    run->orders = g_array_new(FALSE, FALSE, sizeof(tn_order));
    sort_arrivals(run);
    run->host_is_up = g_new(bool, cluster->n_hosts);
    g_autofree bool *starts_down = g_new(bool, cluster->n_hosts);
    for (uint32_t i = 0; i < cluster->n_hosts; i++) {
        starts_down[i] = cluster->hosts[i].starts_down;
        run->host_is_up[i] = !starts_down[i];
    }
    tn_coordinator_options settings = {.policy = options->policy,
                                       .cluster = &cluster->declared,
                                       .starts_down = starts_down,
                                       .seed = job->seed,
                                       .decision_seconds = job->rules->decision_s,
                                       .is_in_real_time = source == TN_RUN_MEASURED};
    run->coordinator = tn_coordinator_new(&settings, error);
    return run->coordinator ? g_steal_pointer(&run) : NULL;
}

void tn_run_free(tn_run *run) {
    if (!run)
        return;
    g_clear_pointer(&run->coordinator, tn_coordinator_free);
    tn_record_free(run->recorder.record);
    g_free(run->states);
    g_free(run->host_is_up);
    g_free(run->by_arrival);
    g_array_unref(run->restarting);
    g_array_unref(run->tasks);
    g_array_unref(run->orders);
    g_free(run);
}

static void add_order(tn_run *run, tn_order order) {
    g_array_append_val(run->orders, order);
}

static void add_query_order(tn_run *run, tn_order_kind kind, uint32_t query) {
    add_order(run, (tn_order){.kind = kind, .command = {.query = query}});
}

static void end_query(tn_run *run, uint32_t query, tn_query_status status, const char *reason) {
    tn_query_record *record = &run->queries[query];
    record->status = status;
    record->reason = reason ? tn_arena_strdup(run->recorder.record->arena, reason) : NULL;
    record->latency_s = run->now - record->arrival_s;
    run->recorder.record->makespan_s = run->now;
    if (run->states[query] == QUERY_OPEN)
        tn_coordinator_end_query(run->coordinator, run->now, query);
    if (run->states[query] == QUERY_EXPECTED)
        record->queued_s = record->latency_s;
    else
        run->n_admitted_now--;
    run->states[query] = QUERY_ENDED;
    run->n_ended++;
    if (run->n_timed < run->job->queries.n)
        run->queries[run->by_arrival[run->n_timed++]].arrival_s =
            run->now + run->job->rules->arrivals.think_s;
}

static void open_query(tn_run *run, uint32_t query) {
    run->states[query] = QUERY_OPEN;
    tn_coordinator_start_query(run->coordinator, run->now, query,
                               run->job->queries.items[query].plan ? TN_QUERY_SQL : TN_QUERY_BARE);
    add_query_order(run, TN_ORDER_OPEN_QUERY, query);
}

static double next_fault_s(const tn_run *run) {
    const tn_run_rules *rules = run->job->rules;
    return run->next_fault < rules->faults.n ? rules->faults.items[run->next_fault].at_s : INFINITY;
}

static double next_arrival_s(const tn_run *run) {
    return run->n_arrived < run->n_timed ? run->queries[run->by_arrival[run->n_arrived]].arrival_s
                                         : INFINITY;
}

static double next_timeout_s(const tn_run *run) {
    if (run->next_to_time_out == run->n_arrived)
        return INFINITY;
    uint32_t query = run->by_arrival[run->next_to_time_out];
    return run->queries[query].arrival_s + run->job->rules->timeout_s;
}

static bool can_admit(const tn_run *run) {
    uint32_t limit = run->job->rules->concurrency;
    return run->next_to_admit < run->n_arrived && (limit == 0 || run->n_admitted_now < limit);
}

static void apply_faults(tn_run *run) {
    while (next_fault_s(run) <= run->now) {
        const tn_fault *fault = &run->job->rules->faults.items[run->next_fault++];
        bool is_up = fault->kind != TN_FAULT_FAIL;
        if (fault->kind != TN_FAULT_SLOW && fault->disk != TN_NO_INDEX) {
            tn_coordinator_set_disk(run->coordinator, run->now,
                                    (tarn_replica){fault->host, fault->disk}, is_up);
        } else if (fault->kind != TN_FAULT_SLOW && run->host_is_up[fault->host] != is_up) {
            run->host_is_up[fault->host] = is_up;
            tn_coordinator_set_host(run->coordinator, run->now, fault->host, is_up);
        }
        add_order(run, (tn_order){.kind = TN_ORDER_FAULT, .fault = fault});
    }
}

static void apply_timeouts(tn_run *run) {
    while (next_timeout_s(run) <= run->now) {
        uint32_t query = run->by_arrival[run->next_to_time_out++];
        if (run->states[query] == QUERY_ENDED)
            continue;
        if (run->states[query] == QUERY_OPEN)
            add_query_order(run, TN_ORDER_CLOSE_QUERY, query);
        g_autofree char *reason =
            g_strdup_printf("it had not ended after %s",
                            tn_units_format(run->job->rules->timeout_s, TN_UNIT_SECONDS).text);
        end_query(run, query, TN_STATUS_TIMEOUT, reason);
    }
}

static void admit_queries(tn_run *run) {
    const tn_run_rules *rules = run->job->rules;
    for (guint i = 0; i < run->restarting->len; i++) {
        uint32_t query = g_array_index(run->restarting, uint32_t, i);
        if (run->states[query] == QUERY_RESTARTING)
            open_query(run, query);
    }
    g_array_set_size(run->restarting, 0);
    for (; next_arrival_s(run) <= run->now; run->n_arrived++) {
        tn_query_record *query = &run->queries[run->by_arrival[run->n_arrived]];
        query->is_warmup =
            run->n_arrived < rules->warmup_queries || query->arrival_s < rules->warmup_s;
    }
    while (can_admit(run)) {
        uint32_t query = run->by_arrival[run->next_to_admit++];
        if (run->states[query] == QUERY_ENDED)
            continue;
        run->n_admitted_now++;
        run->queries[query].queued_s = run->now - run->queries[query].arrival_s;
        open_query(run, query);
    }
}

static void lose_query(tn_run *run, const tn_command *command) {
    uint32_t query = command->query;
    if (run->states[query] != QUERY_OPEN)
        return;
    add_query_order(run, TN_ORDER_CLOSE_QUERY, query);
    if (command->kind == TN_COMMAND_QUERY_FAILED ||
        run->queries[query].restarts >= run->job->rules->max_restarts) {
        end_query(run, query, TN_STATUS_FAILED, command->reason);
        return;
    }
    run->queries[query].restarts++;
    run->states[query] = QUERY_RESTARTING;
    tn_recorder_forget_query(&run->recorder, query);
    g_array_append_val(run->restarting, query);
}

static void pass_on(tn_run *run, const tn_command *command) {
    switch (command->kind) {
    case TN_COMMAND_START:
        if (command->task >= run->tasks->len)
            g_array_set_size(run->tasks, command->task + 1);
        g_array_index(run->tasks, tn_started_range, command->task) =
            tn_recorder_note_start(&run->recorder, command, run->now);
        add_order(run, (tn_order){.kind = TN_ORDER_START, .command = *command});
        break;
    case TN_COMMAND_CANCEL:
        add_order(run, (tn_order){.kind = TN_ORDER_CANCEL, .command = *command});
        break;
    case TN_COMMAND_SCAN_DONE:
        if (run->states[command->query] == QUERY_OPEN)
            add_order(run, (tn_order){.kind = TN_ORDER_SCAN_DONE, .command = *command});
        break;
    case TN_COMMAND_QUERY_FAILED:
    case TN_COMMAND_WORKER_LOST:
        lose_query(run, command);
        break;
    }
}

static bool decide(tn_run *run, GError **error) {
    tn_commands commands;
    if (!tn_coordinator_decide(run->coordinator, run->now, &commands, error))
        return false;
    for (size_t i = 0; i < commands.n; i++)
        pass_on(run, &commands.items[i]);
    return true;
}

/* A step does the first of these that is due, so that the driver answers it before the next: the
 * scheduler then sees all that happens in one instant, and a query that ends at its deadline is
 * ok. */
bool tn_run_step(tn_run *run, double now, tn_orders *orders, GError **error) {
    run->now = MAX(run->now, now);
    g_array_set_size(run->orders, 0);
    apply_faults(run);
    if (run->orders->len == 0)
        admit_queries(run);
    if (run->orders->len == 0 && tn_coordinator_wakeup(run->coordinator) <= run->now) {
        if (!decide(run, error))
            return false;
    } else if (run->orders->len == 0) {
        apply_timeouts(run);
    }
    *orders = (tn_orders){(const tn_order *)run->orders->data, run->orders->len};
    return true;
}

double tn_run_wakeup(const tn_run *run) {
    if (run->restarting->len > 0 || can_admit(run))
        return run->now;
    const double times[] = {tn_coordinator_wakeup(run->coordinator), next_fault_s(run),
                            next_arrival_s(run), next_timeout_s(run)};
    return MIN(MIN(times[0], times[1]), MIN(times[2], times[3]));
}

bool tn_run_is_over(const tn_run *run) {
    return run->n_ended == run->job->queries.n;
}

bool tn_run_host_is_up(const tn_run *run, tarn_host_id host) {
    return run->host_is_up[host];
}

bool tn_run_is_readable(const tn_run *run, const tarn_replica *replica) {
    return tn_coordinator_is_readable(run->coordinator, replica);
}

void tn_run_offer_scan(tn_run *run, double now, uint32_t query, uint32_t scan) {
    run->now = MAX(run->now, now);
    const tn_job_scan *offered = &run->job->queries.items[query].scans[scan];
    if (run->states[query] == QUERY_OPEN)
        tn_coordinator_offer_scan(run->coordinator, run->now, query, scan, offered->ranges,
                                  offered->n_ranges);
}

void tn_run_stop_scan(tn_run *run, double now, uint32_t query, uint32_t scan) {
    run->now = MAX(run->now, now);
    if (run->states[query] == QUERY_OPEN)
        tn_coordinator_stop_scan(run->coordinator, run->now, query, scan);
}

bool tn_run_end_task(tn_run *run, double now, uint32_t task, tn_task_result result,
                     uint64_t read_bytes) {
    result.read_bytes = read_bytes;
    run->now = MAX(run->now, now);
    const tn_started_range *ended = &g_array_index(run->tasks, tn_started_range, task);
    bool counts = tn_coordinator_end_task(run->coordinator, run->now, task, result);
    if (counts)
        tn_recorder_add_range(&run->recorder, ended, run->now, result, read_bytes);
    else
        run->recorder.record->wasted_tasks++;
    return counts;
}

void tn_run_end_query(tn_run *run, double now, uint32_t query, uint64_t rows) {
    run->now = MAX(run->now, now);
    if (run->states[query] != QUERY_OPEN)
        return;
    run->queries[query].rows = rows;
    end_query(run, query, TN_STATUS_OK, NULL);
}

void tn_run_fail_query(tn_run *run, double now, uint32_t query, const char *reason) {
    run->now = MAX(run->now, now);
    if (run->states[query] == QUERY_OPEN)
        end_query(run, query, TN_STATUS_FAILED, reason);
}

tn_record *tn_run_finish(tn_run *run) {
    return tn_recorder_finish(&run->recorder);
}
