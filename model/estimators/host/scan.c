/* A table's rows in the public types. */
#include "model/estimators/host/host.h"

typedef union {
    int64_t integers[TN_BATCH_ROWS];
    double reals[TN_BATCH_ROWS];
    tarn_text texts[TN_BATCH_ROWS];
} vector_space;

static tarn_vector public_vector(const tn_vector *vector, size_t n_rows, vector_space *space) {
    tarn_vector view = {.integers = space->integers, .nulls = vector->nulls};
    switch (tn_type_storage(vector->type)) {
    case TN_STORAGE_U8:
        for (size_t i = 0; i < n_rows; i++)
            space->integers[i] = vector->u8[i];
        break;
    case TN_STORAGE_I32:
        for (size_t i = 0; i < n_rows; i++)
            space->integers[i] = vector->i32[i];
        break;
    case TN_STORAGE_I64:
        view.integers = vector->i64;
        break;
    case TN_STORAGE_F64:
        view.reals = vector->f64;
        break;
    case TN_STORAGE_I128:
        for (size_t i = 0; i < n_rows; i++) {
            tn_value value = tn_value_integer(vector->type, vector->i128[i]);
            space->reals[i] = tn_value_to_double(&value);
        }
        break;
    case TN_STORAGE_STRING:
        for (size_t i = 0; i < n_rows; i++)
            space->texts[i] =
                (tarn_text){tn_string_bytes(&vector->strings[i]), vector->strings[i].length};
    }
    return view;
}

typedef struct {
    tn_index_list columns;
    vector_space *spaces; /* one for each of those */
    tarn_vector *vectors; /* one for each of the table's */
    tarn_batch_callback *callback;
    void *argument;
} table_scan;

static bool pass_batch(void *context, const tn_batch *batch, G_GNUC_UNUSED GError **error) {
    table_scan *scan = context;
    for (size_t i = 0; i < scan->columns.n; i++)
        scan->vectors[scan->columns.items[i]] =
            public_vector(&batch->columns[i], batch->n_rows, &scan->spaces[i]);
    scan->callback(scan->argument, &(tarn_batch){batch->n_rows, scan->vectors});
    return true;
}

bool tn_host_scan(tarn_estimator_context *context, const tarn_table *table, const uint32_t *columns,
                  size_t n_columns, tarn_batch_callback *callback, void *argument) {
    tn_estimator *estimator = tn_host_of(context);
    const tn_table *source = tn_estimator_table(context, table);
    if (!table->can_be_scanned)
        context->fail(context, "needs the rows of %s, but has only its schema or statistics",
                      table->name);
    g_autoptr(tn_arena) arena = tn_arena_new();
    table_scan scan = {.vectors = TN_NEW_ARRAY(arena, tarn_vector, table->n_columns),
                       .callback = callback,
                       .argument = argument};
    bool *is_listed = TN_NEW_ARRAY(arena, bool, table->n_columns);
    for (size_t i = 0; i < n_columns; i++) {
        if (columns[i] >= table->n_columns || table->columns[columns[i]].type == TARN_UNREADABLE) {
            context->fail(context, "%s has no readable column number %u", table->name, columns[i]);
        } else if (!is_listed[columns[i]]) {
            is_listed[columns[i]] = true;
            TN_PUSH(arena, &scan.columns, columns[i]);
        }
    }
    if (estimator->error)
        return false;
    scan.spaces = TN_NEW_ARRAY(arena, vector_space, scan.columns.n);
    GError *error = NULL;
    if (!estimator->setup.reader.scan(estimator->setup.reader.context, source, scan.columns,
                                      (tn_batch_sink){pass_batch, &scan}, &error)) {
        g_clear_error(&estimator->error);
        estimator->error = error;
    }
    return !estimator->error;
}
