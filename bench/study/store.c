#include "bench/study/store.h"

#include "base/draft.h"
#include "base/file.h"
#include "base/stored.h"

#include <unistd.h>

enum { STORED_RUN_VERSION = 1 };

struct tn_run_store {
    char *folder;
    tn_stage *stage;
};

static bool remove_drafts(const tn_run_store *store, GError **error) {
    g_autoptr(GPtrArray) names = tn_file_list(store->folder, TN_DRAFT_PATTERN, error);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(store->folder, names->pdata[i], NULL);
        if (unlink(path) != 0)
            return tn_file_fail(path, error);
    }
    return names;
}

tn_run_store *tn_run_store_open(const char *folder, bool is_shard, GError **error) {
    g_autoptr(tn_run_store) store = g_new(tn_run_store, 1);
    *store = (tn_run_store){g_build_filename(folder, "runs", NULL),
                            tn_stage_open(folder, TN_STUDY_UNFINISHED, "study", is_shard, error)};
    return store->stage && (is_shard || remove_drafts(store, error)) ? g_steal_pointer(&store)
                                                                     : NULL;
}

void tn_run_store_free(tn_run_store *store) {
    if (!store)
        return;
    tn_stage_free(store->stage);
    g_free(store->folder);
    g_free(store);
}

tn_stage *tn_run_store_stage(const tn_run_store *store) {
    return store->stage;
}

static char *path_of(const tn_run_store *store, const char *digest) {
    return g_strdup_printf("%s/%s.json", store->folder, digest);
}

bool tn_run_store_load_json(const tn_run_store *store, const char *digest, cJSON **json,
                            GError **error) {
    g_autofree char *path = path_of(store, digest);
    return tn_stored_find(path, STORED_RUN_VERSION, NULL, json, error);
}

bool tn_run_store_save_json(const tn_run_store *store, const char *digest, cJSON *json,
                            GError **error) {
    cJSON_AddNumberToObject(json, "version", STORED_RUN_VERSION);
    g_autoptr(GString) text = g_string_new(NULL);
    tn_json_append(text, json);
    g_autofree char *path = path_of(store, digest);
    return tn_file_write(path, text->str, text->len, error);
}

bool tn_run_store_load(const tn_run_store *store, const char *digest, tn_record **record,
                       GError **error) {
    g_autoptr(cJSON) json = NULL;
    if (!tn_run_store_load_json(store, digest, &json, error))
        return false;
    g_autofree char *path = path_of(store, digest);
    *record = json ? tn_record_from_json(json, path, error) : NULL;
    return *record || !json;
}

bool tn_run_store_save(const tn_run_store *store, const char *digest, const tn_record *record,
                       GError **error) {
    g_autoptr(cJSON) json = tn_record_to_json(record, record->ranges.n > 0);
    return tn_run_store_save_json(store, digest, json, error);
}
