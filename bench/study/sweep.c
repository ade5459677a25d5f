#include "bench/study/sweep.h"

#include <string.h>

enum { MAX_KEYS = 100, MAX_KEY_BYTES = 1000 };

static const char *text_of(tn_arena *arena, const cJSON *value) {
    if (cJSON_IsString(value))
        return value->valuestring;
    g_autoptr(GString) text = g_string_new(NULL);
    tn_json_append(text, value);
    return tn_arena_strdup(arena, text->str);
}

static tn_sweep_point_list multiply(tn_arena *arena, tn_sweep_point_list points,
                                    const cJSON *values) {
    tn_sweep_point_list product = {0};
    for (size_t i = 0; i < points.n; i++) {
        const cJSON *value;
        cJSON_ArrayForEach (value, values) {
            bool is_case = cJSON_IsObject(values);
            tn_setting setting = {values->string, value,
                                  is_case ? value->string : text_of(arena, value), is_case};
            tn_sweep_point point = points.items[i];
            point.label = tn_arena_printf(arena, "%s%s%s=%s", point.label,
                                          point.settings.n ? ", " : "", setting.key, setting.text);
            TN_PUSH(arena, &point.settings, setting);
            TN_PUSH(arena, &product, point);
        }
    }
    return product;
}

static void check_cases(tn_json_reader *reader, const cJSON *cases) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *changes;
    cJSON_ArrayForEach (changes, cases) {
        if (!cJSON_IsObject(changes))
            tn_json_fail_expected(reader, changes, "an object of keys and their new values");
        else if (!g_hash_table_add(names, changes->string))
            tn_json_fail(reader, changes, "an earlier case has this name");
    }
}

static void check_size(tn_json_reader *reader, const cJSON *sweep) {
    double n_points = 1;
    const cJSON *values;
    cJSON_ArrayForEach (values, sweep) {
        n_points *= MAX(cJSON_GetArraySize(values), 1);
        if (strlen(values->string) > MAX_KEY_BYTES)
            tn_json_fail(reader, sweep, "a key may have %d bytes", MAX_KEY_BYTES);
    }
    if (cJSON_GetArraySize(sweep) > MAX_KEYS)
        tn_json_fail(reader, sweep, "a sweep may have %d keys", MAX_KEYS);
    if (n_points > TN_SWEEP_MAX_POINTS)
        tn_json_fail(reader, sweep, "more than %d combinations, which is the limit: found %.15g",
                     TN_SWEEP_MAX_POINTS, n_points);
}

bool tn_sweep_points(tn_arena *arena, const cJSON *scenario, const char *path,
                     tn_sweep_point_list *points, GError **error) {
    tn_json_reader reader = {.root = scenario, .name = path};
    const cJSON *sweep =
        cJSON_IsObject(scenario) ? tn_json_object(&reader, scenario, "sweep") : NULL;
    *points = (tn_sweep_point_list){0};
    TN_PUSH(arena, points, (tn_sweep_point){.label = ""});
    check_size(&reader, sweep);
    for (const cJSON *values = sweep ? sweep->child : NULL; values && !reader.error;
         values = values->next) {
        if (cJSON_IsObject(values))
            check_cases(&reader, values);
        if (!values->child)
            tn_json_fail_expected(&reader, values, "a list of values, or an object of named cases");
        else if (tn_json_get(sweep, values->string) != values)
            tn_json_fail(&reader, values, "swept twice");
        else
            *points = multiply(arena, *points, values);
    }
    return tn_json_finish(&reader, error);
}

bool tn_sweep_blame(const tn_sweep_point *point, GError **error) {
    if (*point->label)
        g_prefix_error(error, "with %s: ", point->label);
    return false;
}

/* A NAME[:KEY=VALUE,...] less one parameter. The caller frees it. */
static GString *without_parameter(const char *spelling, const char *key) {
    g_auto(GStrv) halves = g_strsplit(spelling, ":", 2);
    g_auto(GStrv) pairs = g_strsplit(halves[1] ? halves[1] : "", ",", 0);
    g_autofree char *prefix = g_strconcat(key, "=", NULL);
    GString *rest = g_string_new(halves[0]);
    for (char **pair = pairs; *pair; pair++) {
        if (!g_str_has_prefix(*pair, prefix))
            g_string_append_printf(rest, "%c%s", strchr(rest->str, ':') ? ',' : ':', *pair);
    }
    return rest;
}

/* The PARAMETER of a key NAME:PARAMETER, if the spelling has that NAME; otherwise NULL. */
static const char *parameter_for(const char *key, const char *spelling) {
    size_t length = strcspn(key, ":");
    bool matches = length > 0 && key[length] && strcspn(spelling, ":") == length &&
                   strncmp(key, spelling, length) == 0;
    return matches ? key + length + 1 : NULL;
}

const char *tn_sweep_unswept(tn_arena *arena, const tn_sweep_point *point, const char *spelling) {
    for (size_t i = 0; i < point->settings.n; i++) {
        const char *parameter = parameter_for(point->settings.items[i].key, spelling);
        if (parameter) {
            g_autoptr(GString) rest = without_parameter(spelling, parameter);
            spelling = tn_arena_strdup(arena, rest->str);
        }
    }
    return spelling;
}

static bool set_parameter(cJSON *scenario, const char *key, const cJSON *value, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    bool is_used = false;
    for (const char *const *list = TN_JSON_WORDS("schedulers", "estimators"); *list; list++) {
        cJSON *spelling;
        cJSON_ArrayForEach (spelling, tn_json_get(scenario, *list)) {
            const char *parameter =
                cJSON_IsString(spelling) ? parameter_for(key, spelling->valuestring) : NULL;
            if (!parameter)
                continue;
            g_autoptr(GString) changed = without_parameter(spelling->valuestring, parameter);
            g_string_append_printf(changed, "%c%s=%s", strchr(changed->str, ':') ? ',' : ':',
                                   parameter, text_of(arena, value));
            cJSON_SetValuestring(spelling, changed->str);
            is_used = true;
        }
    }
    return is_used || tn_fail(error, TN_ERROR_INPUT, "no scheduler or estimator \"%.*s\" is listed",
                              (int)strcspn(key, ":"), key);
}

/* A list's member goes by its position or its "name". */
static cJSON *member_of(const cJSON *list, const char *step) {
    guint64 position;
    if (g_ascii_string_to_unsigned(step, 10, 0, G_MAXINT, &position, NULL))
        return cJSON_GetArrayItem(list, (int)position);
    cJSON *member;
    cJSON_ArrayForEach (member, list) {
        if (g_strcmp0(cJSON_GetStringValue(tn_json_get(member, "name")), step) == 0)
            return member;
    }
    return NULL;
}

/* Keys that the scenario leaves out are added, and checked when it is loaded. */
static bool set_path(cJSON *scenario, const char *key, const cJSON *value, GError **error) {
    g_auto(GStrv) steps = g_strsplit_set(key, ".[]", 0);
    cJSON *parent = NULL, *at = scenario;
    const char *last_step = NULL;
    for (char **step = steps; *step; step++) {
        if (!**step)
            continue;
        parent = at;
        last_step = *step;
        if (cJSON_IsObject(parent)) {
            at = cJSON_GetObjectItemCaseSensitive(parent, *step);
            at = at ? at : cJSON_AddObjectToObject(parent, *step);
        } else if (!(at = member_of(parent, *step))) {
            return tn_fail(error, TN_ERROR_INPUT, "the scenario has no \"%s\" there", *step);
        }
    }
    if (!parent)
        return tn_fail(error, TN_ERROR_INPUT, "expected a path such as cluster.hosts[0].count");
    cJSON *copy = cJSON_Duplicate(value, true);
    if (cJSON_IsObject(parent))
        cJSON_ReplaceItemInObjectCaseSensitive(parent, last_step, copy);
    else
        cJSON_ReplaceItemViaPointer(parent, at, copy);
    return true;
}

bool tn_sweep_set(cJSON *scenario, const char *key, const cJSON *value, GError **error) {
    if ((strchr(key, ':') ? set_parameter : set_path)(scenario, key, value, error))
        return true;
    g_prefix_error(error, "%s: ", key);
    return false;
}

static bool apply(cJSON *scenario, const tn_setting *setting, GError **error) {
    if (!setting->is_case)
        return tn_sweep_set(scenario, setting->key, setting->value, error);
    const cJSON *change;
    cJSON_ArrayForEach (change, setting->value) {
        if (!tn_sweep_set(scenario, change->string, change, error)) {
            g_prefix_error(error, "%s.%s.", setting->key, setting->text);
            return false;
        }
    }
    return true;
}

/* A sweep can be far longer than the rest, and would be copied for each of its own points. */
static cJSON *copy_without_sweep(const cJSON *scenario) {
    if (!cJSON_IsObject(scenario))
        return cJSON_Duplicate(scenario, true);
    cJSON *copy = cJSON_CreateObject();
    const cJSON *sweep = cJSON_GetObjectItemCaseSensitive(scenario, "sweep"), *member;
    cJSON_ArrayForEach (member, scenario) {
        if (member != sweep)
            cJSON_AddItemToObject(copy, member->string, cJSON_Duplicate(member, true));
    }
    return copy;
}

cJSON *tn_sweep_apply(const cJSON *scenario, const tn_sweep_point *point, const char *path,
                      GError **error) {
    g_autoptr(cJSON) plain = copy_without_sweep(scenario);
    cJSON_DeleteItemFromObjectCaseSensitive(plain, "target");
    for (size_t i = 0; i < point->settings.n; i++) {
        if (!apply(plain, &point->settings.items[i], error)) {
            g_prefix_error(error, "%s: sweep.", path);
            return NULL;
        }
    }
    if (!tn_json_get(plain, "sweep") && !tn_json_get(plain, "target"))
        return g_steal_pointer(&plain);
    return tn_fail_null(error, TN_ERROR_INPUT,
                        "%s: sweep: \"sweep\" and \"target\" hold for all points", path);
}

tn_sweep_line_list tn_sweep_lines(tn_arena *arena, const cJSON *scenario) {
    tn_sweep_line line = {.stride = 1};
    size_t n_points = 1, key = 0;
    const cJSON *values;
    cJSON_ArrayForEach (values, tn_json_get(scenario, "sweep")) {
        size_t n = (size_t)cJSON_GetArraySize(values);
        n_points *= n;
        line.stride *= n;
        if (n > line.n)
            line = (tn_sweep_line){.key = key, .stride = 1, .n = n};
        key++;
    }
    tn_sweep_line_list lines = {0};
    for (line.first = 0; line.n > 1 && line.first < n_points; line.first++) {
        if (line.first / line.stride % line.n == 0)
            TN_PUSH(arena, &lines, line);
    }
    return lines;
}
