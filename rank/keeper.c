#include "rank/keeper.h"

#include "engine/netns/devices.h"
#include "engine/netns/folder.h"
#include "engine/netns/groups.h"
#include "engine/netns/network.h"
#include "engine/ranks/stream.h"
#include "engine/runtime/pacing.h"
#include "rank/mpirun.h"
#include "rank/relay.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TARN = STDIN_FILENO, LOOK_US = 5000 };
/* For the ranks to quit by themselves, and then for mpirun to end them. */
static const double GRACE_S = 1.5;

typedef struct {
    tn_arena *arena;
    tn_folder folder;
    GArray *held; /* descriptors of namespaces and devices */
    GPid mpirun;  /* 0 unless it is running */
    int signals;
} keeper;

/* In a session of its own, Ctrl-C does not reach it; any other signal to end becomes an event. */
static int detach(void) {
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t events;
    sigemptyset(&events);
    const int SIGNALS[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
        sigaddset(&events, SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &events, NULL);
    return signalfd(-1, &events, SFD_CLOEXEC);
}

static void limit_disks_and_cpu(keeper *k, const tn_site *site, tn_launch *launch) {
    if (geteuid() != 0) {
        launch->warning = "disks and CPU are not limited, as that needs root";
        return;
    }
    g_autoptr(GError) disk_fault = NULL;
    g_autoptr(GError) cpu_fault = NULL;
    if (tn_devices_make(k->folder.path, site, k->held, &disk_fault))
        launch->enforced |= TN_ENFORCED_DISKS;
    if (tn_groups_limit_cpu(k->folder.path, site, &cpu_fault))
        launch->enforced |= TN_ENFORCED_CPU;
    const GError *fault = disk_fault ? disk_fault : cpu_fault;
    const char *unlimited = !cpu_fault ? "disks are" : disk_fault ? "disks and CPU are" : "CPU is";
    if (fault)
        launch->warning =
            tn_arena_printf(k->arena, "%s not limited: %s", unlimited, fault->message);
}

static bool launch_site(keeper *k, const tn_site *site, GError **error) {
    if (!tn_folder_make(&k->folder, error))
        return false;
    g_autofree char *socket = tn_relay_path(k->folder.path);
    tn_launch launch = {.socket = socket};
    if (site->backend == TN_BACKEND_NETNS) {
        launch.enforced = TN_ENFORCED_LINKS;
        limit_disks_and_cpu(k, site, &launch);
        if (!tn_network_build(k->folder.path, site, k->held, error))
            return false;
    }
    if (!tn_mpirun_start(k->folder.path, site, &k->mpirun, error))
        return false;
    tn_wire wire = tn_wire_writer(g_byte_array_new());
    tn_wire_launch(&wire, &launch);
    g_auto(tn_letter) letter = {{.kind = TN_LETTER_LAUNCHED}, wire.out};
    tn_letter_write(TARN, &letter);
    return true;
}

static bool is_mpirun_running(keeper *k) {
    if (k->mpirun && waitpid(k->mpirun, NULL, WNOHANG) != 0)
        k->mpirun = 0;
    return k->mpirun;
}

/* Until `tarn` hangs up or a signal says to end. Fails if mpirun ends first. */
static bool stand_by(keeper *k, GError **error) {
    while (is_mpirun_running(k)) {
        struct pollfd events[] = {{.fd = TARN, .events = POLLIN},
                                  {.fd = k->signals, .events = POLLIN}};
        struct signalfd_siginfo signal;
        poll(events, G_N_ELEMENTS(events), -1);
        if (events[0].revents ||
            (events[1].revents && read(k->signals, &signal, sizeof signal) > 0 &&
             signal.ssi_signo != SIGCHLD))
            return true;
    }
    g_autofree char *complaint = tn_mpirun_complaint(k->folder.path);
    return tn_fail(error, TN_ERROR_IO, "mpirun ended: %s", complaint);
}

static void end_ranks(keeper *k) {
    const int SIGNALS[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        for (double end = tn_clock_now() + GRACE_S; is_mpirun_running(k) && tn_clock_now() < end;)
            g_usleep(LOOK_US);
        if (k->mpirun)
            kill(k->mpirun, SIGNALS[i]);
    }
    for (double end = tn_clock_now() + GRACE_S; tn_clock_now() < end;) {
        pid_t orphan = waitpid(-1, NULL, WNOHANG);
        if (orphan < 0)
            return;
        g_usleep(orphan == 0 ? LOOK_US : 0);
    }
}

/* False without an error if `tarn` has gone. */
static bool read_order(tn_arena *arena, tn_site *site, GError **error) {
    g_auto(tn_letter) order = {0};
    if (!tn_letter_read(TARN, &order, error) || order.envelope.kind != TN_LETTER_LAUNCH) {
        g_prefix_error(error, "tarn ");
        return false;
    }
    tn_wire wire = tn_wire_reader(order.body, arena);
    tn_wire_site(&wire, site);
    return tn_wire_finish(&wire, "a cluster", error);
}

void tn_keeper_run(void) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(int));
    keeper k = {.arena = arena, .held = held, .signals = detach()};
    tn_folder_sweep();
    tn_site site = {0};
    g_autoptr(GError) error = NULL;
    if (read_order(arena, &site, &error) && launch_site(&k, &site, &error))
        stand_by(&k, &error);
    if (error) {
        g_auto(tn_letter) letter =
            tn_letter_with_text((tn_envelope){.kind = TN_LETTER_FAILED}, error->message);
        tn_letter_write(TARN, &letter);
    }
    end_ranks(&k);
    for (guint i = 0; i < held->len; i++)
        close(g_array_index(held, int, i));
    tn_folder_remove(&k.folder);
}
