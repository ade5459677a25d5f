/* A comparison as tables and as JSON. */
#include "bench/compare/compare.h"
#include "bench/study/cells.h"

#include <math.h>

enum { MAX_SHOWN_CHARACTERS = 48, N_NUMBERS = 6 };

static const char *const NUMBER_NAMES[N_NUMBERS + 1] = {"a",        "a_margin", "b",
                                                        "b_margin", "change",   "change_margin"};

/* A time that includes unfinished queries is left out. */
static tn_mean time_of(tn_sample sample, tn_metric metric) {
    return tn_sample_count_unfinished(sample) ? (tn_mean){NAN, NAN}
                                              : tn_sample_mean(sample, metric);
}

static void find_numbers(const tn_pairing *pairing, tn_metric metric, double numbers[N_NUMBERS]) {
    tn_sample a = tn_pairing_sample(pairing, 0), b = tn_pairing_sample(pairing, 1);
    tn_mean intervals[] = {time_of(a, metric), time_of(b, metric), {NAN, NAN}};
    if (!isnan(intervals[0].mean) && !isnan(intervals[1].mean))
        intervals[2] = tn_sample_difference(b, a, metric);
    for (size_t i = 0; i < G_N_ELEMENTS(intervals); i++) {
        numbers[2 * i] = intervals[i].mean;
        numbers[2 * i + 1] = intervals[i].margin;
    }
}

static void add_times(tn_text_table *table, const tn_pairing *pairing, tn_metric metric,
                      bool is_exact) {
    if (is_exact) {
        double numbers[N_NUMBERS];
        find_numbers(pairing, metric, numbers);
        for (size_t i = 0; i < N_NUMBERS; i++)
            tn_cell_exact(table, numbers[i]);
        return;
    }
    tn_sample a = tn_pairing_sample(pairing, 0), b = tn_pairing_sample(pairing, 1);
    tn_cell_time(table, time_of(a, metric));
    tn_cell_time(table, time_of(b, metric));
    tn_cell_change(table, b, a, metric);
}

tn_text_table tn_compared_times_table(const tn_compared *compared, bool is_exact) {
    tn_text_table table = {.arena = compared->arena};
    bool has_points = is_exact, has_estimators = is_exact;
    for (size_t i = 0; i < compared->pairings.n; i++) {
        has_points |= *compared->pairings.items[i]->point != '\0';
        has_estimators |= compared->pairings.items[i]->example->estimator != NULL;
    }
    if (has_points)
        tn_table_add_column(&table, "point", false);
    tn_cells_add_columns(&table, false,
                         TN_JSON_WORDS("source", "scheduler", has_estimators ? "estimator" : NULL));
    const char *metric = tn_metric_name(compared->metric);
    tn_cells_add_columns(&table, true,
                         is_exact ? NUMBER_NAMES
                                  : TN_JSON_WORDS(tn_arena_printf(table.arena, "%s in A", metric),
                                                  "in B", "change"));
    tn_table_add_column(&table, "verdict", false);
    for (size_t i = 0; i < compared->pairings.n; i++) {
        const tn_pairing *pairing = compared->pairings.items[i];
        if (has_points)
            tn_table_add_text(&table, *pairing->point ? pairing->point : NULL);
        tn_table_add_text(&table, tn_run_source_name(pairing->example->source));
        tn_table_add_text(&table, pairing->example->scheduler);
        if (has_estimators)
            tn_table_add_text(&table, pairing->example->estimator);
        add_times(&table, pairing, compared->metric, is_exact);
        tn_table_add_text(&table, tn_pairing_verdict(pairing, compared->metric));
    }
    return table;
}

static void add_value(tn_text_table *table, const char *value) {
    tn_cell_shortened(table, value ? value : "(none)", MAX_SHOWN_CHARACTERS);
}

tn_text_table tn_compared_differences_table(const tn_compared *compared) {
    tn_text_table table = {.arena = compared->arena};
    tn_cells_add_columns(&table, false, TN_JSON_WORDS("what changed", "A", "B"));
    for (size_t i = 0; i < compared->differences.n; i++) {
        const tn_difference *difference = &compared->differences.items[i];
        tn_table_add_text(&table, difference->what);
        add_value(&table, difference->a);
        add_value(&table, difference->b);
    }
    return table;
}

static void add_text(cJSON *object, const char *key, const char *text) {
    cJSON_AddItemToObject(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

cJSON *tn_compared_json(const tn_compared *compared) {
    cJSON *json = cJSON_CreateObject();
    add_text(json, "metric", tn_metric_name(compared->metric));
    cJSON *differences = cJSON_AddArrayToObject(json, "differences");
    for (size_t i = 0; i < compared->differences.n; i++) {
        cJSON *object = tn_json_push_object(differences);
        add_text(object, "what", compared->differences.items[i].what);
        add_text(object, "a", compared->differences.items[i].a);
        add_text(object, "b", compared->differences.items[i].b);
    }
    cJSON *times = cJSON_AddArrayToObject(json, "times");
    for (size_t i = 0; i < compared->pairings.n; i++) {
        const tn_pairing *pairing = compared->pairings.items[i];
        cJSON *object = tn_json_push_object(times);
        add_text(object, "point", *pairing->point ? pairing->point : NULL);
        add_text(object, "source", tn_run_source_name(pairing->example->source));
        add_text(object, "scheduler", pairing->example->scheduler);
        add_text(object, "estimator", pairing->example->estimator);
        double numbers[N_NUMBERS];
        find_numbers(pairing, compared->metric, numbers);
        for (size_t j = 0; j < N_NUMBERS; j++)
            cJSON_AddNumberToObject(object, NUMBER_NAMES[j], numbers[j]);
        add_text(object, "verdict", tn_pairing_verdict(pairing, compared->metric));
    }
    return json;
}
