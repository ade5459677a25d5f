#include "engine/lake/iceberg/version.h"

#include "engine/lake/iceberg/iceberg.h"

static const char HINT[] = "version-hint.text";

/* The name less its ending, such as "v3" or "00003-UUID". NULL if it is no metadata file's. */
static char *stem_of(const char *name) {
    static const char *const ENDINGS[] = {".gz.metadata.json", ".metadata.json",
                                          ".metadata.json.gz"};
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        if (g_str_has_suffix(name, ENDINGS[i]) && name[0] != '.')
            return g_strndup(name, strlen(name) - strlen(ENDINGS[i]));
    }
    return NULL;
}

bool tn_iceberg_recognize(tn_store_entry_list entries) {
    for (size_t i = 0; i < entries.n; i++) {
        const char *name = entries.items[i].name;
        if (strstr(name, ".metadata.json") || g_str_has_suffix(name, ".avro") ||
            strcmp(name, HINT) == 0)
            return true;
    }
    return false;
}

/* -1 for any but the two forms that writers use. */
static int64_t number_of(const char *name) {
    g_autofree char *stem = stem_of(name);
    if (!stem)
        return -1;
    const char *digits = stem + (stem[0] == 'v');
    char *rest;
    int64_t number = g_ascii_strtoll(digits, &rest, 10);
    return g_ascii_isdigit(*digits) && (!*rest || *rest == '-') ? number : -1;
}

static const tn_store_entry *numbered(const char *folder, tn_store_entry_list entries,
                                      int64_t number, GError **error) {
    const tn_store_entry *found = NULL;
    for (size_t i = 0; number >= 0 && i < entries.n; i++) {
        if (number_of(entries.items[i].name) != number)
            continue;
        if (found)
            return tn_fail_null(error, TN_ERROR_INPUT,
                                "%s: %s and %s have the same number; name the current one in %s",
                                folder, found->name, entries.items[i].name, HINT);
        found = &entries.items[i];
    }
    return found ? found
                 : tn_fail_null(error, TN_ERROR_INPUT, "%s: the current metadata file is missing",
                                folder);
}

/* Iceberg's Hadoop catalog commits by creating vN+1, and may then fail to update the hint. Names
 * with a UUID are another catalog's, where a later file may never have been committed.
 * Source: HadoopTableOperations.refresh() in Apache Iceberg. */
static const tn_store_entry *last_successor(tn_store_entry_list entries,
                                            const tn_store_entry *version) {
    g_autoptr(GHashTable) by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < entries.n; i++) {
        char *stem = stem_of(entries.items[i].name);
        if (stem)
            g_hash_table_insert(by_stem, stem, &entries.items[i]);
    }
    for (uint64_t number = (uint64_t)number_of(version->name); version->name[0] == 'v';) {
        g_autofree char *stem = g_strdup_printf("v%" G_GUINT64_FORMAT, ++number);
        const tn_store_entry *next = number > 0 ? g_hash_table_lookup(by_stem, stem) : NULL;
        if (!next)
            break;
        version = next;
    }
    return version;
}

static const tn_store_entry *hinted(tn_store *store, const char *folder,
                                    tn_store_entry_list entries, const tn_store_entry *hint_file,
                                    GError **error) {
    g_autofree char *path = g_strconcat(folder, "/", HINT, NULL);
    g_auto(tn_buffer) buffer = {0};
    tn_bytes contents;
    if (!tn_store_read_whole(store, path, hint_file->bytes, &buffer, &contents, error))
        return NULL;
    const char *hint = g_strstrip((char *)buffer.data);
    for (size_t i = 0; i < entries.n; i++) {
        g_autofree char *stem = stem_of(entries.items[i].name);
        if (stem && (strcmp(hint, entries.items[i].name) == 0 || strcmp(hint, stem) == 0 ||
                     (stem[0] == 'v' && strcmp(hint, stem + 1) == 0)))
            return last_successor(entries, &entries.items[i]);
    }
    gint64 number;
    if (!g_ascii_string_to_signed(hint, 10, 0, G_MAXINT64, &number, NULL))
        return tn_fail_null(error, TN_ERROR_INPUT, "%s: names no metadata file in its folder",
                            path);
    const tn_store_entry *version = numbered(path, entries, number, error);
    return version ? last_successor(entries, version) : NULL;
}

const tn_store_entry *tn_iceberg_current_version(tn_store *store, const char *folder,
                                                 tn_store_entry_list entries, GError **error) {
    int64_t highest = -1;
    size_t n_versions = 0, last = 0;
    for (size_t i = 0; i < entries.n; i++) {
        if (strcmp(entries.items[i].name, HINT) == 0)
            return hinted(store, folder, entries, &entries.items[i], error);
        highest = MAX(highest, number_of(entries.items[i].name));
        g_autofree char *stem = stem_of(entries.items[i].name);
        n_versions += stem != NULL;
        last = stem ? i : last;
    }
    if (n_versions == 1)
        return &entries.items[last];
    return numbered(folder, entries, highest, error);
}
