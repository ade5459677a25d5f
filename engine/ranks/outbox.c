#include "engine/ranks/outbox.h"

/* Threads that make rows wait while this much is unsent. Slots bound the ranges in flight. */
enum { FULL_BYTES = 64 << 20 };

typedef struct {
    GQueue letters;
    bool has_begun;    /* the first of them */
    size_t sent_bytes; /* of its body */
} lane_queue;

typedef struct {
    lane_queue lanes[TN_N_LANES];
    tn_lane_kind next;
} peer;

struct tn_rank_outbox {
    tn_post post;
    uint32_t rank, n_ranks;
    GMutex lock;
    GCond has_room, has_news;
    peer *peers;
    size_t n_letters, row_bytes;
    bool is_fresh, has_abandoned;
    uint32_t abandoned_run;
};

static tn_lane_kind lane_of(const tn_envelope *envelope) {
    if (envelope->kind == TN_LETTER_PULSE)
        return TN_LANE_PULSES;
    return envelope->kind == TN_LETTER_DATA ? TN_LANE_DATA : TN_LANE_MESSAGES;
}

/* A request goes by way of rank 0, or it would wait in TCP's buffers behind the data that its
 * sender is serving to the same host. */
static uint32_t next_rank(const tn_rank_outbox *outbox, const tn_envelope *envelope) {
    uint32_t rank = tn_rank_of_host(envelope->to, outbox->n_ranks);
    bool is_request = envelope->kind == TN_LETTER_FETCH || envelope->kind == TN_LETTER_FORGET;
    return is_request && outbox->rank != 0 && rank != outbox->rank ? 0 : rank;
}

static size_t row_bytes_of(const tn_letter *letter) {
    tn_message_kind kind = letter->envelope.message.kind;
    bool has_rows = letter->envelope.kind == TN_LETTER_MESSAGE &&
                    (kind == TN_MESSAGE_ROWS || kind == TN_MESSAGE_RESULT);
    return has_rows ? letter->body->len : 0;
}

static bool is_abandoned(const tn_rank_outbox *outbox, const tn_envelope *envelope) {
    return outbox->has_abandoned && envelope->run == outbox->abandoned_run &&
           (envelope->kind == TN_LETTER_MESSAGE || envelope->kind == TN_LETTER_DATA);
}

static void drop_locked(tn_rank_outbox *outbox, GQueue *letters, GList *link) {
    tn_letter *letter = link->data;
    outbox->n_letters--;
    outbox->row_bytes -= row_bytes_of(letter);
    if (outbox->row_bytes < FULL_BYTES)
        g_cond_broadcast(&outbox->has_room);
    tn_letter_clear(letter);
    g_free(letter);
    g_queue_delete_link(letters, link);
}

static void send_letter(tn_post *self, const tn_letter *letter) {
    tn_rank_outbox *outbox = (tn_rank_outbox *)self;
    const tn_envelope *envelope = &letter->envelope;
    GQueue *letters = &outbox->peers[next_rank(outbox, envelope)].lanes[lane_of(envelope)].letters;
    g_mutex_lock(&outbox->lock);
    while (row_bytes_of(letter) > 0 && outbox->row_bytes >= FULL_BYTES &&
           !is_abandoned(outbox, envelope))
        g_cond_wait(&outbox->has_room, &outbox->lock);
    if (!is_abandoned(outbox, envelope) &&
        !(envelope->kind == TN_LETTER_PULSE && letters->length > 0)) {
        tn_letter copy = tn_letter_copy(letter);
        g_queue_push_tail(letters, g_memdup2(&copy, sizeof copy));
        outbox->n_letters++;
        outbox->row_bytes += row_bytes_of(letter);
        outbox->is_fresh = true;
    }
    g_mutex_unlock(&outbox->lock);
    g_cond_signal(&outbox->has_news);
}

static void purge_locked(tn_rank_outbox *outbox, lane_queue *lane) {
    GList *at = lane->has_begun ? lane->letters.head->next : lane->letters.head;
    for (GList *next; at; at = next) {
        next = at->next;
        if (is_abandoned(outbox, &((const tn_letter *)at->data)->envelope))
            drop_locked(outbox, &lane->letters, at);
    }
}

static void abandon(tn_post *self, uint32_t run) {
    tn_rank_outbox *outbox = (tn_rank_outbox *)self;
    g_mutex_lock(&outbox->lock);
    outbox->has_abandoned = true;
    outbox->abandoned_run = run;
    for (peer *to = outbox->peers; to < outbox->peers + outbox->n_ranks; to++) {
        for (tn_lane_kind lane = 0; lane < TN_N_LANES; lane++)
            purge_locked(outbox, &to->lanes[lane]);
    }
    g_cond_broadcast(&outbox->has_room);
    g_mutex_unlock(&outbox->lock);
}

tn_rank_outbox *tn_rank_outbox_new(uint32_t rank, uint32_t n_ranks) {
    tn_rank_outbox *outbox = g_new(tn_rank_outbox, 1);
    *outbox = (tn_rank_outbox){.post = {send_letter, abandon},
                               .rank = rank,
                               .n_ranks = n_ranks,
                               .peers = g_new0(peer, n_ranks)};
    return outbox;
}

void tn_rank_outbox_free(tn_rank_outbox *outbox) {
    for (peer *to = outbox->peers; to < outbox->peers + outbox->n_ranks; to++) {
        for (lane_queue *lane = to->lanes; lane < to->lanes + TN_N_LANES; lane++) {
            while (lane->letters.head)
                drop_locked(outbox, &lane->letters, lane->letters.head);
        }
    }
    g_free(outbox->peers);
    g_free(outbox);
}

tn_post *tn_rank_outbox_post(tn_rank_outbox *outbox) {
    return &outbox->post;
}

/* NULL if all are empty. */
static lane_queue *next_lane_locked(peer *to) {
    for (int i = 0; i < TN_N_LANES; i++) {
        lane_queue *lane = &to->lanes[to->next];
        to->next = (to->next + 1) % TN_N_LANES;
        if (lane->letters.head)
            return lane;
    }
    return NULL;
}

static size_t cut_locked(tn_rank_outbox *outbox, lane_queue *lane, uint8_t *chunk) {
    const tn_letter *letter = lane->letters.head->data;
    size_t used = lane->has_begun ? 0 : sizeof(tn_letter_head);
    if (!lane->has_begun)
        tn_letter_write_head(letter, chunk);
    size_t body_bytes = letter->body ? letter->body->len : 0;
    size_t bytes = MIN(body_bytes - lane->sent_bytes, TN_CHUNK_BYTES - used);
    if (letter->body && bytes > 0)
        memcpy(chunk + used, letter->body->data + lane->sent_bytes, bytes);
    lane->sent_bytes += bytes;
    lane->has_begun = lane->sent_bytes < body_bytes;
    if (!lane->has_begun) {
        lane->sent_bytes = 0;
        drop_locked(outbox, &lane->letters, lane->letters.head);
    }
    return used + bytes;
}

size_t tn_rank_outbox_take_chunk(tn_rank_outbox *outbox, uint32_t rank, uint8_t *chunk,
                                 tn_lane_kind *lane) {
    g_mutex_lock(&outbox->lock);
    lane_queue *next = next_lane_locked(&outbox->peers[rank]);
    size_t bytes = next ? cut_locked(outbox, next, chunk) : 0;
    g_mutex_unlock(&outbox->lock);
    *lane = next ? (tn_lane_kind)(next - outbox->peers[rank].lanes) : TN_LANE_MESSAGES;
    return bytes;
}

bool tn_rank_outbox_take_own(tn_rank_outbox *outbox, tn_letter *letter) {
    g_mutex_lock(&outbox->lock);
    lane_queue *next = next_lane_locked(&outbox->peers[outbox->rank]);
    if (next) {
        *letter = tn_letter_copy(next->letters.head->data);
        drop_locked(outbox, &next->letters, next->letters.head);
    }
    g_mutex_unlock(&outbox->lock);
    return next;
}

bool tn_rank_outbox_is_empty(tn_rank_outbox *outbox) {
    g_mutex_lock(&outbox->lock);
    bool is_empty = outbox->n_letters == 0;
    g_mutex_unlock(&outbox->lock);
    return is_empty;
}

void tn_rank_outbox_wait(tn_rank_outbox *outbox, double seconds) {
    g_mutex_lock(&outbox->lock);
    if (!outbox->is_fresh)
        g_cond_wait_until(&outbox->has_news, &outbox->lock,
                          g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC));
    outbox->is_fresh = false;
    g_mutex_unlock(&outbox->lock);
}
