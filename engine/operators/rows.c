#include "engine/operators/rows.h"

#include "vector/decimal.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { WORD_BYTES = sizeof(uint64_t), STRING_WORDS = sizeof(tn_string) / WORD_BYTES };

static bool is_string(const tn_row_field *field) {
    return tn_type_storage(field->type) == TN_STORAGE_STRING;
}

static size_t width_of(const tn_row_field *field) {
    return tn_type_bytes(field->type);
}

size_t tn_fields_place(tn_row_field *fields, size_t n_fields, size_t offset,
                       size_t *strings_offset) {
    for (size_t width = sizeof(tn_int128); width > 0; width /= 2) {
        for (size_t i = 0; i < n_fields; i++) {
            if (width_of(&fields[i]) == width && !is_string(&fields[i])) {
                fields[i].offset = offset;
                offset += width;
            }
        }
    }
    size_t bit = offset * CHAR_BIT;
    for (size_t i = 0; i < n_fields; i++) {
        if (fields[i].null_bit) {
            fields[i].null_offset = bit / CHAR_BIT;
            fields[i].null_bit = (uint8_t)(1 << bit++ % CHAR_BIT);
        }
    }
    offset = *strings_offset = (bit + 63) / 64 * WORD_BYTES;
    for (size_t i = 0; i < n_fields; i++) {
        if (is_string(&fields[i])) {
            fields[i].offset = offset;
            offset += sizeof(tn_string);
        }
    }
    return offset;
}

TN_ALWAYS_INLINE void write_values(char *to, size_t stride, const char *from, size_t n_rows,
                                   size_t width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < n_rows; i++)
        memcpy(to + i * stride, from + i * width, width);
}

/* Visits only the NULLs, eight flags at a time. */
TN_ALWAYS_INLINE void write_nulls(tn_row_field field, const uint8_t *nulls, tn_row_block rows,
                                  size_t width) {
    for (size_t first = 0; first < rows.n; first += WORD_BYTES) {
        uint64_t flags = 0;
        if (rows.n - first >= WORD_BYTES)
            memcpy(&flags, nulls + first, WORD_BYTES);
        else
            memcpy(&flags, nulls + first, rows.n - first);
        for (; flags != 0; flags &= flags - 1) {
            uint8_t *row = (uint8_t *)tn_row_at(rows, first + __builtin_ctzll(flags) / CHAR_BIT);
            memset(row + field.offset, 0, width);
            row[field.null_offset] |= field.null_bit;
        }
    }
}

TN_ALWAYS_INLINE void write_field(const tn_row_field *field, const tn_vector *vector,
                                  tn_row_block rows, size_t width) {
    write_values(rows.first + field->offset, rows.stride, vector->data, rows.n, width);
    if (vector->nulls)
        write_nulls(*field, vector->nulls, rows, width);
}

void tn_field_write(const tn_row_field *field, const tn_vector *vector, tn_row_block rows) {
    switch (width_of(field)) {
    case 1:
        write_field(field, vector, rows, 1);
        break;
    case 4:
        write_field(field, vector, rows, 4);
        break;
    case 8:
        write_field(field, vector, rows, 8);
        break;
    default:
        write_field(field, vector, rows, 16);
    }
}

bool tn_field_keep_strings(const tn_row_field *field, tn_row_block rows, tn_pool *pool,
                           GError **error) {
    if (!is_string(field))
        return true;
    for (size_t i = 0; i < rows.n; i++) {
        tn_string *string = (tn_string *)(tn_row_at(rows, i) + field->offset);
        if (string->length > TN_STRING_INLINE_BYTES && !tn_pool_keep_string(pool, string, error))
            return false;
    }
    return true;
}

TN_ALWAYS_INLINE void read_values(char *restrict to, char *const *rows, size_t offset,
                                  size_t n_rows, size_t width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < n_rows; i++)
        memcpy(to + i * width, rows[i] + offset, width);
}

static bool read_nulls(tn_row_field field, char *const *rows, size_t n_rows,
                       uint8_t *restrict nulls) {
    uint8_t any = 0;
    for (size_t i = 0; i < n_rows; i++)
        any |= nulls[i] = (rows[i][field.null_offset] & field.null_bit) != 0;
    return any;
}

tn_vector tn_field_read(const tn_row_field *field, char *const *rows, size_t n_rows,
                        const tn_vector *space) {
    switch (width_of(field)) {
    case 1:
        read_values(space->data, rows, field->offset, n_rows, 1);
        break;
    case 4:
        read_values(space->data, rows, field->offset, n_rows, 4);
        break;
    case 8:
        read_values(space->data, rows, field->offset, n_rows, 8);
        break;
    default:
        read_values(space->data, rows, field->offset, n_rows, 16);
    }
    bool has_nulls = field->null_bit && read_nulls(*field, rows, n_rows, space->nulls);
    return (tn_vector){
        .type = field->type, .data = space->data, .nulls = has_nulls ? space->nulls : NULL};
}

tn_key_layout tn_key_layout_of(tn_row_field *fields, size_t n_fields) {
    size_t strings_offset, end = tn_fields_place(fields, n_fields, 0, &strings_offset);
    return (tn_key_layout){fields, n_fields, end / WORD_BYTES, strings_offset / WORD_BYTES};
}

void tn_keys_write(const tn_key_layout *layout, const tn_vector *keys, tn_row_block rows) {
    for (size_t key = 0; key < layout->n_fields; key++) {
        const tn_row_field *field = &layout->fields[key];
        tn_field_write(field, &keys[key], rows);
        if (tn_type_storage(field->type) != TN_STORAGE_F64)
            continue;
        for (size_t i = 0; i < rows.n; i++) {
            double *real = (double *)(tn_row_at(rows, i) + field->offset);
            *real = isnan(*real) ? (double)NAN : *real + 0.0;
        }
    }
}

static inline uint64_t fold(uint64_t bits, uint64_t odd) {
    tn_uint128 product = (tn_uint128)bits * odd;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

#define SEED UINT64_C(0x2d358dccaa6c78a5)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Three overlapping words cover most text, inline or not, so that lengths cause no branch. */
TN_ALWAYS_INLINE uint64_t hash_string(const tn_string *string) {
    size_t length = string->length;
    if (G_UNLIKELY(length > 3 * (size_t)WORD_BYTES))
        return XXH3_64bits(string->pointer, length);
    const char *text = string->pointer, *inlined = string->inlined.bytes;
    __asm__("" : "+r"(text), "+r"(inlined)); /* or gcc makes the choice a branch */
    text = length > TN_STRING_INLINE_BYTES ? text : inlined;
    size_t last = MAX(length, TN_STRING_INLINE_BYTES) - WORD_BYTES;
    return fold(tn_key_word(text, 0) ^ SEED, tn_key_word(text + last, 0) ^ GOLDEN_RATIO) +
           tn_key_word(text + last / 2, 0) * SEED + length;
}

TN_ALWAYS_INLINE void hash_rows(size_t n_words, size_t n_plain_words, tn_row_block rows,
                                uint64_t *restrict hashes) {
    for (size_t i = 0; i < rows.n; i++) {
        const char *row = tn_row_at(rows, i);
        uint64_t hash = SEED;
        for (size_t word = 0; word < n_plain_words; word++)
            hash = fold(hash ^ tn_key_word(row, word), GOLDEN_RATIO);
        for (size_t word = n_plain_words; word < n_words; word += STRING_WORDS)
            hash = fold(hash ^ hash_string((const tn_string *)(row + word * WORD_BYTES)),
                        GOLDEN_RATIO);
        /* One round leaves patterns in the low bits of keys that share a power of two. */
        hashes[i] = fold(hash, SEED);
    }
}

void tn_keys_hash(const tn_key_layout *layout, tn_row_block rows, uint64_t *hashes) {
    if (layout->n_plain_words == layout->n_words) {
        TN_WITH_KEY_WORDS(layout, hash_rows(N_WORDS, N_WORDS, rows, hashes))
    } else if (layout->n_plain_words == 1) {
        TN_WITH_KEY_WORDS(layout, hash_rows(N_WORDS, 1, rows, hashes))
    } else {
        hash_rows(layout->n_words, layout->n_plain_words, rows, hashes);
    }
}

bool tn_keys_equal_by_text(const tn_key_layout *layout, const char *a, const char *b) {
    for (size_t word = 0; word < layout->n_plain_words; word++) {
        if (tn_key_word(a, word) != tn_key_word(b, word))
            return false;
    }
    for (size_t word = layout->n_plain_words; word < layout->n_words; word += STRING_WORDS) {
        size_t offset = word * WORD_BYTES;
        if (!tn_string_equal((const tn_string *)(a + offset), (const tn_string *)(b + offset)))
            return false;
    }
    return true;
}
