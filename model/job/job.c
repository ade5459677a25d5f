#include "model/job/job.h"

#include "model/job/cutter.h"
#include "model/job/size.h"

#include <math.h>

/* Without a scenario: enough ranges to even out the threads, none too small to pay for itself. */
enum { PLAIN_RANGES_PER_THREAD = 32 };
static const uint64_t PLAIN_MIN_SPLIT = UINT64_C(256) << 10, PLAIN_MAX_SPLIT = UINT64_C(32) << 20;

static const tn_run_rules NO_RULES = {.timeout_s = INFINITY};

static tn_job *job_new(const tn_run_rules *rules, uint64_t seed) {
    tn_job *job = g_new0(tn_job, 1);
    job->arena = tn_arena_new();
    job->allocations = g_ptr_array_new_with_free_func(g_free);
    job->rules = rules;
    job->costs = &tn_builtin_costs;
    job->seed = seed;
    return job;
}

void tn_job_free(tn_job *job) {
    if (!job)
        return;
    g_ptr_array_unref(job->allocations);
    tn_arena_free(job->arena);
    g_free(job);
}

static bool add_planned(tn_job *job, tn_cutter *cutter, tn_job_query query, GError **error) {
    TN_LIST(tn_job_scan) scans = {0};
    for (size_t i = 0; i < query.plan->nodes.n; i++) {
        const tn_node *node = query.plan->nodes.items[i];
        tn_job_scan scan;
        if (node->kind != TN_NODE_SCAN)
            continue;
        if (!tn_cutter_table_scan(cutter, node, &scan, error))
            return false;
        if (query.profile && query.profile->nodes[i].n_ranges != scan.n_ranges)
            return tn_fail(error, TN_ERROR_INPUT, "the profile of %s was made for other ranges",
                           query.name);
        TN_PUSH(job->arena, &scans, scan);
    }
    query.scans = scans.items;
    query.n_scans = (uint32_t)scans.n;
    TN_PUSH(job->arena, &job->queries, query);
    return true;
}

static tn_job_query query_of(const tn_workload *entry, const char *name) {
    return (tn_job_query){.name = name,
                          .group = entry->group,
                          .arrival_s = entry->arrival_s,
                          .shuffle_bytes = entry->shuffle_bytes,
                          .observed_latency_s = NAN};
}

typedef struct {
    const tn_planned_query *items;
    size_t n;
} planned_list;

static bool add_statements(tn_job *job, tn_cutter *cutter, const tn_workload *entry, size_t index,
                           planned_list planned, GError **error) {
    size_t first = job->queries.n;
    for (const tn_planned_query *at = planned.items; at != planned.items + planned.n; at++) {
        if (at->entry != index)
            continue;
        tn_job_query query = query_of(entry, at->name);
        query.plan = at->plan;
        query.profile = at->profile;
        if (!add_planned(job, cutter, query, error))
            return false;
    }
    if (entry->name && job->queries.n == first + 1)
        job->queries.items[first].name = entry->name;
    return job->queries.n > first ||
           tn_fail(error, TN_ERROR_INPUT, "%s holds no query", entry->path);
}

static bool add_trace(tn_job *job, tn_cutter *cutter, const tn_workload *entry, GError **error) {
    for (size_t i = 0; i < entry->rows.n; i++) {
        const tn_trace_row *row = &entry->rows.items[i];
        tn_job_scan *scan = TN_NEW(job->arena, tn_job_scan);
        if (!tn_cutter_trace_scan(cutter, row, scan, error)) {
            g_prefix_error(error, "%s: query %zu: ", entry->path, i + 1);
            return false;
        }
        const char *stem = entry->name ? entry->name : "q";
        TN_PUSH(job->arena, &job->queries,
                (tn_job_query){.name = row->name
                                           ? row->name
                                           : tn_arena_printf(job->arena, "%s%zu", stem, i + 1),
                               .group = row->group ? row->group : entry->group,
                               .arrival_s = entry->arrival_s + row->arrival_s,
                               .scans = scan,
                               .n_scans = 1,
                               .shuffle_bytes = row->shuffle_bytes,
                               .is_traced = true,
                               .observed_latency_s = row->observed_latency_s});
    }
    return true;
}

static bool add_bare_scan(tn_job *job, tn_cutter *cutter, const tn_workload *entry,
                          const char *fallback_name, GError **error) {
    tn_job_scan *scan = TN_NEW(job->arena, tn_job_scan);
    tn_job_query query = query_of(entry, entry->name ? entry->name : fallback_name);
    query.scans = scan;
    query.n_scans = 1;
    TN_PUSH(job->arena, &job->queries, query);
    return tn_cutter_bare_scan(cutter, entry, scan, error);
}

/* Copies share their ranges. */
static void repeat_from(tn_job *job, size_t first, const tn_workload *entry) {
    size_t n = job->queries.n - first;
    for (uint32_t copy = 1; copy < entry->repeat; copy++) {
        for (size_t i = 0; i < n; i++) {
            tn_job_query query = job->queries.items[first + i];
            query.arrival_s += copy * entry->every_s;
            TN_PUSH(job->arena, &job->queries, query);
        }
    }
}

static bool add_entry(tn_job *job, tn_cutter *cutter, const tn_scenario *scenario, size_t index,
                      planned_list planned, GError **error) {
    const tn_workload *entry = &scenario->workload.items[index];
    size_t first = job->queries.n;
    const char *scan_name =
        scenario->workload.n == 1 ? "scan" : tn_arena_printf(job->arena, "scan%zu", index + 1);
    bool added =
        entry->kind == TN_WORKLOAD_SQL ? add_statements(job, cutter, entry, index, planned, error)
        : entry->kind == TN_WORKLOAD_TRACE ? add_trace(job, cutter, entry, error)
                                           : add_bare_scan(job, cutter, entry, scan_name, error);
    if (added)
        repeat_from(job, first, entry);
    return added;
}

/* Replaces the listed queries by a stream drawn from them. */
static void draw_arrivals(tn_job *job) {
    const tn_arrivals *arrivals = &job->rules->arrivals;
    size_t n_listed = job->queries.n, n = arrivals->count ? arrivals->count : n_listed;
    g_autofree double *popularity = g_new(double, n_listed);
    for (size_t i = 0; i < n_listed; i++)
        popularity[i] = (i ? popularity[i - 1] : 0) + pow((double)(i + 1), -arrivals->zipf);
    tn_random times = tn_random_stream(job->seed, "arrivals");
    tn_random choices = tn_random_stream(job->seed, "popularity");
    tn_job_query *drawn = TN_NEW_ARRAY(job->arena, tn_job_query, n);
    double now = 0;
    for (size_t i = 0; i < n; i++) {
        size_t chosen = isnan(arrivals->zipf) ? i % n_listed
                                              : tn_random_weighted(&choices, popularity, n_listed);
        drawn[i] = job->queries.items[chosen];
        if (arrivals->process == TN_ARRIVE_POISSON) {
            drawn[i].arrival_s = now;
            now += tn_random_exponential(&times, 1 / arrivals->per_second);
        } else {
            drawn[i].arrival_s = i < arrivals->clients ? 0 : INFINITY;
        }
    }
    job->queries = (__typeof__(job->queries)){.items = drawn, .n = n};
}

/* Copies of a query share their ranges, but each draws its own CPU times. */
static void spread_cpu(tn_job *job) {
    tn_random draws = tn_random_stream(job->seed, "cpu");
    for (size_t q = 0; q < job->queries.n; q++) {
        tn_job_query *query = &job->queries.items[q];
        if (query->plan || query->scans->cpu_spread == TN_SPREAD_NONE)
            continue;
        tn_job_scan *scan = tn_arena_copy(job->arena, query->scans, sizeof *scan);
        double *cpu_s = TN_NEW_ARRAY(job->arena, double, scan->n_ranges), factor = 1;
        for (size_t i = 0; i < scan->n_ranges; i++) {
            if (i == 0 || scan->cpu_spread == TN_SPREAD_BY_RANGE)
                factor = tn_random_exponential(&draws, 1);
            cpu_s[i] = factor * tn_job_scan_cpu_s(scan, i);
        }
        scan->cpu_s = cpu_s;
        query->scans = scan;
    }
}

double tn_job_count_ranges(const tn_job *job) {
    double n_ranges = 0;
    for (size_t q = 0; q < job->queries.n; q++) {
        for (size_t s = 0; s < job->queries.items[q].n_scans; s++)
            n_ranges += (double)job->queries.items[q].scans[s].n_ranges;
    }
    return n_ranges;
}

tn_job *tn_job_new(const tn_scenario *scenario, uint64_t seed, const tn_planned_query *planned,
                   size_t n_planned, GError **error) {
    g_auto(tn_layout_index) imported = {.layout = scenario->layout.imported};
    tn_job_size expected;
    if (!tn_size_check(scenario, &imported, planned, n_planned, &expected, error))
        return NULL;
    g_autoptr(tn_job) job = job_new(&scenario->rules, seed);
    job->cluster = scenario->cluster;
    job->costs = scenario->costs;
    g_autoptr(tn_cutter) cutter = tn_cutter_new(job, &scenario->layout, &imported, scenario->lake);
    for (size_t i = 0; i < scenario->workload.n; i++) {
        if (!add_entry(job, cutter, scenario, i, (planned_list){planned, n_planned}, error)) {
            g_prefix_error(error, "%s: workload[%zu]: ", scenario->path, i);
            return NULL;
        }
    }
    if (scenario->rules.arrivals.process != TN_ARRIVE_AS_LISTED && job->queries.n > 0)
        draw_arrivals(job);
    if (!tn_ranges_check_count(tn_job_count_ranges(job), error)) {
        g_prefix_error(error, "%s: workload: ", scenario->path);
        return NULL;
    }
    spread_cpu(job);
    return g_steal_pointer(&job);
}

static tn_job *single_query(const tn_plan *plan, const tn_scenario_layout *layout, const char *lake,
                            uint32_t n_workers, uint32_t cores, uint32_t slots, GError **error) {
    g_autoptr(tn_job) job = job_new(&NO_RULES, 1);
    tn_cluster *cluster = tn_cluster_plain(job->arena, n_workers, slots);
    for (uint32_t i = 0; i < n_workers; i++)
        cluster->hosts[i].cores = cores;
    tn_cluster_complete(job->arena, cluster);
    job->cluster = cluster;
    g_auto(tn_layout_index) imported = {.layout = layout->imported};
    g_autoptr(tn_cutter) cutter = tn_cutter_new(job, layout, &imported, lake);
    tn_job_query query = {.name = "query", .plan = plan, .observed_latency_s = NAN};
    return add_planned(job, cutter, query, error) ? g_steal_pointer(&job) : NULL;
}

tn_job *tn_job_for_profile(const tn_scenario *scenario, const tn_plan *plan, uint32_t threads,
                           GError **error) {
    tn_scenario_layout layout = scenario->layout;
    layout.rule.placement = TN_PLACE_STORE;
    tn_job *job = single_query(plan, &layout, scenario->lake, 1, threads, threads, error);
    /* An imported layout's replicas name hosts that this cluster lacks. */
    for (uint32_t s = 0; job && s < job->queries.items[0].n_scans; s++) {
        const tn_job_scan *scan = &job->queries.items[0].scans[s];
        tarn_range *ranges = (tarn_range *)scan->ranges;
        for (size_t i = 0; i < scan->n_ranges; i++)
            ranges[i] = (tarn_range){ranges[i].path, ranges[i].offset, ranges[i].bytes,
                                     .storage = TARN_STORAGE_OBJECT_STORE};
    }
    return job;
}

tn_job *tn_job_plain(const tn_plan *plan, uint32_t n_workers, uint32_t threads_each,
                     GError **error) {
    tn_scenario_layout layout = {.rule = {.placement = TN_PLACE_STORE},
                                 .block_bytes = UINT64_C(1) << 60,
                                 .split_bytes = PLAIN_MAX_SPLIT,
                                 .file_sizes = {.median_bytes = PLAIN_MAX_SPLIT},
                                 .compression = 1};
    uint64_t n_wanted = (uint64_t)n_workers * threads_each * PLAIN_RANGES_PER_THREAD, largest = 0;
    for (size_t i = 0; i < plan->nodes.n; i++) {
        const tn_node *node = plan->nodes.items[i];
        uint64_t bytes = 0;
        for (size_t f = 0; node->kind == TN_NODE_SCAN && f < node->scan.files.files.n; f++)
            bytes += (uint64_t)node->scan.files.files.items[f].bytes;
        largest = MAX(largest, bytes);
    }
    layout.split_bytes = CLAMP(largest / n_wanted, PLAIN_MIN_SPLIT, PLAIN_MAX_SPLIT);
    /* With two slots for each core, a thread that ends a range finds its next one waiting. */
    return single_query(plan, &layout, NULL, n_workers, threads_each, 2 * threads_each, error);
}

uint32_t tn_job_scan_number(const tn_job_query *query, const tn_node *scan) {
    uint32_t number = 0;
    while (number < query->n_scans && query->scans[number].node != scan)
        number++;
    g_assert(number < query->n_scans);
    return number;
}

tn_profile *tn_job_new_profile(tn_arena *arena, const tn_job_query *query) {
    tn_profile *profile = TN_NEW(arena, tn_profile);
    profile->n_nodes = query->plan->nodes.n;
    profile->nodes = TN_NEW_ARRAY(arena, tn_node_work, profile->n_nodes);
    for (size_t i = 0; i < profile->n_nodes; i++) {
        const tn_node *node = query->plan->nodes.items[i];
        tn_node_work *work = &profile->nodes[i];
        if (node->kind == TN_NODE_SCAN) {
            work->n_ranges = query->scans[tn_job_scan_number(query, node)].n_ranges;
            work->ranges = TN_NEW_ARRAY(arena, tn_range_work, work->n_ranges);
        } else if (node->kind == TN_NODE_EXCHANGE && node->exchange.kind == TN_EXCHANGE_SHUFFLE) {
            work->bucket_rows = TN_NEW_ARRAY(arena, uint64_t, TN_KEY_BUCKETS);
        }
    }
    return profile;
}
