#include "engine/runtime/wire.h"
#include "model/plan/fragment.h"
#include "model/plan/kinds.h"

/* Carries a list's length, and gives a reader room for the items. */
#define WIRE_LENGTH(wire, list)                                                                    \
    do {                                                                                           \
        size_t n_items = tn_wire_length(wire, (list).n);                                           \
        if ((wire)->out)                                                                           \
            break;                                                                                 \
        (list).n = n_items;                                                                        \
        (list).items = tn_arena_alloc((wire)->arena, n_items, sizeof(__typeof__(*(list).items)));  \
    } while (0)

#define WIRE_EACH(wire, list, wire_item)                                                           \
    do {                                                                                           \
        WIRE_LENGTH(wire, list);                                                                   \
        for (size_t item = 0; item < (list).n; item++)                                             \
            wire_item(wire, &(list).items[item]);                                                  \
    } while (0)

static void wire_slot(tn_wire *wire, tn_slot *slot) {
    TN_WIRE_BELOW(wire, *slot, wire->plan->slots.n);
}

static void wire_slots(tn_wire *wire, tn_slot_list *slots) {
    WIRE_EACH(wire, *slots, wire_slot);
}

static void wire_indexes(tn_wire *wire, tn_index_list *indexes, size_t bound) {
    WIRE_LENGTH(wire, *indexes);
    for (size_t i = 0; i < indexes->n; i++)
        TN_WIRE_BELOW(wire, indexes->items[i], bound);
}

static void wire_required_expr(tn_wire *wire, const tn_expr **expr) {
    tn_wire_expr(wire, expr);
    tn_wire_require(wire, *expr);
}

static void wire_exprs(tn_wire *wire, tn_expr_list *exprs) {
    WIRE_EACH(wire, *exprs, wire_required_expr);
}

static void wire_sort_key(tn_wire *wire, tn_sort_key *key) {
    wire_slot(wire, &key->slot);
    tn_wire_flag(wire, &key->descending);
    tn_wire_flag(wire, &key->nulls_first);
}

static void wire_column(tn_wire *wire, tn_column *column) {
    tn_wire_text(wire, &column->name);
    tn_wire_type(wire, &column->type);
    tn_wire_flag(wire, &column->nullable);
    tn_wire_flag(wire, &column->is_partition);
}

/* A reader's nodes all exist from the start, so a node may name one that comes later. */
static void wire_node_id(tn_wire *wire, const tn_node **node) {
    size_t id = tn_wire_below(wire, wire->out ? (*node)->id : 0, wire->plan->nodes.n);
    if (!wire->out)
        *node = wire->plan->nodes.items[id];
}

static void wire_scan(tn_wire *wire, tn_scan *scan) {
    if (!wire->out)
        scan->table = TN_NEW(wire->arena, tn_table);
    tn_table *table = (tn_table *)scan->table;
    tn_wire_text(wire, &table->name);
    TN_WIRE_BELOW(wire, table->kind, TN_TABLE_NATIVE + 1);
    WIRE_EACH(wire, table->columns, wire_column);
    wire_indexes(wire, &scan->columns, table->columns.n);
    wire_slots(wire, &scan->slots);
    tn_wire_require(wire, scan->slots.n == scan->columns.n);
    WIRE_LENGTH(wire, scan->runtime_filters);
    for (size_t i = 0; i < scan->runtime_filters.n; i++) {
        tn_runtime_filter *filter = &scan->runtime_filters.items[i];
        TN_WIRE(wire, filter->id);
        wire_node_id(wire, &filter->join);
        TN_WIRE(wire, filter->key);
        wire_slot(wire, &filter->slot);
    }
}

static void wire_projection(tn_wire *wire, tn_projection *projection) {
    wire_slot(wire, &projection->slot);
    wire_required_expr(wire, &projection->expr);
}

static void wire_join_key(tn_wire *wire, tn_join_key *key) {
    wire_required_expr(wire, &key->left);
    wire_required_expr(wire, &key->right);
    tn_wire_flag(wire, &key->nulls_match);
}

static void wire_join(tn_wire *wire, tn_join *join) {
    TN_WIRE_BELOW(wire, join->kind, TN_JOIN_MARK + 1);
    wire_exprs(wire, &join->conditions);
    WIRE_EACH(wire, join->keys, wire_join_key);
    tn_wire_expr(wire, &join->test);
    wire_slot(wire, &join->mark);
}

static void wire_call(tn_wire *wire, tn_aggregate_call *call) {
    TN_WIRE_BELOW(wire, call->function, TN_AGGREGATE_NTH_VALUE + 1);
    wire_exprs(wire, &call->args);
    tn_wire_flag(wire, &call->distinct);
    tn_wire_type(wire, &call->type);
}

static void wire_aggregate_column(tn_wire *wire, tn_aggregate_column *column) {
    wire_call(wire, &column->call);
    wire_slot(wire, &column->slot);
    wire_slots(wire, &column->states);
}

static void wire_bound(tn_wire *wire, tn_frame_bound *bound) {
    TN_WIRE_BELOW(wire, bound->kind, TN_BOUND_UNBOUNDED_FOLLOWING + 1);
    TN_WIRE(wire, bound->offset);
    tn_wire_expr(wire, &bound->value);
    tn_wire_expr(wire, &bound->key);
}

static void wire_window_column(tn_wire *wire, tn_window_column *column) {
    wire_call(wire, &column->call);
    TN_WIRE_BELOW(wire, column->frame.unit, TN_FRAME_GROUPS + 1);
    wire_bound(wire, &column->frame.start);
    wire_bound(wire, &column->frame.end);
    wire_slot(wire, &column->slot);
}

static void wire_work(tn_wire *wire, tn_node *node) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        wire_scan(wire, &node->scan);
        break;
    case TN_NODE_VALUES:
        wire_slots(wire, &node->values.slots);
        WIRE_EACH(wire, node->values.rows, wire_exprs);
        break;
    case TN_NODE_PROJECT:
        WIRE_EACH(wire, node->project.columns, wire_projection);
        break;
    case TN_NODE_JOIN:
        wire_join(wire, &node->join);
        break;
    case TN_NODE_AGGREGATE:
        wire_slots(wire, &node->aggregate.keys);
        WIRE_EACH(wire, node->aggregate.columns, wire_aggregate_column);
        TN_WIRE_BELOW(wire, node->aggregate.phase, TN_PHASE_FINAL + 1);
        break;
    case TN_NODE_REPEAT:
        wire_slots(wire, &node->repeat.slots);
        WIRE_EACH(wire, node->repeat.sets, wire_exprs);
        wire_indexes(wire, &node->repeat.totals, node->repeat.sets.n);
        break;
    case TN_NODE_WINDOW:
        wire_slots(wire, &node->window.partition);
        WIRE_EACH(wire, node->window.order, wire_sort_key);
        WIRE_EACH(wire, node->window.columns, wire_window_column);
        break;
    case TN_NODE_SORT:
        WIRE_EACH(wire, node->sort.keys, wire_sort_key);
        TN_WIRE_BELOW(wire, node->sort.phase, TN_PHASE_FINAL + 1);
        break;
    case TN_NODE_LIMIT:
        TN_WIRE(wire, node->offset);
        break;
    case TN_NODE_SET:
        wire_slots(wire, &node->set.slots);
        WIRE_EACH(wire, node->set.inputs, wire_slots);
        break;
    case TN_NODE_WITH:
        TN_WIRE(wire, node->with.id);
        break;
    case TN_NODE_CTE_SCAN:
        TN_WIRE(wire, node->cte_scan.id);
        wire_slots(wire, &node->cte_scan.sources);
        wire_slots(wire, &node->cte_scan.slots);
        break;
    case TN_NODE_EXCHANGE:
        TN_WIRE_BELOW(wire, node->exchange.kind, TN_EXCHANGE_SHUFFLE + 1);
        wire_exprs(wire, &node->exchange.keys);
        break;
    case TN_NODE_FILTER:
    case TN_NODE_ASSERT_ONE_ROW:
        break;
    case TN_NODE_APPLY:
        tn_wire_require(wire, false);
    }
}

static size_t count_children(const tn_node *node) {
    switch (node->kind) {
    case TN_NODE_SCAN:
    case TN_NODE_VALUES:
    case TN_NODE_CTE_SCAN:
        return 0;
    case TN_NODE_JOIN:
    case TN_NODE_WITH:
        return 2;
    case TN_NODE_SET:
        return node->set.inputs.n;
    default:
        return 1;
    }
}

/* Nodes come in post-order, so a node's children are the latest of those without a parent. */
static void adopt_children(tn_wire *wire, tn_node *node, tn_node_list *orphans) {
    size_t n = count_children(node);
    if (!tn_wire_require(wire, n <= orphans->n))
        return;
    for (size_t i = orphans->n - n; i < orphans->n; i++)
        TN_PUSH(wire->arena, &node->children, orphans->items[i]);
    orphans->n -= n;
    TN_PUSH(wire->arena, orphans, node);
}

static void wire_node(tn_wire *wire, tn_node *node) {
    TN_WIRE_BELOW(wire, node->kind, tn_node_count_kinds());
    wire_work(wire, node);
    wire_exprs(wire, &node->predicate);
    TN_WIRE(wire, node->limit);
    wire_slots(wire, &node->outputs);
    TN_WIRE(wire, node->rows);
}

static void wire_slot_info(tn_wire *wire, tn_slot_info *info) {
    tn_wire_text(wire, &info->name);
    tn_wire_type(wire, &info->type);
    tn_wire_flag(wire, &info->nullable);
}

static void wire_result_column(tn_wire *wire, tn_result_column *column) {
    wire_slot(wire, &column->slot);
}

static void wire_host(tn_wire *wire, tarn_host_id *host) {
    tn_wire_bytes(wire, host, sizeof *host);
}

void tn_wire_query(tn_wire *wire, tn_host_list *workers, tn_plan *plan) {
    wire->plan = plan;
    WIRE_EACH(wire, *workers, wire_host);
    WIRE_EACH(wire, plan->slots, wire_slot_info);
    WIRE_EACH(wire, plan->result, wire_result_column);
    WIRE_LENGTH(wire, plan->nodes);
    for (size_t i = 0; !wire->out && i < plan->nodes.n; i++)
        plan->nodes.items[i] = TN_NEW(wire->arena, tn_node);
    for (size_t i = 0; i < plan->nodes.n; i++)
        wire_node(wire, plan->nodes.items[i]);
    if (wire->out)
        return;
    tn_node_list orphans = {0};
    for (size_t i = 0; i < plan->nodes.n; i++)
        adopt_children(wire, plan->nodes.items[i], &orphans);
    if (!tn_wire_require(wire, orphans.n == 1))
        return;
    plan->slots.room = NULL;
    plan->root = plan->nodes.items[plan->nodes.n - 1];
    tn_plan_cut_fragments(plan);
}
