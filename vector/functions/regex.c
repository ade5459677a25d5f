/* Regular expressions, in PCRE's syntax, and SIMILAR TO. As in PostgreSQL, a dot matches a line
 * break and $ only the very end. */
#include "vector/function.h"
#include "vector/functions/text.h"

typedef enum { PLAIN, CASELESS, SIMILAR } dialect;

/* The last pattern that was compiled. */
typedef struct {
    GString *source, *next_source;
    GRegexCompileFlags flags;
    GRegex *regex;
} cache;

static void cache_free(void *state) {
    cache *done = state;
    g_string_free(done->source, true);
    g_string_free(done->next_source, true);
    g_clear_pointer(&done->regex, g_regex_unref);
    g_free(done);
}

static void translate_similar(tn_text pattern, tn_text escape, GString *out) {
    bool is_in_class = false;
    g_string_append(out, "^(?:");
    for (; pattern.length > 0; pattern = tn_text_after(pattern, 1)) {
        bool is_escaped = escape.length > 0 && pattern.length > escape.length &&
                          tn_text_starts_with(pattern, escape);
        pattern = tn_text_after(pattern, is_escaped ? escape.length : 0);
        const char byte = *pattern.bytes;
        if (!is_escaped && (byte == '[' || byte == ']'))
            is_in_class = byte == '[';
        if (is_escaped || byte == '\\' || (!is_in_class && strchr(".^$", byte)))
            g_string_append_printf(out, "\\%c", byte);
        else if (!is_in_class && (byte == '%' || byte == '_'))
            g_string_append(out, byte == '%' ? ".*" : ".");
        else
            g_string_append_c(out, byte);
    }
    g_string_append(out, ")$");
}

/* The pattern of the second argument. NULL once the row has failed. */
static const GRegex *compile(tn_call *call, size_t row, dialect kind) {
    cache *last = call->state;
    if (!last) {
        last = call->state = g_new(cache, 1);
        *last = (cache){.source = g_string_new(NULL), .next_source = g_string_new(NULL)};
        call->free_state = cache_free;
    }
    const tn_text pattern = tn_text_argument(call, 1, row);
    GString *source = g_string_truncate(last->next_source, 0);
    if (kind == SIMILAR)
        translate_similar(pattern,
                          call->n_args > 2 ? tn_text_argument(call, 2, row) : (tn_text){"\\", 1},
                          source);
    else
        g_string_append_len(source, pattern.bytes, (gssize)pattern.length);
    GRegexCompileFlags flags =
        G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY | (kind == CASELESS ? G_REGEX_CASELESS : 0);
    if (last->regex && flags == last->flags && g_string_equal(source, last->source))
        return last->regex;
    g_clear_pointer(&last->regex, g_regex_unref);
    *last = (cache){.source = source, .next_source = last->source, .flags = flags};
    GError *error = NULL;
    if (!g_utf8_validate_len(source->str, source->len, NULL))
        tn_call_fail(call, row, "a regular expression is not valid UTF-8");
    else if (!(last->regex = g_regex_new(source->str, flags, 0, &error)))
        tn_call_fail_with(call, row, error);
    return last->regex;
}

/* The first match in the first argument, or the lack of one. NULL once the row has failed. */
static GMatchInfo *search(tn_call *call, size_t row, dialect kind) {
    const GRegex *regex = compile(call, row, kind);
    const tn_text text = tn_text_argument(call, 0, row);
    if (!regex)
        return NULL;
    if (!g_utf8_validate_len(text.bytes, text.length, NULL)) {
        tn_call_fail(call, row, "a regular expression was applied to text that is not valid UTF-8");
        return NULL;
    }
    g_autoptr(GMatchInfo) match = NULL;
    GError *error = NULL;
    g_regex_match_full(regex, text.bytes, (gssize)text.length, 0, 0, &match, &error);
    if (!error)
        return g_steal_pointer(&match);
    tn_call_fail_with(call, row, error);
    return NULL;
}

static void advance(tn_call *call, size_t row, GMatchInfo *match) {
    GError *error = NULL;
    if (!g_match_info_next(match, &error) && error)
        tn_call_fail_with(call, row, error);
}

/* Its bytes are NULL if the group took no part in the match. */
static tn_text group_of(const GMatchInfo *match, int64_t group) {
    int start, end;
    if (!g_match_info_matches(match) || group < 0 || group >= g_match_info_get_match_count(match) ||
        !g_match_info_fetch_pos(match, (int)group, &start, &end) || start < 0 || end < start)
        return (tn_text){0};
    return (tn_text){g_match_info_get_string(match) + start, (size_t)(end - start)};
}

static dialect read_flags(tn_call *call, size_t row, size_t arg, bool *is_global) {
    const tn_text flags = arg < call->n_args ? tn_text_argument(call, arg, row) : (tn_text){0};
    dialect kind = (dialect)tn_call_variant(call);
    for (size_t i = 0; i < flags.length; i++) {
        if (flags.bytes[i] == 'g' && is_global)
            *is_global = true;
        else if (flags.bytes[i] == 'i' || flags.bytes[i] == 'c')
            kind = flags.bytes[i] == 'i' ? CASELESS : PLAIN;
        else
            tn_call_fail(call, row, "a regular expression's flags may be i, c and, to replace, g");
    }
    return kind;
}

static void matches(tn_call *call, size_t row) {
    bool is_similar = tn_call_variant(call) == SIMILAR;
    g_autoptr(GMatchInfo) match =
        search(call, row, is_similar ? SIMILAR : read_flags(call, row, 2, NULL));
    call->out.vector.u8[row] = match && g_match_info_matches(match);
}

static void count_matches(tn_call *call, size_t row) {
    g_autoptr(GMatchInfo) match = search(call, row, PLAIN);
    for (call->out.vector.i32[row] = 0; match && g_match_info_matches(match);
         advance(call, row, match))
        call->out.vector.i32[row]++;
}

static void return_or_empty(tn_call *call, size_t row, tn_text text) {
    tn_text_return(call, row, text.bytes ? text : (tn_text){"", 0});
}

/* StarRocks' spelling, which gives empty text where nothing matches. */
static void extract(tn_call *call, size_t row) {
    g_autoptr(GMatchInfo) match = search(call, row, PLAIN);
    if (match)
        return_or_empty(call, row,
                        group_of(match, call->n_args > 2 ? tn_call_integer(call, 2, row) : 0));
}

/* The variant is the group wanted, if the pattern has it. */
static void first_match(tn_call *call, size_t row) {
    g_autoptr(GMatchInfo) match = search(call, row, PLAIN);
    if (!match)
        return;
    int n_groups = g_regex_get_capture_count(g_match_info_get_regex(match));
    const tn_text found = group_of(match, MIN(tn_call_variant(call), n_groups));
    if (found.bytes)
        tn_text_return(call, row, found);
    else
        tn_call_set_null(call, row);
}

/* \1 to \9 stand for groups, \& and \0 for the whole match, and \\ for a backslash. */
static void append_replacement(GString *out, tn_text replacement, const GMatchInfo *match) {
    for (size_t i = 0; i < replacement.length; i++) {
        const bool is_escape = replacement.bytes[i] == '\\' && i + 1 < replacement.length;
        const int next = is_escape ? replacement.bytes[i + 1] : 0;
        tn_text part = {&replacement.bytes[i], 1};
        if (next == '&' || g_ascii_isdigit(next))
            part = group_of(match, next == '&' ? 0 : next - '0');
        i += next == '&' || next == '\\' || g_ascii_isdigit(next);
        g_string_append_len(out, part.bytes, (gssize)part.length);
    }
}

static void replace(tn_call *call, size_t row) {
    bool is_global = false;
    g_autoptr(GMatchInfo) match = search(call, row, read_flags(call, row, 3, &is_global));
    g_autoptr(GString) out = g_string_new(NULL);
    tn_text rest = tn_text_argument(call, 0, row);
    for (; match && g_match_info_matches(match) && out->len <= TN_CALL_MAX_TEXT_BYTES;
         advance(call, row, match)) {
        const tn_text found = group_of(match, 0);
        if (!found.bytes || found.bytes < rest.bytes)
            continue;
        g_string_append_len(out, rest.bytes, found.bytes - rest.bytes);
        append_replacement(out, tn_text_argument(call, 2, row), match);
        rest = tn_text_after(rest, (size_t)(found.bytes - rest.bytes) + found.length);
        if (!is_global)
            break;
    }
    g_string_append_len(out, rest.bytes, (gssize)rest.length);
    tn_call_set_text(call, row, out->str, out->len);
}

#define TEXT TN_STRING

static const tn_function functions[] = {
    {{"regexp_like", "~", "regexp", "rlike"},
     {TEXT, TEXT, TEXT},
     TN_BOOLEAN,
     .n_optional = 1,
     .row = matches},
    {{"~*"}, {TEXT, TEXT}, TN_BOOLEAN, .row = matches, .variant = CASELESS},
    {{"similar_to"},
     {TEXT, TEXT, TEXT},
     TN_BOOLEAN,
     .n_optional = 1,
     .row = matches,
     .variant = SIMILAR},
    {{"regexp_count"}, {TEXT, TEXT}, TN_INTEGER, .row = count_matches},
    {{"regexp_extract"}, {TEXT, TEXT, TN_BIGINT}, TEXT, .n_optional = 1, .row = extract},
    {{"regexp_substr"}, {TEXT, TEXT}, TEXT, .row = first_match, .variant = 0},
    {{"substring"}, {TEXT, TEXT}, TEXT, .row = first_match, .variant = 1},
    {{"regexp_replace"}, {TEXT, TEXT, TEXT, TEXT}, TEXT, .n_optional = 1, .row = replace},
};
TN_FUNCTION_FAMILY(regex, functions);
