#include "sim/replay.h"

#include "sim/exchange.h"
#include "sim/filters.h"
#include "sim/rows.h"
#include "sim/stores.h"

/* A worker computes its part of a large pipeline in this many slices, so that sending overlaps. */
enum { SLICES = 8 };
static const double WHOLE_SHARE = 1 - 1e-9;

typedef struct stage stage;

/* One pipeline on one worker. */
typedef struct {
    tn_activity computing;
    stage *stage;
    double backlog, in_hand; /* shares of the pipeline: waiting, and being computed */
    uint32_t n_awaited;      /* pipelines that must end here first */
    bool has_ended;
} driver;

/* One pipeline on all workers. */
struct stage {
    tn_replay *replay;
    const tn_pipeline_work *work;
    driver *drivers; /* a scan has none: its ranges are its drivers */
    TN_LIST(stage *) dependents;
    stage *receiver;           /* if its sink is an exchange */
    tn_sim_exchange *exchange; /* if its source is one */
    uint32_t n_awaited;        /* a scan's builds, or an exchange's senders */
    uint32_t n_running;        /* workers on which it has not ended */
    bool is_exhausted;         /* its source has no more */
    uint32_t scan;
    tn_sim_filters *filters; /* if a scan has had to wait for them */
    double share_done;
};

struct tn_replay {
    tn_world *world;
    tn_arena *arena;
    uint32_t number;
    const tn_job_query *query;
    tn_query_work work;
    const tn_filter_traffic *filter_traffic; /* by scan */
    tarn_workers workers;
    uint32_t *positions; /* in `workers`, by host */
    stage *stages;
    tn_sim_stores *stores;
    size_t n_running;
    tn_sim_exchange *shuffle; /* of a bare query */
    tn_activity starting, ending;
    const char *failure;
};

static void on_ending(tn_activity *activity) {
    const tn_replay *replay = TN_OWNER(activity, tn_replay, ending);
    tn_world *world = replay->world;
    if (replay->failure)
        tn_run_fail_query(world->run, world->events.now, replay->number, replay->failure);
    else
        tn_run_end_query(world->run, world->events.now, replay->number,
                         (uint64_t)MIN(round(replay->work.result_rows), 0x1p62));
    tn_replay_close(world, replay->number);
}

/* Ends through an event, so that no caller is left holding a freed replay. */
static void end_query(tn_replay *replay, const char *failure) {
    if (replay->ending.state != TN_IDLE)
        return;
    replay->failure = failure;
    tn_events_wait(&replay->world->events, &replay->ending, 0, on_ending);
}

static void emit(stage *from, uint32_t worker, double share) {
    if (from->receiver) {
        tn_sim_exchange_send(from->receiver->exchange, worker, share * from->work->sink_share);
    } else if (from->work->pipeline->sink) {
        const char *failure = tn_sim_stores_keep(from->replay->stores, from->work, worker, share);
        if (failure)
            end_query(from->replay, failure);
    }
}

static void offer_scan(void *context) {
    stage *scan = context;
    tn_replay *replay = scan->replay;
    const tn_scan_work *work = &replay->work.scans[scan->scan];
    tn_run_offer_scan(replay->world->run, replay->world->events.now, replay->number, scan->scan);
    if (work->stops_early && work->rows == 0)
        tn_run_stop_scan(replay->world->run, replay->world->events.now, replay->number, scan->scan);
}

static void send_filters(stage *scan) {
    tn_replay *replay = scan->replay;
    tn_filter_traffic traffic = replay->filter_traffic[scan->scan];
    if (traffic.key_bytes > 0)
        scan->filters =
            tn_sim_filters_send(replay->world, replay->workers, traffic, offer_scan, scan);
    else
        offer_scan(scan);
}

static void end_everywhere(stage *ended) {
    tn_sim_stores_end_reader(ended->replay->stores, ended->work->pipeline);
    for (size_t i = 0; i < ended->dependents.n; i++) {
        stage *dependent = ended->dependents.items[i];
        if (!dependent->drivers && --dependent->n_awaited == 0)
            send_filters(dependent);
    }
    if (ended->receiver && --ended->receiver->n_awaited == 0)
        tn_sim_exchange_close(ended->receiver->exchange);
    if (--ended->replay->n_running == 0)
        end_query(ended->replay, NULL);
}

static void drive(driver *d);

static void end_on_worker(stage *ended, uint32_t worker) {
    for (size_t i = 0; i < ended->dependents.n; i++) {
        stage *dependent = ended->dependents.items[i];
        if (!dependent->drivers || --dependent->drivers[worker].n_awaited > 0)
            continue;
        dependent->drivers[worker].backlog +=
            tn_sim_stores_source_share(ended->replay->stores, dependent->work->pipeline, worker);
        drive(&dependent->drivers[worker]);
    }
    if (--ended->n_running == 0)
        end_everywhere(ended);
}

static void on_computed(tn_activity *activity) {
    driver *d = TN_OWNER(activity, driver, computing);
    emit(d->stage, (uint32_t)(d - d->stage->drivers), d->in_hand);
    drive(d);
}

static void compute(driver *d, uint32_t worker) {
    const tn_replay *replay = d->stage->replay;
    const tn_pipeline_work *work = d->stage->work;
    tn_world *world = replay->world;
    tarn_host_id host = replay->workers.ids[worker];
    double cores = world->cluster->hosts[host].cores;
    double slice = MAX(1.0 / (SLICES * replay->workers.n),
                       cores * world->costs->thread_rows / MAX(work->rows, 1));
    slice = MAX(slice, d->backlog / SLICES);
    d->in_hand = d->stage->receiver && d->backlog >= 2 * slice ? slice : d->backlog;
    d->backlog -= d->in_hand;
    tn_demand demand =
        tn_hardware_use(world->hardware, TN_RESOURCE_CPU, host, d->in_hand * work->cpu_s);
    demand.weight = CLAMP(ceil(d->in_hand * work->rows / world->costs->thread_rows), 1, cores);
    tn_events_work(&world->events, &d->computing, &demand, on_computed);
}

static void drive(driver *d) {
    uint32_t worker = (uint32_t)(d - d->stage->drivers);
    if (d->n_awaited > 0 || d->computing.state != TN_IDLE || d->has_ended)
        return;
    if (d->backlog > 0) {
        compute(d, worker);
    } else if (d->stage->is_exhausted) {
        d->has_ended = true;
        end_on_worker(d->stage, worker);
    }
}

static void on_rows(void *context, uint32_t worker, double share) {
    driver *d = &((stage *)context)->drivers[worker];
    d->backlog += share;
    drive(d);
}

static void exhaust(void *context) {
    stage *exhausted = context;
    exhausted->is_exhausted = true;
    for (uint32_t i = 0; i < exhausted->replay->workers.n; i++)
        drive(&exhausted->drivers[i]);
}

static void connect_exchange(stage *receiver) {
    tn_replay *replay = receiver->replay;
    const tn_pipeline *pipeline = receiver->work->pipeline;
    double bytes = 0;
    for (size_t i = 0; i < pipeline->senders.n; i++) {
        stage *sender = &replay->stages[pipeline->senders.items[i]];
        sender->receiver = receiver;
        bytes += sender->work->sink_bytes;
    }
    receiver->n_awaited = (uint32_t)pipeline->senders.n;
    const double *received =
        tn_rows_received(replay->arena, replay->query, pipeline->source, replay->workers.n);
    receiver->exchange = tn_sim_exchange_new(replay->world, replay->workers, received, bytes,
                                             (tn_exchange_listener){on_rows, exhaust, receiver});
}

static void set_up_stage(tn_replay *replay, size_t index) {
    const tn_pipeline *pipeline = replay->work.pipelines[index].pipeline;
    uint32_t n_workers = replay->workers.n, n_awaited = (uint32_t)pipeline->waits_for.n;
    stage *added = &replay->stages[index];
    *added =
        (stage){.replay = replay, .work = &replay->work.pipelines[index], .n_running = n_workers};
    for (size_t i = 0; i < n_awaited; i++)
        TN_PUSH(replay->arena, &replay->stages[pipeline->waits_for.items[i]].dependents, added);
    if (pipeline->source_kind == TN_SOURCE_SCAN) {
        added->scan = tn_job_scan_number(replay->query, pipeline->source);
        added->n_awaited = n_awaited;
        return;
    }
    added->drivers = TN_NEW_ARRAY(replay->arena, driver, n_workers);
    for (uint32_t i = 0; i < n_workers; i++)
        added->drivers[i] = (driver){.stage = added, .n_awaited = n_awaited};
    added->drivers[0].backlog = pipeline->source_kind == TN_SOURCE_VALUES;
    if (pipeline->source_kind == TN_SOURCE_EXCHANGE)
        connect_exchange(added);
}

static void on_started(tn_activity *activity) {
    tn_replay *replay = TN_OWNER(activity, tn_replay, starting);
    for (stage *at = replay->stages; at < replay->stages + replay->work.n_pipelines; at++) {
        if (!at->drivers && at->work->pipeline->waits_for.n == 0)
            offer_scan(at);
        else if (at->drivers && !at->exchange)
            exhaust(at);
    }
}

static void offer_bare_scan(tn_activity *starting) {
    const tn_replay *replay = TN_OWNER(starting, tn_replay, starting);
    tn_run_offer_scan(replay->world->run, replay->world->events.now, replay->number, 0);
}

static void list_workers(tn_replay *replay) {
    const tn_cluster *cluster = replay->world->cluster;
    tarn_host_id *ids = TN_NEW_ARRAY(replay->arena, tarn_host_id, cluster->n_workers);
    replay->workers.ids = ids;
    replay->positions = TN_NEW_ARRAY(replay->arena, uint32_t, cluster->n_hosts);
    for (uint32_t i = 0; i < cluster->n_workers; i++) {
        replay->positions[cluster->workers[i]] = replay->workers.n;
        if (tn_run_host_is_up(replay->world->run, cluster->workers[i]))
            ids[replay->workers.n++] = cluster->workers[i];
    }
}

void tn_replay_open(tn_world *world, uint32_t query) {
    tn_arena *arena = tn_arena_new();
    tn_replay *replay = world->replays[query] = TN_NEW(arena, tn_replay);
    *replay = (tn_replay){.world = world,
                          .arena = arena,
                          .number = query,
                          .query = &world->job->queries.items[query]};
    const tn_plan *plan = replay->query->plan;
    if (!plan) {
        replay->work = tn_work_of_query(arena, replay->query, world->costs, 0);
        if (replay->work.start_s > 0)
            tn_events_wait(&world->events, &replay->starting, replay->work.start_s,
                           offer_bare_scan);
        else
            offer_bare_scan(&replay->starting);
        return;
    }
    list_workers(replay);
    if (replay->workers.n == 0) {
        end_query(replay, "no worker is up");
        return;
    }
    replay->work = tn_work_of_query(arena, replay->query, world->costs, replay->workers.n);
    replay->filter_traffic = tn_filter_traffic_of(arena, replay->query, replay->workers.n);
    replay->n_running = replay->work.n_pipelines;
    replay->stages = TN_NEW_ARRAY(arena, stage, replay->work.n_pipelines);
    replay->stores = tn_sim_stores_new(arena, world, replay->workers, plan, &replay->work);
    for (size_t i = 0; i < replay->work.n_pipelines; i++)
        set_up_stage(replay, i);
    tn_events_wait(&world->events, &replay->starting, replay->work.start_s, on_started);
}

void tn_replay_close(tn_world *world, uint32_t query) {
    tn_replay *replay = g_steal_pointer(&world->replays[query]);
    if (!replay)
        return;
    for (size_t i = 0; i < replay->work.n_pipelines; i++) {
        stage *at = &replay->stages[i];
        for (uint32_t worker = 0; at->drivers && worker < replay->workers.n; worker++)
            tn_events_cancel(&world->events, &at->drivers[worker].computing);
        tn_sim_exchange_free(at->exchange);
        tn_sim_filters_free(at->filters);
    }
    if (replay->stores)
        tn_sim_stores_release(replay->stores);
    tn_sim_exchange_free(replay->shuffle);
    tn_events_cancel(&world->events, &replay->starting);
    tn_events_cancel(&world->events, &replay->ending);
    tn_arena_free(replay->arena);
}

tn_range_demand tn_replay_range_demand(const tn_replay *replay, const tn_command *start) {
    const tn_scan_work *scan = &replay->work.scans[start->scan];
    tn_range_demand demand = tn_work_of_range(scan, start->range);
    if (replay->stages)
        demand.cpu_s += demand.share * replay->work.pipelines[scan->pipeline].cpu_s;
    return demand;
}

uint64_t tn_replay_cache_key(const tn_replay *replay, const tn_command *start) {
    return tn_work_cache_key(&replay->work.scans[start->scan], start->range);
}

void tn_replay_range_done(tn_replay *replay, const tn_command *start, double share) {
    if (!replay->stages)
        return;
    const tn_scan_work *work = &replay->work.scans[start->scan];
    stage *scan = &replay->stages[work->pipeline];
    if (work->stops_early)
        share = MIN(share, 1 - scan->share_done);
    scan->share_done += share;
    emit(scan, replay->positions[start->worker], share);
    if (work->stops_early && scan->share_done >= WHOLE_SHARE)
        tn_run_stop_scan(replay->world->run, replay->world->events.now, replay->number,
                         start->scan);
}

static void on_shuffled(void *replay) {
    end_query(replay, NULL);
}

static void shuffle_evenly(tn_replay *replay) {
    list_workers(replay);
    double *shares = TN_NEW_ARRAY(replay->arena, double, replay->workers.n);
    replay->shuffle = tn_sim_exchange_new(replay->world, replay->workers, shares,
                                          (double)replay->query->shuffle_bytes,
                                          (tn_exchange_listener){NULL, on_shuffled, replay});
    for (uint32_t i = 0; i < replay->workers.n; i++) {
        shares[i] = 1.0 / replay->workers.n;
        tn_sim_exchange_send(replay->shuffle, i, shares[i]);
    }
    tn_sim_exchange_close(replay->shuffle);
}

void tn_replay_scan_done(tn_replay *replay, uint32_t scan) {
    if (replay->stages) {
        for (uint32_t worker = 0; worker < replay->workers.n; worker++)
            end_on_worker(&replay->stages[replay->work.scans[scan].pipeline], worker);
    } else if (replay->query->shuffle_bytes > 0) {
        shuffle_evenly(replay);
    } else {
        end_query(replay, NULL);
    }
}
