#include "rank/pump.h"

#include "engine/ranks/outbox.h"
#include "engine/runtime/pacing.h"

#include <mpi.h>

/* For each peer: one receive, and then the sends. */
enum { SENDS_IN_FLIGHT = 4, SLOTS = 1 + SENDS_IN_FLIGHT };
/* Between polls that found nothing. Nine idle ranks then take a tenth of a core. */
static const double SHORTEST_SLEEP_S = 200e-6, LONGEST_SLEEP_S = 1e-3;

struct tn_pump {
    uint32_t rank, n_ranks;
    tn_rank_outbox *outbox;
    tn_addressee addressee;
    MPI_Request *requests; /* by rank, then slot */
    uint8_t (*chunks)[TN_CHUNK_BYTES];
    int *completed;
    MPI_Status *statuses;
    tn_arrival (*arrivals)[TN_N_LANES];
    bool *is_garbled;      /* by rank: nothing more from it can be understood */
    GByteArray *complaint; /* of the first such rank; each pulse repeats it */
    atomic_bool is_quitting;
};

static void start_receive(tn_pump *pump, uint32_t from) {
    size_t slot = (size_t)from * SLOTS;
    MPI_Irecv(pump->chunks[slot], TN_CHUNK_BYTES, MPI_BYTE, (int)from, MPI_ANY_TAG, MPI_COMM_WORLD,
              &pump->requests[slot]);
}

tn_pump *tn_pump_new(void) {
    int granted, rank, n_ranks;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    /* It is for the driver to end a run, once it knows which rank is missing. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    size_t n_slots = (size_t)n_ranks * SLOTS;
    tn_pump *pump = g_new(tn_pump, 1);
    *pump = (tn_pump){.rank = (uint32_t)rank,
                      .n_ranks = (uint32_t)n_ranks,
                      .outbox = tn_rank_outbox_new((uint32_t)rank, (uint32_t)n_ranks),
                      .requests = g_new(MPI_Request, n_slots),
                      .chunks = g_malloc_n(n_slots, TN_CHUNK_BYTES),
                      .completed = g_new(int, n_slots),
                      .statuses = g_new(MPI_Status, n_slots),
                      .arrivals = g_malloc0_n((size_t)n_ranks, sizeof *pump->arrivals),
                      .is_garbled = g_new0(bool, (size_t)n_ranks)};
    for (size_t slot = 0; slot < n_slots; slot++)
        pump->requests[slot] = MPI_REQUEST_NULL;
    for (uint32_t peer = 0; peer < pump->n_ranks; peer++) {
        if (peer != pump->rank)
            start_receive(pump, peer);
        if (peer > pump->rank) /* an empty chunk opens the connection before anything is timed */
            MPI_Isend(NULL, 0, MPI_BYTE, (int)peer, 0, MPI_COMM_WORLD,
                      &pump->requests[(size_t)peer * SLOTS + 1]);
    }
    return pump;
}

void tn_pump_free(tn_pump *pump) {
    for (size_t slot = 0; slot < (size_t)pump->n_ranks * SLOTS; slot++) {
        if (pump->requests[slot] == MPI_REQUEST_NULL)
            continue;
        MPI_Cancel(&pump->requests[slot]);
        MPI_Request_free(&pump->requests[slot]);
    }
    MPI_Finalize();
    for (uint32_t peer = 0; peer < pump->n_ranks; peer++) {
        for (tn_lane_kind lane = 0; lane < TN_N_LANES; lane++)
            tn_letter_clear(&pump->arrivals[peer][lane].letter);
    }
    tn_rank_outbox_free(pump->outbox);
    g_free(pump->requests);
    g_free(pump->chunks);
    g_free(pump->completed);
    g_free(pump->statuses);
    g_free(pump->arrivals);
    g_free(pump->is_garbled);
    g_clear_pointer(&pump->complaint, g_byte_array_unref);
    g_free(pump);
}

bool tn_pump_is_rank_0(const tn_pump *pump) {
    return pump->rank == 0;
}

tn_post *tn_pump_post(tn_pump *pump) {
    return tn_rank_outbox_post(pump->outbox);
}

static void post(tn_pump *pump, const tn_letter *letter) {
    tn_pump_post(pump)->send(tn_pump_post(pump), letter);
}

void tn_pump_quit_all(tn_pump *pump) {
    for (tarn_host_id host = 0; host + 1 < pump->n_ranks; host++)
        post(pump, &(tn_letter){.envelope = {TN_LETTER_QUIT, TN_DRIVER, host}});
    atomic_store(&pump->is_quitting, true);
}

static void accept_letter(tn_pump *pump, const tn_letter *letter) {
    if (tn_rank_of_host(letter->envelope.to, pump->n_ranks) != pump->rank)
        post(pump, letter);
    else if (letter->envelope.kind == TN_LETTER_QUIT)
        atomic_store(&pump->is_quitting, true);
    else
        pump->addressee.deliver(pump->addressee.context, letter);
}

static void accept_chunk(tn_pump *pump, uint32_t from, tn_lane_kind lane, size_t bytes) {
    /* Only another build has other lanes, and its first chunk gives it away. */
    tn_arrival *arrival = &pump->arrivals[from][lane % TN_N_LANES];
    g_autoptr(GError) error = NULL;
    if (!tn_arrival_add(arrival, pump->chunks[(size_t)from * SLOTS], bytes, &error)) {
        g_prefix_error(&error, "rank %u ", from);
        pump->is_garbled[from] = true;
        if (!pump->complaint)
            pump->complaint = tn_text_body_new(error->message);
    } else if (arrival->is_whole) {
        accept_letter(pump, &arrival->letter);
        tn_letter_clear(&arrival->letter);
    }
}

/* These three return whether they found anything to do. */
static bool finish_requests(tn_pump *pump) {
    int n_completed = 0;
    int result = MPI_Testsome((int)pump->n_ranks * SLOTS, pump->requests, &n_completed,
                              pump->completed, pump->statuses);
    for (int i = 0; i < n_completed; i++) {
        const MPI_Status *status = &pump->statuses[i];
        if (result != MPI_SUCCESS && status->MPI_ERROR != MPI_SUCCESS)
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE); /* a lost chunk would garble the next letter */
        int slot = pump->completed[i], bytes;
        if (slot % SLOTS != 0)
            continue;
        MPI_Get_count(status, MPI_BYTE, &bytes);
        uint32_t from = (uint32_t)slot / SLOTS;
        if (bytes > 0 && !pump->is_garbled[from])
            accept_chunk(pump, from, (tn_lane_kind)status->MPI_TAG, (size_t)bytes);
        start_receive(pump, from);
    }
    return n_completed > 0;
}

static bool deliver_own(tn_pump *pump) {
    g_auto(tn_letter) letter = {0};
    bool has_one = tn_rank_outbox_take_own(pump->outbox, &letter);
    if (has_one)
        accept_letter(pump, &letter);
    return has_one;
}

/* MPI buffers without limit what nobody has asked for yet. Only rank 0 ever falls behind, when the
 * reader of results is slow, so a large chunk to it counts as in flight until it is taken. */
static bool start_sends(tn_pump *pump, uint32_t to) {
    enum { SMALL_BYTES = 1024 };
    bool has_sent = false;
    for (size_t slot = (size_t)to * SLOTS + 1; slot % SLOTS != 0; slot++) {
        if (pump->requests[slot] != MPI_REQUEST_NULL)
            continue;
        tn_lane_kind lane;
        size_t bytes = tn_rank_outbox_take_chunk(pump->outbox, to, pump->chunks[slot], &lane);
        if (bytes == 0)
            break;
        (to == 0 && bytes > SMALL_BYTES ? MPI_Issend : MPI_Isend)(
            pump->chunks[slot], (int)bytes, MPI_BYTE, (int)to, (int)lane, MPI_COMM_WORLD,
            &pump->requests[slot]);
        has_sent = true;
    }
    return has_sent;
}

static bool has_quit(tn_pump *pump) {
    if (!atomic_load(&pump->is_quitting))
        return false;
    for (size_t slot = 0; pump->rank == 0 && slot < (size_t)pump->n_ranks * SLOTS; slot++) {
        if (slot % SLOTS != 0 && pump->requests[slot] != MPI_REQUEST_NULL)
            return false;
    }
    return pump->rank != 0 || tn_rank_outbox_is_empty(pump->outbox);
}

void tn_pump_run(tn_pump *pump, tn_addressee addressee) {
    pump->addressee = addressee;
    const tn_envelope pulse = {TN_LETTER_PULSE, .to = TN_DRIVER,
                               .pulse = {pump->rank, pump->n_ranks}};
    for (double pulsed_at = 0, busy_at = 0; !has_quit(pump);) {
        double now = tn_clock_now();
        if (now - pulsed_at >= TN_PULSE_S) {
            post(pump, &(tn_letter){pulse, pump->complaint});
            pulsed_at = now;
        }
        bool is_busy = finish_requests(pump);
        is_busy |= deliver_own(pump);
        for (uint32_t peer = 0; peer < pump->n_ranks; peer++)
            is_busy |= peer != pump->rank && start_sends(pump, peer);
        if (is_busy)
            busy_at = now;
        else
            tn_rank_outbox_wait(pump->outbox,
                                CLAMP(now - busy_at, SHORTEST_SLEEP_S, LONGEST_SLEEP_S));
    }
}
