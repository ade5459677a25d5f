#include "vector/expr_hash.h"

#include <xxhash.h>

static uint64_t mix(uint64_t hash, uint64_t word) {
    return XXH3_64bits_withSeed(&word, sizeof word, hash);
}

static uint64_t hash_value(const tn_value *value) {
    if (value->is_null)
        return 0;
    switch (tn_type_storage(value->type)) {
    case TN_STORAGE_STRING:
        return XXH3_64bits(tn_string_bytes(&value->string), value->string.length);
    case TN_STORAGE_F64:
        return XXH3_64bits(&value->real, sizeof value->real);
    default:
        return XXH3_64bits(&value->integer, sizeof value->integer);
    }
}

uint64_t tn_expr_list_hash(tn_expr_list exprs) {
    uint64_t hash = 0;
    for (size_t i = 0; i < exprs.n; i++)
        hash = mix(hash, tn_expr_hash(exprs.items[i]));
    return hash;
}

uint64_t tn_expr_hash(const tn_expr *expr) {
    switch (expr->kind) {
    case TN_EXPR_COLUMN:
        return mix(expr->kind, expr->slot);
    case TN_EXPR_CONSTANT:
        return hash_value(&expr->value);
    case TN_EXPR_COMPARE:
        return mix(expr->kind,
                   tn_expr_hash(expr->args.items[0]) + tn_expr_hash(expr->args.items[1]));
    case TN_EXPR_CALL:
        return mix((uintptr_t)expr->function, tn_expr_list_hash(expr->args));
    default:
        return mix(expr->kind, tn_expr_list_hash(expr->args));
    }
}
