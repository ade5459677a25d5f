/* Each query is bound and rewritten once. Its sub-plans are listed and counted, and then each
 * estimator in turn estimates the same plan. */
#include "bench/estimate/subplans.h"
#include "bench/truth/truth.h"
#include "bench/workbench.h"

typedef struct {
    tn_arena *arena;
    const tn_evaluation_options *options;
    tn_evaluation *evaluation;
    GPtrArray *estimators, *plans;
    tn_numbers *published;
} evaluator;

/* One query while its plan exists. */
typedef struct {
    const tn_listed_query *source;
    tn_plan *plan;
    tn_evaluated_query *query;
    tn_join_block_list blocks; /* by sub-plan */
} open_query;

static tn_estimation *estimate_plan(tn_estimator *estimator, tn_plan *plan) {
    tn_estimation *estimation = tn_estimation_new(estimator, plan, false);
    estimation->hides_key_null_tests = true;
    tn_optimizer_estimate(plan, estimation);
    return estimation;
}

/* A sub-plan may be too large to run, or raise an error that the whole query avoids. */
static bool count_subplan(evaluator *all, const open_query *open, tn_block_counter *counter,
                          tn_subplan *subplan, GError **error) {
    g_autoptr(GError) failure = NULL;
    if (tn_block_counter_count(counter, subplan->set, &subplan->true_rows, &failure))
        return true;
    subplan->true_rows = NAN;
    if (!g_error_matches(failure, TN_ERROR, TN_ERROR_LIMIT) &&
        !g_error_matches(failure, TN_ERROR, TN_ERROR_RUN)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    const tn_join_block *block = open->blocks.items[subplan - open->query->subplans.items];
    TN_PUSH(all->arena, &all->evaluation->warnings,
            tn_arena_printf(all->arena, "query %s: no true count for %s: %s", open->query->name,
                            tn_join_block_name(block, subplan->set), failure->message));
    return true;
}

static void use_workload_count(evaluator *all, const open_query *open) {
    double *rows = &open->query->subplans.items[open->query->result].true_rows;
    if (isnan(*rows))
        *rows = open->source->count;
    else if (!isnan(open->source->count) && *rows != open->source->count)
        TN_PUSH(all->arena, &all->evaluation->warnings,
                tn_arena_printf(all->arena,
                                "query %s: using %.15g true rows, not the workload's %.15g",
                                open->query->name, *rows, open->source->count));
}

static bool find_true_rows(evaluator *all, const open_query *open, GError **error) {
    const tn_evaluation_options *options = all->options;
    g_autoptr(tn_block_counter) counter = NULL;
    for (size_t i = 0; i < open->query->subplans.n; i++) {
        tn_subplan *subplan = &open->query->subplans.items[i];
        const tn_join_block *block = open->blocks.items[i];
        if (i > 0 && block != open->blocks.items[i - 1])
            g_clear_pointer(&counter, tn_block_counter_free);
        if (all->published && !tn_numbers_find(all->published, open->query->name, block,
                                               subplan->set, &subplan->true_rows, error))
            return false;
        if (!isnan(subplan->true_rows) || !options->counts_rows)
            continue;
        if (!counter)
            counter = tn_block_counter_new(options->session->truth, block, options->timeout_s);
        if (!count_subplan(all, open, counter, subplan, error))
            return false;
    }
    use_workload_count(all, open);
    return true;
}

/* The sub-plans of one block, in the order of tn_input_sets_compare. */
typedef struct {
    const tn_subplan *items;
    size_t n;
} subplan_run;

static int compare_with_subplan(const void *set, const void *subplan) {
    return tn_input_sets_compare(set, &((const tn_subplan *)subplan)->set);
}

static double true_rows_of(void *context, tn_input_set set,
                           G_GNUC_UNUSED tn_estimate_trail *trail) {
    const subplan_run *run = context;
    const tn_subplan *found =
        bsearch(&set, run->items, run->n, sizeof *found, compare_with_subplan);
    return found ? found->true_rows : TARN_DECLINE;
}

/* The cost of the plan that the estimates choose over that of the best, both with the true rows. */
static void add_p_error(const evaluator *all, const open_query *open, tn_estimation *estimation,
                        tn_query_answer *answer) {
    const tn_evaluated_query *query = open->query;
    answer->p_error = NAN;
    for (size_t i = 0; i < query->subplans.n; i++) {
        if (query->is_sampled ||
            (query->subplans.items[i].block >= 0 && isnan(query->subplans.items[i].true_rows)))
            return;
    }
    double chosen = 0, best = 0;
    subplan_run run = {query->subplans.items, 0};
    for (size_t i = 0; i < estimation->blocks.n; i++) {
        tn_join_block *block = estimation->blocks.items[i];
        run = (subplan_run){run.items + run.n, 0};
        while (run.items + run.n < query->subplans.items + query->subplans.n &&
               run.items[run.n].block == block->index)
            run.n++;
        if (block->inputs.n == 1)
            continue;
        tn_join_block *truth = tn_join_block_twin(block, true_rows_of, &run);
        tn_regret regret = tn_optimizer_regret(open->plan, block, truth, &all->options->planning);
        tn_join_block_close(truth);
        chosen += regret.chosen_cost;
        best += MIN(regret.best_cost, regret.chosen_cost);
        answer->n_joins += regret.n_joins;
        answer->n_flips += regret.n_flips;
    }
    answer->p_error = best > 0 ? chosen / best : 1;
}

static bool ask_estimator(evaluator *all, const open_query *open, size_t number, GError **error) {
    tn_estimator *estimator = g_ptr_array_index(all->estimators, number);
    tn_estimator_answers *answers = &all->evaluation->estimators.items[number];
    size_t n_subplans = open->query->subplans.n;
    tn_query_answer answer = {.subplans = TN_NEW_ARRAY(all->arena, tn_subplan_answer, n_subplans)};
    tn_estimator_name_query(estimator, open->query->name);
    gint64 start_us = g_get_monotonic_time();
    g_autoptr(tn_estimation) estimation = estimate_plan(estimator, open->plan);
    for (size_t i = 0; i < n_subplans; i++) {
        const tn_subplan *subplan = &open->query->subplans.items[i];
        const tn_estimate *estimate =
            subplan->block < 0
                ? open->blocks.items[i]->inputs.items[0]->estimate
                : tn_join_block_estimate(estimation->blocks.items[subplan->block], subplan->set);
        answer.subplans[i].rows = estimate->rows;
        if (all->options->keeps_columns)
            tn_subplans_list_columns(all->arena, estimation, estimate, &answer.subplans[i]);
    }
    answers->usage.estimate_seconds += (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    answers->usage.n_estimates += n_subplans;
    add_p_error(all, open, estimation, &answer);
    TN_PUSH(all->arena, &answers->queries, answer);
    return tn_estimation_check(estimation, error);
}

static bool evaluate_query(evaluator *all, open_query open, GError **error) {
    tn_evaluation *evaluation = all->evaluation;
    TN_PUSH(all->arena, &evaluation->queries,
            (tn_evaluated_query){open.source->name, .sql = open.source->statement.sql});
    open.query = &evaluation->queries.items[evaluation->queries.n - 1];
    if (!tn_optimizer_rewrite(open.plan, &all->options->planning, error))
        return false;
    g_autoptr(tn_estimation) listing = estimate_plan(NULL, open.plan);
    tn_subplans_list(all->arena, listing, all->options->seed, open.query, &open.blocks);
    if (!tn_estimation_check(listing, error) || !find_true_rows(all, &open, error))
        return false;
    for (size_t i = 0; i < all->estimators->len; i++) {
        if (!ask_estimator(all, &open, i, error))
            return false;
    }
    return true;
}

static bool make_estimators(evaluator *all, GError **error) {
    const tn_evaluation_options *options = all->options;
    for (size_t i = 0; i < options->estimators.n; i++) {
        const char *spelling = options->estimators.items[i];
        tn_estimator *estimator = tn_session_estimator(options->session, options->registries,
                                                       spelling, options->estimators_folder, error);
        if (!estimator)
            return false;
        g_ptr_array_add(all->estimators, estimator);
        const char *label = tn_arena_strdup(all->arena, tn_estimator_label(estimator));
        for (size_t j = 0; j < i; j++) {
            if (strcmp(all->evaluation->estimators.items[j].label, label) == 0)
                return tn_fail(error, TN_ERROR_USAGE,
                               "two estimators are called %s: give one of them a label=", label);
        }
        TN_PUSH(all->arena, &all->evaluation->estimators,
                (tn_estimator_answers){spelling, .label = label});
    }
    return true;
}

/* Binding comes first, so that a synopsis is built once, and a mistake is found before the work. */
static bool bind_workload(evaluator *all, GError **error) {
    tn_session *session = all->options->session;
    for (size_t i = 0; i < session->workload.n; i++) {
        const tn_listed_query *query = &session->workload.items[i];
        tn_plan *plan =
            query->name ? tn_sql_bind(session->catalog, &query->statement, error) : NULL;
        if (query->name ? !plan : !tn_sql_define(session->catalog, &query->statement, error))
            return false;
        g_ptr_array_add(all->plans, plan);
        for (size_t j = 0; plan && j < all->estimators->len; j++)
            tn_estimator_announce(g_ptr_array_index(all->estimators, j), plan);
    }
    return true;
}

static bool evaluate_workload(evaluator *all, GError **error) {
    tn_query_list workload = all->options->session->workload;
    for (size_t i = 0; i < workload.n; i++) {
        tn_steps_report(all->options->steps, "queries scored", i, workload.n);
        g_autoptr(tn_plan) plan = g_steal_pointer(&all->plans->pdata[i]);
        if (plan && !evaluate_query(all, (open_query){&workload.items[i], .plan = plan}, error)) {
            tn_statement_prefix_error(&workload.items[i].statement, error);
            return false;
        }
    }
    for (size_t i = 0; i < all->estimators->len; i++) {
        const tn_estimator *estimator = g_ptr_array_index(all->estimators, i);
        const char *warning = tn_estimator_warning(estimator, all->arena);
        if (warning)
            TN_PUSH(all->arena, &all->evaluation->warnings, warning);
        tn_estimator_usage usage = tn_estimator_usage_so_far(estimator);
        /* The rules are not behind the contract that times the others, and keep the time above. */
        if (usage.n_estimates > 0)
            all->evaluation->estimators.items[i].usage = usage;
    }
    return true;
}

static void free_estimator(void *estimator) {
    tn_estimator_free(estimator);
}

static void free_plan(void *plan) {
    tn_plan_free(plan);
}

bool tn_evaluate(tn_arena *arena, const tn_evaluation_options *options, tn_evaluation *evaluation,
                 GError **error) {
    *evaluation = (tn_evaluation){0};
    g_autoptr(GPtrArray) estimators = g_ptr_array_new_with_free_func(free_estimator);
    g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func(free_plan);
    evaluator all = {arena, options, evaluation, estimators, .plans = plans};
    if (!make_estimators(&all, error) || !bind_workload(&all, error))
        return false;
    tn_numbers_source truth = {options->truth_path, .workload = options->session->workload,
                               .are_true_counts = true};
    g_autoptr(tn_numbers) published =
        truth.path ? tn_numbers_read(options->session->catalog, &truth, error) : NULL;
    all.published = published;
    return (published || !truth.path) && evaluate_workload(&all, error);
}
