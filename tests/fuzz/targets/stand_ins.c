#include "tests/fuzz/targets/stand_ins.h"

#include "base/child.h"
#include "engine/lake/store/http.h"

#include <stdatomic.h>

/* The linker's names for a function and for what takes its place. */
#define WRAPPED(name)                                                                              \
    __typeof__(name) real_##name __asm__("__real_" #name);                                         \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name)

WRAPPED(tn_child_start);
WRAPPED(tn_child_ask);
WRAPPED(tn_child_free);
WRAPPED(tn_http_run);

/* The wrapped functions have no argument that could carry this. */
static struct {
    bool is_on;
    GStrv replies;
    size_t n_replies;
    atomic_size_t n_taken;
} state;

void tn_stand_ins_begin(void) {
    state.is_on = true;
}

void tn_stand_ins_end(void) {
    g_clear_pointer(&state.replies, g_strfreev);
    state.n_replies = 0;
    state.is_on = false;
}

bool tn_stand_ins_read_replies(const char *path, GError **error) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    g_strfreev(state.replies);
    state.replies = g_strsplit(text, "\n", 0);
    state.n_replies = g_strv_length(state.replies);
    state.n_taken = 0;
    return true;
}

static const char *next_reply(GError **error) {
    size_t position = state.n_taken++;
    return position < state.n_replies ? state.replies[position]
                                      : tn_fail_null(error, TN_ERROR_IO, "no reply is left");
}

tn_child *wrap_tn_child_start(const char *command, const char *folder, double timeout_s,
                              GError **error) {
    return state.is_on ? g_malloc(1) : real_tn_child_start(command, folder, timeout_s, error);
}

cJSON *wrap_tn_child_ask(tn_child *child, const cJSON *question, GError **error) {
    if (!state.is_on)
        return real_tn_child_ask(child, question, error);
    const char *reply = next_reply(error);
    return reply ? tn_json_parse(reply, "answer", error) : NULL;
}

void wrap_tn_child_free(tn_child *child) {
    if (state.is_on)
        g_free(child);
    else
        real_tn_child_free(child);
}

bool wrap_tn_http_run(tn_http *http, const tn_http_service *service,
                      const tn_http_request *requests, size_t n_requests, GError **error) {
    if (!state.is_on)
        return real_tn_http_run(http, service, requests, n_requests, error);
    if (n_requests != 1 || !requests->body)
        return tn_fail(error, TN_ERROR_IO, "only listings are served");
    const char *reply = next_reply(error);
    if (!reply)
        return false;
    g_string_assign(requests->body, reply + (*reply == '!'));
    g_autofree char *cause = *reply == '!' ? service->explain(requests->body) : NULL;
    return *reply != '!' || tn_fail(error, TN_ERROR_IO, "refused: %s", cause ? cause : "");
}
