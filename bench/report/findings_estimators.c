#include "bench/report/prose.h"
#include "bench/study/cells.h"
#include "bench/study/chain.h"

static const char *q_errors_of(tn_arena *arena, const tn_estimator_chain *chain) {
    const tn_score *score = &chain->scores.subplans;
    return tn_arena_printf(arena, "a median q-error of %s and a p95 of %s",
                           tn_factor_text(score->p50).text, tn_factor_text(score->p95).text);
}

static const char *times_of(tn_arena *arena, const tn_point *point, const tn_estimator_chain *chain,
                            const char *baseline) {
    tn_metric metric = tn_point_metric(point);
    tn_name_list gaps = {0};
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        tn_sample own = tn_sample_of(point, chain->arm, source),
                  first = tn_sample_of(point, 0, source);
        if (own.n == 0 || !tn_point_is_comparable(point, source) ||
            tn_sample_count_unfinished(own) + tn_sample_count_unfinished(first) > 0)
            continue;
        TN_PUSH(arena, &gaps,
                tn_arena_printf(arena, "%s %s is %s %s's", tn_run_source_name(source),
                                tn_metric_name(metric), tn_prose_gap(arena, own, first, metric),
                                baseline));
    }
    return gaps.n == 0 ? ""
           : gaps.n == 1
               ? tn_arena_printf(arena, " Its %s.", gaps.items[0])
               : tn_arena_printf(arena, " Its %s, and its %s.", gaps.items[0], gaps.items[1]);
}

void tn_say_of_estimators(tn_prose *prose, const tn_point *point) {
    tn_arena *arena = prose->arena;
    tn_estimator_chain_list chains = tn_chains_of(arena, point);
    if (chains.n < 2)
        return;
    const tn_estimator_chain *first = &chains.items[0];
    bool is_scored = first->scores.subplans.n > 0;
    if (is_scored)
        tn_say(prose, "Over %zu sub-plans, %s has %s.", first->scores.subplans.n, first->label,
               q_errors_of(arena, first));
    for (const tn_estimator_chain *chain = first + 1; chain < first + chains.n; chain++)
        tn_say(prose, "%s %schooses other joins for %zu of %zu queries.%s", chain->label,
               is_scored ? tn_arena_printf(arena, "has %s, and ", q_errors_of(arena, chain)) : "",
               chain->n_changed, chain->queries.n, times_of(arena, point, chain, first->label));
}
