/* Reads the keys that govern a run: arrivals and limits. */
#include "model/scenario/loader.h"

#include <math.h>

enum { DEFAULT_RESTARTS = 3, MAX_RESTARTS = 1000 };
static const double MAX_ZIPF = 10, MIN_PER_SECOND = 1e-9;

static tn_arrivals read_arrivals(tn_json_reader *reader, const cJSON *json) {
    tn_arrivals arrivals = {.zipf = NAN};
    if (!json)
        return arrivals;
    tn_json_check_keys(reader, json,
                       TN_JSON_WORDS("process", "count", "zipf", "rate", "clients", "think"));
    tn_json_require(reader, json, TN_JSON_WORDS("process"));
    if (tn_json_choice(reader, json, "process", TN_JSON_WORDS("poisson", "closed"), 0) == 0) {
        arrivals.process = TN_ARRIVE_POISSON;
        tn_json_check_keys(reader, json, TN_JSON_WORDS("process", "count", "zipf", "rate"));
        tn_json_require(reader, json, TN_JSON_WORDS("rate"));
    } else {
        arrivals.process = TN_ARRIVE_CLOSED_LOOP;
        tn_json_check_keys(reader, json,
                           TN_JSON_WORDS("process", "count", "zipf", "clients", "think"));
    }
    arrivals.count = (uint32_t)tn_json_integer(reader, json, "count", 1, TN_MAX_QUERIES, 0);
    arrivals.zipf = tn_json_number(reader, json, "zipf", 0, MAX_ZIPF, NAN);
    arrivals.per_second = tn_json_number(reader, json, "rate", MIN_PER_SECOND, INFINITY, 1);
    arrivals.clients = (uint32_t)tn_json_integer(reader, json, "clients", 1, TN_MAX_QUERIES, 1);
    arrivals.think_s = tn_json_quantity(reader, json, "think", TN_UNIT_SECONDS, 0);
    return arrivals;
}

void tn_loader_read_rules(tn_loader *loader, const cJSON *root) {
    tn_json_reader *reader = &loader->reader;
    tn_run_rules *rules = &loader->scenario->rules;
    rules->arrivals = read_arrivals(reader, tn_json_get(root, "arrivals"));
    rules->concurrency =
        (uint32_t)tn_json_integer(reader, root, "concurrency", 1, TN_MAX_QUERIES, 0);
    rules->timeout_s = tn_json_quantity(reader, root, "timeout", TN_UNIT_SECONDS, INFINITY);
    if (rules->timeout_s == 0)
        tn_json_fail_expected(reader, tn_json_get(root, "timeout"), "a time above zero");
    rules->warmup_s = tn_json_quantity(reader, root, "warmup", TN_UNIT_SECONDS, 0);
    rules->warmup_queries =
        (uint32_t)tn_json_integer(reader, root, "warmup_queries", 0, TN_MAX_QUERIES, 0);
    rules->decision_s = tn_json_quantity(reader, root, "decision_time", TN_UNIT_SECONDS, 0);
    rules->max_restarts =
        (uint32_t)tn_json_integer(reader, root, "restarts", 0, MAX_RESTARTS, DEFAULT_RESTARTS);
}
