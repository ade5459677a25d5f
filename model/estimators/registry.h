/* model/estimators/registry.h: estimators by name, and each one as a user has set it up. */
#pragma once
#include "model/estimators/join_block.h"
#include "tarn/estimator.h"
#include "vector/batch.h"

/* What a plug-in exports, as a const tarn_estimator. */
#define TN_ESTIMATOR_PLUGIN_SYMBOL "tarn_estimator_plugin"

typedef struct tn_estimators tn_estimators;

/* Holds the built-in estimators but `true` and `file`, which bench/plugins.c adds. */
tn_estimators *tn_estimators_new(void);
void tn_estimators_free(tn_estimators *estimators);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_estimators, tn_estimators_free)

/* Borrows a plug-in's estimator. Refuses another ABI version, a taken name or a missing part. */
bool tn_estimators_add(tn_estimators *estimators, const tarn_estimator *estimator, GError **error);

size_t tn_estimators_count(const tn_estimators *estimators);
const tarn_estimator *tn_estimators_at(const tn_estimators *estimators, size_t index);
/* NULL if there is none of that name. */
const tarn_estimator *tn_estimators_find(const tn_estimators *estimators, const char *name);

/* How estimators reach rows. bench/ implements it; it is all NULL where there is no data. */
typedef struct {
    /* Sends those columns of every row, in the same order on each call, on the calling thread. */
    bool (*scan)(void *context, const tn_table *table, tn_index_list columns, tn_batch_sink sink,
                 GError **error);
    void *context;
} tn_table_reader;

typedef struct {
    const char *folder; /* where relative paths start; NULL for the working folder */
    uint64_t seed;
    tn_table_reader reader;
    /* If set, a table without statistics has only the files that this rewritten plan selects. */
    const tn_plan *pruned;
    void *service; /* for an estimator that bench/ registers */
} tn_estimator_setup;

/* Reads NAME[:KEY=VALUE,...], where any estimator takes label=. The registry must outlive the
 * result. It keeps its synopsis between queries, and serves one thread at a time. */
tn_estimator *tn_estimator_new(const tn_estimators *estimators, const char *spelling,
                               const tn_estimator_setup *setup, GError **error);
void tn_estimator_free(tn_estimator *estimator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_estimator, tn_estimator_free)

/* For an estimator that bench/ registers: what its setup holds, and what is behind a view. */
void *tn_estimator_service(const tarn_estimator_context *context);
const tn_table *tn_estimator_table(const tarn_estimator_context *context, const tarn_table *view);
const tn_join_block *tn_estimator_block(const tarn_block *view);
/* For an estimator that builds part of its synopsis while it answers: moves that time. */
void tn_estimator_count_as_build(tarn_estimator_context *context, double seconds);

/* Its label, or else its spelling. */
const char *tn_estimator_label(const tn_estimator *estimator);

/* Adds the tables of a bound plan to those that the synopsis covers. It is built when next needed,
 * and built again after a new table, so announce a whole workload before planning any of it. */
void tn_estimator_announce(tn_estimator *estimator, const tn_plan *plan);
/* Names the query that is planned next, for estimators that look numbers up. Borrows the name. */
void tn_estimator_name_query(tn_estimator *estimator, const char *name);

typedef struct {
    size_t synopsis_bytes;
    double build_seconds, estimate_seconds;
    size_t n_estimates, n_fallbacks; /* sub-plans asked for, and those left to the fallback */
} tn_estimator_usage;

tn_estimator_usage tn_estimator_usage_so_far(const tn_estimator *estimator);

/* In the arena, or NULL unless it has so far declined most of the sub-plans that it was asked. */
const char *tn_estimator_warning(const tn_estimator *estimator, tn_arena *arena);
