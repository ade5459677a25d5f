#include "bench/report/findings.h"

#include "bench/report/prose.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static void say_order(tn_prose *w, const tn_point *point, tn_run_source source) {
    tn_index_list ranking = tn_point_ranking(w->arena, point, source);
    g_autoptr(GString) order = g_string_new(NULL);
    for (size_t i = 0; i < ranking.n; i++) {
        if (i > 0)
            g_string_append(order,
                            tn_sample_is_behind(tn_sample_of(point, ranking.items[i], source),
                                                tn_sample_of(point, ranking.items[i - 1], source),
                                                tn_point_metric(point))
                                ? " < "
                                : " ≈ ");
        g_string_append(order, point->arms.items[ranking.items[i]].label);
    }
    if (ranking.n > 2)
        tn_say(w, "The %s order, where ≈ marks neighbours within the noise: %s.",
               tn_run_source_name(source), order->str);
}

static void say_ranking(tn_prose *w, const tn_point *point, tn_run_source source) {
    if (!tn_point_has(point, source))
        return;
    if (!tn_point_is_comparable(point, source)) {
        tn_say(w, "No winner is named: without data, each plan is simulated with its own "
                  "estimator's row counts, so a low guess looks fast.");
        return;
    }
    tn_sample *samples = TN_NEW_ARRAY(w->arena, tn_sample, point->arms.n);
    const char **labels = TN_NEW_ARRAY(w->arena, const char *, point->arms.n);
    for (size_t arm = 0; arm < point->arms.n; arm++) {
        samples[arm] = tn_sample_of(point, arm, source);
        labels[arm] = point->arms.items[arm].label;
    }
    tn_say_winner(w, tn_prose_opening(source), samples, labels, point->arms.n,
                  tn_point_metric(point));
    say_order(w, point, source);
}

static void say_agreement(tn_prose *w, const tn_point *point) {
    tn_metric metric = tn_point_metric(point);
    tn_index_list arms = tn_point_ranking(w->arena, point, TN_RUN_MEASURED);
    size_t n_predicted = 0, n_confirmed = 0, n_reversed = 0;
    for (size_t i = 0; i < arms.n && tn_point_has(point, TN_RUN_SIMULATED); i++) {
        for (size_t j = 0; j < arms.n; j++) {
            size_t slow = arms.items[i], fast = arms.items[j];
            if (!tn_sample_is_behind(tn_sample_of(point, slow, TN_RUN_SIMULATED),
                                     tn_sample_of(point, fast, TN_RUN_SIMULATED), metric))
                continue;
            tn_sample of_slow = tn_sample_of(point, slow, TN_RUN_MEASURED);
            tn_sample of_fast = tn_sample_of(point, fast, TN_RUN_MEASURED);
            n_predicted++;
            n_confirmed += tn_sample_is_behind(of_slow, of_fast, metric);
            n_reversed += tn_sample_is_behind(of_fast, of_slow, metric);
        }
    }
    if (n_predicted > 0)
        tn_say(
            w,
            "Of the %zu pair%s of policies that simulation tells apart, measurement confirms %zu, "
            "reverses %zu and leaves %zu within the noise.",
            n_predicted, n_predicted == 1 ? "" : "s", n_confirmed, n_reversed,
            n_predicted - n_confirmed - n_reversed);
}

static void say_bottleneck(tn_prose *w, const tn_point *point, size_t arm) {
    const tn_record *record = tn_sample_of(point, arm, TN_RUN_SIMULATED).records[0];
    if (record->bottleneck)
        tn_say(w, "The bottleneck of %s on seed %lu: %s.", point->arms.items[arm].label,
               record->seed, record->bottleneck);
}

static void say_limits(tn_prose *w, const tn_point *point) {
    tn_index_list ranking = tn_point_ranking(w->arena, point, TN_RUN_SIMULATED);
    if (ranking.n == 0 || !tn_point_is_comparable(point, TN_RUN_SIMULATED))
        return;
    const char *label = point->arms.items[ranking.items[0]].label;
    tn_sample best = tn_sample_of(point, ranking.items[0], TN_RUN_SIMULATED);
    double bound_s = tn_sample_mean(best, TN_METRIC_LOWER_BOUND).mean;
    if (bound_s > 0 && tn_point_metric(point) == TN_METRIC_MAKESPAN)
        tn_say(w, "The simulated makespan of %s is %.2f times the lower bound of %s.", label,
               tn_sample_mean(best, TN_METRIC_MAKESPAN).mean / bound_s,
               tn_units_format(bound_s, TN_UNIT_SECONDS).text);
    say_bottleneck(w, point, ranking.items[0]);
    say_bottleneck(w, point, 0);
}

static void say_error(tn_prose *w, const tn_point *point) {
    tn_metric metric = tn_point_metric(point);
    TN_LIST(double) errors = {0};
    for (size_t arm = 0; arm < point->arms.n; arm++) {
        tn_sample simulated = tn_sample_of(point, arm, TN_RUN_SIMULATED);
        tn_sample measured = tn_sample_of(point, arm, TN_RUN_MEASURED);
        for (size_t i = 0; i < MIN(simulated.n, measured.n); i++) {
            double ratio = tn_metric_of(simulated.records[i], metric) /
                           tn_metric_of(measured.records[i], metric);
            if (isfinite(ratio) && tn_record_count_unfinished(measured.records[i]) == 0 &&
                tn_record_count_unfinished(simulated.records[i]) == 0)
                TN_PUSH(w->arena, &errors, 100 * fabs(ratio - 1));
        }
    }
    if (errors.n > 0)
        tn_say(w,
               "Over %zu pairs of runs, the simulated %s is a median of %.1f%% from the measured "
               "one, and at most %.1f%%.",
               errors.n, tn_metric_name(metric), gsl_stats_median(errors.items, 1, errors.n),
               gsl_stats_max(errors.items, 1, errors.n));
}

static void say_unfinished(tn_prose *w, const tn_point *point, tn_run_source source) {
    for (size_t arm = 0; arm < point->arms.n; arm++) {
        tn_sample sample = tn_sample_of(point, arm, source);
        const tn_query_record *query = tn_sample_first_unfinished(sample);
        if (query)
            tn_say(
                w,
                "%s is not ranked, as %zu of its %s queries did not finish. The first is %s: %s.",
                point->arms.items[arm].label, tn_sample_count_unfinished(sample),
                tn_run_source_name(source), query->name,
                query->reason ? query->reason : tn_query_status_name(query->status));
    }
}

tn_name_list tn_findings_of_point(tn_arena *arena, const tn_point *point) {
    tn_prose w = {.arena = arena};
    say_ranking(&w, point, TN_RUN_SIMULATED);
    say_limits(&w, point);
    say_ranking(&w, point, TN_RUN_MEASURED);
    say_agreement(&w, point);
    say_error(&w, point);
    tn_say_of_estimators(&w, point);
    say_unfinished(&w, point, TN_RUN_SIMULATED);
    say_unfinished(&w, point, TN_RUN_MEASURED);
    return w.sentences;
}

tn_name_list tn_findings_of_study(tn_arena *arena, const tn_study *study) {
    tn_prose w = {.arena = arena};
    tn_say_of_target(&w, study);
    tn_say_of_sweep(&w, study);
    return w.sentences;
}
