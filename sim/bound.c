/* A lower bound on makespan that holds for every scheduler: the largest of several terms, each
 * from one kind of resource at its best rate. Terms are never added, because stages overlap.
 * It covers the queries that were ok, and leaves out scans that a limit may stop. */
#include "sim/disk_bound.h"
#include "sim/simulate.h"
#include "sim/work.h"

#include <math.h>

/* So that rounding never lifts a bound that is reached above the makespan. */
static const double ROUNDING = 1e-9;

/* The best that a host does at any time. */
typedef struct {
    double core, nic, cache; /* a cache of rate 0 is absent */
} host_rates;

/* What a query needs, wherever its ranges run. */
typedef struct {
    double arrival_s;
    double range_cpu_s, slot_s, slowest_range_s;
} query_needs;

/* What is known of one piece of data, where caches may spare later reads. */
typedef struct {
    uint64_t key;
    const tarn_range *first;
    bool is_repeated, is_counted, has_other_replicas;
} datum;

typedef struct {
    const tn_job *job;
    const tn_cluster *cluster;
    tn_record *record;
    tn_arena *arena;
    bool counts_cpu, counts_operators;
    host_rates *hosts, best_worker;
    double *disk_rates;
    bool *rack_has_workers;
    GHashTable *data; /* NULL without caches */
    tn_disk_bound *disks;
    double store_bytes, remote_bytes, other_rack_bytes;
} bounder;

static void offer(bounder *b, double seconds, const char *term) {
    if (seconds > b->record->lower_bound_s) {
        b->record->lower_bound_s = seconds;
        b->record->lower_bound_by = term;
    }
}

static bool is_enforced(const tn_record *record, tn_enforced limit) {
    return record->source == TN_RUN_SIMULATED || (record->enforced & limit);
}

static double link_rate(const bounder *b, double rate) {
    return is_enforced(b->record, TN_ENFORCED_LINKS) ? rate : INFINITY;
}

/* A slowdown at time 0 replaces the declared rates; a later change can only raise the best. */
static void apply_speeds(bounder *b, const tn_fault *fault) {
    const tn_host *host = &b->cluster->hosts[fault->host];
    double carried = fault->at_s > 0;
    double disk_rate = is_enforced(b->record, TN_ENFORCED_DISKS) ? host->disk_rate : INFINITY;
    for (uint32_t i = 0; i < host->disks; i++) {
        double *rate = &b->disk_rates[host->first_disk + i];
        if (fault->disk == TN_NO_INDEX || fault->disk == i)
            *rate = MAX(carried ? *rate : 0, disk_rate * fault->disk_speed);
    }
    if (fault->disk != TN_NO_INDEX)
        return;
    host_rates *rates = &b->hosts[fault->host];
    rates->core = MAX(carried ? rates->core : 0, host->core_speed * fault->cpu_speed);
    rates->nic = MAX(carried ? rates->nic : 0, link_rate(b, host->nic_rate * fault->nic_speed));
    rates->cache = !host->cache.bytes                          ? 0
                   : is_enforced(b->record, TN_ENFORCED_DISKS) ? host->cache.rate
                                                               : INFINITY;
}

static void find_best_rates(bounder *b) {
    const tn_cluster *cluster = b->cluster;
    b->hosts = TN_NEW_ARRAY(b->arena, host_rates, cluster->n_hosts);
    b->disk_rates = TN_NEW_ARRAY(b->arena, double, cluster->n_disks);
    b->rack_has_workers = TN_NEW_ARRAY(b->arena, bool, cluster->n_racks);
    for (tarn_host_id i = 0; i < cluster->n_hosts; i++)
        apply_speeds(b, &(tn_fault){0, TN_FAULT_SLOW, i, TN_NO_INDEX, 1, 1, 1});
    for (size_t i = 0; b->record->source == TN_RUN_SIMULATED && i < b->job->rules->faults.n; i++) {
        if (b->job->rules->faults.items[i].kind == TN_FAULT_SLOW)
            apply_speeds(b, &b->job->rules->faults.items[i]);
    }
    for (uint32_t i = 0; i < cluster->n_workers; i++) {
        const host_rates *rates = &b->hosts[cluster->workers[i]];
        b->best_worker =
            (host_rates){MAX(b->best_worker.core, rates->core), MAX(b->best_worker.nic, rates->nic),
                         MAX(b->best_worker.cache, rates->cache)};
        b->rack_has_workers[tn_cluster_worker(cluster, i)->rack] = true;
    }
}

/* Alone on the cluster, on the best worker and from the best replica. */
static double best_uncached_s(const bounder *b, const tarn_range *range, double bytes,
                              double cpu_s) {
    const tn_cluster *cluster = b->cluster;
    double anywhere_s = cpu_s / b->best_worker.core, best_s = INFINITY;
    if (bytes == 0)
        return anywhere_s;
    if (range->storage == TARN_STORAGE_OBJECT_STORE) {
        const tn_object_store *store = &cluster->store;
        bool is_sure = b->record->source == TN_RUN_SIMULATED && store->first_byte_sigma == 0;
        double rate = link_rate(b, MIN(store->connection_rate, store->total_rate));
        return (is_sure ? store->first_byte_s : 0) + bytes / MIN(rate, b->best_worker.nic) +
               anywhere_s;
    }
    bool striped = range->storage == TARN_STORAGE_STRIPED;
    double part = striped ? bytes / range->data_pieces : bytes;
    for (const tarn_replica *at = range->replicas; at && at < range->replicas + range->n_replicas;
         at++) {
        const host_rates *holder = &b->hosts[at->host];
        double after_s = part / MIN(holder->nic, b->best_worker.nic) + anywhere_s;
        if (cluster->hosts[at->host].slots)
            after_s = MIN(after_s, cpu_s / holder->core);
        best_s = MIN(best_s, part / b->disk_rates[tn_range_disk(cluster, range, at)] + after_s);
    }
    return isinf(best_s) ? anywhere_s : best_s;
}

static void count_transfer(bounder *b, const tarn_range *range, double bytes) {
    bool on_worker = false, in_workers_rack = false;
    for (const tarn_replica *at = range->replicas; at && at < range->replicas + range->n_replicas;
         at++) {
        on_worker |= b->cluster->hosts[at->host].slots > 0;
        in_workers_rack |= b->rack_has_workers[b->cluster->hosts[at->host].rack];
    }
    b->store_bytes += range->storage == TARN_STORAGE_OBJECT_STORE ? bytes : 0;
    b->remote_bytes += on_worker ? 0 : bytes;
    b->other_rack_bytes += in_workers_rack ? 0 : bytes;
    tn_disk_bound_add(b->disks, range, bytes);
}

static bool same_replicas(const tarn_range *a, const tarn_range *b) {
    return a->n_replicas == b->n_replicas && a->storage == b->storage &&
           (a->n_replicas == 0 ||
            memcmp(a->replicas, b->replicas, a->n_replicas * sizeof(tarn_replica)) == 0);
}

static void note_data(bounder *b, const tn_scan_work *scan) {
    for (size_t i = 0; i < scan->scan->n_ranges; i++) {
        datum probe = {.key = tn_work_cache_key(scan, i), .first = &scan->scan->ranges[i]};
        datum *known = g_hash_table_lookup(b->data, &probe);
        if (!known) {
            g_hash_table_add(b->data, tn_arena_copy(b->arena, &probe, sizeof probe));
            continue;
        }
        known->is_repeated = true;
        known->has_other_replicas |= !same_replicas(known->first, probe.first);
    }
}

static void add_scan(bounder *b, const tn_scan_work *scan, double pipeline_s, query_needs *needs) {
    bool counts_cpu = scan->scan->node ? b->counts_operators : b->counts_cpu;
    for (size_t i = 0; !scan->stops_early && i < scan->scan->n_ranges; i++) {
        const tarn_range *range = &scan->scan->ranges[i];
        tn_range_demand demand = tn_work_of_range(scan, i);
        double cpu_s = counts_cpu ? demand.cpu_s + demand.share * pipeline_s : 0;
        double best_s = best_uncached_s(b, range, demand.read_bytes, cpu_s);
        uint64_t key = b->data ? tn_work_cache_key(scan, i) : 0;
        datum *known = b->data ? g_hash_table_lookup(b->data, &key) : NULL;
        if (known && known->is_repeated)
            best_s =
                MIN(best_s, demand.read_bytes / b->best_worker.cache + cpu_s / b->best_worker.core);
        if (!known || !(known->is_counted || known->has_other_replicas))
            count_transfer(b, range, demand.read_bytes);
        if (known)
            known->is_counted = true;
        needs->range_cpu_s += cpu_s;
        needs->slot_s += best_s;
        needs->slowest_range_s = MAX(needs->slowest_range_s, best_s);
    }
}

/* A pipeline's cost depends on the number of workers, which only faults leave in doubt. */
static bool has_fixed_workers(const bounder *b) {
    bool fixed = true;
    for (size_t i = 0; i < b->job->rules->faults.n; i++)
        fixed &= b->job->rules->faults.items[i].kind == TN_FAULT_SLOW;
    for (uint32_t i = 0; i < b->cluster->n_workers; i++)
        fixed &= !tn_cluster_worker(b->cluster, i)->starts_down;
    return fixed;
}

static query_needs add_query(bounder *b, const tn_job_query *query, const tn_query_work *work,
                             bool counts_pipelines) {
    query_needs needs = {.arrival_s = isfinite(query->arrival_s) ? query->arrival_s : 0};
    for (uint32_t i = 0; i < query->n_scans; i++) {
        const tn_scan_work *scan = &work->scans[i];
        bool has_pipeline = counts_pipelines && query->plan;
        add_scan(b, scan, has_pipeline ? work->pipelines[scan->pipeline].cpu_s : 0, &needs);
    }
    offer(b, needs.arrival_s + needs.slowest_range_s, "the slowest range");
    return needs;
}

static gint compare_arrivals(gconstpointer a, gconstpointer b) {
    const query_needs *left = a, *right = b;
    return (left->arrival_s < right->arrival_s) - (left->arrival_s > right->arrival_s);
}

/* What arrives at a time or later cannot be done before that time plus its own length. */
static void offer_compute_terms(bounder *b, GArray *queries) {
    double slots = 0, cores = 0, cpu_s = 0, slot_s = 0;
    for (uint32_t i = 0; i < b->cluster->n_workers; i++) {
        const tn_host *host = tn_cluster_worker(b->cluster, i);
        slots += host->slots;
        cores += MIN(host->cores, host->slots) * b->hosts[b->cluster->workers[i]].core;
    }
    g_array_sort(queries, compare_arrivals);
    for (guint i = 0; i < queries->len; i++) {
        const query_needs *needs = &g_array_index(queries, query_needs, i);
        cpu_s += needs->range_cpu_s;
        slot_s += needs->slot_s;
        offer(b, needs->arrival_s + cpu_s / cores, "cores");
        offer(b, needs->arrival_s + slot_s / slots, "slots");
    }
}

static void offer_transfer_terms(bounder *b, double start_s) {
    const tn_cluster *cluster = b->cluster;
    double inbound = 0, outbound = 0, uplinks = 0;
    for (uint32_t i = 0; i < cluster->n_hosts; i++) {
        inbound += cluster->hosts[i].slots ? b->hosts[i].nic : 0;
        outbound += !cluster->hosts[i].slots && cluster->hosts[i].disks ? b->hosts[i].nic : 0;
    }
    for (uint32_t i = 0; i < cluster->n_racks; i++)
        uplinks += b->rack_has_workers[i] ? link_rate(b, cluster->racks[i].uplink_rate) : 0;
    offer(b, start_s + b->remote_bytes / inbound, "workers' NICs");
    if (outbound > 0)
        offer(b, start_s + (b->remote_bytes - b->store_bytes) / outbound, "storage hosts' NICs");
    offer(b, start_s + b->other_rack_bytes / uplinks, "rack uplinks");
    offer(b, start_s + b->store_bytes / link_rate(b, cluster->store.total_rate),
          "the object store");
    double known_s = MAX(b->record->lower_bound_s - start_s, 0);
    double disks_s = tn_disk_bound_seconds(b->disks, known_s);
    if (disks_s > known_s)
        offer(b, start_s + disks_s, "disks");
}

void tn_sim_add_lower_bound(tn_record *record, const tn_job *job, const tn_costs *costs) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    g_autoptr(tn_arena) scratch = tn_arena_new();
    bounder b = {.job = job,
                 .cluster = job->cluster,
                 .record = record,
                 .arena = arena,
                 .counts_cpu = is_enforced(record, TN_ENFORCED_CPU),
                 .counts_operators = record->source == TN_RUN_SIMULATED};
    find_best_rates(&b);
    g_autoptr(tn_disk_bound) disks = tn_disk_bound_new(job->cluster, b.disk_rates);
    b.disks = disks;
    g_autoptr(GHashTable) data = g_hash_table_new(g_int64_hash, g_int64_equal);
    b.data = b.best_worker.cache > 0 ? data : NULL;
    costs = costs ? costs : job->costs;
    for (size_t q = 0; b.data && q < job->queries.n; q++, tn_arena_reset(scratch)) {
        tn_query_work work = tn_work_of_query(scratch, &job->queries.items[q], costs, 1);
        for (uint32_t i = 0; i < job->queries.items[q].n_scans; i++)
            note_data(&b, &work.scans[i]);
    }
    record->lower_bound_s = 0;
    g_autoptr(GArray) needs = g_array_new(FALSE, FALSE, sizeof(query_needs));
    bool counts_pipelines = has_fixed_workers(&b);
    double start_s = record->makespan_s;
    for (size_t q = 0; q < job->queries.n; q++, tn_arena_reset(scratch)) {
        const tn_job_query *query = &job->queries.items[q];
        start_s = MIN(start_s, query->arrival_s);
        if (record->queries.items[q].status != TN_STATUS_OK)
            continue;
        tn_query_work work = tn_work_of_query(scratch, query, costs, job->cluster->n_workers);
        query_needs added = add_query(&b, query, &work, counts_pipelines);
        g_array_append_val(needs, added);
    }
    offer_compute_terms(&b, needs);
    offer_transfer_terms(&b, start_s);
    if (record->lower_bound_s > record->makespan_s &&
        record->lower_bound_s <= record->makespan_s * (1 + ROUNDING))
        record->lower_bound_s = record->makespan_s;
}
