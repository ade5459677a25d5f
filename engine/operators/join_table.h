/* engine/operators/join_table.h: a join's build rows, and an index of them by key.
 *
 * Threads first store rows, each on its own. Once their number is known they link them, without
 * locks, into chains. Dense integer keys find their chain by their rank in a bitmap; others by a
 * directory whose entries carry a tiny Bloom filter. Without keys, all rows form one chain.
 * Sources: Barber et al., "Memory-Efficient Hash Joins", VLDB 2014; Leis et al., "Morsel-Driven
 * Parallelism", SIGMOD 2014. */
#pragma once
#include "engine/operators/key_bitmap.h"
#include "engine/operators/operator.h"
#include "engine/operators/rows.h"

#define TN_NOT_A_KEY SIZE_MAX

typedef struct {
    size_t input; /* a column of the build's batches */
    tn_type type;
    size_t same_as_key; /* or TN_NOT_A_KEY */
} tn_join_column;
typedef TN_LIST(tn_join_column) tn_join_column_list;

typedef struct tn_join_part tn_join_part;

typedef struct {
    const tn_operator_context *context;
    /* A row is its keys, the address of the next row in its chain, and then the columns. */
    tn_key_layout keys;
    tn_join_column_list columns;
    tn_row_field *fields; /* of the columns */
    size_t next_offset, matched_offset, row_bytes;
    bool needs_rows; /* false if probes only ask whether a key is there */

    tn_join_part *parts; /* by thread */
    GArray *blocks;      /* of tn_row_block, once all rows are in */
    size_t n_rows, n_keyed_rows;

    tn_key_bitmap bitmap; /* no words unless the keys are dense */
    uint32_t *ranks;      /* keys before each word of the bitmap */
    bool is_unique;       /* known only of dense keys */
    _Atomic uint64_t *heads;
    size_t mask;
} tn_join_table;

/* Lives in the context's arena. */
tn_join_table *tn_join_table_new(const tn_operator_context *context, tn_join_key_list keys,
                                 tn_join_column_list columns, bool needs_rows);
void tn_join_table_clear(tn_join_table *table);

/* A row with a NULL key that matches nothing is stored, but in no chain. */
bool tn_join_table_add(tn_join_table *table, size_t thread, const tn_vector *keys,
                       const tn_batch *batch, GError **error);
/* As an operator's rounds. */
bool tn_join_table_plan_round(tn_join_table *table, size_t round, size_t *n_tasks, GError **error);
void tn_join_table_run_task(tn_join_table *table, size_t round, size_t task);

/* Threads share out the stored rows in this many runs of blocks. */
size_t tn_join_table_count_shares(const tn_join_table *table);
const tn_row_block *tn_join_table_share(const tn_join_table *table, size_t share, size_t *n_blocks);

static inline char **tn_join_row_next(const tn_join_table *table, char *row) {
    return (char **)(row + table->next_offset);
}

static inline bool tn_join_row_has_key(const tn_join_table *table, char *row) {
    return *tn_join_row_next(table, row) != row;
}

/* Only in the table of a join that drains its build. */
static inline atomic_bool *tn_join_row_matched(const tn_join_table *table, char *row) {
    return (atomic_bool *)(row + table->matched_offset);
}

static inline uint64_t tn_join_tag(uint64_t hash) {
    return UINT64_C(1) << (TN_ADDRESS_BITS + (hash >> 60)) |
           UINT64_C(1) << (TN_ADDRESS_BITS + (hash >> 56 & 15));
}

static inline size_t tn_join_table_rank(const tn_join_table *table, int64_t key) {
    uint64_t bit = (uint64_t)key - (uint64_t)table->bitmap.min;
    uint64_t before = table->bitmap.words[bit / 64] & ((UINT64_C(1) << bit % 64) - 1);
    return table->ranks[bit / 64] + (size_t)__builtin_popcountll(before);
}

/* Probe rows, each with a build row. */
typedef struct {
    size_t n;
    tn_row probe[TN_BATCH_ROWS];
    char *build[TN_BATCH_ROWS];
} tn_join_pairs;

/* A batch's way along the chains. */
typedef struct {
    tn_join_pairs at; /* the probe rows whose chains go on, and the next row of each */
    char *packed;     /* room for a batch of the table's keys */
    uint64_t hashes[TN_BATCH_ROWS + TN_PREFETCH_DISTANCE];
} tn_join_walk;

/* Starts at the chain of each row, in order, unless `skipped` is not NULL and marks it. */
void tn_join_walk_start(tn_join_walk *walk, const tn_join_table *table, const tn_vector *keys,
                        size_t n_rows, const uint8_t *skipped);
/* Moves one row along every chain, and appends the pairs whose keys are equal. There must be room
 * for walk->at.n more. */
void tn_join_walk_step(tn_join_walk *walk, const tn_join_table *table, tn_join_pairs *pairs);
