/* bench/study/prices.h: what each configuration costs, and whether it meets the study's target. */
#pragma once
#include "bench/study/summary.h"

/* From the best. */
typedef enum {
    TN_VERDICT_MET,    /* by the whole 95% interval */
    TN_VERDICT_UNSURE, /* the interval holds the target */
    TN_VERDICT_MISSED,
    TN_VERDICT_UNFINISHED,
} tn_verdict;

const char *tn_verdict_name(tn_verdict verdict);

/* One arm at one point. If it was both simulated and measured, the worse of the two counts. */
typedef struct {
    const tn_point *point;
    size_t arm;
    double price; /* of all its hosts, for an hour */
    tn_mean time;
    tn_verdict verdict;
} tn_offer;
typedef TN_LIST(tn_offer) tn_offer_list;

/* By price, then verdict, then time. There are none without a target. Where times rest on
 * estimates only the first estimator makes offers, since a low guess would look cheap. */
tn_offer_list tn_offers_of(tn_arena *arena, const tn_study *study);
/* The cheapest with that verdict, or NULL. */
const tn_offer *tn_offers_first(tn_offer_list offers, tn_verdict verdict);

tn_short_text tn_price_text(double price);
