/* model/estimators/host/host.h: Tarn's side of the contract in tarn/estimator.h. It shows tables,
 * filters and join blocks in the public types, and checks what an estimator answers. */
#pragma once
#include "base/random.h"
#include "model/estimators/estimation.h"
#include "model/estimators/registry.h"

struct tn_estimator {
    tarn_estimator_context context; /* first, so that callbacks can find the rest */
    const tarn_estimator *definition;
    const char *label, *query_name;
    tn_estimator_setup setup;
    tn_estimator *fallback; /* NULL for the rules */
    tn_arena *arena;

    TN_LIST(const tn_table *) announced; /* sorted by name */
    TN_LIST(const tn_table *) covered;   /* those behind context.tables */
    tn_arena *synopsis;                  /* NULL until it is built */
    GPtrArray *open_blocks;
    tn_random random;
    GError *error; /* raised by the callback that is running */
    tn_estimator_usage usage;
};

static inline tn_estimator *tn_host_of(tarn_estimator_context *context) {
    return (tn_estimator *)context;
}

/* A block as one estimator sees it. */
typedef struct tarn_block_private tn_host_block;
struct tarn_block_private {
    tarn_block view;
    tn_estimator *estimator;
    tn_join_block *block;
    tn_arena *arena;          /* NULL until the estimator is shown the block, and after */
    GPtrArray *evaluators;    /* of tn_filter */
    tn_estimate_trail *trail; /* of the estimate being made, if one is kept */
    tn_host_block *fallback;
};

/* estimator.c */

double tn_host_seconds_now(void);
/* Builds the synopsis unless it covers every announced table. Failure leaves estimator->error. */
void tn_host_build(tn_estimator *estimator);
void tn_host_announce_node(tn_estimator *estimator, const tn_node *node);

/* tables.c */

tarn_value tn_host_value(tn_arena *arena, const tn_value *value);
/* Sets context.tables from the covered ones. */
bool tn_host_describe_tables(tn_estimator *estimator, GError **error);
/* NULL if the synopsis does not cover the table. */
const tarn_table *tn_host_table_view(const tn_estimator *estimator, const tn_table *table);

/* scan.c */
bool tn_host_scan(tarn_estimator_context *context, const tarn_table *table, const uint32_t *columns,
                  size_t n_columns, tarn_batch_callback *callback, void *argument);

/* filters.c */

tarn_filter tn_host_describe_filter(tn_host_block *owner, size_t input, const tn_expr *expr);
void tn_host_evaluate(const tarn_filter *filter, const tarn_batch *batch, uint8_t *keep);
double tn_host_default_selectivity(const tarn_filter *filter);
const char *tn_host_filter_sql(const tarn_filter *filter);

/* block_view.c */

void tn_host_describe_block(tn_host_block *owner);

/* blocks.c */

/* Fills in the context's functions that take a block. */
void tn_host_offer_block_services(tarn_estimator_context *context);
/* Tells the estimator that the block has ended. A later question shows it the block anew. */
void tn_host_end_block(tn_host_block *owner);
