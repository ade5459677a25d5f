#include "bench/truth/count_cache.h"

#include "base/file.h"
#include "base/json.h"

#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { CACHE_VERSION = 1 };

struct tn_count_file {
    char *path;
    GHashTable *counts; /* a digest of the SQL to a double */
};

struct tn_count_cache {
    GHashTable *files; /* by path */
};

static char *digest(const char *text) {
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", hash.high64,
                           hash.low64);
}

static void close_file(void *data) {
    tn_count_file *file = data;
    g_hash_table_unref(file->counts);
    g_free(file->path);
    g_free(file);
}

tn_count_cache *tn_count_cache_new(void) {
    tn_count_cache *cache = g_new(tn_count_cache, 1);
    cache->files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, close_file);
    return cache;
}

void tn_count_cache_free(tn_count_cache *cache) {
    g_hash_table_unref(cache->files);
    g_free(cache);
}

/* Counts are exact, so what cannot be read only costs time. A line that a full disk cut short is no
 * JSON, and is passed over. */
static bool load(tn_count_file *file, GError **error) {
    g_autofree char *text = tn_file_read_text(file->path, NULL);
    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        g_autoptr(cJSON) json = tn_json_parse(line, file->path, NULL);
        if (!cJSON_IsObject(json))
            continue;
        tn_json_reader reader = {.root = json, .name = file->path};
        tn_json_check_version(&reader, json, CACHE_VERSION);
        if (!tn_json_finish(&reader, error))
            return false;
        const char *key = cJSON_GetStringValue(tn_json_get(json, "sql"));
        double rows = cJSON_GetNumberValue(tn_json_get(json, "rows"));
        if (key && rows >= 0)
            g_hash_table_insert(file->counts, g_strdup(key), g_memdup2(&rows, sizeof rows));
    }
    return true;
}

/* One short write to the end, so that several processes may share the file. */
static void append(const tn_count_file *file, const char *key, double rows) {
    FILE *stream = fopen(file->path, "ae");
    if (!stream)
        return;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    fprintf(stream, "{\"version\": %d, \"sql\": \"%s\", \"rows\": %s}\n", CACHE_VERSION, key,
            g_ascii_dtostr(number, sizeof number, rows));
    fclose(stream);
}

static char *path_for(tn_table_list tables, GError **error) {
    g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < tables.n; i++) {
        const tn_table *table = tables.items[i];
        const char *identity = table->source->identity(table->source, error);
        if (!identity)
            return NULL;
        g_ptr_array_add(states, g_strconcat(identity, " ", table->name, NULL));
    }
    g_ptr_array_sort(states, tn_compare_texts);
    g_ptr_array_add(states, NULL);
    g_autofree char *all = g_strjoinv("\n", (char **)states->pdata);
    g_autofree char *name = digest(all);
    return g_strdup_printf("%s/tarn/counts/%s.jsonl", g_get_user_cache_dir(), name);
}

tn_count_file *tn_count_cache_open(tn_count_cache *cache, tn_table_list tables, GError **error) {
    g_autofree char *path = path_for(tables, error);
    tn_count_file *file = path ? g_hash_table_lookup(cache->files, path) : NULL;
    if (file || !path)
        return file;
    file = g_new(tn_count_file, 1);
    *file =
        (tn_count_file){.path = g_steal_pointer(&path),
                        .counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_mkdir_with_parents(folder, S_IRWXU | S_IRWXG | S_IRWXO);
    if (!load(file, error)) {
        close_file(file);
        return NULL;
    }
    g_hash_table_insert(cache->files, file->path, file);
    return file;
}

bool tn_count_file_find(const tn_count_file *file, const char *sql, double *rows) {
    g_autofree char *key = digest(sql);
    const double *found = g_hash_table_lookup(file->counts, key);
    if (found)
        *rows = *found;
    return found;
}

void tn_count_file_add(tn_count_file *file, const char *sql, double rows) {
    char *key = digest(sql);
    append(file, key, rows);
    g_hash_table_insert(file->counts, key, g_memdup2(&rows, sizeof rows));
}
