#include "engine/lake/iceberg/snapshot.h"

#include "base/parallel.h"
#include "engine/lake/iceberg/prune.h"
#include "engine/lake/iceberg/relocate.h"

#include <inttypes.h>

enum { MAX_FILES = 10 * 1000 * 1000 };

typedef struct {
    tn_manifest_ref ref;
    const char *path;
    const tn_manifest *contents;
} wanted_manifest;

typedef struct {
    tn_lake_io *io;
    TN_LIST(wanted_manifest) manifests;
} manifest_job;

/* An Avro file that is cut between two blocks looks whole, so only counts can tell. */
static bool check_count(const char *path, int64_t expected, int64_t found, GError **error) {
    return found >= expected || tn_fail(error, TN_ERROR_INPUT,
                                        "%s: truncated: expected %" PRId64 " files, found %" PRId64,
                                        path, expected, found);
}

static bool check_totals(const tn_iceberg_metadata *metadata, const char *path,
                         tn_manifest_ref_list refs, GError **error) {
    int64_t n_data_files = 0, n_delete_files = 0;
    for (size_t i = 0; i < refs.n; i++) {
        if (refs.items[i].n_live_files == TN_ICEBERG_UNKNOWN)
            return true;
        *(refs.items[i].holds_deletes ? &n_delete_files : &n_data_files) +=
            refs.items[i].n_live_files;
    }
    return check_count(path, metadata->n_data_files, n_data_files, error) &&
           check_count(path, metadata->n_delete_files, n_delete_files, error);
}

static bool list_manifests(tn_lake_io *io, const tn_iceberg_metadata *metadata,
                           const char *table_path, tn_arena *arena, tn_manifest_ref_list *refs,
                           GError **error) {
    for (size_t i = 0; i < metadata->manifests.n; i++)
        TN_PUSH(arena, refs,
                (tn_manifest_ref){metadata->manifests.items[i], .spec_id = TN_ICEBERG_UNKNOWN,
                                  .n_live_files = TN_ICEBERG_UNKNOWN});
    if (!metadata->manifest_list)
        return true;
    const char *path =
        tn_iceberg_relocate(metadata, table_path, metadata->manifest_list, arena, error);
    const tn_manifest_ref_list *listed = path ? tn_manifest_list_get(io, path, error) : NULL;
    if (!listed)
        return false;
    *refs = *listed;
    return check_totals(metadata, path, *refs, error);
}

static bool load_manifest(void *context, size_t task, G_GNUC_UNUSED size_t thread, GError **error) {
    manifest_job *job = context;
    wanted_manifest *manifest = &job->manifests.items[task];
    manifest->contents = tn_manifest_get(job->io, manifest->path, error);
    return manifest->contents && check_count(manifest->path, manifest->ref.n_live_files,
                                             (int64_t)manifest->contents->entries.n, error);
}

static bool add_files(const tn_iceberg_metadata *metadata, const wanted_manifest *manifest,
                      tn_arena *arena, tn_snapshot_files *files, GError **error) {
    int64_t spec_id = manifest->ref.spec_id >= 0         ? manifest->ref.spec_id
                      : manifest->contents->spec_id >= 0 ? manifest->contents->spec_id
                                                         : metadata->default_spec_id;
    const tn_partition_spec *spec = tn_iceberg_find_spec(metadata, spec_id);
    for (size_t i = 0; i < manifest->contents->entries.n; i++) {
        const tn_manifest_entry *entry = &manifest->contents->entries.items[i];
        if (!spec || spec->fields.n != entry->partition.n)
            return tn_fail(error, TN_ERROR_INPUT,
                           "%s: the files' partitions do not fit the table's spec %" PRId64,
                           manifest->path, spec_id);
        tn_live_file file = {entry, spec,
                             entry->sequence >= 0 ? entry->sequence : manifest->ref.sequence,
                             tn_arena_printf(arena, "%d:%s", spec->id, entry->partition_key)};
        TN_PUSH(arena, entry->content == TN_CONTENT_DATA ? &files->data : &files->deletes, file);
    }
    return true;
}

bool tn_iceberg_list_files(tn_lake_io *io, const tn_iceberg_metadata *metadata,
                           const char *table_path, const tn_scan_request *request, tn_arena *arena,
                           tn_snapshot_files *files, GError **error) {
    *files = (tn_snapshot_files){0};
    tn_manifest_ref_list refs = {0};
    if (!list_manifests(io, metadata, table_path, arena, &refs, error))
        return false;
    manifest_job job = {.io = io};
    for (size_t i = 0; i < refs.n; i++) {
        tn_manifest_ref ref = refs.items[i];
        if (!tn_iceberg_manifest_may_match(metadata, &ref, request, arena))
            continue;
        const char *path = tn_iceberg_relocate(metadata, table_path, ref.path, arena, error);
        if (!path)
            return false;
        TN_PUSH(arena, &job.manifests, (wanted_manifest){.ref = ref, .path = path});
    }
    bool ok = tn_parallel_for(job.manifests.n, tn_store_parallelism(table_path), load_manifest,
                              &job, error);
    size_t n_files = 0;
    for (size_t i = 0; ok && i < job.manifests.n; i++)
        n_files += job.manifests.items[i].contents->entries.n;
    if (n_files > MAX_FILES)
        return tn_fail(error, TN_ERROR_LIMIT,
                       "%s: expected at most %d files in a scan's manifests, found %zu",
                       metadata->path, MAX_FILES, n_files);
    for (size_t i = 0; ok && i < job.manifests.n; i++)
        ok = add_files(metadata, &job.manifests.items[i], arena, files, error);
    return ok;
}
