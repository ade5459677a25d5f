#include "model/estimators/tarn/cells.h"

#include "model/estimators/values.h"

#include <math.h>

size_t tn_cells_shared_length(tarn_text a, tarn_text b) {
    size_t length = 0;
    while (length < MIN(a.length, b.length) && a.bytes[length] == b.bytes[length])
        length++;
    return length;
}

tarn_value tn_cells_upper(const tn_cells *column, uint32_t cell) {
    if (column->type == TARN_TEXT)
        return (tarn_value){.text = column->uppers.texts[cell]};
    if (column->type == TARN_REAL)
        return (tarn_value){.number = column->uppers.reals[cell]};
    int64_t integer = column->uppers.integers[cell];
    return (tarn_value){.integer = integer, .number = (double)integer};
}

/* Of the value with the cell's upper bound. */
static int compare(const tn_cells *column, const tarn_value *value, uint32_t cell) {
    tarn_value upper = tn_cells_upper(column, cell);
    if (column->type == TARN_INTEGER)
        return (value->integer > upper.integer) - (value->integer < upper.integer);
    if (column->type == TARN_REAL)
        return (value->number > upper.number) - !(value->number >= upper.number);
    return tn_public_compare_texts(value->text, upper.text);
}

uint32_t tn_cells_find(const tn_cells *column, const tarn_value *value) {
    uint32_t low = 0, high = column->n_cells;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (compare(column, value, middle) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_below_all(const tn_cells *column, const tarn_value *value) {
    return column->type != TARN_TEXT && value->number < column->lowest;
}

double tn_cells_rows_equal(const tn_cells *column, const tarn_value *value) {
    uint32_t cell = tn_cells_find(column, value);
    if (cell == column->n_cells || is_below_all(column, value) ||
        (column->distinct[cell] == 1 && compare(column, value, cell) != 0))
        return 0;
    return column->rows[cell] / column->distinct[cell];
}

/* Reads a text's first bytes from `start` as a fraction, whose digits are printable ASCII. */
static double text_as_number(tarn_text text, size_t start) {
    enum { DIGITS = 6, BASE = '~' - ' ' + 1 };
    double number = 0;
    for (size_t i = MIN(text.length, start + DIGITS); i > start; i--)
        number = (number + CLAMP((unsigned char)text.bytes[i - 1], ' ', '~') - ' ') / BASE;
    return number;
}

/* From 0 to 1, for a value that lies within the cell. Not finite if that cannot be told. */
static double position_in(const tn_cells *column, uint32_t cell, const tarn_value *value) {
    tarn_value upper = tn_cells_upper(column, cell);
    if (column->type != TARN_TEXT) {
        double lower =
            cell > 0 ? tn_cells_upper(column, cell - 1).number + (column->type == TARN_INTEGER)
                     : column->lowest;
        return (value->number - lower) / (upper.number - lower);
    }
    if (cell == 0)
        return NAN;
    tarn_text before = column->uppers.texts[cell - 1];
    size_t shared = tn_cells_shared_length(before, upper.text);
    double lower = text_as_number(before, shared);
    return (text_as_number(value->text, shared) - lower) /
           (text_as_number(upper.text, shared) - lower);
}

double tn_cells_share_below(const tn_cells *column, uint32_t cell, const tarn_value *value,
                            bool or_equal) {
    int order = compare(column, value, cell);
    double one_value = 1 / column->distinct[cell];
    if (order >= 0)
        return order > 0 || or_equal ? 1 : 1 - one_value;
    if (one_value == 1)
        return 0;
    if (cell > 0 ? compare(column, value, cell - 1) <= 0 : is_below_all(column, value))
        return 0;
    double position = position_in(column, cell, value);
    position = isfinite(position) ? CLAMP(position, 0, 1) : 0.5;
    /* The upper bound is one of the cell's values, and this is taken to be another. */
    return position * (1 - 2 * one_value) + (or_equal ? one_value : 0);
}
