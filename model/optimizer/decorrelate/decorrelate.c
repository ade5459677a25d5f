/* Subqueries are removed from the inside out, each by the cheapest method that is right for it. */
#include "model/optimizer/decorrelate/decorrelate.h"

#include "model/optimizer/decorrelate/correlation.h"

/* The general method's output can double with each level of nesting. */
enum { MAX_SLOTS = 1000000 };

/* Joined rows, and how to compute the APPLY's result from them. */
typedef struct {
    tn_node *node;
    const tn_expr *result; /* NULL if the join has done all */
    bool has_filtered;     /* the join stands for the APPLY's predicate too */
} joined;

static bool keeps_first_row(const tn_node *node) {
    return node->kind == TN_NODE_SORT ||
           (node->kind == TN_NODE_LIMIT && node->offset == 0 && node->limit != 0);
}

/* Drops what cannot change whether there are rows. */
static tn_node *strip_for_exists(tn_node *node) {
    while (keeps_first_row(node) || node->kind == TN_NODE_PROJECT || node->kind == TN_NODE_WINDOW)
        node = node->children.items[0];
    return node;
}

static tn_expr_list free_subquery(tn_correlation *correlation, tn_node **subquery) {
    return tn_correlation_can_lift(correlation, *subquery)
               ? tn_correlation_lift(correlation, *subquery)
               : tn_correlation_join_domain(correlation, subquery);
}

/* Joins each outer row to the one row of an aggregate without keys. Where its input is empty the
 * join finds no group, and so the expression must read a NULL count as 0. */
static joined join_total(tn_correlation *correlation, tn_node *aggregate, bool may_lift,
                         const tn_expr *result) {
    tn_plan *plan = correlation->plan;
    tn_slot_list counts = {0};
    tn_expr_list replacements = {0};
    for (size_t i = 0; i < aggregate->aggregate.columns.n; i++) {
        const tn_aggregate_column *column = &aggregate->aggregate.columns.items[i];
        if (column->call.function == TN_AGGREGATE_COUNT) {
            TN_PUSH(plan->arena, &counts, column->slot);
            TN_PUSH(plan->arena, &replacements, tn_correlation_count_or_zero(plan, column->slot));
        }
    }
    tn_expr_list conditions = may_lift && tn_correlation_can_lift_total(correlation, aggregate)
                                  ? tn_correlation_lift(correlation, aggregate)
                                  : tn_correlation_group_by_domain(correlation, aggregate);
    return (joined){
        .node = tn_correlation_join(plan, TN_JOIN_LEFT, correlation->outer, aggregate, conditions),
        .result = tn_expr_substitute(plan->arena, result, counts, replacements)};
}

static const tn_expr *through_projection(tn_arena *arena, const tn_expr *expr,
                                         const tn_node *node) {
    tn_slot_list slots = {0};
    tn_expr_list exprs = {0};
    for (size_t i = 0; i < node->project.columns.n; i++) {
        TN_PUSH(arena, &slots, node->project.columns.items[i].slot);
        TN_PUSH(arena, &exprs, node->project.columns.items[i].expr);
    }
    return tn_expr_substitute(arena, expr, slots, exprs);
}

/* "SELECT f(aggregates) ... HAVING p" and "SELECT f WHERE p" have at most one row, so f and p can
 * be computed on the outer row. For any other subquery the node is NULL. */
static joined join_single_row(tn_correlation *correlation, const tn_apply *apply, tn_node *node) {
    tn_plan *plan = correlation->plan;
    const tn_expr *result = apply->test,
                  *otherwise = tn_expr_constant(plan->arena, tn_value_boolean(false));
    if (apply->kind == TN_APPLY_EXISTS) {
        result = tn_expr_constant(plan->arena, tn_value_boolean(true));
    } else if (apply->kind == TN_APPLY_SCALAR) {
        result = tn_plan_column(plan, node->outputs.items[0]);
        otherwise = tn_expr_constant(plan->arena, tn_value_null(result->type));
    }
    while (keeps_first_row(node))
        node = node->children.items[0];
    if (node->kind == TN_NODE_PROJECT) {
        result = through_projection(plan->arena, result, node);
        node = node->children.items[0];
    }
    if (node->kind == TN_NODE_FILTER) {
        const tn_expr *has_row = tn_expr_and(plan->arena, node->predicate);
        result =
            tn_expr_case(plan->arena, TN_EXPR_LIST(plan->arena, has_row, result, otherwise), NULL);
        node = node->children.items[0];
    }
    if (node->kind == TN_NODE_AGGREGATE && node->aggregate.keys.n == 0)
        return join_total(correlation, node, true, result);
    if (node->kind == TN_NODE_VALUES && node->values.rows.n == 1 && node->values.slots.n == 0)
        return (joined){.node = correlation->outer, .result = result};
    return (joined){0};
}

/* A second row is an error only for the values that some outer row has. So a correlated subquery
 * is limited to the domain even where its conditions could be lifted. */
static joined join_scalar(tn_correlation *correlation, tn_node *subquery) {
    tn_plan *plan = correlation->plan;
    tn_slot value = subquery->outputs.items[0];
    if (correlation->parameters.n == 0) {
        tn_node *check = tn_node_new(plan, TN_NODE_ASSERT_ONE_ROW, subquery, NULL);
        check->outputs = subquery->outputs;
        return (joined){.node = tn_correlation_join(plan, TN_JOIN_INNER, correlation->outer, check,
                                                    (tn_expr_list){0}),
                        .result = tn_plan_column(plan, value)};
    }
    tn_slot single = tn_correlation_similar_slots(plan, subquery->outputs).items[0];
    tn_node *aggregate = tn_node_new(plan, TN_NODE_AGGREGATE, subquery, NULL);
    TN_PUSH(plan->arena, &aggregate->aggregate.columns,
            tn_correlation_single_value(plan, value, single));
    return join_total(correlation, aggregate, false, tn_plan_column(plan, single));
}

/* A mark that only decides whether rows are kept needs no column. */
static tn_join_kind existence_join_kind(const tn_node *apply) {
    if (apply->predicate.n != 1 || tn_slots_contain(apply->outputs, apply->apply.result))
        return TN_JOIN_MARK;
    const tn_expr *condition = apply->predicate.items[0];
    bool is_negated = false;
    for (; condition->kind == TN_EXPR_NOT; condition = condition->args.items[0])
        is_negated = !is_negated;
    if (condition->kind != TN_EXPR_COLUMN || condition->slot != apply->apply.result)
        return TN_JOIN_MARK;
    if (!is_negated)
        return TN_JOIN_LEFT_SEMI;
    return apply->apply.test ? TN_JOIN_NULL_AWARE_ANTI : TN_JOIN_LEFT_ANTI;
}

static joined join_existence(tn_correlation *correlation, const tn_node *apply, tn_node *subquery) {
    tn_plan *plan = correlation->plan;
    const tn_expr *test = apply->apply.test;
    if (!test && correlation->parameters.n == 0) {
        subquery = tn_node_new(plan, TN_NODE_LIMIT, subquery, NULL);
        subquery->limit = 1;
    }
    tn_expr_list conditions = free_subquery(correlation, &subquery);
    tn_join_kind kind = existence_join_kind(apply);
    if (test && kind == TN_JOIN_LEFT_SEMI)
        tn_expr_add_conjuncts(plan->arena, g_steal_pointer(&test), &conditions);
    tn_node *node = tn_correlation_join(plan, kind, correlation->outer, subquery, conditions);
    node->join.test = test;
    if (kind == TN_JOIN_MARK) {
        node->join.mark = apply->apply.result;
        node->outputs = tn_node_yielded_slots(plan->arena, node);
    }
    return (joined){.node = node, .has_filtered = kind != TN_JOIN_MARK};
}

static joined join_lateral(tn_correlation *correlation, const tn_apply *apply, tn_node *subquery) {
    tn_expr_list conditions = free_subquery(correlation, &subquery);
    tn_expr_add_conjuncts(correlation->plan->arena, apply->test, &conditions);
    return (joined){.node = tn_correlation_join(correlation->plan,
                                                apply->is_left_join ? TN_JOIN_LEFT : TN_JOIN_INNER,
                                                correlation->outer, subquery, conditions)};
}

static joined join_subquery(tn_correlation *correlation, const tn_node *node) {
    const tn_apply *apply = &node->apply;
    tn_node *subquery = node->children.items[1];
    if (apply->kind == TN_APPLY_EXISTS)
        subquery = strip_for_exists(subquery);
    tn_correlation_find_parameters(correlation, subquery);
    if (apply->kind == TN_APPLY_LATERAL)
        return join_lateral(correlation, apply, subquery);
    joined single = {0};
    if (correlation->parameters.n > 0)
        single = join_single_row(correlation, apply, subquery);
    if (single.node)
        return single;
    return apply->kind == TN_APPLY_SCALAR ? join_scalar(correlation, subquery)
                                          : join_existence(correlation, node, subquery);
}

static tn_node *replace_apply(tn_correlation *correlation, const tn_node *apply) {
    tn_plan *plan = correlation->plan;
    joined rows = join_subquery(correlation, apply);
    tn_slot slot = apply->apply.result;
    tn_expr_list predicate = {0};
    for (size_t i = 0; !rows.has_filtered && i < apply->predicate.n; i++) {
        const tn_expr *condition = apply->predicate.items[i];
        if (rows.result)
            condition =
                tn_expr_substitute(plan->arena, condition, (tn_slot_list){.items = &slot, .n = 1},
                                   TN_EXPR_LIST(plan->arena, rows.result));
        tn_expr_add_conjuncts(plan->arena, condition, &predicate);
    }
    tn_projection_list columns = {0};
    if (rows.result && tn_slots_contain(apply->outputs, slot))
        TN_PUSH(plan->arena, &columns, (tn_projection){slot, rows.result});
    tn_node *node =
        tn_correlation_project(plan, tn_correlation_filter(plan, rows.node, predicate), columns);
    node->outputs = apply->outputs;
    if (correlation->with) {
        TN_PUSH(plan->arena, &correlation->with->children, node);
        node = correlation->with;
        node->outputs = apply->outputs;
    }
    return node;
}

static uint32_t first_free_cte_id(const tn_node *node) {
    uint32_t id = node->kind == TN_NODE_WITH ? node->with.id + 1 : 0;
    for (size_t i = 0; i < node->children.n; i++) {
        uint32_t below = first_free_cte_id(node->children.items[i]);
        id = MAX(id, below);
    }
    return id;
}

static bool remove_applies(const tn_correlation *blank, tn_node **place) {
    tn_node *node = *place;
    for (size_t i = 0; i < node->children.n; i++) {
        if (!remove_applies(blank, &node->children.items[i]))
            return false;
    }
    if (node->kind == TN_NODE_APPLY) {
        tn_correlation correlation = *blank;
        correlation.outer = node->children.items[0];
        *place = replace_apply(&correlation, node);
    }
    return blank->plan->slots.n <= MAX_SLOTS;
}

bool tn_decorrelate(tn_plan *plan, GError **error) {
    uint32_t n_ctes = first_free_cte_id(plan->root);
    return remove_applies(&(tn_correlation){.plan = plan, .n_ctes = &n_ctes}, &plan->root) ||
           tn_fail(error, TN_ERROR_LIMIT,
                   "the query's subqueries expand beyond the limit of %d columns", MAX_SLOTS);
}
