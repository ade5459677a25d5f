/* model/job/job.h: the input of one run, simulated or measured: a cluster, and queries with their
 * arrivals and scan ranges. Immutable, so runs under several schedulers may share it. */
#pragma once
#include "model/job/profile.h"
#include "model/plan/plan.h"
#include "model/scenario/scenario.h"

/* One statement of a scenario's SQL, which the caller has planned. */
typedef struct {
    const char *name;
    size_t entry;              /* the position in scenario->workload that names it */
    const tn_plan *plan;       /* physical, and cut into fragments */
    const tn_profile *profile; /* NULL: the simulator uses the plan's estimates */
} tn_planned_query;

typedef struct {
    const tn_node *node; /* NULL for a bare scan */
    /* Their paths are relative to the lake, so that hashing policies place them alike wherever
     * the lake lies. To read one, use tn_job_scan_file. */
    const tarn_range *ranges;
    size_t n_ranges;
    const uint32_t *files; /* for each range, a position in node->scan.files; NULL without data */
    const double *cpu_s;   /* for each bare range; NULL if cpu_rate gives it */
    double cpu_rate;
    tn_cpu_spread cpu_spread; /* already drawn into cpu_s */
    double read_fraction;     /* of a file, estimated from the widths of the columns read */
} tn_job_scan;

/* A bare range's work, on a core of speed 1. */
static inline double tn_job_scan_cpu_s(const tn_job_scan *scan, size_t range) {
    return scan->cpu_s ? scan->cpu_s[range] : (double)scan->ranges[range].bytes / scan->cpu_rate;
}

static inline const tn_data_file *tn_job_scan_file(const tn_job_scan *scan, size_t range) {
    return &scan->node->scan.files.files.items[scan->files[range]];
}

typedef struct {
    const char *name, *group; /* the group may be NULL */
    double arrival_s;         /* INFINITY in a closed loop, if it waits for a client to be free */
    const tn_plan *plan;      /* NULL for a bare scan */
    const tn_profile *profile;
    const tn_job_scan *scans; /* in order of node id; exactly one if bare */
    uint32_t n_scans;
    uint64_t shuffle_bytes; /* bare: spread over all workers once the scan is done */
    bool is_traced;
    double observed_latency_s; /* from a trace; otherwise NAN */
} tn_job_query;

typedef struct {
    tn_arena *arena;
    GPtrArray *allocations; /* what is too large for the arena */
    const tn_cluster *cluster;
    const tn_run_rules *rules;
    const tn_costs *costs; /* for the simulator */
    uint64_t seed;
    TN_LIST(tn_job_query) queries;
} tn_job;

/* Borrows the scenario, plans and profiles. `planned` holds the statements of every SQL entry, in
 * order. A file's blocks lie where the seed and its path put them, whoever reads it. */
tn_job *tn_job_new(const tn_scenario *scenario, uint64_t seed, const tn_planned_query *planned,
                   size_t n_planned, GError **error);

/* One query on one unlimited worker, cut into the same ranges as the scenario cuts it under any
 * seed: the job whose run fills in a profile. */
tn_job *tn_job_for_profile(const tn_scenario *scenario, const tn_plan *plan, uint32_t threads,
                           GError **error);

/* One query on unlimited workers, with no replicas, cut finely enough to keep all threads busy. */
tn_job *tn_job_plain(const tn_plan *plan, uint32_t n_workers, uint32_t threads_each,
                     GError **error);

void tn_job_free(tn_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_job, tn_job_free)

double tn_job_count_ranges(const tn_job *job);

/* The position in query->scans of a scan node. */
uint32_t tn_job_scan_number(const tn_job_query *query, const tn_node *scan);

/* Zeroed counters of the right shape for a SQL query. */
tn_profile *tn_job_new_profile(tn_arena *arena, const tn_job_query *query);
