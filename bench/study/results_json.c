#include "base/version.h"
#include "bench/study/chain.h"
#include "bench/study/prices.h"
#include "bench/study/results.h"

#include <math.h>
#include <sys/utsname.h>

static void add_sweep(cJSON *object, const tn_point *point) {
    if (point->sweep.settings.n == 0)
        return;
    cJSON *sweep = cJSON_AddObjectToObject(object, "sweep");
    for (size_t i = 0; i < point->sweep.settings.n; i++) {
        const tn_setting *setting = &point->sweep.settings.items[i];
        cJSON_AddItemToObject(sweep, setting->key,
                              setting->is_case ? cJSON_CreateString(setting->text)
                                               : cJSON_Duplicate(setting->value, true));
    }
}

cJSON *tn_results_runs_json(const tn_study *study, bool with_ranges) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_study_record_list records = tn_study_records(study, arena);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "version", TN_RESULTS_VERSION);
    cJSON *runs = cJSON_AddArrayToObject(json, "runs");
    for (size_t i = 0; i < records.n; i++) {
        cJSON *run = tn_record_to_json(records.items[i].record, with_ranges);
        add_sweep(run, records.items[i].point);
        cJSON_AddItemToArray(runs, run);
    }
    return json;
}

static void add_processor(cJSON *machine) {
    g_autofree char *text = NULL;
    g_autoptr(GRegex) line = g_regex_new("^model name\\s*: (.*)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) ||
        !g_regex_match(line, text, 0, &match))
        return;
    g_autofree char *name = g_match_info_fetch(match, 1);
    cJSON_AddStringToObject(machine, "processor", name);
}

static void add_machine(cJSON *json) {
    struct utsname system = {0};
    uname(&system);
    cJSON *machine = cJSON_AddObjectToObject(json, "machine");
    cJSON_AddStringToObject(machine, "system", system.sysname);
    cJSON_AddStringToObject(machine, "release", system.release);
    cJSON_AddStringToObject(machine, "architecture", system.machine);
    cJSON_AddNumberToObject(machine, "processors", g_get_num_processors());
    add_processor(machine);
}

static void add_score(cJSON *json, const char *key, const tn_score *score) {
    cJSON *object = cJSON_AddObjectToObject(json, key);
    const char *const keys[] = {"count", "p50", "p90", "p95", "p99", "max", "mean"};
    const double values[] = {(double)score->n, score->p50, score->p90, score->p95,
                             score->p99,       score->max, score->mean};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        cJSON_AddNumberToObject(object, keys[i], values[i]);
}

static void add_chain(cJSON *json, const tn_point *point, const tn_estimator_chain *chain) {
    cJSON_AddStringToObject(json, "name",
                            point->arms.items[chain->arm].runs[TN_RUN_SIMULATED][0]->estimator);
    cJSON_AddStringToObject(json, "label", chain->label);
    add_sweep(json, point);
    add_score(json, "q_error", &chain->scores.subplans);
    add_score(json, "p_error", &chain->scores.p_error);
    cJSON *queries = cJSON_AddArrayToObject(json, "queries");
    for (size_t i = 0; i < chain->queries.n; i++) {
        const tn_query_chain *query = &chain->queries.items[i];
        cJSON *object = tn_json_push_object(queries);
        cJSON_AddStringToObject(object, "name", query->name);
        cJSON_AddNumberToObject(object, "max_q_error", query->most_q_error);
        cJSON_AddNumberToObject(object, "p_error", query->p_error);
        cJSON_AddStringToObject(object, "joins", query->joins);
    }
}

static void add_summary_row(cJSON *rows, const tn_point *point, size_t arm, tn_run_source source,
                            tn_metric metric) {
    tn_sample sample = tn_sample_of(point, arm, source),
              first = tn_point_baseline(point, arm, source);
    if (sample.n == 0)
        return;
    cJSON *row = tn_json_push_object(rows);
    add_sweep(row, point);
    cJSON_AddStringToObject(row, "source", tn_run_source_name(source));
    cJSON_AddStringToObject(row, "scheduler", sample.records[0]->scheduler);
    cJSON_AddStringToObject(row, "estimator", sample.records[0]->estimator);
    size_t n_unfinished = tn_sample_count_unfinished(sample);
    const tn_mean unknown = {NAN, NAN};
    tn_mean time = n_unfinished ? unknown : tn_sample_mean(sample, metric);
    tn_mean change = n_unfinished || tn_sample_count_unfinished(first)
                         ? unknown
                         : tn_sample_difference(sample, first, metric);
    cJSON_AddNumberToObject(row, "unfinished", (double)n_unfinished);
    cJSON_AddNumberToObject(row, "mean", time.mean);
    cJSON_AddNumberToObject(row, "margin", time.margin);
    cJSON_AddNumberToObject(row, "change", change.mean);
    cJSON_AddNumberToObject(row, "change_margin", change.margin);
}

static void add_summary(cJSON *json, const tn_study *study) {
    tn_metric metric = tn_study_metric(study);
    cJSON_AddStringToObject(json, "metric", tn_metric_name(metric));
    cJSON *rows = cJSON_AddArrayToObject(json, "summary");
    for (size_t i = 0; i < study->points.n; i++) {
        for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
            for (size_t arm = 0; arm < study->points.items[i].arms.n; arm++)
                add_summary_row(rows, &study->points.items[i], arm, source, metric);
        }
    }
}

static void add_conclusions(cJSON *json, const tn_study *study) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    cJSON *estimators = cJSON_AddArrayToObject(json, "estimators");
    for (size_t i = 0; i < study->points.n; i++) {
        tn_estimator_chain_list chains = tn_chains_of(arena, &study->points.items[i]);
        for (size_t j = 0; j < chains.n; j++)
            add_chain(tn_json_push_object(estimators), &study->points.items[i], &chains.items[j]);
    }
    const tn_offer *offer = tn_offers_first(tn_offers_of(arena, study), TN_VERDICT_MET);
    if (!offer || offer->price == 0)
        return;
    cJSON *cheapest = cJSON_AddObjectToObject(json, "cheapest");
    add_sweep(cheapest, offer->point);
    cJSON_AddStringToObject(cheapest, "policy", offer->point->arms.items[offer->arm].label);
    cJSON_AddNumberToObject(cheapest, "price", offer->price);
    cJSON_AddNumberToObject(cheapest, "time", offer->time.mean);
}

cJSON *tn_results_json(const tn_study *study, bool with_ranges) {
    cJSON *json = tn_results_runs_json(study, with_ranges);
    cJSON_AddStringToObject(json, "tarn_version", TN_VERSION);
    add_machine(json);
    cJSON_AddItemToObject(json, "inputs", cJSON_Duplicate(study->inputs, true));
    cJSON_AddItemToObject(json, "scenario", cJSON_Duplicate(study->scenario, true));
    add_summary(json, study);
    add_conclusions(json, study);
    cJSON *plans = cJSON_AddArrayToObject(json, "plans");
    for (size_t i = 0; i < study->points.n; i++) {
        const tn_point *point = &study->points.items[i];
        const cJSON *plan;
        cJSON_ArrayForEach (plan, point->plans) {
            cJSON *copy = cJSON_Duplicate(plan, true);
            add_sweep(copy, point);
            cJSON_AddItemToArray(plans, copy);
        }
    }
    return json;
}
