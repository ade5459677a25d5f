/* model/schedulers/tarn/pacing.c: how long to hold a range back.
 *
 * Work that shares something equally all ends late, and together. Its next stage then starts
 * together too, so links and cores take turns to idle. Starting each read only as the one before
 * it is under way keeps both busy. */
#include "model/schedulers/tarn/planner.h"

#include <math.h>

/* The share of a read that may overlap with earlier ones at a cache, a link or a shared disk. */
static const double CACHE_OVERLAP = 0.3, LINK_OVERLAP = 0.5, DISK_OVERLAP = 0.2;
/* A link that workers share may also have a backlog of this share of a range's computing. */
static const double COMPUTE_OVERLAP = 0.1;
/* Reads end together if they are closer than this share of one. */
static const double TOGETHER = 0.9;
/* Forecasts miss some meetings of flows, so a send is charged this share of its time again. */
static const double UNFORESEEN_SHARING = 0.3;

static double narrowest_rate(const tarn_cluster *cluster, const tarn_host *from,
                             const tarn_host *to) {
    double rate = MIN(from->nic_rate, to->nic_rate);
    if (from->rack == to->rack)
        return rate;
    return fmin(rate, MIN(cluster->uplink_rates[from->rack], cluster->uplink_rates[to->rack]));
}

/* A range that some worker could read locally also takes link time from those that none can. That
 * delays each slot, as far as they will keep the link busy. */
double tn_pacing_link_toll_s(const tn_reading *read, const tarn_replica *replica) {
    const tn_planner *self = read->planner;
    if (!replica || replica->host == read->worker || tn_waiting_count_homes(self, read->range) == 0)
        return 0;
    const tarn_host *from = tn_planner_host(self, replica->host);
    const tarn_host *to = tn_planner_host(self, read->worker);
    double needed_s = self->homeless_bytes / self->inbound_rate;
    double busy = fmin(needed_s / (tn_forecast_horizon_s(self) - self->context->now), 1);
    return UNFORESEEN_SHARING * read->bytes / narrowest_rate(self->context->cluster, from, to) +
           fmin(needed_s, busy * to->slots * read->bytes / to->nic_rate);
}

static double disk_s(const tn_reading *read, const tarn_replica *replica) {
    return read->bytes / tn_planner_host(read->planner, replica->host)->disk_rate;
}

/* A disk that reads in arrival order does its own staggering. */
static double disk_hold_s(const tn_reading *read, const tarn_replica *replica) {
    if (!tn_planner_host(read->planner, replica->host)->shares_disks)
        return 0;
    return tn_waiting_disk(read->planner, read->range, replica)->free_s - read->start_s -
           DISK_OVERLAP * disk_s(read, replica);
}

/* Any of the workers that wait may be waiting for it. */
double tn_pacing_disk_toll_s(const tn_reading *read, const tarn_replica *replica) {
    return disk_hold_s(read, replica) > 0 ? disk_s(read, replica) * read->planner->parked.n : 0;
}

/* For its bytes to leave an idle disk or the store. */
static double source_s(const tn_reading *read, const tarn_replica *replica) {
    const tarn_cluster *cluster = read->planner->context->cluster;
    return replica ? disk_s(read, replica)
                   : cluster->object_store.first_byte_seconds +
                         read->bytes / cluster->object_store.connection_rate;
}

/* For the worker's own cache or link. */
static double own_hold_s(const tn_reading *read, const tn_task_forecast *task) {
    const tn_planner *self = read->planner;
    const tarn_host *host = tn_planner_host(self, read->worker);
    const tn_host_state *state = &self->hosts[read->worker];
    const tarn_replica *replica = task->replica;
    if (task->expects_hit)
        return MAX(0, state->cache->free_s - read->start_s -
                          CACHE_OVERLAP * read->bytes / host->cache_rate);
    if (replica && replica->host == read->worker && read->range->storage == TARN_STORAGE_REPLICATED)
        return 0;
    double wait_s =
        replica ? tn_waiting_disk(self, read->range, replica)->free_s - read->start_s : 0;
    double alone_s = MAX(wait_s, 0) + source_s(read, replica) + read->bytes / host->nic_rate;
    return MAX(0, state->nic_in_free_s - read->start_s - LINK_OVERLAP * alone_s);
}

static void hold(tn_option *option, double hold_s, double turn_s) {
    if (hold_s > option->hold_s) {
        option->hold_s = hold_s;
        option->turn_s = turn_s;
    }
}

/* With less computing than sending, the link is never short of work, however the reads bunch. */
static void hold_for_link(const tn_reading *read, tn_option *option, double free_s, double rate) {
    const tn_task_forecast *task = &option->task;
    double turn_s = read->bytes / rate;
    double allowed_s = source_s(read, task->replica) + LINK_OVERLAP * turn_s +
                       COMPUTE_OVERLAP * task->compute_s +
                       read->bytes / tn_planner_host(read->planner, read->worker)->nic_rate;
    if (task->compute_s > turn_s)
        hold(option, free_s - read->start_s - allowed_s, turn_s);
}

static void hold_for_route(const tn_reading *read, tn_option *option) {
    const tn_planner *self = read->planner;
    const tarn_cluster *cluster = self->context->cluster;
    const tarn_replica *replica = option->task.replica;
    const tarn_host *to = &cluster->hosts[read->worker];
    const tarn_host *from = replica ? &cluster->hosts[replica->host] : NULL;
    if (from)
        hold(option, disk_hold_s(read, replica), disk_s(read, replica));
    else
        hold_for_link(read, option, *self->store_free_s, cluster->object_store.total_rate);
    if (from && from != to)
        hold_for_link(read, option, self->hosts[replica->host].nic_out_free_s, from->nic_rate);
    if (from && from->rack != to->rack)
        hold_for_link(read, option, self->racks[from->rack].out_free_s,
                      cluster->uplink_rates[from->rack]);
    if (!from || from->rack != to->rack)
        hold_for_link(read, option, self->racks[to->rack].in_free_s,
                      cluster->uplink_rates[to->rack]);
}

/* Spare slots hide reads only if no more ranges reach the cores together than there are cores. */
static void hold_for_cores(const tn_reading *read, tn_option *option) {
    const GArray *tasks = read->planner->hosts[read->worker].tasks;
    const tarn_host *host = tn_planner_host(read->planner, read->worker);
    const tn_task_forecast *task = &option->task;
    if (tasks->len < host->cores || tasks->len >= host->slots ||
        task->compute_s <= task->sharing * task->read_s)
        return;
    double first_s = INFINITY;
    uint32_t n_together = 0;
    for (guint i = 0; i < tasks->len; i++) {
        const tn_task_forecast *other = &g_array_index(tasks, tn_task_forecast, i);
        double read_end_s = other->start_s + other->read_s;
        if (fabs(read_end_s - (task->start_s + task->read_s)) < TOGETHER * task->read_s) {
            n_together++;
            first_s = MIN(first_s, read_end_s);
        }
    }
    if (n_together >= host->cores)
        hold(option, first_s - task->start_s, 0);
}

/* Before its first report, a SQL scan may be fetching far fewer bytes than is forecast. */
void tn_pacing_hold(const tn_reading *read, const tarn_scan *scan, tn_option *option) {
    bool is_measured = ((const tn_scan_state *)scan->state)->is_measured;
    option->hold_s += own_hold_s(read, &option->task);
    if ((is_measured || scan->query->allows_backups) && !option->task.expects_hit &&
        read->range->storage != TARN_STORAGE_STRIPED)
        hold_for_route(read, option);
    if (is_measured)
        hold_for_cores(read, option);
}
