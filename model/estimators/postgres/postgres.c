/* The `postgres` estimator. PostgreSQL sizes a join once, from the first two parts that its search
 * puts together, with one clause for each class of equal columns.
 * Sources: joinrels.c, equivclass.c and calc_joinrel_size_estimate in costsize.c. */
#include "model/estimators/postgres/postgres.h"

#include "base/bitset.h"

enum { TARGET };

static const tarn_parameter parameters[] = {
    [TARGET] = {"target", TARN_PARAMETER_INTEGER, "100",
                .help = "default_statistics_target: common values and buckets for each column",
                .min = 1, .max = 10000},
    {0},
};

typedef struct {
    tarn_relation_set relations;
    const tarn_value *constant; /* that a filter makes its columns equal to, or NULL */
    double *selectivities;      /* for each two of its columns; 0 until it is needed */
} class_state;

typedef struct {
    double *rows; /* by relation, after its filters */
    class_state *classes;
} block_state;

static void on_build(tarn_estimator_context *context) {
    tn_postgres_column **tables = context->state =
        context->allocate(context, context->n_tables, sizeof(tn_postgres_column *));
    for (uint32_t i = 0; i < context->n_tables; i++)
        tables[i] = tn_postgres_analyze(context, &context->tables[i],
                                        (size_t)context->arguments[TARGET].integer);
}

static const tn_postgres_column *columns_of(const tarn_estimator_context *context,
                                            const tarn_table *table) {
    return ((tn_postgres_column **)context->state)[table->index];
}

static tn_postgres_column statistics_of(const tarn_estimator_context *context,
                                        const tarn_block *block, const tarn_join_column *column) {
    static const double GUESSED_DISTINCT = 200;
    const tarn_relation *relation = &block->relations[column->relation];
    if (relation->table && column->table)
        return columns_of(context, column->table)[column->column];
    double distinct = column->distinct > 0 ? column->distinct : GUESSED_DISTINCT;
    return (tn_postgres_column){
        .distinct = MAX(1, relation->table ? distinct : MIN(distinct, relation->derived_rows))};
}

static const tarn_value *constant_of(const tarn_block *block, const tarn_join_column *column) {
    const tarn_relation *relation = &block->relations[column->relation];
    for (size_t i = 0; i < relation->n_filters; i++) {
        const tarn_filter *filter = &relation->filters[i];
        if (filter->kind == TARN_FILTER_EQ && !filter->is_implied &&
            filter->columns[0] == column->column)
            return filter->values;
    }
    return NULL;
}

/* A class with a constant has no join clause: each of its columns is filtered instead. */
static void open_class(tarn_estimator_context *context, const tarn_block *block, size_t number) {
    block_state *state = block->state;
    const tarn_join_class *class = &block->classes[number];
    class_state *own = &state->classes[number];
    own->selectivities =
        context->allocate_for_block(block, class->n_columns * class->n_columns, sizeof(double));
    for (size_t i = 0; i < class->n_columns; i++) {
        own->relations |= tn_bitset_of(class->columns[i].relation);
        own->constant = own->constant ? own->constant : constant_of(block, &class->columns[i]);
    }
    for (size_t i = 0; own->constant && i < class->n_columns; i++) {
        const tarn_join_column *column = &class->columns[i];
        tn_postgres_column statistics = statistics_of(context, block, column);
        if (block->relations[column->relation].table && !constant_of(block, column))
            state->rows[column->relation] *= tn_postgres_equality(&statistics, own->constant);
    }
}

/* clamp_row_est */
static double whole_rows(double rows) {
    return rint(CLAMP(rows, 1, 1e100));
}

static void on_block(tarn_estimator_context *context, tarn_block *block) {
    block_state *state = block->state = context->allocate_for_block(block, 1, sizeof *state);
    state->rows = context->allocate_for_block(block, block->n_relations, sizeof(double));
    state->classes = context->allocate_for_block(block, block->n_classes, sizeof(class_state));
    for (uint32_t i = 0; i < block->n_relations; i++) {
        const tarn_relation *relation = &block->relations[i];
        state->rows[i] = relation->derived_rows;
        if (relation->table)
            state->rows[i] =
                relation->table->rows *
                tn_postgres_filters(context, columns_of(context, relation->table), relation);
    }
    for (size_t i = 0; i < block->n_classes; i++)
        open_class(context, block, i);
}

static size_t first_column_in(const tarn_join_class *class, tarn_relation_set set) {
    size_t i = 0;
    while (!(set >> class->columns[i].relation & 1))
        i++;
    return i;
}

static double join_selectivity(tarn_estimator_context *context, const tarn_block *block,
                               tarn_relation_set joined, tarn_relation_set added) {
    const block_state *state = block->state;
    double share = 1;
    for (size_t i = 0; i < block->n_classes; i++) {
        const tarn_join_class *class = &block->classes[i];
        const class_state *own = &state->classes[i];
        if (own->constant || !(own->relations & joined) || !(own->relations & added))
            continue;
        size_t a = first_column_in(class, joined), b = first_column_in(class, added);
        double *known = &own->selectivities[a * class->n_columns + b];
        if (*known == 0) {
            tn_postgres_column left = statistics_of(context, block, &class->columns[a]);
            tn_postgres_column right = statistics_of(context, block, &class->columns[b]);
            *known = tn_postgres_join(&left, &right);
        }
        share *= *known;
    }
    for (size_t i = 0; joined && i < block->n_residuals; i++) {
        tarn_relation_set relations = block->residuals[i].relations;
        if ((relations & added) && !(relations & ~(joined | added)))
            share *= block->residuals[i].selectivity;
    }
    return share;
}

/* The search adds relations in the order of FROM, as far as join clauses allow. */
static tarn_relation_set next_relation(const tarn_block *block, tarn_relation_set joined,
                                       tarn_relation_set rest) {
    const block_state *state = block->state;
    tarn_relation_set linked = 0;
    for (size_t i = 0; i < block->n_classes; i++)
        linked |= state->classes[i].relations & joined ? state->classes[i].relations & rest : 0;
    return linked ? linked & -linked : rest & -rest;
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    const block_state *state = block->state;
    double rows = 1;
    for (tarn_relation_set joined = 0; joined != set;) {
        tarn_relation_set added = next_relation(block, joined, set & ~joined);
        const tarn_relation *relation = &block->relations[tn_bitset_first(added)];
        double own_rows = whole_rows(state->rows[relation - block->relations]);
        double share = join_selectivity(context, block, joined, added);
        rows = whole_rows(rows * own_rows * share);
        if (joined)
            context->explain(block, "joins the %.0f rows of %s with selectivity %.4g", own_rows,
                             relation->alias, share);
        else
            context->explain(block, "%s has %.0f rows after its filters", relation->alias,
                             own_rows);
        joined |= added;
    }
    return rows;
}

const tarn_estimator tn_estimator_postgres = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "postgres",
    .summary = "PostgreSQL 15's rules: common values and histograms from a sample",
    .parameters = parameters,
    .on_build = on_build,
    .on_block = on_block,
    .estimate = estimate,
};
