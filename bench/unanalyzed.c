#include "bench/unanalyzed.h"

#include "model/plan/tree.h"

/* What takes seconds to analyze, and not minutes. */
enum { SMALL_FILES = 1000, SMALL_BYTES = 1 << 30 };

tn_table_list tn_unanalyzed_tables(const tn_session *session, const tn_plan *plan) {
    tn_table_list tables = {0};
    for (size_t i = 0; i < session->opened.n; i++) {
        tn_table *table = session->opened.items[i];
        if (!table->statistics && tn_plan_names_table(plan, table))
            TN_PUSH(plan->arena, &tables, table);
    }
    return tables;
}

static bool is_small(const tn_file_selection *selection) {
    double bytes = 0;
    for (size_t i = 0; i < selection->files.n; i++)
        bytes += (double)selection->files.items[i].bytes;
    return selection->files.n <= SMALL_FILES && bytes <= SMALL_BYTES;
}

static bool check_cheap(const tn_plan *plan, const tn_table *table, bool *is_cheap,
                        GError **error) {
    const tn_file_selection *widest = tn_node_widest_selection(plan->root, table);
    *is_cheap = widest && is_small(widest) && widest->n_selected_partitions == widest->n_partitions;
    if (!*is_cheap)
        return true;
    /* Iceberg also prunes whole manifests, and files within a partition. */
    tn_file_selection all;
    if (!table->source->select_files(table->source, &(tn_scan_request){.table = table}, plan->arena,
                                     &all, error))
        return false;
    *is_cheap = all.files.n == widest->files.n;
    return true;
}

bool tn_unanalyzed_collect_cheap(tn_session *session, const tn_plan *rewritten, GError **error) {
    tn_analyze_options options = session->sources.analyze;
    options.when = TN_ANALYZE_MISSING;
    tn_table_list tables = tn_unanalyzed_tables(session, rewritten);
    for (size_t i = 0; i < tables.n; i++) {
        bool is_cheap;
        if (!check_cheap(rewritten, tables.items[i], &is_cheap, error))
            return false;
        if (is_cheap &&
            !tn_analyze_table(tn_catalog_arena(session->catalog), tables.items[i], &options, error))
            return false;
    }
    return true;
}

/* Without column statistics StarRocks' rules give every join its larger input's rows, and so miss
 * one that multiplies them. DuckDB's need only row counts to see it. */
tn_estimator *tn_unanalyzed_estimator(const tn_registries *registries, const tn_plan *rewritten,
                                      GError **error) {
    return tn_estimator_new(registries->estimators, "duckdb",
                            &(tn_estimator_setup){.pruned = rewritten}, error);
}
