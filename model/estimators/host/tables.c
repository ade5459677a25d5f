/* Tables and their statistics, in the public types. */
#include "model/estimators/host/host.h"
#include "model/plan/tree.h"

enum { SECONDS_A_DAY = 86400 };

static tarn_type public_type(tn_type type) {
    if (type.kind == TN_TYPE_UNREADABLE || type.kind == TN_TYPE_INTERVAL)
        return TARN_UNREADABLE;
    switch (tn_type_storage(type)) {
    case TN_STORAGE_STRING:
        return TARN_TEXT;
    case TN_STORAGE_F64:
    case TN_STORAGE_I128:
        return TARN_REAL;
    default:
        return TARN_INTEGER;
    }
}

tarn_value tn_host_value(tn_arena *arena, const tn_value *value) {
    switch (public_type(value->type)) {
    case TARN_TEXT: {
        size_t length = value->string.length;
        return (tarn_value){
            .text = {tn_arena_strndup(arena, tn_string_bytes(&value->string), length), length}};
    }
    case TARN_INTEGER:
        return (tarn_value){.integer = (int64_t)value->integer, .number = (double)value->integer};
    case TARN_REAL:
        return (tarn_value){.number = tn_value_to_double(value)};
    default:
        return (tarn_value){0};
    }
}

/* The inverse of tn_statistics_position. */
static double stored_number(tn_type type, double position, int utc_offset_seconds) {
    if (public_type(type) != TARN_INTEGER)
        return position;
    switch (type.kind) {
    case TN_TYPE_DATE:
        return round((position + utc_offset_seconds) / SECONDS_A_DAY);
    case TN_TYPE_TIMESTAMP:
        return round((position + utc_offset_seconds) * G_USEC_PER_SEC);
    case TN_TYPE_TIME:
        return round(position * G_USEC_PER_SEC);
    default:
        return round(position * pow(10, type.scale));
    }
}

static int by_falling_rows(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    double first = ((const tarn_common_value *)a)->rows;
    double second = ((const tarn_common_value *)b)->rows;
    return (first < second) - (first > second);
}

static void describe_histogram(tn_arena *arena, const tn_histogram *histogram, tn_type type,
                               int utc_offset_seconds, tarn_column *view) {
    tarn_common_value *common = TN_NEW_ARRAY(arena, tarn_common_value, histogram->common.n);
    for (size_t i = 0; i < histogram->common.n; i++) {
        const tn_common_value *entry = &histogram->common.items[i];
        tn_value value;
        if (tn_value_parse(type, entry->text, strlen(entry->text), &value, NULL))
            common[view->n_common++] =
                (tarn_common_value){tn_host_value(arena, &value), entry->rows};
    }
    g_qsort_with_data(common, (int)view->n_common, sizeof *common, by_falling_rows, NULL);
    tarn_bucket *buckets = TN_NEW_ARRAY(arena, tarn_bucket, histogram->buckets.n);
    for (size_t i = 0; i < histogram->buckets.n; i++) {
        const tn_bucket *bucket = &histogram->buckets.items[i];
        buckets[i] = (tarn_bucket){stored_number(type, bucket->lower, utc_offset_seconds),
                                   stored_number(type, bucket->upper, utc_offset_seconds),
                                   bucket->cumulative - (i > 0 ? bucket[-1].cumulative : 0)};
    }
    view->common = common;
    view->buckets = buckets;
    view->n_buckets = view->type == TARN_TEXT ? 0 : histogram->buckets.n;
}

static tarn_column describe_column(tn_arena *arena, const tn_table *table, size_t position) {
    const tn_column *column = &table->columns.items[position];
    tarn_column view = {column->name, tn_arena_strdup(arena, tn_type_to_name(column->type).text),
                        public_type(column->type), .min = -INFINITY, .max = INFINITY};
    if (!table->statistics || table->statistics->columns[position].is_unknown)
        return view;
    const tn_column_statistics *statistics = &table->statistics->columns[position];
    int offset = table->statistics->utc_offset_seconds;
    view.has_statistics = true;
    view.null_fraction = statistics->null_fraction;
    view.distinct = statistics->ndv;
    view.min = stored_number(column->type, statistics->min, offset);
    view.max = stored_number(column->type, statistics->max, offset);
    if (statistics->histogram)
        describe_histogram(arena, statistics->histogram, column->type, offset, &view);
    return view;
}

static bool count_rows(const tn_estimator *estimator, const tn_table *table, double *rows,
                       GError **error) {
    *rows = table->statistics ? table->statistics->rows : 0;
    if (table->statistics || !table->source)
        return true;
    const tn_plan *pruned = estimator->setup.pruned;
    bool is_pruned = pruned && tn_plan_names_table(pruned, table);
    tn_file_selection all = {0};
    if (!is_pruned &&
        !table->source->select_files(table->source, &(tn_scan_request){.table = table},
                                     estimator->synopsis, &all, error))
        return false;
    const tn_file_selection *files =
        is_pruned ? tn_node_widest_selection(pruned->root, table) : &all;
    int64_t count = 0;
    if (files && !table->source->count_rows(table->source, files, &count, error))
        return false;
    *rows = (double)count;
    return true;
}

static uint32_t find_column(const tn_table *table, const char *name) {
    for (uint32_t i = 0; i < table->columns.n; i++) {
        if (g_ascii_strcasecmp(table->columns.items[i].name, name) == 0)
            return i;
    }
    return TARN_NO_COLUMN;
}

/* A reference that names no columns means the first unique key. */
static uint32_t referenced_column(const tn_table *target, const tn_key *key, size_t i) {
    if (key->references_columns.n == key->columns.n)
        return find_column(target, key->references_columns.items[i]);
    for (size_t j = 0; j < target->keys.n; j++) {
        const tn_key *unique = &target->keys.items[j];
        if (!unique->references_table && unique->columns.n == key->columns.n)
            return (uint32_t)unique->columns.items[i];
    }
    return TARN_NO_COLUMN;
}

/* False for a reference to what the synopsis does not cover. */
static bool describe_key(const tn_estimator *estimator, const tn_key *key, tarn_key *view) {
    uint32_t *columns = TN_NEW_ARRAY(estimator->synopsis, uint32_t, key->columns.n);
    for (size_t i = 0; i < key->columns.n; i++)
        columns[i] = (uint32_t)key->columns.items[i];
    *view = (tarn_key){.columns = columns, .n_columns = key->columns.n};
    for (size_t t = 0; key->references_table && t < estimator->covered.n; t++) {
        const tn_table *target = estimator->covered.items[t];
        if (g_ascii_strcasecmp(target->name, key->references_table) != 0)
            continue;
        uint32_t *referenced = TN_NEW_ARRAY(estimator->synopsis, uint32_t, key->columns.n);
        for (size_t i = 0; i < key->columns.n; i++) {
            referenced[i] = referenced_column(target, key, i);
            if (referenced[i] == TARN_NO_COLUMN)
                return false;
        }
        view->references = &estimator->context.tables[t];
        view->referenced_columns = referenced;
        return true;
    }
    return !key->references_table;
}

bool tn_host_describe_tables(tn_estimator *estimator, GError **error) {
    tn_arena *arena = estimator->synopsis;
    tarn_table *views = TN_NEW_ARRAY(arena, tarn_table, estimator->covered.n);
    estimator->context.tables = views;
    estimator->context.n_tables = (uint32_t)estimator->covered.n;
    for (uint32_t t = 0; t < estimator->covered.n; t++) {
        const tn_table *table = estimator->covered.items[t];
        tarn_column *columns = TN_NEW_ARRAY(arena, tarn_column, table->columns.n);
        tarn_key *keys = TN_NEW_ARRAY(arena, tarn_key, table->keys.n);
        views[t] = (tarn_table){table->name,
                                t,
                                .can_be_scanned = estimator->setup.reader.scan && table->source,
                                .columns = columns,
                                .n_columns = (uint32_t)table->columns.n,
                                .keys = keys};
        for (size_t i = 0; i < table->columns.n; i++)
            columns[i] = describe_column(arena, table, i);
        for (size_t i = 0; i < table->keys.n; i++)
            views[t].n_keys +=
                describe_key(estimator, &table->keys.items[i], &keys[views[t].n_keys]);
        if (!count_rows(estimator, table, &views[t].rows, error))
            return false;
    }
    return true;
}

const tarn_table *tn_host_table_view(const tn_estimator *estimator, const tn_table *table) {
    for (size_t i = 0; i < estimator->covered.n; i++) {
        if (estimator->covered.items[i] == table)
            return &estimator->context.tables[i];
    }
    return NULL;
}
