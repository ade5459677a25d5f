#include "bench/join_shape.h"

static void append_shape(GString *text, const tn_node *node, bool is_operand) {
    while (node->children.n == 1)
        node = node->children.items[0];
    if (node->children.n == 0) {
        const tn_scan *scan = node->kind == TN_NODE_SCAN ? &node->scan : NULL;
        g_string_append(text, scan                             ? tn_scan_name(scan)
                              : node->kind == TN_NODE_CTE_SCAN ? "cte"
                                                               : "values");
        return;
    }
    const char *between = node->kind != TN_NODE_JOIN                   ? ", "
                          : node->join.distribution == TN_JOIN_SHUFFLE ? " ⋈s "
                                                                       : " ⋈b ";
    g_string_append(text, is_operand ? "(" : "");
    for (size_t i = 0; i < node->children.n; i++) {
        g_string_append(text, i > 0 ? between : "");
        append_shape(text, node->children.items[i], true);
    }
    g_string_append(text, is_operand ? ")" : "");
}

const char *tn_join_shape(tn_arena *arena, const tn_node *node) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_shape(text, node, false);
    return tn_arena_strdup(arena, text->str);
}
