/* JSON text to trees, whole or a list item at a time. */
#include "base/json.h"
#include "base/json_syntax.h"
#include "base/memory_limit.h"

#include <string.h>

enum { LONG_LIST_BYTES = 1 << 20 };
/* With what malloc adds. */
enum { VALUE_BYTES = sizeof(cJSON) + 16 };
static const tn_text_position START = {1, 1};

static bool check_tree_fits(const char *text, const char *name, GError **error) {
    size_t length = strlen(text);
    size_t n_values = length > LONG_LIST_BYTES ? tn_json_count_commas(text, length) : 0;
    if (tn_memory_check((double)(length + n_values * VALUE_BYTES), "this much JSON", error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

cJSON *tn_json_parse(const char *text, const char *name, GError **error) {
    if (!check_tree_fits(text, name, error))
        return NULL;
    const char *stop = text;
    cJSON *json = cJSON_ParseWithOpts(text, &stop, true);
    if (!json)
        tn_json_fail_syntax(text, START, stop, name, error);
    return json;
}

cJSON *tn_json_read_file(const char *path, GError **error) {
    g_autofree char *text = tn_file_read_text(path, error);
    return text ? tn_json_parse(text, path, error) : NULL;
}

/* Goes by quotes and brackets alone, and stops at the end of the text. */
static char *closing_bracket(char *at) {
    for (size_t depth = 0; *at; at += *at == '"' ? tn_json_string_length(at) : 1) {
        depth += *at == '[';
        if (*at == ']' && --depth == 0)
            break;
    }
    return at;
}

/* The opening bracket of the next list under the key, or NULL. */
static char *find_list(char *at, const char *key) {
    size_t length = strlen(key);
    while ((at = strchr(at, '"'))) {
        bool is_key = strncmp(at + 1, key, length) == 0 && at[1 + length] == '"';
        at += tn_json_string_length(at);
        at += strspn(at, TN_JSON_SPACE);
        if (is_key && *at == ':' && at[1 + strspn(at + 1, TN_JSON_SPACE)] == '[')
            return strchr(at, '[');
    }
    return NULL;
}

/* Moves a list's text into a raw node, which keeps its line and column in its unused numbers. */
static cJSON *lift_list(const char *text, char *open, char *close) {
    tn_text_position position = tn_text_position_at(text, (size_t)(open - text));
    char after = close[1];
    close[1] = '\0';
    cJSON *raw = cJSON_CreateRaw(open);
    close[1] = after;
    raw->valueint = (int)position.line;
    raw->valuedouble = (double)position.column;
    return raw;
}

/* Empties each long list under the key. Returns, for every list under it in order, the raw node or
 * NULL. Line breaks stay, so that the places of later faults do. */
static GPtrArray *lift_long_lists(char *text, const char *key) {
    GPtrArray *lifted = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    for (char *at = text; (at = find_list(at, key));) {
        char *close = closing_bracket(at);
        bool is_long = *close && close - at > LONG_LIST_BYTES;
        g_ptr_array_add(lifted, is_long ? lift_list(text, at, close) : NULL);
        for (at++; is_long && at < close; at++)
            *at = *at == '\n' ? '\n' : ' ';
        at = close;
    }
    return lifted;
}

static void put_back(cJSON *json, const char *key, GPtrArray *lifted, guint *n_seen) {
    for (cJSON *at = json->child; at && *n_seen < lifted->len; at = at->next) {
        if (!at->string || strcmp(at->string, key) != 0 || !cJSON_IsArray(at)) {
            put_back(at, key, lifted, n_seen);
            continue;
        }
        cJSON *raw = g_steal_pointer(&lifted->pdata[(*n_seen)++]);
        if (!raw)
            continue;
        raw->string = g_steal_pointer(&at->string);
        cJSON_ReplaceItemViaPointer(json, at, raw);
        at = raw;
    }
}

cJSON *tn_json_read_large_file(const char *path, const char *key, GError **error) {
    g_autofree char *text = tn_file_read_text(path, error);
    if (!text)
        return NULL;
    /* A key spelled with escapes would be in the tree but not be found in the text. */
    g_autoptr(GPtrArray) lifted = strstr(text, "\\u006") || strstr(text, "\\u007")
                                      ? g_ptr_array_new()
                                      : lift_long_lists(text, key);
    cJSON *json = tn_json_parse(text, path, error);
    if (json)
        put_back(json, key, lifted, &(guint){0});
    return json;
}

static void next_in_raw_list(tn_json_cursor *cursor) {
    tn_json_reader *reader = cursor->reader;
    const char *text = cursor->list->valuestring;
    if (cursor->n_items == 0) {
        cursor->end = text + strlen(text) - 1;
        cursor->rest = text[1 + strspn(text + 1, TN_JSON_SPACE)] == ']' ? cursor->end : text;
    }
    cJSON_Delete((cJSON *)cursor->item);
    cursor->item = NULL;
    reader->cursor = NULL;
    const char *at = cursor->rest + strspn(cursor->rest, TN_JSON_SPACE);
    if (reader->error || at == cursor->end)
        return;
    if (*at == ',' || at == text)
        cursor->item = cJSON_ParseWithLengthOpts(at + 1, (size_t)(cursor->end - at), &at, false);
    cursor->rest = at;
    if (cursor->item) {
        reader->cursor = cursor;
        return;
    }
    tn_text_position origin = {(size_t)cursor->list->valueint, (size_t)cursor->list->valuedouble};
    tn_json_fail_syntax(text, origin, at, reader->name, &reader->error);
}

bool tn_json_next(tn_json_cursor *cursor) {
    if (cJSON_IsRaw(cursor->list)) {
        next_in_raw_list(cursor);
    } else {
        const cJSON *list = tn_json_array(cursor->reader, cursor->list, NULL);
        cursor->item = !list ? NULL : cursor->item ? cursor->item->next : list->child;
    }
    cursor->n_items += cursor->item != NULL;
    return cursor->item != NULL;
}
