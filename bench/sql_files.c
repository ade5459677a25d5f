#include "bench/sql_files.h"

#include "base/file.h"

#include <dirent.h>
#include <fnmatch.h>

static int is_sql_file(const struct dirent *entry) {
    return fnmatch("*.sql", entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

bool tn_sql_files_list(tn_arena *arena, const char *path, tn_name_list *files, GError **error) {
    *files = (tn_name_list){0};
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        TN_PUSH(arena, files, path);
        return true;
    }
    g_autofree struct dirent **entries = NULL;
    int n_entries = scandir(path, &entries, is_sql_file, versionsort);
    if (n_entries < 0)
        return tn_file_fail(path, error);
    for (int i = 0; i < n_entries; i++) {
        g_autofree char *file = g_build_filename(path, entries[i]->d_name, NULL);
        TN_PUSH(arena, files, tn_arena_strdup(arena, file));
        free(entries[i]);
    }
    return n_entries > 0 || tn_fail(error, TN_ERROR_INPUT, "%s: holds no .sql files", path);
}

const char *tn_sql_file_stem(tn_arena *arena, const char *path) {
    g_autofree char *name = g_filename_display_basename(path);
    const char *dot = strrchr(name, '.');
    return tn_arena_strndup(arena, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

bool tn_sql_file_read(tn_arena *arena, const char *path, tn_statement_list *statements,
                      GError **error) {
    g_autofree char *text = tn_sql_read_file(path, error);
    *statements = (tn_statement_list){0};
    return text &&
           tn_sql_split(arena, (tn_sql_source){.name = path, .text = tn_arena_strdup(arena, text)},
                        statements, error);
}
