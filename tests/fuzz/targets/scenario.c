/* Loads a scenario's points, and simulates the whole study if it is small. Nothing is measured. */
#include "bench/study/results.h"
#include "tests/fuzz/targets/readers.h"

#include <math.h>

enum { MOST_POINTS = 4, MOST_HOSTS = 32, MOST_RUNS = 8, MOST_QUERIES = 50, MOST_RANGES = 400 };
enum { LEAST_RANGE_BYTES = 1024 };

static double count_ranges(const tn_scenario *scenario, const tn_workload *entry) {
    const tn_scenario_layout *layout = &scenario->layout;
    double range_bytes =
        (double)(layout->split_bytes ? MIN(layout->split_bytes, layout->block_bytes)
                                     : layout->block_bytes);
    double file_bytes = entry->kind == TN_WORKLOAD_BLOCKS ? (double)layout->block_bytes
                                                          : (double)entry->file_sizes.median_bytes;
    double n =
        (double)entry->n_files * (1 + file_bytes / range_bytes) * exp(3 * entry->file_sizes.sigma);
    for (size_t i = 0; i < entry->rows.n; i++)
        n += 1 + (double)entry->rows.items[i].bytes / range_bytes;
    for (size_t i = 0; layout->imported && i < layout->imported->files.n; i++)
        n += (double)layout->imported->files.items[i].bytes / range_bytes;
    return range_bytes < LEAST_RANGE_BYTES ? INFINITY : 1 + n + (double)entry->ranges.n;
}

static bool is_within(const char *folder, const char *path) {
    return !path || (g_str_has_prefix(path, folder) && !strstr(path, ".."));
}

static bool is_small(const tn_scenario *scenario, const char *folder) {
    double n_queries = scenario->rules.arrivals.count, n_ranges = 0;
    for (size_t i = 0; i < scenario->workload.n; i++) {
        const tn_workload *entry = &scenario->workload.items[i];
        n_queries += entry->repeat;
        n_ranges = MAX(n_ranges, count_ranges(scenario, entry));
        if (entry->kind == TN_WORKLOAD_SQL && !is_within(folder, entry->path))
            return false;
    }
    return is_within(folder, scenario->lake) && scenario->cluster->n_hosts <= MOST_HOSTS &&
           scenario->seeds.n * scenario->schedulers.n <= MOST_RUNS && n_queries <= MOST_QUERIES &&
           n_queries * n_ranges <= MOST_RANGES;
}

static bool simulate(const cJSON *json, const char *folder, const char *path, GError **error) {
    g_autoptr(tn_registries) registries = tn_registries_new((tn_name_list){0}, error);
    tn_study_options options = {.experiment = {registries, folder, folder, .n_threads = 1},
                                .simulates = true,
                                .measures = TN_MEASURE_NEVER,
                                .keeps_ranges = true};
    g_autoptr(tn_study) study = tn_study_run(json, path, &options, error);
    if (!study)
        return false;
    cJSON_Delete(tn_results_runs_json(study, true));
    tn_results_summary_table(study->arena, study);
    tn_results_prices_table(study->arena, study);
    return true;
}

bool tn_fuzz_scenario(const char *folder, const char *path, GError **error) {
    tn_fuzz_put_table(folder);
    tn_fuzz_put(folder, "join.sql", tn_fuzz_join);
    g_autoptr(cJSON) json = tn_scenario_read_json(path, error);
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_sweep_point_list points;
    if (!json || !tn_sweep_points(arena, json, path, &points, error))
        return false;
    bool can_run = points.n <= MOST_POINTS;
    for (size_t i = 0; i < MIN(points.n, MOST_POINTS); i++) {
        g_autoptr(cJSON) point = tn_sweep_apply(json, &points.items[i], path, error);
        g_autoptr(tn_scenario) scenario =
            point ? tn_scenario_from_json(point, path, NULL, error) : NULL;
        if (!scenario)
            return false;
        can_run = can_run && is_small(scenario, folder);
    }
    return !can_run || simulate(json, folder, path, error);
}
