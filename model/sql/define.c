/* model/sql/define.c: statements that change the catalog. */
#include "base/file.h"
#include "model/sql/create_table.h"
#include "model/sql/parse.h"

static bool check_view(tn_catalog *catalog, const tn_statement *statement, const tn_view *view,
                       const tn_token *name, size_t query_start, GError **error) {
    tn_statement query = {.source = statement->source, .start = query_start};
    g_autoptr(tn_plan) plan = tn_sql_bind(catalog, &query, error);
    if (plan && view->column_names.n > plan->result.n)
        return tn_sql_fail(error, statement->source, name->start, TN_ERROR_INPUT,
                           "the view names %zu columns, but its query has %zu",
                           view->column_names.n, plan->result.n);
    return plan != NULL;
}

static bool create_view(tn_reader *in, tn_catalog *catalog, const tn_statement *statement,
                        bool binds_views) {
    tn_arena *arena = tn_catalog_arena(catalog);
    tn_view *view = TN_NEW(arena, tn_view);
    bool replaces = false;
    for (; !tn_reader_accept(in, "view"); in->token++) {
        replaces |= tn_token_is(in->token, "replace");
        view->is_materialized |= tn_token_is(in->token, "materialized");
    }
    bool if_not_exists = tn_reader_accept_if(in);
    const tn_token *name = tn_reader_name(in);
    if (!name ||
        (tn_token_is(in->token, "(") && !tn_reader_name_list(in, arena, &view->column_names)))
        return false;
    while (in->token->kind != TN_TOKEN_END && !tn_token_is(in->token, "as select"))
        tn_reader_skip(in);
    if (!tn_reader_expect(in, "as"))
        return false;
    if (!view->is_materialized && tn_catalog_has_table(catalog, name->text))
        return tn_reader_fail(in, name, TN_ERROR_INPUT, "%s is already a table", name->text);
    if (!replaces && tn_catalog_view(catalog, name->text))
        return if_not_exists ||
               tn_reader_fail(in, name, TN_ERROR_INPUT,
                              "the view %s exists: use CREATE OR REPLACE VIEW", name->text);
    size_t start = in->token->start;
    if (binds_views ? !check_view(catalog, statement, view, name, start, in->error)
                    : !tn_sql_parse(in->arena, in->source, start, in->error))
        return false;
    view->name = tn_arena_strdup(arena, name->text);
    view->sql = tn_arena_strndup(arena, in->source.text + start, statement->end - start);
    view->source_name = tn_arena_strdup(arena, in->source.name);
    view->position = tn_text_position_from(statement->position, in->source.text + statement->start,
                                           start - statement->start);
    tn_catalog_add_view(catalog, view);
    return true;
}

static bool drop_views(tn_reader *in, tn_catalog *catalog) {
    in->token += 2;
    bool if_exists = tn_reader_accept_if(in);
    do {
        const tn_token *name = tn_reader_name(in);
        if (!name)
            return false;
        if (!tn_catalog_drop_view(catalog, name->text) && !if_exists)
            return tn_reader_fail(in, name, TN_ERROR_INPUT, "unknown view %s", name->text);
    } while (tn_reader_accept(in, ","));
    return tn_reader_expect_end(in);
}

/* Schema files often start with DROP TABLE IF EXISTS, which then has nothing to do. */
static bool drop_tables(tn_reader *in, const tn_catalog *catalog, bool is_schema) {
    const tn_token *first = in->token;
    in->token += 2;
    bool is_harmless = tn_reader_accept_if(in);
    const tn_token *name = tn_reader_name(in);
    if (!name)
        return false;
    return (is_harmless && (is_schema || !tn_catalog_has_table(catalog, name->text))) ||
           tn_reader_fail(in, first, TN_ERROR_UNSUPPORTED, "DROP TABLE is not supported");
}

static bool define(tn_catalog *catalog, const tn_statement *statement, bool is_schema,
                   GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_reader in;
    if (!tn_reader_open(&in, arena, statement, error))
        return false;
    switch (statement->kind) {
    case TN_STATEMENT_CREATE_VIEW:
        return create_view(&in, catalog, statement, !is_schema);
    case TN_STATEMENT_DROP_VIEW:
        return drop_views(&in, catalog);
    case TN_STATEMENT_CREATE_TABLE:
        return tn_sql_create_table(&in, catalog);
    case TN_STATEMENT_ALTER_TABLE:
        return tn_sql_alter_table(&in, catalog);
    case TN_STATEMENT_DROP_TABLE:
        return drop_tables(&in, catalog, is_schema);
    case TN_STATEMENT_NO_EFFECT:
        return true;
    default:
        return tn_reader_expected(&in, "CREATE TABLE or CREATE VIEW");
    }
}

bool tn_sql_define(tn_catalog *catalog, const tn_statement *statement, GError **error) {
    return define(catalog, statement, false, error);
}

bool tn_sql_load_schema(tn_catalog *catalog, tn_sql_source source, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_statement_list statements;
    if (!tn_sql_split(arena, source, &statements, error))
        return false;
    for (size_t i = 0; i < statements.n; i++) {
        if (!define(catalog, &statements.items[i], true, error))
            return false;
    }
    return true;
}

bool tn_sql_load_schema_file(tn_catalog *catalog, const char *path, GError **error) {
    g_autofree char *text = tn_sql_read_file(path, error);
    return text && tn_sql_load_schema(catalog, (tn_sql_source){path, text}, error);
}
