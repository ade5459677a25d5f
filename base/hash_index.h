/* base/hash_index.h: finds the items of a growing list by their hashes. It lives in an arena,
 * starts zeroed, and knows the items only by their positions:
 *
 *     for (tn_hash_search at = {&index, .hash = hash}; tn_hash_search_next(&at);)
 *         if (equal(list.items[at.position], wanted))
 *             return at.position;
 *     tn_hash_index_add(arena, &index, hash, list.n);
 */
#pragma once
#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    struct tn_hash_cell *cells;
    size_t n_cells, n_used;
} tn_hash_index;

void tn_hash_index_add(tn_arena *arena, tn_hash_index *index, uint64_t hash, size_t position);

typedef struct {
    const tn_hash_index *index;
    uint64_t hash;
    size_t n_probes, position;
} tn_hash_search;

/* Moves to the next position that was added with this hash, in no set order. */
bool tn_hash_search_next(tn_hash_search *search);
