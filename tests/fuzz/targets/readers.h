/* tests/fuzz/targets/readers.h: the parts of the targets, by the file that defines them. */
#pragma once
#include "bench/workbench.h"
#include "tests/fuzz/targets/targets.h"

/* tables.c */
tn_fuzz_read tn_fuzz_table;

/* queries.c */
tn_fuzz_read tn_fuzz_sql, tn_fuzz_schema, tn_fuzz_statistics, tn_fuzz_dump;
/* Adds the table t(a, b, s, d) as t.csv, and made-up statistics of it as t.stats.json. */
void tn_fuzz_put_table(const char *folder);
/* With two workers and little memory. */
tn_workbench *tn_fuzz_workbench(tn_session_sources sources, const char *estimator, GError **error);
/* Without a lake, it only plans. Without `sql`, it takes the dump's. */
bool tn_fuzz_run_sql(tn_session_sources sources, const char *estimator, const char *sql,
                     GError **error);
/* Joins, filters and groups that table. */
extern const char tn_fuzz_join[];
/* Formats some of the values that it gets. */
extern const tn_batch_sink tn_fuzz_sink;

/* files.c */
tn_fuzz_read tn_fuzz_manifest, tn_fuzz_report, tn_fuzz_layout, tn_fuzz_profile, tn_fuzz_record,
    tn_fuzz_results, tn_fuzz_workload, tn_fuzz_numbers;

/* scenario.c */
tn_fuzz_read tn_fuzz_scenario;

/* replies.c */
tn_fuzz_read tn_fuzz_scheduler_replies, tn_fuzz_estimator_replies, tn_fuzz_s3_replies,
    tn_fuzz_webhdfs_replies;

/* damage.c and messages.c */
tn_fuzz_read tn_fuzz_damage, tn_fuzz_plan, tn_fuzz_rows, tn_fuzz_filter, tn_fuzz_letter;
bool tn_fuzz_decode_plan(const GByteArray *body, GError **error);
