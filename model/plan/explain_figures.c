/* The numbers that EXPLAIN prints under an operator. */
#include "base/units.h"
#include "model/plan/explain_node.h"

#include <math.h>

enum { N_COMMON_VALUES_SHOWN = 5 };

/* The fewest digits that read back as the same number. */
static char *shortest(tn_arena *arena, double number, char conversion) {
    char *text = NULL;
    for (int decimals = 1; !text || g_ascii_strtod(text, NULL) != number; decimals++)
        text = tn_arena_printf(arena, conversion == 'f' ? "%.*f" : "%.*e", decimals, number);
    return text;
}

const char *tn_explain_number(const tn_explainer *e, double number) {
    if (!isfinite(number))
        return isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    if (number == 0 || (fabs(number) >= 1e-3 && fabs(number) < 1e7))
        return shortest(e->arena, number, 'f');
    const char *text = shortest(e->arena, number, 'e'), *exponent = strchr(text, 'e');
    return tn_arena_printf(e->arena, "%.*sE%ld", (int)(exponent - text), text,
                           strtol(exponent + 1, NULL, 10));
}

double tn_explain_whole_rows(const tn_node *node) {
    return floor(node->rows + 0.5);
}

/* An estimate counts a limit that was pushed down, and true rows do not. */
double tn_explain_q_error(const tn_node *node, const tn_node_facts *facts) {
    int64_t rows = node->is_limit_pushed ? MIN(facts->true_rows, node->limit) : facts->true_rows;
    double truth = MAX(1, (double)rows), estimate = MAX(1, node->rows);
    return MAX(truth / estimate, estimate / truth);
}

static int by_slot(const void *a, const void *b) {
    const tn_column_estimate *first = a, *second = b;
    return (first->slot > second->slot) - (first->slot < second->slot);
}

tn_column_estimate_list tn_explain_columns(const tn_explainer *e, const tn_node *node) {
    tn_column_estimate_list columns = {0};
    TN_PUSH_ALL(e->arena, &columns, node->estimate->columns);
    TN_SORT(columns, by_slot);
    return columns;
}

static int by_falling_rows(const void *a, const void *b) {
    const tn_common_value *first = a, *second = b;
    if (first->rows != second->rows)
        return first->rows < second->rows ? 1 : -1;
    return strcmp(first->text, second->text);
}

static const char *common_values_text(const tn_explainer *e, const tn_histogram *histogram) {
    if (!histogram)
        return "";
    TN_LIST(tn_common_value) values = {0};
    TN_PUSH_ALL(e->arena, &values, histogram->common);
    TN_SORT(values, by_falling_rows);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(values.n, N_COMMON_VALUES_SHOWN); i++)
        g_string_append_printf(text, "[%s:%.0f]", values.items[i].text, values.items[i].rows);
    return tn_arena_printf(e->arena, "MCV: [%s] ", text->str);
}

static void add_statistics(const tn_explainer *e, const tn_node *node, tn_name_list *lines) {
    tn_column_estimate_list columns = tn_explain_columns(e, node);
    TN_EXPLAIN_LINE(e, lines, "column statistics:");
    for (size_t i = 0; i < columns.n; i++) {
        const tn_column_statistics *column = &columns.items[i].statistics;
        TN_EXPLAIN_LINE(
            e, lines, "* %s-->[%s, %s, %s, %s, %s] %s%s",
            e->plan->slots.items[columns.items[i].slot].name, tn_explain_number(e, column->min),
            tn_explain_number(e, column->max), tn_explain_number(e, column->null_fraction),
            tn_explain_number(e, column->avg_size), tn_explain_number(e, column->ndv),
            common_values_text(e, column->histogram), column->is_unknown ? "UNKNOWN" : "ESTIMATE");
    }
}

static void add_facts(const tn_explainer *e, const tn_node *node, tn_name_list *lines) {
    const tn_node_facts *facts = &e->options.facts[node->id];
    if (facts->true_rows >= 0)
        TN_EXPLAIN_LINE(e, lines, "true rows: %" G_GINT64_FORMAT ", q-error: %.2f",
                        facts->true_rows, tn_explain_q_error(node, facts));
    if (facts->actual_rows >= 0)
        TN_EXPLAIN_LINE(e, lines, "actual rows: %" G_GINT64_FORMAT, facts->actual_rows);
    if (node->kind == TN_NODE_SCAN && facts->seconds >= 0)
        TN_EXPLAIN_LINE(e, lines, "read: %" G_GINT64_FORMAT " rows, %s", facts->rows_read,
                        tn_units_format((double)facts->read_bytes, TN_UNIT_BYTES).text);
    if (facts->seconds >= 0)
        TN_EXPLAIN_LINE(e, lines, "time: %.3f ms", facts->seconds * 1e3);
}

static void add_trail(const tn_explainer *e, const tn_node *node, tn_name_list *lines) {
    tn_estimate_trail trail = node->estimate->trail;
    if (trail.n > 0)
        TN_EXPLAIN_LINE(e, lines, "why:");
    for (size_t i = 0; i < trail.n; i++) {
        const tn_estimate_step *step = &trail.items[i];
        const char *guess =
            step->guess ? tn_arena_printf(e->arena, " [default: %s]", step->guess) : "";
        const char *rows =
            isnan(step->rows) ? "" : tn_arena_printf(e->arena, " -> %.10g rows", step->rows);
        TN_EXPLAIN_LINE(e, lines, "- %s: %s%s%s", step->rule, step->inputs ? step->inputs : "",
                        guess, rows);
    }
}

void tn_explain_add_figures(const tn_explainer *e, const tn_node *node, tn_name_list *lines) {
    tn_explain_options options = e->options;
    bool repeats_child = node->kind == TN_NODE_EXCHANGE;
    if (options.costs || (node->kind != TN_NODE_SCAN && (options.facts || options.why)))
        TN_EXPLAIN_LINE(e, lines, "cardinality: %.0f", tn_explain_whole_rows(node));
    if (options.facts)
        add_facts(e, node, lines);
    if (options.why && !repeats_child)
        add_trail(e, node, lines);
    if (options.costs)
        TN_EXPLAIN_LINE(e, lines, "cost: cpu=%.6g, memory=%.6g, network=%.6g", node->cost.cpu,
                        node->cost.memory, node->cost.network);
    if (options.costs && !repeats_child)
        add_statistics(e, node, lines);
}
