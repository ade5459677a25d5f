/* model/estimators/rivals/cells.h: a column cut into cells, and the share of each that passes a
 * filter. A cell is one value or a run of values, with about as many rows as any other. */
#pragma once
#include "model/estimators/rivals/rows.h"

enum { TN_RIVAL_MAX_CELLS = 4096 };

/* A column's distinct values in rising order. NULL has the rank n_distinct. */
typedef struct {
    tarn_type type;
    const tarn_vector *vector;
    uint32_t n_distinct;
    uint32_t *of_row;
    uint32_t *rows, *first_row; /* by rank */
} tn_rival_ranks;

tn_rival_ranks tn_rival_rank(tn_arena *arena, tarn_type type, const tarn_vector *vector,
                             size_t n_rows);

typedef struct {
    uint32_t rows, n_distinct;
    uint32_t most; /* rows of its commonest value */
} tn_rival_cell;

/* In rising order, and then one for NULL. */
typedef struct {
    tarn_type type;
    uint32_t n;
    tn_rival_cell *items;
    tarn_vector lowest, highest; /* by cell */
} tn_rival_cells;

/* Cuts about `n_wanted` cells, which join the synopsis. Fills in `cell_of_rank` unless it is NULL.
 */
tn_rival_cells *tn_rival_cut(tn_rival *rival, const tn_rival_ranks *ranks, uint32_t n_wanted,
                             uint16_t *cell_of_rank);

/* For cells that were cut from a sample: spreads the values that it missed over the runs. */
void tn_rival_add_unseen(tn_rival_cells *cells, double column_distinct);

/* shares.c */

/* Of a cell's rows. `most` is certain. */
typedef struct {
    double likely, most;
} tn_rival_share;

/* By cell, for all of the filters that read only that column; NULL if there are none. */
const tn_rival_share *tn_rival_shares(const tarn_estimator_context *context, tn_arena *arena,
                                      const tn_rival_cells *cells, uint32_t column,
                                      const tarn_filter *filters, size_t n_filters);
