/* Window functions. The rows are sorted by partition and order. A morsel then takes the partitions
 * that start within its share of the rows, so morsels need nothing from one another. */
#include "engine/operators/window.h"

#include "engine/operators/sorter.h"
#include "vector/evaluator.h"

enum { ROWS_PER_MORSEL = 8 * TN_BATCH_ROWS };

typedef struct {
    tn_sorter sorter;
    tn_slot_list inputs;
    tn_sort_order partition_keys, order_keys;
    /* For each function: its arguments, then the key and value of each RANGE bound with
     * an offset. */
    tn_expr_list operands;
} window;

/* The whole partitions of one morsel. */
typedef struct {
    const window *owner;
    tn_pool pool;
    size_t n_rows, n_partitions;
    tn_vector *columns; /* the input's, in order, and then the results */
    tn_sort_buffer operands;
    tn_row *group_of_row, *group_starts;
    tn_row *first_groups; /* by partition, and then the end of the last */
    tn_window_span *frames;
} morsel;

static void morsel_clear(morsel *work) {
    tn_sort_buffer_clear(&work->operands);
    tn_pool_clear(&work->pool);
    g_free(work->columns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(morsel, morsel_clear)

static bool has_range_offset(const tn_frame *frame, const tn_frame_bound *bound) {
    return frame->unit == TN_FRAME_RANGE &&
           (bound->kind == TN_BOUND_PRECEDING || bound->kind == TN_BOUND_FOLLOWING);
}

/* The first position from this one on at which a partition starts, or the number of rows. */
static size_t next_partition(const window *self, size_t position) {
    const tn_sorter *sorter = &self->sorter;
    const tn_vector *columns = sorter->rows.columns;
    size_t low = MIN(position, sorter->rows.n_rows), high = sorter->rows.n_rows;
    while (position > 0 && low < high) {
        size_t middle = low + (high - low) / 2;
        if (tn_sort_compare(self->partition_keys, columns, sorter->sorted[position - 1], columns,
                            sorter->sorted[middle]) == 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool allocate_column(morsel *work, tn_type type, tn_vector *column, GError **error) {
    const size_t value_bytes = work->n_rows * tn_type_bytes(type);
    uint8_t *space = tn_pool_alloc(&work->pool, value_bytes + work->n_rows, error);
    *column = (tn_vector){type, .data = space, space ? space + value_bytes : NULL};
    return space != NULL;
}

static bool gather_inputs(morsel *work, const tn_row *rows, GError **error) {
    const tn_sort_buffer *input = &work->owner->sorter.rows;
    for (size_t i = 0; i < input->n_columns; i++) {
        tn_vector space;
        if (!allocate_column(work, input->columns[i].type, &space, error))
            return false;
        work->columns[i] = tn_vector_gather(&input->columns[i], rows, work->n_rows, &space);
    }
    return true;
}

static bool for_each_batch(const morsel *work, size_t n_columns, tn_batch_sink sink,
                           GError **error) {
    g_autofree tn_vector *slices = g_new(tn_vector, n_columns);
    for (size_t first = 0; first < work->n_rows; first += TN_BATCH_ROWS) {
        for (size_t i = 0; i < n_columns; i++)
            slices[i] = tn_sort_buffer_slice(work->columns[i], first);
        const tn_batch batch = {MIN(work->n_rows - first, TN_BATCH_ROWS), n_columns, slices};
        if (!sink.accept(sink.context, &batch, error))
            return false;
    }
    return true;
}

typedef struct {
    morsel *work;
    tn_evaluator *evaluator;
} evaluation;

static bool evaluate_batch(void *context, const tn_batch *batch, GError **error) {
    const evaluation *job = context;
    tn_sort_buffer *operands = &job->work->operands;
    tn_batch values;
    if (!tn_evaluator_run(job->evaluator, batch, &values, error))
        return false;
    if (operands->n_rows == 0)
        *operands = tn_sort_buffer_new(job->work->pool.account, values.columns, values.n_columns);
    return tn_sort_buffer_reserve(operands, job->work->n_rows, error) &&
           tn_sort_buffer_append(operands, values.columns, NULL, values.n_rows, error);
}

static bool evaluate_operands(morsel *work, GError **error) {
    const window *self = work->owner;
    g_autoptr(tn_evaluator) evaluator = tn_evaluator_new(self->operands, self->inputs);
    evaluation job = {work, evaluator};
    return for_each_batch(work, self->inputs.n, (tn_batch_sink){evaluate_batch, &job}, error);
}

static bool find_groups(morsel *work, GError **error) {
    const size_t n = work->n_rows + 1;
    work->frames =
        tn_pool_alloc(&work->pool, n * (sizeof(tn_window_span) + 3 * sizeof(tn_row) + 2), error);
    if (!work->frames)
        return false;
    work->group_of_row = (tn_row *)(work->frames + n);
    work->group_starts = work->group_of_row + n;
    work->first_groups = work->group_starts + n;
    uint8_t *starts_partition = (uint8_t *)(work->first_groups + n),
            *starts_group = starts_partition + n;
    starts_partition[0] = true;
    tn_sort_mark_changes(work->owner->partition_keys, work->columns, work->n_rows,
                         starts_partition);
    memcpy(starts_group, starts_partition, work->n_rows);
    tn_sort_mark_changes(work->owner->order_keys, work->columns, work->n_rows, starts_group);
    tn_row n_groups = 0;
    for (tn_row row = 0; row < work->n_rows; row++) {
        work->first_groups[work->n_partitions] = n_groups;
        work->n_partitions += starts_partition[row];
        work->group_starts[n_groups] = row;
        n_groups += starts_group[row];
        work->group_of_row[row] = n_groups - 1;
    }
    work->first_groups[work->n_partitions] = n_groups;
    work->group_starts[n_groups] = (tn_row)work->n_rows;
    return true;
}

static const tn_vector *take_operands(const morsel *work, size_t *next, size_t n) {
    *next += n;
    return n > 0 ? &work->operands.columns[*next - n] : NULL;
}

static tn_window_range take_range(const morsel *work, size_t *next, const tn_frame *frame,
                                  const tn_frame_bound *bound) {
    if (!has_range_offset(frame, bound))
        return (tn_window_range){0};
    const tn_vector *pair = take_operands(work, next, 2);
    return (tn_window_range){&pair[0], &pair[1]};
}

static bool compute_call(const morsel *work, tn_window_call *call, GError **error) {
    const tn_sort_order order = work->owner->order_keys;
    tn_window_partition partition = {.group_of_row = work->group_of_row,
                                     .group_starts = work->group_starts,
                                     .descending = order.n > 0 && order.items[0].descending};
    for (size_t i = 0; i < work->n_partitions; i++) {
        const tn_window_span groups = {work->first_groups[i], work->first_groups[i + 1]};
        partition.groups = groups;
        partition.rows =
            (tn_window_span){work->group_starts[groups.start], work->group_starts[groups.end]};
        if (!tn_window_compute(call, &partition, error))
            return false;
    }
    return true;
}

static bool compute_results(morsel *work, GError **error) {
    const tn_operator_context *context = &work->owner->sorter.context;
    size_t next = 0;
    for (size_t i = 0; i < context->node->window.columns.n; i++) {
        const tn_window_column *column = &context->node->window.columns.items[i];
        tn_window_call call = {
            .column = column, .frames = work->frames, .account = context->account};
        call.args = take_operands(work, &next, column->call.args.n);
        call.start = take_range(work, &next, &column->frame, &column->frame.start);
        call.end = take_range(work, &next, &column->frame, &column->frame.end);
        if (!tn_operator_check(context, error) ||
            !allocate_column(work, column->call.type, &call.result, error) ||
            !compute_call(work, &call, error))
            return false;
        if (!memchr(call.result.nulls, 1, work->n_rows))
            call.result.nulls = NULL;
        work->columns[work->owner->inputs.n + i] = call.result;
    }
    return true;
}

static size_t count_morsels(tn_operator *base) {
    return (((window *)base)->sorter.rows.n_rows + ROWS_PER_MORSEL - 1) / ROWS_PER_MORSEL;
}

static bool produce(tn_operator *base, size_t number, G_GNUC_UNUSED size_t thread,
                    tn_batch_sink next, GError **error) {
    const window *self = (window *)base;
    const size_t start = next_partition(self, number * ROWS_PER_MORSEL);
    const size_t end = next_partition(self, (number + 1) * ROWS_PER_MORSEL);
    if (start == end)
        return true;
    g_auto(morsel) work = {.owner = self,
                           .pool.account = self->sorter.context.account,
                           .n_rows = end - start,
                           .columns = g_new0(tn_vector, base->yields.n)};
    return gather_inputs(&work, self->sorter.sorted + start, error) &&
           evaluate_operands(&work, error) && find_groups(&work, error) &&
           compute_results(&work, error) && for_each_batch(&work, base->yields.n, next, error);
}

static void window_free(tn_operator *base) {
    tn_sorter_clear(&((window *)base)->sorter);
    g_free(base);
}

static void add_range(window *self, const tn_frame *frame, const tn_frame_bound *bound) {
    if (has_range_offset(frame, bound)) {
        TN_PUSH(self->sorter.arena, &self->operands, bound->key);
        TN_PUSH(self->sorter.arena, &self->operands, bound->value);
    }
}

tn_operator *tn_window_new(const tn_operator_context *context) {
    static const tn_operator_methods methods = {
        .consume = tn_sorter_consume,
        .plan_round = tn_sorter_plan_round,
        .run_task = tn_sorter_run_task,
        .count_morsels = count_morsels,
        .produce = produce,
        .free = window_free,
    };
    const tn_window *node = &context->node->window;
    tn_sort_key_list keys = {0};
    for (size_t i = 0; i < node->partition.n; i++)
        TN_PUSH(context->arena, &keys, (tn_sort_key){.slot = node->partition.items[i]});
    TN_PUSH_ALL(context->arena, &keys, node->order);
    window *self = g_new0(window, 1);
    tn_sorter *sorter = &self->sorter;
    tn_sorter_init(sorter, &methods, context, keys);
    self->inputs = sorter->base.yields;
    for (size_t i = 0; i < keys.n; i++)
        TN_PUSH(sorter->arena, i < node->partition.n ? &self->partition_keys : &self->order_keys,
                sorter->order.items[i]);
    sorter->base.yields.room = NULL; /* the plan's list is shared between workers */
    for (size_t i = 0; i < node->columns.n; i++) {
        const tn_window_column *column = &node->columns.items[i];
        TN_PUSH(sorter->arena, &sorter->base.yields, column->slot);
        TN_PUSH_ALL(sorter->arena, &self->operands, column->call.args);
        add_range(self, &column->frame, &column->frame.start);
        add_range(self, &column->frame, &column->frame.end);
    }
    return &sorter->base;
}
