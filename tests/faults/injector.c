#include "tests/faults/injector.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

typedef struct {
    unsigned number;
    const char *name;
    enum { BY_FILE, BY_PATH, BY_FILE_AND_PATH } subject; /* in the first arguments */
    bool changes;
} call;

#define CALL(word, ...)                                                                            \
    { .number = SYS_##word, .name = #word, __VA_ARGS__ }

static const call CALLS[] = {
    CALL(openat, BY_FILE_AND_PATH, .changes = true),
    CALL(newfstatat, BY_FILE_AND_PATH),
    CALL(read, BY_FILE),
    CALL(pread64, BY_FILE),
    CALL(getdents64, BY_FILE),
    CALL(flock, BY_FILE),
    CALL(fsync, BY_FILE),
    CALL(fchmod, BY_FILE),
    CALL(close, BY_FILE),
    CALL(write, BY_FILE, .changes = true),
#ifdef SYS_rename
    CALL(access, BY_PATH),
    CALL(readlink, BY_PATH),
    CALL(mkdir, BY_PATH, .changes = true),
    CALL(rmdir, BY_PATH, .changes = true),
    CALL(unlink, BY_PATH, .changes = true),
    CALL(rename, BY_PATH, .changes = true),
#else
    CALL(faccessat, BY_FILE_AND_PATH),
    CALL(readlinkat, BY_FILE_AND_PATH),
    CALL(mkdirat, BY_FILE_AND_PATH, .changes = true),
    CALL(unlinkat, BY_FILE_AND_PATH, .changes = true),
    CALL(renameat, BY_FILE_AND_PATH, .changes = true),
#endif
};

typedef struct {
    tn_injection injection;
    GRegex *except;
    const char *scratch; /* ends with a slash */
    char **command, **environment;
    GAsyncQueue *filtered; /* says that `listener` is set */
    int listener, ended;
    char *out, *err;
    int status;

    pid_t thread; /* of the program, that is waiting for an answer */
    size_t n_seen;
    int unclosed; /* whose close we failed, so that it stays open through no fault of the program */
    tn_faulty_run run;
} injector;

/* The filter holds for this thread and the processes that it starts. */
static int install_filter(const call *kind) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kind->number, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){G_N_ELEMENTS(code), code});
}

static gpointer run_filtered(gpointer data) {
    injector *self = data;
    self->listener = install_filter(&CALLS[self->injection.kind]);
    g_async_queue_push(self->filtered, self);
    if (self->listener >= 0)
        g_spawn_sync(NULL, self->command, self->environment, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
                     NULL, &self->out, &self->err, &self->status, NULL);
    eventfd_write(self->ended, 1);
    return NULL;
}

/* Not the thread that starts it, nor a process that it starts. */
static bool is_the_program(injector *self, pid_t thread) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", thread), *status = NULL;
    g_autofree char *as_child = g_strdup_printf("\nPPid:\t%d\n", getpid());
    if (!g_file_get_contents(path, &status, NULL, NULL) || !strstr(status, as_child))
        return false;
    self->thread = thread;
    return true;
}

static char *file_link(const injector *self, int file) {
    return g_strdup_printf("/proc/%d/fd/%d", self->thread, file);
}

static char *path_of_file(const injector *self, int file) {
    g_autofree char *link = file_link(self, file);
    char *path = g_file_read_link(link, NULL);
    return path ? path : g_strdup("");
}

static char *text_at(const injector *self, uint64_t address) {
    char text[PATH_MAX] = "";
    struct iovec there = {.iov_len = sizeof text - 1};
    memcpy(&there.iov_base, &address, sizeof there.iov_base);
    process_vm_readv(self->thread, &(struct iovec){text, sizeof text - 1}, 1, &there, 1, 0);
    return g_strdup(text);
}

static char *path_of_call(const injector *self, const call *kind, const struct seccomp_data *data) {
    int file = (int)data->args[0];
    if (kind->subject == BY_FILE)
        return path_of_file(self, file);
    g_autofree char *name = text_at(self, data->args[kind->subject == BY_FILE_AND_PATH]);
    if (kind->subject == BY_PATH || g_path_is_absolute(name) || file == AT_FDCWD)
        return g_steal_pointer(&name);
    g_autofree char *folder = path_of_file(self, file);
    return g_build_filename(folder, name, NULL);
}

static bool is_open_for_writing(const injector *self, int file) {
    g_autofree char *link = file_link(self, file);
    struct stat status;
    return lstat(link, &status) == 0 && (status.st_mode & S_IWUSR);
}

static void look_for_open_files(injector *self) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", self->thread);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        int file = (int)strtol(name, NULL, 10);
        g_autofree char *path = path_of_file(self, file);
        if (file != self->unclosed && g_str_has_prefix(path, self->scratch))
            self->run.left_open = tn_arena_strdup(tn_test_arena(), path);
    }
}

/* What the call is on, or NULL if it does not count. Nothing makes an open file's status
 * fail, nor its close unless it was written. */
static char *subject_of(const injector *self, const call *kind, const struct seccomp_data *data) {
    int file = (int)data->args[0];
    bool only_reads = kind->number == SYS_openat && !(data->args[2] & O_CREAT);
    if ((self->injection.effect == TN_INJECT_KILL && only_reads) ||
        (kind->number == SYS_newfstatat && (data->args[3] & AT_EMPTY_PATH)) ||
        (kind->number == SYS_close && !is_open_for_writing(self, file)))
        return NULL;
    if (kind->number == SYS_write && file == STDOUT_FILENO)
        return g_strdup("standard output");
    g_autofree char *path = path_of_call(self, kind, data);
    if (!g_str_has_prefix(path, self->scratch))
        return NULL;
    const char *name = path + strlen(self->scratch);
    return self->except && g_regex_match(self->except, name, 0, NULL) ? NULL : g_strdup(name);
}

static bool is_to_be_spoiled(injector *self, const struct seccomp_notif *notice) {
    const call *kind = &CALLS[self->injection.kind];
    if (!is_the_program(self, (pid_t)notice->pid))
        return false;
    if (notice->data.nr == SYS_exit_group) {
        look_for_open_files(self);
        return false;
    }
    g_autofree char *subject = subject_of(self, kind, &notice->data);
    if (!subject || self->n_seen++ != self->injection.number)
        return false;
    self->run.call = tn_arena_printf(tn_test_arena(), "%s %s", kind->name, subject);
    if (kind->number == SYS_close)
        self->unclosed = (int)notice->data.args[0];
    return true;
}

static void answer_call(injector *self) {
    struct seccomp_notif notice = {0};
    if (ioctl(self->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
        return;
    struct seccomp_notif_resp answer = {notice.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (is_to_be_spoiled(self, &notice)) {
        answer = (struct seccomp_notif_resp){notice.id, .error = -EIO};
        if (self->injection.effect == TN_INJECT_KILL)
            kill(self->thread, SIGKILL);
    }
    ioctl(self->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

static void supervise(injector *self) {
    GThread *thread = g_thread_new("filtered", run_filtered, self);
    g_async_queue_pop(self->filtered);
    struct pollfd watched[] = {{self->listener, POLLIN, 0}, {self->ended, POLLIN, 0}};
    while (!watched[1].revents) {
        if (poll(watched, G_N_ELEMENTS(watched), -1) > 0 && (watched[0].revents & POLLIN))
            answer_call(self);
    }
    close(self->listener);
    g_thread_join(thread);
}

bool tn_injection_is_over(const tn_injection *injection) {
    return injection->kind == G_N_ELEMENTS(CALLS);
}

static void move_on(tn_injection *injection, bool was_spoiled) {
    injection->n_spoiled += was_spoiled;
    injection->number = was_spoiled ? injection->number + 1 : 0;
    injection->kind += !was_spoiled;
    while (!tn_injection_is_over(injection) && injection->effect == TN_INJECT_KILL &&
           !CALLS[injection->kind].changes)
        injection->kind++;
}

tn_faulty_run tn_test_inject(tn_injection *injection, const char *const *arguments) {
    g_auto(GStrv) command = tn_test_command(arguments), environment = tn_test_environment();
    g_autoptr(GAsyncQueue) filtered = g_async_queue_new();
    g_autoptr(GRegex) except =
        injection->except ? g_regex_new(injection->except, 0, 0, NULL) : NULL;
    g_autofree char *scratch = g_strconcat(tn_test_path(""), "/", NULL);
    injector self = {*injection,
                     except,
                     scratch,
                     command,
                     environment,
                     filtered,
                     .ended = eventfd(0, EFD_CLOEXEC),
                     .unclosed = -1};
    supervise(&self);
    close(self.ended);
    if (self.listener < 0) {
        cr_assert(g_strcmp0(g_getenv("CI"), "true") != 0, "seccomp has no listeners here");
        cr_skip_test("seccomp has no listeners here");
    }
    g_autofree char *out = self.out, *err = self.err;
    cr_assert_not_null(out, "%s did not start", command[0]);
    self.run.status =
        WIFEXITED(self.status) ? WEXITSTATUS(self.status) : 128 + WTERMSIG(self.status);
    self.run.out = tn_arena_strdup(tn_test_arena(), out);
    self.run.err = tn_arena_strdup(tn_test_arena(), err);
    move_on(injection, self.run.call);
    return self.run;
}
