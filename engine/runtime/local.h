/* engine/runtime/local.h: the `local` backend, with the driver and all workers in this process. */
#pragma once
#include "engine/runtime/engine.h"

tn_outcome *tn_local_run(const tn_job *job, const tn_engine_options *options, GError **error);

/* The other queries are bare scans. */
static inline size_t tn_job_count_sql(const tn_job *job) {
    size_t n = 0;
    for (size_t i = 0; i < job->queries.n; i++)
        n += job->queries.items[i].plan != NULL;
    return n;
}
