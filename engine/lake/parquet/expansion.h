/* engine/lake/parquet/expansion.h: a bound on the memory that one reader's pages expand into.
 * Without it a few kilobytes of pages could fill a gigabyte for each column. */
#pragma once
#include "engine/lake/bytes.h"

/* A zeroed one is ready. */
typedef struct {
    uint64_t fetched_bytes; /* the reader adds to it */
    uint64_t reserved_bytes;
} tn_expansion;

/* As tn_buffer_reserve, for a buffer that lasts as long as the reader. */
bool tn_expansion_reserve(tn_expansion *expansion, tn_buffer *buffer, size_t bytes, GError **error);
