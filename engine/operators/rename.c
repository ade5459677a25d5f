/* Operators that only pick columns: a union, and a CTE scan. */
#include "engine/operators/operator.h"

typedef struct {
    tn_operator base;
    TN_LIST(const size_t *) positions; /* by child, then yielded column */
    tn_vector *columns;                /* by thread, then yielded column */
} renamer;

static bool rename_columns(tn_operator *self, size_t thread, size_t child, const tn_batch *batch,
                           tn_batch_sink next, GError **error) {
    renamer *op = (renamer *)self;
    tn_vector *columns = op->columns + thread * self->yields.n;
    for (size_t i = 0; i < self->yields.n; i++)
        columns[i] = batch->columns[op->positions.items[child][i]];
    return next.accept(next.context, &(tn_batch){batch->n_rows, self->yields.n, columns}, error);
}

tn_operator *tn_rename_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {.push = rename_columns};
    tn_arena *arena = context->arena;
    const tn_node *node = context->node;
    renamer *op = TN_NEW(arena, renamer);
    op->base = (tn_operator){.methods = &methods, .yields = tn_node_yielded_slots(arena, node)};
    op->columns = TN_NEW_ARRAY(arena, tn_vector, context->n_threads * op->base.yields.n);
    if (node->kind == TN_NODE_CTE_SCAN) {
        const tn_node *definition = tn_plan_cte_definition(context->plan, node)->children.items[0];
        TN_PUSH(arena, &op->positions,
                tn_slot_positions(arena, node->cte_scan.sources, definition->outputs));
    }
    for (size_t i = 0; i < node->children.n; i++)
        TN_PUSH(
            arena, &op->positions,
            tn_slot_positions(arena, node->set.inputs.items[i], node->children.items[i]->outputs));
    return &op->base;
}
