/* Scans of whole files and tables, for callers that need no ranges. */
#include "engine/lake/scanner.h"

bool tn_scanner_send_file(tn_scanner *scanner, const tn_data_file *file, tn_batch_sink sink,
                          GError **error) {
    if (!tn_scanner_open(scanner, file, (tn_byte_range){0, file->bytes}, error))
        return false;
    for (tn_batch batch; tn_scanner_next(scanner, &batch, error);) {
        if (batch.n_rows == 0)
            return true;
        if (sink.accept && !sink.accept(sink.context, &batch, error))
            return false;
    }
    return false;
}

bool tn_scan_table(tn_lake_io *io, const tn_scan_setup *setup, tn_batch_sink sink,
                   tn_scan_counts *counts, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_table_source *source = setup->request.table->source;
    tn_file_selection selection;
    if (!source->select_files(source, &setup->request, arena, &selection, error))
        return false;
    g_autoptr(tn_scanner) scanner = tn_scanner_new(io, setup);
    tn_scan_counts total = {0};
    for (size_t i = 0; i < selection.files.n; i++) {
        if (!tn_scanner_send_file(scanner, &selection.files.items[i], sink, error))
            return false;
        tn_scan_counts of_file = tn_scanner_counts(scanner);
        total.read_bytes += of_file.read_bytes;
        total.rows_read += of_file.rows_read;
        total.rows_matched += of_file.rows_matched;
        total.rows_yielded += of_file.rows_yielded;
        total.row_groups_read += of_file.row_groups_read;
        total.row_groups_pruned += of_file.row_groups_pruned;
    }
    if (counts)
        *counts = total;
    return true;
}
