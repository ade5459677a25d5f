/* bench/study/store.h: a study's finished runs, one file each, named by a digest of all that the
 * run depends on. So a repeated study finds them, and one with changed inputs does not.
 * Threads may load and save different runs at once. */
#pragma once
#include "base/stage.h"
#include "model/record/record.h"

typedef struct tn_run_store tn_run_store;

/* The mark of a folder whose last study has not ended. Any results there are an earlier one's. */
#define TN_STUDY_UNFINISHED "_unfinished-study"

/* Locks the folder. Shards share the lock with each other, and with nothing else. */
tn_run_store *tn_run_store_open(const char *folder, bool is_shard, GError **error);
void tn_run_store_free(tn_run_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_run_store, tn_run_store_free)

/* For the files beside runs/. The store owns it. */
tn_stage *tn_run_store_stage(const tn_run_store *store);

/* Any object. The caller frees *json, which is NULL if there is none that is whole. Saving adds a
 * version. */
bool tn_run_store_load_json(const tn_run_store *store, const char *digest, cJSON **json,
                            GError **error);
bool tn_run_store_save_json(const tn_run_store *store, const char *digest, cJSON *json,
                            GError **error);

/* Sets *record to NULL if there is none. */
bool tn_run_store_load(const tn_run_store *store, const char *digest, tn_record **record,
                       GError **error);
bool tn_run_store_save(const tn_run_store *store, const char *digest, const tn_record *record,
                       GError **error);
