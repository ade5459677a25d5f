/* EXPLAIN as a list of nodes, children before parents. docs/explain.md has the keys. */
#include "base/json.h"
#include "model/plan/explain_node.h"
#include "model/plan/kinds.h"

#include <math.h>

const char *tn_explain_kind(const tn_node *node) {
    bool is_topn = node->kind == TN_NODE_SORT && g_str_equal(tn_explain_operator(node), "TOP-N");
    return is_topn ? "topn" : tn_node_traits_of(node)->name;
}

static void find_tables(tn_arena *arena, const tn_node *node, tn_name_list *tables) {
    if (node->kind == TN_NODE_SCAN)
        TN_PUSH(arena, tables, node->scan.table->name);
    for (size_t i = 0; i < node->children.n; i++)
        find_tables(arena, node->children.items[i], tables);
}

static void add_tables(const tn_explainer *e, const tn_node *node, cJSON *json) {
    tn_name_list tables = {0};
    find_tables(e->arena, node, &tables);
    TN_SORT(tables, tn_compare_texts);
    cJSON *array = cJSON_AddArrayToObject(json, "tables");
    for (size_t i = 0; i < tables.n; i++)
        cJSON_AddItemToArray(array, cJSON_CreateString(tables.items[i]));
}

static void add_conjuncts(const tn_explainer *e, cJSON *json, const char *key, tn_expr_list exprs) {
    if (exprs.n > 0)
        cJSON_AddStringToObject(json, key, tn_explain_exprs(e, exprs));
}

static void add_scan(const tn_scan *scan, cJSON *json) {
    cJSON_AddStringToObject(json, "alias", tn_scan_name(scan));
    if (scan->table->source) {
        cJSON_AddNumberToObject(json, "partitions", (double)scan->files.n_partitions);
        cJSON_AddNumberToObject(json, "selected_partitions",
                                (double)scan->files.n_selected_partitions);
        cJSON_AddNumberToObject(json, "files", (double)scan->files.files.n);
    }
    cJSON *filters = cJSON_AddArrayToObject(json, "runtime_filters_from");
    for (size_t i = 0; i < scan->runtime_filters.n; i++)
        cJSON_AddItemToArray(filters, cJSON_CreateNumber(scan->runtime_filters.items[i].join->id));
}

static void add_join(const tn_explainer *e, const tn_join *join, cJSON *json) {
    cJSON_AddStringToObject(json, "distribution",
                            join->distribution == TN_JOIN_SHUFFLE ? "shuffle" : "broadcast");
    cJSON_AddStringToObject(json, "join_op", tn_explain_join_op(e, join));
    cJSON *keys = cJSON_AddArrayToObject(json, "join_keys");
    for (size_t i = 0; i < join->keys.n; i++)
        cJSON_AddItemToArray(keys, cJSON_CreateString(tn_explain_join_key(e, join->keys.items[i])));
    add_conjuncts(e, json, "other_join_predicates", join->conditions);
}

static void add_work(const tn_explainer *e, const tn_node *node, cJSON *json) {
    static const char *const exchanges[] = {[TN_EXCHANGE_GATHER] = "gather",
                                            [TN_EXCHANGE_BROADCAST] = "broadcast",
                                            [TN_EXCHANGE_SHUFFLE] = "shuffle"};
    static const char *const phases[] = {
        [TN_PHASE_ONLY] = "only", [TN_PHASE_PARTIAL] = "partial", [TN_PHASE_FINAL] = "final"};
    if (node->kind == TN_NODE_SCAN) {
        add_scan(&node->scan, json);
    } else if (node->kind == TN_NODE_JOIN) {
        add_join(e, &node->join, json);
    } else if (node->kind == TN_NODE_EXCHANGE) {
        cJSON_AddStringToObject(json, "distribution", exchanges[node->exchange.kind]);
    } else if (node->kind == TN_NODE_SORT) {
        cJSON_AddStringToObject(json, "phase", phases[node->sort.phase]);
    } else if (node->kind == TN_NODE_AGGREGATE) {
        cJSON_AddStringToObject(json, "phase", phases[node->aggregate.phase]);
        cJSON_AddStringToObject(json, "group_by", tn_explain_slots(e, node->aggregate.keys, ", "));
    }
    add_conjuncts(e, json, "predicate", node->predicate);
    if (node->limit != TN_NO_LIMIT)
        cJSON_AddNumberToObject(json, "limit", (double)node->limit);
}

static void add_facts(const tn_node *node, const tn_node_facts *facts, cJSON *json) {
    if (facts->true_rows >= 0) {
        cJSON_AddNumberToObject(json, "true_rows", (double)facts->true_rows);
        cJSON_AddNumberToObject(json, "q_error", tn_explain_q_error(node, facts));
    }
    if (facts->actual_rows >= 0)
        cJSON_AddNumberToObject(json, "actual_rows", (double)facts->actual_rows);
    if (facts->seconds >= 0)
        cJSON_AddNumberToObject(json, "time", facts->seconds);
    if (facts->seconds >= 0 && node->kind == TN_NODE_SCAN) {
        cJSON_AddNumberToObject(json, "rows_read", (double)facts->rows_read);
        cJSON_AddNumberToObject(json, "read_bytes", (double)facts->read_bytes);
    }
}

/* JSON has no infinities, so they are spelled as in statistics files. */
static void add_statistic(const tn_explainer *e, cJSON *json, const char *key, double value) {
    if (isfinite(value))
        cJSON_AddNumberToObject(json, key, value);
    else
        cJSON_AddStringToObject(json, key, tn_explain_number(e, value));
}

static void add_columns(const tn_explainer *e, const tn_node *node, cJSON *array) {
    tn_column_estimate_list columns = tn_explain_columns(e, node);
    for (size_t i = 0; i < columns.n; i++) {
        const tn_column_statistics *column = &columns.items[i].statistics;
        cJSON *json = tn_json_push_object(array);
        cJSON_AddStringToObject(json, "name", e->plan->slots.items[columns.items[i].slot].name);
        cJSON_AddNumberToObject(json, "slot", columns.items[i].slot);
        add_statistic(e, json, "min", column->min);
        add_statistic(e, json, "max", column->max);
        add_statistic(e, json, "null_fraction", column->null_fraction);
        add_statistic(e, json, "avg_size", column->avg_size);
        add_statistic(e, json, "ndv", column->ndv);
        cJSON_AddBoolToObject(json, "unknown", column->is_unknown);
    }
}

static void add_trail(tn_estimate_trail trail, cJSON *array) {
    for (size_t i = 0; i < trail.n; i++) {
        cJSON *json = tn_json_push_object(array);
        cJSON_AddStringToObject(json, "rule", trail.items[i].rule);
        if (trail.items[i].inputs)
            cJSON_AddStringToObject(json, "inputs", trail.items[i].inputs);
        if (trail.items[i].guess)
            cJSON_AddStringToObject(json, "default", trail.items[i].guess);
        cJSON_AddNumberToObject(json, "rows", trail.items[i].rows);
    }
}

static void add_node(const tn_explainer *e, const tn_node *node, cJSON *json) {
    cJSON_AddNumberToObject(json, "id", node->id);
    cJSON_AddStringToObject(json, "kind", tn_explain_kind(node));
    cJSON_AddStringToObject(json, "operator", tn_explain_operator(node));
    cJSON_AddNumberToObject(json, "fragment", node->fragment);
    cJSON *children = cJSON_AddArrayToObject(json, "children");
    for (size_t i = 0; i < node->children.n; i++)
        cJSON_AddItemToArray(children, cJSON_CreateNumber(node->children.items[i]->id));
    add_tables(e, node, json);
    add_work(e, node, json);
    cJSON_AddNumberToObject(json, "rows", node->rows);
    if (e->options.facts)
        add_facts(node, &e->options.facts[node->id], json);
    cJSON *cost = cJSON_AddObjectToObject(json, "cost");
    cJSON_AddNumberToObject(cost, "cpu", node->cost.cpu);
    cJSON_AddNumberToObject(cost, "memory", node->cost.memory);
    cJSON_AddNumberToObject(cost, "network", node->cost.network);
    add_columns(e, node, cJSON_AddArrayToObject(json, "columns"));
    if (e->options.why)
        add_trail(node->estimate->trail, cJSON_AddArrayToObject(json, "why"));
}

cJSON *tn_explain_json(const tn_plan *plan, tn_explain_options options) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    const tn_explainer e = {arena, plan, options};
    cJSON *json = cJSON_CreateObject();
    cJSON *nodes = cJSON_AddArrayToObject(json, "nodes");
    for (size_t i = 0; i < plan->nodes.n; i++)
        add_node(&e, plan->nodes.items[i], tn_json_push_object(nodes));
    return json;
}
