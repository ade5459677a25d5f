/* bench/study/results.h: a study as JSON and as tables. */
#pragma once
#include "base/table.h"
#include "bench/study/study.h"

enum { TN_RESULTS_VERSION = 1 };
#define TN_RESULTS_FILE "results.json"

/* {"version", "runs"}: nothing in it depends on the machine, if the runs are simulated. */
cJSON *tn_results_runs_json(const tn_study *study, bool with_ranges);
/* The same with the scenario, the machine and the plans' rows: the content of results.json. */
cJSON *tn_results_json(const tn_study *study, bool with_ranges);

/* A row for each run, at full precision. */
tn_text_table tn_results_runs_table(tn_arena *arena, const tn_study *study);
/* A row for each range that a record kept. */
tn_text_table tn_results_ranges_table(tn_arena *arena, const tn_study *study);
/* A row for each arm at each point: means over seeds, for people. */
tn_text_table tn_results_summary_table(tn_arena *arena, const tn_study *study);
/* The same rows from the cheapest, against the target. There are none without one. */
tn_text_table tn_results_prices_table(tn_arena *arena, const tn_study *study);

/* A row for each estimator, and for each query under each: errors, joins and times. */
tn_text_table tn_results_estimators_table(tn_arena *arena, const tn_point *point);
tn_text_table tn_results_queries_table(tn_arena *arena, const tn_point *point);
