/* sim/replay.h: one open query: its pipelines on each worker, and what waits for what.
 * It offers its scans when they are ready, and in the end reports to the run and closes itself. */
#pragma once
#include "sim/work.h"
#include "sim/world.h"

/* These set and clear world->replays[query]. */
void tn_replay_open(tn_world *world, uint32_t query);
void tn_replay_close(tn_world *world, uint32_t query);

/* Here the CPU time includes the rest of the scan's pipeline. */
tn_range_demand tn_replay_range_demand(const tn_replay *replay, const tn_command *start);
uint64_t tn_replay_cache_key(const tn_replay *replay, const tn_command *start);

void tn_replay_range_done(tn_replay *replay, const tn_command *start, double share);
void tn_replay_scan_done(tn_replay *replay, uint32_t scan);
