/* The estimate of a set of joined inputs.
 *
 * StarRocks estimates each join order that reaches its memo, and a group keeps the estimate with
 * the smallest computeSize. So a join may show the rows of an order other than the one printed.
 * Every order without a cross product is tried here for the blocks that StarRocks searches in full.
 * For the rest there is its left-deep order, which costs one join a set.
 * Sources: DeriveStatsTask, ReorderJoinRule and JoinReorderLeftDeep. */
#include "model/estimators/estimation.h"

typedef struct {
    tn_input_set left, right;
} split;

static void add_needed_columns(const tn_join_block *block, tn_input_set side,
                               const tn_estimate *from, tn_estimate *to) {
    for (size_t i = 0; i < from->columns.n; i++) {
        const tn_column_estimate *column = &from->columns.items[i];
        if (column->slot < block->n_slots && (block->needed_by[column->slot] & ~side) &&
            (block->input_of[column->slot] & side))
            to->columns.items[to->columns.n++] = *column;
    }
}

static void add_written_conditions(const tn_join_block *block, split parts,
                                   tn_rules_join_inputs *join) {
    for (size_t i = 0; i < block->conditions.n; i++) {
        const tn_block_condition *condition = &block->conditions.items[i];
        if ((condition->inputs & ~(parts.left | parts.right)) ||
            !(condition->inputs & parts.left) || !(condition->inputs & parts.right))
            continue;
        tn_join_key key = condition->key;
        if (condition->is_key && !(condition->left & parts.right) &&
            !(condition->right & parts.left))
            join->keys.items[join->keys.n++] = key;
        else if (condition->is_key && !(condition->left & parts.left) &&
                 !(condition->right & parts.right))
            join->keys.items[join->keys.n++] = (tn_join_key){key.right, key.left, key.nulls_match};
        else
            join->others.items[join->others.n++] = condition->expr;
    }
}

/* A side's first member of the class. No written condition may have kept its column so far. */
static const tn_expr *class_member(const tn_rules *rules, tn_join_block *block,
                                   const tn_block_class *class, tn_input_set side,
                                   tn_estimate *estimate) {
    const tn_expr *member = class->members.items[0];
    for (size_t i = 1; !(block->input_of[member->slot] & side); i++)
        member = class->members.items[i];
    if (!tn_estimate_column(estimate, member->slot)) {
        const tn_estimate *input = tn_join_block_unmodified(block, block->input_of[member->slot]);
        tn_column_statistics column = tn_rules_column(input, member->slot);
        column.ndv = MIN(column.ndv, tn_join_block_unmodified(block, side)->rows);
        estimate->columns.items[estimate->columns.n++] =
            tn_rules_new_column(rules, member->slot, column);
    }
    return member;
}

static void add_implied_keys(const tn_rules *rules, tn_join_block *block, split parts,
                             tn_rules_join_inputs *join, tn_estimate *estimate) {
    for (size_t i = 0; i < block->classes.n; i++) {
        const tn_block_class *class = &block->classes.items[i];
        if (!(class->inputs & parts.left) || !(class->inputs & parts.right))
            continue;
        tn_join_key *key = &join->keys.items[join->keys.n++];
        *key = (tn_join_key){.left = class_member(rules, block, class, parts.left, estimate)};
        key->right = class_member(rules, block, class, parts.right, estimate);
    }
}

/* The result lies in the block's scratch space, which the next call reuses. */
static tn_estimate join_parts(const tn_rules *rules, tn_join_block *block, split parts) {
    tn_rules_join_inputs join = {TN_JOIN_INNER, tn_join_block_unmodified(block, parts.left),
                                 tn_join_block_unmodified(block, parts.right),
                                 .keys.items = block->scratch.keys,
                                 .others.items = block->scratch.others};
    tn_estimate estimate = {.columns.items = block->scratch.columns};
    add_needed_columns(block, parts.left, join.left, &estimate);
    add_needed_columns(block, parts.right, join.right, &estimate);
    add_written_conditions(block, parts, &join);
    if (join.keys.n == 0)
        add_implied_keys(rules, block, parts, &join, &estimate);
    tn_rules_join(rules, &estimate, &join);
    estimate.may_be_inaccurate = join.left->may_be_inaccurate || join.right->may_be_inaccurate;
    return estimate;
}

/* Starts from the largest input, and keeps adding the largest that joins what it has. */
static split left_deep_split(const tn_join_block *block, tn_input_set set) {
    tn_input_set joined = 0, written = 0, implied = 0;
    for (;;) {
        tn_input_set rest = set & ~joined;
        tn_input_set choices = rest & written ? rest & written : rest & implied;
        const uint8_t *input = block->by_falling_rows;
        while (!((choices ? choices : rest) & tn_bitset_of(*input)))
            input++;
        if (rest == tn_bitset_of(*input))
            return (split){joined, rest};
        joined |= tn_bitset_of(*input);
        written |= block->written_neighbours[*input];
        implied |= block->neighbours[*input];
    }
}

/* The left-deep order reaches the memo first, so it wins ties. */
static split smallest_split(const tn_rules *rules, tn_join_block *block, tn_input_set set) {
    split best = left_deep_split(block, set);
    if (tn_bitset_size(set) == 2 || !tn_input_set_is_connected(set, block->written_neighbours))
        return best;
    tn_estimate left_deep = join_parts(rules, block, best);
    double least = tn_estimate_compute_size(&left_deep);
    tn_input_set first = set & -set, others = set ^ first;
    for (tn_input_set right = others & -others; right; right = (right - others) & others) {
        split parts = {set ^ right, right};
        if (!tn_input_set_is_connected(parts.right, block->written_neighbours) ||
            !tn_input_set_is_connected(parts.left, block->written_neighbours))
            continue;
        tn_estimate estimate = join_parts(rules, block, parts);
        double size = tn_estimate_compute_size(&estimate);
        if (size < least) {
            least = size;
            best = parts;
        }
    }
    return best;
}

tn_estimate *tn_rules_subplan(tn_rules rules, tn_join_block *block, tn_input_set set,
                              bool searches) {
    tn_estimate_trail *trail = g_steal_pointer(&rules.trail);
    split parts = searches ? smallest_split(&rules, block, set) : left_deep_split(block, set);
    rules.trail = trail;
    if (trail)
        tn_rules_note(&rules, (tn_rules_step){.rule = "join order"},
                      tn_join_block_unmodified(block, parts.left)->rows, "%s with %s, %s",
                      tn_join_block_name(block, parts.left), tn_join_block_name(block, parts.right),
                      searches ? "the order with the smallest estimate" : "in left-deep order");
    tn_estimate estimate = join_parts(&rules, block, parts);
    return tn_rules_copy(&rules, &estimate);
}
