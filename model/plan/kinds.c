#include "model/plan/kinds.h"

static const tn_node_traits kinds[] = {
    [TN_NODE_SCAN] = {.name = "scan"},
    [TN_NODE_VALUES] = {.name = "values"},
    [TN_NODE_FILTER] = {.name = "filter", .title = "SELECT"},
    [TN_NODE_PROJECT] = {.name = "project", .title = "Project"},
    [TN_NODE_JOIN] = {.name = "join"},
    [TN_NODE_APPLY] = {.name = "apply", .title = "APPLY"},
    [TN_NODE_AGGREGATE] = {.name = "aggregate", .stores_input = true},
    [TN_NODE_REPEAT] = {.name = "repeat", .title = "REPEAT_NODE"},
    [TN_NODE_WINDOW] = {.name = "window", .title = "ANALYTIC", .stores_input = true},
    [TN_NODE_SORT] = {.name = "sort", .stores_input = true},
    [TN_NODE_LIMIT] = {.name = "limit", .title = "LIMIT"},
    [TN_NODE_SET] = {.name = "union", .title = "UNION"},
    [TN_NODE_ASSERT_ONE_ROW] = {"assert_one_row", "ASSERT NUMBER OF ROWS", .stores_input = true},
    [TN_NODE_WITH] = {.name = "cte_anchor", .title = "CTE ANCHOR"},
    [TN_NODE_CTE_SCAN] = {.name = "cte_scan", .title = "CTE SCAN"},
    [TN_NODE_EXCHANGE] = {.name = "exchange", .title = "EXCHANGE"},
};

const tn_node_traits *tn_node_traits_of(const tn_node *node) {
    g_assert(node->kind < G_N_ELEMENTS(kinds) && kinds[node->kind].name);
    return &kinds[node->kind];
}

size_t tn_node_count_kinds(void) {
    return G_N_ELEMENTS(kinds);
}
