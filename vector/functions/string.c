/* Functions of text, with PostgreSQL's meanings. Positions count characters, from 1. */
#include "vector/function.h"
#include "vector/functions/text.h"

enum { LEFT = 1, RIGHT = 2 };

static const tn_text blank = {" ", 1};

/* Far beyond any string, and small enough to add and negate. */
static int64_t count_at(const tn_call *call, size_t arg, size_t row) {
    const int64_t limit = INT64_MAX / 4, count = tn_call_integer(call, arg, row);
    return CLAMP(count, -limit, limit);
}

/* A result that is written in two passes: the first, without bytes, only measures it. */
typedef struct {
    char *bytes;
    size_t length;
} builder;

typedef void writer(const tn_call *call, size_t row, builder *out);

static void append(builder *out, tn_text text) {
    if (out->bytes)
        memcpy(out->bytes + out->length, text.bytes, text.length);
    out->length += text.length;
}

static void append_copies(builder *out, tn_text text, int64_t n) {
    if (!out->bytes)
        out->length += text.length * (size_t)CLAMP(n, 0, INT32_MAX);
    for (int64_t i = 0; out->bytes && text.length > 0 && i < n; i++)
        append(out, text);
}

static void build(tn_call *call, size_t row, writer *write) {
    builder out = {0};
    write(call, row, &out);
    char *space = tn_call_text_space(call, row, out.length);
    if (!space)
        return;
    write(call, row, &(builder){space, 0});
    tn_text_return(call, row, (tn_text){space, out.length});
}

/* Defines a row kernel by the body of its writer, which follows. */
#define BUILT(name)                                                                                \
    static writer write_##name;                                                                    \
    static void name(tn_call *call, size_t row) {                                                  \
        build(call, row, write_##name);                                                            \
    }                                                                                              \
    static void write_##name(const tn_call *call, size_t row, builder *out)

static void count_characters(tn_call *call, size_t row) {
    tn_call_set_exact(call, row, tn_text_characters(tn_text_argument(call, 0, row)));
}

static void count_bytes(tn_call *call, size_t row) {
    tn_call_set_exact(call, row,
                      (tn_int128)tn_call_string(call, 0, row)->length * tn_call_variant(call));
}

static void change_case(tn_call *call, size_t row) {
    const tn_text text = tn_text_argument(call, 0, row);
    char *space = tn_call_text_space(call, row, text.length * TN_TEXT_CASE_GROWTH);
    if (space)
        tn_text_return(call, row,
                       tn_text_change_case(text, (tn_text_case)tn_call_variant(call), space));
}

static void substring(tn_call *call, size_t row) {
    const int64_t start = count_at(call, 1, row), first = MAX(start, 1);
    tn_text text = tn_text_skip(tn_text_argument(call, 0, row), first - 1);
    if (call->n_args > 2) {
        const int64_t length = count_at(call, 2, row);
        if (length < 0)
            tn_call_fail(call, row, "substring: the length is negative");
        text = tn_text_head(text, MAX(start + length - first, 0));
    }
    tn_text_return(call, row, text);
}

/* A negative count says how many characters to drop from the other end. */
static void take_end(tn_call *call, size_t row) {
    const tn_text text = tn_text_argument(call, 0, row);
    const int64_t n = count_at(call, 1, row), total = (int64_t)tn_text_characters(text);
    const int64_t n_taken = n < 0 ? MAX(total + n, 0) : MIN(n, total);
    tn_text_return(call, row,
                   tn_call_variant(call) == LEFT ? tn_text_head(text, n_taken)
                                                 : tn_text_skip(text, total - n_taken));
}

static tn_text last_character(tn_text text) {
    size_t start = text.length - 1;
    while (start > 0 && tn_text_is_continuation(text.bytes[start]))
        start--;
    return tn_text_after(text, start);
}

static void trim(tn_call *call, size_t row) {
    tn_text text = tn_text_argument(call, 0, row);
    const tn_text set = call->n_args > 1 ? tn_text_argument(call, 1, row) : blank;
    while (tn_call_variant(call) & LEFT && text.length > 0 &&
           tn_text_find(set, tn_text_head(text, 1)))
        text = tn_text_skip(text, 1);
    while (tn_call_variant(call) & RIGHT && text.length > 0 &&
           tn_text_find(set, last_character(text)))
        text.length -= last_character(text).length;
    tn_text_return(call, row, text);
}

static size_t position_of(tn_text text, tn_text part) {
    const char *found = tn_text_find(text, part);
    return found ? tn_text_characters((tn_text){text.bytes, (size_t)(found - text.bytes)}) + 1 : 0;
}

static void position(tn_call *call, size_t row) {
    tn_call_set_exact(call, row,
                      position_of(tn_text_argument(call, 0, row), tn_text_argument(call, 1, row)));
}

static void locate(tn_call *call, size_t row) {
    const tn_text text = tn_text_argument(call, 1, row);
    const int64_t n_skipped = call->n_args > 2 ? count_at(call, 2, row) - 1 : 0;
    size_t found = 0;
    if (n_skipped >= 0 && (size_t)n_skipped <= tn_text_characters(text))
        found = position_of(tn_text_skip(text, n_skipped), tn_text_argument(call, 0, row));
    tn_call_set_exact(call, row, found ? (tn_int128)found + n_skipped : 0);
}

static void has_part(tn_call *call, size_t row) {
    const tn_text text = tn_text_argument(call, 0, row), part = tn_text_argument(call, 1, row);
    call->out.vector.u8[row] = tn_call_variant(call) == LEFT    ? tn_text_starts_with(text, part)
                               : tn_call_variant(call) == RIGHT ? tn_text_ends_with(text, part)
                                                                : tn_text_find(text, part) != NULL;
}

/* Takes the text before the first separator, and the separator. False if there is none. */
static bool split_off(tn_text *text, tn_text separator, tn_text *field) {
    const char *found = separator.length > 0 ? tn_text_find(*text, separator) : NULL;
    *field = (tn_text){text->bytes, found ? (size_t)(found - text->bytes) : text->length};
    *text = tn_text_after(*text, field->length + (found ? separator.length : 0));
    return found != NULL;
}

static void split_part(tn_call *call, size_t row) {
    tn_text text = tn_text_argument(call, 0, row), field;
    const tn_text separator = tn_text_argument(call, 1, row);
    int64_t wanted = count_at(call, 2, row);
    if (wanted == 0)
        tn_call_fail(call, row, "split_part: fields count from 1, or back from -1");
    if (wanted < 0) {
        wanted += 2;
        for (tn_text rest = text; split_off(&rest, separator, &field);)
            wanted++;
    }
    while (split_off(&text, separator, &field) && wanted > 1)
        wanted--;
    if (wanted == 1)
        tn_text_return(call, row, field);
}

BUILT(replace) {
    tn_text text = tn_text_argument(call, 0, row), field;
    while (split_off(&text, tn_text_argument(call, 1, row), &field)) {
        append(out, field);
        append(out, tn_text_argument(call, 2, row));
    }
    append(out, field);
}

BUILT(translate) {
    for (tn_text text = tn_text_argument(call, 0, row); text.length > 0;
         text = tn_text_skip(text, 1)) {
        const tn_text character = tn_text_head(text, 1);
        const size_t found = position_of(tn_text_argument(call, 1, row), character);
        append(out, found ? tn_text_head(tn_text_skip(tn_text_argument(call, 2, row), found - 1), 1)
                          : character);
    }
}

BUILT(reverse) {
    for (tn_text text = tn_text_argument(call, 0, row); text.length > 0;
         text.length -= last_character(text).length)
        append(out, last_character(text));
}

BUILT(repeat) {
    append_copies(out, call->n_args > 1 ? tn_text_argument(call, 0, row) : blank,
                  count_at(call, call->n_args - 1, row));
}

BUILT(pad) {
    const int64_t width = MAX(count_at(call, 1, row), 0);
    const tn_text text = tn_text_head(tn_text_argument(call, 0, row), width);
    const tn_text fill = call->n_args > 2 ? tn_text_argument(call, 2, row) : blank;
    const int64_t missing = width - (int64_t)tn_text_characters(text),
                  period = (int64_t)tn_text_characters(fill);
    if (tn_call_variant(call) == RIGHT)
        append(out, text);
    if (period > 0) {
        append_copies(out, fill, missing / period);
        append(out, tn_text_head(fill, missing % period));
    }
    if (tn_call_variant(call) == LEFT)
        append(out, text);
}

BUILT(splice) {
    const tn_text text = tn_text_argument(call, 0, row), inserted = tn_text_argument(call, 1, row);
    const int64_t n_before = count_at(call, 2, row) - 1;
    const int64_t n_replaced =
        call->n_args > 3 ? count_at(call, 3, row) : (int64_t)tn_text_characters(inserted);
    append(out, tn_text_head(text, n_before));
    append(out, inserted);
    append(out, tn_text_skip(text, MAX(n_before + n_replaced, 0)));
}

static void overlay(tn_call *call, size_t row) {
    if (count_at(call, 2, row) < 1)
        tn_call_fail(call, row, "overlay: positions count from 1");
    else
        splice(call, row);
}

/* The variant is 1 if the first argument is a separator. NULLs are left out. */
BUILT(concat) {
    bool is_first = true;
    for (size_t i = (size_t)tn_call_variant(call); i < call->n_args; i++) {
        if (tn_operand_is_null(call->args[i], row))
            continue;
        if (!is_first && tn_call_variant(call))
            append(out, tn_text_argument(call, 0, row));
        append(out, tn_text_argument(call, i, row));
        is_first = false;
    }
}

static void concat_with_separator(tn_call *call, size_t row) {
    if (tn_operand_is_null(call->args[0], row))
        tn_call_set_null(call, row);
    else
        concat(call, row);
}

static const tn_expr *with_text_arguments(const tn_binding *binding, GError **error) {
    for (size_t i = 0; i < binding->args.n; i++)
        binding->args.items[i] =
            tn_expr_cast(binding->arena, binding->args.items[i], TN_TYPE(STRING), error);
    return tn_expr_call(binding->arena, binding->function->names[0], binding->args, error);
}

#define TEXT TN_STRING
#define COUNT TN_BIGINT

static const tn_function functions[] = {
    {{"length", "char_length", "character_length", "len"},
     {TEXT},
     TN_INTEGER,
     .row = count_characters},
    {{"octet_length", "length"}, {TN_BINARY}, TN_INTEGER, .row = count_bytes, .variant = 1},
    {{"bit_length"}, {TN_BINARY}, TN_INTEGER, .row = count_bytes, .variant = CHAR_BIT},
    {{"lower", "lcase"}, {TEXT}, TEXT, .row = change_case, .variant = TN_TEXT_LOWER},
    {{"upper", "ucase"}, {TEXT}, TEXT, .row = change_case, .variant = TN_TEXT_UPPER},
    {{"initcap"}, {TEXT}, TEXT, .row = change_case, .variant = TN_TEXT_TITLE},
    {{"substring", "substr"}, {TEXT, COUNT, COUNT}, TEXT, .n_optional = 1, .row = substring},
    {{"left", "strleft"}, {TEXT, COUNT}, TEXT, .row = take_end, .variant = LEFT},
    {{"right", "strright"}, {TEXT, COUNT}, TEXT, .row = take_end, .variant = RIGHT},
    {{"btrim", "trim"}, {TEXT, TEXT}, TEXT, .n_optional = 1, .row = trim, .variant = LEFT | RIGHT},
    {{"ltrim"}, {TEXT, TEXT}, TEXT, .n_optional = 1, .row = trim, .variant = LEFT},
    {{"rtrim"}, {TEXT, TEXT}, TEXT, .n_optional = 1, .row = trim, .variant = RIGHT},
    {{"lpad"}, {TEXT, COUNT, TEXT}, TEXT, .n_optional = 1, .row = pad, .variant = LEFT},
    {{"rpad"}, {TEXT, COUNT, TEXT}, TEXT, .n_optional = 1, .row = pad, .variant = RIGHT},
    {{"strpos", "position", "instr"}, {TEXT, TEXT}, TN_INTEGER, .row = position},
    {{"locate"}, {TEXT, TEXT, COUNT}, TN_INTEGER, .n_optional = 1, .row = locate},
    {{"starts_with", "^@"}, {TEXT, TEXT}, TN_BOOLEAN, .row = has_part, .variant = LEFT},
    {{"ends_with"}, {TEXT, TEXT}, TN_BOOLEAN, .row = has_part, .variant = RIGHT},
    {{"contains"}, {TEXT, TEXT}, TN_BOOLEAN, .row = has_part},
    {{"split_part"}, {TEXT, TEXT, COUNT}, TEXT, .row = split_part},
    {{"replace"}, {TEXT, TEXT, TEXT}, TEXT, .row = replace},
    {{"translate"}, {TEXT, TEXT, TEXT}, TEXT, .row = translate},
    {{"overlay"}, {TEXT, TEXT, COUNT, COUNT}, TEXT, .n_optional = 1, .row = overlay},
    {{"reverse"}, {TEXT}, TEXT, .row = reverse},
    {{"repeat"}, {TEXT, COUNT}, TEXT, .row = repeat},
    {{"space"}, {COUNT}, TEXT, .row = repeat},
    {{"||"}, {TEXT, TEXT}, TEXT, .row = concat},
    {{"||"}, {TEXT, TN_ANY}, .rewrite = with_text_arguments},
    {{"||"}, {TN_ANY, TEXT}, .rewrite = with_text_arguments},
    {{"concat"}, {TEXT}, TEXT, .is_variadic = true, .accepts_nulls = true, .row = concat},
    {{"concat"}, {TN_ANY}, .is_variadic = true, .rewrite = with_text_arguments},
    {{"concat_ws"},
     {TEXT, TEXT},
     TEXT,
     .is_variadic = true,
     .accepts_nulls = true,
     .row = concat_with_separator,
     .variant = 1},
    {{"concat_ws"}, {TEXT, TN_ANY}, .is_variadic = true, .rewrite = with_text_arguments},
};
TN_FUNCTION_FAMILY(string, functions);
