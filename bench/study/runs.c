#include "bench/study/runs.h"

#include "base/parallel.h"
#include "bench/study/digest.h"
#include "bench/study/profiles.h"
#include "bench/study/rehearsal.h"
#include "engine/ranks/fleet.h"
#include "sim/simulate.h"

typedef struct {
    tn_variant *variant;
    const tn_policy *policy;
    uint64_t seed;
    tn_run_source source;
    bool is_first_seed;
    const char *digest; /* NULL without a store */
    tn_record **record;
} planned_run;

typedef struct {
    tn_study *study;
    tn_point *point;
    tn_experiment *experiment;
    const tn_study_options *options;
    tn_name_list digests; /* by arm; each is NULL without a store */
    TN_LIST(planned_run) runs;
    GMutex *progress_lock;
    tn_fleet *fleet; /* from the first run that needs ranks, until the point is measured */
} runner;

bool tn_runs_include(const tn_study_options *options, const tn_scenario *scenario,
                     tn_run_source source) {
    if (source == TN_RUN_SIMULATED)
        return options->simulates;
    if (options->measures != TN_MEASURE_IF_POSSIBLE)
        return options->measures == TN_MEASURE_ALWAYS;
    return tn_scenario_has_sql(scenario) ? scenario->lake != NULL : scenario->names_backend;
}

static tn_record *measure(runner *r, const tn_job *job, tn_run_options run, GError **error) {
    const tn_scenario *scenario = r->experiment->scenario;
    if (!tn_rehearse(job, run.policy, scenario->backend,
                     r->options->experiment.registries->schedulers, error))
        return NULL;
    tn_fleet_setup ranks = {scenario->backend, scenario->hostfile, job->cluster, job->rules};
    if (scenario->backend != TN_BACKEND_LOCAL && !r->fleet &&
        !(r->fleet = tn_fleet_start(&ranks, error)))
        return NULL;
    tn_engine_options options = {.run = run,
                                 .fleet = r->fleet,
                                 .is_paced = true,
                                 .memory_bytes = r->options->experiment.memory_bytes};
    g_autoptr(tn_outcome) outcome = tn_engine_run(job, &options, error);
    if (!outcome)
        return NULL;
    /* Such a failure is this machine's. As a result it would be stored, and held against a policy.
     */
    for (size_t i = 0; i < outcome->n_queries; i++) {
        if (g_error_matches(outcome->queries[i].error, TN_ERROR, TN_ERROR_IO))
            return tn_fail_null(error, TN_ERROR_IO, "query %s: %s",
                                outcome->record->queries.items[i].name,
                                outcome->queries[i].error->message);
    }
    tn_sim_add_lower_bound(outcome->record, job, NULL);
    return g_steal_pointer(&outcome->record);
}

static tn_record *make_record(runner *r, const planned_run *run, GError **error) {
    g_autoptr(tn_job) job = tn_job_new(r->experiment->scenario, run->seed,
                                       run->variant->queries.items, run->variant->queries.n, error);
    if (!job)
        return NULL;
    bool is_drawn = r->options->store && run->is_first_seed &&
                    tn_job_count_ranges(job) <= TN_STUDY_MAX_DRAWN_RANGES;
    tn_run_options options = {.policy = run->policy,
                              .estimator = run->variant->estimator,
                              .keeps_ranges = r->options->keeps_ranges || is_drawn};
    tn_record *record = run->source == TN_RUN_SIMULATED ? tn_simulate(job, &options, NULL, error)
                                                        : measure(r, job, options, error);
    if (!record)
        g_prefix_error(error, "%s: ", r->experiment->scenario->path);
    return record;
}

static void count_done(runner *r, const planned_run *run, bool was_found) {
    g_mutex_lock(r->progress_lock);
    r->study->progress.n_done++;
    if (was_found)
        r->study->progress.n_resumed += !g_hash_table_contains(r->study->made, run->digest);
    else if (run->digest)
        g_hash_table_add(r->study->made, (char *)run->digest);
    if (r->options->on_progress)
        r->options->on_progress(r->options->context, r->study->progress);
    g_mutex_unlock(r->progress_lock);
}

static bool resume_run(void *context, size_t task, G_GNUC_UNUSED size_t thread, GError **error) {
    runner *r = context;
    const planned_run *run = &r->runs.items[task];
    if (!tn_run_store_load(r->options->store, run->digest, run->record, error))
        return false;
    if (*run->record)
        count_done(r, run, true);
    return true;
}

static bool do_run(void *context, size_t task, G_GNUC_UNUSED size_t thread, GError **error) {
    runner *r = context;
    const planned_run *run = &r->runs.items[task];
    const tn_run_store *store = r->options->store;
    if (*run->record)
        return true;
    *run->record = make_record(r, run, error);
    if (!*run->record || (store && !tn_run_store_save(store, run->digest, *run->record, error)))
        return false;
    count_done(r, run, false);
    return true;
}

static void warn(const runner *r, const char *warning) {
    TN_PUSH(r->study->arena, &r->study->warnings, tn_arena_strdup(r->study->arena, warning));
}

/* Explaining runs each query twice, so the result is stored like a run. */
static bool add_plans(const runner *r, tn_variant *variant, const char *digest, GError **error) {
    const tn_run_store *store = r->options->store;
    g_autoptr(cJSON) json = NULL;
    if (!tn_run_store_load_json(store, digest, &json, error))
        return false;
    if (!json) {
        json = tn_profiles_explain(r->experiment, variant, &r->options->experiment, error);
        if (!json || !tn_run_store_save_json(store, digest, json, error))
            return false;
    }
    const cJSON *item;
    cJSON_ArrayForEach (item, tn_json_get(json, "plans"))
        cJSON_AddItemToArray(r->point->plans, cJSON_Duplicate(item, true));
    cJSON_ArrayForEach (item, tn_json_get(json, "warnings"))
        warn(r, cJSON_IsString(item) ? item->valuestring : "");
    return true;
}

static bool add_arms(runner *r, tn_variant *variant, GError **error) {
    tn_point *point = r->point;
    tn_arena *arena = r->study->arena;
    const tn_experiment *experiment = r->experiment;
    const char *digest = NULL, *estimator = NULL;
    if (r->options->store &&
        !(digest = tn_digest_variant(arena, experiment, variant, &r->options->experiment,
                                     r->study->inputs, error)))
        return false;
    if (variant->label) {
        estimator = tn_arena_strdup(arena, tn_sweep_unswept(arena, &point->sweep, variant->label));
        TN_PUSH(arena, &point->estimators, estimator);
    }
    for (size_t i = 0; i < experiment->policies.n; i++) {
        const char *label =
            tn_sweep_unswept(arena, &point->sweep, point->scenario->schedulers.items[i]);
        if (experiment->variants.n > 1)
            label = experiment->policies.n == 1
                        ? estimator
                        : tn_arena_printf(arena, "%s / %s", label, estimator);
        TN_PUSH(arena, &point->arms, (tn_arm){.label = label});
        const char *of_arm = NULL;
        if (digest && !(of_arm = tn_digest_policy(arena, digest, experiment->policies.items[i],
                                                  r->study->inputs, error)))
            return false;
        TN_PUSH(arena, &r->digests, of_arm);
    }
    return !digest || !estimator || r->options->n_shards > 0 ||
           add_plans(r, variant, digest, error);
}

/* Seed by seed, so that a drift in the machine's speed touches all measured arms alike. */
static void plan_runs(runner *r, tn_run_source source) {
    tn_point *point = r->point;
    tn_arena *arena = r->study->arena;
    const tn_study_options *options = r->options;
    size_t n_policies = r->experiment->policies.n, n_seeds = point->scenario->seeds.n;
    for (size_t arm = 0; arm < point->arms.n; arm++)
        point->arms.items[arm].runs[source] = TN_NEW_ARRAY(arena, tn_record *, n_seeds);
    g_assert(r->digests.n == point->arms.n);
    for (size_t seed = 0; seed < n_seeds; seed++) {
        for (size_t arm = 0; arm < point->arms.n; arm++) {
            if (options->n_shards && r->study->n_dealt++ % options->n_shards != options->shard)
                continue;
            planned_run run = {.variant = &r->experiment->variants.items[arm / n_policies],
                               .policy = r->experiment->policies.items[arm % n_policies],
                               .seed = point->scenario->seeds.items[seed],
                               .source = source,
                               .is_first_seed = seed == 0,
                               .record = &point->arms.items[arm].runs[source][seed]};
            if (options->store)
                run.digest = tn_digest_run(arena, r->digests.items[arm], run.seed, source,
                                           options->keeps_ranges);
            TN_PUSH(arena, &r->runs, run);
        }
    }
}

/* A scenario that names no backend may use what the default one cannot give, such as caches. The
 * engine then refuses every run, and the study goes on with a warning. */
static bool go_on_unmeasured(runner *r, const GError *refusal) {
    tn_point *point = r->point;
    if (r->options->measures != TN_MEASURE_IF_POSSIBLE || point->scenario->names_backend ||
        !g_error_matches(refusal, TN_ERROR, TN_ERROR_UNSUPPORTED) || *r->runs.items[0].record)
        return false;
    for (size_t arm = 0; arm < point->arms.n; arm++)
        point->arms.items[arm].runs[TN_RUN_MEASURED] = NULL;
    r->study->progress.n_runs -= r->runs.n;
    warn(r, tn_arena_printf(r->experiment->arena, "nothing was measured: %s", refusal->message));
    return true;
}

/* Only the variants that have a run to make. */
static bool profile_variants(const runner *r, GError **error) {
    for (size_t i = 0; i < r->runs.n; i++) {
        const planned_run *run = &r->runs.items[i];
        if (!*run->record &&
            !tn_profiles_collect(r->experiment, run->variant, &r->options->experiment, error))
            return false;
    }
    return true;
}

/* Leaves in r->runs all from that source, with the records that the store has. */
static bool prepare_runs(runner *r, tn_run_source source, GError **error) {
    r->runs.n = 0;
    if (!tn_runs_include(r->options, r->point->scenario, source))
        return true;
    plan_runs(r, source);
    return (!r->options->store ||
            tn_parallel_for(r->runs.n, r->options->experiment.n_threads, resume_run, r, error)) &&
           profile_variants(r, error);
}

static bool prepare_point(runner *r, GError **error) {
    r->point->plans = cJSON_CreateArray();
    for (size_t i = 0; i < r->experiment->variants.n; i++) {
        if (!add_arms(r, &r->experiment->variants.items[i], error))
            return false;
    }
    return prepare_runs(r, TN_RUN_SIMULATED, error);
}

/* Tasks are numbered through the runners' runs. */
static bool simulate_run(void *context, size_t task, size_t thread, GError **error) {
    runner *r = context;
    for (; task >= r->runs.n; r++)
        task -= r->runs.n;
    return do_run(r, task, thread, error) || tn_sweep_blame(&r->point->sweep, error);
}

static bool measure_point(runner *r, GError **error) {
    if (!prepare_runs(r, TN_RUN_MEASURED, error))
        return false;
    g_autoptr(GError) fault = NULL;
    if (!tn_parallel_for(r->runs.n, 1, do_run, r, &fault) && !go_on_unmeasured(r, fault)) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    for (size_t i = 0; i < r->experiment->variants.n; i++) {
        for (size_t j = 0; j < r->experiment->variants.items[i].warnings.n; j++)
            warn(r, r->experiment->variants.items[i].warnings.items[j]);
    }
    return true;
}

static bool run_points(runner *runners, size_t n_points, GError **error) {
    size_t n_simulations = 0;
    for (runner *r = runners; r < runners + n_points; r++) {
        if (!prepare_point(r, error))
            return tn_sweep_blame(&r->point->sweep, error);
        n_simulations += r->runs.n;
    }
    if (!tn_parallel_for(n_simulations, runners->options->experiment.n_threads, simulate_run,
                         runners, error))
        return false;
    for (runner *r = runners; r < runners + n_points; r++) {
        bool is_measured = measure_point(r, error);
        g_clear_pointer(&r->fleet, tn_fleet_free);
        if (!is_measured)
            return tn_sweep_blame(&r->point->sweep, error);
    }
    return true;
}

bool tn_runs_make(tn_study *study, tn_point *points, tn_experiment *const *experiments,
                  size_t n_points, const tn_study_options *options, GError **error) {
    GMutex progress_lock;
    runner *runners = TN_NEW_ARRAY(study->arena, runner, n_points);
    for (size_t i = 0; i < n_points; i++)
        runners[i] =
            (runner){study, &points[i], experiments[i], options, .progress_lock = &progress_lock};
    g_mutex_init(&progress_lock);
    bool ok = run_points(runners, n_points, error);
    g_mutex_clear(&progress_lock);
    return ok;
}
