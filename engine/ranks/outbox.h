/* engine/ranks/outbox.h: a rank's unsent letters, and their cutting into chunks. Thread-safe.
 *
 * Letters to one rank wait in three lanes, which take turns chunk by chunk, so that a large range
 * holds up neither the engine's messages nor a pulse. Within a lane they keep their order. */
#pragma once
#include "engine/ranks/stream.h"

/* Below Open MPI's eager limit for TCP, so that no chunk waits for a round trip. */
enum { TN_CHUNK_BYTES = 32 << 10 };

typedef enum { TN_LANE_MESSAGES, TN_LANE_DATA, TN_LANE_PULSES, TN_N_LANES } tn_lane_kind;

typedef struct tn_rank_outbox tn_rank_outbox;

tn_rank_outbox *tn_rank_outbox_new(uint32_t rank, uint32_t n_ranks);
void tn_rank_outbox_free(tn_rank_outbox *outbox);
tn_post *tn_rank_outbox_post(tn_rank_outbox *outbox);

/* Fills the next chunk for another rank, and returns its size: 0 if there is none. A letter's first
 * chunk starts with its tn_letter_head. */
size_t tn_rank_outbox_take_chunk(tn_rank_outbox *outbox, uint32_t rank, uint8_t *chunk,
                                 tn_lane_kind *lane);
/* The next letter from this rank to itself. */
bool tn_rank_outbox_take_own(tn_rank_outbox *outbox, tn_letter *letter);

bool tn_rank_outbox_is_empty(tn_rank_outbox *outbox);
/* Returns early if a letter has been added since the last wait. */
void tn_rank_outbox_wait(tn_rank_outbox *outbox, double seconds);
