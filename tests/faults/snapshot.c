#include "tests/faults/snapshot.h"

#include "base/file.h"

static void add_files(GHashTable *snapshot, const char *root, const char *name) {
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    char *data;
    size_t bytes;
    if (!entries && g_file_get_contents(path, &data, &bytes, NULL))
        g_hash_table_insert(snapshot, g_strdup(name), g_bytes_new_take(data, bytes));
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *inner = g_build_filename(name, entry, NULL);
        add_files(snapshot, root, inner);
    }
}

GHashTable *tn_test_snapshot(const char *folder) {
    GHashTable *snapshot =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    add_files(snapshot, tn_test_path(folder), "");
    return snapshot;
}

void tn_test_restore(const char *folder, GHashTable *snapshot) {
    const char *root = tn_test_path(folder);
    tn_file_remove_tree(root);
    GHashTableIter files;
    g_hash_table_iter_init(&files, snapshot);
    for (gpointer name, contents; g_hash_table_iter_next(&files, &name, &contents);) {
        g_autofree char *path = g_build_filename(root, name, NULL);
        cr_assert(tn_file_write(path, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents),
                                NULL));
    }
}

const char *tn_test_first_stranger(GHashTable *part, GHashTable *whole, const char *except) {
    GHashTableIter files;
    g_hash_table_iter_init(&files, part);
    for (gpointer name, contents; g_hash_table_iter_next(&files, &name, &contents);) {
        const GBytes *other = g_hash_table_lookup(whole, name);
        if (!(except && g_regex_match_simple(except, name, 0, 0)) &&
            !(other && g_bytes_equal(contents, other)))
            return name;
    }
    return NULL;
}
