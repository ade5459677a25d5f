/* engine/operators/sort_buffer.h: rows kept as whole columns, so that a row is only a number. */
#pragma once
#include "engine/operators/pool.h"

typedef struct {
    tn_vector *columns; /* each gets null flags when it first meets any */
    size_t n_columns, n_rows, capacity;
    tn_pool text;
} tn_sort_buffer;

/* An empty buffer with the types of these columns. */
tn_sort_buffer tn_sort_buffer_new(tn_account *account, const tn_vector *columns, size_t n_columns);
/* Also accepts a zeroed buffer, and leaves one. */
void tn_sort_buffer_clear(tn_sort_buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_sort_buffer, tn_sort_buffer_clear)

/* Makes room for that many rows in all. */
bool tn_sort_buffer_reserve(tn_sort_buffer *buffer, size_t capacity, GError **error);
/* Copies the given rows of the columns, or the first n_rows if `rows` is NULL, and their text. */
bool tn_sort_buffer_append(tn_sort_buffer *buffer, const tn_vector *columns, const tn_row *rows,
                           size_t n_rows, GError **error);

/* Moves one column of all the parts, some perhaps empty, to the end of one another in `whole`.
 * The parts keep the text. Different columns may be moved at the same time. */
bool tn_sort_buffer_concatenate(tn_sort_buffer *whole, tn_sort_buffer *parts, size_t n_parts,
                                size_t column, GError **error);

/* The vector from that row on. */
tn_vector tn_sort_buffer_slice(tn_vector vector, size_t first_row);
