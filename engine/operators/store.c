/* Operators that keep batches as they come: the store of a CTE, and ASSERT ONE ROW. */
#include "engine/operators/operator.h"
#include "engine/operators/pool.h"

enum { BATCHES_PER_MORSEL = 8 };

typedef struct {
    tn_operator base;
    const tn_operator_context *context;
    tn_pool *pools; /* by thread */
    GMutex lock;    /* guards the rest while rows come in */
    GPtrArray *batches;
    size_t n_rows;
} store;

static bool keep(tn_operator *self, size_t thread, const tn_batch *batch, GError **error) {
    store *op = (store *)self;
    const tn_batch *copy = tn_pool_keep_batch(&op->pools[thread], batch, error);
    if (!copy)
        return false;
    g_mutex_lock(&op->lock);
    g_ptr_array_add(op->batches, (gpointer)copy);
    size_t n_rows = op->n_rows += batch->n_rows;
    g_mutex_unlock(&op->lock);
    return op->context->node->kind != TN_NODE_ASSERT_ONE_ROW || n_rows == 1 ||
           tn_fail(error, TN_ERROR_RUN, "a subquery used as a value gave more than one row");
}

static size_t count_morsels(tn_operator *self) {
    return (((store *)self)->batches->len + BATCHES_PER_MORSEL - 1) / BATCHES_PER_MORSEL;
}

static bool produce(tn_operator *self, size_t morsel, G_GNUC_UNUSED size_t thread,
                    tn_batch_sink next, GError **error) {
    const GPtrArray *batches = ((store *)self)->batches;
    size_t end = MIN((morsel + 1) * BATCHES_PER_MORSEL, batches->len);
    for (size_t i = morsel * BATCHES_PER_MORSEL; i < end; i++) {
        if (!next.accept(next.context, g_ptr_array_index(batches, i), error))
            return false;
    }
    return true;
}

static void free_store(tn_operator *self) {
    store *op = (store *)self;
    for (size_t i = 0; i < op->context->n_threads; i++)
        tn_pool_clear(&op->pools[i]);
    g_ptr_array_unref(op->batches);
}

static tn_operator *new_store(const tn_operator_context *context,
                              const tn_operator_methods *methods) {
    store *op = TN_NEW(context->arena, store);
    op->base = (tn_operator){.methods = methods,
                             .yields = tn_node_yielded_slots(context->arena, context->node)};
    op->context = context;
    op->batches = g_ptr_array_new();
    op->pools = TN_NEW_ARRAY(context->arena, tn_pool, context->n_threads);
    for (size_t i = 0; i < context->n_threads; i++)
        op->pools[i].account = context->account;
    return &op->base;
}

tn_operator *tn_cte_store_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {
        .consume = keep, .count_morsels = count_morsels, .produce = produce, .free = free_store};
    return new_store(context, &methods);
}

static bool supply_missing_row(tn_operator *self, G_GNUC_UNUSED size_t round, size_t *n_tasks,
                               GError **error) {
    store *op = (store *)self;
    *n_tasks = 0;
    if (op->n_rows > 0 || !op->context->makes_lone_row)
        return true;
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_vector *nulls = TN_NEW_ARRAY(arena, tn_vector, self->yields.n);
    for (size_t i = 0; i < self->yields.n; i++)
        nulls[i] =
            tn_null_vector(arena, tn_plan_slot_type(op->context->plan, self->yields.items[i]));
    return keep(self, 0, &(tn_batch){1, self->yields.n, nulls}, error);
}

tn_operator *tn_assert_one_row_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {.consume = keep,
                                                .plan_round = supply_missing_row,
                                                .count_morsels = count_morsels,
                                                .produce = produce,
                                                .free = free_store};
    return new_store(context, &methods);
}
