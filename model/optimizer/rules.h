/* model/optimizer/rules.h: the optimizer's rules by name, so that a study can switch one off. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef enum {
#define TN_RULE(constant, ...) constant,
#include "model/optimizer/rules.inc"
    TN_RULE_COUNT,
} tn_rule;

typedef struct {
    const char *name, *summary;
    bool is_required; /* no plan could run without it */
} tn_rule_info;

const tn_rule_info *tn_rule_describe(tn_rule rule);

/* Bit i stands for rule i. */
typedef uint64_t tn_rule_set;

/* Adds a rule to those that are switched off. An unknown or required rule is a usage error. */
bool tn_rule_disable(tn_rule_set *disabled, const char *name, GError **error);

static inline bool tn_rule_is_on(tn_rule_set disabled, tn_rule rule) {
    return !(disabled >> rule & 1);
}
