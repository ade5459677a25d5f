#include "engine/ranks/launcher.h"

#include "base/file.h"
#include "engine/netns/folder.h"
#include "engine/ranks/stream.h"
#include "engine/runtime/pacing.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { START_LIMIT_S = 60, RETRY_MS = 20, LAST_WORDS_S = 2 };

char *tn_sibling_program(const char *name) {
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(own ? own : ".");
    return g_build_filename(folder, name, NULL);
}

static char *find_rank_program(GError **error) {
    g_autofree char *path = tn_sibling_program("tarn-rank");
    if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
        return g_steal_pointer(&path);
    return tn_fail_null(error, TN_ERROR_IO,
                        "%s is missing; install Open MPI (libopenmpi-dev) and build Tarn again",
                        path);
}

/* Rank 0 has gone. A measured run now fails and names the cause; other work would not notice. */
static void end_soon(G_GNUC_UNUSED int number) {
    alarm(LAST_WORDS_S);
}

bool tn_ranks_take_over_launch(char **arguments, GError **error) {
    if (g_getenv(TN_RANKS_VARIABLE)) {
        sigaction(SIGHUP, &(struct sigaction){.sa_handler = end_soon, .sa_flags = SA_RESTART},
                  NULL);
        return true;
    }
    const char *n_ranks = g_getenv("OMPI_COMM_WORLD_SIZE");
    if (!n_ranks || strcmp(n_ranks, "1") == 0)
        return true;
    g_autofree char *program = find_rank_program(error);
    if (!program)
        return false;
    execv(program, arguments);
    return tn_file_fail(program, error);
}

static bool start_keeper(tn_ranks *ranks, GError **error) {
    g_autofree char *program = find_rank_program(error);
    int ends[2];
    if (!program)
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tn_fail(error, TN_ERROR_IO, "cannot make a socket: %s", g_strerror(errno));
    ranks->keeper_socket = ends[0];
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
    g_subprocess_launcher_take_stdin_fd(launcher, ends[1]);
    ranks->keeper = g_subprocess_launcher_spawn(launcher, error, program, "--keep", NULL);
    return ranks->keeper;
}

static bool hear_keeper(tn_ranks *ranks, tn_arena *arena, GError **error) {
    g_auto(tn_letter) letter = {0};
    g_autoptr(GError) fault = NULL;
    if (!tn_letter_read(ranks->keeper_socket, &letter, &fault))
        return tn_fail(error, TN_ERROR_IO, "tarn-rank %s",
                       fault ? fault->message : "ended before it had started the ranks");
    if (letter.envelope.kind == TN_LETTER_FAILED)
        return tn_fail(error, TN_ERROR_IO, "%s", tn_letter_text(&letter));
    if (letter.envelope.kind != TN_LETTER_LAUNCHED)
        return tn_fail(error, TN_ERROR_IO, "tarn-rank sent a letter out of turn");
    tn_wire wire = tn_wire_reader(letter.body, arena);
    tn_wire_launch(&wire, &ranks->launch);
    return tn_wire_finish(&wire, "the ranks' address", error);
}

static bool try_to_connect(const tn_ranks *ranks) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, ranks->launch.socket, sizeof address.sun_path);
    return connect(ranks->socket, (const struct sockaddr *)&address, sizeof address) == 0;
}

/* The keeper speaks again only if mpirun ends. */
static bool await_rank_0(tn_ranks *ranks, tn_arena *arena, GError **error) {
    for (double deadline = tn_clock_now() + START_LIMIT_S; !try_to_connect(ranks);) {
        struct pollfd keeper = {.fd = ranks->keeper_socket, .events = POLLIN};
        if (poll(&keeper, 1, RETRY_MS) > 0 && !hear_keeper(ranks, arena, error))
            return false;
        if (tn_clock_now() > deadline)
            return tn_fail(error, TN_ERROR_IO, "the ranks did not start within %d s",
                           START_LIMIT_S);
    }
    return true;
}

bool tn_ranks_start(tn_ranks *ranks, tn_arena *arena, tn_site site, GError **error) {
    *ranks = (tn_ranks){.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0),
                        .keeper_socket = -1,
                        .launch.socket = g_getenv(TN_RANKS_VARIABLE)};
    if (ranks->launch.socket && (site.backend != TN_BACKEND_MPI || site.hostfile))
        return tn_fail(error, TN_ERROR_INPUT, "%s starts ranks of its own; run tarn without mpirun",
                       site.hostfile ? "a host file" : "it");
    if (ranks->launch.socket)
        return try_to_connect(ranks) || tn_file_fail(ranks->launch.socket, error);
    if (!start_keeper(ranks, error))
        return false;
    tn_wire wire = tn_wire_writer(g_byte_array_new());
    tn_wire_site(&wire, &site);
    g_auto(tn_letter) letter = {{.kind = TN_LETTER_LAUNCH}, wire.out};
    tn_letter_write(ranks->keeper_socket, &letter);
    return hear_keeper(ranks, arena, error) && await_rank_0(ranks, arena, error);
}

void tn_ranks_stop(tn_ranks *ranks) {
    if (ranks->socket >= 0)
        close(ranks->socket);
    if (ranks->keeper_socket >= 0)
        close(ranks->keeper_socket);
    if (!ranks->keeper)
        return;
    if (!g_subprocess_wait_check(ranks->keeper, NULL, NULL))
        tn_folder_sweep();
    g_object_unref(ranks->keeper);
}
