/* cli/analyze.c: tarn analyze. */
#include "base/stored.h"
#include "cli/commands.h"
#include "cli/output.h"

#include <math.h>

/* A bound as the column's type writes it. */
static void add_bound(tn_text_table *text, tn_type type, double position) {
    enum { SECONDS_A_DAY = 86400 };
    if (!isfinite(position)) {
        tn_table_add_text(text, NULL);
    } else if (type.kind == TN_TYPE_DATE || type.kind == TN_TYPE_TIMESTAMP ||
               type.kind == TN_TYPE_TIME) {
        double units = type.kind == TN_TYPE_DATE ? position / SECONDS_A_DAY : position * 1e6;
        tn_value value = tn_value_integer(type, (tn_int128)round(units));
        tn_table_add_text(text, tn_statistics_text(text->arena, &value));
    } else {
        tn_table_add_text(text, tn_units_exact(position).text);
    }
}

static void add_column_row(tn_text_table *text, const tn_table *table, size_t position) {
    const tn_column *column = &table->columns.items[position];
    const tn_column_statistics *values = &table->statistics->columns[position];
    tn_table_add_text(text, table->name);
    tn_table_add_cell(text, "%.0f", table->statistics->rows);
    tn_table_add_text(text, column->name);
    tn_table_add_text(text, tn_type_to_name(column->type).text);
    add_bound(text, column->type, values->min);
    add_bound(text, column->type, values->max);
    const double numbers[] = {values->null_fraction, values->avg_size};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        tn_table_add_cell(text, "%.4g", numbers[i]);
    tn_table_add_cell(text, "%.0f", values->ndv);
}

static bool print_columns(const tn_options *options, tn_table_list tables, GError **error) {
    static const tn_table_column columns[] = {
        {"table", false},        {"rows", true},     {"column", false},
        {"type", false},         {"min", true},      {"max", true},
        {"null_fraction", true}, {"avg_size", true}, {"ndv", true},
    };
    tn_text_table text = {.arena = options->arena};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        tn_table_add_column(&text, columns[i].title, columns[i].is_number);
    for (size_t i = 0; i < tables.n; i++) {
        for (size_t j = 0; j < tables.items[i]->columns.n; j++) {
            if (!tables.items[i]->statistics->columns[j].is_unknown)
                add_column_row(&text, tables.items[i], j);
        }
    }
    return tn_output_table(&text, options->format, error);
}

static bool report(const tn_options *options, tn_table_list tables, GError **error) {
    g_autoptr(cJSON) json = tn_statistics_to_json(tables);
    if (options->output && !tn_stored_write(options->output, json, error))
        return false;
    return options->format == TN_FORMAT_JSON ? tn_output_json(json, error)
                                             : print_columns(options, tables, error);
}

/* Opening a table analyzes it. One that only the schema declares has nothing to read. */
static bool analyze_tables(const tn_options *options, tn_session *session, GError **error) {
    tn_name_list names = options->operands.n > 0
                             ? options->operands
                             : tn_catalog_table_names(session->catalog, options->arena);
    for (size_t i = 0; i < names.n; i++) {
        const tn_table *table =
            tn_catalog_table(session->catalog, names.items[i], (tn_snapshot_choice){0}, error);
        if (!table)
            return false;
        if (!table->source)
            tn_output_remark("%s has no table %s", options->sources.lake, table->name);
    }
    return session->opened.n > 0 ||
           tn_fail(error, TN_ERROR_INPUT, "%s: found no table to analyze", options->sources.lake);
}

static bool run_analyze(char **arguments, GError **error) {
    double fraction = 1;
    const GOptionEntry own[] = {
        {"sample", 0, 0, G_OPTION_ARG_DOUBLE, &fraction,
         "Read about this share of each table's row groups (default 1)", "FRACTION"},
        {0},
    };
    const tn_syntax syntax = {
        .name = "analyze",
        .operands = "--lake DIR [-o FILE] [TABLE...]",
        .summary = tn_subcommand_analyze.summary,
        .takes =
            TN_TAKES_LAKE | TN_TAKES_OUTPUT | TN_TAKES_SEED | TN_TAKES_THREADS | TN_TAKES_FORMAT,
        .own = own,
        .max_operands = SIZE_MAX,
    };
    g_auto(tn_options) options = {0};
    if (!tn_options_parse(&options, &syntax, arguments, error))
        return false;
    if (!options.sources.lake)
        return tn_fail(error, TN_ERROR_USAGE, "expected --lake DIR");
    if (!(fraction > 0 && fraction <= 1))
        return tn_fail(error, TN_ERROR_USAGE,
                       "--sample: expected a number above 0 and at most 1, found %g", fraction);
    options.sources.analyze = (tn_analyze_options){.when = TN_ANALYZE_ALWAYS,
                                                   .n_threads = options.n_threads,
                                                   .sample_fraction = fraction,
                                                   .seed = options.seed};
    g_autoptr(tn_session) session = tn_session_open(&options.sources, error);
    return session && analyze_tables(&options, session, error) &&
           report(&options, session->opened, error);
}

const tn_subcommand tn_subcommand_analyze = {"analyze", "Collect a lake's statistics", run_analyze};
