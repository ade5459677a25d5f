/* Writes a layout file. */
#include "base/file.h"
#include "base/json.h"
#include "model/cluster/layout.h"

#include <inttypes.h>
#include <string.h>

static void append_text_member(GString *out, const char *key, const char *text) {
    if (!text)
        return;
    g_string_append_printf(out, "\"%s\": ", key);
    tn_json_append_text(out, text);
    g_string_append(out, ", ");
}

static void append_host(GString *out, const tn_layout_host *host) {
    g_string_append_c(out, '{');
    append_text_member(out, "name", host->name);
    append_text_member(out, "address", host->address);
    append_text_member(out, "rack", host->rack);
    g_string_append_printf(out, "\"disks\": %u, \"alive\": %s}", host->disks,
                           host->alive ? "true" : "false");
}

static void append_replica(GString *out, const tn_layout *layout, const tn_block *block, size_t i) {
    tarn_replica replica = block->replicas[i];
    g_autofree char *name = tn_replica_format(layout->hosts.items[replica.host].name, replica.disk);
    if (block->data_pieces)
        g_string_append(out, "{\"replica\": ");
    tn_json_append_text(out, name);
    if (block->data_pieces && block->pieces)
        g_string_append_printf(out, ", \"index\": %u, \"bytes\": %" PRIu64, block->pieces[i].index,
                               block->pieces[i].bytes);
    if (block->data_pieces)
        g_string_append_c(out, '}');
}

static void append_block(GString *out, const tn_layout *layout, const tn_block *block) {
    g_string_append_printf(out, "{\"bytes\": %" PRIu64 ", \"replicas\": [", block->bytes);
    if (block->data_pieces)
        g_string_append_printf(out, "], \"data_pieces\": %u, \"pieces\": [", block->data_pieces);
    for (size_t i = 0; i < block->n_replicas; i++) {
        g_string_append(out, i ? ", " : "");
        append_replica(out, layout, block, i);
    }
    g_string_append(out, "]}");
}

static void append_file(GString *out, const tn_layout *layout, const tn_layout_file *file) {
    g_string_append_c(out, '{');
    append_text_member(out, "path", file->path);
    g_string_append_printf(out, "\"bytes\": %" PRIu64 ", \"blocks\": [", file->bytes);
    for (size_t i = 0; i < file->n_blocks; i++) {
        g_string_append(out, i ? ",\n   " : "\n   ");
        append_block(out, layout, &file->blocks[i]);
    }
    g_string_append(out, "]}");
}

/* Written as text, because the tree of a million blocks would take a gigabyte. */
char *tn_layout_to_json(const tn_layout *layout) {
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "{\"version\": %d,\n \"hosts\": [", TN_LAYOUT_VERSION);
    for (size_t i = 0; i < layout->hosts.n; i++) {
        g_string_append(out, i ? ",\n  " : "\n  ");
        append_host(out, &layout->hosts.items[i]);
    }
    g_string_append(out, "],\n \"files\": [");
    for (size_t i = 0; i < layout->files.n; i++) {
        g_string_append(out, i ? ",\n  " : "\n  ");
        append_file(out, layout, &layout->files.items[i]);
    }
    return g_string_free(g_string_append(out, "]}\n"), FALSE);
}

bool tn_layout_write(const tn_layout *layout, const char *path, GError **error) {
    g_autofree char *text = tn_layout_to_json(layout);
    return tn_file_write(path, text, strlen(text), error);
}
