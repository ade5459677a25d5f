/* base/table.h: a table of text, printed in aligned columns, as CSV or as HTML. */
#pragma once
#include "base/list.h"

#include <stdbool.h>

typedef struct {
    const char *title;
    bool is_number; /* aligned right, and never taken for a formula */
} tn_table_column;

/* Set the arena, then add all columns, then the cells row by row. Both copy their text. */
typedef struct {
    tn_arena *arena;
    TN_LIST(tn_table_column) columns;
    TN_LIST(const char *) cells;
} tn_text_table;

void tn_table_add_column(tn_text_table *table, const char *title, bool is_number);
/* NULL makes an empty cell. */
void tn_table_add_text(tn_text_table *table, const char *text);
void tn_table_add_cell(tn_text_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Control characters are shown as escapes, so that a cell cannot drive the terminal. */
void tn_table_append_aligned(const tn_text_table *table, GString *out);
/* Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void tn_table_append_csv(const tn_text_table *table, GString *out);
void tn_table_append_html(const tn_text_table *table, GString *out);

/* One CSV field, quoted if it must be or if it is empty, which tells it from NULL. */
void tn_table_append_csv_field(GString *out, const char *bytes, size_t length);
