/* Scans of materialized views, as further plans of the groups that they can stand for. */
#include "model/optimizer/rewrite/rewrite.h"
#include "model/optimizer/search/join_graph.h"
#include "model/optimizer/search/view_match.h"

typedef struct {
    const tn_search *search;
    tn_group *group;
    bool *is_offered;            /* by view, which also ends a cycle of definitions */
    const tn_estimate *estimate; /* the smallest of the views' so far */
} offers;

static const tn_node *offer_matches(offers *o, tn_node_list nodes, tn_expr_list conditions);

static void offer_view(offers *o, tn_node *project) {
    const tn_search *search = o->search;
    tn_node *scan = project->children.items[0];
    tn_estimate_node(search->estimation, scan);
    tn_group_list inputs = {0};
    TN_PUSH(search->arena, &inputs, tn_group_new(search, scan));
    tn_group *view = tn_search_add_operator(search, project, inputs);

    const tn_estimate *own = project->estimate;
    const tn_node *built_on_it =
        offer_matches(o, (tn_node_list){.items = &project, .n = 1}, (tn_expr_list){0});
    /* A view built on this one has no more rows to read, so this one need not be costed. */
    if (built_on_it)
        own = tn_estimate_nested_view(search->estimation, own, built_on_it);
    else
        TN_PUSH(search->arena, &o->group->views, view);
    /* The view's own slots are the second names here, since the group's must keep their widths. */
    own =
        tn_estimate_merge_view(search->estimation, o->group->node->estimate, own, scan->scan.slots);
    o->estimate = tn_estimate_merge(o->estimate, own);
}

/* Returns the last scan that it offered, or NULL. */
static const tn_node *offer_matches(offers *o, tn_node_list nodes, tn_expr_list conditions) {
    const tn_optimizer *optimizer = o->search->optimizer;
    const tn_node *scan = NULL;
    for (size_t i = 0; i < optimizer->options.views.n; i++) {
        tn_node *project = o->is_offered[i]
                               ? NULL
                               : tn_view_match(optimizer, &optimizer->options.views.items[i], nodes,
                                               conditions, o->group->node->outputs);
        if (!project || !tn_rewrite_select_files(optimizer, project, NULL))
            continue;
        o->is_offered[i] = true;
        offer_view(o, project);
        scan = project->children.items[0];
    }
    return scan;
}

static bool uses_views(const tn_search *search) {
    return search->optimizer->options.views.n > 0 &&
           tn_optimizer_uses(search->optimizer, TN_RULE_MATERIALIZED_VIEWS);
}

bool tn_search_add_views(const tn_search *search, tn_group *group, tn_node_list nodes,
                         tn_expr_list conditions) {
    if (!uses_views(search) || group->views.n > 0)
        return false;
    offers o = {search, group,
                .is_offered =
                    TN_NEW_ARRAY(search->arena, bool, search->optimizer->options.views.n)};
    if (!offer_matches(&o, nodes, conditions))
        return false;
    tn_estimate_attach(group->node, o.estimate);
    return true;
}

static void add_views_of_set(const tn_search *search, tn_join_graph *graph, tn_input_set set) {
    tn_node_list nodes = {0};
    tn_expr_list conditions = {0};
    for (tn_input_set rest = set; rest; rest &= rest - 1)
        TN_PUSH(search->arena, &nodes, graph->relations.items[tn_bitset_first(rest)].group->node);
    for (size_t i = 0; i < graph->conditions.n; i++) {
        if (tn_bitset_within(graph->conditions.items[i].inputs, set))
            TN_PUSH(search->arena, &conditions, graph->conditions.items[i].expr);
    }
    tn_group *group = tn_join_graph_group(search, graph, set);
    if (!tn_search_add_views(search, group, nodes, conditions))
        return;
    for (size_t i = 0; i < graph->classes.n; i++)
        graph->classes.items[i].needs_one_key = false;
    const tn_estimate *estimate = group->node->estimate;
    tn_join_block_set_rows(graph->block, set, estimate->rows);
    tn_estimate_attach(group->node, estimate);
}

/* The first scans of the view's tables, or nothing if one is missing. */
static tn_input_set scans_for(const tn_search *search, const tn_join_graph *graph,
                              const tn_materialized_view *view) {
    tn_scanned_tables tables = {0};
    tn_view_add_tables(search->arena, view->definition->root, &tables);
    tn_input_set set = 0;
    for (size_t i = 0; i < tables.n; i++) {
        tn_input_set rest = graph->inner & ~set;
        for (; rest; rest &= rest - 1) {
            const tn_node *node = graph->relations.items[tn_bitset_first(rest)].group->node;
            if (node->kind == TN_NODE_SCAN && node->scan.table == tables.items[i])
                break;
        }
        if (!rest)
            return 0;
        set |= tn_bitset_of(tn_bitset_first(rest));
    }
    return set;
}

void tn_join_graph_add_views(const tn_search *search, tn_join_graph *graph) {
    if (!uses_views(search))
        return;
    for (tn_input_set rest = graph->inner; rest; rest &= rest - 1)
        add_views_of_set(search, graph, tn_bitset_of(tn_bitset_first(rest)));
    for (size_t i = 0; i < search->optimizer->options.views.n; i++) {
        tn_input_set set = scans_for(search, graph, &search->optimizer->options.views.items[i]);
        if (set & (set - 1))
            add_views_of_set(search, graph, set);
    }
}
