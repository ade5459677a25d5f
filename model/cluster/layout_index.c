#include "model/cluster/layout_index.h"

#include <stdlib.h>
#include <string.h>

void tn_layout_index_clear(tn_layout_index *index) {
    g_clear_pointer(&index->endings, g_hash_table_unref);
    g_clear_pointer(&index->by_path, g_free);
}

static int compare_paths(const void *a, const void *b) {
    const tn_layout_file *const *left = a, *const *right = b;
    return strcmp((*left)->path, (*right)->path);
}

static gint compare_addresses(gconstpointer a, gconstpointer b) {
    const tn_layout_file *const *left = a, *const *right = b;
    return (*left > *right) - (*left < *right);
}

GPtrArray *tn_layout_index_under(tn_layout_index *index, const char *path) {
    const tn_layout *layout = index->layout;
    size_t n = layout->files.n, length = strlen(path), low = 0;
    if (!index->by_path && n > 0) {
        index->by_path = g_new(const tn_layout_file *, n);
        for (size_t i = 0; i < n; i++)
            index->by_path[i] = &layout->files.items[i];
        qsort(index->by_path, n, sizeof(const tn_layout_file *), compare_paths);
    }
    while (length > 0 && path[length - 1] == '/')
        length--;
    for (size_t high = n; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strncmp(index->by_path[middle]->path, path, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    GPtrArray *files = g_ptr_array_new();
    for (; low < n && strncmp(index->by_path[low]->path, path, length) == 0; low++) {
        char next = index->by_path[low]->path[length];
        if (next == '\0' || next == '/')
            g_ptr_array_add(files, (tn_layout_file *)index->by_path[low]);
    }
    g_ptr_array_sort(files, compare_addresses);
    return files;
}

static void index_endings(tn_layout_index *index) {
    const tn_layout *layout = index->layout;
    index->endings = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < layout->files.n; i++) {
        tn_layout_file *file = &layout->files.items[i];
        for (const char *tail = file->path; tail; tail = strchr(tail, '/')) {
            tail += strspn(tail, "/");
            bool repeated = g_hash_table_contains(index->endings, tail);
            g_hash_table_insert(index->endings, (char *)tail, repeated ? NULL : file);
        }
    }
}

const tn_layout_file *tn_layout_index_ending(tn_layout_index *index, const char *tail,
                                             GError **error) {
    if (!index->endings)
        index_endings(index);
    const tn_layout_file *found = g_hash_table_lookup(index->endings, tail);
    if (!found)
        return tn_fail_null(error, TN_ERROR_INPUT, "%s path of the layout ends with \"%s\"",
                            g_hash_table_contains(index->endings, tail) ? "more than one" : "no",
                            tail);
    return found;
}
