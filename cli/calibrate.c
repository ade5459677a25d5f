/* cli/calibrate.c: tarn calibrate. */
#include "bench/calibrate/calibrate.h"

#include "base/stored.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "engine/lake/hdfs_layout.h"

/* As written, without its sweep. A trace takes the place of its queries and their arrivals, and
 * no timeout cuts their latencies short. */
static tn_scenario *load_scenario(const tn_options *options, const char *trace, GError **error) {
    const char *path = options->operands.items[0];
    g_autoptr(cJSON) json = tn_scenario_read_json(path, error);
    if (!json)
        return NULL;
    cJSON_DeleteItemFromObjectCaseSensitive(json, "profile"); /* it may be yet to be written */
    if (trace && cJSON_IsObject(json)) {
        g_autofree char *whole_path = g_canonicalize_filename(trace, NULL);
        cJSON_DeleteItemFromObjectCaseSensitive(json, "arrivals");
        cJSON_DeleteItemFromObjectCaseSensitive(json, "timeout");
        cJSON_DeleteItemFromObjectCaseSensitive(json, "workload");
        cJSON_AddStringToObject(tn_json_push_object(cJSON_AddArrayToObject(json, "workload")),
                                "trace", whole_path);
    }
    return tn_scenario_from_json(json, path, tn_hdfs_layout_fetch, error);
}

static bool fit_trace(tn_calibration *calibration, const tn_options *options,
                      const tn_scenario *scenario, GError **error) {
    g_autoptr(tn_registries) registries = tn_registries_new(options->plugins, error);
    g_autofree char *folder = g_path_get_dirname(scenario->path);
    const tn_policy *policy =
        registries ? tn_schedulers_choose(registries->schedulers, options->arena,
                                          scenario->schedulers.items[0], folder, error)
                   : NULL;
    return policy && tn_calibrate_trace(calibration, scenario, policy, error);
}

static void append_errors(GString *text, const char *of, tn_residual_list residuals) {
    tn_error_summary errors = tn_residuals_summarize(residuals);
    g_string_append_printf(text, "Error %s: median %.1f%%, 90th percentile %.1f%%, worst %.1f%%.\n",
                           of, 100 * errors.median, 100 * errors.p90, 100 * errors.worst);
}

static tn_text_table residuals_table(const tn_calibration *calibration) {
    tn_text_table table = {.arena = calibration->arena};
    tn_table_add_column(&table, "name", false);
    tn_table_add_column(&table, "measured", true);
    tn_table_add_column(&table, "fitted", true);
    for (size_t i = 0; i < calibration->residuals.n; i++) {
        const tn_residual *residual = &calibration->residuals.items[i];
        tn_table_add_text(&table, residual->name);
        tn_table_add_cell(&table, "%.4f", residual->measured_s);
        tn_table_add_cell(&table, "%.4f", residual->fitted_s);
    }
    return table;
}

static bool print_findings(const tn_calibration *calibration, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    const tn_trace_fit *fit = &calibration->costs.trace;
    if (calibration->unfitted.n > 0) {
        g_string_append_printf(
            text,
            "Fitted on the first half: CPU scale %.3g, I/O scale %.3g, overhead %s a query.\n",
            fit->cpu_scale, fit->io_scale, tn_units_format(fit->query_s, TN_UNIT_SECONDS).text);
        append_errors(text, "on the second half", calibration->residuals);
        append_errors(text, "there without the fit", calibration->unfitted);
    } else {
        tn_text_table table = residuals_table(calibration);
        tn_table_append_aligned(&table, text);
        g_string_append_printf(text, "\nA disk read %s, and a link carried %s.\n",
                               tn_units_format(calibration->disk_rate, TN_UNIT_RATE).text,
                               tn_units_format(calibration->link_rate, TN_UNIT_RATE).text);
        append_errors(text, "of the fit", calibration->residuals);
    }
    g_string_append(text,
                    "To use the profile, give it to --profile or as a scenario's \"profile\".\n");
    return tn_output_text(text, error);
}

static bool store_and_print(const tn_calibration *calibration, const tn_options *options,
                            GError **error) {
    g_autoptr(cJSON) json = tn_calibration_to_json(calibration);
    if (!tn_stored_write(options->output, json, error))
        return false;
    if (options->format == TN_FORMAT_TEXT)
        return print_findings(calibration, error);
    tn_text_table table = residuals_table(calibration);
    return options->format == TN_FORMAT_JSON ? tn_output_json(json, error)
                                             : tn_output_table(&table, options->format, error);
}

static bool run_calibrate(char **arguments, GError **error) {
    g_autofree char *trace = NULL;
    const GOptionEntry own[] = {
        {"observed", 0, 0, G_OPTION_ARG_FILENAME, &trace,
         "Fit to another engine's latencies on the scenario's cluster", "TRACE"},
        {0},
    };
    const tn_syntax syntax = {
        .name = "calibrate",
        .operands = "[SCENARIO] -o PROFILE",
        .summary = tn_subcommand_calibrate.summary,
        .takes = TN_TAKES_OUTPUT | TN_TAKES_FORMAT | TN_TAKES_PLUGINS,
        .own = own,
        .max_operands = 1,
    };
    g_auto(tn_options) options = {0};
    if (!tn_options_parse(&options, &syntax, arguments, error))
        return false;
    if (!options.output)
        return tn_fail(error, TN_ERROR_USAGE, "expected -o PROFILE");
    if (trace && options.operands.n == 0)
        return tn_fail(error, TN_ERROR_USAGE,
                       "--observed needs a SCENARIO with the trace's cluster");
    g_autoptr(tn_scenario) scenario = NULL;
    if (options.operands.n > 0 && !(scenario = load_scenario(&options, trace, error)))
        return false;
    tn_calibration calibration = {.arena = options.arena, .costs = tn_builtin_costs};
    return (trace ? fit_trace(&calibration, &options, scenario, error)
                  : tn_calibrate_engine(&calibration, scenario, error)) &&
           store_and_print(&calibration, &options, error);
}

const tn_subcommand tn_subcommand_calibrate = {
    "calibrate", "Fit the cost model to this machine, a backend or a trace", run_calibrate};
