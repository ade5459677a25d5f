/* Runtime filters: a scan drops the rows whose key a join above it will not find in its build. */
#include "model/estimators/estimate.h"
#include "model/optimizer/physical/physical.h"
#include "model/plan/runtime_filter.h"

/* One build waits for another only if that should drop this share of its rows. */
static const double LEAST_SHARE_DROPPED = 0.5;

typedef struct {
    tn_plan *plan;
    tn_runtime_filter filter; /* the one being placed, whose id is the next free one */
    bool is_placed;
} placer;

static void place(placer *p, tn_node *node, tn_slot slot);

static bool is_column(const tn_expr *expr, tn_slot slot) {
    return expr->kind == TN_EXPR_COLUMN && expr->slot == slot;
}

static void place_on(placer *p, tn_node *node, const tn_expr *expr) {
    if (expr->kind == TN_EXPR_COLUMN)
        place(p, node, expr->slot);
}

static void place_in_scan(placer *p, tn_scan *scan, tn_slot slot) {
    for (size_t i = 0; i < scan->runtime_filters.n; i++) {
        const tn_runtime_filter *filter = &scan->runtime_filters.items[i];
        if (filter->id == p->filter.id && filter->slot == slot)
            return;
    }
    p->filter.slot = slot;
    TN_PUSH(p->plan->arena, &scan->runtime_filters, p->filter);
    p->is_placed = true;
}

static void place_in_project(placer *p, tn_node *node, tn_slot slot) {
    for (size_t i = 0; i < node->project.columns.n; i++) {
        if (node->project.columns.items[i].slot == slot)
            place_on(p, node->children.items[0], node->project.columns.items[i].expr);
    }
    place(p, node->children.items[0], slot);
}

/* Rows may be dropped from a side that is never padded with NULLs. Then rows of the other side
 * with the same key may be too, as they could match only those. */
static void place_in_join(placer *p, tn_node *node, tn_slot slot) {
    tn_join_kind kind = node->join.kind;
    size_t side = !tn_slots_contain(node->children.items[0]->outputs, slot);
    if (kind == TN_JOIN_FULL || kind == (side == 0 ? TN_JOIN_RIGHT : TN_JOIN_LEFT))
        return;
    place(p, node->children.items[side], slot);
    for (size_t i = 0; i < node->join.keys.n; i++) {
        const tn_join_key *key = &node->join.keys.items[i];
        if (is_column(side == 0 ? key->left : key->right, slot))
            place_on(p, node->children.items[1 - side], side == 0 ? key->right : key->left);
    }
}

static void place_in_union(placer *p, tn_node *node, tn_slot slot) {
    ptrdiff_t column = tn_slot_find(node->set.slots, slot);
    for (size_t i = 0; i < node->children.n; i++)
        place(p, node->children.items[i], node->set.inputs.items[i].items[column]);
}

/* Below a limit, dropping some rows would let others through. */
static void place(placer *p, tn_node *node, tn_slot slot) {
    if (node->limit != TN_NO_LIMIT || !tn_slots_contain(node->outputs, slot))
        return;
    switch (node->kind) {
    case TN_NODE_SCAN:
        place_in_scan(p, &node->scan, slot);
        break;
    case TN_NODE_PROJECT:
        place_in_project(p, node, slot);
        break;
    case TN_NODE_JOIN:
        place_in_join(p, node, slot);
        break;
    case TN_NODE_SET:
        place_in_union(p, node, slot);
        break;
    case TN_NODE_WINDOW:
        if (tn_slots_contain(node->window.partition, slot))
            place(p, node->children.items[0], slot);
        break;
    case TN_NODE_WITH:
        place(p, node->children.items[1], slot);
        break;
    case TN_NODE_AGGREGATE: /* only its keys are also its child's outputs */
    case TN_NODE_FILTER:
    case TN_NODE_SORT:
    case TN_NODE_EXCHANGE:
        place(p, node->children.items[0], slot);
        break;
    default:
        break;
    }
}

static bool drops_unmatched_probe_rows(tn_join_kind kind) {
    return kind == TN_JOIN_INNER || kind == TN_JOIN_LEFT_SEMI ||
           (tn_join_drains_build(kind) && kind != TN_JOIN_FULL);
}

static void add_filters(placer *p, tn_node *node) {
    for (size_t i = 0; i < node->children.n; i++)
        add_filters(p, node->children.items[i]);
    if (node->kind != TN_NODE_JOIN || !drops_unmatched_probe_rows(node->join.kind))
        return;
    for (size_t key = 0; key < node->join.keys.n; key++) {
        if (node->join.keys.items[key].nulls_match)
            continue;
        p->filter.join = node;
        p->filter.key = key;
        p->is_placed = false;
        place_on(p, node->children.items[0], node->join.keys.items[key].left);
        p->filter.id += p->is_placed;
    }
}

static bool holds(const tn_node *root, const tn_node *node) {
    bool found = root == node;
    for (size_t i = 0; i < root->children.n && !found; i++)
        found = holds(root->children.items[i], node);
    return found;
}

/* Whether the scans below `node` wait for no join but `other` and those within `root`. */
static bool waits_only_within(const tn_node *node, const tn_node *root, const tn_node *other) {
    bool does = true;
    for (size_t i = 0; node->kind == TN_NODE_SCAN && i < node->scan.runtime_filters.n; i++) {
        const tn_node *join = node->scan.runtime_filters.items[i].join;
        does &= join == other || holds(root, join);
    }
    for (size_t i = 0; i < node->children.n && does; i++)
        does = waits_only_within(node->children.items[i], root, other);
    return does;
}

static void remove_filters(tn_node *node, const tn_node *join) {
    for (size_t i = 0; i < node->children.n; i++)
        remove_filters(node->children.items[i], join);
    if (node->kind != TN_NODE_SCAN)
        return;
    tn_runtime_filter *filters = node->scan.runtime_filters.items;
    size_t n_kept = 0;
    for (size_t i = 0; i < node->scan.runtime_filters.n; i++) {
        if (filters[i].join != join)
            filters[n_kept++] = filters[i];
    }
    node->scan.runtime_filters.n = n_kept;
}

/* The key by which the join leaves only rows whose slot is among its build's keys, or -1. */
static ptrdiff_t key_that_narrows(const tn_node *node, tn_slot slot) {
    if (node->kind != TN_NODE_JOIN ||
        (node->join.kind != TN_JOIN_INNER && node->join.kind != TN_JOIN_LEFT_SEMI))
        return -1;
    for (size_t i = 0; i < node->join.keys.n; i++) {
        const tn_join_key *key = &node->join.keys.items[i];
        if (!key->nulls_match && (is_column(key->left, slot) || is_column(key->right, slot)))
            return (ptrdiff_t)i;
    }
    return -1;
}

/* The child from which all of the node's rows have the slot's value, or NULL. */
static tn_node *child_with(const tn_node *node, tn_slot slot) {
    bool is_join = node->kind == TN_NODE_JOIN;
    bool passes_first = node->kind == TN_NODE_FILTER || node->kind == TN_NODE_PROJECT ||
                        node->kind == TN_NODE_EXCHANGE ||
                        (is_join && !tn_join_drains_build(node->join.kind));
    size_t n_passed = is_join && node->join.kind == TN_JOIN_INNER ? 2 : passes_first;
    for (size_t i = 0; i < n_passed; i++) {
        if (tn_slots_contain(node->children.items[i]->outputs, slot))
            return node->children.items[i];
    }
    return NULL;
}

/* If a lower join has narrowed the probe's key, its filter serves this join's build too. No cycle
 * can form, since the build that is waited for waits for nothing outside itself. */
static void add_sideways_filter(tn_plan *plan, tn_node *upper, const tn_join_key *key) {
    tn_node *build = upper->children.items[1];
    if (key->nulls_match || key->left->kind != TN_EXPR_COLUMN || key->right->kind != TN_EXPR_COLUMN)
        return;
    const tn_column_statistics *built = tn_estimate_column(build->estimate, key->right->slot);
    for (tn_node *lower = upper->children.items[0]; built && lower && lower->limit == TN_NO_LIMIT;
         lower = child_with(lower, key->left->slot)) {
        ptrdiff_t narrowing = key_that_narrows(lower, key->left->slot);
        tn_node *source = narrowing >= 0 ? lower->children.items[1] : NULL;
        if (!source || source->rows > (1 - LEAST_SHARE_DROPPED) * MIN(built->ndv, build->rows) ||
            !waits_only_within(source, source, upper))
            continue;
        const tn_runtime_filter *filter =
            tn_node_find_runtime_filter(lower, lower, (size_t)narrowing);
        if (!filter)
            continue;
        placer p = {plan, *filter, false};
        place(&p, build, key->right->slot);
        if (p.is_placed)
            remove_filters(source, upper);
    }
}

static void add_sideways_filters(tn_plan *plan, tn_node *node) {
    bool needs_only_matches = node->kind == TN_NODE_JOIN && !tn_join_drains_build(node->join.kind);
    for (size_t i = 0; needs_only_matches && i < node->join.keys.n; i++)
        add_sideways_filter(plan, node, &node->join.keys.items[i]);
    for (size_t i = 0; i < node->children.n; i++)
        add_sideways_filters(plan, node->children.items[i]);
}

void tn_physical_add_runtime_filters(tn_plan *plan) {
    add_filters(&(placer){.plan = plan}, plan->root);
    add_sideways_filters(plan, plan->root);
}
