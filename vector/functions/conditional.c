/* Functions that choose among their arguments. They run as CASE, so that an argument that is not
 * chosen cannot fail. */
#include "vector/expr_internal.h"
#include "vector/function.h"

static bool unify(tn_binding *binding, GError **error) {
    return tn_expr_unify(binding->arena, binding->args, binding->function->names[0], error);
}

static const tn_expr *expand_coalesce(tn_arena *arena, tn_expr_list args) {
    tn_expr_list branches = {0};
    for (size_t i = 0; i < args.n; i++) {
        if (i + 1 < args.n)
            TN_PUSH(arena, &branches, tn_expr_not(arena, tn_expr_is_null(arena, args.items[i])));
        TN_PUSH(arena, &branches, args.items[i]);
    }
    return tn_expr_case(arena, branches, NULL);
}

static const tn_expr *expand_nullif(tn_arena *arena, tn_expr_list args) {
    const tn_expr *value = args.items[0],
                  *null = tn_expr_constant(arena, tn_value_null(value->type));
    const tn_expr *is_same = tn_expr_compare(arena, TN_COMPARE_EQ, value, args.items[1], NULL);
    return tn_expr_case(arena, TN_EXPRS(is_same, null, value), NULL);
}

/* As in PostgreSQL, NULLs are ignored. */
static const tn_expr *expand_extreme(tn_arena *arena, tn_expr_list args, tn_comparison beats) {
    if (args.n == 1)
        return args.items[0];
    size_t half = args.n / 2;
    const tn_expr *a = expand_extreme(arena, (tn_expr_list){.items = args.items, .n = half}, beats);
    const tn_expr *b = expand_extreme(
        arena, (tn_expr_list){.items = args.items + half, .n = args.n - half}, beats);
    const tn_expr *b_wins = tn_expr_or(
        arena, TN_EXPRS(tn_expr_is_null(arena, a), tn_expr_compare(arena, beats, b, a, NULL)));
    return tn_expr_case(arena, TN_EXPRS(b_wins, b, a), NULL);
}

static const tn_expr *expand_greatest(tn_arena *arena, tn_expr_list args) {
    return expand_extreme(arena, args, TN_COMPARE_GT);
}

static const tn_expr *expand_least(tn_arena *arena, tn_expr_list args) {
    return expand_extreme(arena, args, TN_COMPARE_LT);
}

static const tn_expr *rewrite_if(const tn_binding *binding, GError **error) {
    tn_expr_list args = binding->args;
    if (tn_type_is_number(args.items[0]->type))
        args.items[0] = tn_expr_cast(binding->arena, args.items[0], TN_TYPE(BOOLEAN), error);
    return tn_expr_case(binding->arena, args, error);
}

static const tn_expr *rewrite_is_null(const tn_binding *binding, G_GNUC_UNUSED GError **error) {
    return tn_expr_is_null(binding->arena, binding->args.items[0]);
}

static const tn_expr *rewrite_typeof(const tn_binding *binding, G_GNUC_UNUSED GError **error) {
    tn_type_name name = tn_type_to_name(binding->args.items[0]->type);
    return tn_expr_constant(binding->arena, tn_value_string(name.text, strlen(name.text)));
}

#define CHOICE .result = TN_ANY, .accepts_nulls = true, .bind = unify

static const tn_function functions[] = {
    {{"coalesce", "ifnull", "nvl"},
     {TN_ANY},
     CHOICE,
     .is_variadic = true,
     .expand = expand_coalesce},
    {{"nullif"}, {TN_ANY, TN_ANY}, CHOICE, .expand = expand_nullif},
    {{"greatest"}, {TN_ANY}, CHOICE, .is_variadic = true, .expand = expand_greatest},
    {{"least"}, {TN_ANY}, CHOICE, .is_variadic = true, .expand = expand_least},
    {{"if"}, {TN_ANY, TN_ANY, TN_ANY}, .rewrite = rewrite_if},
    {{"isnull"}, {TN_ANY}, .rewrite = rewrite_is_null},
    {{"typeof", "pg_typeof"}, {TN_ANY}, .rewrite = rewrite_typeof},
};
TN_FUNCTION_FAMILY(conditional, functions);
