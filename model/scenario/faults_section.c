/* Reads "faults". An entry that names a rack or a group of hosts makes a fault for each host. */
#include "model/scenario/loader.h"

enum { MAX_FAULTS = 10 * 1000 * 1000 };
static const double MIN_SPEED = 1e-6, MAX_SPEED = 1;

typedef TN_LIST(tarn_host_id) host_ids;

typedef struct {
    tn_fault fault;
    host_ids hosts;
} fault_entry;

typedef struct {
    tn_loader *loader;
    tn_arena *scratch;
    GHashTable *groups, *racks; /* by name, to host_ids */
} fault_reader;

static void add_member(fault_reader *in, GHashTable *sets, const char *name, tarn_host_id host) {
    host_ids *members = g_hash_table_lookup(sets, name);
    if (!members)
        g_hash_table_insert(sets, (char *)name, members = TN_NEW(in->scratch, host_ids));
    TN_PUSH(in->scratch, members, host);
}

static void index_hosts(fault_reader *in) {
    const tn_cluster *cluster = in->loader->cluster;
    for (tarn_host_id host = 0; host < cluster->n_hosts; host++) {
        add_member(in, in->groups, in->loader->host_entries.items[host].group, host);
        add_member(in, in->racks, cluster->racks[cluster->hosts[host].rack].name, host);
    }
}

/* A name may also be that of an entry with a count, and then means all its hosts. */
static void read_host(fault_reader *in, const cJSON *json, fault_entry *entry) {
    const char *name = tn_json_text(&in->loader->reader, json, NULL, "");
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(in->loader->hosts, name));
    const host_ids *group = g_hash_table_lookup(in->groups, name);
    if (found)
        TN_PUSH(in->scratch, &entry->hosts, found - 1);
    else if (group)
        entry->hosts = *group;
    else
        tn_loader_fail_host(in->loader, json, name);
}

static void read_rack(fault_reader *in, const cJSON *json, fault_entry *entry) {
    tn_json_reader *reader = &in->loader->reader;
    const host_ids *rack = g_hash_table_lookup(in->racks, tn_json_text(reader, json, NULL, ""));
    if (rack)
        entry->hosts = *rack;
    else
        tn_json_fail_expected(reader, json, "a rack that has hosts");
}

static void read_disk(fault_reader *in, const cJSON *json, fault_entry *entry) {
    tn_json_reader *reader = &in->loader->reader;
    tarn_replica disk = tn_loader_replica(in->loader, json);
    if (disk.disk == TARN_UNKNOWN_DISK)
        tn_json_fail_expected(reader, json, "HOST:DISK");
    if (entry->fault.kind == TN_FAULT_JOIN)
        tn_json_fail(reader, json, "a disk cannot join; let it fail at 0 and return");
    entry->fault.disk = disk.disk;
    TN_PUSH(in->scratch, &entry->hosts, disk.host);
}

static void read_speeds(tn_json_reader *reader, const cJSON *json, tn_fault *fault) {
    double all = tn_json_number(reader, json, "speed", MIN_SPEED, MAX_SPEED, 1);
    fault->cpu_speed = tn_json_number(reader, json, "cpu_speed", MIN_SPEED, MAX_SPEED, all);
    fault->disk_speed = tn_json_number(reader, json, "disk_speed", MIN_SPEED, MAX_SPEED, all);
    fault->nic_speed = tn_json_number(reader, json, "nic_speed", MIN_SPEED, MAX_SPEED, all);
    bool has_speed = tn_json_get(json, "speed") || tn_json_get(json, "cpu_speed") ||
                     tn_json_get(json, "disk_speed") || tn_json_get(json, "nic_speed");
    if (has_speed != (fault->kind == TN_FAULT_SLOW))
        tn_json_fail(reader, json, "the event \"slow\" takes a speed, and no other does");
}

static fault_entry read_entry(fault_reader *in, const cJSON *json) {
    tn_json_reader *reader = &in->loader->reader;
    tn_json_check_keys(reader, json,
                       TN_JSON_WORDS("at", "event", "host", "disk", "rack", "speed", "cpu_speed",
                                     "disk_speed", "nic_speed"));
    tn_json_require(reader, json, TN_JSON_WORDS("event"));
    fault_entry entry = {.fault.disk = TN_NO_INDEX};
    entry.fault.at_s = tn_json_quantity(reader, json, "at", TN_UNIT_SECONDS, 0);
    entry.fault.kind = (tn_fault_kind)tn_json_choice(
        reader, json, "event", TN_JSON_WORDS("fail", "return", "join", "slow"), 0);
    read_speeds(reader, json, &entry.fault);
    const cJSON *host = tn_json_get(json, "host"), *disk = tn_json_get(json, "disk");
    const cJSON *rack = tn_json_get(json, "rack");
    if ((host != NULL) + (disk != NULL) + (rack != NULL) != 1)
        tn_json_fail(reader, json, "expected exactly one of \"host\", \"disk\" and \"rack\"");
    else if (host)
        read_host(in, host, &entry);
    else if (disk)
        read_disk(in, disk, &entry);
    else
        read_rack(in, rack, &entry);
    return entry;
}

static void add_faults(tn_loader *loader, const fault_entry *entry) {
    tn_fault fault = entry->fault;
    for (size_t i = 0; i < entry->hosts.n; i++) {
        fault.host = entry->hosts.items[i];
        TN_PUSH(loader->arena, &loader->scenario->rules.faults, fault);
        if (fault.kind == TN_FAULT_JOIN) {
            loader->cluster->hosts[fault.host].starts_down = true;
            loader->cluster->hosts[fault.host].takes_blocks = false;
        }
    }
}

static gint compare_times(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused) {
    const fault_entry *left = a, *right = b;
    return (left->fault.at_s > right->fault.at_s) - (left->fault.at_s < right->fault.at_s);
}

void tn_loader_read_faults(tn_loader *loader, const cJSON *list) {
    tn_json_reader *reader = &loader->reader;
    if (!list)
        return;
    g_autoptr(tn_arena) scratch = tn_arena_new();
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) racks = g_hash_table_new(g_str_hash, g_str_equal);
    fault_reader in = {loader, scratch, groups, racks};
    index_hosts(&in);
    TN_LIST(fault_entry) entries = {0};
    size_t n_faults = 0;
    for (const cJSON *at = list->child; at && !reader->error; at = at->next) {
        TN_PUSH(scratch, &entries, read_entry(&in, at));
        n_faults += entries.items[entries.n - 1].hosts.n;
        if (n_faults > MAX_FAULTS)
            tn_json_fail(reader, at, "a scenario may have %d faults", MAX_FAULTS);
    }
    /* GLib's sort is stable, so faults of one instant keep their order. */
    g_qsort_with_data(entries.items, (gint)entries.n, sizeof(fault_entry), compare_times, NULL);
    for (size_t i = 0; i < entries.n && !reader->error; i++)
        add_faults(loader, &entries.items[i]);
    uint32_t writer = loader->scenario->layout.rule.writer;
    if (writer != TN_NO_INDEX && !loader->cluster->hosts[writer].takes_blocks)
        tn_json_fail(reader, list, "the layout's writer cannot be a host that joins later");
}
