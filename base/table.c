#include "base/table.h"

#include <string.h>

enum { COLUMN_GAP = 2 };

void tn_table_add_column(tn_text_table *table, const char *title, bool is_number) {
    g_assert(table->cells.n == 0);
    TN_PUSH(table->arena, &table->columns,
            (tn_table_column){tn_arena_strdup(table->arena, title), is_number});
}

void tn_table_add_text(tn_text_table *table, const char *text) {
    TN_PUSH(table->arena, &table->cells, text ? tn_arena_strdup(table->arena, text) : NULL);
}

void tn_table_add_cell(tn_text_table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tn_table_add_text(table, text);
}

/* Row 0 is the header. */
static size_t count_rows(const tn_text_table *table) {
    g_assert(table->columns.n > 0 && table->cells.n % table->columns.n == 0);
    return 1 + table->cells.n / table->columns.n;
}

static const char *cell_at(const tn_text_table *table, size_t row, size_t column) {
    return row == 0 ? table->columns.items[column].title
                    : table->cells.items[(row - 1) * table->columns.n + column];
}

/* Replaces `shown` by the printable form of the text, and returns its width on a terminal. */
static size_t show(const char *text, GString *shown) {
    g_string_truncate(shown, 0);
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    size_t width = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character)) {
            size_t before = shown->len;
            g_string_append_printf(shown, "\\x%02x", character);
            width += shown->len - before;
        } else {
            g_string_append_unichar(shown, character);
            width += g_unichar_iszerowidth(character) ? 0 : 1 + !!g_unichar_iswide(character);
        }
    }
    return width;
}

static void repeat(GString *out, char character, size_t count) {
    for (size_t i = 0; i < count; i++)
        g_string_append_c(out, character);
}

static void append_aligned_row(const tn_text_table *table, size_t row, const size_t *widths,
                               GString *shown, GString *out) {
    size_t owed_spaces = 0;
    for (size_t column = 0; column < table->columns.n; column++) {
        size_t padding = widths[column] - show(cell_at(table, row, column), shown);
        bool is_number = table->columns.items[column].is_number;
        owed_spaces += is_number ? padding : 0;
        if (shown->len > 0) {
            repeat(out, ' ', owed_spaces);
            g_string_append(out, shown->str);
            owed_spaces = 0;
        }
        owed_spaces += COLUMN_GAP + (is_number ? 0 : padding);
    }
    g_string_append_c(out, '\n');
}

void tn_table_append_aligned(const tn_text_table *table, GString *out) {
    size_t n_rows = count_rows(table);
    g_autoptr(GString) shown = g_string_new(NULL);
    g_autofree size_t *widths = g_new0(size_t, table->columns.n);
    for (size_t row = 0; row < n_rows; row++) {
        for (size_t column = 0; column < table->columns.n; column++) {
            size_t width = show(cell_at(table, row, column), shown);
            widths[column] = MAX(widths[column], width);
        }
    }
    append_aligned_row(table, 0, widths, shown, out);
    for (size_t column = 0; column < table->columns.n; column++) {
        repeat(out, ' ', column > 0 ? COLUMN_GAP : 0);
        repeat(out, '-', widths[column]);
    }
    g_string_append_c(out, '\n');
    for (size_t row = 1; row < n_rows; row++)
        append_aligned_row(table, row, widths, shown, out);
}

static void append_quoted(GString *out, const char *bytes, size_t length) {
    g_string_append_c(out, '"');
    for (size_t i = 0; i < length; i++)
        repeat(out, bytes[i], bytes[i] == '"' ? 2 : 1);
    g_string_append_c(out, '"');
}

void tn_table_append_csv_field(GString *out, const char *bytes, size_t length) {
    bool needs_quotes = length == 0;
    for (size_t i = 0; i < length; i++)
        needs_quotes |= bytes[i] == ',' || bytes[i] == '"' || bytes[i] == '\n' || bytes[i] == '\r';
    if (needs_quotes)
        append_quoted(out, bytes, length);
    else
        g_string_append_len(out, bytes, (gssize)length);
}

/* Some spreadsheets drop leading space, and some take full-width signs for plain ones. */
static bool starts_formula(const char *text) {
    if (*text == '\t' || *text == '\r')
        return true;
    text += strspn(text, " \t\r\n");
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (g_str_has_prefix(text, signs[i]))
            return true;
    }
    return false;
}

static void append_csv_cell(GString *out, const char *text, bool is_number) {
    g_autofree char *guarded =
        g_strconcat(!is_number && starts_formula(text) ? "'" : "", text, NULL);
    /* A spreadsheet may also split at these, and would then find a formula in "a;=1+1". */
    if (strpbrk(guarded, ";\t"))
        append_quoted(out, guarded, strlen(guarded));
    else
        tn_table_append_csv_field(out, guarded, strlen(guarded));
}

void tn_table_append_csv(const tn_text_table *table, GString *out) {
    for (size_t row = 0; row < count_rows(table); row++) {
        for (size_t column = 0; column < table->columns.n; column++) {
            const char *text = cell_at(table, row, column);
            if (text)
                append_csv_cell(out, text, row > 0 && table->columns.items[column].is_number);
            g_string_append_c(out, column + 1 < table->columns.n ? ',' : '\n');
        }
    }
}

static void append_markup(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append(out, escaped);
}

void tn_table_append_html(const tn_text_table *table, GString *out) {
    g_string_append(out, "<table>\n");
    for (size_t row = 0; row < count_rows(table); row++) {
        const char *tag = row == 0 ? "th" : "td";
        g_string_append(out, "<tr>");
        for (size_t column = 0; column < table->columns.n; column++) {
            const char *text = cell_at(table, row, column);
            g_string_append_printf(out, "<%s%s>", tag,
                                   table->columns.items[column].is_number ? " class=number" : "");
            append_markup(out, text ? text : "");
            g_string_append_printf(out, "</%s>", tag);
        }
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</table>\n");
}
