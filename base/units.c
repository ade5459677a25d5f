#include "base/units.h"

#include <math.h>
#include <string.h>

/* Small units divide, because 100 / 1000 is the double nearest 0.1 and 100 * 0.001 need not be. */
typedef struct {
    const char *name;
    double times, over;
} scale;

static const scale SIZES[] = {
    {"B", 1, 1},        {"kB", 1e3, 1},     {"MB", 1e6, 1},     {"GB", 1e9, 1},
    {"TB", 1e12, 1},    {"PB", 1e15, 1},    {"KB", 1e3, 1},     {"KiB", 0x1p10, 1},
    {"MiB", 0x1p20, 1}, {"GiB", 0x1p30, 1}, {"TiB", 0x1p40, 1}, {"PiB", 0x1p50, 1},
    {"bit", 1, 8},      {"kbit", 1e3, 8},   {"Kbit", 1e3, 8},   {"Mbit", 1e6, 8},
    {"Gbit", 1e9, 8},   {"Tbit", 1e12, 8},  {NULL, 0, 0},
};
static const scale BIT_RATES[] = {
    {"bps", 1, 8},     {"kbps", 1e3, 8}, {"Kbps", 1e3, 8}, {"Mbps", 1e6, 8}, {"Gbps", 1e9, 8},
    {"Tbps", 1e12, 8}, {"Mb/s", 1e6, 8}, {"Gb/s", 1e9, 8}, {NULL, 0, 0},
};
static const scale TIMES[] = {
    {"ns", 1, 1e9}, {"us", 1, 1e6}, {"ms", 1, 1e3},  {"s", 1, 1},  {"µs", 1, 1e6},
    {"min", 60, 1}, {"h", 3600, 1}, {"d", 86400, 1}, {NULL, 0, 0},
};
/* The first entries of SIZES and TIMES rise by factors of 1,000, and are used for output. */
enum { PRINTED_SIZES = 6, PRINTED_TIMES = 4 };

static const scale *find_in(const scale *scales, const char *name, size_t length) {
    for (; scales->name; scales++) {
        if (strlen(scales->name) == length && strncmp(scales->name, name, length) == 0)
            return scales;
    }
    return NULL;
}

static const scale *find_scale(tn_unit unit, const char *name) {
    size_t length = strlen(name);
    if (length == 0)
        return &SIZES[0];
    if (unit != TN_UNIT_RATE)
        return find_in(unit == TN_UNIT_BYTES ? SIZES : TIMES, name, length);
    const scale *found = find_in(BIT_RATES, name, length);
    if (!found && g_str_has_suffix(name, "/s"))
        found = find_in(SIZES, name, length - strlen("/s"));
    return found;
}

/* Typeset text has a no-break or thin space before its unit. */
static const char *past_space(const char *text) {
    while (g_unichar_isspace(g_utf8_get_char_validated(text, -1)))
        text = g_utf8_next_char(text);
    return text;
}

const char *tn_units_expected(tn_unit unit) {
    static const char *const EXPECTED[] = {
        [TN_UNIT_BYTES] = "a size such as \"64 MiB\"",
        [TN_UNIT_RATE] = "a rate such as \"50 MB/s\" or \"10 Gbit/s\"",
        [TN_UNIT_SECONDS] = "a time such as \"100 ms\" or \"2 s\"",
    };
    return EXPECTED[unit];
}

bool tn_units_parse(const char *text, tn_unit unit, double *value, GError **error) {
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    char *rest;
    double number = g_ascii_strtod(trimmed, &rest);
    size_t length = (size_t)(rest - trimmed);
    bool decimal = length > 0 && strspn(trimmed, "0123456789.eE+-") >= length;
    const scale *found = decimal ? find_scale(unit, past_space(rest)) : NULL;
    if (!found || number < 0 || !isfinite(number * found->times)) {
        g_autofree char *shown = g_strescape(text, NULL);
        return tn_fail(error, TN_ERROR_INPUT, "expected %s, found \"%.80s\"",
                       tn_units_expected(unit), shown);
    }
    *value = number * found->times / found->over;
    return true;
}

tn_short_text tn_units_format(double value, tn_unit unit) {
    if (isinf(value))
        return (tn_short_text){"unlimited"};
    if (value == 0 && unit == TN_UNIT_SECONDS)
        return (tn_short_text){"0 s"};
    const double rounds_to_thousand = 999.5, too_many_digits = 1e12;
    const scale *at = unit == TN_UNIT_SECONDS ? TIMES : SIZES;
    const scale *last = at + (unit == TN_UNIT_SECONDS ? PRINTED_TIMES : PRINTED_SIZES) - 1;
    while (at < last && fabs(value) * at->over / at->times >= rounds_to_thousand)
        at++;
    double scaled = value * at->over / at->times;
    tn_short_text out;
    bool is_whole = fabs(scaled) >= rounds_to_thousand && fabs(scaled) < too_many_digits;
    g_snprintf(out.text, sizeof out.text, is_whole ? "%.0f %s%s" : "%.3g %s%s", scaled, at->name,
               unit == TN_UNIT_RATE ? "/s" : "");
    return out;
}

tn_short_text tn_units_exact(double value) {
    static const char *const FORMATS[] = {"%.15g", "%.16g", "%.17g"};
    tn_short_text out;
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        g_ascii_formatd(out.text, sizeof out.text, FORMATS[i], value);
        if (g_ascii_strtod(out.text, NULL) == value)
            break;
    }
    return out;
}
