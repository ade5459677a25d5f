#include "bench/study/prices.h"

#include <math.h>
#include <stdlib.h>

const char *tn_verdict_name(tn_verdict verdict) {
    static const char *const names[] = {[TN_VERDICT_MET] = "met",
                                        [TN_VERDICT_UNSURE] = "within the noise",
                                        [TN_VERDICT_MISSED] = "missed",
                                        [TN_VERDICT_UNFINISHED] = "unfinished"};
    return names[verdict];
}

tn_short_text tn_price_text(double price) {
    tn_short_text shown;
    g_snprintf(shown.text, sizeof shown.text, "%.10g", price);
    return shown;
}

/* Rounded as it is shown, so that equal prices do not differ by the order of their sum. */
static double price_of(const tn_cluster *cluster) {
    long double price = 0;
    for (uint32_t i = 0; i < cluster->n_hosts; i++)
        price += cluster->hosts[i].price;
    return g_ascii_strtod(tn_price_text((double)price).text, NULL);
}

static tn_verdict judge(tn_sample sample, tn_mean time, double target_s) {
    if (tn_sample_count_unfinished(sample) > 0 || isnan(time.mean))
        return TN_VERDICT_UNFINISHED;
    double margin = isnan(time.margin) ? 0 : time.margin;
    return time.mean + margin <= target_s  ? TN_VERDICT_MET
           : time.mean - margin > target_s ? TN_VERDICT_MISSED
                                           : TN_VERDICT_UNSURE;
}

static tn_offer offer_of(const tn_point *point, size_t arm, double price, tn_target target) {
    tn_offer offer = {point, arm, price, .time = {-INFINITY, NAN}};
    for (tn_run_source source = 0; source < (tn_run_source)TN_N_RUN_SOURCES; source++) {
        tn_sample sample = tn_sample_of(point, arm, source);
        if (sample.n == 0)
            continue;
        tn_mean time = tn_sample_mean(sample, target.metric);
        tn_verdict verdict = judge(sample, time, target.seconds);
        if (verdict > offer.verdict || (verdict == offer.verdict && time.mean > offer.time.mean)) {
            offer.verdict = verdict;
            offer.time = verdict == TN_VERDICT_UNFINISHED ? (tn_mean){NAN, NAN} : time;
        }
    }
    return offer;
}

static int compare_offers(const void *left, const void *right) {
    const tn_offer *a = left, *b = right;
    const double gaps[] = {a->price - b->price, (double)a->verdict - (double)b->verdict,
                           a->time.mean - b->time.mean, (double)(a->point - b->point),
                           (double)a->arm - (double)b->arm};
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++) {
        if (islessgreater(gaps[i], 0))
            return gaps[i] < 0 ? -1 : 1;
    }
    return 0;
}

tn_offer_list tn_offers_of(tn_arena *arena, const tn_study *study) {
    tn_offer_list offers = {0};
    for (size_t i = 0; i < study->points.n && !isnan(study->target.seconds); i++) {
        const tn_point *point = &study->points.items[i];
        double price = price_of(point->scenario->cluster);
        size_t n_arms = tn_point_is_comparable(point, tn_point_main_source(point))
                            ? point->arms.n
                            : point->scenario->schedulers.n;
        for (size_t arm = 0; arm < n_arms; arm++)
            TN_PUSH(arena, &offers, offer_of(point, arm, price, study->target));
    }
    if (offers.n > 0)
        qsort(offers.items, offers.n, sizeof *offers.items, compare_offers);
    return offers;
}

const tn_offer *tn_offers_first(tn_offer_list offers, tn_verdict verdict) {
    for (size_t i = 0; i < offers.n; i++) {
        if (offers.items[i].verdict == verdict)
            return &offers.items[i];
    }
    return NULL;
}
