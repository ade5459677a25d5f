/* model/sql/token.h: SQL text as tokens. PostgreSQL's own scanner will not do, because it misreads
 * backticks, # comments and backslash escapes before a rewrite could see them. */
#pragma once
#include "model/sql/sql.h"

/* For one statement, together with the views that it reads. */
enum { TN_SQL_MAX_TOKENS = 250000 };

typedef enum {
    TN_TOKEN_END,
    TN_TOKEN_WORD,
    TN_TOKEN_NAME,    /* in double quotes or backticks */
    TN_TOKEN_STRING,  /* in single quotes */
    TN_TOKEN_LITERAL, /* a number, or a string with a prefix such as E'\n' */
    TN_TOKEN_SYMBOL,
} tn_token_kind;

typedef struct {
    tn_token_kind kind;
    const char *text;  /* of a name or string, without its quotes and escapes */
    size_t start, end; /* in the source's bytes */
    size_t group_size; /* of a parenthesis or bracket that opens: see tn_token_after_group */
} tn_token;
typedef TN_LIST(tn_token) tn_token_list;

/* Reads the statement at a byte offset. The last token is a TN_TOKEN_END, which covers the
 * semicolon or is empty. An open quote or comment is a TN_ERROR_INPUT. */
bool tn_tokens_read(tn_arena *arena, tn_sql_source source, size_t start, tn_token_list *tokens,
                    GError **error);

/* Whether the token is one of these space-separated words, in any letter case, or symbols. */
bool tn_token_is(const tn_token *token, const char *choices);
bool tn_token_is_name(const tn_token *token);
/* The token after the group that this parenthesis opens, or the end. */
const tn_token *tn_token_after_group(const tn_token *open);

/* Puts "SOURCE:LINE:COLUMN: " before an error's message. */
void tn_sql_locate_error(GError **error, tn_sql_source source, size_t offset);
/* The same for a text, such as a view's, that starts at `origin` in its file. */
void tn_sql_locate_error_from(GError **error, tn_sql_source source, tn_text_position origin,
                              size_t offset);
#define tn_sql_fail(error, source, offset, code, ...)                                              \
    (g_set_error(error, TN_ERROR, code, __VA_ARGS__), tn_sql_locate_error(error, source, offset),  \
     false)
