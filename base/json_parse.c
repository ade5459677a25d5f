/* JSON text to trees, whole or a list item at a time. */
#include "base/file.h"
#include "base/json.h"
#include "base/memory_limit.h"

#include <string.h>

enum { LONG_LIST_BYTES = 1 << 20, CONTEXT_CHARACTERS = 20 };
/* With what malloc adds. */
enum { VALUE_BYTES = sizeof(cJSON) + 16 };
static const char SPACE[] = " \t\r\n", NO_BREAK_SPACE[] = "\xc2\xa0";
static const tn_text_position START = {1, 1};

/* Stops at the end of the text. */
static size_t string_length(const char *quote) {
    const char *at = quote + 1;
    for (; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return (size_t)(at - quote) + (*at != '\0');
}

/* What the quotes, brackets and commas of a text show. */
typedef struct {
    size_t depth, n_commas;
    const char *last_mark; /* the last character outside space; a string's first */
    bool is_in_string;
} outline;

static outline outline_of(const char *text, const char *end) {
    outline seen = {.last_mark = text};
    const char *at = text;
    for (; at < end; at += *at == '"' ? string_length(at) : 1) {
        seen.depth += *at == '[' || *at == '{';
        seen.depth -= seen.depth > 0 && (*at == ']' || *at == '}');
        seen.n_commas += *at == ',';
        if (!g_ascii_isspace(*at))
            seen.last_mark = at;
    }
    seen.is_in_string = at > end;
    return seen;
}

/* cJSON gives no cause, and where it wants a key it stops one byte late. */
static const char *true_stop(const char *text, const char *stop) {
    if (stop == text || g_ascii_isspace(stop[-1]) || strchr("\"{[,:", stop[-1]))
        return stop;
    outline before = outline_of(text, stop - 1);
    bool follows_opening = before.last_mark < stop - 1 && strchr("{,", *before.last_mark);
    return follows_opening && !before.is_in_string && !g_ascii_isdigit(stop[-1]) ? stop - 1 : stop;
}

/* The mistakes that people make in JSON, or NULL. May move *at to the mistake. */
static const char *usual_mistake(const char *text, const char **at) {
    const char *rest = *at;
    outline before = outline_of(text, rest);
    if (rest[strspn(rest, SPACE)] == '\0')
        return text[strspn(text, SPACE)] ? "the text ends too soon" : "the text is empty";
    if (before.is_in_string)
        return *rest == '\\' ? "write a backslash in text as \\\\" : "this quote is never closed";
    if (before.depth >= CJSON_NESTING_LIMIT)
        return "it nests deeper than the limit of " G_STRINGIFY(CJSON_NESTING_LIMIT) " levels";
    if (*before.last_mark == ',' && (*rest == ']' || *rest == '}')) {
        *at = before.last_mark;
        return "remove the comma after the last item";
    }
    if (*rest == '#' || g_str_has_prefix(rest, "//") || g_str_has_prefix(rest, "/*"))
        return "comments are not allowed";
    if (*rest == '\'' || g_str_has_prefix(rest, "“") || g_str_has_prefix(rest, "”"))
        return "text takes straight double quotes";
    if (g_str_has_prefix(rest, "NaN") || g_str_has_prefix(rest + (*rest == '-'), "Infinity"))
        return "a number must be finite";
    if (g_str_has_prefix(rest, "```"))
        return "remove the Markdown fence";
    if (g_str_has_prefix(rest, NO_BREAK_SPACE))
        return "this is a no-break space";
    if (before.depth == 0 && before.last_mark < rest && strchr("]}", *before.last_mark))
        return "more text follows the end of the value";
    if (before.last_mark < rest && !strchr("{[,:", *before.last_mark) && strchr("\"{[", *rest))
        return "a comma or colon is missing before this";
    return NULL;
}

/* `origin` is where the text starts in its file. */
static void fail_syntax(const char *text, tn_text_position origin, const char *stop,
                        const char *name, GError **error) {
    const char *at = true_stop(text, stop), *mistake = usual_mistake(text, &at);
    tn_text_position position = tn_text_position_at(text, (size_t)(at - text));
    position.column += position.line == 1 ? origin.column - 1 : 0;
    position.line += origin.line - 1;
    g_autofree char *line = g_strndup(at, MAX(strcspn(at, "\r\n"), 1));
    g_autofree char *shown = tn_json_quote(line, CONTEXT_CHARACTERS);
    g_set_error(error, TN_ERROR, TN_ERROR_INPUT, "%s:%zu:%zu: invalid JSON%s%s", name,
                position.line, position.column, mistake ? ": " : " at ", mistake ? mistake : shown);
}

static bool check_tree_fits(const char *text, const char *name, GError **error) {
    size_t length = strlen(text);
    size_t n_values = length > LONG_LIST_BYTES ? outline_of(text, text + length).n_commas : 0;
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
        fail_syntax(text, START, stop, name, error);
    return json;
}

cJSON *tn_json_read_file(const char *path, GError **error) {
    g_autofree char *text = tn_file_read_text(path, error);
    return text ? tn_json_parse(text, path, error) : NULL;
}

/* Goes by quotes and brackets alone, and stops at the end of the text. */
static char *closing_bracket(char *at) {
    for (size_t depth = 0; *at; at += *at == '"' ? string_length(at) : 1) {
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
        at += string_length(at);
        at += strspn(at, SPACE);
        if (is_key && *at == ':' && at[1 + strspn(at + 1, SPACE)] == '[')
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
        cursor->rest = text[1 + strspn(text + 1, SPACE)] == ']' ? cursor->end : text;
    }
    cJSON_Delete((cJSON *)cursor->item);
    cursor->item = NULL;
    reader->cursor = NULL;
    const char *at = cursor->rest + strspn(cursor->rest, SPACE);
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
    fail_syntax(text, origin, at, reader->name, &reader->error);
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
