/* engine/operators/rows.h: values laid out row by row, so that a hash table's hit costs one cache
 * miss. Keys are packed into whole words, which hash and compare with no regard to their types. */
#pragma once
#include "engine/operators/pool.h"
#include "vector/simd.h"

typedef struct {
    tn_type type;
    size_t offset, null_offset; /* bytes from the start of the row */
    uint8_t null_bit;           /* 0 if NULLs are not recorded */
} tn_row_field;

/* Places the fields, whose types are set, from `offset` on. Those whose null_bit is not 0 get a bit
 * of their own. Strings come last, from *strings_offset. Returns the end, a multiple of 8. */
size_t tn_fields_place(tn_row_field *fields, size_t n_fields, size_t offset,
                       size_t *strings_offset);

/* Rows that lie one after another. */
typedef struct {
    char *first;
    size_t n, stride;
} tn_row_block;

static inline char *tn_row_at(tn_row_block block, size_t row) {
    return block.first + row * block.stride;
}

/* The rows must start zeroed, and a NULL leaves its value so. Strings still borrow their bytes. */
void tn_field_write(const tn_row_field *field, const tn_vector *vector, tn_row_block rows);
bool tn_field_keep_strings(const tn_row_field *field, tn_row_block rows, tn_pool *pool,
                           GError **error);
/* The result views `space`, which tn_vector_new made. */
tn_vector tn_field_read(const tn_row_field *field, char *const *rows, size_t n_rows,
                        const tn_vector *space);

/* Keys lie at the start of a row. */
typedef struct {
    tn_row_field *fields;
    size_t n_fields;
    size_t n_words, n_plain_words; /* the rest are strings */
} tn_key_layout;

/* Borrows the fields, and places them. */
tn_key_layout tn_key_layout_of(tn_row_field *fields, size_t n_fields);

/* As tn_field_write for each key, with one zero and one NaN among doubles. */
void tn_keys_write(const tn_key_layout *layout, const tn_vector *keys, tn_row_block rows);
void tn_keys_hash(const tn_key_layout *layout, tn_row_block rows, uint64_t *hashes);
bool tn_keys_equal_by_text(const tn_key_layout *layout, const char *a, const char *b);

static inline uint64_t tn_key_word(const char *row, size_t word) {
    uint64_t bits;
    memcpy(&bits, row + word * sizeof bits, sizeof bits);
    return bits;
}

/* n_words is the layout's, passed apart so that it can be a constant. */
TN_ALWAYS_INLINE bool tn_keys_equal(const tn_key_layout *layout, size_t n_words, const char *a,
                                    const char *b) {
    uint64_t difference = 0;
    for (size_t i = 0; i < n_words; i++)
        difference |= tn_key_word(a, i) ^ tn_key_word(b, i);
    if (n_words < 2 || layout->n_plain_words == n_words)
        return difference == 0;
    return difference == 0 || tn_keys_equal_by_text(layout, a, b);
}

/* Runs `statement` with N_WORDS as a constant, if the keys are short. */
#define TN_WITH_KEY_WORDS(layout, statement)                                                       \
    switch ((layout)->n_words) {                                                                   \
        TN_KEY_WORDS_CASE(case 1, 1, statement)                                                    \
        TN_KEY_WORDS_CASE(case 2, 2, statement)                                                    \
        TN_KEY_WORDS_CASE(case 3, 3, statement)                                                    \
        TN_KEY_WORDS_CASE(case 5, 5, statement)                                                    \
        TN_KEY_WORDS_CASE(default, (layout)->n_words, statement)                                   \
    }
// NOLINTBEGIN(bugprone-macro-parentheses): a label and a statement cannot have them
#define TN_KEY_WORDS_CASE(label, n, statement)                                                     \
    label : {                                                                                      \
        const size_t N_WORDS = n;                                                                  \
        statement;                                                                                 \
        break;                                                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* An entry of a hash directory: a row's address, with 16 bits of its own above it. */
enum { TN_ADDRESS_BITS = 48, TN_PREFETCH_DISTANCE = 16 };
#define TN_ADDRESS_MASK ((UINT64_C(1) << TN_ADDRESS_BITS) - 1)

static inline char *tn_entry_row(uint64_t entry) {
    return (char *)(uintptr_t)(entry & TN_ADDRESS_MASK); // NOLINT(performance-no-int-to-ptr)
}

static inline size_t tn_power_of_two_above(size_t n) {
    return (size_t)1 << g_bit_storage(n);
}
