/* vector/expr.h: typed scalar expressions. They are immutable, live in an arena and may be shared.
 * Subqueries, aggregates and windows are plan operators, whose results are columns here. */
#pragma once
#include "base/list.h"
#include "vector/value.h"

/* A column's number within its query, from 1. EXPLAIN calls it a slot. */
typedef uint32_t tn_slot;
typedef TN_LIST(tn_slot) tn_slot_list;

/* The slot's position in the list, or -1. */
ptrdiff_t tn_slot_find(tn_slot_list slots, tn_slot slot);
bool tn_slots_contain(tn_slot_list slots, tn_slot slot);
/* Appends the slot if the list lacks it. */
void tn_slots_add(tn_arena *arena, tn_slot_list *slots, tn_slot slot);

typedef struct tn_expr tn_expr;
typedef TN_LIST(const tn_expr *) tn_expr_list;

/* A list written in place, which lasts until the end of the enclosing block. */
#define TN_EXPRS(...)                                                                              \
    ((tn_expr_list){.items = (const tn_expr *[]){__VA_ARGS__},                                     \
                    .n = sizeof((const tn_expr *[]){__VA_ARGS__}) / sizeof(const tn_expr *)})
/* The same in the arena. Each expression is evaluated once. */
#define TN_EXPR_LIST(arena, ...)                                                                   \
    ((tn_expr_list){.items = tn_arena_copy(arena, (const tn_expr *[]){__VA_ARGS__},                \
                                           sizeof((const tn_expr *[]){__VA_ARGS__})),              \
                    .n = sizeof((const tn_expr *[]){__VA_ARGS__}) / sizeof(const tn_expr *)})

/* One overload of a scalar function or operator: see vector/function.h. */
typedef struct tn_function tn_function;

typedef enum {
    TN_EXPR_COLUMN,
    TN_EXPR_CONSTANT,
    TN_EXPR_CAST,
    TN_EXPR_COMPARE, /* two arguments of one type */
    TN_EXPR_AND,     /* two or more arguments, as for OR */
    TN_EXPR_OR,
    TN_EXPR_NOT, /* also spells IS NOT NULL, NOT IN and NOT LIKE */
    TN_EXPR_IS_NULL,
    TN_EXPR_IN,   /* the operand, then the items, all of one type */
    TN_EXPR_CASE, /* condition, result, ..., and always an ELSE result */
    TN_EXPR_CALL, /* arithmetic, LIKE and named functions */
} tn_expr_kind;

typedef enum {
    TN_COMPARE_EQ,
    TN_COMPARE_NE,
    TN_COMPARE_LT,
    TN_COMPARE_LE,
    TN_COMPARE_GT,
    TN_COMPARE_GE,
    TN_COMPARE_NOT_DISTINCT, /* <=>, under which NULL equals NULL */
} tn_comparison;

/* The comparison that holds with the operands exchanged. */
tn_comparison tn_comparison_mirror(tn_comparison comparison);

/* Where a conjunct came from. Only estimators look, as an implied one changes no result. */
typedef enum {
    TN_CONJUNCT_WRITTEN,
    TN_CONJUNCT_IMPLIED_BY_OR,
    TN_CONJUNCT_IMPLIED_BY_JOIN, /* a key's IS NOT NULL, or a filter copied across an equality */
} tn_conjunct_origin;

struct tn_expr {
    tn_expr_kind kind;
    tn_type type;
    tn_conjunct_origin origin;
    union {
        tn_slot slot;
        tn_value value;
        tn_comparison comparison;
        const tn_function *function;
    };
    tn_expr_list args;
    /* The name that a call was written with, such as "ifnull", or NULL. Only estimators look. */
    const char *spelling;
};

const tn_expr *tn_expr_column(tn_arena *arena, tn_slot slot, tn_type type);
/* Copies the value's bytes. */
const tn_expr *tn_expr_constant(tn_arena *arena, tn_value value);
/* These take booleans. AND and OR flatten, and accept any number of arguments. */
const tn_expr *tn_expr_and(tn_arena *arena, tn_expr_list args);
const tn_expr *tn_expr_or(tn_arena *arena, tn_expr_list args);
const tn_expr *tn_expr_not(tn_arena *arena, const tn_expr *operand);
const tn_expr *tn_expr_is_null(tn_arena *arena, const tn_expr *operand);

/* These check types and add implicit casts. They convert a constant to the other operand's type
 * where that is exact, so that columns stay bare. An error says what was wrong, not where. */
const tn_expr *tn_expr_cast(tn_arena *arena, const tn_expr *operand, tn_type to, GError **error);
const tn_expr *tn_expr_compare(tn_arena *arena, tn_comparison comparison, const tn_expr *left,
                               const tn_expr *right, GError **error);
const tn_expr *tn_expr_in(tn_arena *arena, tn_expr_list args, GError **error);
const tn_expr *tn_expr_case(tn_arena *arena, tn_expr_list args, GError **error);
/* `name` is lower case, or an operator such as "+", "||" or "like". */
const tn_expr *tn_expr_call(tn_arena *arena, const char *name, tn_expr_list args, GError **error);

/* The same operation on other arguments of the same types. */
const tn_expr *tn_expr_with_args(tn_arena *arena, const tn_expr *expr, tn_expr_list args);
/* Replaces each of the slots by the expression in the same position. */
const tn_expr *tn_expr_substitute(tn_arena *arena, const tn_expr *expr, tn_slot_list slots,
                                  tn_expr_list replacements);
/* Evaluates constant parts. One that would fail is left to fail if and when it is run. */
const tn_expr *tn_expr_fold(tn_arena *arena, const tn_expr *expr);

bool tn_expr_equal(const tn_expr *a, const tn_expr *b);
/* The one call name that stands for all its aliases, such as "+" or "substring". */
const char *tn_expr_call_name(const tn_expr *call);
/* Whether a NULL in any argument makes the call NULL. */
bool tn_expr_call_is_strict(const tn_expr *call);
/* Appends the operands of a top-level AND, or the expression itself; nothing for TRUE. */
void tn_expr_add_conjuncts(tn_arena *arena, const tn_expr *expr, tn_expr_list *conjuncts);
/* Appends the slots that the expression reads and the list lacks. */
void tn_expr_add_slots(tn_arena *arena, const tn_expr *expr, tn_slot_list *slots);

/* True of a constant too. */
bool tn_expr_reads_only(const tn_expr *expr, tn_slot_list slots);
bool tn_expr_reads_any(const tn_expr *expr, tn_slot_list slots);
/* Whether it is IS NOT NULL. */
bool tn_expr_is_not_null_test(const tn_expr *expr);

typedef struct {
    void (*append_name)(const void *context, tn_slot slot, GString *out);
    const void *context;
} tn_slot_namer;

/* Writes SQL that means the same when parsed again, given that the names do. */
void tn_expr_format(const tn_expr *expr, tn_slot_namer namer, GString *out);
