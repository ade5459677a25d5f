#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void fail_the_write(G_GNUC_UNUSED int signal_number) {
}

/* For what --help prints, which GLib follows with an exit. */
static void check_nothing_was_lost(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    tn_output_remark("standard output: %s", g_strerror(errno));
    _exit(EXIT_FAILURE);
}

void tn_output_prepare(void) {
    /* Otherwise the next file to be opened would get what is meant for a closed stream. Nothing
     * can be written to these stand-ins either. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/", O_RDONLY);
    }
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = fail_the_write}, NULL);
    atexit(check_nothing_was_lost);
}

static bool output_bytes(const char *bytes, size_t length, GError **error) {
    if (fwrite(bytes, 1, length, stdout) == length && fflush(stdout) == 0)
        return true;
    clearerr(stdout);
    return tn_fail(error, TN_ERROR_IO, "standard output: %s", g_strerror(errno));
}

/* The length of the control character at the start of the text, or 0. Terminals also obey those
 * from U+0080 to U+009F. */
static size_t control_bytes(const char *text) {
    if (g_ascii_iscntrl(text[0]))
        return 1;
    return text[0] == '\xC2' && (text[1] & 0xE0) == 0x80 ? 2 : 0;
}

bool tn_output_text(const GString *text, GError **error) {
    g_autoptr(GString) shown = g_string_sized_new(text->len);
    for (const char *at = text->str; at < text->str + text->len; at++) {
        size_t n = *at == '\n' || *at == '\t' ? 0 : control_bytes(at);
        if (n == 0) {
            g_string_append_c(shown, *at);
        } else {
            at += n - 1;
            g_string_append_printf(shown, "\\x%02x", (unsigned char)*at);
        }
    }
    return output_bytes(shown->str, shown->len, error);
}

bool tn_output_as(const GString *text, tn_format format, GError **error) {
    return format == TN_FORMAT_TEXT || isatty(STDOUT_FILENO)
               ? tn_output_text(text, error)
               : output_bytes(text->str, text->len, error);
}

bool tn_output_json(const cJSON *json, GError **error) {
    g_autofree char *text = tn_json_print(json);
    return tn_output_as(&(GString){.str = text, .len = strlen(text)}, TN_FORMAT_JSON, error);
}

bool tn_output_table(const tn_text_table *table, tn_format format, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (format == TN_FORMAT_CSV)
        tn_table_append_csv(table, text);
    else
        tn_table_append_aligned(table, text);
    return tn_output_as(text, format, error);
}

void tn_output_blank_controls(char *text) {
    for (; *text; text++)
        memset(text, ' ', control_bytes(text));
}

void tn_output_remark(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tn_output_blank_controls(text);
    fprintf(stderr, "tarn: %s\n", text);
}
