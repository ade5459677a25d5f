/* Limits on what any operator can yield. The public contract gives only an estimate of a derived
 * relation, which a bound cannot rest on, so this reads the plan. */
#include "model/estimators/registry.h"
#include "model/estimators/rivals/bound/bound.h"

#include <math.h>

typedef struct {
    tn_rival *rival;
    tn_arena *arena;
    const tn_estimation *estimation;
    GHashTable *known; /* by node, as a CTE may be read many times */
} walker;

static const tn_bound_limits *limits_below(const walker *w, const tn_node *node);

static double slot_repeats(const tn_bound_limits *limits, tn_slot slot) {
    double rows = limits->rows;
    for (size_t i = 0; i < limits->repeats.n; i++) {
        if (limits->repeats.items[i].slot == slot)
            rows = fmin(rows, limits->repeats.items[i].rows);
    }
    return rows;
}

double tn_bound_repeats(const tn_bound_limits *limits, const tn_expr *expr) {
    expr = tn_join_block_without_widening(expr);
    return expr->kind == TN_EXPR_COLUMN ? slot_repeats(limits, expr->slot) : limits->rows;
}

static void note(const walker *w, tn_bound_limits *limits, tn_slot slot, double rows) {
    TN_PUSH(w->arena, &limits->repeats, (tn_bound_repeat){slot, rows});
}

/* For an operator that yields each of the input's rows at most `copies` times. */
static void pass_on(const walker *w, tn_bound_limits *limits, const tn_bound_limits *input,
                    double copies) {
    for (size_t i = 0; i < input->repeats.n; i++)
        note(w, limits, input->repeats.items[i].slot, input->repeats.items[i].rows * copies);
}

static tn_bound_limits scan_limits(const walker *w, const tn_scan *scan) {
    const tarn_estimator_context *context = w->rival->context;
    const tarn_table *table = context->tables;
    while (tn_estimator_table(context, table) != scan->table)
        table++;
    const tn_bound_table *summary = tn_bound_summary(w->rival, table);
    tn_bound_limits limits = {.rows = summary ? summary->rows : 0};
    for (size_t i = 0; summary && i < scan->columns.n; i++) {
        tn_bound_steps degrees = summary->columns[scan->columns.items[i]].degrees;
        if (degrees.n > 0)
            note(w, &limits, scan->slots.items[i], degrees.items[0].height);
    }
    return limits;
}

static bool is_output(const tn_node *node, const tn_expr *expr) {
    expr = tn_join_block_without_widening(expr);
    return expr->kind == TN_EXPR_COLUMN && tn_slots_contain(node->outputs, expr->slot);
}

/* The most rows of one side that a row of the other can match. */
static double most_matches(const walker *w, const tn_node *node, size_t side) {
    const tn_node *own = node->children.items[side], *other = node->children.items[1 - side];
    const tn_bound_limits *limits = limits_below(w, own);
    double most = limits->rows;
    for (size_t i = 0; i < node->join.keys.n; i++) {
        const tn_join_key *key = &node->join.keys.items[i];
        if (!key->nulls_match)
            most = fmin(most, tn_bound_repeats(limits, side == 0 ? key->left : key->right));
    }
    for (size_t i = 0; i < node->join.conditions.n; i++) {
        const tn_expr *condition = node->join.conditions.items[i];
        if (condition->kind != TN_EXPR_COMPARE || condition->comparison != TN_COMPARE_EQ)
            continue;
        for (size_t j = 0; j < 2; j++) {
            const tn_expr *operand = condition->args.items[j];
            if (is_output(own, operand) && is_output(other, condition->args.items[1 - j]))
                most = fmin(most, tn_bound_repeats(limits, operand));
        }
    }
    return most;
}

static tn_bound_limits join_limits(const walker *w, const tn_node *node) {
    tn_join_kind kind = node->join.kind;
    const tn_bound_limits *left = limits_below(w, node->children.items[0]);
    const tn_bound_limits *right = limits_below(w, node->children.items[1]);
    if (!tn_join_outputs_right(kind))
        return *left;
    if (!tn_join_outputs_left(kind))
        return *right;
    double left_copies = fmax(1, most_matches(w, node, 1));
    double right_copies = fmax(1, most_matches(w, node, 0));
    double by_left = left->rows * left_copies, by_right = right->rows * right_copies;
    /* Counting from one side misses the other side's unmatched rows. */
    by_left += kind == TN_JOIN_RIGHT || kind == TN_JOIN_FULL ? right->rows : 0;
    by_right += kind == TN_JOIN_LEFT || kind == TN_JOIN_FULL ? left->rows : 0;
    tn_bound_limits limits = {.rows = fmin(by_left, by_right)};
    pass_on(w, &limits, left, left_copies);
    pass_on(w, &limits, right, right_copies);
    return limits;
}

static tn_bound_limits aggregate_limits(const walker *w, const tn_node *node) {
    const tn_aggregate *aggregate = &node->aggregate;
    tn_bound_limits limits = *limits_below(w, node->children.items[0]);
    if (aggregate->phase == TN_PHASE_PARTIAL)
        return limits;
    if (aggregate->keys.n == 0)
        limits.rows = 1;
    if (aggregate->keys.n == 1)
        note(w, &limits, aggregate->keys.items[0], 1);
    return limits;
}

static tn_bound_limits set_limits(const walker *w, const tn_node *node) {
    double rows = limits_below(w, node->children.items[0])->rows;
    for (size_t i = 1; i < node->children.n; i++) {
        double more = limits_below(w, node->children.items[i])->rows;
        if (node->set.operation == TN_SET_UNION_ALL)
            rows += more;
        else if (node->set.operation == TN_SET_INTERSECT)
            rows = fmin(rows, more);
    }
    return (tn_bound_limits){.rows = rows};
}

static tn_bound_limits cte_limits(const walker *w, const tn_cte_scan *scan) {
    const tn_bound_limits *source = limits_below(w, w->estimation->cte_definitions.items[scan->id]);
    tn_bound_limits limits = {.rows = source->rows};
    for (size_t i = 0; i < scan->slots.n; i++)
        note(w, &limits, scan->slots.items[i], slot_repeats(source, scan->sources.items[i]));
    return limits;
}

static tn_bound_limits work_limits(const walker *w, const tn_node *node) {
    switch (node->kind) {
    case TN_NODE_SCAN:
        return scan_limits(w, &node->scan);
    case TN_NODE_VALUES:
        return (tn_bound_limits){.rows = (double)node->values.rows.n};
    case TN_NODE_JOIN:
        return tn_node_stands_for_set(node) ? (tn_bound_limits){.rows = node->estimate->rows}
                                            : join_limits(w, node);
    case TN_NODE_AGGREGATE:
        return aggregate_limits(w, node);
    case TN_NODE_SET:
        return set_limits(w, node);
    case TN_NODE_CTE_SCAN:
        return cte_limits(w, &node->cte_scan);
    case TN_NODE_WITH:
        return *limits_below(w, node->children.items[1]);
    case TN_NODE_ASSERT_ONE_ROW:
        return (tn_bound_limits){.rows = 1};
    case TN_NODE_REPEAT:
        return (tn_bound_limits){.rows = fmax(1, limits_below(w, node->children.items[0])->rows) *
                                         (double)node->repeat.sets.n};
    case TN_NODE_APPLY:
        return (tn_bound_limits){.rows = limits_below(w, node->children.items[0])->rows *
                                         fmax(1, limits_below(w, node->children.items[1])->rows)};
    case TN_NODE_FILTER:
    case TN_NODE_PROJECT:
    case TN_NODE_WINDOW:
    case TN_NODE_SORT:
    case TN_NODE_LIMIT:
    case TN_NODE_EXCHANGE:
        break;
    }
    return *limits_below(w, node->children.items[0]);
}

/* A pushed or partial limit holds only on each worker. */
static tn_bound_limits node_limits(const walker *w, const tn_node *node) {
    tn_bound_limits limits = work_limits(w, node);
    bool is_partial = node->kind == TN_NODE_SORT && node->sort.phase == TN_PHASE_PARTIAL;
    if (node->limit != TN_NO_LIMIT && !node->is_limit_pushed && !is_partial)
        limits.rows = fmin(limits.rows, (double)node->limit);
    limits.rows = fmin(limits.rows, DBL_MAX);
    return limits;
}

/* An estimated scan or join already has a bound, from filters and whole degree sequences. */
static const tn_bound_limits *limits_below(const walker *w, const tn_node *node) {
    tn_bound_limits *limits = g_hash_table_lookup(w->known, node);
    if (limits)
        return limits;
    limits = TN_NEW(w->arena, tn_bound_limits);
    *limits = node_limits(w, node);
    if (node->estimate && (node->kind == TN_NODE_SCAN || node->kind == TN_NODE_JOIN))
        limits->rows = fmin(limits->rows, node->estimate->rows);
    g_hash_table_insert(w->known, (void *)node, limits);
    return limits;
}

tn_bound_limits tn_bound_operator(tn_rival *rival, tn_arena *arena, const tn_estimation *estimation,
                                  const tn_node *node) {
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    return node_limits(&(walker){rival, arena, estimation, known}, node);
}
