/* vector/aggregate.h: the signatures of aggregate and window functions. The engine runs them. */
#pragma once
#include "vector/expr.h"

typedef enum {
    TN_AGGREGATE_COUNT, /* of rows, if it has no argument */
    TN_AGGREGATE_SUM,
    TN_AGGREGATE_AVG, /* a double, also of integers and decimals, whose sum is exact */
    TN_AGGREGATE_MIN,
    TN_AGGREGATE_MAX,
    TN_AGGREGATE_ANY_VALUE,
    TN_AGGREGATE_SINGLE_VALUE, /* a scalar subquery's value: a second row is an error */
    TN_AGGREGATE_VAR_SAMP,
    TN_AGGREGATE_VAR_POP,
    TN_AGGREGATE_STDDEV_SAMP,
    TN_AGGREGATE_STDDEV_POP,
    /* The rest need a window. */
    TN_AGGREGATE_ROW_NUMBER,
    TN_AGGREGATE_RANK,
    TN_AGGREGATE_DENSE_RANK,
    TN_AGGREGATE_PERCENT_RANK,
    TN_AGGREGATE_CUME_DIST,
    TN_AGGREGATE_NTILE,
    TN_AGGREGATE_LAG,
    TN_AGGREGATE_LEAD,
    TN_AGGREGATE_FIRST_VALUE,
    TN_AGGREGATE_LAST_VALUE,
    TN_AGGREGATE_NTH_VALUE,
} tn_aggregate_function;

typedef struct {
    tn_aggregate_function function;
    tn_expr_list args;
    bool distinct;
    tn_type type;
} tn_aggregate_call;

bool tn_aggregate_call_equal(const tn_aggregate_call *a, const tn_aggregate_call *b);

bool tn_aggregate_find(const char *name, tn_aggregate_function *function);
const char *tn_aggregate_name(tn_aggregate_function function);
bool tn_aggregate_needs_window(tn_aggregate_function function);

/* Checks the arguments, adds implicit casts and sets the result's type. */
bool tn_aggregate_bind(tn_arena *arena, tn_aggregate_call *call, GError **error);

/* The columns in which a partial aggregate hands its state to the final one. */
enum { TN_AGGREGATE_MAX_STATES = 3 };
typedef struct {
    tn_type types[TN_AGGREGATE_MAX_STATES];
    size_t n;
} tn_aggregate_states;

tn_aggregate_states tn_aggregate_state_types(const tn_aggregate_call *call);
