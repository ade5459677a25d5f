#include "bench/study/rehearsal.h"

#include "sim/simulate.h"

#include <math.h>

enum { SECONDS_A_DAY = 24 * 60 * 60 };

/* A plan's estimates can be wrong by any factor, so a query is rehearsed as its longest scan. */
static tn_job_query as_bare_scan(tn_arena *arena, tn_job_query query) {
    if (!query.plan)
        return query;
    tn_job_scan *longest = TN_NEW(arena, tn_job_scan);
    *longest = (tn_job_scan){.cpu_rate = INFINITY, .read_fraction = 1};
    for (uint32_t i = 0; i < query.n_scans; i++) {
        if (query.scans[i].n_ranges > longest->n_ranges) {
            longest->ranges = query.scans[i].ranges;
            longest->n_ranges = query.scans[i].n_ranges;
        }
    }
    query.plan = NULL;
    query.profile = NULL;
    query.scans = longest;
    query.n_scans = 1;
    return query;
}

/* Whatever the scenario's rates, this machine must read the bytes and spin for the CPU time. */
static double least_seconds_here(const tn_job *bare) {
    const double fastest_core_rate = 50e9;
    double cpu_s = 0;
    for (size_t q = 0; q < bare->queries.n; q++) {
        const tn_job_scan *scan = bare->queries.items[q].scans;
        for (size_t i = 0; i < scan->n_ranges; i++)
            cpu_s +=
                MAX(tn_job_scan_cpu_s(scan, i), (double)scan->ranges[i].bytes / fastest_core_rate);
    }
    return cpu_s / g_get_num_processors();
}

bool tn_rehearse(const tn_job *job, const tn_policy *policy, tn_backend backend,
                 const tn_schedulers *schedulers, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_job bare = *job;
    bare.queries.items = TN_NEW_ARRAY(arena, tn_job_query, job->queries.n);
    for (size_t i = 0; i < job->queries.n; i++)
        bare.queries.items[i] = as_bare_scan(arena, job->queries.items[i]);
    /* A user's program would be started twice. */
    if (g_str_equal(policy->scheduler->name, "process"))
        policy = tn_schedulers_choose(schedulers, arena, "count-balance", NULL, NULL);
    g_autoptr(tn_record) record =
        tn_simulate(&bare, &(tn_run_options){.policy = policy}, NULL, error);
    if (!record)
        return false;
    double seconds = record->makespan_s;
    if (backend != TN_BACKEND_MPI && isinf(job->rules->timeout_s))
        seconds = MAX(seconds, least_seconds_here(&bare));
    return seconds <= TN_MAX_MEASURED_SECONDS ||
           tn_fail(error, TN_ERROR_UNSUPPORTED,
                   "measured, the run would take about %.3g days, and the limit is %d; simulate it",
                   seconds / SECONDS_A_DAY, TN_MAX_MEASURED_SECONDS / SECONDS_A_DAY);
}
