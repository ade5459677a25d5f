/* bench/report/figure_files.h: a figure on disk: its data and script, and what gnuplot draws. */
#pragma once
#include "base/error.h"
#include "bench/report/figure.h"

/* Writes NAME.tsv and NAME.gp into the folder. */
bool tn_figure_save(const tn_figure *figure, const char *folder, GError **error);
/* Runs gnuplot on the saved script for both NAME.svg and NAME.pdf, or for neither. The caller frees
 * the <svg> element. */
char *tn_figure_draw(const tn_figure *figure, const char *folder, GError **error);

#define TN_FIGURES_FOLDER "figures"

/* The files of the figures saved beside a report, from the report's folder, but no copy that a user
 * made under another name. The caller frees them. */
GPtrArray *tn_figures_list(const char *report_folder, GError **error);
