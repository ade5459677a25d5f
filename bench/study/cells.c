#include "bench/study/cells.h"

#include <math.h>

void tn_cells_add_columns(tn_text_table *table, bool are_numbers, const char *const *titles) {
    for (; *titles; titles++)
        tn_table_add_column(table, *titles, are_numbers);
}

void tn_cell_shortened(tn_text_table *table, const char *text, long max_characters) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    bool is_long = g_utf8_strlen(valid, -1) > max_characters;
    if (is_long)
        *g_utf8_offset_to_pointer(valid, max_characters) = '\0';
    tn_table_add_cell(table, "%s%s", valid, is_long ? "…" : "");
}

void tn_cell_exact(tn_text_table *table, double value) {
    tn_table_add_text(table, isfinite(value) ? tn_units_exact(value).text : NULL);
}

/* The margin is a share of `whole`. */
static void add_with_margin(tn_text_table *table, const char *mean, tn_mean interval,
                            double whole) {
    double margin = interval.margin / whole;
    if (!isfinite(interval.mean / whole))
        tn_table_add_text(table, isfinite(interval.mean) && whole == 0 ? mean : NULL);
    else if (isfinite(margin))
        tn_table_add_cell(table, "%s ±%.1f%%", mean, 100 * margin);
    else
        tn_table_add_text(table, mean);
}

void tn_cell_time(tn_text_table *table, tn_mean time) {
    add_with_margin(table, tn_units_format(time.mean, TN_UNIT_SECONDS).text, time, time.mean);
}

void tn_cell_sample_time(tn_text_table *table, tn_sample sample, tn_metric metric) {
    if (tn_sample_count_unfinished(sample) > 0)
        tn_table_add_text(table, "unfinished");
    else
        tn_cell_time(table, tn_sample_mean(sample, metric));
}

void tn_cell_change(tn_text_table *table, tn_sample sample, tn_sample baseline, tn_metric metric) {
    double whole = tn_sample_mean(baseline, metric).mean;
    if (sample.records == baseline.records || sample.n == 0 || !(whole > 0) ||
        tn_sample_count_unfinished(sample) + tn_sample_count_unfinished(baseline) > 0) {
        tn_table_add_text(table, NULL);
        return;
    }
    tn_mean change = tn_sample_difference(sample, baseline, metric);
    /* Adding zero turns a negative zero positive. */
    double percent = round(1000 * change.mean / whole) / 10 + 0.0;
    add_with_margin(table, tn_arena_printf(table->arena, "%+.1f%%", percent), change, whole);
}

void tn_cell_rounded(tn_text_table *table, double value, int decimals, const char *unit) {
    if (isfinite(value))
        tn_table_add_cell(table, "%.*f%s", decimals, value, unit);
    else
        tn_table_add_text(table, NULL);
}

tn_short_text tn_factor_text(double factor) {
    tn_short_text shown;
    g_snprintf(shown.text, sizeof shown.text,
               factor < 100   ? "%.2f"
               : factor < 1e6 ? "%.0f"
                              : "%.2g",
               factor);
    return shown;
}

void tn_cell_factor(tn_text_table *table, double factor) {
    tn_table_add_text(table, isnan(factor) ? NULL : tn_factor_text(factor).text);
}
