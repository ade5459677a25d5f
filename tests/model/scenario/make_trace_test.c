/* examples/make-trace.py. Oracle: the units that each log's source states. The logs are made up. */
#include "tests/support/scenarios.h"

#include <gio/gio.h>

static const tn_workload *converted(const char *format, const char *log) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) script =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error,
                         "python3", "examples/make-trace.py", format, NULL);
    tn_test_assert_ok(error);
    g_autofree char *trace = NULL;
    cr_assert(g_subprocess_communicate_utf8(script, log, NULL, &trace, NULL, NULL));
    tn_test_write("t.csv", trace);
    return tn_test_scenario(
               "{'cluster': {'hosts': [{'name': 'a'}]}, 'workload': [{'trace': 't.csv'}]}")
        ->workload.items;
}

Test(trace_recipes, starrocks_audit_log) {
    const tn_workload *trace = converted(
        "starrocks",
        "2025-01-01 00:00:09Z [query] |Timestamp=1735689602500|ResourceGroup=etl|Db=d|State=EOF"
        "|Time=6000|ScanBytes=900|CpuCostNs=250000000|QueryId=b|IsQuery=true|Stmt=select "
        "1||Time=2|Digest=x\n"
        "2025-01-01 00:00:09Z [slow_query] "
        "|Timestamp=1735689602500|Time=6000|QueryId=b|IsQuery=true\n"
        "2025-01-01 00:00:10Z [query] |Timestamp=1735689610000|Time=1|QueryId=c|IsQuery=false\n"
        "2025-01-01 00:00:11Z [query] "
        "{\"Timestamp\":1735689600000,\"Time\":11000,\"QueryId\":\"a\",\"IsQuery\":true}\n");
    cr_assert_eq(trace->rows.n, 2);
    const tn_trace_row *row = &trace->rows.items[1];
    cr_assert(row->arrival_s == 2.5 && row->bytes == 900 && row->cpu_s == 0.25);
    cr_assert_eq(row->observed_latency_s, 6);
    cr_assert_str_eq(row->path, "/d/x");
    cr_assert_str_eq(row->group, "etl");
}

Test(trace_recipes, swim) {
    const tn_workload *trace = converted(
        "swim", "job0\t7\t7\t10\t0\t1\njob1\t19\t12\t50000000\t44\t3\tinputPath2\t\t\r\n");
    const tn_trace_row *row = &trace->rows.items[1];
    cr_assert(row->arrival_s == 12 && row->cpu_s == 0.5 && row->shuffle_bytes == 44);
    cr_assert_str_eq(row->path, "/inputPath2");
    cr_assert_str_eq(trace->rows.items[0].path, "/job0");
}

Test(trace_recipes, snowset) {
    const tn_workload *trace = converted(
        "snowset", "queryId,warehouseId,databaseId,createdTime,durationTotal,persistentReadBytesS3,"
                   "persistentReadBytesCache,intDataNetSentBytes,userCpuTime,systemCpuTime\n"
                   "1,8,\\N,2018-02-22 10:00:00.000,5,0,0,0,0,0\n"
                   "2,8,77,2018-02-22 10:01:00.250,1500,30,12,9,2000000,500000\n");
    const tn_trace_row *row = &trace->rows.items[1];
    cr_assert(row->arrival_s == 60.25 && row->bytes == 42 && row->cpu_s == 2.5);
    cr_assert_eq(row->observed_latency_s, 1.5);
    cr_assert_str_eq(row->path, "/77");
}
