/* model/schedulers/parts/ring.h: consistent hashing, bit for bit as StarRocks does it.
 * Source: ConsistentHashRing.java and HDFSBackendSelector.java, as of May 2024. */
#pragma once
#include "tarn/scheduler.h"

#define TN_RING_PORT 9060
enum { TN_MAX_RING_POINTS = 10 * 1000, TN_MAX_CANDIDATES = 64 };

typedef struct tn_ring tn_ring;

/* Over every host that has slots. Lookups pass over those that cannot serve, which comes to the
 * same as taking their points off the ring. One that is too large fails the run, and is NULL. */
tn_ring *tn_ring_new(tarn_context *context, uint32_t points_each, uint32_t port);
void tn_ring_free(tn_ring *ring);

/* The first 8 bytes of MurmurHash3 x64-128 of the text followed by `suffix`, little-endian. */
int64_t tn_ring_hash(const char *text, uint64_t suffix);
int64_t tn_ring_point(const char *address, uint32_t port, uint32_t index);

/* Fills `owners` with the first n distinct workers at or after the hash, or with all that the
 * query has, and returns how many. */
uint32_t tn_ring_owners(const tn_ring *ring, tarn_context *context, const tarn_query *query,
                        int64_t hash, tarn_host_id *owners, uint32_t n);
