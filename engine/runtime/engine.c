#include "engine/ranks/fleet.h"
#include "engine/ranks/launcher.h"
#include "engine/runtime/local.h"

#include <malloc.h>
#include <sys/resource.h>

static bool has_striped_range(const tn_job_query *query) {
    for (uint32_t s = 0; s < query->n_scans; s++) {
        for (size_t i = 0; i < query->scans[s].n_ranges; i++) {
            if (query->scans[s].ranges[i].storage == TARN_STORAGE_STRIPED)
                return true;
        }
    }
    return false;
}

/* NULL if there is none. */
static const char *unmeasurable_feature(const tn_job *job) {
    for (size_t i = 0; i < job->queries.n; i++) {
        if (job->queries.items[i].shuffle_bytes > 0)
            return "a trace's \"shuffle_bytes\"";
        if (has_striped_range(&job->queries.items[i]))
            return "erasure-coded blocks";
    }
    return NULL;
}

static bool has_failure(const tn_job *job) {
    for (size_t i = 0; i < job->rules->faults.n; i++) {
        if (job->rules->faults.items[i].kind == TN_FAULT_FAIL)
            return true;
    }
    return false;
}

tn_outcome *tn_engine_run(const tn_job *job, const tn_engine_options *options, GError **error) {
    bool is_measured = options->is_paced || options->fleet;
    const char *feature = is_measured ? unmeasurable_feature(job) : NULL;
    if (feature)
        return tn_fail_null(error, TN_ERROR_UNSUPPORTED,
                            "no backend can measure %s; simulate the scenario instead", feature);
    if (options->is_paced && !options->fleet && g_getenv(TN_RANKS_VARIABLE))
        return tn_fail_null(error, TN_ERROR_INPUT,
                            "the local backend would leave these ranks idle; give the scenario "
                            "\"backend\": \"mpi\", or run tarn without mpirun or srun");
    if (options->results.accept && has_failure(job))
        return tn_fail_null(
            error, TN_ERROR_UNSUPPORTED,
            "a run with failures cannot give its rows, since a restart repeats them");
    tn_outcome *outcome = (options->fleet ? tn_fleet_run : tn_local_run)(job, options, error);
    if (outcome && is_measured && has_failure(job) && tn_job_count_sql(job) > 0)
        TN_PUSH(outcome->record->arena, &outcome->record->warnings,
                "a SQL range that has started reads on from a disk that then fails");
    return outcome;
}

tn_outcome *tn_engine_run_or_fail(const tn_job *job, const tn_engine_options *options,
                                  GError **error) {
    g_autoptr(tn_outcome) outcome = tn_engine_run(job, options, error);
    for (size_t i = 0; outcome && i < outcome->n_queries; i++) {
        if (outcome->queries[i].error) {
            g_propagate_error(error, g_steal_pointer(&outcome->queries[i].error));
            return NULL;
        }
    }
    return g_steal_pointer(&outcome);
}

/* Each of glibc's arenas reserves 64 MiB of addresses. Its default thresholds would return a
 * scan's buffers to the system after each range, only to fault them in again. */
void tn_engine_prepare_process(void) {
    enum { FEW_ARENAS = 2, KEPT_BYTES = 32 << 20 };
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, FEW_ARENAS);
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
}
