/* The `sample` estimator: correlated sampling. Tables that join on a key keep the rows whose key
 * hashes below their rate, with one hash for all, so a key's rows survive together. The samples'
 * join is counted exactly and divided by the chance that a row of the result survives.
 * Source: Vengerov et al., "Join Size Estimation Subject to Filter Conditions", VLDB 2015. */
#include "base/random.h"
#include "model/estimators/builtin.h"
#include "model/estimators/rivals/join_tree.h"
#include "model/estimators/rivals/rows.h"

#include <math.h>

enum { RATE, MIN_ROWS, MAX_ROWS, MIN_KEYS };
static const tarn_parameter parameters[] = {
    [RATE] = {"rate", TARN_PARAMETER_NUMBER, "0.05", .help = "Share of a table in each sample",
              .min = 1e-9, .max = 1},
    [MIN_ROWS] = {"min_rows", TARN_PARAMETER_INTEGER, "2000",
                  .help = "Raises a small table's rate to sample this many rows",
                  .max = TN_RIVAL_MAX_ROWS},
    [MAX_ROWS] = {"max_rows", TARN_PARAMETER_INTEGER, "100000",
                  .help = "Lowers a large table's rate to sample this many rows", .min = 1,
                  .max = TN_RIVAL_MAX_ROWS},
    [MIN_KEYS] = {"min_keys", TARN_PARAMETER_INTEGER, "20",
                  .help = "Samples by row where fewer values of the key would be sampled"},
    {0},
};

/* Which sample. Those of different streams are independent. */
typedef struct {
    uint32_t table;
    uint32_t column; /* TARN_NO_COLUMN for a sample by row */
    uint32_t stream;
} draw;

/* A sample under one relation's filters. A block's state is a chain of these for each relation. */
typedef struct filtered {
    const tn_rival_rows *sample;
    uint8_t *keep;
    struct filtered *next;
} filtered;

static double table_rate(const tarn_estimator_context *context, const tarn_table *table) {
    const tarn_argument *arguments = context->arguments;
    double rows = fmax(1, table->rows);
    double rate = fmax(arguments[RATE].number, arguments[MIN_ROWS].number / rows);
    return fmin(1, fmin(rate, arguments[MAX_ROWS].number / rows));
}

static const void *make_sample(tn_rival *rival, const void *request) {
    const draw *wanted = request;
    const tarn_table *table = &rival->context->tables[wanted->table];
    tn_rival_reading reading = {.rate = table_rate(rival->context, table),
                                .salt = tn_rival_extend_code(rival->seed, wanted->stream)};
    tn_rival_key key = {wanted->table, 1, {wanted->column}};
    if (wanted->column == TARN_NO_COLUMN)
        reading.salt = tn_rival_extend_code(reading.salt, tn_random_stream(0, table->name).state);
    else
        reading.hashed_key = &key;
    const tn_rival_rows *rows = tn_rival_read(rival->context, rival->arena, table, reading);
    rival->context->synopsis_bytes += rows ? rows->bytes : 0;
    return rows;
}

typedef struct {
    const tarn_estimator_context *context;
    const tn_rival_graph *graph;
    tarn_relation_set undecided; /* of the relations that are not held whole */
    draw *draws;                 /* by relation */
    uint32_t n_keys_used;
    double chance; /* that a row of the join survives */
} design;

static const tarn_table *table_of(const design *d, uint32_t relation) {
    return d->graph->block->relations[relation].table;
}

/* A key survives in all the tables if it does in the one with the lowest rate. */
static double lowest_rate(const design *d, tarn_relation_set relations) {
    double rate = 1;
    for (; relations; relations &= relations - 1)
        rate = fmin(rate, table_rate(d->context, table_of(d, tn_bitset_first(relations))));
    return rate;
}

/* The class that ties together the most undecided relations, at least two; then the finest. */
static const tn_rival_class *best_class(const design *d) {
    const tn_rival_class *best = NULL;
    uint32_t most = 1;
    for (size_t i = 0; i < d->graph->classes.n; i++) {
        const tn_rival_class *class = &d->graph->classes.items[i];
        tarn_relation_set members = class->relations & d->undecided;
        uint32_t n = tn_bitset_size(members);
        bool is_fine =
            class->distinct * lowest_rate(d, members) >= d->context->arguments[MIN_KEYS].number;
        if (is_fine && (n > most || (best && n == most && class->distinct > best->distinct))) {
            best = class;
            most = n;
        }
    }
    return best;
}

static void sample_by_key(design *d, const tn_rival_class *class) {
    tarn_relation_set members = class->relations & d->undecided;
    for (tarn_relation_set rest = members; rest; rest &= rest - 1) {
        uint32_t relation = tn_bitset_first(rest);
        d->draws[relation].column = class->columns[relation];
        d->draws[relation].stream = d->n_keys_used;
    }
    d->n_keys_used++;
    d->chance *= lowest_rate(d, members);
    d->undecided &= ~members;
}

/* A table that comes twice needs two samples, or each row would always meet itself. */
static void sample_rest_by_row(design *d) {
    for (tarn_relation_set rest = d->undecided; rest; rest &= rest - 1) {
        uint32_t relation = tn_bitset_first(rest);
        for (tarn_relation_set earlier = d->undecided & ~rest; earlier; earlier &= earlier - 1)
            d->draws[relation].stream +=
                table_of(d, tn_bitset_first(earlier)) == table_of(d, relation);
        d->chance *= table_rate(d->context, table_of(d, relation));
    }
}

static design choose_samples(const tarn_estimator_context *context, tn_arena *arena,
                             const tn_rival_graph *graph) {
    design d = {context, graph, .draws = TN_NEW_ARRAY(arena, draw, graph->block->n_relations),
                .chance = 1};
    for (tarn_relation_set rest = graph->set; rest; rest &= rest - 1) {
        uint32_t relation = tn_bitset_first(rest);
        d.draws[relation] = (draw){table_of(&d, relation)->index, .column = TARN_NO_COLUMN};
        if (table_rate(context, table_of(&d, relation)) < 1)
            d.undecided |= tn_bitset_of(relation);
    }
    for (const tn_rival_class *class; (class = best_class(&d));)
        sample_by_key(&d, class);
    sample_rest_by_row(&d);
    return d;
}

static const filtered *filter_sample(tarn_estimator_context *context, const tarn_block *block,
                                     uint32_t relation, const draw *wanted) {
    const tn_rival_rows *sample =
        tn_rival_part(context->state, make_sample, wanted, sizeof *wanted);
    if (!sample)
        return NULL;
    filtered **link = (filtered **)block->state + relation;
    while (*link && (*link)->sample != sample)
        link = &(*link)->next;
    if (!*link) {
        *link = context->allocate_for_block(block, 1, sizeof **link);
        (*link)->sample = sample;
        (*link)->keep = context->allocate_for_block(block, sample->batch.n_rows, 1);
        tn_rival_filter(context, &block->relations[relation], &sample->batch, (*link)->keep);
    }
    return *link;
}

/* For each sampled row, the rows that it makes when joined with the branches below it. */
typedef struct {
    const tarn_table *table;
    const tarn_batch *batch;
    double *rows;
} tally;

static void fold_into_parent(tn_arena *arena, const tn_rival_branch *branch, const tally *child,
                             const tally *parent) {
    tn_rival_numbering keys = {.arena = arena};
    double *sums = TN_NEW_ARRAY(arena, double, child->batch->n_rows);
    uint64_t code;
    for (size_t row = 0; row < child->batch->n_rows; row++) {
        if (child->rows[row] > 0 &&
            tn_rival_key_code(child->table, &branch->key, child->batch, row, &code))
            sums[tn_rival_number(&keys, code)] += child->rows[row];
    }
    for (size_t row = 0; row < parent->batch->n_rows; row++) {
        uint32_t number = TN_RIVAL_NO_NUMBER;
        if (parent->rows[row] > 0 &&
            tn_rival_key_code(parent->table, &branch->parent_key, parent->batch, row, &code))
            number = tn_rival_find_number(&keys, code);
        parent->rows[row] *= number == TN_RIVAL_NO_NUMBER ? 0 : sums[number];
    }
}

/* Negative if a sample could not be read. */
static double count_join(tarn_estimator_context *context, tn_arena *arena, const design *d,
                         const tn_rival_tree *tree) {
    tally *tallies = TN_NEW_ARRAY(arena, tally, tree->n);
    for (uint32_t i = 0; i < tree->n; i++) {
        uint32_t relation = tree->branches[i].relation;
        const filtered *input =
            filter_sample(context, d->graph->block, relation, &d->draws[relation]);
        if (!input)
            return TARN_DECLINE;
        const tarn_batch *batch = &input->sample->batch;
        tallies[i] =
            (tally){table_of(d, relation), batch, TN_NEW_ARRAY(arena, double, batch->n_rows)};
        for (size_t row = 0; row < batch->n_rows; row++)
            tallies[i].rows[row] = input->keep[row];
    }
    for (uint32_t i = tree->n - 1; i > 0; i--)
        fold_into_parent(arena, &tree->branches[i], &tallies[i],
                         &tallies[tree->branches[i].parent]);
    double count = 0;
    for (size_t row = 0; row < tallies[0].batch->n_rows; row++)
        count += tallies[0].rows[row];
    return count;
}

static void on_block(tarn_estimator_context *context, tarn_block *block) {
    block->state = context->allocate_for_block(block, block->n_relations, sizeof(filtered *));
}

static double count_in_samples(tn_rival *rival, tn_arena *arena, const tn_rival_graph *graph) {
    design d = choose_samples(rival->context, arena, graph);
    tn_rival_tree tree = tn_rival_span(arena, graph, tn_bitset_first(graph->set));
    double count = count_join(rival->context, arena, &d, &tree);
    if (count < 0)
        return TARN_DECLINE;
    rival->context->explain(graph->block, "%.10g rows in the samples, each with a chance of %.4g",
                            count, d.chance);
    double rows = count / d.chance * tree.selectivity;
    /* An empty join of samples says little, unless they are the whole tables. */
    return count > 0 || d.chance == 1 ? rows : TARN_DECLINE;
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    return tn_rival_estimate(context, block, set, count_in_samples);
}

const tarn_estimator tn_estimator_sample = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "sample",
    .summary = "Correlated sampling: joins the rows whose keys hash below a rate",
    .parameters = parameters,
    .on_build = tn_rival_open,
    .on_free = tn_rival_close,
    .on_block = on_block,
    .estimate = estimate,
};
