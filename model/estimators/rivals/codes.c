#include "model/estimators/rivals/codes.h"

#include "base/random.h"

#include <math.h>

enum { FIRST_SLOTS = 64, SLOTS_A_CODE = 2 };

uint64_t tn_rival_mix(uint64_t bits) {
    return tn_random_bits(&(tn_random){bits});
}

static uint64_t text_code(tarn_text text) {
    uint64_t code = text.length;
    for (size_t at = 0; at < text.length; at += sizeof code) {
        uint64_t word = 0;
        memcpy(&word, text.bytes + at, MIN(sizeof word, text.length - at));
        code = tn_rival_extend_code(code, word);
    }
    return code;
}

uint64_t tn_rival_value_code(tarn_type type, const tarn_vector *vector, size_t row) {
    if (type == TARN_INTEGER)
        return (uint64_t)vector->integers[row];
    if (type == TARN_TEXT)
        return text_code(vector->texts[row]);
    /* In SQL all NaNs are equal, as are both zeros. */
    double real = isnan(vector->reals[row]) ? NAN : vector->reals[row] + 0.0;
    uint64_t code;
    memcpy(&code, &real, sizeof code);
    return code;
}

bool tn_rival_key_code(const tarn_table *table, const tn_rival_key *key, const tarn_batch *batch,
                       size_t row, uint64_t *code) {
    *code = 0;
    for (uint32_t i = 0; i < key->n_columns; i++) {
        const tarn_vector *vector = &batch->columns[key->columns[i]];
        if (tn_public_is_null(vector, row))
            return false;
        *code = tn_rival_extend_code(
            *code, tn_rival_value_code(table->columns[key->columns[i]].type, vector, row));
    }
    return true;
}

static uint32_t *find_slot(const tn_rival_numbering *numbering, uint64_t code) {
    uint64_t mask = numbering->n_slots - 1, at = tn_rival_mix(code) & mask;
    while (numbering->slots[at] && numbering->codes[numbering->slots[at] - 1] != code)
        at = (at + 1) & mask;
    return &numbering->slots[at];
}

static void grow(tn_rival_numbering *numbering) {
    const uint64_t *old = numbering->codes;
    numbering->n_slots = MAX(FIRST_SLOTS, 2 * numbering->n_slots);
    numbering->slots = TN_NEW_ARRAY(numbering->arena, uint32_t, numbering->n_slots);
    numbering->codes = TN_NEW_ARRAY(numbering->arena, uint64_t, numbering->n_slots / SLOTS_A_CODE);
    for (uint32_t i = 0; i < numbering->n; i++) {
        numbering->codes[i] = old[i];
        *find_slot(numbering, old[i]) = i + 1;
    }
}

uint32_t tn_rival_number(tn_rival_numbering *numbering, uint64_t code) {
    if (numbering->n == numbering->n_slots / SLOTS_A_CODE)
        grow(numbering);
    uint32_t *slot = find_slot(numbering, code);
    if (!*slot) {
        numbering->codes[numbering->n] = code;
        *slot = ++numbering->n;
    }
    return *slot - 1;
}

uint32_t tn_rival_find_number(const tn_rival_numbering *numbering, uint64_t code) {
    return numbering->n > 0 ? *find_slot(numbering, code) - 1 : TN_RIVAL_NO_NUMBER;
}

size_t tn_rival_numbering_bytes(const tn_rival_numbering *numbering) {
    return numbering->n * sizeof *numbering->codes + numbering->n_slots * sizeof *numbering->slots;
}

typedef struct {
    const tarn_table *table;
    const tn_rival_key *key;
    tn_rival_frequencies *frequencies;
} counting;

static void count_batch(void *argument, const tarn_batch *batch) {
    const counting *count = argument;
    tn_rival_frequencies *frequencies = count->frequencies;
    for (size_t row = 0; row < batch->n_rows; row++) {
        uint64_t code;
        if (!tn_rival_key_code(count->table, count->key, batch, row, &code))
            continue;
        uint32_t number = tn_rival_number(&frequencies->values, code);
        if (number == frequencies->rows.n)
            TN_PUSH(frequencies->values.arena, &frequencies->rows, 0);
        frequencies->rows.items[number]++;
    }
}

static const void *make_frequencies(tn_rival *rival, const void *request) {
    const tn_rival_key *key = request;
    tarn_estimator_context *context = rival->context;
    counting count = {&context->tables[key->table], key,
                      TN_NEW(rival->arena, tn_rival_frequencies)};
    count.frequencies->values.arena = rival->arena;
    bool ok =
        count.table->rows <= TN_RIVAL_MAX_ROWS &&
        context->scan(context, count.table, key->columns, key->n_columns, count_batch, &count);
    return ok ? count.frequencies : NULL;
}

const tn_rival_frequencies *tn_rival_count_key(tn_rival *rival, const tn_rival_key *key) {
    return tn_rival_part(rival, make_frequencies, key, sizeof *key);
}

uint32_t tn_rival_frequency(const tn_rival_frequencies *frequencies, uint64_t code) {
    uint32_t number = tn_rival_find_number(&frequencies->values, code);
    return number == TN_RIVAL_NO_NUMBER ? 0 : frequencies->rows.items[number];
}
