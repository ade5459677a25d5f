#include "model/scenario/scenario.h"

#include "model/scenario/loader.h"

#include <string.h>

enum { SCENARIO_VERSION = 1 };

static const char *const BACKENDS[] = {"local", "netns", "mpi", NULL};
static const char *const JOIN_DISTRIBUTIONS[] = {"auto", "broadcast", "shuffle", NULL};
/* bench/study reads the last two. */
static const char *const KEYS[] = {
    "version",
    "description",
    "cluster",
    "lake",
    "stats",
    "schema",
    "dump",
    "layout",
    "workload",
    "schedulers",
    "estimators",
    "backend",
    "seeds",
    "disable_rules",
    "join_distribution",
    "arrivals",
    "concurrency",
    "timeout",
    "warmup",
    "warmup_queries",
    "faults",
    "restarts",
    "decision_time",
    "hostfile",
    "profile",
    "cost_model",
    "sweep",
    "target",
    NULL,
};

const char *tn_backend_name(tn_backend backend) {
    return BACKENDS[backend];
}

const char *tn_loader_path(tn_loader *loader, const cJSON *object, const char *key) {
    const char *path = tn_json_text(&loader->reader, object, key, NULL);
    if (path && !*path)
        tn_json_fail_expected(&loader->reader, tn_json_get(object, key), "a path");
    if (!path || g_path_is_absolute(path) || strstr(path, "://"))
        return path;
    g_autofree char *folder = g_path_get_dirname(loader->scenario->path);
    if (strcmp(folder, ".") == 0)
        return path;
    g_autofree char *joined = g_build_filename(folder, path, NULL);
    return tn_arena_strdup(loader->arena, joined);
}

/* Repeats are refused, since records tell runs apart by these texts. */
static tn_scenario_texts read_texts(tn_loader *loader, const cJSON *root, const char *key) {
    tn_scenario_texts texts = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *list = tn_json_array(&loader->reader, root, key), *item;
    cJSON_ArrayForEach (item, list) {
        const char *text = tn_json_text(&loader->reader, item, NULL, "");
        if (!g_hash_table_add(seen, (char *)text))
            tn_json_fail(&loader->reader, item, "\"%s\" is listed twice", text);
        TN_PUSH(loader->arena, &texts, text);
    }
    return texts;
}

static void read_seeds(tn_loader *loader, const cJSON *root) {
    tn_json_reader *reader = &loader->reader;
    const cJSON *seeds = tn_json_get(root, "seeds"), *item;
    if (!cJSON_IsArray(seeds)) {
        int64_t n = tn_json_integer(reader, root, "seeds", 1, TN_MAX_SEEDS, 1);
        for (int64_t seed = 1; seed <= n; seed++)
            TN_PUSH(loader->arena, &loader->scenario->seeds, (uint64_t)seed);
        return;
    }
    if (!seeds->child || cJSON_GetArraySize(seeds) > TN_MAX_SEEDS)
        tn_json_fail(reader, seeds, "expected 1 to %d seeds", TN_MAX_SEEDS);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_double_hash, g_double_equal);
    cJSON_ArrayForEach (item, seeds) {
        int64_t seed = tn_json_integer(reader, item, NULL, 0, TN_JSON_MAX_INTEGER, 0);
        if (!g_hash_table_add(seen, (double *)&item->valuedouble))
            tn_json_fail(reader, item, "this seed is listed twice");
        TN_PUSH(loader->arena, &loader->scenario->seeds, (uint64_t)seed);
    }
}

static void read_data(tn_loader *loader, const cJSON *root) {
    tn_scenario *scenario = loader->scenario;
    scenario->lake = tn_loader_path(loader, root, "lake");
    scenario->stats = tn_loader_path(loader, root, "stats");
    scenario->schema = tn_loader_path(loader, root, "schema");
    scenario->dump = tn_loader_path(loader, root, "dump");
    if (scenario->dump && scenario->workload.n == 0)
        TN_PUSH(loader->arena, &scenario->workload,
                (tn_workload){.kind = TN_WORKLOAD_SQL, .path = scenario->dump, .repeat = 1});
    bool has_tables = scenario->lake || scenario->stats || scenario->schema || scenario->dump;
    if (tn_scenario_has_sql(scenario) && !has_tables)
        tn_json_fail(&loader->reader, tn_json_get(root, "workload"),
                     "SQL needs tables: give \"lake\", or \"stats\" to simulate without data");
}

static void read_costs(tn_loader *loader, const cJSON *root) {
    tn_scenario *scenario = loader->scenario;
    const char *path = tn_loader_path(loader, root, "profile");
    g_autoptr(GError) fault = NULL;
    scenario->costs = path ? tn_costs_load(loader->arena, path, &fault) : &tn_builtin_costs;
    if (fault)
        tn_json_fail(&loader->reader, tn_json_get(root, "profile"), "%s", fault->message);
    else if (path)
        TN_PUSH(loader->arena, &scenario->inputs, path);
    scenario->costs_in_seconds = tn_json_choice(&loader->reader, root, "cost_model",
                                                TN_JSON_WORDS("starrocks", "seconds"), 0) == 1;
}

static void read_study(tn_loader *loader, const cJSON *root) {
    tn_json_reader *reader = &loader->reader;
    tn_scenario *scenario = loader->scenario;
    scenario->description = tn_json_text(reader, root, "description", NULL);
    scenario->schedulers = read_texts(loader, root, "schedulers");
    if (!tn_json_get(root, "schedulers"))
        TN_PUSH(loader->arena, &scenario->schedulers, "count-balance");
    else if (scenario->schedulers.n == 0)
        tn_json_fail_expected(reader, tn_json_get(root, "schedulers"), "at least one scheduler");
    scenario->estimators = read_texts(loader, root, "estimators");
    scenario->disable_rules = read_texts(loader, root, "disable_rules");
    scenario->join_distribution = JOIN_DISTRIBUTIONS[tn_json_choice(
        reader, root, "join_distribution", JOIN_DISTRIBUTIONS, 0)];
    scenario->backend = (tn_backend)tn_json_choice(reader, root, "backend", BACKENDS, 0);
    scenario->names_backend = tn_json_get(root, "backend") != NULL;
    scenario->hostfile = tn_loader_path(loader, root, "hostfile");
    if (scenario->hostfile && scenario->backend != TN_BACKEND_MPI)
        tn_json_fail(reader, tn_json_get(root, "hostfile"), "only the backend \"mpi\" takes one");
    read_costs(loader, root);
    read_seeds(loader, root);
}

static void read_sections(tn_loader *loader, const cJSON *root) {
    tn_json_reader *reader = &loader->reader;
    tn_json_check_version(reader, root, SCENARIO_VERSION);
    tn_json_check_keys(reader, root, KEYS);
    tn_json_require(reader, root,
                    TN_JSON_WORDS("cluster", tn_json_get(root, "dump") ? NULL : "workload"));
    tn_loader_import_layout(loader, tn_json_get(root, "layout"));
    tn_loader_read_cluster(loader, tn_json_get(root, "cluster"));
    if (reader->error)
        return;
    tn_loader_read_layout(loader, tn_json_get(root, "layout"));
    tn_loader_read_workload(loader, tn_json_array(reader, root, "workload"));
    tn_loader_read_rules(loader, root);
    tn_loader_read_faults(loader, tn_json_array(reader, root, "faults"));
    read_data(loader, root);
    read_study(loader, root);
}

/* Takes json. */
static tn_scenario *load(cJSON *json, const char *path, tn_layout_fetcher *fetch_layout,
                         GError **error) {
    g_autoptr(tn_scenario) scenario = g_new0(tn_scenario, 1);
    scenario->arena = tn_arena_new();
    scenario->path = tn_arena_strdup(scenario->arena, path);
    scenario->json = json;
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    tn_loader loader = {.reader = {.root = json, .name = path},
                        .scenario = scenario,
                        .arena = scenario->arena,
                        .cluster = TN_NEW(scenario->arena, tn_cluster),
                        .fetch_layout = fetch_layout,
                        .hosts = hosts};
    scenario->cluster = loader.cluster;
    read_sections(&loader, json);
    return tn_json_finish(&loader.reader, error) ? g_steal_pointer(&scenario) : NULL;
}

cJSON *tn_scenario_read_json(const char *path, GError **error) {
    g_autoptr(cJSON) json = tn_json_read_large_file(path, "ranges", error);
    if (!cJSON_IsObject(json))
        return g_steal_pointer(&json);
    /* Here as well as on loading, since a newer sweep would be taken for a wrong one before then.
     */
    tn_json_reader reader = {.root = json, .name = path};
    tn_json_check_version(&reader, json, SCENARIO_VERSION);
    return tn_json_finish(&reader, error) ? g_steal_pointer(&json) : NULL;
}

tn_scenario *tn_scenario_load(const char *path, GError **error) {
    cJSON *json = tn_scenario_read_json(path, error);
    return json ? load(json, path, NULL, error) : NULL;
}

tn_scenario *tn_scenario_from_json(const cJSON *json, const char *path,
                                   tn_layout_fetcher *fetch_layout, GError **error) {
    return load(cJSON_Duplicate(json, true), path, fetch_layout, error);
}

void tn_scenario_free(tn_scenario *scenario) {
    if (!scenario)
        return;
    cJSON_Delete(scenario->json);
    tn_arena_free(scenario->arena);
    g_free(scenario);
}

bool tn_scenario_has_sql(const tn_scenario *scenario) {
    for (size_t i = 0; i < scenario->workload.n; i++) {
        if (scenario->workload.items[i].kind == TN_WORKLOAD_SQL)
            return true;
    }
    return false;
}
