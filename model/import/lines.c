#include "model/import/lines.h"

#include "base/file.h"
#include "base/json.h"

#include <string.h>

enum { MAX_LINE_BYTES = 1 << 20, QUOTED_CHARACTERS = 60 };
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

bool tn_lines_open(tn_lines *lines, const char *path, GError **error) {
    bool is_piped = g_str_equal(path, "-");
    *lines =
        (tn_lines){.path = is_piped ? "standard input" : path, .buffer = g_malloc(MAX_LINE_BYTES)};
    lines->file = is_piped ? stdin : fopen(path, "rbe");
    return lines->file || tn_file_fail(path, error);
}

void tn_lines_clear(tn_lines *lines) {
    if (lines->file && lines->file != stdin)
        fclose(lines->file);
    g_free(lines->buffer);
}

bool tn_lines_next(tn_lines *lines, GError **error) {
    char *text = lines->text = fgets(lines->buffer, MAX_LINE_BYTES, lines->file);
    if (!text)
        return !ferror(lines->file) || tn_file_fail(lines->path, error);
    lines->number++;
    size_t length = strlen(text);
    if (length == MAX_LINE_BYTES - 1)
        return tn_lines_fail(lines, error, "the line is longer than 1 MiB");
    bool has_nul = (length == 0 || text[length - 1] != '\n') && !feof(lines->file);
    while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r'))
        text[--length] = '\0';
    if (has_nul || !g_utf8_validate_len(text, length, NULL))
        return tn_lines_fail(lines, error, "expected UTF-8 text, found other bytes");
    if (lines->number == 1 && feof(lines->file) && strchr(text, '\r'))
        return tn_lines_fail(lines, error, "lines end with CR alone; convert them to LF");
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        lines->text += strlen(BYTE_ORDER_MARK);
    return true;
}

bool tn_lines_fail(const tn_lines *lines, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return tn_fail(error, TN_ERROR_INPUT, "%s:%zu: %s", lines->path, lines->number, message);
}

bool tn_lines_fail_expected(const tn_lines *lines, GError **error, const char *what) {
    glong length = g_utf8_strlen(lines->text, -1);
    g_autofree char *start = g_utf8_substring(lines->text, 0, MIN(length, QUOTED_CHARACTERS));
    return tn_lines_fail(lines, error, "expected %s, found \"%s%s\"", what, start,
                         length > QUOTED_CHARACTERS ? "..." : "");
}

bool tn_lines_read_count(const char **cursor, uint64_t *count) {
    if (!g_ascii_isdigit(**cursor))
        return false;
    char *end = NULL;
    *count = g_ascii_strtoull(*cursor, &end, 10);
    *cursor = end;
    return *count <= TN_JSON_MAX_INTEGER;
}
