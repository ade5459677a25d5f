#include "engine/lake/scan/sieve.h"

#include "vector/evaluator.h"

enum {
    REORDER_PERIOD = 4, /* windows */
    /* A runtime filter that keeps more than this share of a window sits out the next few. */
    USEFUL_PERCENT = 90,
    RESTING_WINDOWS = 7,
    /* Rough costs of testing a row, relative to a number's. */
    STRING_COST = 4,
    RUNTIME_FILTER_COST = 2,
};

/* Steps run in this order, and are reordered only among their own kind. */
typedef enum {
    STEP_SAFE,     /* cannot raise an error */
    STEP_FALLIBLE, /* may, so these keep the order written: an earlier one may be its guard */
    STEP_RUNTIME,
} step_kind;

typedef struct {
    step_kind kind;
    tn_slot_list slots;
    tn_index_list columns;
    tn_expr_list conjuncts;
    tn_filter *filter;
    tn_effort row_effort; /* of testing one value */
    const tn_scan_filter *runtime;
    tn_vector *inputs;
    tn_buffer verdicts; /* by dictionary code: 1 to keep the row */

    /* Within one row group, so that no result depends on which groups a thread read before. */
    struct step_progress {
        enum { VERDICTS_UNTRIED, VERDICTS_READY, VERDICTS_USELESS } verdict_state;
        double rows_tested, rows_kept;
        unsigned resting_windows;
    } progress;
} sieve_step;

struct tn_sieve {
    const tn_scan_setup *setup;
    tn_arena *arena, *group_arena;
    TN_LIST(sieve_step *) steps;
    tn_vector *spaces; /* by column; only for those that a step reads */
    tn_bounds *bounds; /* by column, in this row group */

    sieve_step **active;
    size_t n_active, n_windows;
    int64_t group_rows;
    tn_effort *effort;
    tn_row rows[TN_BATCH_ROWS], kept[TN_BATCH_ROWS];
};

static bool is_safe(const tn_expr *expr) {
    bool safe = expr->kind != TN_EXPR_CAST &&
                (expr->kind != TN_EXPR_CALL || strcmp(tn_expr_call_name(expr), "like") == 0);
    for (size_t i = 0; i < expr->args.n && safe; i++)
        safe = is_safe(expr->args.items[i]);
    return safe;
}

static sieve_step *add_step(tn_sieve *sieve, step_kind kind, tn_slot_list slots) {
    const tn_scan_request *request = &sieve->setup->request;
    sieve_step *added = TN_NEW(sieve->arena, sieve_step);
    *added = (sieve_step){kind, slots, .inputs = TN_NEW_ARRAY(sieve->arena, tn_vector, slots.n)};
    for (size_t i = 0; i < slots.n; i++) {
        ptrdiff_t column = tn_slot_find(request->slots, slots.items[i]);
        g_assert(column >= 0);
        TN_PUSH(sieve->arena, &added->columns, (size_t)column);
        tn_type type = request->table->columns.items[request->columns.items[column]].type;
        if (!sieve->spaces[column].data)
            sieve->spaces[column] = tn_vector_new(sieve->arena, type, TN_BATCH_ROWS);
    }
    TN_PUSH(sieve->arena, &sieve->steps, added);
    return added;
}

static void add_conjunct(tn_sieve *sieve, step_kind kind, const tn_expr *conjunct) {
    tn_slot_list slots = {0};
    tn_expr_add_slots(sieve->arena, conjunct, &slots);
    sieve_step *home = NULL;
    for (size_t i = 0; kind == STEP_SAFE && slots.n == 1 && i < sieve->steps.n; i++) {
        sieve_step *other = sieve->steps.items[i];
        if (other->slots.n == 1 && other->slots.items[0] == slots.items[0])
            home = other;
    }
    if (!home)
        home = add_step(sieve, kind, slots);
    TN_PUSH(sieve->arena, &home->conjuncts, conjunct);
}

tn_sieve *tn_sieve_new(const tn_scan_setup *setup, tn_effort *effort) {
    tn_sieve *sieve = g_new0(tn_sieve, 1);
    sieve->setup = setup;
    sieve->effort = effort;
    sieve->arena = tn_arena_new();
    sieve->group_arena = tn_arena_new();
    sieve->spaces = TN_NEW_ARRAY(sieve->arena, tn_vector, setup->request.slots.n);
    sieve->bounds = TN_NEW_ARRAY(sieve->arena, tn_bounds, setup->request.slots.n);
    tn_expr_list predicate = setup->request.predicate;
    for (step_kind kind = STEP_SAFE; kind <= STEP_FALLIBLE; kind++) {
        for (size_t i = 0; i < predicate.n; i++) {
            if (is_safe(predicate.items[i]) == (kind == STEP_SAFE))
                add_conjunct(sieve, kind, predicate.items[i]);
        }
    }
    for (size_t i = 0; i < sieve->steps.n; i++) {
        sieve_step *added = sieve->steps.items[i];
        added->filter = tn_filter_new(added->conjuncts, added->slots);
        added->row_effort = tn_effort_of_exprs(added->conjuncts);
    }
    for (size_t i = 0; i < setup->n_filters; i++) {
        tn_slot_list slots = {0};
        TN_PUSH(sieve->arena, &slots, setup->filters[i].slot);
        add_step(sieve, STEP_RUNTIME, slots)->runtime = &setup->filters[i];
    }
    sieve->active = TN_NEW_ARRAY(sieve->arena, sieve_step *, sieve->steps.n);
    return sieve;
}

void tn_sieve_free(tn_sieve *sieve) {
    for (size_t i = 0; i < sieve->steps.n; i++) {
        g_clear_pointer(&sieve->steps.items[i]->filter, tn_filter_free);
        tn_buffer_clear(&sieve->steps.items[i]->verdicts);
    }
    tn_arena_free(sieve->arena);
    tn_arena_free(sieve->group_arena);
    g_free(sieve);
}

static tn_rows_passing judge(tn_sieve *sieve, const sieve_step *step) {
    const tn_scan_filter *filter = step->runtime;
    if (!filter)
        return tn_bounds_judge(sieve->group_arena, step->conjuncts, sieve->setup->request.slots,
                               sieve->bounds);
    const tn_bounds *keys = &sieve->bounds[step->columns.items[0]];
    tn_bounds wanted = {.has_min = filter->has_min,
                        .has_max = filter->has_max,
                        .min = filter->min,
                        .max = filter->max};
    bool may_pass = tn_bounds_may_meet(keys, &wanted) || (filter->keeps_nulls && !keys->no_nulls);
    if (filter->keeps_no_row || !may_pass)
        return TN_NO_ROW_PASSES;
    return filter->select ? TN_SOME_ROWS_MAY_PASS : TN_EVERY_ROW_PASSES;
}

bool tn_sieve_start_group(tn_sieve *sieve, const tn_window_view *window, int64_t n_rows) {
    tn_arena_reset(sieve->group_arena);
    tn_file_reader *reader = window->reader;
    for (size_t i = 0; i < sieve->setup->request.slots.n; i++) {
        const tn_file_column *column = &window->columns.items[i];
        if (column->is_constant)
            sieve->bounds[i] = tn_bounds_of_value(column->constant);
        else if (reader->bounds && sieve->spaces[i].data)
            sieve->bounds[i] = reader->bounds(reader, i, sieve->group_arena);
        else
            sieve->bounds[i] = (tn_bounds){0};
    }
    sieve->group_rows = n_rows;
    sieve->n_active = sieve->n_windows = 0;
    for (size_t i = 0; i < sieve->steps.n; i++) {
        sieve_step *candidate = sieve->steps.items[i];
        tn_rows_passing verdict = judge(sieve, candidate);
        if (verdict == TN_NO_ROW_PASSES)
            return false;
        candidate->progress = (struct step_progress){0};
        if (verdict == TN_SOME_ROWS_MAY_PASS)
            sieve->active[sieve->n_active++] = candidate;
    }
    return true;
}

static bool can_use_dictionary(const sieve_step *step, const tn_window_view *window) {
    tn_file_reader *reader = window->reader;
    return step->columns.n == 1 && !window->columns.items[step->columns.items[0]].is_constant &&
           reader->has_dictionary && reader->has_dictionary(reader, step->columns.items[0]);
}

static bool test_inputs(tn_sieve *sieve, const sieve_step *step, size_t n_rows, size_t *n_kept,
                        GError **error) {
    tn_effort_add(sieve->effort, &step->row_effort, n_rows);
    if (step->runtime) {
        sieve->effort->counts[TN_EFFORT_KEYS] += n_rows;
        *n_kept = step->runtime->select(step->runtime->context, step->inputs, n_rows, sieve->kept);
        return true;
    }
    tn_batch batch = {n_rows, step->columns.n, step->inputs};
    return tn_filter_select(step->filter, &batch, sieve->kept, n_kept, error);
}

/* An entry that raises an error may belong only to rows that an earlier step drops, so then the
 * rows are tested instead. */
static void test_entries(tn_sieve *sieve, sieve_step *step, const tn_dictionary *dictionary) {
    size_t n = dictionary->n_entries, n_kept;
    step->progress.verdict_state = VERDICTS_USELESS;
    if (!tn_buffer_reserve(&step->verdicts, n + 1, NULL))
        return;
    uint8_t *verdicts = memset(step->verdicts.data, 0, n + 1), is_null = 1;
    size_t width = tn_type_bytes(dictionary->entries.type);
    for (size_t done = 0, count; done <= n; done += count) {
        count = done < n ? MIN(n - done, TN_BATCH_ROWS) : 1;
        step->inputs[0] = dictionary->entries;
        step->inputs[0].u8 += done * width;
        step->inputs[0].nulls = done < n ? NULL : &is_null;
        if (!test_inputs(sieve, step, count, &n_kept, NULL))
            return;
        for (size_t i = 0; i < n_kept; i++)
            verdicts[done + sieve->kept[i]] = 1;
    }
    step->progress.verdict_state = VERDICTS_READY;
}

static bool may_prune(const sieve_step *step, const tn_window_view *window) {
    return step->kind == STEP_SAFE && can_use_dictionary(step, window);
}

tn_index_list tn_sieve_dictionary_columns(tn_sieve *sieve, const tn_window_view *window) {
    tn_index_list columns = {0};
    for (size_t i = 0; i < sieve->n_active; i++) {
        if (may_prune(sieve->active[i], window))
            TN_PUSH(sieve->group_arena, &columns, sieve->active[i]->columns.items[0]);
    }
    return columns;
}

bool tn_sieve_check_dictionaries(tn_sieve *sieve, const tn_window_view *window, bool *may_match,
                                 GError **error) {
    tn_file_reader *reader = window->reader;
    *may_match = true;
    for (size_t i = 0; i < sieve->n_active && *may_match; i++) {
        sieve_step *step = sieve->active[i];
        if (!may_prune(step, window) || !reader->is_fully_coded(reader, step->columns.items[0]))
            continue;
        size_t column = step->columns.items[0];
        tn_dictionary dictionary;
        if (!reader->dictionary(reader, column, &dictionary, error))
            return false;
        test_entries(sieve, step, &dictionary);
        size_t n_codes = dictionary.n_entries + !sieve->bounds[column].no_nulls;
        *may_match = step->progress.verdict_state != VERDICTS_READY ||
                     memchr(step->verdicts.data, 1, n_codes);
    }
    return true;
}

/* Gives no codes unless the step can use them. Testing the entries pays if there are fewer of them
 * than the rows that will reach the step. */
static bool find_codes(tn_sieve *sieve, sieve_step *step, const tn_window_view *window,
                       size_t n_rows, const uint32_t **codes, GError **error) {
    tn_file_reader *reader = window->reader;
    *codes = NULL;
    if (step->progress.verdict_state == VERDICTS_USELESS || !can_use_dictionary(step, window))
        return true;
    if (!reader->codes(reader, step->columns.items[0], codes, error))
        return false;
    if (*codes && step->progress.verdict_state == VERDICTS_UNTRIED) {
        tn_dictionary dictionary;
        if (!reader->dictionary(reader, step->columns.items[0], &dictionary, error))
            return false;
        if (2 * dictionary.n_entries <= (size_t)sieve->group_rows * n_rows / window->n_rows)
            test_entries(sieve, step, &dictionary);
    }
    if (step->progress.verdict_state != VERDICTS_READY)
        *codes = NULL;
    return true;
}

static size_t select_by_code(const uint8_t *verdicts, const uint32_t *codes, tn_selection rows,
                             tn_row *kept) {
    size_t n_kept = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < rows.n; i++) {
        tn_row row = tn_selection_row(rows, i);
        kept[n_kept] = row;
        n_kept += verdicts[codes[row]];
    }
    return n_kept;
}

static bool select_by_value(tn_sieve *sieve, sieve_step *step, const tn_window_view *window,
                            tn_selection rows, size_t *n_kept, GError **error) {
    for (size_t i = 0; i < step->columns.n; i++) {
        step->inputs[i] = sieve->spaces[step->columns.items[i]];
        if (!tn_window_read(window, step->columns.items[i], rows, &step->inputs[i], error))
            return false;
    }
    if (!test_inputs(sieve, step, rows.n, n_kept, error))
        return false;
    for (size_t i = 0, n = *n_kept < rows.n ? *n_kept : 0; i < n; i++)
        sieve->rows[i] = tn_selection_row(rows, sieve->kept[i]);
    return true;
}

static bool apply_step(tn_sieve *sieve, sieve_step *step, const tn_window_view *window,
                       tn_selection *rows, GError **error) {
    struct step_progress *progress = &step->progress;
    if (progress->resting_windows > 0) {
        progress->resting_windows--;
        return true;
    }
    const uint32_t *codes;
    size_t n_kept;
    if (!find_codes(sieve, step, window, rows->n, &codes, error))
        return false;
    if (codes)
        n_kept = select_by_code(step->verdicts.data, codes, *rows, sieve->rows);
    else if (!select_by_value(sieve, step, window, *rows, &n_kept, error))
        return false;
    sieve->effort->counts[TN_EFFORT_CODES] += codes ? rows->n : 0;
    progress->rows_tested += (double)rows->n;
    progress->rows_kept += (double)n_kept;
    if (step->runtime && n_kept * 100 > rows->n * USEFUL_PERCENT)
        progress->resting_windows = RESTING_WINDOWS;
    if (n_kept < rows->n)
        *rows = (tn_selection){sieve->rows, n_kept};
    return true;
}

/* Rows dropped for each unit of cost.
 * Source: Hellerstein and Stonebraker, "Predicate Migration", SIGMOD 1993. */
static double rank(const tn_sieve *sieve, const sieve_step *step) {
    double cost = 1;
    for (size_t i = 0; step->progress.verdict_state != VERDICTS_READY && i < step->columns.n; i++) {
        tn_type type = sieve->spaces[step->columns.items[i]].type;
        cost += tn_type_storage(type) == TN_STORAGE_STRING ? STRING_COST
                : step->runtime                            ? RUNTIME_FILTER_COST
                                                           : 1;
    }
    return (1 - (step->progress.rows_kept + 1) / (step->progress.rows_tested + 1)) / cost;
}

static void reorder(tn_sieve *sieve) {
    for (size_t i = 1; i < sieve->n_active; i++) {
        sieve_step *moved = sieve->active[i];
        size_t to = i;
        for (;
             to > 0 && moved->kind != STEP_FALLIBLE && sieve->active[to - 1]->kind == moved->kind &&
             rank(sieve, sieve->active[to - 1]) < rank(sieve, moved);
             to--)
            sieve->active[to] = sieve->active[to - 1];
        sieve->active[to] = moved;
    }
}

bool tn_sieve_apply(tn_sieve *sieve, const tn_window_view *window, tn_selection *rows,
                    size_t *n_matched, GError **error) {
    if (sieve->n_windows++ % REORDER_PERIOD == 1)
        reorder(sieve);
    *n_matched = rows->n;
    for (size_t i = 0; i < sieve->n_active && rows->n > 0; i++) {
        if (!apply_step(sieve, sieve->active[i], window, rows, error))
            return false;
        if (sieve->active[i]->kind != STEP_RUNTIME)
            *n_matched = rows->n;
    }
    return true;
}
