/* base/bitset.h: sets of the numbers 0 to 63, such as the relations of a join, as one word each.
 * `rest &= rest - 1` takes the first member out of a set. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t tn_bitset_of(size_t member) {
    return UINT64_C(1) << member;
}

/* The set must not be empty. */
static inline uint32_t tn_bitset_first(uint64_t set) {
    return (uint32_t)__builtin_ctzll(set);
}

static inline uint32_t tn_bitset_size(uint64_t set) {
    return (uint32_t)__builtin_popcountll(set);
}

static inline bool tn_bitset_within(uint64_t set, uint64_t other) {
    return !(set & ~other);
}
