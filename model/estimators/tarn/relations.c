/* model/estimators/tarn/relations.c: each relation's filtered sample, made once for a block. */
#include "model/estimators/tarn/joins.h"

#include "base/bitset.h"
#include "base/list.h"
#include "model/estimators/tarn/packing.h"

#include <math.h>

/* Filters that the optimizer derived from two equal columns are left to the twins' flags, since
 * cells cannot tell whether two values are equal. */
static void require_equal(const tn_open_block *open, tn_filtered_sample *sample,
                          const tn_table_synopsis *table, const tn_twin_keys *twins) {
    const uint8_t *are_equal = tn_unpack_array(
        open->arena, open->synopsis->packed->data + twins->are_equal, table->n_sampled);
    sample->rows = 0;
    sample->is_whole = false;
    for (uint32_t row = 0; row < table->n_sampled; row++)
        sample->rows += sample->passing[row] *= (float)are_equal[row];
}

static bool are_in_one_class(const tarn_block *block, uint32_t relation,
                             const tn_twin_keys *twins) {
    for (const tarn_join_class *class = block->classes; class < block->classes + block->n_classes;
         class ++) {
        int n_found = 0;
        for (const tarn_join_column *at = class->columns; at < class->columns + class->n_columns;
             at++)
            n_found += at->relation == relation &&
                       (at->column == twins->first || at->column == twins->second);
        if (n_found == 2)
            return true;
    }
    return false;
}

static bool is_equality_of(const tarn_filter *filter, const tn_twin_keys *twins) {
    return filter->is_implied && filter->n_columns == 2 &&
           MIN(filter->columns[0], filter->columns[1]) == twins->first &&
           MAX(filter->columns[0], filter->columns[1]) == twins->second;
}

static bool is_left_to_twins(const tarn_block *block, uint32_t relation,
                             const tn_table_synopsis *table, const tarn_filter *filter) {
    for (const tn_twin_keys *twins = table->twins; twins < table->twins + table->n_twins; twins++) {
        if (is_equality_of(filter, twins) && are_in_one_class(block, relation, twins))
            return true;
    }
    return false;
}

static tn_filtered_sample filter_relations(const tn_open_block *open, tarn_relation_set same_row) {
    const tarn_block *block = open->block;
    uint32_t first = tn_bitset_first(same_row);
    tarn_relation merged = block->relations[first];
    if (!merged.table)
        return (tn_filtered_sample){.rows = merged.derived_rows, .implied_share = 1};
    const tn_table_synopsis *table = &open->synopsis->tables[merged.table->index];
    if (table->n_sampled == 0)
        return (tn_filtered_sample){.rows = table->columns ? table->rows : NAN, .implied_share = 1};

    TN_LIST(tarn_filter) filters = {0};
    for (tarn_relation_set rest = same_row; rest; rest &= rest - 1) {
        uint32_t index = tn_bitset_first(rest);
        const tarn_relation *relation = &block->relations[index];
        for (size_t i = 0; i < relation->n_filters; i++) {
            if (!is_left_to_twins(block, index, table, &relation->filters[i]))
                TN_PUSH(open->arena, &filters, relation->filters[i]);
        }
    }
    merged.filters = filters.items;
    merged.n_filters = filters.n;
    tn_filtered_sample sample = tn_filters_apply(&open->unpacker, open->context, &merged);
    for (uint32_t i = 0; i < table->n_twins; i++) {
        if (are_in_one_class(block, first, &table->twins[i]))
            require_equal(open, &sample, table, &table->twins[i]);
    }
    return sample;
}

const tn_filtered_sample *tn_relations_sample(tn_open_block *open, tarn_relation_set same_row) {
    g_autoptr(GBytes) key = g_bytes_new(&same_row, sizeof same_row);
    tn_filtered_sample *sample = g_hash_table_lookup(open->samples, key);
    if (!sample) {
        sample = TN_NEW(open->arena, tn_filtered_sample);
        *sample = filter_relations(open, same_row);
        g_hash_table_insert(open->samples, g_steal_pointer(&key), sample);
    }
    return sample;
}
