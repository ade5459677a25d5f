/* model/sql/statement.c: finds the statements of a text and tells their kinds. */
#include "base/file.h"
#include "model/sql/token.h"

enum { MAX_FILE_BYTES = 64 << 20 };

char *tn_sql_read_file(const char *path, GError **error) {
    return tn_file_read_text_within(path, MAX_FILE_BYTES, error);
}

static bool refuse(const tn_statement *statement, const tn_token *token, const char *what,
                   GError **error) {
    return tn_sql_fail(error, statement->source, token->start, TN_ERROR_UNSUPPORTED,
                       "expected %s, found \"%s\"", what, token->text);
}

static bool starts_query(const tn_token *token) {
    return tn_token_is(token, "select with values table (");
}

static bool read_explain(const tn_token *token, tn_statement *statement, GError **error) {
    static const char OPTIONS[] = "costs verbose analyze";
    statement->kind = TN_STATEMENT_EXPLAIN;
    bool is_bracketed = tn_token_is(token, "(") && tn_token_is(token + 1, OPTIONS);
    for (token += is_bracketed; tn_token_is(token, OPTIONS) || tn_token_is(token, ","); token++) {
        statement->explain.costs |= tn_token_is(token, "costs");
        statement->explain.verbose |= tn_token_is(token, "verbose");
        statement->explain.analyze |= tn_token_is(token, "analyze");
    }
    token += is_bracketed && tn_token_is(token, ")");
    statement->start = token->start;
    return starts_query(token) ||
           refuse(statement, token, "COSTS, VERBOSE, ANALYZE or a query", error);
}

static bool read_create(const tn_token *token, tn_statement *statement, GError **error) {
    while (tn_token_is(token, "or replace temp temporary external unlogged materialized unique"))
        token++;
    if (tn_token_is(token, "view"))
        statement->kind = TN_STATEMENT_CREATE_VIEW;
    else if (tn_token_is(token, "table"))
        statement->kind = TN_STATEMENT_CREATE_TABLE;
    else if (tn_token_is(token, "index database schema"))
        statement->kind = TN_STATEMENT_NO_EFFECT;
    else
        return refuse(statement, token, "TABLE, VIEW or INDEX after CREATE", error);
    return true;
}

static bool read_kind(const tn_token *first, tn_statement *statement, GError **error) {
    const tn_token *second = first + 1;
    if (tn_token_is(first, "explain"))
        return read_explain(second, statement, error);
    if (tn_token_is(first, "create"))
        return read_create(second, statement, error);
    if (starts_query(first))
        statement->kind = TN_STATEMENT_QUERY;
    else if (tn_token_is(first, "describe desc"))
        statement->kind = TN_STATEMENT_DESCRIBE;
    else if (tn_token_is(first, "use"))
        statement->kind = TN_STATEMENT_NO_EFFECT;
    else if (tn_token_is(first, "show") && tn_token_is(second, "tables"))
        statement->kind = TN_STATEMENT_SHOW_TABLES;
    else if (tn_token_is(first, "drop") && tn_token_is(second, "view"))
        statement->kind = TN_STATEMENT_DROP_VIEW;
    else if (tn_token_is(first, "drop") && tn_token_is(second, "table"))
        statement->kind = TN_STATEMENT_DROP_TABLE;
    else if (tn_token_is(first, "alter") && tn_token_is(second, "table"))
        statement->kind = TN_STATEMENT_ALTER_TABLE;
    else if (tn_token_is(first, "analyze"))
        return tn_sql_fail(error, statement->source, first->start, TN_ERROR_UNSUPPORTED,
                           "ANALYZE is not supported as a statement: run tarn analyze");
    else if (tn_token_is(first, "show drop alter set insert update delete merge truncate copy"))
        return tn_sql_fail(error, statement->source, first->start, TN_ERROR_UNSUPPORTED,
                           "the statement %s %s is not supported", first->text, second->text);
    else
        return tn_sql_fail(error, statement->source, first->start, TN_ERROR_INPUT,
                           "syntax error at \"%s\": expected a statement, such as SELECT",
                           first->text);
    return true;
}

/* Nothing reads the rest of such a statement, so it would swallow the next. A word in parentheses,
 * or where a name is due, is only a name. */
static bool check_ends(const tn_token *first, const tn_statement *statement, GError **error) {
    int depth = 0;
    for (const tn_token *token = first + 1; token->kind != TN_TOKEN_END; token++) {
        depth += tn_token_is(token, "(") - tn_token_is(token, ")");
        bool is_name = depth > 0 || tn_token_is(token - 1, "use database schema index exists on .");
        if (tn_token_is(token, is_name ? "select create"
                                       : "select create alter drop explain describe show"))
            return tn_sql_fail(error, statement->source, token->start, TN_ERROR_INPUT,
                               "expected \";\", found \"%s\"", token->text);
    }
    return true;
}

bool tn_sql_split(tn_arena *arena, tn_sql_source source, tn_statement_list *statements,
                  GError **error) {
    *statements = (tn_statement_list){0};
    const char *invalid;
    if (!g_utf8_validate(source.text, -1, &invalid))
        return tn_sql_fail(error, source, (size_t)(invalid - source.text), TN_ERROR_INPUT,
                           "the text is not UTF-8");
    g_autoptr(tn_arena) scratch = tn_arena_new();
    tn_statement previous = {.position = {1, 1}};
    for (size_t at = 0; source.text[at]; tn_arena_reset(scratch)) {
        tn_token_list tokens;
        if (!tn_tokens_read(scratch, source, at, &tokens, error))
            return false;
        at = tokens.items[tokens.n - 1].end;
        if (tokens.n == 1)
            continue;
        size_t start = tokens.items[0].start, end = tokens.items[tokens.n - 2].end;
        tn_statement statement = {.sql = tn_arena_strndup(arena, source.text + start, end - start),
                                  .source = source,
                                  .start = start,
                                  .end = end};
        if (!read_kind(tokens.items, &statement, error) ||
            (statement.kind == TN_STATEMENT_NO_EFFECT &&
             !check_ends(tokens.items, &statement, error)))
            return false;
        statement.position = tn_text_position_from(previous.position, source.text + previous.start,
                                                   statement.start - previous.start);
        TN_PUSH(arena, statements, statement);
        previous = statement;
    }
    return true;
}

bool tn_sql_is_complete(const char *text) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    for (size_t at = 0; text[at];) {
        g_autoptr(GError) error = NULL;
        tn_token_list tokens;
        if (!tn_tokens_read(arena, (tn_sql_source){"", text}, at, &tokens, &error))
            return error->code != TN_ERROR_INPUT;
        const tn_token *end = &tokens.items[tokens.n - 1];
        if (end->start == end->end)
            return tokens.n == 1;
        at = end->end;
    }
    return true;
}

bool tn_statement_has_plan(const tn_statement *statement) {
    return statement->kind <= TN_STATEMENT_DESCRIBE;
}
