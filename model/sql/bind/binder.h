/* model/sql/bind/binder.h: what the parts of the binder share. It resolves a parse tree's names and
 * builds a logical plan. A function that fails sets the binder's error and returns false, NULL or
 * slot 0. Nodes get their outputs at the very end, unless a select list narrows them. */
#pragma once
#include "model/plan/row_number.h"
#include "model/sql/parse.h"
#include "vector/expr_hash.h"

/* A column that a name can refer to. A table's column joins its scan when it is first used. */
typedef struct {
    const char *relation; /* NULL if it has no qualifier */
    const char *name;
    tn_slot slot; /* or 0, and then: */
    tn_node *scan;
    size_t position;
    bool is_hidden; /* USING has merged it, so only a qualified name finds it */
} tn_scope_column;
typedef TN_LIST(tn_scope_column) tn_scope;

typedef struct {
    tn_node *node;
    tn_scope columns;
    tn_name_list aliases;
} tn_relation;

/* What the clause that is being bound may hold. */
typedef struct {
    const char *name;
    bool is_grouped; /* runs after aggregation, so it may call aggregates */
    bool allows_windows;
    bool sees_aliases;
    tn_node_list *applies; /* takes its subqueries, as APPLY nodes that lack their outer rows */
} tn_clause;

/* An entry of the select list. Those that come from a star have a column and no tree. */
typedef struct {
    const char *name;
    bool is_unnamed;        /* the name is its text */
    bool has_unit_as_alias; /* without AS, and other than days */
    const tn_ast *ast;
    tn_scope_column column;
    const tn_expr *expr;
    ptrdiff_t group_key; /* its position among the keys if GROUP BY names it, or -1 */
} tn_select_item;

/* A mention of one of the block's own columns. */
typedef struct {
    const tn_expr *expr;
    const char *name;
    tn_location location;
} tn_reference;

typedef struct {
    const tn_expr *expr;
    tn_slot input, output; /* they differ under grouping sets */
} tn_group_key;

typedef TN_LIST(tn_index_list) tn_grouping_sets;

/* Projections that are all different. */
typedef struct {
    tn_projection_list list;
    tn_hash_index index;
} tn_computed;

typedef struct {
    TN_LIST(tn_group_key) keys;
    tn_grouping_sets sets; /* of positions among the keys */
    tn_node *repeat;       /* NULL for one set */
    tn_aggregate_column_list calls;
    tn_hash_index key_index, call_index;
    tn_node_list applies; /* these run first, and then the projections */
    tn_computed projections;
    tn_reference ungrouped; /* the first mention that is wrong if the block aggregates */
} tn_grouping;

typedef struct {
    tn_node_list nodes;
    tn_hash_index column_index; /* of positions within whichever node */
    tn_node_list applies;       /* these run first, and then the projections */
    tn_computed projections;
} tn_windowing;

/* One SELECT, or any other place where names are looked up. */
typedef struct tn_query_block tn_query_block;
struct tn_query_block {
    tn_query_block *outer;
    const PgQuery__SelectStmt *select;
    tn_scope columns;
    tn_clause clause;
    TN_LIST(tn_select_item) items;
    TN_LIST(tn_reference) references;
    tn_slot_list outer_slots; /* of enclosing blocks, read from within this one */
    tn_grouping grouping;
    tn_windowing windowing;
};

typedef struct tn_cte tn_cte;
struct tn_cte {
    const tn_cte *previous;
    const char *name;
    uint32_t id;
    tn_scope columns;
};

typedef struct tn_open_view tn_open_view;
struct tn_open_view {
    const tn_open_view *previous;
    const tn_view *view;
};

typedef struct {
    tn_catalog *catalog;
    tn_plan *plan;
    tn_arena *arena;   /* the plan's */
    tn_arena *scratch; /* for what the plan does not keep */
    GError **error;
    const tn_parsed_query *query;
    tn_location location;      /* the latest that the tree gave, where errors are reported */
    const tn_cte *ctes;        /* in scope, innermost first */
    const tn_open_view *views; /* being expanded, innermost first */
    uint32_t n_ctes;
    size_t size, depth;
} tn_binder;

/* binder.c */

void tn_bind_locate_error(const tn_binder *binder);
#define tn_bind_fail(binder, code, ...)                                                            \
    (g_set_error((binder)->error, TN_ERROR, code, __VA_ARGS__), tn_bind_locate_error(binder), false)
#define tn_bind_fail_null(binder, code, ...) ((void)tn_bind_fail(binder, code, __VA_ARGS__), NULL)
#define tn_bind_refuse(binder, what)                                                               \
    tn_bind_fail(binder, TN_ERROR_UNSUPPORTED, "%s is not supported", what)
#define tn_bind_refuse_null(binder, what) ((void)tn_bind_refuse(binder, what), NULL)

/* Moves to a place, if the tree knows it. */
void tn_bind_at(tn_binder *binder, tn_location location);
const tn_text_piece *tn_bind_piece(const tn_binder *binder, tn_location location);
/* Passes on what vector/expr.h made, or adds the place to its error. */
const tn_expr *tn_bind_checked(const tn_binder *binder, const tn_expr *expr);

/* Views, stars, grouping sets and operands that are read twice all multiply a query's size. It is
 * counted in terms and columns. */
enum { TN_BIND_MAX_SIZE = 1000000, TN_BIND_MAX_COLUMNS = 10000 };
bool tn_bind_grow(tn_binder *binder, size_t size);
/* Refuses more than TN_BIND_MAX_COLUMNS in a list, such as "ORDER BY". */
bool tn_bind_check_width(tn_binder *binder, size_t n_columns, const char *list);
/* The caller lowers binder->depth again. */
bool tn_bind_descend(tn_binder *binder);
/* Parses a query, counts its size and makes it the one that places refer to. */
bool tn_bind_open(tn_binder *binder, tn_sql_source source, size_t start);

tn_slot tn_bind_new_slot(tn_binder *binder, const char *name, tn_type type);
/* A slot for the expression: its own if it is a column of the block, or else a projection's. */
tn_slot tn_bind_slot_of(tn_binder *binder, const tn_query_block *block, const tn_expr *expr,
                        const char *name, tn_computed *projections);
/* Puts the applies on the node, in order, and the projections on them. */
tn_node *tn_bind_extend(tn_binder *binder, tn_node *node, tn_node_list applies,
                        tn_projection_list projections);

/* scope.c */

bool tn_bind_same_name(const char *a, const char *b);
/* Refuses a list or map column. */
tn_slot tn_bind_column_slot(tn_binder *binder, const tn_scope_column *column);
bool tn_bind_is_readable(const tn_scope_column *column);
const tn_expr *tn_bind_own_column(tn_binder *binder, tn_query_block *block,
                                  const tn_scope_column *column);
const tn_expr *tn_bind_name(tn_binder *binder, tn_query_block *block, tn_name_list parts);
bool tn_bind_has_column(const tn_query_block *block, const char *name);
/* Adds the items that "*", "t.*" or "some_struct.*" stands for. */
bool tn_bind_star(tn_binder *binder, tn_query_block *block, tn_name_list qualifier);
/* The parts of a name such as a.b or (a).b, less any final star. Empty for other trees. */
tn_name_list tn_bind_name_parts(tn_binder *binder, const tn_ast *ast, bool *has_star);

/* expr.c, operator.c, literal.c, call.c and subquery.c */

const tn_expr *tn_bind_expr(tn_binder *binder, tn_query_block *block, const tn_ast *ast);
bool tn_bind_exprs(tn_binder *binder, tn_query_block *block, tn_ast *const *asts, size_t n,
                   tn_expr_list *exprs);
const tn_expr *tn_bind_condition(tn_binder *binder, tn_query_block *block, const tn_ast *ast);
/* The fields of a row such as (a, b), or else the one expression. */
bool tn_bind_row(tn_binder *binder, tn_query_block *block, const tn_ast *ast, tn_expr_list *fields);
const tn_expr *tn_bind_operator(tn_binder *binder, tn_query_block *block,
                                const PgQuery__AExpr *ast);
bool tn_bind_find_comparison(const tn_binder *binder, tn_location location, const char *symbol,
                             tn_comparison *comparison);
const tn_expr *tn_bind_compare_rows(tn_binder *binder, tn_comparison comparison, tn_expr_list left,
                                    tn_expr_list right);
const tn_expr *tn_bind_literal(tn_binder *binder, const PgQuery__AConst *ast);
const tn_expr *tn_bind_integer(tn_binder *binder, int64_t integer);
const tn_expr *tn_bind_cast(tn_binder *binder, tn_query_block *block, const PgQuery__TypeCast *ast);
/* A constant that is not negative, as after LIMIT. NULL leaves *count as it is. */
bool tn_bind_count(tn_binder *binder, const tn_ast *ast, const char *clause, int64_t *count);
const tn_expr *tn_bind_call(tn_binder *binder, tn_query_block *block, const PgQuery__FuncCall *ast);
const tn_expr *tn_bind_subquery(tn_binder *binder, tn_query_block *block,
                                const PgQuery__SubLink *ast);

/* A condition, split by whether its conjuncts hold subqueries. Those that do are the predicates of
 * their last APPLY. */
typedef struct {
    tn_expr_list plain;
    tn_node_list applies;
} tn_bound_condition;

bool tn_bind_conjuncts(tn_binder *binder, tn_query_block *block, tn_clause clause,
                       const tn_ast *ast, tn_bound_condition *condition);
tn_node *tn_bind_filter(tn_binder *binder, tn_node *node, tn_bound_condition condition);

/* group.c */

bool tn_bind_group_by(tn_binder *binder, tn_query_block *block);
/* In a clause that runs after aggregation, replaces the keys in an expression by their slots. */
const tn_expr *tn_bind_over_groups(tn_binder *binder, tn_query_block *block, const tn_expr *expr);
const tn_expr *tn_bind_grouping_call(tn_binder *binder, tn_query_block *block,
                                     const PgQuery__GroupingFunc *ast);
const tn_expr *tn_bind_add_aggregate(tn_binder *binder, tn_query_block *block,
                                     tn_aggregate_call call);
/* Called once every clause is bound. */
tn_node *tn_bind_aggregation(tn_binder *binder, tn_query_block *block, tn_node *input);

/* window.c */

const tn_expr *tn_bind_add_window(tn_binder *binder, tn_query_block *block, tn_aggregate_call call,
                                  const PgQuery__WindowDef *over);
/* Appends a key in the direction that the tree gives, unless the slot is a key already. */
bool tn_bind_sort_key(tn_binder *binder, const PgQuery__SortBy *ast, tn_slot slot,
                      tn_sort_key_list *keys);

/* table.c and join.c */

bool tn_bind_table(tn_binder *binder, const PgQuery__RangeVar *ast, tn_relation *relation);
/* Renames the first columns. */
bool tn_bind_rename(tn_binder *binder, tn_name_list names, tn_scope *columns);
tn_name_list tn_bind_names(tn_binder *binder, tn_ast *const *strings, size_t n);
/* Gives the relation the alias, or without one the name. */
bool tn_bind_alias(tn_binder *binder, const PgQuery__Alias *alias, const char *name,
                   tn_relation *relation);
bool tn_bind_from(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                  tn_relation *relation);

/* select.c, set.c and query.c */

/* The select item that an ordinal or a bare name stands for; *item stays NULL if there is none. */
bool tn_bind_find_item(tn_binder *binder, tn_query_block *block, const tn_ast *ast,
                       tn_select_item **item);
const tn_expr *tn_bind_item(tn_binder *binder, tn_query_block *block, const tn_select_item *item);
/* All from WHERE to LIMIT, over the rows of *relation, which becomes the result. */
bool tn_bind_select(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                    tn_relation *relation);
tn_node *tn_bind_one_row(tn_binder *binder);
bool tn_bind_values(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                    tn_relation *relation);
bool tn_bind_set_operation(tn_binder *binder, tn_query_block *outer,
                           const PgQuery__SelectStmt *select, tn_relation *relation);
bool tn_bind_query(tn_binder *binder, tn_query_block *outer, const PgQuery__SelectStmt *select,
                   tn_relation *relation);
