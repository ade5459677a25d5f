/* model/estimators/tarn/distinct.c: the values of a column that filters and joins leave. The sample
 * tells which cells they lie in, and within a cell rows are taken to survive independently. */
#include "model/estimators/tarn/floats.h"
#include "model/estimators/tarn/joins.h"

#include <math.h>

/* Below this, too many of the rows lie in cells that the sample has missed. */
static const double LEAST_COVERAGE = 0.5;

double tn_joins_distinct(tn_open_block *open, uint32_t relation, uint32_t column) {
    const tarn_table *table = open->block->relations[relation].table;
    const float *taking_part = tn_joins_taking_part(open, relation);
    if (taking_part && column == TARN_NO_COLUMN)
        return tn_floats_sum(taking_part, open->synopsis->tables[table->index].n_sampled);
    if (!taking_part || table->columns[column].type == TARN_UNREADABLE)
        return NAN;
    const tn_cells *cells = tn_unpack_cells(&open->unpacker, table, column);
    const float *stood_for = tn_unpack_stood_for(&open->unpacker, table);
    double rows[TN_MAX_CELLS + 1] = {0}, weights[TN_MAX_CELLS + 1] = {0};
    double guessed[TN_MAX_CELLS + 1] = {0}; /* the most that one sampled row vouches for */
    for (uint32_t row = 0; row < open->synopsis->tables[table->index].n_sampled; row++) {
        tn_cell cell = cells->sampled[row];
        rows[cell] += taking_part[row];
        weights[cell] += 1 + stood_for[row];
        guessed[cell] =
            MAX(guessed[cell], taking_part[row] * stood_for[row] / (1 + stood_for[row]));
    }
    /* Good and Turing: cells that one sampled row found hold as many rows as those that
     * none did. */
    double distinct = 0, all_rows = 0, seen_once = 0;
    for (uint32_t cell = 0; cell < cells->n_cells; cell++) {
        if (rows[cell] == 0)
            continue;
        double share = MIN(1, rows[cell] / weights[cell]), values = cells->distinct[cell];
        distinct += values * (1 - pow(1 - share, cells->rows[cell] / values));
        all_rows += rows[cell];
        seen_once += 2 * guessed[cell] > rows[cell] ? rows[cell] : 0;
    }
    double coverage = 1 - seen_once / all_rows, most = 0;
    for (uint32_t cell = 0; cell < cells->n_cells; cell++)
        most += cells->distinct[cell];
    return coverage >= LEAST_COVERAGE ? MIN(most, distinct / coverage) : NAN;
}
