/* Estimates as values: their columns, their sizes, and which of two a memo keeps. */
#include "model/estimators/estimation.h"

#include <float.h>

/* StatisticsEstimateCoefficient.MAXIMUM_OUTPUT_SIZE */
static const double MAX_BYTES = DBL_MAX / 1e80;

static const tn_column_estimate *find_column(const tn_estimate *estimate, tn_slot slot) {
    for (size_t i = 0; i < estimate->columns.n; i++) {
        if (estimate->columns.items[i].slot == slot)
            return &estimate->columns.items[i];
    }
    return NULL;
}

const tn_column_statistics *tn_estimate_column(const tn_estimate *estimate, tn_slot slot) {
    const tn_column_estimate *column = find_column(estimate, slot);
    return column ? &column->statistics : NULL;
}

bool tn_estimate_has_unknown(const tn_estimate *estimate) {
    for (size_t i = 0; i < estimate->columns.n; i++) {
        if (estimate->columns.items[i].statistics.is_unknown)
            return true;
    }
    return false;
}

double tn_estimate_compute_size(const tn_estimate *estimate) {
    double bytes = 0;
    for (size_t i = 0; i < estimate->columns.n; i++)
        bytes += estimate->columns.items[i].cost_bytes;
    return MIN(MAX(1, bytes) * estimate->rows, MAX_BYTES);
}

/* StarRocks' outputSize, in bytes. */
static double output_size(const tn_estimate *estimate, tn_slot_list slots) {
    double bytes = 0;
    bool has_any = false;
    for (size_t i = 0; i < slots.n; i++) {
        const tn_column_estimate *column = find_column(estimate, slots.items[i]);
        has_any |= column != NULL;
        bytes += column ? column->cost_bytes : 0;
    }
    return has_any ? MIN(MAX(1, bytes) * estimate->rows, MAX_BYTES) : 0;
}

const tn_estimate *tn_estimate_merge(const tn_estimate *kept, const tn_estimate *derived) {
    return !kept || tn_estimate_compute_size(derived) < tn_estimate_compute_size(kept) ? derived
                                                                                       : kept;
}

void tn_estimate_attach(tn_node *node, const tn_estimate *estimate) {
    node->estimate = estimate;
    node->rows = estimate->rows;
    node->row_bytes = output_size(estimate, node->outputs) / estimate->rows;
}

const tn_estimate *tn_estimate_with_rows(tn_estimation *estimation, const tn_estimate *estimate,
                                         double rows, const char *rule) {
    tn_estimate *copy = tn_rules_copy(&estimation->rules, estimate);
    tn_rules_set_rows(copy, rows);
    for (size_t i = 0; i < copy->columns.n; i++) {
        tn_column_statistics *column = &copy->columns.items[i].statistics;
        column->ndv = MIN(column->ndv, copy->rows);
    }
    copy->trail = estimate->trail;
    copy->block = estimate->block;
    copy->set = estimate->set;
    tn_rules rules = tn_estimation_rules(estimation, &copy->trail);
    if (rule)
        tn_rules_note(&rules, (tn_rules_step){.rule = rule}, copy->rows, "in place of %.10g rows",
                      estimate->rows);
    return copy;
}

/* A view's scan overrides its group. One that is not flagged gives the rows and the columns that it
 * knows, and leaves the group's other columns. Source: DeriveStatsTask. */
const tn_estimate *tn_estimate_merge_view(tn_estimation *estimation, const tn_estimate *kept,
                                          const tn_estimate *view, tn_slot_list shadows) {
    tn_estimate *merged = tn_rules_copy(&estimation->rules, view);
    merged->trail = view->trail;
    merged->block = kept ? kept->block : NULL;
    merged->set = kept ? kept->set : 0;
    for (size_t i = 0; i < merged->columns.n; i++) {
        tn_column_estimate *column = &merged->columns.items[i];
        const tn_column_estimate *own = kept ? find_column(kept, column->slot) : NULL;
        if (own && column->statistics.is_unknown && !view->may_be_inaccurate)
            *column = *own;
        if (tn_slots_contain(shadows, column->slot)) {
            column->is_shadow = true;
            column->cost_bytes = 0;
        }
    }
    return merged;
}

const tn_estimate *tn_estimate_nested_view(tn_estimation *estimation, const tn_estimate *inner_view,
                                           const tn_node *outer_view_scan) {
    tn_expr_list predicate;
    GError *error = NULL;
    const tn_estimate *outer =
        tn_rules_scan(&estimation->rules, outer_view_scan, &predicate, &error);
    tn_estimation_fail(estimation, error);
    if (outer->may_be_inaccurate)
        return inner_view;
    tn_estimate *adjusted = tn_rules_copy(&estimation->rules, inner_view);
    adjusted->rows = outer->rows;
    adjusted->trail = inner_view->trail;
    tn_rules rules = tn_estimation_rules(estimation, &adjusted->trail);
    tn_rules_note(&rules, (tn_rules_step){.rule = "nested view"}, adjusted->rows,
                  "the rows of %s, which is built on it", outer_view_scan->scan.table->name);
    return adjusted;
}
