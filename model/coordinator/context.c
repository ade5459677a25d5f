/* model/coordinator/context.c: answers the scheduler's questions, and checks its actions. */
#include "model/coordinator/state.h"

#include <math.h>

static tn_coordinator *owner(tarn_context *context) {
    return (tn_coordinator *)context;
}

static const tn_coordinator *viewer(const tarn_context *context) {
    return (const tn_coordinator *)context;
}

static tarn_scan *scan_of(const tarn_context *context, tarn_range_id id) {
    const tn_coordinator *self = viewer(context);
    tn_live_scan *scan = id < self->ranges->len ? tn_live_scan_of(self, id) : NULL;
    return scan ? &scan->shown : NULL;
}

static const tarn_range *range_of(const tarn_context *context, tarn_range_id id) {
    const tarn_scan *scan = scan_of(context, id);
    return scan ? &scan->ranges[id - scan->first] : NULL;
}

static tarn_range_state state_of(const tarn_context *context, tarn_range_id id) {
    const tn_coordinator *self = viewer(context);
    return id < self->ranges->len ? tn_live_range_at(self, id)->state : TARN_RANGE_OVER;
}

static bool can_serve(const tarn_context *context, const tarn_query *query, tarn_host_id host) {
    const tn_live_query *live = (const tn_live_query *)query;
    if (host >= context->cluster->n_hosts || !context->loads[host].is_up ||
        context->cluster->hosts[host].slots == 0)
        return false;
    return !live || live->kind == TN_QUERY_BARE ||
           viewer(context)->sides[host].joined_epoch <= live->epoch;
}

/* Old lists stay in the arena, since SQL queries keep the one that they started with. */
static tarn_workers workers_for(tarn_context *context, const tarn_query *query) {
    tn_coordinator *self = owner(context);
    const tn_live_query *live = (const tn_live_query *)query;
    if (live && live->kind == TN_QUERY_SQL)
        return live->workers;
    if (self->live_epoch != self->epoch) {
        tarn_host_id *ids = TN_NEW_ARRAY(self->arena, tarn_host_id, context->cluster->n_hosts);
        self->live = (tarn_workers){.ids = ids};
        for (tarn_host_id host = 0; host < context->cluster->n_hosts; host++) {
            if (can_serve(context, NULL, host))
                ids[self->live.n++] = host;
        }
        self->live_epoch = self->epoch;
    }
    return self->live;
}

static bool is_readable(const tarn_context *context, const tarn_replica *replica) {
    return tn_coordinator_is_readable(viewer(context), replica);
}

static uint64_t draw(tarn_context *context, uint64_t n) {
    return n > 0 ? tn_random_below(&owner(context)->random, n) : 0;
}

void tn_context_update_free_slots(tn_coordinator *self, tarn_host_id worker) {
    const tarn_load *load = &self->loads[worker];
    gulong bit = 1UL << (worker % TN_HOSTS_PER_WORD);
    if (load->is_up && load->n_ranges < self->context.cluster->hosts[worker].slots)
        self->has_free_slot[worker / TN_HOSTS_PER_WORD] |= bit;
    else
        self->has_free_slot[worker / TN_HOSTS_PER_WORD] &= ~bit;
}

void tn_context_send(tn_coordinator *self, tn_copy_message_kind kind, uint32_t copy,
                     tarn_range_id id) {
    double now = self->context.now;
    tn_copy_message message = {
        .arrival_s = MAX(now, self->busy_until_s) + self->context.cluster->latency,
        .kind = kind,
        .copy = copy,
        .range = id,
    };
    if (message.arrival_s <= now && self->to_workers.n == 0)
        tn_workers_receive(self, &message);
    else
        tn_message_line_send(&self->to_workers, message);
}

static bool check_range(tn_coordinator *self, tarn_range_id id) {
    if (id >= self->ranges->len)
        tn_coordinator_blame(self, "named range %u, which was never offered", id);
    return !self->error;
}

static bool check_worker(tn_coordinator *self, const tarn_query *query, tarn_host_id worker) {
    const tarn_cluster *cluster = self->context.cluster;
    if (can_serve(&self->context, query, worker))
        return !self->error;
    if (worker >= cluster->n_hosts)
        tn_coordinator_blame(self, "chose host %u, but the hosts are 0 to %u", worker,
                             cluster->n_hosts - 1);
    else
        tn_coordinator_blame(self, "chose %s, which %s", cluster->hosts[worker].name,
                             cluster->hosts[worker].slots == 0 ? "has no slots"
                             : self->loads[worker].is_up       ? "joined after the query started"
                                                               : "is down");
    return false;
}

static bool check_replica(tn_coordinator *self, const tarn_placement *placement) {
    const tarn_range *range = range_of(&self->context, placement->range);
    bool is_known = !placement->replica;
    for (uint16_t i = 0; i < range->n_replicas && !is_known; i++)
        is_known = placement->replica == &range->replicas[i];
    if (!is_known)
        tn_coordinator_blame(self, "named a replica that does not belong to %s",
                             tn_coordinator_describe(self, placement->range));
    return is_known;
}

/* A range whose scan has closed is let pass: a scheduler need not purge its lists. */
static bool check_placement(tn_coordinator *self, const tarn_placement *placement) {
    if (!check_range(self, placement->range))
        return false;
    const tarn_scan *scan = scan_of(&self->context, placement->range);
    return scan && check_worker(self, scan->query, placement->worker) &&
           check_replica(self, placement);
}

static bool take_waiting(tn_coordinator *self, const tarn_placement *placement) {
    if (!check_placement(self, placement))
        return false;
    tn_live_range *range = tn_live_range_at(self, placement->range);
    if (range->state != TARN_RANGE_WAITING) {
        tn_coordinator_blame(self, "repeated a range: it assigned %s twice",
                             tn_coordinator_describe(self, placement->range));
        return false;
    }
    range->state = TARN_RANGE_QUEUED;
    tn_live_scan_of(self, placement->range)->shown.n_waiting--;
    self->n_waiting--;
    return true;
}

static void fill_copy(tn_coordinator *self, uint32_t copy, const tarn_placement *placement) {
    const tarn_range *range = range_of(&self->context, placement->range);
    tn_live_range *live = tn_live_range_at(self, placement->range);
    tn_copy *item = tn_copy_at(self, copy);
    item->range = placement->range;
    item->bytes = range->bytes;
    item->skips_cache = placement->skips_cache;
    if (placement->replica)
        item->replica = (uint16_t)(placement->replica - range->replicas);
    item->twin = live->copy;
    if (live->copy == TN_NO_COPY)
        live->copy = copy;
    else
        tn_copy_at(self, live->copy)->twin = copy;

    self->loads[item->worker].n_ranges++;
    self->loads[item->worker].bytes += range->bytes;
    tn_context_update_free_slots(self, item->worker);
    self->busy_until_s =
        MAX(self->busy_until_s, self->context.now) + self->options.decision_seconds;
    self->has_acted = true;
}

static void send_copy(tn_coordinator *self, const tarn_placement *placement) {
    uint32_t copy = tn_copy_new(self, placement->worker);
    fill_copy(self, copy, placement);
    tn_context_send(self, TN_MESSAGE_ENQUEUE, copy, placement->range);
}

void tn_context_bind(tn_coordinator *self, uint32_t copy, tarn_range_id id) {
    tarn_placement placement = {.range = id, .worker = tn_copy_at(self, copy)->worker};
    if (take_waiting(self, &placement))
        fill_copy(self, copy, &placement);
}

static void place(tarn_context *context, tarn_placement placement) {
    if (take_waiting(owner(context), &placement))
        send_copy(owner(context), &placement);
}

static void assign(tarn_context *context, tarn_range_id id, tarn_host_id worker) {
    place(context, (tarn_placement){.range = id, .worker = worker});
}

static bool backup(tarn_context *context, tarn_placement placement) {
    tn_coordinator *self = owner(context);
    if (!check_placement(self, &placement))
        return false;
    const tn_live_range *range = tn_live_range_at(self, placement.range);
    if (range->copy == TN_NO_COPY || range->state == TARN_RANGE_OVER ||
        tn_copy_at(self, range->copy)->twin != TN_NO_COPY ||
        tn_live_scan_of(self, placement.range)->query->kind == TN_QUERY_SQL)
        return false;
    send_copy(self, &placement);
    return true;
}

static void revoke_range(tarn_context *context, tarn_range_id id) {
    tn_coordinator *self = owner(context);
    if (!check_range(self, id))
        return;
    const tn_live_range *range = tn_live_range_at(self, id);
    if (range->state == TARN_RANGE_WAITING) {
        tn_coordinator_blame(self, "revoked %s, which is not assigned",
                             tn_coordinator_describe(self, id));
        return;
    }
    self->has_acted = true;
    tn_context_send(self, TN_MESSAGE_REVOKE, range->copy, id);
}

static void reserve(tarn_context *context, tarn_host_id worker, uint64_t tag) {
    tn_coordinator *self = owner(context);
    if (!self->scheduler->on_reservation)
        tn_coordinator_blame(self, "made a reservation, but has no on_reservation");
    if (!check_worker(self, NULL, worker))
        return;
    uint32_t copy = tn_copy_new(self, worker);
    tn_copy_at(self, copy)->tag = tag;
    self->has_acted = true;
    tn_context_send(self, TN_MESSAGE_ENQUEUE, copy, TARN_NO_RANGE);
}

/* Timers that each set two more would fill the memory within a few dozen rounds. */
enum { MAX_SPARE_TIMERS = 1000 * 1000 };

static void set_timer(tarn_context *context, double seconds, uint64_t tag) {
    tn_coordinator *self = owner(context);
    if (!isfinite(seconds)) {
        tn_coordinator_blame(self, "set a timer for %g seconds", seconds);
        return;
    }
    if (self->timers.n > MAX_SPARE_TIMERS + 2 * (size_t)self->ranges->len) {
        tn_coordinator_blame(self, "set more than the limit of %d timers and two for each range",
                             MAX_SPARE_TIMERS);
        return;
    }
    /* However short a delay is, the clock must move, or a test of it would repeat for ever. */
    double at = context->now;
    if (seconds > 0)
        at = MAX(at + seconds, nextafter(at, INFINITY));
    tn_ranking_push(&self->timers, (tn_ranked){at, self->n_timers_set++, tag});
    self->has_acted = true;
}

static void offer_slots(tarn_context *context) {
    owner(context)->wants_offers = true;
}

static void give_up(tarn_context *context, const char *message) {
    tn_coordinator_blame(owner(context), "%s", message ? message : "failed");
}

void tn_context_init(tn_coordinator *self) {
    self->context = (tarn_context){
        .arguments = self->options.policy->arguments,
        .cluster = self->options.cluster,
        .loads = self->loads,
        .range = range_of,
        .scan = scan_of,
        .range_state = state_of,
        .workers = workers_for,
        .can_serve = can_serve,
        .is_readable = is_readable,
        .random = draw,
        .assign = assign,
        .place = place,
        .revoke = revoke_range,
        .reserve = reserve,
        .backup = backup,
        .set_timer = set_timer,
        .offer_slots = offer_slots,
        .fail = give_up,
    };
}
