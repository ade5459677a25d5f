#include "model/estimators/rivals/join_tree.h"

#include "model/estimators/rivals/rows.h"

#include <math.h>

/* By the table's statistics, or else its rows. */
static double distinct_values(const tarn_table *table, uint32_t column) {
    const tarn_column *described = &table->columns[column];
    return fmax(1, described->has_statistics ? described->distinct : table->rows);
}

static bool holds(const tn_rival_class *class, uint32_t relation) {
    return class->relations & tn_bitset_of(relation);
}

/* These return the obstacle, or NULL. */

static const char *check_relation(const tarn_relation *relation) {
    if (!relation->table)
        return "a relation is not a table";
    if (!relation->table->can_be_scanned)
        return "a table has no data to read";
    return tn_rival_can_filter(relation) ? NULL : "a filter is on an unreadable column";
}

static const char *read_class(tn_arena *arena, tn_rival_graph *graph, const tarn_join_class *from) {
    tn_rival_class class = {.columns = TN_NEW_ARRAY(arena, uint32_t, graph->block->n_relations)};
    const char *obstacle = NULL;
    for (size_t i = 0; i < from->n_columns; i++) {
        const tarn_join_column *member = &from->columns[i];
        if (!(graph->set & tn_bitset_of(member->relation)))
            continue;
        if (holds(&class, member->relation))
            obstacle = "two columns of one relation must equal the same key";
        class.relations |= tn_bitset_of(member->relation);
        class.columns[member->relation] = member->column;
        if (!member->table || member->table->columns[member->column].type == TARN_UNREADABLE)
            obstacle = "a join key is computed or unreadable";
        else
            class.distinct = fmax(class.distinct, distinct_values(member->table, member->column));
    }
    if (tn_bitset_size(class.relations) < 2)
        return NULL;
    TN_PUSH(arena, &graph->classes, class);
    return obstacle;
}

static bool read_graph(const tarn_estimator_context *context, tn_arena *arena,
                       const tarn_block *block, tarn_relation_set set, tn_rival_graph *graph) {
    *graph = (tn_rival_graph){block, set, .selectivity = 1};
    const char *obstacle = NULL;
    for (tarn_relation_set rest = set; rest && !obstacle; rest &= rest - 1)
        obstacle = check_relation(&block->relations[tn_bitset_first(rest)]);
    for (size_t i = 0; i < block->n_classes && !obstacle; i++)
        obstacle = read_class(arena, graph, &block->classes[i]);
    for (tarn_relation_set rest = set; rest && !obstacle; rest &= rest - 1) {
        size_t n_keys = 0;
        for (size_t i = 0; i < graph->classes.n; i++)
            n_keys += holds(&graph->classes.items[i], tn_bitset_first(rest));
        if (n_keys > TN_RIVAL_MAX_KEY_COLUMNS)
            obstacle = "a relation is joined on too many columns";
    }
    for (size_t i = 0; i < block->n_residuals; i++) {
        if (!(block->residuals[i].relations & ~set) && tn_bitset_size(set) > 1)
            graph->selectivity *= block->residuals[i].selectivity;
    }
    if (obstacle)
        context->explain(block, "%s", obstacle);
    return !obstacle;
}

double tn_rival_estimate(tarn_estimator_context *context, const tarn_block *block,
                         tarn_relation_set set, tn_rival_method *method) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_rival_graph graph;
    if (!read_graph(context, arena, block, set, &graph))
        return TARN_DECLINE;
    double rows = method(context->state, arena, &graph);
    return isfinite(rows) ? rows : TARN_DECLINE;
}

tn_rival_key tn_rival_shared_key(const tn_rival_graph *graph, uint32_t relation,
                                 tarn_relation_set others) {
    tn_rival_key key = {.table = graph->block->relations[relation].table->index};
    for (size_t i = 0; i < graph->classes.n; i++) {
        const tn_rival_class *class = &graph->classes.items[i];
        if (holds(class, relation) && class->relations & others)
            key.columns[key.n_columns++] = class->columns[relation];
    }
    return key;
}

static double uniqueness(const tn_rival_graph *graph, const tn_rival_class *class,
                         uint32_t relation) {
    const tarn_table *table = graph->block->relations[relation].table;
    return fmin(1, distinct_values(table, class->columns[relation]) / fmax(1, table->rows));
}

/* With any positive weight for each class, the heaviest tree is a join tree if there is one. Ties
 * go to the most nearly unique column, which makes a primary key the hub of its class. */
static double link_weight(const tn_rival_graph *graph, uint32_t a, uint32_t b) {
    const double tie_break = 1e-6;
    double weight = 0;
    for (size_t i = 0; i < graph->classes.n; i++) {
        const tn_rival_class *class = &graph->classes.items[i];
        if (holds(class, a) && holds(class, b))
            weight += log1p(class->distinct) +
                      tie_break * fmax(uniqueness(graph, class, a), uniqueness(graph, class, b));
    }
    return weight;
}

static double cycle_selectivity(const tn_rival_graph *graph, const tn_rival_tree *tree) {
    double selectivity = 1;
    for (size_t i = 0; i < graph->classes.n; i++) {
        const tn_rival_class *class = &graph->classes.items[i];
        int n_lost = (int)tn_bitset_size(class->relations) - 1;
        for (const tn_rival_branch *at = tree->branches + 1; at < tree->branches + tree->n; at++)
            n_lost -=
                holds(class, at->relation) && holds(class, tree->branches[at->parent].relation);
        selectivity /= pow(class->distinct, n_lost);
    }
    return selectivity;
}

/* Prim's algorithm. */
tn_rival_tree tn_rival_span(tn_arena *arena, const tn_rival_graph *graph, uint32_t root) {
    uint32_t n = graph->block->n_relations;
    tn_rival_tree tree = {.branches = TN_NEW_ARRAY(arena, tn_rival_branch, n)};
    double *weights = TN_NEW_ARRAY(arena, double, n);
    uint32_t *parents = TN_NEW_ARRAY(arena, uint32_t, n);
    tree.branches[tree.n++].relation = root;
    for (tarn_relation_set outside = graph->set & ~tn_bitset_of(root); outside;) {
        uint32_t latest = tree.n - 1, next = tn_bitset_first(outside);
        for (tarn_relation_set rest = outside; rest; rest &= rest - 1) {
            uint32_t relation = tn_bitset_first(rest);
            double weight = link_weight(graph, tree.branches[latest].relation, relation);
            if (weight > weights[relation]) {
                weights[relation] = weight;
                parents[relation] = latest;
            }
            next = weights[relation] > weights[next] ? relation : next;
        }
        uint32_t parent = tree.branches[parents[next]].relation;
        tree.branches[tree.n++] = (tn_rival_branch){
            next, parents[next], tn_rival_shared_key(graph, next, tn_bitset_of(parent)),
            tn_rival_shared_key(graph, parent, tn_bitset_of(next))};
        outside &= ~tn_bitset_of(next);
    }
    tree.selectivity = graph->selectivity * cycle_selectivity(graph, &tree);
    return tree;
}
