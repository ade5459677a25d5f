#include "bench/study/cells.h"
#include "bench/study/chain.h"
#include "bench/study/results.h"

/* The report's plans have the whole of longer joins. */
enum { MAX_JOINS_CHARACTERS = 56 };

tn_text_table tn_results_estimators_table(tn_arena *arena, const tn_point *point) {
    tn_text_table table = {.arena = arena};
    tn_metric metric = tn_point_metric(point);
    tn_table_add_column(&table, "estimator", false);
    tn_cells_add_columns(&table, true,
                         TN_JSON_WORDS("q-error p50", "p95", "max", "mean P-error", "other joins"));
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        if (tn_point_has(point, source))
            tn_cells_add_columns(&table, true,
                                 TN_JSON_WORDS(tn_run_source_name(source), "vs first"));
    }
    tn_estimator_chain_list chains = tn_chains_of(arena, point);
    for (size_t e = 0; e < chains.n; e++) {
        const tn_estimator_chain *chain = &chains.items[e];
        const tn_score *q_errors = &chain->scores.subplans;
        tn_table_add_text(&table, chain->label);
        const double factors[] = {q_errors->p50, q_errors->p95, q_errors->max,
                                  chain->scores.p_error.mean};
        for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
            tn_cell_factor(&table, factors[i]);
        tn_table_add_text(&table, e == 0 ? NULL
                                         : tn_arena_printf(arena, "%zu of %zu", chain->n_changed,
                                                           chain->queries.n));
        for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
            tn_sample sample = tn_sample_of(point, chain->arm, source);
            if (sample.n == 0)
                continue;
            tn_cell_sample_time(&table, sample, metric);
            tn_cell_change(&table, sample, tn_point_baseline(point, chain->arm, source), metric);
        }
    }
    return table;
}

static void add_query_row(tn_text_table *table, const tn_point *point,
                          const tn_estimator_chain *chain, const tn_query_chain *query) {
    tn_table_add_text(table, query->name);
    tn_table_add_text(table, chain->label);
    tn_cell_factor(table, query->most_q_error);
    tn_cell_factor(table, query->p_error);
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        if (!tn_point_has(point, source))
            continue;
        tn_query_status status;
        tn_mean time =
            tn_chain_query_time(tn_sample_of(point, chain->arm, source), query->name, &status);
        if (status == TN_STATUS_OK)
            tn_cell_time(table, time);
        else
            tn_table_add_text(table, tn_query_status_name(status));
    }
    tn_cell_shortened(table, chain->arm == 0 || query->is_changed ? query->joins : "the same",
                      MAX_JOINS_CHARACTERS);
}

tn_text_table tn_results_queries_table(tn_arena *arena, const tn_point *point) {
    tn_text_table table = {.arena = arena};
    tn_cells_add_columns(&table, false, TN_JSON_WORDS("query", "estimator"));
    tn_cells_add_columns(&table, true, TN_JSON_WORDS("worst q-error", "P-error"));
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        if (tn_point_has(point, source))
            tn_table_add_column(&table, tn_run_source_name(source), true);
    }
    tn_table_add_column(&table, "joins", false);
    tn_estimator_chain_list chains = tn_chains_of(arena, point);
    for (size_t q = 0; chains.n > 0 && q < chains.items[0].queries.n; q++) {
        for (size_t e = 0; e < chains.n; e++)
            add_query_row(&table, point, &chains.items[e], &chains.items[e].queries.items[q]);
    }
    return table;
}
