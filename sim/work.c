#include "sim/work.h"

#include "sim/rows.h"

#include <math.h>
#include <xxhash.h>

/* Without data, files are taken for Parquet, and snappy for having shrunk this share of them. */
static const double SHRUNK_SHARE = 0.5;

typedef struct {
    const tn_costs *costs;
    const tn_plan *plan;
    const tn_profile *profile; /* may be NULL */
    const tn_node_rows *nodes;
    uint32_t n_workers;
} pricer;

static double rows_of(const pricer *p, const tn_node *node) {
    return p->nodes[node->id].rows;
}

static double width_of(const pricer *p, const tn_node *node) {
    return p->nodes[node->id].row_bytes;
}

static double evaluate_s(const pricer *p, tn_expr_list exprs) {
    tn_effort effort = tn_effort_of_exprs(exprs);
    return tn_effort_seconds(&effort, p->costs);
}

/* The rows that one worker has of a node's, if they are spread evenly. */
static double rows_per_worker(const pricer *p, const tn_node *node) {
    bool has_all = tn_node_is_broadcast(node) || p->plan->fragments.items[node->fragment].is_single;
    return rows_of(p, node) / (has_all ? 1 : p->n_workers);
}

static double doublings(const pricer *p, const tn_node *entries) {
    return tn_costs_doublings(p->costs, rows_per_worker(p, entries), width_of(p, entries));
}

static double hash_s(const pricer *p, tn_type key) {
    return p->costs->key_s + (tn_type_storage(key) == TN_STORAGE_STRING ? p->costs->text_key_s : 0);
}

/* The fraction of a join's rows that it emits from its table once probing is over. */
static double drained_fraction(const pricer *p, const tn_node *join) {
    if (!tn_join_drains_build(join->join.kind))
        return 0;
    return !tn_join_outputs_left(join->join.kind) || rows_of(p, join->children.items[0]) == 0;
}

/* Rows out for each row in. */
static double fan_out(const pricer *p, tn_pipeline_step step) {
    const tn_node *node = step.node;
    double rows_in = 0, rows_out = rows_of(p, node);
    for (size_t i = 0; i < node->children.n; i++) {
        if (i == step.child || node->kind == TN_NODE_SET)
            rows_in += rows_of(p, node->children.items[i]);
    }
    if (node->kind == TN_NODE_JOIN)
        rows_out *= 1 - drained_fraction(p, node);
    return rows_in > 0 ? rows_out / rows_in : 0;
}

/* Without a profile, one integer key is taken to be dense, as surrogate keys are. */
static bool is_direct(const pricer *p, const tn_node *node) {
    const tn_join *join = &node->join;
    return p->profile ? p->profile->nodes[node->id].is_direct
                      : join->keys.n == 1 && tn_type_suits_bitmap(join->keys.items[0].right->type);
}

/* The share of a child's rows that look up a place far from the last one. */
static double scattered(const pricer *p, const tn_node *node, size_t child) {
    if (!p->profile)
        return 1;
    double rows = (double)p->profile->nodes[node->children.items[child]->id].rows;
    return rows > 0 ? 1 - MIN(1, (double)p->profile->nodes[node->id].near_rows[child] / rows) : 1;
}

/* A direct table answers for a missing key from a bitmap, which stays in the cache. */
static double join_lookup_s(const pricer *p, const tn_node *node, size_t child, double matched) {
    double size = doublings(p, node->children.items[1]);
    if (is_direct(p, node))
        return matched * scattered(p, node, child) * size * p->costs->direct_miss_s;
    double seconds =
        (double)(tn_join_count_hashed_keys(&node->join) - node->join.keys.n) * p->costs->key_s;
    for (size_t i = 0; i < node->join.keys.n; i++)
        seconds += hash_s(p, node->join.keys.items[i].right->type);
    return seconds + size * p->costs->miss_s;
}

static double group_lookup_s(const pricer *p, const tn_node *node) {
    tn_slot_list keys = node->aggregate.keys;
    if (keys.n == 1 && tn_type_suits_bitmap(tn_plan_slot_type(p->plan, keys.items[0])))
        return scattered(p, node, 0) * doublings(p, node) * p->costs->direct_miss_s;
    double seconds = doublings(p, node) * p->costs->miss_s;
    for (size_t i = 0; i < keys.n; i++)
        seconds += hash_s(p, tn_plan_slot_type(p->plan, keys.items[i]));
    return seconds;
}

static double probe_row_s(const pricer *p, const tn_node *node, double fan) {
    const tn_join *join = &node->join;
    const tn_node *build = node->children.items[1];
    double test_s = evaluate_s(p, join->conditions), emit_s = width_of(p, node) * p->costs->copy_s;
    if (tn_join_count_hashed_keys(join) == 0)
        return rows_per_worker(p, build) * (p->costs->pair_s + test_s) + fan * emit_s;
    return p->costs->probe_s + join_lookup_s(p, node, 0, MIN(fan, 1)) + fan * (test_s + emit_s);
}

/* For each row that enters a streaming operator. */
static double step_row_s(const pricer *p, const tn_node *node, double fan) {
    double seconds = evaluate_s(p, node->predicate) * MAX(fan, 1);
    if (node->kind == TN_NODE_JOIN)
        return seconds + probe_row_s(p, node, fan);
    if (node->kind == TN_NODE_REPEAT)
        return seconds + (double)node->repeat.sets.n * p->costs->expression_s;
    for (size_t i = 0; node->kind == TN_NODE_PROJECT && i < node->project.columns.n; i++)
        seconds += evaluate_s(p, TN_EXPRS(node->project.columns.items[i].expr));
    return seconds;
}

static double aggregate_row_s(const pricer *p, const tn_node *node, double rows_in) {
    const tn_aggregate *aggregate = &node->aggregate;
    double seconds = 0;
    for (size_t i = 0; i < aggregate->columns.n; i++) {
        const tn_aggregate_call *call = &aggregate->columns.items[i].call;
        seconds += p->costs->accumulate_s + (call->distinct ? p->costs->new_group_s : 0);
        seconds += aggregate->phase == TN_PHASE_FINAL ? 0 : evaluate_s(p, call->args);
    }
    if (aggregate->keys.n == 0 || rows_in == 0)
        return seconds;
    return seconds + p->costs->group_s + group_lookup_s(p, node) +
           p->costs->new_group_s * MIN(1, rows_of(p, node) / rows_in);
}

/* A TopN turns most rows away with one comparison. */
static double sort_row_s(const pricer *p, const tn_node *node, const tn_node *input) {
    double rows = MAX(rows_per_worker(p, input), 1), kept = rows;
    if (node->kind == TN_NODE_SORT && node->limit != TN_NO_LIMIT)
        kept = MIN(rows, MAX((double)node->limit, 1));
    double insert_s = log2(kept) * p->costs->compare_s + width_of(p, input) * p->costs->copy_s;
    double functions = node->kind == TN_NODE_WINDOW ? (double)node->window.columns.n : 0;
    return p->costs->compare_s + insert_s * kept / rows + functions * p->costs->accumulate_s;
}

/* For each row that reaches a sink: the time, and the bytes sent or kept. */
typedef struct {
    double seconds, bytes;
} sink_cost;

static sink_cost store_row(const pricer *p, const tn_node *node, const tn_node *input) {
    double rows_in = rows_of(p, input);
    double kept = rows_in > 0 ? MIN(1, rows_of(p, node) / rows_in) : 0;
    if (node->kind == TN_NODE_AGGREGATE)
        return (sink_cost){aggregate_row_s(p, node, rows_in),
                           kept * (width_of(p, node) + p->costs->entry_bytes)};
    if (node->kind == TN_NODE_ASSERT_ONE_ROW)
        return (sink_cost){0};
    return (sink_cost){sort_row_s(p, node, input),
                       width_of(p, input) * (node->kind == TN_NODE_SORT ? kept : 1)};
}

static sink_cost sink_row(const pricer *p, const tn_pipeline *pipeline, const tn_node *input) {
    const tn_costs *costs = p->costs;
    const tn_node *sink = pipeline->sink;
    double width = width_of(p, input);
    switch (pipeline->sink_kind) {
    case TN_SINK_EXCHANGE:
        return (sink_cost){width_of(p, sink) * costs->send_s +
                               (double)sink->exchange.keys.n * costs->key_s,
                           width_of(p, sink)};
    case TN_SINK_BUILD:
        return (sink_cost){costs->build_s + join_lookup_s(p, sink, 1, 1) + width * costs->copy_s,
                           width + costs->entry_bytes};
    case TN_SINK_STORE:
        return store_row(p, sink, input);
    default:
        return (sink_cost){width * costs->copy_s, pipeline->sink_kind == TN_SINK_CTE ? width : 0};
    }
}

static double source_s(const pricer *p, const tn_pipeline *pipeline, double rows) {
    const tn_node *source = pipeline->source;
    if (pipeline->source_kind == TN_SOURCE_SCAN)
        return rows * (double)source->outputs.n * p->costs->keep_s;
    bool is_sent = pipeline->source_kind == TN_SOURCE_EXCHANGE;
    double byte_s = is_sent ? p->costs->receive_s : p->costs->copy_s;
    return (is_sent ? rows_of(p, source->children.items[0]) : rows) *
           (width_of(p, source) * byte_s + evaluate_s(p, source->predicate));
}

static tn_pipeline_work price_pipeline(const pricer *p, const tn_pipeline *pipeline) {
    const tn_node *last = pipeline->source;
    double rows = rows_of(p, last);
    if (pipeline->source_kind == TN_SOURCE_DRAIN)
        rows *= drained_fraction(p, last);
    tn_pipeline_work work = {pipeline, rows, .cpu_s = source_s(p, pipeline, rows)};
    for (size_t i = 0; i < pipeline->steps.n; i++) {
        double fan = fan_out(p, pipeline->steps.items[i]);
        last = pipeline->steps.items[i].node;
        work.cpu_s += rows * step_row_s(p, last, fan);
        rows *= fan;
    }
    sink_cost sink = sink_row(p, pipeline, last);
    work.cpu_s += rows * sink.seconds;
    work.sink_bytes = rows * sink.bytes;
    work.sink_share = rows_of(p, last) > 0 ? rows / rows_of(p, last) : 0;
    return work;
}

static tn_scan_yield per_byte(tn_scan_yield total, double bytes) {
    return (tn_scan_yield){total.read_bytes / bytes, total.rows_read / bytes,
                           total.rows_out / bytes, total.effort_s / bytes};
}

static tn_scan_yield yield_of(const tn_costs *costs, const tn_range_work *range) {
    return (tn_scan_yield){(double)range->read_bytes, (double)range->rows_read,
                           (double)range->rows_out, tn_effort_seconds(&range->effort, costs)};
}

/* A range left unread means that the profile's run stopped early, with the rows that it needed. */
static void take_profiled_ranges(tn_scan_work *work) {
    tn_scan_yield total = {0};
    double bytes = 0;
    for (size_t i = 0; i < work->scan->n_ranges; i++) {
        const tn_range_work *range = &work->profiled[i];
        work->stops_early |= !range->was_read;
        bytes += range->was_read ? (double)work->scan->ranges[i].bytes : 0;
        tn_scan_yield got = yield_of(work->costs, range);
        total = (tn_scan_yield){total.read_bytes + got.read_bytes, total.rows_read + got.rows_read,
                                total.rows_out + got.rows_out, total.effort_s + got.effort_s};
    }
    work->yield = per_byte(total, MAX(bytes, 1));
    work->rows = total.rows_out;
}

static void take_estimated_ranges(const pricer *p, tn_scan_work *work) {
    const tn_job_scan *scan = work->scan;
    const tn_node_rows *estimate = &p->nodes[scan->node->id];
    double bytes = 0;
    for (size_t i = 0; i < scan->n_ranges; i++)
        bytes += (double)scan->ranges[i].bytes;
    work->yield = per_byte((tn_scan_yield){.rows_read = tn_rows_in_files(scan->node),
                                           .rows_out = estimate->unstopped_rows},
                           MAX(bytes, 1));
    work->yield.read_bytes = scan->read_fraction;
    work->yield.effort_s = scan->read_fraction * SHRUNK_SHARE * p->costs->fast_codec_s;
    work->row_s += evaluate_s(p, scan->node->predicate) +
                   (double)scan->node->scan.runtime_filters.n * p->costs->filter_s;
    work->rows = estimate->rows;
    work->stops_early = estimate->rows < estimate->unstopped_rows;
}

static tn_scan_work price_scan(const pricer *p, const tn_job_query *query, const tn_job_scan *scan,
                               size_t pipeline) {
    const tn_node *node = scan->node;
    tn_index_list columns = node->scan.columns;
    tn_scan_work work = {
        .scan = scan,
        .pipeline = pipeline,
        .profiled = query->profile ? query->profile->nodes[node->id].ranges : NULL,
        .costs = p->costs,
        .row_s = (double)columns.n * p->costs->decode_s,
    };
    for (size_t i = 0; i < columns.n; i++)
        work.columns_hash += XXH64(&columns.items[i], sizeof(size_t), 0);
    if (work.profiled)
        take_profiled_ranges(&work);
    else
        take_estimated_ranges(p, &work);
    return work;
}

tn_query_work tn_work_of_query(tn_arena *arena, const tn_job_query *query, const tn_costs *costs,
                               uint32_t n_workers) {
    tn_query_work work = {.scans = TN_NEW_ARRAY(arena, tn_scan_work, query->n_scans)};
    if (!query->plan) {
        tn_trace_fit fit = query->is_traced ? costs->trace : tn_builtin_costs.trace;
        work.scans[0] = (tn_scan_work){query->scans, .yield.read_bytes = fit.io_scale,
                                       .cpu_scale = fit.cpu_scale};
        work.start_s = fit.query_s;
        return work;
    }
    pricer p = {costs, query->plan, query->profile, tn_rows_of_query(arena, query, n_workers),
                n_workers};
    tn_pipeline_list pipelines = tn_plan_pipelines(arena, query->plan);
    work.pipelines = TN_NEW_ARRAY(arena, tn_pipeline_work, pipelines.n);
    work.n_pipelines = pipelines.n;
    work.start_s = costs->query_s;
    work.result_rows = rows_of(&p, query->plan->root);
    for (size_t i = 0; i < pipelines.n; i++) {
        const tn_pipeline *pipeline = &pipelines.items[i];
        work.pipelines[i] = price_pipeline(&p, pipeline);
        if (pipeline->source_kind != TN_SOURCE_SCAN)
            continue;
        uint32_t scan = tn_job_scan_number(query, pipeline->source);
        work.scans[scan] = price_scan(&p, query, &query->scans[scan], i);
    }
    return work;
}

tn_range_demand tn_work_of_range(const tn_scan_work *work, size_t range) {
    double bytes = (double)work->scan->ranges[range].bytes;
    if (!work->scan->node)
        return (tn_range_demand){round(bytes * work->yield.read_bytes),
                                 tn_job_scan_cpu_s(work->scan, range) * work->cpu_scale, 0};
    tn_scan_yield got = {round(bytes * work->yield.read_bytes), bytes * work->yield.rows_read,
                         bytes * work->yield.rows_out, bytes * work->yield.effort_s};
    const tn_range_work *seen = work->profiled ? &work->profiled[range] : NULL;
    if (seen && seen->was_read)
        got = yield_of(work->costs, seen);
    return (tn_range_demand){.read_bytes = got.read_bytes,
                             .cpu_s = work->costs->range_s + got.read_bytes * work->costs->read_s +
                                      got.effort_s + got.rows_read * work->row_s,
                             .share = work->rows > 0 ? MIN(1, got.rows_out / work->rows) : 0};
}

uint64_t tn_work_cache_key(const tn_scan_work *work, size_t range) {
    return tn_range_hash(&work->scan->ranges[range]) + work->columns_hash;
}
