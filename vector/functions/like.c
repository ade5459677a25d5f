/* LIKE and ILIKE. A pattern is cut at each % into segments. The first and last are tied to the
 * ends of the text, and each other takes its earliest place, so no match ever backtracks. */
#include "vector/function.h"
#include "vector/functions/text.h"

/* Characters to skip, one for each _, and then literal text. */
typedef struct {
    size_t n_any;
    tn_text literal;
} piece;

typedef struct {
    TN_LIST(piece) pieces;
    size_t n_characters;
} segment;

typedef TN_LIST(segment) pattern;

typedef struct {
    tn_arena *arena;
    pattern segments; /* of a constant pattern, once it is known to be valid */
    GString *folded;  /* space for ILIKE's text in lower case */
} matcher;

static void matcher_free(void *state) {
    matcher *done = state;
    tn_arena_free(done->arena);
    g_string_free(done->folded, true);
    g_free(done);
}

static tn_text lower(tn_arena *arena, tn_text text) {
    char *space = tn_arena_alloc_text(arena, text.length * TN_TEXT_CASE_GROWTH);
    return tn_text_change_case(text, TN_TEXT_LOWER, space);
}

static void end_piece(tn_arena *arena, segment *current, piece *next, bool ignores_case) {
    piece done = {next->n_any, ignores_case ? lower(arena, next->literal) : next->literal};
    TN_PUSH(arena, &current->pieces, done);
    current->n_characters += done.n_any + tn_text_characters(done.literal);
    *next = (piece){.literal = tn_text_after(next->literal, next->literal.length)};
}

/* Returns what is wrong with the pattern, or NULL. */
static const char *compile(tn_arena *arena, tn_text text, tn_text escape, bool ignores_case,
                           pattern *segments) {
    if (tn_text_characters(escape) > 1)
        return "LIKE: the escape must be one character or empty";
    char *literals = tn_arena_alloc_text(arena, text.length);
    segment current = {0};
    piece next = {.literal.bytes = literals};
    while (text.length > 0) {
        bool is_escaped = escape.length > 0 && tn_text_starts_with(text, escape);
        text = tn_text_after(text, is_escaped ? escape.length : 0);
        if (text.length == 0)
            return "LIKE: the pattern ends with its escape character";
        char byte = *text.bytes;
        text = tn_text_after(text, 1);
        if (is_escaped || (byte != '%' && byte != '_')) {
            *literals++ = byte;
            next.literal.length++;
            continue;
        }
        if (byte == '%' || next.literal.length > 0)
            end_piece(arena, &current, &next, ignores_case);
        next.n_any += byte == '_';
        if (byte == '%') {
            TN_PUSH(arena, segments, current);
            current = (segment){0};
        }
    }
    end_piece(arena, &current, &next, ignores_case);
    TN_PUSH(arena, segments, current);
    return NULL;
}

static inline bool is_literal(const segment *part) {
    return part->pieces.n == 1 && part->pieces.items[0].n_any == 0;
}

/* Matches the segment at the start of *text, and moves past it. */
static inline bool consume(const segment *part, tn_text *text) {
    for (size_t i = 0; i < part->pieces.n; i++) {
        const piece *next = &part->pieces.items[i];
        for (size_t skipped = 0; skipped < next->n_any; skipped++) {
            if (text->length == 0)
                return false;
            *text = tn_text_skip(*text, 1);
        }
        if (next->literal.length > 0 &&
            (text->length == 0 || *text->bytes != *next->literal.bytes ||
             !tn_text_starts_with(*text, next->literal)))
            return false;
        *text = tn_text_after(*text, next->literal.length);
    }
    return true;
}

static inline bool consume_earliest(const segment *part, tn_text *text) {
    if (is_literal(part)) {
        tn_text literal = part->pieces.items[0].literal;
        const char *found = tn_text_find(*text, literal);
        if (found)
            *text = tn_text_after(*text, (size_t)(found - text->bytes) + literal.length);
        return found;
    }
    for (tn_text start = *text; start.length > 0; start = tn_text_skip(start, 1)) {
        *text = start;
        if (consume(part, text))
            return true;
    }
    return false;
}

static inline bool ends_with(const segment *part, tn_text text) {
    if (part->n_characters == 0)
        return true;
    if (is_literal(part))
        return tn_text_ends_with(text, part->pieces.items[0].literal);
    size_t n = tn_text_characters(text);
    text = tn_text_skip(text, n - MIN(n, part->n_characters));
    return consume(part, &text);
}

static inline bool matches(pattern segments, tn_text text) {
    if (!consume(&segments.items[0], &text))
        return false;
    if (segments.n == 1)
        return text.length == 0;
    for (size_t i = 1; i + 1 < segments.n; i++) {
        if (!consume_earliest(&segments.items[i], &text))
            return false;
    }
    return ends_with(&segments.items[segments.n - 1], text);
}

static matcher *matcher_of(tn_call *call) {
    if (!call->state) {
        matcher *new = call->state = g_new0(matcher, 1);
        *new = (matcher){.arena = tn_arena_new(), .folded = g_string_new(NULL)};
        call->free_state = matcher_free;
    }
    return call->state;
}

static const char *compile_row(tn_call *call, size_t row, pattern *segments) {
    tn_arena *arena = matcher_of(call)->arena;
    tn_arena_reset(arena);
    tn_text escape = call->n_args > 2 ? tn_text_argument(call, 2, row) : (tn_text){"\\", 1};
    return compile(arena, tn_text_argument(call, 1, row), escape, tn_call_variant(call), segments);
}

static inline tn_text subject(tn_call *call, size_t row) {
    tn_text text = tn_text_argument(call, 0, row);
    if (!tn_call_variant(call))
        return text;
    GString *space = g_string_set_size(matcher_of(call)->folded, text.length * TN_TEXT_CASE_GROWTH);
    return tn_text_change_case(text, TN_TEXT_LOWER, space->str);
}

static bool like_batch(tn_call *call) {
    if (call->args[1]->mask || call->args[call->n_args - 1]->mask)
        return false;
    matcher *state = matcher_of(call);
    pattern segments = state->segments;
    if (segments.n == 0 && compile_row(call, 0, &segments))
        return false;
    state->segments = segments;
    for (size_t row = 0; row < call->n_rows; row++)
        call->out.vector.u8[row] = matches(segments, subject(call, row));
    return true;
}

static void like_row(tn_call *call, size_t row) {
    pattern segments = {0};
    const char *fault = compile_row(call, row, &segments);
    if (fault)
        tn_call_fail(call, row, fault);
    else
        call->out.vector.u8[row] = matches(segments, subject(call, row));
}

#define LIKE(ignores_case)                                                                         \
    .params = {TN_STRING, TN_STRING, TN_STRING}, .result = TN_BOOLEAN, .n_optional = 1,            \
    .batch = like_batch, .row = like_row, .variant = (ignores_case)

static const tn_function functions[] = {
    {{"like", "~~"}, LIKE(false)},
    {{"ilike", "~~*"}, LIKE(true)},
};
TN_FUNCTION_FAMILY(like, functions);
