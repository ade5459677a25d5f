/* model/estimators/tarn/cut.c: cuts each column's values into cells of about equal mass. A value's
 * mass counts its rows, their importance, so that the rows which joins multiply are told
 * apart finely, and the value itself, so that long tails are too. */
#include "model/estimators/tarn/build.h"
#include "model/estimators/tarn/cells.h"

/* Up to this many values a column is taken to hold categories, which queries test for equality. */
static const double MOST_CATEGORIES = 1000, ROWS_A_CATEGORY = 10;
/* What any other column gets, beside such a one. Its ranges interpolate well. */
static const double LEAST_CLAIM = 0.15;

/* Text is measured at a few evenly spaced values. */
static double bytes_an_upper(const tn_held_column *column, uint32_t n_cells) {
    enum { MEASURED = 16 };
    uint32_t n = column->n_distinct;
    if (column->described->type == TARN_REAL)
        return sizeof(double);
    if (column->described->type == TARN_INTEGER)
        return tn_packed_bytes(
            ((double)column->values.integers[n - 1] - (double)column->values.integers[0]) /
            (double)column->unit / n_cells);
    size_t lengths = 0;
    for (uint64_t i = 0; i < MEASURED; i++) {
        uint64_t rank = i * n / MEASURED, step = n / n_cells;
        tarn_text text = column->values.texts[rank];
        lengths +=
            text.length -
            (rank < step ? 0 : tn_cells_shared_length(text, column->values.texts[rank - step]));
    }
    return 2 + (double)lengths / MEASURED;
}

static double bytes_of(const tn_held_column *column, uint32_t n_cells) {
    if (n_cells == 0)
        return 0;
    return n_cells * (bytes_an_upper(column, n_cells) +
                      tn_packed_bytes((double)column->n_distinct / n_cells) +
                      tn_packed_bytes(column->table->kept->rows / n_cells));
}

static double claim_of(const tn_held_column *column) {
    double categories = MIN(MOST_CATEGORIES, column->table->n_rows / ROWS_A_CATEGORY);
    double claim = CLAMP(categories / column->n_distinct, LEAST_CLAIM, 1);
    return (column->key ? LEAST_CLAIM : claim) * sqrt(tn_held_referrers(column->table));
}

static uint32_t cells_at(const tn_held_column *column, double level) {
    uint32_t most = MIN(column->n_distinct, TN_MAX_CELLS);
    if (most == 0)
        return 0;
    return (uint32_t)CLAMP(most * level * claim_of(column) / bytes_of(column, most), 1, most);
}

static double bytes_at(const tn_build *build, double level) {
    double bytes = 0;
    for (size_t i = 0; i < build->columns.n; i++)
        bytes += bytes_of(build->columns.items[i], cells_at(build->columns.items[i], level));
    return bytes;
}

static double *masses_of(const tn_held_column *column) {
    const tn_held_table *table = column->table;
    double *masses = g_new0(double, column->n_distinct + 1), importance = 0;
    for (uint32_t row = 0; row < table->n_rows; row++) {
        masses[column->ranks[row]] += table->importance[row];
        importance += column->ranks[row] < column->n_distinct ? table->importance[row] : 0;
    }
    double n_rows = table->n_rows - column->counts[column->n_distinct];
    for (uint32_t rank = 0; rank < column->n_distinct; rank++)
        masses[rank] =
            masses[rank] / importance + column->counts[rank] / n_rows + 1.0 / column->n_distinct;
    return masses;
}

/* Writes the rank at which each cell ends, if no cell of several values may exceed `limit`. Stops
 * after one cell too many. */
static uint32_t cut_at(const double *masses, uint32_t n, double limit, uint32_t most_cells,
                       uint32_t *ends) {
    uint32_t n_cells = 0;
    for (uint32_t rank = 0; rank < n && n_cells <= most_cells;) {
        double mass = masses[rank++];
        while (rank < n && mass + masses[rank] <= limit)
            mass += masses[rank++];
        ends[n_cells++] = rank;
    }
    return n_cells;
}

static uint32_t choose_ends(const tn_held_column *column, uint32_t most_cells, uint32_t *ends) {
    enum { TOTAL_MASS = 3, HALVINGS = 10 };
    g_autofree double *masses = masses_of(column);
    /* Any two neighbouring cells exceed the limit together, which bounds it. */
    double low = 0, high = most_cells < column->n_distinct ? 2.01 * TOTAL_MASS / most_cells : 0;
    for (int i = 0; i < HALVINGS && high > 0; i++) {
        double middle = (low + high) / 2;
        bool fits = cut_at(masses, column->n_distinct, middle, most_cells, ends) <= most_cells;
        *(fits ? &high : &low) = middle;
    }
    return cut_at(masses, column->n_distinct, high, most_cells, ends);
}

static void pack_texts(GByteArray *packed, const tn_held_column *column, const uint32_t *ends) {
    tarn_text before = {"", 0};
    for (uint32_t cell = 0; cell < column->kept->n_cells; cell++) {
        tarn_text text = column->values.texts[ends[cell] - 1];
        size_t shared = tn_cells_shared_length(before, text);
        tn_pack_number(packed, shared);
        tn_pack_number(packed, text.length - shared);
        g_byte_array_append(packed, (const uint8_t *)text.bytes + shared,
                            (guint)(text.length - shared));
        before = text;
    }
}

/* Of a real, only the bits are subtracted. */
static void pack_numbers(GByteArray *packed, const tn_held_column *column, const uint32_t *ends) {
    uint64_t before = column->n_distinct > 0 ? (uint64_t)column->values.integers[0] : 0;
    tn_pack_number(packed, before);
    tn_pack_number(packed, column->unit);
    for (uint32_t cell = 0; cell < column->kept->n_cells; cell++) {
        uint64_t bits = (uint64_t)column->values.integers[ends[cell] - 1];
        tn_pack_number(packed, (bits - before) / column->unit);
        before = bits;
    }
}

static void cut_column(tn_build *build, tn_held_column *column, uint32_t most_cells) {
    GByteArray *packed = build->synopsis->packed;
    uint32_t ends[TN_MAX_CELLS + 1], n_cells = choose_ends(column, most_cells, ends);
    g_assert(n_cells <= most_cells);
    column->kept->n_cells = (uint8_t)n_cells;
    column->kept->cells = packed->len;
    (column->described->type == TARN_TEXT ? pack_texts : pack_numbers)(packed, column, ends);
    column->cells = TN_NEW_ARRAY(build->scratch, tn_cell, column->n_distinct + 1);
    ends[n_cells] = column->n_distinct + 1;
    double scale = column->table->scale;
    for (uint32_t cell = 0, rank = 0; cell <= n_cells; cell++) {
        double rows = 0, distinct = 0, seen_once = 0;
        for (; rank < ends[cell]; rank++) {
            column->cells[rank] = (tn_cell)cell;
            rows += column->counts[rank];
            distinct++;
            seen_once += column->counts[rank] == 1;
        }
        /* Haas and Stokes' Duj1, as in PostgreSQL's ANALYZE; exact if all rows are held. */
        if (distinct > 1)
            distinct *= rows / (rows - seen_once + seen_once / scale);
        tn_pack_number(packed, (uint64_t)round(distinct));
        tn_pack_number(packed, (uint64_t)round(rows * scale));
    }
}

void tn_build_cut_cells(tn_build *build, double budget_bytes) {
    double level = tn_build_level(build, bytes_at, budget_bytes);
    for (size_t i = 0; i < build->columns.n; i++)
        cut_column(build, build->columns.items[i], cells_at(build->columns.items[i], level));
}
