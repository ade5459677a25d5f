#include "model/plan/walk.h"

static void read_slots(tn_arena *arena, tn_slot_list read, tn_slot_list *slots) {
    for (size_t i = 0; i < read.n; i++)
        tn_slots_add(arena, slots, read.items[i]);
}

static void read_expr(tn_arena *arena, const tn_expr *expr, tn_slot_list *slots) {
    if (expr)
        tn_expr_add_slots(arena, expr, slots);
}

static void read_exprs(tn_arena *arena, tn_expr_list exprs, tn_slot_list *slots) {
    for (size_t i = 0; i < exprs.n; i++)
        tn_expr_add_slots(arena, exprs.items[i], slots);
}

static void read_sort_keys(tn_arena *arena, tn_sort_key_list keys, tn_slot_list *slots) {
    for (size_t i = 0; i < keys.n; i++)
        tn_slots_add(arena, slots, keys.items[i].slot);
}

static void read_join(tn_arena *arena, const tn_join *join, tn_slot_list *slots) {
    for (size_t i = 0; i < join->keys.n; i++) {
        read_expr(arena, join->keys.items[i].left, slots);
        read_expr(arena, join->keys.items[i].right, slots);
    }
    read_exprs(arena, join->conditions, slots);
    read_expr(arena, join->test, slots);
}

static void read_aggregate(tn_arena *arena, const tn_aggregate *aggregate, tn_slot_list *slots) {
    read_slots(arena, aggregate->keys, slots);
    for (size_t i = 0; i < aggregate->columns.n; i++) {
        if (aggregate->phase == TN_PHASE_FINAL)
            read_slots(arena, aggregate->columns.items[i].states, slots);
        else
            read_exprs(arena, aggregate->columns.items[i].call.args, slots);
    }
}

static void read_window(tn_arena *arena, const tn_window *window, tn_slot_list *slots) {
    read_slots(arena, window->partition, slots);
    read_sort_keys(arena, window->order, slots);
    for (size_t i = 0; i < window->columns.n; i++) {
        const tn_window_column *column = &window->columns.items[i];
        read_exprs(arena, column->call.args, slots);
        read_expr(arena, column->frame.start.value, slots);
        read_expr(arena, column->frame.start.key, slots);
        read_expr(arena, column->frame.end.value, slots);
        read_expr(arena, column->frame.end.key, slots);
    }
}

void tn_node_add_read_slots(tn_arena *arena, const tn_node *node, tn_slot_list *slots) {
    switch (node->kind) {
    case TN_NODE_PROJECT:
        for (size_t i = 0; i < node->project.columns.n; i++)
            read_expr(arena, node->project.columns.items[i].expr, slots);
        break;
    case TN_NODE_JOIN:
        read_join(arena, &node->join, slots);
        break;
    case TN_NODE_APPLY:
        read_expr(arena, node->apply.test, slots);
        break;
    case TN_NODE_AGGREGATE:
        read_aggregate(arena, &node->aggregate, slots);
        break;
    case TN_NODE_REPEAT:
        for (size_t i = 0; i < node->repeat.sets.n; i++)
            read_exprs(arena, node->repeat.sets.items[i], slots);
        break;
    case TN_NODE_WINDOW:
        read_window(arena, &node->window, slots);
        break;
    case TN_NODE_SORT:
        read_sort_keys(arena, node->sort.keys, slots);
        break;
    case TN_NODE_SET:
        for (size_t i = 0; i < node->set.inputs.n; i++)
            read_slots(arena, node->set.inputs.items[i], slots);
        break;
    case TN_NODE_EXCHANGE:
        read_exprs(arena, node->exchange.keys, slots);
        break;
    default:
        break;
    }
}

typedef struct {
    tn_node_mapper mapper;
    tn_arena *arena;
    tn_expr_visitor *visit; /* if set, the node is only read */
} mapping;

#define UNSHARE(m, list)                                                                           \
    do {                                                                                           \
        if ((m)->visit)                                                                            \
            break;                                                                                 \
        __auto_type shared = *(list);                                                              \
        *(list) = (__typeof__(shared)){0};                                                         \
        TN_PUSH_ALL((m)->arena, list, shared);                                                     \
    } while (0)

static void map_slot(const mapping *m, tn_slot *slot) {
    if (*slot && m->mapper.slot)
        *slot = m->mapper.slot(m->mapper.context, *slot);
}

static void map_slots(const mapping *m, tn_slot_list *slots) {
    if (!m->mapper.slot)
        return;
    UNSHARE(m, slots);
    for (size_t i = 0; i < slots->n; i++)
        map_slot(m, &slots->items[i]);
}

static void map_expr(const mapping *m, const tn_expr **expr) {
    if (*expr && m->visit)
        m->visit(m->mapper.context, *expr);
    else if (*expr && m->mapper.expr)
        *expr = m->mapper.expr(m->mapper.context, *expr);
}

static void map_exprs(const mapping *m, tn_expr_list *exprs) {
    UNSHARE(m, exprs);
    for (size_t i = 0; i < exprs->n; i++)
        map_expr(m, &exprs->items[i]);
}

static void map_sort_keys(const mapping *m, tn_sort_key_list *keys) {
    UNSHARE(m, keys);
    for (size_t i = 0; i < keys->n; i++)
        map_slot(m, &keys->items[i].slot);
}

static void map_values(const mapping *m, tn_values *values) {
    map_slots(m, &values->slots);
    UNSHARE(m, &values->rows);
    for (size_t i = 0; i < values->rows.n; i++)
        map_exprs(m, &values->rows.items[i]);
}

static void map_project(const mapping *m, tn_project *project) {
    UNSHARE(m, &project->columns);
    for (size_t i = 0; i < project->columns.n; i++) {
        map_slot(m, &project->columns.items[i].slot);
        map_expr(m, &project->columns.items[i].expr);
    }
}

static void map_aggregate(const mapping *m, tn_aggregate *aggregate) {
    map_slots(m, &aggregate->keys);
    UNSHARE(m, &aggregate->columns);
    for (size_t i = 0; i < aggregate->columns.n; i++) {
        map_exprs(m, &aggregate->columns.items[i].call.args);
        map_slot(m, &aggregate->columns.items[i].slot);
    }
}

static void map_repeat(const mapping *m, tn_repeat *repeat) {
    map_slots(m, &repeat->slots);
    UNSHARE(m, &repeat->sets);
    for (size_t i = 0; i < repeat->sets.n; i++)
        map_exprs(m, &repeat->sets.items[i]);
}

static void map_window(const mapping *m, tn_window *window) {
    map_slots(m, &window->partition);
    map_sort_keys(m, &window->order);
    UNSHARE(m, &window->columns);
    for (size_t i = 0; i < window->columns.n; i++) {
        tn_window_column *column = &window->columns.items[i];
        map_exprs(m, &column->call.args);
        map_expr(m, &column->frame.start.value);
        map_expr(m, &column->frame.start.key);
        map_expr(m, &column->frame.end.value);
        map_expr(m, &column->frame.end.key);
        map_slot(m, &column->slot);
    }
}

static void map_set(const mapping *m, tn_set *set) {
    map_slots(m, &set->slots);
    UNSHARE(m, &set->inputs);
    for (size_t i = 0; i < set->inputs.n; i++)
        map_slots(m, &set->inputs.items[i]);
}

static void map_node(const mapping *m, tn_node *node) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        map_slots(m, &node->scan.slots);
        break;
    case TN_NODE_VALUES:
        map_values(m, &node->values);
        break;
    case TN_NODE_PROJECT:
        map_project(m, &node->project);
        break;
    case TN_NODE_JOIN:
        map_exprs(m, &node->join.conditions);
        map_expr(m, &node->join.test);
        map_slot(m, &node->join.mark);
        break;
    case TN_NODE_APPLY:
        map_expr(m, &node->apply.test);
        map_slot(m, &node->apply.result);
        break;
    case TN_NODE_AGGREGATE:
        map_aggregate(m, &node->aggregate);
        break;
    case TN_NODE_REPEAT:
        map_repeat(m, &node->repeat);
        break;
    case TN_NODE_WINDOW:
        map_window(m, &node->window);
        break;
    case TN_NODE_SORT:
        map_sort_keys(m, &node->sort.keys);
        break;
    case TN_NODE_SET:
        map_set(m, &node->set);
        break;
    case TN_NODE_CTE_SCAN:
        map_slots(m, &node->cte_scan.slots);
        break;
    default:
        break;
    }
    map_exprs(m, &node->predicate);
    map_slots(m, &node->outputs);
}

void tn_node_map(tn_arena *arena, tn_node *node, tn_node_mapper mapper) {
    map_node(&(mapping){mapper, .arena = arena}, node);
}

void tn_node_visit_exprs(const tn_node *node, tn_expr_visitor *visit, void *context) {
    map_node(&(mapping){{.context = context}, .visit = visit}, (tn_node *)node);
}
