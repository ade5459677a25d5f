#include "bench/study/digest.h"

#include "base/file.h"
#include "model/parameters.h"
#include "model/plan/explain.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
    GString *parts;
    cJSON *inputs;
    GError **fault; /* the first failed read */
} digester;

/* Each part is hashed by itself, so that no two lists of parts read alike. */
static void add_bytes(GString *parts, const char *bytes, size_t length) {
    XXH128_hash_t hash = XXH3_128bits(bytes, length);
    g_string_append_printf(parts, "%016lx%016lx", hash.high64, hash.low64);
}

static void add_text(GString *parts, const char *text) {
    add_bytes(parts, text, strlen(text));
}

static void add_input(digester d, const char *name, const char *bytes, size_t length) {
    size_t start = d.parts->len;
    add_bytes(d.parts, bytes, length);
    if (!tn_json_get(d.inputs, name))
        cJSON_AddStringToObject(d.inputs, name, d.parts->str + start);
}

/* Text that names no file, or one that is closed to us, adds nothing. To pass over any other
 * failure would let the runs of one input stand for another's. */
static void add_file_as(digester d, const char *path, const char *name) {
    bool exists;
    struct stat status;
    if (!path || *d.fault || !tn_file_exists(path, &exists, d.fault) || !exists)
        return;
    if (stat(path, &status) != 0) {
        tn_file_fail(path, d.fault);
        return;
    }
    if (S_ISFIFO(status.st_mode)) { /* what it held is gone, so no earlier run may pass for ours */
        g_autofree char *unique = g_uuid_string_random();
        add_input(d, name, unique, strlen(unique));
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file =
        S_ISREG(status.st_mode) ? g_mapped_file_new(path, FALSE, &cause) : NULL;
    if (file)
        add_input(d, name, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    else if (cause && !g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_ACCES))
        g_set_error_literal(d.fault, TN_ERROR, TN_ERROR_IO, cause->message);
}

static void add_file(digester d, const char *path) {
    add_file_as(d, path, path);
}

static const char *finish(tn_arena *arena, const char *parts) {
    g_autoptr(GString) digest = g_string_new(NULL);
    add_text(digest, parts);
    return tn_arena_strdup(arena, digest->str);
}

static const char *finish_unless_faulty(tn_arena *arena, digester d, GError **error) {
    if (!*d.fault)
        return finish(arena, d.parts->str);
    g_propagate_error(error, g_steal_pointer(d.fault));
    return NULL;
}

/* Leaves out what cannot change a run. */
static void add_scenario(digester d, const tn_scenario *scenario) {
    g_autoptr(cJSON) json = cJSON_Duplicate(scenario->json, true);
    const char *const unused[] = {"description", "schedulers", "estimators", "seeds"};
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(json, unused[i]);
    cJSON *host;
    cJSON_ArrayForEach (host, tn_json_get(tn_json_get(json, "cluster"), "hosts"))
        cJSON_DeleteItemFromObjectCaseSensitive(host, "price");
    g_autofree char *text = tn_json_print(json);
    add_text(d.parts, text);
    if (scenario->fetched_layout)
        add_input(d, "layout", scenario->fetched_layout, strlen(scenario->fetched_layout));
    for (size_t i = 0; i < scenario->inputs.n; i++)
        add_file(d, scenario->inputs.items[i]);
    add_file(d, scenario->stats);
    add_file(d, scenario->schema);
    add_file(d, scenario->dump);
    add_file(d, scenario->hostfile);
}

/* A plan's text leaves things out, such as the rows of VALUES. Views have no query's name. */
static void add_statements(digester d, tn_query_list statements) {
    for (size_t i = 0; i < statements.n; i++) {
        const char *query = statements.items[i].name, *sql = statements.items[i].statement.sql;
        g_autofree char *name =
            query ? g_strconcat("query ", query, NULL) : g_strdup_printf("statement %zu", i + 1);
        add_input(d, name, sql, strlen(sql));
    }
}

static bool add_tables(digester d, const tn_session *session, GError **error) {
    for (size_t i = 0; session && i < session->opened.n; i++) {
        const tn_table *table = session->opened.items[i];
        const char *identity = table->source->identity(table->source, error);
        if (!identity)
            return false;
        g_autofree char *name = g_strconcat("table ", table->name, NULL);
        add_input(d, name, identity, strlen(identity));
    }
    return true;
}

const char *tn_digest_variant(tn_arena *arena, const tn_experiment *experiment,
                              const tn_variant *variant, const tn_experiment_options *options,
                              cJSON *inputs, GError **error) {
    g_autoptr(GString) parts = g_string_new(NULL);
    g_autoptr(GError) fault = NULL;
    digester d = {parts, inputs, &fault};
    add_file_as(d, "/proc/self/exe", "program");
    for (size_t i = 0; i < options->registries->plugins.n; i++)
        add_file(d, options->registries->plugins.items[i]);
    add_scenario(d, experiment->scenario);
    add_statements(d, experiment->statements);
    g_string_append_printf(parts, " %lu ", options->memory_bytes);
    add_text(parts, variant->estimator ? variant->estimator : "");
    for (size_t i = 0; i < variant->queries.n; i++) {
        const tn_planned_query *query = &variant->queries.items[i];
        g_autofree char *plan = tn_explain_text(query->plan, (tn_explain_options){.costs = true});
        add_text(parts, query->name);
        add_text(parts, plan);
    }
    return add_tables(d, experiment->session, error) ? finish_unless_faulty(arena, d, error) : NULL;
}

const char *tn_digest_policy(tn_arena *arena, const char *variant_digest, const tn_policy *policy,
                             cJSON *inputs, GError **error) {
    g_autoptr(GString) parts = g_string_new(variant_digest);
    g_autoptr(GError) fault = NULL;
    digester d = {parts, inputs, &fault};
    add_text(parts, policy->spelling);
    /* Any word may be a file, as in a command line. */
    for (size_t i = 0; i < tn_parameters_count(policy->scheduler->parameters); i++) {
        const tarn_argument *argument = &policy->arguments[i];
        g_autofree char *folder = g_canonicalize_filename(argument->folder, NULL);
        g_auto(GStrv) words = NULL;
        add_file(d, argument->text);
        g_shell_parse_argv(argument->text, NULL, &words, NULL);
        for (size_t j = 0; words && words[j]; j++) {
            g_autofree char *path = g_canonicalize_filename(words[j], folder);
            add_file_as(d, path, words[j]);
        }
    }
    return finish_unless_faulty(arena, d, error);
}

const char *tn_digest_run(tn_arena *arena, const char *policy_digest, uint64_t seed,
                          tn_run_source source, bool keeps_ranges) {
    /* Only root's runs on netns have their disks and CPU limited. */
    bool is_privileged = source == TN_RUN_MEASURED && geteuid() == 0;
    g_autofree char *parts = g_strdup_printf("%s %lu %d %d %d", policy_digest, seed, source,
                                             keeps_ranges, is_privileged);
    return finish(arena, parts);
}
