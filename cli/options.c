#include "cli/options.h"

#include "base/units.h"
#include "cli/output.h"

enum { MAX_THREADS = 1024, MAX_WORKERS = 100000 };
/* JSON numbers hold every integer up to here. */
static const uint64_t MAX_SEED = UINT64_C(1) << 53;

/* Each reader takes an option's text, and says only what is wrong with it. */
typedef bool option_reader(tn_options *options, const char *text, GError **error);

static bool read_choice(const char *text, const char *words, int *choice, GError **error) {
    g_auto(GStrv) each = g_strsplit(words, "|", 0);
    for (*choice = 0; each[*choice]; ++*choice) {
        if (g_ascii_strcasecmp(text, each[*choice]) == 0)
            return true;
    }
    return tn_fail(error, TN_ERROR_USAGE, "expected %s, found \"%s\"", words, text);
}

static bool read_integer(const char *text, uint64_t min, uint64_t max, uint64_t *integer,
                         GError **error) {
    return g_ascii_string_to_unsigned(text, 10, min, max, integer, NULL) ||
           tn_fail(error, TN_ERROR_USAGE, "expected an integer from %lu to %lu, found \"%s\"", min,
                   max, text);
}

static bool read_format_among(tn_options *options, const char *text, const char *words,
                              GError **error) {
    int choice;
    if (!read_choice(text, words, &choice, error))
        return false;
    options->format = (tn_format)choice;
    return true;
}

static bool read_format(tn_options *options, const char *text, GError **error) {
    return read_format_among(options, text, "text|csv|json", error);
}

static bool read_format_or_dot(tn_options *options, const char *text, GError **error) {
    return read_format_among(options, text, "text|csv|json|dot", error);
}

static bool read_join_distribution(tn_options *options, const char *text, GError **error) {
    int choice;
    if (!read_choice(text, "auto|broadcast|shuffle", &choice, error))
        return false;
    options->join_distribution = (tn_join_distribution)choice;
    options->has_join_distribution = true;
    return true;
}

static bool read_backend(tn_options *options, const char *text, GError **error) {
    int choice;
    if (!read_choice(text, "local|mpi", &choice, error))
        return false;
    options->uses_mpi = choice == 1;
    return true;
}

static bool read_cost_model(tn_options *options, const char *text, GError **error) {
    int choice;
    if (!read_choice(text, "starrocks|seconds", &choice, error))
        return false;
    options->cost_model = choice == 0 ? "starrocks" : "seconds";
    return true;
}

static bool read_seed(tn_options *options, const char *text, GError **error) {
    options->has_seed = true;
    return read_integer(text, 0, MAX_SEED, &options->seed, error);
}

static bool read_threads(tn_options *options, const char *text, GError **error) {
    return read_integer(text, 1, MAX_THREADS, &options->n_threads, error);
}

static bool read_workers(tn_options *options, const char *text, GError **error) {
    uint64_t count;
    if (!read_integer(text, 1, MAX_WORKERS, &count, error))
        return false;
    options->n_workers = (uint32_t)count;
    return true;
}

static bool read_memory(tn_options *options, const char *text, GError **error) {
    double bytes;
    if (!tn_units_parse(text, TN_UNIT_BYTES, &bytes, error))
        return false;
    options->memory_bytes = (uint64_t)MIN(bytes, (double)G_MAXSSIZE);
    return options->memory_bytes > 0 || tn_fail(error, TN_ERROR_USAGE, "expected a size above 0");
}

/* Sets exactly one of read, text, list and flag. */
typedef struct {
    tn_takes group;
    char letter;
    const char *name, *value, *help;
    option_reader *read;
    const char **text;
    tn_name_list *list;
    bool *flag;
} shared_option;

typedef TN_LIST(shared_option) shared_option_list;

static shared_option_list options_taken(tn_options *options, unsigned takes) {
    tn_session_sources *sources = &options->sources;
    const shared_option all[] = {
        {TN_TAKES_LAKE, .name = "lake", "DIR", "A folder or URL of tables", .text = &sources->lake},
        {TN_TAKES_LAKE, .name = "schema", "FILE", "CREATE TABLE statements",
         .text = &sources->schema},
        {TN_TAKES_LAKE, .name = "csv-backslash-escapes", NULL,
         "In CSV tables, \\ escapes a character",
         .flag = &sources->lake_options.csv_backslash_escapes},
        {TN_TAKES_STATS, .name = "stats", "FILE", "Statistics in place of data",
         .text = &sources->stats},
        {TN_TAKES_STATS, .name = "dump", "FILE", "A StarRocks query dump", .text = &sources->dump},
        {TN_TAKES_SQL, .name = "command", "SQL", "Statements, in place of a file", .letter = 'c',
         .text = &options->sql},
        {TN_TAKES_OUTPUT, .name = "output", "PATH", "Where to write", .letter = 'o',
         .text = &options->output},
        {TN_TAKES_FORMAT, .name = "format", "text|csv|json", "How to print", .read = read_format},
        {TN_TAKES_DOT, .name = "format", "text|csv|json|dot", "How to print",
         .read = read_format_or_dot},
        {TN_TAKES_SCHEDULERS, .name = "scheduler", "NAME[:KEY=VALUE,...]",
         "A scheduler: see tarn list", .list = &options->schedulers},
        {TN_TAKES_ESTIMATORS, .name = "estimator", "NAME[:KEY=VALUE,...]",
         "An estimator: see tarn list", .list = &options->estimators},
        {TN_TAKES_PLUGINS, .name = "plugin", "FILE.so", "Load a scheduler or estimator",
         .list = &options->plugins},
        {TN_TAKES_PLANNING, .name = "join-distribution", "auto|broadcast|shuffle",
         "Force it wherever a join allows it", .read = read_join_distribution},
        {TN_TAKES_PLANNING, .name = "disable-rule", "NAME", "Plan without this rule: see tarn list",
         .list = &options->disabled_rules},
        {TN_TAKES_PLANNING, .name = "cost-model", "starrocks|seconds",
         "What the optimizer minimizes", .read = read_cost_model},
        {TN_TAKES_PLANNING, .name = "profile", "FILE", "Costs from tarn calibrate",
         .text = &options->profile},
        {TN_TAKES_SEED, .name = "seed", "N", "The random seed", .read = read_seed},
        {TN_TAKES_WORKERS, .name = "workers", "N", "Workers to plan for and run on",
         .read = read_workers},
        {TN_TAKES_BACKEND, .name = "backend", "local|mpi", "Run workers as threads or as MPI ranks",
         .read = read_backend},
        {TN_TAKES_BACKEND, .name = "hostfile", "FILE", "The machines for mpi, in mpirun's format",
         .text = &options->hostfile},
        {TN_TAKES_THREADS, .name = "threads", "N",
         "Threads in all (default: one for each processor)", .read = read_threads},
        {TN_TAKES_MEMORY, .name = "memory", "SIZE", "The most that a query may use",
         .read = read_memory},
    };
    if (takes & TN_TAKES_DOT)
        takes &= ~(unsigned)TN_TAKES_FORMAT;
    shared_option_list taken = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (all[i].group & takes)
            TN_PUSH(options->arena, &taken, all[i]);
    }
    return taken;
}

/* What GOption found for one shared option. */
typedef struct {
    GStrv texts;
    gboolean is_set;
} found_option;

static bool apply(tn_options *options, const shared_option *option, const found_option *found,
                  GError **error) {
    if (option->flag)
        *option->flag = found->is_set;
    for (size_t i = 0; found->texts && found->texts[i]; i++) {
        const char *text = tn_arena_strdup(options->arena, found->texts[i]);
        if (option->list) {
            TN_PUSH(options->arena, option->list, text);
        } else if (option->text && !*text && option->text != &options->sql) {
            return tn_fail(error, TN_ERROR_USAGE, "--%s: expected %s, found empty text",
                           option->name, option->value);
        } else if (option->text && i == 0) {
            *option->text = text;
        } else if (option->text) {
            return tn_fail(error, TN_ERROR_USAGE, "--%s: given more than once", option->name);
        } else if (!option->read(options, text, error)) {
            g_prefix_error(error, "--%s: ", option->name);
            return false;
        }
    }
    return true;
}

static GOptionContext *new_context(tn_arena *arena, const tn_syntax *syntax,
                                   shared_option_list shared, found_option *found) {
    GOptionEntry *entries = TN_NEW_ARRAY(arena, GOptionEntry, shared.n + 1);
    for (size_t i = 0; i < shared.n; i++) {
        const shared_option *option = &shared.items[i];
        entries[i] = (GOptionEntry){
            .long_name = option->name,
            .short_name = option->letter,
            .arg = option->flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
            .arg_data = option->flag ? (void *)&found[i].is_set : (void *)&found[i].texts,
            .description = option->help,
            .arg_description = option->value,
        };
    }
    GOptionContext *context = g_option_context_new(syntax->operands);
    g_option_context_set_summary(context, syntax->summary);
    if (syntax->own)
        g_option_context_add_main_entries(context, syntax->own, NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

static bool take_operands(tn_options *options, const tn_syntax *syntax, char **rest,
                          GError **error) {
    for (; *rest; rest++) {
        if (strcmp(*rest, "--") == 0)
            continue;
        if (options->operands.n == syntax->max_operands)
            return tn_fail(error, TN_ERROR_USAGE, "unexpected argument \"%s\"", *rest);
        TN_PUSH(options->arena, &options->operands, tn_arena_strdup(options->arena, *rest));
    }
    return options->operands.n >= syntax->min_operands ||
           tn_fail(error, TN_ERROR_USAGE, "expected %s", syntax->operands);
}

bool tn_options_parse(tn_options *options, const tn_syntax *syntax, char **arguments,
                      GError **error) {
    *options =
        (tn_options){.arena = tn_arena_new(), .seed = 1, .n_threads = g_get_num_processors()};
    g_set_prgname(tn_arena_printf(options->arena, "tarn %s", syntax->name));
    shared_option_list shared = options_taken(options, syntax->takes);
    found_option *found = TN_NEW_ARRAY(options->arena, found_option, shared.n);
    g_autoptr(GOptionContext) context = new_context(options->arena, syntax, shared, found);
    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GError) fault = NULL;
    if (g_option_context_parse_strv(context, &rest, &fault)) {
        for (size_t i = 0; i < shared.n; i++) {
            if (!fault)
                apply(options, &shared.items[i], &found[i], &fault);
            g_strfreev(found[i].texts);
        }
    }
    if (fault)
        return tn_fail(error, TN_ERROR_USAGE, "%s", fault->message);
    options->sources.analyze = (tn_analyze_options){
        .when = TN_ANALYZE_REFRESH, .n_threads = options->n_threads, .seed = options->seed};
    return take_operands(options, syntax, rest + 1, error);
}

void tn_options_clear(tn_options *options) {
    tn_arena_free(options->arena);
}

tn_workbench *tn_options_open_workbench(const tn_options *options, uint32_t n_workers,
                                        GError **error) {
    if (options->estimators.n > 1 || options->schedulers.n > 1)
        return tn_fail_null(error, TN_ERROR_USAGE,
                            "expected at most one estimator and one scheduler");
    if (options->hostfile && !options->uses_mpi)
        return tn_fail_null(error, TN_ERROR_USAGE, "--hostfile needs --backend mpi");
    tn_workbench_settings settings = {
        .sources = options->sources,
        .plugins = options->plugins,
        .estimator = options->estimators.n ? options->estimators.items[0] : NULL,
        .scheduler = options->schedulers.n ? options->schedulers.items[0] : NULL,
        .disabled_rules = options->disabled_rules,
        .join_distribution = options->join_distribution,
        .n_workers = options->n_workers ? options->n_workers : n_workers,
        .n_threads = options->n_threads,
        .memory_bytes = options->memory_bytes,
        .seed = options->seed,
        .uses_mpi = options->uses_mpi,
        .hostfile = options->hostfile,
        .profile = options->profile,
        .costs_in_seconds = g_strcmp0(options->cost_model, "seconds") == 0,
    };
    tn_workbench *workbench = tn_workbench_open(&settings, error);
    const tn_dump *dump = workbench ? workbench->session->dump : NULL;
    for (size_t i = 0; dump && i < dump->warnings.n; i++)
        tn_output_remark("%s", dump->warnings.items[i]);
    if (dump && dump->n_workers > 0 && options->n_workers == 0)
        workbench->planning.n_workers = dump->n_workers;
    return workbench;
}

bool tn_options_read_sql(const tn_options *options, tn_sql_source *source, GError **error) {
    if (options->sql && options->operands.n > 0)
        return tn_fail(error, TN_ERROR_USAGE, "expected a file or -c, found both");
    if (options->sql) {
        *source = (tn_sql_source){.name = "<command line>", .text = options->sql};
        return true;
    }
    bool is_piped = options->operands.n == 0 || strcmp(options->operands.items[0], "-") == 0;
    const char *path = is_piped ? "/dev/stdin" : options->operands.items[0];
    g_autofree char *text = tn_sql_read_file(path, error);
    if (!text)
        return false;
    if (!is_piped && !text[strspn(text, " \t\r\n")])
        return tn_fail(error, TN_ERROR_INPUT, "%s: the file is empty", path);
    *source = (tn_sql_source){.name = is_piped ? "<standard input>" : path,
                              .text = tn_arena_strdup(options->arena, text)};
    return true;
}
