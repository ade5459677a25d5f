#include "bench/report/folder.h"

#include "base/file.h"
#include "base/stored.h"
#include "bench/report/figure_files.h"
#include "bench/report/report.h"
#include "bench/study/results.h"

static const char RUNS_FILE[] = "runs.csv";

bool tn_study_folder_read(const char *folder, cJSON **results, GError **error) {
    g_autofree char *path = g_build_filename(folder, TN_RESULTS_FILE, NULL);
    if (!tn_stored_find(path, TN_RESULTS_VERSION, "runs", results, error))
        return false;
    cJSON_DeleteItemFromObjectCaseSensitive(*results, "runs");
    return true;
}

static bool write_runs(tn_study *study, const char *path, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    tn_text_table table = tn_results_runs_table(study->arena, study);
    tn_table_append_csv(&table, text);
    return tn_file_write(path, text->str, text->len, error);
}

/* Programs look for the results, so those come last. */
static GPtrArray *list_files(const char *folder, GError **error) {
    GPtrArray *names = tn_figures_list(folder, error);
    const char *const others[] = {RUNS_FILE, TN_REPORT_FILE, TN_RESULTS_FILE};
    for (size_t i = 0; names && i < G_N_ELEMENTS(others); i++)
        g_ptr_array_add(names, g_strdup(others[i]));
    return names;
}

bool tn_study_folder_write(const char *folder, const tn_run_store *store, tn_study *study,
                           const cJSON *results, size_t n_threads, GError **error) {
    tn_stage *stage = tn_run_store_stage(store);
    const char *staged = tn_stage_begin(stage, error);
    if (!staged ||
        !tn_stored_write(tn_arena_printf(study->arena, "%s/" TN_RESULTS_FILE, staged), results,
                         error) ||
        !write_runs(study, tn_arena_printf(study->arena, "%s/%s", staged, RUNS_FILE), error) ||
        !tn_report_write(study, staged, n_threads, error))
        return false;
    g_autoptr(GPtrArray) old = list_files(folder, error);
    g_autoptr(GPtrArray) new = old ? list_files(staged, error) : NULL;
    return new &&tn_stage_publish(stage, old, new, error);
}
