/* The `duckdb` estimator: distinct counts and nothing else. A filter's constants play no part.
 * Source: DuckDB 1.5.1, src/optimizer/join_order/relation_statistics_helper.cpp and
 * cardinality_estimator.cpp. */
#include "base/bitset.h"
#include "model/estimators/builtin.h"

#include <glib.h>
#include <math.h>

/* RelationStatisticsHelper::DEFAULT_SELECTIVITY, applied once however many filters there are. */
static const double FILTERED_SHARE = 0.2;

static double relation_rows(const tarn_relation *relation) {
    const tarn_table *table = relation->table;
    if (!table)
        return relation->derived_rows;
    double by_equality = INFINITY;
    bool is_filtered = false;
    for (size_t i = 0; i < relation->n_filters; i++) {
        const tarn_filter *filter = &relation->filters[i];
        if (filter->is_implied)
            continue;
        is_filtered = true;
        if (filter->kind == TARN_FILTER_EQ && table->columns[filter->columns[0]].distinct > 0)
            by_equality =
                fmin(by_equality, ceil(table->rows / table->columns[filter->columns[0]].distinct));
    }
    if (by_equality < table->rows)
        return by_equality;
    return fmax(1, is_filtered ? floor(table->rows * FILTERED_SHARE) : table->rows);
}

/* The largest distinct count of the class's columns, or with none known, the smallest table. */
static double class_domain(const tarn_block *block, const tarn_join_class *class) {
    double distinct = 0, fewest_rows = INFINITY;
    for (size_t i = 0; i < class->n_columns; i++) {
        const tarn_join_column *column = &class->columns[i];
        const tarn_relation *relation = &block->relations[column->relation];
        fewest_rows =
            fmin(fewest_rows, relation->table ? relation->table->rows : relation->derived_rows);
        distinct = fmax(distinct, relation->table && column->table
                                      ? column->table->columns[column->column].distinct
                                      : column->distinct);
    }
    return fmax(1, distinct > 0 ? distinct : fewest_rows);
}

typedef struct {
    double domain;
    tarn_relation_set relations;
} join_key;

static int by_falling_domain(const void *a, const void *b) {
    const join_key *first = a, *second = b;
    if (first->domain != second->domain)
        return first->domain < second->domain ? 1 : -1;
    return (first->relations > second->relations) - (first->relations < second->relations);
}

static void on_block(tarn_estimator_context *context, tarn_block *block) {
    join_key *keys = block->state =
        context->allocate_for_block(block, block->n_classes, sizeof *keys);
    for (size_t i = 0; i < block->n_classes; i++) {
        keys[i].domain = class_domain(block, &block->classes[i]);
        for (size_t j = 0; j < block->classes[i].n_columns; j++)
            keys[i].relations |= tn_bitset_of(block->classes[i].columns[j].relation);
    }
    qsort(keys, block->n_classes, sizeof *keys, by_falling_domain);
}

/* Keys are taken by falling domain until they span the set. Those left over only count once for
 * each different domain among them. */
static double denominator(const tarn_block *block, tarn_relation_set set) {
    const join_key *keys = block->state;
    tarn_relation_set joined_with[64];
    for (uint32_t i = 0; i < block->n_relations; i++)
        joined_with[i] = tn_bitset_of(i);
    double product = 1, left_over = 0, last_left_over = 0;
    for (size_t i = 0; i < block->n_classes; i++) {
        tarn_relation_set members = keys[i].relations & set, merged = 0;
        uint32_t n_parts = 0;
        for (tarn_relation_set rest = members; rest; rest &= ~merged, n_parts++)
            merged |= joined_with[tn_bitset_first(rest)];
        for (tarn_relation_set rest = merged; rest; rest &= rest - 1)
            joined_with[tn_bitset_first(rest)] = merged;
        product *= pow(keys[i].domain, MAX(n_parts, 1) - 1);
        if (n_parts < tn_bitset_size(members) && keys[i].domain != last_left_over) {
            left_over++;
            last_left_over = keys[i].domain;
        }
    }
    return product * (1 + left_over);
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    double rows = 1, divisor = denominator(block, set);
    for (tarn_relation_set rest = set; rest; rest &= rest - 1)
        rows *= relation_rows(&block->relations[tn_bitset_first(rest)]);
    context->explain(block, "%.10g rows after filters, over %.10g for the keys' domains", rows,
                     divisor);
    for (size_t i = 0; i < block->n_residuals; i++) {
        if (!(block->residuals[i].relations & ~set) && tn_bitset_size(set) > 1)
            rows *= block->residuals[i].selectivity;
    }
    return isfinite(rows / divisor) ? floor(rows / divisor) : TARN_DECLINE;
}

const tarn_estimator tn_estimator_duckdb = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "duckdb",
    .summary = "DuckDB 1.5's rules: distinct counts, and a fifth for any range filter",
    .on_block = on_block,
    .estimate = estimate,
};
