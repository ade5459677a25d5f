/* Chooses the overload whose parameters the arguments convert to most cheaply. */
#include "vector/function.h"

#include "base/suggest.h"
#include "vector/expr_internal.h"

// clang-format off
#define FAMILIES(X) \
    X(arithmetic) \
    X(math) \
    X(conditional) \
    X(string) \
    X(encoding) \
    X(like) \
    X(regex) \
    X(date_arithmetic) \
    X(date_part) \
    X(date_text)
// clang-format on

#define DECLARE(name) extern const tn_function_family tn_functions_##name;
FAMILIES(DECLARE)
#define LIST(name) &tn_functions_##name,
static const tn_function_family *const families[] = {FAMILIES(LIST)};

const tn_function *tn_function_at(size_t number) {
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (number < families[i]->n)
            return &families[i]->items[number];
        number -= families[i]->n;
    }
    return NULL;
}

size_t tn_function_number(const tn_function *function) {
    size_t number = 0;
    while (tn_function_at(number) != function)
        number++;
    return number;
}

static bool has_name(const tn_function *function, const char *name) {
    for (size_t i = 0; i < TN_FUNCTION_MAX_NAMES && function->names[i]; i++) {
        if (function->names[i][0] == name[0] && strcmp(function->names[i], name) == 0)
            return true;
    }
    return false;
}

static size_t count_params(const tn_function *function) {
    size_t n = 0;
    while (n < TN_FUNCTION_MAX_PARAMS && function->params[n] != TN_TYPE_NULL)
        n++;
    return n;
}

static bool takes_count(const tn_function *function, size_t n_args) {
    size_t n_params = count_params(function);
    return n_args + function->n_optional >= n_params &&
           (n_args <= n_params || function->is_variadic);
}

static tn_type_kind param_for(const tn_function *function, size_t arg) {
    return function->params[MIN(arg, count_params(function) - 1)];
}

enum {
    COST_WIDEN = 1,
    COST_TO_DECIMAL = 5,
    COST_TO_DOUBLE = 8,
    COST_ANY = 10,
    COST_FROM_TEXT = 20,
    COST_IMPOSSIBLE = 1 << 20,
};

static bool read_literal(const tn_expr *literal, tn_type_kind param, tn_value *value) {
    const char *text = tn_string_bytes(&literal->value.string);
    size_t length = literal->value.string.length;
    if (literal->value.is_null) {
        *value = tn_value_null(TN_TYPE(NULL));
        return true;
    }
    if (param == TN_DECIMAL)
        return tn_value_parse_number(text, length, value, NULL) && value->type.kind != TN_DOUBLE;
    if (param == TN_DATE && memchr(text, ':', length))
        return false; /* a timestamp's overload keeps the time */
    return tn_value_parse((tn_type){.kind = param}, text, length, value, NULL);
}

static int64_t conversion_cost(const tn_expr *arg, tn_type_kind param) {
    const tn_type from = arg->type;
    tn_value value;
    if (from.kind == TN_TYPE_UNREADABLE)
        return COST_IMPOSSIBLE;
    if (from.kind == param || from.kind == TN_TYPE_NULL)
        return 0;
    if (param == TN_ANY)
        return COST_ANY;
    if (tn_expr_is_text_literal(arg))
        return read_literal(arg, param, &value) ? COST_FROM_TEXT : COST_IMPOSSIBLE;
    if (tn_type_is_integer(from) && param >= from.kind && param <= TN_BIGINT)
        return COST_WIDEN * (int64_t)(param - from.kind);
    if (tn_type_is_integer(from) && param == TN_DECIMAL)
        return COST_TO_DECIMAL;
    if (tn_type_is_number(from) && param == TN_DOUBLE)
        return COST_TO_DOUBLE;
    if (from.kind == TN_DATE && param == TN_TIMESTAMP)
        return COST_WIDEN;
    if (from.kind == TN_STRING && (param == TN_TIMESTAMP || param == TN_BINARY))
        return COST_FROM_TEXT; /* StarRocks applies date functions to text */
    return COST_IMPOSSIBLE;
}

static int64_t call_cost(const tn_function *function, tn_expr_list args) {
    if (!takes_count(function, args.n))
        return INT64_MAX;
    int64_t total = 0;
    for (size_t i = 0; i < args.n; i++) {
        int64_t cost = conversion_cost(args.items[i], param_for(function, i));
        if (cost == COST_IMPOSSIBLE)
            return INT64_MAX;
        total += cost;
    }
    return total;
}

static const tn_expr *convert(tn_arena *arena, const tn_expr *arg, tn_type_kind param) {
    if (param == TN_ANY)
        return arg;
    tn_value value;
    if (param != TN_STRING && tn_expr_is_text_literal(arg) && read_literal(arg, param, &value))
        arg = tn_expr_constant(arena, value);
    tn_type to = param == TN_DECIMAL ? tn_expr_decimal_type(arg) : (tn_type){.kind = param};
    return tn_expr_cast(arena, arg, to, NULL);
}

bool tn_function_result(const tn_function *function, tn_expr_list args, tn_type *type) {
    if (!takes_count(function, args.n))
        return false;
    for (size_t i = 0; i < args.n; i++) {
        tn_type_kind param = param_for(function, i);
        tn_type found = args.items[i]->type;
        if (param != TN_ANY && found.kind != param)
            return false;
        if (param == TN_ANY && function->result == TN_ANY &&
            !tn_type_equal(found, args.items[0]->type))
            return false;
    }
    g_assert(args.n > 0 || function->result != TN_ANY);
    if (function->result_type)
        return function->result_type(args, type);
    *type = function->result == TN_ANY ? args.items[0]->type : (tn_type){.kind = function->result};
    return true;
}

static const tn_expr *fail_types(const char *name, tn_expr_list args, GError **error) {
    g_autoptr(GString) types = g_string_new(NULL);
    for (size_t i = 0; i < args.n; i++)
        g_string_append_printf(types, "%s%s", i ? ", " : "",
                               tn_type_to_name(args.items[i]->type).text);
    return tn_fail_null(error, TN_ERROR_INPUT, "%s %s does not take (%s)",
                        g_ascii_isalpha(name[0]) ? "function" : "operator", name, types->str);
}

static const tn_expr *fail_name(const char *name, GError **error) {
    if (!g_ascii_isalpha(name[0]))
        return tn_fail_null(error, TN_ERROR_UNSUPPORTED, "unknown operator %s", name);
    tn_suggestion suggestion = {.typed = name};
    const tn_function *function;
    for (size_t number = 0; (function = tn_function_at(number)); number++) {
        for (size_t i = 0; i < TN_FUNCTION_MAX_NAMES && function->names[i]; i++)
            tn_suggestion_offer(&suggestion, function->names[i]);
    }
    return tn_fail_null(error, TN_ERROR_UNSUPPORTED, "unknown function %s; the nearest is %s", name,
                        suggestion.nearest);
}

static const tn_expr *bind(tn_arena *arena, const tn_function *function, tn_expr_list args,
                           GError **error) {
    tn_binding binding = {.arena = arena, .function = function};
    for (size_t i = 0; i < args.n; i++)
        TN_PUSH(arena, &binding.args, convert(arena, args.items[i], param_for(function, i)));
    if (function->bind && !function->bind(&binding, error))
        return NULL;
    if (function->rewrite)
        return function->rewrite(&binding, error);
    tn_expr shape = {.kind = TN_EXPR_CALL, .function = function};
    if (!tn_function_result(function, binding.args, &shape.type))
        return fail_types(function->names[0], args, error);
    return tn_expr_fold_operation(arena,
                                  tn_expr_node(arena, shape, binding.args.items, binding.args.n));
}

/* A call that was rewritten as another keeps that one's spelling. */
static const tn_expr *with_spelling(tn_arena *arena, const tn_expr *call,
                                    const tn_function *function, const char *name) {
    if (!call ||
        (call->kind == TN_EXPR_CALL ? call->function != function : strcmp(name, "if") != 0))
        return call;
    tn_expr *copy = tn_arena_copy(arena, call, sizeof *call);
    copy->spelling = tn_arena_strdup(arena, name);
    return copy;
}

const tn_expr *tn_expr_call(tn_arena *arena, const char *name, tn_expr_list args, GError **error) {
    const tn_function *function, *best = NULL;
    int64_t best_cost = INT64_MAX;
    bool is_known = false;
    for (size_t number = 0; (function = tn_function_at(number)); number++) {
        if (!has_name(function, name))
            continue;
        is_known = true;
        int64_t cost = call_cost(function, args);
        if (cost < best_cost) {
            best = function;
            best_cost = cost;
        }
    }
    if (!best)
        return is_known ? fail_types(name, args, error) : fail_name(name, error);
    return with_spelling(arena, bind(arena, best, args, error), best, name);
}
