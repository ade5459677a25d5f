/* The `wander-join` estimator: random walks over the data. A walk starts at any row of one table,
 * steps to any matching row of each further table, and weighs the product of its numbers of
 * choices; it weighs 0 if it finds no match or fails a filter. The mean weight is unbiased.
 * Source: Li, Wu, Yi and Zhao, "Wander Join: Online Aggregation via Random Walks", SIGMOD 2016. */
#include "base/random.h"
#include "model/estimators/builtin.h"
#include "model/estimators/rivals/join_tree.h"
#include "model/estimators/rivals/rows.h"

enum { WALKS, TRIALS };
static const tarn_parameter parameters[] = {
    [WALKS] = {"walks", TARN_PARAMETER_INTEGER, "1000", .help = "Walks for each estimate", .min = 1,
               .max = 1e6},
    [TRIALS] = {"trials", TARN_PARAMETER_INTEGER, "100",
                .help = "Walks from each table, to choose where to start", .min = 1, .max = 1e6},
    {0},
};

/* A table's rows, grouped by a key. */
typedef struct {
    tn_rival_numbering keys;
    uint32_t *starts; /* by number, and one more */
    uint32_t *rows;
} key_index;

static const void *make_column(tn_rival *rival, const void *request) {
    const tn_rival_key *key = request;
    const tn_rival_rows *rows =
        tn_rival_read(rival->context, rival->arena, &rival->context->tables[key->table],
                      (tn_rival_reading){key->columns, key->n_columns, .rate = 1});
    rival->context->synopsis_bytes += rows ? rows->bytes : 0;
    return rows;
}

/* A table with the columns that have been asked for so far. */
typedef struct {
    const tarn_table *table;
    tarn_vector *columns;
    size_t n_rows;
} held_table;

static bool hold_table(tn_rival *rival, tn_arena *arena, const tarn_table *table,
                       held_table *held) {
    tn_rival_key no_columns = {.table = table->index};
    const tn_rival_rows *rows =
        table->rows <= TN_RIVAL_MAX_ROWS
            ? tn_rival_part(rival, make_column, &no_columns, sizeof no_columns)
            : NULL;
    *held = (held_table){table, TN_NEW_ARRAY(arena, tarn_vector, table->n_columns),
                         rows ? rows->n_scanned : 0};
    return rows;
}

static bool hold_columns(tn_rival *rival, const held_table *held, const uint32_t *columns,
                         size_t n) {
    for (size_t i = 0; i < n; i++) {
        tn_rival_key key = {held->table->index, 1, {columns[i]}};
        const tn_rival_rows *rows = tn_rival_part(rival, make_column, &key, sizeof key);
        if (!rows || rows->n_scanned != held->n_rows)
            return false;
        held->columns[columns[i]] = rows->batch.columns[columns[i]];
    }
    return true;
}

static void group_rows(tn_rival *rival, key_index *index, const uint32_t *numbers, size_t n_rows) {
    index->starts = TN_RIVAL_KEEP(rival, uint32_t, index->keys.n + 1);
    for (size_t row = 0; row < n_rows; row++) {
        if (numbers[row] != TN_RIVAL_NO_NUMBER)
            index->starts[numbers[row]]++;
    }
    for (uint32_t number = 1; number <= index->keys.n; number++)
        index->starts[number] += index->starts[number - 1];
    index->rows = TN_RIVAL_KEEP(rival, uint32_t, index->starts[index->keys.n]);
    for (uint32_t row = 0; row < n_rows; row++) {
        if (numbers[row] != TN_RIVAL_NO_NUMBER)
            index->rows[--index->starts[numbers[row]]] = row;
    }
}

static const void *make_index(tn_rival *rival, const void *request) {
    const tn_rival_key *key = request;
    g_autoptr(tn_arena) scratch = tn_arena_new();
    held_table held;
    if (!hold_table(rival, scratch, &rival->context->tables[key->table], &held) ||
        !hold_columns(rival, &held, key->columns, key->n_columns))
        return NULL;
    key_index *index = TN_RIVAL_KEEP(rival, key_index, 1);
    index->keys.arena = rival->arena;
    uint32_t *numbers = TN_NEW_ARRAY(scratch, uint32_t, held.n_rows);
    for (size_t row = 0; row < held.n_rows; row++) {
        uint64_t code;
        bool has_key = tn_rival_key_code(held.table, key, &(tarn_batch){held.n_rows, held.columns},
                                         row, &code);
        numbers[row] = has_key ? tn_rival_number(&index->keys, code) : TN_RIVAL_NO_NUMBER;
    }
    group_rows(rival, index, numbers, held.n_rows);
    rival->context->synopsis_bytes += tn_rival_numbering_bytes(&index->keys);
    return index;
}

typedef struct {
    tn_rival *rival;
    tn_arena *arena;
    const tn_rival_graph *graph;
    held_table *tables; /* by relation */
    tn_random random;
} wanderer;

/* Walks advance together, one table at a time, so that filters see whole batches. */
typedef struct {
    size_t n_started, n_alive;
    tarn_relation_set visited;
    uint32_t *ids, *rows; /* by position among the living: which walk, and where it stands */
    double *weights;      /* by id */
    uint64_t *codes;      /* by id and then class: the value that the class has taken */
} walks;

static bool hold_relation(wanderer *w, uint32_t index) {
    const tarn_relation *relation = &w->graph->block->relations[index];
    held_table *held = &w->tables[index];
    tn_rival_key key = tn_rival_shared_key(w->graph, index, w->graph->set);
    bool ok = hold_table(w->rival, w->arena, relation->table, held) &&
              hold_columns(w->rival, held, key.columns, key.n_columns);
    for (size_t i = 0; ok && i < relation->n_filters; i++)
        ok = hold_columns(w->rival, held, relation->filters[i].columns,
                          relation->filters[i].n_columns);
    return ok;
}

static uint64_t wanted_code(const wanderer *w, const walks *all, uint32_t id, uint32_t relation) {
    uint64_t code = 0;
    for (size_t i = 0; i < w->graph->classes.n; i++) {
        tarn_relation_set members = w->graph->classes.items[i].relations;
        if (members & tn_bitset_of(relation) && members & all->visited)
            code = tn_rival_extend_code(code, all->codes[id * w->graph->classes.n + i]);
    }
    return code;
}

/* False if the row has a NULL key. */
static bool note_keys(const wanderer *w, const walks *all, uint32_t id, uint32_t relation,
                      uint32_t row) {
    const held_table *held = &w->tables[relation];
    for (size_t i = 0; i < w->graph->classes.n; i++) {
        const tn_rival_class *class = &w->graph->classes.items[i];
        if (!(class->relations & tn_bitset_of(relation)))
            continue;
        uint32_t column = class->columns[relation];
        if (tn_public_is_null(&held->columns[column], row))
            return false;
        all->codes[id * w->graph->classes.n + i] =
            tn_rival_value_code(held->table->columns[column].type, &held->columns[column], row);
    }
    return true;
}

/* With no index, any row will do. */
static void step(wanderer *w, walks *all, uint32_t relation, const key_index *index) {
    size_t n_alive = 0;
    for (size_t i = 0; i < all->n_alive; i++) {
        uint32_t id = all->ids[i], first = 0, n_choices = (uint32_t)w->tables[relation].n_rows;
        if (index) {
            uint32_t number = tn_rival_find_number(&index->keys, wanted_code(w, all, id, relation));
            first = number == TN_RIVAL_NO_NUMBER ? 0 : index->starts[number];
            n_choices = number == TN_RIVAL_NO_NUMBER ? 0 : index->starts[number + 1] - first;
        }
        if (n_choices == 0)
            continue;
        uint32_t row = first + (uint32_t)tn_random_below(&w->random, n_choices);
        row = index ? index->rows[row] : row;
        if (!note_keys(w, all, id, relation, row))
            continue;
        all->weights[id] *= n_choices;
        all->ids[n_alive] = id;
        all->rows[n_alive++] = row;
    }
    all->n_alive = n_alive;
    all->visited |= tn_bitset_of(relation);
}

static void apply_filters(const wanderer *w, walks *all, uint32_t index) {
    const tarn_relation *relation = &w->graph->block->relations[index];
    const held_table *held = &w->tables[index];
    tarn_vector *columns = TN_NEW_ARRAY(w->arena, tarn_vector, held->table->n_columns);
    for (uint32_t i = 0; relation->n_filters > 0 && i < held->table->n_columns; i++) {
        if (held->columns[i].integers)
            columns[i] = tn_rival_gather(w->arena, held->table->columns[i].type, &held->columns[i],
                                         all->rows, all->n_alive);
    }
    uint8_t *keep = TN_NEW_ARRAY(w->arena, uint8_t, all->n_alive);
    tn_rival_filter(w->rival->context, relation, &(tarn_batch){all->n_alive, columns}, keep);
    size_t n_alive = 0;
    for (size_t i = 0; i < all->n_alive; i++) {
        all->ids[n_alive] = all->ids[i];
        n_alive += keep[i];
    }
    all->n_alive = n_alive;
}

typedef struct {
    size_t n_successes;
    double mean;
    double effective; /* (sum of weights)^2 / sum of squares, which falls as the variance grows */
} outcome;

static outcome summarize(const walks *all) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < all->n_alive; i++) {
        sum += all->weights[all->ids[i]];
        squares += all->weights[all->ids[i]] * all->weights[all->ids[i]];
    }
    return (outcome){all->n_alive, sum / (double)all->n_started, sum > 0 ? sum * sum / squares : 0};
}

/* Each step looks up all the keys shared with earlier tables at once, so cycles need no check. */
static outcome wander(wanderer *w, uint32_t start, size_t n) {
    walks all = {n,
                 n,
                 .ids = TN_NEW_ARRAY(w->arena, uint32_t, n),
                 .rows = TN_NEW_ARRAY(w->arena, uint32_t, n),
                 .weights = TN_NEW_ARRAY(w->arena, double, n),
                 .codes = TN_NEW_ARRAY(w->arena, uint64_t, n * w->graph->classes.n)};
    for (uint32_t id = 0; id < n; id++) {
        all.ids[id] = id;
        all.weights[id] = 1;
    }
    tn_rival_tree order = tn_rival_span(w->arena, w->graph, start);
    for (uint32_t i = 0; i < order.n && all.n_alive > 0; i++) {
        uint32_t relation = order.branches[i].relation;
        tn_rival_key key = tn_rival_shared_key(w->graph, relation, all.visited);
        const key_index *index = NULL;
        if (key.n_columns > 0 && !(index = tn_rival_part(w->rival, make_index, &key, sizeof key)))
            return (outcome){0};
        step(w, &all, relation, index);
        apply_filters(w, &all, relation);
    }
    return summarize(&all);
}

/* The trials are left out of the estimate, since choosing by them would bias it. Where they all
 * fail, the largest table is the best start: in a star it has one choice at each step. */
static uint32_t choose_start(wanderer *w) {
    tarn_relation_set set = w->graph->set;
    uint32_t best = tn_bitset_first(set);
    double most = 0;
    for (tarn_relation_set rest = set; rest && tn_bitset_size(set) > 1; rest &= rest - 1) {
        uint32_t start = tn_bitset_first(rest);
        double effective =
            wander(w, start, (size_t)w->rival->context->arguments[TRIALS].integer).effective;
        if (effective > most || (most == 0 && w->tables[start].n_rows > w->tables[best].n_rows)) {
            best = start;
            most = effective;
        }
    }
    return best;
}

static double mean_of_walks(tn_rival *rival, tn_arena *arena, const tn_rival_graph *graph) {
    wanderer w = {rival, arena, graph, TN_NEW_ARRAY(arena, held_table, graph->block->n_relations),
                  tn_random_child(tn_random_stream(rival->seed, "walks"), graph->set)};
    for (tarn_relation_set rest = graph->set; rest; rest &= rest - 1) {
        if (!hold_relation(&w, tn_bitset_first(rest))) {
            rival->context->explain(graph->block, "a table is too large to hold");
            return TARN_DECLINE;
        }
    }
    uint32_t start = choose_start(&w);
    size_t n_walks = (size_t)rival->context->arguments[WALKS].integer;
    outcome result = wander(&w, start, n_walks);
    rival->context->explain(graph->block, "%zu of %zu walks from %s succeeded", result.n_successes,
                            n_walks, graph->block->relations[start].alias);
    return result.n_successes > 0 ? result.mean * graph->selectivity : TARN_DECLINE;
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    return tn_rival_estimate(context, block, set, mean_of_walks);
}

const tarn_estimator tn_estimator_wander_join = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "wander-join",
    .summary = "Random walks through indexes on the whole data",
    .parameters = parameters,
    .on_build = tn_rival_open,
    .on_free = tn_rival_close,
    .estimate = estimate,
};
