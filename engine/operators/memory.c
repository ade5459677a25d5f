#include "engine/operators/memory.h"

#include "base/memory_limit.h"
#include "base/units.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20, PREPARED_BYTES = 30 << 20 };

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
    alignas(TN_BLOCK_HEADER_BYTES) size_t bytes; /* with this header */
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
