/* engine/operators/key_bitmap.h: a set of integers that lie close together, as one bit for each. */
#pragma once
#include "engine/operators/memory.h"
#include "model/plan/runtime_filter.h"
#include "vector/simd.h"

typedef struct {
    int64_t min;
    uint64_t span;   /* the largest key less the smallest, plus one */
    uint64_t *words; /* with a spare bit at `span`, which is never set */
} tn_key_bitmap;

static inline bool tn_key_bitmap_is_compact(int64_t min, int64_t max, size_t n_keys) {
    return tn_keys_are_dense((uint64_t)max - (uint64_t)min, n_keys);
}

static inline size_t tn_key_bitmap_words(const tn_key_bitmap *bitmap) {
    return bitmap->span / 64 + 1;
}

/* Free its words with tn_account_free. */
static inline bool tn_key_bitmap_open(tn_key_bitmap *bitmap, int64_t min, int64_t max,
                                      tn_account *account, GError **error) {
    *bitmap = (tn_key_bitmap){.min = min, .span = (uint64_t)max - (uint64_t)min + 1};
    bitmap->words = tn_account_alloc(account, tn_key_bitmap_words(bitmap), sizeof(uint64_t), error);
    return bitmap->words != NULL;
}

/* The key's bit, or the spare one if it lies outside. */
static inline uint64_t tn_key_bitmap_bit(const tn_key_bitmap *bitmap, int64_t key) {
    uint64_t bit = (uint64_t)key - (uint64_t)bitmap->min;
    return MIN(bit, bitmap->span);
}

/* Writes the positions of the keys that are in the set, NULL or not, and returns their number. */
size_t tn_key_bitmap_select(const tn_key_bitmap *bitmap, const tn_vector *keys, size_t n_keys,
                            tn_row *kept);
