/* Moves an aggregate's partial phase down the probe side of the joins beneath it. A join copies or
 * drops a group's state as it would each of the group's rows, so the final phase gives the same.
 * Source: Yan and Larson, "Eager Aggregation and Lazy Aggregation", VLDB 1995. */
#include "model/optimizer/search/memo.h"

#include <math.h>

/* Rows for each group, below which grouping twice costs more than it saves. */
static const double LEAST_REDUCTION = 4;

/* The sum of any number of such values fits a decimal. */
enum { SAFELY_SUMMED_DIGITS = 26 };

static int whole_digits(tn_type type) {
    return type.kind == TN_TYPE_DECIMAL  ? type.precision - type.scale
           : type.kind == TN_TYPE_BIGINT ? 19
                                         : 10;
}

static bool cast_cannot_fail(tn_type from, tn_type to) {
    return (tn_type_is_number(from) && to.kind == TN_TYPE_DOUBLE) ||
           (tn_type_is_integer(from) && to.kind == TN_TYPE_BIGINT) ||
           (tn_type_is_exact(from) && to.kind == TN_TYPE_DECIMAL && to.scale >= from.scale &&
            whole_digits(to) >= whole_digits(from));
}

/* A decimal result that was not cut to the widest type has room for any operands. */
static bool call_cannot_fail(const tn_expr *call) {
    if (call->type.kind != TN_TYPE_DECIMAL || call->type.precision == TN_DECIMAL_MAX_DIGITS)
        return false;
    const char *name = tn_expr_call_name(call);
    if (!g_str_equal(name, "/"))
        return g_str_equal(name, "+") || g_str_equal(name, "-") || g_str_equal(name, "*");
    const tn_expr *divisor = call->args.items[1];
    return divisor->kind == TN_EXPR_CONSTANT && divisor->value.integer != 0;
}

static bool cannot_fail(const tn_expr *expr) {
    bool is_safe = expr->kind == TN_EXPR_CAST
                       ? cast_cannot_fail(expr->args.items[0]->type, expr->type)
                       : expr->kind != TN_EXPR_CALL || call_cannot_fail(expr);
    for (size_t i = 0; is_safe && i < expr->args.n; i++)
        is_safe = cannot_fail(expr->args.items[i]);
    return is_safe;
}

/* The call will see rows that a join then drops, and must not fail for those. */
static bool may_move(const tn_aggregate_call *call) {
    if (call->distinct || call->function == TN_AGGREGATE_SINGLE_VALUE)
        return false;
    if (call->args.n == 0)
        return true;
    tn_type type = call->args.items[0]->type;
    bool may_overflow =
        (call->function == TN_AGGREGATE_SUM && type.kind == TN_TYPE_BIGINT) ||
        ((call->function == TN_AGGREGATE_SUM || call->function == TN_AGGREGATE_AVG) &&
         type.precision > SAFELY_SUMMED_DIGITS);
    return !may_overflow && cannot_fail(call->args.items[0]);
}

static bool passes_states(const tn_node *node) {
    return node->limit == TN_NO_LIMIT &&
           (node->kind == TN_NODE_FILTER || node->kind == TN_NODE_PROJECT ||
            (node->kind == TN_NODE_JOIN && !tn_join_drains_build(node->join.kind)));
}

/* An upper bound, since a guess that is too low would cost a second table of all the rows. */
static double most_groups(const tn_node *input, tn_slot_list keys) {
    double groups = 1;
    for (size_t i = 0; i < keys.n; i++) {
        const tn_column_statistics *key = tn_estimate_column(input->estimate, keys.items[i]);
        groups *= key && !key->is_unknown ? MAX(key->ndv, 1) : INFINITY;
    }
    return groups;
}

/* A place for the partial phase: between a node and its first child. */
typedef struct {
    tn_node *parent;
    tn_slot_list keys;
    double groups;
} place;

/* Runtime filters bring the higher joins' selectivity down to the scan, so the rows that reach a
 * place are taken to be the fewest of any node above it. */
static place find_place(tn_arena *arena, const tn_node *aggregate, tn_slot_list arguments) {
    place best = {.groups = INFINITY};
    tn_slot_list needed = {0};
    TN_PUSH_ALL(arena, &needed, aggregate->aggregate.keys);
    double rows = INFINITY;
    for (tn_node *node = aggregate->children.items[0]; passes_states(node);
         node = node->children.items[0]) {
        const tn_node *input = node->children.items[0];
        if (tn_slots_among(arena, arguments, input->outputs).n < arguments.n)
            break;
        tn_node_add_read_slots(arena, node, &needed);
        for (size_t i = 0; i < node->predicate.n; i++)
            tn_expr_add_slots(arena, node->predicate.items[i], &needed);
        tn_slot_list keys = tn_slots_among(arena, input->outputs, needed);
        double groups = most_groups(input, keys);
        rows = MIN(rows, MIN(node->rows, input->rows));
        if (node->kind == TN_NODE_JOIN && keys.n > 0 && groups * LEAST_REDUCTION <= rows &&
            groups <= best.groups)
            best = (place){node, keys, groups};
    }
    return best;
}

static tn_slot_list states_of(tn_arena *arena, tn_aggregate_column_list columns) {
    tn_slot_list states = {0};
    for (size_t i = 0; i < columns.n; i++)
        TN_PUSH_ALL(arena, &states, columns.items[i].states);
    return states;
}

/* Puts the partial phase beneath the parent, and makes the nodes from `node` down to there pass its
 * states in place of the calls' arguments. Returns the share of the rows that is left. */
static double insert(const tn_search *search, tn_node *node, place at,
                     tn_aggregate_column_list columns) {
    tn_node *input = node->children.items[0];
    double share;
    if (node == at.parent) {
        tn_node *partial = tn_node_new(search->plan, TN_NODE_AGGREGATE, input, NULL);
        partial->aggregate = (tn_aggregate){at.keys, columns, TN_PHASE_PARTIAL};
        partial->outputs = tn_node_yielded_slots(search->arena, partial);
        tn_estimate_node(search->estimation, partial);
        tn_search_price(search, partial);
        share = partial->rows / input->rows;
        node->children.items[0] = partial;
    } else {
        share = insert(search, input, at, columns);
    }
    node->outputs =
        tn_slots_among(search->arena, node->outputs, tn_node_yielded_slots(search->arena, node));
    TN_PUSH_ALL(search->arena, &node->outputs, states_of(search->arena, columns));
    tn_estimate_attach(node, tn_estimate_with_rows(search->estimation, node->estimate,
                                                   node->rows * share, "aggregate below join"));
    tn_search_price(search, node);
    return share;
}

static bool is_movable(tn_arena *arena, const tn_node *node, tn_slot_list *arguments) {
    if (node->kind != TN_NODE_AGGREGATE || node->aggregate.phase == TN_PHASE_FINAL ||
        node->aggregate.keys.n == 0)
        return false;
    for (size_t i = 0; i < node->aggregate.columns.n; i++) {
        const tn_aggregate_call *call = &node->aggregate.columns.items[i].call;
        if (!may_move(call))
            return false;
        if (call->args.n > 0)
            tn_expr_add_slots(arena, call->args.items[0], arguments);
    }
    return true;
}

void tn_search_push_aggregates(const tn_search *search, tn_node *root) {
    for (size_t i = 0; i < root->children.n; i++)
        tn_search_push_aggregates(search, root->children.items[i]);
    tn_slot_list arguments = {0};
    if (!is_movable(search->arena, root, &arguments))
        return;
    place at = find_place(search->arena, root, arguments);
    tn_aggregate *aggregate = &root->aggregate;
    tn_node *input = root->children.items[0];
    if (!at.parent)
        return;
    if (aggregate->phase == TN_PHASE_ONLY) {
        aggregate->columns = tn_search_with_states(search->plan, aggregate->columns);
        aggregate->phase = TN_PHASE_FINAL;
        insert(search, input, at, aggregate->columns);
        tn_search_price(search, root);
    } else if (at.groups <= root->rows) { /* a REPEAT above gets no more rows than before */
        insert(search, input, at, aggregate->columns);
        *root = *input;
    }
}
