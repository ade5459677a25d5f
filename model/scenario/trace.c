/* Reads a trace: a CSV file with a header row, and a row for each query. */
#include "base/file.h"
#include "base/suggest.h"
#include "model/scenario/loader.h"

#include <csv.h>
#include <math.h>
#include <string.h>

typedef enum { ARRIVAL, PATH, BYTES, CPU, NAME, GROUP, SHUFFLE, OBSERVED, OTHER } column;
enum { N_REQUIRED = NAME, N_COLUMNS = OTHER, MAX_FIELDS = 10000, MAX_TITLE_LINES = 100 };
static const char *const COLUMNS[N_COLUMNS] = {
    "arrival", "path", "bytes", "cpu", "name", "group", "shuffle_bytes", "observed_latency",
};

typedef struct {
    tn_arena *arena;
    tn_workload *workload;
    TN_LIST(column) header;
    bool has_header;
    size_t n_fields;
    bool has_value;     /* in this row, which spreadsheets may fill with delimiters alone */
    column first_empty; /* of its required columns, or OTHER */
    tn_trace_row row;
    GError *error;
} trace_parser;

static bool in_header(const trace_parser *parser, column wanted) {
    for (size_t i = 0; i < parser->header.n; i++) {
        if (parser->header.items[i] == wanted)
            return true;
    }
    return false;
}

/* A log has columns of its own, but to pass over a misspelled one would lose its values. */
static bool resembles_known(const char *name, const tn_suggestion *suggestion) {
    enum { LETTERS_FOR_A_SLIP = 4 };
    return suggestion->distance <= strlen(suggestion->nearest) / LETTERS_FOR_A_SLIP ||
           strstr(name, "shuffle") || strstr(name, "latency");
}

static bool read_heading(trace_parser *parser, const char *text, GError **error) {
    g_autofree char *name = g_strdelimit(g_strstrip(g_ascii_strdown(text, -1)), " -", '_');
    tn_suggestion suggestion = {.typed = name};
    column found = OTHER;
    for (column c = 0; c < OTHER; c++) {
        tn_suggestion_offer(&suggestion, COLUMNS[c]);
        found = g_str_equal(name, COLUMNS[c]) ? c : found;
    }
    if (found == OTHER && resembles_known(name, &suggestion))
        return tn_fail(error, TN_ERROR_INPUT,
                       "unknown column \"%.60s\"; the nearest known column is \"%s\"", text,
                       suggestion.nearest);
    if (found != OTHER && in_header(parser, found))
        return tn_fail(error, TN_ERROR_INPUT, "the column \"%s\" is given twice", text);
    TN_PUSH(parser->arena, &parser->header, found);
    return parser->header.n <= MAX_FIELDS ||
           tn_fail(error, TN_ERROR_LIMIT, "a trace may have %d columns", MAX_FIELDS);
}

static bool read_bytes(const char *text, uint64_t *bytes, GError **error) {
    double value;
    if (!tn_units_parse(text, TN_UNIT_BYTES, &value, error))
        return false;
    if (value > (double)TN_JSON_MAX_INTEGER)
        return tn_fail(error, TN_ERROR_LIMIT, "expected at most 8 PiB, found \"%.60s\"", text);
    *bytes = (uint64_t)round(value);
    return true;
}

static bool read_seconds(const char *text, double *seconds, GError **error) {
    return tn_units_parse(text, TN_UNIT_SECONDS, seconds, error) &&
           (*seconds <= TN_MAX_SECONDS ||
            tn_fail(error, TN_ERROR_LIMIT, "expected at most 1e10 s, found \"%.60s\"", text));
}

static bool read_value(trace_parser *parser, column c, const char *text, GError **error) {
    tn_trace_row *row = &parser->row;
    if (!*text && (int)c < N_REQUIRED)
        parser->first_empty = MIN(parser->first_empty, c);
    if (!*text || c == OTHER)
        return true;
    switch (c) {
    case ARRIVAL:
        return read_seconds(text, &row->arrival_s, error);
    case CPU:
        return read_seconds(text, &row->cpu_s, error);
    case OBSERVED:
        return read_seconds(text, &row->observed_latency_s, error);
    case BYTES:
        return read_bytes(text, &row->bytes, error);
    case SHUFFLE:
        return read_bytes(text, &row->shuffle_bytes, error);
    default:
        *(c == PATH   ? &row->path
          : c == NAME ? &row->name
                      : &row->group) = tn_arena_strdup(parser->arena, text);
        return true;
    }
}

static void on_field(void *data, size_t length, void *context) {
    trace_parser *parser = context;
    if (parser->error)
        return;
    g_autofree char *text = g_strndup(data ? data : "", length);
    size_t at = parser->n_fields++;
    parser->has_value |= length > 0;
    if (!parser->has_header)
        read_heading(parser, text, &parser->error);
    else if (at < parser->header.n &&
             !read_value(parser, parser->header.items[at], text, &parser->error))
        g_prefix_error(&parser->error, "%s: ", COLUMNS[parser->header.items[at]]);
}

static bool end_header(trace_parser *parser, GError **error) {
    for (column c = 0; (int)c < N_REQUIRED; c++) {
        if (!in_header(parser, c))
            return tn_fail(error, TN_ERROR_INPUT, "the column \"%s\" is missing", COLUMNS[c]);
    }
    parser->has_header = true;
    return true;
}

static bool end_query(trace_parser *parser, GError **error) {
    if (parser->n_fields != parser->header.n)
        return tn_fail(error, TN_ERROR_INPUT, "expected %zu fields, found %zu", parser->header.n,
                       parser->n_fields);
    if (parser->first_empty != OTHER)
        return tn_fail(error, TN_ERROR_INPUT, "%s: the value is missing",
                       COLUMNS[parser->first_empty]);
    TN_PUSH(parser->arena, &parser->workload->rows, parser->row);
    return parser->workload->rows.n <= TN_MAX_QUERIES ||
           tn_fail(error, TN_ERROR_LIMIT, "a trace may have %d queries", TN_MAX_QUERIES);
}

static void start_row(trace_parser *parser) {
    parser->n_fields = 0;
    parser->has_value = false;
    parser->first_empty = OTHER;
    parser->row = (tn_trace_row){.observed_latency_s = NAN};
}

static void on_row(int terminator G_GNUC_UNUSED, void *context) {
    trace_parser *parser = context;
    if (!parser->error && (parser->has_value || !parser->has_header))
        (parser->has_header ? end_query : end_header)(parser, &parser->error);
    start_row(parser);
}

/* With its ending, which may be LF, CR LF or CR. */
static size_t line_length(const char *text) {
    size_t length = strcspn(text, "\r\n");
    length += text[length] == '\r';
    return length + (text[length] == '\n');
}

typedef struct {
    const char *text;
    size_t n_lines_above;
    char delimiter;
} header_place;

/* The first line with a field "arrival", below any title. Without one, the first line. */
static header_place find_header(const char *text) {
    header_place place = {.text = text};
    for (; *place.text && place.n_lines_above < MAX_TITLE_LINES; place.n_lines_above++) {
        g_autofree char *line = g_strndup(place.text, line_length(place.text));
        if (g_regex_match_simple("(^|[,;\t|])[ \"]*arrival[ \"]*([,;\t|]|$)", line,
                                 G_REGEX_CASELESS, 0)) {
            place.delimiter = line[strcspn(line, ",;\t|")];
            return place;
        }
        place.text += strlen(line);
    }
    return (header_place){text, 0, ','};
}

/* Feeds a line at a time, so as to know the line of a fault. Returns the last line read. */
static size_t parse(trace_parser *parser, header_place header) {
    struct csv_parser csv;
    csv_init(&csv, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&csv, (unsigned char)header.delimiter);
    const char *text = header.text;
    size_t line = header.n_lines_above;
    bool well_quoted = true;
    while (*text && well_quoted && !parser->error) {
        size_t length = line_length(text);
        well_quoted = csv_parse(&csv, text, length, on_field, on_row, parser) == length;
        text += length;
        line++;
    }
    well_quoted = well_quoted && csv_fini(&csv, on_field, on_row, parser) == 0;
    csv_free(&csv);
    if (!well_quoted && !parser->error)
        g_set_error(&parser->error, TN_ERROR, TN_ERROR_INPUT, "a quote is misplaced or not closed");
    return line;
}

bool tn_trace_read(tn_arena *arena, const char *path, tn_workload *workload, GError **error) {
    g_autofree char *text = tn_file_read_text(path, error);
    if (!text)
        return false;
    trace_parser parser = {.arena = arena, .workload = workload};
    start_row(&parser);
    size_t line = parse(&parser, find_header(text));
    if (parser.error) {
        g_propagate_prefixed_error(error, parser.error, "%s:%zu: ", path, line);
        return false;
    }
    return workload->rows.n > 0 || tn_fail(error, TN_ERROR_INPUT, "%s: it has no queries", path);
}
