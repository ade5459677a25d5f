#include "engine/lake/lake.h"

#include "engine/lake/hive/hive.h"
#include "engine/lake/iceberg/iceberg.h"
#include "engine/lake/types.h"

/* A file or folder at the top of the lake. */
typedef struct {
    const tn_lake_context *lake;
    const char *name, *path;
    tn_store_entry entry;
    const char *rival; /* the path of another with the same name */
    tn_lake_table *hive;
    const tn_table *declared; /* when `hive` was opened */
} offer;

struct tn_lake {
    tn_lake_context context;
    TN_LIST(offer *) offers;
};

static void add_offer(tn_lake *lake, GHashTable *by_name, const char *path, tn_store_entry entry) {
    size_t length =
        entry.kind == TN_ENTRY_FOLDER ? strlen(entry.name) : tn_hive_stem_length(entry.name);
    if (length == 0 || entry.name[0] == '.')
        return;
    tn_arena *arena = lake->context.arena;
    g_autofree char *name = g_utf8_make_valid(entry.name, (gssize)length);
    g_autofree char *key = g_utf8_casefold(name, -1);
    offer *added = g_hash_table_lookup(by_name, key);
    if (added) {
        added->rival = path;
        return;
    }
    added = TN_NEW(arena, offer);
    *added = (offer){&lake->context, tn_arena_strdup(arena, name), path, .entry = entry};
    TN_PUSH(arena, &lake->offers, added);
    g_hash_table_insert(by_name, g_steal_pointer(&key), added);
}

tn_lake *tn_lake_open(const char *location, tn_lake_options options, GError **error) {
    g_autoptr(tn_lake) lake = g_new0(tn_lake, 1);
    tn_arena *arena = tn_arena_new();
    lake->context = (tn_lake_context){tn_lake_io_new(), arena, options};
    tn_store_entry_list entries;
    if (!tn_store_check_location(location, error) ||
        !tn_lake_io_list(lake->context.io, location, arena, &entries, error))
        return NULL;
    for (size_t i = 0; i < entries.n; i++) {
        if (strcmp(entries.items[i].name, TN_LAKE_UNFINISHED) == 0)
            return tn_fail_null(
                error, TN_ERROR_INPUT,
                "%s: holds " TN_LAKE_UNFINISHED
                ": tarn generate is still running there, or was cut short and must be repeated",
                location);
    }
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < entries.n; i++)
        add_offer(lake, by_name, tn_store_join(arena, location, entries.items[i].name),
                  entries.items[i]);
    return g_steal_pointer(&lake);
}

void tn_lake_free(tn_lake *lake) {
    if (!lake)
        return;
    tn_lake_io_free(lake->context.io);
    tn_arena_free(lake->context.arena);
    g_free(lake);
}

tn_lake_io *tn_lake_own_io(tn_lake *lake) {
    return lake->context.io;
}

/* Gives the entries of the table's `metadata` folder, which are none if it has no such folder. */
static bool list_metadata(const offer *offered, tn_store_entry_list own,
                          tn_store_entry_list *metadata, GError **error) {
    const tn_lake_context *lake = offered->lake;
    for (size_t i = 0; i < own.n; i++) {
        if (own.items[i].kind == TN_ENTRY_FOLDER && strcmp(own.items[i].name, "metadata") == 0)
            return tn_lake_io_list(lake->io, tn_store_join(lake->arena, offered->path, "metadata"),
                                   lake->arena, metadata, error);
    }
    return true;
}

static tn_lake_table *open_anew(offer *offered, const tn_table *declared,
                                tn_snapshot_choice snapshot, GError **error) {
    const tn_lake_context *lake = offered->lake;
    tn_hive_folder *root = tn_hive_tree_new(lake->arena, offered->path, &offered->entry);
    tn_store_entry_list own = {0}, metadata = {0};
    if (!root->is_listed && !(tn_lake_io_list(lake->io, offered->path, lake->arena, &own, error) &&
                              list_metadata(offered, own, &metadata, error)))
        return NULL;
    if (tn_iceberg_recognize(metadata))
        return tn_iceberg_open(lake, offered->name, offered->path, metadata, declared, snapshot,
                               error);
    if (snapshot.by != TN_SNAPSHOT_CURRENT)
        return tn_fail_null(error, TN_ERROR_INPUT, "%s: only Iceberg tables have snapshots",
                            offered->path);
    if (!root->is_listed && !tn_hive_folder_fill(root, own, lake->arena, error))
        return NULL;
    offered->declared = declared;
    offered->hive = tn_hive_open(lake, offered->name, root, declared, error);
    return offered->hive;
}

static tn_table *open_table(void *context, const char *name, const tn_table *declared,
                            tn_snapshot_choice snapshot, GError **error) {
    offer *offered = context;
    if (offered->rival)
        return tn_fail_null(error, TN_ERROR_INPUT,
                            "%s and %s are both the table \"%s\"; rename one", offered->path,
                            offered->rival, name);
    if (offered->entry.kind == TN_ENTRY_OTHER)
        return tn_fail_null(error, TN_ERROR_IO, "%s: a broken link, or not a regular file",
                            offered->path);
    if (offered->hive && offered->declared == declared && snapshot.by == TN_SNAPSHOT_CURRENT)
        return &offered->hive->table;
    tn_lake_table *table = open_anew(offered, declared, snapshot, error);
    return table ? &table->table : NULL;
}

static void make_offer(offer *offered, tn_catalog *catalog) {
    tn_catalog_offer(catalog, offered->name, (tn_table_opener){open_table, offered});
}

void tn_lake_offer_tables(tn_lake *lake, tn_catalog *catalog) {
    for (size_t i = 0; i < lake->offers.n; i++)
        make_offer(lake->offers.items[i], catalog);
}

bool tn_lake_revise_tables(tn_lake *lake, tn_catalog *catalog, bool every_file) {
    bool changed = false;
    for (size_t i = 0; i < lake->offers.n; i++) {
        offer *offered = lake->offers.items[i];
        tn_lake_table *revised = offered->hive ? tn_hive_revise(offered->hive, every_file) : NULL;
        if (revised != offered->hive) {
            offered->hive = revised;
            make_offer(offered, catalog);
            changed = true;
        }
    }
    return changed;
}
