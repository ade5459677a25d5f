/* bench/report/figure.h: one picture, drawn by a script in plots/ from a table of data.
 * Users' text goes only into the data, never into a script, where gnuplot would run backticks. */
#pragma once
#include "base/table.h"

/* The characters of one label, and of all that fit side by side along an axis. */
enum { TN_FIGURE_MAX_LABEL_CHARACTERS = 44, TN_FIGURE_AXIS_CHARACTERS = 70 };

typedef enum {
    TN_PLOT_BARS,
    TN_PLOT_HEAT,
    TN_PLOT_LATENCY,
    TN_PLOT_LOCALITY,
    TN_PLOT_PLAN,
    TN_PLOT_PRICES,
    TN_PLOT_Q_ERROR,
    TN_PLOT_SWEEP,
    TN_PLOT_TIMELINE,
} tn_plot;

typedef struct {
    const char *name; /* of its files: letters, digits and dashes */
    tn_plot plot;
    int width, height; /* pixels */
    tn_text_table data;
    TN_LIST(const char *) assignments; /* to the variables of the script */
} tn_figure;

/* The titles end with NULL. */
tn_figure tn_figure_new(tn_arena *arena, const char *name, tn_plot plot, const char *const *titles);
void tn_figure_set(tn_figure *figure, const char *name, double number);
/* Only for Tarn's own words. */
void tn_figure_set_text(tn_figure *figure, const char *name, const char *text);

/* These add the next cell of the data. A long label is shortened. */
void tn_figure_add_label(tn_figure *figure, const char *label);
void tn_figure_add_number(tn_figure *figure, double number);

/* Sets the variable `rows`, and a height that suits that many. */
void tn_figure_set_rows(tn_figure *figure, size_t n_rows);
