/* engine/operators/memory.h: memory that grows with the data, counted against a limit.
 * Fixed scratch space, such as a batch for each thread, is not counted. */
#pragma once
#include "vector/batch.h"

#include <stdalign.h>
#include <stdatomic.h>

/* Thread-safe. A charge counts against the parent too. */
typedef struct tn_budget tn_budget;
struct tn_budget {
    size_t limit;
    tn_budget *parent; /* may be NULL */
    atomic_size_t used, peak;
};

/* Most of what the machine, the cgroup and the address-space limit allow. */
size_t tn_budget_default_limit(void);

/* Backs what malloc next gives this thread with huge pages. A short query would otherwise spend a
 * quarter of its time on faults in its buffers. Free the result when the thread ends. */
void *tn_memory_prepare_thread(void);

/* One operator's share of a budget. Thread-safe. */
typedef struct {
    tn_budget *budget;
    const char *name; /* for the error, such as "hash join 7" */
    atomic_size_t used;
} tn_account;

/* For memory that the caller gets elsewhere. Past the limit, fails with TN_ERROR_LIMIT. */
bool tn_account_charge(tn_account *account, size_t bytes, GError **error);
void tn_account_refund(tn_account *account, size_t bytes);
/* Refunds whatever is still charged. */
void tn_account_close(tn_account *account);

/* What each block is charged on top of its size. */
enum { TN_BLOCK_HEADER_BYTES = alignof(max_align_t) };

/* Charged, zeroed and aligned for any type. Large blocks use huge pages. */
void *tn_account_alloc(tn_account *account, size_t count, size_t size, GError **error);
/* Accepts NULL. */
void tn_account_free(tn_account *account, void *block);
