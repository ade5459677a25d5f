#include "engine/lake/iceberg/schema.h"

#include "engine/lake/limits.h"

enum { MAX_MAPPED_NAMES = 64 };

static const struct {
    const char *name;
    tn_type_kind kind;
} TYPES[] = {
    {"boolean", TN_TYPE_BOOLEAN},
    {"int", TN_TYPE_INTEGER},
    {"long", TN_TYPE_BIGINT},
    {"float", TN_TYPE_FLOAT},
    {"double", TN_TYPE_DOUBLE},
    {"date", TN_TYPE_DATE},
    {"time", TN_TYPE_TIME},
    {"timestamp", TN_TYPE_TIMESTAMP},
    {"timestamptz", TN_TYPE_TIMESTAMP},
    {"string", TN_TYPE_STRING},
    {"uuid", TN_TYPE_STRING},
    {"binary", TN_TYPE_BINARY},
};

/* Where a field lies: under which struct, and under which part of the name mapping. */
typedef struct {
    const char *prefix;
    bool is_optional;
    const json_t *mapping;
    tn_name_list mapped_prefixes;
    unsigned depth;
} place;

static tn_type parse_decimal(const char *parameters) {
    char *rest;
    guint64 precision = g_ascii_strtoull(parameters, &rest, 10);
    rest += strspn(rest, " ");
    guint64 scale = *rest == ',' ? g_ascii_strtoull(rest + 1, NULL, 10) : G_MAXUINT64;
    bool fits = precision >= 1 && precision <= TN_DECIMAL_MAX_DIGITS && scale <= precision;
    return fits ? tn_type_decimal((unsigned)precision, (unsigned)scale) : TN_TYPE(UNREADABLE);
}

/* Lists and maps have no name. */
static tn_type parse_type(const char *name) {
    for (size_t i = 0; name && i < G_N_ELEMENTS(TYPES); i++) {
        if (strcmp(TYPES[i].name, name) == 0)
            return (tn_type){.kind = TYPES[i].kind};
    }
    if (name && g_str_has_prefix(name, "decimal("))
        return parse_decimal(name + strlen("decimal("));
    return name && g_str_has_prefix(name, "fixed[") ? TN_TYPE(BINARY) : TN_TYPE(UNREADABLE);
}

static bool decode_hex(char *text, size_t *length) {
    for (*length = 0; text[2 * *length]; (*length)++) {
        int high = g_ascii_xdigit_value(text[2 * *length]),
            low = g_ascii_xdigit_value(text[2 * *length + 1]);
        if (high < 0 || low < 0)
            return false;
        text[*length] = (char)(high * 16 + low);
    }
    return true;
}

/* Source: "JSON single-value serialization" in the specification. */
static const tn_value *parse_default(tn_type type, const json_t *json, tn_arena *arena) {
    g_autofree char *dumped = json_is_string(json) ? NULL : json_dumps(json, JSON_ENCODE_ANY);
    char *text = tn_arena_strdup(arena, dumped ? dumped : json_string_value(json));
    size_t length = strlen(text);
    tn_value *value = TN_NEW(arena, tn_value);
    bool is_valid = (type.kind != TN_TYPE_BINARY || decode_hex(text, &length)) &&
                    tn_value_parse(type, text, length, value, NULL);
    return is_valid ? value : NULL;
}

static const json_t *find_mapping(const json_t *mapping, json_int_t id) {
    for (size_t i = 0; i < json_array_size(mapping); i++) {
        const json_t *mapped_id = json_object_get(json_array_get(mapping, i), "field-id");
        if (json_is_integer(mapped_id) && json_integer_value(mapped_id) == id)
            return json_array_get(mapping, i);
    }
    return NULL;
}

static tn_name_list mapped_names(const place *at, const json_t *mapped, const char *suffix,
                                 tn_arena *arena) {
    const json_t *aliases = json_object_get(mapped, "names");
    tn_name_list names = {0};
    for (size_t i = 0; i < at->mapped_prefixes.n; i++) {
        for (size_t j = 0; j < json_array_size(aliases) && names.n < MAX_MAPPED_NAMES; j++) {
            const char *alias = json_string_value(json_array_get(aliases, j));
            if (alias &&
                strlen(at->mapped_prefixes.items[i]) + strlen(alias) <= TN_LAKE_MAX_NAME_BYTES)
                TN_PUSH(
                    arena, &names,
                    tn_arena_printf(arena, "%s%s%s", at->mapped_prefixes.items[i], alias, suffix));
        }
    }
    return names;
}

static bool add_fields(const json_t *parent, const place *at, tn_arena *arena,
                       tn_iceberg_column_list *columns, GError **error);

static bool add_field(const json_t *field, const place *at, tn_arena *arena,
                      tn_iceberg_column_list *columns, GError **error) {
    const json_t *type = json_object_get(field, "type"), *id = json_object_get(field, "id");
    const char *name = json_string_value(json_object_get(field, "name"));
    json_int_t number = json_integer_value(id);
    if (!name || !type || !json_is_integer(id) || number < 0 || number > INT32_MAX)
        return tn_fail(error, TN_ERROR_INPUT, "a schema's field lacks its id, name or type");
    if (!tn_lake_check_field(columns->n, at->depth + 1, strlen(at->prefix) + strlen(name), error))
        return false;
    bool is_optional = at->is_optional || !json_is_true(json_object_get(field, "required"));
    const json_t *initial = json_object_get(field, "initial-default");
    bool has_initial = initial && !json_is_null(initial);
    if (has_initial && (at->depth > 0 || !json_is_string(type)))
        return tn_fail(error, TN_ERROR_UNSUPPORTED,
                       "column \"%s%s\": an initial-default is not supported on nested fields",
                       at->prefix, name);
    const json_t *mapped = find_mapping(at->mapping, number);
    if (json_object_get(type, "fields")) {
        place inner = {tn_arena_printf(arena, "%s%s.", at->prefix, name), is_optional,
                       json_object_get(mapped, "fields"), mapped_names(at, mapped, ".", arena),
                       at->depth + 1};
        return add_fields(type, &inner, arena, columns, error);
    }
    if (tn_iceberg_find_column(*columns, number) >= 0)
        return true;
    tn_iceberg_column column = {
        .column = {tn_arena_printf(arena, "%s%s", at->prefix, name),
                   parse_type(json_string_value(type)), .nullable = is_optional},
        .field = {.id = (int32_t)number, .names = mapped_names(at, mapped, "", arena)},
        .is_uuid = g_strcmp0(json_string_value(type), "uuid") == 0,
    };
    column.field.type = column.column.type;
    if (has_initial && !(column.field.initial = parse_default(column.field.type, initial, arena)))
        return tn_fail(error, TN_ERROR_INPUT,
                       "column \"%s\": the initial-default is not a valid %s", name,
                       tn_type_to_name(column.field.type).text);
    TN_PUSH(arena, columns, column);
    return true;
}

static bool add_fields(const json_t *parent, const place *at, tn_arena *arena,
                       tn_iceberg_column_list *columns, GError **error) {
    const json_t *fields = json_object_get(parent, "fields");
    if (!json_is_array(fields))
        return tn_fail(error, TN_ERROR_INPUT, "the snapshot's schema is missing or has no fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        if (!add_field(json_array_get(fields, i), at, arena, columns, error))
            return false;
    }
    return true;
}

bool tn_iceberg_add_columns(const json_t *schema, const json_t *mapping, tn_arena *arena,
                            tn_iceberg_column_list *columns, GError **error) {
    place top = {.prefix = "", .mapping = mapping};
    TN_PUSH(arena, &top.mapped_prefixes, "");
    return add_fields(schema, &top, arena, columns, error);
}

ptrdiff_t tn_iceberg_find_column(tn_iceberg_column_list columns, int64_t id) {
    for (size_t i = 0; i < columns.n; i++) {
        if (columns.items[i].field.id == id)
            return (ptrdiff_t)i;
    }
    return -1;
}
