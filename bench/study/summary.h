/* bench/study/summary.h: what a study's runs say, over their seeds. */
#pragma once
#include "bench/study/study.h"

/* The mean is NAN with no values, and the margin with fewer than two. */
typedef struct {
    double mean;
    double margin; /* half the width of the mean's 95% interval, by Student's t */
} tn_mean;

tn_mean tn_mean_of(const double *values, size_t n);
/* Whether the whole interval lies above zero. */
bool tn_mean_is_positive(tn_mean interval);

/* One arm's runs from one source. There are none if that source was not run. */
typedef struct {
    tn_record *const *records;
    size_t n;
} tn_sample;

tn_sample tn_sample_of(const tn_point *point, size_t arm, tn_run_source source);
tn_mean tn_sample_mean(tn_sample sample, tn_metric metric);
/* a - b. It is paired if they have the same seeds: both then saw the same layouts and arrivals,
 * whose noise cancels. */
tn_mean tn_sample_difference(tn_sample a, tn_sample b, tn_metric metric);
/* Whether a is slower than b by more than 0.1%, and with several seeds by more than the noise. */
bool tn_sample_is_behind(tn_sample a, tn_sample b, tn_metric metric);
/* Queries that failed or timed out. Times that include them flatter the arm. */
size_t tn_sample_count_unfinished(tn_sample sample);
/* NULL if there is none. */
const tn_query_record *tn_sample_first_unfinished(tn_sample sample);

bool tn_point_has(const tn_point *point, tn_run_source source);
/* Simulated, if the point has both. */
tn_run_source tn_point_main_source(const tn_point *point);
/* False if the arms' simulated times rest on different guesses of the work. */
bool tn_point_is_comparable(const tn_point *point, tn_run_source source);

/* The first arm's runs; none if this arm's time cannot be set against them. */
tn_sample tn_point_baseline(const tn_point *point, size_t arm, tn_run_source source);

/* What arms are ranked by. When queries arrive over time the makespan mostly reflects the last
 * arrival, so it is then the mean latency. */
tn_metric tn_point_metric(const tn_point *point);
/* One that suits every point. */
tn_metric tn_study_metric(const tn_study *study);

/* The positions of the samples that finished every query, best first. Ties keep their order. */
tn_index_list tn_samples_rank(tn_arena *arena, const tn_sample *samples, size_t n,
                              tn_metric metric);
/* The same for a point's arms. */
tn_index_list tn_point_ranking(tn_arena *arena, const tn_point *point, tn_run_source source);

typedef struct {
    const tn_point *point;
    size_t arm;
} tn_configuration;

/* By the main source; the baseline if none finished. */
tn_configuration tn_study_fastest(const tn_study *study);
