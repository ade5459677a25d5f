#include "bench/report/report.h"

#include "base/version.h"
#include "bench/report/caveats.h"
#include "bench/report/charts.h"
#include "bench/report/embedded.h"
#include "bench/report/findings.h"
#include "bench/report/html.h"
#include "bench/report/point_section.h"
#include "bench/study/prices.h"
#include "bench/study/results.h"

#include <math.h>

/* Of a larger sweep, only the first, the fastest and the cheapest point are shown in detail. */
enum { MAX_DETAILED_POINTS = 4, MAX_CURVES = 12 };

typedef TN_LIST(const tn_point *) point_list;

static point_list points_in_detail(tn_arena *arena, const tn_study *study) {
    const tn_point *fastest = tn_study_fastest(study).point;
    const tn_offer *cheapest = tn_offers_first(tn_offers_of(arena, study), TN_VERDICT_MET);
    point_list points = {0};
    for (size_t i = 0; i < study->points.n; i++) {
        const tn_point *point = &study->points.items[i];
        if (study->points.n <= MAX_DETAILED_POINTS || i == 0 || point == fastest ||
            (cheapest && point == cheapest->point))
            TN_PUSH(arena, &points, point);
    }
    return points;
}

static void put_findings(tn_page *page, const tn_study *study, point_list detailed) {
    tn_html_put(page->html, "<h2>Findings</h2>\n");
    tn_page_put_sentences(page, tn_findings_of_study(page->arena, study));
    for (size_t i = 0; i < detailed.n; i++) {
        const tn_point *point = detailed.items[i];
        if (*point->sweep.label)
            tn_html_put(page->html, "<h4><a href=\"#point-%td\">With %s</a></h4>\n",
                        point - study->points.items + 1, point->sweep.label);
        tn_page_put_sentences(page, tn_findings_of_point(page->arena, point));
    }
    tn_html_put(page->html, "<h3>Before you quote these numbers</h3>\n");
    tn_name_list caveats = tn_caveats_of(page->arena, study);
    TN_PUSH(page->arena, &caveats,
            "Intervals cover the noise between seeds. They are not corrected for the number of "
            "comparisons.");
    TN_PUSH_ALL(page->arena, &caveats, tn_caveats_warnings(page->arena, study));
    tn_page_put_sentences(page, caveats);
}

static void put_curve(tn_page *page, const tn_study *study, tn_sweep_line line,
                      const char *suffix) {
    const tn_point *first = &study->points.items[line.first];
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        if (!tn_point_has(first, source))
            continue;
        tn_html_put(page->html, "<h3>The sweep, %s", tn_run_source_name(source));
        for (size_t i = 0; i < first->sweep.settings.n; i++) {
            const tn_setting *setting = &first->sweep.settings.items[i];
            if (i != line.key)
                tn_html_put(page->html, ", %s=%s", setting->key, setting->text);
        }
        tn_html_put(page->html, "</h3>\n");
        const char *name =
            tn_arena_printf(page->arena, "sweep-%s%s", tn_run_source_name(source), suffix);
        tn_page_put_figure(page, tn_chart_sweep(page->arena, name, study, line, source));
    }
}

static void put_summary(tn_page *page, const tn_study *study) {
    tn_html_put(page->html, "<h2>Summary</h2>\n");
    tn_sweep_line_list lines = tn_sweep_lines(page->arena, study->scenario);
    for (size_t i = 0; i < MIN(lines.n, MAX_CURVES); i++)
        put_curve(page, study, lines.items[i],
                  lines.n == 1 ? "" : tn_arena_printf(page->arena, "-%zu", i + 1));
    if (lines.n > MAX_CURVES)
        tn_html_put(page->html, "<p class=note>The other %zu curves are only in the table.</p>\n",
                    lines.n - MAX_CURVES);
    tn_page_put_table(page, tn_results_summary_table(page->arena, study));
    tn_html_put(page->html,
                "<p class=note>Means over seeds, with 95%% intervals. “vs first” is the difference "
                "from the "
                "first policy, paired by seed. “local” is the share of ranges read on their own "
                "host. “imbalance” is the most bytes given to a worker, over the mean.</p>\n");
    if (isnan(study->target.seconds))
        return;
    tn_html_put(page->html,
                "<h3>Price and target</h3>\n<p class=note>A configuration meets the target "
                "if its whole interval does. The cheapest that does is ringed.</p>\n");
    tn_page_put_figure(page, tn_chart_prices(page->arena, "prices", study));
    tn_page_put_table(page, tn_results_prices_table(page->arena, study));
}

static void put_head(tn_page *page, const tn_study *study) {
    const char *description = study->points.items[0].scenario->description;
    g_autofree char *title = g_filename_display_basename(study->path);
    tn_html_put(page->html,
                "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                "style-src 'unsafe-inline'; img-src data:\">\n"
                "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                "<title>Tarn study: %s</title>\n",
                title);
    g_string_append_printf(page->html, "<style>\n%s</style>\n", tn_embedded_css);
    tn_html_put(page->html, "<h1>Tarn study: %s</h1>\n<p>%s</p>\n", title,
                description ? description : "");
}

bool tn_report_write(tn_study *study, const char *folder, size_t n_threads, GError **error) {
    g_autoptr(GString) html = g_string_new(NULL);
    tn_page page = {.arena = study->arena, .html = html};
    point_list detailed = points_in_detail(page.arena, study);
    put_head(&page, study);
    put_findings(&page, study, detailed);
    put_summary(&page, study);
    for (size_t i = 0; i < detailed.n; i++) {
        const tn_point *point = detailed.items[i];
        ptrdiff_t number = point - study->points.items + 1;
        tn_html_put(html, "<h2 id=\"point-%td\">In detail%s%s</h2>\n", number,
                    *point->sweep.label ? ": " : "", point->sweep.label);
        tn_point_section_put(
            &page, point,
            study->points.n == 1 ? "" : tn_arena_printf(page.arena, "point-%td-", number));
    }
    g_autofree char *scenario = tn_json_print(study->scenario);
    tn_html_put(html,
                "<h2>Scenario</h2>\n<details><summary>As run by Tarn " TN_VERSION
                "</summary><pre>%s</pre></details>\n</html>\n",
                scenario);
    return tn_page_write(&page, folder, n_threads, &study->warnings, error);
}
