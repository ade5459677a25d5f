#include "base/hash_index.h"

enum { FIRST_CELLS = 8 };

struct tn_hash_cell {
    uint64_t hash;
    size_t number; /* the position plus one; 0 in an empty cell */
};

/* Linear probing from the high bits of a product with 2^64 over the golden ratio. */
static struct tn_hash_cell *cell_at(const tn_hash_index *index, uint64_t hash, size_t n_probes) {
    size_t home = (size_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    return &index->cells[(home + n_probes) & (index->n_cells - 1)];
}

static void insert(tn_hash_index *index, struct tn_hash_cell cell) {
    size_t n_probes = 0;
    while (cell_at(index, cell.hash, n_probes)->number)
        n_probes++;
    *cell_at(index, cell.hash, n_probes) = cell;
}

void tn_hash_index_add(tn_arena *arena, tn_hash_index *index, uint64_t hash, size_t position) {
    if (2 * ++index->n_used > index->n_cells) {
        tn_hash_index old = *index;
        index->n_cells = MAX(2 * old.n_cells, FIRST_CELLS);
        index->cells = TN_NEW_ARRAY(arena, struct tn_hash_cell, index->n_cells);
        for (size_t i = 0; i < old.n_cells; i++) {
            if (old.cells[i].number)
                insert(index, old.cells[i]);
        }
    }
    insert(index, (struct tn_hash_cell){hash, position + 1});
}

bool tn_hash_search_next(tn_hash_search *search) {
    while (search->index->n_cells > 0) {
        const struct tn_hash_cell *cell = cell_at(search->index, search->hash, search->n_probes++);
        if (!cell->number)
            break;
        if (cell->hash == search->hash) {
            search->position = cell->number - 1;
            return true;
        }
    }
    return false;
}
