/* Constant rows. */
#include "engine/operators/operator.h"
#include "vector/evaluator.h"

typedef struct {
    tn_operator base;
    const tn_operator_context *context;
} values;

static bool evaluate(tn_arena *arena, const tn_expr *expr, tn_value *value, GError **error) {
    if (expr->kind == TN_EXPR_CONSTANT) {
        *value = expr->value;
        return true;
    }
    g_autoptr(tn_evaluator) evaluator = tn_evaluator_new(TN_EXPRS(expr), (tn_slot_list){0});
    tn_batch result;
    if (!tn_evaluator_run(evaluator, &(tn_batch){.n_rows = 1}, &result, error))
        return false;
    *value = tn_value_copy(arena, tn_vector_get(&result.columns[0], 0));
    return true;
}

static size_t count_morsels(tn_operator *self) {
    const tn_operator_context *context = ((values *)self)->context;
    size_t n_rows = context->makes_lone_row ? context->node->values.rows.n : 0;
    return (n_rows + TN_BATCH_ROWS - 1) / TN_BATCH_ROWS;
}

static bool produce(tn_operator *self, size_t morsel, G_GNUC_UNUSED size_t thread,
                    tn_batch_sink next, GError **error) {
    const tn_operator_context *context = ((values *)self)->context;
    const tn_values *all = &context->node->values;
    size_t first = morsel * TN_BATCH_ROWS, n_rows = MIN(all->rows.n - first, TN_BATCH_ROWS);
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_vector *columns = TN_NEW_ARRAY(arena, tn_vector, all->slots.n);
    for (size_t i = 0; i < all->slots.n; i++) {
        columns[i] =
            tn_vector_new(arena, tn_plan_slot_type(context->plan, all->slots.items[i]), n_rows);
        for (size_t row = 0; row < n_rows; row++) {
            tn_value value;
            if (!evaluate(arena, all->rows.items[first + row].items[i], &value, error))
                return false;
            tn_vector_set(&columns[i], row, &value);
        }
    }
    return next.accept(next.context, &(tn_batch){n_rows, all->slots.n, columns}, error);
}

tn_operator *tn_values_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {.count_morsels = count_morsels, .produce = produce};
    values *op = TN_NEW(context->arena, values);
    op->base = (tn_operator){
        .methods = &methods, .yields = context->node->values.slots, .is_ordered = true};
    op->context = context;
    return &op->base;
}
