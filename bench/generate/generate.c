#include "bench/generate/generate.h"

#include "base/file.h"
#include "base/parallel.h"
#include "base/stage.h"
#include "base/stored.h"
#include "bench/generate/retail.h"
#include "engine/lake/lake.h"

/* Small row groups, so that even a small lake has many blocks with work in them. */
enum { ROW_GROUP_ROWS = 16384, MARKER_VERSION = 1 };

/* Lake readers pass over names that start with an underscore. */
static const char MARKER[] = "_generated.json";

typedef struct {
    const char *folder, *staged;
    const tn_retail_options *options;
    const tn_retail *retail;
    tn_retail_file_list files;
} generation;

static bool append_rows(tn_parquet_writer *writer, const tn_retail *retail,
                        const tn_retail_table *table, uint64_t first_row, size_t n_rows,
                        GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_value *values = TN_NEW_ARRAY(arena, tn_value, table->n_columns);
    tn_vector *columns = TN_NEW_ARRAY(arena, tn_vector, table->n_columns);
    for (size_t column = 0; column < table->n_columns; column++)
        columns[column] = tn_vector_new(arena, table->columns[column].type, n_rows);
    for (size_t row = 0; row < n_rows; row++) {
        table->make_row(retail, first_row + row, arena, values);
        for (size_t column = 0; column < table->n_columns; column++)
            tn_vector_set(&columns[column], row, &values[column]);
    }
    tn_batch batch = {.n_rows = n_rows, .n_columns = table->n_columns, .columns = columns};
    return tn_parquet_writer_append(writer, &batch, error);
}

static bool write_file(void *context, size_t task, G_GNUC_UNUSED size_t thread, GError **error) {
    const generation *run = context;
    const tn_retail_file *file = &run->files.items[task];
    g_autofree char *path = g_build_filename(run->staged, file->path, NULL);
    tn_parquet_options layout = {.row_group_rows = ROW_GROUP_ROWS,
                                 .compression = run->options->compression};
    g_autoptr(tn_parquet_writer) writer =
        tn_parquet_writer_new(path, file->table->columns, file->table->n_columns, layout, error);
    if (!writer)
        return false;
    for (uint64_t row = file->first_row; row < file->end_row; row += TN_BATCH_ROWS) {
        size_t n_rows = MIN(TN_BATCH_ROWS, file->end_row - row);
        if (!append_rows(writer, run->retail, file->table, row, n_rows, error))
            return false;
    }
    return tn_parquet_writer_finish(writer, error);
}

static bool check_is_free(const generation *run, const char *name, const char *table,
                          GError **error) {
    g_autofree char *path = g_build_filename(run->folder, name, NULL);
    bool exists;
    return tn_file_exists(path, &exists, error) &&
           (!exists ||
            tn_fail(error, TN_ERROR_INPUT,
                    "%s: holds a table \"%s\" that Tarn did not generate; choose another folder",
                    run->folder, table));
}

static bool check_nothing_is_lost(const generation *run, GError **error) {
    g_autofree char *path = g_build_filename(run->folder, MARKER, NULL);
    g_autoptr(cJSON) marker = NULL;
    if (!tn_stored_find(path, MARKER_VERSION, NULL, &marker, error))
        return false;
    for (size_t i = 0; !marker && i < run->files.n; i++) {
        const char *table = run->files.items[i].table->name;
        if (!check_is_free(run, run->files.items[i].path, table, error) ||
            !check_is_free(run, table, table, error))
            return false;
    }
    return true;
}

static bool write_marker(const generation *run, GError **error) {
    g_autoptr(cJSON) json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "version", MARKER_VERSION);
    cJSON_AddNumberToObject(json, "scale", run->options->scale);
    cJSON_AddNumberToObject(json, "skew", run->options->skew);
    cJSON_AddNumberToObject(json, "correlation", run->options->correlation);
    cJSON_AddNumberToObject(json, "seed", (double)run->options->seed);
    g_autofree char *path = g_build_filename(run->staged, MARKER, NULL);
    return tn_stored_write(path, json, error);
}

/* The marker goes first and never away, so that what a kill leaves is known to be ours. */
static bool publish(const generation *run, tn_stage *stage, GError **error) {
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    g_ptr_array_add(fresh, (char *)MARKER);
    for (size_t i = 0; i < run->files.n; i++) {
        g_ptr_array_add(old, (char *)run->files.items[i].path);
        g_ptr_array_add(fresh, (char *)run->files.items[i].path);
    }
    return tn_stage_publish(stage, old, fresh, error);
}

static tn_generated_table_list count_tables(tn_arena *arena, tn_retail_file_list files) {
    tn_generated_table_list tables = {0};
    for (size_t i = 0; i < files.n; i++) {
        const tn_retail_file *file = &files.items[i];
        if (i == 0 || file->table != file[-1].table)
            TN_PUSH(arena, &tables, (tn_generated_table){.name = file->table->name});
        tables.items[tables.n - 1].rows += file->end_row - file->first_row;
    }
    return tables;
}

bool tn_generate_retail(const char *folder, const tn_retail_options *options, tn_arena *arena,
                        tn_generated_table_list *tables, GError **error) {
    generation run = {.folder = folder, .options = options};
    run.retail = tn_retail_new(arena, options);
    run.files = tn_retail_files(run.retail, arena);
    *tables = count_tables(arena, run.files);
    g_autoptr(tn_stage) stage = tn_stage_open(folder, TN_LAKE_UNFINISHED, "command", false, error);
    if (!stage || !check_nothing_is_lost(&run, error))
        return false;
    run.staged = tn_stage_begin(stage, error);
    if (run.staged && tn_parallel_for(run.files.n, options->n_threads, write_file, &run, error) &&
        write_marker(&run, error) && publish(&run, stage, error))
        return true;
    tn_stage_withdraw(stage);
    return false;
}
