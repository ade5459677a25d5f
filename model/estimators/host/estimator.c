/* An estimator as a user set it up: its arguments, its fallback, and the life of its synopsis. */
#include "base/suggest.h"
#include "model/estimators/host/host.h"
#include "model/parameters.h"

#include <time.h>

double tn_host_seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void *allocate(tarn_estimator_context *context, size_t count, size_t size) {
    return tn_arena_alloc(tn_host_of(context)->synopsis, count, size);
}

static double random_fraction(tarn_estimator_context *context) {
    return tn_random_uniform(&tn_host_of(context)->random);
}

G_GNUC_PRINTF(2, 3) static void fail(tarn_estimator_context *context, const char *format, ...) {
    tn_estimator *estimator = tn_host_of(context);
    if (estimator->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    estimator->error = g_error_new_valist(TN_ERROR, TN_ERROR_RUN, format, arguments);
    va_end(arguments);
}

static const tarn_estimator *find_definition(const tn_estimators *estimators, const char *name,
                                             GError **error) {
    const tarn_estimator *definition = tn_estimators_find(estimators, name);
    if (definition)
        return definition;
    tn_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < tn_estimators_count(estimators); i++)
        tn_suggestion_offer(&suggestion, tn_estimators_at(estimators, i)->name);
    return tn_fail_null(error, TN_ERROR_INPUT, "unknown estimator \"%s\"; the nearest is \"%s\"",
                        name, suggestion.nearest);
}

static bool read_arguments(tn_estimator *estimator, const char *spelling, GError **error) {
    size_t n = tn_parameters_count(estimator->definition->parameters);
    tarn_parameter *parameters = TN_NEW_ARRAY(estimator->arena, tarn_parameter, n + 2);
    for (size_t i = 0; i < n; i++)
        parameters[i] = estimator->definition->parameters[i];
    parameters[n] = (tarn_parameter){"label", TARN_PARAMETER_TEXT, .default_value = spelling};
    const tarn_argument *arguments =
        tn_parameters_parse(estimator->arena, parameters, spelling, estimator->setup.folder, error);
    if (!arguments)
        return false;
    estimator->context.arguments = arguments;
    estimator->label = arguments[n].text;
    return true;
}

tn_estimator *tn_estimator_new(const tn_estimators *estimators, const char *spelling,
                               const tn_estimator_setup *setup, GError **error) {
    g_autoptr(tn_estimator) estimator = g_new(tn_estimator, 1);
    *estimator = (tn_estimator){
        .context = {.allocate = allocate,
                    .random = random_fraction,
                    .scan = tn_host_scan,
                    .evaluate = tn_host_evaluate,
                    .default_selectivity = tn_host_default_selectivity,
                    .filter_sql = tn_host_filter_sql,
                    .fail = fail},
        .query_name = "",
        .setup = *setup,
        .arena = tn_arena_new(),
        .open_blocks = g_ptr_array_new(),
    };
    tn_host_offer_block_services(&estimator->context);
    spelling = tn_arena_strdup(estimator->arena, spelling);
    estimator->definition =
        find_definition(estimators, tn_parameters_name(estimator->arena, spelling), error);
    if (!estimator->definition || !read_arguments(estimator, spelling, error))
        return NULL;
    const char *fallback = estimator->definition->fallback;
    if (fallback && tn_estimators_find(estimators, fallback) != &tn_estimator_starrocks) {
        estimator->fallback = tn_estimator_new(estimators, fallback, setup, error);
        if (!estimator->fallback)
            return NULL;
    }
    return g_steal_pointer(&estimator);
}

static void drop_synopsis(tn_estimator *estimator) {
    if (!estimator->synopsis)
        return;
    while (estimator->open_blocks->len > 0)
        tn_host_end_block(g_ptr_array_index(estimator->open_blocks, 0));
    if (estimator->definition->on_free)
        estimator->definition->on_free(&estimator->context);
    g_clear_pointer(&estimator->synopsis, tn_arena_free);
}

void tn_estimator_free(tn_estimator *estimator) {
    if (!estimator)
        return;
    drop_synopsis(estimator);
    tn_estimator_free(estimator->fallback);
    g_ptr_array_unref(estimator->open_blocks);
    g_clear_error(&estimator->error);
    tn_arena_free(estimator->arena);
    g_free(estimator);
}

void tn_host_build(tn_estimator *estimator) {
    if (estimator->synopsis && estimator->covered.n == estimator->announced.n)
        return;
    drop_synopsis(estimator);
    double start = tn_host_seconds_now();
    estimator->synopsis = tn_arena_new();
    memset(&estimator->covered, 0, sizeof estimator->covered);
    TN_PUSH_ALL(estimator->synopsis, &estimator->covered, estimator->announced);
    estimator->context.state = NULL;
    estimator->context.synopsis_bytes = 0;
    estimator->random = tn_random_stream(estimator->setup.seed, "synopsis");
    if (!tn_host_describe_tables(estimator, &estimator->error))
        g_clear_pointer(&estimator->synopsis, tn_arena_free);
    else if (estimator->definition->on_build)
        estimator->definition->on_build(&estimator->context);
    estimator->usage.build_seconds += tn_host_seconds_now() - start;
    if (estimator->error)
        drop_synopsis(estimator);
}

static void announce_table(tn_estimator *estimator, const tn_table *table) {
    for (size_t i = 0; i < estimator->announced.n; i++) {
        if (estimator->announced.items[i] == table)
            return;
    }
    TN_PUSH(estimator->arena, &estimator->announced, table);
    const tn_table **tables = estimator->announced.items;
    size_t at = estimator->announced.n - 1;
    for (; at > 0 && g_ascii_strcasecmp(tables[at - 1]->name, table->name) > 0; at--)
        tables[at] = tables[at - 1];
    tables[at] = table;
    if (estimator->fallback)
        announce_table(estimator->fallback, table);
}

void tn_host_announce_node(tn_estimator *estimator, const tn_node *node) {
    if (node->kind == TN_NODE_SCAN)
        announce_table(estimator, node->scan.table);
    for (size_t i = 0; i < node->children.n; i++)
        tn_host_announce_node(estimator, node->children.items[i]);
}

/* A plan that is being rewritten may be in pieces, but its slots still name its tables. */
void tn_estimator_announce(tn_estimator *estimator, const tn_plan *plan) {
    for (size_t slot = 1; slot < plan->slots.n; slot++) {
        if (plan->slots.items[slot].table)
            announce_table(estimator, plan->slots.items[slot].table);
    }
    if (plan->root)
        tn_host_announce_node(estimator, plan->root);
}

void tn_estimator_name_query(tn_estimator *estimator, const char *name) {
    for (; estimator; estimator = estimator->fallback)
        estimator->query_name = name;
}

const char *tn_estimator_label(const tn_estimator *estimator) {
    return estimator->label;
}

void *tn_estimator_service(const tarn_estimator_context *context) {
    return ((const tn_estimator *)context)->setup.service;
}

const tn_table *tn_estimator_table(const tarn_estimator_context *context, const tarn_table *view) {
    return ((const tn_estimator *)context)->covered.items[view->index];
}

void tn_estimator_count_as_build(tarn_estimator_context *context, double seconds) {
    tn_estimator *estimator = tn_host_of(context);
    estimator->usage.build_seconds += seconds;
    estimator->usage.estimate_seconds -= seconds;
}

tn_rules_settings tn_estimator_settings(const tn_estimator *estimator) {
    bool has_settings = estimator && estimator->definition == &tn_estimator_starrocks;
    return tn_rules_read_settings(has_settings ? estimator->context.arguments : NULL);
}

bool tn_estimation_uses_rules_alone(const tn_estimation *estimation) {
    return !estimation->estimator || estimation->estimator->definition == &tn_estimator_starrocks;
}

tn_estimator_usage tn_estimator_usage_so_far(const tn_estimator *estimator) {
    tn_estimator_usage usage = estimator->usage;
    usage.synopsis_bytes = estimator->context.synopsis_bytes;
    return usage;
}

const char *tn_estimator_warning(const tn_estimator *estimator, tn_arena *arena) {
    if (2 * estimator->usage.n_fallbacks <= estimator->usage.n_estimates)
        return NULL;
    bool has_rows = false;
    for (size_t i = 0; i < estimator->announced.n; i++)
        has_rows |= estimator->announced.items[i]->source != NULL;
    return tn_arena_printf(arena, "estimator %s %sdeclined most sub-plans, which %s then estimated",
                           estimator->label, has_rows ? "" : "had no rows to read, and ",
                           estimator->fallback ? estimator->fallback->label
                                               : tn_estimator_starrocks.name);
}
