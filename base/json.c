#include "base/json.h"

#include "base/suggest.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { SHOWN_CHARACTERS = 60 };
static const double MIN_RATE = 1e-3;

bool tn_json_finish(tn_json_reader *reader, GError **error) {
    if (!reader->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&reader->error));
    return false;
}

/* Paths are found by search when a fault occurs, so that reading need not track them. */
static bool append_path(GString *path, const cJSON *from, const cJSON *to) {
    if (from == to)
        return true;
    size_t length = path->len, index = 0;
    for (const cJSON *child = from->child; child; child = child->next, index++) {
        if (cJSON_IsArray(from))
            g_string_append_printf(path, "[%zu]", index);
        else
            g_string_append_printf(path, "%s%s", length ? "." : "", child->string);
        if (append_path(path, child, to))
            return true;
        g_string_truncate(path, length);
    }
    return false;
}

void tn_json_fail(tn_json_reader *reader, const cJSON *at, const char *format, ...) {
    if (reader->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) path = g_string_new(NULL);
    if (!append_path(path, reader->root, at) && reader->cursor) {
        append_path(path, reader->root, reader->cursor->list);
        g_string_append_printf(path, "[%zu]", reader->cursor->n_items - 1);
        append_path(path, reader->cursor->item, at);
    }
    reader->error = g_error_new(TN_ERROR, TN_ERROR_INPUT, "%s: %s%s%s", reader->name, path->str,
                                path->len ? ": " : "", cause);
    g_strdelimit(reader->error->message, "\r\n", ' ');
}

static char *describe(const cJSON *value) {
    if (cJSON_IsString(value))
        return tn_json_quote(value->valuestring, SHOWN_CHARACTERS);
    if (cJSON_IsNumber(value))
        return g_strdup(tn_units_exact(value->valuedouble).text);
    if (cJSON_IsBool(value))
        return g_strdup(cJSON_IsTrue(value) ? "true" : "false");
    if (cJSON_IsArray(value) || cJSON_IsRaw(value))
        return g_strdup(value->child || cJSON_IsRaw(value) ? "a list" : "an empty list");
    return g_strdup(cJSON_IsObject(value) ? "an object" : "null");
}

void tn_json_fail_expected(tn_json_reader *reader, const cJSON *at, const char *what) {
    g_autofree char *found = describe(at);
    tn_json_fail(reader, at, "expected %s, found %s", what, found);
}

static int index_of(const char *const *words, const char *word) {
    for (int i = 0; words[i]; i++) {
        if (words[i][0] == word[0] && strcmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

/* Tests the first letter before the rest, since long lists of small objects come through here. */
static const cJSON *member_named(const cJSON *object, const char *key) {
    const cJSON *at = object && (uint8_t)object->type == cJSON_Object ? object->child : NULL;
    while (at && (at->string[0] != key[0] || strcmp(at->string, key) != 0))
        at = at->next;
    return at;
}

static void fail_unknown_key(tn_json_reader *reader, const cJSON *member,
                             const char *const *known) {
    tn_suggestion suggestion = {.typed = member->string};
    for (; *known; known++)
        tn_suggestion_offer(&suggestion, *known);
    g_autofree char *shown = tn_json_quote(member->string, SHOWN_CHARACTERS);
    tn_json_fail(reader, member, "unknown key %s; the nearest known key is \"%s\"", shown,
                 suggestion.nearest);
}

void tn_json_check_keys(tn_json_reader *reader, const cJSON *object, const char *const *known) {
    if (!object)
        return;
    if (!cJSON_IsObject(object))
        tn_json_fail_expected(reader, object, "an object");
    for (const cJSON *member = object->child; member && !reader->error; member = member->next) {
        if (index_of(known, member->string) < 0)
            fail_unknown_key(reader, member, known);
        else if (member_named(object, member->string) != member)
            tn_json_fail(reader, member, "this key is given twice");
    }
}

void tn_json_check_distinct_keys(tn_json_reader *reader, const cJSON *object) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        if (!g_hash_table_add(seen, member->string))
            tn_json_fail(reader, member, "this key is given twice");
    }
}

void tn_json_require(tn_json_reader *reader, const cJSON *object, const char *const *keys) {
    for (; object && *keys; keys++) {
        if (!tn_json_get(object, *keys))
            tn_json_fail(reader, object, "the key \"%s\" is missing", *keys);
    }
}

void tn_json_check_version(tn_json_reader *reader, const cJSON *object, int newest) {
    int64_t version = tn_json_integer(reader, object, "version", 1, TN_JSON_MAX_INTEGER, 1);
    if (version > newest)
        tn_json_fail(reader, tn_json_get(object, "version"),
                     "version %" PRId64 " is newer than this Tarn, which reads version %d", version,
                     newest);
}

const cJSON *tn_json_get(const cJSON *object, const char *key) {
    if (!key)
        return object;
    const cJSON *value = member_named(object, key);
    return value && (uint8_t)value->type == cJSON_NULL ? NULL : value;
}

static const cJSON *get_typed(tn_json_reader *reader, const cJSON *object, const char *key,
                              cJSON_bool (*has_type)(const cJSON *), const char *what) {
    const cJSON *value = tn_json_get(object, key);
    if (value && !has_type(value))
        tn_json_fail_expected(reader, value, what);
    return reader->error ? NULL : value;
}

const cJSON *tn_json_object(tn_json_reader *reader, const cJSON *object, const char *key) {
    return get_typed(reader, object, key, cJSON_IsObject, "an object");
}

const cJSON *tn_json_array(tn_json_reader *reader, const cJSON *object, const char *key) {
    return get_typed(reader, object, key, cJSON_IsArray, "a list");
}

const char *tn_json_text(tn_json_reader *reader, const cJSON *object, const char *key,
                         const char *fallback) {
    const cJSON *value = get_typed(reader, object, key, cJSON_IsString, "text in quotes");
    return value ? value->valuestring : fallback;
}

const char *tn_json_keep_text(tn_json_reader *reader, tn_arena *arena, const cJSON *object,
                              const char *key, const char *fallback) {
    const char *text = tn_json_text(reader, object, key, NULL);
    return text ? tn_arena_strdup(arena, text) : fallback;
}

bool tn_json_bool(tn_json_reader *reader, const cJSON *object, const char *key, bool fallback) {
    const cJSON *value = get_typed(reader, object, key, cJSON_IsBool, "true or false");
    return value ? cJSON_IsTrue(value) : fallback;
}

static bool is_within(const cJSON *value, double min, double max) {
    return cJSON_IsNumber(value) && isfinite(value->valuedouble) && value->valuedouble >= min &&
           value->valuedouble <= max;
}

static void fail_outside(tn_json_reader *reader, const cJSON *value, const char *kind, double min,
                         double max) {
    g_autoptr(GString) what = g_string_new(kind);
    if (isfinite(min) && max >= (double)TN_JSON_MAX_INTEGER && !(value->valuedouble > max))
        g_string_append_printf(what, " of at least %s", tn_units_exact(min).text);
    else if (isfinite(min))
        g_string_append_printf(what, " from %s to %s", tn_units_exact(min).text,
                               tn_units_exact(max).text);
    tn_json_fail_expected(reader, value, what->str);
}

double tn_json_number(tn_json_reader *reader, const cJSON *object, const char *key, double min,
                      double max, double fallback) {
    const cJSON *value = tn_json_get(object, key);
    if (value && !is_within(value, min, max))
        fail_outside(reader, value, "a number", min, max);
    return value && !reader->error ? value->valuedouble : fallback;
}

int64_t tn_json_integer(tn_json_reader *reader, const cJSON *object, const char *key, int64_t min,
                        int64_t max, int64_t fallback) {
    const cJSON *value = tn_json_get(object, key);
    double high = (double)MIN(max, TN_JSON_MAX_INTEGER);
    double low = (double)MAX(min, -TN_JSON_MAX_INTEGER);
    if (value && !(is_within(value, low, high) && value->valuedouble == floor(value->valuedouble)))
        fail_outside(reader, value, "an integer", low, high);
    return value && !reader->error ? (int64_t)value->valuedouble : fallback;
}

double tn_json_quantity(tn_json_reader *reader, const cJSON *object, const char *key, tn_unit unit,
                        double fallback) {
    const cJSON *value = tn_json_get(object, key);
    if (!value)
        return fallback;
    double quantity = value->valuedouble;
    if (cJSON_IsString(value) ? !tn_units_parse(value->valuestring, unit, &quantity, NULL)
                              : !is_within(value, 0, INFINITY))
        tn_json_fail_expected(reader, value, tn_units_expected(unit));
    else if (unit == TN_UNIT_RATE && quantity == 0)
        tn_json_fail_expected(reader, value, "a rate above zero (leave it out for no limit)");
    else if (unit == TN_UNIT_RATE && quantity < MIN_RATE)
        tn_json_fail_expected(reader, value, "a rate of at least 0.001 bytes a second");
    else if (unit == TN_UNIT_SECONDS && quantity > TN_MAX_SECONDS)
        tn_json_fail_expected(reader, value, "a time of at most 1e10 s");
    return reader->error ? fallback : quantity;
}

uint64_t tn_json_bytes(tn_json_reader *reader, const cJSON *object, const char *key,
                       uint64_t fallback) {
    double bytes = tn_json_quantity(reader, object, key, TN_UNIT_BYTES, NAN);
    if (bytes > (double)TN_JSON_MAX_INTEGER)
        tn_json_fail_expected(reader, tn_json_get(object, key), "a size of at most 8 PiB");
    return isnan(bytes) || reader->error ? fallback : (uint64_t)round(bytes);
}

int tn_json_choice(tn_json_reader *reader, const cJSON *object, const char *key,
                   const char *const *words, int fallback) {
    const cJSON *value = tn_json_get(object, key);
    if (!value)
        return fallback;
    int index = cJSON_IsString(value) ? index_of(words, value->valuestring) : -1;
    if (index >= 0)
        return index;
    g_autoptr(GString) what = g_string_new(NULL);
    for (size_t i = 0; words[i]; i++)
        g_string_append_printf(what, "%s\"%s\"", !i ? "" : words[i + 1] ? ", " : " or ", words[i]);
    tn_json_fail_expected(reader, value, what->str);
    return fallback;
}
