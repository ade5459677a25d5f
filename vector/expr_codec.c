/* An expression is its header, then a constant's bytes, then its arguments, in the host's order. */
#include "vector/expr_codec.h"

#include "vector/decimal.h"
#include "vector/function.h"

/* Deeper than any statement that the parser accepts, and shallow enough for a thread's stack. */
enum { MAX_DEPTH = 10000, NULL_CONSTANT = -1 };

typedef struct {
    uint8_t kind, type_kind, precision, scale;
    uint32_t n_args;
    int64_t detail; /* a slot, comparison or function, or the length of a constant */
} header;

static int64_t detail_of(const tn_expr *expr) {
    switch (expr->kind) {
    case TN_EXPR_COLUMN:
        return expr->slot;
    case TN_EXPR_COMPARE:
        return expr->comparison;
    case TN_EXPR_CALL:
        return (int64_t)tn_function_number(expr->function);
    case TN_EXPR_CONSTANT:
        if (expr->value.is_null)
            return NULL_CONSTANT;
        if (tn_type_storage(expr->type) == TN_STORAGE_STRING)
            return expr->value.string.length;
        return tn_type_storage(expr->type) == TN_STORAGE_F64 ? sizeof(double) : sizeof(tn_int128);
    default:
        return 0;
    }
}

void tn_expr_write(const tn_expr *expr, GByteArray *out) {
    header head = {expr->kind,       expr->type.kind,        expr->type.precision,
                   expr->type.scale, (uint32_t)expr->args.n, detail_of(expr)};
    g_byte_array_append(out, (const uint8_t *)&head, sizeof head);
    if (expr->kind == TN_EXPR_CONSTANT && !expr->value.is_null) {
        const void *bytes = &expr->value.integer;
        if (tn_type_storage(expr->type) == TN_STORAGE_STRING)
            bytes = tn_string_bytes(&expr->value.string);
        g_byte_array_append(out, bytes, (guint)head.detail);
    }
    for (size_t i = 0; i < expr->args.n; i++)
        tn_expr_write(expr->args.items[i], out);
}

typedef struct {
    tn_arena *arena;
    const uint8_t *at, *end;
} reader;

static const uint8_t *take(reader *from, uint64_t bytes) {
    if (bytes > (size_t)(from->end - from->at))
        return NULL;
    from->at += bytes;
    return from->at - bytes;
}

static bool read_type(const header *head, tn_type *type) {
    *type = (tn_type){.kind = head->type_kind};
    if (head->type_kind != TN_TYPE_DECIMAL)
        return head->type_kind <= TN_TYPE_UNREADABLE;
    *type = (tn_type){TN_TYPE_DECIMAL, head->precision, head->scale};
    return head->precision >= 1 && head->precision <= TN_DECIMAL_MAX_DIGITS &&
           head->scale <= head->precision;
}

static bool is_in_range(const tn_value *value) {
    switch (value->type.kind) {
    case TN_TYPE_BOOLEAN:
        return value->integer == 0 || value->integer == 1;
    case TN_TYPE_DATE:
        return tn_decimal_in_range(TN_TYPE(INTEGER), value->integer);
    case TN_TYPE_INTERVAL:
        return true;
    case TN_TYPE_NULL:
    case TN_TYPE_UNREADABLE:
        return false;
    default:
        return tn_decimal_in_range(value->type, value->integer);
    }
}

static bool read_constant(reader *from, tn_type type, int64_t length, tn_value *value) {
    *value = (tn_value){.type = type, .is_null = length == NULL_CONSTANT};
    if (value->is_null)
        return true;
    const uint8_t *bytes = take(from, (uint64_t)length);
    if (!bytes || length > UINT32_MAX)
        return false;
    if (tn_type_storage(type) == TN_STORAGE_STRING) {
        value->string = tn_string_borrow((const char *)bytes, (uint32_t)length);
        *value = tn_value_copy(from->arena, *value);
        return true;
    }
    bool is_real = tn_type_storage(type) == TN_STORAGE_F64;
    if ((size_t)length != (is_real ? sizeof(double) : sizeof(tn_int128)))
        return false;
    memcpy(&value->integer, bytes, (size_t)length);
    return is_real || is_in_range(value);
}

static bool all_have_type(tn_expr_list args, tn_type type) {
    for (size_t i = 0; i < args.n; i++) {
        if (!tn_type_equal(args.items[i]->type, type))
            return false;
    }
    return true;
}

static bool is_valid_case(const tn_expr *expr) {
    for (size_t i = 0; i < expr->args.n; i++) {
        bool is_condition = i % 2 == 0 && i + 1 < expr->args.n;
        if (!tn_type_equal(expr->args.items[i]->type, is_condition ? TN_TYPE(BOOLEAN) : expr->type))
            return false;
    }
    return expr->args.n % 2 == 1;
}

static bool is_well_typed(const tn_expr *expr) {
    const tn_expr_list args = expr->args;
    const bool is_boolean = expr->type.kind == TN_TYPE_BOOLEAN;
    tn_type result;
    switch (expr->kind) {
    case TN_EXPR_COLUMN:
    case TN_EXPR_CONSTANT:
        return args.n == 0;
    case TN_EXPR_CAST:
        return args.n == 1 && tn_type_can_cast(args.items[0]->type, expr->type);
    case TN_EXPR_COMPARE:
        return is_boolean && args.n == 2 && all_have_type(args, args.items[0]->type);
    case TN_EXPR_AND:
    case TN_EXPR_OR:
        return is_boolean && args.n >= 2 && all_have_type(args, expr->type);
    case TN_EXPR_NOT:
        return is_boolean && args.n == 1 && all_have_type(args, expr->type);
    case TN_EXPR_IS_NULL:
        return is_boolean && args.n == 1;
    case TN_EXPR_IN:
        return is_boolean && args.n >= 2 && all_have_type(args, args.items[0]->type);
    case TN_EXPR_CASE:
        return is_valid_case(expr);
    case TN_EXPR_CALL:
        return tn_function_result(expr->function, args, &result) &&
               tn_type_equal(result, expr->type);
    }
    return false;
}

static bool read_detail(reader *from, int64_t detail, tn_expr *expr) {
    switch (expr->kind) {
    case TN_EXPR_COLUMN:
        expr->slot = (tn_slot)detail;
        return expr->slot == detail;
    case TN_EXPR_CONSTANT:
        return read_constant(from, expr->type, detail, &expr->value);
    case TN_EXPR_COMPARE:
        expr->comparison = (tn_comparison)detail;
        return detail >= 0 && detail <= TN_COMPARE_NOT_DISTINCT;
    case TN_EXPR_CALL:
        expr->function = tn_function_at((size_t)detail);
        return expr->function && !expr->function->rewrite;
    default:
        return true;
    }
}

static const tn_expr *read_expr(reader *from, unsigned depth) {
    const uint8_t *bytes = take(from, sizeof(header));
    if (!bytes || depth > MAX_DEPTH)
        return NULL;
    header head;
    memcpy(&head, bytes, sizeof head);
    tn_expr *expr = TN_NEW(from->arena, tn_expr);
    expr->kind = head.kind;
    if (!read_type(&head, &expr->type) || !read_detail(from, head.detail, expr))
        return NULL;
    for (uint32_t i = 0; i < head.n_args; i++) {
        const tn_expr *arg = read_expr(from, depth + 1);
        if (!arg)
            return NULL;
        TN_PUSH(from->arena, &expr->args, arg);
    }
    return is_well_typed(expr) ? expr : NULL;
}

const tn_expr *tn_expr_read(tn_arena *arena, const uint8_t **cursor, const uint8_t *end,
                            GError **error) {
    reader from = {arena, *cursor, end};
    const tn_expr *expr = read_expr(&from, 0);
    if (!expr)
        return tn_fail_null(error, TN_ERROR_INPUT, "a serialized expression is damaged at byte %td",
                            from.at - *cursor);
    *cursor = from.at;
    return expr;
}
