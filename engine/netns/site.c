#include "engine/netns/site.h"

#include <math.h>

static void set_speeds(tn_site_host *built, const tn_host *host, const tn_fault *speeds) {
    if (speeds->disk == TN_NO_INDEX) {
        built->core_speed = host->core_speed * speeds->cpu_speed;
        built->nic_rate = host->nic_rate * speeds->nic_speed;
    }
    for (uint32_t disk = 0; disk < host->disks; disk++) {
        if (speeds->disk == TN_NO_INDEX || speeds->disk == disk)
            built->disk_rates[disk] = host->disk_rate * speeds->disk_speed;
    }
}

static tn_site_host host_of(tn_arena *arena, const tn_host *host) {
    tn_site_host built = {.rack = host->rack,
                          .n_threads = host->slots ? host->slots + host->cores : 0,
                          .cores = host->cores,
                          .n_disks = host->disks + 1,
                          .disk_rates = TN_NEW_ARRAY(arena, double, host->disks + 1)};
    built.disk_rates[host->disks] = host->cache.bytes ? host->cache.rate : INFINITY;
    set_speeds(&built, host,
               &(tn_fault){.disk = TN_NO_INDEX, .cpu_speed = 1, .disk_speed = 1, .nic_speed = 1});
    return built;
}

tn_site tn_site_of(tn_arena *arena, const tn_cluster *cluster, const tn_run_rules *rules) {
    tn_site site = {.n_hosts = cluster->n_hosts,
                    .n_racks = cluster->n_racks,
                    .hosts = TN_NEW_ARRAY(arena, tn_site_host, cluster->n_hosts),
                    .uplink_rates = TN_NEW_ARRAY(arena, double, cluster->n_racks)};
    for (uint32_t i = 0; i < cluster->n_hosts; i++)
        site.hosts[i] = host_of(arena, &cluster->hosts[i]);
    for (uint32_t i = 0; i < cluster->n_racks; i++)
        site.uplink_rates[i] = cluster->racks[i].uplink_rate;
    for (size_t i = 0; i < rules->faults.n; i++) {
        const tn_fault *fault = &rules->faults.items[i];
        if (fault->kind == TN_FAULT_SLOW && fault->at_s == 0)
            set_speeds(&site.hosts[fault->host], &cluster->hosts[fault->host], fault);
    }
    return site;
}

static void wire_rates(tn_wire *wire, double **rates, uint32_t *n) {
    *n = (uint32_t)tn_wire_length(wire, *n);
    if (!wire->out)
        *rates = TN_NEW_ARRAY(wire->arena, double, *n);
    tn_wire_bytes(wire, *rates, *n * sizeof(double));
}

void tn_wire_site(tn_wire *wire, tn_site *site) {
    TN_WIRE_BELOW(wire, site->backend, TN_BACKEND_MPI + 1);
    tn_wire_text(wire, &site->hostfile);
    wire_rates(wire, &site->uplink_rates, &site->n_racks);
    site->n_hosts = (uint32_t)tn_wire_length(wire, site->n_hosts);
    if (!wire->out)
        site->hosts = TN_NEW_ARRAY(wire->arena, tn_site_host, site->n_hosts);
    for (tn_site_host *host = site->hosts; host < site->hosts + site->n_hosts; host++) {
        tn_wire_bytes(wire, host, offsetof(tn_site_host, n_disks));
        tn_wire_require(wire, host->rack < site->n_racks);
        wire_rates(wire, &host->disk_rates, &host->n_disks);
    }
}

void tn_wire_launch(tn_wire *wire, tn_launch *launch) {
    tn_wire_text(wire, &launch->socket);
    tn_wire_require(wire, launch->socket);
    TN_WIRE(wire, launch->enforced);
    tn_wire_text(wire, &launch->warning);
}
