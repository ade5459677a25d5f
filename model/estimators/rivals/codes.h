/* model/estimators/rivals/codes.h: join keys as 64-bit codes, and dense numbers for those. */
#pragma once
#include "model/estimators/rivals/rival.h"

enum { TN_RIVAL_MAX_KEY_COLUMNS = 16 };

/* Columns of one table that are joined on together. Unused entries are 0. */
typedef struct {
    uint32_t table, n_columns;
    uint32_t columns[TN_RIVAL_MAX_KEY_COLUMNS];
} tn_rival_key;

/* A one-to-one scramble of the bits. */
uint64_t tn_rival_mix(uint64_t bits);

/* Equal values have equal codes. Different numbers never do, and different texts hardly ever. */
uint64_t tn_rival_value_code(tarn_type type, const tarn_vector *vector, size_t row);

/* A key's code starts at 0, and takes in its values' codes in turn. */
static inline uint64_t tn_rival_extend_code(uint64_t code, uint64_t value_code) {
    return tn_rival_mix(code) + value_code;
}

/* False if the row is NULL in any column of the key. */
bool tn_rival_key_code(const tarn_table *table, const tn_rival_key *key, const tarn_batch *batch,
                       size_t row, uint64_t *code);

#define TN_RIVAL_NO_NUMBER UINT32_MAX

/* Numbers codes from 0 in order of arrival. Only the arena must be set at first. */
typedef struct {
    tn_arena *arena;
    uint64_t *codes; /* by number */
    uint32_t *slots; /* 1 + a number, or 0 */
    uint32_t n, n_slots;
} tn_rival_numbering;

uint32_t tn_rival_number(tn_rival_numbering *numbering, uint64_t code);
uint32_t tn_rival_find_number(const tn_rival_numbering *numbering, uint64_t code);
size_t tn_rival_numbering_bytes(const tn_rival_numbering *numbering);

/* The rows that a whole table has for each value of a key. */
typedef struct {
    tn_rival_numbering values;
    TN_LIST(uint32_t) rows; /* by number */
} tn_rival_frequencies;

/* For training only, so not counted in the synopsis. NULL if the table is too large to count. */
const tn_rival_frequencies *tn_rival_count_key(tn_rival *rival, const tn_rival_key *key);
uint32_t tn_rival_frequency(const tn_rival_frequencies *frequencies, uint64_t code);
