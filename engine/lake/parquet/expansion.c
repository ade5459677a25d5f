#include "engine/lake/parquet/expansion.h"

/* DuckDB writes pages of 100 MB, and blank images or padding shrink thousands of times. */
enum { FREE_MIB = 512, MAX_RATIO = 4000 };

bool tn_expansion_reserve(tn_expansion *expansion, tn_buffer *buffer, size_t bytes,
                          GError **error) {
    uint64_t reserved = expansion->reserved_bytes + (bytes - MIN(bytes, buffer->capacity));
    if (reserved > ((uint64_t)FREE_MIB << 20) + MAX_RATIO * expansion->fetched_bytes)
        return tn_fail(error, TN_ERROR_LIMIT,
                       "pages expand to more than %d MiB plus %d times their stored size", FREE_MIB,
                       MAX_RATIO);
    expansion->reserved_bytes = reserved;
    return tn_buffer_reserve(buffer, bytes, error);
}
