/* Oracle: each plan is cut by hand in the comment above its test. */
#include "model/plan/fragment.h"
#include "model/plan/pipeline.h"
#include "model/plan/runtime_filter.h"
#include "tests/support/support.h"

static tn_node *sent(tn_plan *plan, tn_node *input, tn_exchange_kind kind) {
    tn_node *exchange = tn_node_new(plan, TN_NODE_EXCHANGE, input, NULL);
    exchange->exchange.kind = kind;
    return exchange;
}

static tn_node *shuffled_scan(tn_plan *plan) {
    return sent(plan, tn_node_new(plan, TN_NODE_SCAN, NULL, NULL), TN_EXCHANGE_SHUFFLE);
}

static void assert_indexes(tn_index_list found, const char *expected) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < found.n; i++)
        g_string_append_printf(text, "%zu", found.items[i]);
    cr_assert_str_eq(text->str, expected);
}

/* 0 scan to shuffle; 1 shuffle to build; 2 scan to shuffle, held back until the build is done;
 * 3 shuffle, probe, gather; 4 unmatched build rows to the gather; 5 gather to the result. */
Test(pipeline, a_shuffled_full_join) {
    g_autoptr(tn_plan) plan = tn_plan_new();
    tn_node *join = tn_node_new(plan, TN_NODE_JOIN, shuffled_scan(plan), shuffled_scan(plan));
    join->join.kind = TN_JOIN_FULL;
    plan->root = sent(plan, join, TN_EXCHANGE_GATHER);
    tn_plan_cut_fragments(plan);
    cr_assert_eq(plan->fragments.n, 4);
    cr_assert(plan->fragments.items[0].is_single);
    cr_assert_not(plan->fragments.items[join->fragment].is_single);

    tn_pipeline_list pipelines = tn_plan_pipelines(plan->arena, plan);
    const char *const waits_for[] = {"", "", "1", "1", "3", ""};
    const char *const senders[] = {"", "0", "", "2", "", "34"};
    cr_assert_eq(pipelines.n, G_N_ELEMENTS(waits_for));
    for (size_t i = 0; i < G_N_ELEMENTS(waits_for); i++) {
        assert_indexes(pipelines.items[i].waits_for, waits_for[i]);
        assert_indexes(pipelines.items[i].senders, senders[i]);
    }
    cr_assert_eq(pipelines.items[3].steps.items[0].node, join);
    cr_assert_eq(pipelines.items[4].source_kind, TN_SOURCE_DRAIN);
}

/* 0 and 1 scan through the union into the aggregate; 2 reads its groups. */
Test(pipeline, an_aggregate_waits_for_every_branch_of_a_union) {
    g_autoptr(tn_plan) plan = tn_plan_new();
    tn_node *both = tn_node_new(plan, TN_NODE_SET, tn_node_new(plan, TN_NODE_SCAN, NULL, NULL),
                                tn_node_new(plan, TN_NODE_SCAN, NULL, NULL));
    plan->root = tn_node_new(plan, TN_NODE_AGGREGATE, both, NULL);
    tn_plan_cut_fragments(plan);
    tn_pipeline_list pipelines = tn_plan_pipelines(plan->arena, plan);
    cr_assert_eq(pipelines.n, 3);
    cr_assert_eq(pipelines.items[1].steps.items[0].child, 1);
    assert_indexes(pipelines.items[2].waits_for, "01");
}

/* Under a limit each worker may keep other rows of the broadcast, and a single fragment's join runs
 * on the first worker alone. */
Test(pipeline, a_runtime_filter_is_local_if_every_worker_builds_all_keys) {
    g_autoptr(tn_plan) plan = tn_plan_new();
    tn_node *probe = tn_node_new(plan, TN_NODE_SCAN, NULL, NULL), *build = shuffled_scan(plan);
    plan->root = tn_node_new(plan, TN_NODE_JOIN, probe, build);
    const tn_runtime_filter filter = {.join = plan->root};
    tn_plan_cut_fragments(plan);
    cr_assert(tn_runtime_filter_is_local(plan, &filter, 1));
    cr_assert_not(tn_runtime_filter_is_local(plan, &filter, 3));
    build->exchange.kind = TN_EXCHANGE_BROADCAST;
    cr_assert(tn_runtime_filter_is_local(plan, &filter, 3));
    build->limit = 10;
    cr_assert_not(tn_runtime_filter_is_local(plan, &filter, 3));
    build->limit = TN_NO_LIMIT;
    plan->fragments.items[build->fragment].is_single = true;
    cr_assert_not(tn_runtime_filter_is_local(plan, &filter, 3));
}
