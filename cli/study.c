/* cli/study.c: tarn study. */
#include "bench/compare/differences.h"
#include "bench/report/folder.h"
#include "bench/report/prose.h"
#include "bench/report/report.h"
#include "bench/study/results.h"
#include "cli/output.h"
#include "cli/scenario_runs.h"

enum { MAX_SHARDS = 1000000 };

static bool read_shard(const char *text, tn_study_options *options, GError **error) {
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    guint64 shard, n_shards;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, MAX_SHARDS, &n_shards, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, n_shards, &shard, NULL))
        return tn_fail(error, TN_ERROR_USAGE,
                       "--shard: expected I/N with I from 1 to N, found \"%s\"", text);
    options->shard = shard - 1;
    options->n_shards = n_shards;
    options->measures = TN_MEASURE_NEVER;
    return true;
}

/* Says why runs were made again. */
static void remark_on_changes(tn_arena *arena, const cJSON *earlier, const cJSON *results) {
    if (!earlier)
        return;
    tn_difference_list differences = tn_differences_of(arena, earlier, results);
    tn_name_list names = {0};
    for (size_t i = 0; i < differences.n; i++)
        TN_PUSH(arena, &names, differences.items[i].what);
    if (names.n > 0)
        tn_output_remark("changed since the last study in this folder: %s",
                         tn_prose_list(arena, names.items, names.n));
}

static bool write_results(const tn_scenario_command *command, const tn_run_store *store,
                          const cJSON *earlier, tn_study *study, GError **error) {
    const tn_options *options = &command->options;
    g_autoptr(cJSON) results = tn_results_json(study, command->with_ranges);
    remark_on_changes(study->arena, earlier, results);
    return tn_study_folder_write(options->output, store, study, results, options->n_threads, error);
}

static bool name_report(const tn_options *options, GError **error) {
    g_autofree char *path = g_build_filename(options->output, TN_REPORT_FILE, NULL);
    if (options->format != TN_FORMAT_TEXT) {
        tn_output_remark("the report is %s", path);
        return true;
    }
    g_autoptr(GString) line = g_string_new(NULL);
    tn_output_blank_controls(path);
    g_string_printf(line, "\nReport: %s\n", path);
    return tn_output_text(line, error);
}

static bool run_study(char **arguments, GError **error) {
    g_auto(tn_scenario_command) command = {0};
    tn_study_options options = {.simulates = true, .measures = TN_MEASURE_IF_POSSIBLE};
    if (!tn_scenario_command_parse(&command, &tn_subcommand_study, true, arguments, error) ||
        (command.shard && !read_shard(command.shard, &options, error)))
        return false;
    if (!command.options.output)
        return tn_fail(error, TN_ERROR_USAGE, "expected -o DIR");
    g_autoptr(cJSON) scenario = tn_scenario_command_read(&command, error);
    g_autoptr(tn_run_store) store =
        scenario ? tn_run_store_open(command.options.output, command.shard, error) : NULL;
    g_autoptr(cJSON) earlier = NULL;
    if (!store ||
        (!command.shard && !tn_study_folder_read(command.options.output, &earlier, error)))
        return false;
    options.store = store;
    g_autoptr(tn_study) study = tn_scenario_command_run(&command, scenario, options, error);
    if (!study)
        return false;
    if (study->progress.n_resumed > 0)
        tn_output_remark("%zu of %zu runs were already done", study->progress.n_resumed,
                         study->progress.n_done);
    if (command.shard) {
        tn_output_remark("shard %s is stored; repeat without --shard for the report",
                         command.shard);
        return true;
    }
    return write_results(&command, store, earlier, study, error) &&
           tn_scenario_command_print(&command, study, error) &&
           name_report(&command.options, error);
}

const tn_subcommand tn_subcommand_study = {
    "study", "Simulate and measure a scenario, and write a report", run_study};
