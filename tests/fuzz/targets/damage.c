/* Runs a query on two workers whose messages are damaged on their way.
 *
 * Each line of the input is "KIND CHANGE NUMBER [BYTE]", and applies to all messages of that kind:
 *     byte N B    sets the body's byte N, modulo its length, to B
 *     size N      cuts or pads the body; `size -1` removes it
 *     kind N, execution N, subject N, pipeline N    add 256 N to that field of the header
 * The line "query N" chooses the query.
 *
 * Damage that leaves a well-formed plan or header is not made: only a checksum can notice it. */
#include "engine/runtime/driver.h"
#include "engine/runtime/wire.h"
#include "engine/runtime/worker.h"
#include "tests/fuzz/targets/readers.h"

enum { N_WORKERS = 2, MOST_BYTES = 4096, HEADER_STEP = 256 };
/* A worker keeps the messages of an unknown execution for later, so their query only waits. */
static const double PATIENCE_S = 0.05;

static const char *const QUERIES[] = {
    "SELECT t.s, t.b > 1, u.d, u.b FROM t JOIN t AS u USING (a) LIMIT 2",
    "SELECT s, avg(t.b), min(t.d), count(*) FROM t JOIN t AS u USING (s) GROUP BY 1 ORDER BY 1",
    "WITH c AS MATERIALIZED (SELECT a, sum(b) AS n FROM t GROUP BY ROLLUP (a)) "
    "SELECT rank() OVER (PARTITION BY a ORDER BY n) FROM c WHERE a > (SELECT a FROM c WHERE a = 1) "
    "UNION ALL VALUES (1) OFFSET 1",
};

static const char *const KINDS[] = {
    [TN_MESSAGE_OPEN] = "open",
    [TN_MESSAGE_FILTER] = "filter",
    [TN_MESSAGE_START] = "start",
    [TN_MESSAGE_CANCEL] = "cancel",
    [TN_MESSAGE_BREAK] = "break",
    [TN_MESSAGE_SCAN_DONE] = "scan_done",
    [TN_MESSAGE_STOP] = "stop",
    [TN_MESSAGE_CLOSE] = "close",
    [TN_MESSAGE_ROWS] = "rows",
    [TN_MESSAGE_ROWS_END] = "rows_end",
    [TN_MESSAGE_TASK_DONE] = "task_done",
    [TN_MESSAGE_KEYS] = "keys",
    [TN_MESSAGE_LIMIT_REACHED] = "limit_reached",
    [TN_MESSAGE_PIPELINE_DONE] = "pipeline_done",
    [TN_MESSAGE_RESULT] = "result",
    [TN_MESSAGE_ERROR] = "error",
    [TN_MESSAGE_CLOSED] = "closed",
    NULL,
};

static const char *const CHANGES[] = {"byte",    "size",     "kind", "execution",
                                      "subject", "pipeline", NULL};

typedef struct {
    const char *kind, *what;
    int64_t number;
    uint8_t byte;
} change;

typedef struct {
    tn_transport transport;
    TN_LIST(change) changes;
    size_t query;
    tn_endpoint *driver;
    tn_worker *workers[N_WORKERS];
} bad_transport;

/* Garbled lines are refused, which saves the time of a query. */
static bool read_line(tn_arena *arena, const char *line, bad_transport *bad, GError **error) {
    g_auto(GStrv) words = g_strsplit(line, " ", 4);
    guint n = g_strv_length(words);
    if (n == 2 && strcmp(words[0], "query") == 0)
        bad->query = g_ascii_strtoull(words[1], NULL, 10) % G_N_ELEMENTS(QUERIES);
    else if (n >= 3 && g_strv_contains(KINDS, words[0]) && g_strv_contains(CHANGES, words[1]))
        TN_PUSH(arena, &bad->changes,
                (change){tn_arena_strdup(arena, words[0]), tn_arena_strdup(arena, words[1]),
                         g_ascii_strtoll(words[2], NULL, 10),
                         n > 3 ? (uint8_t)g_ascii_strtoull(words[3], NULL, 10) : 0});
    else if (n > 0)
        return tn_fail(error, TN_ERROR_USAGE, "expected KIND CHANGE NUMBER");
    return true;
}

static void resize(GByteArray **body, int64_t bytes) {
    if (bytes < 0)
        g_clear_pointer(body, g_byte_array_unref);
    while (*body && (*body)->len < MIN(bytes, MOST_BYTES))
        g_byte_array_append(*body, &(guint8){0}, 1);
    if (*body && (*body)->len > bytes)
        g_byte_array_set_size(*body, (guint)bytes);
}

static void apply(const change *c, tn_message *message) {
    tn_message_header *header = &message->header;
    uint32_t step = (uint32_t)c->number * HEADER_STEP;
    if (strcmp(c->what, "byte") == 0 && message->body && message->body->len > 0)
        message->body->data[(uint64_t)c->number % message->body->len] = c->byte;
    else if (strcmp(c->what, "size") == 0)
        resize(&message->body, c->number);
    else if (strcmp(c->what, "kind") == 0)
        header->kind += step;
    else if (strcmp(c->what, "execution") == 0)
        header->execution += step;
    else if (strcmp(c->what, "subject") == 0)
        header->subject += step;
    else if (strcmp(c->what, "pipeline") == 0 && header->kind == TN_MESSAGE_START)
        header->order.pipeline += step;
}

static void send_badly(tn_transport *self, tarn_host_id to, const tn_message *message) {
    const bad_transport *bad = (const bad_transport *)self;
    tn_message damaged = {message->header, NULL};
    if (message->body)
        damaged.body =
            g_byte_array_append(g_byte_array_new(), message->body->data, message->body->len);
    for (size_t i = 0; i < bad->changes.n; i++) {
        if (strcmp(bad->changes.items[i].kind, KINDS[message->header.kind]) == 0)
            apply(&bad->changes.items[i], &damaged);
    }
    g_autoptr(GByteArray) body = damaged.body;
    if (damaged.header.kind == TN_MESSAGE_OPEN && body && tn_fuzz_decode_plan(body, NULL))
        damaged.body = message->body;
    tn_endpoint *endpoint = to == TN_DRIVER ? bad->driver : tn_worker_endpoint(bad->workers[to]);
    endpoint->deliver(endpoint, &damaged);
}

static bool run(const tn_job *job, const tn_engine_options *options, bad_transport *bad,
                GError **error) {
    tn_budget budget = {.limit = options->memory_bytes};
    tn_driver *driver =
        tn_driver_new(&(tn_driver_setup){job, options, &bad->transport, &budget, NULL}, error);
    if (!driver)
        return false;
    bad->driver = tn_driver_endpoint(driver);
    for (tarn_host_id id = 0; id < N_WORKERS; id++)
        bad->workers[id] = tn_worker_new(&(tn_worker_setup){
            id, &job->cluster->hosts[id], &bad->transport, &budget, .scratch_file = -1});
    g_autoptr(tn_outcome) outcome = tn_driver_run(driver, error);
    void (*const STEPS[])(tn_worker *) = {tn_worker_stop, tn_worker_join, tn_worker_free};
    for (size_t step = 0; step < G_N_ELEMENTS(STEPS); step++) {
        for (tarn_host_id id = 0; id < N_WORKERS; id++)
            STEPS[step](bad->workers[id]);
    }
    tn_driver_free(driver);
    return outcome && (!outcome->queries[0].error ||
                       tn_fail(error, TN_ERROR_RUN, "%s", outcome->queries[0].error->message));
}

bool tn_fuzz_damage(const char *folder, const char *path, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    bad_transport bad = {.transport.send = send_badly};
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (size_t i = 0; lines[i]; i++) {
        if (!read_line(arena, lines[i], &bad, error))
            return false;
    }

    tn_fuzz_put_table(folder);
    g_autoptr(tn_workbench) workbench =
        tn_fuzz_workbench((tn_session_sources){.lake = folder}, NULL, error);
    tn_statement_list statements = {0};
    if (!workbench ||
        !tn_sql_split(arena, (tn_sql_source){"sql", QUERIES[bad.query]}, &statements, error))
        return false;
    workbench->planning.join_distribution = TN_JOIN_SHUFFLE;
    g_autoptr(tn_plan) plan = tn_workbench_plan(workbench, statements.items, error);
    g_autoptr(tn_job) job = plan ? tn_job_plain(plan, N_WORKERS, 1, error) : NULL;
    tn_engine_options options = workbench->running;
    options.results = tn_fuzz_sink;
    for (size_t i = 0; i < bad.changes.n; i++) {
        if (strcmp(bad.changes.items[i].what, "execution") == 0)
            options.timeout_s = PATIENCE_S;
    }
    return job && run(job, &options, &bad, error);
}
