/* bench/report/folder.h: what a study leaves for its reader: results.json, runs.csv, figures/ and
 * report.html. They replace those of an earlier study together, or not at all. */
#pragma once
#include "bench/study/study.h"

/* The folder's results without their runs, for the caller to free; NULL if it has none that can be
 * read. Results of a newer Tarn are an error, so that they are not overwritten. */
bool tn_study_folder_read(const char *folder, cJSON **results, GError **error);

/* `store` is the folder's, and `results` is what tn_results_json gave for the study. */
bool tn_study_folder_write(const char *folder, const tn_run_store *store, tn_study *study,
                           const cJSON *results, size_t n_threads, GError **error);
