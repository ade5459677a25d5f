#include "engine/lake/hive/columns.h"

#include "engine/lake/types.h"

static const char NULL_PARTITION[] = "__HIVE_DEFAULT_PARTITION__";

/* Some writers spell NULL in ways that are also text, so those count only for other types. */
static bool may_mean_null(const char *text) {
    return !*text || g_ascii_strcasecmp(text, "null") == 0 || strcmp(text, NULL_PARTITION) == 0;
}

bool tn_hive_partition_value(const tn_hive_folder *folder, tn_type type, tn_value *value,
                             GError **error) {
    bool is_text = tn_type_storage(type) == TN_STORAGE_STRING;
    if (is_text ? strcmp(folder->value, NULL_PARTITION) == 0 : may_mean_null(folder->value)) {
        *value = tn_value_null(type);
        return true;
    }
    if (tn_value_parse(type, folder->value, strlen(folder->value), value, error))
        return true;
    g_prefix_error(error, "%s: partition column \"%s\": ", folder->path, folder->key);
    return false;
}

static bool prints_as(const tn_value *value, const char *text) {
    g_autoptr(GString) printed = g_string_new(NULL);
    tn_value_format(value, printed);
    return strcmp(printed->str, text) == 0;
}

/* A value has a type only if it prints as it was written, so 007 stays text. */
static tn_type infer_type(const char *text) {
    static const tn_type_kind KINDS[] = {TN_TYPE_BIGINT, TN_TYPE_DATE, TN_TYPE_TIMESTAMP,
                                         TN_TYPE_BOOLEAN};
    if (may_mean_null(text))
        return TN_TYPE(NULL);
    tn_value value;
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        if (tn_value_parse((tn_type){.kind = KINDS[i]}, text, strlen(text), &value, NULL) &&
            prints_as(&value, text))
            return value.type;
    }
    bool is_decimal = tn_value_parse_number(text, strlen(text), &value, NULL) &&
                      value.type.kind == TN_TYPE_DECIMAL && prints_as(&value, text);
    return is_decimal ? value.type : TN_TYPE(STRING);
}

/* Files mostly agree on the order, so the column is first looked for at `likely`. */
static ptrdiff_t find_column(const tn_table *table, const char *name, size_t likely) {
    bool is_there =
        likely < table->columns.n && strcmp(table->columns.items[likely].name, name) == 0;
    return is_there ? (ptrdiff_t)likely : tn_lake_table_find(table, name);
}

static void merge_column(tn_table *table, tn_column column, size_t likely, tn_arena *arena) {
    ptrdiff_t at = find_column(table, column.name, likely);
    g_assert(at < 0 || table->columns.items);
    if (at < 0)
        TN_PUSH(arena, &table->columns, column);
    else
        table->columns.items[at].type =
            tn_lake_merge_types(table->columns.items[at].type, column.type);
}

/* Parquet, unlike SQL, lets one file have columns whose names differ only in case. */
static bool has_earlier_namesake(const tn_parquet_schema *schema, size_t field) {
    for (size_t i = 0; i < field; i++) {
        if (tn_lake_same_name(schema->fields.items[i].name, schema->fields.items[field].name))
            return true;
    }
    return false;
}

static void merge_file(tn_table *table, const tn_hive_file *file, bool is_alone, tn_arena *arena) {
    bool is_first = table->columns.n == 0; /* then a search for each name would find nothing */
    for (size_t i = 0; file->footer && i < file->footer->schema.fields.n; i++) {
        const tn_parquet_field *field = &file->footer->schema.fields.items[i];
        tn_column column = {field->name, field->type,
                            .nullable = !is_alone || field->defined_level > 0};
        if (is_first || (i == table->columns.n && has_earlier_namesake(&file->footer->schema, i)))
            TN_PUSH(arena, &table->columns, column);
        else
            merge_column(table, column, i, arena);
    }
    for (size_t i = 0; file->csv && i < file->csv->layout.names.n; i++) {
        tn_column column = {file->csv->layout.names.items[i], TN_TYPE(NULL), .nullable = true};
        merge_column(table, column, i, arena);
    }
}

/* CSV files give a column the type that it would have if they were one file. */
static bool infer_csv_types(tn_table *table, tn_hive_file_list files, GError **error) {
    g_autofree tn_column_profile *profiles = g_new0(tn_column_profile, table->columns.n + 1);
    for (size_t i = 0; i < files.n; i++) {
        const tn_csv_summary *csv = files.items[i]->csv;
        for (size_t j = 0; csv && j < csv->layout.names.n; j++)
            tn_column_profile_merge(&profiles[find_column(table, csv->layout.names.items[j], j)],
                                    &csv->profiles[j]);
    }
    bool ok = true;
    for (size_t i = 0; i < table->columns.n; i++) {
        tn_column *column = &table->columns.items[i];
        tn_type type;
        ok &= tn_column_profile_type(&profiles[i], column->name, &type, ok ? error : NULL);
        column->type = tn_lake_merge_types(column->type, type);
    }
    return ok;
}

/* A key that is also a column of the files keeps its place and type, but takes the folders' values.
 */
static void add_partition_columns(tn_table *table, tn_hive_folder_list folders, tn_arena *arena) {
    tn_table keys = {0};
    for (size_t i = 0; i < folders.n; i++) {
        const tn_hive_folder *folder = folders.items[i];
        if (folder->key)
            merge_column(&keys, (tn_column){folder->key, infer_type(folder->value), true, true}, 0,
                         arena);
    }
    for (size_t i = 0; i < keys.columns.n; i++) {
        ptrdiff_t at = tn_lake_table_find(table, keys.columns.items[i].name);
        if (at < 0)
            TN_PUSH(arena, &table->columns, keys.columns.items[i]);
        else
            table->columns.items[at].is_partition = true;
    }
}

bool tn_hive_find_columns(tn_table *table, tn_hive_survey seen, const tn_table *declared,
                          tn_arena *arena, GError **error) {
    bool is_alone = seen.files.n == 1 && seen.folders.n == 1;
    for (size_t i = 0; !declared && i < seen.files.n; i++)
        merge_file(table, seen.files.items[i], is_alone, arena);
    bool ok = declared || infer_csv_types(table, seen.files, error);
    for (size_t i = 0; declared && i < declared->columns.n; i++) {
        /* NOT NULL is a claim about the files that nothing has checked. */
        const tn_column *column = &declared->columns.items[i];
        TN_PUSH(arena, &table->columns, (tn_column){column->name, column->type, .nullable = true});
    }
    add_partition_columns(table, seen.folders, arena);
    for (size_t i = 0; i < table->columns.n; i++) {
        tn_column *column = &table->columns.items[i];
        if (column->type.kind == TN_TYPE_NULL) {
            column->type = TN_TYPE(STRING);
            column->nullable = true;
        }
    }
    return ok;
}

bool tn_hive_file_has_column(const tn_hive_file *file, const char *name) {
    for (size_t i = 0; file->footer && i < file->footer->schema.fields.n; i++) {
        if (tn_lake_same_name(file->footer->schema.fields.items[i].name, name))
            return true;
    }
    return file->csv != NULL;
}
