#include "bench/study/summary.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double CONFIDENCE = 0.95;
/* Simulation can tell apart times that differ by less, but no cluster would. */
static const double SAME_TIME = 1e-3;

tn_mean tn_mean_of(const double *values, size_t n) {
    tn_mean interval = {.mean = n > 0 ? gsl_stats_mean(values, 1, n) : NAN, .margin = NAN};
    if (n > 1) {
        double t = gsl_cdf_tdist_Pinv((1 + CONFIDENCE) / 2, (double)(n - 1));
        interval.margin = t * gsl_stats_sd(values, 1, n) / sqrt((double)n);
    }
    return interval;
}

bool tn_mean_is_positive(tn_mean interval) {
    return interval.mean > interval.margin;
}

tn_sample tn_sample_of(const tn_point *point, size_t arm, tn_run_source source) {
    tn_record *const *records = point->arms.items[arm].runs[source];
    return (tn_sample){.records = records, .n = records ? point->scenario->seeds.n : 0};
}

tn_mean tn_sample_mean(tn_sample sample, tn_metric metric) {
    g_autofree double *values = g_new(double, sample.n);
    for (size_t i = 0; i < sample.n; i++)
        values[i] = tn_metric_of(sample.records[i], metric);
    return tn_mean_of(values, sample.n);
}

static bool are_paired(tn_sample a, tn_sample b) {
    for (size_t i = 0; i < MIN(a.n, b.n); i++) {
        if (a.records[i]->seed != b.records[i]->seed)
            return false;
    }
    return a.n == b.n;
}

tn_mean tn_sample_difference(tn_sample a, tn_sample b, tn_metric metric) {
    if (!are_paired(a, b)) {
        /* Each margin keeps its own degrees of freedom, which errs on the wide side. */
        tn_mean of_a = tn_sample_mean(a, metric), of_b = tn_sample_mean(b, metric);
        return (tn_mean){of_a.mean - of_b.mean, hypot(of_a.margin, of_b.margin)};
    }
    g_autofree double *values = g_new(double, a.n);
    for (size_t i = 0; i < a.n; i++)
        values[i] = tn_metric_of(a.records[i], metric) - tn_metric_of(b.records[i], metric);
    return tn_mean_of(values, a.n);
}

bool tn_sample_is_behind(tn_sample a, tn_sample b, tn_metric metric) {
    tn_mean gap = tn_sample_difference(a, b, metric);
    return gap.mean > SAME_TIME * tn_sample_mean(b, metric).mean &&
           (MAX(a.n, b.n) == 1 || tn_mean_is_positive(gap));
}

size_t tn_sample_count_unfinished(tn_sample sample) {
    size_t count = 0;
    for (size_t i = 0; i < sample.n; i++)
        count += tn_record_count_unfinished(sample.records[i]);
    return count;
}

const tn_query_record *tn_sample_first_unfinished(tn_sample sample) {
    for (size_t i = 0; i < sample.n; i++) {
        for (size_t j = 0; j < sample.records[i]->queries.n; j++) {
            if (sample.records[i]->queries.items[j].status != TN_STATUS_OK)
                return &sample.records[i]->queries.items[j];
        }
    }
    return NULL;
}

bool tn_point_has(const tn_point *point, tn_run_source source) {
    return tn_sample_of(point, 0, source).n > 0;
}

tn_run_source tn_point_main_source(const tn_point *point) {
    return tn_point_has(point, TN_RUN_SIMULATED) ? TN_RUN_SIMULATED : TN_RUN_MEASURED;
}

bool tn_point_is_comparable(const tn_point *point, tn_run_source source) {
    return source == TN_RUN_MEASURED || point->scenario->lake ||
           point->arms.n == point->scenario->schedulers.n;
}

tn_sample tn_point_baseline(const tn_point *point, size_t arm, tn_run_source source) {
    return tn_point_is_comparable(point, source) || arm < point->scenario->schedulers.n
               ? tn_sample_of(point, 0, source)
               : (tn_sample){0};
}

static tn_metric metric_of_record(const tn_record *record, bool is_closed_loop) {
    for (size_t i = 1; i < record->queries.n && !is_closed_loop; i++) {
        if (record->queries.items[i].arrival_s != record->queries.items[0].arrival_s)
            return TN_METRIC_MEAN_LATENCY;
    }
    return TN_METRIC_MAKESPAN;
}

tn_metric tn_point_metric(const tn_point *point) {
    tn_sample sample = tn_sample_of(point, 0, tn_point_main_source(point));
    g_assert(sample.n > 0);
    return metric_of_record(sample.records[0],
                            point->scenario->rules.arrivals.process == TN_ARRIVE_CLOSED_LOOP);
}

tn_metric tn_study_metric(const tn_study *study) {
    for (size_t i = 0; i < study->points.n; i++) {
        if (tn_point_metric(&study->points.items[i]) == TN_METRIC_MEAN_LATENCY)
            return TN_METRIC_MEAN_LATENCY;
    }
    return TN_METRIC_MAKESPAN;
}

static int compare_means(const void *left, const void *right, void *means) {
    double a = ((const double *)means)[*(const size_t *)left];
    double b = ((const double *)means)[*(const size_t *)right];
    return (a > b) - (a < b);
}

tn_index_list tn_samples_rank(tn_arena *arena, const tn_sample *samples, size_t n,
                              tn_metric metric) {
    double *means = TN_NEW_ARRAY(arena, double, n);
    tn_index_list ranking = {0};
    for (size_t i = 0; i < n; i++) {
        means[i] = tn_sample_mean(samples[i], metric).mean;
        if (!isnan(means[i]) && tn_sample_count_unfinished(samples[i]) == 0)
            TN_PUSH(arena, &ranking, i);
    }
    g_qsort_with_data(ranking.items, (int)ranking.n, sizeof *ranking.items, compare_means, means);
    return ranking;
}

tn_index_list tn_point_ranking(tn_arena *arena, const tn_point *point, tn_run_source source) {
    tn_sample *samples = TN_NEW_ARRAY(arena, tn_sample, point->arms.n);
    for (size_t arm = 0; arm < point->arms.n; arm++)
        samples[arm] = tn_sample_of(point, arm, source);
    return tn_samples_rank(arena, samples, point->arms.n, tn_point_metric(point));
}

tn_configuration tn_study_fastest(const tn_study *study) {
    tn_configuration fastest = {study->points.items, 0};
    tn_metric metric = tn_study_metric(study);
    double least_s = INFINITY;
    for (size_t i = 0; i < study->points.n; i++) {
        const tn_point *point = &study->points.items[i];
        for (size_t arm = 0; arm < point->arms.n; arm++) {
            tn_sample sample = tn_sample_of(point, arm, tn_point_main_source(point));
            double time_s = tn_sample_mean(sample, metric).mean;
            if (time_s < least_s && tn_sample_count_unfinished(sample) == 0) {
                least_s = time_s;
                fastest = (tn_configuration){point, arm};
            }
        }
    }
    return fastest;
}
