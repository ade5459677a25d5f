/* sim/world.h: the state that the parts of one simulation share. */
#pragma once
#include "model/cluster/cache.h"
#include "model/costs.h"
#include "model/job/run.h"
#include "sim/hardware.h"

typedef struct tn_replay tn_replay;

typedef struct {
    tn_cache *cache; /* NULL until it is needed */
    double memory_bytes, peak_memory_bytes;
} tn_world_host;

typedef struct {
    const tn_job *job;
    const tn_cluster *cluster;
    const tn_costs *costs;
    tn_run *run;
    tn_hardware *hardware;
    tn_events events;
    tn_world_host *hosts;
    bool has_caches;
    tn_replay **replays; /* by query; NULL unless it is open */
    GPtrArray *tasks;    /* by task number; each is one g_malloc */
} tn_world;
