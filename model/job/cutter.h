/* model/job/cutter.h: turns files into a job's scan ranges. What it makes belongs to the job. */
#pragma once
#include "model/cluster/layout_index.h"
#include "model/job/job.h"

typedef struct tn_cutter tn_cutter;

/* Borrows everything. Paths under `lake`, which may be NULL, are made relative to it. */
tn_cutter *tn_cutter_new(tn_job *job, const tn_scenario_layout *layout, tn_layout_index *imported,
                         const char *lake);
void tn_cutter_free(tn_cutter *cutter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_cutter, tn_cutter_free)

bool tn_cutter_bare_scan(tn_cutter *cutter, const tn_workload *entry, tn_job_scan *scan,
                         GError **error);
bool tn_cutter_trace_scan(tn_cutter *cutter, const tn_trace_row *row, tn_job_scan *scan,
                          GError **error);
bool tn_cutter_table_scan(tn_cutter *cutter, const tn_node *node, tn_job_scan *scan,
                          GError **error);
