/* bench/study/cells.h: the next cell of a table of results. A number that is not known is empty. */
#pragma once
#include "base/table.h"
#include "bench/study/summary.h"

/* The titles end with NULL. */
void tn_cells_add_columns(tn_text_table *table, bool are_numbers, const char *const *titles);

void tn_cell_shortened(tn_text_table *table, const char *text, long max_characters);
void tn_cell_exact(tn_text_table *table, double value);
void tn_cell_rounded(tn_text_table *table, double value, int decimals, const char *unit);
/* "1.5 s ±2.0%" */
void tn_cell_time(tn_text_table *table, tn_mean time);
/* The same, or "unfinished" if a query was, since the time would then flatter. */
void tn_cell_sample_time(tn_text_table *table, tn_sample sample, tn_metric metric);
/* "-12.0% ±1.1%", of the baseline's mean. Empty if either left a query unfinished. */
void tn_cell_change(tn_text_table *table, tn_sample sample, tn_sample baseline, tn_metric metric);

/* A q-error or P-error, with the digits that matter. */
tn_short_text tn_factor_text(double factor);
void tn_cell_factor(tn_text_table *table, double factor);
