/* bench/report/page.h: an HTML page in the making, whose figures are drawn together at the end. */
#pragma once
#include "bench/report/figure.h"
#include "model/catalog/catalog.h"

typedef struct {
    tn_figure figure;
    size_t offset; /* where it goes in the markup */
    char *svg;
    GError *fault;
} tn_page_figure;

typedef struct {
    tn_arena *arena;
    GString *html;
    TN_LIST(tn_page_figure) figures;
} tn_page;

void tn_page_put_sentences(tn_page *page, tn_name_list sentences);
/* A long table folds away. */
void tn_page_put_table(tn_page *page, tn_text_table table);
/* One without data is left out. */
void tn_page_put_figure(tn_page *page, tn_figure figure);

/* Writes FOLDER/report.html, and the figures into FOLDER/figures. Where gnuplot is missing
 * or fails the page says so, as does a warning in the page's arena. */
bool tn_page_write(tn_page *page, const char *folder, size_t n_threads, tn_name_list *warnings,
                   GError **error);
