#include "base/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_ANSWER_BYTES = 256 << 20,
    READ_BYTES = 64 << 10,
    QUOTED_BYTES = 60,
    EXIT_PATIENCE_MS = 2000,
    MAX_POLL_MS = 60 * 1000,
};

struct tn_child {
    GPid pid; /* 0 once it has been waited for */
    /* A socket rather than pipes, because a write to it can fail without SIGPIPE. */
    int socket;
    double timeout_s;
    GString *unread;
    bool has_failed;
};

/* Returns an errno. GLib, like execvp, would hand a file that is no program to a shell. */
static int spawn(char **words, const char *folder, int socket, GPid *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder ? folder : ".");
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int failure = posix_spawnp(pid, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

tn_child *tn_child_start(const char *command, const char *folder, double timeout_s,
                         GError **error) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return tn_fail_null(error, TN_ERROR_INPUT, "expected a command, found \"%s\"", command);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tn_fail_null(error, TN_ERROR_IO, "cannot make a socket: %s", g_strerror(errno));
    g_autoptr(tn_child) child = g_new(tn_child, 1);
    *child = (tn_child){.socket = ends[0], .timeout_s = timeout_s, .unread = g_string_new(NULL)};
    GPid pid = 0;
    int failure = spawn(words, folder, ends[1], &pid);
    close(ends[1]);
    if (failure)
        return tn_fail_null(error, TN_ERROR_IO, "the program did not start: \"%s\": %s%s", words[0],
                            g_strerror(failure),
                            failure == ENOEXEC ? "; a script needs a #! line" : "");
    child->pid = pid;
    return g_steal_pointer(&child);
}

/* False if it is still running after that long. */
static bool await_exit(tn_child *child, int patience_ms, int *status) {
    for (int waited_ms = 0; waitpid(child->pid, status, WNOHANG) == 0; waited_ms++) {
        if (waited_ms >= patience_ms)
            return false;
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    child->pid = 0;
    return true;
}

void tn_child_free(tn_child *child) {
    if (!child)
        return;
    shutdown(child->socket, SHUT_WR);
    if (child->pid && !await_exit(child, child->has_failed ? 0 : EXIT_PATIENCE_MS, NULL)) {
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
    close(child->socket);
    g_string_free(child->unread, true);
    g_free(child);
}

static bool fail_closed(tn_child *child, GError **error) {
    int status = 0;
    if (!await_exit(child, EXIT_PATIENCE_MS, &status))
        return tn_fail(error, TN_ERROR_RUN, "the program closed its output without answering");
    if (WIFSIGNALED(status))
        return tn_fail(error, TN_ERROR_RUN, "the program was killed by signal %d (%s)",
                       WTERMSIG(status), g_strsignal(WTERMSIG(status)));
    return tn_fail(error, TN_ERROR_RUN, "the program exited with status %d without answering",
                   WEXITSTATUS(status));
}

static bool is_transient(void) {
    return errno == EAGAIN || errno == EINTR;
}

static bool read_some(tn_child *child, bool *has_line, GError **error) {
    char bytes[READ_BYTES];
    ssize_t n = recv(child->socket, bytes, sizeof bytes, MSG_DONTWAIT);
    if (n < 0 && is_transient())
        return true;
    if (n <= 0)
        return fail_closed(child, error);
    g_string_append_len(child->unread, bytes, n);
    *has_line |= memchr(bytes, '\n', (size_t)n) != NULL;
    return child->unread->len <= MAX_ANSWER_BYTES ||
           tn_fail(error, TN_ERROR_LIMIT, "the program's answer is longer than %d MiB",
                   MAX_ANSWER_BYTES >> 20);
}

/* Reads while it writes, so that neither side can block the other. */
static bool exchange(tn_child *child, const GString *question, GError **error) {
    double deadline_ms = (double)g_get_monotonic_time() / 1e3 + child->timeout_s * 1e3;
    bool has_line = false;
    for (size_t sent = 0; !has_line || sent < question->len;) {
        double left_ms = deadline_ms - (double)g_get_monotonic_time() / 1e3;
        if (left_ms <= 0)
            return tn_fail(error, TN_ERROR_LIMIT,
                           "the program gave no answer within %s; does it flush its output?",
                           tn_units_format(child->timeout_s, TN_UNIT_SECONDS).text);
        struct pollfd watched = {child->socket, sent < question->len ? POLLIN | POLLOUT : POLLIN,
                                 0};
        poll(&watched, 1, (int)MIN(left_ms + 1, MAX_POLL_MS));
        if ((watched.revents & ~POLLOUT) && !read_some(child, &has_line, error))
            return false;
        if (!(watched.revents & POLLOUT))
            continue;
        ssize_t n = send(child->socket, question->str + sent, question->len - sent,
                         MSG_DONTWAIT | MSG_NOSIGNAL);
        if (n < 0 && !is_transient())
            return fail_closed(child, error);
        sent += (size_t)MAX(n, 0);
    }
    return true;
}

static cJSON *take_answer(tn_child *child, GError **error) {
    const char *text = child->unread->str;
    size_t length = (size_t)((const char *)memchr(text, '\n', child->unread->len) - text);
    g_autofree char *line = g_strndup(text, length);
    g_autoptr(cJSON) answer = tn_json_parse(line, "answer", NULL);
    if (!answer) {
        g_autofree char *start = g_utf8_make_valid(line, (gssize)MIN(strlen(line), QUOTED_BYTES));
        return tn_fail_null(error, TN_ERROR_RUN,
                            "the program answered \"%s\", which is not a line of JSON", start);
    }
    if (child->unread->len > length + 1)
        return tn_fail_null(error, TN_ERROR_RUN, "the program answered with more than one line");
    g_string_truncate(child->unread, 0);
    return g_steal_pointer(&answer);
}

cJSON *tn_child_ask(tn_child *child, const cJSON *question, GError **error) {
    if (child->has_failed)
        return tn_fail_null(error, TN_ERROR_RUN, "the program has failed already");
    g_autoptr(GString) line = g_string_new(NULL);
    tn_json_append(line, question);
    g_string_append_c(line, '\n');
    cJSON *answer = exchange(child, line, error) ? take_answer(child, error) : NULL;
    child->has_failed = !answer;
    return answer;
}
