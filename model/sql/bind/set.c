/* model/sql/bind/set.c: VALUES and set operations, whose columns each take a common type. */
#include "model/sql/bind/binder.h"

/* Rows to be combined: expressions over a node. */
typedef struct {
    tn_node *node;
    tn_expr_list columns;
} branch;
typedef TN_LIST(branch) branch_list;

tn_node *tn_bind_one_row(tn_binder *binder) {
    tn_node *node = tn_node_new(binder->plan, TN_NODE_VALUES, NULL, NULL);
    TN_PUSH(binder->arena, &node->values.rows, (tn_expr_list){0});
    return node;
}

/* A quoted constant takes the type of the other rows, as in VALUES (DATE '2020-01-01'), ('...'). */
static bool is_quoted_constant(const tn_expr *expr) {
    return expr->kind == TN_EXPR_CONSTANT && expr->type.kind == TN_TYPE_STRING;
}

static bool unify_column(tn_binder *binder, branch_list branches, size_t column) {
    tn_type type = TN_TYPE(NULL);
    bool has_quoted = false;
    for (size_t i = 0; i < branches.n; i++) {
        const tn_expr *expr = branches.items[i].columns.items[column];
        tn_type so_far = type;
        has_quoted |= is_quoted_constant(expr);
        if (!is_quoted_constant(expr) && !tn_type_common(so_far, expr->type, &type))
            return tn_bind_fail(binder, TN_ERROR_INPUT, "column %zu cannot be both %s and %s",
                                column + 1, tn_type_to_name(so_far).text,
                                tn_type_to_name(expr->type).text);
    }
    if (type.kind == TN_TYPE_NULL && has_quoted)
        type = TN_TYPE(STRING);
    for (size_t i = 0; i < branches.n; i++) {
        const tn_expr **expr = &branches.items[i].columns.items[column];
        *expr = tn_expr_cast(binder->arena, *expr, type, binder->error);
        if (!tn_bind_checked(binder, *expr))
            return false;
    }
    return true;
}

static bool add_branch(tn_binder *binder, branch added, branch_list *branches) {
    if (branches->n > 0 && branches->items[0].columns.n != added.columns.n)
        return tn_bind_fail(binder, TN_ERROR_INPUT, "expected %zu columns, as at first, found %zu",
                            branches->items[0].columns.n, added.columns.n);
    TN_PUSH(binder->scratch, branches, added);
    return true;
}

/* Gives each named column its type and a new slot. */
static bool unify(tn_binder *binder, branch_list branches, tn_scope *columns, tn_slot_list *slots) {
    g_assert(branches.n > 0);
    for (size_t i = 0; i < columns->n; i++) {
        if (!unify_column(binder, branches, i))
            return false;
        tn_scope_column *column = &columns->items[i];
        column->slot =
            tn_bind_new_slot(binder, column->name, branches.items[0].columns.items[i]->type);
        TN_PUSH(binder->arena, slots, column->slot);
    }
    return true;
}

/* Computes the branch's columns, each into a slot of its own. */
static tn_node *project_branch(tn_binder *binder, branch input, tn_slot_list *slots) {
    tn_projection_list projections = {0};
    for (size_t i = 0; i < input.columns.n; i++) {
        const tn_expr *expr = input.columns.items[i];
        bool is_ready = expr->kind == TN_EXPR_COLUMN && !tn_slots_contain(*slots, expr->slot) &&
                        tn_slots_contain(input.node->outputs, expr->slot);
        tn_slot slot = is_ready ? expr->slot : tn_bind_new_slot(binder, "expr", expr->type);
        if (!is_ready)
            TN_PUSH(binder->arena, &projections, (tn_projection){slot, expr});
        TN_PUSH(binder->arena, slots, slot);
    }
    return tn_bind_extend(binder, input.node, (tn_node_list){0}, projections);
}

static tn_node *combine(tn_binder *binder, branch_list branches, tn_slot_list slots) {
    tn_node *node = tn_node_new(binder->plan, TN_NODE_SET, NULL, NULL);
    node->set.slots = slots;
    for (size_t i = 0; i < branches.n; i++) {
        tn_slot_list inputs = {0};
        TN_PUSH(binder->arena, &node->children, project_branch(binder, branches.items[i], &inputs));
        TN_PUSH(binder->arena, &node->set.inputs, inputs);
    }
    return node;
}

bool tn_bind_values(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                    tn_relation *relation) {
    branch_list rows = {0};
    tn_slot_list slots_read = {0};
    for (size_t i = 0; i < select->n_values_lists; i++) {
        const PgQuery__List *list = select->values_lists[i]->list;
        tn_node_list applies = {0};
        tn_query_block block = {.outer = outer, .clause = {.name = "VALUES", .applies = &applies}};
        branch row = {0};
        if (!tn_bind_check_width(binder, list->n_items, "VALUES") ||
            !tn_bind_exprs(binder, &block, list->items, list->n_items, &row.columns))
            return false;
        row.node =
            tn_bind_extend(binder, tn_bind_one_row(binder), applies, (tn_projection_list){0});
        for (size_t j = 0; j < row.columns.n; j++)
            tn_expr_add_slots(binder->scratch, row.columns.items[j], &slots_read);
        if (!add_branch(binder, row, &rows))
            return false;
    }
    *relation = (tn_relation){0};
    for (size_t i = 0; i < select->values_lists[0]->list->n_items; i++)
        TN_PUSH(binder->scratch, &relation->columns,
                (tn_scope_column){.name = tn_arena_printf(binder->scratch, "column%zu", i + 1)});
    tn_slot_list slots = {0};
    if (!unify(binder, rows, &relation->columns, &slots))
        return false;
    if (slots_read.n > 0) {
        relation->node = combine(binder, rows, slots);
        return true;
    }
    relation->node = tn_node_new(binder->plan, TN_NODE_VALUES, NULL, NULL);
    relation->node->values.slots = slots;
    for (size_t i = 0; i < rows.n; i++)
        TN_PUSH(binder->arena, &relation->node->values.rows, rows.items[i].columns);
    return true;
}

static bool continues_union(const PgQuery__SelectStmt *parent, const PgQuery__SelectStmt *side) {
    return parent->op == PG_QUERY__SET_OPERATION__SETOP_UNION && side->op == parent->op &&
           side->all == parent->all && !side->with_clause && !side->limit_count &&
           !side->limit_offset && side->n_sort_clause + side->n_locking_clause == 0;
}

/* A selected constant is taken as such, so that a quoted one can adapt. */
static const tn_expr *branch_column(tn_binder *binder, const tn_node *node, tn_slot slot) {
    for (size_t i = 0; node->kind == TN_NODE_PROJECT && i < node->project.columns.n; i++) {
        const tn_projection *projection = &node->project.columns.items[i];
        if (projection->slot == slot && is_quoted_constant(projection->expr))
            return projection->expr;
    }
    return tn_plan_column(binder->plan, slot);
}

static bool collect_branches(tn_binder *binder, tn_query_block *outer,
                             const PgQuery__SelectStmt *parent, const PgQuery__SelectStmt *side,
                             branch_list *branches, tn_scope *columns) {
    if (side == parent || continues_union(parent, side))
        return collect_branches(binder, outer, parent, side->larg, branches, columns) &&
               collect_branches(binder, outer, parent, side->rarg, branches, columns);
    tn_relation query;
    if (!tn_bind_query(binder, outer, side, &query))
        return false;
    branch added = {.node = query.node};
    for (size_t i = 0; i < query.columns.n; i++) {
        tn_slot slot = tn_bind_column_slot(binder, &query.columns.items[i]);
        if (!slot)
            return false;
        TN_PUSH(binder->scratch, &added.columns, branch_column(binder, query.node, slot));
    }
    if (branches->n == 0)
        *columns = query.columns;
    return add_branch(binder, added, branches);
}

/* With its copies numbered, a multiset is a set, so that ALL needs no operator of its own. */
static void number_copies(tn_binder *binder, tn_node *node) {
    for (size_t i = 0; i < node->children.n; i++) {
        tn_node **child = &node->children.items[i];
        *child = tn_plan_number_rows(binder->plan, *child, node->set.inputs.items[i],
                                     (tn_sort_key_list){0});
        TN_PUSH(binder->arena, &node->set.inputs.items[i], (*child)->window.columns.items[0].slot);
    }
    TN_PUSH(binder->arena, &node->set.slots, tn_bind_new_slot(binder, "copy", TN_TYPE(BIGINT)));
}

bool tn_bind_set_operation(tn_binder *binder, tn_query_block *outer,
                           const PgQuery__SelectStmt *select, tn_relation *relation) {
    *relation = (tn_relation){0};
    branch_list branches = {0};
    tn_slot_list slots = {0};
    if (!collect_branches(binder, outer, select, select, &branches, &relation->columns) ||
        !unify(binder, branches, &relation->columns, &slots))
        return false;
    tn_node *node = relation->node = combine(binder, branches, slots);
    if (select->op != PG_QUERY__SET_OPERATION__SETOP_UNION) {
        bool is_except = select->op == PG_QUERY__SET_OPERATION__SETOP_EXCEPT;
        node->set.operation = is_except ? TN_SET_EXCEPT : TN_SET_INTERSECT;
        if (select->all)
            number_copies(binder, node);
    } else if (!select->all) {
        relation->node = tn_node_new(binder->plan, TN_NODE_AGGREGATE, node, NULL);
        relation->node->aggregate.keys = slots;
    }
    return true;
}
