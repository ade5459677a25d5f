#include "model/estimators/rivals/cells.h"

#include <math.h>

static int compare_rows(const void *a, const void *b, void *argument) {
    const tn_rival_ranks *ranks = argument;
    return tn_public_compare(ranks->type,
                             tn_public_value(ranks->type, ranks->vector, *(const uint32_t *)a),
                             tn_public_value(ranks->type, ranks->vector, *(const uint32_t *)b));
}

/* Texts that share a code are told apart, because `bound` relies on exact counts. */
static uint32_t number_value(tn_rival_ranks *ranks, tn_rival_numbering *numbering, uint32_t row) {
    for (uint64_t code = tn_rival_value_code(ranks->type, ranks->vector, row);; code++) {
        uint32_t number = tn_rival_number(numbering, code);
        if (number == ranks->n_distinct)
            ranks->first_row[ranks->n_distinct++] = row;
        if (ranks->type != TARN_TEXT || compare_rows(&row, &ranks->first_row[number], ranks) == 0)
            return number;
    }
}

tn_rival_ranks tn_rival_rank(tn_arena *arena, tarn_type type, const tarn_vector *vector,
                             size_t n_rows) {
    g_autoptr(tn_arena) scratch = tn_arena_new();
    tn_rival_numbering numbering = {.arena = scratch};
    tn_rival_ranks ranks = {type, vector, .of_row = TN_NEW_ARRAY(arena, uint32_t, n_rows),
                            .first_row = TN_NEW_ARRAY(arena, uint32_t, n_rows)};
    for (uint32_t row = 0; row < n_rows; row++) {
        if (!tn_public_is_null(vector, row))
            ranks.of_row[row] = number_value(&ranks, &numbering, row);
    }
    g_qsort_with_data(ranks.first_row, (int)ranks.n_distinct, sizeof(uint32_t), compare_rows,
                      &ranks);
    uint32_t *rank_of_number = TN_NEW_ARRAY(scratch, uint32_t, ranks.n_distinct);
    for (uint32_t rank = 0; rank < ranks.n_distinct; rank++)
        rank_of_number[ranks.of_row[ranks.first_row[rank]]] = rank;
    ranks.rows = TN_NEW_ARRAY(arena, uint32_t, ranks.n_distinct + 1);
    for (uint32_t row = 0; row < n_rows; row++) {
        ranks.of_row[row] =
            tn_public_is_null(vector, row) ? ranks.n_distinct : rank_of_number[ranks.of_row[row]];
        ranks.rows[ranks.of_row[row]]++;
    }
    return ranks;
}

/* The values at those rows, and then NULL. */
static tarn_vector keep_ends(tn_rival *rival, const tn_rival_ranks *ranks, const uint32_t *rows,
                             uint32_t n) {
    uint8_t *nulls = TN_RIVAL_KEEP(rival, uint8_t, n + 1);
    nulls[n] = 1;
    if (ranks->type != TARN_TEXT) {
        int64_t *values = TN_RIVAL_KEEP(rival, int64_t, n + 1);
        for (uint32_t i = 0; i < n; i++)
            memcpy(&values[i], &ranks->vector->integers[rows[i]], sizeof *values);
        return (tarn_vector){.integers = values, .nulls = nulls};
    }
    tarn_text *texts = TN_RIVAL_KEEP(rival, tarn_text, n + 1);
    for (uint32_t i = 0; i < n; i++) {
        tarn_text text = ranks->vector->texts[rows[i]];
        char *bytes = TN_RIVAL_KEEP(rival, char, text.length);
        texts[i] = (tarn_text){memcpy(bytes, text.bytes, text.length), text.length};
    }
    texts[n] = (tarn_text){"", 0};
    return (tarn_vector){.texts = texts, .nulls = nulls};
}

/* A value that would fill a cell is left for one of its own. */
static tn_rival_cell fill_cell(const tn_rival_ranks *ranks, uint32_t first, double depth) {
    tn_rival_cell cell = {0};
    uint32_t rank = first;
    do {
        cell.rows += ranks->rows[rank];
        cell.most = MAX(cell.most, ranks->rows[rank]);
        rank++;
    } while (rank < ranks->n_distinct && cell.rows < depth && ranks->rows[rank] < depth);
    cell.n_distinct = rank - first;
    return cell;
}

tn_rival_cells *tn_rival_cut(tn_rival *rival, const tn_rival_ranks *ranks, uint32_t n_wanted,
                             uint16_t *cell_of_rank) {
    g_autofree tn_rival_cell *items = g_new(tn_rival_cell, n_wanted + 1);
    g_autofree uint32_t *lowest = g_new(uint32_t, n_wanted), *highest = g_new(uint32_t, n_wanted);
    double rows_left = 0;
    for (uint32_t rank = 0; rank < ranks->n_distinct; rank++)
        rows_left += ranks->rows[rank];
    uint32_t n = 0;
    for (uint32_t rank = 0; rank < ranks->n_distinct; n++) {
        uint32_t cells_left = n_wanted - n;
        bool has_room_for_each = ranks->n_distinct - rank <= cells_left;
        items[n] = fill_cell(ranks, rank, has_room_for_each ? 0 : rows_left / cells_left);
        rows_left -= items[n].rows;
        lowest[n] = ranks->first_row[rank];
        rank += items[n].n_distinct;
        highest[n] = ranks->first_row[rank - 1];
    }
    uint32_t n_nulls = ranks->rows[ranks->n_distinct];
    items[n] = (tn_rival_cell){n_nulls, 1, n_nulls};
    for (uint32_t cell = 0; cell_of_rank && cell <= n; cell++) {
        for (uint32_t i = 0; i < items[cell].n_distinct; i++)
            *cell_of_rank++ = (uint16_t)cell;
    }
    tn_rival_cells *cells = TN_RIVAL_KEEP(rival, tn_rival_cells, 1);
    *cells =
        (tn_rival_cells){ranks->type, n + 1, TN_RIVAL_KEEP(rival, tn_rival_cell, n + 1),
                         keep_ends(rival, ranks, lowest, n), keep_ends(rival, ranks, highest, n)};
    memcpy(cells->items, items, cells->n * sizeof *items);
    return cells;
}

void tn_rival_add_unseen(tn_rival_cells *cells, double column_distinct) {
    double alone = 0, in_runs = 0;
    for (const tn_rival_cell *cell = cells->items; cell && cell + 1 < cells->items + cells->n;
         cell++)
        *(cell->n_distinct == 1 ? &alone : &in_runs) += cell->n_distinct;
    for (tn_rival_cell *cell = cells->items; cell && cell < cells->items + cells->n; cell++) {
        if (cell->n_distinct > 1)
            cell->n_distinct = (uint32_t)fmin(
                UINT32_MAX, cell->n_distinct * fmax(1, (column_distinct - alone) / in_runs));
    }
}
