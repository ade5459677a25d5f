/* Oracle: docs/scenarios.md. */
#include "tests/support/scenarios.h"

#include <math.h>

#define HOST "'cluster': {'hosts': [{'name': 'a'}]}"
#define WORK "'workload': [{'scan': {'blocks': 1}}]"
#define WITH_HOST(keys) "{'cluster': {'hosts': [{'name': 'a', " keys "}]}, " WORK "}"
#define WITH_KEYS(keys) "{" HOST ", " WORK ", " keys "}"
#define WITH_SCAN(keys) "{" HOST ", 'workload': [{'scan': {" keys "}}]}"

Test(scenario, reads_hosts_racks_and_names) {
    const tn_scenario *scenario = tn_test_scenario(
        "\xEF\xBB\xBF{'version': 1,\r\n 'cluster': {'hosts': ["
        " {'name': 'dn', 'count': 6, 'rack': 'r1', 'cores': 4, 'nic': '200 Mbit/s', 'disks': 2,"
        "  'disk_rate': '50 MB/s', 'address': '10.0.0.'},"
        " {'name': 'x', 'rack': 'r2', 'slots': 0, 'disks': 1}, {'name': 'be', 'slots': 3}],"
        " 'racks': {'r1': {'uplink': '400 Mbit/s'}}}, 'lake': 'retail',"
        " 'layout': {'placement': 'hdfs', 'block_size': '1 MiB', 'replication': 3},"
        " 'workload': [{'sql': 'seed.sql'}], 'schedulers': ['count-balance', 'delay:wait=100ms'],"
        " 'estimators': ['starrocks', 'true'], 'backend': 'local', 'seeds': 5}");
    const tn_cluster *cluster = scenario->cluster;
    cr_assert_eq(cluster->n_hosts, 8);
    cr_assert_eq(cluster->n_workers, 7);
    cr_assert_str_eq(cluster->hosts[5].name, "dn6");
    cr_assert_str_eq(cluster->hosts[5].address, "10.0.0.6");
    cr_assert_eq(cluster->hosts[5].slots, 4);
    cr_assert_eq(cluster->hosts[7].cores, 3);
    cr_assert(cluster->hosts[6].takes_blocks && !cluster->hosts[7].takes_blocks);
    cr_assert_eq(cluster->racks[0].uplink_rate, 50e6);
    cr_assert(isinf(cluster->racks[1].uplink_rate));
    cr_assert_str_eq(scenario->lake, tn_test_path("retail"));
    cr_assert_str_eq(scenario->workload.items[0].path, tn_test_path("seed.sql"));
    cr_assert_str_eq(scenario->schedulers.items[1], "delay:wait=100ms");
    cr_assert(scenario->names_backend && scenario->seeds.n == 5 && scenario->seeds.items[4] == 5);
}

Test(scenario, a_replica_splits_at_its_last_colon) {
    const tn_scenario *scenario = tn_test_scenario(
        "{'cluster': {'hosts': [{'name': 'h:9866', 'disks': 2}]}, 'workload': "
        "[{'scan': {'ranges': [{'bytes': 1, 'replicas': ['h:9866:1', 'h:9866']}]}}]}");
    const tarn_range *range = scenario->workload.items[0].ranges.items;
    cr_assert_str_eq(range->path, "/scan/0");
    cr_assert_eq(range->replicas[0].disk, 1);
    cr_assert_eq(range->replicas[1].disk, TARN_UNKNOWN_DISK);
}

static const char *const REFUSED[][2] = {
    {"[]", "s.json: expected an object, found an empty list"},
    {"{" HOST "}", "the key \"workload\" is missing"},
    {WITH_KEYS("'version': 2, 'novel': 1"), "version: version 2 is newer"},
    {WITH_KEYS("'shedulers': []"),
     "unknown key \"shedulers\"; the nearest known key is \"schedulers\""},
    {WITH_KEYS("'seeds': 1, 'seeds': 2"), "seeds: this key is given twice"},
    {WITH_KEYS("'seeds': 1e12"), "seeds: expected an integer from 1 to 100000"},
    {WITH_KEYS("'seeds': [3, 3]"), "seeds[1]: this seed is listed twice"},
    {WITH_KEYS("'schedulers': []"), "at least one scheduler"},
    {WITH_KEYS("'backend': 'mpl'"), "expected \"local\", \"netns\" or \"mpi\", found \"mpl\""},
    {WITH_KEYS("'layout': {'block_size': 0}"), "layout.block_size: expected a size of at least"},
    {WITH_KEYS("'layout': {'split_size': 1}"), "a run may have 100000000 ranges"},
    {WITH_KEYS("'layout': {'placement': 'erasure'}"), "needs 9 or more hosts with disks, found 1"},
    {WITH_KEYS("'layout': {'data_pieces': 2}"), "layout.data_pieces: this has no effect"},
    {WITH_KEYS("'layout': {'file': 'none.json'}"), "none.json: No such file"},
    {WITH_KEYS("'faults': [{'event': 'fail', 'host': 'b'}]"),
     "faults[0].host: \"b\" names no host"},
    {WITH_KEYS("'faults': [{'event': 'slow', 'host': 'a'}]"), "takes a speed"},
    {WITH_KEYS("'arrivals': {'process': 'poisson'}"), "arrivals: the key \"rate\" is missing"},
    {WITH_HOST("'cores': '8x'"),
     "cluster.hosts[0].cores: expected an integer from 1 to 65535, found \"8x\""},
    {WITH_HOST("'disk_rat': 1"),
     "cluster.hosts[0].disk_rat: unknown key \"disk_rat\"; the nearest known key is \"disk_rate\""},
    {WITH_HOST("'nic': '0 MB/s'"), "nic: expected a rate above zero"},
    {WITH_HOST("'nic': '5 MB'"), "nic: expected a rate such as"},
    {WITH_HOST("'count': 1e9"), "count: expected an integer from 0 to 1000000"},
    {WITH_HOST("'nic': 1e-300"), "nic: expected a rate of at least"},
    {WITH_KEYS("'timeout': 1e300"), "timeout: expected a time of at most"},
    {"{" HOST ", 'workload': [{'scan': {'blocks': 1e8}, 'repeat': 2}]}", "needs about 200000000"},
    {WITH_HOST("'slots': 0"), "no host has slots"},
    {WITH_HOST("'disks': 0"), "needs 1 or more hosts with disks, found 0"},
    {"{'cluster': {'hosts': [{'name': 'a1'}, {'name': 'a', 'count': 2}]}, " WORK "}",
     "also named \"a1\""},
    {"{'cluster': {'hosts': [{'name': 'a', 'rack': 'r1'}], 'racks': {'r2': {}}}, " WORK "}",
     "cluster.racks.r2: no host is in this rack"},
    {"{" HOST ", 'workload': [{'sql': 'q.sql'}]}", "SQL needs tables"},
    {WITH_SCAN("'path': '/t'"), "a path needs a layout"},
    {WITH_SCAN("'blocks': 1, 'ranges': []"), "workload[0].scan: expected exactly one of"},
    {WITH_SCAN("'ranges': [{'bytes': 1, 'replicas': ['a:1']}]"),
     "ranges[0].replicas[0]: there is no disk \"a:1\""},
    {WITH_SCAN("'ranges': [{'bytes': -1}]"), "ranges[0].bytes: expected a size"},
};

Test(scenario, faults_are_named_with_their_place) {
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++) {
        const char *message = tn_test_scenario_error("%s", REFUSED[i][0]);
        tn_test_assert_contains(message, "s.json: ");
        tn_test_assert_contains(message, REFUSED[i][1]);
    }
}

#define TRACED "{" HOST ", 'workload': [{'trace': 't.csv'}]}"

Test(scenario, a_trace_is_read_as_spreadsheets_save_it) {
    tn_test_write("t.csv", "\xEF\xBB\xBFpath,arrival,bytes,cpu,name,observed_latency\r\n"
                           "\"/a,b\",1.5,2 MiB,250 ms,,\r\n\r\n/c,0,7,1,second,3");
    const tn_workload *trace = tn_test_scenario(TRACED)->workload.items;
    cr_assert_eq(trace->rows.n, 2);
    const tn_trace_row *rows = trace->rows.items;
    cr_assert_str_eq(rows[0].path, "/a,b");
    cr_assert(rows[0].bytes == 2097152 && rows[0].cpu_s == 0.25 && rows[0].arrival_s == 1.5);
    cr_assert(!rows[0].name && isnan(rows[0].observed_latency_s));
    cr_assert_str_eq(rows[1].name, "second");
    cr_assert_eq(rows[1].observed_latency_s, 3);
}

Test(scenario, a_trace_may_have_a_title_other_columns_and_any_delimiter) {
    const char *const forms[] = {
        "sep=;\rMarch\r\r\"Arrival\";User;Path;Bytes;CPU;Shuffle "
        "Bytes;\r2;ann;/a,b;3\u00a0kB;4;5;\r;;;;;;\r",
        "# no arrival is "
        "late\npath\tnote\tarrival\tbytes\tcpu\tshuffle-bytes\n/a,b\t\t2\t3000\t4\t5\n\t\t\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        tn_test_write("t.csv", forms[i]);
        const tn_workload *trace = tn_test_scenario(TRACED)->workload.items;
        cr_assert_eq(trace->rows.n, 1);
        const tn_trace_row *row = trace->rows.items;
        cr_assert_str_eq(row->path, "/a,b");
        cr_assert(row->arrival_s == 2 && row->bytes == 3000 && row->cpu_s == 4 &&
                  row->shuffle_bytes == 5);
    }
}

Test(scenario, a_bad_trace_is_refused_by_line) {
    const char *const cases[][2] = {
        {"", "t.csv: it has no queries"},
        {"arrival,path,bytes\n", "t.csv:1: the column \"cpu\" is missing"},
        {"title\narrival,path,bytes,cpu,shuffle_mb\n", "t.csv:2: unknown column \"shuffle_mb\""},
        {"arrival,path,bytes,cpu\n0,,1,1\n", "t.csv:2: path: the value is missing"},
        {"arrival;path;bytes;cpu\n0,5;/a;1;1\n", "t.csv:2: arrival: expected a time"},
        {"arival,path\n", "nearest known column is \"arrival\""},
        {"arrival,path,bytes,cpu\n0,/a,1,1\n0,/a,lots,1\n", "t.csv:3: bytes: expected a size"},
        {"arrival,path,bytes,cpu\n0,/a,1\n", "t.csv:2: expected 4 fields, found 3"},
        {"arrival,path,bytes,cpu\n0,\"/a,1,1\n", "quote"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        tn_test_write("t.csv", cases[i][0]);
        tn_test_assert_contains(tn_test_scenario_error(TRACED), cases[i][1]);
    }
}

static const char *with_long_list(const char *last) {
    enum { N_LINES = 30000 };
    g_autoptr(GString) text =
        g_string_new("{" HOST ", 'description': 'ranges', 'workload': [{'scan':\n{'ranges' : [");
    for (int i = 0; i < N_LINES; i++)
        g_string_append_printf(text, "{'bytes': %d, 'path': '/]\\'[%d', 'cpu': '1 ms'},\n", i, i);
    return tn_arena_printf(tn_test_arena(), "%s%s]}}, {'scan': {'ranges': []}}]}", text->str, last);
}

Test(scenario, a_very_long_list_is_read_like_any_other) {
    const tn_scenario *scenario = tn_test_scenario("%s", with_long_list("{'bytes': 7} "));
    const tn_workload *entry = scenario->workload.items;
    cr_assert_eq(entry->ranges.n, 30001);
    cr_assert_str_eq(entry->ranges.items[29999].path, "/]\"[29999");
    cr_assert_str_eq(entry->ranges.items[30000].path, "/scan/30000");
    g_autofree char *text = tn_json_print(scenario->json);
    cr_assert_eq(
        tn_test_json_number(tn_test_parse_json(text), "workload.0.scan.ranges.30000.bytes"), 7);
    tn_test_assert_contains(tn_test_scenario_error("%s", with_long_list("{'byte': 7}")),
                            "workload[0].scan.ranges[30000].byte: unknown key");
    tn_test_assert_contains(tn_test_scenario_error("%s", with_long_list("{'bytes' 7}")),
                            "s.json:30002:10: invalid JSON");
    tn_test_assert_contains(tn_test_scenario_error("%s", with_long_list("")),
                            "s.json:30001:54: invalid JSON: remove the comma");
}
