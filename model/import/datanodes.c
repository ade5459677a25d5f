/* A topology and a report read, with other lines between those of the report:
 *
 *     Rack: /rack1                                   Dead datanodes (1):
 *        10.0.0.1:9866 (dn1.example) In Service      Name: 10.0.0.1:9866 (dn1.example)
 *                                                    Rack: /rack1
 */
#include "model/import/datanodes.h"

#include <string.h>

typedef struct {
    const char *address, *name, *rack;
    bool is_listed_live, is_listed_dead;
    TN_LIST(const char *) storage_ids;
    uint32_t number; /* in order of first mention */
    tarn_host_id final_id;
    uint32_t *final_disks;
} datanode;

typedef enum { OTHER_SECTION, LIVE_SECTION, DEAD_SECTION } report_section;

struct tn_datanodes {
    tn_arena *arena;
    TN_LIST(datanode *) all;
    GHashTable *by_address;
    report_section section;
    datanode *reported;        /* whose paragraph of a report is being read */
    const char *topology_rack; /* whose hosts are being read */
};

tn_datanodes *tn_datanodes_new(tn_arena *arena) {
    tn_datanodes *nodes = g_new(tn_datanodes, 1);
    *nodes = (tn_datanodes){arena, .by_address = g_hash_table_new(g_str_hash, g_str_equal)};
    return nodes;
}

void tn_datanodes_free(tn_datanodes *nodes) {
    if (nodes)
        g_hash_table_unref(nodes->by_address);
    g_free(nodes);
}

/* NULL unless the text is ADDRESS:PORT up to its first space. */
static datanode *find_or_add(tn_datanodes *self, const char *endpoint) {
    size_t length = strcspn(endpoint, " ");
    const char *colon = memrchr(endpoint, ':', length);
    if (!colon || colon == endpoint || colon + 1 == endpoint + length ||
        colon + 1 + strspn(colon + 1, G_CSET_DIGITS) != endpoint + length)
        return NULL;
    g_autofree char *address = g_strndup(endpoint, (size_t)(colon - endpoint));
    datanode *node = g_hash_table_lookup(self->by_address, address);
    if (!node) {
        node = TN_NEW(self->arena, datanode);
        *node = (datanode){tn_arena_strdup(self->arena, address), .number = (uint32_t)self->all.n};
        TN_PUSH(self->arena, &self->all, node);
        g_hash_table_insert(self->by_address, (char *)node->address, node);
    }
    return node;
}

static bool set_rack(tn_datanodes *self, const tn_lines *lines, datanode *node, const char *rack,
                     GError **error) {
    if (!node->rack)
        node->rack = tn_arena_strdup(self->arena, rack);
    return g_str_equal(node->rack, rack) ||
           tn_lines_fail(lines, error, "%s is in the rack %s here, but in %s elsewhere",
                         node->address, rack, node->rack);
}

bool tn_datanodes_locate(tn_datanodes *nodes, const tn_lines *lines, const char *endpoint,
                         const char *rack, const char *storage_id, tarn_replica *replica,
                         GError **error) {
    datanode *node = find_or_add(nodes, endpoint);
    if (!node)
        return tn_lines_fail(lines, error, "expected a location such as IP:PORT, found \"%.60s\"",
                             endpoint);
    *replica = (tarn_replica){node->number, storage_id ? 0 : TARN_UNKNOWN_DISK};
    while (storage_id && replica->disk < node->storage_ids.n &&
           !g_str_equal(node->storage_ids.items[replica->disk], storage_id))
        replica->disk++;
    if (replica->disk == TN_MAX_DISKS)
        return tn_lines_fail(lines, error, "%s has more than %d disks", node->address,
                             TN_MAX_DISKS);
    if (replica->disk == node->storage_ids.n)
        TN_PUSH(nodes->arena, &node->storage_ids, tn_arena_strdup(nodes->arena, storage_id));
    return !rack || set_rack(nodes, lines, node, rack, error);
}

/* Reads IP:PORT, with (NAME) after it if the address resolved. */
static datanode *read_named(tn_datanodes *self, const char *text) {
    datanode *node = find_or_add(self, text);
    const char *open = strchr(text, '('), *close = open ? strchr(open, ')') : NULL;
    if (node && close && close > open + 1 && !node->name)
        node->name = tn_arena_strndup(self->arena, open + 1, (size_t)(close - open - 1));
    return node;
}

static bool read_report_name(tn_datanodes *self, const tn_lines *lines, const char *text,
                             GError **error) {
    self->topology_rack = NULL;
    datanode *node = self->reported = read_named(self, text);
    if (!node)
        return tn_lines_fail_expected(lines, error, "Name: IP:PORT");
    node->is_listed_live |= self->section == LIVE_SECTION;
    node->is_listed_dead |= self->section == DEAD_SECTION;
    return !(node->is_listed_live && node->is_listed_dead) ||
           tn_lines_fail(lines, error, "%s is reported both live and dead; give one report",
                         node->address);
}

static const char *after(const char *text, const char *prefix) {
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

bool tn_datanodes_read_line(tn_datanodes *nodes, const tn_lines *lines, bool *is_understood,
                            GError **error) {
    const char *text = g_strstrip(lines->text), *rest = NULL;
    *is_understood = true;
    if ((rest = after(text, "Name: ")))
        return read_report_name(nodes, lines, rest, error);
    if ((rest = after(text, "Rack: ")) && nodes->reported)
        return set_rack(nodes, lines, nodes->reported, rest, error);
    if (rest) {
        nodes->topology_rack = tn_arena_strdup(nodes->arena, rest);
    } else if (strstr(text, " datanodes") && g_str_has_suffix(text, ":")) {
        nodes->section = after(text, "Live ")   ? LIVE_SECTION
                         : after(text, "Dead ") ? DEAD_SECTION
                                                : OTHER_SECTION;
    } else if (nodes->reported && (rest = after(text, "Hostname: "))) {
        nodes->reported->name = tn_arena_strdup(nodes->arena, rest);
    } else {
        datanode *member = nodes->topology_rack ? read_named(nodes, text) : NULL;
        if (member)
            return set_rack(nodes, lines, member, nodes->topology_rack, error);
        *is_understood = false;
        if (!*text || after(text, "Last contact:"))
            nodes->reported = NULL;
    }
    return true;
}

static int compare_addresses(const void *a, const void *b) {
    return strverscmp((*(datanode *const *)a)->address, (*(datanode *const *)b)->address);
}

static uint32_t *rank_disks(tn_arena *arena, const datanode *node) {
    uint32_t *ranks = TN_NEW_ARRAY(arena, uint32_t, node->storage_ids.n);
    for (size_t i = 0; i < node->storage_ids.n; i++) {
        for (size_t j = 0; j < node->storage_ids.n; j++)
            ranks[i] += strcmp(node->storage_ids.items[j], node->storage_ids.items[i]) < 0;
    }
    return ranks;
}

static void list_hosts(tn_datanodes *self, tn_layout *layout) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared_names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < self->all.n; i++) {
        datanode *node = self->all.items[i];
        g_ptr_array_add(sorted, node);
        if (node->name && (!g_hash_table_add(names, (char *)node->name) ||
                           g_hash_table_contains(self->by_address, node->name)))
            g_hash_table_add(shared_names, (char *)node->name);
    }
    g_ptr_array_sort(sorted, compare_addresses);
    for (guint i = 0; i < sorted->len; i++) {
        datanode *node = sorted->pdata[i];
        node->final_id = i;
        node->final_disks = rank_disks(self->arena, node);
        bool has_own_name = node->name && !g_hash_table_contains(shared_names, node->name);
        TN_PUSH(self->arena, &layout->hosts,
                (tn_layout_host){has_own_name ? node->name : node->address, node->address,
                                 node->rack, (uint32_t)MAX(node->storage_ids.n, 1),
                                 !node->is_listed_dead});
    }
}

void tn_datanodes_finish(tn_datanodes *nodes, tn_layout *layout) {
    list_hosts(nodes, layout);
    for (size_t f = 0; f < layout->files.n; f++) {
        const tn_layout_file *file = &layout->files.items[f];
        for (const tn_block *block = file->blocks; block < file->blocks + file->n_blocks; block++) {
            for (tarn_replica *at = block->replicas; at && at < block->replicas + block->n_replicas;
                 at++) {
                const datanode *node = nodes->all.items[at->host];
                at->host = node->final_id;
                if (at->disk != TARN_UNKNOWN_DISK)
                    at->disk = node->final_disks[at->disk];
            }
        }
    }
}
