#include "bench/report/figure_files.h"

#include "base/file.h"
#include "bench/report/embedded.h"

#include <glib/gstdio.h>
#include <string.h>

static const char *const SCRIPTS[] = {
    [TN_PLOT_BARS] = tn_embedded_bars,         [TN_PLOT_HEAT] = tn_embedded_heat,
    [TN_PLOT_LOCALITY] = tn_embedded_locality, [TN_PLOT_SWEEP] = tn_embedded_sweep,
    [TN_PLOT_LATENCY] = tn_embedded_latency,   [TN_PLOT_PLAN] = tn_embedded_plan,
    [TN_PLOT_PRICES] = tn_embedded_prices,     [TN_PLOT_Q_ERROR] = tn_embedded_q_error,
    [TN_PLOT_TIMELINE] = tn_embedded_timeline,
};

static char *path_of(const tn_figure *figure, const char *folder, const char *extension) {
    return g_strdup_printf("%s/%s.%s", folder, figure->name, extension);
}

static bool save_data(const tn_figure *figure, const char *folder, GError **error) {
    const tn_text_table *data = &figure->data;
    g_assert(data->columns.n > 0);
    g_autoptr(GString) text = g_string_new("# ");
    for (size_t i = 0; i < data->columns.n + data->cells.n; i++) {
        g_string_append(text, i < data->columns.n ? data->columns.items[i].title
                                                  : data->cells.items[i - data->columns.n]);
        g_string_append_c(text, (i + 1) % data->columns.n ? '\t' : '\n');
    }
    g_autofree char *path = path_of(figure, folder, "tsv");
    return tn_file_write(path, text->str, text->len, error);
}

static bool save_script(const tn_figure *figure, const char *folder, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "name = '%s'\nwidth = %d\nheight = %d\n", figure->name,
                           figure->width, figure->height);
    for (size_t i = 0; i < figure->assignments.n; i++)
        g_string_append_printf(text, "%s\n", figure->assignments.items[i]);
    g_string_append_printf(text, "\n%s\n%s\n%s", tn_embedded_style, SCRIPTS[figure->plot],
                           tn_embedded_save);
    g_autofree char *path = path_of(figure, folder, "gp");
    return tn_file_write(path, text->str, text->len, error);
}

bool tn_figure_save(const tn_figure *figure, const char *folder, GError **error) {
    return save_data(figure, folder, error) && save_script(figure, folder, error);
}

static bool run_gnuplot(const tn_figure *figure, const char *folder, GError **error) {
    g_autofree char *script = path_of(figure, ".", "gp");
    char *command[] = {"gnuplot", "--default-settings", script, NULL};
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(folder, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                      NULL, NULL, &complaint, &status, error))
        return false;
    g_autoptr(GError) ending = NULL;
    return g_spawn_check_wait_status(status, &ending) ||
           tn_fail(error, TN_ERROR_RUN, "gnuplot failed: %s",
                   *g_strstrip(complaint) ? complaint : ending->message);
}

/* gnuplot does not notice a full disk, so only its last words show that a file is whole. */
static char *read_drawing(const tn_figure *figure, const char *folder, const char *extension,
                          const char *last_words, GError **error) {
    g_autofree char *path = path_of(figure, folder, extension), *data = NULL;
    size_t bytes;
    if (!g_file_get_contents(path, &data, &bytes, error))
        return NULL;
    while (bytes > 0 && data[bytes - 1] == '\n')
        bytes--;
    size_t n = strlen(last_words);
    if (bytes < n || memcmp(data + bytes - n, last_words, n) != 0)
        return tn_fail_null(error, TN_ERROR_RUN, "gnuplot did not finish %s.%s; is the disk full?",
                            figure->name, extension);
    return g_steal_pointer(&data);
}

char *tn_figure_draw(const tn_figure *figure, const char *folder, GError **error) {
    g_autofree char *pdf = run_gnuplot(figure, folder, error)
                               ? read_drawing(figure, folder, "pdf", "%%EOF", error)
                               : NULL;
    g_autofree char *svg = pdf ? read_drawing(figure, folder, "svg", "</svg>", error) : NULL;
    const char *element = svg ? strstr(svg, "<svg") : NULL;
    if (element)
        return g_utf8_make_valid(element, -1);
    if (svg)
        g_set_error(error, TN_ERROR, TN_ERROR_RUN, "%s.svg: expected an <svg> element",
                    figure->name);
    g_autofree char *svg_path = path_of(figure, folder, "svg");
    g_autofree char *pdf_path = path_of(figure, folder, "pdf");
    g_remove(svg_path);
    g_remove(pdf_path);
    return NULL;
}

/* The script comes first, since it is what shows the others to be ours. */
static bool list_if_saved(const char *folder, const char *name, GPtrArray *files, GError **error) {
    const tn_figure figure = {.name = name};
    g_autofree char *script = path_of(&figure, folder, "gp"), *text = NULL;
    g_autofree char *first_line = g_strdup_printf("name = '%s'\n", name);
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(script, &text, NULL, &cause))
        return tn_fail(error, TN_ERROR_IO, "%s", cause->message);
    if (!g_str_has_prefix(text, first_line))
        return true;
    const char *const extensions[] = {"gp", "tsv", "svg", "pdf"};
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *path = path_of(&figure, folder, extensions[i]);
        bool exists;
        if (!tn_file_exists(path, &exists, error))
            return false;
        if (exists)
            g_ptr_array_add(files, path_of(&figure, TN_FIGURES_FOLDER, extensions[i]));
    }
    return true;
}

GPtrArray *tn_figures_list(const char *report_folder, GError **error) {
    g_autofree char *folder = g_build_filename(report_folder, TN_FIGURES_FOLDER, NULL);
    g_autoptr(GPtrArray) scripts = tn_file_list(folder, "*.gp", error);
    if (!scripts)
        return NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < scripts->len; i++) {
        const char *script = scripts->pdata[i];
        g_autofree char *name = g_strndup(script, strlen(script) - strlen(".gp"));
        if (!list_if_saved(folder, name, files, error))
            return NULL;
    }
    return g_steal_pointer(&files);
}
