#include "engine/lake/scanner.h"

#include "engine/lake/scan/deletes.h"
#include "engine/lake/scan/sieve.h"

/* A batch collects the rows of several windows until it is at least this full. */
enum { ENOUGH_ROWS = TN_BATCH_ROWS / 2 };

typedef struct {
    size_t column;
    tn_vector space;
    size_t value_bytes;
} output_column;

struct tn_scanner {
    tn_lake_io *io;
    tn_store *relay; /* NULL unless the observer makes the fetches */
    tn_scan_setup setup;
    tn_arena *arena, *range_arena;
    tn_file_reader *readers[TN_FORMAT_CSV + 1];
    tn_sieve *sieve;
    output_column *outputs;
    tn_vector *vectors; /* of the batch */

    tn_byte_range range;
    tn_file_details details;
    tn_deletes *deletes;
    tn_row_group_list groups;
    size_t next_group;
    int64_t next_group_row;
    tn_index_list fetch_list;
    tn_scan_counts counts;

    int64_t unread_rows; /* of the row group, after the window */
    tn_window_view window;
    tn_selection pending; /* rows of the window that are in no batch yet */
};

tn_scanner *tn_scanner_new(tn_lake_io *io, const tn_scan_setup *setup) {
    tn_scanner *scanner = g_new0(tn_scanner, 1);
    scanner->io = io;
    scanner->setup = *setup;
    if (setup->observer.read)
        scanner->relay = tn_store_new_relay(setup->observer.read, setup->observer.context);
    scanner->arena = tn_arena_new();
    scanner->range_arena = tn_arena_new();
    scanner->sieve = tn_sieve_new(&scanner->setup, &scanner->counts.effort);
    scanner->outputs = TN_NEW_ARRAY(scanner->arena, output_column, setup->outputs.n);
    scanner->vectors = TN_NEW_ARRAY(scanner->arena, tn_vector, setup->outputs.n);
    const tn_scan_request *request = &setup->request;
    for (size_t i = 0; i < setup->outputs.n; i++) {
        ptrdiff_t column = tn_slot_find(request->slots, setup->outputs.items[i]);
        g_assert(column >= 0);
        tn_type type = request->table->columns.items[request->columns.items[column]].type;
        scanner->outputs[i] =
            (output_column){(size_t)column, tn_vector_new(scanner->arena, type, TN_BATCH_ROWS),
                            tn_type_bytes(type)};
    }
    return scanner;
}

void tn_scanner_free(tn_scanner *scanner) {
    if (!scanner)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(scanner->readers); i++) {
        if (scanner->readers[i])
            scanner->readers[i]->free(scanner->readers[i]);
    }
    tn_store_free(scanner->relay);
    tn_sieve_free(scanner->sieve);
    tn_arena_free(scanner->range_arena);
    tn_arena_free(scanner->arena);
    g_free(scanner);
}

static tn_file_reader *reader_for(tn_scanner *scanner, tn_file_format format) {
    tn_store *store = scanner->relay ? scanner->relay : tn_lake_io_store(scanner->io);
    if (!scanner->readers[format])
        scanner->readers[format] = format == TN_FORMAT_CSV
                                       ? tn_csv_reader_new(store)
                                       : tn_parquet_reader_new(scanner->io, store);
    return scanner->readers[format];
}

static bool list_columns(tn_scanner *scanner, GError **error) {
    const tn_scan_request *request = &scanner->setup.request;
    const tn_file_details *details = &scanner->details;
    tn_file_column_list *columns = &scanner->window.columns;
    for (size_t i = 0; i < request->columns.n; i++) {
        size_t index = request->columns.items[i];
        TN_PUSH(scanner->range_arena, columns,
                (tn_file_column){.index = index, .column = request->table->columns.items[index]});
    }
    if (details->deletes.n > 0) {
        scanner->deletes =
            tn_deletes_open(scanner->io, details, columns, scanner->range_arena, error);
        if (!scanner->deletes)
            return false;
    }
    for (size_t i = 0; i < details->constants.n; i++) {
        const tn_constant_column *constant = &details->constants.items[i];
        for (size_t j = 0; j < columns->n; j++) {
            tn_file_column *column = &columns->items[j];
            if (column->index == constant->column &&
                tn_type_equal(column->column.type, constant->value.type)) {
                column->is_constant = true;
                column->constant = constant->value;
            }
        }
    }
    return true;
}

bool tn_scanner_open(tn_scanner *scanner, const tn_data_file *file, tn_byte_range range,
                     GError **error) {
    tn_arena *arena = scanner->range_arena;
    tn_arena_reset(arena);
    scanner->range = range;
    scanner->deletes = NULL;
    scanner->groups = (tn_row_group_list){0};
    scanner->next_group = 0;
    scanner->next_group_row = scanner->unread_rows = 0;
    scanner->counts = (tn_scan_counts){0};
    scanner->window = (tn_window_view){0};
    scanner->pending = (tn_selection){0};
    if (!tn_details_unpack(arena, file, &scanner->details, error) || !list_columns(scanner, error))
        return false;
    scanner->fetch_list.items = TN_NEW_ARRAY(arena, size_t, scanner->window.columns.n);
    tn_file_reader *reader = scanner->window.reader = reader_for(scanner, scanner->details.format);
    return reader->open(reader, (tn_file_ref){file->path, file->bytes, scanner->details.version},
                        &scanner->details, scanner->window.columns, arena, &scanner->groups, error);
}

static void count_effort(tn_scanner *scanner, tn_index_list columns) {
    tn_file_reader *reader = scanner->window.reader;
    reader->count_effort(reader, columns, &scanner->counts.effort);
    uint64_t n_rows = (uint64_t)scanner->groups.items[scanner->next_group - 1].n_rows;
    for (size_t i = 0; reader->bounds && i < columns.n; i++) {
        if (!reader->bounds(reader, columns.items[i], scanner->range_arena).no_nulls)
            scanner->counts.effort.counts[TN_EFFORT_NULLABLE] += n_rows;
    }
}

static bool fetch(tn_scanner *scanner, tn_index_list columns, GError **error) {
    tn_file_reader *reader = scanner->window.reader;
    tn_fetch_observer observer = scanner->setup.observer;
    int64_t bytes = reader->fetch_bytes(reader, columns);
    if (bytes > 0 && observer.before_fetch &&
        !observer.before_fetch(observer.context, bytes, error))
        return false;
    scanner->counts.read_bytes += bytes;
    if (scanner->setup.counts_effort)
        count_effort(scanner, columns);
    return reader->fetch(reader, columns, error);
}

static tn_index_list columns_besides(tn_scanner *scanner, tn_index_list fetched) {
    tn_index_list rest = {.items = scanner->fetch_list.items};
    for (size_t column = 0; column < scanner->window.columns.n; column++) {
        bool is_needed = !scanner->window.columns.items[column].is_constant;
        for (size_t i = 0; i < fetched.n; i++)
            is_needed &= fetched.items[i] != column;
        if (is_needed)
            rest.items[rest.n++] = column;
    }
    return rest;
}

/* Statistics come first, then the dictionaries of filtered columns, then the other columns. */
static bool fetch_unless_pruned(tn_scanner *scanner, int64_t n_rows, bool *is_kept,
                                GError **error) {
    *is_kept = tn_sieve_start_group(scanner->sieve, &scanner->window, n_rows);
    if (!*is_kept)
        return true;
    tn_index_list first = tn_sieve_dictionary_columns(scanner->sieve, &scanner->window);
    if (first.n > 0 &&
        !(fetch(scanner, first, error) &&
          tn_sieve_check_dictionaries(scanner->sieve, &scanner->window, is_kept, error)))
        return false;
    return !*is_kept || fetch(scanner, columns_besides(scanner, first), error);
}

static bool holds(tn_byte_range range, int64_t offset) {
    return offset >= range.offset && offset - range.offset < range.bytes;
}

/* Leaves no unread rows at the range's end. */
static bool next_group(tn_scanner *scanner, GError **error) {
    while (scanner->unread_rows == 0 && scanner->next_group < scanner->groups.n) {
        size_t index = scanner->next_group++;
        tn_row_group group = scanner->groups.items[index];
        scanner->window.first_row = scanner->next_group_row;
        scanner->window.n_rows = 0;
        scanner->next_group_row += group.n_rows;
        if (!holds(scanner->range, group.midpoint))
            continue;
        scanner->window.reader->seek(scanner->window.reader, index);
        bool is_kept;
        if (!fetch_unless_pruned(scanner, group.n_rows, &is_kept, error))
            return false;
        scanner->unread_rows = is_kept ? group.n_rows : 0;
        scanner->counts.row_groups_read += is_kept;
        scanner->counts.row_groups_pruned += !is_kept;
    }
    return true;
}

static bool next_window(tn_scanner *scanner, GError **error) {
    tn_window_view *window = &scanner->window;
    window->first_row += (int64_t)window->n_rows;
    window->n_rows = (size_t)MIN(scanner->unread_rows, TN_BATCH_ROWS);
    if (!window->reader->advance(window->reader, &window->n_rows, error))
        return false;
    scanner->unread_rows -= (int64_t)window->n_rows;
    tn_selection rows = {.n = window->n_rows};
    size_t n_matched;
    if ((scanner->deletes && !tn_deletes_apply(scanner->deletes, window, &rows, error)) ||
        !tn_sieve_apply(scanner->sieve, window, &rows, &n_matched, error))
        return false;
    scanner->pending = rows;
    scanner->counts.rows_read += (int64_t)window->n_rows;
    scanner->counts.rows_matched += (int64_t)n_matched;
    scanner->counts.rows_yielded += (int64_t)rows.n;
    return true;
}

static bool append_pending(tn_scanner *scanner, tn_batch *batch, GError **error) {
    size_t start = batch->n_rows, n = scanner->pending.n;
    for (size_t i = 0; i < batch->n_columns; i++) {
        const output_column *output = &scanner->outputs[i];
        tn_vector *whole = &scanner->vectors[i], part = output->space;
        part.u8 += start * output->value_bytes;
        part.nulls += start;
        if (!tn_window_read(&scanner->window, output->column, scanner->pending, &part, error))
            return false;
        if (start == 0)
            *whole = part;
        else if (part.nulls && !whole->nulls)
            whole->nulls = memset(output->space.nulls, 0, start);
        else if (!part.nulls && whole->nulls)
            memset(whole->nulls + start, 0, n);
    }
    batch->n_rows += n;
    scanner->pending.n = 0;
    return true;
}

static bool can_grow(tn_scanner *scanner, const tn_batch *batch) {
    if (batch->n_rows == 0)
        return true;
    bool can = batch->n_rows < ENOUGH_ROWS && scanner->unread_rows > 0;
    tn_file_reader *reader = scanner->window.reader;
    for (size_t i = 0; i < batch->n_columns && can; i++) {
        size_t column = scanner->outputs[i].column;
        can = tn_type_storage(batch->columns[i].type) != TN_STORAGE_STRING ||
              scanner->window.columns.items[column].is_constant ||
              reader->keeps_strings(reader, column);
    }
    return can;
}

bool tn_scanner_next(tn_scanner *scanner, tn_batch *batch, GError **error) {
    *batch = (tn_batch){.n_columns = scanner->setup.outputs.n, .columns = scanner->vectors};
    while (batch->n_rows + scanner->pending.n <= TN_BATCH_ROWS) {
        if (scanner->pending.n > 0 && !append_pending(scanner, batch, error))
            return false;
        if (!can_grow(scanner, batch))
            break;
        if (!next_group(scanner, error))
            return false;
        if (scanner->unread_rows == 0)
            break;
        if (!next_window(scanner, error))
            return false;
    }
    return true;
}

tn_scan_counts tn_scanner_counts(const tn_scanner *scanner) {
    return scanner->counts;
}

static int compare_midpoints(const void *a, const void *b) {
    int64_t first = ((const tn_row_group *)a)->midpoint,
            second = ((const tn_row_group *)b)->midpoint;
    return (first > second) - (first < second);
}

bool tn_scan_split_range(tn_lake_io *io, const tn_data_file *file, tn_byte_range range,
                         tn_arena *arena, tn_byte_range_list *pieces, GError **error) {
    g_autoptr(tn_scanner) scanner = tn_scanner_new(io, &(tn_scan_setup){0});
    if (!tn_scanner_open(scanner, file, range, error))
        return false;
    tn_row_group_list groups = scanner->groups;
    TN_SORT(groups, compare_midpoints);
    *pieces = (tn_byte_range_list){0};
    int64_t start = range.offset, end = range.offset + range.bytes;
    for (size_t i = 0; i < groups.n; i++) {
        int64_t midpoint = groups.items[i].midpoint;
        if (midpoint >= start && midpoint < end) {
            TN_PUSH(arena, pieces, (tn_byte_range){start, midpoint + 1 - start});
            start = midpoint + 1;
        }
    }
    if (pieces->n > 0)
        pieces->items[pieces->n - 1].bytes += end - start;
    return true;
}
