/* Dates written and read by a pattern, in the spellings of PostgreSQL, StarRocks and C. An unknown
 * directive is an error, since copying it would give text that looks right and is not. */
#include "vector/cursor.h"
#include "vector/function.h"
#include "vector/functions/date_part.h"
#include "vector/functions/text.h"

typedef enum { POSTGRES, STARROCKS, C_LIBRARY, N_DIALECTS } dialect;
typedef enum { NUMBER, LAST_TWO_DIGITS, CLOCK_HOUR, FRACTION, NAME, MERIDIEM, PATTERN } style;

typedef struct {
    const char *spellings[N_DIALECTS];
    tn_date_part part;
    style form;
    int width;           /* digits, or letters of a name; 0 for as many as it has */
    const char *pattern; /* that a PATTERN stands for */
} directive;

/* A spelling comes before those that it starts with. */
static const directive directives[] = {
    {{"YYYY", "%Y", "%Y"}, TN_PART_YEAR, .width = 4},
    {{"YY", "%y", "%y"}, TN_PART_YEAR, LAST_TWO_DIGITS, .width = 2},
    {{"IYYY", "%x", "%G"}, TN_PART_ISO_YEAR, .width = 4},
    {{"IW", "%v", "%V"}, TN_PART_ISO_WEEK, .width = 2},
    {{NULL, "%U", "%U"}, TN_PART_SUNDAY_WEEK, .width = 2},
    {{"ID", NULL, "%u"}, TN_PART_MONDAY_IS_1, .width = 1},
    {{"Q"}, TN_PART_QUARTER, .width = 1},
    {{"Month", "%M", "%B"}, TN_PART_MONTH, .form = NAME},
    {{"Mon", "%b", "%b"}, TN_PART_MONTH, NAME, .width = 3},
    {{"MM", "%m", "%m"}, TN_PART_MONTH, .width = 2},
    {{NULL, "%c", "%-m"}, .part = TN_PART_MONTH},
    {{"Day", "%W", "%A"}, TN_PART_MONDAY_IS_1, .form = NAME},
    {{"Dy", "%a", "%a"}, TN_PART_MONDAY_IS_1, NAME, .width = 3},
    {{"DDD", "%j", "%j"}, TN_PART_DAY_OF_YEAR, .width = 3},
    {{"DD", "%d", "%d"}, TN_PART_DAY, .width = 2},
    {{NULL, "%e", "%-d"}, .part = TN_PART_DAY},
    {{"D"}, TN_PART_SUNDAY_IS_1, .width = 1},
    {{NULL, "%w", "%w"}, TN_PART_SUNDAY_IS_0, .width = 1},
    {{"HH24", "%H", "%H"}, TN_PART_HOUR, .width = 2},
    {{NULL, "%k", "%-H"}, .part = TN_PART_HOUR},
    {{"HH12", "%h", "%I"}, TN_PART_HOUR, CLOCK_HOUR, .width = 2},
    {{"HH", "%I"}, TN_PART_HOUR, CLOCK_HOUR, .width = 2},
    {{"AM", "%p", "%p"}, TN_PART_HOUR, .form = MERIDIEM},
    {{"PM"}, TN_PART_HOUR, .form = MERIDIEM},
    {{"MI", "%i", "%M"}, TN_PART_MINUTE, .width = 2},
    {{"SS", "%s", "%S"}, TN_PART_SECOND, .width = 2},
    {{NULL, "%S"}, TN_PART_SECOND, .width = 2},
    {{"US", "%f", "%f"}, TN_PART_MICROS_OF_MINUTE, FRACTION, .width = 6},
    {{"MS"}, TN_PART_MICROS_OF_MINUTE, FRACTION, .width = 3},
    {{NULL, "%T", "%T"}, .form = PATTERN, .pattern = "HH24:MI:SS"},
    {{NULL, NULL, "%F"}, .form = PATTERN, .pattern = "YYYY-MM-DD"},
    {{NULL, "%%", "%%"}, .form = PATTERN, .pattern = "%"},
};

static const char *const month_names[] = {"January",  "February", "March",  "April",     "May",
                                          "June",     "July",     "August", "September", "October",
                                          "November", "December", NULL};
static const char *const day_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday",    NULL};
enum { PADDED_NAME_WIDTH = 9, FIRST_SHORT_YEAR = 1970 };

/* A directive as written, or else literal text. */
typedef struct {
    const directive *meaning;
    tn_text text;
    bool is_unpadded, is_postgres;
} token;

typedef TN_LIST(token) token_list;

static const directive *accept_directive(tn_text_cursor *cursor, dialect spelling) {
    for (size_t i = 0; i < G_N_ELEMENTS(directives); i++) {
        const char *word = directives[i].spellings[spelling];
        const tn_text rest = {cursor->at, (size_t)(cursor->end - cursor->at)};
        if (word &&
            (spelling == POSTGRES || tn_text_starts_with(rest, (tn_text){word, strlen(word)})) &&
            tn_cursor_word(cursor, word))
            return &directives[i];
    }
    return NULL;
}

static bool tokenize(tn_arena *arena, tn_text pattern, dialect spelling, token_list *tokens) {
    tn_text_cursor cursor = {pattern.bytes, pattern.bytes + pattern.length};
    /* A pattern in another notation, such as yyyy-MM-dd, would be copied out as it is. */
    if (spelling != POSTGRES && pattern.length > 0 && !memchr(pattern.bytes, '%', pattern.length))
        return false;
    bool is_quoted = false;
    while (!tn_cursor_at_end(&cursor)) {
        token next = {.is_postgres = spelling == POSTGRES};
        if (next.is_postgres && tn_cursor_accept(&cursor, '"')) {
            is_quoted = !is_quoted;
            continue;
        }
        next.is_unpadded = next.is_postgres && !is_quoted && tn_cursor_word(&cursor, "FM");
        next.text = (tn_text){cursor.at, 1};
        next.meaning = is_quoted ? NULL : accept_directive(&cursor, spelling);
        if (!next.meaning) {
            if (next.is_unpadded)
                return false;
            const char byte = *cursor.at++;
            if (next.is_postgres ? !is_quoted && g_ascii_isalpha(byte) : byte == '%')
                return false;
        }
        if (next.meaning && next.meaning->form == PATTERN)
            tokenize(arena, (tn_text){next.meaning->pattern, strlen(next.meaning->pattern)},
                     POSTGRES, tokens);
        else
            TN_PUSH(arena, tokens, next);
    }
    return true;
}

typedef struct {
    tn_arena *arena;
    token_list tokens;
} cache;

static void cache_free(void *state) {
    tn_arena_free(((cache *)state)->arena);
    g_free(state);
}

/* The pattern of the second argument. NULL once the row has failed. */
static const token_list *pattern_at(tn_call *call, size_t row) {
    cache *last = call->state;
    if (!last) {
        last = call->state = g_new0(cache, 1);
        last->arena = tn_arena_new();
        call->free_state = cache_free;
    }
    if (last->tokens.n > 0 && !call->args[1]->mask)
        return &last->tokens;
    tn_arena_reset(last->arena);
    last->tokens = (token_list){0};
    const tn_text pattern = tn_text_argument(call, 1, row);
    if (tokenize(last->arena, pattern, (dialect)tn_call_variant(call), &last->tokens))
        return &last->tokens;
    last->tokens.n = 0;
    tn_call_fail(call, row,
                 tn_arena_printf(
                     call->arena, "%s: unsupported or no directive in the pattern '%.*s'",
                     tn_expr_call_name(call->expr), (int)MIN(pattern.length, 60), pattern.bytes));
    return NULL;
}

static const char *const *names_of(const directive *meaning) {
    return meaning->part == TN_PART_MONTH ? month_names : day_names;
}

/* PostgreSQL writes a name in the case of its directive, and pads it with spaces. */
static void write_name(const token *next, const char *name, GString *out) {
    const size_t length = next->meaning->width ? (size_t)next->meaning->width : strlen(name);
    for (size_t i = 0; i < length; i++) {
        bool is_upper = g_ascii_isupper(next->is_postgres ? next->text.bytes[MIN(i, 1)] : name[i]);
        g_string_append_c(out, is_upper ? g_ascii_toupper(name[i]) : g_ascii_tolower(name[i]));
    }
    if (next->is_postgres && !next->is_unpadded && next->meaning->form == NAME &&
        !next->meaning->width)
        g_string_append_printf(out, "%*s", (int)(PADDED_NAME_WIDTH - length), "");
}

static void write_directive(const token *next, int64_t timestamp, GString *out) {
    const directive *meaning = next->meaning;
    int value = (int)tn_date_part_of(meaning->part, tn_calendar_day_of(timestamp),
                                     tn_calendar_time_of(timestamp));
    if (meaning->form == NAME || meaning->form == MERIDIEM) {
        write_name(next,
                   meaning->form == NAME ? names_of(meaning)[value - 1]
                   : value < 12          ? "AM"
                                         : "PM",
                   out);
        return;
    }
    if (meaning->form == LAST_TWO_DIGITS)
        value %= 100;
    else if (meaning->form == CLOCK_HOUR)
        value = (value + 11) % 12 + 1;
    else if (meaning->form == FRACTION)
        value = (int)(value % TN_MICROS_PER_SECOND / (meaning->width == 3 ? 1000 : 1));
    g_string_append_printf(out, "%0*d", next->is_unpadded ? 0 : meaning->width, value);
}

static void format(tn_call *call, size_t row) {
    const token_list *tokens = pattern_at(call, row);
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; tokens && i < tokens->n; i++) {
        if (tokens->items[i].meaning)
            write_directive(&tokens->items[i], tn_call_integer(call, 0, row), out);
        else
            g_string_append_c(out, *tokens->items[i].text.bytes);
    }
    tn_call_set_text(call, row, out->str, out->len);
}

static bool read_name(tn_text_cursor *cursor, const char *const *names, int64_t *number) {
    for (*number = 1; *names; names++, ++*number) {
        const char abbreviation[] = {(*names)[0], (*names)[1], (*names)[2], '\0'};
        if (tn_cursor_word(cursor, *names) || tn_cursor_word(cursor, abbreviation))
            return true;
    }
    return false;
}

typedef struct {
    int64_t parts[TN_PART_MICROS_OF_MINUTE + 1];
    bool has_clock_hour, is_afternoon;
} reading;

static bool read_directive(tn_text_cursor *cursor, const directive *meaning, reading *found) {
    int64_t *value = &found->parts[meaning->part];
    if (meaning->form == NAME)
        return read_name(cursor, names_of(meaning), value);
    if (meaning->form == MERIDIEM) {
        found->is_afternoon = tn_cursor_word(cursor, "PM");
        return found->is_afternoon || tn_cursor_word(cursor, "AM");
    }
    if (meaning->form == FRACTION) {
        *value = tn_cursor_fraction_micros(cursor);
        return true;
    }
    if (meaning->part >= TN_PART_ISO_YEAR && meaning->part <= TN_PART_SUNDAY_WEEK)
        return false; /* a week would be ignored */
    if (!tn_cursor_digits(cursor, 1, meaning->width ? meaning->width : 2, value))
        return false;
    if (meaning->form == LAST_TWO_DIGITS)
        *value = FIRST_SHORT_YEAR + tn_calendar_floor_modulo(*value - FIRST_SHORT_YEAR, 100);
    found->has_clock_hour |= meaning->form == CLOCK_HOUR;
    return meaning->form != CLOCK_HOUR || (*value >= 1 && *value <= 12);
}

static bool read_timestamp(tn_text text, token_list tokens, int64_t *timestamp) {
    tn_text_cursor cursor = {text.bytes, text.bytes + text.length};
    reading found = {
        .parts = {
            [TN_PART_YEAR] = 1, [TN_PART_MONTH] = 1, [TN_PART_DAY] = 1, [TN_PART_DAY_OF_YEAR] = 1}};
    for (const token *next = tokens.items; next && next < tokens.items + tokens.n; next++) {
        tn_cursor_skip_spaces(&cursor);
        if (next->meaning ? !read_directive(&cursor, next->meaning, &found)
                          : *next->text.bytes != ' ' &&
                                !tn_cursor_accept(&cursor, g_ascii_toupper(*next->text.bytes)))
            return false;
    }
    tn_cursor_skip_spaces(&cursor);
    const int64_t *parts = found.parts;
    const int64_t hour = found.has_clock_hour
                             ? parts[TN_PART_HOUR] % 12 + (found.is_afternoon ? 12 : 0)
                             : parts[TN_PART_HOUR];
    int32_t days;
    if (!tn_cursor_at_end(&cursor) || hour >= 24 || parts[TN_PART_MINUTE] >= 60 ||
        parts[TN_PART_SECOND] >= 60 ||
        !tn_calendar_make_date(parts[TN_PART_YEAR], parts[TN_PART_MONTH], parts[TN_PART_DAY],
                               &days))
        return false;
    days += (int32_t)parts[TN_PART_DAY_OF_YEAR] - 1;
    *timestamp = days * TN_MICROS_PER_DAY + hour * TN_MICROS_PER_HOUR +
                 parts[TN_PART_MINUTE] * TN_MICROS_PER_MINUTE +
                 parts[TN_PART_SECOND] * TN_MICROS_PER_SECOND + parts[TN_PART_MICROS_OF_MINUTE];
    return tn_calendar_from_days(days).year == parts[TN_PART_YEAR];
}

static void parse(tn_call *call, size_t row) {
    const token_list *tokens = pattern_at(call, row);
    const tn_text text = tn_text_argument(call, 0, row);
    int64_t timestamp;
    if (tokens && read_timestamp(text, *tokens, &timestamp))
        tn_call_set_exact(call, row,
                          call->expr->type.kind == TN_TYPE_DATE ? tn_calendar_day_of(timestamp)
                                                                : timestamp);
    else if (tokens)
        tn_call_fail(call, row,
                     tn_arena_printf(call->arena, "%s: '%.*s' is not a date of the given pattern",
                                     tn_expr_call_name(call->expr), (int)MIN(text.length, 60),
                                     text.bytes));
}

static const tn_expr *with_pattern(const tn_binding *binding, GError **error) {
    const char *text = binding->function->target;
    const tn_expr *pattern = tn_expr_constant(binding->arena, tn_value_string(text, strlen(text)));
    return tn_expr_call(binding->arena, "date_format", TN_EXPRS(binding->args.items[0], pattern),
                        error);
}

#define WRITES(spelling) {TN_TIMESTAMP, TN_STRING}, TN_STRING, .row = format, .variant = (spelling)
#define READS(type, spelling) {TN_STRING, TN_STRING}, type, .row = parse, .variant = (spelling)

static const tn_function functions[] = {
    {{"to_char"}, WRITES(POSTGRES)},
    {{"date_format"}, WRITES(STARROCKS)},
    {{"strftime"}, WRITES(C_LIBRARY)},
    {{"to_date"}, READS(TN_DATE, POSTGRES)},
    {{"to_timestamp"}, READS(TN_TIMESTAMP, POSTGRES)},
    {{"str2date"}, READS(TN_DATE, STARROCKS)},
    {{"str_to_date"}, READS(TN_TIMESTAMP, STARROCKS)},
    {{"strptime"}, READS(TN_TIMESTAMP, C_LIBRARY)},
    {{"dayname"}, {TN_TIMESTAMP}, .rewrite = with_pattern, .target = "%W"},
    {{"monthname"}, {TN_TIMESTAMP}, .rewrite = with_pattern, .target = "%M"},
};
TN_FUNCTION_FAMILY(date_text, functions);
