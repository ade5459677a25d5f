/* Reads a statistics file: docs/statistics.md has the format. */
#include "model/catalog/statistics.h"

#include "base/json.h"
#include "model/sql/sql.h"

#include <math.h>

enum { SECONDS_A_HOUR = 3600, MAX_UTC_OFFSET_HOURS = 18, MAX_COLUMNS = 20000 };
static const double MAX_COUNT = 1e30;

typedef struct {
    tn_json_reader json;
    tn_arena *arena;
    int utc_offset_seconds;
} reader;

static double read_count(reader *in, const cJSON *object, const char *key) {
    return tn_json_number(&in->json, object, key, 0, MAX_COUNT, 0);
}

static const char *read_text(reader *in, const cJSON *object, const char *key) {
    return tn_arena_strdup(in->arena, tn_json_text(&in->json, object, key, ""));
}

/* JSON has no numbers that are not finite, so they are written as Java writes them. */
static double read_position(reader *in, const cJSON *value, double fallback) {
    if (!cJSON_IsString(value))
        return tn_json_number(&in->json, value, NULL, -INFINITY, INFINITY, fallback);
    const double positions[] = {-INFINITY, INFINITY, NAN};
    return positions[tn_json_choice(&in->json, value, NULL,
                                    TN_JSON_WORDS("-Infinity", "Infinity", "NaN"), 0)];
}

static bool read_value(reader *in, const cJSON *json, tn_type type, tn_value *value) {
    *value = tn_value_null(type);
    if (cJSON_IsNull(json))
        return true;
    const char *text = read_text(in, json, NULL);
    g_autoptr(GError) error = NULL;
    if (!tn_value_parse(type, text, strlen(text), value, &error))
        tn_json_fail(&in->json, json, "%s", error->message);
    return !error;
}

static bool is_tuple(reader *in, const cJSON *json, int size, const char *what) {
    if (cJSON_IsArray(json) && cJSON_GetArraySize(json) == size)
        return true;
    tn_json_fail_expected(&in->json, json, what);
    return false;
}

static void read_bucket(reader *in, const cJSON *json, tn_histogram *histogram) {
    if (!is_tuple(in, json, 4, "[lower, upper, cumulative rows, rows equal to upper]"))
        return;
    tn_bucket bucket = {read_position(in, cJSON_GetArrayItem(json, 0), 0),
                        read_position(in, cJSON_GetArrayItem(json, 1), 0),
                        read_count(in, cJSON_GetArrayItem(json, 2), NULL),
                        read_count(in, cJSON_GetArrayItem(json, 3), NULL)};
    size_t n = histogram->buckets.n;
    const tn_bucket *last = n > 0 ? &histogram->buckets.items[n - 1] : NULL;
    if (!(bucket.lower <= bucket.upper) ||
        (last && (bucket.lower < last->upper || bucket.cumulative < last->cumulative)))
        tn_json_fail(&in->json, json, "expected bounds and cumulative rows in rising order");
    TN_PUSH(in->arena, &histogram->buckets, bucket);
}

static void read_common_value(reader *in, const cJSON *json, tn_type type,
                              tn_histogram *histogram) {
    tn_value value;
    if (!is_tuple(in, json, 2, "[text, rows]") || !read_value(in, json->child, type, &value))
        return;
    TN_PUSH(in->arena, &histogram->common,
            (tn_common_value){read_text(in, json->child, NULL),
                              tn_statistics_position(&value, in->utc_offset_seconds),
                              read_count(in, json->child->next, NULL)});
}

static const tn_histogram *read_histogram(reader *in, const cJSON *json, tn_type type) {
    if (!json)
        return NULL;
    tn_json_check_keys(&in->json, json, TN_JSON_WORDS("buckets", "mcv"));
    tn_histogram *histogram = TN_NEW(in->arena, tn_histogram);
    const cJSON *buckets = tn_json_array(&in->json, json, "buckets");
    const cJSON *common = tn_json_array(&in->json, json, "mcv"), *item;
    cJSON_ArrayForEach (item, buckets)
        read_bucket(in, item, histogram);
    cJSON_ArrayForEach (item, common)
        read_common_value(in, item, type, histogram);
    return histogram;
}

static tn_type read_type(reader *in, const cJSON *column) {
    tn_type type = TN_TYPE(UNREADABLE);
    const char *name = tn_json_text(&in->json, column, "type", "int");
    g_autoptr(GError) error = NULL;
    if (strcmp(name, tn_type_to_name(TN_TYPE(NULL)).text) == 0)
        return TN_TYPE(NULL);
    if (strcmp(name, tn_type_to_name(type).text) != 0 && !tn_sql_parse_type(name, &type, &error))
        tn_json_fail(&in->json, tn_json_get(column, "type"), "%s", error->message);
    return type;
}

static ptrdiff_t find_column(const tn_table *table, const char *name) {
    for (size_t i = 0; i < table->columns.n; i++) {
        if (strcmp(table->columns.items[i].name, name) == 0)
            return (ptrdiff_t)i;
    }
    return -1;
}

static tn_column_statistics read_column(reader *in, const cJSON *json, tn_table *table) {
    tn_json_check_keys(&in->json, json,
                       TN_JSON_WORDS("name", "type", "nullable", "partition", "unknown", "min",
                                     "max", "min_date", "max_date", "null_fraction", "avg_size",
                                     "ndv", "histogram"));
    tn_json_require(&in->json, json, TN_JSON_WORDS("name", "type"));
    tn_column column = {read_text(in, json, "name"), read_type(in, json),
                        .nullable = tn_json_bool(&in->json, json, "nullable", true),
                        .is_partition = tn_json_bool(&in->json, json, "partition", false)};
    if (find_column(table, column.name) >= 0)
        tn_json_fail(&in->json, json, "a second column is named %s", column.name);
    TN_PUSH(in->arena, &table->columns, column);
    if (tn_json_bool(&in->json, json, "unknown", false))
        return tn_statistics_unknown();
    tn_json_require(&in->json, json, TN_JSON_WORDS("ndv", "avg_size"));
    tn_column_statistics read = {
        .min = read_position(in, tn_json_get(json, "min"), -INFINITY),
        .max = read_position(in, tn_json_get(json, "max"), INFINITY),
        .null_fraction = tn_json_number(&in->json, json, "null_fraction", 0, 1, 0),
        .avg_size = read_count(in, json, "avg_size"),
        .ndv = read_count(in, json, "ndv"),
        .histogram = read_histogram(in, tn_json_object(&in->json, json, "histogram"), column.type),
    };
    if (isfinite(read.min) && isfinite(read.max) && read.min > read.max)
        tn_json_fail(&in->json, json, "\"min\" is above \"max\"");
    return read;
}

static tn_index_list read_column_names(reader *in, const cJSON *json, const tn_table *table) {
    tn_index_list positions = {0};
    const cJSON *names = tn_json_array(&in->json, json, "columns"), *name;
    cJSON_ArrayForEach (name, names) {
        ptrdiff_t position = find_column(table, tn_json_text(&in->json, name, NULL, ""));
        if (position < 0)
            tn_json_fail_expected(&in->json, name, "a column of the table");
        else
            TN_PUSH(in->arena, &positions, (size_t)position);
    }
    if (positions.n == 0)
        tn_json_fail(&in->json, json, "expected \"columns\" to name at least one");
    return positions;
}

static tn_key read_key(reader *in, const cJSON *json, const tn_table *table) {
    tn_json_check_keys(&in->json, json,
                       TN_JSON_WORDS("columns", "references", "referenced_columns"));
    tn_key key = {.columns = read_column_names(in, json, table)};
    if (tn_json_get(json, "references"))
        key.references_table = read_text(in, json, "references");
    const cJSON *names = tn_json_array(&in->json, json, "referenced_columns"), *name;
    cJSON_ArrayForEach (name, names)
        TN_PUSH(in->arena, &key.references_columns, read_text(in, name, NULL));
    return key;
}

static tn_partition read_partition(reader *in, const cJSON *json, const tn_table *table) {
    bool is_list = table->statistics->partitioning == TN_PARTITIONED_BY_LIST;
    tn_json_check_keys(&in->json, json,
                       is_list ? TN_JSON_WORDS("name", "rows", "stale", "values")
                               : TN_JSON_WORDS("name", "rows", "stale", "lower", "upper"));
    tn_json_require(&in->json, json, TN_JSON_WORDS("rows"));
    tn_partition partition = {read_text(in, json, "name"), read_count(in, json, "rows"),
                              .lower = read_position(in, tn_json_get(json, "lower"), -INFINITY),
                              .upper = read_position(in, tn_json_get(json, "upper"), INFINITY),
                              .is_stale = tn_json_bool(&in->json, json, "stale", false)};
    tn_index_list keys = table->statistics->partition_columns;
    g_assert(keys.n > 0 && table->columns.items);
    const cJSON *values = tn_json_array(&in->json, json, "values"), *item;
    cJSON_ArrayForEach (item, values) {
        tn_value value;
        read_value(in, item, table->columns.items[keys.items[partition.values.n % keys.n]].type,
                   &value);
        TN_PUSH(in->arena, &partition.values, value);
    }
    if (partition.values.n % keys.n != 0)
        tn_json_fail(&in->json, values, "expected a value for each of %zu columns", keys.n);
    return partition;
}

static void read_partitioning(reader *in, const cJSON *json, tn_table *table,
                              tn_table_statistics *statistics) {
    tn_json_check_keys(&in->json, json, TN_JSON_WORDS("by", "columns", "partitions"));
    tn_json_require(&in->json, json, TN_JSON_WORDS("by", "columns", "partitions"));
    bool is_list = tn_json_choice(&in->json, json, "by", TN_JSON_WORDS("list", "range"), 0) == 0;
    statistics->partitioning = is_list ? TN_PARTITIONED_BY_LIST : TN_PARTITIONED_BY_RANGE;
    statistics->partition_columns = read_column_names(in, json, table);
    if (statistics->partition_columns.n == 0)
        return;
    for (size_t i = 0; is_list && i < statistics->partition_columns.n; i++)
        table->columns.items[statistics->partition_columns.items[i]].is_partition = true;
    const cJSON *partitions = tn_json_array(&in->json, json, "partitions"), *item;
    cJSON_ArrayForEach (item, partitions)
        TN_PUSH(in->arena, &statistics->partitions, read_partition(in, item, table));
}

/* StarRocks' own tables are those that say how they are distributed. */
static tn_table_kind read_kind(reader *in, const cJSON *json) {
    const tn_table_kind kinds[] = {TN_TABLE_HIVE, TN_TABLE_NATIVE, TN_TABLE_ICEBERG};
    return kinds[tn_json_choice(&in->json, json, "kind", TN_JSON_WORDS("hive", "native", "iceberg"),
                                tn_json_get(json, "distributed_by") != NULL)];
}

static tn_table *read_table(reader *in, const cJSON *json) {
    tn_json_check_keys(&in->json, json,
                       TN_JSON_WORDS("name", "kind", "rows", "analyzed", "sample_fraction",
                                     "loaded_rows", "columns", "keys", "partitioning",
                                     "distributed_by", "buckets"));
    tn_json_require(&in->json, json, TN_JSON_WORDS("name", "rows", "columns"));
    tn_table_statistics *statistics = TN_NEW(in->arena, tn_table_statistics);
    *statistics = (tn_table_statistics){
        .rows = read_count(in, json, "rows"),
        .is_from_analyze = tn_json_bool(&in->json, json, "analyzed", false),
        .sample_fraction = tn_json_number(&in->json, json, "sample_fraction", 0, 1, 1),
        .loaded_rows = read_count(in, json, "loaded_rows"),
        .utc_offset_seconds = in->utc_offset_seconds,
    };
    tn_table *table = TN_NEW(in->arena, tn_table);
    *table = (tn_table){read_text(in, json, "name"), read_kind(in, json), .statistics = statistics};

    TN_LIST(tn_column_statistics) values = {0};
    const cJSON *columns = tn_json_array(&in->json, json, "columns");
    const cJSON *keys = tn_json_array(&in->json, json, "keys"), *item;
    if (cJSON_GetArraySize(columns) > MAX_COLUMNS)
        tn_json_fail(&in->json, columns, "a table may have %d columns", MAX_COLUMNS);
    for (item = columns ? columns->child : NULL; item && !in->json.error; item = item->next)
        TN_PUSH(in->arena, &values, read_column(in, item, table));
    statistics->columns = values.items;
    cJSON_ArrayForEach (item, keys)
        TN_PUSH(in->arena, &table->keys, read_key(in, item, table));
    const cJSON *partitioning = tn_json_object(&in->json, json, "partitioning");
    if (partitioning)
        read_partitioning(in, partitioning, table, statistics);
    return table;
}

bool tn_statistics_from_json(tn_arena *arena, const cJSON *json, const char *name,
                             tn_table_list *tables, GError **error) {
    reader in = {.json = {.root = json, .name = name}, .arena = arena};
    tn_json_check_version(&in.json, json, TN_STATISTICS_VERSION);
    tn_json_check_keys(&in.json, json,
                       TN_JSON_WORDS("version", "utc_offset_hours", "tables", "starrocks_version",
                                     "upstream", "backends"));
    tn_json_require(&in.json, json, TN_JSON_WORDS("tables"));
    double hours = tn_json_number(&in.json, json, "utc_offset_hours", -MAX_UTC_OFFSET_HOURS,
                                  MAX_UTC_OFFSET_HOURS, 0);
    in.utc_offset_seconds = (int)lround(hours * SECONDS_A_HOUR);
    const cJSON *items = tn_json_array(&in.json, json, "tables"), *item;
    *tables = (tn_table_list){0};
    cJSON_ArrayForEach (item, items)
        TN_PUSH(arena, tables, read_table(&in, item));
    return tn_json_finish(&in.json, error);
}

bool tn_statistics_load(tn_catalog *catalog, const char *path, GError **error) {
    g_autoptr(cJSON) json = tn_json_read_file(path, error);
    tn_table_list tables;
    if (!json || !tn_statistics_from_json(tn_catalog_arena(catalog), json, path, &tables, error))
        return false;
    for (size_t i = 0; i < tables.n; i++) {
        if (!tn_catalog_declare(catalog, tables.items[i], error)) {
            g_prefix_error(error, "%s: tables[%zu]: ", path, i);
            return false;
        }
    }
    return true;
}
