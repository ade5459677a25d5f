#include "engine/lake/hive/hive.h"

#include "base/parallel.h"
#include "engine/lake/hive/columns.h"
#include "engine/lake/types.h"

typedef struct {
    tn_lake_table base;
    tn_hive_folder *root;
    const tn_table *declared;
    const char *type_fault; /* why a column's type would be a guess, or NULL */
} hive_table;

static bool is_inspected(const tn_hive_file *file) {
    return file->footer || file->csv;
}

/* A CSV file without a header holds the declared columns that its folders do not. */
static tn_table declared_in_file(const tn_table *declared, const tn_hive_file *file,
                                 tn_arena *arena) {
    tn_table in_file = {0};
    for (size_t i = 0; declared && i < declared->columns.n; i++) {
        const tn_hive_folder *folder = file->folder;
        while (folder &&
               !(folder->key && tn_lake_table_find(declared, folder->key) == (ptrdiff_t)i))
            folder = folder->parent;
        if (!folder)
            TN_PUSH(arena, &in_file.columns, declared->columns.items[i]);
    }
    return in_file;
}

static bool inspect(const hive_table *hive, tn_hive_file *file, GError **error) {
    const tn_lake_context *lake = hive->base.lake;
    if (is_inspected(file))
        return true;
    if (file->format == TN_FORMAT_PARQUET) {
        file->footer = tn_parquet_footer_get(lake->io, file->ref, error);
    } else {
        g_autoptr(tn_arena) arena = tn_arena_new();
        tn_table in_file = declared_in_file(hive->declared, file, arena);
        file->csv = tn_csv_inspect(lake->io, file->ref, lake->options,
                                   hive->declared ? &in_file : NULL, error);
    }
    return is_inspected(file);
}

/* A file that is forgiven is left for a scan to report, if one wants it. A failed read may succeed
 * by then, and the scan would never tell that the table lacks that file's columns. */
typedef enum { FORGIVE_NOTHING, FORGIVE_DAMAGE, FORGIVE_ALL } forgiveness;

typedef struct {
    const hive_table *hive;
    tn_hive_file_list files;
    forgiveness forgives;
} inspection;

static bool inspect_task(void *context, size_t task, G_GNUC_UNUSED size_t thread, GError **error) {
    const inspection *job = context;
    g_autoptr(GError) fault = NULL;
    if (inspect(job->hive, job->files.items[task], &fault) || job->forgives == FORGIVE_ALL ||
        (job->forgives == FORGIVE_DAMAGE && !g_error_matches(fault, TN_ERROR, TN_ERROR_IO)))
        return true;
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

static bool inspect_all(const hive_table *hive, tn_hive_file_list files, forgiveness forgives,
                        GError **error) {
    inspection job = {hive, files, forgives};
    return tn_parallel_for(files.n, tn_store_parallelism(hive->root->path), inspect_task, &job,
                           error);
}

/* Stops at the first file that can be read, and keeps the first failure. */
static bool inspect_first(const hive_table *hive, tn_hive_folder *folder, GError **failure) {
    if (!tn_hive_list(hive->base.lake, (tn_hive_folder_list){.items = &folder, .n = 1},
                      *failure ? NULL : failure))
        return false;
    for (size_t i = 0; i < folder->files.n; i++) {
        if (inspect(hive, folder->files.items[i], *failure ? NULL : failure))
            return true;
    }
    for (size_t i = 0;
         i < folder->folders.n && !g_error_matches(*failure, TN_ERROR, TN_ERROR_LIMIT); i++) {
        if (inspect_first(hive, folder->folders.items[i], failure))
            return true;
    }
    return false;
}

typedef struct {
    const hive_table *hive;
    const tn_scan_request *request;
    tn_arena *arena, *scratch;
    tn_file_selection *selection;
} file_search;

/* The values that the folder and those above it give to partition columns. */
static bool find_constants(const file_search *search, const tn_hive_folder *folder,
                           tn_file_details *details, GError **error) {
    const tn_table *table = &search->hive->base.table;
    if (folder->parent && !find_constants(search, folder->parent, details, error))
        return false;
    ptrdiff_t column = folder->key ? tn_lake_table_find(table, folder->key) : -1;
    if (column < 0)
        return true;
    tn_constant_column constant = {.column = (size_t)column};
    if (!tn_hive_partition_value(folder, table->columns.items[column].type, &constant.value, error))
        return false;
    TN_PUSH(search->scratch, &details->constants, constant);
    return true;
}

static bool may_match(const file_search *search, const tn_hive_folder *folder, bool *may,
                      GError **error) {
    const tn_scan_request *request = search->request;
    tn_arena_reset(search->scratch);
    tn_file_details details = {0};
    if (!find_constants(search, folder, &details, error))
        return false;
    tn_bounds *bounds = TN_NEW_ARRAY(search->scratch, tn_bounds, request->columns.n);
    for (size_t i = 0; i < request->columns.n; i++) {
        for (size_t j = 0; j < details.constants.n; j++) {
            if (details.constants.items[j].column == request->columns.items[i])
                bounds[i] = tn_bounds_of_value(details.constants.items[j].value);
        }
    }
    *may = tn_bounds_judge(search->scratch, request->predicate, request->slots, bounds) !=
           TN_NO_ROW_PASSES;
    return true;
}

/* Its columns would not be matched with the named ones of the other files. */
static bool check_header(const hive_table *hive, const tn_hive_file *file, GError **error) {
    const tn_table *table = &hive->base.table;
    for (size_t i = 0; !hive->declared && !file->csv->has_header && i < table->columns.n; i++) {
        const tn_column *column = &table->columns.items[i];
        if (!column->is_partition && !g_str_has_prefix(column->name, TN_CSV_UNNAMED))
            return tn_fail(error, TN_ERROR_INPUT,
                           "%s: has no header, unlike other files of its table; add one, or "
                           "declare the table with --schema",
                           file->ref.path);
    }
    return true;
}

static bool select_own_files(const file_search *search, const tn_hive_folder *folder,
                             GError **error) {
    tn_arena_reset(search->scratch);
    tn_file_details details = {0};
    if (!find_constants(search, folder, &details, error))
        return false;
    tn_hive_file_list texts = {0};
    for (size_t i = 0; i < folder->files.n; i++) {
        if (folder->files.items[i]->format == TN_FORMAT_CSV)
            TN_PUSH(search->scratch, &texts, folder->files.items[i]);
    }
    if (texts.n > 0 && !inspect_all(search->hive, texts, FORGIVE_NOTHING, error))
        return false;
    for (size_t i = 0; i < folder->files.n; i++) {
        tn_hive_file *file = folder->files.items[i];
        file->is_selected = true;
        details.format = file->format;
        if (file->csv && !check_header(search->hive, file, error))
            return false;
        if (file->csv)
            details.csv = file->csv->layout;
        int64_t rows = file->csv ? file->csv->n_rows : file->footer ? file->footer->n_rows : -1;
        TN_PUSH(search->arena, &search->selection->files,
                tn_details_pack(search->arena, file->ref, rows, &details));
    }
    search->selection->n_partitions += folder->files.n > 0;
    search->selection->n_selected_partitions += folder->files.n > 0;
    return true;
}

/* A folder that was never listed counts as one. */
static size_t count_partitions(const tn_hive_folder *folder) {
    size_t n = !folder->is_listed || folder->files.n > 0;
    for (size_t i = 0; i < folder->folders.n; i++)
        n += count_partitions(folder->folders.items[i]);
    return n;
}

static bool select_under(const file_search *search, const tn_hive_folder *folder, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_hive_folder_list kept = {0};
    for (size_t i = 0; i < folder->folders.n; i++) {
        bool may;
        if (!may_match(search, folder->folders.items[i], &may, error))
            return false;
        if (may)
            TN_PUSH(arena, &kept, folder->folders.items[i]);
        else
            search->selection->n_partitions += count_partitions(folder->folders.items[i]);
    }
    bool ok = select_own_files(search, folder, error) &&
              tn_hive_list(search->hive->base.lake, kept, error);
    for (size_t i = 0; ok && i < kept.n; i++)
        ok = select_under(search, kept.items[i], error);
    return ok;
}

static bool any_has_column(tn_hive_file_list files, const char *name) {
    for (size_t i = 0; i < files.n; i++) {
        if (tn_hive_file_has_column(files.items[i], name))
            return true;
    }
    return false;
}

/* A misspelt name would read as NULL in every row. The files are tried from the cheapest: those
 * already open, those that a scan selected, and then all. */
static bool check_declared_column(const hive_table *hive, const tn_column *column, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_hive_file_list files = tn_hive_survey_known(hive->root, arena).files, selected = {0};
    if (column->is_partition || any_has_column(files, column->name))
        return true;
    for (size_t i = 0; i < files.n; i++) {
        if (files.items[i]->is_selected)
            TN_PUSH(arena, &selected, files.items[i]);
    }
    if (selected.n == 0)
        return true;
    if (!inspect_all(hive, selected, FORGIVE_NOTHING, error))
        return false;
    if (any_has_column(selected, column->name))
        return true;
    if (!tn_hive_list_all(hive->base.lake, hive->root, error))
        return false;
    tn_hive_survey whole = tn_hive_survey_known(hive->root, arena);
    for (size_t i = 0; i < whole.folders.n; i++) {
        const char *key = whole.folders.items[i]->key;
        if (key && tn_lake_same_name(key, column->name))
            return true;
    }
    if (!inspect_all(hive, whole.files, FORGIVE_DAMAGE, error))
        return false;
    return any_has_column(whole.files, column->name) ||
           tn_fail(error, TN_ERROR_INPUT, "%s: no file has the declared column \"%s\"",
                   hive->root->path, column->name);
}

static bool select_files(tn_table_source *source, const tn_scan_request *request, tn_arena *arena,
                         tn_file_selection *selection, GError **error) {
    const hive_table *hive = (hive_table *)source;
    g_autoptr(tn_arena) scratch = tn_arena_new();
    *selection = (tn_file_selection){0};
    if (hive->type_fault)
        return tn_fail(error, TN_ERROR_INPUT, "%s", hive->type_fault);
    bool ok =
        select_under(&(file_search){hive, request, arena, scratch, selection}, hive->root, error);
    for (size_t i = 0; ok && hive->declared && i < request->columns.n; i++)
        ok = check_declared_column(hive, &hive->base.table.columns.items[request->columns.items[i]],
                                   error);
    return ok;
}

static const char *identity(tn_table_source *source, GError **error) {
    const hive_table *hive = (hive_table *)source;
    if (!tn_hive_list_all(hive->base.lake, hive->root, error))
        return NULL;
    g_autoptr(tn_arena) arena = tn_arena_new();
    g_autoptr(GChecksum) digest = tn_identity_begin(&hive->base.table);
    tn_identity_add(digest, "escapes", hive->base.lake->options.csv_backslash_escapes);
    tn_hive_file_list files = tn_hive_survey_known(hive->root, arena).files;
    for (size_t i = 0; i < files.n; i++) {
        tn_file_ref file = files.items[i]->ref;
        tn_identity_add(digest, file.path + strlen(hive->root->path), file.bytes);
        tn_identity_add(digest, "", file.version);
    }
    return tn_arena_strdup(hive->base.lake->arena, g_checksum_get_string(digest));
}

static hive_table *new_table(const tn_lake_context *lake, const char *name, tn_hive_folder *root,
                             const tn_table *declared) {
    hive_table *hive = TN_NEW(lake->arena, hive_table);
    tn_lake_table_init(&hive->base, lake, TN_TABLE_HIVE, name, root->path);
    hive->base.source.select_files = select_files;
    hive->base.source.identity = identity;
    hive->root = root;
    hive->declared = declared;
    return hive;
}

static void describe(hive_table *hive) {
    g_autoptr(tn_arena) scratch = tn_arena_new();
    g_autoptr(GError) fault = NULL;
    if (!tn_hive_find_columns(&hive->base.table, tn_hive_survey_known(hive->root, scratch),
                              hive->declared, hive->base.lake->arena, &fault))
        hive->type_fault = tn_arena_strdup(hive->base.lake->arena, fault->message);
    tn_lake_table_adopt_keys(&hive->base, hive->declared);
}

/* No predicate on partitions can prune the files at the top. */
static bool inspect_unprunable(const hive_table *hive, GError **error) {
    const tn_lake_context *lake = hive->base.lake;
    bool wants_all = lake->options.inspects_every_file;
    if (wants_all && !tn_hive_list_all(lake, hive->root, error))
        return false;
    g_autoptr(tn_arena) scratch = tn_arena_new();
    return inspect_all(hive,
                       wants_all && !hive->declared
                           ? tn_hive_survey_known(hive->root, scratch).files
                           : hive->root->files,
                       FORGIVE_DAMAGE, error);
}

tn_lake_table *tn_hive_open(const tn_lake_context *lake, const char *name, tn_hive_folder *root,
                            const tn_table *declared, GError **error) {
    hive_table *hive = new_table(lake, name, root, declared);
    if (!inspect_unprunable(hive, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    if (!inspect_first(hive, root, &failure) && (failure || !declared)) {
        if (failure)
            g_propagate_error(error, g_steal_pointer(&failure));
        else
            g_set_error(error, TN_ERROR, TN_ERROR_INPUT, "%s: found no Parquet or CSV files",
                        root->path);
        return NULL;
    }
    describe(hive);
    if (hive->type_fault && root->folders.n == 0) /* no further file can settle it */
        return tn_fail_null(error, TN_ERROR_INPUT, "%s", hive->type_fault);
    return lake->options.inspects_every_file ? tn_hive_revise(&hive->base, true) : &hive->base;
}

static bool same_columns(const tn_table *a, const tn_table *b) {
    bool same = a->columns.n == b->columns.n;
    for (size_t i = 0; same && i < a->columns.n; i++) {
        const tn_column *first = &a->columns.items[i], *second = &b->columns.items[i];
        same = strcmp(first->name, second->name) == 0 && tn_type_equal(first->type, second->type) &&
               first->is_partition == second->is_partition;
    }
    return same;
}

tn_lake_table *tn_hive_revise(tn_lake_table *table, bool every_file) {
    const hive_table *hive = (hive_table *)table;
    if (hive->root->folders.n == 0)
        return table;
    if (every_file)
        tn_hive_list_all(table->lake, hive->root, NULL);
    g_autoptr(tn_arena) scratch = tn_arena_new();
    tn_hive_survey seen = tn_hive_survey_known(hive->root, scratch);
    tn_hive_file_list wanted = {0};
    for (size_t i = 0; !hive->declared && i < seen.files.n; i++) {
        tn_hive_file *file = seen.files.items[i];
        if (!is_inspected(file) && (every_file || file->is_selected))
            TN_PUSH(scratch, &wanted, file);
    }
    inspect_all(hive, wanted, FORGIVE_ALL, NULL);
    tn_table found = {0};
    bool has_fault = !tn_hive_find_columns(&found, seen, hive->declared, scratch, NULL);
    if (same_columns(&found, &table->table) && has_fault == (hive->type_fault != NULL))
        return table;
    hive_table *revised = new_table(table->lake, table->table.name, hive->root, hive->declared);
    describe(revised);
    return &revised->base;
}
