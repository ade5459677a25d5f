/* EXPLAIN for Graphviz: a box for each operator, a frame for each fragment, rows on the edges. */
#include "model/plan/explain_node.h"

/* Graphviz refuses very long strings, and a long IN list would swamp the picture. */
enum { MAX_LINE_CHARACTERS = 200 };

/* One left-justified line of a quoted label. Graphviz would copy U+FFFF into SVG, which forbids it.
 */
static void append_label_line(GString *out, const char *line) {
    g_autofree char *text = g_utf8_make_valid(line, -1);
    const char *at = text;
    for (size_t n = 0; *at && n < MAX_LINE_CHARACTERS; at = g_utf8_next_char(at), n++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(out, '\\');
        if (*at == '&')
            g_string_append(out, "&amp;");
        else
            g_string_append_unichar(
                out, g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : ' ');
    }
    g_string_append(out, *at ? "...\\l" : "\\l");
}

static void append_fragment(const tn_explainer *e, size_t fragment, GString *out) {
    g_string_append_printf(out, "  subgraph cluster_%zu {\n    label=\"PLAN FRAGMENT %zu\";\n",
                           fragment, fragment);
    for (size_t i = 0; i < e->plan->nodes.n; i++) {
        const tn_node *node = e->plan->nodes.items[i];
        if (node->fragment != fragment)
            continue;
        g_string_append_printf(out, "    n%u [label=\"%u:%s\\n", node->id, node->id,
                               tn_explain_operator(node));
        tn_name_list lines = tn_explain_details(e, node);
        for (size_t k = 0; k < lines.n; k++)
            append_label_line(out, lines.items[k]);
        g_string_append(out, "\"];\n");
    }
    g_string_append(out, "  }\n");
}

char *tn_explain_dot(const tn_plan *plan, tn_explain_options options) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    const tn_explainer e = {arena, plan, options};
    GString *out = g_string_new("digraph plan {\n  rankdir=BT;\n"
                                "  node [shape=box, fontname=\"monospace\", fontsize=10];\n");
    for (size_t i = 0; i < plan->fragments.n; i++)
        append_fragment(&e, i, out);
    for (size_t i = 0; i < plan->nodes.n; i++) {
        const tn_node *node = plan->nodes.items[i];
        for (size_t k = 0; k < node->children.n; k++) {
            const tn_node *child = node->children.items[k];
            g_string_append_printf(out, "  n%u -> n%u [label=\" %.0f\"%s];\n", child->id, node->id,
                                   tn_explain_whole_rows(child),
                                   node->kind == TN_NODE_EXCHANGE ? ", style=dashed" : "");
        }
    }
    g_string_append(out, "}\n");
    return g_string_free(out, FALSE);
}
