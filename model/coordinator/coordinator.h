/* model/coordinator/coordinator.h: decides which range starts where, and when. Not thread-safe.
 *
 * It is a pure state machine with no clock of its own. It holds the scheduler, every worker's
 * queue and slots, and the messages between them, so a driver only runs tasks:
 *
 *     while (a query is unfinished) {
 *         wait for the driver's next event, or until tn_coordinator_wakeup();
 *         report the events of that instant;
 *         tn_coordinator_decide(), and carry out its commands;
 *     }
 *
 * Times are seconds since the run began. One that lies in the past counts as the present. */
#pragma once
#include "model/schedulers/registry.h"

typedef struct tn_coordinator tn_coordinator;

enum { TN_MAX_MEASURED_SECONDS = 7 * 24 * 60 * 60 };

typedef struct {
    const tn_policy *policy;     /* borrowed */
    const tarn_cluster *cluster; /* borrowed */
    const bool *starts_down;     /* by host, for those that are dead or join later; may be NULL */
    uint64_t seed;
    double decision_seconds; /* the coordinator's time for each placement, one after another */
    bool is_in_real_time;    /* somebody waits for it, so an idle scheduler is given up sooner */
} tn_coordinator_options;

/* Fails if the scheduler cannot start. */
tn_coordinator *tn_coordinator_new(const tn_coordinator_options *options, GError **error);
void tn_coordinator_free(tn_coordinator *coordinator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_coordinator, tn_coordinator_free)

/* Events. */

typedef enum {
    TN_QUERY_BARE, /* any live worker serves it, and lost ranges are placed again */
    TN_QUERY_SQL,  /* only the workers that are up at its start; no backup copies */
} tn_query_kind;

/* The query and scan numbers seed the placements, so both drivers must use the same ones. A query
 * that has ended may start again under its number. */
void tn_coordinator_start_query(tn_coordinator *coordinator, double now, uint32_t query,
                                tn_query_kind kind);

/* Offers all of a scan's ranges, once it is ready to run. It may have none. The ranges are
 * borrowed until TN_COMMAND_SCAN_DONE or the query's end, and queries may share them. */
void tn_coordinator_offer_scan(tn_coordinator *coordinator, double now, uint32_t query,
                               uint32_t scan, const tarn_range *ranges, size_t n_ranges);

/* Stops a scan early, as under a LIMIT: drops its unstarted ranges, cancels its tasks and gives
 * TN_COMMAND_SCAN_DONE. Does nothing if the scan is done already. */
void tn_coordinator_stop_scan(tn_coordinator *coordinator, double now, uint32_t query,
                              uint32_t scan);

/* For success, a timeout or a failure alike. Cancels what is left; does nothing a second time. */
void tn_coordinator_end_query(tn_coordinator *coordinator, double now, uint32_t query);

typedef struct {
    bool finished;       /* false if it was cancelled, or its read broke off with a disk or host */
    bool was_cached;     /* read from the worker's cache */
    double read_seconds; /* from its start until the bytes were at the worker */
    uint64_t read_bytes;
} tn_task_result;

/* Every TN_COMMAND_START is answered by exactly one call, even after TN_COMMAND_CANCEL; the slot
 * is held until then. True if this is the copy of the range that counts. */
bool tn_coordinator_end_task(tn_coordinator *coordinator, double now, uint32_t task,
                             tn_task_result result);

/* A host that goes down takes its worker and disks along. The coordinator cancels that worker's
 * tasks; the driver ends other workers' tasks whose reads broke off. */
void tn_coordinator_set_host(tn_coordinator *coordinator, double now, tarn_host_id host,
                             bool is_up);
void tn_coordinator_set_disk(tn_coordinator *coordinator, double now, tarn_replica disk,
                             bool is_up);

/* For choosing the pieces of a striped range. */
bool tn_coordinator_is_readable(const tn_coordinator *coordinator, const tarn_replica *replica);

/* Commands. */

typedef enum {
    TN_COMMAND_START,     /* run a range now, in a slot that is free */
    TN_COMMAND_CANCEL,    /* stop a task and end it; it may have ended since the command was made */
    TN_COMMAND_SCAN_DONE, /* every range of the scan has finished */
    /* After these two the coordinator has ended the query, and CANCELs cover its tasks. */
    TN_COMMAND_QUERY_FAILED, /* no live replica of a block, or no live worker */
    TN_COMMAND_WORKER_LOST,  /* a SQL query lost a worker: start it again or fail it */
} tn_command_kind;

typedef struct {
    tn_command_kind kind;
    uint32_t query, scan;
    /* START and CANCEL. Task numbers are reused after the next decide that follows their end, so
     * they stay small enough to index an array. */
    uint32_t task;
    uint32_t range; /* an index into the scan's ranges */
    tarn_host_id worker;
    /* START. For a striped range this is the nearest piece; for an object store, NULL. */
    const tarn_replica *replica;
    bool skips_cache;
    const char *reason; /* QUERY_FAILED and WORKER_LOST; lasts as long as the coordinator */
} tn_command;

/* Lasts until the next decide. Events may be reported while going through it. */
typedef struct {
    const tn_command *items;
    size_t n;
} tn_commands;

/* Delivers the messages and timers that are due and fills free slots. STARTs come last, in the
 * order that their ranges were offered. Fails, for good, if the scheduler has broken the contract:
 * lost or repeated a range, used a dead worker, or given up. */
bool tn_coordinator_decide(tn_coordinator *coordinator, double now, tn_commands *commands,
                           GError **error);

/* When decide is next needed: the present after any event, INFINITY if only an event can help. */
double tn_coordinator_wakeup(const tn_coordinator *coordinator);
