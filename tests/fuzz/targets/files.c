/* Files that have a reader of their own. What is read is written out again, to use all of it. */
#include "bench/compare/compare.h"
#include "engine/lake/iceberg/manifest.h"
#include "model/import/import.h"
#include "tests/fuzz/targets/readers.h"

enum { BLOCK_BYTES = 128 << 20 };

bool tn_fuzz_manifest(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(tn_lake_io) io = tn_lake_io_new();
    return tn_manifest_list_get(io, path, NULL) || tn_manifest_get(io, path, error);
}

bool tn_fuzz_report(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    const tn_import *import = tn_import_listing(arena, &path, 1, BLOCK_BYTES, NULL);
    if (!import)
        import = tn_import_hdfs(arena, &path, 1, error);
    if (import)
        g_free(tn_layout_to_json(&import->layout));
    return import;
}

bool tn_fuzz_layout(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    const tn_layout *layout = tn_layout_read(arena, path, error);
    if (layout)
        g_free(tn_layout_to_json(layout));
    return layout;
}

bool tn_fuzz_profile(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    const tn_costs *costs = tn_costs_load(arena, path, error);
    if (costs)
        cJSON_Delete(tn_costs_to_json(costs));
    return costs;
}

bool tn_fuzz_record(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(cJSON) json = tn_json_read_file(path, error);
    g_autoptr(tn_record) record = json ? tn_record_from_json(json, path, error) : NULL;
    if (!record)
        return false;
    cJSON_Delete(tn_record_to_json(record, true));
    g_free(tn_record_timeline((const tn_record *const *)&record, 1));
    return true;
}

/* Against other.json, or else against itself. */
bool tn_fuzz_results(const char *folder, const char *path, GError **error) {
    g_autofree char *other = g_build_filename(folder, "other.json", NULL);
    g_autoptr(tn_compared) compared =
        tn_compare_studies(path, g_file_test(other, G_FILE_TEST_EXISTS) ? other : path, error);
    if (!compared)
        return false;
    tn_compared_times_table(compared, false);
    tn_compared_differences_table(compared);
    cJSON_Delete(tn_compared_json(compared));
    return true;
}

bool tn_fuzz_workload(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_query_list workload = {0};
    return tn_workload_read(arena, (tn_name_list){.items = &path, .n = 1}, &workload, error);
}

/* Bare numbers are for the queries of workload.sql. */
bool tn_fuzz_numbers(const char *folder, const char *path, GError **error) {
    tn_fuzz_put_table(folder);
    g_autofree char *stats = g_build_filename(folder, "t.stats.json", NULL);
    g_autofree char *subplans = g_build_filename(folder, "workload.sql", NULL);
    g_autofree char *estimator = g_file_test(subplans, G_FILE_TEST_EXISTS)
                                     ? g_strdup_printf("file:path=%s,subplans=%s", path, subplans)
                                     : g_strdup_printf("file:path=%s", path);
    return tn_fuzz_run_sql((tn_session_sources){.stats = stats}, estimator, tn_fuzz_join, error);
}
