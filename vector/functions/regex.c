/* Regular expressions, in PCRE's syntax, and SIMILAR TO. As in PostgreSQL, a dot matches a line
 * break and $ only the very end. GRegex will not do: it checks the text's UTF-8 again after each
 * match, which is quadratic, and it cannot bound backtracking. */
#include "vector/function.h"
#include "vector/functions/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

typedef enum { PLAIN, CASELESS, SIMILAR } dialect;

/* A row's error counts only once its whole batch has run. So each row that uses up its steps
 * halves those of the batch's later rows, which may yet be the only ones that are wanted. */
enum { MAX_STEPS = 10 * 1000 * 1000, MIN_STEPS = 10 * 1000, MAX_HEAP_KIB = 512 << 10 };

/* The last pattern that was compiled, and its latest match. */
typedef struct {
    GString *source, *next_source;
    uint32_t flags;
    pcre2_code *code;
    pcre2_match_context *limits;
    uint32_t steps; /* that a match may take */
    pcre2_match_data *groups;
    tn_text text;
    int n_groups; /* that the match has set, counting itself; 0 if there is none */
} matcher;

static void matcher_free(void *state) {
    matcher *done = state;
    g_string_free(done->source, true);
    g_string_free(done->next_source, true);
    pcre2_code_free(done->code);
    pcre2_match_context_free(done->limits);
    pcre2_match_data_free(done->groups);
    g_free(done);
}

static matcher *matcher_of(tn_call *call) {
    if (!call->state) {
        matcher *new = call->state = g_new(matcher, 1);
        *new = (matcher){.source = g_string_new(NULL),
                         .next_source = g_string_new(NULL),
                         .limits = pcre2_match_context_create(NULL),
                         .steps = MAX_STEPS};
        pcre2_set_heap_limit(new->limits, MAX_HEAP_KIB);
        call->free_state = matcher_free;
    }
    return call->state;
}

static void fail(tn_call *call, size_t row, int code) {
    enum { SHOWN_CHARACTERS = 60, CAUSE_BYTES = 128 };
    const char *source = matcher_of(call)->source->str;
    g_autofree char *shown =
        g_utf8_substring(source, 0, MIN(g_utf8_strlen(source, -1), SHOWN_CHARACTERS));
    PCRE2_UCHAR cause[CAUSE_BYTES];
    pcre2_get_error_message(code, cause, sizeof cause);
    tn_call_fail(call, row,
                 tn_arena_printf(call->arena, "the regular expression '%s': %s",
                                 g_strdelimit(shown, "\r\n", ' '),
                                 code == PCRE2_ERROR_MATCHLIMIT
                                     ? "it backtracks past the limit of 10,000,000 steps"
                                     : (const char *)cause));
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

/* The pattern of the second argument. False once the row has failed. */
static bool compile(tn_call *call, size_t row, dialect kind) {
    matcher *last = matcher_of(call);
    const tn_text pattern = tn_text_argument(call, 1, row);
    GString *source = g_string_truncate(last->next_source, 0);
    if (kind == SIMILAR)
        translate_similar(pattern,
                          call->n_args > 2 ? tn_text_argument(call, 2, row) : (tn_text){"\\", 1},
                          source);
    else
        g_string_append_len(source, pattern.bytes, (gssize)pattern.length);
    uint32_t flags = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | PCRE2_DOTALL |
                     PCRE2_DOLLAR_ENDONLY | (kind == CASELESS ? PCRE2_CASELESS : 0);
    if (last->code && flags == last->flags && g_string_equal(source, last->source))
        return true;
    g_clear_pointer(&last->code, pcre2_code_free);
    g_clear_pointer(&last->groups, pcre2_match_data_free);
    last->next_source = last->source;
    last->source = source;
    last->flags = flags;
    int fault;
    PCRE2_SIZE offset;
    if (!g_utf8_validate_len(source->str, source->len, NULL))
        tn_call_fail(call, row, "a regular expression is not valid UTF-8");
    else if ((last->code = pcre2_compile((PCRE2_SPTR)source->str, source->len, flags, &fault,
                                         &offset, NULL)))
        last->groups = pcre2_match_data_create_from_pattern(last->code, NULL);
    else
        fail(call, row, fault);
    return last->code != NULL;
}

static bool match_from(tn_call *call, size_t row, matcher *match, size_t offset) {
    if (!call->out.faults)
        match->steps = MAX_STEPS;
    pcre2_set_match_limit(match->limits, match->steps);
    int result = pcre2_match(match->code, (PCRE2_SPTR)match->text.bytes, match->text.length, offset,
                             PCRE2_NO_UTF_CHECK, match->groups, match->limits);
    match->n_groups = MAX(result, 0);
    if (result >= PCRE2_ERROR_NOMATCH)
        return true;
    match->steps = MAX(match->steps / 2, MIN_STEPS);
    fail(call, row, result);
    return false;
}

/* The first match in the first argument, or the lack of one. NULL once the row has failed. */
static matcher *search(tn_call *call, size_t row, dialect kind) {
    if (!compile(call, row, kind))
        return NULL;
    matcher *match = matcher_of(call);
    match->text = tn_text_argument(call, 0, row);
    if (!g_utf8_validate_len(match->text.bytes, match->text.length, NULL)) {
        tn_call_fail(call, row, "a regular expression was applied to text that is not valid UTF-8");
        return NULL;
    }
    return match_from(call, row, match, 0) ? match : NULL;
}

static bool has_matched(const matcher *match) {
    return match && match->n_groups > 0;
}

/* As in PostgreSQL, the search goes on a character past an empty match. */
static void advance(tn_call *call, size_t row, matcher *match) {
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(match->groups);
    tn_text rest = tn_text_after(match->text, bounds[1]);
    bool is_empty = bounds[0] >= bounds[1];
    match->n_groups = 0;
    if (!is_empty || rest.length > 0)
        match_from(call, row, match,
                   (size_t)(tn_text_skip(rest, is_empty).bytes - match->text.bytes));
}

/* Its bytes are NULL if the group took no part in the match. */
static tn_text group_of(const matcher *match, int64_t group) {
    if (group < 0 || group >= match->n_groups)
        return (tn_text){0};
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(match->groups) + 2 * group;
    if (bounds[0] == PCRE2_UNSET || bounds[1] < bounds[0])
        return (tn_text){0};
    return (tn_text){match->text.bytes + bounds[0], bounds[1] - bounds[0]};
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
    matcher *match = search(call, row, is_similar ? SIMILAR : read_flags(call, row, 2, NULL));
    call->out.vector.u8[row] = has_matched(match);
}

static void count_matches(tn_call *call, size_t row) {
    matcher *match = search(call, row, PLAIN);
    for (call->out.vector.i32[row] = 0; has_matched(match); advance(call, row, match))
        call->out.vector.i32[row]++;
}

static void return_or_empty(tn_call *call, size_t row, tn_text text) {
    tn_text_return(call, row, text.bytes ? text : (tn_text){"", 0});
}

/* StarRocks' spelling, which gives empty text where nothing matches. */
static void extract(tn_call *call, size_t row) {
    matcher *match = search(call, row, PLAIN);
    if (match)
        return_or_empty(call, row,
                        group_of(match, call->n_args > 2 ? tn_call_integer(call, 2, row) : 0));
}

/* The variant is the group wanted, if the pattern has it. */
static void first_match(tn_call *call, size_t row) {
    matcher *match = search(call, row, PLAIN);
    if (!match)
        return;
    int n_groups = (int)pcre2_get_ovector_count(match->groups) - 1;
    const tn_text found = group_of(match, MIN(tn_call_variant(call), n_groups));
    if (found.bytes)
        tn_text_return(call, row, found);
    else
        tn_call_set_null(call, row);
}

/* \1 to \9 stand for groups, \& and \0 for the whole match, and \\ for a backslash. */
static void append_replacement(GString *out, tn_text replacement, const matcher *match) {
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
    matcher *match = search(call, row, read_flags(call, row, 3, &is_global));
    g_autoptr(GString) out = g_string_new(NULL);
    tn_text rest = tn_text_argument(call, 0, row);
    for (; has_matched(match) && out->len <= TN_CALL_MAX_TEXT_BYTES; advance(call, row, match)) {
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
