/* cli/explain.c: tarn explain. */
#include "cli/explain.h"

#include "bench/true_rows.h"
#include "bench/unanalyzed.h"
#include "cli/commands.h"
#include "cli/guesses.h"
#include "cli/output.h"

#include <math.h>

/* As in StarRocks' own tests. A plan for one worker would show no fragments. */
enum { DEFAULT_WORKERS = 3 };

static const tn_node_facts *analyze(const tn_workbench *workbench, const tn_plan *plan,
                                    GError **error) {
    g_autoptr(tn_outcome) outcome = tn_workbench_run(workbench, plan, (tn_batch_sink){0}, error);
    if (!outcome)
        return NULL;
    tn_node_facts *facts = tn_facts_of_run(plan->arena, plan, outcome->queries[0].nodes);
    return tn_true_rows_count(plan, workbench->running, workbench->n_threads, facts, error) ? facts
                                                                                            : NULL;
}

static bool print_plan(const tn_plan *plan, tn_explain_options how, tn_format format,
                       GError **error) {
    if (format == TN_FORMAT_JSON) {
        g_autoptr(cJSON) json = tn_explain_json(plan, how);
        return tn_output_json(json, error);
    }
    g_autofree char *text =
        format == TN_FORMAT_DOT ? tn_explain_dot(plan, how) : tn_explain_text(plan, how);
    g_autoptr(GString) out = g_string_new(text);
    return tn_output_text(out, error);
}

static void remark_on_estimates(const tn_workbench *workbench, const tn_plan *plan) {
    tn_table_list tables = tn_unanalyzed_tables(workbench->session, plan);
    for (size_t i = 0; i < tables.n; i++)
        tn_output_remark(
            "%s has no statistics, so estimates rest on its row count; run tarn analyze",
            tables.items[i]->name);
    const tn_estimator *estimator = workbench->planning.estimator;
    const char *warning = estimator ? tn_estimator_warning(estimator, plan->arena) : NULL;
    if (warning)
        tn_output_remark("%s", warning);
}

bool tn_explain_statement(tn_workbench *workbench, const tn_options *options,
                          const tn_statement *statement, tn_explain_request request,
                          GError **error) {
    tn_workbench bench = *workbench;
    bench.planning.keeps_trails = request.why;
    if (options->n_workers == 0 && bench.planning.n_workers == 1)
        bench.planning.n_workers = DEFAULT_WORKERS;
    g_autoptr(tn_plan) plan = tn_workbench_plan(&bench, statement, error);
    if (!plan)
        return false;
    remark_on_estimates(&bench, plan);
    if (bench.planning.row_overrides.n > 0 &&
        !tn_guesses_remark_on_change(&bench, statement, plan, error))
        return false;
    if (request.guesses)
        return tn_guesses_print(&bench, options, statement, error);
    tn_explain_options how = {.costs = request.costs || statement->explain.costs ||
                                       statement->explain.verbose,
                              .why = request.why};
    if ((request.analyze || statement->explain.analyze) &&
        !(how.facts = analyze(&bench, plan, error))) {
        tn_statement_prefix_error(statement, error);
        return false;
    }
    return print_plan(plan, how, options->format, error);
}

static bool add_override(tn_arena *arena, tn_optimizer_options *planning, const char *text,
                         GError **error) {
    const char *equals = strrchr(text, '=');
    char *end = NULL;
    double rows = equals ? g_ascii_strtod(equals + 1, &end) : NAN;
    if (!isfinite(rows) || rows < 0 || equals == text || end == equals + 1 || *end)
        return tn_fail(error, TN_ERROR_USAGE,
                       "--set-rows: expected ALIASES=ROWS, such as a,b=1000, found \"%s\"", text);
    TN_PUSH(arena, &planning->row_overrides,
            (tn_row_override){tn_arena_strndup(arena, text, (size_t)(equals - text)), rows});
    return true;
}

static bool explain_source(tn_workbench *workbench, const tn_options *options, tn_sql_source source,
                           tn_explain_request request, GError **error) {
    tn_statement_list statements = {0};
    if (!tn_sql_split(options->arena, source, &statements, error))
        return false;
    size_t n_queries = 0;
    for (size_t i = 0; i < statements.n; i++) {
        const tn_statement *statement = &statements.items[i];
        n_queries += tn_statement_has_plan(statement);
        if (!(tn_statement_has_plan(statement)
                  ? tn_explain_statement(workbench, options, statement, request, error)
                  : tn_sql_define(workbench->session->catalog, statement, error)))
            return false;
    }
    return n_queries > 0 || tn_fail(error, TN_ERROR_INPUT, "%s: expected a query", source.name);
}

static bool check_usage(const tn_options *options, tn_explain_request request, GError **error) {
    if (options->format == TN_FORMAT_CSV)
        return tn_fail(error, TN_ERROR_USAGE,
                       "--format: expected text, json or dot, found \"csv\"");
    if (request.guesses &&
        (request.analyze || request.costs || request.why || options->format == TN_FORMAT_DOT))
        return tn_fail(error, TN_ERROR_USAGE,
                       "--guesses prints no plan, so it takes no --analyze, --costs, --why or dot");
    if (request.analyze && !options->sources.lake)
        return tn_fail(error, TN_ERROR_USAGE, "--analyze runs the query, so it needs --lake");
    return true;
}

static bool run_explain(char **arguments, GError **error) {
    gboolean costs = FALSE, runs = FALSE, why = FALSE, guesses = FALSE;
    g_auto(GStrv) overrides = NULL;
    const GOptionEntry own[] = {
        {"costs", 0, 0, G_OPTION_ARG_NONE, &costs, "Show costs and column statistics", NULL},
        {"analyze", 0, 0, G_OPTION_ARG_NONE, &runs, "Run it; show true rows, q-errors and times",
         NULL},
        {"why", 0, 0, G_OPTION_ARG_NONE, &why, "Show each estimate's rule and inputs", NULL},
        {"guesses", 0, 0, G_OPTION_ARG_NONE, &guesses, "List the estimates that decide the joins",
         NULL},
        {"set-rows", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &overrides,
         "Plan as if that scan or join had N rows (repeats)", "ALIASES=N"},
        {0},
    };
    const tn_syntax syntax = {
        .name = "explain",
        .operands = "(--lake DIR | --stats FILE | --dump FILE | --schema FILE) [FILE | -c SQL]",
        .summary = tn_subcommand_explain.summary,
        .takes = TN_TAKES_LAKE | TN_TAKES_STATS | TN_TAKES_SQL | TN_TAKES_FORMAT | TN_TAKES_DOT |
                 TN_TAKES_SEED | TN_TAKES_THREADS | TN_TAKES_WORKERS | TN_TAKES_MEMORY |
                 TN_TAKES_ESTIMATORS | TN_TAKES_SCHEDULERS | TN_TAKES_PLANNING | TN_TAKES_PLUGINS,
        .own = own,
        .max_operands = 1,
    };
    g_auto(tn_options) options = {0};
    if (!tn_options_parse(&options, &syntax, arguments, error))
        return false;
    tn_explain_request request = {costs, runs, why, guesses};
    if (!check_usage(&options, request, error))
        return false;
    g_autoptr(tn_workbench) workbench = tn_options_open_workbench(&options, DEFAULT_WORKERS, error);
    if (!workbench)
        return false;
    workbench->analyzes_cheap_tables = true;
    for (char **text = overrides; text && *text; text++) {
        if (!add_override(options.arena, &workbench->planning, *text, error))
            return false;
    }
    const tn_dump *dump = workbench->session->dump;
    if (dump && !options.sql && options.operands.n == 0)
        return explain_source(workbench, &options, dump->statement, request, error);
    tn_sql_source source;
    return tn_options_read_sql(&options, &source, error) &&
           explain_source(workbench, &options, source, request, error);
}

const tn_subcommand tn_subcommand_explain = {"explain", "Show a query's plan and its estimates",
                                             run_explain};
