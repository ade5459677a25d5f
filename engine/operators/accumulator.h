/* engine/operators/accumulator.h: the states of aggregate functions, inside the rows of groups.
 * A zeroed state has seen no rows. One state may serve several calls, such as SUM and AVG. */
#pragma once
#include "engine/operators/pool.h"
#include "vector/aggregate.h"

typedef enum {
    TN_STATE_COUNT,
    TN_STATE_EXACT_SUM,
    TN_STATE_REAL_SUM,
    TN_STATE_MOMENTS,
    TN_STATE_MIN,
    TN_STATE_MAX,
    TN_STATE_ANY,
    TN_STATE_SINGLE,
} tn_state_kind;

typedef struct {
    tn_state_kind kind;
    tn_type type;  /* of the call's argument */
    size_t offset; /* in a group's row */
} tn_accumulator;

tn_accumulator tn_accumulator_for(const tn_aggregate_call *call, size_t offset);
/* A multiple of 8. */
size_t tn_accumulator_bytes(const tn_accumulator *accumulator);

/* The group of each row. */
typedef struct {
    char *const *rows;
    size_t n;
    bool are_one;  /* all are the same */
    tn_pool *pool; /* for strings that states keep */
} tn_groups;

/* Adds values. `argument` is NULL for COUNT(*). */
bool tn_accumulator_add(const tn_accumulator *accumulator, const tn_vector *argument,
                        tn_groups groups, GError **error);
/* Adds what a partial phase of the call wrote. */
bool tn_accumulator_add_partial(const tn_accumulator *accumulator, const tn_aggregate_call *call,
                                const tn_vector *states, tn_groups groups, GError **error);
/* Adds the states in other rows. */
bool tn_accumulator_combine(const tn_accumulator *accumulator, char *const *others,
                            tn_groups groups, GError **error);

/* These fill vectors that tn_vector_new made: one, or one for each of the call's state types. */
bool tn_accumulator_write(const tn_accumulator *accumulator, const tn_aggregate_call *call,
                          tn_groups groups, tn_vector *result, GError **error);
bool tn_accumulator_write_partial(const tn_accumulator *accumulator, const tn_aggregate_call *call,
                                  tn_groups groups, tn_vector *states, GError **error);
