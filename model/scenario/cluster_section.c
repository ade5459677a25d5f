/* Reads "cluster". */
#include "base/suggest.h"
#include "model/scenario/loader.h"

#include <math.h>
#include <string.h>

enum { MAX_SLOTS = 65535, MAX_CLUSTER_DISKS = 4 * 1000 * 1000, MAX_NUMBERED_BYTES = 255 };
static const double MIN_CORE_SPEED = 1e-6, MAX_CORE_SPEED = 1e6, MAX_PRICE = 1e12;

typedef TN_LIST(tn_host) host_list;

void tn_loader_fail_host(tn_loader *loader, const cJSON *at, const char *name) {
    tn_suggestion suggestion = {.typed = name};
    for (uint32_t i = 0; i < loader->cluster->n_hosts; i++)
        tn_suggestion_offer(&suggestion, loader->cluster->hosts[i].name);
    tn_json_fail(&loader->reader, at, "\"%s\" names no host of the cluster; the nearest is \"%s\"",
                 name, suggestion.nearest);
}

tarn_replica tn_loader_replica(tn_loader *loader, const cJSON *json) {
    tarn_replica replica;
    const char *text = tn_json_text(&loader->reader, json, NULL, NULL);
    if (!text || !tn_replica_parse(loader->hosts, text, &replica)) {
        if (text)
            tn_loader_fail_host(loader, json, text);
        return (tarn_replica){0, TARN_UNKNOWN_DISK};
    }
    const tn_host *host = &loader->cluster->hosts[replica.host];
    if (host->disks == 0 || (replica.disk != TARN_UNKNOWN_DISK && replica.disk >= host->disks))
        tn_json_fail(&loader->reader, json,
                     "there is no disk \"%s\": host \"%s\" has %u, numbered from 0", text,
                     host->name, host->disks);
    return replica;
}

static tn_cache_spec read_cache(tn_json_reader *reader, const cJSON *json) {
    tn_json_check_keys(reader, json, TN_JSON_WORDS("size", "rate", "eviction"));
    tn_json_require(reader, json, TN_JSON_WORDS("size"));
    return (tn_cache_spec){
        .bytes = tn_json_bytes(reader, json, "size", 0),
        .rate = tn_json_quantity(reader, json, "rate", TN_UNIT_RATE, INFINITY),
        .eviction = (tn_eviction)tn_json_choice(
            reader, json, "eviction", TN_JSON_WORDS("lru", "fifo", "slru", "never"), TN_EVICT_LRU),
    };
}

/* Cores and slots each default to the other. */
static tn_host read_hardware(tn_json_reader *reader, const cJSON *json) {
    tn_host host = {0};
    int64_t cores = tn_json_integer(reader, json, "cores", 1, MAX_SLOTS, 0);
    host.slots = (uint32_t)tn_json_integer(reader, json, "slots", 0, MAX_SLOTS, MAX(cores, 1));
    host.cores = cores ? (uint32_t)cores : MAX(host.slots, 1);
    host.core_speed = tn_json_number(reader, json, "core_speed", MIN_CORE_SPEED, MAX_CORE_SPEED, 1);
    host.memory_bytes = tn_json_quantity(reader, json, "memory", TN_UNIT_BYTES, INFINITY);
    host.nic_rate = tn_json_quantity(reader, json, "nic", TN_UNIT_RATE, INFINITY);
    host.disks = (uint32_t)tn_json_integer(reader, json, "disks", 0, TN_MAX_DISKS, 1);
    host.disk_rate = tn_json_quantity(reader, json, "disk_rate", TN_UNIT_RATE, INFINITY);
    host.disk_sharing = (tn_disk_sharing)tn_json_choice(
        reader, json, "disk_sharing", TN_JSON_WORDS("fifo", "fair"), TN_DISK_FIFO);
    host.cache = read_cache(reader, tn_json_get(json, "cache"));
    host.price = tn_json_number(reader, json, "price", 0, MAX_PRICE, 0);
    return host;
}

static void add_host(tn_loader *loader, host_list *hosts, tn_host host, tn_host_entry entry) {
    host.address = host.address ? host.address : host.name;
    TN_PUSH(loader->arena, hosts, host);
    TN_PUSH(loader->arena, &loader->host_entries, entry);
    if (!g_hash_table_insert(loader->hosts, (char *)host.name, GUINT_TO_POINTER(hosts->n)))
        tn_json_fail(&loader->reader, entry.json, "an earlier host is also named \"%s\"",
                     host.name);
}

static void add_layout_hosts(tn_loader *loader, host_list *hosts, tn_host host,
                             tn_host_entry entry) {
    if (!loader->imported) {
        tn_json_fail(&loader->reader, entry.json, "\"from_layout\" needs a layout with a \"file\"");
        return;
    }
    if (tn_json_get(entry.json, "count") || tn_json_get(entry.json, "address"))
        tn_json_fail(&loader->reader, entry.json,
                     "with \"from_layout\", the layout gives the count and addresses");
    for (size_t i = 0; i < loader->imported->hosts.n; i++) {
        host.name = loader->imported->hosts.items[i].name;
        host.address = loader->imported->hosts.items[i].address;
        add_host(loader, hosts, host, entry);
    }
}

static void add_numbered_hosts(tn_loader *loader, host_list *hosts, tn_host host,
                               tn_host_entry entry) {
    tn_json_reader *reader = &loader->reader;
    int64_t count = tn_json_integer(reader, entry.json, "count", 0, TN_MAX_HOSTS, 0);
    int64_t per_rack = tn_json_integer(reader, entry.json, "hosts_per_rack", 1, TN_MAX_HOSTS, 0);
    for (const char *const *key = TN_JSON_WORDS("name", "address", "rack"); *key; key++) {
        if (strlen(tn_json_text(reader, entry.json, *key, "")) > MAX_NUMBERED_BYTES)
            tn_json_fail(reader, tn_json_get(entry.json, *key),
                         "a text that is numbered may have %d bytes", MAX_NUMBERED_BYTES);
    }
    const char *address = host.address, *rack = entry.rack ? entry.rack : "r";
    for (unsigned i = 0; i < count && !reader->error; i++) {
        host.name = tn_arena_printf(loader->arena, "%s%u", entry.group, i + 1);
        host.address = address ? tn_arena_printf(loader->arena, "%s%u", address, i + 1) : NULL;
        if (per_rack && i % per_rack == 0)
            entry.rack = tn_arena_printf(loader->arena, "%s%u", rack, i / (unsigned)per_rack + 1);
        add_host(loader, hosts, host, entry);
    }
}

static void read_host_entry(tn_loader *loader, host_list *hosts, const cJSON *json) {
    tn_json_reader *reader = &loader->reader;
    tn_json_check_keys(reader, json,
                       TN_JSON_WORDS("name", "count", "from_layout", "address", "rack",
                                     "hosts_per_rack", "cores", "slots", "core_speed", "memory",
                                     "nic", "disks", "disk_rate", "disk_sharing", "cache",
                                     "price"));
    bool from_layout = tn_json_bool(reader, json, "from_layout", false);
    if (!from_layout)
        tn_json_require(reader, json, TN_JSON_WORDS("name"));
    if (tn_json_get(json, "hosts_per_rack"))
        tn_json_require(reader, json, TN_JSON_WORDS("count"));
    tn_host host = read_hardware(reader, json);
    host.name = tn_json_text(reader, json, "name", "layout");
    host.address = tn_json_text(reader, json, "address", NULL);
    if (!*host.name)
        tn_json_fail_expected(reader, tn_json_get(json, "name"), "a name");
    tn_host_entry entry = {.json = json,
                           .group = host.name,
                           .rack = tn_json_text(reader, json, "rack", NULL),
                           .states_disks = tn_json_get(json, "disks") != NULL};
    if (from_layout)
        add_layout_hosts(loader, hosts, host, entry);
    else if (tn_json_get(json, "count"))
        add_numbered_hosts(loader, hosts, host, entry);
    else
        add_host(loader, hosts, host, entry);
}

static bool mentions_storage(const tn_loader *loader, uint32_t host) {
    const tn_host_entry *entry = &loader->host_entries.items[host];
    return loader->cluster->hosts[host].disks > 0 &&
           (entry->states_disks || tn_json_get(entry->json, "disk_rate"));
}

/* Where some hosts are given disks, the others are meant as compute only. */
static void choose_storage_hosts(tn_loader *loader) {
    tn_cluster *cluster = loader->cluster;
    bool any_mentions = false;
    for (uint32_t i = 0; i < cluster->n_hosts; i++)
        any_mentions |= mentions_storage(loader, i);
    for (uint32_t i = 0; i < cluster->n_hosts; i++)
        cluster->hosts[i].takes_blocks =
            any_mentions ? mentions_storage(loader, i) : cluster->hosts[i].disks > 0;
}

static void read_rack(tn_loader *loader, GHashTable *indexes, const cJSON *json) {
    tn_json_reader *reader = &loader->reader;
    tn_cluster *cluster = loader->cluster;
    tn_json_check_keys(reader, json, TN_JSON_WORDS("uplink"));
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, json->string));
    if (found) {
        double *rate = &cluster->racks[found - 1].uplink_rate;
        *rate = tn_json_quantity(reader, json, "uplink", TN_UNIT_RATE, *rate);
        return;
    }
    tn_suggestion suggestion = {.typed = json->string};
    for (uint32_t i = 0; i < cluster->n_racks; i++)
        tn_suggestion_offer(&suggestion, cluster->racks[i].name);
    tn_json_fail(reader, json, "no host is in this rack; the nearest with hosts is \"%s\"",
                 suggestion.nearest);
}

static void read_racks(tn_loader *loader, const cJSON *json) {
    tn_cluster *cluster = loader->cluster;
    double uplink = tn_json_quantity(&loader->reader, json, "uplink", TN_UNIT_RATE, INFINITY);
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    TN_LIST(tn_rack) racks = {0};
    for (uint32_t i = 0; i < cluster->n_hosts; i++) {
        const char *name = loader->host_entries.items[i].rack;
        name = name ? name : "default";
        if (!g_hash_table_contains(indexes, name)) {
            TN_PUSH(loader->arena, &racks, (tn_rack){name, uplink});
            g_hash_table_insert(indexes, (char *)name, GUINT_TO_POINTER(racks.n));
        }
        cluster->hosts[i].rack = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, name)) - 1;
    }
    cluster->racks = racks.items;
    cluster->n_racks = (uint32_t)racks.n;
    const cJSON *list = tn_json_object(&loader->reader, json, "racks");
    tn_json_check_distinct_keys(&loader->reader, list);
    for (const cJSON *at = list ? list->child : NULL; at && !loader->reader.error; at = at->next)
        read_rack(loader, indexes, at);
}

/* Published figures for S3 differ by a factor of two in rate and five in latency. These span them:
 * a benchmark from EC2, a fitted model, and the cautious end of Amazon's own guidance. */
static tn_object_store read_store(tn_json_reader *reader, const cJSON *json) {
    static const tn_object_store PROFILES[] = {
        {.connection_rate = INFINITY},
        {.first_byte_s = 0.020, .connection_rate = 93e6},
        {.first_byte_s = 0.027, .first_byte_sigma = 0.62, .connection_rate = 50 * 0x1p20},
        {.first_byte_s = 0.100, .connection_rate = 85e6},
    };
    const double max_sigma = 5;
    tn_json_check_keys(
        reader, json,
        TN_JSON_WORDS("profile", "first_byte", "first_byte_sigma", "connection_rate", "rate"));
    tn_object_store store = PROFILES[tn_json_choice(
        reader, json, "profile", TN_JSON_WORDS("ideal", "s3-fast", "s3", "s3-slow"), 0)];
    store.first_byte_s =
        tn_json_quantity(reader, json, "first_byte", TN_UNIT_SECONDS, store.first_byte_s);
    store.first_byte_sigma =
        tn_json_number(reader, json, "first_byte_sigma", 0, max_sigma, store.first_byte_sigma);
    store.connection_rate =
        tn_json_quantity(reader, json, "connection_rate", TN_UNIT_RATE, store.connection_rate);
    store.total_rate = tn_json_quantity(reader, json, "rate", TN_UNIT_RATE, INFINITY);
    return store;
}

/* Adds up the entries before any host is made. */
static void check_size(tn_loader *loader, const cJSON *list) {
    tn_json_reader *reader = &loader->reader;
    int64_t n_hosts = 0, n_disks = 0;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list) {
        int64_t count = tn_json_integer(reader, entry, "count", 0, TN_MAX_HOSTS, 1);
        if (loader->imported && tn_json_bool(reader, entry, "from_layout", false))
            count = (int64_t)loader->imported->hosts.n;
        n_hosts += count;
        n_disks += count * tn_json_integer(reader, entry, "disks", 0, TN_MAX_DISKS, 1);
        if (n_hosts > TN_MAX_HOSTS)
            tn_json_fail(reader, entry, "a cluster may have %d hosts", TN_MAX_HOSTS);
    }
    if (loader->imported && n_disks <= MAX_CLUSTER_DISKS) {
        n_disks = 0;
        for (size_t i = 0; i < loader->imported->hosts.n; i++)
            n_disks += loader->imported->hosts.items[i].disks;
    }
    if (n_disks > MAX_CLUSTER_DISKS)
        tn_json_fail(reader, list, "a cluster may have %d disks", MAX_CLUSTER_DISKS);
}

void tn_loader_read_cluster(tn_loader *loader, const cJSON *json) {
    tn_json_reader *reader = &loader->reader;
    tn_cluster *cluster = loader->cluster;
    tn_json_check_keys(
        reader, json,
        TN_JSON_WORDS("hosts", "racks", "uplink", "link_sharing", "latency", "object_store"));
    tn_json_require(reader, json, TN_JSON_WORDS("hosts"));
    host_list hosts = {0};
    const cJSON *list = tn_json_array(reader, json, "hosts");
    check_size(loader, list);
    for (const cJSON *at = list ? list->child : NULL; at && !reader->error; at = at->next)
        read_host_entry(loader, &hosts, at);
    if (hosts.n == 0)
        tn_json_fail(reader, list, "expected at least one host");
    if (reader->error)
        return;
    cluster->hosts = hosts.items;
    cluster->n_hosts = (uint32_t)hosts.n;
    choose_storage_hosts(loader);
    tn_loader_match_hosts(loader);
    read_racks(loader, json);
    cluster->link_sharing = (tn_link_sharing)tn_json_choice(
        reader, json, "link_sharing", TN_JSON_WORDS("flow", "host-pair"), TN_LINK_PER_FLOW);
    cluster->latency_s = tn_json_quantity(reader, json, "latency", TN_UNIT_SECONDS, 0);
    cluster->store = read_store(reader, tn_json_get(json, "object_store"));
    tn_cluster_complete(loader->arena, cluster);
    if (cluster->n_workers == 0)
        tn_json_fail(reader, list, "no host has slots, so no range could ever run");
}
