/* Scans the table t on this thread, which is many times faster than a query. */
#include "engine/lake/scanner.h"
#include "tests/fuzz/targets/readers.h"

enum { MOST_ROWS = 10000, MOST_FILTERED_COLUMNS = 3 };

typedef struct {
    tn_arena *arena;
    size_t n_rows;
    tn_value *samples; /* by column: from the middle of the first batch */
} reading;

static bool take_batch(void *context, const tn_batch *batch, GError **error) {
    reading *seen = context;
    for (size_t i = 0; seen->n_rows == 0 && i < batch->n_columns; i++)
        seen->samples[i] =
            tn_value_copy(seen->arena, tn_vector_get(&batch->columns[i], batch->n_rows / 2));
    seen->n_rows += batch->n_rows;
    return tn_fuzz_sink.accept(NULL, batch, error) &&
           (seen->n_rows < MOST_ROWS || tn_fail(error, TN_ERROR_CANCELLED, "enough rows"));
}

/* Makes the readers prune by partitions, statistics and dictionaries, and skip rows. */
static bool scan_filtered(tn_lake_io *io, tn_scan_setup setup, size_t column, const reading *seen,
                          GError **error) {
    tn_arena *arena = seen->arena;
    tn_value sample = seen->samples[column];
    const tn_expr *values = tn_expr_column(arena, setup.outputs.items[column], sample.type);
    const tn_expr *test = sample.is_null
                              ? tn_expr_is_null(arena, values)
                              : tn_expr_compare(arena, column % 2 ? TN_COMPARE_GT : TN_COMPARE_EQ,
                                                values, tn_expr_constant(arena, sample), error);
    TN_PUSH(arena, &setup.request.predicate, test);
    return test && tn_scan_table(io, &setup, tn_fuzz_sink, NULL, error);
}

static bool scan(tn_lake_io *io, const tn_table *table, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_scan_setup setup = {.request.table = table, .counts_effort = true};
    for (size_t i = 0; i < table->columns.n; i++) {
        if (table->columns.items[i].type.kind == TN_TYPE_UNREADABLE)
            continue;
        TN_PUSH(arena, &setup.request.columns, i);
        TN_PUSH(arena, &setup.request.slots, (tn_slot)i + 1);
    }
    setup.outputs = setup.request.slots;
    reading seen = {arena, .samples = TN_NEW_ARRAY(arena, tn_value, setup.outputs.n)};
    if (!tn_scan_table(io, &setup, (tn_batch_sink){take_batch, &seen}, NULL, error))
        return false;
    for (size_t i = 0; seen.n_rows > 0 && i < MIN(setup.outputs.n, MOST_FILTERED_COLUMNS); i++) {
        if (!scan_filtered(io, setup, i, &seen, error))
            return false;
    }
    return true;
}

bool tn_fuzz_table(const char *folder, G_GNUC_UNUSED const char *path, GError **error) {
    g_autoptr(tn_lake) lake =
        tn_lake_open(folder, (tn_lake_options){.inspects_every_file = true}, error);
    if (!lake)
        return false;
    g_autoptr(tn_catalog) catalog = tn_catalog_new();
    tn_lake_offer_tables(lake, catalog);
    const tn_table *table = tn_catalog_table(catalog, "t", (tn_snapshot_choice){0}, error);
    return table && scan(tn_lake_own_io(lake), table, error);
}
