/* Queries, and the inputs that they are planned from. */
#include "base/file.h"
#include "tests/fuzz/targets/readers.h"

enum { MEMORY_BYTES = 64 << 20, TIMEOUT_S = 8, FORMATTED_ROWS = 50 };

const char tn_fuzz_join[] = "SELECT t.s FROM t JOIN t AS u ON t.a = u.a "
                            "WHERE t.a > '1' AND u.s IN ('x', 'ab') GROUP BY 1";

void tn_fuzz_put_table(const char *folder) {
    tn_fuzz_put(folder, "t.csv", "a,b,s,d\n1,2.5,x,2020-01-31\n2,,,\n2,0,é,1969-12-31\n");
    tn_fuzz_put(folder, "t.stats.json",
                "{\"version\": 1, \"tables\": [{\"name\": \"t\", \"rows\": 1000, \"columns\": ["
                "{\"name\": \"a\", \"type\": \"int\", \"min\": 0, \"max\": 9, \"ndv\": 10,"
                " \"null_fraction\": 0, \"avg_size\": 4},"
                "{\"name\": \"s\", \"type\": \"string\", \"unknown\": true}]}]}");
}

static bool format_values(G_GNUC_UNUSED void *context, const tn_batch *batch,
                          G_GNUC_UNUSED GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < batch->n_columns; i++) {
        for (size_t row = 0; row < batch->n_rows; row += 1 + batch->n_rows / FORMATTED_ROWS) {
            tn_value value = tn_vector_get(&batch->columns[i], row);
            tn_value_format(&value, g_string_truncate(text, 0));
        }
    }
    return true;
}

const tn_batch_sink tn_fuzz_sink = {format_values, NULL};

tn_workbench *tn_fuzz_workbench(tn_session_sources sources, const char *estimator, GError **error) {
    tn_workbench *workbench =
        tn_workbench_open(&(tn_workbench_settings){sources, .estimator = estimator, .n_workers = 2,
                                                   .n_threads = 2, .memory_bytes = MEMORY_BYTES},
                          error);
    if (workbench)
        workbench->running.timeout_s = TIMEOUT_S;
    return workbench;
}

static bool run_statement(tn_workbench *workbench, const tn_statement *statement, GError **error) {
    if (!tn_statement_has_plan(statement))
        return tn_sql_define(workbench->session->catalog, statement, error);
    g_autoptr(tn_plan) plan = tn_workbench_plan(workbench, statement, error);
    if (!plan || !workbench->session->lake)
        return plan != NULL;
    g_autoptr(tn_outcome) outcome = tn_workbench_run(workbench, plan, tn_fuzz_sink, error);
    return outcome != NULL;
}

bool tn_fuzz_run_sql(tn_session_sources sources, const char *estimator, const char *sql,
                     GError **error) {
    g_autoptr(tn_workbench) workbench = tn_fuzz_workbench(sources, estimator, error);
    if (!workbench)
        return false;
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_statement_list statements = {0};
    tn_sql_source source = sql ? (tn_sql_source){"sql", sql} : workbench->session->dump->statement;
    bool ok = tn_sql_split(arena, source, &statements, error);
    for (size_t i = 0; ok && i < statements.n; i++)
        ok = run_statement(workbench, &statements.items[i], error);
    return ok;
}

bool tn_fuzz_sql(const char *folder, const char *path, GError **error) {
    tn_fuzz_put_table(folder);
    g_autofree char *sql = tn_file_read_text(path, error);
    return sql && tn_fuzz_run_sql((tn_session_sources){.lake = folder}, NULL, sql, error);
}

bool tn_fuzz_schema(const char *folder, const char *path, GError **error) {
    tn_fuzz_put_table(folder);
    return tn_fuzz_run_sql((tn_session_sources){.lake = folder, .schema = path}, NULL,
                           "SELECT * FROM t", error);
}

bool tn_fuzz_statistics(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    static const char *const ESTIMATORS[] = {"starrocks", "postgres", "duckdb"};
    for (size_t i = 0; i < G_N_ELEMENTS(ESTIMATORS); i++) {
        if (!tn_fuzz_run_sql((tn_session_sources){.stats = path}, ESTIMATORS[i], tn_fuzz_join,
                             error))
            return false;
    }
    return true;
}

bool tn_fuzz_dump(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    return tn_fuzz_run_sql((tn_session_sources){.dump = path}, NULL, NULL, error);
}
