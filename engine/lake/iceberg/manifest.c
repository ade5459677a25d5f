#include "engine/lake/iceberg/manifest.h"

#include "engine/lake/iceberg/avro.h"
#include "engine/lake/limits.h"

#include <inttypes.h>

enum { STATUS_EXISTING, STATUS_ADDED, STATUS_DELETED };
/* Metrics only save reads, and matching them by id takes quadratic time. Writers keep 100. */
enum { MOST_METRICS = 1000 };

typedef struct {
    tn_arena *arena;
    tn_manifest_ref_list refs;
    tn_manifest manifest;
} collector;

static tn_bytes copy_bytes(tn_arena *arena, tn_bytes bytes) {
    if (bytes.data)
        bytes.data = (const uint8_t *)tn_arena_strndup(arena, (const char *)bytes.data, bytes.n);
    return bytes;
}

static tn_bytes bytes_at(tn_arena *arena, const tn_avro_value *record, const char *name) {
    return copy_bytes(arena, tn_avro_bytes(tn_avro_get(record, name)));
}

static const char *text_at(tn_arena *arena, const tn_avro_value *record, const char *name) {
    return (const char *)bytes_at(arena, record, name).data;
}

static int64_t integer_at(const tn_avro_value *record, const char *name, int64_t fallback) {
    return tn_avro_integer(tn_avro_get(record, name), fallback);
}

static bool fail_missing(GError **error) {
    return tn_fail(error, TN_ERROR_INPUT, "damaged: a record lacks a field that Iceberg requires");
}

/* Writers differ in what they call these counts. */
static int64_t count_live_files(const tn_avro_value *record) {
    int64_t added = integer_at(record, "added_files_count",
                               integer_at(record, "added_data_files_count", TN_ICEBERG_UNKNOWN));
    int64_t existing =
        integer_at(record, "existing_files_count",
                   integer_at(record, "existing_data_files_count", TN_ICEBERG_UNKNOWN));
    bool is_known = added >= 0 && existing >= 0 && added <= INT32_MAX && existing <= INT32_MAX;
    return is_known ? added + existing : TN_ICEBERG_UNKNOWN;
}

static bool add_ref(void *context, G_GNUC_UNUSED const tn_avro_value *header,
                    const tn_avro_value *record, GError **error) {
    collector *into = context;
    tn_manifest_ref ref = {
        .path = text_at(into->arena, record, "manifest_path"),
        .spec_id = integer_at(record, "partition_spec_id", TN_ICEBERG_UNKNOWN),
        .sequence = integer_at(record, "sequence_number", 0),
        .holds_deletes = integer_at(record, "content", 0) != 0,
        .n_live_files = count_live_files(record),
    };
    const tn_avro_value *summaries = tn_avro_get(record, "partitions");
    for (size_t i = 0; i < tn_avro_count(summaries); i++) {
        const tn_avro_value *summary = &summaries->items[i];
        TN_PUSH(into->arena, &ref.summaries,
                (tn_partition_summary){integer_at(summary, "contains_null", true) != 0,
                                       bytes_at(into->arena, summary, "lower_bound"),
                                       bytes_at(into->arena, summary, "upper_bound")});
    }
    TN_PUSH(into->arena, &into->refs, ref);
    return ref.path || fail_missing(error);
}

static tn_bytes binary_form(const tn_avro_value *value) {
    if (value->kind == TN_AVRO_INTEGER || value->kind == TN_AVRO_REAL)
        return (tn_bytes){(const uint8_t *)&value->integer, sizeof value->integer};
    return tn_avro_bytes(value);
}

static void read_partition(tn_arena *arena, const tn_avro_value *tuple, tn_manifest_entry *entry) {
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; i < tn_avro_count(tuple); i++) {
        tn_bytes value = copy_bytes(arena, binary_form(&tuple->items[i]));
        TN_PUSH(arena, &entry->partition, value);
        g_autofree char *spelled = value.data ? g_base64_encode(value.data, value.n) : NULL;
        g_string_append(g_string_append(key, spelled ? spelled : "-"), ",");
    }
    entry->partition_key = tn_arena_strdup(arena, key->str);
}

const tn_column_metrics *tn_manifest_entry_metrics(const tn_manifest_entry *entry, int64_t id) {
    for (size_t i = 0; i < entry->metrics.n; i++) {
        if (entry->metrics.items[i].id == id)
            return &entry->metrics.items[i];
    }
    return NULL;
}

/* Each map is a list of records with a key and a value. The maps mostly agree on their order. */
static tn_column_metrics *metrics_for(tn_arena *arena, tn_manifest_entry *entry,
                                      const tn_avro_value *map, size_t position) {
    int64_t id = integer_at(&map->items[position], "key", TN_ICEBERG_UNKNOWN);
    if (position < entry->metrics.n && entry->metrics.items[position].id == id)
        return &entry->metrics.items[position];
    if (!tn_manifest_entry_metrics(entry, id))
        TN_PUSH(
            arena, &entry->metrics,
            (tn_column_metrics){id, .n_nulls = TN_ICEBERG_UNKNOWN, .n_nans = TN_ICEBERG_UNKNOWN});
    return (tn_column_metrics *)tn_manifest_entry_metrics(entry, id);
}

static size_t count_metrics(const tn_avro_value *map) {
    return MIN(tn_avro_count(map), MOST_METRICS);
}

static void read_metrics(tn_arena *arena, const tn_avro_value *file, tn_manifest_entry *entry) {
    const tn_avro_value *map = tn_avro_get(file, "null_value_counts");
    for (size_t i = 0; i < count_metrics(map); i++)
        metrics_for(arena, entry, map, i)->n_nulls =
            integer_at(&map->items[i], "value", TN_ICEBERG_UNKNOWN);
    map = tn_avro_get(file, "nan_value_counts");
    for (size_t i = 0; i < count_metrics(map); i++)
        metrics_for(arena, entry, map, i)->n_nans =
            integer_at(&map->items[i], "value", TN_ICEBERG_UNKNOWN);
    map = tn_avro_get(file, "lower_bounds");
    for (size_t i = 0; i < count_metrics(map); i++)
        metrics_for(arena, entry, map, i)->low = bytes_at(arena, &map->items[i], "value");
    map = tn_avro_get(file, "upper_bounds");
    for (size_t i = 0; i < count_metrics(map); i++)
        metrics_for(arena, entry, map, i)->high = bytes_at(arena, &map->items[i], "value");
}

static bool add_entry(void *context, const tn_avro_value *header, const tn_avro_value *record,
                      GError **error) {
    collector *into = context;
    tn_arena *arena = into->arena;
    int64_t status = integer_at(record, "status", TN_ICEBERG_UNKNOWN);
    if (status == STATUS_DELETED)
        return true;
    const char *spec_id =
        into->manifest.entries.n ? NULL : text_at(arena, header, "partition-spec-id");
    if (spec_id)
        into->manifest.spec_id = g_ascii_strtoll(spec_id, NULL, 10);

    const tn_avro_value *file = tn_avro_get(record, "data_file");
    int64_t content = integer_at(file, "content", TN_CONTENT_DATA);
    const char *format = text_at(arena, file, "file_format");
    tn_manifest_entry entry = {
        .path = text_at(arena, file, "file_path"),
        .content = (tn_content)content,
        .other_format = format && g_ascii_strcasecmp(format, "parquet") == 0 ? NULL : format,
        .sequence = integer_at(record, "sequence_number", TN_ICEBERG_UNKNOWN),
        .n_rows = integer_at(file, "record_count", TN_ICEBERG_UNKNOWN),
        .bytes = integer_at(file, "file_size_in_bytes", TN_ICEBERG_UNKNOWN),
    };
    if (tn_avro_bytes(tn_avro_get(file, "key_metadata")).n > 0)
        entry.other_format = "an encrypted file";
    const tn_avro_value *ids = tn_avro_get(file, "equality_ids");
    for (size_t i = 0; content == TN_CONTENT_EQUALITY_DELETES && i < tn_avro_count(ids); i++)
        TN_PUSH(arena, &entry.equality_ids, tn_avro_integer(&ids->items[i], TN_ICEBERG_UNKNOWN));
    if (status < STATUS_EXISTING || status > STATUS_ADDED || !entry.path || !format ||
        entry.n_rows < 0 || entry.bytes < 0 || content < TN_CONTENT_DATA ||
        content > TN_CONTENT_EQUALITY_DELETES ||
        (content == TN_CONTENT_EQUALITY_DELETES && entry.equality_ids.n == 0))
        return fail_missing(error);
    if (entry.n_rows > TN_LAKE_MAX_FILE_ROWS)
        return tn_fail(error, TN_ERROR_LIMIT,
                       "expected at most %" PRId64 " rows in a file, found %" PRId64,
                       TN_LAKE_MAX_FILE_ROWS, entry.n_rows);
    read_partition(arena, tn_avro_get(file, "partition"), &entry);
    read_metrics(arena, file, &entry);
    TN_PUSH(arena, &into->manifest.entries, entry);
    return true;
}

static void *load(tn_lake_io *io, tn_file_ref file, const void *visitor, tn_arena *arena,
                  GError **error) {
    g_auto(tn_buffer) buffer = {0};
    tn_bytes contents;
    if (!tn_store_read_whole(tn_lake_io_store(io), file.path, -1, &buffer, &contents, error))
        return NULL;
    collector *into = TN_NEW(arena, collector);
    *into = (collector){arena, .manifest.spec_id = TN_ICEBERG_UNKNOWN};
    if (tn_avro_read(contents, *(tn_avro_visitor *const *)visitor, into, error))
        return into;
    g_prefix_error(error, "%s: ", file.path);
    return NULL;
}

static const collector *get(tn_lake_io *io, const char *kind, const char *path,
                            tn_avro_visitor *visitor, GError **error) {
    tn_cache_loader loader = {.kind = kind, .load = load, .context = &visitor};
    return tn_lake_io_cached(io, (tn_file_ref){.path = path}, loader, error);
}

const tn_manifest_ref_list *tn_manifest_list_get(tn_lake_io *io, const char *path, GError **error) {
    const collector *read = get(io, "manifests", path, add_ref, error);
    return read ? &read->refs : NULL;
}

const tn_manifest *tn_manifest_get(tn_lake_io *io, const char *path, GError **error) {
    const collector *read = get(io, "manifest", path, add_entry, error);
    return read ? &read->manifest : NULL;
}
