/* model/coordinator/state.h: what the coordinator's files share.
 *
 * There are two sides. The deciding side (context.c, reports.c, queries.c) holds what a real
 * coordinator would know, and shows it to the scheduler. The workers' side (workers.c) holds the
 * true queues and slots. Between them run two lines of messages, each first in, first out. Only
 * faults and the ends of queries reach both sides at once. */
#pragma once
#include "base/random.h"
#include "base/ranking.h"
#include "model/coordinator/coordinator.h"

#define TN_NO_COPY UINT32_MAX

typedef struct tn_live_query {
    tarn_query shown; /* first, so that a tarn_query leads back here */
    tn_query_kind kind;
    bool has_ended;
    uint32_t epoch;       /* of the set of workers, at its start */
    tarn_workers workers; /* a SQL query's */
    GQueue scans;         /* tn_live_scan, unfinished */
} tn_live_query;

typedef struct {
    tarn_scan shown;
    tn_live_query *query;
    uint32_t index; /* in coordinator->scans */
    uint32_t n_unfinished, n_offers;
    tn_random random;
} tn_live_scan;

typedef struct {
    uint32_t scan;     /* an index into coordinator->scans */
    uint32_t copy;     /* any one of its copies */
    uint8_t state;     /* tarn_range_state */
    bool has_finished; /* on the workers' side */
} tn_live_range;

typedef enum {
    TN_COPY_TRAVELLING, /* a message about it is on its way, in either direction */
    TN_COPY_QUEUED,
    TN_COPY_HOLDING, /* a reservation that has reached a slot */
    TN_COPY_RUNNING,
} tn_copy_phase;

enum { TN_NEAREST_REPLICA = UINT16_MAX, TN_HOSTS_PER_WORD = 8 * sizeof(gulong) };

/* One attempt at a range, or a reservation. It lives until its end is reported. */
typedef struct {
    tarn_range_id range; /* TARN_NO_RANGE for a reservation */
    tarn_host_id worker;
    union {
        uint64_t bytes;
        uint64_t tag;
    };
    uint32_t twin;           /* the other copy of its range */
    uint32_t previous, next; /* in a tn_copy_chain */
    uint32_t task;
    uint16_t replica;
    uint8_t phase; /* tn_copy_phase */
    bool skips_cache;
} tn_copy;

typedef struct {
    uint32_t first, last;
} tn_copy_chain;

typedef struct {
    tn_copy_chain queue, in_slots;
    uint32_t n_busy_slots;
    uint32_t joined_epoch;
    bool may_start; /* listed in coordinator->may_start */
    bool *disk_is_down;
} tn_worker_side;

typedef struct {
    tn_command start;
    uint32_t copy; /* TN_NO_COPY once it has ended */
    double start_s;
    bool is_published, is_cancelled;
} tn_task;

typedef enum {
    /* To a worker. */
    TN_MESSAGE_ENQUEUE,
    TN_MESSAGE_REVOKE,
    TN_MESSAGE_CANCEL,
    TN_MESSAGE_ANSWER, /* to a reservation, whose copy now has a range or is to be dropped */
    /* From a worker. */
    TN_MESSAGE_STARTED,
    TN_MESSAGE_ENDED,
    TN_MESSAGE_NOT_REVOKED,
    TN_MESSAGE_SLOT_HELD,
} tn_copy_message_kind;

typedef struct {
    double arrival_s, read_s, compute_s;
    uint64_t read_bytes;
    uint32_t copy;
    tarn_range_id range;
    uint8_t kind; /* tn_copy_message_kind */
    uint8_t end;  /* tarn_end */
    bool was_cached;
} tn_copy_message;

/* A ring. Its capacity is a power of two. */
typedef struct {
    tn_copy_message *items;
    size_t first, n, capacity;
} tn_message_line;

/* A command that is dropped if its query ends before it is published. */
typedef struct {
    tn_command command;
    const tn_live_query *query;
} tn_notice;

struct tn_coordinator {
    tarn_context context; /* first, so that a tarn_context leads back here */
    const tarn_scheduler *scheduler;
    tn_coordinator_options options;
    tn_arena *arena;
    GError *error; /* the scheduler's first breach of the contract */
    tn_random random, placement_root;

    GHashTable *queries; /* number to tn_live_query, while it runs */
    GPtrArray *scans;    /* tn_live_scan; NULL once closed */
    GArray *ranges;      /* tn_live_range, by id */
    GArray *returned;    /* ids of ranges to be offered again */
    size_t n_waiting;

    tarn_load *loads;
    gulong *has_free_slot; /* a bit for each host */
    tarn_workers live;     /* as of live_epoch */
    uint32_t epoch, live_epoch;
    bool wants_offers, has_disk_faults;

    GArray *copies; /* tn_copy */
    uint32_t spare_copy;
    size_t n_copies;
    tn_message_line to_workers, from_workers;
    double busy_until_s;
    tn_ranking timers;
    uint64_t n_timers_set;

    tn_worker_side *sides; /* by host */
    GArray *may_start;     /* hosts that may have both a free slot and a queue */
    GArray *tasks;         /* tn_task */
    GArray *spare_tasks, *ended_tasks;
    size_t n_running;

    GArray *notices;  /* tn_notice */
    GArray *starts;   /* tn_ranked: range ids, with their tasks */
    GArray *commands; /* tn_command, as last published */
    bool has_news;
    bool has_acted;       /* the scheduler, in this round */
    uint32_t idle_rounds; /* in which it acted and nothing came of it */
    double idle_since_s;
    uint32_t quiet_rounds; /* in which it acted, since the last event */
};

static inline tn_live_range *tn_live_range_at(const tn_coordinator *self, tarn_range_id id) {
    return &g_array_index(self->ranges, tn_live_range, id);
}

static inline tn_live_scan *tn_live_scan_of(const tn_coordinator *self, tarn_range_id id) {
    return self->scans->pdata[tn_live_range_at(self, id)->scan];
}

/* Moves when a copy is made, as any call into the scheduler may do. */
static inline tn_copy *tn_copy_at(const tn_coordinator *self, uint32_t copy) {
    return &g_array_index(self->copies, tn_copy, copy);
}

static inline tn_task *tn_task_at(const tn_coordinator *self, uint32_t task) {
    return &g_array_index(self->tasks, tn_task, task);
}

/* Calls one of the scheduler's events, if it has it and is in good standing. */
#define TN_NOTIFY(self, event, ...)                                                                \
    do {                                                                                           \
        if ((self)->scheduler->event && !(self)->error)                                            \
            (self)->scheduler->event(&(self)->context, __VA_ARGS__);                               \
    } while (0)

/* coordinator.c */
/* Begins each of the driver's events. */
void tn_coordinator_note_event(tn_coordinator *self, double now);
void tn_coordinator_blame(tn_coordinator *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Names a range of an open scan in a message. */
const char *tn_coordinator_describe(tn_coordinator *self, tarn_range_id id);

/* messages.c */
void tn_message_line_send(tn_message_line *mailbox, tn_copy_message message);
bool tn_message_line_receive(tn_message_line *mailbox, double now, tn_copy_message *message);
double tn_message_line_next_s(const tn_message_line *mailbox);
uint32_t tn_copy_new(tn_coordinator *self, tarn_host_id worker);
void tn_copy_free(tn_coordinator *self, uint32_t copy);
void tn_copy_chain_insert(tn_coordinator *self, tn_copy_chain *chain, uint32_t copy,
                          uint32_t before);
void tn_copy_chain_remove(tn_coordinator *self, tn_copy_chain *chain, uint32_t copy);

/* context.c */
void tn_context_init(tn_coordinator *self);
void tn_context_send(tn_coordinator *self, tn_copy_message_kind kind, uint32_t copy,
                     tarn_range_id id);
/* Gives a reservation the range that the scheduler chose, if that is allowed. */
void tn_context_bind(tn_coordinator *self, uint32_t copy, tarn_range_id id);
void tn_context_update_free_slots(tn_coordinator *self, tarn_host_id worker);

/* reports.c */
void tn_reports_receive(tn_coordinator *self, const tn_copy_message *message);
void tn_reports_offer_worker(tn_coordinator *self, tarn_host_id worker);
void tn_reports_offer_all_workers(tn_coordinator *self);

/* queries.c */
void tn_queries_finish_scan(tn_coordinator *self, tn_live_scan *scan);
void tn_queries_offer_returned(tn_coordinator *self);
void tn_queries_abort(tn_coordinator *self, tn_live_query *query, tn_command_kind kind,
                      const char *reason);
void tn_queries_lose_worker(tn_coordinator *self, tarn_host_id worker);
/* Fails the queries whose ranges wait while no worker is up. */
void tn_queries_fail_stranded(tn_coordinator *self);
void tn_queries_end_all(tn_coordinator *self);
/* A waiting range of the lowest query, if every query has one; otherwise TARN_NO_RANGE. */
tarn_range_id tn_queries_find_blocking_range(const tn_coordinator *self);

/* workers.c */
void tn_workers_receive(tn_coordinator *self, const tn_copy_message *message);
void tn_workers_fill_slots(tn_coordinator *self);
void tn_workers_cancel(tn_coordinator *self, uint32_t copy);
void tn_workers_lose(tn_coordinator *self, tarn_host_id worker);

/* replicas.c */
/* The index of the replica that a copy reads; false if too few are live. */
bool tn_replicas_choose(const tn_coordinator *self, const tn_copy *copy, uint16_t *replica);
