#include "engine/operators/pool.h"

enum { FIRST_POOL_BYTES = 4 << 10, LARGEST_POOL_BYTES = 2 << 20 };
enum { STRINGS_BEFORE_SHARING = 4096, COPY_BITS = 13 };

struct tn_pool_block {
    tn_pool_block *previous;
    alignas(max_align_t) char bytes[];
};

static bool grow(tn_pool *pool, size_t needed, GError **error) {
    const size_t overhead = TN_BLOCK_HEADER_BYTES + sizeof(tn_pool_block);
    size_t bytes = CLAMP(2 * pool->total_bytes, FIRST_POOL_BYTES, LARGEST_POOL_BYTES);
    bytes = MAX(bytes, needed + overhead);
    tn_pool_block *block = tn_account_alloc(pool->account, 1, bytes - TN_BLOCK_HEADER_BYTES, error);
    if (!block)
        return false;
    block->previous = pool->blocks;
    pool->blocks = block;
    pool->next = block->bytes;
    pool->room = bytes - overhead;
    pool->total_bytes += bytes;
    return true;
}

static void *take_aligned(tn_pool *pool, size_t bytes, size_t alignment, GError **error) {
    size_t padding = -(uintptr_t)pool->next & (alignment - 1);
    if (!pool->next || padding + bytes > pool->room) {
        if (!grow(pool, bytes, error))
            return NULL;
        padding = 0;
    }
    char *start = pool->next + padding;
    pool->next = start + bytes;
    pool->room -= padding + bytes;
    return start;
}

void *tn_pool_alloc(tn_pool *pool, size_t bytes, GError **error) {
    return take_aligned(pool, bytes, alignof(max_align_t), error);
}

bool tn_pool_copy_string(tn_pool *pool, tn_string *string, GError **error) {
    if (string->length <= TN_STRING_INLINE_BYTES)
        return true;
    char *copy = take_aligned(pool, string->length, 1, error);
    if (!copy)
        return false;
    string->pointer = memcpy(copy, string->pointer, string->length);
    return true;
}

struct tn_pool_copy {
    const char *source, *copy;
    uint32_t length;
};

/* Text from a dictionary or a join's table comes from the same address again and again. Its bytes
 * are still compared, since the source may have been written over. */
bool tn_pool_keep_string(tn_pool *pool, tn_string *string, GError **error) {
    if (string->length <= TN_STRING_INLINE_BYTES)
        return true;
    if (pool->n_strings++ < STRINGS_BEFORE_SHARING)
        return tn_pool_copy_string(pool, string, error);
    if (!pool->copies &&
        !(pool->copies = tn_pool_alloc(pool, sizeof *pool->copies << COPY_BITS, error)))
        return false;
    const char *source = string->pointer;
    struct tn_pool_copy *known =
        &pool->copies[(uintptr_t)source * UINT64_C(0x9e3779b97f4a7c15) >> (64 - COPY_BITS)];
    if (known->source == source && known->length == string->length &&
        tn_string_bytes_equal(known->copy, source, string->length)) {
        string->pointer = known->copy;
        return true;
    }
    if (!tn_pool_copy_string(pool, string, error))
        return false;
    *known = (struct tn_pool_copy){source, string->pointer, string->length};
    return true;
}

static void *keep_bytes(tn_pool *pool, const void *data, size_t bytes, GError **error) {
    void *copy = tn_pool_alloc(pool, bytes, error);
    return copy ? memcpy(copy, data, bytes) : NULL;
}

static bool keep_vector(tn_pool *pool, tn_vector *vector, size_t n_rows, GError **error) {
    tn_storage storage = tn_type_storage(vector->type);
    vector->data = keep_bytes(pool, vector->data, n_rows * tn_storage_bytes(storage), error);
    if (!vector->data)
        return false;
    if (vector->nulls && !(vector->nulls = keep_bytes(pool, vector->nulls, n_rows, error)))
        return false;
    for (size_t i = 0; storage == TN_STORAGE_STRING && i < n_rows; i++) {
        if (vector->strings[i].length > TN_STRING_INLINE_BYTES &&
            !tn_pool_keep_string(pool, &vector->strings[i], error))
            return false;
    }
    return true;
}

const tn_batch *tn_pool_keep_batch(tn_pool *pool, const tn_batch *batch, GError **error) {
    tn_batch *copy = keep_bytes(pool, batch, sizeof *batch, error);
    tn_vector *columns =
        copy ? tn_pool_alloc(pool, batch->n_columns * sizeof *columns, error) : NULL;
    if (!columns)
        return NULL;
    for (size_t i = 0; i < batch->n_columns; i++) {
        columns[i] = batch->columns[i];
        if (!keep_vector(pool, &columns[i], batch->n_rows, error))
            return NULL;
    }
    copy->columns = columns;
    return copy;
}

void tn_pool_clear(tn_pool *pool) {
    for (tn_pool_block *block = pool->blocks, *previous; block; block = previous) {
        previous = block->previous;
        tn_account_free(pool->account, block);
    }
    *pool = (tn_pool){.account = pool->account};
}
