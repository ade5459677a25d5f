/* model/sql/sql.h: SQL text to logical plans and catalog entries. docs/sql.md has the dialect.
 * Every error reads "SOURCE:LINE:COLUMN: cause", counted in the text that the user wrote. */
#pragma once
#include "model/catalog/catalog.h"
#include "model/plan/plan.h"

typedef enum {
    /* These have a plan: see tn_sql_bind. */
    TN_STATEMENT_QUERY,
    TN_STATEMENT_EXPLAIN, /* its plan is that of the query explained */
    TN_STATEMENT_SHOW_TABLES,
    TN_STATEMENT_DESCRIBE,
    /* These change the catalog: see tn_sql_define. */
    TN_STATEMENT_CREATE_VIEW,
    TN_STATEMENT_DROP_VIEW,
    TN_STATEMENT_CREATE_TABLE,
    TN_STATEMENT_ALTER_TABLE, /* only to add keys */
    TN_STATEMENT_DROP_TABLE,  /* only IF EXISTS, of a table that does not */
    TN_STATEMENT_NO_EFFECT,   /* USE, and CREATE INDEX, DATABASE or SCHEMA */
} tn_statement_kind;

/* A text of statements. The name is a file's path, or a word such as "<command line>". */
typedef struct {
    const char *name, *text;
} tn_sql_source;

/* The text of a file of statements, which the caller frees. */
char *tn_sql_read_file(const char *path, GError **error);

typedef struct {
    tn_statement_kind kind;
    struct {
        bool costs, verbose, analyze;
    } explain;
    const char *sql; /* from its first word to its last, without the semicolon */
    tn_sql_source source;
    size_t start, end;         /* in the source's bytes; past any EXPLAIN and its options */
    tn_text_position position; /* of the start */
} tn_statement;
typedef TN_LIST(tn_statement) tn_statement_list;

/* Finds the statements, which live in the arena and borrow the source. Empty ones are dropped.
 * Only open quotes, open comments and unknown kinds of statement are errors at this stage. */
bool tn_sql_split(tn_arena *arena, tn_sql_source source, tn_statement_list *statements,
                  GError **error);

/* Whether a shell has read enough: the text ends with a semicolon outside quotes and comments,
 * or holds nothing but space and comments. */
bool tn_sql_is_complete(const char *text);

bool tn_statement_has_plan(const tn_statement *statement);

/* The caller frees the plan, which borrows the catalog's tables and nothing of the statement.
 * Every node's outputs are set, a slot is defined by one node only, and the result's order is that
 * of the topmost SORT. A scan lists just the columns that the query names. */
tn_plan *tn_sql_bind(tn_catalog *catalog, const tn_statement *statement, GError **error);
/* The same for a text that must hold exactly one query. */
tn_plan *tn_sql_bind_text(tn_catalog *catalog, tn_sql_source source, GError **error);

/* Applies a statement that has no plan. The catalog keeps its own copy of what it needs. */
bool tn_sql_define(tn_catalog *catalog, const tn_statement *statement, GError **error);

/* Applies a text of such statements, in PostgreSQL's, Hive's or StarRocks' spelling. Its views are
 * checked only when a query names them, so they may read tables that are offered later. */
bool tn_sql_load_schema(tn_catalog *catalog, tn_sql_source source, GError **error);
bool tn_sql_load_schema_file(tn_catalog *catalog, const char *path, GError **error);

/* Reads a type's name, such as "decimal(15, 2)" or "varchar(25)". */
bool tn_sql_parse_type(const char *text, tn_type *type, GError **error);
