/* bench/study/capacity.h: refuses a study that is too large, before any of its runs. */
#pragma once
#include "bench/study/study.h"

/* From the text of the points alone, since loading a large cluster for each would take minutes.
 * What is wrong with a point is left for loading to report. */
bool tn_capacity_check_sweep(const tn_study *study, tn_sweep_point_list points, GError **error);

/* What the points so far add up to. Starts zeroed. */
typedef struct {
    double n_runs, n_hosts, n_ranges, memory_bytes;
} tn_study_load;

/* Adds a loaded point, which has this many runs. */
bool tn_capacity_add_point(tn_study_load *load, const tn_scenario *scenario, size_t n_runs,
                           const tn_study_options *options, GError **error);
