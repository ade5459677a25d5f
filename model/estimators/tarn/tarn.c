/* The `tarn` estimator: degree bins, exact cells and a weighted sample. See synopsis.h. */
#include "base/bitset.h"
#include "model/estimators/builtin.h"
#include "model/estimators/tarn/joins.h"

#include <math.h>
#include <stdlib.h>

enum { BYTES };
static const tarn_parameter parameters[] = {
    [BYTES] = {"bytes", TARN_PARAMETER_BYTES, "300kB", .help = "The size of the synopsis",
               .min = 1000, .max = 1e9},
    {0},
};

static void on_build(tarn_estimator_context *context) {
    size_t budget_bytes = (size_t)context->arguments[BYTES].integer;
    const tn_synopsis *synopsis = context->state = tn_synopsis_build(context, budget_bytes);
    context->synopsis_bytes = synopsis ? tn_synopsis_bytes(synopsis) : 0;
    if (context->synopsis_bytes > budget_bytes)
        context->fail(context, "bytes=%zu is too little for these tables' columns: try %zu",
                      budget_bytes, 2 * context->synopsis_bytes);
}

static void on_free(tarn_estimator_context *context) {
    tn_synopsis_free(context->state);
}

static double distinct_values(const tarn_join_class *class) {
    double distinct = 0;
    for (const tarn_join_column *at = class->columns; at < class->columns + class->n_columns; at++)
        distinct =
            MAX(distinct, at->table ? at->table->columns[at->column].distinct : at->distinct);
    return distinct;
}

static int by_falling_distinct(const void *a, const void *b) {
    const tarn_join_class *first = *(const tarn_join_class *const *)a;
    const tarn_join_class *second = *(const tarn_join_class *const *)b;
    double difference = distinct_values(second) - distinct_values(first);
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : (first > second) - (first < second);
}

static GHashTable *new_memo(void) {
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static void on_block(tarn_estimator_context *context, tarn_block *block) {
    if (!context->state)
        return;
    tn_arena *arena = tn_arena_new();
    tn_open_block *open = block->state = TN_NEW(arena, tn_open_block);
    *open = (tn_open_block){
        .synopsis = context->state,
        .block = block,
        .arena = arena,
        .context = context,
        .unpacker = {arena, context->state, g_hash_table_new(NULL, NULL)},
        .taking_part = TN_NEW_ARRAY(arena, const float *, block->n_relations),
        .samples = new_memo(),
        .classes = TN_NEW_ARRAY(arena, const tarn_join_class *, block->n_classes),
        .messages = new_memo(),
        .selectivities = new_memo(),
    };
    for (size_t i = 0; i < block->n_classes; i++)
        open->classes[i] = &block->classes[i];
    qsort(open->classes, block->n_classes, sizeof(const tarn_join_class *), by_falling_distinct);
}

static void on_block_end(G_GNUC_UNUSED tarn_estimator_context *context, tarn_block *block) {
    tn_open_block *open = block->state;
    if (!open)
        return;
    g_hash_table_unref(open->unpacker.parts);
    g_hash_table_unref(open->samples);
    g_hash_table_unref(open->messages);
    g_hash_table_unref(open->selectivities);
    tn_arena_free(open->arena);
}

/* A table that cannot be scanned has NAN rows, so its sets are declined. */
static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    tn_open_block *open = block->state;
    double rows = open ? tn_joins_rows(open, set) : NAN;
    if (!isfinite(rows))
        return TARN_DECLINE;
    for (tarn_relation_set rest = set; rest; rest &= rest - 1) {
        const tn_filtered_sample *sample = tn_relations_sample(open, rest & -rest);
        context->explain(block, "%s has %.6g rows after its filters, by %s",
                         block->relations[tn_bitset_first(rest)].alias, sample->rows,
                         sample->passing ? "its cells and sample" : "its own estimate");
    }
    return rows;
}

static double distinct(G_GNUC_UNUSED tarn_estimator_context *context, tarn_block *block,
                       uint32_t relation, uint32_t column) {
    double values = block->state ? tn_joins_distinct(block->state, relation, column) : NAN;
    return isfinite(values) ? values : TARN_DECLINE;
}

const tarn_estimator tn_estimator_tarn = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "tarn",
    .summary = "Keys binned by degree, exact column counts and a join-weighted sample",
    .parameters = parameters,
    .on_build = on_build,
    .on_free = on_free,
    .on_block = on_block,
    .on_block_end = on_block_end,
    .estimate = estimate,
    .distinct = distinct,
};
