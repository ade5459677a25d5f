/* Operators that compute columns: a projection, and a repeat, which does so once for each set. */
#include "engine/operators/operator.h"
#include "vector/evaluator.h"

/* An evaluator holds a batch of each column. Those of a large CUBE would take gigabytes together,
 * so those past this many columns are dropped after use. */
enum { MAX_KEPT_COLUMNS = 2048 };

/* Evaluates each of its lists of expressions on every batch. */
typedef struct {
    tn_operator base;
    const tn_operator_context *context;
    tn_slot_list inputs;
    TN_LIST(tn_expr_list) lists;
    tn_evaluator **evaluators; /* by thread, then list */
    atomic_bool has_input;
} projector;

static bool emit_list(projector *op, size_t thread, size_t list, const tn_batch *batch,
                      tn_batch_sink next, GError **error) {
    tn_evaluator **evaluator = &op->evaluators[thread * op->lists.n + list];
    if (!*evaluator)
        *evaluator = tn_evaluator_new(op->lists.items[list], op->inputs);
    tn_batch output;
    bool ok = tn_evaluator_run(*evaluator, batch, &output, error) &&
              next.accept(next.context, &output, error);
    if (list * op->base.yields.n > MAX_KEPT_COLUMNS)
        g_clear_pointer(evaluator, tn_evaluator_free);
    return ok;
}

static bool project(tn_operator *self, size_t thread, G_GNUC_UNUSED size_t child,
                    const tn_batch *batch, tn_batch_sink next, GError **error) {
    projector *op = (projector *)self;
    if (!atomic_load(&op->has_input))
        atomic_store(&op->has_input, true);
    for (size_t list = 0; list < op->lists.n; list++) {
        if (!emit_list(op, thread, list, batch, next, error))
            return false;
    }
    return true;
}

static bool emit_empty_totals(tn_operator *self, size_t thread, tn_batch_sink next,
                              GError **error) {
    projector *op = (projector *)self;
    if (!op->context->makes_lone_row || atomic_exchange(&op->has_input, true))
        return true;
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_vector *nulls = TN_NEW_ARRAY(arena, tn_vector, op->inputs.n);
    for (size_t i = 0; i < op->inputs.n; i++)
        nulls[i] = tn_null_vector(arena, tn_plan_slot_type(op->context->plan, op->inputs.items[i]));
    tn_index_list totals = op->context->node->repeat.totals;
    for (size_t i = 0; i < totals.n; i++) {
        if (!emit_list(op, thread, totals.items[i], &(tn_batch){1, op->inputs.n, nulls}, next,
                       error))
            return false;
    }
    return true;
}

static void free_projector(tn_operator *self) {
    projector *op = (projector *)self;
    for (size_t i = 0; i < op->context->n_threads * op->lists.n; i++)
        g_clear_pointer(&op->evaluators[i], tn_evaluator_free);
}

/* Each of the sets gives the values of the added slots. */
static tn_operator *new_projector(const tn_operator_context *context,
                                  const tn_operator_methods *methods, tn_slot_list added,
                                  const tn_expr_list *sets, size_t n_sets) {
    tn_arena *arena = context->arena;
    projector *op = TN_NEW(arena, projector);
    op->base = (tn_operator){.methods = methods, .yields = tn_operator_needed_slots(context)};
    op->context = context;
    op->inputs = context->node->children.items[0]->outputs;
    op->evaluators = TN_NEW_ARRAY(arena, tn_evaluator *, context->n_threads * n_sets);
    for (size_t set = 0; set < n_sets; set++) {
        tn_expr_list exprs = {0};
        for (size_t i = 0; i < op->base.yields.n; i++) {
            tn_slot slot = op->base.yields.items[i];
            ptrdiff_t position = tn_slot_find(added, slot);
            TN_PUSH(arena, &exprs,
                    position >= 0
                        ? sets[set].items[position]
                        : tn_expr_column(arena, slot, tn_plan_slot_type(context->plan, slot)));
        }
        TN_PUSH(arena, &op->lists, exprs);
    }
    return &op->base;
}

tn_operator *tn_project_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {.push = project, .free = free_projector};
    tn_projection_list columns = context->node->project.columns;
    tn_slot_list slots = {0};
    tn_expr_list exprs = {0};
    for (size_t i = 0; i < columns.n; i++) {
        TN_PUSH(context->arena, &slots, columns.items[i].slot);
        TN_PUSH(context->arena, &exprs, columns.items[i].expr);
    }
    return new_projector(context, &methods, slots, &exprs, 1);
}

tn_operator *tn_repeat_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {
        .push = project, .end_input = emit_empty_totals, .free = free_projector};
    const tn_repeat *repeat = &context->node->repeat;
    return new_projector(context, &methods, repeat->slots, repeat->sets.items, repeat->sets.n);
}
