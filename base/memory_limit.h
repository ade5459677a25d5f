/* base/memory_limit.h: how much memory this process may have. */
#pragma once
#include "base/error.h"

typedef struct {
    size_t resident_bytes; /* the machine's memory, or its cgroup's limit if that is less */
    size_t address_bytes;  /* `ulimit -v`, or SIZE_MAX */
} tn_memory_limits;

tn_memory_limits tn_memory_limits_get(void);

/* Refuses work that cannot fit, before it begins. `bytes` should err on the low side. `what` is
 * the subject of the message, such as "the run". */
bool tn_memory_check(double bytes, const char *what, GError **error);
