#include "model/sql/create_table.h"

#include "model/sql/type_name.h"

enum { MAX_STRUCT_DEPTH = 32, MAX_COLUMNS = 10000 };

/* Keys may name columns that are declared after them, so they are read last. */
typedef TN_LIST(const tn_token *) token_refs;

typedef struct {
    tn_reader *in;
    tn_arena *arena; /* the catalog's */
    tn_table *table;
    size_t struct_depth;
    bool closed_two; /* ">>" has closed the enclosing type as well */
} definition;

static ptrdiff_t find_column(const tn_table *table, const char *name) {
    for (size_t i = 0; i < table->columns.n; i++) {
        if (g_ascii_strcasecmp(table->columns.items[i].name, name) == 0)
            return (ptrdiff_t)i;
    }
    return -1;
}

static bool add_column(definition *d, const char *name, tn_type type) {
    if (find_column(d->table, name) >= 0)
        return tn_reader_fail(d->in, d->in->token - 1, TN_ERROR_INPUT,
                              "the column %s is declared twice", name);
    if (d->table->columns.n == MAX_COLUMNS)
        return tn_reader_fail(d->in, d->in->token - 1, TN_ERROR_LIMIT,
                              "the table has more than the limit of %d columns", MAX_COLUMNS);
    TN_PUSH(d->arena, &d->table->columns,
            (tn_column){.name = tn_arena_strdup(d->arena, name), .type = type, .nullable = true});
    return true;
}

static bool read_type(definition *d, const char *path);

static bool read_struct(definition *d, const char *path) {
    tn_reader *in = d->in;
    if (++d->struct_depth > MAX_STRUCT_DEPTH)
        return tn_reader_fail(in, in->token, TN_ERROR_LIMIT,
                              "structs nest deeper than the limit of %d", MAX_STRUCT_DEPTH);
    if (!tn_reader_accept(in, "< ("))
        return tn_reader_expected(in, "\"<\"");
    do {
        const tn_token *field = tn_reader_name(in);
        if (!field)
            return false;
        tn_reader_accept(in, ":");
        if (!read_type(d, tn_arena_printf(in->arena, "%s.%s", path, field->text)))
            return false;
    } while (!d->closed_two && tn_reader_accept(in, ","));
    d->struct_depth--;
    bool is_closed = d->closed_two;
    d->closed_two = !is_closed && tn_reader_accept(in, ">>");
    return is_closed || d->closed_two || tn_reader_accept(in, "> )") ||
           tn_reader_expected(in, "\">\"");
}

static void skip_type_arguments(definition *d) {
    if (tn_token_is(d->in->token, "("))
        tn_reader_skip(d->in);
    if (!tn_reader_accept(d->in, "<"))
        return;
    int depth = 1;
    for (const tn_token *token = d->in->token; depth > 0 && token->kind != TN_TOKEN_END;
         token = ++d->in->token)
        depth += tn_token_is(token, "<") - tn_token_is(token, ">") - 2 * tn_token_is(token, ">>");
    d->closed_two = depth < 0;
}

/* Adds one column, or one for each field of a struct. */
static bool read_type(definition *d, const char *path) {
    tn_type type = TN_TYPE(UNREADABLE);
    if (tn_reader_accept(d->in, "struct row"))
        return read_struct(d, path);
    if (tn_reader_accept(d->in, "array map json jsonb hll bitmap percentile"))
        skip_type_arguments(d);
    else if (!tn_type_read(d->in, &type))
        return false;
    for (; tn_token_is(d->in->token, "["); tn_reader_skip(d->in))
        type = TN_TYPE(UNREADABLE);
    return add_column(d, path, type);
}

static bool read_references(definition *d, tn_key *key) {
    const tn_token *table = tn_reader_name(d->in);
    tn_name_list names = {0};
    if (!table || (tn_token_is(d->in->token, "(") && !tn_reader_name_list(d->in, d->arena, &names)))
        return false;
    if (names.n > 0 && names.n != key->columns.n)
        return tn_reader_fail(d->in, table, TN_ERROR_INPUT,
                              "a key of %zu columns cannot reference %zu", key->columns.n, names.n);
    key->references_table = tn_arena_strdup(d->arena, table->text);
    TN_PUSH_ALL(d->arena, &key->references_columns, names);
    return true;
}

/* After "a int NOT NULL", a name and a type mean that a comma is missing. */
static bool starts_column(const tn_token *token) {
    tn_type type;
    return tn_token_is(token - 1, "null key unique") && tn_token_is_name(token) &&
           !tn_token_is(token, "default references constraint") && token[1].kind == TN_TOKEN_WORD &&
           tn_type_from_spelling(&(tn_type_spelling){.name = token[1].text}, &type, NULL);
}

static bool read_column(definition *d) {
    static const char OPTIONS[] = "not null primary unique references default comment check "
                                  "constraint collate generated as auto_increment unsigned key sum "
                                  "min max replace replace_if_not_null hll_union bitmap_union , )";
    tn_reader *in = d->in;
    size_t first = d->table->columns.n;
    const tn_token *name = tn_reader_name(in);
    if (!name || !read_type(d, name->text))
        return false;
    if (!tn_token_is(in->token, OPTIONS))
        return tn_reader_expected(in, "\",\", \")\" or a constraint");
    while (in->token->kind != TN_TOKEN_END && !tn_token_is(in->token, ", )")) {
        const tn_token *word = in->token;
        if (starts_column(word))
            return tn_reader_expected(in, "\",\"");
        tn_reader_skip(in);
        if (tn_token_is(word, "primary") ||
            (tn_token_is(word, "not") && tn_token_is(in->token, "null")))
            d->table->columns.items[first].nullable = d->table->columns.n > first + 1;
        if (!tn_token_is(word, "primary unique references"))
            continue;
        tn_key key = {0};
        TN_PUSH(d->arena, &key.columns, first);
        if (tn_token_is(word, "references") && !read_references(d, &key))
            return false;
        TN_PUSH(d->arena, &d->table->keys, key);
    }
    return true;
}

/* PRIMARY KEY (...), UNIQUE [KEY] (...) or FOREIGN KEY (...) REFERENCES t [(...)]. */
static bool read_key(definition *d) {
    tn_reader *in = d->in;
    const tn_token *word = in->token++;
    while (tn_token_is_name(in->token))
        in->token++;
    tn_name_list names = {0};
    if (!tn_reader_name_list(in, in->arena, &names))
        return false;
    tn_key key = {0};
    for (size_t i = 0; i < names.n; i++) {
        ptrdiff_t column = find_column(d->table, names.items[i]);
        if (column < 0)
            return tn_reader_fail(in, word, TN_ERROR_INPUT, "the key names an unknown column, %s",
                                  names.items[i]);
        TN_PUSH(d->arena, &key.columns, (size_t)column);
    }
    if (tn_token_is(word, "foreign") &&
        !(tn_reader_expect(in, "references") && read_references(d, &key)))
        return false;
    TN_PUSH(d->arena, &d->table->keys, key);
    return true;
}

static bool starts_key(tn_reader *in) {
    if (tn_reader_accept(in, "constraint") && !tn_token_is(in->token, "primary unique foreign"))
        tn_reader_skip(in);
    return tn_token_is(in->token, "primary unique foreign");
}

/* KEY and INDEX are also names of columns, as in "key varchar(10)". */
static bool starts_ignored_item(const tn_token *token) {
    if (tn_token_is(token, "check"))
        return true;
    return tn_token_is(token, "key index") && tn_token_is_name(token + 1) &&
           tn_token_is(token + 2, "(") && tn_token_is_name(token + 3);
}

static bool read_items(definition *d) {
    tn_reader *in = d->in;
    if (tn_token_is(in->token, "as like"))
        return tn_reader_fail(in, in->token, TN_ERROR_UNSUPPORTED,
                              "CREATE TABLE ... %s is not supported: use CREATE VIEW",
                              in->token->text);
    if (!tn_reader_expect(in, "("))
        return false;
    token_refs keys = {0};
    do {
        if (starts_key(in))
            TN_PUSH(in->arena, &keys, in->token);
        else if (!starts_ignored_item(in->token) && !read_column(d))
            return false;
        tn_reader_skip_item(in);
    } while (tn_reader_accept(in, ",") && !tn_token_is(in->token, ")"));
    if (!tn_reader_expect(in, ")"))
        return false;
    const tn_token *after = in->token;
    for (size_t i = 0; i < keys.n; i++) {
        in->token = keys.items[i];
        if (!read_key(d))
            return false;
    }
    in->token = after;
    return true;
}

/* Hive declares new columns here. The others name columns, or transforms, which are skipped. */
static bool read_partitioning(definition *d) {
    tn_reader *in = d->in;
    bool is_hash = tn_reader_accept(in, "hash");
    tn_reader_accept(in, "range list");
    if (is_hash || !tn_reader_accept(in, "("))
        return true;
    do {
        const tn_token *name = in->token;
        if (!tn_token_is_name(name) || tn_token_is(name + 1, "(")) {
            tn_reader_skip_item(in);
            continue;
        }
        if (tn_token_is(name + 1, ", )"))
            in->token++;
        else if (!read_column(d))
            return false;
        ptrdiff_t column = find_column(d->table, name->text);
        if (column < 0)
            return tn_reader_fail(in, name, TN_ERROR_INPUT, "unknown partition column %s",
                                  name->text);
        d->table->columns.items[column].is_partition = true;
    } while (tn_reader_accept(in, ","));
    return tn_reader_expect(in, ")");
}

static bool read_table_options(definition *d) {
    tn_reader *in = d->in;
    while (in->token->kind != TN_TOKEN_END) {
        const tn_token *word = in->token;
        if (tn_token_is(word, "create select alter explain describe"))
            return tn_reader_expected(in, "\";\"");
        if (tn_token_is(word, "primary unique") && tn_token_is(word + 1, "key")) {
            if (!read_key(d))
                return false;
            continue;
        }
        tn_reader_skip(in);
        if (tn_token_is(word, "olap distributed"))
            d->table->kind = TN_TABLE_NATIVE;
        else if (tn_token_is(word, "iceberg"))
            d->table->kind = TN_TABLE_ICEBERG;
        else if (tn_token_is(word, "partition partitioned") && tn_reader_accept(in, "by") &&
                 !read_partitioning(d))
            return false;
    }
    return true;
}

static const tn_token *read_table_name(tn_reader *in, bool *is_conditional) {
    while (!tn_reader_accept(in, "table"))
        in->token++;
    *is_conditional = tn_reader_accept_if(in);
    tn_reader_accept(in, "only");
    return tn_reader_name(in);
}

bool tn_sql_create_table(tn_reader *reader, tn_catalog *catalog) {
    bool if_not_exists;
    const tn_token *name = read_table_name(reader, &if_not_exists);
    if (!name)
        return false;
    definition d = {.in = reader, .arena = tn_catalog_arena(catalog)};
    d.table = TN_NEW(d.arena, tn_table);
    d.table->name = tn_arena_strdup(d.arena, name->text);
    if (!read_items(&d) || !read_table_options(&d))
        return false;
    const tn_view *view = tn_catalog_view(catalog, name->text);
    if (view && !view->is_materialized)
        return tn_reader_fail(reader, name, TN_ERROR_INPUT, "%s is already a view", name->text);
    if (tn_catalog_declare(catalog, d.table, if_not_exists ? NULL : reader->error) || if_not_exists)
        return true;
    tn_sql_locate_error(reader->error, reader->source, name->start);
    return false;
}

bool tn_sql_alter_table(tn_reader *reader, tn_catalog *catalog) {
    bool if_exists;
    const tn_token *name = read_table_name(reader, &if_exists);
    if (!name)
        return false;
    definition d = {.in = reader,
                    .arena = tn_catalog_arena(catalog),
                    .table = tn_catalog_declared(catalog, name->text)};
    if (!d.table)
        return if_exists || tn_reader_fail(reader, name, TN_ERROR_INPUT,
                                           "no CREATE TABLE has declared %s", name->text);
    do {
        const tn_token *action = reader->token;
        if (!tn_reader_accept(reader, "add") || !starts_key(reader))
            return tn_reader_fail(reader, action, TN_ERROR_UNSUPPORTED,
                                  "ALTER TABLE is supported only to ADD a key");
        if (!read_key(&d))
            return false;
        tn_reader_skip_item(reader);
    } while (tn_reader_accept(reader, ","));
    return tn_reader_expect_end(reader);
}
