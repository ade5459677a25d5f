/* A join block as a graph: which inputs its conditions connect. */
#include "model/estimators/estimation.h"
#include "model/estimators/inputs_read.h"

tn_input_set tn_join_block_all(const tn_join_block *block) {
    return UINT64_MAX >> (TN_JOIN_BLOCK_MAX_INPUTS - block->inputs.n);
}

tn_input_set tn_input_set_component(tn_input_set set, const tn_input_set *neighbours) {
    tn_input_set reached = set & -set;
    for (tn_input_set fresh = reached; fresh && reached != set;) {
        tn_input_set found = neighbours[tn_bitset_first(fresh)] & set & ~reached;
        fresh = (fresh & (fresh - 1)) | found;
        reached |= found;
    }
    return reached;
}

static void connect_all(tn_input_set *neighbours, tn_input_set inputs) {
    for (tn_input_set rest = inputs; rest; rest &= rest - 1)
        neighbours[tn_bitset_first(rest)] |= inputs & ~(rest & -rest);
}

const tn_expr *tn_join_block_without_widening(const tn_expr *operand) {
    while (operand->kind == TN_EXPR_CAST && tn_type_is_integer(operand->type) &&
           tn_type_is_integer(operand->args.items[0]->type) &&
           operand->type.kind >= operand->args.items[0]->type.kind)
        operand = operand->args.items[0];
    return operand;
}

static bool equates_columns(const tn_block_condition *condition) {
    return condition->is_key && !condition->key.nulls_match &&
           tn_join_block_without_widening(condition->key.left)->kind == TN_EXPR_COLUMN &&
           tn_join_block_without_widening(condition->key.right)->kind == TN_EXPR_COLUMN;
}

static ptrdiff_t find_class(const tn_join_block *block, const tn_expr *operand) {
    tn_slot slot = tn_join_block_without_widening(operand)->slot;
    for (size_t i = 0; i < block->classes.n; i++) {
        tn_expr_list members = block->classes.items[i].members;
        for (size_t j = 0; j < members.n; j++) {
            if (members.items[j]->slot == slot)
                return (ptrdiff_t)i;
        }
    }
    return -1;
}

ptrdiff_t tn_join_block_class_of(const tn_join_block *block, const tn_block_condition *condition) {
    return equates_columns(condition) ? find_class(block, condition->key.left) : -1;
}

static size_t class_of(tn_join_block *block, const tn_expr *operand) {
    ptrdiff_t found = find_class(block, operand);
    if (found >= 0)
        return (size_t)found;
    const tn_expr *column = tn_join_block_without_widening(operand);
    tn_arena *arena = block->estimation->plan->arena;
    tn_block_class class = {.inputs = block->input_of[column->slot]};
    TN_PUSH(arena, &class.members, column);
    TN_PUSH(arena, &block->classes, class);
    return block->classes.n - 1;
}

static void make_equal(tn_join_block *block, const tn_expr *a, const tn_expr *b) {
    size_t first = class_of(block, a), second = class_of(block, b);
    if (first == second)
        return;
    tn_block_class *kept = &block->classes.items[MIN(first, second)];
    tn_block_class *merged = &block->classes.items[MAX(first, second)];
    TN_PUSH_ALL(block->estimation->plan->arena, &kept->members, merged->members);
    kept->inputs |= merged->inputs;
    *merged = block->classes.items[--block->classes.n];
}

static void add_condition(tn_join_block *block, const tn_expr *expr) {
    tn_block_condition condition = {.expr = expr, .inputs = tn_expr_inputs(block->input_of, expr)};
    tn_join_key *key = &condition.key;
    if (tn_rules_as_key(expr, key)) {
        condition.left = tn_expr_inputs(block->input_of, key->left);
        condition.right = tn_expr_inputs(block->input_of, key->right);
        condition.is_key = condition.left && condition.right && !(condition.left & condition.right);
    }
    if (equates_columns(&condition))
        make_equal(block, key->left, key->right);
    if (tn_bitset_size(condition.inputs) == 2)
        connect_all(block->written_neighbours, condition.inputs);
    tn_expr_mark_needed(block->needed_by, expr, condition.inputs);
    TN_PUSH(block->estimation->plan->arena, &block->conditions, condition);
}

const tn_node *tn_join_block_scan(const tn_join_block *block, size_t input) {
    const tn_node *node = block->inputs.items[input];
    while (node->kind == TN_NODE_PROJECT && node->predicate.n == 0 && node->limit == TN_NO_LIMIT)
        node = node->children.items[0];
    return node->kind == TN_NODE_SCAN && node->limit == TN_NO_LIMIT ? node : NULL;
}

const tn_expr *tn_join_block_over_scan(const tn_join_block *block, size_t input,
                                       const tn_expr *expr) {
    const tn_node *scan = tn_join_block_scan(block, input);
    for (const tn_node *node = block->inputs.items[input]; scan && node != scan;
         node = node->children.items[0]) {
        for (size_t i = 0; i < node->project.columns.n; i++) {
            tn_projection *column = &node->project.columns.items[i];
            expr = tn_expr_substitute(block->estimation->plan->arena, expr,
                                      (tn_slot_list){.items = &column->slot, .n = 1},
                                      TN_EXPRS(column->expr));
        }
    }
    return expr;
}

void tn_join_block_read_graph(tn_join_block *block) {
    tn_arena *arena = block->estimation->plan->arena;
    size_t n = block->inputs.n;
    tn_join_block_name_inputs(block);
    block->written_neighbours = TN_NEW_ARRAY(arena, tn_input_set, n);
    block->neighbours = TN_NEW_ARRAY(arena, tn_input_set, n);
    if (n == 1)
        return;
    block->n_slots = block->estimation->plan->slots.n;
    block->input_of = TN_NEW_ARRAY(arena, tn_input_set, block->n_slots);
    block->needed_by = TN_NEW_ARRAY(arena, tn_input_set, block->n_slots);
    for (size_t i = 0; i < n; i++) {
        tn_slot_list slots = block->inputs.items[i]->outputs;
        for (size_t j = 0; j < slots.n; j++)
            block->input_of[slots.items[j]] = tn_bitset_of(i);
    }
    for (size_t i = 0; i < block->outputs.n; i++)
        block->needed_by[block->outputs.items[i]] = UINT64_MAX;
    for (size_t i = 0; i < block->condition_exprs.n; i++)
        add_condition(block, block->condition_exprs.items[i]);
    memcpy(block->neighbours, block->written_neighbours, n * sizeof(tn_input_set));
    for (size_t i = 0; i < block->classes.n; i++)
        connect_all(block->neighbours, block->classes.items[i].inputs);
}

typedef struct {
    const tn_join_block *block;
    size_t limit;
    tn_input_set_list *sets;
} set_lister;

/* Lists the set and every connected one that grows from it without the excluded inputs. */
static bool list_from(const set_lister *lister, tn_input_set set, tn_input_set reachable,
                      tn_input_set excluded) {
    if (lister->sets->n == lister->limit)
        return false;
    TN_PUSH(lister->block->estimation->plan->arena, lister->sets, set);
    for (tn_input_set rest = reachable & ~excluded; rest; rest &= rest - 1) {
        size_t input = tn_bitset_first(rest);
        excluded |= tn_bitset_of(input);
        if (!list_from(lister, set | tn_bitset_of(input),
                       reachable | lister->block->neighbours[input], excluded))
            return false;
    }
    return true;
}

int tn_input_sets_compare(const void *a, const void *b) {
    tn_input_set first = *(const tn_input_set *)a, second = *(const tn_input_set *)b;
    if (tn_bitset_size(first) != tn_bitset_size(second))
        return tn_bitset_size(first) < tn_bitset_size(second) ? -1 : 1;
    return (first > second) - (first < second);
}

bool tn_join_block_list_sets(const tn_join_block *block, size_t limit, tn_input_set_list *sets) {
    *sets = (tn_input_set_list){0};
    set_lister lister = {block, limit, sets};
    tn_input_set excluded = 0;
    for (size_t i = 0; i < block->inputs.n; i++) {
        excluded |= tn_bitset_of(i);
        if (!list_from(&lister, tn_bitset_of(i), block->neighbours[i], excluded))
            return false;
    }
    TN_SORT(*sets, tn_input_sets_compare);
    return true;
}
