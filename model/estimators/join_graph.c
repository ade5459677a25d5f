/* A join block as a graph: which inputs its conditions connect, and what each set is called. */
#include "model/estimators/estimation.h"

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

static tn_input_set inputs_read(const tn_join_block *block, const tn_expr *expr) {
    tn_input_set inputs = expr->kind == TN_EXPR_COLUMN ? block->input_of[expr->slot] : 0;
    for (size_t i = 0; i < expr->args.n; i++)
        inputs |= inputs_read(block, expr->args.items[i]);
    return inputs;
}

static void mark_needed(tn_join_block *block, const tn_expr *expr, tn_input_set by) {
    if (expr->kind == TN_EXPR_COLUMN)
        block->needed_by[expr->slot] |= by;
    for (size_t i = 0; i < expr->args.n; i++)
        mark_needed(block, expr->args.items[i], by);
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
    tn_block_condition condition = {.expr = expr, .inputs = inputs_read(block, expr)};
    tn_join_key *key = &condition.key;
    if (tn_rules_as_key(expr, key)) {
        condition.left = inputs_read(block, key->left);
        condition.right = inputs_read(block, key->right);
        condition.is_key = condition.left && condition.right && !(condition.left & condition.right);
    }
    if (equates_columns(&condition))
        make_equal(block, key->left, key->right);
    if (tn_bitset_size(condition.inputs) == 2)
        connect_all(block->written_neighbours, condition.inputs);
    mark_needed(block, expr, condition.inputs);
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

/* CTEs that each read the last one twice would list exponentially many scans. */
enum { MOST_REPEATED_SCANS = 1000 };

typedef struct {
    const tn_estimation *estimation;
    bool each_cte_once, *is_seen;
    tn_scan_list scans;
    size_t n_repeats;
} scan_lister;

static void list_scans(scan_lister *lister, const tn_node *node) {
    if (node->kind == TN_NODE_SCAN)
        TN_PUSH(lister->estimation->plan->arena, &lister->scans, &node->scan);
    for (tn_input_set rest = tn_node_stands_for_set(node) ? node->estimate->set : 0; rest;
         rest &= rest - 1)
        list_scans(lister, node->estimate->block->inputs.items[tn_bitset_first(rest)]);
    if (node->kind == TN_NODE_CTE_SCAN) {
        bool *is_seen = &lister->is_seen[node->cte_scan.id];
        if (*is_seen && (lister->each_cte_once || lister->n_repeats++ > MOST_REPEATED_SCANS))
            return;
        *is_seen = true;
        list_scans(lister, lister->estimation->cte_definitions.items[node->cte_scan.id]);
    }
    for (size_t i = node->kind == TN_NODE_WITH; i < node->children.n; i++)
        list_scans(lister, node->children.items[i]);
}

tn_scan_list tn_join_block_scans(const tn_join_block *block, tn_input_set set, bool each_cte_once) {
    g_autofree bool *is_seen = g_new0(bool, block->estimation->cte_definitions.n + 1);
    scan_lister lister = {block->estimation, each_cte_once, .is_seen = is_seen};
    for (tn_input_set rest = set; rest; rest &= rest - 1)
        list_scans(&lister, block->inputs.items[tn_bitset_first(rest)]);
    return lister.scans;
}

static const char *sorted_words(tn_arena *arena, GPtrArray *words, const char *format) {
    g_ptr_array_sort(words, tn_compare_texts);
    g_ptr_array_add(words, NULL);
    g_autofree char *text = g_strjoinv(" ", (char **)words->pdata);
    return tn_arena_printf(arena, format, text);
}

static void collect_aliases(const tn_node *node, GPtrArray *aliases) {
    if (node->kind == TN_NODE_SCAN)
        g_ptr_array_add(aliases, (char *)tn_scan_name(&node->scan));
    else if (node->kind == TN_NODE_CTE_SCAN)
        g_ptr_array_add(aliases, "cte");
    else if (node->kind == TN_NODE_VALUES)
        g_ptr_array_add(aliases, "values");
    for (size_t i = 0; i < node->children.n; i++)
        collect_aliases(node->children.items[i], aliases);
}

static const char *input_alias(tn_arena *arena, const tn_node *node) {
    while (node->kind == TN_NODE_PROJECT)
        node = node->children.items[0];
    if (node->kind == TN_NODE_SCAN)
        return tn_scan_name(&node->scan);
    g_autoptr(GPtrArray) aliases = g_ptr_array_new();
    collect_aliases(node, aliases);
    return sorted_words(arena, aliases, "(%s)");
}

/* Subqueries that were merged into one block may repeat an alias. */
static void name_inputs(tn_join_block *block) {
    tn_arena *arena = block->estimation->plan->arena;
    block->aliases = TN_NEW_ARRAY(arena, const char *, block->inputs.n + 1);
    for (size_t i = 0; i < block->inputs.n; i++) {
        const char *plain = input_alias(arena, block->inputs.items[i]), *alias = plain;
        for (int copy = 2; g_strv_contains(block->aliases, alias); copy++)
            alias = tn_arena_printf(arena, "%s_%d", plain, copy);
        block->aliases[i] = alias;
    }
}

void tn_join_block_read_graph(tn_join_block *block) {
    tn_arena *arena = block->estimation->plan->arena;
    size_t n = block->inputs.n;
    name_inputs(block);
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

const char *tn_join_block_name(const tn_join_block *block, tn_input_set set) {
    g_autoptr(GPtrArray) aliases = g_ptr_array_new();
    for (tn_input_set rest = set; rest; rest &= rest - 1)
        g_ptr_array_add(aliases, (char *)block->aliases[tn_bitset_first(rest)]);
    return sorted_words(block->estimation->plan->arena, aliases, "%s");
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
