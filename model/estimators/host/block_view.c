/* A join block in the public types. */
#include "model/estimators/host/host.h"

typedef TN_LIST(tarn_join_column) join_column_list;

typedef struct {
    tn_host_block *owner;
    const tn_estimate **by_rules; /* for each input, made on first use */
    TN_LIST(tarn_edge) edges;
    TN_LIST(tarn_join_class) classes;
    TN_LIST(tarn_residual) residuals;
} viewer;

static const tn_estimate *input_by_rules(viewer *view, size_t input) {
    tn_join_block *block = view->owner->block;
    if (block->input_estimates[input])
        return block->input_estimates[input];
    if (!view->by_rules[input])
        view->by_rules[input] = tn_estimation_scan(block->estimation, &block->estimation->rules,
                                                   block->inputs.items[input]);
    return view->by_rules[input];
}

static tarn_relation describe_relation(viewer *view, size_t input) {
    tn_host_block *owner = view->owner;
    tarn_relation relation = {.alias = owner->block->aliases[input]};
    const tn_node *scan = tn_join_block_scan(owner->block, input);
    if (!scan) {
        relation.derived_rows = input_by_rules(view, input)->rows;
        return relation;
    }
    tn_expr_list conjuncts = tn_estimation_filters(owner->block->estimation, scan);
    tarn_filter *filters = TN_NEW_ARRAY(owner->arena, tarn_filter, conjuncts.n);
    for (size_t i = 0; i < conjuncts.n; i++)
        filters[i] = tn_host_describe_filter(owner, input, conjuncts.items[i]);
    relation.table = tn_host_table_view(owner->estimator, scan->scan.table);
    relation.filters = filters;
    relation.n_filters = conjuncts.n;
    return relation;
}

static tarn_join_column describe_operand(viewer *view, tn_input_set inputs,
                                         const tn_expr *operand) {
    const tn_estimation *estimation = view->owner->block->estimation;
    size_t input = tn_bitset_first(inputs);
    operand = tn_join_block_without_widening(operand);
    tn_column_statistics statistics =
        tn_rules_expression(&estimation->rules, input_by_rules(view, input), operand);
    tarn_join_column column = {(uint32_t)input, .column = TARN_NO_COLUMN,
                               .distinct = statistics.is_unknown ? 0 : statistics.ndv};
    if (operand->kind != TN_EXPR_COLUMN)
        return column;
    const tn_slot_info *origin = &estimation->plan->slots.items[operand->slot];
    column.table = tn_host_table_view(view->owner->estimator, origin->table);
    if (column.table)
        column.column = (uint32_t)origin->column;
    return column;
}

static void add_class(viewer *view, join_column_list columns) {
    TN_PUSH(view->owner->arena, &view->classes, (tarn_join_class){columns.items, columns.n});
}

static void describe_class(viewer *view, const tn_block_class *class) {
    join_column_list columns = {0};
    for (size_t i = 0; i < class->members.n; i++) {
        const tn_expr *member = class->members.items[i];
        TN_PUSH(view->owner->arena, &columns,
                describe_operand(view, view->owner->block->input_of[member->slot], member));
    }
    add_class(view, columns);
}

/* An equality of computed values is a class of its own. */
static void describe_edge(viewer *view, const tn_block_condition *condition) {
    tarn_edge edge = {describe_operand(view, condition->left, condition->key.left),
                      describe_operand(view, condition->right, condition->key.right),
                      .join_class = (uint32_t)view->classes.n};
    ptrdiff_t class = tn_join_block_class_of(view->owner->block, condition);
    if (class >= 0) {
        edge.join_class = (uint32_t) class;
    } else {
        join_column_list columns = {0};
        TN_PUSH(view->owner->arena, &columns, edge.left);
        TN_PUSH(view->owner->arena, &columns, edge.right);
        add_class(view, columns);
    }
    TN_PUSH(view->owner->arena, &view->edges, edge);
}

static void describe_residual(viewer *view, const tn_block_condition *condition) {
    const tn_rules *rules = &view->owner->block->estimation->rules;
    tn_estimate product = {.rows = 1};
    for (tn_input_set rest = condition->inputs; rest; rest &= rest - 1) {
        const tn_estimate *input = input_by_rules(view, tn_bitset_first(rest));
        tn_rules_set_rows(&product, product.rows * input->rows);
        TN_PUSH_ALL(rules->arena, &product.columns, input->columns);
    }
    /* As in StarRocks' joins: a histogram would cap the product's rows at one table's counts. */
    for (size_t i = 0; i < product.columns.n; i++)
        product.columns.items[i].statistics.histogram = NULL;
    double rows = product.rows;
    const tn_expr *expr = condition->expr;
    tn_rules_filter(rules, &product, TN_EXPRS(expr));
    TN_PUSH(view->owner->arena, &view->residuals,
            (tarn_residual){condition->inputs, product.rows / rows});
}

void tn_host_describe_block(tn_host_block *owner) {
    const tn_join_block *block = owner->block;
    viewer view = {owner,
                   .by_rules = TN_NEW_ARRAY(owner->arena, const tn_estimate *, block->inputs.n)};
    tarn_relation *relations = TN_NEW_ARRAY(owner->arena, tarn_relation, block->inputs.n);
    for (size_t i = 0; i < block->inputs.n; i++)
        relations[i] = describe_relation(&view, i);
    for (size_t i = 0; i < block->classes.n; i++)
        describe_class(&view, &block->classes.items[i]);
    for (size_t i = 0; i < block->conditions.n; i++) {
        const tn_block_condition *condition = &block->conditions.items[i];
        if (tn_block_condition_is_edge(condition))
            describe_edge(&view, condition);
        else
            describe_residual(&view, condition);
    }
    owner->view = (tarn_block){.query = owner->estimator->query_name,
                               .index = block->index,
                               .relations = relations,
                               .n_relations = (uint32_t)block->inputs.n,
                               .edges = view.edges.items,
                               .n_edges = view.edges.n,
                               .classes = view.classes.items,
                               .n_classes = view.classes.n,
                               .residuals = view.residuals.items,
                               .n_residuals = view.residuals.n,
                               .private_part = owner};
}
