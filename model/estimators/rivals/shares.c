/* The share of each cell that passes a filter on its column. A cell of one value is simply tested.
 * A run of values is judged from its two ends, and holds no NULL, so its logic has two values. */
#include "model/estimators/rivals/cells.h"

#include <math.h>

/* Rows are likely to pass with chance `density`, between these fractions of the run. Keeping the
 * interval makes both ends of a narrow range meet within one cell. */
typedef struct {
    double least, most;
    double from, to, density;
} verdict;

static const verdict ALL = {1, 1, 0, 1, 1}, NONE = {0, 0, 0, 1, 0};

typedef struct {
    const tarn_estimator_context *context;
    tn_arena *arena;
    const tn_rival_cells *cells;
    uint32_t column;
} judge;

typedef struct {
    tarn_type type;
    tn_rival_cell cell;
    tarn_value lowest, highest;
    bool lowest_passes, highest_passes;
} run;

static double likely(verdict v) {
    return fmax(0, v.to - v.from) * v.density;
}

static verdict both(verdict a, verdict b) {
    return (verdict){fmax(0, a.least + b.least - 1), fmin(a.most, b.most), fmax(a.from, b.from),
                     fmin(a.to, b.to), a.density * b.density};
}

static verdict opposite(verdict v) {
    return (verdict){1 - v.most, 1 - v.least, 0, 1, 1 - likely(v)};
}

static verdict judge_equality(const run *r, const tarn_filter *filter) {
    double n_inside = 0;
    for (size_t i = 0; i < filter->n_values; i++)
        n_inside += tn_public_compare(r->type, r->lowest, filter->values[i]) <= 0 &&
                    tn_public_compare(r->type, filter->values[i], r->highest) <= 0;
    return (verdict){0, fmin(1, n_inside * r->cell.most / r->cell.rows), 0, 1,
                     fmin(1, n_inside / r->cell.n_distinct)};
}

/* Values are taken to be evenly spread, each with a slice of the run to itself. */
static verdict judge_range(const run *r, const tarn_filter *filter) {
    if (r->lowest_passes == r->highest_passes)
        return r->lowest_passes ? ALL : NONE;
    double at =
        (filter->values[0].number - r->lowest.number) / (r->highest.number - r->lowest.number);
    if (r->type == TARN_TEXT || !isfinite(at))
        at = 0.5;
    double slice = 1.0 / r->cell.n_distinct;
    bool cuts_above_value = filter->kind == TARN_FILTER_LE || filter->kind == TARN_FILTER_GT;
    at = at * (1 - slice) + (cuts_above_value ? slice : 0);
    return r->lowest_passes ? (verdict){0, 1, 0, at, 1} : (verdict){0, 1, at, 1, 1};
}

static bool may_match_prefix(const run *r, tarn_text pattern) {
    tarn_value prefix = {.text = {pattern.bytes, 0}}, start = r->lowest;
    while (prefix.text.length < pattern.length &&
           !strchr("%_\\", pattern.bytes[prefix.text.length]))
        prefix.text.length++;
    start.text.length = MIN(start.text.length, prefix.text.length);
    return tn_public_compare(TARN_TEXT, start, prefix) <= 0 &&
           tn_public_compare(TARN_TEXT, prefix, r->highest) <= 0;
}

/* The ends of all runs are a sample of the column. If none passes, half of one is taken to. */
static verdict judge_by_ends(const run *r, uint32_t n_cells) {
    double passing = (r->lowest_passes + r->highest_passes) / 2.0;
    return (verdict){0, 1, 0, 1, fmax(passing, 0.5 / (2 * n_cells))};
}

static verdict judge_run(const run *r, const tarn_filter *filter, uint32_t n_cells) {
    switch (filter->kind) {
    case TARN_FILTER_EQ:
    case TARN_FILTER_IN:
        return judge_equality(r, filter);
    case TARN_FILTER_NE:
        return opposite(judge_equality(r, filter));
    case TARN_FILTER_LT:
    case TARN_FILTER_LE:
    case TARN_FILTER_GT:
    case TARN_FILTER_GE:
        return judge_range(r, filter);
    case TARN_FILTER_IS_NULL:
        return NONE;
    case TARN_FILTER_LIKE:
        return may_match_prefix(r, filter->values[0].text) ? judge_by_ends(r, n_cells) : NONE;
    default:
        return judge_by_ends(r, n_cells);
    }
}

static const uint8_t *test_ends(const judge *j, const tarn_filter *filter, tarn_vector ends) {
    tarn_vector *columns = TN_NEW_ARRAY(j->arena, tarn_vector, j->column + 1);
    columns[j->column] = ends;
    uint8_t *keep = memset(TN_NEW_ARRAY(j->arena, uint8_t, j->cells->n), 1, j->cells->n);
    j->context->evaluate(filter, &(tarn_batch){j->cells->n, columns}, keep);
    return keep;
}

static verdict *all_passing(const judge *j) {
    verdict *verdicts = TN_NEW_ARRAY(j->arena, verdict, j->cells->n);
    for (uint32_t i = 0; i < j->cells->n; i++)
        verdicts[i] = ALL;
    return verdicts;
}

static const verdict *judge_filter(const judge *j, const tarn_filter *filter);

/* OR and NOT go by De Morgan's law. */
static verdict *judge_operands(const judge *j, const tarn_filter *filter) {
    verdict *verdicts = all_passing(j);
    for (size_t operand = 0; operand < filter->n_operands; operand++) {
        const verdict *part = judge_filter(j, &filter->operands[operand]);
        for (uint32_t i = 0; i < j->cells->n; i++)
            verdicts[i] =
                both(verdicts[i], filter->kind == TARN_FILTER_AND ? part[i] : opposite(part[i]));
    }
    for (uint32_t i = 0; filter->kind == TARN_FILTER_OR && i < j->cells->n; i++)
        verdicts[i] = opposite(verdicts[i]);
    return verdicts;
}

static const verdict *judge_filter(const judge *j, const tarn_filter *filter) {
    const tn_rival_cells *cells = j->cells;
    const uint8_t *lowest_pass = test_ends(j, filter, cells->lowest);
    const uint8_t *highest_pass = test_ends(j, filter, cells->highest);
    verdict *verdicts = judge_operands(j, filter);
    for (uint32_t i = 0; i < cells->n; i++) {
        if (cells->items[i].n_distinct == 1) {
            verdicts[i] = lowest_pass[i] ? ALL : NONE;
        } else if (filter->n_operands == 0) {
            run r = {cells->type,
                     cells->items[i],
                     tn_public_value(cells->type, &cells->lowest, i),
                     tn_public_value(cells->type, &cells->highest, i),
                     lowest_pass[i],
                     highest_pass[i]};
            verdicts[i] = judge_run(&r, filter, cells->n);
        }
    }
    return verdicts;
}

const tn_rival_share *tn_rival_shares(const tarn_estimator_context *context, tn_arena *arena,
                                      const tn_rival_cells *cells, uint32_t column,
                                      const tarn_filter *filters, size_t n_filters) {
    judge j = {context, arena, cells, column};
    verdict *verdicts = NULL;
    for (size_t f = 0; f < n_filters; f++) {
        if (!tn_public_filter_reads_only(&filters[f], column))
            continue;
        verdicts = verdicts ? verdicts : all_passing(&j);
        const verdict *part = judge_filter(&j, &filters[f]);
        for (uint32_t i = 0; i < cells->n; i++)
            verdicts[i] = both(verdicts[i], part[i]);
    }
    if (!verdicts)
        return NULL;
    tn_rival_share *shares = TN_NEW_ARRAY(arena, tn_rival_share, cells->n);
    for (uint32_t i = 0; i < cells->n; i++)
        shares[i] = (tn_rival_share){fmin(likely(verdicts[i]), verdicts[i].most), verdicts[i].most};
    return shares;
}
