#include "vector/cursor.h"

#include <string.h>

int tn_cursor_sign(tn_text_cursor *cursor) {
    if (tn_cursor_accept(cursor, '-'))
        return -1;
    tn_cursor_accept(cursor, '+');
    return 1;
}

void tn_cursor_skip_spaces(tn_text_cursor *cursor) {
    while (!tn_cursor_at_end(cursor) && g_ascii_isspace(*cursor->at))
        cursor->at++;
}

bool tn_cursor_word(tn_text_cursor *cursor, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(cursor->end - cursor->at) < length ||
        g_ascii_strncasecmp(cursor->at, word, length) != 0)
        return false;
    cursor->at += length;
    return true;
}

bool tn_cursor_digits(tn_text_cursor *cursor, int fewest, int most, int64_t *number) {
    int n_digits = 0;
    for (*number = 0; n_digits < most && tn_cursor_at_digit(cursor); n_digits++)
        *number = *number * 10 + (*cursor->at++ - '0');
    return n_digits >= fewest;
}

int64_t tn_cursor_fraction_micros(tn_text_cursor *cursor) {
    int64_t tenths_of_micros = 0;
    for (int64_t place = TN_MICROS_PER_SECOND; tn_cursor_at_digit(cursor); place /= 10)
        tenths_of_micros += place * (*cursor->at++ - '0');
    return (tenths_of_micros + 5) / 10;
}

static bool scan_date(tn_text_cursor *cursor, int32_t *days) {
    int64_t year, month, day;
    if (!tn_cursor_digits(cursor, 4, 4, &year))
        return false;
    bool is_read;
    if (tn_cursor_accept(cursor, '-') || tn_cursor_accept(cursor, '/')) {
        char separator = cursor->at[-1];
        is_read = tn_cursor_digits(cursor, 1, 2, &month) && tn_cursor_accept(cursor, separator) &&
                  tn_cursor_digits(cursor, 1, 2, &day);
    } else {
        is_read = tn_cursor_digits(cursor, 2, 2, &month) && tn_cursor_digits(cursor, 2, 2, &day);
    }
    return is_read && tn_calendar_make_date(year, month, day, days);
}

/* What follows the hours of a clock time. */
static bool scan_minutes(tn_text_cursor *cursor, int64_t *micros) {
    int64_t minutes, seconds = 0;
    if (!tn_cursor_accept(cursor, ':') || !tn_cursor_digits(cursor, 1, 2, &minutes) ||
        (tn_cursor_accept(cursor, ':') && !tn_cursor_digits(cursor, 1, 2, &seconds)))
        return false;
    *micros = minutes * TN_MICROS_PER_MINUTE + seconds * TN_MICROS_PER_SECOND;
    if (tn_cursor_accept(cursor, '.'))
        *micros += tn_cursor_fraction_micros(cursor);
    return minutes < 60 && seconds < 60;
}

bool tn_cursor_time(tn_text_cursor *cursor, int64_t *micros) {
    int64_t hours;
    if (!tn_cursor_digits(cursor, 1, 2, &hours) || !scan_minutes(cursor, micros))
        return false;
    *micros += hours * TN_MICROS_PER_HOUR;
    return *micros <= TN_MICROS_PER_DAY;
}

static bool scan_utc_offset(tn_text_cursor *cursor, int64_t *micros) {
    *micros = 0;
    tn_cursor_skip_spaces(cursor);
    if (tn_cursor_at_end(cursor) || tn_cursor_accept(cursor, 'Z') || tn_cursor_word(cursor, "UTC"))
        return true;
    if (tn_cursor_at_digit(cursor))
        return false;
    int sign = tn_cursor_sign(cursor);
    int64_t hours, minutes = 0;
    if (!tn_cursor_digits(cursor, 1, 2, &hours))
        return false;
    bool has_minutes = tn_cursor_accept(cursor, ':') || tn_cursor_at_digit(cursor);
    if (has_minutes && !tn_cursor_digits(cursor, 2, 2, &minutes))
        return false;
    *micros = sign * (hours * TN_MICROS_PER_HOUR + minutes * TN_MICROS_PER_MINUTE);
    return hours < 24 && minutes < 60;
}

bool tn_cursor_timestamp(tn_text_cursor *cursor, int32_t *days, int64_t *micros_from_midnight) {
    *micros_from_midnight = 0;
    if (!scan_date(cursor, days))
        return false;
    if (!tn_cursor_accept(cursor, ' ') && !tn_cursor_accept(cursor, 'T'))
        return true;
    tn_cursor_skip_spaces(cursor);
    int64_t offset;
    if (!tn_cursor_time(cursor, micros_from_midnight) || !scan_utc_offset(cursor, &offset))
        return false;
    *micros_from_midnight -= offset;
    return true;
}

/* A count and its unit, or a clock time. A bare count is in seconds. */
static bool scan_interval_part(tn_text_cursor *cursor, tn_interval *part) {
    int sign = tn_cursor_sign(cursor);
    int64_t whole, micros;
    if (!tn_cursor_digits(cursor, 1, 18, &whole) || tn_cursor_at_digit(cursor))
        return false;
    if (!tn_cursor_at_end(cursor) && *cursor->at == ':')
        return scan_minutes(cursor, &micros) &&
               tn_interval_make(0, sign * ((tn_int128)whole * TN_MICROS_PER_HOUR + micros), part);
    long double count = whole, place = 1;
    if (tn_cursor_accept(cursor, '.')) {
        while (tn_cursor_at_digit(cursor))
            count += (*cursor->at++ - '0') * (place /= 10);
    }
    tn_cursor_skip_spaces(cursor);
    const char *name = cursor->at;
    while (!tn_cursor_at_end(cursor) && g_ascii_isalpha(*cursor->at))
        cursor->at++;
    tn_interval unit = {.micros = TN_MICROS_PER_SECOND};
    return (name == cursor->end || tn_interval_of_unit(name, cursor->at - name, &unit)) &&
           tn_interval_scale(unit, sign * count, part);
}

bool tn_cursor_interval(tn_text_cursor *cursor, tn_interval *interval) {
    tn_int128 months = 0, micros = 0;
    do {
        tn_interval part;
        if (!scan_interval_part(cursor, &part))
            return false;
        months += part.months;
        micros += part.micros;
        tn_cursor_skip_spaces(cursor);
        if (tn_cursor_word(cursor, "ago"))
            return tn_interval_make(-months, -micros, interval);
    } while (!tn_cursor_at_end(cursor));
    return tn_interval_make(months, micros, interval);
}
