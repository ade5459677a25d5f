#include "sim/stores.h"

typedef struct {
    double *shares, *bytes; /* by worker; NULL for a node that keeps nothing */
    int32_t n_readers;
} store;

struct tn_sim_stores {
    tn_arena *arena;
    tn_world *world;
    tarn_workers workers;
    const tn_query_work *work;
    store *by_node;
    size_t n_nodes;
};

static void release(const tn_sim_stores *stores, store *kept) {
    for (uint32_t i = 0; kept->bytes && i < stores->workers.n; i++) {
        stores->world->hosts[stores->workers.ids[i]].memory_bytes -= kept->bytes[i];
        kept->bytes[i] = 0;
    }
}

/* The node whose store a pipeline's source reads, if any. */
static const tn_node *source_keeper(const tn_sim_stores *stores, const tn_pipeline *pipeline) {
    if (pipeline->source_kind == TN_SOURCE_STORED || pipeline->source_kind == TN_SOURCE_DRAIN)
        return pipeline->source;
    for (size_t i = 0; pipeline->source_kind == TN_SOURCE_CTE && i < pipeline->waits_for.n; i++) {
        const tn_node *sink = stores->work->pipelines[pipeline->waits_for.items[i]].pipeline->sink;
        if (sink->kind == TN_NODE_WITH)
            return sink;
    }
    return NULL;
}

static void count_reader(const tn_sim_stores *stores, const tn_node *keeper, int32_t change) {
    store *kept = &stores->by_node[keeper->id];
    kept->n_readers += change;
    if (kept->n_readers == 0)
        release(stores, kept);
}

/* A pipeline reads its source's store, and those of the joins that it probes. */
static void count_as_reader(const tn_sim_stores *stores, const tn_pipeline *pipeline,
                            int32_t change) {
    const tn_node *keeper = source_keeper(stores, pipeline);
    if (keeper)
        count_reader(stores, keeper, change);
    for (size_t i = 0; i < pipeline->steps.n; i++) {
        const tn_node *node = pipeline->steps.items[i].node;
        if (node->kind == TN_NODE_JOIN)
            count_reader(stores, node, change);
    }
}

tn_sim_stores *tn_sim_stores_new(tn_arena *arena, tn_world *world, tarn_workers workers,
                                 const tn_plan *plan, const tn_query_work *work) {
    tn_sim_stores *stores = TN_NEW(arena, tn_sim_stores);
    *stores = (tn_sim_stores){
        arena, world, workers, work, TN_NEW_ARRAY(arena, store, plan->nodes.n), plan->nodes.n};
    for (size_t i = 0; i < work->n_pipelines; i++) {
        const tn_pipeline *pipeline = work->pipelines[i].pipeline;
        if (pipeline->sink && pipeline->sink_kind != TN_SINK_EXCHANGE)
            stores->by_node[pipeline->sink->id] =
                (store){.shares = TN_NEW_ARRAY(arena, double, workers.n),
                        .bytes = TN_NEW_ARRAY(arena, double, workers.n)};
        count_as_reader(stores, pipeline, 1);
    }
    return stores;
}

void tn_sim_stores_release(tn_sim_stores *stores) {
    for (size_t i = 0; i < stores->n_nodes; i++)
        release(stores, &stores->by_node[i]);
}

const char *tn_sim_stores_keep(tn_sim_stores *stores, const tn_pipeline_work *work, uint32_t worker,
                               double share) {
    store *kept = &stores->by_node[work->pipeline->sink->id];
    const tn_host *host = &stores->world->cluster->hosts[stores->workers.ids[worker]];
    tn_world_host *state = &stores->world->hosts[stores->workers.ids[worker]];
    double bytes = share * work->sink_bytes;
    kept->shares[worker] += share * work->sink_share;
    kept->bytes[worker] += bytes;
    state->memory_bytes += bytes;
    state->peak_memory_bytes = MAX(state->peak_memory_bytes, state->memory_bytes);
    if (state->memory_bytes > host->memory_bytes && bytes > 0)
        return tn_arena_printf(stores->arena,
                               "out of memory: node %u brings %s to %s, and it has %s",
                               work->pipeline->sink->id, host->name,
                               tn_units_format(state->memory_bytes, TN_UNIT_BYTES).text,
                               tn_units_format(host->memory_bytes, TN_UNIT_BYTES).text);
    return NULL;
}

double tn_sim_stores_source_share(const tn_sim_stores *stores, const tn_pipeline *reader,
                                  uint32_t worker) {
    const tn_node *keeper = source_keeper(stores, reader);
    return keeper ? stores->by_node[keeper->id].shares[worker] : 0;
}

void tn_sim_stores_end_reader(tn_sim_stores *stores, const tn_pipeline *reader) {
    count_as_reader(stores, reader, -1);
}
