/* bench/study/study.h: runs every combination of a scenario's sweep, estimators, schedulers and
 * seeds, and holds the records. */
#pragma once
#include "bench/estimate/evaluation.h"
#include "bench/study/experiment.h"
#include "bench/study/metric.h"
#include "bench/study/store.h"
#include "bench/study/sweep.h"

enum { TN_N_RUN_SOURCES = TN_RUN_MEASURED + 1, TN_STUDY_MAX_DRAWN_RANGES = 5000 };

typedef struct {
    size_t n_done, n_runs;
    size_t n_resumed; /* of those done, the ones that an earlier study had stored */
} tn_study_progress;

typedef struct {
    tn_experiment_options experiment;
    bool simulates;
    enum { TN_MEASURE_NEVER, TN_MEASURE_IF_POSSIBLE, TN_MEASURE_ALWAYS } measures;
    bool keeps_ranges;
    /* May be NULL. With one, the study also gathers what a report needs. */
    const tn_run_store *store;
    size_t shard, n_shards; /* with n_shards above 0: simulates only this share, from 0 */
    /* Called after each run, by one thread at a time. May be NULL. */
    void (*on_progress)(void *context, tn_study_progress progress);
    void *context;
} tn_study_options;

/* One scheduler with one estimator. */
typedef struct {
    const char *label;
    /* By source, one record for each seed; NULL for a source that was not run. */
    tn_record **runs[TN_N_RUN_SOURCES];
} tn_arm;

typedef struct {
    tn_sweep_point sweep;
    tn_scenario *scenario;
    /* By estimator, then scheduler. The first is the baseline. Every point has as many. */
    TN_LIST(tn_arm) arms;
    tn_name_list estimators; /* their labels; none without SQL */
    /* For a report: by estimator, then query, as tn_profiles_explain gives them. */
    cJSON *plans;
    /* For a report, if the scenario has data and lists estimators; otherwise it has none. */
    tn_evaluation evaluation;
} tn_point;

/* A time that a configuration must not exceed. */
typedef struct {
    tn_metric metric;
    double seconds; /* NAN if the scenario sets no target */
} tn_target;

typedef struct {
    tn_arena *arena;
    const char *path;
    cJSON *scenario;
    cJSON *inputs; /* with a store: a digest of each file and table that the runs depend on */
    tn_target target;
    TN_LIST(tn_point) points;
    tn_study_progress progress;
    GHashTable *made; /* digests of the runs stored so far, which an equal point finds again */
    size_t n_dealt;   /* runs dealt out to shards so far */
    tn_name_list warnings;
} tn_study;

/* Copies the scenario, which `path` names and anchors. Checks all points before it runs any.
 * Simulations run in parallel, and measured runs one at a time with nothing beside them. */
tn_study *tn_study_run(const cJSON *scenario, const char *path, const tn_study_options *options,
                       GError **error);
void tn_study_free(tn_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_study, tn_study_free)

/* The arm's label if it is the same at all points, and otherwise its number. */
const char *tn_study_arm_label(const tn_study *study, size_t arm);

/* What the arms' labels name, such as "scheduler". */
const char *tn_point_arm_title(const tn_point *point);

typedef struct {
    const tn_point *point;
    tn_record *record;
} tn_study_record;
typedef TN_LIST(tn_study_record) tn_study_record_list;

/* By point, source, estimator, scheduler and seed. */
tn_study_record_list tn_study_records(const tn_study *study, tn_arena *arena);
