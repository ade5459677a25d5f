/* Every flow belongs to its bottleneck, and all flows of one bottleneck have the same rate for
 * each unit of weight: its level. So a bottleneck needs one virtual clock, the amount served, and
 * a flow needs only the reading at which it ends. A change of level touches no flow.
 *
 * The rates are max-min fair exactly when each bottleneck is full, no resource is over-full, and
 * no flow that passes through a bottleneck has a higher level than it. After a change, the
 * resources concerned are repaired, lowest level first: each finds its level from those of the
 * flows that pass through, takes over the ones that are faster, and disturbs the resources that
 * its own flows pass. The lowest true level is final once its resource has been repaired, then
 * the next, and so on. Repairs read totals by pair of resources rather than single flows.
 *
 * Most links are far from full, and are left out of all this. Each flow reserves a ceiling somewhat
 * above its level, and a resource is watched only while it is a bottleneck or its reservations do
 * not fit. */
#include "sim/sharing.h"

#include "base/prefetch.h"

/* Levels closer than this are equal. Smaller changes are not passed on, or rounding could go
 * round a cycle of equal levels for ever. */
static const double SAME_LEVEL = 1e-12, NO_CHANGE = 1e-13;
/* A ceiling as a multiple of the level: when it is set, and above which a move lowers it. */
static const double HEADROOM = 1.35, WASTED_HEADROOM = 2;
enum { LOOK_AHEAD = 2, MANY_DUE = 500 };

/* The total weight of the flows that belong to one resource and pass through another. Both keep a
 * copy, in which `other` is the resource at the far end and `twin` is the place of its copy. */
typedef struct {
    tn_resource_id other;
    uint32_t twin;
    double weight;
} coupling;

typedef struct {
    coupling *items;
    uint32_t n, capacity;
} coupling_list;

typedef struct {
    tn_flow **items;
    uint32_t n, capacity;
} flow_list;

typedef struct {
    double capacity, flow_limit;
    double weight;        /* of its own flows */
    double served, since; /* the virtual clock, and when it was read */
    tn_heap flows;        /* its own, by the clock's reading at which they end */
    tn_heap_item repair_item;
    bool is_touched, is_watched;
    double reserved;       /* by the ceilings of `movable` */
    double lowest_ceiling; /* no higher than that of any of its own flows */
    coupling_list guests;  /* if watched: bottlenecks whose flows pass through here */
    coupling_list hosts;   /* watched resources that its own flows pass through */
    flow_list movable;     /* all flows here that have other resources too */
    double used, offered, offered_until;
} resource;

/* Kept apart from the resources, because a change of level visits hundreds of these. */
typedef struct {
    double load;  /* of guests; it drifts by rounding, and only ever prompts a repair */
    double alarm; /* the load above which a repair is needed */
} gauge;

struct tn_sharing {
    double now;
    resource *resources;
    gauge *gauges;
    double *levels;
    uint32_t n_resources;
    tn_heap finishes;           /* bottlenecks, by when their next flow ends */
    tn_heap_item *finish_items; /* packed, because each move in that heap writes to many */
    tn_heap repairs;
    resource **touched; /* those whose next finish is out of date */
    uint32_t n_touched;
    resource **due; /* room for those with a flow that ends now */
};

#define MAKE_ROOM(list, type)                                                                      \
    do {                                                                                           \
        if ((list)->n == (list)->capacity) {                                                       \
            (list)->capacity = MAX(2 * (list)->capacity, 4);                                       \
            (list)->items = g_renew(type, (list)->items, (list)->capacity);                        \
        }                                                                                          \
    } while (0)

tn_sharing *tn_sharing_new(uint32_t n_resources) {
    tn_sharing *sharing = g_new0(tn_sharing, 1);
    sharing->n_resources = n_resources;
    sharing->resources = g_new0(resource, n_resources);
    sharing->gauges = g_new0(gauge, n_resources);
    sharing->levels = g_new0(double, n_resources);
    sharing->finish_items = g_new0(tn_heap_item, n_resources);
    sharing->touched = g_new(resource *, n_resources);
    sharing->due = g_new(resource *, n_resources);
    return sharing;
}

void tn_sharing_free(tn_sharing *sharing) {
    for (resource *at = sharing->resources; at < sharing->resources + sharing->n_resources; at++) {
        g_free(at->flows.entries);
        g_free(at->guests.items);
        g_free(at->hosts.items);
        g_free(at->movable.items);
    }
    g_free(sharing->resources);
    g_free(sharing->gauges);
    g_free(sharing->levels);
    g_free(sharing->finish_items);
    g_free(sharing->finishes.entries);
    g_free(sharing->repairs.entries);
    g_free(sharing->touched);
    g_free(sharing->due);
    g_free(sharing);
}

/* Reads the resource's clock. This must precede any change to its level or its own flows. */
static resource *touch(tn_sharing *sharing, tn_resource_id id) {
    resource *at = &sharing->resources[id];
    if (at->is_touched)
        return at;
    at->served = at->flows.n ? at->served + sharing->levels[id] * (sharing->now - at->since) : 0;
    at->since = sharing->now;
    at->is_touched = true;
    sharing->touched[sharing->n_touched++] = at;
    return at;
}

static void ask_repair(tn_sharing *sharing, tn_resource_id id, double cause_level) {
    resource *at = &sharing->resources[id];
    sharing->gauges[id].alarm = INFINITY;
    if (!at->repair_item.place)
        tn_heap_set(&sharing->repairs, &at->repair_item,
                    at->flows.n ? sharing->levels[id] : cause_level);
}

static inline void add_load(tn_sharing *sharing, tn_resource_id id, double load, double level) {
    gauge *at = &sharing->gauges[id];
    at->load += load;
    if (at->load > at->alarm)
        ask_repair(sharing, id, level);
}

static void uncouple(tn_sharing *sharing, resource *owner, resource *host, uint32_t place) {
    uint32_t twin = host->guests.items[place].twin;
    coupling moved = host->guests.items[place] = host->guests.items[--host->guests.n];
    if (place < host->guests.n)
        sharing->resources[moved.other].hosts.items[moved.twin].twin = place;
    moved = owner->hosts.items[twin] = owner->hosts.items[--owner->hosts.n];
    if (twin < owner->hosts.n)
        sharing->resources[moved.other].guests.items[moved.twin].twin = twin;
}

/* The list's length if it is not there. */
static inline uint32_t find(const coupling_list *list, tn_resource_id other) {
    uint32_t place = 0;
    while (place < list->n && list->items[place].other != other)
        place++;
    return place;
}

/* Adds weight, which may be negative, to the flows of `owner_id` that pass through `host_id`. */
static void couple(tn_sharing *sharing, tn_resource_id owner_id, tn_resource_id host_id,
                   double weight) {
    resource *owner = &sharing->resources[owner_id], *host = &sharing->resources[host_id];
    bool asks_host = host->guests.n <= owner->hosts.n;
    uint32_t place = asks_host ? find(&host->guests, owner_id) : find(&owner->hosts, host_id);
    if (!asks_host)
        place = place < owner->hosts.n ? owner->hosts.items[place].twin : host->guests.n;
    if (place == host->guests.n) {
        MAKE_ROOM(&host->guests, coupling);
        MAKE_ROOM(&owner->hosts, coupling);
        host->guests.items[host->guests.n++] = (coupling){owner_id, owner->hosts.n, 0};
        owner->hosts.items[owner->hosts.n++] = (coupling){host_id, place, 0};
    }
    coupling *guest = &host->guests.items[place];
    guest->weight += weight;
    owner->hosts.items[guest->twin].weight = guest->weight;
    if (guest->weight == 0)
        uncouple(sharing, owner, host, place);
    if (host->guests.n == 0)
        sharing->gauges[host_id].load = -weight * sharing->levels[owner_id];
    add_load(sharing, host_id, weight * sharing->levels[owner_id], sharing->levels[owner_id]);
}

static void couple_path(tn_sharing *sharing, const tn_flow *flow, double weight) {
    for (uint32_t i = 0; i < flow->path.n; i++) {
        tn_resource_id id = flow->path.resources[i];
        if (id != flow->bottleneck && sharing->resources[id].is_watched)
            couple(sharing, flow->bottleneck, id, weight);
    }
}

static void watch(tn_sharing *sharing, tn_resource_id id, double cause_level) {
    resource *at = &sharing->resources[id];
    if (at->is_watched)
        return;
    at->is_watched = true;
    ask_repair(sharing, id, cause_level);
    for (uint32_t i = 0; i < at->movable.n; i++)
        couple(sharing, at->movable.items[i]->bottleneck, id, at->movable.items[i]->weight);
}

static bool needs_watching(const resource *at) {
    return at->weight > 0 || at->reserved > at->capacity || isfinite(at->flow_limit);
}

static void stop_watching(tn_sharing *sharing, resource *at) {
    at->is_watched = false;
    while (at->guests.n > 0) {
        uint32_t last = at->guests.n - 1;
        uncouple(sharing, &sharing->resources[at->guests.items[last].other], at, last);
    }
}

static void set_ceiling(tn_sharing *sharing, tn_flow *flow, double level) {
    double change = flow->weight * (level * HEADROOM - flow->ceiling);
    flow->ceiling = level * HEADROOM;
    for (uint32_t i = 0; i < flow->path.n; i++) {
        resource *at = &sharing->resources[flow->path.resources[i]];
        at->reserved += change;
        if (at->reserved > at->capacity)
            watch(sharing, flow->path.resources[i], level);
    }
}

static void raise_ceilings(tn_sharing *sharing, resource *owner, double level) {
    for (uint32_t i = 1; i <= owner->flows.n; i++) {
        tn_flow *flow = TN_OWNER(owner->flows.entries[i].item, tn_flow, item);
        if (flow->path.n > 1 && flow->ceiling < level * HEADROOM)
            set_ceiling(sharing, flow, level);
    }
    owner->lowest_ceiling = level * HEADROOM;
}

/* `left` is the amount still to go, for each unit of weight. */
static void join(tn_sharing *sharing, tn_flow *flow, tn_resource_id id, double left) {
    resource *owner = touch(sharing, id);
    flow->bottleneck = id;
    owner->weight += flow->weight;
    tn_heap_set(&owner->flows, &flow->item, owner->served + left);
    if (flow->path.n == 1)
        return;
    couple_path(sharing, flow, flow->weight);
    double level = sharing->levels[id];
    if (flow->ceiling < level || flow->ceiling > level * WASTED_HEADROOM)
        set_ceiling(sharing, flow, level);
    if (owner->flows.n == 1 || flow->ceiling < owner->lowest_ceiling)
        owner->lowest_ceiling = flow->ceiling;
}

static double leave(tn_sharing *sharing, tn_flow *flow) {
    resource *owner = touch(sharing, flow->bottleneck);
    double left = tn_heap_key(&owner->flows, &flow->item) - owner->served;
    owner->weight -= flow->weight;
    tn_heap_remove(&owner->flows, &flow->item);
    couple_path(sharing, flow, -flow->weight);
    return MAX(left, 0);
}

static void set_level(tn_sharing *sharing, tn_resource_id id, double level) {
    double change = level - sharing->levels[id];
    if (fabs(change) <= level * NO_CHANGE)
        return;
    resource *owner = touch(sharing, id);
    sharing->levels[id] = level;
    const coupling *hosts = owner->hosts.items;
    for (uint32_t i = 0, n = owner->hosts.n; i < n; i++)
        add_load(sharing, hosts[i].other, hosts[i].weight * change, level);
    if (level > owner->lowest_ceiling)
        raise_ceilings(sharing, owner, level);
}

/* The level that fills the resource, when guests below that level keep their own. Each round is a
 * step of Newton's method on a concave line, so it rises to the answer and ends. */
static double fill_level(const tn_sharing *sharing, const resource *at) {
    for (double level = 0;;) {
        double room = at->capacity, weight = at->weight;
        for (const coupling *guest = at->guests.items;
             guest && guest < at->guests.items + at->guests.n; guest++) {
            double its_level = sharing->levels[guest->other];
            room -= its_level < level ? guest->weight * its_level : 0;
            weight += its_level < level ? 0 : guest->weight;
        }
        if (weight == 0)
            return at->flow_limit;
        if (room / weight <= level || room / weight >= at->flow_limit)
            return MIN(MAX(room / weight, level), at->flow_limit);
        level = room / weight;
    }
}

static void take_faster_flows(tn_sharing *sharing, tn_resource_id id) {
    const flow_list *movable = &sharing->resources[id].movable;
    double limit = sharing->levels[id] * (1 + SAME_LEVEL);
    for (uint32_t i = 0; i < movable->n; i++) {
        tn_flow *flow = movable->items[i];
        if (sharing->levels[flow->bottleneck] <= limit)
            continue;
        ask_repair(sharing, flow->bottleneck, limit);
        join(sharing, flow, id, leave(sharing, flow));
    }
}

static void repair(tn_sharing *sharing, tn_resource_id id) {
    resource *at = &sharing->resources[id];
    double load = 0, highest = 0;
    for (uint32_t i = 0; i < at->guests.n; i++) {
        double level = sharing->levels[at->guests.items[i].other];
        load += at->guests.items[i].weight * level;
        highest = MAX(highest, level);
    }
    sharing->gauges[id].load = load;
    double full = at->capacity * (1 + SAME_LEVEL);
    double level = at->weight > 0 ? (at->capacity - load) / at->weight : load > full ? 0 : INFINITY;
    level = MIN(level, at->flow_limit);
    if (level < highest)
        level = fill_level(sharing, at);
    bool takes_flows = highest > level * (1 + SAME_LEVEL);
    if (at->weight > 0 || takes_flows)
        set_level(sharing, id, level);
    if (takes_flows)
        take_faster_flows(sharing, id);
    sharing->gauges[id].alarm = at->weight > 0 || isfinite(at->flow_limit) ? -INFINITY : full;
}

/* Cores and disks serve no flow that has other resources, so their levels need no repairs. */
static bool stands_alone(const resource *at) {
    return !at->movable.items;
}

static void share_alone(tn_sharing *sharing, tn_resource_id id) {
    const resource *at = touch(sharing, id);
    sharing->levels[id] = MIN(at->flow_limit, at->capacity / MAX(at->weight, 1));
}

void tn_sharing_set_capacity(tn_sharing *sharing, tn_resource_id id, double capacity,
                             double flow_limit) {
    resource *at = &sharing->resources[id];
    at->offered = tn_sharing_offered(sharing, id);
    at->offered_until = sharing->now;
    at->capacity = capacity;
    at->flow_limit = flow_limit;
    if (stands_alone(at)) {
        share_alone(sharing, id);
        return;
    }
    watch(sharing, id, 0);
    ask_repair(sharing, id, 0);
}

/* What a new flow might get here. A good guess saves repairs; any guess gives the same result. */
static double likely_level(const tn_sharing *sharing, tn_resource_id id) {
    const resource *at = &sharing->resources[id];
    if (at->flows.n)
        return sharing->levels[id];
    double spare = at->capacity - at->reserved / HEADROOM;
    return MIN(at->flow_limit, MAX(spare, at->capacity / (at->movable.n + 1)));
}

static void add_coupled(tn_sharing *sharing, tn_flow *flow) {
    tn_resource_id best = flow->path.resources[0];
    double best_level = INFINITY;
    for (uint32_t i = 0; i < flow->path.n; i++) {
        double level = likely_level(sharing, flow->path.resources[i]);
        best = level < best_level ? flow->path.resources[i] : best;
        best_level = MIN(best_level, level);
    }
    watch(sharing, best, best_level);
    for (uint32_t i = 0; flow->path.n > 1 && i < flow->path.n; i++) {
        resource *at = &sharing->resources[flow->path.resources[i]];
        if (needs_watching(at))
            watch(sharing, flow->path.resources[i], best_level);
        MAKE_ROOM(&at->movable, tn_flow *);
        flow->places[i] = at->movable.n;
        at->movable.items[at->movable.n++] = flow;
    }
    touch(sharing, best);
    sharing->levels[best] = best_level;
    join(sharing, flow, best, flow->amount / flow->weight);
    ask_repair(sharing, best, best_level);
}

void tn_sharing_add(tn_sharing *sharing, tn_flow *flow) {
    tn_resource_id first = flow->path.resources[0];
    flow->item = (tn_heap_item){0};
    flow->ceiling = 0;
    if (flow->path.n > 1 || !stands_alone(&sharing->resources[first])) {
        add_coupled(sharing, flow);
        return;
    }
    join(sharing, flow, first, flow->amount / flow->weight);
    share_alone(sharing, first);
}

static void unlist(flow_list *movable, tn_resource_id id, uint32_t place) {
    tn_flow *moved = movable->items[place] = movable->items[--movable->n];
    uint32_t i = 0;
    while (moved->path.resources[i] != id)
        i++;
    moved->places[i] = place;
}

static void take_out(tn_sharing *sharing, tn_flow *flow, bool is_finished) {
    double left = leave(sharing, flow) * flow->weight;
    double done = is_finished ? flow->amount : MAX(flow->amount - left, 0);
    if (stands_alone(&sharing->resources[flow->bottleneck]))
        share_alone(sharing, flow->bottleneck);
    else
        ask_repair(sharing, flow->bottleneck, 0);
    for (uint32_t i = 0; i < flow->path.n; i++) {
        resource *at = &sharing->resources[flow->path.resources[i]];
        at->used += done;
        if (flow->path.n == 1)
            continue;
        unlist(&at->movable, flow->path.resources[i], flow->places[i]);
        at->reserved = at->movable.n ? at->reserved - flow->weight * flow->ceiling : 0;
        if (at->is_watched && !needs_watching(at))
            stop_watching(sharing, at);
    }
}

void tn_sharing_remove(tn_sharing *sharing, tn_flow *flow) {
    take_out(sharing, flow, false);
}

static double finish_of_next(const tn_sharing *sharing, const resource *at) {
    double left = tn_heap_least_key(&at->flows) - at->served;
    return at->since + MAX(left, 0) / sharing->levels[at - sharing->resources];
}

/* For a loop that has n of these resources still to visit. Equal ranges end by the thousand. */
static TN_PREFETCHER void look_ahead(resource *const *next, uint32_t n) {
    if (n > 3 * LOOK_AHEAD)
        tn_prefetch(next[(size_t)3 * LOOK_AHEAD], sizeof(resource));
    if (n > 2 * LOOK_AHEAD)
        __builtin_prefetch(next[(size_t)2 * LOOK_AHEAD]->flows.entries);
}

double tn_sharing_next_finish(tn_sharing *sharing) {
    while (sharing->repairs.n > 0) {
        resource *at = TN_OWNER(tn_heap_least(&sharing->repairs), resource, repair_item);
        tn_heap_remove(&sharing->repairs, &at->repair_item);
        repair(sharing, (tn_resource_id)(at - sharing->resources));
    }
    for (uint32_t i = 0; i < sharing->n_touched; i++) {
        resource *at = sharing->touched[i];
        tn_heap_item *item = &sharing->finish_items[at - sharing->resources];
        look_ahead(sharing->touched + i, sharing->n_touched - i);
        at->is_touched = false;
        if (at->flows.n > 0)
            tn_heap_set(&sharing->finishes, item, finish_of_next(sharing, at));
        else if (item->place)
            tn_heap_remove(&sharing->finishes, item);
    }
    sharing->n_touched = 0;
    return tn_heap_least_key(&sharing->finishes);
}

/* Walks the top of the heap without changing it: each entry will move once, when the next rates
 * are known. */
static void list_due(tn_sharing *sharing, uint32_t place, double limit, uint32_t *n_due) {
    if (place > sharing->finishes.n || sharing->finishes.entries[place].key > limit)
        return;
    sharing->due[(*n_due)++] =
        &sharing->resources[sharing->finishes.entries[place].item - sharing->finish_items];
    list_due(sharing, 2 * place, limit, n_due);
    list_due(sharing, 2 * place + 1, limit, n_due);
}

static int compare_addresses(const void *a, const void *b) {
    const resource *left = *(resource *const *)a, *right = *(resource *const *)b;
    return (left > right) - (left < right);
}

void tn_sharing_advance(tn_sharing *sharing, double now, double limit, tn_flow_taker *take,
                        void *context) {
    g_assert(sharing->n_touched == 0);
    sharing->now = now;
    uint32_t n_due = 0;
    list_due(sharing, 1, limit, &n_due);
    if (n_due > MANY_DUE) /* in the order of memory */
        qsort(sharing->due, n_due, sizeof(resource *), compare_addresses);
    for (uint32_t i = 0; i < n_due; i++) {
        const resource *at = sharing->due[i];
        look_ahead(sharing->due + i, n_due - i);
        if (i + LOOK_AHEAD < n_due) {
            const tn_heap_item *next = tn_heap_least(&sharing->due[i + LOOK_AHEAD]->flows);
            tn_prefetch(TN_OWNER(next, tn_flow, item), 2 * sizeof(tn_flow));
        }
        do {
            tn_flow *flow = TN_OWNER(tn_heap_least(&at->flows), tn_flow, item);
            take_out(sharing, flow, true);
            take(flow, context);
        } while (at->flows.n > 0 && finish_of_next(sharing, at) <= limit);
    }
}

double tn_sharing_rate(const tn_sharing *sharing, const tn_flow *flow) {
    return flow->weight * sharing->levels[flow->bottleneck];
}

double tn_sharing_used(const tn_sharing *sharing, tn_resource_id id) {
    return sharing->resources[id].used;
}

double tn_sharing_offered(const tn_sharing *sharing, tn_resource_id id) {
    const resource *at = &sharing->resources[id];
    double elapsed = sharing->now - at->offered_until;
    return at->offered + (elapsed > 0 ? at->capacity * elapsed : 0);
}
