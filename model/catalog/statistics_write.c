/* Writes a statistics file: docs/statistics.md has the format. */
#include "model/catalog/statistics.h"

#include "base/json.h"

#include <math.h>

enum { SECONDS_A_HOUR = 3600 };

cJSON *tn_statistics_number_to_json(double number) {
    if (isfinite(number))
        return cJSON_CreateNumber(number);
    return cJSON_CreateString(isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
}

static cJSON *push_array(cJSON *array) {
    cJSON *item = cJSON_CreateArray();
    cJSON_AddItemToArray(array, item);
    return item;
}

static void add_histogram(cJSON *json, const tn_histogram *histogram) {
    cJSON *buckets = cJSON_AddArrayToObject(json, "buckets");
    for (size_t i = 0; i < histogram->buckets.n; i++) {
        const tn_bucket *bucket = &histogram->buckets.items[i];
        const double fields[] = {bucket->lower, bucket->upper, bucket->cumulative, bucket->repeats};
        cJSON *item = push_array(buckets);
        for (size_t j = 0; j < G_N_ELEMENTS(fields); j++)
            cJSON_AddItemToArray(item, tn_statistics_number_to_json(fields[j]));
    }
    cJSON *common = cJSON_AddArrayToObject(json, "mcv");
    for (size_t i = 0; i < histogram->common.n; i++) {
        cJSON *item = push_array(common);
        cJSON_AddItemToArray(item, cJSON_CreateString(histogram->common.items[i].text));
        cJSON_AddItemToArray(item, cJSON_CreateNumber(histogram->common.items[i].rows));
    }
}

static void add_column(cJSON *json, const tn_column *column, const tn_column_statistics *values) {
    cJSON_AddStringToObject(json, "name", column->name);
    cJSON_AddStringToObject(json, "type", tn_type_to_name(column->type).text);
    cJSON_AddBoolToObject(json, "nullable", column->nullable);
    if (column->is_partition)
        cJSON_AddTrueToObject(json, "partition");
    if (values->is_unknown) {
        cJSON_AddTrueToObject(json, "unknown");
        return;
    }
    cJSON_AddItemToObject(json, "min", tn_statistics_number_to_json(values->min));
    cJSON_AddItemToObject(json, "max", tn_statistics_number_to_json(values->max));
    cJSON_AddNumberToObject(json, "null_fraction", values->null_fraction);
    cJSON_AddNumberToObject(json, "avg_size", values->avg_size);
    cJSON_AddNumberToObject(json, "ndv", values->ndv);
    if (values->histogram)
        add_histogram(cJSON_AddObjectToObject(json, "histogram"), values->histogram);
}

static void add_column_names(cJSON *json, const tn_table *table, tn_index_list columns) {
    cJSON *names = cJSON_AddArrayToObject(json, "columns");
    for (size_t i = 0; i < columns.n; i++)
        cJSON_AddItemToArray(names,
                             cJSON_CreateString(table->columns.items[columns.items[i]].name));
}

static void add_key(cJSON *json, const tn_table *table, const tn_key *key) {
    add_column_names(json, table, key->columns);
    if (!key->references_table)
        return;
    cJSON_AddStringToObject(json, "references", key->references_table);
    cJSON *names = cJSON_AddArrayToObject(json, "referenced_columns");
    for (size_t i = 0; i < key->references_columns.n; i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(key->references_columns.items[i]));
}

static void add_partition(cJSON *json, tn_partitioning partitioning,
                          const tn_partition *partition) {
    cJSON_AddStringToObject(json, "name", partition->name);
    cJSON_AddNumberToObject(json, "rows", partition->rows);
    if (partition->is_stale)
        cJSON_AddTrueToObject(json, "stale");
    if (partitioning == TN_PARTITIONED_BY_RANGE) {
        cJSON_AddItemToObject(json, "lower", tn_statistics_number_to_json(partition->lower));
        cJSON_AddItemToObject(json, "upper", tn_statistics_number_to_json(partition->upper));
        return;
    }
    cJSON *values = cJSON_AddArrayToObject(json, "values");
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < partition->values.n; i++) {
        const tn_value *value = &partition->values.items[i];
        if (!value->is_null)
            tn_value_format(value, g_string_truncate(text, 0));
        cJSON_AddItemToArray(values,
                             value->is_null ? cJSON_CreateNull() : cJSON_CreateString(text->str));
    }
}

static void add_partitioning(cJSON *json, const tn_table *table) {
    const tn_table_statistics *statistics = table->statistics;
    bool is_list = statistics->partitioning == TN_PARTITIONED_BY_LIST;
    cJSON_AddStringToObject(json, "by", is_list ? "list" : "range");
    add_column_names(json, table, statistics->partition_columns);
    cJSON *partitions = cJSON_AddArrayToObject(json, "partitions");
    for (size_t i = 0; i < statistics->partitions.n; i++)
        add_partition(tn_json_push_object(partitions), statistics->partitioning,
                      &statistics->partitions.items[i]);
}

static void add_table(cJSON *json, const tn_table *table) {
    static const char *const kinds[] = {
        [TN_TABLE_HIVE] = "hive", [TN_TABLE_ICEBERG] = "iceberg", [TN_TABLE_NATIVE] = "native"};
    const tn_table_statistics *statistics = table->statistics;
    cJSON_AddStringToObject(json, "name", table->name);
    cJSON_AddStringToObject(json, "kind", kinds[table->kind]);
    cJSON_AddNumberToObject(json, "rows", statistics->rows);
    cJSON_AddBoolToObject(json, "analyzed", statistics->is_from_analyze);
    cJSON_AddNumberToObject(json, "sample_fraction", statistics->sample_fraction);
    if (statistics->loaded_rows > 0)
        cJSON_AddNumberToObject(json, "loaded_rows", statistics->loaded_rows);
    cJSON *columns = cJSON_AddArrayToObject(json, "columns");
    for (size_t i = 0; i < table->columns.n; i++)
        add_column(tn_json_push_object(columns), &table->columns.items[i], &statistics->columns[i]);
    cJSON *keys = table->keys.n > 0 ? cJSON_AddArrayToObject(json, "keys") : NULL;
    for (size_t i = 0; i < table->keys.n; i++)
        add_key(tn_json_push_object(keys), table, &table->keys.items[i]);
    if (statistics->partitioning != TN_UNPARTITIONED)
        add_partitioning(cJSON_AddObjectToObject(json, "partitioning"), table);
}

cJSON *tn_statistics_to_json(tn_table_list tables) {
    cJSON *json = cJSON_CreateObject();
    int offset = tables.n > 0 ? tables.items[0]->statistics->utc_offset_seconds : 0;
    cJSON_AddNumberToObject(json, "version", TN_STATISTICS_VERSION);
    cJSON_AddNumberToObject(json, "utc_offset_hours", (double)offset / SECONDS_A_HOUR);
    cJSON *items = cJSON_AddArrayToObject(json, "tables");
    for (size_t i = 0; i < tables.n; i++)
        add_table(tn_json_push_object(items), tables.items[i]);
    return json;
}
