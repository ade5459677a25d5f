/* model/schedulers/process.c: another program is the policy. Each event goes to it as a line of
 * JSON, and it answers with a list of actions. docs/schedulers.md gives the protocol. */
#include "base/child.h"
#include "model/schedulers/builtin.h"

#include <math.h>

enum { COMMAND, TIMEOUT };
enum { PROTOCOL_VERSION = 1 };

static const tarn_parameter parameters[] = {
    [COMMAND] = {"command", TARN_PARAMETER_TEXT, NULL,
                 .help = "The program and its arguments, run where its relative paths start"},
    [TIMEOUT] = {"timeout", TARN_PARAMETER_SECONDS, "10s", .help = "For each answer", .min = 0.001},
    {0},
};

typedef struct {
    tn_child *child;      /* NULL once it has failed */
    tarn_range_id chosen; /* for the reservation in hand */
    bool has_reservation;
} scheduler;

typedef enum { ASSIGN, BACKUP, REVOKE, RESERVE, BIND, TIMER, OFFER_SLOTS, FAIL } action;

static uint32_t read_id(tn_json_reader *reader, const cJSON *json, const char *key) {
    tn_json_require(reader, json, TN_JSON_WORDS(key));
    return (uint32_t)tn_json_integer(reader, json, key, 0, UINT32_MAX - 1, 0);
}

static uint64_t read_tag(tn_json_reader *reader, const cJSON *json) {
    return (uint64_t)tn_json_integer(reader, json, "tag", 0, TN_JSON_MAX_INTEGER, 0);
}

static void place(tarn_context *context, tn_json_reader *reader, const cJSON *json, action kind) {
    tarn_placement placement = {.range = read_id(reader, json, "range")};
    placement.worker = read_id(reader, json, "worker");
    placement.skips_cache = tn_json_bool(reader, json, "skips_cache", false);
    const tarn_range *range = context->range(context, placement.range);
    int64_t replica =
        range ? tn_json_integer(reader, json, "replica", 0, range->n_replicas - 1, -1) : -1;
    if (replica >= 0)
        placement.replica = &range->replicas[replica];
    if (reader->error)
        return;
    if (kind == ASSIGN)
        context->place(context, placement);
    else
        context->backup(context, placement);
}

/* After a fault the reader gives fallbacks, so each action looks before it acts. */
static void act(tarn_context *context, tn_json_reader *reader, const cJSON *json) {
    scheduler *self = context->state;
    tn_json_check_keys(reader, json,
                       TN_JSON_WORDS("action", "range", "worker", "replica", "skips_cache", "tag",
                                     "seconds", "message"));
    tn_json_require(reader, json, TN_JSON_WORDS("action"));
    action kind = tn_json_choice(reader, json, "action",
                                 TN_JSON_WORDS("assign", "backup", "revoke", "reserve", "bind",
                                               "timer", "offer_slots", "fail"),
                                 FAIL);
    uint32_t range = kind == REVOKE || kind == BIND ? read_id(reader, json, "range") : 0;
    uint32_t worker = kind == RESERVE ? read_id(reader, json, "worker") : 0;
    uint64_t tag = read_tag(reader, json);
    double seconds = tn_json_number(reader, json, "seconds", 0, INFINITY, 0);
    if (kind == BIND && (!self->has_reservation || self->chosen != TARN_NO_RANGE))
        tn_json_fail(reader, json, "only a reservation takes a bind, and only one");
    if (reader->error)
        return;
    switch (kind) {
    case ASSIGN:
    case BACKUP:
        place(context, reader, json, kind);
        break;
    case REVOKE:
        context->revoke(context, range);
        break;
    case RESERVE:
        context->reserve(context, worker, tag);
        break;
    case BIND:
        self->chosen = range;
        break;
    case TIMER:
        context->set_timer(context, seconds, tag);
        break;
    case OFFER_SLOTS:
        context->offer_slots(context);
        break;
    case FAIL:
        context->fail(context, tn_json_text(reader, json, "message", "the program gave up"));
        break;
    }
}

static bool obey(tarn_context *context, const cJSON *answer, GError **error) {
    tn_json_reader reader = {.root = answer, .name = "the program's answer"};
    if (!cJSON_IsArray(answer))
        tn_json_fail_expected(&reader, answer, "a list of actions");
    for (const cJSON *at = answer->child; at && !reader.error; at = at->next)
        act(context, &reader, at);
    return tn_json_finish(&reader, error);
}

static void give_up(tarn_context *context, const GError *error) {
    scheduler *self = context->state;
    context->fail(context, error->message);
    g_clear_pointer(&self->child, tn_child_free);
}

static cJSON *new_event(const tarn_context *context, const char *name) {
    cJSON *event = cJSON_CreateObject();
    cJSON_AddStringToObject(event, "event", name);
    cJSON_AddNumberToObject(event, "now", context->now);
    return event;
}

static cJSON *with(cJSON *object, const char *key, double number) {
    cJSON_AddNumberToObject(object, key, number);
    return object;
}

static cJSON *with_flag(cJSON *object, const char *key, bool flag) {
    cJSON_AddBoolToObject(object, key, flag);
    return object;
}

/* Takes the event. */
static void tell(tarn_context *context, cJSON *taken) {
    g_autoptr(cJSON) event = taken;
    const scheduler *self = context->state;
    if (!self->child)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) answer = tn_child_ask(self->child, event, &error);
    if (answer && obey(context, answer, &error))
        return;
    g_prefix_error(&error, "on the event \"%s\": ", event->child->valuestring);
    give_up(context, error);
}

static void add_host(cJSON *hosts, const tarn_host *host, bool is_up) {
    cJSON *json = with_flag(tn_json_push_object(hosts), "is_up", is_up);
    cJSON_AddStringToObject(json, "name", host->name);
    cJSON_AddStringToObject(json, "address", host->address);
    with(with(with(json, "rack", host->rack), "slots", host->slots), "disks", host->disks);
    with(with(json, "cores", host->cores), "core_speed", host->core_speed);
    with_flag(json, "shares_disks", host->shares_disks);
    with(with(json, "disk_rate", host->disk_rate), "nic_rate", host->nic_rate);
    with(with(json, "cache_bytes", host->cache_bytes), "cache_rate", host->cache_rate);
}

static void on_start(tarn_context *context) {
    const tarn_argument *arguments = context->arguments;
    scheduler *self = context->state = g_new0(scheduler, 1);
    g_autoptr(GError) error = NULL;
    self->child = tn_child_start(arguments[COMMAND].text, arguments[COMMAND].folder,
                                 arguments[TIMEOUT].number, &error);
    if (!self->child) {
        give_up(context, error);
        return;
    }
    const tarn_cluster *cluster = context->cluster;
    cJSON *event = with(new_event(context, "start"), "version", PROTOCOL_VERSION);
    with(event, "seed", (double)context->random(context, TN_JSON_MAX_INTEGER));
    with(event, "latency", cluster->latency);
    cJSON_AddItemToObject(event, "uplink_rates",
                          cJSON_CreateDoubleArray(cluster->uplink_rates, (int)cluster->n_racks));
    cJSON *hosts = cJSON_AddArrayToObject(event, "hosts");
    for (tarn_host_id host = 0; host < cluster->n_hosts; host++)
        add_host(hosts, &cluster->hosts[host], context->loads[host].is_up);
    tell(context, event);
}

static void on_stop(tarn_context *context) {
    scheduler *self = context->state;
    tn_child_free(self->child);
    g_free(self);
}

static void on_query_start(tarn_context *context, tarn_query *query) {
    tell(context, with(new_event(context, "query_start"), "query", query->number));
}

static void on_query_end(tarn_context *context, tarn_query *query) {
    tell(context, with(new_event(context, "query_end"), "query", query->number));
}

static void add_range(const tarn_context *context, cJSON *ranges, tarn_range_id id) {
    const tarn_range *range = context->range(context, id);
    cJSON *json = with(tn_json_push_object(ranges), "id", id);
    cJSON_AddStringToObject(json, "path", range->path);
    with(with(json, "offset", (double)range->offset), "bytes", (double)range->bytes);
    if (range->storage == TARN_STORAGE_STRIPED)
        with(json, "data_pieces", range->data_pieces);
    cJSON *replicas = cJSON_AddArrayToObject(json, "replicas");
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        const tarn_replica *replica = &range->replicas[i];
        cJSON *entry = with(tn_json_push_object(replicas), "host", replica->host);
        with(entry, "disk", replica->disk == TARN_UNKNOWN_DISK ? (double)NAN : replica->disk);
        with_flag(entry, "is_readable", context->is_readable(context, replica));
    }
}

static cJSON *new_scan_event(const tarn_context *context, const char *name, const tarn_scan *scan) {
    return with(with(new_event(context, name), "query", scan->query->number), "scan", scan->number);
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    cJSON *event = new_scan_event(context, "ranges", scan);
    with(event, "seed", (double)context->random(context, TN_JSON_MAX_INTEGER));
    tarn_workers workers = context->workers(context, scan->query);
    cJSON *list = cJSON_AddArrayToObject(event, "workers");
    for (uint32_t i = 0; i < workers.n; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber(workers.ids[i]));
    list = cJSON_AddArrayToObject(event, "ranges");
    for (size_t i = 0; i < n; i++)
        add_range(context, list, ids[i]);
    tell(context, event);
}

static void on_scan_end(tarn_context *context, tarn_scan *scan) {
    tell(context, new_scan_event(context, "scan_end", scan));
}

static void on_slot_free(tarn_context *context, tarn_host_id worker) {
    tell(context, with(new_event(context, "slot_free"), "worker", worker));
}

static void on_range_start(tarn_context *context, tarn_range_id id, tarn_host_id worker) {
    tell(context, with(with(new_event(context, "range_start"), "range", id), "worker", worker));
}

static void on_range_end(tarn_context *context, const tarn_report *report) {
    static const char *const ends[] = {"finished", "revoked", "lost", "cancelled"};
    cJSON *event = with(new_event(context, "range_end"), "range", report->range);
    cJSON_AddStringToObject(with(event, "worker", report->worker), "end", ends[report->end]);
    with_flag(event, "was_cached", report->was_cached);
    with(with(event, "read_bytes", (double)report->read_bytes), "read_seconds",
         report->read_seconds);
    tell(context, with(event, "compute_seconds", report->compute_seconds));
}

static void on_revoked(tarn_context *context, tarn_range_id id, bool is_waiting) {
    tell(context,
         with_flag(with(new_event(context, "revoked"), "range", id), "is_waiting", is_waiting));
}

static tarn_range_id on_reservation(tarn_context *context, tarn_host_id worker, uint64_t tag) {
    scheduler *self = context->state;
    self->chosen = TARN_NO_RANGE;
    self->has_reservation = true;
    tell(context,
         with(with(new_event(context, "reservation"), "worker", worker), "tag", (double)tag));
    self->has_reservation = false;
    return self->chosen;
}

static void on_worker_change(tarn_context *context, tarn_host_id worker) {
    tell(context, with_flag(with(new_event(context, "worker_change"), "worker", worker), "is_up",
                            context->loads[worker].is_up));
}

static void on_timer(tarn_context *context, uint64_t tag) {
    tell(context, with(new_event(context, "timer"), "tag", (double)tag));
}

const tarn_scheduler tn_scheduler_process = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "process",
    .summary = "Let another program, in any language, be the policy",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_query_start = on_query_start,
    .on_query_end = on_query_end,
    .on_ranges = on_ranges,
    .on_scan_end = on_scan_end,
    .on_slot_free = on_slot_free,
    .on_range_start = on_range_start,
    .on_range_end = on_range_end,
    .on_revoked = on_revoked,
    .on_reservation = on_reservation,
    .on_worker_change = on_worker_change,
    .on_timer = on_timer,
};
