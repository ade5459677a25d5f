#include "bench/study/capacity.h"

#include "base/memory_limit.h"
#include "model/job/size.h"

enum { MAX_RUNS = 1000 * 1000, MAX_HOSTS = 10 * 1000 * 1000 };
/* Most of a day for one core. */
static const double MAX_RANGES = 5e10;

static bool check_load(const tn_study_load *load, const char *path, GError **error) {
    if (load->n_runs > MAX_RUNS)
        return tn_fail(error, TN_ERROR_LIMIT, "%s: more than %d runs, which is the limit", path,
                       MAX_RUNS);
    if (load->n_hosts > MAX_HOSTS)
        return tn_fail(error, TN_ERROR_LIMIT,
                       "%s: sweep: the points add up to more than the limit of %d hosts", path,
                       MAX_HOSTS);
    if (load->n_ranges > MAX_RANGES)
        return tn_fail(error, TN_ERROR_LIMIT,
                       "%s: the runs add up to more than the limit of %g ranges; use fewer seeds, "
                       "points or policies, or tarn study --shard",
                       path, MAX_RANGES);
    if (tn_memory_check(load->memory_bytes, "holding every point and its runs", error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

/* A count that is wrong is taken as 1. */
static double count_of(const cJSON *value, double most) {
    double count = cJSON_IsArray(value) ? cJSON_GetArraySize(value) : cJSON_GetNumberValue(value);
    return count >= 1 && count <= most ? count : 1;
}

static double count_values(const cJSON *json) {
    double n = 1;
    for (const cJSON *child = json->child; child; child = child->next)
        n += count_values(child);
    return n;
}

static void add_outline(tn_study_load *load, const cJSON *json) {
    const cJSON *entry;
    cJSON_ArrayForEach (entry, tn_json_get(tn_json_get(json, "cluster"), "hosts"))
        load->n_hosts += count_of(tn_json_get(entry, "count"), TN_MAX_HOSTS);
    load->n_runs += count_of(tn_json_get(json, "seeds"), TN_MAX_SEEDS) *
                    count_of(tn_json_get(json, "schedulers"), MAX_RUNS);
}

bool tn_capacity_check_sweep(const tn_study *study, tn_sweep_point_list points, GError **error) {
    tn_study_load load = {0};
    for (size_t i = 0; points.n > 1 && i < points.n; i++) {
        g_autoptr(cJSON) json =
            tn_sweep_apply(study->scenario, &points.items[i], study->path, NULL);
        if (!json)
            return true;
        if (i == 0)
            load.memory_bytes = count_values(json) * sizeof(cJSON) * (double)points.n;
        add_outline(&load, json);
        if (!check_load(&load, study->path, error))
            return false;
    }
    return true;
}

bool tn_capacity_add_point(tn_study_load *load, const tn_scenario *scenario, size_t n_runs,
                           const tn_study_options *options, GError **error) {
    g_auto(tn_layout_index) imported = {.layout = scenario->layout.imported};
    tn_job_size size;
    if (!tn_size_check(scenario, &imported, NULL, 0, &size, error))
        return false;
    double n_own_runs = (double)n_runs / (double)MAX(options->n_shards, 1);
    double record_bytes = (double)scenario->cluster->n_workers * sizeof(tn_worker_record) +
                          size.n_queries * sizeof(tn_query_record) +
                          (options->keeps_ranges ? size.n_ranges * sizeof(tn_range_record) : 0);
    load->n_runs += (double)n_runs;
    load->n_hosts += scenario->cluster->n_hosts;
    load->n_ranges += n_own_runs * size.n_ranges;
    load->memory_bytes += (double)tn_arena_bytes(scenario->arena) + n_own_runs * record_bytes;
    return check_load(load, scenario->path, error);
}
