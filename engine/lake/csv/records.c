#include "engine/lake/csv/records.h"

#include "engine/lake/csv/source.h"

#include <inttypes.h>

enum {
    FIRST_BLOCK_BYTES = 64 << 10,
    BLOCK_BYTES = 1 << 20,
    MAX_RECORD_BYTES = 16 << 20,
    MAX_FIELDS = 10000
};

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

struct tn_csv_records {
    tn_csv_source source;
    tn_csv_dialect dialect;
    bool ends_plain_text[UINT8_MAX + 1];
    tn_buffer buffer;
    const char *at, *end; /* the unread text, which a line feed follows */
    bool is_last_block;
    int64_t line, offset;
    tn_csv_field *fields;
    tn_arena *unescaped;
};

/* One try at a record, which may run into the end of the block and be tried again. */
typedef struct {
    const char *at;
    size_t n_fields;
    int64_t n_lines;
    const char *fault;
} attempt;

tn_csv_records *tn_csv_records_new(tn_store *store, const char *path, tn_csv_dialect dialect,
                                   tn_csv_piece piece) {
    tn_csv_records *records = g_new0(tn_csv_records, 1);
    records->source = (tn_csv_source){store, path, piece.offset, piece.offset + piece.bytes,
                                      .is_gzip = dialect.is_gzip};
    records->dialect = dialect;
    records->at = records->end = "\n";
    records->line = dialect.is_gzip ? 1 : piece.first_line;
    records->offset = piece.offset;
    records->fields = g_new(tn_csv_field, MAX_FIELDS);
    records->unescaped = tn_arena_new();
    records->ends_plain_text['\n'] = records->ends_plain_text['\r'] = true;
    records->ends_plain_text['\\'] = dialect.backslash_escapes;
    records->ends_plain_text[(uint8_t)dialect.delimiter] = true;
    return records;
}

void tn_csv_records_free(tn_csv_records *records) {
    if (!records)
        return;
    tn_csv_source_clear(&records->source);
    tn_buffer_clear(&records->buffer);
    tn_arena_free(records->unescaped);
    g_free(records->fields);
    g_free(records);
}

static bool fail(const tn_csv_records *records, tn_error_code code, const char *cause,
                 GError **error) {
    return tn_fail(error, code, "%s:%" PRId64 ": %s", records->source.path, records->line, cause);
}

static bool read_block(tn_csv_records *records, GError **error) {
    size_t kept = (size_t)(records->end - records->at), n = 1;
    if (kept >= MAX_RECORD_BYTES)
        return fail(records, TN_ERROR_LIMIT,
                    "a record is longer than 16 MiB; is a quote left open?", error);
    size_t room = MAX(records->buffer.data ? BLOCK_BYTES : FIRST_BLOCK_BYTES, 2 * kept);
    if (kept > 0)
        memmove(records->buffer.data, records->at, kept);
    if (!tn_buffer_reserve(&records->buffer, room, error))
        return false;
    for (; kept < room && n > 0; kept += n) {
        if (!tn_csv_source_read(&records->source, records->buffer.data + kept, room - kept, &n,
                                error))
            return false;
    }
    records->is_last_block = n == 0;
    records->buffer.data[kept] = '\n';
    records->at = (const char *)records->buffer.data;
    records->end = records->at + kept;
    size_t mark_bytes = strlen(BYTE_ORDER_MARK);
    if (records->offset == 0 && kept >= mark_bytes &&
        memcmp(records->at, BYTE_ORDER_MARK, mark_bytes) == 0) {
        records->at += mark_bytes;
        records->offset += (int64_t)mark_bytes;
    }
    return true;
}

/* Whether the character at `at` only protects the next one. */
static bool is_escape(const tn_csv_records *records, const char *at, bool is_quoted) {
    if (at + 1 >= records->end)
        return false;
    if (*at == '"')
        return is_quoted && at[1] == '"';
    return *at == '\\' && records->dialect.backslash_escapes &&
           (at[1] == '"' || records->ends_plain_text[(uint8_t)at[1]]);
}

static void unescape(tn_csv_records *records, tn_csv_field *field) {
    char *plain = tn_arena_alloc_text(records->unescaped, field->length);
    size_t n = 0;
    for (size_t i = 0; i < field->length; i++) {
        i += is_escape(records, field->text + i, field->is_quoted);
        plain[n++] = field->text[i];
    }
    field->text = plain;
    field->length = n;
}

static const char *find_closing_quote(const tn_csv_records *records, const char *at, attempt *try,
                                      bool *has_escapes) {
    for (; at < records->end; at++) {
        if (is_escape(records, at, true)) {
            *has_escapes = true;
            at++;
        } else if (*at == '"') {
            break;
        }
        try->n_lines += *at == '\n';
    }
    return at;
}

static const char *find_plain_end(const tn_csv_records *records, const char *at, attempt *try,
                                  bool *has_escapes) {
    for (;; at++) {
        while (!records->ends_plain_text[(uint8_t)*at])
            at++;
        if (*at != '\\')
            return at;
        if (is_escape(records, at, false)) {
            *has_escapes = true;
            try->n_lines += *++at == '\n';
        }
    }
}

static tn_csv_field split_field(tn_csv_records *records, attempt *try) {
    const char *start = try->at;
    while (records->dialect.skips_spaces && try->n_fields > 0 && *start == ' ')
        start++;
    tn_csv_field field = {.is_quoted = *start == '"'};
    field.text = start + field.is_quoted;
    bool has_escapes = false;
    try->at = (field.is_quoted ? find_closing_quote : find_plain_end)(records, field.text, try,
                                                                      &has_escapes);
    field.length = (size_t)(try->at - field.text);
    if (field.is_quoted && try->at == records->end) {
        try->fault = "a quote is never closed";
    } else if (field.is_quoted) {
        for (try->at++; *try->at == ' ';)
            try->at++;
        if (*try->at != records->dialect.delimiter && *try->at != '\n' && *try->at != '\r')
            try->fault = "text follows a closing quote; write a quote within a field as \"\", or "
                         "pass --csv-backslash-escapes if the file has \\\"";
    }
    if (has_escapes)
        unescape(records, &field);
    return field;
}

static attempt split_record(tn_csv_records *records) {
    attempt try = {.at = records->at, .n_lines = 1};
    tn_arena_reset(records->unescaped);
    for (;; try.at++) {
        tn_csv_field field = split_field(records, &try);
        records->fields[try.n_fields++] = field;
        if (try.fault || *try.at != records->dialect.delimiter)
            break;
        if (try.n_fields == MAX_FIELDS) {
            try.fault = "a record has more than 10,000 fields";
            break;
        }
    }
    try.at += *try.at == '\r' && try.at[1] == '\n';
    return try;
}

static bool check_text(const tn_csv_records *records, const char *end, GError **error) {
    const char *bad;
    if (g_utf8_validate_len(records->at, (size_t)(end - records->at), &bad))
        return true;
    g_autofree char *cause = g_strdup_printf(
        "expected UTF-8 text, found the byte 0x%02X; convert the file, as with iconv",
        (uint8_t)*bad);
    return fail(records, TN_ERROR_INPUT, cause, error);
}

bool tn_csv_records_next(tn_csv_records *records, tn_csv_record *record, GError **error) {
    *record = (tn_csv_record){.fields = records->fields};
    while (records->at < records->end || !records->is_last_block) {
        attempt try = split_record(records);
        if (try.at >= records->end && !records->is_last_block) {
            if (!read_block(records, error))
                return false;
            continue;
        }
        if (!check_text(records, try.at, error))
            return false;
        if (try.fault)
            return fail(records, TN_ERROR_INPUT, try.fault, error);
        record->line = records->line;
        record->offset = records->offset;
        const char *next = try.at < records->end ? try.at + 1 : records->end;
        records->offset += next - records->at;
        records->line += try.n_lines;
        records->at = next;
        if (try.n_fields > 1 || records->fields[0].is_quoted ||
            tn_csv_trim(records->fields[0]).length > 0) {
            record->n_fields = try.n_fields;
            break;
        }
        record->follows_blank_line = true;
    }
    return true;
}

tn_csv_field tn_csv_trim(tn_csv_field field) {
    for (; field.length > 0 && g_ascii_isspace(*field.text); field.length--)
        field.text++;
    while (field.length > 0 && g_ascii_isspace(field.text[field.length - 1]))
        field.length--;
    return field;
}

bool tn_csv_record_is_empty(const tn_csv_record *record) {
    for (size_t i = 0; i < record->n_fields; i++) {
        if (record->fields[i].is_quoted || tn_csv_trim(record->fields[i]).length > 0)
            return false;
    }
    return true;
}
