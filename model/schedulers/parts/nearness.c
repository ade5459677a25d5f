#include "model/schedulers/parts/nearness.h"

#include "model/schedulers/parts/ranges.h"

#include <glib.h>

tn_nearness tn_nearness_to(const tarn_context *context, const tarn_range *range,
                           tarn_host_id worker) {
    const tarn_host *hosts = context->cluster->hosts;
    tn_nearness best = TN_NEAR_NOTHING;
    for (uint16_t i = 0; i < range->n_replicas && best != TN_NEAR_HOST; i++) {
        const tarn_replica *replica = &range->replicas[i];
        if (hosts[replica->host].rack == hosts[worker].rack &&
            context->is_readable(context, replica))
            best = replica->host == worker ? TN_NEAR_HOST : TN_NEAR_RACK;
    }
    return best;
}

tn_nearness tn_nearness_at_best(const tarn_context *context, const tarn_scan *scan,
                                const tarn_range *range, const uint32_t *workers_in_rack) {
    tn_nearness best = TN_NEAR_NOTHING;
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        const tarn_replica *replica = &range->replicas[i];
        if (tn_replica_has_worker(context, scan, replica))
            return TN_NEAR_HOST;
        if (workers_in_rack[context->cluster->hosts[replica->host].rack] > 0 &&
            context->is_readable(context, replica))
            best = TN_NEAR_RACK;
    }
    return best;
}

uint32_t *tn_workers_in_racks(tarn_context *context) {
    uint32_t *counts = g_new0(uint32_t, context->cluster->n_racks);
    tarn_workers workers = context->workers(context, NULL);
    for (uint32_t i = 0; i < workers.n; i++)
        tn_workers_in_racks_update(counts, context, workers.ids[i]);
    return counts;
}

void tn_workers_in_racks_update(uint32_t *counts, const tarn_context *context,
                                tarn_host_id changed) {
    uint32_t *count = &counts[context->cluster->hosts[changed].rack];
    *count = context->loads[changed].is_up ? *count + 1 : *count - 1;
}
