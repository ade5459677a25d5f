/* model/job/size.h: how large a job will be, worked out without building it. */
#pragma once
#include "model/cluster/layout_index.h"
#include "model/job/job.h"

/* Doubles, since the products of a scenario's numbers overflow any integer. */
typedef struct {
    double n_queries, n_ranges;
} tn_job_size;

/* Fails if a run would be past a limit, or would not fit in memory. A SQL entry of which nothing
 * is planned counts as one query with no ranges. `imported` indexes the scenario's layout. */
bool tn_size_check(const tn_scenario *scenario, tn_layout_index *imported,
                   const tn_planned_query *planned, size_t n_planned, tn_job_size *size,
                   GError **error);

/* The bytes of the files of a table that has statistics and no data. */
double tn_size_of_imagined_table(const tn_table *table, const tn_scenario_layout *layout);
/* The share of a file that a scan's columns take, by their widths. */
double tn_size_read_fraction(const tn_scan *scan);
