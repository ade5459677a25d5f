#include "engine/runtime/local.h"

#include "engine/runtime/driver.h"
#include "engine/runtime/worker.h"

#include <time.h>
#include <unistd.h>

/* Paced threads fall behind once they keep this much of the machine busy. */
static const double CROWDED_FRACTION = 0.7;

/* Each worker is threads of this process, and a shuffle sends from each to each. */
enum { MAX_WORKERS = 2048, MAX_SLOTS = 1 << 22 };

typedef struct {
    tn_transport transport;
    tn_endpoint *driver;
    tn_worker **workers; /* by host */
} local_transport;

static void send_locally(tn_transport *self, tarn_host_id to, const tn_message *message) {
    const local_transport *local = (const local_transport *)self;
    tn_endpoint *endpoint =
        to == TN_DRIVER ? local->driver : tn_worker_endpoint(local->workers[to]);
    endpoint->deliver(endpoint, message);
}

/* NULL if pacing can give all that the job asks for. */
static const char *unpaceable_feature(const tn_job *job) {
    const tn_cluster *cluster = job->cluster;
    if (cluster->link_sharing == TN_LINK_PER_HOST_PAIR)
        return "\"link_sharing\": \"host-pair\"";
    for (uint32_t i = 0; i < cluster->n_workers; i++) {
        if (tn_cluster_worker(cluster, i)->cache.bytes > 0)
            return "a worker's \"cache\"";
        if (tn_cluster_worker(cluster, i)->core_speed > 1)
            return "a \"core_speed\" above 1";
    }
    return NULL;
}

static double process_cpu_s(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void warn_of_crowding(tn_record *record, const tn_cluster *cluster, double cpu_s) {
    double declared = 0, real = g_get_num_processors();
    for (uint32_t i = 0; i < cluster->n_workers; i++)
        declared +=
            tn_cluster_worker(cluster, i)->cores * tn_cluster_worker(cluster, i)->core_speed;
    if (declared > real && cpu_s > CROWDED_FRACTION * real * record->makespan_s)
        TN_PUSH(record->arena, &record->warnings,
                tn_arena_printf(record->arena,
                                "the workers have %g cores' worth of CPU and kept this machine's "
                                "%g busy, so times are too long; lower \"core_speed\"",
                                declared, real));
}

static void complete_record(tn_record *record, const tn_job *job, bool is_paced, double cpu_s) {
    record->backend = tn_backend_name(TN_BACKEND_LOCAL);
    if (!is_paced)
        return;
    record->enforced = TN_ENFORCED_LINKS | TN_ENFORCED_DISKS | TN_ENFORCED_CPU;
    warn_of_crowding(record, job->cluster, cpu_s);
}

static tn_outcome *run_with_workers(tn_driver *driver, local_transport *local,
                                    tn_worker_setup setup, const tn_cluster *cluster,
                                    GError **error) {
    g_autofree tn_worker **workers = local->workers = g_new0(tn_worker *, cluster->n_hosts);
    for (uint32_t i = 0; i < cluster->n_workers; i++) {
        setup.id = cluster->workers[i];
        setup.host = &cluster->hosts[setup.id];
        workers[setup.id] = tn_worker_new(&setup);
    }
    tn_outcome *outcome = tn_driver_run(driver, error);
    for (uint32_t i = 0; i < cluster->n_workers; i++)
        tn_worker_stop(workers[cluster->workers[i]]);
    for (uint32_t i = 0; i < cluster->n_workers; i++)
        tn_worker_join(workers[cluster->workers[i]]);
    for (uint32_t i = 0; i < cluster->n_workers; i++) {
        tn_worker *worker = workers[cluster->workers[i]];
        if (outcome)
            outcome->record->workers.items[i].peak_memory_bytes = tn_worker_peak_bytes(worker);
        tn_worker_free(worker);
    }
    return outcome;
}

static tn_outcome *run(const tn_job *job, const tn_engine_options *options, int scratch_file,
                       GError **error) {
    local_transport local = {.transport.send = send_locally};
    tn_budget budget = {.limit = options->memory_bytes ? options->memory_bytes
                                                       : tn_budget_default_limit()};
    tn_pacing *pacing = options->is_paced ? tn_pacing_new(job->cluster, job->seed) : NULL;
    tn_driver *driver =
        tn_driver_new(&(tn_driver_setup){job, options, &local.transport, &budget, pacing}, error);
    tn_outcome *outcome = NULL;
    if (driver) {
        local.driver = tn_driver_endpoint(driver);
        tn_worker_setup setup = {.transport = &local.transport,
                                 .budget = &budget,
                                 .pacing = pacing,
                                 .scratch_file = scratch_file};
        outcome = run_with_workers(driver, &local, setup, job->cluster, error);
        tn_driver_free(driver);
    }
    tn_pacing_free(pacing);
    return outcome;
}

static bool check_size(const tn_cluster *cluster, GError **error) {
    uint64_t n_slots = 0;
    for (uint32_t i = 0; i < cluster->n_workers; i++)
        n_slots += tn_cluster_worker(cluster, i)->slots;
    return (cluster->n_workers <= MAX_WORKERS && n_slots <= MAX_SLOTS) ||
           tn_fail(error, TN_ERROR_UNSUPPORTED,
                   "the local backend's limit is %d workers and %d slots, found %u and %lu; "
                   "explain or simulate it",
                   MAX_WORKERS, MAX_SLOTS, cluster->n_workers, n_slots);
}

tn_outcome *tn_local_run(const tn_job *job, const tn_engine_options *options, GError **error) {
    if (!check_size(job->cluster, error))
        return NULL;
    const char *feature = options->is_paced ? unpaceable_feature(job) : NULL;
    if (feature)
        return tn_fail_null(error, TN_ERROR_UNSUPPORTED,
                            "the local backend cannot measure %s; simulate it, or use \"netns\"",
                            feature);
    int scratch_file = -1;
    if (tn_job_count_sql(job) < job->queries.n && (scratch_file = tn_scratch_file_open(error)) < 0)
        return NULL;
    double cpu_before = process_cpu_s();
    tn_outcome *outcome = run(job, options, scratch_file, error);
    if (scratch_file >= 0)
        close(scratch_file);
    if (outcome)
        complete_record(outcome->record, job, options->is_paced, process_cpu_s() - cpu_before);
    return outcome;
}
