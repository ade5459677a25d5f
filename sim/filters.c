#include "sim/filters.h"

#include "model/catalog/statistics.h"
#include "model/plan/runtime_filter.h"
#include "sim/rows.h"

#include <math.h>

/* A key travels as its integer or its hash. */
static const double KEY_BYTES = sizeof(uint64_t);

/* The largest value less the smallest, as they are stored: in days for a date, and in cents for
 * money. Infinite for a column that cannot index a bitmap, or whose bounds are not known. */
static double stored_distance(const tn_slot_info *info, tn_type type) {
    const tn_table_statistics *table = info->table ? info->table->statistics : NULL;
    const tn_column_statistics *column = table ? &table->columns[info->column] : NULL;
    if (!tn_type_suits_bitmap(type) || !column || column->is_unknown)
        return INFINITY;
    double step = tn_statistics_position(&(tn_value){.type = type, .integer = 1}, 0);
    return round((column->max - column->min) / step);
}

/* Assumes that the keys span all of the scanned column's values. */
static double filter_bytes(const tn_plan *plan, tn_slot slot, double n_keys) {
    double span = stored_distance(&plan->slots.items[slot], tn_plan_slot_type(plan, slot));
    if (span < UINT32_MAX && tn_keys_are_dense((uint64_t)MAX(span, 0), (size_t)n_keys))
        return MAX(span, 0) / CHAR_BIT;
    return (double)(sizeof(uint64_t) * tn_runtime_filter_bloom_words((size_t)n_keys));
}

const tn_filter_traffic *tn_filter_traffic_of(tn_arena *arena, const tn_job_query *query,
                                              uint32_t n_workers) {
    tn_filter_traffic *traffic = TN_NEW_ARRAY(arena, tn_filter_traffic, query->n_scans);
    const tn_node_rows *nodes = NULL;
    for (uint32_t i = 0; n_workers > 1 && i < query->n_scans; i++) {
        const tn_scan *scan = &query->scans[i].node->scan;
        for (size_t f = 0; f < scan->runtime_filters.n; f++) {
            const tn_runtime_filter *filter = &scan->runtime_filters.items[f];
            const tn_node *build = filter->join->children.items[1];
            if (tn_runtime_filter_is_local(query->plan, filter, n_workers))
                continue;
            nodes = nodes ? nodes : tn_rows_of_query(arena, query, n_workers);
            double n_keys = nodes[build->id].rows;
            if (n_keys / n_workers <= TN_RUNTIME_FILTER_MAX_KEYS)
                traffic[i].key_bytes += KEY_BYTES * n_keys / n_workers;
            if (n_keys > 0 && n_keys <= TN_RUNTIME_FILTER_MAX_KEYS)
                traffic[i].filter_bytes += filter_bytes(query->plan, filter->slot, n_keys);
        }
    }
    return traffic;
}

typedef struct {
    tn_activity activity;
    tn_sim_filters *filters;
} passage;

struct tn_sim_filters {
    tn_world *world;
    tarn_workers workers;
    tn_filter_traffic traffic;
    void (*arrived)(void *context);
    void *context;
    uint32_t n_passing;
    passage passages[]; /* by worker */
};

/* A filter's messages go ahead of data, so they count as much as all other flows on the link. */
static void load_nics(tn_sim_filters *filters, tn_resource_kind nic, double bytes,
                      tn_activity_done *done) {
    filters->n_passing = filters->workers.n;
    for (uint32_t i = 0; i < filters->workers.n; i++) {
        tn_demand demand =
            tn_hardware_use(filters->world->hardware, nic, filters->workers.ids[i], bytes);
        demand.weight = filters->workers.n;
        filters->passages[i].filters = filters;
        tn_events_work(&filters->world->events, &filters->passages[i].activity, &demand, done);
    }
}

static void on_filter(tn_activity *activity) {
    tn_sim_filters *filters = TN_OWNER(activity, passage, activity)->filters;
    if (--filters->n_passing == 0)
        filters->arrived(filters->context);
}

static void on_keys(tn_activity *activity) {
    tn_sim_filters *filters = TN_OWNER(activity, passage, activity)->filters;
    if (--filters->n_passing == 0)
        load_nics(filters, TN_RESOURCE_NIC_IN, filters->traffic.filter_bytes, on_filter);
}

tn_sim_filters *tn_sim_filters_send(tn_world *world, tarn_workers workers,
                                    tn_filter_traffic traffic, void (*arrived)(void *context),
                                    void *context) {
    tn_sim_filters *filters = g_malloc0(sizeof *filters + workers.n * sizeof(passage));
    filters->world = world;
    filters->workers = workers;
    filters->traffic = traffic;
    filters->context = context;
    filters->arrived = arrived;
    load_nics(filters, TN_RESOURCE_NIC_OUT, traffic.key_bytes, on_keys);
    return filters;
}

void tn_sim_filters_free(tn_sim_filters *filters) {
    for (uint32_t i = 0; filters && i < filters->workers.n; i++)
        tn_events_cancel(&filters->world->events, &filters->passages[i].activity);
    g_free(filters);
}
