/* cli/estimate.c: tarn estimate. */
#include "base/file.h"
#include "bench/estimate/report.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"

enum { DEFAULT_WORKERS = 3, MOST_WARNINGS = 10 };
static const char *const export_forms[] = {[TN_EXPORT_HINTS] = "hints",
                                           [TN_EXPORT_STATS_CEB] = "stats-ceb",
                                           [TN_EXPORT_NUMBERS] = "numbers"};

typedef struct {
    char *truth, *build_lake, *export, *timeout;
    gboolean no_counts, columns, subplans;
    tn_export_form form;
    double timeout_s;
} own_options;

static void own_options_clear(own_options *own) {
    g_free(own->truth);
    g_free(own->build_lake);
    g_free(own->export);
    g_free(own->timeout);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(own_options, own_options_clear)

static bool check_export(const tn_options *options, own_options *own, GError **error) {
    while (own->form < G_N_ELEMENTS(export_forms) &&
           strcmp(export_forms[own->form], own->export) != 0)
        own->form++;
    if (own->form == G_N_ELEMENTS(export_forms))
        return tn_fail(error, TN_ERROR_USAGE,
                       "--export: expected hints, stats-ceb or numbers, found \"%s\"", own->export);
    return options->estimators.n == 1 ||
           tn_fail(error, TN_ERROR_USAGE, "--export writes the numbers of one estimator");
}

static bool check_options(tn_options *options, own_options *own, GError **error) {
    const tn_session_sources *sources = &options->sources;
    if (!sources->lake && !sources->stats && !sources->schema && !sources->dump)
        return tn_fail(error, TN_ERROR_USAGE, "expected --lake DIR or --stats FILE");
    if (options->operands.n == 0 && !sources->dump)
        return tn_fail(error, TN_ERROR_USAGE, "expected a WORKLOAD: a file or folder of queries");
    if (own->build_lake && !sources->lake)
        return tn_fail(error, TN_ERROR_USAGE, "--build-lake needs --lake, which has today's data");
    g_autoptr(GError) cause = NULL;
    if (!tn_units_parse(own->timeout ? own->timeout : "60s", TN_UNIT_SECONDS, &own->timeout_s,
                        &cause))
        return tn_fail(error, TN_ERROR_USAGE, "--timeout: %s", cause->message);
    if (options->estimators.n == 0)
        TN_PUSH(options->arena, &options->estimators, "starrocks");
    return !own->export || check_export(options, own, error);
}

static bool format(const tn_options *options, const own_options *own,
                   const tn_evaluation *evaluation, GString *out, GError **error) {
    if (own->export)
        return tn_evaluation_export(evaluation, own->form, out, error);
    if (options->format == TN_FORMAT_JSON) {
        g_autoptr(cJSON) json = tn_evaluation_json(evaluation);
        g_autofree char *text = tn_json_print(json);
        g_string_append(out, text);
    } else if (options->format == TN_FORMAT_CSV) {
        tn_evaluation_append_csv(evaluation, out);
    } else {
        tn_evaluation_append_text(evaluation, own->subplans, out);
    }
    return true;
}

static bool report(const tn_options *options, const own_options *own,
                   const tn_evaluation *evaluation, GError **error) {
    for (size_t i = 0; i < MIN(evaluation->warnings.n, MOST_WARNINGS); i++)
        tn_output_remark("%s", evaluation->warnings.items[i]);
    if (evaluation->warnings.n > MOST_WARNINGS)
        tn_output_remark("and %zu more such warnings", evaluation->warnings.n - MOST_WARNINGS);
    g_autoptr(GString) out = g_string_new(NULL);
    if (!format(options, own, evaluation, out, error))
        return false;
    return options->output
               ? tn_file_write(options->output, out->str, out->len, error)
               : tn_output_as(out, own->export ? TN_FORMAT_CSV : options->format, error);
}

/* A benchmark's schema may lie among its queries, and is then already loaded. */
static void drop_schema(tn_query_list *workload, const char *schema) {
    g_autofree char *loaded = schema ? g_canonicalize_filename(schema, NULL) : NULL;
    size_t n_kept = 0;
    for (size_t i = 0; i < workload->n; i++) {
        const tn_listed_query *listed = &workload->items[i];
        g_autofree char *file = g_canonicalize_filename(listed->statement.source.name, NULL);
        if (listed->name || g_strcmp0(file, loaded) != 0)
            workload->items[n_kept++] = *listed;
    }
    workload->n = n_kept;
}

static bool read_workload(const tn_options *options, tn_session *session, GError **error) {
    if (options->operands.n > 0)
        return tn_workload_read(options->arena, options->operands, &session->workload, error);
    return tn_workload_of_text(options->arena, session->dump->statement, options->sources.dump,
                               &session->workload, error);
}

static bool evaluate(tn_options *options, const own_options *own, GError **error) {
    tn_name_list estimators = options->estimators;
    options->estimators.n = 0;
    options->sources.analyze.when = TN_ANALYZE_MISSING;
    options->sources.build_lake = own->build_lake;
    g_autoptr(tn_workbench) workbench = tn_options_open_workbench(options, DEFAULT_WORKERS, error);
    if (!workbench || !read_workload(options, workbench->session, error))
        return false;
    drop_schema(&workbench->session->workload, options->sources.schema);
    tn_progress progress = {0};
    tn_evaluation_options settings = {
        .session = workbench->session,
        .registries = workbench->registries,
        .estimators = estimators,
        .planning = workbench->planning,
        .truth_path = own->truth,
        .counts_rows = options->sources.lake && !own->no_counts && !own->export,
        .timeout_s = own->timeout_s,
        .keeps_columns = own->columns,
        .seed = options->seed,
        .steps = tn_progress_steps(&progress),
    };
    tn_evaluation evaluation;
    bool is_done = tn_evaluate(options->arena, &settings, &evaluation, error);
    tn_progress_end(&progress);
    return is_done && report(options, own, &evaluation, error);
}

static bool run_estimate(char **arguments, GError **error) {
    g_auto(own_options) own = {0};
    const GOptionEntry entries[] = {
        {"truth", 0, 0, G_OPTION_ARG_FILENAME, &own.truth, "Take true counts from this file",
         "FILE"},
        {"no-counts", 0, 0, G_OPTION_ARG_NONE, &own.no_counts, "Count no rows in the lake", NULL},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &own.timeout,
         "Give up a count that the engine runs after this long (default 60s)", "TIME"},
        {"build-lake", 0, 0, G_OPTION_ARG_FILENAME, &own.build_lake,
         "Take statistics and synopses from this older copy of the lake", "DIR"},
        {"export", 0, 0, G_OPTION_ARG_FILENAME, &own.export,
         "Write one estimator's numbers in this form", "hints|stats-ceb|numbers"},
        {"subplans", 0, 0, G_OPTION_ARG_NONE, &own.subplans, "List every sub-plan in text", NULL},
        {"columns", 0, 0, G_OPTION_ARG_NONE, &own.columns, "Add column statistics to JSON", NULL},
        {0},
    };
    const tn_syntax syntax = {
        .name = "estimate",
        .operands = "(--lake DIR | --stats FILE) WORKLOAD...",
        .summary = tn_subcommand_estimate.summary,
        .takes = TN_TAKES_LAKE | TN_TAKES_STATS | TN_TAKES_ESTIMATORS | TN_TAKES_PLANNING |
                 TN_TAKES_WORKERS | TN_TAKES_PLUGINS | TN_TAKES_SEED | TN_TAKES_THREADS |
                 TN_TAKES_FORMAT | TN_TAKES_OUTPUT,
        .own = entries,
        .max_operands = SIZE_MAX,
    };
    g_auto(tn_options) options = {0};
    return tn_options_parse(&options, &syntax, arguments, error) &&
           check_options(&options, &own, error) && evaluate(&options, &own, error);
}

const tn_subcommand tn_subcommand_estimate = {
    "estimate", "Compare estimators on every sub-plan of a workload", run_estimate};
