/* The `file` estimator: numbers that were made elsewhere, looked up by sub-plan. */
#include "bench/estimate/numbers.h"
#include "bench/session.h"

enum { PATH, SUBPLANS, AMBIGUOUS };
enum { AMBIGUOUS_FAIL, AMBIGUOUS_DECLINE };

static const tarn_parameter parameters[] = {
    [PATH] = {"path", TARN_PARAMETER_PATH,
              .help = "JSON as `tarn estimate` prints it, count||SQL lines, or a number a line"},
    [SUBPLANS] = {"subplans", TARN_PARAMETER_PATH, "",
                  .help = "The file of queries that bare numbers are for, if not the workload"},
    [AMBIGUOUS] = {"ambiguous", TARN_PARAMETER_CHOICE, "fail",
                   .help = "What to do with a sub-plan that has several numbers",
                   .choices = (const char *const[]){"fail", "decline", NULL}},
    {0},
};

static void on_build(tarn_estimator_context *context) {
    tn_session *session = tn_estimator_service(context);
    const char *subplans = context->arguments[SUBPLANS].text;
    tn_numbers_source source = {
        .path = context->arguments[PATH].text,
        .subplans = *subplans ? subplans : NULL,
        .workload = session->workload,
        .skips_ambiguous = context->arguments[AMBIGUOUS].integer == AMBIGUOUS_DECLINE,
    };
    g_autoptr(GError) error = NULL;
    context->state = tn_numbers_read(session->catalog, &source, &error);
    if (error)
        context->fail(context, "%s", error->message);
}

static void on_free(tarn_estimator_context *context) {
    tn_numbers_free(context->state);
}

static double estimate(tarn_estimator_context *context, tarn_block *block, tarn_relation_set set) {
    double rows;
    g_autoptr(GError) error = NULL;
    if (!tn_numbers_find(context->state, block->query, tn_estimator_block(block), set, &rows,
                         &error))
        context->fail(context, "%s", error->message);
    if (isnan(rows))
        return TARN_DECLINE;
    context->explain(block, "from %s", context->arguments[PATH].text);
    return rows;
}

const tarn_estimator tn_estimator_file = {
    .abi_version = TARN_ESTIMATOR_ABI,
    .name = "file",
    .summary = "Look sub-plans up in a file of numbers, such as papers publish",
    .parameters = parameters,
    .on_build = on_build,
    .on_free = on_free,
    .estimate = estimate,
};
