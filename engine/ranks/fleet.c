#include "engine/ranks/fleet.h"

#include "engine/ranks/fidelity.h"
#include "engine/ranks/launcher.h"
#include "engine/ranks/listener.h"
#include "engine/ranks/stream.h"
#include "engine/runtime/driver.h"

struct tn_fleet {
    tn_transport transport;
    tn_fleet_setup setup;
    tn_arena *arena;
    tn_ranks ranks;
    tn_listener *listener;
    uint32_t run;
};

/* A write that fails needs no answer here: the listener finds the cause. */
static void send_to(const tn_fleet *fleet, tarn_host_id host, tn_letter letter) {
    letter.envelope.from = TN_DRIVER;
    letter.envelope.to = host;
    letter.envelope.run = fleet->run;
    tn_letter_write(fleet->ranks.socket, &letter);
}

static void send_message(tn_transport *self, tarn_host_id to, const tn_message *message) {
    send_to((const tn_fleet *)self, to,
            (tn_letter){{TN_LETTER_MESSAGE, .message = message->header}, message->body});
}

static bool connect_ranks(tn_fleet *fleet, GError **error) {
    const tn_fleet_setup *setup = &fleet->setup;
    tn_site site = tn_site_of(fleet->arena, setup->cluster, setup->rules);
    site.backend = setup->backend;
    site.hostfile = setup->hostfile;
    if (!tn_fidelity_check_setup(setup, error) ||
        !tn_ranks_start(&fleet->ranks, fleet->arena, site, error))
        return false;
    fleet->listener = tn_listener_new(fleet->ranks.socket, setup->cluster);
    uint32_t n_ranks;
    return tn_listener_count_ranks(fleet->listener, &n_ranks, error) &&
           (n_ranks >= site.n_hosts ||
            tn_fail(error, TN_ERROR_INPUT, "expected a rank for each of %u hosts, found %u ranks",
                    site.n_hosts, n_ranks));
}

tn_fleet *tn_fleet_start(const tn_fleet_setup *setup, GError **error) {
    g_autoptr(tn_fleet) fleet = g_new(tn_fleet, 1);
    *fleet = (tn_fleet){.transport = {send_message},
                        .setup = *setup,
                        .arena = tn_arena_new(),
                        .ranks = {.socket = -1, .keeper_socket = -1},
                        .run = g_random_int()}; /* unlike those of earlier fleets on these ranks */
    if (connect_ranks(fleet, error))
        return g_steal_pointer(&fleet);
    g_prefix_error(error, "backend \"%s\" cannot start: ", tn_backend_name(setup->backend));
    return NULL;
}

void tn_fleet_free(tn_fleet *fleet) {
    if (!fleet)
        return;
    g_clear_pointer(&fleet->listener, tn_listener_free);
    tn_ranks_stop(&fleet->ranks);
    tn_arena_free(fleet->arena);
    g_free(fleet);
}

static bool begin_run(tn_fleet *fleet, const tn_cluster *cluster, size_t memory_bytes,
                      tn_endpoint *driver, GError **error) {
    tn_listener_follow(fleet->listener, ++fleet->run, driver);
    for (tarn_host_id id = 0; id < cluster->n_hosts; id++) {
        tn_host_order order = {cluster->hosts[id], memory_bytes, fleet->ranks.launch.enforced};
        order.host.name = order.host.address = NULL;
        g_auto(tn_letter) letter = tn_letter_with_text(
            (tn_envelope){TN_LETTER_BEGIN, .begin = order}, cluster->hosts[id].name);
        send_to(fleet, id, letter);
    }
    return tn_listener_await_hosts(fleet->listener, error);
}

static bool end_run(tn_fleet *fleet, GError **error) {
    tn_listener_follow(fleet->listener, fleet->run, NULL);
    for (tarn_host_id id = 0; id < fleet->setup.cluster->n_hosts; id++)
        send_to(fleet, id, (tn_letter){.envelope.kind = TN_LETTER_END});
    return tn_listener_await_hosts(fleet->listener, error);
}

static bool complete_record(const tn_fleet *fleet, tn_record *record, double idle_s,
                            GError **error) {
    const tn_cluster *cluster = fleet->setup.cluster;
    g_autofree tn_host_report *reports = g_new0(tn_host_report, cluster->n_hosts);
    for (tarn_host_id id = 0; id < cluster->n_hosts; id++)
        reports[id] = tn_listener_report(fleet->listener, id);
    for (uint32_t i = 0; i < cluster->n_workers; i++)
        record->workers.items[i].peak_memory_bytes = reports[cluster->workers[i]].peak_memory_bytes;
    record->backend = tn_backend_name(fleet->setup.backend);
    record->enforced = fleet->ranks.launch.enforced;
    if (fleet->ranks.launch.warning)
        TN_PUSH(record->arena, &record->warnings,
                tn_arena_strdup(record->arena, fleet->ranks.launch.warning));
    return fleet->setup.backend != TN_BACKEND_NETNS ||
           tn_fidelity_review(record, cluster, reports, idle_s, error);
}

/* Hosts that share a machine share its memory. */
static size_t memory_for_each(const tn_fleet *fleet, const tn_engine_options *options) {
    bool is_one_machine = fleet->ranks.keeper && !fleet->setup.hostfile;
    size_t total = options->memory_bytes;
    if (total == 0 && is_one_machine)
        total = tn_budget_default_limit();
    return total == 0 ? 0 : MAX(1, total / fleet->setup.cluster->n_workers);
}

tn_outcome *tn_fleet_run(const tn_job *job, const tn_engine_options *options, GError **error) {
    tn_fleet *fleet = options->fleet;
    g_assert(job->cluster->n_hosts == fleet->setup.cluster->n_hosts);
    tn_budget budget = {.limit = tn_budget_default_limit()};
    if (!tn_fidelity_check_job(job, fleet->setup.backend, error))
        return NULL;
    tn_driver *driver =
        tn_driver_new(&(tn_driver_setup){job, options, &fleet->transport, &budget, NULL}, error);
    if (!driver)
        return NULL;
    g_autoptr(tn_outcome) outcome = NULL;
    double idle_before_s = tn_machine_idle_s();
    if (begin_run(fleet, job->cluster, memory_for_each(fleet, options), tn_driver_endpoint(driver),
                  error))
        outcome = tn_driver_run(driver, error);
    bool has_ended = end_run(fleet, outcome ? error : NULL);
    tn_driver_free(driver);
    return outcome && has_ended &&
                   complete_record(fleet, outcome->record, tn_machine_idle_s() - idle_before_s,
                                   error)
               ? g_steal_pointer(&outcome)
               : NULL;
}
