#include "bench/study/chain.h"

#include <math.h>

static void add_errors(const tn_evaluation *evaluation, size_t estimator, size_t number,
                       tn_query_chain *chain) {
    const tn_evaluated_query *query = &evaluation->queries.items[number];
    const tn_query_answer *answer = &evaluation->estimators.items[estimator].queries.items[number];
    chain->p_error = answer->p_error;
    for (size_t i = 0; i < query->subplans.n; i++) {
        const tn_subplan *subplan = &query->subplans.items[i];
        if (subplan->is_scored)
            chain->most_q_error =
                fmax(chain->most_q_error, tn_q_error(answer->subplans[i].rows, subplan->true_rows));
    }
}

static const char *text_at(const cJSON *plan, const char *key) {
    const char *text = cJSON_GetStringValue(tn_json_get(plan, key));
    return text ? text : "";
}

tn_estimator_chain_list tn_chains_of(tn_arena *arena, const tn_point *point) {
    tn_estimator_chain_list chains = {0};
    const tn_evaluation *evaluation = &point->evaluation;
    const cJSON *plan = point->plans->child;
    for (size_t e = 0; plan && e < point->estimators.n; e++) {
        size_t n_queries = (size_t)cJSON_GetArraySize(point->plans) / point->estimators.n;
        tn_estimator_chain chain = {point->estimators.items[e],
                                    .arm = e * point->scenario->schedulers.n};
        tn_estimator_answers no_answers = {0};
        chain.scores =
            tn_scores_of(arena, evaluation,
                         evaluation->estimators.n ? &evaluation->estimators.items[e] : &no_answers);
        for (size_t q = 0; plan && q < n_queries; q++, plan = plan->next) {
            tn_query_chain query = {text_at(plan, "query"), text_at(plan, "joins"),
                                    .most_q_error = NAN, .p_error = NAN};
            query.is_changed =
                e > 0 && strcmp(query.joins, chains.items[0].queries.items[q].joins) != 0;
            chain.n_changed += query.is_changed;
            if (q < evaluation->queries.n)
                add_errors(evaluation, e, q, &query);
            TN_PUSH(arena, &chain.queries, query);
        }
        TN_PUSH(arena, &chains, chain);
    }
    return chains;
}

tn_mean tn_chain_query_time(tn_sample sample, const char *name, tn_query_status *worst) {
    g_autofree double *means = g_new(double, sample.n);
    size_t n_means = 0;
    *worst = TN_STATUS_OK;
    for (size_t seed = 0; seed < sample.n; seed++) {
        double sum_s = 0;
        size_t n_runs = 0;
        for (size_t i = 0; i < sample.records[seed]->queries.n; i++) {
            const tn_query_record *query = &sample.records[seed]->queries.items[i];
            if (strcmp(query->name, name) != 0)
                continue;
            *worst = MAX(*worst, query->status);
            sum_s += query->is_warmup ? 0 : query->latency_s - query->queued_s;
            n_runs += !query->is_warmup;
        }
        if (n_runs > 0)
            means[n_means++] = sum_s / (double)n_runs;
    }
    return tn_mean_of(means, *worst == TN_STATUS_OK ? n_means : 0);
}
