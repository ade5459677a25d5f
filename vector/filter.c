/* Conjuncts run on whole batches while many rows are left, since a vectorized test of a row costs
 * less than gathering it. The rest run on the gathered survivors. The filter learns which order
 * rejects rows most cheaply. Neither choice can change the result: a row's fault counts only if
 * no conjunct rejects the row. */
#include "vector/evaluator.h"
#include "vector/program.h"
#include "vector/simd.h"

#include <stdlib.h>

/* Rough costs of a row, in vectorized operations on a number. */
enum { COST_GATHER = 4, COST_TEXT = 4, COST_CALL = 4, COST_TEXT_CALL = 60, COST_HASH = 30 };
enum { BATCHES_PER_REORDER = 16 };

typedef struct {
    tn_program *program;
    TN_LIST(size_t) columns; /* the inputs that it reads */
    double cost;
    double rows_seen, rows_rejected;
} conjunct;

struct tn_filter {
    tn_arena *arena;
    conjunct *conjuncts;
    size_t n_conjuncts, n_batches;
    tn_vector *spaces, *gathered; /* by input column */
    bool has_faults;              /* whether any conjunct failed on a row of this batch */
};

static double estimate_cost(const tn_expr *expr) {
    if (expr->args.n == 0)
        return 0;
    bool is_text = tn_type_storage(expr->args.items[0]->type) == TN_STORAGE_STRING;
    double cost = is_text ? COST_TEXT : 1;
    if (expr->kind == TN_EXPR_CALL || expr->kind == TN_EXPR_CAST)
        cost = is_text ? COST_TEXT_CALL : COST_CALL;
    if (expr->kind == TN_EXPR_IN)
        cost = MIN(cost * (double)expr->args.n, COST_HASH);
    for (size_t i = 0; i < expr->args.n; i++)
        cost += estimate_cost(expr->args.items[i]);
    return cost;
}

static double rejections_per_cost(const conjunct *test) {
    return (test->rows_rejected + 1) / (test->rows_seen + 2) / (test->cost + 1);
}

static int better_first(const void *a, const void *b) {
    double first = rejections_per_cost(a), second = rejections_per_cost(b);
    return (first < second) - (first > second);
}

static void reorder(tn_filter *filter) {
    qsort(filter->conjuncts, filter->n_conjuncts, sizeof(conjunct), better_first);
    for (size_t i = 0; i < filter->n_conjuncts; i++) { /* old batches count for less */
        filter->conjuncts[i].rows_seen /= 2;
        filter->conjuncts[i].rows_rejected /= 2;
    }
}

tn_filter *tn_filter_new(tn_expr_list conjuncts, tn_slot_list inputs) {
    tn_filter *filter = g_new0(tn_filter, 1);
    tn_arena *arena = filter->arena = tn_arena_new();
    filter->conjuncts = TN_NEW_ARRAY(arena, conjunct, conjuncts.n);
    filter->n_conjuncts = conjuncts.n;
    filter->spaces = TN_NEW_ARRAY(arena, tn_vector, inputs.n);
    filter->gathered = TN_NEW_ARRAY(arena, tn_vector, inputs.n);
    for (size_t i = 0; i < conjuncts.n; i++) {
        conjunct *test = &filter->conjuncts[i];
        test->program = tn_program_new(TN_EXPRS(conjuncts.items[i]), inputs);
        test->cost = estimate_cost(conjuncts.items[i]);
        tn_slot_list slots = {0};
        tn_expr_add_slots(arena, conjuncts.items[i], &slots);
        for (size_t s = 0; s < slots.n; s++)
            TN_PUSH(arena, &test->columns, (size_t)tn_slot_find(inputs, slots.items[s]));
    }
    return filter;
}

void tn_filter_free(tn_filter *filter) {
    if (!filter)
        return;
    for (size_t i = 0; i < filter->n_conjuncts; i++)
        tn_program_free(filter->conjuncts[i].program);
    tn_arena_free(filter->arena);
    g_free(filter);
}

TN_SIMD static size_t keep_true(const uint8_t *values, const uint8_t *nulls, size_t n,
                                uint8_t *restrict keep) {
    uint16_t n_kept = 0;
    for (size_t i = 0; i < n; i++) {
        keep[i] &= nulls ? values[i] & (nulls[i] ^ 1) : values[i];
        n_kept += keep[i];
    }
    return n_kept;
}

/* Clears the flags of the rows that the conjunct rejects, and counts those left. */
static size_t apply(tn_filter *filter, const conjunct *test, const tn_batch *batch, uint8_t *keep) {
    tn_program_run(test->program, batch);
    const tn_operand *result = tn_program_result(test->program, 0);
    if (result->mask && !result->faults)
        return keep_true(result->vector.u8, result->vector.nulls, batch->n_rows, keep);
    filter->has_faults |= result->faults != NULL;
    size_t n_kept = 0;
    for (size_t row = 0; row < batch->n_rows; row++) {
        keep[row] &= tn_operand_fault(result, row) ||
                     (!tn_operand_is_null(result, row) && result->vector.u8[row & result->mask]);
        n_kept += keep[row];
    }
    return n_kept;
}

/* Packs 64 flags into a word, then visits only its set bits. `keep` is padded with zeros. */
static void list_kept(const uint8_t *keep, size_t n, tn_row *rows) {
    const uint64_t bytes_to_bits = UINT64_C(0x0102040810204080);
    for (size_t first = 0; first < n; first += 64) {
        uint64_t bits = 0;
        for (size_t i = 0; i < 64; i += 8) {
            uint64_t flags;
            memcpy(&flags, keep + first + i, sizeof flags);
            bits |= GUINT64_FROM_LE(flags) * bytes_to_bits >> 56 << i;
        }
        for (; bits; bits &= bits - 1)
            *rows++ = (tn_row)(first + (size_t)__builtin_ctzll(bits));
    }
}

static tn_batch gather(tn_filter *filter, const conjunct *test, const tn_batch *input,
                       const tn_row *rows, size_t n_rows) {
    for (size_t i = 0; i < test->columns.n; i++) {
        size_t column = test->columns.items[i];
        tn_vector *space = &filter->spaces[column];
        if (!space->data)
            *space = tn_vector_new(filter->arena, input->columns[column].type, TN_BATCH_ROWS);
        filter->gathered[column] = tn_vector_gather(&input->columns[column], rows, n_rows, space);
    }
    return (tn_batch){n_rows, input->n_columns, filter->gathered};
}

static size_t narrow(tn_filter *filter, const conjunct *test, const tn_batch *input, tn_row *rows,
                     size_t n_rows) {
    uint8_t keep[TN_BATCH_ROWS];
    tn_batch survivors = gather(filter, test, input, rows, n_rows);
    apply(filter, test, &survivors, memset(keep, 1, n_rows));
    size_t n_kept = 0;
    for (size_t i = 0; i < n_rows; i++) {
        rows[n_kept] = rows[i];
        n_kept += keep[i];
    }
    return n_kept;
}

static bool check_faults(tn_filter *filter, const tn_batch *input, const tn_row *rows,
                         size_t n_rows, GError **error) {
    for (size_t i = 0; i < filter->n_conjuncts; i++) {
        const conjunct *test = &filter->conjuncts[i];
        tn_batch survivors = gather(filter, test, input, rows, n_rows);
        tn_program_run(test->program, &survivors);
        for (size_t row = 0; row < n_rows; row++) {
            const char *fault = tn_operand_fault(tn_program_result(test->program, 0), row);
            if (fault)
                return tn_fail(error, TN_ERROR_RUN, "%s", fault);
        }
    }
    return true;
}

static bool gathering_pays(const conjunct *test, size_t n_kept, size_t n_rows) {
    double per_row = test->cost + COST_GATHER * (double)(test->columns.n + 1);
    return per_row * (double)n_kept < test->cost * (double)n_rows;
}

static size_t note_outcome(conjunct *test, size_t n_before, size_t n_after) {
    test->rows_seen += (double)n_before;
    test->rows_rejected += (double)(n_before - n_after);
    return n_after;
}

bool tn_filter_select(tn_filter *filter, const tn_batch *input, tn_row rows[static TN_BATCH_ROWS],
                      size_t *n_selected, GError **error) {
    if (filter->n_batches++ % BATCHES_PER_REORDER == 0)
        reorder(filter);
    filter->has_faults = false;
    uint8_t keep[TN_BATCH_ROWS] = {0};
    size_t n_kept = input->n_rows;
    memset(keep, 1, n_kept);
    conjunct *test = filter->conjuncts, *end = test + filter->n_conjuncts;
    for (; test < end && n_kept > 0 && !gathering_pays(test, n_kept, input->n_rows); test++)
        n_kept = note_outcome(test, n_kept, apply(filter, test, input, keep));
    list_kept(keep, input->n_rows, rows);
    for (; test < end && n_kept > 0; test++)
        n_kept = note_outcome(test, n_kept, narrow(filter, test, input, rows, n_kept));
    *n_selected = n_kept;
    return !filter->has_faults || n_kept == 0 || check_faults(filter, input, rows, n_kept, error);
}
