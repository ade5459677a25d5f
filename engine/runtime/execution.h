/* engine/runtime/execution.h: the inside of a worker, and of one SQL query's execution on it.
 *
 * worker.c keeps the threads and takes messages; execution.c sets a query up and takes it down;
 * progress.c decides what may run; work.c runs it; chain.c carries batches through a pipeline, and
 * exchange.c out of it. The worker's lock guards all that is not atomic or one thread's own.
 * Functions named *_locked need it held. */
#pragma once
#include "engine/runtime/key_filter.h"
#include "engine/runtime/message.h"
#include "engine/runtime/query_shape.h"
#include "engine/runtime/wire_batch.h"
#include "engine/runtime/worker.h"

#include <pthread.h>

typedef struct tn_execution tn_execution;
typedef struct tn_chain tn_chain;
typedef struct tn_outbox tn_outbox;

typedef struct {
    tn_worker *worker;
    pthread_t handle;
} tn_thread;

struct tn_worker {
    tn_endpoint endpoint;
    tn_worker_setup setup;
    tn_budget budget;
    tn_lake_io *io;
    size_t n_threads; /* at most */
    size_t n_compute; /* threads that may do other work than ranges at once */

    GMutex lock;
    GCond wake;
    tn_thread *threads;
    size_t n_started, n_busy, n_computing;
    bool is_stopping;
    GQueue ranges, other_work; /* of tn_work */
    GHashTable *tasks;         /* the tn_work of ranges, queued or running, by task */
    GHashTable *executions;
    uint32_t last_opened;
    GQueue early_messages; /* from workers that opened a query before this one did */
};

typedef struct {
    const tn_node *node;
    tn_budget budget; /* for its peak */
    tn_account account;
    tn_operator_context context;
    tn_operator *op;            /* NULL if it has none, or once no pipeline needs it */
    atomic_size_t n_users;      /* pipelines that have not ended */
    atomic_size_t n_feeders;    /* those of them that end in it, and may still give it rows */
    _Atomic uint64_t n_counted; /* towards its limit */
    atomic_bool has_reported_limit;
    bool was_direct;                   /* as its operator said last */
    struct tn_live_pipeline *receiver; /* of an exchange */
} tn_live_node;

typedef enum {
    TN_PIPELINE_WAITING,
    TN_PIPELINE_RUNNING,
    TN_PIPELINE_FLUSHING,  /* the streaming operators hear that their input has ended */
    TN_PIPELINE_FINISHING, /* the sink's rounds, if this was its last feeder */
    TN_PIPELINE_ENDED,
} tn_pipeline_state;

typedef struct tn_live_pipeline {
    const tn_pipeline *plan;
    tn_pipeline_state state;
    size_t n_active;          /* pieces of work, queued or running, and threads that have entered */
    size_t n_open_inputs;     /* senders that have not ended, or 1 until a scan is done */
    atomic_bool is_stopped;   /* none of its further rows are needed */
    atomic_bool is_abandoned; /* nor is its sink */
    GQueue inbox;             /* of GByteArray */
    size_t n_readers;         /* of the inbox */
    size_t n_rounds;          /* planned so far */
    size_t n_items;           /* morsels, or the round's tasks */
    atomic_size_t next_item;
    tn_chain **chains; /* by thread, made on first use */
} tn_live_pipeline;

/* One thread's part in an execution. */
typedef struct {
    tn_execution *execution;
    size_t thread;
    struct tn_work *work;   /* what it is doing */
    tn_pace *pace;          /* of that work */
    GPtrArray *entered;     /* pipelines that the work has given rows to directly */
    tn_node_report *nodes;  /* by node */
    uint64_t **bucket_rows; /* by node, for a profile */
    tn_node_report *timed;  /* where the clock is running; NULL for nowhere */
    double timed_since;
} tn_lane;

struct tn_execution {
    tn_worker *worker;
    uint32_t id;
    tn_query_settings settings;
    tn_plan *plan;
    tn_query_shape shape;
    uint32_t position; /* of this worker among the query's */
    tn_live_node *nodes;
    tn_live_pipeline *pipelines;
    tn_key_filter **filters; /* by id */
    tn_account filter_account;
    tn_lane **lanes; /* by thread, made on first use */
    size_t n_work;   /* queued or running */
    bool is_closed;
    atomic_bool is_cancelled;
};

typedef enum {
    TN_WORK_BARE_RANGE,
    TN_WORK_RANGE,
    TN_WORK_MORSELS,
    TN_WORK_INBOX,
    TN_WORK_FLUSH,
    TN_WORK_PLAN_ROUND,
    TN_WORK_ROUND_TASKS,
    TN_WORK_CLOSE,
} tn_work_kind;

typedef struct tn_work {
    tn_work_kind kind;
    tn_execution *execution;
    tn_live_pipeline *pipeline;
    tn_pace pace;
    /* Ranges. */
    tn_message *start;
    double started_at;
    atomic_bool is_cancelled, has_been_read;
    tn_task_report report;
} tn_work;

/* worker.c */
void tn_worker_send(tn_worker *worker, tarn_host_id to, tn_message_header header, GByteArray *body);
tn_work *tn_worker_queue_locked(tn_worker *worker, tn_work_kind kind, tn_execution *execution,
                                tn_live_pipeline *pipeline);
/* Tells the driver. `execution` is NULL for what fails the whole run. */
void tn_worker_fail(tn_worker *worker, tn_execution *execution, const GError *error);

/* execution.c */
tn_execution *tn_execution_new(tn_worker *worker, const tn_message *open, GError **error);
void tn_execution_free(tn_execution *execution);
/* Frees it, and sends what its nodes did. */
void tn_execution_close(tn_execution *execution);
void tn_execution_send(tn_execution *execution, tarn_host_id to, tn_message_kind kind,
                       size_t subject, GByteArray *body);
tn_lane *tn_execution_lane(tn_execution *execution, size_t thread);
/* Charges the thread's time so far, and goes on with this node's or, for NULL, nobody's. Returns
 * what was being timed. */
tn_node_report *tn_lane_time(tn_lane *lane, tn_node_report *node);
/* The node whose operator produces the pipeline's morsels. */
tn_live_node *tn_execution_producer(tn_execution *execution, const tn_pipeline *pipeline);
bool tn_execution_is_scan(const tn_execution *execution, size_t pipeline);
/* Notes that the pipeline has ended, and frees the operators that no other needs. */
void tn_execution_release(tn_execution *execution, const tn_pipeline *pipeline);

/* progress.c */
void tn_execution_deliver_locked(tn_execution *execution, const tn_message *message);
/* Queues whatever has become ready. */
void tn_execution_advance_locked(tn_execution *execution);
/* Queues work for threads to share the pipeline's n_items. */
void tn_execution_share_locked(tn_execution *execution, tn_live_pipeline *pipeline,
                               tn_work_kind kind, size_t n_items);
/* After each piece of work. */
void tn_execution_leave_locked(tn_execution *execution, const tn_work *work, tn_lane *lane);
/* Stops the pipelines that pass the node, whose limit is reached on this worker. */
void tn_execution_reach_limit(tn_execution *execution, const tn_live_pipeline *finder,
                              const tn_node *node);
/* Tells the driver, once, if the node has reached its limit. */
void tn_execution_report_limit(tn_execution *execution, const tn_node *node);
/* Keeps a running pipeline from ending until the lane's work does. False if it is not running. */
bool tn_lane_enter(tn_lane *lane, tn_live_pipeline *pipeline);

/* work.c and bare_range.c. TN_ERROR_CANCELLED only means that the work was cut short. */
bool tn_work_run(tn_work *work, tn_lane *lane, GError **error);
/* Checks for cancellation, and waits for as long as a paced core would have taken. */
bool tn_lane_rest(tn_lane *lane, bool is_last, GError **error);
bool tn_work_run_bare_range(tn_work *work, const tn_worker_setup *setup, GError **error);

/* chain.c: one thread's way through a pipeline. */
tn_chain *tn_chain_for(tn_lane *lane, tn_live_pipeline *pipeline);
void tn_chain_free(tn_chain *chain);
/* Takes the source's batches. Fails with TN_ERROR_CANCELLED when no more are needed. */
tn_batch_sink tn_chain_input(tn_chain *chain);
tn_scanner *tn_chain_scanner(tn_chain *chain, tn_fetch_observer observer, GError **error);
bool tn_chain_end_input(tn_chain *chain, GError **error);
/* Sends the rows that it holds back. */
bool tn_chain_flush(tn_chain *chain, GError **error);

/* scatter.c: sees each batch that goes from that child into the node. */
void tn_lane_count_near_keys(tn_lane *lane, const tn_node *node, size_t child,
                             const tn_batch *batch);

/* exchange.c: one thread's rows on their way to an exchange or, for NULL, to the driver. */
tn_outbox *tn_outbox_new(tn_arena *arena, tn_lane *lane, const tn_node *exchange);
void tn_outbox_clear(tn_outbox *outbox);
bool tn_outbox_add(tn_outbox *outbox, const tn_batch *batch, GError **error);
bool tn_outbox_flush(tn_outbox *outbox, GError **error);
/* Tells the receivers that one of the exchange's pipelines has ended here. */
bool tn_exchange_end(tn_lane *lane, const tn_node *exchange, GError **error);

/* Forgets an error that only means "stop", and returns whether none is left. */
static inline bool tn_forgive_stop(GError **error) {
    if (*error && g_error_matches(*error, TN_ERROR, TN_ERROR_CANCELLED))
        g_clear_error(error);
    return *error == NULL;
}
