#include "base/json_syntax.h"

#include "base/json.h"

#include <string.h>

enum { CONTEXT_CHARACTERS = 20 };
static const char NO_BREAK_SPACE[] = "\xc2\xa0";

size_t tn_json_string_length(const char *quote) {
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
    for (; at < end; at += *at == '"' ? tn_json_string_length(at) : 1) {
        seen.depth += *at == '[' || *at == '{';
        seen.depth -= seen.depth > 0 && (*at == ']' || *at == '}');
        seen.n_commas += *at == ',';
        if (!g_ascii_isspace(*at))
            seen.last_mark = at;
    }
    seen.is_in_string = at > end;
    return seen;
}

size_t tn_json_count_commas(const char *text, size_t length) {
    return outline_of(text, text + length).n_commas;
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
    if (rest[strspn(rest, TN_JSON_SPACE)] == '\0')
        return text[strspn(text, TN_JSON_SPACE)] ? "the text ends too soon" : "the text is empty";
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

void tn_json_fail_syntax(const char *text, tn_text_position origin, const char *stop,
                         const char *name, GError **error) {
    const char *at = true_stop(text, stop), *mistake = usual_mistake(text, &at);
    tn_text_position position = tn_text_position_from(origin, text, (size_t)(at - text));
    g_autofree char *line = g_strndup(at, MAX(strcspn(at, "\r\n"), 1));
    g_autofree char *shown = tn_json_quote(line, CONTEXT_CHARACTERS);
    g_set_error(error, TN_ERROR, TN_ERROR_INPUT, "%s:%zu:%zu: invalid JSON%s%s", name,
                position.line, position.column, mistake ? ": " : " at ", mistake ? mistake : shown);
}
