#include "engine/operators/memory.h"

#include "base/memory_limit.h"
#include "base/units.h"

#include <stdalign.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20, FIRST_POOL_BYTES = 4 << 10, LARGEST_POOL_BYTES = 2 << 20 };
enum { PREPARED_BYTES = 30 << 20 };
enum { STRINGS_BEFORE_SHARING = 4096, COPY_BITS = 13 };

/* The rest is for scans, stacks, libraries and other programs. */
static const double USABLE_FRACTION = 0.8;

size_t tn_budget_default_limit(void) {
    tn_memory_limits limits = tn_memory_limits_get();
    /* Stacks and malloc reserve many addresses that they never use. */
    return (size_t)((double)MIN(limits.resident_bytes, limits.address_bytes / 2) * USABLE_FRACTION);
}

/* Returns the budget that has no room, or NULL. */
static const tn_budget *take(tn_budget *budget, size_t bytes) {
    if (!budget)
        return NULL;
    size_t used = atomic_fetch_add(&budget->used, bytes) + bytes;
    const tn_budget *full = used > budget->limit ? budget : take(budget->parent, bytes);
    if (full) {
        atomic_fetch_sub(&budget->used, bytes);
        return full;
    }
    size_t peak = atomic_load(&budget->peak);
    while (used > peak && !atomic_compare_exchange_weak(&budget->peak, &peak, used)) {
    }
    return NULL;
}

static bool fail_full(const tn_account *account, size_t bytes, size_t limit, GError **error) {
    size_t needed = atomic_load(&account->used) + bytes;
    return tn_fail(error, TN_ERROR_LIMIT,
                   "out of memory in %s: it needs at least %s, %sand the limit is %s",
                   account->name, tn_units_format((double)needed, TN_UNIT_BYTES).text,
                   needed > limit ? "" : "other operators hold the rest, ",
                   tn_units_format((double)limit, TN_UNIT_BYTES).text);
}

bool tn_account_charge(tn_account *account, size_t bytes, GError **error) {
    const tn_budget *full = take(account->budget, bytes);
    if (full)
        return fail_full(account, bytes, full->limit, error);
    atomic_fetch_add(&account->used, bytes);
    return true;
}

static void give_back(tn_budget *budget, size_t bytes) {
    for (; budget; budget = budget->parent)
        atomic_fetch_sub(&budget->used, bytes);
}

void tn_account_refund(tn_account *account, size_t bytes) {
    atomic_fetch_sub(&account->used, bytes);
    give_back(account->budget, bytes);
}

void tn_account_close(tn_account *account) {
    give_back(account->budget, atomic_exchange(&account->used, 0));
}

typedef struct {
    alignas(max_align_t) size_t bytes; /* with this header */
} block_header;

/* Faults on small pages would cost more than filling a hash table does. */
static void *map_huge_pages(size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), length = (bytes + page - 1) / page * page;
    char *mapped = mmap(NULL, length + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)mapped % HUGE_PAGE_BYTES;
    if (before > 0)
        munmap(mapped, before);
    munmap(mapped + before + length, HUGE_PAGE_BYTES - before);
    madvise(mapped + before, length, MADV_HUGEPAGE);
    return mapped + before;
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { IS_SANITIZED = true }; /* a sanitizer's malloc would not use the place again */
#else
enum { IS_SANITIZED = false };
#endif

/* The advice outlives the block, whose place malloc keeps: see tn_engine_prepare_process. What
 * stays of the block fills the gap before the first huge page. */
void *tn_memory_prepare_thread(void) {
    char *block = IS_SANITIZED ? NULL : g_try_malloc(PREPARED_BYTES);
    if (!block)
        return NULL;
    size_t before = -(uintptr_t)block % HUGE_PAGE_BYTES;
    madvise(block + before, PREPARED_BYTES - before, MADV_HUGEPAGE);
    return g_realloc(block, before);
}

void *tn_account_alloc(tn_account *account, size_t count, size_t size, GError **error) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        bytes = PTRDIFF_MAX / 2;
    bytes += sizeof(block_header);
    if (!tn_account_charge(account, bytes, error))
        return NULL;
    block_header *header = bytes >= HUGE_PAGE_BYTES ? map_huge_pages(bytes) : calloc(1, bytes);
    if (!header) {
        tn_account_refund(account, bytes);
        return tn_fail_null(error, TN_ERROR_LIMIT, "out of memory in %s: the system refused %s",
                            account->name, tn_units_format((double)bytes, TN_UNIT_BYTES).text);
    }
    header->bytes = bytes;
    return header + 1;
}

void tn_account_free(tn_account *account, void *block) {
    if (!block)
        return;
    block_header *header = (block_header *)block - 1;
    tn_account_refund(account, header->bytes);
    if (header->bytes >= HUGE_PAGE_BYTES)
        munmap(header, header->bytes);
    else
        free(header);
}

struct tn_pool_block {
    tn_pool_block *previous;
    alignas(max_align_t) char bytes[];
};

static bool grow(tn_pool *pool, size_t needed, GError **error) {
    const size_t overhead = sizeof(block_header) + sizeof(tn_pool_block);
    size_t bytes = CLAMP(2 * pool->total_bytes, FIRST_POOL_BYTES, LARGEST_POOL_BYTES);
    bytes = MAX(bytes, needed + overhead);
    tn_pool_block *block = tn_account_alloc(pool->account, 1, bytes - sizeof(block_header), error);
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
