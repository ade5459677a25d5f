#include "tests/model/coordinator/driver.h"

#include <math.h>

static tn_test_driver *drive(const char *settings) {
    const char *spelling = tn_arena_printf(tn_test_arena(), "process:%s", settings);
    return tn_test_drive(
        (tn_coordinator_options){tn_test_policy(spelling), tn_test_cluster(3, 1, 3), .seed = 1});
}

/* A policy that runs `statement` on the event `name`, and otherwise does nothing. */
static tn_test_driver *drive_script(const char *name, const char *statement, const char *timeout) {
    const char *path =
        tn_test_write("policy.py", tn_arena_printf(tn_test_arena(),
                                                   "import json, os, sys, time\n"
                                                   "for line in sys.stdin:\n"
                                                   "    event, actions = json.loads(line), []\n"
                                                   "    if event['event'] in '%s'.split():\n"
                                                   "        %s\n"
                                                   "    print(json.dumps(actions), flush=True)\n",
                                                   name, statement));
    return drive(
        tn_arena_printf(tn_test_arena(), "command=python3 -S %s,timeout=%s", path, timeout));
}

Test(process_scheduler, the_example_takes_local_ranges) {
    cr_assert_str_eq(tn_test_placements(drive("command=python3 scenarios/policies/local_first.py"),
                                        "c b a c b a"),
                     "cbacba");
}

Test(process_scheduler, reserves_and_binds) {
    tn_test_driver *driver = drive_script(
        "ranges reservation",
        "actions = [{'action': 'bind', 'range': event['tag']}] if 'tag' in event else "
        "[{'action': 'reserve', 'worker': 2 - r['id'], 'tag': r['id']} for r in event['ranges']]",
        "60s");
    cr_assert_str_eq(tn_test_placements(driver, "- - -"), "cba");
}

static void assert_fails(tn_test_driver *driver, const char *message) {
    if (driver->coordinator)
        tn_test_submit(driver, 0, tn_test_remote_ranges(2), 2);
    cr_assert_not(tn_test_try_until(driver, INFINITY));
    tn_test_assert_contains(driver->error->message, "scheduler process:command=");
    tn_test_assert_contains(driver->error->message, message);
}

Test(process_scheduler, says_how_the_program_failed, .timeout = TN_TEST_HUNG_S) {
    const char *const cases[][2] = {
        {"sys.exit(3)", "on the event \"ranges\": the program exited with status 3"},
        {"os.kill(os.getpid(), 9)", "killed by signal 9"},
        {"print('hello')", "answered \"hello\", which is not a line of JSON"},
        {"actions = {}", "expected a list of actions"},
        {"actions = [7]", "expected an object"},
        {"actions = [{'action': 'asign'}]", "asign"},
        {"actions = [{'action': 'assign', 'range': 0}]", "worker"},
        {"actions = [{'action': 'assign', 'range': 9, 'worker': 0}]", "range 9, which was never"},
        {"actions = [{'action': 'bind', 'range': 0}]", "only a reservation takes a bind"},
        {"actions = [{'action': 'fail', 'message': 'no luck'}]", "no luck"},
        {"pass", "lost a range"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_fails(drive_script("ranges", cases[i][0], "60s"), cases[i][1]);
    assert_fails(drive_script("start", "time.sleep(600)", "100ms"), "no answer within 100 ms");
    assert_fails(drive("command=./no-such-program"), "did not start");
}
