#include "model/catalog/catalog.h"

#include "base/suggest.h"

#include <stdlib.h>

typedef struct {
    tn_snapshot_choice snapshot;
    tn_table *table;
} opened_table;

/* A table may be declared, offered, or both. */
typedef struct {
    const char *name;
    tn_table *declared;
    tn_table_opener opener;
    TN_LIST(opened_table) opened;
} table_entry;

struct tn_catalog {
    tn_arena *arena;
    GHashTable *tables; /* folded name to table_entry */
    GHashTable *views;  /* folded name to tn_view */
    tn_table_hook on_open;
};

/* A file's name need not be UTF-8. */
static char *fold(const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_utf8_casefold(valid, -1);
}

static void *find(GHashTable *by_name, const char *name) {
    g_autofree char *key = fold(name);
    return g_hash_table_lookup(by_name, key);
}

tn_catalog *tn_catalog_new(void) {
    tn_catalog *catalog = g_new0(tn_catalog, 1);
    catalog->arena = tn_arena_new();
    catalog->tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    catalog->views = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return catalog;
}

void tn_catalog_free(tn_catalog *catalog) {
    if (!catalog)
        return;
    g_hash_table_unref(catalog->tables);
    g_hash_table_unref(catalog->views);
    tn_arena_free(catalog->arena);
    g_free(catalog);
}

tn_arena *tn_catalog_arena(tn_catalog *catalog) {
    return catalog->arena;
}

static table_entry *find_or_add(tn_catalog *catalog, const char *name) {
    table_entry *entry = find(catalog->tables, name);
    if (!entry) {
        entry = TN_NEW(catalog->arena, table_entry);
        entry->name = tn_arena_strdup(catalog->arena, name);
        g_hash_table_insert(catalog->tables, fold(name), entry);
    }
    return entry;
}

bool tn_catalog_declare(tn_catalog *catalog, tn_table *table, GError **error) {
    table_entry *entry = find_or_add(catalog, table->name);
    if (entry->declared)
        return tn_fail(error, TN_ERROR_INPUT, "table \"%s\" is declared twice", table->name);
    entry->declared = table;
    entry->opened.n = 0;
    return true;
}

tn_table *tn_catalog_declared(tn_catalog *catalog, const char *name) {
    const table_entry *entry = find(catalog->tables, name);
    return entry ? entry->declared : NULL;
}

bool tn_catalog_has_table(const tn_catalog *catalog, const char *name) {
    return find(catalog->tables, name) != NULL;
}

void tn_catalog_offer(tn_catalog *catalog, const char *name, tn_table_opener opener) {
    table_entry *entry = find_or_add(catalog, name);
    entry->opener = opener;
    entry->opened.n = 0;
}

void tn_catalog_on_open(tn_catalog *catalog, tn_table_hook hook) {
    catalog->on_open = hook;
}

static tn_table *fail_unknown(const tn_catalog *catalog, const char *name, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_name_list names = tn_catalog_table_names(catalog, arena);
    tn_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < names.n; i++)
        tn_suggestion_offer(&suggestion, names.items[i]);
    if (!suggestion.nearest)
        return tn_fail_null(error, TN_ERROR_INPUT, "unknown table \"%s\"; there are no tables",
                            name);
    return tn_fail_null(error, TN_ERROR_INPUT, "unknown table \"%s\"; the nearest is \"%s\"", name,
                        suggestion.nearest);
}

static bool same_snapshot(tn_snapshot_choice a, tn_snapshot_choice b) {
    return a.by == b.by && a.value == b.value && g_strcmp0(a.name, b.name) == 0;
}

tn_table *tn_catalog_table(tn_catalog *catalog, const char *name, tn_snapshot_choice snapshot,
                           GError **error) {
    table_entry *entry = find(catalog->tables, name);
    if (!entry)
        return fail_unknown(catalog, name, error);
    if (!entry->opener.open && snapshot.by != TN_SNAPSHOT_CURRENT)
        return tn_fail_null(error, TN_ERROR_INPUT, "table \"%s\" has no data, so no snapshots",
                            entry->name);
    if (!entry->opener.open)
        return entry->declared;

    for (size_t i = 0; i < entry->opened.n; i++) {
        if (same_snapshot(entry->opened.items[i].snapshot, snapshot))
            return entry->opened.items[i].table;
    }
    tn_table *table =
        entry->opener.open(entry->opener.context, entry->name, entry->declared, snapshot, error);
    tn_table_hook hook = catalog->on_open;
    if (!table || (hook.prepare && !hook.prepare(hook.context, table, error)))
        return NULL;
    if (snapshot.name)
        snapshot.name = tn_arena_strdup(catalog->arena, snapshot.name);
    TN_PUSH(catalog->arena, &entry->opened, (opened_table){snapshot, table});
    return table;
}

tn_name_list tn_catalog_table_names(const tn_catalog *catalog, tn_arena *arena) {
    tn_name_list names = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, catalog->tables);
    for (void *entry; g_hash_table_iter_next(&iterator, NULL, &entry);)
        TN_PUSH(arena, &names, ((const table_entry *)entry)->name);
    TN_SORT(names, tn_compare_texts);
    return names;
}

void tn_catalog_add_view(tn_catalog *catalog, const tn_view *view) {
    g_hash_table_insert(catalog->views, fold(view->name), (void *)view);
}

bool tn_catalog_drop_view(tn_catalog *catalog, const char *name) {
    g_autofree char *key = fold(name);
    return g_hash_table_remove(catalog->views, key);
}

tn_name_list tn_catalog_view_names(const tn_catalog *catalog, tn_arena *arena) {
    tn_name_list names = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, catalog->views);
    for (void *view; g_hash_table_iter_next(&iterator, NULL, &view);)
        TN_PUSH(arena, &names, ((const tn_view *)view)->name);
    TN_SORT(names, tn_compare_texts);
    return names;
}

const tn_view *tn_catalog_view(const tn_catalog *catalog, const char *name) {
    return find(catalog->views, name);
}
