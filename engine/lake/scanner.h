/* engine/lake/scanner.h: reads scan ranges as batches. One scanner serves one thread and any
 * number of ranges of one scan, and keeps its buffers between them.
 *
 *     tn_scanner_open(scanner, file, range, error);
 *     while (tn_scanner_next(scanner, &batch, error) && batch.n_rows > 0)
 *         ...
 *
 * A row group belongs to the range that holds its midpoint, so however a range is cut, its pieces
 * give the same rows and counts. To stop early, open another range or free the scanner. */
#pragma once
#include "engine/lake/io.h"
#include "engine/lake/store/store.h"
#include "model/catalog/table.h"
#include "model/job/effort.h"
#include "vector/batch.h"

typedef struct {
    int64_t offset, bytes;
} tn_byte_range;
typedef TN_LIST(tn_byte_range) tn_byte_range_list;

/* A runtime filter: rows that the scan may drop although they meet its predicate. The scanner reads
 * this struct again at each row group, so its owner may tighten it between calls. */
typedef struct {
    tn_slot slot; /* one of the request's */
    /* Row groups wholly outside these inclusive bounds, of the slot's type, are never fetched. */
    bool has_min, has_max;
    tn_value min, max;
    bool keeps_nulls;  /* whether a row group must be read for its NULLs */
    bool keeps_no_row; /* as after an empty build: nothing is fetched */
    /* Optional. Writes the ascending positions of the keys to keep, and returns their number.
     * n_keys is at most TN_BATCH_ROWS. The keys may be a dictionary's entries rather than rows,
     * and a test that drops little may be skipped, so it must not be needed for the answer. */
    size_t (*select)(void *context, const tn_vector *keys, size_t n_keys, tn_row *kept);
    void *context;
} tn_scan_filter;

/* Hears of each fetch just before it is made, and may block to pace it. The sizes add up to
 * read_bytes. Returning false with an error ends the scan. */
typedef struct {
    bool (*before_fetch)(void *context, int64_t bytes, GError **error);
    void *context;
    tn_span_reader *read; /* optional: makes the fetches, in place of the file's store */
} tn_fetch_observer;

/* The scanner borrows all that this points to. Of the table it uses only `name` and `columns`. */
typedef struct {
    tn_scan_request request;
    tn_slot_list outputs; /* the batches' columns: any of the request's slots, or none */
    const tn_scan_filter *filters;
    size_t n_filters;
    tn_fetch_observer observer; /* optional */
    bool counts_effort;         /* of fetches too, for which it parses every chunk's statistics */
} tn_scan_setup;

/* For a range read to its end, read_bytes depends only on the file, the range, the request and the
 * filters' bounds. */
typedef struct {
    int64_t read_bytes;   /* column chunks; footers and delete files are cached and not counted */
    int64_t rows_read;    /* in the row groups that were not pruned */
    int64_t rows_matched; /* of those, not deleted and meeting the predicate */
    int64_t rows_yielded; /* of those, kept by the runtime filters */
    int64_t row_groups_read, row_groups_pruned;
    tn_effort effort;
} tn_scan_counts;

typedef struct tn_scanner tn_scanner;

tn_scanner *tn_scanner_new(tn_lake_io *io, const tn_scan_setup *setup);
void tn_scanner_free(tn_scanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_scanner, tn_scanner_free)

/* Starts a range and zeroes the counts. Borrows the file while the range is read. */
bool tn_scanner_open(tn_scanner *scanner, const tn_data_file *file, tn_byte_range range,
                     GError **error);
/* Gives the next dense batch, which lasts until the next call. No rows means the range's end. */
bool tn_scanner_next(tn_scanner *scanner, tn_batch *batch, GError **error);
/* Of the range last opened, so far. */
tn_scan_counts tn_scanner_counts(const tn_scanner *scanner);

/* Opens the whole file and sends all its batches to the sink, or nowhere if that is zeroed. */
bool tn_scanner_send_file(tn_scanner *scanner, const tn_data_file *file, tn_batch_sink sink,
                          GError **error);

/* Cuts a range into one piece for each of its row groups, in file order, for threads to share. */
bool tn_scan_split_range(tn_lake_io *io, const tn_data_file *file, tn_byte_range range,
                         tn_arena *arena, tn_byte_range_list *pieces, GError **error);

/* Selects the request's files from its table's source, and sends all their rows to the sink, in
 * file order on this thread. `counts` may be NULL. */
bool tn_scan_table(tn_lake_io *io, const tn_scan_setup *setup, tn_batch_sink sink,
                   tn_scan_counts *counts, GError **error);
