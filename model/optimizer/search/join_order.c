/* Which join orders the memo holds.
 *
 * The search works on units: sets of relations whose joins are settled, at first single relations.
 * If they have few enough connected pairs, all are tried, bushy ones too. If not, the two units
 * whose join is smallest become one, and it tries again. Cross products come last.
 * Sources: Moerkotte and Neumann, DPccp, VLDB 2006; Fegaras, greedy operator ordering,
 * DEXA 1998. */
#include "model/optimizer/search/join_graph.h"

#include <math.h>

enum { MAX_UNITS = TN_JOIN_BLOCK_MAX_INPUTS };

/* Bit i stands for unit i. */
typedef uint64_t unit_set;

typedef struct {
    const tn_search *search;
    tn_join_graph *graph;
    size_t n_units;
    tn_input_set units[MAX_UNITS];
    unit_set adjacent[MAX_UNITS];
    size_t budget; /* pairs that may still be visited */
    bool is_counting;
} orderer;

static tn_input_set neighbours_of(const tn_join_graph *graph, tn_input_set set) {
    tn_input_set neighbours = 0;
    for (; set; set &= set - 1)
        neighbours |= graph->relations.items[tn_bitset_first(set)].neighbours;
    return neighbours;
}

static void find_adjacent_units(orderer *o) {
    for (size_t i = 0; i < o->n_units; i++) {
        tn_input_set neighbours = neighbours_of(o->graph, o->units[i]);
        o->adjacent[i] = 0;
        for (size_t k = 0; k < o->n_units; k++)
            o->adjacent[i] |= k != i && (neighbours & o->units[k]) ? tn_bitset_of(k) : 0;
    }
}

static void merge_units(orderer *o, size_t a, size_t b) {
    size_t kept = MIN(a, b), gone = MAX(a, b);
    o->units[kept] |= o->units[gone];
    memmove(&o->units[gone], &o->units[gone + 1], (--o->n_units - gone) * sizeof o->units[0]);
}

static void join_units(orderer *o, size_t a, size_t b) {
    tn_join_graph_add_split(o->search, o->graph, o->units[a], o->units[b]);
    merge_units(o, a, b);
}

static uint64_t union_of(const uint64_t *by_unit, unit_set units) {
    uint64_t all = 0;
    for (; units; units &= units - 1)
        all |= by_unit[tn_bitset_first(units)];
    return all;
}

/* The unit and those before it. */
static unit_set up_to(size_t unit) {
    return tn_bitset_of(unit) | (tn_bitset_of(unit) - 1);
}

static void visit_pair(orderer *o, unit_set a, unit_set b) {
    o->budget--;
    if (o->is_counting)
        return;
    tn_input_set left = union_of(o->units, a), right = union_of(o->units, b);
    if (tn_join_graph_may_join(o->graph, left, right))
        tn_join_graph_add_split(o->search, o->graph, left, right);
}

static void find_partners(orderer *o, unit_set set);

/* Visits a connected set and every connected one that it grows into outside `excluded`: as a
 * partner of `first`, or if that is empty as a first half itself. */
static void grow(orderer *o, unit_set first, unit_set set, unit_set excluded) {
    if (first)
        visit_pair(o, first, set);
    else
        find_partners(o, set);
    unit_set rim = union_of(o->adjacent, set) & ~excluded & ~set;
    for (unit_set more = rim & -rim; more && o->budget > 0; more = (more - rim) & rim)
        grow(o, first, set | more, excluded | rim);
}

static void find_partners(orderer *o, unit_set set) {
    unit_set excluded = set | up_to(tn_bitset_first(set));
    unit_set rim = union_of(o->adjacent, set) & ~excluded;
    o->budget -= !rim;
    for (unit_set rest = rim; rest && o->budget > 0; rest &= rest - 1)
        grow(o, set, rest & -rest, excluded | (rim & up_to(tn_bitset_first(rest))));
}

/* Whether it came to the end within the budget. */
static bool visit_all_pairs(orderer *o, bool is_counting) {
    o->budget = o->search->max_join_pairs;
    o->is_counting = is_counting;
    for (size_t unit = o->n_units; unit-- > 0 && o->budget > 0;)
        grow(o, 0, tn_bitset_of(unit), up_to(unit));
    return o->budget > 0;
}

/* A dependent relation is no bridge between the relations that it requires. */
static bool are_connected(const orderer *o, size_t a, size_t b) {
    return (neighbours_of(o->graph, o->units[a]) & o->units[b]) &&
           tn_join_graph_may_join(o->graph, o->units[a], o->units[b]);
}

static bool merge_a_connected_pair(orderer *o) {
    for (size_t a = 0; a < o->n_units; a++) {
        for (size_t b = a + 1; b < o->n_units; b++) {
            if (are_connected(o, a, b)) {
                merge_units(o, a, b);
                return true;
            }
        }
    }
    return false;
}

static bool share_a_condition(const tn_join_graph *graph, tn_input_set a, tn_input_set b) {
    for (size_t i = 0; i < graph->conditions.n; i++) {
        tn_input_set inputs = graph->conditions.items[i].inputs;
        if (tn_bitset_within(inputs, a | b) && (inputs & a) && (inputs & b))
            return true;
    }
    return false;
}

typedef enum { TIE_CONNECTED, TIE_CONDITION, TIE_NONE } tie; /* the closest first */

static bool are_tied(const orderer *o, size_t a, size_t b, tie how) {
    if (how == TIE_CONNECTED && !(o->adjacent[a] & tn_bitset_of(b)))
        return false;
    return tn_join_graph_may_join(o->graph, o->units[a], o->units[b]) &&
           (how != TIE_CONDITION || share_a_condition(o->graph, o->units[a], o->units[b]));
}

static bool join_smallest_pair(orderer *o, tie how) {
    size_t best_a = 0, best_b = 0;
    double fewest = INFINITY;
    for (size_t a = 0; a < o->n_units; a++) {
        for (size_t b = a + 1; b < o->n_units; b++) {
            if (!are_tied(o, a, b, how))
                continue;
            double rows =
                tn_join_graph_group(o->search, o->graph, o->units[a] | o->units[b])->node->rows;
            if (best_b == 0 || rows < fewest) {
                fewest = rows;
                best_a = a;
                best_b = b;
            }
        }
    }
    if (best_b > 0)
        join_units(o, best_a, best_b);
    return best_b > 0;
}

static void order_by_cost(orderer *o) {
    while (o->n_units > 1) {
        size_t n_before = o->n_units;
        find_adjacent_units(o);
        if (visit_all_pairs(o, true)) {
            visit_all_pairs(o, false);
            while (merge_a_connected_pair(o))
                continue;
        }
        for (tie how = TIE_CONNECTED; o->n_units == n_before; how++)
            join_smallest_pair(o, how);
    }
}

/* As written, except that a relation waits until a condition ties it to those before it. */
static void order_as_written(orderer *o) {
    while (o->n_units > 1) {
        size_t next = 0;
        find_adjacent_units(o);
        for (tie how = TIE_CONNECTED; next == 0; how++) {
            for (size_t unit = o->n_units; unit-- > 1;)
                next = are_tied(o, 0, unit, how) ? unit : next;
        }
        join_units(o, 0, next);
    }
}

/* The search estimates every column for about each pair of relations. */
static bool is_too_wide_to_search(const tn_join_graph *graph) {
    enum { MAX_ESTIMATED_COLUMNS = 2 * 1000 * 1000 };
    return graph->relations.n * graph->relations.n * graph->slots.n > MAX_ESTIMATED_COLUMNS;
}

void tn_join_graph_enumerate(const tn_search *search, tn_join_graph *graph) {
    orderer o = {search, graph, .n_units = graph->relations.n};
    for (size_t i = 0; i < o.n_units; i++)
        o.units[i] = tn_bitset_of(i);
    if (tn_optimizer_uses(search->optimizer, TN_RULE_JOIN_REORDER) && !is_too_wide_to_search(graph))
        order_by_cost(&o);
    else
        order_as_written(&o);
}
