/* The factorized count, over bins in place of keys. Relations and join classes form a forest. Each
 * relation sends a class its rows by bin, each row counted as often as it joins with all that lies
 * behind it. Equalities that do not fit the forest only scale the result. */
#include "model/estimators/tarn/joins.h"

#include "base/bitset.h"
#include "base/list.h"

#include <math.h>

enum { MAX_RELATIONS = 64 };

/* A relation's place in a class, followed through bins. */
typedef struct {
    const tarn_join_class *class;
    const tarn_join_column *member;
    const tn_column_synopsis *column;
} bond;

typedef struct {
    tn_open_block *open;
    tn_arena *arena;
    TN_LIST(bond) bonds;
    tarn_relation_set parts[MAX_RELATIONS];    /* for each relation, those joined with it so far */
    tarn_relation_set same_row[MAX_RELATIONS]; /* and those that are it under another alias */
    double scale;
} forest;

/* By bin, with 0 for no key. */
typedef struct {
    double of[TN_MAX_BINS + 1];
} message;

/* Returns false if they were together already. */
static bool unite(tarn_relation_set *groups, uint32_t a, uint32_t b) {
    if (groups[a] & tn_bitset_of(b))
        return false;
    tarn_relation_set both = groups[a] | groups[b];
    for (tarn_relation_set rest = both; rest; rest &= rest - 1)
        groups[tn_bitset_first(rest)] = both;
    return true;
}

static bool is_key(const forest *f, const tarn_join_column *member) {
    const tn_column_synopsis *column = tn_joins_column(f->open->synopsis, member);
    return f->open->block->relations[member->relation].table && column && column->key == column;
}

/* A table that is joined with itself on its key is one relation with the filters of both. */
static void merge_aliases(forest *f, const tarn_join_class *class, tarn_relation_set set) {
    const tarn_join_column *first = NULL;
    for (const tarn_join_column *at = class->columns; at < class->columns + class->n_columns;
         at++) {
        if (!(set & tn_bitset_of(at->relation)) || !is_key(f, at))
            continue;
        first = first ? first : at;
        if (at->table == first->table && at->column == first->column) {
            unite(f->same_row, first->relation, at->relation);
            unite(f->parts, first->relation, at->relation);
        }
    }
}

static const tn_filtered_sample *sample_of(const forest *f, const bond *at) {
    return tn_relations_sample(f->open, f->same_row[at->member->relation]);
}

static const tn_bins *bins_of(const forest *f, const bond *at) {
    return tn_unpack_bins(&f->open->unpacker, at->member->table, at->member->column);
}

/* The earlier member to join with: best one with the same key, then the one that makes the
 * equality least selective, which is the one that the others most nearly imply. */
static void add_member(forest *f, const tarn_join_class *const *classes, size_t position,
                       const tarn_join_column *const *members, size_t n_before) {
    const tarn_join_column *added = members[n_before], *first = members[0];
    const tn_column_synopsis *column = tn_joins_column(f->open->synopsis, added);
    const tn_column_synopsis *anchor = tn_joins_column(f->open->synopsis, first);
    bool shares_key = column && anchor && column->key && column->key == anchor->key;
    bool closes_cycle = !unite(f->parts, first->relation, added->relation);
    if (shares_key && !closes_cycle) {
        if (f->bonds.n == 0 || f->bonds.items[f->bonds.n - 1].class != classes[position])
            TN_PUSH(f->arena, &f->bonds, (bond){classes[position], first, anchor});
        TN_PUSH(f->arena, &f->bonds, (bond){classes[position], added, column});
        return;
    }
    double selectivity = 0;
    for (size_t i = 0; i < n_before; i++)
        selectivity =
            fmax(selectivity, closes_cycle ? tn_joins_further_selectivity(f->open, members[i],
                                                                          added, classes, position)
                                           : tn_joins_selectivity(f->open, members[i], added));
    f->scale *= selectivity;
}

/* One member for each relation in the set, with one that has a key first. A relation's further
 * members were applied as filters. */
static void add_class(forest *f, const tarn_join_class *const *classes, size_t position,
                      tarn_relation_set set) {
    const tarn_join_class *class = classes[position];
    const tarn_join_column *members[MAX_RELATIONS];
    size_t n = 0;
    bool has_anchor = false;
    for (const tarn_join_column *at = class->columns; at < class->columns + class->n_columns;
         at++) {
        if (!(set & tn_bitset_of(at->relation)))
            continue;
        set &= ~f->same_row[at->relation];
        const tn_column_synopsis *column = tn_joins_column(f->open->synopsis, at);
        members[n++] = at;
        if (!has_anchor && column && column->key) {
            members[n - 1] = members[0];
            members[0] = at;
            has_anchor = true;
        }
    }
    for (size_t i = 1; i < n; i++)
        add_member(f, classes, position, members, i);
}

static const message *message_to(const forest *f, const bond *toward);

/* For each key, the rows that it joins with through a class, but for one relation's. */
static message fan_out(const forest *f, const bond *from) {
    const float *keys = tn_unpack_keys(&f->open->unpacker, from->column->key);
    uint32_t n_bins = from->column->n_bins;
    message product = {0};
    for (uint32_t bin = 0; bin < n_bins; bin++)
        product.of[bin] = 1;
    for (const bond *other = f->bonds.items; other && other < f->bonds.items + f->bonds.n;
         other++) {
        if (other->class != from->class || other == from)
            continue;
        const message *rows = message_to(f, other);
        for (uint32_t bin = 0; bin < n_bins; bin++)
            product.of[bin] *= rows->of[bin] / keys[bin];
    }
    return product;
}

static double dot(const message *a, const message *b, uint32_t n_bins) {
    double sum = 0;
    for (uint32_t bin = 0; bin < n_bins; bin++)
        sum += a->of[bin] * b->of[bin];
    return sum;
}

/* A derived relation's rows are spread over bins as those of the column that they came from. */
static message spread_like_origin(const forest *f, const bond *at, double rows) {
    double origin_rows = f->open->synopsis->tables[at->member->table->index].rows;
    const tn_bins *bins = bins_of(f, at);
    message spread = {0};
    for (uint32_t bin = 0; bin < at->column->n_bins; bin++)
        spread.of[bin] = rows * bins->rows[bin] / origin_rows;
    return spread;
}

static bool lies_behind(const forest *f, const bond *other, const bond *toward) {
    return other != toward &&
           f->same_row[toward->member->relation] & tn_bitset_of(other->member->relation);
}

static message derived_message(const forest *f, const bond *toward) {
    double rows = sample_of(f, toward)->rows;
    for (const bond *other = f->bonds.items; other && other < f->bonds.items + f->bonds.n;
         other++) {
        if (!lies_behind(f, other, toward))
            continue;
        message shares = spread_like_origin(f, other, 1), joined = fan_out(f, other);
        rows *= dot(&shares, &joined, other->column->n_bins);
    }
    return spread_like_origin(f, toward, rows);
}

/* By sampled row, what it and the rows that it stands for join with. NULL if nothing is behind. */
static double *joined_rows(const forest *f, const bond *toward, uint32_t n_sampled) {
    const float *passing = sample_of(f, toward)->passing;
    double *values = NULL;
    for (const bond *other = f->bonds.items; other && other < f->bonds.items + f->bonds.n;
         other++) {
        if (!lies_behind(f, other, toward))
            continue;
        message joined = fan_out(f, other);
        const tn_bin *sampled = bins_of(f, other)->sampled;
        bool is_first = !values;
        values = is_first ? g_new(double, n_sampled) : values;
        for (uint32_t row = 0; row < n_sampled; row++)
            values[row] = (is_first ? passing[row] : values[row]) * joined.of[sampled[row]];
    }
    return values;
}

typedef struct {
    double sum, weight;
} weighted_sum;

/* A bin's rows are known exactly, so the sample gives only their mean. */
static message sampled_message(const forest *f, const bond *toward) {
    uint32_t n_sampled = f->open->synopsis->tables[toward->member->table->index].n_sampled;
    const tn_filtered_sample *sample = sample_of(f, toward);
    g_autofree double *values = joined_rows(f, toward, n_sampled);
    if (!values && sample->is_whole)
        return spread_like_origin(f, toward, sample->rows);
    const tn_bins *bins = bins_of(f, toward);
    const float *stood_for = tn_unpack_stood_for(&f->open->unpacker, toward->member->table);
    /* Neighbouring rows often share a bin, and in one lane each would wait for the last. */
    enum { LANES = 2 };
    weighted_sum lanes[TN_MAX_BINS + 1][LANES] = {0};
    for (uint32_t row = 0; row < n_sampled; row++) {
        weighted_sum *lane = &lanes[bins->sampled[row]][row % LANES];
        lane->sum += values ? values[row] : sample->passing[row];
        lane->weight += 1 + stood_for[row];
    }
    message sums = {0}, weights = {0};
    for (uint32_t bin = 0; bin < bins->n_bins; bin++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            sums.of[bin] += lanes[bin][lane].sum;
            weights.of[bin] += lanes[bin][lane].weight;
        }
    }
    uint32_t n_bins = toward->column->n_bins;
    double all_sums = 0, all_weights = 0;
    for (uint32_t bin = 0; bin < n_bins; bin++) {
        all_sums += sums.of[bin];
        all_weights += weights.of[bin];
    }
    message rows = {0};
    for (uint32_t bin = 0; bin < n_bins && all_weights > 0; bin++)
        rows.of[bin] = bins->rows[bin] * (weights.of[bin] > 0 ? sums.of[bin] / weights.of[bin]
                                                              : all_sums / all_weights);
    return rows;
}

/* The members of the subtree behind a bond, which are all that its message depends on. */
static void list_behind(const forest *f, const bond *toward, GByteArray *members) {
    g_byte_array_append(members, (const guint8 *)&toward->member, sizeof(const tarn_join_column *));
    g_byte_array_append(members, (const guint8 *)&f->same_row[toward->member->relation],
                        sizeof(tarn_relation_set));
    for (const bond *own = f->bonds.items; own && own < f->bonds.items + f->bonds.n; own++) {
        if (!lies_behind(f, own, toward))
            continue;
        g_byte_array_append(members, (const guint8 *)&own->member,
                            sizeof(const tarn_join_column *));
        for (const bond *next = f->bonds.items; next && next < f->bonds.items + f->bonds.n;
             next++) {
            if (next->class == own->class && next != own)
                list_behind(f, next, members);
        }
    }
}

static const message *message_to(const forest *f, const bond *toward) {
    GByteArray *members = g_byte_array_new();
    list_behind(f, toward, members);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(members);
    const message *known = g_hash_table_lookup(f->open->messages, key);
    if (known)
        return known;
    message *made = TN_NEW(f->open->arena, message);
    *made = sample_of(f, toward)->passing ? sampled_message(f, toward) : derived_message(f, toward);
    g_hash_table_insert(f->open->messages, g_steal_pointer(&key), made);
    return made;
}

static tarn_relation_set tree_of(const forest *f, uint32_t relation) {
    tarn_relation_set tree = f->same_row[relation], before = 0;
    while (tree != before) {
        before = tree;
        for (size_t i = 1; i < f->bonds.n; i++) {
            const bond *a = &f->bonds.items[i - 1], *b = &f->bonds.items[i];
            tarn_relation_set both =
                f->same_row[a->member->relation] | f->same_row[b->member->relation];
            tree |= a->class == b->class && (tree & both) ? both : 0;
        }
    }
    return tree;
}

/* Each tree is summed at its first class, the most selective one. */
static double rows_of_trees(const forest *f, tarn_relation_set set) {
    double rows = 1;
    for (const bond *root = f->bonds.items; root && root < f->bonds.items + f->bonds.n; root++) {
        if (!(set & tn_bitset_of(root->member->relation)))
            continue;
        message joined = fan_out(f, root);
        rows *= dot(message_to(f, root), &joined, root->column->n_bins);
        set &= ~tree_of(f, root->member->relation);
    }
    for (; set; set &= ~f->same_row[tn_bitset_first(set)])
        rows *= tn_relations_sample(f->open, f->same_row[tn_bitset_first(set)])->rows;
    return rows;
}

/* An OR over several relations has had part of its effect through the filters derived from it. */
static double residual_share(tn_open_block *open, tarn_relation_set set) {
    double share = 1;
    for (size_t i = 0; i < open->block->n_residuals; i++) {
        const tarn_residual *residual = &open->block->residuals[i];
        if (residual->relations & ~set || !(set & (set - 1)))
            continue;
        double applied = 1;
        for (tarn_relation_set rest = residual->relations; rest; rest &= rest - 1)
            applied *= tn_relations_sample(open, rest & -rest)->implied_share;
        share *= fmin(residual->selectivity / applied, MAX(residual->selectivity, 0.5));
    }
    return share;
}

static void plant(forest *f, tarn_relation_set set) {
    const tn_open_block *open = f->open;
    for (uint32_t relation = 0; relation < open->block->n_relations; relation++)
        f->parts[relation] = f->same_row[relation] = tn_bitset_of(relation);
    for (size_t i = 0; i < open->block->n_classes; i++)
        merge_aliases(f, open->classes[i], set);
    for (size_t i = 0; i < open->block->n_classes; i++)
        add_class(f, open->classes, i, set);
}

double tn_joins_rows(tn_open_block *open, tarn_relation_set set) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    forest f = {.open = open, .arena = arena, .scale = residual_share(open, set)};
    plant(&f, set);
    return f.scale * rows_of_trees(&f, set);
}

const float *tn_joins_taking_part(tn_open_block *open, uint32_t relation) {
    if (open->taking_part[relation])
        return open->taking_part[relation];
    g_autoptr(tn_arena) arena = tn_arena_new();
    forest f = {.open = open, .arena = arena};
    plant(&f, UINT64_MAX >> (MAX_RELATIONS - open->block->n_relations));
    const float *passing = tn_relations_sample(open, f.same_row[relation])->passing;
    if (!passing)
        return NULL;
    uint32_t n = open->synopsis->tables[open->block->relations[relation].table->index].n_sampled;
    float *rows = tn_arena_copy(open->arena, passing, n * sizeof *passing);
    for (const bond *own = f.bonds.items; own && own < f.bonds.items + f.bonds.n; own++) {
        if (!(f.same_row[relation] & tn_bitset_of(own->member->relation)))
            continue;
        message partners = fan_out(&f, own);
        const tn_bin *sampled = bins_of(&f, own)->sampled;
        for (uint32_t row = 0; row < n; row++)
            rows[row] *= (float)MIN(1, partners.of[sampled[row]]);
    }
    return open->taking_part[relation] = rows;
}
