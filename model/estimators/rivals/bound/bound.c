/* The `bound` estimator: the size of the join over the worst tables that fit the summaries, in
 * which the commonest values of all columns meet. A condition that it cannot use is left out,
 * which can only add rows, so it never declines.
 * Source: Deeds, Suciu and Balazinska, "SafeBound", SIGMOD 2023. */
#include "model/estimators/rivals/bound/bound.h"

#include "model/estimators/builtin.h"
#include "model/estimators/registry.h"

#include <math.h>

/* Far more than the steps' arithmetic can lose by rounding. */
static const double ROUNDING_MARGIN = 1e-9;

static const tarn_parameter parameters[] = {
    [TN_BOUND_CELLS] = {"cells", TARN_PARAMETER_INTEGER, "128",
                        .help = "Cells of each column, for filters", .min = 1,
                        .max = TN_RIVAL_MAX_CELLS},
    [TN_BOUND_SLACK] = {"slack", TARN_PARAMETER_NUMBER, "0.05",
                        .help = "Share by which a degree may be raised to save space", .max = 1e9},
    {0},
};

/* A relation's column in a class. */
typedef struct {
    uint32_t relation;
    size_t class;
    tn_bound_steps degrees;
} incidence;

typedef struct {
    tn_arena *arena;
    double *rows; /* by relation, after its filters */
    TN_LIST(incidence) incidences;
} block_state;

static void summarize(tn_rival *rival, const tarn_table *table) {
    tn_bound_summary(rival, table);
}

static void on_build(tarn_estimator_context *context) {
    tn_rival_open_with(context, summarize);
}

/* Only classes of bare columns have members in the block: the others are of computed values. */
static void add_derived_relation(tn_rival *rival, const tarn_block *view, uint32_t relation) {
    block_state *state = view->state;
    const tn_join_block *block = tn_estimator_block(view);
    tn_bound_limits limits =
        tn_bound_operator(rival, state->arena, block->estimation, block->inputs.items[relation]);
    state->rows[relation] = limits.rows;
    for (size_t c = 0; c < block->classes.n; c++) {
        tn_expr_list members = block->classes.items[c].members;
        for (size_t i = 0; i < members.n; i++) {
            if (block->input_of[members.items[i]->slot] != tn_bitset_of(relation))
                continue;
            double most = fmax(1, tn_bound_repeats(&limits, members.items[i]));
            TN_PUSH(
                state->arena, &state->incidences,
                (incidence){relation, c, tn_bound_flat(state->arena, limits.rows / most, most)});
        }
    }
}

static void add_table(tn_rival *rival, const tarn_block *block, uint32_t index) {
    block_state *state = block->state;
    const tarn_relation *relation = &block->relations[index];
    const tn_bound_table *summary = tn_bound_summary(rival, relation->table);
    state->rows[index] = tn_bound_filtered_rows(rival->context, state->arena, summary, relation);
    for (size_t c = 0; c < block->n_classes; c++) {
        for (size_t i = 0; i < block->classes[c].n_columns; i++) {
            const tarn_join_column *member = &block->classes[c].columns[i];
            if (member->relation != index || !member->table ||
                !summary->columns[member->column].cells)
                continue;
            tn_bound_steps degrees = summary->columns[member->column].degrees;
            TN_PUSH(state->arena, &state->incidences,
                    (incidence){index, c,
                                tn_bound_truncate(state->arena, degrees, state->rows[index])});
        }
    }
}

static void on_block(tarn_estimator_context *context, tarn_block *block) {
    block_state *state = block->state = context->allocate_for_block(block, 1, sizeof *state);
    state->arena = tn_arena_new();
    state->rows = TN_NEW_ARRAY(state->arena, double, block->n_relations);
    for (uint32_t i = 0; i < block->n_relations; i++) {
        if (block->relations[i].table)
            add_table(context->state, block, i);
        else
            add_derived_relation(context->state, block, i);
    }
}

static void on_block_end(G_GNUC_UNUSED tarn_estimator_context *context, tarn_block *block) {
    tn_arena_free(((block_state *)block->state)->arena);
}

/* A spanning forest of the graph whose nodes are relations and classes. */
typedef struct {
    tn_arena *arena;
    const block_state *state;
    TN_LIST(const incidence *) usable;
    const incidence **class_parents;    /* by class: its column in the relation above it */
    const incidence **relation_parents; /* by relation: its column in the class above it */
} forest;

static double top_degree(const incidence *column) {
    return column->degrees.n > 0 ? column->degrees.items[0].height : 0;
}

/* Takes next the relation that can multiply the rows least. Returns those that it reached. */
static tarn_relation_set grow_tree(forest *f, uint32_t root, tarn_relation_set outside) {
    tarn_relation_set reached = 0;
    for (uint32_t latest = root;;) {
        reached |= tn_bitset_of(latest);
        for (size_t i = 0; i < f->usable.n; i++) {
            const incidence *column = f->usable.items[i];
            if (column->relation == latest && !f->class_parents[column->class])
                f->class_parents[column->class] = column;
        }
        const incidence *next = NULL;
        for (size_t i = 0; i < f->usable.n; i++) {
            const incidence *column = f->usable.items[i];
            if (outside & ~reached & tn_bitset_of(column->relation) &&
                f->class_parents[column->class] && (!next || top_degree(column) < top_degree(next)))
                next = column;
        }
        if (!next)
            return reached;
        latest = next->relation;
        f->relation_parents[latest] = next;
    }
}

/* For each row of the relation, the rows that it can make with the relations below it. */
static tn_bound_steps row_weights(const forest *f, uint32_t relation) {
    tn_bound_steps weights = tn_bound_flat(f->arena, f->state->rows[relation], 1);
    for (size_t i = 0; i < f->usable.n; i++) {
        const incidence *child = f->usable.items[i], *own = f->class_parents[child->class];
        if (f->relation_parents[child->relation] != child || own->relation != relation)
            continue;
        tn_bound_steps by_value =
            tn_bound_to_values(f->arena, child->degrees, row_weights(f, child->relation));
        weights = tn_bound_multiply(f->arena, weights,
                                    tn_bound_to_rows(f->arena, own->degrees, by_value));
    }
    return weights;
}

static double forest_rows(forest f, const tarn_block *block, tarn_relation_set set, uint32_t root) {
    f.class_parents = TN_NEW_ARRAY(f.arena, const incidence *, block->n_classes);
    f.relation_parents = TN_NEW_ARRAY(f.arena, const incidence *, block->n_relations);
    double rows = 1;
    for (;; root = tn_bitset_first(set)) {
        set &= ~grow_tree(&f, root, set);
        rows *= tn_bound_total(row_weights(&f, root));
        if (!set)
            return rows;
    }
}

/* Lists the columns of the classes that join the set. Returns whether they may form a cycle. */
static bool list_usable(forest *f, const tarn_block *block, tarn_relation_set set) {
    tarn_relation_set *members = TN_NEW_ARRAY(f->arena, tarn_relation_set, block->n_classes);
    const incidence *all = f->state->incidences.items;
    for (size_t i = 0; i < f->state->incidences.n; i++)
        members[all[i].class] |= set & tn_bitset_of(all[i].relation);
    for (size_t i = 0; i < f->state->incidences.n; i++) {
        tarn_relation_set joined = members[all[i].class];
        if (joined & tn_bitset_of(all[i].relation) && tn_bitset_size(joined) > 1)
            TN_PUSH(f->arena, &f->usable, &all[i]);
    }
    size_t n_nodes = tn_bitset_size(set);
    for (size_t c = 0; c < block->n_classes; c++)
        n_nodes += tn_bitset_size(members[c]) > 1;
    return f->usable.n >= n_nodes;
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    forest f = {.arena = arena, .state = block->state};
    bool has_cycle = list_usable(&f, block, set);
    double least = DBL_MAX;
    for (tarn_relation_set roots = set; roots; roots = has_cycle ? roots & (roots - 1) : 0)
        least =
            fmin(least, forest_rows(f, block, set, tn_bitset_first(roots)) * (1 + ROUNDING_MARGIN));
    context->explain(block, "the worst case for %zu degree sequences%s", f.usable.n,
                     has_cycle ? ", on the best spanning tree tried" : "");
    return floor(least);
}

const tarn_estimator tn_estimator_bound = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "bound",
    .summary = "A guaranteed upper bound, from each column's degree sequence",
    .parameters = parameters,
    .sees_every_operator = true,
    .sees_cross_products = true,
    .on_build = on_build,
    .on_free = tn_rival_close,
    .on_block = on_block,
    .on_block_end = on_block_end,
    .estimate = estimate,
};
