/* model/schedulers/tarn/forecast.c: when a range would end, if it were placed now.
 *
 * Each disk and link is a backlog that drains at its declared rate. That is exact for a disk that
 * reads in arrival order, and for the last flow to leave a shared link. */
#include "model/schedulers/parts/ring.h"
#include "model/schedulers/tarn/planner.h"

#include <math.h>

/* A range counts as cached once its read has had this multiple of its forecast time. */
static const double LOAD_MARGIN = 1.1;

/* When `bytes` would have passed a link, if they were ready at ready_s. */
static double cross(const tn_reading *read, double *free_s, double rate, double bytes,
                    double ready_s) {
    double end_s = MAX(*free_s, read->start_s) + bytes / rate;
    if (read->books)
        *free_s = end_s;
    return MAX(end_s, ready_s + bytes / rate);
}

/* A read that starts later, from a worker's queue, must not keep others off the link until then. */
static double cross_shared(const tn_reading *read, double *free_s, double rate, double bytes,
                           double ready_s) {
    const tarn_context *context = read->planner->context;
    tn_reading soonest = *read;
    soonest.start_s = context->now + context->cluster->latency;
    return cross(&soonest, free_s, rate, bytes, ready_s);
}

static double receive(const tn_reading *read, bool crosses_racks, double bytes, double ready_s) {
    const tn_planner *self = read->planner;
    const tarn_host *to = tn_planner_host(self, read->worker);
    double end_s =
        cross(read, &self->hosts[read->worker].nic_in_free_s, to->nic_rate, bytes, ready_s);
    if (!crosses_racks)
        return end_s;
    return fmax(end_s,
                cross_shared(read, &self->racks[to->rack].in_free_s,
                             self->context->cluster->uplink_rates[to->rack], bytes, ready_s));
}

static double read_replica(const tn_reading *read, const tarn_replica *replica, double bytes) {
    const tn_planner *self = read->planner;
    const tarn_cluster *cluster = self->context->cluster;
    const tarn_host *from = &cluster->hosts[replica->host];
    tn_host_state *holder = &self->hosts[replica->host];
    double slowness = tn_ratio_value(holder->disk_slowness);
    double ready_s = cross(read, &tn_waiting_disk(self, read->range, replica)->free_s,
                           from->disk_rate / slowness, bytes, read->start_s);
    if (replica->host == read->worker)
        return ready_s;
    ready_s += 2 * cluster->latency;
    bool crosses_racks = from->rack != cluster->hosts[read->worker].rack;
    double end_s =
        fmax(cross_shared(read, &holder->nic_out_free_s, from->nic_rate / slowness, bytes, ready_s),
             receive(read, crosses_racks, bytes, ready_s));
    if (!crosses_racks)
        return end_s;
    return fmax(end_s, cross_shared(read, &self->racks[from->rack].out_free_s,
                                    cluster->uplink_rates[from->rack], bytes, ready_s));
}

/* A striped range is read from the named piece and then the first live ones. */
static double read_pieces(const tn_reading *read, const tarn_replica *named) {
    const tarn_context *context = read->planner->context;
    const tarn_range *range = read->range;
    uint32_t n_left = range->storage == TARN_STORAGE_STRIPED ? MAX(range->data_pieces, 1) : 1;
    double bytes = read->bytes / n_left--;
    double end_s = read_replica(read, named, bytes);
    for (uint16_t i = 0; i < range->n_replicas && n_left > 0; i++) {
        if (&range->replicas[i] == named || !context->is_readable(context, &range->replicas[i]))
            continue;
        end_s = fmax(end_s, read_replica(read, &range->replicas[i], bytes));
        n_left--;
    }
    return end_s;
}

static double read_store(const tn_reading *read) {
    const tn_planner *self = read->planner;
    const tarn_cluster *cluster = self->context->cluster;
    double ready_s = read->start_s + cluster->object_store.first_byte_seconds;
    double end_s = fmax(fmax(ready_s + read->bytes / cluster->object_store.connection_rate,
                             receive(read, true, read->bytes, ready_s)),
                        cross_shared(read, self->store_free_s, cluster->object_store.total_rate,
                                     read->bytes, ready_s));
    return read->start_s +
           (end_s - read->start_s) * tn_ratio_value(self->hosts[read->worker].fetch_slowness);
}

static double read_end_s(const tn_reading *read, const tn_task_forecast *task) {
    const tn_planner *self = read->planner;
    if (task->expects_hit)
        return cross(read, &self->hosts[read->worker].cache->free_s,
                     tn_planner_host(self, read->worker)->cache_rate, read->bytes, read->start_s);
    return task->replica ? read_pieces(read, task->replica) : read_store(read);
}

static double bytes_to_read(const tarn_scan *scan, const tarn_range *range) {
    return (double)range->bytes * tn_ratio_value(((const tn_scan_state *)scan->state)->costs.read);
}

static double cpu_s(const tarn_scan *scan, const tarn_range *range) {
    return (double)range->bytes * tn_ratio_value(((const tn_scan_state *)scan->state)->costs.cpu_s);
}

static double best_read_s(const tn_planner *self, const tarn_scan *scan, tarn_range_id id) {
    const tarn_cluster *cluster = self->context->cluster;
    const tarn_range *range = tn_scan_range(scan, id);
    double bytes = bytes_to_read(scan, range);
    tarn_host_id cache_home = tn_planner_range(self, id)->cache_home;
    if (cache_home != TARN_NO_HOST)
        return bytes / cluster->hosts[cache_home].cache_rate;
    if (range->n_replicas == 0)
        return cluster->object_store.first_byte_seconds +
               bytes / cluster->object_store.connection_rate;
    double best_s = INFINITY;
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        const tarn_host *holder = &cluster->hosts[range->replicas[i].host];
        bool is_sent = holder->slots == 0 || range->storage == TARN_STORAGE_STRIPED;
        best_s = fmin(best_s, bytes / MAX(range->data_pieces, 1) / holder->disk_rate +
                                  (is_sent ? bytes / holder->nic_rate : 0));
    }
    return best_s;
}

double tn_forecast_alone_s(const tn_planner *self, const tarn_scan *scan, tarn_range_id id) {
    return best_read_s(self, scan, id) + cpu_s(scan, tn_scan_range(scan, id));
}

static double planned_end_s(const tn_task_forecast *task) {
    return task->start_s + task->read_s + task->compute_s;
}

/* A task that is overdue is taken to need as long again as it is late. */
double tn_forecast_task_end_s(const tn_planner *self, const tn_task_forecast *task) {
    double now = self->context->now, end_s = planned_end_s(task);
    return end_s >= now ? end_s : 2 * now - end_s;
}

static double remaining_s(const tn_planner *self, const GArray *tasks, double *first_end_s) {
    double sum_s = 0;
    *first_end_s = INFINITY;
    for (guint i = 0; i < tasks->len; i++) {
        double end_s = tn_forecast_task_end_s(self, &g_array_index(tasks, tn_task_forecast, i));
        sum_s += end_s - self->context->now;
        *first_end_s = MIN(*first_end_s, end_s);
    }
    return sum_s;
}

static double slot_free_s(const tn_planner *self, tarn_host_id worker) {
    const GArray *tasks = self->hosts[worker].tasks;
    uint32_t slots = tn_planner_host(self, worker)->slots;
    double soonest_s = self->context->now + self->context->cluster->latency, first_end_s;
    if (tasks->len < slots)
        return soonest_s;
    remaining_s(self, tasks, &first_end_s);
    if (tasks->len > slots) {
        const tn_task_forecast *last = &g_array_index(tasks, tn_task_forecast, tasks->len - 1);
        first_end_s = MAX(first_end_s, last->start_s + (last->read_s + last->compute_s) / slots);
    }
    return MAX(soonest_s, first_end_s);
}

static void choose_replica(const tn_reading *read, tn_task_forecast *task) {
    const tarn_context *context = read->planner->context;
    double best_s = INFINITY, best_toll_s = 0;
    for (uint16_t i = 0; i < read->range->n_replicas; i++) {
        const tarn_replica *replica = &read->range->replicas[i];
        bool is_too_busy = read->range->storage == TARN_STORAGE_REPLICATED &&
                           tn_waiting_disk(read->planner, read->range, replica)->free_s > best_s;
        if (is_too_busy || !context->is_readable(context, replica))
            continue;
        double toll_s = tn_pacing_link_toll_s(read, replica) + tn_pacing_disk_toll_s(read, replica);
        double end_s = read_pieces(read, replica) + toll_s;
        if (end_s < best_s || (end_s == best_s && replica->host == read->worker)) {
            best_s = end_s;
            best_toll_s = toll_s;
            task->replica = replica;
        }
    }
    task->read_s = (task->replica ? best_s - best_toll_s : read_store(read)) - read->start_s;
}

/* Reads as this one does, at the rate that the cores can take, hold so many of the slots. */
static double core_sharing(const tn_planner *self, tarn_host_id worker,
                           const tn_task_forecast *task) {
    const tarn_host *host = tn_planner_host(self, worker);
    double n_running = MIN(self->hosts[worker].tasks->len + 1, host->slots);
    double n_reading = task->compute_s > 0 ? host->cores * task->read_s / task->compute_s : 0;
    return MAX(1, (n_running - n_reading) / host->cores);
}

/* A replica on the worker's own host, if its disks are as fast as any; otherwise NULL. */
static const tarn_replica *ideal_replica(const tn_reading *read) {
    const tn_planner *self = read->planner;
    bool is_ideal = read->range->storage == TARN_STORAGE_REPLICATED && !self->caches &&
                    tn_planner_host(self, read->worker)->disk_rate == self->best_disk_rate;
    return is_ideal ? tn_replica_on(self->context, read->range, read->worker) : NULL;
}

tn_option tn_forecast(const tn_planner *self, tarn_range_id id, tarn_host_id worker) {
    const tarn_scan *scan = self->context->scan(self->context, id);
    const tarn_range *range = tn_scan_range(scan, id);
    double slot_s = slot_free_s(self, worker);
    double cached_s = self->caches ? tn_caches_ready_s(self->caches, range, worker) : INFINITY;
    tn_task_forecast task = {.range = id, .expects_hit = isfinite(cached_s)};
    task.start_s = task.expects_hit ? MAX(slot_s, cached_s) : slot_s;
    tn_reading read = {self, range, worker, bytes_to_read(scan, range), .start_s = task.start_s};
    const tarn_replica *ideal = ideal_replica(&read);
    task.replica = tn_planner_is_early(self) ? ideal : NULL;
    if (task.expects_hit || task.replica)
        task.read_s = read_end_s(&read, &task) - task.start_s;
    else
        choose_replica(&read, &task);

    task.compute_s = cpu_s(scan, range) / tn_planner_host(self, worker)->core_speed *
                     tn_ratio_value(self->hosts[worker].cpu_slowness);
    task.sharing = core_sharing(self, worker, &task);
    task.compute_s *= task.sharing;
    double loading_s = task.start_s - slot_s;
    double waste_s = loading_s + task.read_s -
                     (ideal ? read.bytes / self->best_disk_rate : best_read_s(self, scan, id));
    tn_option option = {.range = id,
                        .worker = worker,
                        .task = task,
                        .end_s = planned_end_s(&task),
                        .waste_s = MAX(waste_s, 0) + tn_pacing_link_toll_s(&read, task.replica),
                        .hold_s = loading_s};
    tn_pacing_hold(&read, scan, &option);
    return option;
}

double tn_forecast_horizon_s(const tn_planner *self) {
    double now = self->context->now;
    double running_s = self->sum_of_ends_s - now * (double)self->n_tasks;
    return now + (MAX(running_s, 0) + MAX(self->waiting_s, 0)) / self->n_slots;
}

double tn_forecast_drained_s(const tn_planner *self, tarn_range_id id, tarn_host_id worker,
                             double each_s) {
    const tn_host_state *state = &self->hosts[worker];
    double bytes = (double)self->context->range(self->context, id)->bytes, first_end_s;
    double work_s = remaining_s(self, state->tasks, &first_end_s) +
                    each_s * MAX(state->waiting_bytes / MAX(bytes, 1), 1);
    /* Its slots do not all end together. */
    return self->context->now + work_s / tn_planner_host(self, worker)->slots + each_s / 4;
}

double tn_forecast_capacity(const tn_planner *self, tarn_host_id worker, double each_s,
                            double until_s) {
    const GArray *tasks = self->hosts[worker].tasks;
    double n_free = (double)tn_planner_host(self, worker)->slots - tasks->len;
    double n = MAX(n_free, 0) * floor((until_s - self->context->now) / each_s);
    /* Of a queue, only the last tasks leave their slots free. */
    for (guint i = (guint)MAX(-n_free, 0); i < tasks->len; i++) {
        double end_s = tn_forecast_task_end_s(self, &g_array_index(tasks, tn_task_forecast, i));
        n += floor(MAX(until_s - end_s, 0) / each_s);
    }
    return n;
}

tarn_placement tn_forecast_book(tn_planner *self, const tn_option *option) {
    const tarn_context *context = self->context;
    const tarn_scan *scan = context->scan(context, option->range);
    const tarn_range *range = tn_scan_range(scan, option->range);
    tn_reading read = {
        self,         range, option->worker, bytes_to_read(scan, range), option->task.start_s,
        .books = true};
    read_end_s(&read, &option->task);
    tn_task_forecast task = option->task;
    task.slowness = tn_ratio_value(task.replica ? self->hosts[task.replica->host].disk_slowness
                                                : self->hosts[option->worker].fetch_slowness);
    if (task.replica && range->storage == TARN_STORAGE_REPLICATED) {
        task.disk = tn_waiting_disk(self, range, task.replica);
        task.disk->n_reads++;
    }
    task.cache_key = self->caches ? tn_ring_hash(range->path, range->offset) : 0;
    g_array_append_val(self->hosts[option->worker].tasks, task);
    self->n_tasks++;
    self->sum_of_ends_s += option->end_s;
    bool keeps =
        !self->caches || tn_caches_use(self->caches, range, option->worker, read.bytes,
                                       ((const tn_scan_state *)scan->state)->arrival_s,
                                       option->task.start_s + LOAD_MARGIN * option->task.read_s,
                                       context->arguments[TN_TARN_ADMISSION].flag);
    return (tarn_placement){option->range, option->worker, option->task.replica, !keeps};
}

tn_task_forecast tn_forecast_release(tn_planner *self, const tarn_report *report) {
    GArray *tasks = self->hosts[report->worker].tasks;
    guint at = 0;
    while (g_array_index(tasks, tn_task_forecast, at).range != report->range)
        at++;
    tn_task_forecast task = g_array_index(tasks, tn_task_forecast, at);
    if (tasks->len > tn_planner_host(self, report->worker)->slots) /* a queue keeps its order */
        g_array_remove_index(tasks, at);
    else
        g_array_remove_index_fast(tasks, at);
    /* What is known to be idle has no backlog, however wrong the forecasts were. */
    if (task.disk && --task.disk->n_reads == 0)
        task.disk->free_s = 0;
    if (tasks->len == 0)
        self->hosts[report->worker].nic_in_free_s = self->hosts[report->worker].cache->free_s = 0;
    if (self->caches && report->end != TARN_END_FINISHED)
        tn_caches_forget_range(self->caches, task.cache_key, report->worker);
    self->sum_of_ends_s = --self->n_tasks > 0 ? self->sum_of_ends_s - planned_end_s(&task) : 0;
    return task;
}
