/* A dump's tables, views and statistics. */
#include "model/import/dump_parts.h"

#include <float.h>
#include <math.h>

void tn_dump_warn(tn_dump_reader *in, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    TN_PUSH(in->arena, &in->dump->warnings,
            tn_arena_printf(in->arena, "%s: %s", in->json.name, text));
}

cJSON *tn_dump_nested_json(tn_dump_reader *in, const cJSON *text) {
    g_autoptr(cJSON) json =
        text ? tn_json_parse(tn_json_text(&in->json, text, NULL, ""), "", NULL) : NULL;
    if (cJSON_IsObject(json))
        return g_steal_pointer(&json);
    if (text)
        tn_json_fail_expected(&in->json, text, "a JSON object in a string");
    return NULL;
}

/* "[min, max, null fraction, size, distinct]", in Java's notation. Newer dumps add a tag. */
static tn_column_statistics read_statistic(tn_dump_reader *in, const char *table,
                                           const cJSON *json) {
    const char *text = tn_json_text(&in->json, json, NULL, "");
    double fields[5] = {0};
    char *at = (char *)text;
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < G_N_ELEMENTS(fields); i++) {
        const char *start = at + 1;
        is_valid = *at == (i == 0 ? '[' : ',');
        fields[i] = is_valid ? g_ascii_strtod(start, &at) : 0;
        is_valid &= at != start;
    }
    tn_column_statistics column = {fields[0], fields[1], fields[2], fields[3], .ndv = fields[4]};
    if (!is_valid || *at != ']' || !(column.null_fraction >= 0) || !(column.avg_size >= 0) ||
        !isfinite(column.null_fraction + column.avg_size + column.ndv)) {
        tn_json_fail_expected(&in->json, json, "[min, max, null fraction, size, distinct values]");
        return tn_statistics_unknown();
    }
    /* No person writes a dump, so one odd column should not stop its replay. */
    if (column.null_fraction > 1) {
        tn_dump_warn(in, "%s.%s has a null fraction of %g, which is taken as 1", table,
                     json->string, column.null_fraction);
        column.null_fraction = 1;
    }
    if (isfinite(column.min) && isfinite(column.max) && column.min > column.max)
        tn_dump_warn(in, "%s.%s has a min above its max, and is taken to have neither", table,
                     json->string);
    bool looks_unknown = column.min == -INFINITY && column.max == INFINITY &&
                         column.null_fraction == 0 && column.avg_size == 1 && column.ndv == 1;
    column.is_unknown = strstr(at, "UNKNOWN") || (!strstr(at, "ESTIMATE") && looks_unknown);
    return column;
}

static const tn_column_statistics *read_columns(tn_dump_reader *in, const char *key,
                                                const tn_table *table) {
    const cJSON *tables = tn_json_object(&in->json, in->json.root, "column_statistics");
    const cJSON *own = tn_json_object(&in->json, tables, key);
    tn_column_statistics *columns = TN_NEW_ARRAY(in->arena, tn_column_statistics, table->columns.n);
    for (size_t i = 0; i < table->columns.n; i++) {
        const cJSON *json = cJSON_GetObjectItem(own, table->columns.items[i].name);
        columns[i] = json ? read_statistic(in, key, json) : tn_statistics_unknown();
    }
    return columns;
}

/* A Hive table's count is under "catalog%db%table", already scaled to the selected partitions. */
static double metastore_rows(tn_dump_reader *in, const char *key) {
    g_autofree char *suffix = g_strdelimit(g_strconcat(".", key, NULL), ".", '%');
    const cJSON *tables = tn_json_object(&in->json, in->json.root, "hms_table"), *entry;
    cJSON_ArrayForEach (entry, tables) {
        if (!g_str_has_suffix(entry->string, suffix) && strcmp(entry->string, suffix + 1) != 0)
            continue;
        g_autoptr(cJSON) facts = tn_dump_nested_json(in, cJSON_GetArrayItem(entry, 1));
        const char *text = cJSON_GetStringValue(tn_json_get(facts, "OutputRowCount"));
        char *end = NULL;
        double rows = text ? g_ascii_strtod(text, &end) : NAN;
        if (!text || end == text || *end || !(rows >= 0 && rows <= DBL_MAX))
            tn_json_fail(&in->json, entry, "expected a number of rows as its OutputRowCount");
        return rows;
    }
    return NAN;
}

static bool attach_statistics(tn_dump_reader *in, const char *key, tn_sql_source ddl,
                              tn_table *table, GError **error) {
    tn_table_statistics *statistics = TN_NEW(in->arena, tn_table_statistics);
    *statistics = (tn_table_statistics){.columns = read_columns(in, key, table),
                                        .is_from_analyze = table->kind != TN_TABLE_NATIVE,
                                        .sample_fraction = 1,
                                        .utc_offset_seconds = in->utc_offset_seconds};
    table->statistics = statistics;
    const cJSON *counts = tn_json_object(&in->json, in->json.root, "table_row_count");
    const cJSON *partitions = tn_json_object(&in->json, counts, key), *count;
    cJSON_ArrayForEach (count, partitions) {
        double rows = tn_json_number(&in->json, count, NULL, 0, DBL_MAX / 1e100, 0);
        statistics->rows += rows;
        TN_PUSH(in->arena, &statistics->partitions,
                (tn_partition){tn_arena_strdup(in->arena, count->string), .rows = rows});
    }
    if (table->kind == TN_TABLE_NATIVE && partitions)
        return tn_dump_read_partitions(in, ddl, table, statistics, error);
    double rows = partitions ? statistics->rows : metastore_rows(in, key);
    if (isnan(rows))
        tn_dump_warn(in, "%s has no row count, and is taken to have 1 row", key);
    statistics->rows = isnan(rows) ? 0 : rows;
    statistics->partitions.n = 0;
    return true;
}

static const char *short_name(const char *key) {
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

/* The first of a name goes by it. One in another database is known by its qualified name. */
static const char *free_name(const tn_dump_reader *in, const char *key) {
    const char *name = short_name(key);
    return tn_catalog_declared(in->catalog, name) || tn_catalog_view(in->catalog, name) ? key
                                                                                        : name;
}

static tn_sql_source source_of(tn_dump_reader *in, const char *section, const cJSON *entry) {
    return (tn_sql_source){
        tn_arena_printf(in->arena, "%s: %s.%s", in->json.name, section, entry->string),
        tn_arena_strdup(in->arena, tn_json_text(&in->json, entry, NULL, ""))};
}

/* Puts `name` in place of the name that the statement creates, and says whether that is a view. */
static bool rename_created(tn_arena *arena, tn_sql_source *ddl, const char *name, bool *is_view,
                           GError **error) {
    tn_reader sql;
    if (!tn_reader_open(&sql, arena, &(tn_statement){.source = *ddl}, error) ||
        !tn_reader_expect(&sql, "create"))
        return false;
    tn_reader_accept(&sql, "external temporary materialized");
    *is_view = tn_reader_accept(&sql, "view");
    if (!*is_view && !tn_reader_expect(&sql, "table"))
        return false;
    tn_reader_accept_if(&sql);
    const tn_token *created = tn_reader_name(&sql);
    if (created && strcmp(created->text, name) != 0)
        ddl->text = tn_arena_printf(arena, "%.*s`%s`%s", (int)created->start, ddl->text, name,
                                    ddl->text + created->end);
    return created;
}

/* A materialized view's rows are stored in a native table with the columns of its query. */
static tn_table *declare_storage(tn_dump_reader *in, const char *name, GError **error) {
    const char *sql = tn_arena_printf(in->arena, "SELECT * FROM `%s`", name);
    g_autoptr(tn_plan) plan =
        tn_sql_bind_text(in->catalog, (tn_sql_source){in->json.name, sql}, error);
    if (!plan)
        return NULL;
    tn_table *table = TN_NEW(in->arena, tn_table);
    *table = (tn_table){name, .kind = TN_TABLE_NATIVE};
    for (size_t i = 0; i < plan->result.n; i++)
        TN_PUSH(in->arena, &table->columns,
                (tn_column){tn_arena_strdup(in->arena, plan->result.items[i].name),
                            tn_plan_slot_type(plan, plan->result.items[i].slot), .nullable = true});
    return tn_catalog_declare(in->catalog, table, error) ? table : NULL;
}

typedef struct {
    const char *key, *name;
    tn_sql_source ddl;
} stored_view;
typedef TN_LIST(stored_view) stored_view_list;

static bool read_tables(tn_dump_reader *in, stored_view_list *views, GError **error) {
    const cJSON *tables = tn_json_object(&in->json, in->json.root, "table_meta"), *entry;
    cJSON_ArrayForEach (entry, tables) {
        tn_sql_source ddl = source_of(in, "table_meta", entry);
        const char *name = tn_arena_strdup(in->arena, free_name(in, entry->string));
        bool is_view;
        if (in->json.error)
            return true;
        if (!rename_created(in->arena, &ddl, name, &is_view, error) ||
            !tn_sql_load_schema(in->catalog, ddl, error))
            return false;
        tn_table *table = tn_catalog_declared(in->catalog, name);
        if (is_view)
            TN_PUSH(in->arena, views, (stored_view){entry->string, name, ddl});
        else if (table && !attach_statistics(in, entry->string, ddl, table, error))
            return false;
    }
    return true;
}

static void read_views(tn_dump_reader *in) {
    const cJSON *views = tn_json_object(&in->json, in->json.root, "view_meta"), *entry;
    cJSON_ArrayForEach (entry, views) {
        tn_sql_source select = source_of(in, "view_meta", entry);
        tn_view *view = TN_NEW(in->arena, tn_view);
        *view = (tn_view){tn_arena_strdup(in->arena, free_name(in, entry->string)), select.text,
                          .source_name = select.name, .position = {1, 1}};
        tn_catalog_add_view(in->catalog, view);
    }
}

/* A dump lists the views that were candidates, and may lack the tables that they are built on. */
static bool store_views(tn_dump_reader *in, stored_view_list views, GError **error) {
    for (size_t i = 0; i < views.n; i++) {
        const stored_view *view = &views.items[i];
        g_autoptr(GError) cause = NULL;
        tn_table *table = declare_storage(in, view->name, &cause);
        if (!table)
            tn_dump_warn(in, "materialized view %s is not used: %s", view->name, cause->message);
        else if (!attach_statistics(in, view->key, view->ddl, table, error))
            return false;
    }
    return true;
}

static size_t count_joins(const tn_node *node) {
    size_t n = node->kind == TN_NODE_JOIN || node->kind == TN_NODE_APPLY;
    for (size_t i = 0; i < node->children.n; i++)
        n += count_joins(node->children.items[i]);
    return n;
}

/* A statement that does not bind is reported when it is planned. Source: Optimizer.memoOptimize. */
static void limit_reordering(const tn_dump_reader *in) {
    g_autoptr(tn_plan) plan = tn_sql_bind_text(in->catalog, in->dump->statement, NULL);
    if (plan && (double)count_joins(plan->root) >= in->outer_reorder_joins)
        in->dump->disabled_rules |= UINT64_C(1) << TN_RULE_OUTER_JOIN_REORDER;
}

const tn_dump *tn_dump_load(tn_catalog *catalog, const char *path, GError **error) {
    g_autoptr(cJSON) json = tn_json_read_file(path, error);
    if (!json)
        return NULL;
    tn_arena *arena = tn_catalog_arena(catalog);
    tn_dump *dump = TN_NEW(arena, tn_dump);
    tn_dump_reader in = {{.root = json, .name = path}, catalog, arena, .dump = dump};
    tn_json_require(&in.json, json, TN_JSON_WORDS("statement", "table_meta"));
    dump->statement =
        (tn_sql_source){tn_arena_printf(arena, "%s: statement", path),
                        tn_arena_strdup(arena, tn_json_text(&in.json, json, "statement", ""))};
    tn_dump_read_settings(&in);
    stored_view_list views = {0};
    bool is_read = read_tables(&in, &views, error);
    read_views(&in);
    is_read = is_read && store_views(&in, views, error);
    if (!tn_json_finish(&in.json, is_read ? error : NULL) || !is_read)
        return NULL;
    limit_reordering(&in);
    /* StarRocks plans without these. */
    dump->disabled_rules |=
        UINT64_C(1) << TN_RULE_STEPWISE_GROUPING_SETS | UINT64_C(1) << TN_RULE_AGGREGATE_BELOW_JOIN;
    return dump;
}
