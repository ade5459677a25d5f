/* The cache of statistics. Each table has a folder, whose presence says that it was analyzed, and
 * in it a file for each of its last few states: a query may read an older snapshot, or read the
 * same files through another schema. */
#include "base/file.h"
#include "base/stored.h"
#include "bench/analyze/collect.h"

#include <errno.h>
#include <glib/gstdio.h>

enum { CACHE_VERSION = 1, STATES_KEPT = 4 };

typedef struct {
    const char *path;
    int64_t written_ns;
} state;
typedef TN_LIST(state) state_list;

/* A lake that is no folder of this machine goes by its URL. */
static char *table_folder(const char *location, const tn_table *table, GError **error) {
    g_autofree char *resolved = realpath(location, NULL);
    if (!resolved && errno != ENOENT && errno != EACCES && errno != ENAMETOOLONG) {
        tn_file_fail(location, error);
        return NULL;
    }
    g_autofree char *key = g_strconcat(resolved ? resolved : location, "\n", table->name, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_build_filename(g_get_user_cache_dir(), "tarn", "statistics", digest, NULL);
}

static int newest_first(const void *a, const void *b) {
    int64_t first = ((const state *)a)->written_ns, second = ((const state *)b)->written_ns;
    return (first < second) - (first > second);
}

/* Another process may be removing old states meanwhile. */
static bool list_states(tn_arena *arena, const char *folder, state_list *states, GError **error) {
    g_autoptr(GPtrArray) names = tn_file_list(folder, "*.json", error);
    for (size_t i = 0; names && i < names->len; i++) {
        const char *path = tn_arena_printf(arena, "%s/%s", folder, (const char *)names->pdata[i]);
        struct stat status;
        if (stat(path, &status) == 0)
            TN_PUSH(arena, states,
                    (state){path,
                            status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec});
        else if (errno != ENOENT)
            return tn_file_fail(path, error);
    }
    if (states->n > 0)
        qsort(states->items, states->n, sizeof(state), newest_first);
    return names;
}

static bool has_same_types(const tn_table *stored, const tn_table *table) {
    bool is_same = stored->columns.n == table->columns.n;
    for (size_t i = 0; is_same && i < table->columns.n; i++)
        is_same = tn_type_equal(stored->columns.items[i].type, table->columns.items[i].type);
    return is_same;
}

/* Sets table->statistics, unless the state is missing or damaged. */
static bool load(tn_arena *arena, const char *path, tn_table *table, GError **error) {
    g_autoptr(cJSON) json = NULL;
    if (!tn_stored_find(path, CACHE_VERSION, NULL, &json, error))
        return false;
    const cJSON *statistics = tn_json_get(json, "statistics");
    tn_table_list stored;
    if (statistics && tn_statistics_from_json(arena, statistics, path, &stored, NULL) &&
        stored.n == 1 && has_same_types(stored.items[0], table))
        table->statistics = stored.items[0]->statistics;
    return true;
}

static bool store(const char *path, tn_table *table, double sample_fraction, GError **error) {
    g_autoptr(cJSON) json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "version", CACHE_VERSION);
    cJSON_AddNumberToObject(json, "sample_fraction", sample_fraction);
    cJSON_AddItemToObject(json, "statistics",
                          tn_statistics_to_json((tn_table_list){.items = &table, .n = 1}));
    g_autoptr(GString) text = g_string_new(NULL);
    tn_json_append(text, json);
    return tn_file_write(path, text->str, text->len, error);
}

static bool find_last_fraction(state_list states, double *fraction, GError **error) {
    g_autoptr(cJSON) json = NULL;
    if (states.n > 0 && !tn_stored_find(states.items[0].path, CACHE_VERSION, NULL, &json, error))
        return false;
    double last = cJSON_GetNumberValue(tn_json_get(json, "sample_fraction"));
    *fraction = last > 0 && last < 1 ? last : 1;
    return true;
}

static bool collect_and_store(tn_arena *arena, tn_table *table, tn_analyze_options options,
                              const char *folder, const char *path, GError **error) {
    state_list states = {0};
    if (!list_states(arena, folder, &states, error) ||
        (options.sample_fraction == 0 &&
         !find_last_fraction(states, &options.sample_fraction, error)))
        return false;
    bool was_asked = options.when == TN_ANALYZE_ALWAYS;
    /* What other commands collect on the way must not depend on their own seeds. */
    if (!was_asked)
        options.seed = 1;
    table->statistics = tn_analyze_collect(arena, table, &options, error);
    if (!table->statistics)
        return false;
    if (!store(path, table, options.sample_fraction, was_asked ? error : NULL))
        return !was_asked;
    for (size_t i = STATES_KEPT - 1; i < states.n; i++) {
        if (strcmp(states.items[i].path, path) != 0)
            g_unlink(states.items[i].path);
    }
    return true;
}

bool tn_analyze_table(tn_arena *arena, tn_table *table, const tn_analyze_options *options,
                      GError **error) {
    g_autofree char *folder =
        table_folder(options->location ? options->location : "", table, error);
    bool was_analyzed;
    if (!folder || !tn_file_exists(folder, &was_analyzed, error))
        return false;
    if (options->when == TN_ANALYZE_REFRESH && !was_analyzed)
        return true;
    const char *identity = table->source->identity(table->source, error);
    if (!identity)
        return false;
    g_autofree char *path = g_strdup_printf("%s/%s.json", folder, identity);
    table->statistics = NULL;
    if (options->when != TN_ANALYZE_ALWAYS && !load(arena, path, table, error))
        return false;
    return table->statistics || collect_and_store(arena, table, *options, folder, path, error);
}
