/* The `process` estimator: a program answers for a whole join block at once, over JSON lines.
 * docs/estimators.md has the protocol. */
#include "base/child.h"
#include "model/estimators/estimation.h"

#include <float.h>

enum { COMMAND, TIMEOUT, MAX_BATCH };
enum { PROTOCOL_VERSION = 1 };

static const tarn_parameter parameters[] = {
    [COMMAND] = {"command", TARN_PARAMETER_TEXT,
                 .help = "The program and its arguments; no shell runs them"},
    [TIMEOUT] = {"timeout", TARN_PARAMETER_SECONDS, "30s", .help = "How long each answer may take",
                 .min = 0.001},
    [MAX_BATCH] = {"max_batch", TARN_PARAMETER_INTEGER, "20000",
                   .help = "A block with more sub-plans is asked about one at a time", .min = 1,
                   .max = 1e6},
    {0},
};

/* Sets in rising order of size and then of number, and the program's answer for each. */
typedef struct {
    tarn_relation_set *sets;
    double *rows;
    size_t n;
} batch;

static void add_subplan(cJSON *json, tarn_estimator_context *context, const tarn_block *block,
                        tarn_relation_set set) {
    cJSON *aliases = cJSON_AddArrayToObject(json, "aliases");
    cJSON *tables = cJSON_AddArrayToObject(json, "tables");
    for (tarn_relation_set rest = set; rest; rest &= rest - 1) {
        const tarn_relation *relation = &block->relations[tn_bitset_first(rest)];
        cJSON_AddItemToArray(aliases, cJSON_CreateString(relation->alias));
        cJSON_AddItemToArray(tables, relation->table ? cJSON_CreateString(relation->table->name)
                                                     : cJSON_CreateNull());
    }
    cJSON_AddStringToObject(json, "sql", context->subplan_sql(block, set));
}

static bool read_answer(const cJSON *answer, const batch *asked, GError **error) {
    tn_json_reader in = {.root = answer, .name = "the program's answer"};
    const char *complaint = cJSON_GetStringValue(tn_json_get(answer, "error"));
    if (complaint)
        return tn_fail(error, TN_ERROR_RUN, "the program reports: %.200s", complaint);
    tn_json_check_keys(&in, answer, TN_JSON_WORDS("rows"));
    tn_json_require(&in, answer, TN_JSON_WORDS("rows"));
    const cJSON *rows = tn_json_array(&in, answer, "rows"), *item;
    if ((size_t)cJSON_GetArraySize(rows) != asked->n) {
        tn_json_fail(&in, rows ? rows : answer,
                     "expected %zu numbers, one for each sub-plan, found %d", asked->n,
                     cJSON_GetArraySize(rows));
        return tn_json_finish(&in, error);
    }
    size_t i = 0;
    cJSON_ArrayForEach (item, rows) {
        asked->rows[i++] =
            cJSON_IsNull(item) ? TARN_DECLINE : tn_json_number(&in, item, NULL, 0, DBL_MAX, 0);
    }
    return tn_json_finish(&in, error);
}

static void stop(tarn_estimator_context *context) {
    if (context->state)
        tn_child_free(g_steal_pointer(&context->state));
}

/* A program that has failed is started anew for the next query. */
static void ask(tarn_estimator_context *context, const tarn_block *block, const batch *asked) {
    g_autoptr(cJSON) question = cJSON_CreateObject();
    cJSON_AddNumberToObject(question, "version", PROTOCOL_VERSION);
    cJSON_AddStringToObject(question, "query", block->query);
    cJSON_AddNumberToObject(question, "block", block->index);
    cJSON *subplans = cJSON_AddArrayToObject(question, "subplans");
    for (size_t i = 0; i < asked->n; i++)
        add_subplan(tn_json_push_object(subplans), context, block, asked->sets[i]);

    const tarn_argument *command = &context->arguments[COMMAND];
    g_autoptr(GError) error = NULL;
    if (!context->state)
        context->state = tn_child_start(command->text, command->folder,
                                        context->arguments[TIMEOUT].number, &error);
    g_autoptr(cJSON) answer = error ? NULL : tn_child_ask(context->state, question, &error);
    if (answer && read_answer(answer, asked, &error))
        return;
    context->fail(context, "%s", error->message);
    stop(context);
}

static bool is_lone_derived(const tarn_block *block, tarn_relation_set set) {
    return tn_bitset_size(set) == 1 && !block->relations[tn_bitset_first(set)].table;
}

static void on_block(tarn_estimator_context *context, tarn_block *block) {
    size_t n_sets;
    const tarn_relation_set *sets =
        context->subplans(block, (size_t)context->arguments[MAX_BATCH].integer, &n_sets);
    batch *all = block->state = context->allocate_for_block(block, 1, sizeof *all);
    all->sets = context->allocate_for_block(block, n_sets, sizeof *all->sets);
    all->rows = context->allocate_for_block(block, n_sets, sizeof *all->rows);
    for (size_t i = 0; i < n_sets; i++) {
        if (!is_lone_derived(block, sets[i]))
            all->sets[all->n++] = sets[i];
    }
    if (all->n > 0)
        ask(context, block, all);
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    const batch *all = block->state;
    const tarn_relation_set *found =
        bsearch(&set, all->sets, all->n, sizeof set, tn_input_sets_compare);
    if (found)
        return all->rows[found - all->sets];
    double rows = TARN_DECLINE;
    ask(context, block, &(batch){&set, &rows, 1});
    return rows;
}

const tarn_estimator tn_estimator_process = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "process",
    .summary = "Ask a program, such as a Python model, over JSON lines",
    .parameters = parameters,
    .on_free = stop,
    .on_block = on_block,
    .estimate = estimate,
};
