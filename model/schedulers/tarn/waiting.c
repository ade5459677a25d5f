/* model/schedulers/tarn/waiting.c: the waiting ranges of all scans, in order of urgency.
 *
 * A scan is due when it would end if it had the cluster to itself, and a range must start its own
 * length before that. So within a scan the longest range goes first, and a short scan overtakes a
 * long one, but not for ever. */
#include "model/schedulers/tarn/planner.h"

#include <math.h>

enum { MAX_CACHE_HOLDERS = 16 };
static const double SHORT_SHARE = 0.25;

static uint32_t n_disks(const tarn_host *host) {
    return MAX(host->disks, 1);
}

void tn_waiting_start(tn_planner *self) {
    const tarn_cluster *cluster = self->context->cluster;
    for (tarn_host_id host = 0; host < cluster->n_hosts; host++)
        self->n_sources += n_disks(&cluster->hosts[host]) + 1;
    tn_source *next = self->sources = g_new0(tn_source, self->n_sources);
    for (tarn_host_id host = 0; host < cluster->n_hosts; host++) {
        self->hosts[host].cache = next++;
        self->hosts[host].disks = next;
        next += self->hosts[host].n_disks = n_disks(&cluster->hosts[host]);
    }
    self->ranges = g_array_new(false, false, sizeof(tn_range_state));
}

void tn_waiting_stop(tn_planner *self) {
    for (uint32_t i = 0; i < self->n_sources; i++)
        tn_wait_list_clear(&self->sources[i].ranges);
    g_free(self->sources);
    tn_wait_list_clear(&self->all);
    tn_wait_list_clear(&self->homeless);
    g_array_unref(self->ranges);
}

/* Ranges on unknown disks are taken to be spread evenly. */
tn_source *tn_waiting_disk(const tn_planner *self, const tarn_range *range,
                           const tarn_replica *replica) {
    uint32_t n = self->hosts[replica->host].n_disks, disk = replica->disk;
    if (disk >= n)
        disk = (uint32_t)((g_str_hash(range->path) + range->offset / MAX(range->bytes, 1)) % n);
    return &self->hosts[replica->host].disks[disk];
}

uint32_t tn_waiting_count_homes(const tn_planner *self, const tarn_range *range) {
    uint32_t n = 0;
    for (uint16_t i = 0; i < range->n_replicas && range->storage == TARN_STORAGE_REPLICATED; i++)
        n += tn_planner_host(self, range->replicas[i].host)->slots > 0;
    return n;
}

static void count_waiting(tn_planner *self, const tarn_scan *scan, tarn_range_id id, int sign) {
    const tarn_range *range = tn_scan_range(scan, id);
    double bytes = sign * (double)range->bytes;
    ((tn_scan_state *)scan->state)->waiting_bytes += bytes;
    self->waiting_bytes += bytes;
    tn_planner_range(self, id)->is_waiting = sign > 0;
    if (self->caches)
        tn_caches_count_waiting(self->caches, range, sign);
    tarn_host_id cache_home = tn_planner_range(self, id)->cache_home;
    if (cache_home != TARN_NO_HOST) {
        self->hosts[cache_home].waiting_bytes += bytes;
        return;
    }
    uint32_t n_homes = tn_waiting_count_homes(self, range);
    self->homeless_bytes += n_homes == 0 ? bytes : 0;
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        const tarn_replica *replica = &range->replicas[i];
        tn_waiting_disk(self, range, replica)->waiting_bytes += bytes / range->n_replicas;
        if (n_homes > 0) {
            self->hosts[replica->host].waiting_bytes += bytes / n_homes;
        } else {
            self->hosts[replica->host].homeless_bytes += bytes / range->n_replicas;
            self->racks[tn_planner_host(self, replica->host)->rack].homeless_bytes +=
                bytes / range->n_replicas;
        }
    }
}

void tn_waiting_reprice(tn_planner *self, tn_scan_state *scan) {
    double waiting_s = scan->waiting_bytes * tn_ratio_value(scan->costs.slot_s);
    self->waiting_s = self->n_waiting > 0 ? self->waiting_s + waiting_s - scan->waiting_s : 0;
    scan->waiting_s = waiting_s;
}

void tn_waiting_remove(tn_planner *self, const tarn_scan *scan, tarn_range_id id) {
    count_waiting(self, scan, id, -1);
    self->n_waiting--;
    tn_waiting_reprice(self, scan->state);
}

static int compare_urgency(const void *a, const void *b, void *planner) {
    double left = tn_planner_range(planner, *(const tarn_range_id *)a)->start_by_s;
    double right = tn_planner_range(planner, *(const tarn_range_id *)b)->start_by_s;
    return (left > right) - (left < right);
}

/* A list that is in order both before and after a position. */
typedef struct {
    tn_wait_list *list;
    uint32_t position;
} seam;

/* Ranges that are added in order of urgency. Those from `first_new` on are in no list yet. */
typedef struct {
    GArray *seams;
    tarn_range_id first_new;
} addition;

static void append(tn_planner *self, tn_wait_list *list, tarn_range_id id, addition *adding) {
    const tarn_range_id *last = list->first < list->end ? &list->ids[list->end - 1] : NULL;
    if (last && *last < adding->first_new && compare_urgency(&id, last, self) < 0)
        g_array_append_val(adding->seams, ((seam){list, list->end}));
    tn_wait_list_add(list, id);
}

static void merge(tn_planner *self, seam at) {
    tarn_range_id *ids = at.list->ids;
    uint32_t old = at.position, added = at.list->end - at.position;
    g_autofree tarn_range_id *tail = g_memdup2(ids + old, added * sizeof *ids);
    for (uint32_t to = at.list->end; added > 0;) {
        bool old_is_later =
            old > at.list->first && compare_urgency(&ids[old - 1], &tail[added - 1], self) > 0;
        ids[--to] = old_is_later ? ids[--old] : tail[--added];
    }
}

static double backlog_of(const tn_planner *self, tarn_host_id worker) {
    return (self->hosts[worker].waiting_bytes + (double)self->context->loads[worker].bytes) /
           tn_planner_host(self, worker)->slots;
}

static tarn_host_id choose_cache_home(tn_planner *self, const tarn_scan *scan, tarn_range_id id) {
    if (!self->caches)
        return TARN_NO_HOST;
    const tarn_range *range = tn_scan_range(scan, id);
    tarn_host_id holders[MAX_CACHE_HOLDERS], best = TARN_NO_HOST;
    uint32_t n = tn_caches_holders(self->caches, range, holders, MAX_CACHE_HOLDERS);
    for (uint32_t i = 0; i < n; i++) {
        if (self->context->can_serve(self->context, scan->query, holders[i]) &&
            (best == TARN_NO_HOST || backlog_of(self, holders[i]) < backlog_of(self, best)))
            best = holders[i];
    }
    return best;
}

/* False if no cache holds the range. */
static bool rehome(tn_planner *self, tarn_range_id id) {
    tn_range_state *state = tn_planner_range(self, id);
    const tarn_scan *scan = self->context->scan(self->context, id);
    tarn_host_id home = choose_cache_home(self, scan, id);
    if (home == TARN_NO_HOST)
        return false;
    count_waiting(self, scan, id, -1);
    state->cache_home = home;
    count_waiting(self, scan, id, 1);
    tn_wait_list *list = &self->hosts[home].cache->ranges;
    tn_wait_list_add(list, id);
    merge(self, (seam){list, list->end - 1});
    if (tn_host_set_has(&self->parked, home))
        tn_planner_rank_worker(self, home);
    return true;
}

void tn_waiting_rehome(tn_planner *self) {
    while (self->caches && tn_wait_list_gather(&self->homeless, self->context, 1) &&
           rehome(self, self->homeless.ids[self->homeless.first]))
        self->homeless.first++;
}

uint32_t tn_waiting_homes(const tn_planner *self, const tarn_scan *scan, tarn_range_id id,
                          tarn_host_id *homes, uint32_t n) {
    const tarn_range *range = tn_scan_range(scan, id);
    uint32_t n_found = self->caches ? tn_caches_holders(self->caches, range, homes, n) : 0;
    if (range->storage != TARN_STORAGE_REPLICATED)
        return n_found;
    for (uint16_t i = 0; i < range->n_replicas && n_found < n; i++) {
        if (tn_replica_has_worker(self->context, scan, &range->replicas[i]))
            homes[n_found++] = range->replicas[i].host;
    }
    return n_found;
}

tn_source *tn_waiting_next_disk(const tn_planner *self, tarn_host_id host) {
    const tn_host_state *state = &self->hosts[host];
    tn_source *best = NULL;
    double best_s = INFINITY;
    for (tn_source *disk = state->disks; disk < state->disks + state->n_disks; disk++) {
        double free_s = MAX(disk->free_s, self->context->now);
        if (disk->ranges.first == disk->ranges.end || free_s > best_s)
            continue;
        if (free_s < best_s || !best || disk->waiting_bytes > best->waiting_bytes)
            best = disk;
        best_s = free_s;
    }
    return best;
}

static tarn_host_id draw_host(const tn_planner *self, tarn_host_id worker, tn_sampling sampling) {
    tarn_context *context = self->context;
    if (sampling == TN_ANYWHERE)
        return (tarn_host_id)context->random(context, context->cluster->n_hosts);
    if (sampling == TN_IN_RACK) {
        const GArray *rack = self->racks[tn_planner_host(self, worker)->rack].hosts;
        return g_array_index(rack, tarn_host_id, context->random(context, rack->len));
    }
    const tn_wait_list *all = &self->all;
    tarn_range_id id = all->ids[all->first + context->random(context, all->end - all->first)];
    const tarn_range *range = context->range(context, id);
    tarn_host_id cache_home = tn_planner_range(self, id)->cache_home;
    if (cache_home != TARN_NO_HOST || !range || range->n_replicas == 0)
        return cache_home;
    return range->replicas[context->random(context, range->n_replicas)].host;
}

tn_source *tn_waiting_sample(const tn_planner *self, tarn_host_id worker, tn_sampling sampling) {
    tarn_host_id host = draw_host(self, worker, sampling);
    if (host == TARN_NO_HOST)
        return NULL;
    tn_source *disk = tn_waiting_next_disk(self, host);
    return disk ? disk : self->hosts[host].cache;
}

static void list_range(tn_planner *self, const tarn_range *range, tarn_range_id id,
                       addition *adding) {
    append(self, &self->all, id, adding);
    if (tn_planner_range(self, id)->cache_home != TARN_NO_HOST) {
        tarn_host_id holders[MAX_CACHE_HOLDERS];
        uint32_t n = tn_caches_holders(self->caches, range, holders, MAX_CACHE_HOLDERS);
        for (uint32_t i = 0; i < n; i++)
            append(self, &self->hosts[holders[i]].cache->ranges, id, adding);
    } else if (tn_waiting_count_homes(self, range) == 0) {
        append(self, &self->homeless, id, adding);
    }
    for (uint16_t i = 0; i < range->n_replicas; i++)
        append(self, &tn_waiting_disk(self, range, &range->replicas[i])->ranges, id, adding);
}

/* In strict order of length, ranges that run together would all read and then all compute, and a
 * scan would end on nothing but short ones that mostly wait. So every other range may borrow the
 * place of a longer one, unless that one is long beside the whole scan. */
static double placing_length_s(tarn_context *context, const double *lengths_s, uint32_t n,
                               uint32_t index, double even_s) {
    uint64_t other = context->random(context, 2 * (uint64_t)n);
    bool borrows = other < n && lengths_s[other] < SHORT_SHARE * even_s;
    return borrows ? MAX(lengths_s[index], lengths_s[other]) : lengths_s[index];
}

static void set_urgencies(tn_planner *self, const tarn_scan *scan) {
    g_autofree double *lengths_s = g_new(double, scan->n_ranges);
    double total_s = 0, longest_s = 0;
    for (uint32_t i = 0; i < scan->n_ranges; i++) {
        lengths_s[i] = tn_forecast_alone_s(self, scan, scan->first + i);
        total_s += lengths_s[i];
        longest_s = MAX(longest_s, lengths_s[i]);
    }
    double even_s = total_s / self->n_slots, due_s = self->context->now + MAX(longest_s, even_s);
    for (uint32_t i = 0; i < scan->n_ranges; i++)
        tn_planner_range(self, scan->first + i)->start_by_s =
            due_s - placing_length_s(self->context, lengths_s, scan->n_ranges, i, even_s);
}

void tn_waiting_add(tn_planner *self, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    bool is_new = scan->first >= self->ranges->len;
    if (is_new)
        g_array_set_size(self->ranges, scan->first + scan->n_ranges);
    for (size_t i = 0; i < n; i++) {
        if (self->caches && is_new)
            tn_caches_want(self->caches, tn_scan_range(scan, ids[i]), self->context->now);
        tn_planner_range(self, ids[i])->cache_home = choose_cache_home(self, scan, ids[i]);
        count_waiting(self, scan, ids[i], 1);
    }
    if (is_new)
        set_urgencies(self, scan);
    self->n_waiting += n;
    tn_waiting_reprice(self, scan->state);

    g_autofree tarn_range_id *order = g_memdup2(ids, n * sizeof *ids);
    g_qsort_with_data(order, (gint)n, sizeof *order, compare_urgency, self);
    g_autoptr(GArray) seams = g_array_new(false, false, sizeof(seam));
    addition adding = {seams, is_new ? scan->first : TARN_NO_RANGE};
    for (size_t i = 0; i < n; i++)
        list_range(self, tn_scan_range(scan, order[i]), order[i], &adding);
    for (guint i = 0; i < seams->len; i++)
        merge(self, g_array_index(seams, seam, i));
}
