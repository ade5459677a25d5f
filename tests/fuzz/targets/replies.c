/* What `process` programs and servers answer, a line for each question or request. */
#include "engine/lake/hdfs_layout.h"
#include "engine/lake/store/store.h"
#include "tests/fuzz/targets/readers.h"
#include "tests/fuzz/targets/stand_ins.h"

static const char SCENARIO[] =
    "{\"cluster\": {\"hosts\": [{\"name\": \"dn\", \"count\": 2, \"disk_rate\": \"1 MB/s\"}]},"
    " \"workload\": [{\"scan\": {\"ranges\": [{\"bytes\": \"1 MB\", \"replicas\": [\"dn1\"]},"
    "   {\"bytes\": \"2 MB\", \"replicas\": [\"dn1\", \"dn2\"]}]}}],"
    " \"schedulers\": [\"process:command=none\"]}";

bool tn_fuzz_scheduler_replies(const char *folder, const char *path, GError **error) {
    tn_fuzz_put(folder, "scenario.json", SCENARIO);
    g_autofree char *scenario = g_build_filename(folder, "scenario.json", NULL);
    return tn_stand_ins_read_replies(path, error) && tn_fuzz_scenario(folder, scenario, error);
}

bool tn_fuzz_estimator_replies(const char *folder, const char *path, GError **error) {
    tn_fuzz_put_table(folder);
    g_autofree char *stats = g_build_filename(folder, "t.stats.json", NULL);
    return tn_stand_ins_read_replies(path, error) &&
           tn_fuzz_run_sql((tn_session_sources){.stats = stats}, "process:command=none",
                           tn_fuzz_join, error);
}

bool tn_fuzz_s3_replies(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    g_autoptr(tn_store) store = tn_store_new();
    tn_store_entry_list entries;
    return tn_stand_ins_read_replies(path, error) &&
           tn_store_list(store, "http://localhost/bucket/t", arena, &entries, error);
}

/* A layout takes listings, and then the blocks of each file. The last reply is a file's status. */
bool tn_fuzz_webhdfs_replies(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    const tn_layout *layout = tn_stand_ins_read_replies(path, error)
                                  ? tn_hdfs_layout_fetch(arena, "webhdfs://localhost/t", error)
                                  : NULL;
    if (!layout)
        return false;
    g_free(tn_layout_to_json(layout));
    g_autoptr(tn_store) store = tn_store_new();
    int64_t bytes;
    return tn_store_file_bytes(store, "webhdfs://localhost/t/a", &bytes, error);
}
