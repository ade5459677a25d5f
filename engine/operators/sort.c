/* ORDER BY. Under a limit, each thread cuts its buffer back to the best rows whenever it has
 * doubled, and from then on admits only rows that beat the last of those. */
#include "engine/operators/sort.h"

#include "engine/operators/sorter.h"
#include "vector/evaluator.h"

enum { FEWEST_ROWS_TO_CUT = 256 };

typedef struct {
    tn_arena *arena;
    tn_filter *contenders; /* a vectorized test of the first key alone; NULL before the first cut */
    tn_value last;         /* that key, in the last of the best rows */
} threshold;

typedef struct {
    tn_sorter sorter;
    size_t limit;
    threshold *thresholds; /* by thread */
    size_t *emitted;       /* the input column of each yielded slot */
    tn_vector *spaces, *columns;
} sort;

static tn_filter *contenders_new(tn_arena *arena, tn_sort_key key, tn_value last) {
    tn_slot_list inputs = {0};
    TN_PUSH(arena, &inputs, key.slot);
    const tn_expr *column = tn_expr_column(arena, key.slot, last.type);
    tn_expr_list passes = {0};
    if (key.nulls_first)
        TN_PUSH(arena, &passes, tn_expr_is_null(arena, column));
    if (!last.is_null)
        TN_PUSH(arena, &passes,
                tn_expr_compare(arena, key.descending ? TN_COMPARE_GE : TN_COMPARE_LE, column,
                                tn_expr_constant(arena, last), NULL));
    tn_expr_list conjuncts = {0};
    if (passes.n > 0)
        TN_PUSH(arena, &conjuncts, tn_expr_or(arena, passes));
    return tn_filter_new(conjuncts, inputs);
}

static bool cut(const sort *self, tn_sort_buffer *input, threshold *bar, GError **error) {
    const tn_sorter *sorter = &self->sorter;
    tn_account *account = sorter->context.account;
    g_clear_pointer(&bar->contenders, tn_filter_free);
    tn_arena_free(bar->arena);
    bar->arena = tn_arena_new();
    tn_row *rows = tn_account_alloc(account, input->n_rows, sizeof *rows, error);
    if (!rows)
        return false;
    for (size_t row = 0; row < input->n_rows; row++)
        rows[row] = (tn_row)row;
    tn_sort_buffer best = tn_sort_buffer_new(account, input->columns, input->n_columns);
    bool is_cut =
        tn_sort_rows(tn_sort_encoding_new(bar->arena, sorter->order, input->columns, input->n_rows),
                     account, rows, NULL, input->n_rows, error) &&
        tn_sort_buffer_append(&best, input->columns, rows, self->limit, error);
    tn_account_free(account, rows);
    tn_sort_buffer_clear(input);
    *input = best;
    if (!is_cut)
        return false;
    bar->last = tn_vector_get(&best.columns[sorter->order.items[0].column], self->limit - 1);
    bar->contenders =
        contenders_new(bar->arena, sorter->context.node->sort.keys.items[0], bar->last);
    return true;
}

static size_t select_contenders(void *context, const tn_vector *keys, size_t n_keys, tn_row *kept) {
    const threshold *bar = context;
    size_t n_kept = n_keys;
    if (bar->contenders)
        tn_filter_select(bar->contenders, &(tn_batch){n_keys, 1, keys}, kept, &n_kept, NULL);
    for (size_t i = 0; !bar->contenders && i < n_keys; i++)
        kept[i] = (tn_row)i;
    return n_kept;
}

bool tn_sort_has_threshold(const tn_node *node) {
    return node->kind == TN_NODE_SORT && node->sort.keys.n > 0 && node->limit != TN_NO_LIMIT &&
           node->predicate.n == 0;
}

/* Bounds on doubles would have to agree with each file's way with NaN and negative zero. */
tn_scan_filter tn_sort_threshold(const tn_operator *base, size_t thread) {
    const sort *self = (const sort *)base;
    threshold *bar = &self->thresholds[thread];
    const tn_sort_key key = self->sorter.context.node->sort.keys.items[0];
    bool has_bound =
        bar->contenders && !bar->last.is_null && tn_type_storage(bar->last.type) != TN_STORAGE_F64;
    return (tn_scan_filter){.slot = key.slot,
                            .has_min = has_bound && key.descending,
                            .has_max = has_bound && !key.descending,
                            .min = bar->last,
                            .max = bar->last,
                            .keeps_nulls = key.nulls_first || !has_bound,
                            .select = select_contenders,
                            .context = bar};
}

/* Of input that comes worst row first, every row beats the threshold, but few need be copied. */
static bool sort_batch(const sort *self, const tn_batch *batch, tn_row *rows, size_t n_rows,
                       GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    return tn_sort_rows(
        tn_sort_encoding_new(arena, self->sorter.order, batch->columns, batch->n_rows),
        self->sorter.context.account, rows, NULL, n_rows, error);
}

static bool admit(const sort *self, tn_sort_buffer *input, threshold *bar, const tn_batch *batch,
                  GError **error) {
    if (!bar->contenders)
        return tn_sort_buffer_append(input, batch->columns, NULL, batch->n_rows, error);
    const tn_sort_order order = self->sorter.order;
    tn_row rows[TN_BATCH_ROWS];
    size_t n_contenders =
        select_contenders(bar, &batch->columns[order.items[0].column], batch->n_rows, rows);
    size_t n_better = 0;
    for (size_t i = 0; i < n_contenders; i++) {
        rows[n_better] = rows[i];
        n_better +=
            tn_sort_compare(order, batch->columns, rows[i], input->columns, self->limit - 1) < 0;
    }
    if (n_better >= FEWEST_ROWS_TO_CUT && n_better / 2 >= self->limit) {
        if (!sort_batch(self, batch, rows, n_better, error))
            return false;
        n_better = self->limit;
    }
    return tn_sort_buffer_append(input, batch->columns, rows, n_better, error);
}

static bool consume(tn_operator *base, size_t thread, const tn_batch *batch, GError **error) {
    sort *self = (sort *)base;
    if (self->limit == 0)
        return true;
    tn_sort_buffer *input = tn_sorter_input(&self->sorter, thread, batch);
    threshold *bar = &self->thresholds[thread];
    if (!admit(self, input, bar, batch, error))
        return false;
    bool is_full = input->n_rows >= FEWEST_ROWS_TO_CUT && input->n_rows / 2 >= self->limit;
    return !is_full || self->sorter.order.n == 0 || cut(self, input, bar, error);
}

static size_t count_morsels(tn_operator *base) {
    return ((sort *)base)->sorter.rows.n_rows > 0;
}

static bool produce(tn_operator *base, G_GNUC_UNUSED size_t morsel, G_GNUC_UNUSED size_t thread,
                    tn_batch_sink next, GError **error) {
    const sort *self = (sort *)base;
    const tn_sorter *sorter = &self->sorter;
    const size_t n_rows = MIN(sorter->rows.n_rows, self->limit);
    for (size_t i = 0; i < base->yields.n; i++)
        self->spaces[i] = tn_vector_new(sorter->arena, sorter->rows.columns[self->emitted[i]].type,
                                        MIN(n_rows, TN_BATCH_ROWS));
    for (size_t first = 0; first < n_rows; first += TN_BATCH_ROWS) {
        const tn_batch batch = {MIN(n_rows - first, TN_BATCH_ROWS), base->yields.n, self->columns};
        for (size_t i = 0; i < batch.n_columns; i++)
            self->columns[i] =
                tn_vector_gather(&sorter->rows.columns[self->emitted[i]], sorter->sorted + first,
                                 batch.n_rows, &self->spaces[i]);
        if (!next.accept(next.context, &batch, error))
            return false;
    }
    return true;
}

static void sort_free(tn_operator *base) {
    sort *self = (sort *)base;
    for (size_t thread = 0; thread < self->sorter.context.n_threads; thread++) {
        tn_filter_free(self->thresholds[thread].contenders);
        tn_arena_free(self->thresholds[thread].arena);
    }
    tn_sorter_clear(&self->sorter);
    g_free(self);
}

tn_operator *tn_sort_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {
        .consume = consume,
        .plan_round = tn_sorter_plan_round,
        .run_task = tn_sorter_run_task,
        .count_morsels = count_morsels,
        .produce = produce,
        .free = sort_free,
    };
    const tn_node *node = context->node;
    sort *self = g_new0(sort, 1);
    tn_sorter_init(&self->sorter, &methods, context, node->sort.keys);
    tn_arena *arena = self->sorter.arena;
    tn_operator *base = &self->sorter.base;
    const tn_slot_list inputs = base->yields, needed = tn_operator_needed_slots(context);
    base->yields = needed;
    base->is_ordered = true;
    self->limit =
        node->limit == TN_NO_LIMIT || node->predicate.n > 0 ? SIZE_MAX : (size_t)node->limit;
    self->thresholds = TN_NEW_ARRAY(arena, threshold, context->n_threads);
    self->emitted = tn_slot_positions(arena, needed, inputs);
    self->spaces = TN_NEW_ARRAY(arena, tn_vector, needed.n);
    self->columns = TN_NEW_ARRAY(arena, tn_vector, needed.n);
    return base;
}
