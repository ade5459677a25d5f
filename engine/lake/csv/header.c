#include "engine/lake/csv/header.h"

#include "engine/lake/csv/inference.h"
#include "engine/lake/csv/inspect.h"
#include "engine/lake/table.h"
#include "engine/lake/types.h"

#include <inttypes.h>

enum { SAMPLE_RECORDS = 100 };

/* The file's first records, as one dialect cuts them. */
typedef struct {
    tn_csv_dialect dialect;
    TN_LIST(tn_csv_record) records;
    size_t usual_fields; /* the commonest number of fields */
    size_t n_usual;      /* records that have that many */
    bool has_fault;
    char rival; /* another delimiter that fits as well, or 0 */
} sample;

static tn_csv_record copy_record(tn_arena *arena, tn_csv_record record) {
    tn_csv_field *fields = tn_arena_copy(arena, record.fields, record.n_fields * sizeof *fields);
    for (size_t i = 0; i < record.n_fields; i++)
        fields[i].text = tn_arena_strndup(arena, fields[i].text, fields[i].length);
    record.fields = fields;
    return record;
}

/* A fault ends the sample. If this dialect is chosen, the pass over the file reports it. A failed
 * read says nothing of the dialect, so the first is kept in *unread. */
static sample take_sample(tn_store *store, tn_file_ref file, tn_csv_dialect dialect,
                          tn_arena *arena, GError **unread) {
    g_autoptr(GError) fault = NULL;
    sample taken = {.dialect = dialect};
    g_autoptr(tn_csv_records) records = tn_csv_records_new(
        store, file.path, dialect, (tn_csv_piece){.bytes = file.bytes, .first_line = 1});
    for (tn_csv_record record; taken.records.n < SAMPLE_RECORDS;) {
        taken.has_fault = !tn_csv_records_next(records, &record, &fault);
        if (taken.has_fault || record.n_fields == 0)
            break;
        TN_PUSH(arena, &taken.records, copy_record(arena, record));
    }
    if (!*unread && g_error_matches(fault, TN_ERROR, TN_ERROR_IO))
        *unread = g_steal_pointer(&fault);
    for (size_t i = 0; i < taken.records.n; i++) {
        size_t n_fields = taken.records.items[i].n_fields, n = 0;
        for (size_t j = 0; j < taken.records.n; j++)
            n += taken.records.items[j].n_fields == n_fields;
        if (n > taken.n_usual || (n == taken.n_usual && n_fields > taken.usual_fields)) {
            taken.n_usual = n;
            taken.usual_fields = n_fields;
        }
    }
    return taken;
}

/* What the file's name and its declared columns suggest. */
typedef struct {
    char delimiter;
    size_t n_fields;
} expectation;

static int count_signs(const sample *taken, expectation expected) {
    bool has_width = taken->usual_fields == expected.n_fields ||
                     taken->usual_fields == expected.n_fields + 1; /* a trailing delimiter */
    return has_width + (taken->dialect.delimiter == expected.delimiter);
}

/* Above 0 if `a` fits better. A fault that only one delimiter meets is a quote right after it,
 * which shows that the file has more than one column. */
static int compare_fits(const sample *a, const sample *b, expectation expected) {
    if (a->usual_fields <= 1 && b->usual_fields <= 1)
        return a->has_fault - b->has_fault;
    if (a->usual_fields <= 1 || b->usual_fields <= 1)
        return a->usual_fields > 1 ? 1 : -1;
    if (a->n_usual != b->n_usual)
        return a->n_usual > b->n_usual ? 1 : -1;
    return count_signs(a, expected) - count_signs(b, expected);
}

static bool has_space_after_each_delimiter(const sample *taken) {
    bool has = taken->usual_fields > 1 && taken->dialect.delimiter != '|';
    for (size_t i = 0; i < taken->records.n && has; i++) {
        const tn_csv_record *record = &taken->records.items[i];
        if (record->n_fields != taken->usual_fields)
            continue;
        for (size_t j = 1; j < record->n_fields; j++)
            has &= !record->fields[j].is_quoted && record->fields[j].text[0] == ' ';
        return has;
    }
    return false;
}

static sample best_sample(tn_store *store, tn_file_ref file, tn_csv_dialect dialect,
                          expectation expected, tn_arena *arena, GError **unread) {
    sample best = {0};
    for (const char *delimiter = ",|\t;"; *delimiter; delimiter++) {
        dialect.delimiter = *delimiter;
        dialect.skips_spaces = false;
        sample taken = take_sample(store, file, dialect, arena, unread);
        dialect.skips_spaces = true;
        if (has_space_after_each_delimiter(&taken))
            taken = take_sample(store, file, dialect, arena, unread);
        int order = best.dialect.delimiter ? compare_fits(&taken, &best, expected) : 1;
        if (order > 0)
            best = taken;
        else if (order == 0 && taken.usual_fields > 1)
            best.rival = *delimiter;
    }
    return best;
}

static const char *name_at(const tn_csv_record *record, size_t field, tn_arena *arena) {
    tn_csv_field name = tn_csv_trim(record->fields[field]);
    return name.length ? g_strdelimit(tn_arena_strndup(arena, name.text, name.length), "\r\n", ' ')
                       : tn_arena_printf(arena, TN_CSV_UNNAMED "%zu", field);
}

/* The number of fields up to the last that is not empty. */
static size_t filled_width(const tn_csv_record *record) {
    size_t width = record->n_fields;
    while (width > 0 && tn_csv_trim(record->fields[width - 1]).length == 0)
        width--;
    return width;
}

static size_t count_filled(const tn_csv_record *record) {
    size_t n = 0;
    for (size_t i = 0; i < record->n_fields; i++)
        n += tn_csv_trim(record->fields[i]).length > 0;
    return n;
}

static size_t count_data(const tn_csv_record *record) {
    size_t n = 0;
    for (size_t i = 0; i < record->n_fields; i++)
        n += tn_csv_looks_like_data(record->fields[i]);
    return n;
}

static bool take_names(const char *path, const tn_csv_record *record, tn_arena *arena,
                       tn_csv_header *header, GError **error) {
    header->line = record->line;
    for (size_t i = 0, width = filled_width(record); i < width; i++) {
        const char *name = name_at(record, i, arena);
        for (size_t j = 0; j < i; j++) {
            if (tn_lake_same_name(header->names.items[j], name))
                return tn_fail(error, TN_ERROR_INPUT,
                               "%s:%" PRId64 ": two columns are named \"%s\"", path, record->line,
                               name);
        }
        TN_PUSH(arena, &header->names, name);
    }
    return true;
}

/* The first of the declared columns that the record does not name, and how many it does. */
static const char *find_unnamed(const tn_table *declared, const tn_csv_record *record,
                                size_t *n_named) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    bool *is_named = TN_NEW_ARRAY(arena, bool, declared->columns.n + 1);
    for (size_t i = 0; i < record->n_fields; i++)
        is_named[tn_lake_table_find(declared, name_at(record, i, arena)) + 1] = true;
    const char *unnamed = NULL;
    *n_named = 0;
    for (size_t i = declared->columns.n; i-- > 0;) {
        *n_named += is_named[i + 1];
        unnamed = is_named[i + 1] ? unnamed : declared->columns.items[i].name;
    }
    return unnamed;
}

/* Nothing else would notice such a header, if the query reads only text or no column at all. */
static bool check_first_row(const char *path, const tn_csv_record *row, const tn_table *declared,
                            GError **error) {
    for (size_t i = 0; i < MIN(row->n_fields, declared->columns.n); i++) {
        tn_csv_field field = row->fields[i];
        const tn_column *column = &declared->columns.items[i];
        tn_value value;
        if (column->type.kind != TN_TYPE_UNREADABLE && !tn_csv_spells_null(field) &&
            !tn_value_parse(column->type, field.text, field.length, &value, error)) {
            g_prefix_error(error,
                           "%s:%" PRId64 ": neither a header of the declared names nor a row: "
                           "column \"%s\": ",
                           path, row->line, column->name);
            return false;
        }
    }
    return true;
}

/* A header is a record that names the declared columns, in any order. Without one, the fields are
 * those columns in their declared order. */
static bool match_declared(const char *path, const sample *taken, const tn_table *declared,
                           tn_arena *arena, tn_csv_header *header, GError **error) {
    size_t n_named,
        n_searched = declared->columns.n > 1 ? taken->records.n : MIN(taken->records.n, 1);
    for (size_t i = 0; i < n_searched; i++) {
        if (!find_unnamed(declared, &taken->records.items[i], &n_named))
            return take_names(path, &taken->records.items[i], arena, header, error);
    }
    if (taken->records.n > 0 && count_data(taken->records.items) == 0) {
        const char *unnamed = find_unnamed(declared, taken->records.items, &n_named);
        if (n_named > 0)
            return tn_fail(error, TN_ERROR_INPUT,
                           "%s:%" PRId64 ": the header lacks the declared column \"%s\"", path,
                           taken->records.items->line, unnamed);
        if (!check_first_row(path, taken->records.items, declared, error))
            return false;
    }
    for (size_t i = 0; i < declared->columns.n; i++)
        TN_PUSH(arena, &header->names, tn_arena_strdup(arena, declared->columns.items[i].name));
    return true;
}

static size_t table_width(const sample *taken) {
    size_t width = 0;
    for (size_t i = 0; i < taken->records.n; i++) {
        if (taken->records.items[i].n_fields == taken->usual_fields)
            width = MAX(width, filled_width(&taken->records.items[i]));
    }
    return width;
}

static bool fail_unclear(const char *path, const tn_csv_record *record, GError **error) {
    return tn_fail(error, TN_ERROR_INPUT,
                   "%s:%" PRId64
                   ": cannot tell whether this line is the header; start the file with a "
                   "name for each column, or declare the table with --schema",
                   path, record->line);
}

/* Lines that fill at most half of the table's width may be a title. */
static bool infer_header(const char *path, const sample *taken, tn_arena *arena,
                         tn_csv_header *header, GError **error) {
    size_t width = table_width(taken), at = 0;
    const tn_csv_record *records = taken->records.items;
    while (at + 1 < taken->records.n && 2 * count_filled(&records[at]) <= width)
        at++;
    const tn_csv_record *found = &records[at];
    bool is_above_data = at + 1 < taken->records.n && count_data(found + 1) > count_data(found);
    bool is_set_apart = at == 0 || found->follows_blank_line || tn_csv_record_is_empty(found - 1);
    bool is_clear = count_data(found) == 0
                        ? is_set_apart || is_above_data
                        : at == 0 && is_above_data && count_filled(found) >= width;
    return is_clear ? take_names(path, found, arena, header, error)
                    : fail_unclear(path, records, error);
}

static char usual_delimiter(const char *name) {
    if (g_str_has_suffix(name, ".tsv"))
        return '\t';
    return g_str_has_suffix(name, ".tbl") || g_str_has_suffix(name, ".dat") ? '|' : '\0';
}

static const char *delimiter_name(char delimiter) {
    return delimiter == ','   ? "comma"
           : delimiter == ';' ? "semicolon"
           : delimiter == '|' ? "bar"
                              : "tab";
}

bool tn_csv_find_header(tn_store *store, tn_file_ref file, bool backslash_escapes,
                        const tn_table *declared, tn_arena *arena, tn_csv_header *header,
                        GError **error) {
    g_autoptr(tn_arena) scratch = tn_arena_new();
    g_autofree char *name = g_ascii_strdown(file.path, -1);
    tn_csv_dialect dialect = {.backslash_escapes = backslash_escapes,
                              .is_gzip = g_str_has_suffix(name, ".gz")};
    name[strlen(name) - (dialect.is_gzip ? strlen(".gz") : 0)] = '\0';
    expectation expected = {usual_delimiter(name), declared ? declared->columns.n : 0};
    GError *unread = NULL;
    sample taken = best_sample(store, file, dialect, expected, scratch, &unread);
    if (unread) {
        g_propagate_error(error, unread);
        return false;
    }
    if (taken.rival)
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s: cannot tell whether the delimiter is the %s or the %s; start the file "
                       "with a header that holds only one of them",
                       file.path, delimiter_name(taken.dialect.delimiter),
                       delimiter_name(taken.rival));
    *header = (tn_csv_header){.dialect = taken.dialect};
    if (declared)
        return match_declared(file.path, &taken, declared, arena, header, error);
    if (taken.records.n == 0)
        return true;
    const tn_csv_record *first = taken.records.items;
    if (first->n_fields != taken.usual_fields || !tn_csv_looks_like_data(first->fields[0]) ||
        (first->n_fields > 2 && count_filled(first) == 1))
        return infer_header(file.path, &taken, arena, header, error);
    /* The TPC generators end each record with a bar. */
    bool has_trailing_bar = taken.dialect.delimiter == '|' && table_width(&taken) < first->n_fields;
    for (size_t i = 0; i < first->n_fields - has_trailing_bar; i++)
        TN_PUSH(arena, &header->names, tn_arena_printf(arena, TN_CSV_UNNAMED "%zu", i));
    return true;
}
