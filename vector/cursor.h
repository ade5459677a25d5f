/* vector/cursor.h: reads the parts of dates and numbers from text that need not be terminated.
 * Each function moves past what it accepts. */
#pragma once
#include "vector/calendar.h"

#include <glib.h>

typedef struct {
    const char *at, *end;
} tn_text_cursor;

static inline bool tn_cursor_at_end(const tn_text_cursor *cursor) {
    return cursor->at == cursor->end;
}

static inline bool tn_cursor_at_digit(const tn_text_cursor *cursor) {
    return !tn_cursor_at_end(cursor) && g_ascii_isdigit(*cursor->at);
}

static inline bool tn_cursor_accept(tn_text_cursor *cursor, char expected) {
    bool found = !tn_cursor_at_end(cursor) && g_ascii_toupper(*cursor->at) == expected;
    cursor->at += found;
    return found;
}

/* Reads an optional sign, and gives -1 or 1. */
int tn_cursor_sign(tn_text_cursor *cursor);
void tn_cursor_skip_spaces(tn_text_cursor *cursor);
/* Ignores ASCII case. */
bool tn_cursor_word(tn_text_cursor *cursor, const char *word);
/* At least `fewest` digits, and as many as there are up to `most`, which is at most 18. */
bool tn_cursor_digits(tn_text_cursor *cursor, int fewest, int most, int64_t *number);
/* The digits after a second's decimal point, rounded to microseconds. */
int64_t tn_cursor_fraction_micros(tn_text_cursor *cursor);

/* 1995-01-31, 1995/1/31 or 19950131, then perhaps a time and an offset from UTC. */
bool tn_cursor_timestamp(tn_text_cursor *cursor, int32_t *days, int64_t *micros_from_midnight);
bool tn_cursor_time(tn_text_cursor *cursor, int64_t *micros);
/* Such as "1 year -2 days 03:00:00" or "1.5 hours ago". */
bool tn_cursor_interval(tn_text_cursor *cursor, tn_interval *interval);
