#include "base/table.h"
#include "tests/support/support.h"

static const char *print(void (*append)(const tn_text_table *, GString *), const char *name) {
    tn_text_table table = {.arena = tn_test_arena()};
    tn_table_add_column(&table, "name", false);
    tn_table_add_column(&table, "n", true);
    tn_table_add_text(&table, name);
    tn_table_add_cell(&table, "%d", -12);
    tn_table_add_text(&table, "");
    tn_table_add_text(&table, NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    append(&table, out);
    return tn_arena_strdup(tn_test_arena(), out->str);
}

Test(table, aligns_by_width_on_the_terminal) {
    cr_assert_str_eq(print(tn_table_append_aligned, "北京é"), "name     n\n"
                                                              "-----  ---\n"
                                                              "北京é  -12\n"
                                                              "\n");
}

Test(table, shows_control_characters_as_escapes) {
    tn_test_assert_contains(print(tn_table_append_aligned, "\x1b[2J"), "\\x1b[2J  -12");
}

/* Oracle: RFC 4180. */
Test(table, csv_tells_empty_from_null_and_disarms_formulas) {
    cr_assert_str_eq(print(tn_table_append_csv, "=a,\"b\""),
                     "name,n\n\"'=a,\"\"b\"\"\",-12\n\"\",\n");
}

Test(table, csv_quotes_what_a_spreadsheet_may_split_into_a_formula) {
    tn_test_assert_contains(print(tn_table_append_csv, "a;=1+1"), "\n\"a;=1+1\",");
    tn_test_assert_contains(print(tn_table_append_csv, "a\t=1+1"), "\n\"a\t=1+1\",");
}

Test(table, html_keeps_text_as_text) {
    tn_test_assert_contains(print(tn_table_append_html, "<b>&"), "<td>&lt;b&gt;&amp;</td>");
}
