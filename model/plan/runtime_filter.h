/* model/plan/runtime_filter.h: where a join's runtime filters are built, and how large they are.
 * The engine builds them by these rules, and the simulator sends them. */
#pragma once
#include "model/plan/plan.h"

/* Past this a filter costs more than it saves, and keeps only bounds. */
enum { TN_RUNTIME_FILTER_MAX_KEYS = 4 << 20 };

/* The filter on a scan within `below` that is built from one of the join's keys, or NULL. */
const tn_runtime_filter *tn_node_find_runtime_filter(const tn_node *below, const tn_node *join,
                                                     size_t key);

/* Whether every worker's build holds all of the join's keys, so that none need be sent. */
bool tn_runtime_filter_is_local(const tn_plan *plan, const tn_runtime_filter *filter,
                                uint32_t n_workers);

/* Whether a bitmap of integer keys either fits the CPU's cache or takes little more room than a
 * hash table. `distance` is the largest key less the smallest. A join's table has the same rule. */
bool tn_keys_are_dense(uint64_t distance, size_t n_keys);

/* The 64-bit words of the Bloom filter that other keys get: a power of two. */
size_t tn_runtime_filter_bloom_words(size_t n_keys);
