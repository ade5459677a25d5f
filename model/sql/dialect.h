/* model/sql/dialect.h: rewrites StarRocks' spellings into text that PostgreSQL's grammar reads.
 * What that grammar cannot say is noted beside the text, by position. */
#pragma once
#include "model/sql/token.h"

/* One token of the rewritten text. */
typedef struct {
    const char *text;
    size_t start;                /* in the rewritten text */
    const tn_token *origin;      /* what the user wrote */
    tn_snapshot_choice snapshot; /* on a table's name */
    /* A join has no position in the parse tree. So "a SEMI JOIN b" becomes
     * "a CROSS JOIN marker JOIN b", and the marker holds what was taken out. */
    bool is_join_marker;
    tn_join_kind join_kind; /* inner unless semi or anti */
    tn_join_distribution join_hint;
} tn_text_piece;

typedef struct {
    const char *text;
    TN_LIST(tn_text_piece) pieces; /* the last one is empty, and stands for the end */
} tn_rewritten_sql;

/* The tokens must have passed tn_sql_check_depth. The result lives in the arena. */
bool tn_dialect_rewrite(tn_arena *arena, tn_sql_source source, tn_token_list tokens,
                        tn_rewritten_sql *rewritten, GError **error);

/* Whether it is a unit of an interval, such as MONTH or days. */
bool tn_dialect_is_unit(const tn_token *token);

/* The piece at a byte offset of the rewritten text. */
const tn_text_piece *tn_dialect_piece_at(const tn_rewritten_sql *rewritten, size_t offset);
