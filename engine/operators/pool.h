/* engine/operators/pool.h: charged memory that is freed all at once. */
#pragma once
#include "engine/operators/memory.h"

/* Not thread-safe. Starts as {.account = ...}. */
typedef struct tn_pool_block tn_pool_block;
typedef struct {
    tn_account *account;
    tn_pool_block *blocks;
    char *next;
    size_t room, total_bytes;
    size_t n_strings;
    struct tn_pool_copy *copies; /* recent strings, by the address that they came from */
} tn_pool;

/* Zeroed and aligned for any type. */
void *tn_pool_alloc(tn_pool *pool, size_t bytes, GError **error);
/* Moves the bytes of a long string into the pool. */
bool tn_pool_keep_string(tn_pool *pool, tn_string *string, GError **error);
/* The same, with bytes that no other string shares. */
bool tn_pool_copy_string(tn_pool *pool, tn_string *string, GError **error);
/* A copy of the batch and its strings' bytes. */
const tn_batch *tn_pool_keep_batch(tn_pool *pool, const tn_batch *batch, GError **error);
/* Frees everything. The pool may be used again. */
void tn_pool_clear(tn_pool *pool);
