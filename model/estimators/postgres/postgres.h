/* model/estimators/postgres/postgres.h: the statistics and selectivities of PostgreSQL 15, on the
 * public contract. Sources: commands/analyze.c, utils/adt/selfuncs.c and
 * optimizer/path/clausesel.c.
 */
#pragma once
#include "model/estimators/builtin.h"
#include "model/estimators/values.h"

#include <glib.h>
#include <math.h>

/* A row of pg_statistic. */
typedef struct {
    tarn_type type;
    bool is_known;
    double null_fraction, distinct;
    tarn_value *common; /* the most frequent first */
    double *frequencies, common_share;
    size_t n_common;
    tarn_value *bounds; /* of buckets with equal shares of the other values */
    size_t n_bounds;
} tn_postgres_column;

/* One for each column. They come from a sample of 300 rows for each unit of `target` where there is
 * data, and otherwise from the table's statistics. */
tn_postgres_column *tn_postgres_analyze(tarn_estimator_context *context, const tarn_table *table,
                                        size_t target);

double tn_postgres_equality(const tn_postgres_column *column, const tarn_value *value);
/* Of a relation's filters together. Leaves out those that the optimizer derived. */
double tn_postgres_filters(tarn_estimator_context *context, const tn_postgres_column *columns,
                           const tarn_relation *relation);
double tn_postgres_join(const tn_postgres_column *a, const tn_postgres_column *b);
