#include "model/optimizer/search/distribution.h"

static const tn_distribution ANYHOW = {.kind = TN_SPREAD_ANYHOW};

tn_distribution tn_distribution_after(const tn_exchange *exchange) {
    if (exchange->kind != TN_EXCHANGE_SHUFFLE)
        return (tn_distribution){.kind = exchange->kind == TN_EXCHANGE_GATHER ? TN_SPREAD_ON_FIRST
                                                                              : TN_SPREAD_TO_ALL};
    if (exchange->keys.n > TN_DISTRIBUTION_MAX_KEYS)
        return ANYHOW;
    tn_distribution hashed = {.kind = TN_SPREAD_BY_HASH, .n_keys = (uint32_t)exchange->keys.n};
    for (size_t key = 0; key < exchange->keys.n; key++) {
        if (exchange->keys.items[key]->kind != TN_EXPR_COLUMN)
            return ANYHOW;
        hashed.keys[key][0] = exchange->keys.items[key]->slot;
    }
    return hashed;
}

static bool has_slot(const tn_slot names[TN_DISTRIBUTION_MAX_NAMES], tn_slot slot) {
    for (size_t i = 0; i < TN_DISTRIBUTION_MAX_NAMES && names[i]; i++) {
        if (names[i] == slot)
            return true;
    }
    return false;
}

bool tn_distribution_has_name(const tn_distribution *distribution, size_t key,
                              const tn_expr *expr) {
    return expr->kind == TN_EXPR_COLUMN && has_slot(distribution->keys[key], expr->slot);
}

/* Notes that two expressions are equal in every row. */
static void equate(tn_distribution *distribution, const tn_expr *a, const tn_expr *b) {
    if (a->kind != TN_EXPR_COLUMN || b->kind != TN_EXPR_COLUMN)
        return;
    for (size_t key = 0; key < distribution->n_keys; key++) {
        tn_slot *names = distribution->keys[key];
        bool has_a = has_slot(names, a->slot);
        if (has_a == has_slot(names, b->slot))
            continue;
        memmove(names + 1, names, (TN_DISTRIBUTION_MAX_NAMES - 1) * sizeof *names);
        names[0] = has_a ? b->slot : a->slot;
    }
}

void tn_distribution_restrict(tn_distribution *distribution, tn_slot_list outputs) {
    for (size_t key = 0; key < distribution->n_keys; key++) {
        tn_slot kept[TN_DISTRIBUTION_MAX_NAMES] = {0}, *names = distribution->keys[key];
        size_t n_kept = 0;
        for (size_t i = 0; i < TN_DISTRIBUTION_MAX_NAMES && names[i]; i++) {
            if (tn_slots_contain(outputs, names[i]))
                kept[n_kept++] = names[i];
        }
        memcpy(names, kept, sizeof kept);
        if (n_kept == 0)
            *distribution = ANYHOW;
    }
}

/* The NULLs that an outer join adds to a side lie wherever the other side's rows do. */
tn_distribution tn_distribution_of_join(const tn_join *join, const tn_distribution *probe,
                                        const tn_distribution *build) {
    if (join->kind == TN_JOIN_FULL)
        return probe->kind == TN_SPREAD_ON_FIRST ? *probe : ANYHOW;
    if (tn_join_drains_build(join->kind))
        return *build;
    tn_distribution result = *probe;
    for (size_t i = 0; join->kind == TN_JOIN_INNER && i < join->keys.n; i++)
        equate(&result, join->keys.items[i].left, join->keys.items[i].right);
    return result;
}

bool tn_distribution_same(const tn_distribution *a, const tn_distribution *b) {
    if (a->kind != b->kind || a->n_keys != b->n_keys)
        return false;
    for (size_t key = 0; key < a->n_keys; key++) {
        bool shares_a_name = false;
        for (size_t i = 0; i < TN_DISTRIBUTION_MAX_NAMES && a->keys[key][i]; i++)
            shares_a_name |= has_slot(b->keys[key], a->keys[key][i]);
        if (!shares_a_name)
            return false;
    }
    return true;
}

bool tn_distribution_groups(const tn_distribution *distribution, tn_expr_list keys) {
    if (distribution->kind != TN_SPREAD_BY_HASH)
        return distribution->kind == TN_SPREAD_ON_FIRST;
    for (size_t key = 0; key < distribution->n_keys; key++) {
        bool is_among = false;
        for (size_t i = 0; i < keys.n; i++)
            is_among |= tn_distribution_has_name(distribution, key, keys.items[i]);
        if (!is_among)
            return false;
    }
    return true;
}

bool tn_distribution_is_hash_of(const tn_distribution *distribution, tn_expr_list keys) {
    if (distribution->kind != TN_SPREAD_BY_HASH || distribution->n_keys != keys.n)
        return false;
    for (size_t key = 0; key < keys.n; key++) {
        if (!tn_distribution_has_name(distribution, key, keys.items[key]))
            return false;
    }
    return true;
}

tn_distribution tn_distribution_through(const tn_node *node, tn_distribution input) {
    for (size_t i = 0; node->kind == TN_NODE_PROJECT && i < node->project.columns.n; i++) {
        const tn_projection *column = &node->project.columns.items[i];
        const tn_expr name = {TN_EXPR_COLUMN, column->expr->type, .slot = column->slot};
        equate(&input, &name, column->expr);
    }
    tn_distribution_restrict(&input, node->outputs);
    return input;
}

static tn_distribution of_union(const tn_node *node) {
    for (size_t i = 0; i < node->children.n; i++) {
        if (tn_distribution_of_plan(node->children.items[i]).kind != TN_SPREAD_ON_FIRST)
            return ANYHOW;
    }
    return (tn_distribution){.kind = TN_SPREAD_ON_FIRST};
}

tn_distribution tn_distribution_of_plan(const tn_node *node) {
    switch (node->kind) {
    case TN_NODE_SCAN:
    case TN_NODE_CTE_SCAN:
        return ANYHOW;
    case TN_NODE_EXCHANGE:
        return tn_distribution_after(&node->exchange);
    case TN_NODE_VALUES:
    case TN_NODE_SET:
        return of_union(node);
    case TN_NODE_JOIN: {
        tn_distribution probe = tn_distribution_of_plan(node->children.items[0]);
        tn_distribution build = tn_distribution_of_plan(node->children.items[1]);
        return tn_distribution_through(node, tn_distribution_of_join(&node->join, &probe, &build));
    }
    default:
        return tn_distribution_through(
            node, tn_distribution_of_plan(node->children.items[node->children.n - 1]));
    }
}
