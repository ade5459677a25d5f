/* The `mpi` and `netns` backends, through the program. Oracle: counts and least times derived by
 * hand, and the closed forms of numbers.h. A busy machine may make a run longer but never shorter.
 */
#include "engine/ranks/fidelity.h"
#include "engine/ranks/stream.h"
#include "tests/engine/runtime/numbers.h"
#include "tests/support/runs.h"
#include "tests/support/scenarios.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <signal.h>

#define MPIRUN                                                                                     \
    "mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated", "--mca",       \
        "btl", "vader,self", "--mca", "oob_tcp_if_include", "lo"

/* Each test has a temporary folder of its own, so that it sees only its own keeper's. */
static void set_up(void) {
    tn_test_require_ranks();
    g_mkdir(tn_test_path("t"), 0700);
    g_setenv("TMPDIR", tn_test_path("t"), TRUE);
    g_setenv("XDG_CACHE_HOME", tn_test_path("cache"), TRUE);
}

TestSuite(fleet, .init = set_up, .timeout = TN_TEST_HUNG_S);

static const char *scenario(const char *text) {
    return tn_test_write("s.json", g_strdelimit(tn_arena_strdup(tn_test_arena(), text), "'", '"'));
}

/* NULL if there is none. */
static const char *keepers_folder(void) {
    g_autoptr(GDir) temporary = g_dir_open(tn_test_path("t"), 0, NULL);
    for (const char *name; (name = g_dir_read_name(temporary));) {
        if (g_str_has_prefix(name, "tarn-ranks-"))
            return tn_arena_printf(tn_test_arena(), "%s/%s", tn_test_path("t"), name);
    }
    return NULL;
}

/* Of this test's ranks, the process of the one with this number; 0 if it is not running. */
static pid_t find_rank(const char *folder, int number) {
    g_autofree char *wanted = g_strdup_printf("OMPI_COMM_WORLD_RANK=%d", number);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; (name = g_dir_read_name(processes));) {
        g_autofree char *path = g_strdup_printf("/proc/%s/environ", name), *text = NULL;
        gsize length;
        if (g_file_get_contents(path, &text, &length, NULL) &&
            memmem(text, length, folder, strlen(folder)) &&
            memmem(text, length, wanted, strlen(wanted) + 1))
            return (pid_t)strtol(name, NULL, 10);
    }
    return 0;
}

static bool has_thread(pid_t process, const char *wanted) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task", process);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *id; threads && (id = g_dir_read_name(threads));) {
        g_autofree char *file = g_strdup_printf("%s/%s/comm", path, id), *name = NULL;
        if (g_file_get_contents(file, &name, NULL, NULL) && g_str_has_prefix(name, wanted))
            return true;
    }
    return false;
}

/* Returns once the run has begun on host "b", which is rank 2. */
static GSubprocess *start_endless_run(const char *backend, const char **folder) {
    const char *path = scenario(tn_arena_printf(
        tn_test_arena(),
        "{'backend': '%s', 'cluster': {'hosts': [{'name': 'a', 'core_speed': 0.05, 'disk_rate': "
        "1e6},"
        " {'name': 'b', 'slots': 0}]},"
        " 'workload': [{'arrival': 1000, 'scan': {'ranges': [{'bytes': 1, 'replicas': ['b']}]}}]}",
        backend));
    GSubprocess *tarn =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, NULL,
                         tn_test_program(), "measure", path, NULL);
    while (!(*folder = keepers_folder()) || !has_thread(find_rank(*folder, 2), "disk")) {
        cr_assert(g_subprocess_get_identifier(tarn), "tarn ended before its run began");
        g_usleep(G_USEC_PER_SEC / 20);
    }
    return tarn;
}

static void check_loss_of_host_b(int signal) {
    const char *folder;
    g_autoptr(GSubprocess) tarn = start_endless_run("mpi", &folder);
    cr_assert_eq(kill(find_rank(folder, 2), signal), 0);
    g_autofree char *out = NULL, *err = NULL;
    g_subprocess_communicate_utf8(tarn, NULL, NULL, &out, &err, NULL);
    cr_assert_eq(g_subprocess_get_exit_status(tarn), 1);
    cr_assert_str_eq(out, "");
    tn_test_assert_contains(err, "host \"b\" (rank 2");
    cr_assert_null(keepers_folder());
    cr_assert_eq(find_rank(folder, 1) + find_rank(folder, 2), 0);
}

Test(fleet, a_dead_rank_is_named) {
    check_loss_of_host_b(SIGKILL);
}

Test(fleet, a_silent_rank_is_named) {
    check_loss_of_host_b(SIGSTOP);
}

Test(fleet, netns_leaves_nothing_behind_when_tarn_is_killed) {
    const char *folder;
    g_autoptr(GSubprocess) tarn = start_endless_run("netns", &folder);
    g_autofree char *link = g_build_filename(folder, "cpu", NULL);
    g_autofree char *group = g_file_read_link(link, NULL); /* only root has one */
    g_subprocess_force_exit(tarn);
    g_subprocess_wait(tarn, NULL, NULL);
    while (keepers_folder())
        g_usleep(G_USEC_PER_SEC / 20);
    cr_assert(!group || !g_file_test(group, G_FILE_TEST_EXISTS));
    cr_assert_eq(find_rank(folder, 0) + find_rank(folder, 1) + find_rank(folder, 2), 0);
}

static bool is_enforced(const cJSON *run, const char *limit) {
    const cJSON *item;
    cJSON_ArrayForEach (item, tn_test_json_at(run, "enforced")) {
        if (g_str_equal(item->valuestring, limit))
            return true;
    }
    return false;
}

/* Four queries in turn, which each need 0.5 s of one resource: a NIC, an uplink, a disk, a core.
 * The kernel's limits let a first burst through, of up to a fifth of that. */
Test(fleet, netns_holds_each_resource_to_its_rate) {
    const cJSON *run = tn_test_json_at(
        TN_TEST_JSON(
            "measure",
            scenario(
                "{'backend': 'netns', 'concurrency': 1, 'cluster': {'link_sharing': 'host-pair',"
                " 'hosts': [{'name': 'w', 'rack': 'a', 'core_speed': 0.2},"
                "  {'name': 'nic', 'rack': 'a', 'slots': 0, 'nic': 4e6},"
                "  {'name': 'far', 'rack': 'b', 'slots': 0},"
                "  {'name': 'disk', 'rack': 'a', 'slots': 0, 'disk_rate': 4e6}],"
                " 'racks': {'b': {'uplink': 4e6}}}, 'workload': ["
                " {'scan': {'ranges': [{'bytes': 2e6, 'replicas': ['nic']}]}},"
                " {'scan': {'ranges': [{'bytes': 2e6, 'replicas': ['far']}]}},"
                " {'scan': {'ranges': [{'bytes': 2e6, 'replicas': ['disk:0']}]}},"
                " {'scan': {'ranges': [{'bytes': 1, 'cpu': 0.1, 'replicas': ['w']}]}}]}")),
        "runs.0");
    cr_assert_str_eq(tn_test_json_text(run, "backend"), "netns");
    cr_assert(is_enforced(run, "links"));
    cr_assert_eq(tn_test_json_number(run, "traffic.payload_bytes"), 6e6);
    cr_assert_gt(tn_test_json_number(run, "traffic.link_bytes"), 6e6);
    const char *const limits[] = {"links", "links", "disks", "cpu"};
    for (int i = 0; i < (int)G_N_ELEMENTS(limits); i++) {
        const cJSON *query = cJSON_GetArrayItem(tn_test_json_at(run, "queries"), i);
        double seconds =
            tn_test_json_number(query, "latency") - tn_test_json_number(query, "queued");
        if (is_enforced(run, limits[i]))
            cr_expect_gt(seconds, 0.35, "query %d took %g s", i, seconds);
        else
            tn_test_assert_contains(tn_test_json_text(run, "warnings.0"), "not limited");
    }
    cr_assert_null(keepers_folder());
}

Test(fleet, ranks_read_remote_ranges_once_and_then_from_their_caches) {
    tn_numbers_write(tn_test_path("lake"));
    tn_test_write("q.sql", "select digit, count(*) from n where i % 2 = 0 group by digit");
    const char *path = scenario(
        "{'backend': 'mpi', 'lake': 'lake', 'concurrency': 1, 'schedulers': ['starrocks'],"
        " 'cluster': {'hosts': [{'name': 's', 'count': 2, 'slots': 0},"
        "  {'name': 'w', 'count': 2, 'slots': 2, 'disks': 0, 'cache': {'size': '64 MB'}}]},"
        " 'layout': {'block_size': '256 KiB'}, 'workload': [{'sql': 'q.sql', 'repeat': 2}]}");
    const cJSON *simulated = tn_test_json_at(TN_TEST_JSON("simulate", path), "runs.0");
    const cJSON *run = tn_test_json_at(TN_TEST_JSON("measure", path, "--ranges"), "runs.0"), *range;
    tn_test_assert_same_work(simulated, run);
    cr_assert_eq(tn_test_json_number(run, "queries.1.rows"), 5);
    cr_assert_eq(cJSON_GetArraySize(tn_test_json_at(run, "enforced")), 0);
    cJSON_ArrayForEach (range, tn_test_json_at(run, "ranges")) {
        bool is_reread = tn_test_json_number(range, "query_index") == 1 &&
                         tn_test_json_number(range, "read_bytes") > 0;
        cr_assert_eq(cJSON_HasObjectItem(range, "cached"), is_reread);
    }
}

/* With 3 ranks the coordinator has one to itself, and with 2 it shares one. */
Test(fleet, tarn_runs_under_mpirun) {
    tn_numbers_write(tn_test_path("lake"));
    const char *const counts[] = {"3", "2"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(GSubprocess) mpirun = g_subprocess_new(
            G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, MPIRUN, "-np", counts[i], tn_test_program(),
            "sql", "--lake", tn_test_path("lake"), "--backend", "mpi", "--workers", "2", "--format",
            "csv", "-c", "select count(distinct shuffled) as n from n", NULL);
        g_autofree char *out = NULL;
        g_subprocess_communicate_utf8(mpirun, NULL, NULL, &out, NULL, NULL);
        cr_assert(g_subprocess_get_successful(mpirun));
        cr_assert_str_eq(out, "n\n300000\n");
    }
}

static void check_refusal(GSubprocess *taken, const char *cause) {
    g_autoptr(GSubprocess) mpirun = taken;
    g_autofree char *said = NULL;
    g_subprocess_communicate_utf8(mpirun, NULL, NULL, NULL, &said, NULL);
    cr_assert_not(g_subprocess_get_successful(mpirun));
    tn_test_assert_contains(said, cause);
}

Test(fleet, mpirun_does_not_measure_on_the_local_backend) {
    const char *path =
        scenario("{'cluster': {'hosts': [{'name': 'h'}]}, 'workload': [{'scan': {'blocks': 1}}]}");
    check_refusal(g_subprocess_new(G_SUBPROCESS_FLAGS_STDERR_PIPE, NULL, MPIRUN, "-np", "2",
                                   tn_test_program(), "measure", path, NULL),
                  "\"backend\": \"mpi\"");
}

/* The other build is a copy of this one, with another name written into it. */
Test(fleet, a_rank_of_another_build_is_named) {
    const char *own = tn_arena_printf(tn_test_arena(), "%s-rank", tn_test_program());
    g_autofree char *program = NULL;
    size_t bytes;
    cr_assert(g_file_get_contents(own, &program, &bytes, NULL));
    char *name = memmem(program, bytes, tn_build_name, sizeof tn_build_name);
    cr_assert_not_null(name);
    g_strlcpy(name, "9.9.9+other", sizeof tn_build_name);
    cr_assert(g_file_set_contents_full(tn_test_path("other"), program, (gssize)bytes,
                                       G_FILE_SET_CONTENTS_NONE, 0700, NULL));
    const char *path = scenario("{'backend': 'mpi', 'cluster': {'hosts': [{'name': 'h'}]},"
                                " 'workload': [{'scan': {'blocks': 1}}]}");
    check_refusal(g_subprocess_new(G_SUBPROCESS_FLAGS_STDERR_PIPE, NULL, MPIRUN, "-np", "1", own,
                                   "measure", path, ":", "-np", "1", tn_test_path("other"), NULL),
                  "rank 1 is build 9.9.9+other of Tarn");
}

/* The scheduler writes tarn's process id to a file, and then never answers. */
Test(fleet, ending_mpirun_ends_tarn) {
    tn_test_write("policy.sh", "echo $PPID > draft; mv draft id; exec cat 3>&1 > /dev/null\n");
    const char *path =
        scenario("{'cluster': {'hosts': [{'name': 'h'}]}, 'workload': [{'scan': {'blocks': 1}}],"
                 " 'schedulers': ['process:command=sh policy.sh,timeout=1h']}");
    g_autoptr(GSubprocess) mpirun =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL, MPIRUN, "-np", "2",
                         tn_test_program(), "simulate", path, NULL);
    while (!g_file_test(tn_test_path("id"), G_FILE_TEST_EXISTS))
        g_usleep(G_USEC_PER_SEC / 20);
    g_autofree char *program =
        g_strdup_printf("/proc/%ld/exe", strtol(tn_test_read(tn_test_path("id")), NULL, 10));
    cr_assert(g_file_test(program, G_FILE_TEST_EXISTS));
    g_subprocess_send_signal(mpirun, SIGINT);
    g_subprocess_wait(mpirun, NULL, NULL);
    while (g_file_test(program, G_FILE_TEST_EXISTS) || keepers_folder())
        g_usleep(G_USEC_PER_SEC / 20);
}

/* One read of the whole range would outlast the limit on a rank's silence. */
Test(fleet, a_timeout_on_a_slow_disk_is_not_a_dead_rank) {
    const cJSON *json = TN_TEST_JSON(
        "measure",
        scenario("{'backend': 'netns', 'timeout': 0.5, 'cluster': {'hosts': [{'name': 'h',"
                 " 'disk_rate': 5e4}]}, 'workload': [{'scan': {'ranges':"
                 " [{'bytes': 1e6, 'cpu': 5, 'replicas': ['h:0']}]}}]}"));
    tn_test_assert_contains(tn_test_json_text(json, "runs.0.queries.0.reason"), "had not ended");
    cr_assert_null(keepers_folder());
}

Test(fleet, what_a_backend_cannot_give_is_refused) {
    const char *const cases[][2] = {
        {"'backend': 'netns', 'cluster': {'hosts': [{'name': 'h', 'count': 65}]}",
         "at most 64 hosts"},
        {"'backend': 'netns', 'cluster': {'hosts': [{'name': 'h'}], 'latency': '1 ms'}", "latency"},
        {"'backend': 'netns', 'cluster': {'hosts': [{'name': 'h'}]},"
         " 'faults': [{'host': 'h', 'at': 1, 'event': 'slow', 'speed': 0.5}]",
         "once a run has begun"},
        {"'backend': 'mpi', 'hostfile': 'absent', 'cluster': {'hosts': [{'name': 'h'}]}",
         "absent: "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        tn_test_run run = TN_TEST_TARN(
            "measure",
            scenario(tn_arena_printf(tn_test_arena(), "{%s, 'workload': [{'scan': {'blocks': 1}}]}",
                                     cases[i][0])));
        cr_assert_eq(run.status, 1);
        tn_test_assert_contains(run.err, "cannot start");
        tn_test_assert_contains(run.err, cases[i][1]);
    }
}

Test(fidelity, data_that_went_around_the_links_fails_the_run) {
    g_autoptr(tn_record) record = tn_record_new();
    g_autoptr(GError) error = NULL;
    const tn_host_report report = {.traffic = {.payload_bytes = 1000, .link_bytes = 999}};
    cr_assert_not(
        tn_fidelity_review(record, tn_cluster_plain(tn_test_arena(), 1, 1), &report, 0, &error));
    tn_test_assert_contains(error->message, "only 999 crossed its link");
}

Test(fidelity, more_cores_than_the_machine_has_bring_a_warning) {
    g_autoptr(tn_record) record = tn_record_new();
    const tn_cluster *cluster = tn_cluster_plain(tn_test_arena(), 1, g_get_num_processors() + 1);
    cr_assert(tn_fidelity_review(record, cluster, &(tn_host_report){0}, 0, NULL));
    cr_assert_eq(record->warnings.n, 1);
    tn_test_assert_contains(record->warnings.items[0], "this machine is too small");
}
