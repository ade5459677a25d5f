/* model/schedulers/tarn/choose.c: which waiting range a worker with room should take, if any.
 *
 * It prefers a range that is urgent and wastes little slot time on queueing and transfer. It
 * leaves a range to its homes, the workers that hold it in a cache or on a disk, unless they
 * are behind. And it declines one that would end after the rest of the work, if another worker
 * would end it sooner and can be spared for it. */
#include "model/schedulers/tarn/planner.h"

#include <math.h>

enum { MAX_HOMES = 8, RIVALS_SAMPLED = 8, OWN_DEPTH = 2, MAX_CANDIDATES = 256 };
/* A worker may keep a range that another would end sooner by this share of its length. */
static const double NEAR_ENOUGH = 0.05;
/* A hold is brief beside this share of a range's length; a range presses at this share of the time
 * that is left. */
static const double BRIEF_HOLD = 0.1, PRESSING_SHARE = 0.25;
/* No disk or link is ever kept quite busy. */
static const double DRAIN_MARGIN = 1.2;
/* No one consideration may count for more than this many lengths of the most urgent range. */
static const double MAX_LENGTHS = 3;
static const double CRITICAL_WEIGHT = 0.5, MAX_CRITICALITY = 2;
/* Other hosts are always searched while at least this share of the latest searches has paid. */
static const double GOOD_LUCK = 0.1, MIN_SEARCH_CHANCE = 0.02, LUCK_MEMORY = 200;

typedef struct {
    tn_option option;
    double score_s; /* lower is better */
} candidate;

typedef struct {
    tn_planner *planner;
    tarn_context *context;
    tarn_host_id worker;
    double horizon_s;
    tarn_range_id most_urgent;
    double length_s;       /* of the most urgent range */
    candidate *candidates; /* those that were turned down come first */
    uint32_t n_candidates, n_declined;
    tn_option elsewhere; /* a declined range on a better worker that is free, if there is one */
    tn_option held;      /* of the acceptable ones that must wait their turn, the soonest */
} choice;

/* For the waiting ranges that no worker holds to pass the links on this replica's way. */
static double links_drain_s(const choice *self, const tarn_replica *replica) {
    const tn_planner *planner = self->planner;
    const tarn_host *from = tn_planner_host(planner, replica->host);
    double drain_s = fmax(planner->hosts[replica->host].homeless_bytes / from->nic_rate,
                          planner->homeless_bytes / planner->inbound_rate);
    if (from->rack == tn_planner_host(planner, self->worker)->rack)
        return drain_s;
    return fmax(drain_s, planner->racks[from->rack].homeless_bytes /
                             self->context->cluster->uplink_rates[from->rack]);
}

static double replica_overrun_s(const choice *self, const tarn_range *range,
                                const tarn_replica *replica) {
    double drain_s = tn_waiting_disk(self->planner, range, replica)->waiting_bytes /
                     tn_planner_host(self->planner, replica->host)->disk_rate *
                     tn_ratio_value(self->planner->hosts[replica->host].disk_slowness);
    if (self->planner->homeless_bytes > 0 && tn_waiting_count_homes(self->planner, range) == 0)
        drain_s = fmax(drain_s, links_drain_s(self, replica));
    return self->context->now + DRAIN_MARGIN * drain_s - self->horizon_s;
}

/* How far past the horizon the range's disks or links will be busy with what waits for them, at
 * the least. They then set the makespan, so they must never stand idle. */
static double overrun_s(const choice *self, const tarn_range *range, const tarn_replica *chosen) {
    double least_s = chosen ? replica_overrun_s(self, range, chosen) : 0;
    for (uint16_t i = 0; i < range->n_replicas && least_s > 0; i++) {
        if (self->context->is_readable(self->context, &range->replicas[i]))
            least_s = fmin(least_s, replica_overrun_s(self, range, &range->replicas[i]));
    }
    return MAX(least_s, 0);
}

/* A miss takes long, so a worker with little in its cache must help at the start of a scan, not at
 * its end. It then keeps the range, which evens out later scans. */
static bool relieves_cache(const choice *self, const tn_option *option, tarn_host_id home) {
    const tn_planner *planner = self->planner;
    tn_option there = tn_forecast(planner, option->range, home);
    double hit_s = there.end_s - there.task.start_s - there.waste_s;
    double own_s =
        tn_forecast_drained_s(planner, option->range, self->worker, hit_s) +
        (option->end_s - option->task.start_s) / tn_planner_host(planner, self->worker)->slots;
    return MAX(own_s + hit_s, option->end_s) <
           tn_forecast_drained_s(planner, option->range, home, hit_s);
}

static double score_s(const choice *self, const tn_option *option, const tarn_range *range) {
    const tarn_context *context = self->context;
    const tn_range_state *state = tn_planner_range(self->planner, option->range);
    double most_s = MAX_LENGTHS * self->length_s;
    double later_s =
        state->start_by_s - tn_planner_range(self->planner, self->most_urgent)->start_by_s;
    double length_s = option->end_s - option->task.start_s - option->waste_s;
    /* 1 for a range that must start now if it is not to be the last one running. */
    double criticality = fmin(length_s / (self->horizon_s - context->now), MAX_CRITICALITY);
    double score_s = context->arguments[TN_TARN_URGENCY].number * MIN(later_s, most_s) -
                     CRITICAL_WEIGHT * criticality * length_s;
    if (state->cache_home == TARN_NO_HOST)
        return score_s + option->waste_s -
               fmin(overrun_s(self, range, option->task.replica), most_s);
    if (!option->task.expects_hit && relieves_cache(self, option, state->cache_home))
        return score_s - self->length_s;
    return score_s + option->waste_s;
}

static void consider(choice *self, tarn_range_id id) {
    for (uint32_t i = 0; i < self->n_candidates; i++) {
        if (self->candidates[i].option.range == id)
            return;
    }
    const tarn_scan *scan = self->context->scan(self->context, id);
    if (self->n_candidates == MAX_CANDIDATES ||
        !self->context->can_serve(self->context, scan->query, self->worker))
        return;
    tn_option option = tn_forecast(self->planner, id, self->worker);
    self->candidates[self->n_candidates++] =
        (candidate){option, score_s(self, &option, tn_scan_range(scan, id))};
}

typedef void list_visitor(choice *self, tn_wait_list *list);

static void consider_first(choice *self, tn_wait_list *list) {
    if (tn_wait_list_gather(list, self->context, 1))
        consider(self, list->ids[list->first]);
}

static void consider_first_few(choice *self, tn_wait_list *list) {
    uint32_t n = tn_wait_list_gather(list, self->context,
                                     tn_planner_is_early(self->planner) ? 1 : OWN_DEPTH);
    for (uint32_t i = 0; i < n; i++)
        consider(self, list->ids[list->first + i]);
}

/* A worker that is too slow or too far for the most urgent ranges may manage a shorter one. */
static void consider_rear(choice *self, tn_wait_list *list) {
    while (list->first < list->end && !tn_range_is_waiting(self->context, list->ids[list->end - 1]))
        list->end--;
    for (uint32_t from_end = list->end - list->first; from_end > 0;) {
        from_end /= 2;
        tarn_range_id id = list->ids[list->end - 1 - from_end];
        if (tn_range_is_waiting(self->context, id))
            consider(self, id);
    }
}

/* Early on, the first disk to be free is enough, if it has anything. */
static void visit_own(choice *self, list_visitor *visit) {
    tn_host_state *own = &self->planner->hosts[self->worker];
    visit(self, &own->cache->ranges);
    tn_source *only = tn_planner_is_early(self->planner)
                          ? tn_waiting_next_disk(self->planner, self->worker)
                          : NULL;
    if (only)
        visit(self, &only->ranges);
    for (uint32_t i = 0; !(only && self->n_candidates) && i < own->n_disks; i++)
        visit(self, &own->disks[i].ranges);
    visit(self, &self->planner->homeless);
}

/* Passes over the sources that are busy until busy_s or later. */
static void visit_others(choice *self, list_visitor *visit, int64_t n_samples, double busy_s) {
    for (int64_t i = 0; i < n_samples; i++) {
        tn_source *source = tn_waiting_sample(self->planner, self->worker, i % TN_N_SAMPLINGS);
        if (source && source->free_s < busy_s)
            visit(self, &source->ranges);
    }
}

/* What other workers could do with a range. */
typedef struct {
    tn_option best;
    double homes_drained_s; /* the earliest; INFINITY if it has no other home */
    bool is_home;
} rivals;

static tn_option ask_rival(const choice *self, tarn_range_id id, tarn_host_id worker,
                           rivals *found) {
    tn_option there = tn_forecast(self->planner, id, worker);
    if (there.end_s < found->best.end_s)
        found->best = there;
    return there;
}

/* A home's disk counts only if the option would spare it. */
static double home_drained_s(const choice *self, const tarn_range *range, const tn_option *option,
                             const tn_option *there) {
    const tn_planner *planner = self->planner;
    const tarn_replica *own = there->task.replica;
    double drained_s =
        fmax(there->end_s, tn_forecast_drained_s(planner, there->range, there->worker,
                                                 there->end_s - there->task.start_s));
    if (!own || own->host != there->worker || own == option->task.replica)
        return drained_s;
    const tn_source *disk = tn_waiting_disk(planner, range, own);
    double left_s = disk->waiting_bytes / tn_planner_host(planner, own->host)->disk_rate;
    return fmax(drained_s, MAX(disk->free_s, self->context->now) + left_s);
}

static rivals ask_homes(const choice *self, const tarn_scan *scan, const tn_option *option) {
    rivals found = {.best = {.worker = self->worker, .end_s = INFINITY},
                    .homes_drained_s = INFINITY};
    tarn_host_id homes[MAX_HOMES];
    uint32_t n_homes = tn_waiting_homes(self->planner, scan, option->range, homes, MAX_HOMES);
    for (uint32_t i = 0; i < n_homes; i++) {
        found.is_home |= homes[i] == self->worker;
        if (homes[i] == self->worker ||
            !self->context->can_serve(self->context, scan->query, homes[i]))
            continue;
        tn_option there = ask_rival(self, option->range, homes[i], &found);
        found.homes_drained_s =
            fmin(found.homes_drained_s,
                 home_drained_s(self, tn_scan_range(scan, option->range), option, &there));
    }
    return found;
}

/* Returns how many such ranges the other workers could end by until_s. The sample is evenly spaced,
 * because hosts of one kind are listed together. */
static double ask_others(const choice *self, const tarn_scan *scan, tarn_range_id id,
                         double until_s, rivals *found) {
    tarn_workers workers = self->context->workers(self->context, scan->query);
    uint64_t first = self->context->random(self->context, workers.n);
    uint64_t n = MIN(workers.n, RIVALS_SAMPLED);
    double capacity = 0;
    for (uint64_t i = 0; i < n; i++) {
        tarn_host_id worker = workers.ids[(first + i * workers.n / n) % workers.n];
        if (worker == self->worker)
            continue;
        tn_option there = ask_rival(self, id, worker, found);
        capacity +=
            tn_forecast_capacity(self->planner, worker, there.end_s - there.task.start_s, until_s);
    }
    return capacity * workers.n / (double)n;
}

/* For a range that ends late: no worker is better, or those that are have too much else to do. */
static bool beats_waiting(const choice *self, const tarn_scan *scan, const tn_option *option,
                          rivals *found) {
    double until_s = option->end_s - NEAR_ENOUGH * (option->end_s - option->task.start_s);
    double capacity = ask_others(self, scan, option->range, until_s, found);
    double bytes = (double)tn_scan_range(scan, option->range)->bytes;
    return found->best.end_s >= until_s ||
           (!tn_worker_has_free_slot(self->context, found->best.worker) &&
            MAX(capacity, 1) * bytes < self->planner->waiting_bytes);
}

static bool is_acceptable(choice *self, const tn_option *option) {
    const tn_task_forecast *task = &option->task;
    bool is_in_time = option->end_s <= self->horizon_s;
    bool is_at_hand = task->expects_hit || (task->replica && task->replica->host == self->worker);
    if (is_in_time && is_at_hand)
        return true;
    const tarn_scan *scan = self->context->scan(self->context, option->range);
    rivals found = ask_homes(self, scan, option);
    /* What it wastes on the way, others lose too. */
    bool is_needed = found.is_home || option->end_s + option->waste_s < found.homes_drained_s;
    if (is_needed && (is_in_time || beats_waiting(self, scan, option, &found)))
        return true;
    if (tn_worker_has_free_slot(self->context, found.best.worker))
        self->elsewhere = found.best;
    return false;
}

/* While a range waits long for a link or disk that others use too, the slot had better
 * do another. */
static bool steps_aside(choice *self, const tn_option *option) {
    if (option->turn_s == 0 ||
        option->hold_s <= BRIEF_HOLD * (option->end_s - option->task.start_s))
        return false;
    if (option->hold_s < self->held.hold_s)
        self->held = *option;
    return true;
}

/* The best candidate that is acceptable here, or the first that a free worker would do better. */
static const tn_option *judge(choice *self) {
    for (; self->n_declined < self->n_candidates; self->n_declined++) {
        candidate *next = &self->candidates[self->n_declined];
        for (candidate *other = next + 1; other < self->candidates + self->n_candidates; other++) {
            if (other->score_s < next->score_s) {
                candidate better = *other;
                *other = *next;
                *next = better;
            }
        }
        if (is_acceptable(self, &next->option) && !steps_aside(self, &next->option))
            return &next->option;
        if (self->elsewhere.range != TARN_NO_RANGE)
            return &self->elsewhere;
    }
    return NULL;
}

/* Early in a scan, the most urgent of its ranges can wait for its homes, unless it is very long. */
static bool is_pressing_beside(const choice *self, tarn_range_id own) {
    const tn_planner *planner = self->planner;
    const tarn_context *context = self->context;
    if (tn_planner_is_early(planner) &&
        context->scan(context, own) == context->scan(context, self->most_urgent) &&
        self->length_s < PRESSING_SHARE * (self->horizon_s - context->now))
        return false;
    return tn_planner_range(planner, self->most_urgent)->start_by_s <
           tn_planner_range(planner, own)->start_by_s;
}

/* Where every disk is as busy as the next, looking is wasted time, so it is done less often. */
static const tn_option *improve_on(choice *self, const tn_option *own, int64_t n_samples) {
    tn_planner *planner = self->planner;
    tarn_context *context = self->context;
    tarn_range_id own_range = own->range;
    double chance = MAX(planner->search_luck / GOOD_LUCK, MIN_SEARCH_CHANCE);
    bool searches = own->waste_s > context->cluster->latency &&
                    (double)context->random(context, UINT32_MAX) < chance * UINT32_MAX;
    if (searches) /* early on, only idle disks are worth the trip */
        visit_others(self, consider_first, n_samples,
                     own->task.start_s + (tn_planner_is_early(planner) ? 0 : own->waste_s));
    if (is_pressing_beside(self, own_range))
        consider(self, self->most_urgent);
    const tn_option *best = judge(self);
    if (searches)
        planner->search_luck +=
            ((best && best->range != own_range) - planner->search_luck) / LUCK_MEMORY;
    return best;
}

static const tn_option *search(choice *self) {
    int64_t n_samples = self->context->arguments[TN_TARN_SAMPLES].integer;
    visit_own(self, consider_first_few);
    const tn_option *best = judge(self);
    if (best)
        return best == &self->elsewhere ? best : improve_on(self, best, n_samples);
    consider(self, self->most_urgent);
    visit_others(self, consider_first, n_samples, INFINITY);
    best = judge(self);
    if (best)
        return best;
    visit_own(self, consider_rear);
    consider_rear(self, &self->planner->all);
    visit_others(self, consider_rear, MIN(n_samples, TN_N_SAMPLINGS), INFINITY);
    return judge(self);
}

bool tn_choose(tn_planner *self, tarn_host_id worker, tn_option *chosen) {
    tarn_context *context = self->context;
    tn_waiting_rehome(self);
    tarn_range_id most_urgent = tn_wait_list_peek(&self->all, context);
    candidate candidates[MAX_CANDIDATES];
    choice options = {
        .planner = self,
        .context = context,
        .worker = worker,
        .horizon_s = nextafter(tn_forecast_horizon_s(self), INFINITY),
        .most_urgent = most_urgent,
        .length_s = tn_forecast_alone_s(self, context->scan(context, most_urgent), most_urgent),
        .candidates = candidates,
        .elsewhere.range = TARN_NO_RANGE,
        .held.hold_s = INFINITY,
    };
    const tn_option *best = search(&options);
    *chosen = best ? *best : options.held;
    return isfinite(chosen->hold_s);
}
