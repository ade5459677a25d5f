/* model/optimizer/context.h: what every step of one query's optimization shares. */
#pragma once
#include "model/optimizer/optimizer.h"
#include "model/plan/tree.h"
#include "model/plan/walk.h"

typedef struct {
    tn_plan *plan;
    tn_arena *arena;              /* the plan's */
    tn_optimizer_options options; /* with the defaults filled in */
} tn_optimizer;

static inline bool tn_optimizer_uses(const tn_optimizer *optimizer, tn_rule rule) {
    return tn_rule_is_on(optimizer->options.disabled_rules, rule);
}
