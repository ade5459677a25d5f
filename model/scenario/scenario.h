/* model/scenario/scenario.h: a checked scenario file, as docs/scenarios.md describes it. It names
 * SQL files, the lake, schedulers and estimators, but does not open them. Paths are resolved
 * against the scenario's folder. Immutable once loaded, so threads may share it. */
#pragma once
#include "base/json.h"
#include "model/cluster/placement.h"
#include "model/cluster/ranges.h"
#include "model/costs.h"

enum { TN_MAX_QUERIES = 10 * 1000 * 1000, TN_MAX_HOSTS = 1000 * 1000, TN_MAX_SEEDS = 100 * 1000 };

typedef TN_LIST(const char *) tn_scenario_texts;

/* The sizes of made-up files: log-normal, or all alike if sigma is 0. */
typedef struct {
    uint64_t median_bytes;
    double sigma;
} tn_file_sizes;

typedef struct {
    /* An imported layout, or NULL to place by `rule`. Its replicas index the cluster's hosts. */
    const tn_layout *imported;
    tn_placement_rule rule;
    uint64_t block_bytes;
    uint64_t split_bytes;     /* 0: a range is a whole block */
    tn_file_sizes file_sizes; /* for tables known only by statistics */
    double compression;       /* of those tables: the bytes of their values for each byte of file */
} tn_scenario_layout;

typedef struct {
    const char *name, *group; /* may be NULL */
    const char *path;
    double arrival_s, cpu_s;
    uint64_t bytes, shuffle_bytes;
    double observed_latency_s; /* NAN if not given */
} tn_trace_row;

typedef enum {
    TN_WORKLOAD_SQL,    /* `path` is a file or folder of statements, or the scenario's dump */
    TN_WORKLOAD_PATH,   /* every block under `path` in the imported layout */
    TN_WORKLOAD_BLOCKS, /* n_files files of one block, placed by rule */
    TN_WORKLOAD_FILES,  /* n_files files under `path`, placed by rule */
    TN_WORKLOAD_RANGES, /* as listed */
    TN_WORKLOAD_TRACE,
} tn_workload_kind;

/* What gets its own exponential factor, of mean 1, on a bare scan's CPU time. */
typedef enum { TN_SPREAD_NONE, TN_SPREAD_BY_QUERY, TN_SPREAD_BY_RANGE } tn_cpu_spread;

typedef struct {
    tn_workload_kind kind;
    const char *name, *group; /* may be NULL */
    const char *path;
    double arrival_s;
    uint32_t repeat; /* this many copies, every_s apart */
    double every_s;
    double cpu_rate; /* bytes a second on a core of speed 1 */
    tn_cpu_spread cpu_spread;
    uint64_t shuffle_bytes;
    uint64_t n_files;
    tn_file_sizes file_sizes;
    const char *file_name; /* if set, each file has this name in a folder of its own */
    TN_LIST(tarn_range) ranges;
    TN_LIST(double) range_cpu_s;
    TN_LIST(tn_trace_row) rows;
} tn_workload;

typedef enum { TN_ARRIVE_AS_LISTED, TN_ARRIVE_POISSON, TN_ARRIVE_CLOSED_LOOP } tn_arrival_process;

typedef struct {
    tn_arrival_process process;
    uint32_t count;    /* queries in all, drawn from the workload; 0: each once */
    double zipf;       /* the exponent of their popularity; NAN: they take turns */
    double per_second; /* Poisson */
    uint32_t clients;  /* closed loop */
    double think_s;
} tn_arrivals;

/* What holds for a run, whichever side makes it. */
typedef struct {
    tn_arrivals arrivals;
    uint32_t concurrency; /* further queries queue; 0: no limit */
    double timeout_s;     /* for each query, from its arrival; INFINITY: none */
    double warmup_s;      /* queries that arrive earlier are left out of latency figures */
    uint32_t warmup_queries;
    double decision_s;        /* the coordinator's time for each placement */
    uint32_t max_restarts;    /* of a SQL query that loses a worker */
    TN_LIST(tn_fault) faults; /* in order of time */
} tn_run_rules;

typedef enum { TN_BACKEND_LOCAL, TN_BACKEND_NETNS, TN_BACKEND_MPI } tn_backend;
const char *tn_backend_name(tn_backend backend);

typedef struct {
    tn_arena *arena;
    const char *path;
    const char *description;    /* may be NULL */
    cJSON *json;                /* as given */
    tn_scenario_texts inputs;   /* the layout, trace and profile files that were read */
    const char *fetched_layout; /* the JSON of one that came from a NameNode, or NULL */

    const tn_cluster *cluster;
    tn_scenario_layout layout;
    TN_LIST(tn_workload) workload;
    tn_run_rules rules;

    const char *lake, *stats, *schema, *dump; /* each may be NULL; the lake may be a URL */
    tn_scenario_texts schedulers;             /* at least one */
    tn_scenario_texts estimators;             /* may be empty */
    const char *join_distribution;            /* "auto", "broadcast" or "shuffle" */
    tn_scenario_texts disable_rules;
    const tn_costs *costs; /* the profile, or the built-in one */
    bool costs_in_seconds; /* for the optimizer too */
    tn_backend backend;
    bool names_backend;
    const char *hostfile; /* may be NULL */
    TN_LIST(uint64_t) seeds;
} tn_scenario;

tn_scenario *tn_scenario_load(const char *path, GError **error);
/* The file unchecked, for changes before tn_scenario_from_json. The caller frees it. */
cJSON *tn_scenario_read_json(const char *path, GError **error);
/* Asks a NameNode for the layout under a webhdfs:// URL. */
typedef tn_layout *tn_layout_fetcher(tn_arena *arena, const char *url, GError **error);
/* Copies json. `path` names it in errors and anchors relative paths. */
tn_scenario *tn_scenario_from_json(const cJSON *json, const char *path,
                                   tn_layout_fetcher *fetch_layout, GError **error);
void tn_scenario_free(tn_scenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_scenario, tn_scenario_free)

bool tn_scenario_has_sql(const tn_scenario *scenario);
