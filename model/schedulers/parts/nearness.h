/* model/schedulers/parts/nearness.h: whether a range can be read on a worker's host or in its rack.
 */
#pragma once
#include "tarn/scheduler.h"

typedef enum { TN_NEAR_HOST, TN_NEAR_RACK, TN_NEAR_NOTHING } tn_nearness;

/* How near a range's readable replicas are to a worker. */
tn_nearness tn_nearness_to(const tarn_context *context, const tarn_range *range,
                           tarn_host_id worker);
/* How near they are to any worker, given the live workers in each rack. */
tn_nearness tn_nearness_at_best(const tarn_context *context, const tarn_scan *scan,
                                const tarn_range *range, const uint32_t *workers_in_rack);
/* The caller frees the counts, and keeps them current with the second function. */
uint32_t *tn_workers_in_racks(tarn_context *context);
void tn_workers_in_racks_update(uint32_t *counts, const tarn_context *context,
                                tarn_host_id changed);
