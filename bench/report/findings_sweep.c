#include "bench/report/prose.h"
#include "bench/study/prices.h"

#include <math.h>

/* With more arms than this, only the baseline's points and the overall best's are compared. */
enum { MAX_FOLLOWED_ARMS = 3 };

/* A case goes by its name alone. */
static const char *name_of(tn_arena *arena, const tn_point *point) {
    const tn_sweep_point *sweep = &point->sweep;
    bool is_named = sweep->settings.n == 1 && sweep->settings.items[0].is_case;
    return tn_arena_printf(arena, "“%s”", is_named ? sweep->settings.items[0].text : sweep->label);
}

static void say_best_point(tn_prose *prose, const tn_study *study, size_t arm,
                           tn_run_source source) {
    tn_arena *arena = prose->arena;
    tn_sample *samples = TN_NEW_ARRAY(arena, tn_sample, study->points.n);
    const char **labels = TN_NEW_ARRAY(arena, const char *, study->points.n);
    for (size_t i = 0; i < study->points.n; i++) {
        samples[i] = tn_sample_of(&study->points.items[i], arm, source);
        labels[i] = name_of(arena, &study->points.items[i]);
    }
    const char *opening = tn_arena_printf(arena, "%s with %s", tn_prose_opening(source),
                                          tn_study_arm_label(study, arm));
    tn_say_winner(prose, opening, samples, labels, study->points.n, tn_study_metric(study));
}

/* The arm that every other is behind, or -1. */
static ptrdiff_t winner_at(tn_arena *arena, const tn_point *point, tn_run_source source) {
    tn_index_list ranking = tn_point_ranking(arena, point, source);
    for (size_t i = 1; i < ranking.n; i++) {
        if (!tn_sample_is_behind(tn_sample_of(point, ranking.items[i], source),
                                 tn_sample_of(point, ranking.items[0], source),
                                 tn_point_metric(point)))
            return -1;
    }
    return ranking.n > 0 && tn_point_is_comparable(point, source) ? (ptrdiff_t)ranking.items[0]
                                                                  : -1;
}

static void say_wins(tn_prose *prose, const tn_study *study, tn_run_source source) {
    tn_arena *arena = prose->arena;
    size_t n_arms = study->points.items[0].arms.n, n_open = 0, n_run = 0;
    size_t *wins = TN_NEW_ARRAY(arena, size_t, n_arms);
    for (size_t i = 0; i < study->points.n; i++) {
        if (!tn_point_has(&study->points.items[i], source))
            continue;
        ptrdiff_t winner = winner_at(arena, &study->points.items[i], source);
        ++*(winner < 0 ? &n_open : &wins[winner]);
        n_run++;
    }
    tn_name_list parts = {0};
    for (size_t arm = 0; arm < n_arms; arm++) {
        if (wins[arm] > 0)
            TN_PUSH(arena, &parts,
                    tn_arena_printf(arena, "%s wins at %zu", tn_study_arm_label(study, arm),
                                    wins[arm]));
    }
    if (n_open > 0)
        TN_PUSH(arena, &parts, tn_arena_printf(arena, "there is no clear winner at %zu", n_open));
    if (n_arms > 1 && n_run > 0)
        tn_say(prose, "Of the %zu %s points, %s.", n_run, tn_run_source_name(source),
               tn_prose_list(arena, parts.items, parts.n));
}

static void say_unfinished(tn_prose *prose, const tn_study *study) {
    tn_study_record_list runs = tn_study_records(study, prose->arena);
    size_t n_unfinished = 0;
    const tn_query_record *first = NULL;
    for (size_t i = 0; i < runs.n; i++) {
        const tn_query_record *query =
            tn_sample_first_unfinished((tn_sample){&runs.items[i].record, 1});
        n_unfinished += query != NULL;
        first = first ? first : query;
    }
    if (first)
        tn_say(prose,
               "In %zu of %zu runs a query failed or timed out. Their policies are not ranked at "
               "those points. The first is %s: %s.",
               n_unfinished, runs.n, first->name,
               first->reason ? first->reason : tn_query_status_name(first->status));
}

void tn_say_of_sweep(tn_prose *prose, const tn_study *study) {
    if (study->points.n == 1)
        return;
    size_t n_arms = study->points.items[0].arms.n;
    tn_configuration fastest = tn_study_fastest(study);
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        for (size_t arm = 0; arm < n_arms; arm++) {
            if (n_arms <= MAX_FOLLOWED_ARMS || arm == 0 || arm == fastest.arm)
                say_best_point(prose, study, arm, source);
        }
        say_wins(prose, study, source);
    }
    say_unfinished(prose, study);
}

static const char *describe(tn_arena *arena, const tn_offer *offer) {
    const char *policy = offer->point->arms.items[offer->arm].label;
    const char *where =
        offer->point->sweep.settings.n
            ? tn_arena_printf(arena, "%s with %s", name_of(arena, offer->point), policy)
            : policy;
    return tn_arena_printf(arena, "%s, which takes %s and costs %s an hour", where,
                           tn_units_format(offer->time.mean, TN_UNIT_SECONDS).text,
                           tn_price_text(offer->price).text);
}

static const tn_offer *fastest_of(tn_offer_list offers) {
    const tn_offer *fastest = NULL;
    for (const tn_offer *at = offers.items; at && at < offers.items + offers.n; at++) {
        if (!isnan(at->time.mean) && (!fastest || at->time.mean < fastest->time.mean))
            fastest = at;
    }
    return fastest;
}

/* The cheapest whose mean meets the target, though not its whole interval. */
static const tn_offer *likely_of(tn_offer_list offers, tn_target target) {
    for (const tn_offer *at = offers.items; at && at < offers.items + offers.n; at++) {
        if (at->verdict == TN_VERDICT_UNSURE && at->time.mean <= target.seconds)
            return at;
    }
    return NULL;
}

void tn_say_of_target(tn_prose *prose, const tn_study *study) {
    tn_arena *arena = prose->arena;
    tn_offer_list offers = tn_offers_of(arena, study);
    if (offers.n == 0)
        return;
    const char *target =
        tn_arena_printf(arena, "a %s of %s", tn_metric_name(study->target.metric),
                        tn_units_format(study->target.seconds, TN_UNIT_SECONDS).text);
    const tn_offer *met = tn_offers_first(offers, TN_VERDICT_MET);
    const tn_offer *unsure = likely_of(offers, study->target), *fastest = fastest_of(offers);
    if (met && met->price == 0)
        tn_say(prose, "The target of %s is met by %s: give hosts a \"price\" to find the cheapest.",
               target, describe(arena, met));
    else if (met)
        tn_say(prose, "The cheapest configuration that meets %s%s is %s.", target,
               isnan(met->time.margin) ? " on the one seed that was run" : "",
               describe(arena, met));
    else
        tn_say(prose, "No configuration %smeets %s.", unsure ? "clearly " : "", target);
    if (unsure && (!met || unsure->price < met->price))
        tn_say(prose, "More seeds may show that the target is met by %s.", describe(arena, unsure));
    else if (!met && fastest)
        tn_say(prose, "The nearest is %s.", describe(arena, fastest));
}
