/* The physical plans of one join: which side builds, and how the sides meet. */
#include "model/optimizer/search/memo.h"

/* A side builds only if it has at most this many times the other's rows. Hashing costs by the row,
 * which a cost in bytes would miss for a narrow side. */
static const double MAX_BUILD_RATIO = 2;

tn_join tn_search_find_keys(tn_arena *arena, const tn_node *node) {
    tn_join join = node->join;
    join.conditions = (tn_expr_list){0};
    for (size_t i = 0; i < node->join.conditions.n; i++) {
        const tn_expr *condition = node->join.conditions.items[i];
        tn_join_key key;
        if (tn_expr_as_join_key(condition, node->children.items[0]->outputs,
                                node->children.items[1]->outputs, &key))
            TN_PUSH(arena, &join.keys, key);
        else
            TN_PUSH(arena, &join.conditions, condition);
    }
    return join;
}

typedef struct {
    const tn_search *search;
    tn_group *group;
    const tn_join_candidate *candidate;
    tn_node *children[2];
    tn_node node; /* priced for the distribution that is being tried */
    double own_cost;
} attempt;

/* Says whether the join could win if its inputs needed no exchange. */
static bool price_as(attempt *a, tn_join_distribution distribution) {
    a->node.join.distribution = distribution;
    a->own_cost = tn_search_price(a->search, &a->node);
    return tn_group_may_take(a->group, a->candidate->probe->winners.items[0].cost +
                                           a->candidate->build->winners.items[0].cost +
                                           a->own_cost);
}

static tn_node *make_node(const attempt *a, const tn_input *probe, const tn_input *build) {
    tn_arena *arena = a->search->arena;
    tn_node *node = tn_node_clone(arena, &a->node);
    node->children.items[0] = tn_input_node(a->search, probe);
    node->children.items[1] = tn_input_node(a->search, build);
    node->join.keys = (tn_join_key_list){0};
    node->join.conditions = node->predicate = (tn_expr_list){0};
    TN_PUSH_ALL(arena, &node->join.keys, a->node.join.keys);
    TN_PUSH_ALL(arena, &node->join.conditions, a->node.join.conditions);
    TN_PUSH_ALL(arena, &node->predicate, a->node.predicate);
    return node;
}

static void offer(const attempt *a, tn_input probe, tn_input build) {
    double cost = probe.cost + build.cost + a->own_cost;
    if (!tn_group_may_take(a->group, cost))
        return;
    tn_distribution left = tn_input_distribution(&probe), right = tn_input_distribution(&build);
    tn_winner *winner = tn_group_admit(a->search, a->group, cost,
                                       tn_distribution_of_join(&a->node.join, &left, &right));
    if (winner)
        winner->node = make_node(a, &probe, &build);
}

static tn_input on_first_worker(const attempt *a, const tn_group *group) {
    return tn_group_require(a->search, group, (tn_requirement){.kind = TN_REQUIRE_FIRST_WORKER});
}

/* The probe side stays where it is, so one on the first worker needs the build only there. */
static void offer_broadcasts(attempt *a) {
    const tn_group *probe = a->candidate->probe, *build = a->candidate->build;
    if (!price_as(a, TN_JOIN_BROADCAST))
        return;
    tn_input everywhere =
        tn_group_require(a->search, build, (tn_requirement){.kind = TN_REQUIRE_EVERY_WORKER});
    for (size_t i = 0; i < probe->winners.n; i++) {
        const tn_winner *winner = &probe->winners.items[i];
        bool is_single = winner->distribution.kind == TN_SPREAD_ON_FIRST;
        offer(a, tn_input_of(winner), is_single ? on_first_worker(a, build) : everywhere);
    }
}

static void offer_shuffle(const attempt *a, tn_expr_list left, tn_expr_list right) {
    offer(
        a,
        tn_group_require(a->search, a->candidate->probe, (tn_requirement){TN_REQUIRE_HASH, left}),
        tn_group_require(a->search, a->candidate->build, (tn_requirement){TN_REQUIRE_HASH, right}));
}

/* If a side is hashed on some of the keys already, only the other side need move. */
static void offer_shuffle_to(const attempt *a, const tn_distribution *hashed, bool is_probe) {
    const tn_expr *left[TN_DISTRIBUTION_MAX_KEYS], *right[TN_DISTRIBUTION_MAX_KEYS];
    tn_join_key_list keys = a->node.join.keys;
    if (hashed->kind != TN_SPREAD_BY_HASH)
        return;
    for (size_t key = 0; key < hashed->n_keys; key++) {
        size_t i = 0;
        while (i < keys.n && !tn_distribution_has_name(
                                 hashed, key, is_probe ? keys.items[i].left : keys.items[i].right))
            i++;
        if (i == keys.n)
            return;
        left[key] = keys.items[i].left;
        right[key] = keys.items[i].right;
    }
    offer_shuffle(a, (tn_expr_list){.items = left, .n = hashed->n_keys},
                  (tn_expr_list){.items = right, .n = hashed->n_keys});
}

static void offer_shuffles(attempt *a) {
    const tn_group *probe = a->candidate->probe, *build = a->candidate->build;
    if (!price_as(a, TN_JOIN_SHUFFLE))
        return;
    const tn_expr *left[TN_DISTRIBUTION_MAX_KEYS], *right[TN_DISTRIBUTION_MAX_KEYS];
    size_t n = MIN(a->node.join.keys.n, TN_DISTRIBUTION_MAX_KEYS);
    for (size_t i = 0; i < n; i++) {
        left[i] = a->node.join.keys.items[i].left;
        right[i] = a->node.join.keys.items[i].right;
    }
    offer_shuffle(a, (tn_expr_list){.items = left, .n = n}, (tn_expr_list){.items = right, .n = n});
    for (size_t i = 0; i < probe->winners.n; i++)
        offer_shuffle_to(a, &probe->winners.items[i].distribution, true);
    for (size_t i = 0; i < build->winners.n; i++)
        offer_shuffle_to(a, &build->winners.items[i].distribution, false);
}

static tn_join_distribution forced_distribution(const tn_search *search, const tn_join *join) {
    return join->hint ? join->hint : search->optimizer->options.join_distribution;
}

/* Nothing moves, so every such join is priced alike and only named for what it would be. */
static void offer_on_first_worker(attempt *a, bool is_named_shuffle) {
    if (!price_as(a, TN_JOIN_BROADCAST))
        return;
    if (is_named_shuffle)
        a->node.join.distribution = TN_JOIN_SHUFFLE;
    offer(a, on_first_worker(a, a->candidate->probe), on_first_worker(a, a->candidate->build));
}

static void offer_methods(attempt *a) {
    const tn_optimizer_options *options = &a->search->optimizer->options;
    const tn_join *join = &a->candidate->join;
    tn_join_distribution forced = forced_distribution(a->search, join);
    bool drains = tn_join_drains_build(join->kind), has_keys = join->keys.n > 0;
    bool must_shuffle = drains || (has_keys && forced == TN_JOIN_SHUFFLE);
    if (!tn_search_is_distributed(a->search) || (drains && !has_keys)) {
        offer_on_first_worker(a, must_shuffle);
        return;
    }
    bool must_broadcast = !has_keys || (!drains && forced == TN_JOIN_BROADCAST);
    if (must_broadcast ||
        (!must_shuffle && options->cost_model->allows_broadcast(&options->cost_settings,
                                                                a->children[0], a->children[1])))
        offer_broadcasts(a);
    if (!must_broadcast)
        offer_shuffles(a);
}

void tn_search_offer_join_as_is(const tn_search *search, tn_group *group,
                                const tn_join_candidate *candidate) {
    attempt a = {search,
                 group,
                 candidate,
                 {candidate->probe->node, candidate->build->node},
                 .node = *group->node};
    a.node.kind = TN_NODE_JOIN;
    a.node.children = (tn_node_list){.items = a.children, .n = 2};
    a.node.join = candidate->join;
    a.node.predicate = candidate->predicate;
    offer_methods(&a);
}

static bool may_commute(const tn_search *search, const tn_join *join) {
    if (!tn_optimizer_uses(search->optimizer, TN_RULE_JOIN_COMMUTE))
        return false;
    if (join->kind == TN_JOIN_INNER)
        return join->hint == TN_JOIN_BY_COST;
    if (join->kind == TN_JOIN_MARK || join->kind == TN_JOIN_NULL_AWARE_ANTI || join->keys.n == 0)
        return false;
    return join->kind == TN_JOIN_FULL || forced_distribution(search, join) != TN_JOIN_BROADCAST;
}

static void exchange_key_sides(tn_join_key_list keys) {
    for (size_t i = 0; i < keys.n; i++) {
        tn_join_key key = keys.items[i];
        keys.items[i] = (tn_join_key){key.right, key.left, key.nulls_match};
    }
}

void tn_search_offer_join(const tn_search *search, tn_group *group,
                          const tn_join_candidate *candidate) {
    double probe_rows = candidate->probe->node->rows, build_rows = candidate->build->node->rows;
    double ratio = forced_distribution(search, &candidate->join) ? 1 : MAX_BUILD_RATIO;
    bool commutes = may_commute(search, &candidate->join);
    if (!commutes || !(build_rows > ratio * probe_rows))
        tn_search_offer_join_as_is(search, group, candidate);
    /* A semi join that builds its subquery stores only keys, and filters the other side's scan. On
     * one worker, where turning it round saves no exchange, that wins unless it has far
     * more rows. */
    bool stays = candidate->join.kind == TN_JOIN_LEFT_SEMI && !tn_search_is_distributed(search) &&
                 !(build_rows > ratio * probe_rows);
    if (!commutes || stays || probe_rows > ratio * build_rows)
        return;
    tn_join_candidate mirror = {candidate->build, candidate->probe, candidate->join,
                                candidate->predicate};
    mirror.join.kind = tn_join_mirror(mirror.join.kind);
    exchange_key_sides(mirror.join.keys);
    tn_search_offer_join_as_is(search, group, &mirror);
    exchange_key_sides(mirror.join.keys);
}
