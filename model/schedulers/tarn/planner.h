/* model/schedulers/tarn/planner.h: what the files of Tarn's own scheduler share.
 *
 * It binds late. A worker with room weighs a few waiting ranges (choose.c), found through lists by
 * disk and by cache (waiting.c). It forecasts when each would end (forecast.c), from the declared
 * hardware, from what it has already placed and cached (caches.c), and from the speeds that
 * workers report (speeds.c). Reads that would get in each other's way are staggered (pacing.c),
 * and stragglers get a second copy (backups.c). */
#pragma once
#include "model/schedulers/parts/host_set.h"
#include "model/schedulers/parts/ranges.h"
#include "model/schedulers/parts/wait_list.h"

enum { TN_TARN_SAMPLES, TN_TARN_URGENCY, TN_TARN_BACKUPS, TN_TARN_PREFETCH, TN_TARN_ADMISSION };

/* A ratio of two sums, in which old observations fade. */
typedef struct {
    double above, below;
} tn_ratio;

static inline double tn_ratio_value(tn_ratio ratio) {
    return ratio.above / ratio.below;
}

/* What a scan's bytes cost, as far as is known. */
typedef struct {
    tn_ratio cpu_s;  /* for each byte, on a core of speed 1 */
    tn_ratio slot_s; /* for each byte, all waits included */
    tn_ratio read;   /* the share of its bytes that is fetched */
} tn_byte_costs;

typedef struct {
    tn_byte_costs costs;
    bool is_measured;
    double arrival_s;
    double waiting_bytes;
    double waiting_s; /* its part of planner->waiting_s */
    double floor_s;   /* during a review: no backup could make it end before this */
} tn_scan_state;

/* A disk or a cache, with the waiting ranges that it holds, most urgent first. */
typedef struct {
    tn_wait_list ranges;
    double waiting_bytes; /* each range is shared equally among its holders */
    double free_s;        /* when the reads placed so far will have left it */
    uint32_t n_reads;     /* that have not been reported */
} tn_source;

/* One copy of a range, from its placement until its end is reported. */
typedef struct {
    tarn_range_id range;
    const tarn_replica *replica;
    double start_s, read_s, compute_s; /* as forecast */
    double sharing;                    /* by how much shared cores were to slow it */
    double slowness;                   /* of the disk or store, as it was then believed */
    tn_source *disk;                   /* NULL unless it reads one replica */
    int64_t cache_key;
    bool expects_hit, has_backup;
} tn_task_forecast;

typedef struct {
    tn_source *disks, *cache;
    uint32_t n_disks;
    double nic_in_free_s, nic_out_free_s;
    double overdue_s, overdue_at_s; /* the time that its overdue sends still need, and as of when */
    double waiting_bytes;           /* its share of the ranges that are at home here */
    double homeless_bytes; /* its share of those that it must send, since no worker holds them */
    tn_ratio cpu_slowness, disk_slowness, fetch_slowness; /* against what was declared */
    GArray *tasks;                                        /* tn_task_forecast */
    GSequenceIter *ready;                                 /* its place in planner->ready */
    double rank;                                          /* there */
    double wake_s; /* its next timer, if that is still to come */
    tarn_host_id id;
} tn_host_state;

typedef struct {
    double in_free_s, out_free_s;
    double homeless_bytes; /* of its hosts */
    GArray *hosts;         /* tarn_host_id */
} tn_rack_state;

typedef struct {
    double start_by_s;       /* the order of urgency */
    tarn_host_id cache_home; /* the worker that is expected to serve it from its cache */
    bool is_waiting;
} tn_range_state;

typedef struct tn_cache_map tn_cache_map;

typedef struct {
    tarn_context *context;
    tn_host_state *hosts;
    tn_rack_state *racks;
    double *store_free_s;
    tn_cache_map *caches; /* NULL if no worker has one */

    GArray *ranges; /* tn_range_state, by id */
    tn_source *sources;
    uint32_t n_sources;
    tn_wait_list all, homeless;
    size_t n_waiting;
    double waiting_bytes;
    double homeless_bytes; /* waiting, and on no worker's host */
    double waiting_s;      /* slot time that the waiting ranges will take */

    tn_byte_costs costs; /* over all scans: the first guess at a new one's */
    tn_ratio task_s;
    bool is_measured;
    double n_slots, best_disk_rate;
    double inbound_rate; /* of all workers together */
    size_t n_tasks;
    double sum_of_ends_s, last_news_s;

    GSequence *ready;   /* tn_host_state: workers with room, the most promising first */
    tn_host_set parked; /* workers with room that have declined what there was */
    tn_host_set busy;   /* workers with tasks */
    double search_luck; /* how often a look at other hosts has beaten a worker's own ranges */
    bool will_fill, will_review;
} tn_planner;

/* A way to run a range, and what is expected of it. */
typedef struct {
    tarn_range_id range;
    tarn_host_id worker;
    tn_task_forecast task;
    double end_s;
    double waste_s; /* slot time beyond what its best place would need */
    double hold_s;  /* for so long, placing it would only get in the way of earlier reads */
    double turn_s;  /* if the hold is for something that workers share: its own time there */
} tn_option;

/* A read being forecast. With `books` it also joins the backlogs. */
typedef struct {
    const tn_planner *planner;
    const tarn_range *range;
    tarn_host_id worker;
    double bytes, start_s;
    bool books;
} tn_reading;

static inline tn_range_state *tn_planner_range(const tn_planner *self, tarn_range_id id) {
    return &g_array_index(self->ranges, tn_range_state, id);
}

static inline const tarn_host *tn_planner_host(const tn_planner *self, tarn_host_id host) {
    return &self->context->cluster->hosts[host];
}

/* With many ranges still to come for each slot, the details of one choice hardly matter. */
static inline bool tn_planner_is_early(const tn_planner *self) {
    enum { WAVES = 8 };
    return (double)self->n_waiting > WAVES * self->n_slots;
}

/* waiting.c */
void tn_waiting_start(tn_planner *self);
void tn_waiting_stop(tn_planner *self);
tn_source *tn_waiting_disk(const tn_planner *self, const tarn_range *range,
                           const tarn_replica *replica);
void tn_waiting_add(tn_planner *self, tarn_scan *scan, const tarn_range_id *ids, size_t n);
/* For a range that has been assigned, or whose scan is ending. */
void tn_waiting_remove(tn_planner *self, const tarn_scan *scan, tarn_range_id id);
/* Files the most urgent homeless ranges under the caches that other scans have since filled. */
void tn_waiting_rehome(tn_planner *self);
/* The workers that have the whole range on a disk of their own. */
uint32_t tn_waiting_count_homes(const tn_planner *self, const tarn_range *range);
/* Fills `homes` with up to n workers that hold the range in a cache or on a disk. */
uint32_t tn_waiting_homes(const tn_planner *self, const tarn_scan *scan, tarn_range_id id,
                          tarn_host_id *homes, uint32_t n);
/* Of the host's disks that list ranges, the first to be free, or the fullest of those that are. */
tn_source *tn_waiting_next_disk(const tn_planner *self, tarn_host_id host);
typedef enum { TN_BY_BACKLOG, TN_IN_RACK, TN_ANYWHERE, TN_N_SAMPLINGS } tn_sampling;
/* The least busy source of a host that is drawn for this worker; perhaps NULL. Some range waits. */
tn_source *tn_waiting_sample(const tn_planner *self, tarn_host_id worker, tn_sampling sampling);
void tn_waiting_reprice(tn_planner *self, tn_scan_state *scan);

/* forecast.c */
/* By the best of its replicas. */
tn_option tn_forecast(const tn_planner *self, tarn_range_id id, tarn_host_id worker);
/* At its best place, on idle hardware. */
double tn_forecast_alone_s(const tn_planner *self, const tarn_scan *scan, tarn_range_id id);
/* When all present work would end, if it could be spread evenly. */
double tn_forecast_horizon_s(const tn_planner *self);
/* When the worker would be through with all that is at home there, if that range takes each_s. */
double tn_forecast_drained_s(const tn_planner *self, tarn_range_id id, tarn_host_id worker,
                             double each_s);
/* How many ranges that take each_s the worker could end by until_s, after those that it has. */
double tn_forecast_capacity(const tn_planner *self, tarn_host_id worker, double each_s,
                            double until_s);
double tn_forecast_task_end_s(const tn_planner *self, const tn_task_forecast *task);
/* Books the disks, links and slot, and returns the placement to make. */
tarn_placement tn_forecast_book(tn_planner *self, const tn_option *option);
tn_task_forecast tn_forecast_release(tn_planner *self, const tarn_report *report);

/* pacing.c */
/* What reading this replica, which may be NULL, costs other ranges in time on the links. */
double tn_pacing_link_toll_s(const tn_reading *read, const tarn_replica *replica);
/* The wait for a turn at its disk that the disk's backlog does not show. */
double tn_pacing_disk_toll_s(const tn_reading *read, const tarn_replica *replica);
/* Adds to the option's hold_s, and sets its turn_s. */
void tn_pacing_hold(const tn_reading *read, const tarn_scan *scan, tn_option *option);

/* speeds.c */
void tn_speeds_start(tn_planner *self);
tn_byte_costs tn_speeds_first_guess(const tn_planner *self);
/* Raises the guess for each scan whose first ranges are overdue, and their forecasts with it.
 * Keeps the links of hosts with overdue sends busy. */
void tn_speeds_learn_from_silence(tn_planner *self);
void tn_speeds_learn(tn_planner *self, const tarn_report *report, const tn_task_forecast *task);
void tn_speeds_learn_from_defeat(tn_planner *self, tarn_host_id worker,
                                 const tn_task_forecast *task);

/* caches.c */
tn_cache_map *tn_caches_new(const tarn_cluster *cluster);
void tn_caches_free(tn_cache_map *caches);
/* Fills `holders` with up to n workers that should have the range, and says how many. */
uint32_t tn_caches_holders(const tn_cache_map *caches, const tarn_range *range,
                           tarn_host_id *holders, uint32_t n);
/* From when the worker should have the range; INFINITY if it will not. */
double tn_caches_ready_s(const tn_cache_map *caches, const tarn_range *range, tarn_host_id worker);
void tn_caches_count_waiting(tn_cache_map *caches, const tarn_range *range, int change);
void tn_caches_want(tn_cache_map *caches, const tarn_range *range, double now);
/* Notes that the worker is to read the range, for a scan that arrived at wanted_s. False if the
 * bytes had better not be kept, which it only considers if it `is_choosy`. */
bool tn_caches_use(tn_cache_map *caches, const tarn_range *range, tarn_host_id worker, double bytes,
                   double wanted_s, double ready_s, bool is_choosy);
void tn_caches_forget_range(tn_cache_map *caches, int64_t key, tarn_host_id worker);
void tn_caches_forget_worker(tn_cache_map *caches, tarn_host_id worker);

/* choose.c */
/* What to run next, on this worker or on a better one with room. False if it is best to wait. */
bool tn_choose(tn_planner *self, tarn_host_id worker, tn_option *chosen);

/* backups.c */
void tn_backups_review(tn_planner *self);

/* tarn.c */
void tn_planner_rank_worker(tn_planner *self, tarn_host_id worker);
