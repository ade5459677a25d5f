/* A scan's conjuncts as public filters, and their evaluation on an estimator's own rows. */
#include "model/estimators/host/host.h"
#include "vector/evaluator.h"

struct tarn_filter_private {
    tn_host_block *owner;
    size_t input;
    const tn_expr *expr;
    tn_slot_list slots; /* of the filter's columns */
    /* Made on first use. */
    tn_filter *evaluator;
    tn_vector *spaces, *vectors;
    size_t space_rows;
};

static bool tests_column_with_constants(const tn_expr *expr) {
    for (size_t i = 1; i < expr->args.n; i++) {
        if (expr->args.items[i]->kind != TN_EXPR_CONSTANT || expr->args.items[i]->value.is_null)
            return false;
    }
    return expr->args.n > 0 && expr->args.items[0]->kind == TN_EXPR_COLUMN;
}

static tarn_filter_kind kind_of(const tn_expr *expr) {
    static const tarn_filter_kind comparisons[] = {
        [TN_COMPARE_EQ] = TARN_FILTER_EQ,
        [TN_COMPARE_NE] = TARN_FILTER_NE,
        [TN_COMPARE_LT] = TARN_FILTER_LT,
        [TN_COMPARE_LE] = TARN_FILTER_LE,
        [TN_COMPARE_GT] = TARN_FILTER_GT,
        [TN_COMPARE_GE] = TARN_FILTER_GE,
        [TN_COMPARE_NOT_DISTINCT] = TARN_FILTER_OTHER,
    };
    bool is_simple = tests_column_with_constants(expr);
    switch (expr->kind) {
    case TN_EXPR_AND:
        return TARN_FILTER_AND;
    case TN_EXPR_OR:
        return TARN_FILTER_OR;
    case TN_EXPR_NOT:
        return TARN_FILTER_NOT;
    case TN_EXPR_COMPARE:
        return is_simple ? comparisons[expr->comparison] : TARN_FILTER_OTHER;
    case TN_EXPR_IN:
        return is_simple ? TARN_FILTER_IN : TARN_FILTER_OTHER;
    case TN_EXPR_IS_NULL:
        return is_simple ? TARN_FILTER_IS_NULL : TARN_FILTER_OTHER;
    case TN_EXPR_CALL:
        is_simple &= expr->args.n == 2 && strcmp(tn_expr_call_name(expr), "like") == 0;
        return is_simple ? TARN_FILTER_LIKE : TARN_FILTER_OTHER;
    default:
        return TARN_FILTER_OTHER;
    }
}

tarn_filter tn_host_describe_filter(tn_host_block *owner, size_t input, const tn_expr *expr) {
    tn_arena *arena = owner->arena;
    const tn_scan *scan = &tn_join_block_scan(owner->block, input)->scan;
    struct tarn_filter_private *own = TN_NEW(arena, struct tarn_filter_private);
    *own = (struct tarn_filter_private){.owner = owner, .input = input, .expr = expr};
    tn_expr_add_slots(arena, expr, &own->slots);
    uint32_t *columns = TN_NEW_ARRAY(arena, uint32_t, own->slots.n);
    for (size_t i = 0; i < own->slots.n; i++)
        columns[i] = (uint32_t)scan->columns.items[tn_slot_find(scan->slots, own->slots.items[i])];
    tarn_filter filter = {kind_of(expr), columns, own->slots.n,
                          .is_implied = expr->origin != TN_CONJUNCT_WRITTEN, .private_part = own};
    if (expr->kind == TN_EXPR_AND || expr->kind == TN_EXPR_OR || expr->kind == TN_EXPR_NOT) {
        tarn_filter *operands = TN_NEW_ARRAY(arena, tarn_filter, expr->args.n);
        for (size_t i = 0; i < expr->args.n; i++)
            operands[filter.n_operands++] =
                tn_host_describe_filter(owner, input, expr->args.items[i]);
        filter.operands = operands;
    } else if (filter.kind != TARN_FILTER_OTHER) {
        tarn_value *values = TN_NEW_ARRAY(arena, tarn_value, expr->args.n - 1);
        for (size_t i = 1; i < expr->args.n; i++)
            values[filter.n_values++] = tn_host_value(arena, &expr->args.items[i]->value);
        filter.values = values;
    }
    return filter;
}

typedef struct {
    size_t first, n;
} row_span;

/* The inverse of public_vector in scan.c. A wide decimal has lost its digits beyond a double's.
 */
static tn_vector private_vector(const tarn_vector *from, row_span rows, const tn_vector *space) {
    tn_vector vector = *space;
    vector.nulls = from->nulls ? (uint8_t *)from->nulls + rows.first : NULL;
    switch (tn_type_storage(vector.type)) {
    case TN_STORAGE_U8:
        for (size_t i = 0; i < rows.n; i++)
            vector.u8[i] = from->integers[rows.first + i] != 0;
        break;
    case TN_STORAGE_I32:
        for (size_t i = 0; i < rows.n; i++)
            vector.i32[i] = (int32_t)from->integers[rows.first + i];
        break;
    case TN_STORAGE_I64:
    case TN_STORAGE_F64:
        vector.data = (int64_t *)from->integers + rows.first;
        break;
    case TN_STORAGE_I128:
        for (size_t i = 0; i < rows.n; i++) {
            double digits = round(from->reals[rows.first + i] * pow(10, vector.type.scale));
            vector.i128[i] = fabs(digits) <= 1e38 ? (tn_int128)digits : 0;
        }
        break;
    case TN_STORAGE_STRING:
        for (size_t i = 0; i < rows.n; i++) {
            const tarn_text *text = &from->texts[rows.first + i];
            vector.strings[i] = tn_string_borrow(text->bytes, (uint32_t)text->length);
        }
    }
    return vector;
}

static void prepare(struct tarn_filter_private *own, size_t n_rows) {
    tn_arena *arena = own->owner->arena;
    if (!own->evaluator) {
        own->evaluator = tn_filter_new(TN_EXPRS(own->expr), own->slots);
        g_ptr_array_add(own->owner->evaluators, own->evaluator);
        own->spaces = TN_NEW_ARRAY(arena, tn_vector, own->slots.n);
        own->vectors = TN_NEW_ARRAY(arena, tn_vector, own->slots.n);
    }
    if (n_rows <= own->space_rows)
        return;
    own->space_rows = MIN(MAX(n_rows, 2 * own->space_rows), TN_BATCH_ROWS);
    const tn_plan *plan = own->owner->block->estimation->plan;
    for (size_t i = 0; i < own->slots.n; i++)
        own->spaces[i] =
            tn_vector_new(arena, tn_plan_slot_type(plan, own->slots.items[i]), own->space_rows);
}

/* A row on which the filter raises an error does not pass: in the query, another conjunct may have
 * dropped it first. Halving finds such rows. */
static void evaluate_span(const tarn_filter *filter, const tarn_batch *batch, row_span rows,
                          uint8_t *keep) {
    struct tarn_filter_private *own = filter->private_part;
    for (size_t i = 0; i < own->slots.n; i++)
        own->vectors[i] =
            private_vector(&batch->columns[filter->columns[i]], rows, &own->spaces[i]);
    tn_row selected[TN_BATCH_ROWS];
    size_t n_selected = 0;
    g_autoptr(GError) error = NULL;
    if (tn_filter_select(own->evaluator, &(tn_batch){rows.n, own->slots.n, own->vectors}, selected,
                         &n_selected, &error)) {
        uint8_t passes[TN_BATCH_ROWS] = {0};
        for (size_t i = 0; i < n_selected; i++)
            passes[selected[i]] = UINT8_MAX;
        for (size_t i = 0; i < rows.n; i++)
            keep[rows.first + i] &= passes[i];
    } else if (rows.n == 1) {
        keep[rows.first] = 0;
    } else {
        evaluate_span(filter, batch, (row_span){rows.first, rows.n / 2}, keep);
        evaluate_span(filter, batch, (row_span){rows.first + rows.n / 2, rows.n - rows.n / 2},
                      keep);
    }
}

void tn_host_evaluate(const tarn_filter *filter, const tarn_batch *batch, uint8_t *keep) {
    struct tarn_filter_private *own = filter->private_part;
    tarn_estimator_context *context = &own->owner->estimator->context;
    for (size_t i = 0; i < filter->n_columns && batch->n_rows > 0; i++) {
        if (!batch->columns[filter->columns[i]].integers) {
            context->fail(context, "evaluated %s on rows that lack one of its columns",
                          tn_host_filter_sql(filter));
            return;
        }
    }
    prepare(own, MIN(batch->n_rows, TN_BATCH_ROWS));
    for (size_t first = 0; first < batch->n_rows; first += TN_BATCH_ROWS)
        evaluate_span(filter, batch, (row_span){first, MIN(batch->n_rows - first, TN_BATCH_ROWS)},
                      keep);
}

double tn_host_default_selectivity(const tarn_filter *filter) {
    struct tarn_filter_private *own = filter->private_part;
    tn_estimation *estimation = own->owner->block->estimation;
    tn_node scan = *tn_join_block_scan(own->owner->block, own->input);
    scan.predicate = (tn_expr_list){0};
    double all = tn_estimation_scan(estimation, &estimation->rules, &scan)->rows;
    scan.predicate = TN_EXPRS(own->expr);
    return tn_estimation_scan(estimation, &estimation->rules, &scan)->rows / all;
}

const char *tn_host_filter_sql(const tarn_filter *filter) {
    const struct tarn_filter_private *own = filter->private_part;
    return tn_join_block_expr_sql(own->owner->block, own->expr);
}
