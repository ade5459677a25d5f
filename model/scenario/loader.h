/* model/scenario/loader.h: what the files that read a scenario's sections share. Texts are
 * borrowed from scenario->json. Each function does nothing harmful after a fault. */
#pragma once
#include "model/scenario/scenario.h"

/* What a host's entry said, where that differs from what tn_host keeps. */
typedef struct {
    const cJSON *json;
    const char *group; /* the entry's name, before any number was added */
    const char *rack;  /* NULL if left out */
    bool states_disks;
} tn_host_entry;

typedef struct {
    tn_json_reader reader;
    tn_scenario *scenario;
    tn_arena *arena;
    tn_cluster *cluster;
    tn_layout_fetcher *fetch_layout; /* may be NULL */
    tn_layout *imported;
    TN_LIST(tn_host_entry) host_entries; /* by host */
    GHashTable *hosts;                   /* name to index plus one */
} tn_loader;

/* The path in object[key], resolved against the scenario's folder; NULL if there is none. */
const char *tn_loader_path(tn_loader *loader, const cJSON *object, const char *key);
/* Fails with the nearest name of a host. */
void tn_loader_fail_host(tn_loader *loader, const cJSON *at, const char *name);
/* Reads HOST:DISK or HOST, and checks that the host has that disk. */
tarn_replica tn_loader_replica(tn_loader *loader, const cJSON *json);
tn_file_sizes tn_loader_file_sizes(tn_loader *loader, const cJSON *object, uint64_t fallback_bytes);

/* In the order that they must be called. */
void tn_loader_import_layout(tn_loader *loader, const cJSON *json);
void tn_loader_read_cluster(tn_loader *loader, const cJSON *json);
void tn_loader_read_layout(tn_loader *loader, const cJSON *json);
void tn_loader_read_workload(tn_loader *loader, const cJSON *list);
void tn_loader_read_rules(tn_loader *loader, const cJSON *root);
void tn_loader_read_faults(tn_loader *loader, const cJSON *list);

/* For tn_loader_read_cluster: gives hosts the racks and disks that they left to the imported
 * layout, and makes its replicas index the cluster's hosts. */
void tn_loader_match_hosts(tn_loader *loader);

bool tn_trace_read(tn_arena *arena, const char *path, tn_workload *workload, GError **error);
