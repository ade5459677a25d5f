#include "bench/study/study.h"

#include "bench/study/capacity.h"
#include "bench/study/runs.h"
#include "bench/study/workload.h"
#include "engine/lake/hdfs_layout.h"

#include <math.h>

enum { RUNS_A_THREAD = 4 };

static size_t count_arms(const tn_scenario *scenario) {
    size_t n_estimators = tn_scenario_has_sql(scenario) ? scenario->estimators.n : 0;
    return scenario->schedulers.n * MAX(1, n_estimators);
}

static bool check_can_measure(const tn_scenario *scenario, GError **error) {
    return !tn_scenario_has_sql(scenario) || scenario->lake ||
           tn_fail(error, TN_ERROR_INPUT, "%s: measuring SQL needs a \"lake\"", scenario->path);
}

static bool count_runs(tn_study *study, tn_study_load *load, const tn_scenario *scenario,
                       const tn_study_options *options, GError **error) {
    if (count_arms(scenario) != count_arms(study->points.items[0].scenario))
        return tn_fail(
            error, TN_ERROR_INPUT,
            "%s: sweep: every point needs as many schedulers and estimators as the first",
            study->path);
    bool measures = tn_runs_include(options, scenario, TN_RUN_MEASURED);
    if (measures && !check_can_measure(scenario, error))
        return false;
    size_t n_runs = count_arms(scenario) * scenario->seeds.n *
                    (measures + tn_runs_include(options, scenario, TN_RUN_SIMULATED));
    study->progress.n_runs += n_runs;
    return tn_capacity_add_point(load, scenario, n_runs, options, error);
}

static bool add_point(tn_study *study, tn_study_load *load, const tn_sweep_point *sweep,
                      const tn_study_options *options, GError **error) {
    g_autoptr(cJSON) json = tn_sweep_apply(study->scenario, sweep, study->path, error);
    tn_scenario *scenario =
        json ? tn_scenario_from_json(json, study->path, tn_hdfs_layout_fetch, error) : NULL;
    if (!scenario)
        return false;
    TN_PUSH(study->arena, &study->points, (tn_point){.sweep = *sweep, .scenario = scenario});
    return tn_experiment_check(scenario, &options->experiment, error) &&
           count_runs(study, load, scenario, options, error);
}

static bool evaluate_point(tn_study *study, tn_point *point, const tn_experiment *experiment,
                           const tn_study_options *options, GError **error) {
    if (!tn_workload_evaluate(study->arena, experiment, &options->experiment, &point->evaluation,
                              error))
        return tn_sweep_blame(&point->sweep, error);
    TN_PUSH_ALL(study->arena, &study->warnings, point->evaluation.warnings);
    return true;
}

/* Each open point holds its plans and synopses, so a wave is only as long as the threads need. */
static size_t count_wave(const tn_study *study, size_t first, const tn_study_options *options) {
    size_t wanted = RUNS_A_THREAD * options->experiment.n_threads * MAX(1, options->n_shards);
    size_t n_points = 0;
    for (size_t n_runs = 0; first + n_points < study->points.n && n_runs < wanted; n_points++) {
        const tn_scenario *scenario = study->points.items[first + n_points].scenario;
        n_runs += count_arms(scenario) * scenario->seeds.n;
    }
    return options->simulates ? MIN(n_points, options->experiment.n_threads) : 1;
}

static bool run_wave(tn_study *study, tn_point *points, size_t n_points,
                     const tn_study_options *options, GError **error) {
    g_autoptr(GPtrArray) opened =
        g_ptr_array_new_with_free_func((GDestroyNotify)tn_experiment_free);
    tn_experiment **experiments = TN_NEW_ARRAY(study->arena, tn_experiment *, n_points);
    for (size_t i = 0; i < n_points; i++) {
        experiments[i] = tn_experiment_open(points[i].scenario, &options->experiment, error);
        if (!experiments[i])
            return tn_sweep_blame(&points[i].sweep, error);
        g_ptr_array_add(opened, experiments[i]);
    }
    if (!tn_runs_make(study, points, experiments, n_points, options, error))
        return false;
    for (size_t i = 0; i < n_points && options->store && options->n_shards == 0; i++) {
        if (!evaluate_point(study, &points[i], experiments[i], options, error))
            return false;
    }
    return true;
}

static bool read_target(tn_study *study, GError **error) {
    static const char *const keys[] = {[TN_METRIC_MAKESPAN] = "makespan",
                                       [TN_METRIC_MEAN_LATENCY] = "mean",
                                       [TN_METRIC_P50_LATENCY] = "p50",
                                       [TN_METRIC_P95_LATENCY] = "p95",
                                       [TN_METRIC_P99_LATENCY] = "p99",
                                       [TN_METRIC_MAX_LATENCY] = "max",
                                       NULL};
    tn_json_reader reader = {.root = study->scenario, .name = study->path};
    const cJSON *target =
        cJSON_IsObject(study->scenario) ? tn_json_object(&reader, study->scenario, "target") : NULL;
    tn_json_check_keys(&reader, target, keys);
    if (target && (cJSON_GetArraySize(target) != 1 || cJSON_IsNull(target->child)))
        tn_json_fail_expected(&reader, target, "one time, such as {\"p95\": \"2 s\"}");
    study->target.seconds = NAN;
    for (tn_metric metric = 0; keys[metric]; metric++) {
        double seconds = tn_json_quantity(&reader, target, keys[metric], TN_UNIT_SECONDS, NAN);
        if (!isnan(seconds))
            study->target = (tn_target){metric, seconds};
    }
    return tn_json_finish(&reader, error);
}

tn_study *tn_study_run(const cJSON *scenario, const char *path, const tn_study_options *options,
                       GError **error) {
    g_autoptr(tn_study) study = g_new0(tn_study, 1);
    study->arena = tn_arena_new();
    study->path = tn_arena_strdup(study->arena, path);
    study->scenario = cJSON_Duplicate(scenario, true);
    study->inputs = cJSON_CreateObject();
    study->made = g_hash_table_new(g_str_hash, g_str_equal);
    tn_sweep_point_list sweep;
    if (!read_target(study, error) ||
        !tn_sweep_points(study->arena, study->scenario, path, &sweep, error) ||
        !tn_capacity_check_sweep(study, sweep, error))
        return NULL;
    tn_study_load load = {0};
    for (size_t i = 0; i < sweep.n; i++) {
        if (!add_point(study, &load, &sweep.items[i], options, error)) {
            tn_sweep_blame(&sweep.items[i], error);
            return NULL;
        }
    }
    if (options->store && !tn_stage_mark(tn_run_store_stage(options->store), error))
        return NULL;
    if (options->n_shards > 0)
        study->progress.n_runs =
            (study->progress.n_runs + options->n_shards - 1 - options->shard) / options->n_shards;
    for (size_t first = 0, n_points = 0; first < study->points.n; first += n_points) {
        n_points = count_wave(study, first, options);
        if (!run_wave(study, &study->points.items[first], n_points, options, error))
            return NULL;
    }
    return g_steal_pointer(&study);
}

const char *tn_study_arm_label(const tn_study *study, size_t arm) {
    const char *label = study->points.items[0].arms.items[arm].label;
    for (size_t i = 1; i < study->points.n; i++) {
        if (strcmp(study->points.items[i].arms.items[arm].label, label) != 0)
            return tn_arena_printf(study->arena, "policy %zu", arm + 1);
    }
    return label;
}

const char *tn_point_arm_title(const tn_point *point) {
    return point->estimators.n <= 1             ? "scheduler"
           : point->scenario->schedulers.n == 1 ? "estimator"
                                                : "scheduler / estimator";
}

tn_study_record_list tn_study_records(const tn_study *study, tn_arena *arena) {
    tn_study_record_list records = {0};
    for (size_t i = 0; i < study->points.n; i++) {
        const tn_point *point = &study->points.items[i];
        for (size_t source = 0; source < TN_N_RUN_SOURCES; source++) {
            for (size_t arm = 0; arm < point->arms.n; arm++) {
                tn_record *const *runs = point->arms.items[arm].runs[source];
                for (size_t seed = 0; runs && seed < point->scenario->seeds.n; seed++) {
                    if (runs[seed])
                        TN_PUSH(arena, &records, (tn_study_record){point, runs[seed]});
                }
            }
        }
    }
    return records;
}

void tn_study_free(tn_study *study) {
    if (!study)
        return;
    tn_study_record_list records = tn_study_records(study, study->arena);
    for (size_t i = 0; i < records.n; i++)
        tn_record_free(records.items[i].record);
    for (size_t i = 0; i < study->points.n; i++) {
        cJSON_Delete(study->points.items[i].plans);
        tn_scenario_free(study->points.items[i].scenario);
    }
    g_hash_table_unref(study->made);
    cJSON_Delete(study->inputs);
    cJSON_Delete(study->scenario);
    tn_arena_free(study->arena);
    g_free(study);
}
