/* A sampled row is one row whose cells are known, and stands for others whose cells are only
 * likely to be the same. The filters apply to the first as they are. For the others they are
 * blurred, the more the fewer sampled rows pass, towards columns that are independent, and scaled
 * so that each column alone gives its exact count. Rows that were certain to be sampled, as those
 * with the heaviest keys are, stand for no others and so are never blurred. */
#include "model/estimators/tarn/filters.h"

#include "base/list.h"
#include "model/estimators/tarn/floats.h"
#include "model/estimators/tarn/shares.h"
#include "vector/simd.h"

/* Independence counts as much as this many sampled rows that pass, and fades faster from ample
 * ones. */
static const double PRIOR_ROWS = 0.5, AMPLE_ROWS = 10;

typedef struct {
    double rows;  /* that pass, by the cells */
    float *share; /* by sampled row */
} filtered_column;

static double exact_rows(const tn_cells *column, const tn_cell_shares *shares) {
    double rows = 0;
    for (uint32_t cell = 0; cell <= column->n_cells; cell++)
        rows += (double)shares->of[cell] * column->rows[cell];
    return rows;
}

static filtered_column filter_column(const tn_share_finder *finder, const tarn_relation *relation,
                                     uint32_t position) {
    const tn_cells *column = tn_shares_column(finder, position);
    tn_cell_shares shares =
        tn_shares_by_cell(finder, position, relation->filters, relation->n_filters);
    float *by_row = TN_NEW_ARRAY(finder->arena, float, finder->n_sampled);
    for (uint32_t row = 0; row < finder->n_sampled; row++)
        by_row[row] = shares.of[column->sampled[row]];
    return (filtered_column){exact_rows(column, &shares), by_row};
}

/* An IS NOT NULL that a join implies is no part of an OR. */
static double implied_share(const tn_share_finder *finder, const tarn_relation *relation,
                            double table_rows) {
    double share = 1;
    for (const tarn_filter *filter = relation->filters;
         filter < relation->filters + relation->n_filters; filter++) {
        if (!filter->is_implied || filter->n_columns != 1 || filter->kind == TARN_FILTER_NOT)
            continue;
        tn_cell_shares alone = tn_shares_by_cell(finder, filter->columns[0], filter, 1);
        share *= exact_rows(tn_shares_column(finder, filter->columns[0]), &alone) / table_rows;
    }
    return share;
}

typedef TN_LIST(filtered_column) filtered_column_list;

/* Returns the columns that have filters of their own, and applies the other filters to `own`. */
static filtered_column_list sort_out(const tn_share_finder *finder, const tarn_relation *relation,
                                     float *own) {
    filtered_column_list columns = {0};
    bool *is_listed = TN_NEW_ARRAY(finder->arena, bool, finder->table->n_columns);
    for (const tarn_filter *filter = relation->filters;
         filter < relation->filters + relation->n_filters; filter++) {
        if (filter->n_columns != 1) {
            const float *shares = tn_shares_by_row(finder, filter);
            for (uint32_t row = 0; row < finder->n_sampled; row++)
                own[row] *= shares[row];
        } else if (!is_listed[filter->columns[0]]) {
            is_listed[filter->columns[0]] = true;
            TN_PUSH(finder->arena, &columns, filter_column(finder, relation, filter->columns[0]));
        }
    }
    return columns;
}

/* Few passing rows are weak evidence, unless independence promised many: then their absence says
 * that the filters exclude each other. */
static double blurring_for(const tn_table_synopsis *table, filtered_column_list columns,
                           double n_passing) {
    double n_promised = table->n_sampled;
    for (size_t i = 0; i < columns.n; i++)
        n_promised *= columns.items[i].rows / table->rows;
    double evidence = n_passing + n_promised;
    return PRIOR_ROWS / (2 * PRIOR_ROWS + evidence + evidence * evidence / AMPLE_ROWS);
}

/* Static, since clang does not export a function that has clones. */
TN_SIMD static tn_filtered_sample apply_all(const tn_unpacker *unpacker,
                                            const tarn_estimator_context *context,
                                            const tarn_relation *relation) {
    const tn_table_synopsis *table = &unpacker->synopsis->tables[relation->table->index];
    tn_arena *arena = unpacker->arena;
    uint32_t n = table->n_sampled;
    tn_share_finder finder = {arena, context, unpacker, relation->table, n};
    const float *stood_for = tn_unpack_stood_for(unpacker, relation->table);
    float *own = TN_NEW_ARRAY(arena, float, n);
    if (relation->n_filters == 0) {
        for (uint32_t row = 0; row < n; row++)
            own[row] = 1 + stood_for[row];
        return (tn_filtered_sample){own, table->rows, .implied_share = 1, .is_whole = true};
    }
    g_autofree float *others = g_new(float, n);
    for (uint32_t row = 0; row < n; row++)
        own[row] = 1;
    filtered_column_list columns = sort_out(&finder, relation, own);
    float unseen = (float)(PRIOR_ROWS / (n + PRIOR_ROWS));
    for (uint32_t row = 0; row < n; row++)
        others[row] = MAX(own[row], unseen) * stood_for[row];
    for (size_t i = 0; i < columns.n; i++)
        tn_floats_multiply(own, columns.items[i].share, n);

    double blurring = blurring_for(table, columns, tn_floats_sum(own, n)), scale = 1;
    for (const filtered_column *at = columns.items; at && at < columns.items + columns.n; at++) {
        double rows_of_others = MAX(0, at->rows - tn_floats_sum(at->share, n));
        float kept = (float)(1 - blurring), added = (float)(blurring * at->rows / table->rows);
        for (uint32_t row = 0; row < n; row++)
            at->share[row] = kept * at->share[row] + added;
        double found = tn_floats_dot(at->share, stood_for, n);
        scale *= found > 0 ? rows_of_others / found : 1;
        tn_floats_multiply(others, at->share, n);
    }
    for (uint32_t row = 0; row < n; row++)
        own[row] += (float)scale * others[row];
    return (tn_filtered_sample){own, tn_floats_sum(own, n),
                                .implied_share = implied_share(&finder, relation, table->rows)};
}

tn_filtered_sample tn_filters_apply(const tn_unpacker *unpacker,
                                    const tarn_estimator_context *context,
                                    const tarn_relation *relation) {
    return apply_all(unpacker, context, relation);
}
