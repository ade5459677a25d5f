#include "engine/lake/hive/tree.h"

#include "base/parallel.h"

/* Only a loop of links is deeper. */
enum { MAX_DEPTH = 24 };

static const struct {
    const char *extension;
    tn_file_format format;
} EXTENSIONS[] = {
    {".parquet", TN_FORMAT_PARQUET}, {".parq", TN_FORMAT_PARQUET}, {".csv", TN_FORMAT_CSV},
    {".tsv", TN_FORMAT_CSV},         {".tbl", TN_FORMAT_CSV},      {".dat", TN_FORMAT_CSV},
    {".csv.gz", TN_FORMAT_CSV},      {".tsv.gz", TN_FORMAT_CSV},   {".tbl.gz", TN_FORMAT_CSV},
    {".dat.gz", TN_FORMAT_CSV},      {".pq", TN_FORMAT_PARQUET},
};

static size_t match_extension(const char *name, tn_file_format *format) {
    size_t length = strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(EXTENSIONS); i++) {
        size_t tail = strlen(EXTENSIONS[i].extension);
        if (length > tail &&
            g_ascii_strcasecmp(name + length - tail, EXTENSIONS[i].extension) == 0) {
            *format = EXTENSIONS[i].format;
            return length - tail;
        }
    }
    *format = TN_FORMAT_PARQUET;
    return 0;
}

size_t tn_hive_stem_length(const char *name) {
    tn_file_format format;
    return match_extension(name, &format);
}

/* Hive, Trino and Spark write files such as 000000_0, a bare UUID, and part-00000-UUID.c000. */
static bool is_bare_data_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot[1] == 'c' && g_ascii_isdigit(dot[2]) : strpbrk(name, "0123456789") != NULL;
}

static bool is_data_name(const char *name) {
    return tn_hive_stem_length(name) > 0 || is_bare_data_name(name);
}

/* Passing over such a file would silently lose its rows. */
static bool is_foreign_data_name(const char *name) {
    static const char *const FORMATS[] = {".orc", ".avro", NULL};
    static const char *const CODECS[] = {".gz",  ".gzip",   ".bz2",     ".xz",  ".zst", ".zstd",
                                         ".lz4", ".snappy", ".deflate", ".zip", NULL};
    const char *dot = strrchr(name, '.');
    if (!dot || is_data_name(name))
        return false;
    g_autofree char *stem = g_strndup(name, (size_t)(dot - name));
    return g_strv_contains(FORMATS, dot) || (g_strv_contains(CODECS, dot) && is_data_name(stem));
}

static bool is_hidden(const char *name) {
    return name[0] == '.' || (name[0] == '_' && !strchr(name, '='));
}

/* Hive's transactions write folders such as base_0000005 and delta_0000006_0000006. */
static bool marks_other_table_format(const tn_store_entry *entry) {
    return entry->kind == TN_ENTRY_FOLDER &&
           (strcmp(entry->name, "_delta_log") == 0 || strcmp(entry->name, ".hoodie") == 0 ||
            g_str_has_prefix(entry->name, "delete_delta_") ||
            g_str_has_prefix(entry->name, "delta_000") ||
            g_str_has_prefix(entry->name, "base_000"));
}

static void add_file(tn_hive_folder *folder, const char *path, const tn_store_entry *entry,
                     tn_arena *arena) {
    tn_hive_file *file = TN_NEW(arena, tn_hive_file);
    *file = (tn_hive_file){.ref = {path, entry->bytes, entry->version}, .folder = folder};
    match_extension(entry->name, &file->format);
    TN_PUSH(arena, &folder->files, file);
}

tn_hive_folder *tn_hive_tree_new(tn_arena *arena, const char *path, const tn_store_entry *entry) {
    tn_hive_folder *root = TN_NEW(arena, tn_hive_folder);
    *root = (tn_hive_folder){.path = path, .is_listed = entry->kind != TN_ENTRY_FOLDER};
    if (root->is_listed)
        add_file(root, path, entry, arena);
    return root;
}

/* As in Hive, a percent sign that starts no escape stands for itself. */
static const char *unescape(tn_arena *arena, const char *text, size_t length) {
    char *plain = tn_arena_strndup(arena, text, length), *out = plain;
    for (const char *at = plain; *at; at++) {
        int high = *at == '%' ? g_ascii_xdigit_value(at[1]) : -1;
        int low = high >= 0 ? g_ascii_xdigit_value(at[2]) : -1;
        bool is_escape = low >= 0 && high + low > 0;
        *out++ = (char)(is_escape ? high * 16 + low : *at);
        at += is_escape ? 2 : 0;
    }
    *out = '\0';
    return plain;
}

static void add_folder(tn_hive_folder *parent, const char *name, tn_arena *arena) {
    tn_hive_folder *folder = TN_NEW(arena, tn_hive_folder);
    *folder = (tn_hive_folder){.path = tn_store_join(arena, parent->path, name), .parent = parent};
    const char *equals = strchr(name, '=');
    if (equals && equals > name) {
        folder->key = unescape(arena, name, (size_t)(equals - name));
        folder->value = unescape(arena, equals + 1, strlen(equals + 1));
    }
    TN_PUSH(arena, &parent->folders, folder);
}

static bool check_entry(const tn_hive_folder *folder, const tn_store_entry *entry, GError **error) {
    if (marks_other_table_format(entry))
        return tn_fail(error, TN_ERROR_UNSUPPORTED,
                       "%s: found %s: Delta Lake, Hudi and transactional Hive tables are not "
                       "supported",
                       folder->path, entry->name);
    if (g_str_has_suffix(entry->name, ".metadata.json"))
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s: an Iceberg table must lie directly in the lake's folder", folder->path);
    if (entry->kind != TN_ENTRY_FOLDER && entry->bytes > 0 && !is_hidden(entry->name) &&
        is_foreign_data_name(entry->name))
        return tn_fail(error, TN_ERROR_UNSUPPORTED,
                       "%s/%s: expected Parquet, or CSV that is plain or ends in .gz; convert the "
                       "file, or move it out of the table",
                       folder->path, entry->name);
    bool is_wanted = tn_hive_stem_length(entry->name) > 0 || strchr(entry->name, '=') ||
                     (is_bare_data_name(entry->name) && !is_hidden(entry->name));
    if (entry->kind == TN_ENTRY_OTHER && is_wanted && entry->name[0] != '.')
        return tn_fail(error, TN_ERROR_IO, "%s/%s: a broken link, or not a regular file",
                       folder->path, entry->name);
    return true;
}

bool tn_hive_folder_fill(tn_hive_folder *folder, tn_store_entry_list entries, tn_arena *arena,
                         GError **error) {
    size_t depth = 0;
    for (const tn_hive_folder *above = folder; above->parent; above = above->parent) {
        depth++;
        if (above != folder && above->key && g_strcmp0(above->key, folder->key) == 0)
            return tn_fail(error, TN_ERROR_INPUT, "%s: the partition column \"%s\" is given twice",
                           folder->path, folder->key);
    }
    if (depth > MAX_DEPTH)
        return tn_fail(error, TN_ERROR_LIMIT, "%s: folders are nested more than %d deep",
                       folder->path, MAX_DEPTH);
    for (size_t i = 0; i < entries.n; i++) {
        if (!check_entry(folder, &entries.items[i], error))
            return false;
    }
    for (size_t i = 0; i < entries.n; i++) {
        const tn_store_entry *entry = &entries.items[i];
        const char *name = entry->name;
        if (is_hidden(name))
            continue;
        if (entry->kind == TN_ENTRY_FOLDER)
            add_folder(folder, name, arena);
        else if (entry->bytes > 0 && is_data_name(name))
            add_file(folder, tn_store_join(arena, folder->path, name), entry, arena);
    }
    folder->is_listed = true;
    return true;
}

typedef struct {
    tn_lake_io *io;
    tn_hive_folder_list folders;
    tn_store_entry_list *listings; /* by folder */
    GPtrArray *arenas;             /* by thread */
} listing_job;

static bool list_one(void *context, size_t task, size_t thread, GError **error) {
    listing_job *job = context;
    return tn_lake_io_list(job->io, job->folders.items[task]->path, job->arenas->pdata[thread],
                           &job->listings[task], error);
}

static void free_arena(void *arena) {
    tn_arena_free(arena);
}

bool tn_hive_list(const tn_lake_context *lake, tn_hive_folder_list folders, GError **error) {
    g_autoptr(tn_arena) scratch = tn_arena_new();
    g_autoptr(GPtrArray) arenas = g_ptr_array_new_with_free_func(free_arena);
    listing_job job = {.io = lake->io, .arenas = arenas};
    for (size_t i = 0; i < folders.n; i++) {
        if (!folders.items[i]->is_listed)
            TN_PUSH(scratch, &job.folders, folders.items[i]);
    }
    if (job.folders.n == 0)
        return true;
    job.listings = TN_NEW_ARRAY(scratch, tn_store_entry_list, job.folders.n);
    while (arenas->len < tn_store_parallelism(job.folders.items[0]->path))
        g_ptr_array_add(arenas, tn_arena_new());
    bool ok = tn_parallel_for(job.folders.n, arenas->len, list_one, &job, error);
    for (size_t i = 0; ok && i < job.folders.n; i++)
        ok = tn_hive_folder_fill(job.folders.items[i], job.listings[i], lake->arena, error);
    return ok;
}

tn_hive_survey tn_hive_survey_known(tn_hive_folder *root, tn_arena *arena) {
    tn_hive_survey survey = {0};
    TN_PUSH(arena, &survey.folders, root);
    for (size_t i = 0; i < survey.folders.n; i++) {
        const tn_hive_folder *folder = survey.folders.items[i];
        TN_PUSH_ALL(arena, &survey.folders, folder->folders);
        TN_PUSH_ALL(arena, &survey.files, folder->files);
    }
    return survey;
}

/* Depth first, so that a loop of links soon meets the limit. */
bool tn_hive_list_all(const tn_lake_context *lake, tn_hive_folder *root, GError **error) {
    if (!tn_hive_list(lake, (tn_hive_folder_list){.items = &root, .n = 1}, error) ||
        !tn_hive_list(lake, root->folders, error))
        return false;
    for (size_t i = 0; i < root->folders.n; i++) {
        if (!tn_hive_list_all(lake, root->folders.items[i], error))
            return false;
    }
    return true;
}
