#include "model/plan/tree.h"

tn_node *tn_node_clone(tn_arena *arena, const tn_node *node) {
    tn_node *clone = TN_NEW(arena, tn_node);
    *clone = *node;
    clone->children = (tn_node_list){.items = TN_NEW_ARRAY(arena, tn_node *, node->children.n),
                                     .n = node->children.n};
    for (size_t i = 0; i < node->children.n; i++)
        clone->children.items[i] = node->children.items[i];
    return clone;
}

tn_node *tn_node_clone_tree(tn_arena *arena, const tn_node *root) {
    tn_node *clone = tn_node_clone(arena, root);
    for (size_t i = 0; i < root->children.n; i++)
        clone->children.items[i] = tn_node_clone_tree(arena, root->children.items[i]);
    return clone;
}

size_t tn_node_count(const tn_node *root) {
    size_t count = 1;
    for (size_t i = 0; i < root->children.n; i++)
        count += tn_node_count(root->children.items[i]);
    return count;
}

uint32_t tn_node_count_ctes(const tn_node *root) {
    uint32_t n = root->kind == TN_NODE_WITH ? root->with.id + 1 : 0;
    for (size_t i = 0; i < root->children.n; i++) {
        uint32_t below = tn_node_count_ctes(root->children.items[i]);
        n = MAX(n, below);
    }
    return n;
}

size_t tn_node_count_cte_scans(const tn_node *root, uint32_t id) {
    size_t count = root->kind == TN_NODE_CTE_SCAN && root->cte_scan.id == id;
    for (size_t i = 0; i < root->children.n; i++)
        count += tn_node_count_cte_scans(root->children.items[i], id);
    return count;
}

void tn_node_add_cte_scans(tn_arena *arena, tn_node *root, uint32_t id, tn_node_list *scans) {
    if (root->kind == TN_NODE_CTE_SCAN && root->cte_scan.id == id)
        TN_PUSH(arena, scans, root);
    for (size_t i = 0; i < root->children.n; i++)
        tn_node_add_cte_scans(arena, root->children.items[i], id, scans);
}

const tn_file_selection *tn_node_widest_selection(const tn_node *root, const tn_table *table) {
    if (root->kind == TN_NODE_SCAN)
        return root->scan.table == table ? &root->scan.files : NULL;
    const tn_file_selection *widest = NULL;
    for (size_t i = 0; i < root->children.n; i++) {
        const tn_file_selection *below = tn_node_widest_selection(root->children.items[i], table);
        if (below && (!widest || below->files.n > widest->files.n))
            widest = below;
    }
    return widest;
}

bool tn_plan_names_table(const tn_plan *plan, const tn_table *table) {
    for (size_t slot = 1; slot < plan->slots.n; slot++) {
        if (plan->slots.items[slot].table == table)
            return true;
    }
    return false;
}
