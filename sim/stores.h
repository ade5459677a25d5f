/* sim/stores.h: the rows that one query's nodes keep on each worker, such as hash tables and
 * groups. They count against the worker's memory until their last reader has ended. */
#pragma once
#include "sim/work.h"
#include "sim/world.h"

typedef struct tn_sim_stores tn_sim_stores;

/* Lives in the arena. Workers are positions in `workers`, which it borrows, as it does the work. */
tn_sim_stores *tn_sim_stores_new(tn_arena *arena, tn_world *world, tarn_workers workers,
                                 const tn_plan *plan, const tn_query_work *work);
/* Gives back all memory that is still held. */
void tn_sim_stores_release(tn_sim_stores *stores);

/* A share of the pipeline has reached its sink. Returns why the query fails, or NULL. */
const char *tn_sim_stores_keep(tn_sim_stores *stores, const tn_pipeline_work *work, uint32_t worker,
                               double share);
/* The share that the worker holds of the pipeline's source; 0 if that is no store. */
double tn_sim_stores_source_share(const tn_sim_stores *stores, const tn_pipeline *reader,
                                  uint32_t worker);
/* The pipeline has ended on every worker. */
void tn_sim_stores_end_reader(tn_sim_stores *stores, const tn_pipeline *reader);
