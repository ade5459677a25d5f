/* engine/ranks/letter.h: all that passes between `tarn`, its keeper and its ranks.
 *
 *     tarn ── socket ── rank 0 ── MPI ── rank 1 (host 0), rank 2 (host 1), ...
 *       └──── socket ── keeper, which builds any namespaces, starts mpirun and cleans up
 *
 * Envelopes travel as they lie in memory, so all must be the same build of Tarn on the same kind of
 * processor. engine/ranks/stream.h sees to that. */
#pragma once
#include "engine/runtime/message.h"
#include "model/record/record.h"

typedef enum {
    /* Between tarn and its keeper. */
    TN_LETTER_LAUNCH,   /* body: a tn_site */
    TN_LETTER_LAUNCHED, /* body: a tn_launch */
    /* Between the driver and hosts. */
    TN_LETTER_BEGIN, /* a run. Body: the host's name */
    TN_LETTER_READY, /* body: the name of its machine */
    TN_LETTER_END,
    TN_LETTER_ENDED,
    TN_LETTER_FAILED,  /* from a host or the keeper. Body: the cause */
    TN_LETTER_MESSAGE, /* of the engine */
    /* Between a worker and the host of a replica. */
    TN_LETTER_FETCH,  /* body: the path and spans, unless the range is bare */
    TN_LETTER_FORGET, /* a fetch that is no longer wanted */
    TN_LETTER_DATA,
    TN_LETTER_NO_DATA, /* body: the cause */
    /* Of ranks as such. */
    TN_LETTER_PULSE, /* body, if any: why the rank cannot go on */
    TN_LETTER_QUIT,
} tn_letter_kind;

/* A rank sends a pulse this often. */
#define TN_PULSE_S 0.2

typedef struct {
    tn_host host; /* without its texts */
    size_t memory_bytes;
    unsigned enforced; /* tn_enforced bits */
} tn_host_order;

typedef struct {
    uint64_t peak_memory_bytes;
    tn_traffic traffic;
} tn_host_report;

typedef struct {
    uint64_t ticket; /* the worker's number for it */
    uint64_t bytes;
    uint32_t disk; /* the cluster's number for it, or TN_NO_INDEX */
} tn_fetch_order;

typedef struct {
    uint32_t rank, n_ranks;
} tn_pulse;

typedef struct {
    tn_letter_kind kind;
    tarn_host_id from, to;
    uint32_t run; /* letters of an earlier run may still be on their way */
    union {
        tn_host_order begin;
        tn_host_report ended;
        tn_message_header message;
        tn_fetch_order fetch; /* FETCH and its three answers */
        tn_pulse pulse;
    };
} tn_envelope;

typedef struct {
    tn_envelope envelope;
    GByteArray *body; /* as a tn_message's */
} tn_letter;

/* Shares the body. */
tn_letter tn_letter_copy(const tn_letter *letter);
void tn_letter_clear(tn_letter *letter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_letter, tn_letter_clear)

tn_letter tn_letter_with_text(tn_envelope envelope, const char *text);
const char *tn_letter_text(const tn_letter *letter);

/* Whether it is of a known kind, with the sort of body that the kind has. */
bool tn_letter_is_sound(const tn_letter *letter);

/* If there is no rank to spare for the coordinator, the last host shares rank 0. */
static inline uint32_t tn_rank_of_host(tarn_host_id host, uint32_t n_ranks) {
    return host == TN_DRIVER ? 0 : (host + 1) % n_ranks;
}

/* A rank's way to the others. Thread-safe. */
typedef struct tn_post tn_post;
struct tn_post {
    /* Never delivers on the caller's thread. Waits while too many rows are unsent. */
    void (*send)(tn_post *self, const tn_letter *letter);
    /* Drops the run's unsent messages and data, and any that follow. */
    void (*abandon)(tn_post *self, uint32_t run);
};
