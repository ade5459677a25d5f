#include "model/job/cutter.h"

#include "model/job/size.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct tn_cutter {
    tn_job *job;
    const tn_scenario_layout *layout;
    tn_placer *placer;
    tn_range_list ranges; /* of the scan being cut */
    GPtrArray *lake_prefixes;
    GHashTable *scans; /* those that may be shared, by a description */
    tn_layout_index *imported;
};

static void add_lake_prefix(tn_cutter *cutter, const char *folder) {
    if (folder)
        g_ptr_array_add(cutter->lake_prefixes, g_strdup(folder));
}

tn_cutter *tn_cutter_new(tn_job *job, const tn_scenario_layout *layout, tn_layout_index *imported,
                         const char *lake) {
    tn_cutter *cutter = g_new0(tn_cutter, 1);
    cutter->job = job;
    cutter->layout = layout;
    cutter->imported = imported;
    cutter->placer = tn_placer_new(job->arena, job->cluster, &layout->rule, job->seed);
    cutter->scans = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    cutter->lake_prefixes = g_ptr_array_new_with_free_func(g_free);
    if (lake) {
        g_autofree char *absolute = g_canonicalize_filename(lake, NULL);
        g_autofree char *resolved = realpath(lake, NULL);
        add_lake_prefix(cutter, lake);
        add_lake_prefix(cutter, absolute);
        add_lake_prefix(cutter, resolved);
    }
    return cutter;
}

void tn_cutter_free(tn_cutter *cutter) {
    g_free(cutter->ranges.items);
    g_ptr_array_unref(cutter->lake_prefixes);
    g_hash_table_unref(cutter->scans);
    g_free(cutter);
}

/* Moves the ranges cut so far into the scan. */
static void take_ranges(tn_cutter *cutter, tn_job_scan *scan) {
    tarn_range *ranges = g_renew(tarn_range, cutter->ranges.items, cutter->ranges.n);
    g_ptr_array_add(cutter->job->allocations, ranges);
    scan->ranges = ranges;
    scan->n_ranges = cutter->ranges.n;
    cutter->ranges = (tn_range_list){0};
}

static bool can_place(const tn_cutter *cutter, GError **error) {
    const tn_placement_rule *rule = &cutter->layout->rule;
    uint32_t needed = rule->placement == TN_PLACE_STORE ? 0
                      : rule->placement == TN_PLACE_ERASURE
                          ? rule->data_pieces + rule->parity_pieces
                          : 1;
    uint32_t found = tn_placer_hosts(cutter->placer);
    return found >= needed ||
           tn_fail(error, TN_ERROR_INPUT,
                   "the layout's placement needs %u or more hosts with disks, found %u", needed,
                   found);
}

static bool add_new_block(tn_cutter *cutter, const char *path, uint64_t offset, uint64_t bytes,
                          GError **error) {
    tn_block block = tn_placer_next(cutter->placer, bytes);
    tarn_range range = tn_range_of_block(path, offset, &block);
    if (cutter->layout->rule.placement == TN_PLACE_STORE)
        range.storage = TARN_STORAGE_OBJECT_STORE;
    return tn_range_list_cut(&cutter->ranges, range, cutter->layout->split_bytes, error);
}

/* Refuses a scan that is too large before any time goes into it. */
static bool expect_files(tn_cutter *cutter, double n_files, double bytes_each, GError **error) {
    uint64_t unit = cutter->layout->block_bytes, split = cutter->layout->split_bytes;
    unit = split ? MIN(unit, split) : unit;
    return can_place(cutter, error) &&
           tn_range_list_reserve(&cutter->ranges, n_files * ceil(bytes_each / (double)unit), error);
}

static bool add_new_file(tn_cutter *cutter, const char *path, uint64_t bytes, GError **error) {
    if (!expect_files(cutter, 1, (double)bytes, error))
        return false;
    tn_placer_start(cutter->placer, path);
    uint64_t block_bytes = cutter->layout->block_bytes;
    for (uint64_t offset = 0; offset < bytes; offset += block_bytes) {
        if (!add_new_block(cutter, path, offset, MIN(block_bytes, bytes - offset), error))
            return false;
    }
    return true;
}

/* Adds no more than *budget bytes, and takes from it what was added. */
static bool add_imported_file(tn_cutter *cutter, const tn_layout_file *file, uint64_t *budget,
                              GError **error) {
    uint64_t offset = 0;
    for (size_t i = 0; *budget > 0 && i < file->n_blocks; i++) {
        tarn_range range = tn_range_of_block(file->path, offset, &file->blocks[i]);
        if (cutter->layout->imported->hosts.n == 0) /* as from a listing */
            range.storage = TARN_STORAGE_OBJECT_STORE;
        offset += range.bytes;
        range.bytes = MIN(range.bytes, *budget);
        *budget -= range.bytes;
        if (!tn_range_list_cut(&cutter->ranges, range, cutter->layout->split_bytes, error))
            return false;
    }
    return true;
}

static bool add_imported_path(tn_cutter *cutter, const char *path, uint64_t *budget,
                              GError **error) {
    g_autoptr(GPtrArray) files = tn_layout_index_under(cutter->imported, path);
    if (files->len == 0)
        return tn_fail(error, TN_ERROR_INPUT, "the layout has no file under \"%s\"", path);
    for (guint i = 0; i < files->len; i++) {
        if (!add_imported_file(cutter, files->pdata[i], budget, error))
            return false;
    }
    return true;
}

/* One stream places them all, so that each host's disks take turns across the files. */
static bool add_blocks(tn_cutter *cutter, const tn_workload *entry, GError **error) {
    uint64_t bytes = cutter->layout->block_bytes;
    if (!expect_files(cutter, (double)entry->n_files, (double)bytes, error))
        return false;
    tn_placer_start(cutter->placer, entry->path);
    for (uint64_t i = 0; i < entry->n_files; i++) {
        const char *path = tn_range_numbered_path(cutter->job->arena, entry->path, i);
        if (!add_new_block(cutter, path, 0, bytes, error))
            return false;
    }
    return true;
}

static uint64_t draw_file_bytes(uint64_t seed, const char *path, tn_file_sizes sizes) {
    tn_random random = tn_random_stream(tn_random_stream(seed, "file size").state, path);
    double bytes = tn_random_lognormal(&random, (double)sizes.median_bytes, sizes.sigma);
    return (uint64_t)CLAMP(round(bytes), 1, (double)TN_JSON_MAX_INTEGER);
}

static bool add_files(tn_cutter *cutter, const tn_workload *entry, GError **error) {
    tn_job *job = cutter->job;
    if (!expect_files(cutter, (double)entry->n_files, (double)entry->file_sizes.median_bytes,
                      error))
        return false;
    for (uint64_t i = 0; i < entry->n_files; i++) {
        const char *name = entry->file_name;
        const char *path = tn_arena_printf(job->arena, "%s/%" PRIu64 "%s%s", entry->path, i,
                                           name ? "/" : "", name ? name : "");
        if (!add_new_file(cutter, path, draw_file_bytes(job->seed, path, entry->file_sizes), error))
            return false;
    }
    return true;
}

bool tn_cutter_bare_scan(tn_cutter *cutter, const tn_workload *entry, tn_job_scan *scan,
                         GError **error) {
    *scan = (tn_job_scan){
        .cpu_rate = entry->cpu_rate, .cpu_spread = entry->cpu_spread, .read_fraction = 1};
    if (entry->kind == TN_WORKLOAD_RANGES) {
        scan->ranges = entry->ranges.items;
        scan->n_ranges = entry->ranges.n;
        scan->cpu_s = entry->range_cpu_s.items;
        return true;
    }
    uint64_t budget = UINT64_MAX;
    bool done = entry->kind == TN_WORKLOAD_BLOCKS ? add_blocks(cutter, entry, error)
                : entry->kind == TN_WORKLOAD_FILES
                    ? add_files(cutter, entry, error)
                    : add_imported_path(cutter, entry->path, &budget, error);
    take_ranges(cutter, scan);
    return done;
}

/* Gives the scan the ranges cut so far, and keeps them for later scans of this description. */
static void share_ranges(tn_cutter *cutter, const char *description, tn_job_scan *scan) {
    take_ranges(cutter, scan);
    g_hash_table_insert(cutter->scans, g_strdup(description), g_memdup2(scan, sizeof *scan));
}

static bool reuse_ranges(const tn_cutter *cutter, const char *description, tn_job_scan *scan) {
    const tn_job_scan *earlier = g_hash_table_lookup(cutter->scans, description);
    if (earlier) {
        scan->ranges = earlier->ranges;
        scan->n_ranges = earlier->n_ranges;
    }
    return earlier != NULL;
}

static bool add_trace_path(tn_cutter *cutter, const tn_trace_row *row, GError **error) {
    if (row->bytes == 0) {
        tarn_range work_alone = {.path = row->path, .storage = TARN_STORAGE_OBJECT_STORE};
        return tn_range_list_cut(&cutter->ranges, work_alone, 0, error);
    }
    if (!cutter->layout->imported)
        return add_new_file(cutter, row->path, row->bytes, error);
    uint64_t budget = row->bytes;
    if (!add_imported_path(cutter, row->path, &budget, error))
        return false;
    return budget == 0 || tn_fail(error, TN_ERROR_INPUT,
                                  "a query reads %" PRIu64 " bytes of \"%s\", which has %" PRIu64,
                                  row->bytes, row->path, row->bytes - budget);
}

bool tn_cutter_trace_scan(tn_cutter *cutter, const tn_trace_row *row, tn_job_scan *scan,
                          GError **error) {
    *scan = (tn_job_scan){.cpu_rate = row->cpu_s > 0 ? (double)row->bytes / row->cpu_s : INFINITY,
                          .cpu_s = row->bytes == 0 ? &row->cpu_s : NULL,
                          .read_fraction = 1};
    g_autofree char *description = g_strdup_printf("%" PRIu64 " %s", row->bytes, row->path);
    if (reuse_ranges(cutter, description, scan))
        return true;
    if (!add_trace_path(cutter, row, error))
        return false;
    share_ranges(cutter, description, scan);
    return true;
}

static const char *within_lake(const tn_cutter *cutter, const char *path) {
    for (guint i = 0; i < cutter->lake_prefixes->len; i++) {
        const char *prefix = cutter->lake_prefixes->pdata[i];
        if (!g_str_has_prefix(path, prefix))
            continue;
        const char *rest = path + strlen(prefix);
        if (*rest == '/' || g_str_has_suffix(prefix, "/"))
            return rest + strspn(rest, "/");
    }
    return path;
}

/* A lake is often a copy, so its files are found in an imported layout by how their paths end. */
static bool add_lake_file(tn_cutter *cutter, const tn_data_file *file, GError **error) {
    const char *path = within_lake(cutter, file->path);
    if (!cutter->layout->imported)
        return add_new_file(cutter, path, (uint64_t)file->bytes, error);
    const tn_layout_file *found = tn_layout_index_ending(cutter->imported, path, error);
    if (!found)
        return false;
    if (found->bytes != (uint64_t)file->bytes)
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s has %" PRId64 " bytes, but %" PRIu64 " in the layout", file->path,
                       file->bytes, found->bytes);
    uint64_t budget = UINT64_MAX;
    return add_imported_file(cutter, found, &budget, error);
}

static bool cut_lake_files(tn_cutter *cutter, tn_job_scan *scan, GError **error) {
    const tn_file_selection *selection = &scan->node->scan.files;
    TN_LIST(uint32_t) files = {0};
    for (uint32_t i = 0; i < selection->files.n; i++) {
        if (!add_lake_file(cutter, &selection->files.items[i], error))
            return false;
        while (files.n < cutter->ranges.n)
            TN_PUSH(cutter->job->arena, &files, i);
    }
    scan->files = files.items;
    take_ranges(cutter, scan);
    return true;
}

static bool add_imagined_table(tn_cutter *cutter, const tn_table *table, GError **error) {
    if (!table->statistics)
        return tn_fail(error, TN_ERROR_INPUT, "the table %s has neither data nor statistics",
                       table->name);
    tn_file_sizes sizes = cutter->layout->file_sizes;
    double left = tn_size_of_imagined_table(table, cutter->layout);
    double median = (double)sizes.median_bytes;
    if (!expect_files(cutter, floor(left / median), median, error))
        return false;
    for (size_t i = 0; left > 0; i++) {
        const char *path = tn_arena_printf(cutter->job->arena, "%s/part-%zu", table->name, i);
        double bytes = MIN(left, (double)draw_file_bytes(cutter->job->seed, path, sizes));
        if (!add_new_file(cutter, path, (uint64_t)bytes, error))
            return false;
        left -= bytes;
    }
    return true;
}

/* Without data, pruning keeps the first ranges, in proportion to the partitions selected. */
static bool cut_imagined_table(tn_cutter *cutter, tn_job_scan *scan, GError **error) {
    const tn_table *table = scan->node->scan.table;
    g_autofree char *description = g_strconcat("table ", table->name, NULL);
    if (!reuse_ranges(cutter, description, scan)) {
        if (!add_imagined_table(cutter, table, error))
            return false;
        share_ranges(cutter, description, scan);
    }
    const tn_file_selection *selection = &scan->node->scan.files;
    size_t all = selection->n_partitions, selected = selection->n_selected_partitions;
    if (selected < all)
        scan->n_ranges = (scan->n_ranges * selected + all - 1) / all;
    return true;
}

bool tn_cutter_table_scan(tn_cutter *cutter, const tn_node *node, tn_job_scan *scan,
                          GError **error) {
    const tn_table *table = node->scan.table;
    *scan = (tn_job_scan){
        .node = node, .cpu_rate = INFINITY, .read_fraction = tn_size_read_fraction(&node->scan)};
    return table->source ? cut_lake_files(cutter, scan, error)
                         : cut_imagined_table(cutter, scan, error);
}
