#include "bench/report/page.h"

#include "base/file.h"
#include "base/parallel.h"
#include "bench/report/figure_files.h"
#include "bench/report/html.h"
#include "bench/report/report.h"

enum { MAX_UNFOLDED_ROWS = 48 };

void tn_page_put_sentences(tn_page *page, tn_name_list sentences) {
    if (sentences.n == 0)
        return;
    tn_html_put(page->html, "<ul>\n");
    for (size_t i = 0; i < sentences.n; i++)
        tn_html_put(page->html, "<li>%s</li>\n", sentences.items[i]);
    tn_html_put(page->html, "</ul>\n");
}

void tn_page_put_table(tn_page *page, tn_text_table table) {
    size_t n_rows = table.cells.n / table.columns.n;
    if (n_rows > MAX_UNFOLDED_ROWS)
        tn_html_put(page->html, "<details><summary>A table of %zu rows</summary>", n_rows);
    tn_html_put(page->html, "<div class=wide>");
    tn_table_append_html(&table, page->html);
    g_string_append(page->html, n_rows > MAX_UNFOLDED_ROWS ? "</div></details>\n" : "</div>\n");
}

void tn_page_put_figure(tn_page *page, tn_figure figure) {
    if (figure.data.cells.n > 0)
        TN_PUSH(page->arena, &page->figures, (tn_page_figure){figure, .offset = page->html->len});
}

typedef struct {
    tn_page *page;
    const char *folder;
} drawing;

static bool draw(void *context, size_t task, G_GNUC_UNUSED size_t thread, GError **error) {
    const drawing *d = context;
    tn_page_figure *placed = &d->page->figures.items[task];
    if (!tn_figure_save(&placed->figure, d->folder, error))
        return false;
    placed->svg = tn_figure_draw(&placed->figure, d->folder, &placed->fault);
    return true;
}

static void append_figure(tn_arena *arena, GString *html, const tn_page_figure *placed,
                          tn_name_list *warnings) {
    const char *name = placed->figure.name;
    if (placed->svg) {
        g_string_append_printf(html, "<figure>%s", placed->svg);
        tn_html_put(html, "<figcaption>figures/%s.svg, .pdf, .tsv, .gp</figcaption></figure>\n",
                    name);
    } else if (placed->fault) {
        const char *warning = g_error_matches(placed->fault, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT)
                                  ? "gnuplot is not installed, so the report has no figures"
                                  : tn_arena_printf(arena, "the figure %s is missing: %s", name,
                                                    placed->fault->message);
        TN_PUSH(arena, warnings, warning);
        tn_html_put(html, "<p class=missing>%s.</p>\n", warning);
    }
}

bool tn_page_write(tn_page *page, const char *folder, size_t n_threads, tn_name_list *warnings,
                   GError **error) {
    drawing d = {page, tn_arena_printf(page->arena, "%s/" TN_FIGURES_FOLDER, folder)};
    bool are_saved = tn_parallel_for(page->figures.n, n_threads, draw, &d, error);
    g_autoptr(GString) html = g_string_new(NULL);
    size_t copied = 0;
    for (size_t i = 0; i < page->figures.n; i++) {
        tn_page_figure *placed = &page->figures.items[i];
        g_string_append_len(html, page->html->str + copied, (gssize)(placed->offset - copied));
        copied = placed->offset;
        append_figure(page->arena, html, placed, warnings);
        g_clear_pointer(&placed->svg, g_free);
        g_clear_error(&placed->fault);
    }
    g_string_append(html, page->html->str + copied);
    return are_saved && tn_file_write(tn_arena_printf(page->arena, "%s/" TN_REPORT_FILE, folder),
                                      html->str, html->len, error);
}
