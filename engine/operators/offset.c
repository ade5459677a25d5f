/* OFFSET. The runtime applies the limit. */
#include "engine/operators/operator.h"

typedef struct {
    tn_operator base;
    uint64_t offset;
    _Atomic uint64_t n_seen;
    tn_vector *columns; /* by thread, then column */
} skipper;

static bool skip_rows(tn_operator *self, size_t thread, G_GNUC_UNUSED size_t child,
                      const tn_batch *batch, tn_batch_sink next, GError **error) {
    skipper *op = (skipper *)self;
    uint64_t n_before = atomic_fetch_add(&op->n_seen, batch->n_rows);
    if (n_before + batch->n_rows <= op->offset)
        return true;
    size_t n_skipped = n_before < op->offset ? op->offset - n_before : 0;
    tn_vector *columns = op->columns + thread * batch->n_columns;
    for (size_t i = 0; i < batch->n_columns; i++) {
        columns[i] = batch->columns[i];
        columns[i].u8 += n_skipped * tn_type_bytes(columns[i].type);
        if (columns[i].nulls)
            columns[i].nulls += n_skipped;
    }
    tn_batch rest = {batch->n_rows - n_skipped, batch->n_columns, columns};
    return next.accept(next.context, &rest, error);
}

tn_operator *tn_offset_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {.push = skip_rows};
    skipper *op = TN_NEW(context->arena, skipper);
    op->base =
        (tn_operator){.methods = &methods, .yields = context->node->children.items[0]->outputs};
    op->offset = (uint64_t)context->node->offset;
    op->columns = TN_NEW_ARRAY(context->arena, tn_vector, context->n_threads * op->base.yields.n);
    return &op->base;
}
