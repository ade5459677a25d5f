/* Oracle: the definitions of the units, and of the distributions. */
#include "base/json.h"
#include "base/random.h"
#include "tests/support/support.h"

#include <math.h>

static double parsed(const char *text, tn_unit unit) {
    double value;
    return tn_units_parse(text, unit, &value, NULL) ? value : NAN;
}

Test(units, are_decimal_binary_or_bits) {
    cr_assert_eq(parsed("1.5 MB", TN_UNIT_BYTES), 1500000);
    cr_assert_eq(parsed("64MiB", TN_UNIT_BYTES), 67108864);
    cr_assert_eq(parsed(" 4096 ", TN_UNIT_BYTES), 4096);
    cr_assert_eq(parsed("200 Mbit/s", TN_UNIT_RATE), 25e6);
    cr_assert_eq(parsed("10 Gbps", TN_UNIT_RATE), 1.25e9);
    cr_assert_eq(parsed("100ms", TN_UNIT_SECONDS), 0.1);
    cr_assert_eq(parsed("2 min", TN_UNIT_SECONDS), 120);
}

Test(units, of_the_wrong_kind_are_refused) {
    const char *const sizes[] = {"",     "MB",  "-1 MB", "5 mb", "5 MB/s",
                                 "0x10", "nan", "1e999", "1 2"};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        cr_assert(isnan(parsed(sizes[i], TN_UNIT_BYTES)), "%s", sizes[i]);
    cr_assert(isnan(parsed("5 MB", TN_UNIT_RATE)));
    cr_assert(isnan(parsed("5 MB", TN_UNIT_SECONDS)));
}

Test(units, are_printed_for_people) {
    cr_assert_str_eq(tn_units_format(12669157, TN_UNIT_BYTES).text, "12.7 MB");
    cr_assert_str_eq(tn_units_format(999999, TN_UNIT_RATE).text, "1 MB/s");
    cr_assert_str_eq(tn_units_format(7.7e278, TN_UNIT_SECONDS).text, "7.7e+278 s");
    cr_assert_str_eq(tn_units_format(0.34, TN_UNIT_SECONDS).text, "340 ms");
    cr_assert_str_eq(tn_units_format(5000, TN_UNIT_SECONDS).text, "5000 s");
}

Test(json, doubles_and_awkward_text_survive_printing) {
    const double numbers[] = {0.1 + 0.2, 1.0 / 3, 1e-300, 9007199254740991, 1 + 0x1p-52};
    g_autoptr(cJSON) json = cJSON_CreateDoubleArray(numbers, G_N_ELEMENTS(numbers));
    cJSON_AddItemToArray(json, cJSON_CreateString("a\"\\\n\t华"));
    g_autofree char *text = tn_json_print(json);
    const cJSON *back = tn_test_parse_json(text);
    for (int i = 0; i < (int)G_N_ELEMENTS(numbers); i++)
        cr_assert_eq(cJSON_GetArrayItem(back, i)->valuedouble, numbers[i]);
    cr_assert_str_eq(tn_test_json_text(back, "5"), "a\"\\\n\t华");
}

Test(json, a_syntax_error_has_its_place) {
    const char *const cases[][2] = {
        {"{\n  \"a\": [1, oops]\n}", "f:2:12: invalid JSON at \"oops]\""},
        {"{\"a\": [1", "the text ends too soon"},
        {"", "f:1:1: invalid JSON: the text is empty"},
        {"{} x", "f:1:4: invalid JSON: more text follows"},
        {"{\"a\": 1,}", "f:1:8: invalid JSON: remove the comma"},
        {"{\"a\": [1,\n ]\n}", "f:1:9: invalid JSON: remove the comma"},
        {"{\"a\": 1, // one\n}", "f:1:10: invalid JSON: comments are not allowed"},
        {"{'a': 1}", "f:1:2: invalid JSON: text takes straight double quotes"},
        {"{“a”: 1}", "f:1:2: invalid JSON: text takes straight double quotes"},
        {"{a: 1}", "f:1:2: invalid JSON at \"a: 1}\""},
        {"{\"a\": 1 \"b\": 2}", "f:1:9: invalid JSON: a comma or colon is missing"},
        {"{\"a\": \"C:\\data\"}", "f:1:10: invalid JSON: write a backslash in text as \\\\"},
        {"{\"a\": \"b}", "invalid JSON: this quote is never closed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(tn_json_parse(cases[i][0], "f", &error));
        tn_test_assert_contains(error->message, cases[i][1]);
    }
}

Test(random, draws_have_their_moments) {
    enum { N = 100000 };
    tn_random random = tn_random_stream(1, "test");
    const double totals[] = {1, 1, 4};
    double exponential = 0, logarithm = 0, squares = 0, picks[3] = {0};
    for (int i = 0; i < N; i++) {
        exponential += tn_random_exponential(&random, 3) / N;
        double drawn = log(tn_random_lognormal(&random, 1, 2));
        logarithm += drawn / N;
        squares += drawn * drawn / N;
        picks[tn_random_weighted(&random, totals, 3)] += 1.0 / N;
    }
    cr_assert_float_eq(exponential, 3, 0.04);
    cr_assert_float_eq(logarithm, 0, 0.03);
    cr_assert_float_eq(squares, 4, 0.08);
    cr_assert_float_eq(picks[0], 0.25, 0.006);
    cr_assert_eq(picks[1], 0);
}
