#include "bench/study/cells.h"
#include "bench/study/prices.h"
#include "bench/study/results.h"

#include <math.h>

static tn_text_table new_table(tn_arena *arena, const tn_study *study) {
    tn_text_table table = {.arena = arena};
    const tn_sweep_point *sweep = &study->points.items[0].sweep;
    for (size_t i = 0; i < sweep->settings.n; i++)
        tn_table_add_column(&table, sweep->settings.items[i].key, false);
    return table;
}

static void start_row(tn_text_table *table, const tn_point *point) {
    for (size_t i = 0; i < point->sweep.settings.n; i++)
        tn_table_add_text(table, point->sweep.settings.items[i].text);
}

static tn_text_table new_run_table(tn_arena *arena, const tn_study *study) {
    tn_text_table table = new_table(arena, study);
    tn_cells_add_columns(&table, false, TN_JSON_WORDS("source", "scheduler", "estimator"));
    tn_table_add_column(&table, "seed", true);
    return table;
}

static void start_run_row(tn_text_table *table, tn_study_record run) {
    start_row(table, run.point);
    tn_table_add_text(table, tn_run_source_name(run.record->source));
    tn_table_add_text(table, run.record->scheduler);
    tn_table_add_text(table, run.record->estimator);
    tn_table_add_cell(table, "%lu", run.record->seed);
}

tn_text_table tn_results_runs_table(tn_arena *arena, const tn_study *study) {
    tn_text_table table = new_run_table(arena, study);
    tn_cells_add_columns(&table, true,
                         TN_JSON_WORDS("makespan", "lower_bound", "mean_latency", "p50_latency",
                                       "p95_latency", "p99_latency", "throughput", "host", "rack",
                                       "remote", "imbalance", "queries", "unfinished"));
    tn_cells_add_columns(&table, false, TN_JSON_WORDS("backend", "bottleneck"));
    tn_study_record_list runs = tn_study_records(study, arena);
    for (size_t i = 0; i < runs.n; i++) {
        const tn_record *record = runs.items[i].record;
        start_run_row(&table, runs.items[i]);
        const double times[] = {record->makespan_s,     record->lower_bound_s,
                                record->latency.mean_s, record->latency.p50_s,
                                record->latency.p95_s,  record->latency.p99_s};
        for (size_t j = 0; j < G_N_ELEMENTS(times); j++)
            tn_cell_exact(&table, times[j]);
        tn_cell_exact(&table, record->throughput);
        for (size_t j = 0; j < TN_N_LOCALITIES; j++)
            tn_table_add_cell(&table, "%lu", record->locality[j]);
        tn_cell_exact(&table, tn_metric_of(record, TN_METRIC_IMBALANCE));
        tn_table_add_cell(&table, "%zu", record->queries.n);
        tn_table_add_cell(&table, "%zu", tn_record_count_unfinished(record));
        tn_table_add_text(&table, record->backend);
        tn_table_add_text(&table, record->bottleneck);
    }
    return table;
}

static void add_range_row(tn_text_table *table, tn_study_record run, size_t index) {
    const tn_range_record *range = &run.record->ranges.items[index];
    bool has_run = range->worker != TN_NO_INDEX;
    start_run_row(table, run);
    tn_table_add_cell(table, "%zu", index);
    tn_table_add_text(table, run.record->queries.items[range->query].name);
    tn_table_add_text(table, has_run ? run.record->workers.items[range->worker].name : NULL);
    tn_table_add_text(table, has_run ? tn_locality_name(range->locality) : NULL);
    tn_table_add_cell(table, "%lu", range->bytes);
    tn_table_add_cell(table, "%lu", range->read_bytes);
    tn_cell_exact(table, has_run ? range->start_s : NAN);
    tn_cell_exact(table, has_run ? range->end_s : NAN);
}

tn_text_table tn_results_ranges_table(tn_arena *arena, const tn_study *study) {
    tn_text_table table = new_run_table(arena, study);
    tn_table_add_column(&table, "range", true);
    tn_cells_add_columns(&table, false, TN_JSON_WORDS("query", "worker", "locality"));
    tn_cells_add_columns(&table, true, TN_JSON_WORDS("bytes", "read_bytes", "start", "end"));
    tn_study_record_list runs = tn_study_records(study, arena);
    for (size_t i = 0; i < runs.n; i++) {
        for (size_t j = 0; j < runs.items[i].record->ranges.n; j++)
            add_range_row(&table, runs.items[i], j);
    }
    return table;
}

/* Which columns the summary needs, over all points. */
typedef struct {
    bool has[TN_N_RUN_SOURCES];
    bool has_unfinished;
    tn_run_source main_source; /* one that every point has */
    tn_metric metric;
    const tn_point *first_point; /* NULL without a sweep */
} summary_shape;

static summary_shape shape_of(tn_arena *arena, const tn_study *study) {
    summary_shape shape = {.metric = tn_study_metric(study)};
    tn_study_record_list runs = tn_study_records(study, arena);
    for (size_t i = 0; i < runs.n; i++) {
        shape.has[runs.items[i].record->source] = true;
        shape.has_unfinished |= tn_record_count_unfinished(runs.items[i].record) > 0;
    }
    shape.main_source = shape.has[TN_RUN_SIMULATED] ? TN_RUN_SIMULATED : TN_RUN_MEASURED;
    shape.first_point = study->points.n > 1 ? &study->points.items[0] : NULL;
    return shape;
}

static void add_summary_row(tn_text_table *table, const summary_shape *shape, const tn_point *point,
                            size_t arm) {
    start_row(table, point);
    tn_table_add_text(table, point->arms.items[arm].label);
    size_t n_unfinished = 0;
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        if (!shape->has[source])
            continue;
        tn_sample sample = tn_sample_of(point, arm, source);
        tn_cell_sample_time(table, sample, shape->metric);
        if (point->arms.n > 1)
            tn_cell_change(table, sample, tn_point_baseline(point, arm, source), shape->metric);
        if (shape->first_point)
            tn_cell_change(table, sample, tn_sample_of(shape->first_point, arm, source),
                           shape->metric);
        n_unfinished += tn_sample_count_unfinished(sample);
    }
    tn_sample sample = tn_sample_of(point, arm, shape->main_source);
    tn_metric beside =
        shape->metric == TN_METRIC_MAKESPAN ? TN_METRIC_LOWER_BOUND : TN_METRIC_P95_LATENCY;
    double beside_s =
        tn_sample_count_unfinished(sample) ? NAN : tn_sample_mean(sample, beside).mean;
    tn_cell_time(table, (tn_mean){.mean = beside_s, .margin = NAN});
    tn_cell_rounded(table, 100 * tn_sample_mean(sample, TN_METRIC_HOST_LOCAL).mean, 0, "%");
    tn_cell_rounded(table, tn_sample_mean(sample, TN_METRIC_IMBALANCE).mean, 2, "");
    if (shape->has_unfinished)
        tn_table_add_cell(table, "%zu", n_unfinished);
}

tn_text_table tn_results_summary_table(tn_arena *arena, const tn_study *study) {
    summary_shape shape = shape_of(arena, study);
    bool by_makespan = shape.metric == TN_METRIC_MAKESPAN;
    tn_text_table table = new_table(arena, study);
    tn_table_add_column(&table, tn_point_arm_title(study->points.items), false);
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        const char *title = tn_arena_printf(arena, "%s %s", tn_run_source_name(source),
                                            by_makespan ? "makespan" : "latency");
        if (shape.has[source])
            tn_table_add_column(&table, title, true);
        if (shape.has[source] && study->points.items[0].arms.n > 1)
            tn_table_add_column(&table, "vs first", true);
        if (shape.has[source] && shape.first_point)
            tn_table_add_column(&table, "vs first point", true);
    }
    tn_cells_add_columns(&table, true,
                         TN_JSON_WORDS(by_makespan ? "bound" : "p95", "local", "imbalance"));
    if (shape.has_unfinished)
        tn_table_add_column(&table, "unfinished", true);
    for (size_t i = 0; i < study->points.n; i++) {
        for (size_t arm = 0; arm < study->points.items[i].arms.n; arm++)
            add_summary_row(&table, &shape, &study->points.items[i], arm);
    }
    return table;
}

tn_text_table tn_results_prices_table(tn_arena *arena, const tn_study *study) {
    tn_text_table table = new_table(arena, study);
    tn_table_add_column(&table, tn_point_arm_title(study->points.items), false);
    tn_cells_add_columns(&table, true,
                         TN_JSON_WORDS("price an hour", tn_metric_name(study->target.metric)));
    tn_table_add_column(&table, "target", false);
    tn_offer_list offers = tn_offers_of(arena, study);
    for (size_t i = 0; i < offers.n; i++) {
        const tn_offer *offer = &offers.items[i];
        start_row(&table, offer->point);
        tn_table_add_text(&table, offer->point->arms.items[offer->arm].label);
        tn_table_add_text(&table, tn_price_text(offer->price).text);
        tn_cell_time(&table, offer->time);
        tn_table_add_text(&table, tn_verdict_name(offer->verdict));
    }
    return table;
}
