/* Three-valued logic and CASE. */
#include "vector/kernels/kernels.h"
#include "vector/simd.h"

static const uint8_t no_nulls[TN_BATCH_ROWS];

/* A boolean operand as two full arrays, which `space` holds if it is a constant. */
typedef struct {
    const uint8_t *values, *nulls;
} truths;

typedef struct {
    uint8_t values[TN_BATCH_ROWS], nulls[TN_BATCH_ROWS];
} truth_space;

static const uint8_t *spread_nulls(const tn_operand *operand, size_t n, uint8_t *space) {
    if (!operand->vector.nulls)
        return no_nulls;
    return operand->mask ? operand->vector.nulls : memset(space, operand->vector.nulls[0], n);
}

static truths spread(const tn_operand *operand, size_t n, truth_space *space) {
    const uint8_t *values = operand->vector.u8;
    return (truths){operand->mask ? values : memset(space->values, values[0], n),
                    spread_nulls(operand, n, space->nulls)};
}

static bool any_nulls(const tn_call *call) {
    for (size_t i = 0; i < call->n_args; i++) {
        if (call->args[i]->vector.nulls)
            return true;
    }
    return false;
}

static bool any_faults(const tn_call *call) {
    for (size_t i = 0; i < call->n_args; i++) {
        if (call->args[i]->faults)
            return true;
    }
    return false;
}

static bool is_truth(const tn_operand *operand, size_t row, bool truth) {
    return !tn_operand_fault(operand, row) && !tn_operand_is_null(operand, row) &&
           operand->vector.u8[row & operand->mask] == truth;
}

TN_SIMD static void note_decided(truths arg, uint8_t invert, size_t n, uint8_t *restrict decided,
                                 uint8_t *restrict unknown) {
    for (size_t i = 0; i < n; i++) {
        decided[i] |= (arg.values[i] ^ invert) & (arg.nulls[i] ^ 1);
        unknown[i] |= arg.nulls[i];
    }
}

TN_SIMD static void settle(uint8_t invert, size_t n, uint8_t *restrict decided,
                           uint8_t *restrict unknown) {
    for (size_t i = 0; i < n; i++) {
        unknown[i] &= decided[i] ^ 1;
        decided[i] ^= invert;
    }
}

/* An operand that decides a row hides the faults of the others, whatever their order. */
static void connect_faults(tn_call *call, bool deciding) {
    for (size_t row = 0; row < call->n_rows; row++) {
        const char *fault = NULL;
        bool is_decided = false;
        for (size_t i = 0; i < call->n_args && !is_decided; i++) {
            is_decided = is_truth(call->args[i], row, deciding);
            fault = fault ? fault : tn_operand_fault(call->args[i], row);
        }
        tn_call_fail(call, row, is_decided ? NULL : fault);
    }
}

void tn_kernel_connective(tn_call *call) {
    const size_t n = call->n_rows;
    const bool deciding = call->expr->kind == TN_EXPR_OR;
    uint8_t *decided = memset(call->out.vector.u8, 0, n), *unknown = memset(call->null_space, 0, n);
    truth_space space;
    for (size_t i = 0; i < call->n_args; i++)
        note_decided(spread(call->args[i], n, &space), !deciding, n, decided, unknown);
    settle(!deciding, n, decided, unknown);
    call->out.vector.nulls = any_nulls(call) ? unknown : NULL;
    if (any_faults(call))
        connect_faults(call, deciding);
}

void tn_kernel_not(tn_call *call) {
    const uint8_t *values = call->args[0]->vector.u8;
    uint8_t *restrict out = call->out.vector.u8;
    for (size_t i = 0, n = call->n_rows; i < n; i++)
        out[i] = values[i] ^ 1;
    tn_call_inherit_nulls(call);
    tn_call_inherit_faults(call);
}

void tn_kernel_is_null(tn_call *call) {
    const uint8_t *nulls = call->args[0]->vector.nulls;
    memcpy(call->out.vector.u8, nulls ? nulls : no_nulls, call->n_rows);
    tn_call_inherit_faults(call);
}

/* Masks in place of branches, since conditions are often unpredictable. */
#define BLEND(Word, words_per_row)                                                                 \
    do {                                                                                           \
        typedef __typeof__(Word) __attribute__((may_alias)) word;                                  \
        word *restrict to = out;                                                                   \
        const word *from = values;                                                                 \
        if (is_constant)                                                                           \
            BLEND_LOOP(words_per_row, from[w])                                                     \
        else                                                                                       \
            BLEND_LOOP(words_per_row, from[i * (words_per_row) + w])                               \
    } while (0)

#define BLEND_LOOP(words_per_row, value)                                                           \
    for (size_t i = 0; i < n; i++) {                                                               \
        for (size_t w = 0; w < (words_per_row); w++) {                                             \
            word *cell = &to[i * (words_per_row) + w];                                             \
            *cell ^= (*cell ^ (value)) & -(word)taken[i];                                          \
        }                                                                                          \
    }

TN_SIMD static void blend(void *restrict out, const void *restrict values, bool is_constant,
                          size_t width, const uint8_t *restrict taken, size_t n) {
    if (width == sizeof(uint8_t))
        BLEND(uint8_t, 1);
    else if (width == sizeof(uint32_t))
        BLEND(uint32_t, 1);
    else if (width == sizeof(uint64_t))
        BLEND(uint64_t, 1);
    else
        BLEND(uint64_t, 2);
}

void tn_kernel_fill(const tn_vector *vector, size_t n_rows, const void *value) {
    const size_t width = tn_type_bytes(vector->type), total = n_rows * width;
    char *bytes = memcpy(vector->data, value, width);
    for (size_t filled = width; filled < total; filled *= 2)
        memcpy(bytes + filled, bytes, MIN(filled, total - filled));
}

static void choose_faults(tn_call *call) {
    for (size_t row = 0; row < call->n_rows; row++) {
        size_t i = 0;
        while (i + 1 < call->n_args && !tn_operand_fault(call->args[i], row) &&
               !is_truth(call->args[i], row, true))
            i += 2;
        bool is_taken = i + 1 < call->n_args && !tn_operand_fault(call->args[i], row);
        tn_call_fail(call, row, tn_operand_fault(call->args[i + is_taken], row));
    }
}

/* Starts from ELSE and lays each earlier branch over it, so the first true condition wins. */
void tn_kernel_case(tn_call *call) {
    const size_t n = call->n_rows, width = tn_storage_bytes(call->out.storage);
    const tn_operand *otherwise = call->args[call->n_args - 1];
    truth_space space;
    if (otherwise->mask)
        memcpy(call->out.vector.data, otherwise->vector.data, n * width);
    else
        tn_kernel_fill(&call->out.vector, n, otherwise->vector.data);
    memcpy(call->null_space, spread_nulls(otherwise, n, space.nulls), n);
    bool has_nulls = otherwise->vector.nulls;
    for (size_t next = call->n_args - 1; next > 0; next -= 2) {
        const tn_operand *result = call->args[next - 1];
        const truths condition = spread(call->args[next - 2], n, &space);
        uint8_t taken[TN_BATCH_ROWS];
        for (size_t i = 0; i < n; i++)
            taken[i] = condition.values[i] & (condition.nulls[i] ^ 1) & 1;
        blend(call->out.vector.data, result->vector.data, !result->mask, width, taken, n);
        has_nulls |= result->vector.nulls != NULL;
        if (has_nulls)
            blend(call->null_space, spread_nulls(result, n, space.nulls), false, 1, taken, n);
    }
    call->out.vector.nulls = has_nulls ? call->null_space : NULL;
    if (any_faults(call))
        choose_faults(call);
}
