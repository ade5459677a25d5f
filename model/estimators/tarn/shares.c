#include "model/estimators/tarn/shares.h"

#include "model/estimators/values.h"

#include <string.h>

/* The share that an opaque filter is taken to keep, with the weight of one observed value. */
static const double OPAQUE_PRIOR = 0.1;
static const double ROUNDING = 1e-12;

static bool is_opaque(const tarn_filter *filter) {
    for (size_t i = 0; i < filter->n_operands; i++) {
        if (is_opaque(&filter->operands[i]))
            return true;
    }
    return filter->kind == TARN_FILTER_LIKE || filter->kind == TARN_FILTER_OTHER;
}

static double share_of(const tn_cells *column, uint32_t cell, const tarn_filter *filter);

/* Bounds on the column narrow one interval; they are not independent. */
static double share_of_all(const tn_cells *column, uint32_t cell, const tarn_filter *filters,
                           size_t n_filters, uint32_t position) {
    double from = 0, to = 1, others = 1;
    for (const tarn_filter *filter = filters; filter < filters + n_filters; filter++) {
        if (!tn_public_filter_reads_only(filter, position) || is_opaque(filter))
            continue;
        double share = share_of(column, cell, filter);
        if (filter->kind == TARN_FILTER_LT || filter->kind == TARN_FILTER_LE)
            to = MIN(to, share);
        else if (filter->kind == TARN_FILTER_GT || filter->kind == TARN_FILTER_GE)
            from = MAX(from, 1 - share);
        else
            others *= share;
    }
    /* Constants mostly come from the data, so even a narrow interval is taken to hold a value. */
    return to - from > ROUNDING ? MAX(to - from, 1 / column->distinct[cell]) * others : 0;
}

static double share_among(const tn_cells *column, uint32_t cell, const tarn_filter *filter) {
    double share = 0;
    for (const tarn_value *value = filter->values; value < filter->values + filter->n_values;
         value++)
        share += tn_cells_share_below(column, cell, value, true) -
                 tn_cells_share_below(column, cell, value, false);
    return MIN(1, share);
}

/* For a cell of several values, and a filter that is not opaque. */
static double share_of(const tn_cells *column, uint32_t cell, const tarn_filter *filter) {
    double sum = 0;
    switch (filter->kind) {
    case TARN_FILTER_EQ:
    case TARN_FILTER_IN:
        return share_among(column, cell, filter);
    case TARN_FILTER_NE:
        return 1 - share_among(column, cell, filter);
    case TARN_FILTER_LT:
    case TARN_FILTER_LE:
        return tn_cells_share_below(column, cell, filter->values, filter->kind == TARN_FILTER_LE);
    case TARN_FILTER_GT:
    case TARN_FILTER_GE:
        return 1 -
               tn_cells_share_below(column, cell, filter->values, filter->kind == TARN_FILTER_GT);
    case TARN_FILTER_AND:
        return share_of_all(column, cell, filter->operands, filter->n_operands, filter->columns[0]);
    case TARN_FILTER_OR:
        for (size_t i = 0; i < filter->n_operands; i++)
            sum += share_of(column, cell, &filter->operands[i]);
        return MIN(1, sum);
    case TARN_FILTER_NOT:
        return 1 - share_of(column, cell, filter->operands);
    default:
        return 0;
    }
}

static bool has_several_values(const tn_cells *column, uint32_t cell) {
    return cell < column->n_cells && column->distinct[cell] > 1;
}

/* The filter decides cells of one value exactly. If it is opaque, the upper bounds of the other
 * cells serve as a sample of their values. */
static void apply_to_uppers(const tn_share_finder *finder, const tarn_filter *filter,
                            tn_cell_shares *shares) {
    const tn_cells *column = tn_shares_column(finder, filter->columns[0]);
    uint8_t keep[TN_MAX_CELLS + 1], nulls[TN_MAX_CELLS + 1] = {0};
    memset(keep, 1, sizeof keep);
    nulls[column->n_cells] = 1;
    tarn_vector *vectors = TN_NEW_ARRAY(finder->arena, tarn_vector, finder->table->n_columns);
    vectors[filter->columns[0]] = column->uppers;
    vectors[filter->columns[0]].nulls = nulls;
    finder->context->evaluate(filter, &(tarn_batch){column->n_cells + 1, vectors}, keep);

    bool samples = is_opaque(filter);
    double n_observed = 0;
    for (uint32_t cell = 0; samples && cell < column->n_cells; cell++)
        n_observed += has_several_values(column, cell);
    for (uint32_t cell = 0; cell <= column->n_cells; cell++) {
        if (!has_several_values(column, cell))
            shares->of[cell] *= (float)keep[cell];
        else if (samples)
            shares->of[cell] *=
                (float)((keep[cell] * n_observed + OPAQUE_PRIOR) / (n_observed + 1));
    }
}

tn_cell_shares tn_shares_by_cell(const tn_share_finder *finder, uint32_t position,
                                 const tarn_filter *filters, size_t n_filters) {
    const tn_cells *column = tn_shares_column(finder, position);
    tn_cell_shares shares = {0};
    for (uint32_t cell = 0; cell <= column->n_cells; cell++)
        shares.of[cell] = has_several_values(column, cell)
                              ? (float)share_of_all(column, cell, filters, n_filters, position)
                              : 1;
    for (size_t i = 0; i < n_filters; i++) {
        if (tn_public_filter_reads_only(&filters[i], position))
            apply_to_uppers(finder, &filters[i], &shares);
    }
    return shares;
}

/* The sample's column, with each value raised to its cell's upper bound. */
static tarn_vector decode(const tn_share_finder *finder, const tn_cells *column) {
    uint32_t n = finder->n_sampled;
    size_t width = column->type == TARN_TEXT ? sizeof(tarn_text) : sizeof(int64_t);
    char *values = tn_arena_alloc(finder->arena, n, width);
    uint8_t *nulls = TN_NEW_ARRAY(finder->arena, uint8_t, n);
    for (uint32_t row = 0; row < n; row++) {
        memcpy(values + row * width,
               (const char *)column->uppers.integers + column->sampled[row] * width, width);
        nulls[row] = column->sampled[row] == column->n_cells;
    }
    return (tarn_vector){.integers = (const int64_t *)values, .nulls = nulls};
}

static void evaluate_on_rows(const tn_share_finder *finder, const tarn_filter *filter,
                             float *shares) {
    tarn_vector *vectors = TN_NEW_ARRAY(finder->arena, tarn_vector, finder->table->n_columns);
    for (size_t i = 0; i < filter->n_columns; i++)
        vectors[filter->columns[i]] = decode(finder, tn_shares_column(finder, filter->columns[i]));
    uint8_t *keep = TN_NEW_ARRAY(finder->arena, uint8_t, finder->n_sampled);
    memset(keep, 1, finder->n_sampled);
    finder->context->evaluate(filter, &(tarn_batch){finder->n_sampled, vectors}, keep);
    for (uint32_t row = 0; row < finder->n_sampled; row++)
        shares[row] = keep[row];
}

float *tn_shares_by_row(const tn_share_finder *finder, const tarn_filter *filter) {
    uint32_t n = finder->n_sampled;
    float *shares = TN_NEW_ARRAY(finder->arena, float, n);
    if (filter->n_columns == 1) {
        tn_cell_shares by_cell = tn_shares_by_cell(finder, filter->columns[0], filter, 1);
        const tn_cell *cells = tn_shares_column(finder, filter->columns[0])->sampled;
        for (uint32_t row = 0; row < n; row++)
            shares[row] = by_cell.of[cells[row]];
    } else if (filter->kind == TARN_FILTER_AND || filter->kind == TARN_FILTER_OR) {
        for (size_t i = 0; i < filter->n_operands; i++) {
            const float *next = tn_shares_by_row(finder, &filter->operands[i]);
            for (uint32_t row = 0; row < n; row++) {
                float both = shares[row] * next[row];
                bool narrows = filter->kind == TARN_FILTER_AND && i > 0;
                shares[row] = narrows ? both : shares[row] + next[row] - both;
            }
        }
    } else {
        evaluate_on_rows(finder, filter, shares);
    }
    return shares;
}
