#include "base/file.h"
#include "bench/compare/differences.h"
#include "bench/study/results.h"

#include <math.h>

static void add_record(tn_compared *compared, GHashTable *by_name, const char *point,
                       tn_record *record, size_t side) {
    tn_arena *arena = compared->arena;
    char *name = tn_arena_printf(arena, "%s\n%d\n%s\n%s", point, record->source, record->scheduler,
                                 record->estimator ? record->estimator : "");
    tn_pairing *pairing = g_hash_table_lookup(by_name, name);
    if (!pairing) {
        pairing = TN_NEW(arena, tn_pairing);
        *pairing = (tn_pairing){point, .example = record};
        g_hash_table_insert(by_name, name, pairing);
        TN_PUSH(arena, &compared->pairings, pairing);
    }
    /* A policy that was listed twice has no more seeds for it. */
    for (size_t i = 0; i < pairing->sides[side].n; i++) {
        if (pairing->sides[side].items[i]->seed == record->seed)
            return;
    }
    TN_PUSH(arena, &pairing->sides[side], record);
}

static char *find_results(const char *given, GError **error) {
    if (!g_file_test(given, G_FILE_TEST_IS_DIR))
        return g_strdup(given);
    g_autofree char *mark = g_build_filename(given, TN_STUDY_UNFINISHED, NULL);
    bool is_unfinished;
    if (!tn_file_exists(mark, &is_unfinished, error))
        return NULL;
    return is_unfinished ? tn_fail_null(error, TN_ERROR_INPUT,
                                        "%s: its last study has not finished; repeat that, or name "
                                        "an earlier study's " TN_RESULTS_FILE " itself",
                                        given)
                         : g_build_filename(given, TN_RESULTS_FILE, NULL);
}

static cJSON *read_side(tn_compared *compared, GHashTable *by_name, const char *given, size_t side,
                        GError **error) {
    g_autofree char *path = find_results(given, error);
    g_autoptr(cJSON) json = path ? tn_json_read_file(path, error) : NULL;
    if (!json)
        return NULL;
    tn_json_reader reader = {.root = json, .name = path};
    tn_json_check_version(&reader, json, TN_RESULTS_VERSION);
    tn_json_require(&reader, json, TN_JSON_WORDS("runs", "scenario", "metric"));
    const cJSON *run, *runs = tn_json_array(&reader, json, "runs");
    const char *metric = tn_json_text(&reader, json, "metric", "");
    if (!tn_json_finish(&reader, error))
        return NULL;
    if (strcmp(metric, tn_metric_name(TN_METRIC_MEAN_LATENCY)) == 0)
        compared->metric = TN_METRIC_MEAN_LATENCY;
    size_t number = 0;
    cJSON_ArrayForEach (run, runs) {
        g_autofree char *name = g_strdup_printf("%s: runs[%zu]", path, number++);
        tn_record *record = tn_record_from_json(run, name, error);
        if (!record)
            return NULL;
        g_ptr_array_add(compared->records, record);
        add_record(compared, by_name, tn_differences_point(compared->arena, run), record, side);
    }
    return g_steal_pointer(&json);
}

/* A query's answer does not depend on the seed, so one run of each side tells. */
static void compare_rows(tn_compared *compared, const tn_pairing *pairing, GHashTable *noted) {
    if (pairing->sides[0].n == 0 || pairing->sides[1].n == 0 || !pairing->example->estimator)
        return;
    tn_arena *arena = compared->arena;
    const tn_record *a = pairing->sides[0].items[0], *b = pairing->sides[1].items[0];
    g_autoptr(GHashTable) of_b = g_hash_table_new(g_str_hash, g_str_equal);
    for (tn_query_record *query = b->queries.items;
         query && query < b->queries.items + b->queries.n; query++) {
        if (query->status == TN_STATUS_OK)
            g_hash_table_insert(of_b, (char *)query->name, query);
    }
    for (size_t i = 0; i < a->queries.n; i++) {
        const tn_query_record *query = &a->queries.items[i];
        const tn_query_record *other = g_hash_table_lookup(of_b, query->name);
        if (other && query->status == TN_STATUS_OK && query->rows != other->rows &&
            g_hash_table_add(noted, (char *)query->name))
            TN_PUSH(arena, &compared->differences,
                    (tn_difference){tn_arena_printf(arena, "rows of %s", query->name),
                                    tn_arena_printf(arena, "%lu", query->rows),
                                    tn_arena_printf(arena, "%lu", other->rows)});
    }
}

tn_compared *tn_compare_studies(const char *a, const char *b, GError **error) {
    g_autoptr(tn_compared) compared = g_new(tn_compared, 1);
    *compared =
        (tn_compared){.arena = tn_arena_new(),
                      .records = g_ptr_array_new_with_free_func((GDestroyNotify)tn_record_free),
                      .metric = TN_METRIC_MAKESPAN};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(cJSON) of_a = read_side(compared, by_name, a, 0, error);
    g_autoptr(cJSON) of_b = of_a ? read_side(compared, by_name, b, 1, error) : NULL;
    if (!of_b)
        return NULL;
    compared->differences = tn_differences_of(compared->arena, of_a, of_b);
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < compared->pairings.n; i++)
        compare_rows(compared, compared->pairings.items[i], noted);
    return g_steal_pointer(&compared);
}

void tn_compared_free(tn_compared *compared) {
    if (!compared)
        return;
    g_ptr_array_unref(compared->records);
    tn_arena_free(compared->arena);
    g_free(compared);
}

tn_sample tn_pairing_sample(const tn_pairing *pairing, size_t side) {
    return (tn_sample){pairing->sides[side].items, pairing->sides[side].n};
}

const char *tn_pairing_verdict(const tn_pairing *pairing, tn_metric metric) {
    tn_sample a = tn_pairing_sample(pairing, 0), b = tn_pairing_sample(pairing, 1);
    if (a.n == 0 || b.n == 0)
        return a.n > 0 ? "only in A" : "only in B";
    bool failed_a = tn_sample_count_unfinished(a) > 0, failed_b = tn_sample_count_unfinished(b) > 0;
    if (failed_a || failed_b)
        return !failed_b ? "unfinished in A" : !failed_a ? "unfinished in B" : "unfinished in both";
    tn_mean gap = tn_sample_difference(b, a, metric);
    if (gap.mean == 0 && !(gap.margin > 0))
        return "the same";
    if (isnan(gap.margin))
        return "too few seeds to tell";
    return tn_sample_is_behind(b, a, metric)   ? "slower"
           : tn_sample_is_behind(a, b, metric) ? "faster"
                                               : "within the noise";
}
