#include "sim/simulate.h"

#include "sim/bottleneck.h"
#include "sim/replay.h"
#include "sim/task.h"

static void world_clear(tn_world *world) {
    for (uint32_t i = 0; i < world->job->queries.n; i++)
        tn_replay_close(world, i);
    for (uint32_t i = 0; i < world->cluster->n_hosts; i++)
        tn_cache_free(world->hosts[i].cache);
    g_ptr_array_unref(world->tasks);
    g_free(world->replays);
    g_free(world->hosts);
    g_free(world->events.timers.entries);
    tn_hardware_free(world->hardware);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_world, world_clear)

static void apply_fault(tn_world *world, const tn_fault *fault) {
    if (fault->kind == TN_FAULT_SLOW)
        tn_hardware_slow(world->hardware, fault);
    if (fault->kind != TN_FAULT_FAIL)
        return;
    tn_sim_tasks_break_off(world, fault);
    if (fault->disk == TN_NO_INDEX)
        g_clear_pointer(&world->hosts[fault->host].cache, tn_cache_free);
}

static void obey(tn_world *world, const tn_order *order) {
    const tn_command *command = &order->command;
    switch (order->kind) {
    case TN_ORDER_OPEN_QUERY:
        tn_replay_open(world, command->query);
        break;
    case TN_ORDER_CLOSE_QUERY:
        tn_replay_close(world, command->query);
        break;
    case TN_ORDER_START:
        tn_sim_task_start(world, command);
        break;
    case TN_ORDER_CANCEL:
        tn_sim_task_cancel(world, command->task);
        break;
    case TN_ORDER_SCAN_DONE:
        tn_replay_scan_done(world->replays[command->query], command->scan);
        break;
    case TN_ORDER_FAULT:
        apply_fault(world, order->fault);
        break;
    }
}

static bool play(tn_world *world, GError **error) {
    tn_events *events = &world->events;
    for (; !tn_run_is_over(world->run); tn_events_deliver(events)) {
        double wakeup = tn_run_wakeup(world->run);
        if (wakeup > events->now) {
            if (!tn_events_advance(events, wakeup))
                return tn_fail(
                    error, TN_ERROR_RUN,
                    "the run can never finish: at %s a query is open and no event is left",
                    tn_units_format(events->now, TN_UNIT_SECONDS).text);
            continue;
        }
        tn_orders orders;
        if (!tn_run_step(world->run, events->now, &orders, error))
            return false;
        for (size_t i = 0; i < orders.n; i++)
            obey(world, &orders.items[i]);
    }
    return true;
}

/* A double keeps 16 digits, so a late clock moves in steps. Steps of up to a microsecond, or a
 * thousandth of the latency, are far below the model's own error. */
static bool check_resolution(const tn_record *record, GError **error) {
    const double harmless_s = 1e-6, harmless_share = 1e-3;
    for (size_t i = 0; i < record->queries.n; i++) {
        const tn_query_record *query = &record->queries.items[i];
        double end_s = query->arrival_s + query->latency_s;
        double step_s = nextafter(end_s, INFINITY) - end_s;
        if (query->status == TN_STATUS_OK &&
            step_s > MAX(harmless_s, harmless_share * query->latency_s))
            return tn_fail(error, TN_ERROR_LIMIT,
                           "the query %s ends at %.3g s, when the clock moves in steps of %s: too "
                           "coarse to time it",
                           query->name, end_s, tn_units_format(step_s, TN_UNIT_SECONDS).text);
    }
    return true;
}

static void name_work(tn_record *record, const tn_job *job, const tn_costs *costs) {
    bool has_sql = false, has_estimates = false;
    for (size_t i = 0; i < job->queries.n; i++) {
        has_sql |= job->queries.items[i].plan != NULL;
        has_estimates |= job->queries.items[i].plan && !job->queries.items[i].profile;
    }
    record->work = has_estimates ? "estimates" : has_sql ? "profile" : "stated";
    record->costs = has_sql ? tn_arena_strdup(record->arena, costs->name) : NULL;
}

static tn_record *report(tn_world *world) {
    for (guint i = 0; i < world->tasks->len; i++)
        tn_sim_task_cancel(world, i);
    tn_record *record = tn_run_finish(world->run);
    for (uint32_t i = 0; i < world->cluster->n_workers; i++)
        record->workers.items[i].peak_memory_bytes = (uint64_t)MIN(
            round(world->hosts[world->cluster->workers[i]].peak_memory_bytes), 0x1p62);
    name_work(record, world->job, world->costs);
    tn_hardware_report(world->hardware, record);
    tn_sim_name_bottleneck(record, world->cluster);
    return record;
}

static tn_record *replay_job(const tn_job *job, const tn_run_options *options,
                             const tn_costs *costs, GError **error) {
    g_autoptr(tn_run) run = tn_run_new(job, options, TN_RUN_SIMULATED, error);
    if (!run)
        return NULL;
    g_auto(tn_world) world = {.job = job,
                              .cluster = job->cluster,
                              .costs = costs,
                              .run = run,
                              .hardware = tn_hardware_new(job->cluster),
                              .hosts = g_new0(tn_world_host, job->cluster->n_hosts),
                              .replays = g_new0(tn_replay *, job->queries.n),
                              .tasks = g_ptr_array_new_with_free_func(g_free)};
    for (uint32_t i = 0; i < job->cluster->n_hosts; i++)
        world.has_caches |= job->cluster->hosts[i].cache.bytes > 0;
    world.events.sharing = tn_hardware_sharing(world.hardware);
    g_autoptr(tn_record) record = play(&world, error) ? report(&world) : NULL;
    return record && check_resolution(record, error) ? g_steal_pointer(&record) : NULL;
}

tn_record *tn_simulate(const tn_job *job, const tn_run_options *options, const tn_costs *costs,
                       GError **error) {
    tn_record *record = replay_job(job, options, costs ? costs : job->costs, error);
    if (record)
        tn_sim_add_lower_bound(record, job, costs);
    return record;
}
