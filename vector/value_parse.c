#include "vector/cursor.h"
#include "vector/decimal.h"
#include "vector/value.h"

#include <math.h>

enum { MAX_QUOTED_BYTES = 60, MAX_EXPONENT_DIGITS = 9 };

/* A number as written: its digits, less any point and leading zeros, times 10^exponent. */
typedef struct {
    int sign;
    const char *first_digit;
    int64_t n_digits, exponent;
    bool is_integer;
} numeral;

static bool scan_numeral(tn_text_cursor *cursor, numeral *number) {
    *number = (numeral){.sign = tn_cursor_sign(cursor), .is_integer = true};
    bool has_digit = false;
    for (;;) {
        if (number->is_integer && tn_cursor_accept(cursor, '.'))
            number->is_integer = false;
        if (!tn_cursor_at_digit(cursor))
            break;
        has_digit = true;
        if (number->n_digits == 0)
            number->first_digit = cursor->at;
        number->n_digits += number->n_digits > 0 || *cursor->at != '0';
        number->exponent -= !number->is_integer;
        cursor->at++;
    }
    if (!has_digit || !tn_cursor_accept(cursor, 'E'))
        return has_digit;
    number->is_integer = false;
    int sign = tn_cursor_sign(cursor);
    int64_t exponent;
    bool has_exponent = tn_cursor_digits(cursor, 1, MAX_EXPONENT_DIGITS, &exponent);
    number->exponent += sign * exponent;
    return has_exponent;
}

static bool numeral_to_scaled(const numeral *number, unsigned scale, tn_int128 *scaled) {
    int64_t n_kept = number->n_digits == 0 ? 0 : number->n_digits + number->exponent + scale;
    if (n_kept > TN_DECIMAL_MAX_DIGITS)
        return false;
    const char *at = number->first_digit;
    *scaled = 0;
    for (int64_t i = 0; i <= n_kept; i++) {
        int digit = 0;
        if (i < number->n_digits) {
            at += *at == '.';
            digit = *at++ - '0';
        }
        *scaled = i < n_kept ? *scaled * 10 + digit : *scaled + (digit >= 5);
    }
    *scaled *= number->sign;
    return true;
}

static bool parse_exact(tn_text_cursor *cursor, tn_value *value) {
    numeral number;
    return scan_numeral(cursor, &number) &&
           (number.is_integer || value->type.kind == TN_TYPE_DECIMAL) &&
           numeral_to_scaled(&number, tn_decimal_type_of(value->type).scale, &value->integer) &&
           tn_decimal_in_range(value->type, value->integer);
}

static bool parse_real(tn_text_cursor *cursor, tn_value *value) {
    const tn_text_cursor whole = *cursor;
    int sign = tn_cursor_sign(cursor);
    if (tn_cursor_word(cursor, "infinity") || tn_cursor_word(cursor, "inf")) {
        value->real = sign * (double)INFINITY;
        return true;
    }
    value->real = NAN;
    if (tn_cursor_word(cursor, "nan"))
        return true;
    *cursor = whole;
    numeral number;
    if (!scan_numeral(cursor, &number))
        return false;
    g_autofree char *terminated = g_strndup(whole.at, cursor->at - whole.at);
    value->real = g_ascii_strtod(terminated, NULL);
    if (value->type.kind == TN_TYPE_FLOAT)
        value->real = (float)value->real;
    return isfinite(value->real);
}

static bool parse_boolean(tn_text_cursor *cursor, tn_value *value) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on",
                                        "f",     "t",    "n",  "y",   "0",   "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (tn_cursor_word(cursor, words[i])) {
            value->integer = i % 2;
            return true;
        }
    }
    return false;
}

static bool parse_temporal(tn_text_cursor *cursor, tn_value *value) {
    int32_t days = 0;
    int64_t micros = 0;
    tn_interval interval = {0};
    bool is_read = value->type.kind == TN_TYPE_INTERVAL ? tn_cursor_interval(cursor, &interval)
                   : value->type.kind == TN_TYPE_TIME   ? tn_cursor_time(cursor, &micros)
                                                      : tn_cursor_timestamp(cursor, &days, &micros);
    value->integer = value->type.kind == TN_TYPE_INTERVAL ? tn_interval_pack(interval)
                     : value->type.kind == TN_TYPE_DATE   ? days
                                                          : days * TN_MICROS_PER_DAY + micros;
    return is_read;
}

static bool parse_trimmed(tn_text_cursor *cursor, tn_value *value) {
    switch (value->type.kind) {
    case TN_TYPE_BOOLEAN:
        return parse_boolean(cursor, value);
    case TN_TYPE_FLOAT:
    case TN_TYPE_DOUBLE:
        return parse_real(cursor, value);
    case TN_TYPE_DATE:
    case TN_TYPE_TIME:
    case TN_TYPE_TIMESTAMP:
    case TN_TYPE_INTERVAL:
        return parse_temporal(cursor, value);
    default:
        return tn_type_is_number(value->type) && parse_exact(cursor, value);
    }
}

static tn_text_cursor trim(const char *text, size_t length) {
    tn_text_cursor cursor = {text, text + length};
    tn_cursor_skip_spaces(&cursor);
    while (!tn_cursor_at_end(&cursor) && g_ascii_isspace(cursor.end[-1]))
        cursor.end--;
    return cursor;
}

static bool fail_expected(const char *what, const char *text, size_t length, GError **error) {
    if (!error)
        return false;
    g_autofree char *quoted = g_utf8_make_valid(text, (gssize)MIN(length, MAX_QUOTED_BYTES));
    return tn_fail(error, TN_ERROR_INPUT, "expected a valid %s, found '%s%s'", what,
                   g_strdelimit(quoted, "\r\n", ' '), length > MAX_QUOTED_BYTES ? "..." : "");
}

bool tn_value_parse(tn_type type, const char *text, size_t length, tn_value *value,
                    GError **error) {
    *value = (tn_value){.type = type};
    if (tn_type_storage(type) == TN_STORAGE_STRING) {
        value->string = tn_value_string(text, length).string;
        return true;
    }
    tn_text_cursor cursor = trim(text, length);
    return (parse_trimmed(&cursor, value) && tn_cursor_at_end(&cursor)) ||
           fail_expected(tn_type_to_name(type).text, text, length, error);
}

bool tn_value_parse_number(const char *text, size_t length, tn_value *value, GError **error) {
    tn_text_cursor cursor = trim(text, length);
    numeral number;
    if (!scan_numeral(&cursor, &number) || !tn_cursor_at_end(&cursor))
        return fail_expected("number", text, length, error);
    if (number.is_integer && (tn_value_parse(TN_TYPE(INTEGER), text, length, value, NULL) ||
                              tn_value_parse(TN_TYPE(BIGINT), text, length, value, NULL)))
        return true;
    bool has_exponent = memchr(text, 'e', length) || memchr(text, 'E', length);
    int64_t scale = -number.exponent, precision = MAX(MAX(number.n_digits, scale), 1);
    tn_type type = has_exponent || precision > TN_DECIMAL_MAX_DIGITS
                       ? TN_TYPE(DOUBLE)
                       : tn_type_decimal((unsigned)precision, (unsigned)scale);
    return tn_value_parse(type, text, length, value, error);
}
