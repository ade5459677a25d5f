/* engine/operators/operator.h: one plan node's work on one worker.
 *
 * An operator does only the work of its kind. The runtime applies the node's predicate, limit and
 * outputs to what it yields, counts rows and time, and checks for cancellation between batches.
 *
 * The operator's struct, which starts with a tn_operator, is its shared state. No two calls at a
 * time have the same `thread`, so that number indexes thread-local state, which is best made on
 * first use. Input batches have the columns of the child's outputs, and at least one row.
 *
 * A storing operator goes through three stages, and each ends on all threads before the next:
 *
 *     consume, on any threads, for each input batch (perhaps never);
 *     plan_round for round 0, 1, ..., each followed by its tasks, until a round has none;
 *     count_morsels, then produce for each morsel.
 *
 * It may be freed between any two calls. When a sink returns false, so must its caller, with the
 * sink's error: that is also how a limit stops its source. */
#pragma once
#include "engine/operators/memory.h"
#include "model/plan/plan.h"

/* All of it outlives the operator. */
typedef struct {
    const tn_plan *plan;
    const tn_node *node;
    size_t n_threads;
    bool makes_lone_row; /* whether this worker gives the one row of a keyless aggregate */
    tn_account *account; /* closed by the runtime, after free */
    tn_arena *arena;     /* for the constructor only, since it is not thread-safe */
    const atomic_bool *is_cancelled;
    atomic_bool is_unneeded; /* a limit above this streaming operator has all its rows */
} tn_operator_context;

/* For long loops: fails with TN_ERROR_CANCELLED once the operator's rows are not needed. */
bool tn_operator_check(const tn_operator_context *context, GError **error);

typedef struct tn_operator tn_operator;

/* An operator leaves out what it does not do. */
typedef struct {
    /* Streams a batch from that child through to `next`. */
    bool (*push)(tn_operator *self, size_t thread, size_t child, const tn_batch *batch,
                 tn_batch_sink next, GError **error);
    /* Follows the last push of a pipeline. */
    bool (*end_input)(tn_operator *self, size_t thread, tn_batch_sink next, GError **error);

    bool (*consume)(tn_operator *self, size_t thread, const tn_batch *batch, GError **error);
    /* Runs alone, so it may touch every thread's state. *n_tasks starts at 0. */
    bool (*plan_round)(tn_operator *self, size_t round, size_t *n_tasks, GError **error);
    bool (*run_task)(tn_operator *self, size_t round, size_t task, size_t thread, GError **error);

    size_t (*count_morsels)(tn_operator *self);
    /* Emits any number of batches. Morsels run in parallel unless the output is ordered. */
    bool (*produce)(tn_operator *self, size_t morsel, size_t thread, tn_batch_sink next,
                    GError **error);

    void (*free)(tn_operator *self);
} tn_operator_methods;

struct tn_operator {
    const tn_operator_methods *methods;
    /* The columns of the batches that it emits: at least those of tn_operator_needed_slots. */
    tn_slot_list yields;
    /* Morsels are produced one after another, from 0, and their rows reach the sink in order. */
    bool is_ordered;
    bool is_direct; /* for a profile: it finds its keys without hashing them */
};

/* The slots that the node's outputs and predicate name. */
tn_slot_list tn_operator_needed_slots(const tn_operator_context *context);

/* The position of each of the slots among the columns, which must hold them all. */
size_t *tn_slot_positions(tn_arena *arena, tn_slot_list slots, tn_slot_list columns);
/* TN_BATCH_ROWS NULLs. */
tn_vector tn_null_vector(tn_arena *arena, tn_type type);

/* Such as "hash join". */
const char *tn_operator_name(const tn_node *node);

/* The operator for context->node, or NULL if the node has no work but the runtime's. */
tn_operator *tn_operator_new(const tn_operator_context *context);

/* A sort need keep only its first node->limit rows, if the node has no predicate. */
tn_operator *tn_sort_new(const tn_operator_context *context);
tn_operator *tn_window_new(const tn_operator_context *context);
tn_operator *tn_aggregate_new(const tn_operator_context *context);
tn_operator *tn_join_new(const tn_operator_context *context);
tn_operator *tn_project_new(const tn_operator_context *context);
tn_operator *tn_repeat_new(const tn_operator_context *context);
tn_operator *tn_offset_new(const tn_operator_context *context);
/* For a union, and for a CTE scan, through which the runtime pushes the stored rows. */
tn_operator *tn_rename_new(const tn_operator_context *context);
tn_operator *tn_values_new(const tn_operator_context *context);
tn_operator *tn_assert_one_row_new(const tn_operator_context *context);
/* Stores and produces its first child's rows, and streams those of its second. */
tn_operator *tn_cte_store_new(const tn_operator_context *context);
