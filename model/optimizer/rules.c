#include "model/optimizer/rules.h"

#include "base/suggest.h"

static const tn_rule_info rules[TN_RULE_COUNT] = {
#define TN_RULE(constant, ...) {__VA_ARGS__},
#include "model/optimizer/rules.inc"
};

_Static_assert(TN_RULE_COUNT <= sizeof(tn_rule_set) * CHAR_BIT, "a set has a bit for each rule");

const tn_rule_info *tn_rule_describe(tn_rule rule) {
    g_assert(rule < TN_RULE_COUNT);
    return &rules[rule];
}

bool tn_rule_disable(tn_rule_set *disabled, const char *name, GError **error) {
    tn_suggestion suggestion = {.typed = name};
    for (tn_rule rule = 0; rule < TN_RULE_COUNT; rule++) {
        tn_suggestion_offer(&suggestion, rules[rule].name);
        if (!g_str_equal(name, rules[rule].name))
            continue;
        if (rules[rule].is_required)
            return tn_fail(error, TN_ERROR_USAGE, "rule \"%s\" cannot be disabled: plans need it",
                           name);
        *disabled |= UINT64_C(1) << rule;
        return true;
    }
    return tn_fail(error, TN_ERROR_USAGE, "unknown rule \"%s\"; the nearest is \"%s\"", name,
                   suggestion.nearest);
}
