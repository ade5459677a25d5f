#include "bench/study/workload.h"

#include "bench/sql_files.h"

static const char DEFAULT_ESTIMATOR[] = "starrocks";
/* For each true count that the engine has to run. */
static const double COUNT_TIMEOUT_S = 60;

typedef struct {
    tn_statement statement;
    tn_planned_query query;
    tn_plan *plan;
    size_t variant;
} bound_query;

typedef struct {
    tn_experiment *experiment;
    TN_LIST(tn_estimator *) estimators; /* by variant */
    TN_LIST(bound_query) queries;
} planner;

bool tn_workload_planning(const tn_scenario *scenario, tn_optimizer_options *planning,
                          GError **error) {
    const char *distribution = scenario->join_distribution;
    *planning = (tn_optimizer_options){
        .n_workers = scenario->cluster->n_workers,
        .join_distribution = strcmp(distribution, "broadcast") == 0 ? TN_JOIN_BROADCAST
                             : strcmp(distribution, "shuffle") == 0 ? TN_JOIN_SHUFFLE
                                                                    : TN_JOIN_BY_COST,
    };
    if (scenario->costs_in_seconds)
        tn_optimizer_price_in_seconds(planning, scenario->costs, scenario->cluster);
    for (size_t i = 0; i < scenario->disable_rules.n; i++) {
        g_autoptr(GError) fault = NULL;
        if (!tn_rule_disable(&planning->disabled_rules, scenario->disable_rules.items[i], &fault))
            return tn_fail(error, TN_ERROR_INPUT, "%s: disable_rules[%zu]: %s", scenario->path, i,
                           fault->message);
    }
    return true;
}

static bool add_variants(planner *p, const tn_experiment_options *options, GError **error) {
    tn_experiment *experiment = p->experiment;
    tn_scenario_texts spellings = experiment->scenario->estimators;
    if (spellings.n == 0)
        TN_PUSH(experiment->arena, &spellings, DEFAULT_ESTIMATOR);
    for (size_t i = 0; i < spellings.n; i++) {
        tn_estimator *estimator =
            tn_session_estimator(experiment->session, options->registries, spellings.items[i],
                                 options->estimators_folder, error);
        if (!estimator) {
            if (options->estimators_folder)
                g_prefix_error(error, "%s: estimators[%zu]: ", experiment->scenario->path, i);
            return false;
        }
        g_ptr_array_add(experiment->owned_estimators, estimator);
        TN_PUSH(experiment->arena, &p->estimators, estimator);
        TN_PUSH(experiment->arena, &experiment->variants,
                (tn_variant){spellings.items[i], .label = tn_estimator_label(estimator)});
    }
    return true;
}

/* The optimizer changes a plan in place, so each variant gets its own. */
static bool bind_query(planner *p, const tn_statement *statement, tn_planned_query query,
                       GError **error) {
    for (size_t variant = 0; variant < p->estimators.n; variant++) {
        tn_plan *plan = tn_sql_bind(p->experiment->session->catalog, statement, error);
        if (!plan)
            return false;
        g_ptr_array_add(p->experiment->owned_plans, plan);
        tn_estimator_announce(p->estimators.items[variant], plan);
        query.plan = plan;
        TN_PUSH(p->experiment->arena, &p->queries, (bound_query){*statement, query, plan, variant});
    }
    return true;
}

/* Runs know a query only by its name, so no two may share one. */
static const char *unique_name(const tn_experiment *experiment, const char *name) {
    const char *unique = name;
    for (size_t i = 0, n_alike = 1; i < experiment->statements.n; i++) {
        if (g_strcmp0(experiment->statements.items[i].name, unique) == 0)
            unique = tn_arena_printf(experiment->arena, "%s#%zu", name, ++n_alike);
    }
    return unique;
}

/* As `tarn estimate` names the queries of the same paths, unless the entry has a name. */
static const char *name_in(const tn_experiment *experiment, const tn_workload *entry,
                           const char *listed, size_t n_files, size_t n_queries) {
    if (n_queries == 1 && entry->name)
        return entry->name;
    if (n_files > 1 || n_queries == 1 || (!entry->name && experiment->scenario->workload.n == 1))
        return listed;
    const char *stem = entry->name ? entry->name : tn_sql_file_stem(experiment->arena, entry->path);
    return tn_arena_printf(experiment->arena, "%s.%s", stem, listed);
}

/* Tables come from the scenario, so a schema that lies among the queries is passed over. `entries`
 * gets the entry of each statement. */
static bool read_entry(tn_experiment *experiment, size_t index, tn_index_list *entries,
                       GError **error) {
    tn_arena *arena = experiment->arena;
    const tn_workload *entry = &experiment->scenario->workload.items[index];
    tn_name_list files = {0};
    tn_query_list listed;
    bool is_read = g_strcmp0(entry->path, experiment->scenario->dump) == 0
                       ? tn_workload_of_text(arena, experiment->session->dump->statement,
                                             entry->path, &listed, error)
                       : tn_sql_files_list(arena, entry->path, &files, error) &&
                             tn_workload_read(arena, files, &listed, error);
    if (!is_read)
        return false;
    size_t n_queries = 0;
    for (size_t i = 0; i < listed.n; i++)
        n_queries += listed.items[i].name != NULL;
    for (size_t i = 0; i < listed.n; i++) {
        tn_listed_query query = listed.items[i];
        tn_statement_kind kind = query.statement.kind;
        if (query.name)
            query.name =
                unique_name(experiment, name_in(experiment, entry, query.name, files.n, n_queries));
        else if (kind != TN_STATEMENT_CREATE_VIEW && kind != TN_STATEMENT_DROP_VIEW)
            continue;
        TN_PUSH(arena, &experiment->statements, query);
        TN_PUSH(arena, entries, index);
    }
    return n_queries > 0 || tn_fail(error, TN_ERROR_INPUT, "%s holds no query", entry->path);
}

static bool read_statements(tn_experiment *experiment, tn_index_list *entries, GError **error) {
    const tn_scenario *scenario = experiment->scenario;
    for (size_t i = 0; i < scenario->workload.n; i++) {
        if (scenario->workload.items[i].kind == TN_WORKLOAD_SQL &&
            !read_entry(experiment, i, entries, error)) {
            g_prefix_error(error, "%s: workload[%zu].sql: ", scenario->path, i);
            return false;
        }
    }
    experiment->session->workload = experiment->statements;
    return true;
}

/* All is bound before anything is optimized, so that each estimator builds one synopsis. */
bool tn_workload_plan(tn_experiment *experiment, const tn_experiment_options *options,
                      GError **error) {
    const tn_scenario *scenario = experiment->scenario;
    planner p = {.experiment = experiment};
    tn_optimizer_options planning;
    tn_index_list entries = {0};
    if (!tn_workload_planning(scenario, &planning, error) ||
        !read_statements(experiment, &entries, error) || !add_variants(&p, options, error))
        return false;
    for (size_t i = 0; i < entries.n; i++) {
        const tn_listed_query *listed = &experiment->statements.items[i];
        tn_planned_query query = {.name = listed->name, .entry = entries.items[i]};
        if (!(listed->name
                  ? bind_query(&p, &listed->statement, query, error)
                  : tn_sql_define(experiment->session->catalog, &listed->statement, error)))
            return false;
    }
    for (size_t i = 0; i < p.queries.n; i++) {
        const bound_query *bound = &p.queries.items[i];
        planning.estimator = p.estimators.items[bound->variant];
        tn_estimator_name_query(planning.estimator, bound->query.name);
        if (!tn_optimize(bound->plan, &planning, error)) {
            tn_statement_prefix_error(&bound->statement, error);
            return false;
        }
        TN_PUSH(experiment->arena, &experiment->variants.items[bound->variant].queries,
                bound->query);
    }
    for (size_t i = 0; i < p.estimators.n; i++) {
        const char *warning = tn_estimator_warning(p.estimators.items[i], experiment->arena);
        if (warning)
            TN_PUSH(experiment->arena, &experiment->variants.items[i].warnings, warning);
    }
    return true;
}

bool tn_workload_evaluate(tn_arena *arena, const tn_experiment *experiment,
                          const tn_experiment_options *options, tn_evaluation *evaluation,
                          GError **error) {
    const tn_scenario *scenario = experiment->scenario;
    if (!experiment->session || !scenario->lake || scenario->estimators.n == 0)
        return true;
    /* A catalog of its own, in which the workload's views are not yet defined. */
    g_autoptr(tn_session) session = tn_session_open(&experiment->session->sources, error);
    if (!session)
        return false;
    session->workload = experiment->statements;
    tn_evaluation_options settings = {
        .session = session,
        .registries = options->registries,
        .estimators = {scenario->estimators.items, scenario->estimators.n},
        .estimators_folder = options->estimators_folder,
        .counts_rows = true,
        .timeout_s = COUNT_TIMEOUT_S,
        .seed = 1,
        .steps = options->steps,
    };
    if (!tn_workload_planning(scenario, &settings.planning, error) ||
        !tn_evaluate(arena, &settings, evaluation, error))
        return false;
    for (size_t i = 0; i < evaluation->queries.n; i++) {
        tn_evaluated_query *query = &evaluation->queries.items[i];
        query->name = tn_arena_strdup(arena, query->name);
        query->sql = tn_arena_strdup(arena, query->sql);
    }
    return true;
}
