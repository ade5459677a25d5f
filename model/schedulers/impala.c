/* model/schedulers/impala.c: Impala's rule. Local ranges go to their least loaded replica, with no
 * cap; the rest to the least loaded of a few hashed hosts.
 * Source: be/src/scheduling/scheduler.cc and executor-group.cc, commit b2159527. */
#include "base/random.h"
#include "model/schedulers/builtin.h"
#include "model/schedulers/parts/ranges.h"
#include "model/schedulers/parts/ring.h"
#include "model/schedulers/parts/tally.h"

enum { REPLICA_PREFERENCE, RANDOM_REPLICA, CANDIDATES, POINTS };
enum { PREFER_LOCAL, PREFER_NOTHING };
enum { MAX_DRAWS_PER_CANDIDATE = 8 };

static const tarn_parameter parameters[] = {
    [REPLICA_PREFERENCE] = {"replica_preference", TARN_PARAMETER_CHOICE, "local",
                            .help = "With remote, every range is placed as if it had no replica",
                            .choices = (const char *const[]){"local", "remote", NULL}},
    [RANDOM_REPLICA] = {"random_replica", TARN_PARAMETER_FLAG, "false",
                        .help = "Break local ties by a random rank, not by replica order"},
    [CANDIDATES] = {"candidates", TARN_PARAMETER_INTEGER, "3",
                    .help = "Hashed hosts for a remote range; 0 for any host",
                    .max = TN_MAX_CANDIDATES},
    [POINTS] = {"points", TARN_PARAMETER_INTEGER, "25", .help = "Ring points for each host",
                .min = 1, .max = TN_MAX_RING_POINTS},
    {0},
};

/* `ranks` is NULL if ties go to the first replica. */
static tarn_host_id local_worker(const tarn_context *context, const tarn_scan *scan,
                                 const tarn_range *range, const uint64_t *loads,
                                 const uint32_t *ranks) {
    tarn_host_id best = TARN_NO_HOST;
    for (uint16_t i = 0; i < range->n_replicas; i++) {
        tarn_host_id host = range->replicas[i].host;
        if (!tn_replica_has_worker(context, scan, &range->replicas[i]))
            continue;
        if (best == TARN_NO_HOST || loads[host] < loads[best] ||
            (ranks && loads[host] == loads[best] && ranks[host] < ranks[best]))
            best = host;
    }
    return best;
}

/* The range seeds a generator, whose outputs are looked up on the ring. */
static tarn_host_id hashed_worker(tarn_context *context, const tarn_scan *scan,
                                  const tarn_range *range, const tn_tally *tally) {
    uint32_t n_wanted = MIN((uint32_t)context->arguments[CANDIDATES].integer, tally->workers.n);
    tn_random random = {(uint64_t)tn_ring_hash(range->path, range->offset)};
    tarn_host_id found[TN_MAX_CANDIDATES], best = TARN_NO_HOST;
    uint32_t n_found = 0;
    for (uint32_t draw = 0; draw < n_wanted * MAX_DRAWS_PER_CANDIDATE && n_found < n_wanted;
         draw++) {
        tn_ring_owners(context->state, context, scan->query, (int64_t)tn_random_bits(&random),
                       &found[n_found], 1);
        tarn_host_id host = found[n_found];
        uint32_t earlier = 0;
        while (found[earlier] != host)
            earlier++;
        n_found += earlier == n_found;
        if (best == TARN_NO_HOST || tally->loads[host] < tally->loads[best])
            best = host;
    }
    return best;
}

static void on_ranges(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    const tarn_argument *arguments = context->arguments;
    g_auto(tn_tally) tally = tn_tally_start(context, scan);
    g_autofree tarn_host_id *ranked =
        g_memdup2(tally.workers.ids, tally.workers.n * sizeof(tarn_host_id));
    g_autofree uint32_t *ranks = g_new0(uint32_t, context->cluster->n_hosts);
    for (uint32_t i = 0; i < tally.workers.n; i++)
        ranks[tn_draw_into(context, ranked, i, tally.workers.n)] = i;
    tally.workers.ids = ranked;

    for (size_t i = 0; i < n && arguments[REPLICA_PREFERENCE].integer == PREFER_LOCAL; i++) {
        const tarn_range *range = tn_scan_range(scan, ids[i]);
        tarn_host_id worker = local_worker(context, scan, range, tally.loads,
                                           arguments[RANDOM_REPLICA].flag ? ranks : NULL);
        if (worker == TARN_NO_HOST)
            continue;
        tally.loads[worker] += range->bytes;
        context->assign(context, ids[i], worker);
    }
    for (size_t i = 0; i < n; i++) {
        if (!tn_range_is_waiting(context, ids[i]))
            continue;
        const tarn_range *range = tn_scan_range(scan, ids[i]);
        tarn_host_id worker = arguments[CANDIDATES].integer > 0
                                  ? hashed_worker(context, scan, range, &tally)
                                  : tn_tally_lightest(&tally, NULL);
        tally.loads[worker] += range->bytes;
        context->assign(context, ids[i], worker);
    }
}

static void on_start(tarn_context *context) {
    context->state =
        tn_ring_new(context, (uint32_t)context->arguments[POINTS].integer, TN_RING_PORT);
}

static void on_stop(tarn_context *context) {
    tn_ring_free(context->state);
}

const tarn_scheduler tn_scheduler_impala = {
    .abi_version = TARN_SCHEDULER_ABI,
    .name = "impala",
    .summary = "Impala: the least loaded replica, or the least loaded of three hashed hosts",
    .parameters = parameters,
    .on_start = on_start,
    .on_stop = on_stop,
    .on_ranges = on_ranges,
};
