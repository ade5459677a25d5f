#include "sim/task.h"

#include "sim/replay.h"

typedef struct task task;

/* The way from one replica to the worker. A striped range has several. */
typedef struct {
    tn_activity activity;
    task *task;
    const tarn_replica *replica; /* NULL once its bytes have arrived, or if they need none */
    uint32_t disk;               /* TN_NO_INDEX once they have left it */
} leg;

struct task {
    tn_world *world;
    tn_command command;
    const tarn_range *range;
    tn_range_demand demand;
    uint64_t cache_key;
    double start_s;
    tn_task_result result;
    bool is_running;
    uint32_t n_legs, n_legs_left, legs_capacity;
    leg legs[]; /* the first also does the stages that are not reads */
};

static leg *leg_of(tn_activity *activity) {
    return TN_OWNER(activity, leg, activity);
}

/* Input order, for ties at a disk or a connection. */
static uint64_t rank_of(const tn_command *command) {
    enum { RANGE_BITS = 28, SCAN_BITS = 12 };
    return (((uint64_t)command->query << SCAN_BITS) + command->scan) << RANGE_BITS | command->range;
}

static void work(leg *on, tn_demand demand, tn_activity_done *done) {
    demand.rank = rank_of(&on->task->command);
    tn_events_work(&on->task->world->events, &on->activity, &demand, done);
}

static bool end(task *t) {
    t->is_running = false;
    return tn_run_end_task(t->world->run, t->world->events.now, t->command.task, t->result,
                           (uint64_t)t->demand.read_bytes);
}

static void on_computed(tn_activity *activity) {
    task *t = leg_of(activity)->task;
    t->result.finished = true;
    tn_replay *replay = t->world->replays[t->command.query];
    if (end(t) && replay)
        tn_replay_range_done(replay, &t->command, t->demand.share);
}

/* NULL if the worker has none. */
static tn_cache *cache_of(const task *t) {
    const tn_cache_spec *spec = &t->world->cluster->hosts[t->command.worker].cache;
    tn_world_host *host = &t->world->hosts[t->command.worker];
    if (!host->cache && spec->bytes)
        host->cache = tn_cache_new(spec);
    return host->cache;
}

static void on_arrived(tn_activity *activity) {
    task *t = leg_of(activity)->task;
    leg_of(activity)->replica = NULL;
    if (--t->n_legs_left > 0)
        return;
    tn_world *world = t->world;
    t->result.read_seconds = world->events.now - t->start_s;
    if (t->cache_key && !t->command.skips_cache)
        tn_cache_add(cache_of(t), t->cache_key, (uint64_t)t->demand.read_bytes);
    work(&t->legs[0],
         tn_hardware_use(world->hardware, TN_RESOURCE_CPU, t->command.worker, t->demand.cpu_s),
         on_computed);
}

static void on_read(tn_activity *activity) {
    leg *on = leg_of(activity);
    const task *t = on->task;
    tarn_host_id from = on->replica ? on->replica->host : TARN_NO_HOST;
    on->disk = TN_NO_INDEX;
    if (from == t->command.worker)
        on_arrived(activity);
    else
        work(on,
             tn_hardware_send(t->world->hardware, from, t->command.worker,
                              t->demand.read_bytes / t->n_legs),
             on_arrived);
}

static void on_asked(tn_activity *activity) {
    leg *on = leg_of(activity);
    const task *t = on->task;
    work(on,
         tn_hardware_use(t->world->hardware, TN_RESOURCE_DISK, on->disk,
                         t->demand.read_bytes / t->n_legs),
         on_read);
}

/* A remote read costs a round trip besides. */
static void read_replica(task *t, leg *on, const tarn_replica *replica) {
    const tn_cluster *cluster = t->world->cluster;
    on->replica = replica;
    on->disk = tn_range_disk(cluster, t->range, replica);
    if (replica->host == t->command.worker || cluster->latency_s == 0)
        on_asked(&on->activity);
    else
        tn_events_wait(&t->world->events, &on->activity, 2 * cluster->latency_s, on_asked);
}

/* The piece that the coordinator chose, then the live ones in order, which puts data first. */
static void read_pieces(task *t) {
    read_replica(t, &t->legs[0], t->command.replica);
    uint32_t n = 1;
    for (const tarn_replica *at = t->range->replicas; n < t->n_legs; at++) {
        g_assert(at < t->range->replicas + t->range->n_replicas);
        if (at != t->command.replica && tn_run_is_readable(t->world->run, at))
            read_replica(t, &t->legs[n++], at);
    }
}

/* The wait depends on the range and worker, not on the order of events, so that schedulers which
 * agree on a placement get the same luck. */
static void read_store(task *t) {
    const tn_object_store *store = &t->world->cluster->store;
    tn_random random = tn_random_stream(t->world->job->seed, "first byte");
    random = tn_random_child(tn_random_child(random, rank_of(&t->command)), t->command.worker);
    tn_events_wait(&t->world->events, &t->legs[0].activity,
                   tn_random_lognormal(&random, store->first_byte_s, store->first_byte_sigma),
                   on_read);
}

static task *prepare(tn_world *world, const tn_command *command, uint32_t n_legs) {
    g_assert(n_legs > 0);
    if (command->task >= world->tasks->len)
        g_ptr_array_set_size(world->tasks, (gint)command->task + 1);
    task *t = world->tasks->pdata[command->task];
    if (!t || t->legs_capacity < n_legs) {
        g_free(t);
        t = world->tasks->pdata[command->task] = g_malloc0(sizeof(task) + n_legs * sizeof(leg));
        t->legs_capacity = n_legs;
    }
    for (uint32_t i = 0; i < n_legs; i++) {
        t->legs[i].task = t;
        t->legs[i].replica = NULL;
    }
    t->world = world;
    t->command = *command;
    t->start_s = world->events.now;
    t->result = (tn_task_result){0};
    t->demand = (tn_range_demand){0};
    t->cache_key = 0;
    t->is_running = true;
    t->n_legs = t->n_legs_left = n_legs;
    return t;
}

void tn_sim_task_start(tn_world *world, const tn_command *start) {
    const tn_job_scan *scan = &world->job->queries.items[start->query].scans[start->scan];
    const tarn_range *range = &scan->ranges[start->range];
    task *t =
        prepare(world, start, range->storage == TARN_STORAGE_STRIPED ? range->data_pieces : 1);
    const tn_replay *replay = world->replays[start->query];
    t->range = range;
    if (!replay) {
        end(t); /* the order was on its way when the query ended */
        return;
    }
    t->demand = tn_replay_range_demand(replay, start);
    if (world->has_caches && t->demand.read_bytes > 0 && cache_of(t)) {
        t->cache_key = tn_replay_cache_key(replay, start) | 1;
        t->result.was_cached =
            tn_cache_use(cache_of(t), t->cache_key, (uint64_t)t->demand.read_bytes);
    }
    if (t->result.was_cached || t->demand.read_bytes == 0) {
        t->n_legs = t->n_legs_left = 1;
        t->cache_key = 0;
        work(&t->legs[0],
             tn_hardware_use(world->hardware, TN_RESOURCE_CACHE, start->worker,
                             t->demand.read_bytes),
             on_arrived);
    } else if (start->replica) {
        read_pieces(t);
    } else {
        read_store(t);
    }
}

void tn_sim_task_cancel(tn_world *world, uint32_t number) {
    task *t = number < world->tasks->len ? world->tasks->pdata[number] : NULL;
    if (!t || !t->is_running)
        return;
    for (uint32_t i = 0; i < t->n_legs; i++)
        tn_events_cancel(&world->events, &t->legs[i].activity);
    end(t);
}

static bool depends_on(const task *t, const tn_fault *fault) {
    uint32_t first_disk = t->world->cluster->hosts[fault->host].first_disk;
    for (const leg *on = t->legs; on < t->legs + t->n_legs; on++) {
        if (on->replica && on->replica->host == fault->host &&
            (fault->disk == TN_NO_INDEX || on->disk == first_disk + fault->disk))
            return true;
    }
    return false;
}

void tn_sim_tasks_break_off(tn_world *world, const tn_fault *fault) {
    for (guint i = 0; i < world->tasks->len; i++) {
        const task *t = world->tasks->pdata[i];
        if (t && t->is_running && depends_on(t, fault))
            tn_sim_task_cancel(world, i);
    }
}
