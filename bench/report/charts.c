#include "bench/report/charts.h"

#include "bench/study/prices.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static void set_time_axis(tn_figure *figure, tn_metric metric) {
    tn_figure_set_text(figure, "axis",
                       tn_arena_printf(figure->data.arena, "%s (s)", tn_metric_name(metric)));
}

/* A time that includes unfinished queries is left out. */
static void add_time(tn_figure *figure, tn_sample sample, tn_metric metric) {
    tn_mean time = tn_sample_mean(sample, metric);
    tn_figure_add_number(figure, tn_sample_count_unfinished(sample) ? NAN : time.mean);
    tn_figure_add_number(figure, time.margin);
}

tn_figure tn_chart_times(tn_arena *arena, const char *name, const tn_point *point) {
    tn_figure figure = tn_figure_new(
        arena, name, TN_PLOT_BARS,
        TN_JSON_WORDS("policy", "simulated", "margin", "measured", "margin", "bound"));
    tn_metric metric = tn_point_metric(point);
    for (size_t arm = 0; arm < point->arms.n; arm++) {
        tn_sample simulated = tn_sample_of(point, arm, TN_RUN_SIMULATED);
        tn_figure_add_label(&figure, point->arms.items[arm].label);
        add_time(&figure, simulated, metric);
        add_time(&figure, tn_sample_of(point, arm, TN_RUN_MEASURED), metric);
        tn_figure_add_number(&figure, tn_sample_mean(simulated, TN_METRIC_LOWER_BOUND).mean);
    }
    tn_figure_set_rows(&figure, point->arms.n);
    set_time_axis(&figure, metric);
    tn_figure_set(&figure, "has_measured", tn_point_has(point, TN_RUN_MEASURED));
    tn_figure_set(&figure, "has_bound", metric == TN_METRIC_MAKESPAN);
    return figure;
}

tn_figure tn_chart_locality(tn_arena *arena, const char *name, const tn_point *point) {
    tn_figure figure = tn_figure_new(arena, name, TN_PLOT_LOCALITY,
                                     TN_JSON_WORDS("policy", "host", "rack", "remote"));
    for (size_t arm = 0; arm < point->arms.n; arm++) {
        tn_sample sample = tn_sample_of(point, arm, TN_RUN_SIMULATED);
        tn_figure_add_label(&figure, point->arms.items[arm].label);
        for (tn_metric share = TN_METRIC_HOST_LOCAL; share <= TN_METRIC_REMOTE; share++)
            tn_figure_add_number(&figure, 100 * tn_sample_mean(sample, share).mean);
    }
    tn_figure_set_rows(&figure, point->arms.n);
    return figure;
}

void tn_chart_add_spread(tn_figure *figure, double *values, size_t n) {
    static const double shares[] = {0, 0.05, 0.25, 0.5, 0.75, 0.95, 1};
    gsl_sort(values, 1, n);
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++)
        tn_figure_add_number(
            figure, n ? gsl_stats_quantile_from_sorted_data(values, 1, n, shares[i]) : NAN);
}

static void add_latencies(tn_figure *figure, tn_sample sample) {
    g_autoptr(GArray) latencies = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t seed = 0; seed < sample.n; seed++) {
        for (size_t i = 0; i < sample.records[seed]->queries.n; i++) {
            const tn_query_record *query = &sample.records[seed]->queries.items[i];
            if (query->status == TN_STATUS_OK && !query->is_warmup)
                g_array_append_val(latencies, query->latency_s);
        }
    }
    tn_chart_add_spread(figure, (double *)latencies->data, latencies->len);
}

tn_figure tn_chart_latency(tn_arena *arena, const char *name, const tn_point *point) {
    tn_figure figure =
        tn_figure_new(arena, name, TN_PLOT_LATENCY,
                      TN_JSON_WORDS("policy", "label", "measured", TN_SPREAD_TITLES));
    for (size_t arm = 0; arm < point->arms.n; arm++) {
        size_t n_unfinished =
            tn_sample_count_unfinished(tn_sample_of(point, arm, TN_RUN_SIMULATED)) +
            tn_sample_count_unfinished(tn_sample_of(point, arm, TN_RUN_MEASURED));
        const char *label = point->arms.items[arm].label;
        if (n_unfinished > 0)
            label = tn_arena_printf(arena, "%s (%zu unfinished)", label, n_unfinished);
        for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
            if (!tn_point_has(point, source))
                continue;
            tn_figure_add_number(&figure, (double)arm);
            tn_figure_add_label(&figure, label);
            tn_figure_add_number(&figure, source == TN_RUN_MEASURED);
            add_latencies(&figure, tn_sample_of(point, arm, source));
        }
    }
    tn_figure_set_rows(&figure, point->arms.n);
    tn_figure_set(&figure, "has_measured", tn_point_has(point, TN_RUN_MEASURED));
    return figure;
}

tn_figure tn_chart_sweep(tn_arena *arena, const char *name, const tn_study *study,
                         tn_sweep_line line, tn_run_source source) {
    tn_figure figure =
        tn_figure_new(arena, name, TN_PLOT_SWEEP,
                      TN_JSON_WORDS("policy", "label", "point", "label", "time", "margin", "key"));
    const tn_point *first = &study->points.items[line.first];
    const tn_setting *swept = &first->sweep.settings.items[line.key];
    tn_metric metric = tn_study_metric(study);
    size_t longest_label = 0;
    for (size_t arm = 0; arm < first->arms.n; arm++) {
        const char *series = tn_study_arm_label(study, arm);
        for (size_t i = 0; i < line.n; i++) {
            const tn_point *point = first + i * line.stride;
            const char *label = point->sweep.settings.items[line.key].text;
            longest_label = MAX(longest_label, strlen(label));
            tn_figure_add_number(&figure, (double)arm);
            tn_figure_add_label(&figure, series);
            tn_figure_add_number(&figure, (double)i);
            tn_figure_add_label(&figure, label);
            add_time(&figure, tn_sample_of(point, arm, source), metric);
            tn_figure_add_label(&figure, swept->key);
        }
    }
    tn_figure_set(&figure, "series", (double)first->arms.n);
    tn_figure_set(&figure, "points", (double)line.n);
    tn_figure_set(&figure, "turned", longest_label * line.n > TN_FIGURE_AXIS_CHARACTERS);
    tn_figure_set(&figure, "are_cases", swept->is_case);
    set_time_axis(&figure, metric);
    return figure;
}

tn_figure tn_chart_prices(tn_arena *arena, const char *name, const tn_study *study) {
    tn_figure figure = tn_figure_new(
        arena, name, TN_PLOT_PRICES,
        TN_JSON_WORDS("policy", "label", "price", "time", "margin", "cheapest", "point"));
    tn_offer_list offers = tn_offers_of(arena, study);
    const tn_offer *cheapest = tn_offers_first(offers, TN_VERDICT_MET);
    size_t n_arms = 0;
    for (size_t i = 0; i < offers.n; i++)
        n_arms = MAX(n_arms, offers.items[i].arm + 1);
    for (size_t arm = 0; arm < n_arms; arm++) {
        const char *series = tn_study_arm_label(study, arm);
        for (size_t i = 0; i < offers.n; i++) {
            const tn_offer *offer = &offers.items[i];
            if (offer->arm != arm)
                continue;
            tn_figure_add_number(&figure, (double)arm);
            tn_figure_add_label(&figure, series);
            const double numbers[] = {offer->price, offer->time.mean, offer->time.margin,
                                      offer == cheapest};
            for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++)
                tn_figure_add_number(&figure, numbers[j]);
            tn_figure_add_label(&figure, offer->point->sweep.label);
        }
    }
    tn_figure_set(&figure, "series", (double)n_arms);
    tn_figure_set(&figure, "target", study->target.seconds);
    set_time_axis(&figure, study->target.metric);
    return figure;
}
