/* model/estimators/rivals/rival.h: the state that the estimators in this folder share.
 *
 * Their sources are told the join keys before they build. Here the keys come with the queries, so
 * whatever depends on one is a part of the synopsis that is made on first use. A part depends on
 * its request alone, so no estimate depends on the order of the queries. */
#pragma once
#include "base/bitset.h"
#include "base/list.h"
#include "model/estimators/values.h"

/* Whole columns of a larger table are not held in memory. */
#define TN_RIVAL_MAX_ROWS 50e6

typedef struct {
    tarn_estimator_context *context;
    tn_arena *arena; /* lasts until on_free */
    uint64_t seed;
    GHashTable *parts;
    bool is_building;         /* in on_build or in a part, so that the time is counted already */
    uint32_t n_key_variables; /* see network.h */
} tn_rival;

/* An on_build and an on_free, between which context->state is a tn_rival. */
void tn_rival_open(tarn_estimator_context *context);
void tn_rival_close(tarn_estimator_context *context);

typedef void tn_rival_table_builder(tn_rival *rival, const tarn_table *table);
/* For an on_build with work of its own: opens, and then builds for each table. */
void tn_rival_open_with(tarn_estimator_context *context, tn_rival_table_builder *build);

/* Returns NULL if a table could not be read. */
typedef const void *tn_rival_maker(tn_rival *rival, const void *request);

/* Calls `make` once for each request, and counts that as build time. Requests are compared as
 * bytes, so they must have no padding. */
const void *tn_rival_part(tn_rival *rival, tn_rival_maker *make, const void *request, size_t bytes);

/* Zeroed memory that counts towards the synopsis' size. */
void *tn_rival_keep(tn_rival *rival, size_t count, size_t size);
#define TN_RIVAL_KEEP(rival, type, count) ((type *)tn_rival_keep(rival, count, sizeof(type)))
