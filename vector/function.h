/* vector/function.h: scalar functions and operators. To add one, add an entry to the table at the
 * end of a file in vector/functions/. Entries with a name in common are overloads. */
#pragma once
#include "vector/call.h"
#include "vector/expr.h"

enum { TN_FUNCTION_MAX_NAMES = 5, TN_FUNCTION_MAX_PARAMS = 6 };

/* Kinds by their short names, for the tables. */
#define TN_BOOLEAN TN_TYPE_BOOLEAN
#define TN_INTEGER TN_TYPE_INTEGER
#define TN_BIGINT TN_TYPE_BIGINT
#define TN_DOUBLE TN_TYPE_DOUBLE
#define TN_DECIMAL TN_TYPE_DECIMAL /* of any precision and scale */
#define TN_DATE TN_TYPE_DATE
#define TN_TIME TN_TYPE_TIME
#define TN_TIMESTAMP TN_TYPE_TIMESTAMP
#define TN_INTERVAL TN_TYPE_INTERVAL
#define TN_STRING TN_TYPE_STRING
#define TN_BINARY TN_TYPE_BINARY
#define TN_ANY TN_TYPE_UNREADABLE /* as a result, the type of the first argument */

/* A call being bound. Its arguments have the kinds of the parameters, and may be replaced. */
typedef struct {
    tn_arena *arena;
    const tn_function *function;
    tn_expr_list args;
} tn_binding;

struct tn_function {
    const char *names[TN_FUNCTION_MAX_NAMES]; /* the first is the one printed */
    tn_type_kind params[TN_FUNCTION_MAX_PARAMS];
    tn_type_kind result;
    uint8_t n_optional; /* how many of the last parameters may be left out */
    bool is_variadic;   /* the last parameter repeats */
    bool accepts_nulls; /* otherwise a NULL argument gives NULL, and the row is not run */

    /* Optional: checks and converts the arguments. */
    bool (*bind)(tn_binding *binding, GError **error);
    /* For a decimal result. False if there is no such type. */
    bool (*result_type)(tn_expr_list args, tn_type *type);

    /* A function has `rewrite`, or `expand`, or either or both kernels. */
    const tn_expr *(*rewrite)(const tn_binding *binding, GError **error); /* another spelling */
    const tn_expr *(*expand)(tn_arena *arena, tn_expr_list args); /* what the evaluator runs */
    tn_batch_kernel *batch;                                       /* tried first */
    tn_row_kernel *row;

    union { /* for functions that share a kernel or a rewrite */
        int64_t variant;
        const char *target;
        double (*real)(double);
    };
};

typedef struct {
    const tn_function *items;
    size_t n;
} tn_function_family;

#define TN_FUNCTION_FAMILY(name, table)                                                            \
    const tn_function_family tn_functions_##name = {table, G_N_ELEMENTS(table)}

/* Every overload has a number, from 0. NULL past the last. */
const tn_function *tn_function_at(size_t number);
size_t tn_function_number(const tn_function *function);

/* The type of a call, if the arguments are such as binding leaves. */
bool tn_function_result(const tn_function *function, tn_expr_list args, tn_type *type);

/* The `variant` of the entry that is being run. */
static inline int64_t tn_call_variant(const tn_call *call) {
    return call->expr->function->variant;
}
