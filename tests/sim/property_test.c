/* Random worlds under every scheduler. Oracle: what must hold of any run. */
#include "tests/support/scenarios.h"

#include <math.h>

enum { N_WORLDS = 40 };
static const double ROUNDING = 1 + 1e-9;

static unsigned between(tn_random *random, unsigned low, unsigned high) {
    return low + (unsigned)tn_random_below(random, high - low + 1);
}

static const char *one_of(tn_random *random, const char *const *choices) {
    return choices[tn_random_below(random, g_strv_length((char **)choices))];
}

static void append_hosts(GString *out, tn_random *random, char name) {
    bool only_stores = name != 'a' && between(random, 0, 2) == 0;
    g_string_append_printf(
        out,
        "{'name': '%c', 'count': %u, 'rack': 'r%u', 'slots': %u, 'cores': %u, "
        "'core_speed': %u, 'disks': 2, 'disk_rate': %u, %s %s 'nic': %u}",
        name, between(random, 2, 3), between(random, 1, 2), only_stores ? 0 : between(random, 1, 4),
        between(random, 1, 3), between(random, 1, 2), between(random, 1, 4) * 500,
        one_of(random, TN_JSON_WORDS("", "'disk_sharing': 'fair',")),
        one_of(random, TN_JSON_WORDS("", "", "'cache': {'size': 9000, 'rate': 1e4},")),
        between(random, 1, 4) * 500);
}

/* With three replicas and a1 never lost, every query can still finish. */
static const char *const FAULTS[] = {
    "",
    "{'at': 0, 'event': 'slow', 'host': 'a1', 'speed': 0.2}",
    "{'at': 1.3, 'event': 'fail', 'host': 'a2'}",
    "{'at': 0.7, 'event': 'fail', 'host': 'a2'}, {'at': 3, 'event': 'return', 'host': 'a2'}",
    "{'at': 0.9, 'event': 'fail', 'disk': 'b1:0'}",
    "{'at': 2, 'event': 'slow', 'host': 'b', 'speed': 0.5}",
    "{'at': 2, 'event': 'join', 'host': 'a2'}",
    NULL,
};
static const char *const LAYOUTS[] = {
    "'placement': 'hdfs'",
    "'placement': 'random', 'split_size': 400",
    "'placement': 'hdfs', 'writer': 'a1'",
    "'placement': 'erasure', 'data_pieces': 2, 'parity_pieces': 2",
    "'placement': 'object-store'",
    NULL,
};
static const char *const RULES[] = {
    "",
    "'decision_time': 0.01,",
    "'arrivals': {'process': 'poisson', 'rate': 0.5, 'count': 5, 'zipf': 1},",
    "'arrivals': {'process': 'closed', 'clients': 2, 'count': 4}, 'concurrency': 1,",
    NULL,
};

static const tn_scenario *random_world(uint64_t seed) {
    tn_random random = tn_random_stream(seed, "world");
    g_autoptr(GString) out = g_string_new("{'cluster': {'hosts': [");
    for (const char *name = "abc"; *name; name++) {
        append_hosts(out, &random, *name);
        g_string_append(out, name[1] ? ", " : "], ");
    }
    g_string_append(out, one_of(&random, TN_JSON_WORDS("", "'latency': 0.02,")));
    g_string_append(out, one_of(&random, TN_JSON_WORDS("", "'link_sharing': 'host-pair',")));
    g_string_append(out, "'uplink': 1500, 'object_store': {'first_byte': 0.1, 'rate': 4000}}, ");
    g_string_append_printf(out, "'layout': {'block_size': 1000, %s}, ", one_of(&random, LAYOUTS));
    g_string_append_printf(out, "'faults': [%s], ", one_of(&random, FAULTS));
    g_string_append(out, one_of(&random, RULES));
    return tn_test_scenario(
        "%s 'workload': [{'scan': {'blocks': %u, 'cpu_rate': 2000}, 'repeat': 2},"
        " {'scan': {'files': 8, 'path': '/t', 'file_size_sigma': 1,"
        "           'cpu_rate': 900, 'shuffle_bytes': 500}}]}",
        out->str, between(&random, 1, 30));
}

static void check_each_range_once(const tn_job *job, const tn_record *record, const char *run) {
    uint64_t n_ranges = 0, bytes = 0;
    for (size_t i = 0; i < job->queries.n; i++) {
        const tn_query_record *query = &record->queries.items[i];
        cr_assert_eq(query->status, TN_STATUS_OK, "%s: %s", run, query->reason);
        n_ranges += job->queries.items[i].scans[0].n_ranges;
    }
    cr_assert_eq(record->ranges.n, n_ranges);
    for (size_t i = 0; i < record->ranges.n; i++) {
        const tn_range_record *range = &record->ranges.items[i];
        const tn_query_record *query = &record->queries.items[range->query];
        if (range->worker == TN_NO_INDEX || range->start_s < query->arrival_s ||
            range->end_s > (query->arrival_s + query->latency_s) * ROUNDING)
            cr_assert_fail("%s: range %zu did not run within its query", run, i);
        bytes += range->bytes;
    }
    for (size_t i = 0; i < record->workers.n; i++) {
        n_ranges -= record->workers.items[i].ranges;
        bytes -= record->workers.items[i].bytes;
    }
    cr_assert(n_ranges == 0 && bytes == 0, "%s: a range was counted twice or not at all", run);
}

static void check_capacities(const tn_job *job, const tn_record *record, const char *run) {
    g_autofree uint32_t *lanes = tn_record_lanes(record);
    for (size_t i = 0; i < record->ranges.n; i++) {
        if (lanes[i] >= tn_cluster_worker(job->cluster, record->ranges.items[i].worker)->slots)
            cr_assert_fail("%s: range %zu had no slot", run, i);
    }
    for (size_t i = 0; i < record->resources.n; i++) {
        const tn_resource_record *resource = &record->resources.items[i];
        if (resource->utilization > ROUNDING)
            cr_assert_fail("%s: %s did more than it can", run, resource->name);
    }
}

static char *printed(const tn_record *record) {
    g_autoptr(cJSON) json = tn_record_to_json(record, true);
    return tn_json_print(json);
}

Test(sim_properties, hold_for_every_scheduler, .timeout = TN_TEST_HUNG_S) {
    const char *const *schedulers = tn_test_schedulers();
    for (uint64_t seed = 1; seed <= N_WORLDS; seed++) {
        const tn_scenario *scenario = random_world(seed);
        const tn_job *job = tn_test_job(scenario, seed);
        for (size_t i = 0; schedulers[i]; i++) {
            const char *name = schedulers[i];
            g_autofree char *run = g_strdup_printf("%s in world %u", name, (unsigned)seed);
            const tn_record *record = tn_test_simulate_job(job, name, NULL);
            check_each_range_once(job, record, run);
            check_capacities(job, record, run);
            cr_assert(record->lower_bound_s > 0 && record->lower_bound_s <= record->makespan_s,
                      "%s: bound %g, makespan %g", run, record->lower_bound_s, record->makespan_s);
            if ((seed + i) % 8 != 0)
                continue;
            g_autofree char *first = printed(record);
            g_autofree char *again =
                printed(tn_test_simulate_job(tn_test_job(scenario, seed), name, NULL));
            cr_assert(strcmp(first, again) == 0, "%s does not repeat", run);
        }
    }
}
