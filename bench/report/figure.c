#include "bench/report/figure.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

/* Pixels. */
enum { DEFAULT_WIDTH = 880, DEFAULT_HEIGHT = 360, FRAME_HEIGHT = 100, ROW_HEIGHT = 30 };

tn_figure tn_figure_new(tn_arena *arena, const char *name, tn_plot plot,
                        const char *const *titles) {
    tn_figure figure = {.name = name,
                        .plot = plot,
                        .width = DEFAULT_WIDTH,
                        .height = DEFAULT_HEIGHT,
                        .data = {.arena = arena}};
    for (; *titles; titles++)
        tn_table_add_column(&figure.data, *titles, false);
    return figure;
}

static tn_short_text plottable_number(double number) {
    return isfinite(number) ? tn_units_exact(number) : (tn_short_text){"NaN"};
}

void tn_figure_set(tn_figure *figure, const char *name, double number) {
    tn_arena *arena = figure->data.arena;
    TN_PUSH(arena, &figure->assignments,
            tn_arena_printf(arena, "%s = %s", name, plottable_number(number).text));
}

void tn_figure_set_rows(tn_figure *figure, size_t n_rows) {
    tn_figure_set(figure, "rows", (double)n_rows);
    figure->height = FRAME_HEIGHT + (int)n_rows * ROW_HEIGHT;
}

void tn_figure_set_text(tn_figure *figure, const char *name, const char *text) {
    g_assert(!strpbrk(text, "`'\n"));
    tn_arena *arena = figure->data.arena;
    TN_PUSH(arena, &figure->assignments, tn_arena_printf(arena, "%s = '%s'", name, text));
}

/* gnuplot's data has no escape for a quote, reads a backslash as an escape, and copies "&#" and
 * "]]>" into SVG as they are. Look-alikes stand in for them. */
static gunichar plottable(const char *at) {
    gunichar character = g_utf8_get_char(at);
    if (character == '"')
        return U'″';
    if (character == '\\')
        return U'∖';
    if (g_str_has_prefix(at, "&#"))
        return U'＆';
    if (g_str_has_prefix(at, "]]>"))
        return U'］';
    return g_unichar_isprint(character) ? character : ' ';
}

void tn_figure_add_label(tn_figure *figure, const char *label) {
    g_autofree char *valid = g_utf8_make_valid(label, -1);
    g_autoptr(GString) shown = g_string_new(NULL);
    /* The middle goes, since labels often differ only at one end. */
    long n_dropped = g_utf8_strlen(valid, -1) - TN_FIGURE_MAX_LABEL_CHARACTERS, position = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at), position++) {
        long past_middle = position - TN_FIGURE_MAX_LABEL_CHARACTERS / 2;
        if (past_middle < 0 || past_middle >= n_dropped)
            g_string_append_unichar(shown, plottable(at));
        else if (past_middle == 0)
            g_string_append(shown, "…");
    }
    tn_table_add_cell(&figure->data, "\"%s\"", shown->str);
}

void tn_figure_add_number(tn_figure *figure, double number) {
    tn_table_add_text(&figure->data, plottable_number(number).text);
}
