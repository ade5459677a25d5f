#include "model/job/size.h"

#include "base/memory_limit.h"
#include "model/catalog/statistics.h"
#include "model/record/record.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

/* For a column whose statistics are unknown. */
static const double ASSUMED_COLUMN_BYTES = 8;
enum { SIZE_QUANTILES = 1000 };

/* A partition column is in the path, not in the file. */
static double stored_bytes(const tn_table *table, size_t column) {
    if (table->columns.items[column].is_partition)
        return 0;
    if (!table->statistics || table->statistics->columns[column].is_unknown)
        return ASSUMED_COLUMN_BYTES;
    return MAX(table->statistics->columns[column].avg_size, 1);
}

static double stored_row_bytes(const tn_table *table) {
    double bytes = 0;
    for (size_t i = 0; i < table->columns.n; i++)
        bytes += stored_bytes(table, i);
    return MAX(bytes, 1);
}

double tn_size_of_imagined_table(const tn_table *table, const tn_scenario_layout *layout) {
    return ceil(table->statistics->rows * stored_row_bytes(table) / layout->compression);
}

double tn_size_read_fraction(const tn_scan *scan) {
    double bytes = 0;
    for (size_t i = 0; i < scan->columns.n; i++)
        bytes += stored_bytes(scan->table, scan->columns.items[i]);
    return bytes / stored_row_bytes(scan->table);
}

typedef struct {
    const tn_scenario *scenario;
    const tn_scenario_layout *layout;
    tn_layout_index *imported;
    double imported_block_bytes; /* the largest */
    double block_bytes;          /* of the entry being counted */
    double n_queries, n_ranges;  /* as listed, with their repeats */
    double n_unshared_ranges;    /* without repeats: these are built, whatever is drawn */
    double most_ranges;          /* of one query */
    double memory_bytes;         /* that the job holds for its ranges */
    /* Of the queries that `arrivals` draws from: their popularity, and that times their ranges. */
    double popularity, popular_ranges;
} tally;

static double ranges_in_block(const tally *sum, double bytes) {
    double split_bytes = (double)sum->layout->split_bytes;
    return split_bytes > 0 ? ceil(bytes / split_bytes) : bytes > 0;
}

static double ranges_in_file(const tally *sum, double bytes) {
    return floor(bytes / sum->block_bytes) * ranges_in_block(sum, sum->block_bytes) +
           ranges_in_block(sum, fmod(bytes, sum->block_bytes));
}

/* Evenly spaced quantiles stand for the random sizes. They miss the far tail, so this runs low. */
static double ranges_in_files(const tally *sum, uint64_t n_files, tn_file_sizes sizes) {
    size_t n_quantiles = sizes.sigma > 0 ? MIN(n_files, SIZE_QUANTILES) : 1;
    double n_ranges = 0;
    for (size_t i = 0; i < n_quantiles; i++) {
        double z = gsl_cdf_ugaussian_Pinv(((double)i + 0.5) / (double)n_quantiles);
        n_ranges += ranges_in_file(sum, ceil((double)sizes.median_bytes * exp(sizes.sigma * z)));
    }
    return round(n_ranges / (double)n_quantiles * (double)n_files);
}

static double ranges_under(const tally *sum, const char *path) {
    g_autoptr(GPtrArray) files = tn_layout_index_under(sum->imported, path);
    double n_ranges = 0;
    for (guint f = 0; f < files->len; f++) {
        const tn_layout_file *file = files->pdata[f];
        for (size_t b = 0; b < file->n_blocks; b++)
            n_ranges += ranges_in_block(sum, (double)file->blocks[b].bytes);
    }
    return n_ranges;
}

static double ranges_of_table_scan(const tally *sum, const tn_scan *scan) {
    const tn_file_selection *selection = &scan->files;
    double n_ranges = 0;
    for (size_t i = 0; i < selection->files.n; i++)
        n_ranges += ranges_in_file(sum, (double)selection->files.items[i].bytes);
    if (scan->table->source || !scan->table->statistics)
        return n_ranges;
    n_ranges = ranges_in_file(sum, tn_size_of_imagined_table(scan->table, sum->layout));
    if (selection->n_selected_partitions < selection->n_partitions)
        n_ranges *= (double)selection->n_selected_partitions / (double)selection->n_partitions;
    return floor(n_ranges);
}

static double ranges_of_plan(const tally *sum, const tn_plan *plan) {
    double n_ranges = 0;
    for (size_t i = 0; i < plan->nodes.n; i++) {
        if (plan->nodes.items[i]->kind == TN_NODE_SCAN)
            n_ranges += ranges_of_table_scan(sum, &plan->nodes.items[i]->scan);
    }
    return n_ranges;
}

/* Of the next `count` queries. Those that take turns weigh alike, if they get a turn. Zipf's
 * weights are summed by the midpoint rule, past the first. */
static double next_popularity(const tally *sum, double count) {
    double exponent = sum->scenario->rules.arrivals.zipf, first = sum->n_queries + 1;
    if (isnan(exponent))
        return CLAMP(sum->scenario->rules.arrivals.count - sum->n_queries, 0, count);
    double from = first + 0.5, to = first + count - 0.5, power = 1 - exponent;
    return pow(first, -exponent) +
           (power == 0 ? log(to / from) : (pow(to, power) - pow(from, power)) / power);
}

static void add_query(tally *sum, const tn_workload *entry, double n_ranges) {
    double popularity = next_popularity(sum, entry->repeat);
    sum->popularity += popularity;
    sum->popular_ranges += popularity * n_ranges;
    sum->n_queries += entry->repeat;
    sum->n_ranges += entry->repeat * n_ranges;
    sum->n_unshared_ranges += n_ranges;
    sum->most_ranges = MAX(sum->most_ranges, n_ranges);
}

static double replicas_of_block(const tally *sum) {
    const tn_placement_rule *rule = &sum->layout->rule;
    if (rule->placement == TN_PLACE_ERASURE || rule->placement == TN_PLACE_STORE)
        return 0;
    return MIN(rule->replication, sum->scenario->cluster->n_hosts);
}

static void add_bare_scan(tally *sum, const tn_workload *entry) {
    double n_files = (double)entry->n_files;
    double n_ranges = entry->kind == TN_WORKLOAD_RANGES ? (double)entry->ranges.n
                      : entry->kind == TN_WORKLOAD_PATH ? ranges_under(sum, entry->path)
                      : entry->kind == TN_WORKLOAD_FILES
                          ? ranges_in_files(sum, entry->n_files, entry->file_sizes)
                          : n_files * ranges_in_file(sum, sum->block_bytes);
    size_t path_bytes = strlen(entry->path) + (entry->file_name ? strlen(entry->file_name) : 0);
    sum->memory_bytes +=
        n_ranges * sizeof(tarn_range) +
        n_files * ((double)path_bytes + replicas_of_block(sum) * sizeof(tarn_replica));
    add_query(sum, entry, n_ranges);
}

static double largest_block_bytes(const tn_layout *layout) {
    uint64_t largest = 1;
    for (size_t f = 0; f < layout->files.n; f++) {
        for (size_t b = 0; b < layout->files.items[f].n_blocks; b++)
            largest = MAX(largest, layout->files.items[f].blocks[b].bytes);
    }
    return (double)largest;
}

static void add_entry(tally *sum, size_t index, const tn_planned_query *planned, size_t n_planned) {
    const tn_workload *entry = &sum->scenario->workload.items[index];
    const tn_layout *imported = sum->layout->imported;
    bool is_made_up = entry->kind == TN_WORKLOAD_BLOCKS || entry->kind == TN_WORKLOAD_FILES;
    sum->block_bytes =
        imported && !is_made_up ? sum->imported_block_bytes : (double)sum->layout->block_bytes;
    if (entry->kind == TN_WORKLOAD_TRACE) {
        for (size_t i = 0; i < entry->rows.n; i++)
            add_query(sum, entry, ranges_in_file(sum, MAX((double)entry->rows.items[i].bytes, 1)));
    } else if (entry->kind != TN_WORKLOAD_SQL) {
        add_bare_scan(sum, entry);
    } else if (n_planned == 0) {
        add_query(sum, entry, 0);
    } else {
        for (size_t i = 0; i < n_planned; i++) {
            if (planned[i].entry == index)
                add_query(sum, entry, ranges_of_plan(sum, planned[i].plan));
        }
    }
}

static bool check_tally(const tally *sum, tn_job_size *size, GError **error) {
    double n_drawn = sum->scenario->rules.arrivals.count;
    *size = (tn_job_size){sum->n_queries, sum->n_ranges};
    if (n_drawn > 0 && sum->popularity > 0)
        *size = (tn_job_size){n_drawn, floor(n_drawn * sum->popular_ranges / sum->popularity)};
    if (sum->n_queries > TN_MAX_QUERIES)
        return tn_fail(error, TN_ERROR_LIMIT, "a run may have %d queries, and this lists %.0f",
                       TN_MAX_QUERIES, sum->n_queries);
    double bytes = sum->memory_bytes +
                   sum->most_ranges * (TN_RANGE_RUN_BYTES - sizeof(tarn_range)) +
                   size->n_queries * (sizeof(tn_job_query) + sizeof(tn_query_record));
    return tn_ranges_check_count(MAX(size->n_ranges, sum->n_unshared_ranges), error) &&
           tn_memory_check(bytes, "the run", error);
}

bool tn_size_check(const tn_scenario *scenario, tn_layout_index *imported,
                   const tn_planned_query *planned, size_t n_planned, tn_job_size *size,
                   GError **error) {
    const tn_scenario_layout *layout = &scenario->layout;
    tally sum = {.scenario = scenario, .layout = layout, .imported = imported};
    if (layout->imported)
        sum.imported_block_bytes = largest_block_bytes(layout->imported);
    for (size_t i = 0; i < scenario->workload.n; i++)
        add_entry(&sum, i, planned, n_planned);
    if (check_tally(&sum, size, error))
        return true;
    g_prefix_error(error, "%s: workload: ", scenario->path);
    return false;
}
