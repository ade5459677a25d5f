/* cli/scenario_output.c: what study, simulate and measure print. */
#include "bench/report/caveats.h"
#include "bench/report/findings.h"
#include "bench/study/results.h"
#include "cli/output.h"
#include "cli/scenario_runs.h"

static void append_sentences(GString *text, tn_name_list sentences) {
    for (size_t i = 0; i < sentences.n; i++) {
        size_t start = text->len;
        g_string_append(text, sentences.items[i]);
        tn_output_blank_controls(text->str + start);
        g_string_append_c(text, '\n');
    }
}

static void append_table(GString *text, tn_text_table table) {
    if (table.cells.n == 0)
        return;
    tn_table_append_aligned(&table, text);
    g_string_append_c(text, '\n');
}

static bool print_text(const tn_scenario_command *command, const tn_study *study, GError **error) {
    tn_arena *arena = study->arena;
    const tn_point *only = study->points.n == 1 ? study->points.items : NULL;
    bool has_plans = only && only->plans->child;
    g_autoptr(GString) text = g_string_new(NULL);
    if (command->with_ranges)
        append_table(text, tn_results_ranges_table(arena, study));
    if (has_plans && cJSON_GetArraySize(only->plans) > 1)
        append_table(text, tn_results_queries_table(arena, only));
    if (has_plans && only->estimators.n > 1)
        append_table(text, tn_results_estimators_table(arena, only));
    if (!has_plans || only->estimators.n == 1 || only->scenario->schedulers.n > 1)
        append_table(text, tn_results_summary_table(arena, study));
    append_sentences(text, tn_findings_of_study(arena, study));
    if (only)
        append_sentences(text, tn_findings_of_point(arena, only));
    append_sentences(text, tn_caveats_of(arena, study));
    return tn_output_text(text, error);
}

bool tn_scenario_command_print(const tn_scenario_command *command, const tn_study *study,
                               GError **error) {
    tn_name_list warnings = tn_caveats_warnings(study->arena, study);
    for (size_t i = 0; i < warnings.n; i++)
        tn_output_remark("warning: %s", warnings.items[i]);
    if (command->options.format == TN_FORMAT_TEXT)
        return print_text(command, study, error);
    if (command->options.format == TN_FORMAT_JSON) {
        g_autoptr(cJSON) json = tn_results_runs_json(study, command->with_ranges);
        return tn_output_json(json, error);
    }
    tn_text_table table = command->with_ranges ? tn_results_ranges_table(study->arena, study)
                                               : tn_results_runs_table(study->arena, study);
    return tn_output_table(&table, TN_FORMAT_CSV, error);
}
