#include "cli/scenario_runs.h"

#include "base/file.h"
#include "cli/progress.h"

bool tn_scenario_command_parse(tn_scenario_command *command, const tn_subcommand *subcommand,
                               bool stores, char **arguments, GError **error) {
    const GOptionEntry own[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &command->changes,
         "Replace one of the scenario's values (repeats)", "KEY=VALUE"},
        {"ranges", 0, 0, G_OPTION_ARG_NONE, &command->with_ranges, "List every scan range", NULL},
        {"timeline", 0, 0, G_OPTION_ARG_FILENAME, &command->timeline,
         "Write the runs as Chrome trace events, for Perfetto", "FILE"},
        {stores ? "shard" : NULL, 0, 0, G_OPTION_ARG_FILENAME, &command->shard,
         "Only simulate and store share I of N, from 1", "I/N"},
        {0},
    };
    const tn_syntax syntax = {
        .name = subcommand->name,
        .operands = stores ? "SCENARIO -o DIR" : "SCENARIO",
        .summary = subcommand->summary,
        .takes = TN_TAKES_FORMAT | TN_TAKES_SEED | TN_TAKES_THREADS | TN_TAKES_MEMORY |
                 TN_TAKES_ESTIMATORS | TN_TAKES_SCHEDULERS | TN_TAKES_PLANNING | TN_TAKES_PLUGINS |
                 (stores ? TN_TAKES_OUTPUT : 0),
        .own = own,
        .min_operands = 1,
        .max_operands = 1,
    };
    return tn_options_parse(&command->options, &syntax, arguments, error);
}

void tn_scenario_command_clear(tn_scenario_command *command) {
    tn_options_clear(&command->options);
    g_strfreev(command->changes);
    g_free(command->timeline);
    g_free(command->shard);
}

static void replace(cJSON *scenario, const char *key, cJSON *value) {
    cJSON_DeleteItemFromObjectCaseSensitive(scenario, key);
    cJSON_AddItemToObject(scenario, key, value);
}

static void replace_list(cJSON *scenario, const char *key, tn_name_list texts) {
    if (texts.n > 0)
        replace(scenario, key, cJSON_CreateStringArray(texts.items, (int)texts.n));
}

/* A path on the command line starts at the working folder, and not at the scenario's. Any other
 * value is JSON, or else text. */
static cJSON *value_of(const char *key, const char *text) {
    const char *dot = strrchr(key, '.');
    bool is_path = g_strv_contains(TN_JSON_WORDS("lake", "stats", "schema", "dump", "file", "sql",
                                                 "trace", "hostfile", "profile"),
                                   dot ? dot + 1 : key);
    if (is_path && *text && strcmp(text, "null") != 0 && !strstr(text, "://")) {
        g_autofree char *path = g_canonicalize_filename(text, NULL);
        return cJSON_CreateString(path);
    }
    cJSON *json = tn_json_parse(text, key, NULL);
    return json ? json : cJSON_CreateString(text);
}

static bool apply_change(cJSON *scenario, const char *change, GError **error) {
    g_auto(GStrv) halves = g_strsplit(change, "=", 2);
    if (g_strv_length(halves) != 2)
        return tn_fail(error, TN_ERROR_USAGE,
                       "--set: expected KEY=VALUE, such as seeds=10, found \"%s\"", change);
    g_autoptr(cJSON) value = value_of(halves[0], halves[1]);
    if (tn_sweep_set(scenario, halves[0], value, error))
        return true;
    g_prefix_error(error, "--set ");
    return false;
}

cJSON *tn_scenario_command_read(const tn_scenario_command *command, GError **error) {
    static const char *const distributions[] = {[TN_JOIN_BY_COST] = "auto",
                                                [TN_JOIN_BROADCAST] = "broadcast",
                                                [TN_JOIN_SHUFFLE] = "shuffle"};
    const tn_options *options = &command->options;
    g_autoptr(cJSON) scenario = tn_scenario_read_json(options->operands.items[0], error);
    if (!cJSON_IsObject(scenario))
        return g_steal_pointer(&scenario);
    replace_list(scenario, "schedulers", options->schedulers);
    replace_list(scenario, "estimators", options->estimators);
    replace_list(scenario, "disable_rules", options->disabled_rules);
    if (options->has_seed)
        replace(scenario, "seeds", cJSON_CreateDoubleArray(&(double){(double)options->seed}, 1));
    if (options->has_join_distribution)
        replace(scenario, "join_distribution",
                cJSON_CreateString(distributions[options->join_distribution]));
    if (options->profile)
        replace(scenario, "profile", value_of("profile", options->profile));
    if (options->cost_model)
        replace(scenario, "cost_model", cJSON_CreateString(options->cost_model));
    for (char **change = command->changes; change && *change; change++) {
        if (!apply_change(scenario, *change, error))
            return NULL;
    }
    return g_steal_pointer(&scenario);
}

static void show_progress(void *context, tn_study_progress progress) {
    tn_progress_show(context, progress.n_done - progress.n_resumed,
                     progress.n_runs - progress.n_resumed);
}

static bool write_timeline(const tn_study *study, const char *path, GError **error) {
    tn_study_record_list runs = tn_study_records(study, study->arena);
    const tn_record **records = TN_NEW_ARRAY(study->arena, const tn_record *, runs.n);
    for (size_t i = 0; i < runs.n; i++)
        records[i] = runs.items[i].record;
    g_autofree char *text = tn_record_timeline(records, runs.n);
    return tn_file_write(path, text, strlen(text), error);
}

tn_study *tn_scenario_command_run(const tn_scenario_command *command, const cJSON *scenario,
                                  tn_study_options options, GError **error) {
    const tn_options *given = &command->options;
    g_autoptr(tn_registries) registries = tn_registries_new(given->plugins, error);
    if (!registries)
        return NULL;
    const char *path = given->operands.items[0];
    g_autofree char *folder = g_path_get_dirname(path);
    options.experiment = (tn_experiment_options){
        .registries = registries,
        .schedulers_folder = given->schedulers.n ? NULL : folder,
        .estimators_folder = given->estimators.n ? NULL : folder,
        .n_threads = given->n_threads,
        .memory_bytes = given->memory_bytes,
    };
    options.keeps_ranges = command->with_ranges || command->timeline;
    tn_progress progress = tn_progress_start("runs");
    tn_progress preparation = {0};
    options.experiment.steps = tn_progress_steps(&preparation);
    options.on_progress = show_progress;
    options.context = &progress;
    g_autoptr(tn_study) study = tn_study_run(scenario, path, &options, error);
    tn_progress_end(&preparation);
    tn_progress_end(&progress);
    if (study && command->timeline && !write_timeline(study, command->timeline, error))
        return NULL;
    return g_steal_pointer(&study);
}
