#include "bench/study/experiment.h"

#include "bench/study/workload.h"

#include <errno.h>
#include <unistd.h>

static bool choose_policies(tn_experiment *experiment, const tn_experiment_options *options,
                            GError **error) {
    const tn_scenario *scenario = experiment->scenario;
    for (size_t i = 0; i < scenario->schedulers.n; i++) {
        const tn_policy *policy =
            tn_schedulers_choose(options->registries->schedulers, experiment->arena,
                                 scenario->schedulers.items[i], options->schedulers_folder, error);
        if (!policy) {
            if (options->schedulers_folder)
                g_prefix_error(error, "%s: schedulers[%zu]: ", scenario->path, i);
            return false;
        }
        TN_PUSH(experiment->arena, &experiment->policies, policy);
    }
    return true;
}

static tn_experiment *new_experiment(const tn_scenario *scenario,
                                     const tn_experiment_options *options, GError **error) {
    g_autoptr(tn_experiment) experiment = g_new(tn_experiment, 1);
    *experiment = (tn_experiment){
        .arena = tn_arena_new(),
        .scenario = scenario,
        .owned_estimators = g_ptr_array_new_with_free_func((GDestroyNotify)tn_estimator_free),
        .owned_plans = g_ptr_array_new_with_free_func((GDestroyNotify)tn_plan_free),
        .owned_outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)tn_outcome_free),
    };
    return choose_policies(experiment, options, error) ? g_steal_pointer(&experiment) : NULL;
}

bool tn_experiment_check(const tn_scenario *scenario, const tn_experiment_options *options,
                         GError **error) {
    g_autoptr(tn_experiment) experiment = new_experiment(scenario, options, error);
    tn_optimizer_options planning;
    return experiment && tn_workload_planning(scenario, &planning, error);
}

/* The first fault of a newcomer who runs an example. */
static bool check_lake_exists(const tn_scenario *scenario, GError **error) {
    const char *lake = scenario->lake;
    if (!lake || strstr(lake, "://") || access(lake, F_OK) == 0 || errno != ENOENT)
        return true;
    return tn_fail(error, TN_ERROR_IO,
                   "%s: lake: %s: %s; tarn generate -o DIR writes the sample lake, and --set "
                   "lake=DIR names another",
                   scenario->path, lake, g_strerror(ENOENT));
}

static bool open_session(tn_experiment *experiment, size_t n_threads, GError **error) {
    const tn_scenario *scenario = experiment->scenario;
    if (!check_lake_exists(scenario, error))
        return false;
    tn_session_sources sources = {
        .lake = scenario->lake,
        .stats = scenario->stats,
        .schema = scenario->schema,
        .dump = scenario->dump,
        .analyze = {.when = TN_ANALYZE_MISSING, .n_threads = n_threads, .seed = 1},
    };
    experiment->session = tn_session_open(&sources, error);
    if (!experiment->session)
        g_prefix_error(error, "%s: ", scenario->path);
    return experiment->session;
}

tn_experiment *tn_experiment_open(const tn_scenario *scenario, const tn_experiment_options *options,
                                  GError **error) {
    g_autoptr(tn_experiment) experiment = new_experiment(scenario, options, error);
    if (!experiment)
        return NULL;
    if (!tn_scenario_has_sql(scenario))
        TN_PUSH(experiment->arena, &experiment->variants, (tn_variant){0});
    else if (!open_session(experiment, options->n_threads, error) ||
             !tn_workload_plan(experiment, options, error))
        return NULL;
    return g_steal_pointer(&experiment);
}

void tn_experiment_free(tn_experiment *experiment) {
    if (!experiment)
        return;
    g_ptr_array_unref(experiment->owned_outcomes);
    g_ptr_array_unref(experiment->owned_plans);
    g_ptr_array_unref(experiment->owned_estimators);
    tn_session_free(experiment->session);
    tn_arena_free(experiment->arena);
    g_free(experiment);
}
