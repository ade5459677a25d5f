/* Oracle: times and places worked out by hand from the contract in tarn/scheduler.h. */
#include "tests/model/coordinator/driver.h"
#include "tests/support/scenarios.h"

#include <math.h>

static const tn_policy *policy_of(tarn_scheduler scheduler) {
    tn_policy *policy = TN_NEW(tn_test_arena(), tn_policy);
    *policy =
        (tn_policy){.spelling = "mine",
                    .scheduler = tn_arena_copy(tn_test_arena(), &scheduler, sizeof scheduler)};
    return policy;
}

/* Three hosts of one slot; c is alone in its rack. */
static tn_test_driver *drive(tarn_scheduler scheduler, double latency, double decision_s) {
    tarn_cluster *cluster = tn_test_cluster(3, 1, 2);
    cluster->latency = latency;
    return tn_test_drive((tn_coordinator_options){policy_of(scheduler), cluster, .seed = 1,
                                                  .decision_seconds = decision_s});
}

static void submit(tn_test_driver *driver, const char *words) {
    size_t n = 0;
    const tarn_range *ranges = tn_test_ranges(words, &n);
    tn_test_submit(driver, 0, ranges, n);
}

static double start_s(const tn_test_driver *driver, uint32_t range) {
    return tn_test_finished(driver, 0, 0, range)->at_s;
}

static void to_first(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    for (size_t i = 0; i < n; i++)
        context->assign(context, ids[i], context->workers(context, scan->query).ids[0]);
}

static const tarn_scheduler ALL_TO_FIRST = {.on_ranges = to_first};

Test(coordinator, queued_ranges_pay_the_latency_once) {
    tn_test_driver *driver = drive(ALL_TO_FIRST, 0.25, 0);
    cr_assert_str_eq(tn_test_placements(driver, "- - -"), "aaa");
    for (uint32_t i = 0; i < 3; i++)
        TN_ASSERT_CLOSE(start_s(driver, i), 0.25 + i);
    TN_ASSERT_CLOSE(tn_test_find(driver, TN_COMMAND_SCAN_DONE)->at_s, 3.5);
}

Test(coordinator, decisions_take_their_time_one_after_another) {
    tn_test_driver *driver = drive(ALL_TO_FIRST, 0.25, 2);
    tn_test_placements(driver, "- - -");
    for (uint32_t i = 0; i < 3; i++)
        TN_ASSERT_CLOSE(start_s(driver, i), 2.25 + 2 * i);
}

static tarn_range_id first_waiting(const tarn_context *context) {
    for (tarn_range_id id = 0; context->scan(context, id); id++) {
        if (context->range_state(context, id) == TARN_RANGE_WAITING)
            return id;
    }
    return TARN_NO_RANGE;
}

static void ask_for_slots(tarn_context *context, G_GNUC_UNUSED tarn_scan *scan,
                          G_GNUC_UNUSED const tarn_range_id *ids, G_GNUC_UNUSED size_t n) {
    context->offer_slots(context);
}

static void pull(tarn_context *context, tarn_host_id worker) {
    if (first_waiting(context) != TARN_NO_RANGE)
        context->assign(context, first_waiting(context), worker);
}

static const tarn_scheduler PULLING = {.on_ranges = ask_for_slots, .on_slot_free = pull};

Test(coordinator, pulled_ranges_pay_a_round_trip_each) {
    tn_test_driver *driver = drive(PULLING, 0.25, 0);
    cr_assert_str_eq(tn_test_placements(driver, "- - - - - - -"), "abcabca");
    TN_ASSERT_CLOSE(start_s(driver, 3), 1.75);
    TN_ASSERT_CLOSE(start_s(driver, 6), 3.25);
}

static void reserve_on_b(tarn_context *context, G_GNUC_UNUSED tarn_scan *scan,
                         G_GNUC_UNUSED const tarn_range_id *ids, size_t n) {
    for (size_t i = 0; i <= n; i++)
        context->reserve(context, 1, i);
}

static tarn_range_id bind_but_first(tarn_context *context, G_GNUC_UNUSED tarn_host_id worker,
                                    uint64_t tag) {
    return tag == 0 ? TARN_NO_RANGE : first_waiting(context);
}

Test(coordinator, a_reservation_holds_its_slot_for_a_round_trip) {
    tn_test_driver *driver = drive(
        (tarn_scheduler){.on_ranges = reserve_on_b, .on_reservation = bind_but_first}, 0.25, 0);
    cr_assert_str_eq(tn_test_placements(driver, "- -"), "bb");
    TN_ASSERT_CLOSE(start_s(driver, 0), 1.25);
    TN_ASSERT_CLOSE(start_s(driver, 1), 2.75);
}

static void assign_then_revoke(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids,
                               size_t n) {
    to_first(context, scan, ids, n);
    for (size_t i = 0; i < n; i++)
        context->set_timer(context, 0.5, ids[i]);
}

static void revoke_tagged(tarn_context *context, uint64_t id) {
    context->revoke(context, (tarn_range_id)id);
}

static void move_to_b(tarn_context *context, tarn_range_id id, bool is_waiting) {
    cr_assert_eq(is_waiting, id == 1);
    if (is_waiting)
        context->assign(context, id, 1);
}

Test(coordinator, only_an_unstarted_range_comes_back) {
    tn_test_driver *driver = drive((tarn_scheduler){.on_ranges = assign_then_revoke,
                                                    .on_timer = revoke_tagged,
                                                    .on_revoked = move_to_b},
                                   0.25, 0);
    cr_assert_str_eq(tn_test_placements(driver, "- -"), "ab");
    TN_ASSERT_CLOSE(start_s(driver, 1), 0.5 + 3 * 0.25);
}

static void back_up_on_b(tarn_context *context, tarn_range_id id, tarn_host_id worker) {
    if (worker == 0 && context->backup(context, (tarn_placement){id, .worker = 1}))
        cr_assert_not(context->backup(context, (tarn_placement){id, .worker = 2}));
}

static const tarn_scheduler BACKING_UP = {.on_ranges = to_first, .on_range_start = back_up_on_b};

Test(coordinator, the_first_copy_to_finish_counts) {
    tn_test_driver *driver = drive(BACKING_UP, 0.25, 0);
    driver->slowness[0] = 10;
    cr_assert_str_eq(tn_test_placements(driver, "-"), "b");
    TN_ASSERT_CLOSE(start_s(driver, 0), 0.75);
    cr_assert_eq(tn_test_find(driver, TN_COMMAND_CANCEL)->command.worker, 0);
}

Test(coordinator, copies_that_finish_together_count_once) {
    cr_assert_eq(strlen(tn_test_placements(drive(BACKING_UP, 0, 0), "- - -")), 3);
}

static void submit_sql(tn_test_driver *driver, size_t n) {
    tn_coordinator_start_query(driver->coordinator, driver->now, 0, TN_QUERY_SQL);
    tn_coordinator_offer_scan(driver->coordinator, driver->now, 0, 0, tn_test_remote_ranges(n), n);
}

Test(coordinator, sql_ranges_get_no_backup) {
    tn_test_driver *driver = drive(BACKING_UP, 0, 0);
    submit_sql(driver, 1);
    tn_test_run_until(driver, INFINITY);
    cr_assert_eq(driver->log.n, 2);
}

Test(coordinator, a_lost_workers_ranges_are_placed_again) {
    tn_test_driver *driver = drive(ALL_TO_FIRST, 0, 0);
    submit(driver, "- - -");
    tn_test_run_until(driver, 1.5);
    tn_coordinator_set_host(driver->coordinator, 1.5, 0, false);
    tn_test_run_until(driver, INFINITY);
    cr_assert_eq(tn_test_finished(driver, 0, 0, 0)->command.worker, 0);
    cr_assert_eq(tn_test_finished(driver, 0, 0, 1)->command.worker, 1);
    TN_ASSERT_CLOSE(tn_test_find(driver, TN_COMMAND_SCAN_DONE)->at_s, 3.5);
}

Test(coordinator, a_sql_query_ends_with_its_worker) {
    tn_test_driver *driver = drive(ALL_TO_FIRST, 0, 0);
    submit_sql(driver, 3);
    tn_test_run_until(driver, 1.5);
    tn_coordinator_set_host(driver->coordinator, 1.5, 2, false);
    tn_test_run_until(driver, INFINITY);
    cr_assert_str_eq(tn_test_find(driver, TN_COMMAND_WORKER_LOST)->command.reason,
                     "worker c was lost");
    cr_assert_null(tn_test_find(driver, TN_COMMAND_SCAN_DONE));
    cr_assert_eq(tn_test_find(driver, TN_COMMAND_CANCEL)->command.range, 1);
}

Test(coordinator, a_worker_that_joins_serves_bare_scans_only) {
    for (int is_sql = 0; is_sql <= 1; is_sql++) {
        tn_test_driver *driver = drive(ALL_TO_FIRST, 0, 0);
        tn_coordinator_set_host(driver->coordinator, 0, 0, false);
        tn_coordinator_start_query(driver->coordinator, 0, 0,
                                   is_sql ? TN_QUERY_SQL : TN_QUERY_BARE);
        tn_coordinator_set_host(driver->coordinator, 0, 0, true);
        tn_coordinator_offer_scan(driver->coordinator, 0, 0, 0, tn_test_remote_ranges(1), 1);
        tn_test_run_until(driver, INFINITY);
        cr_assert_eq(tn_test_finished(driver, 0, 0, 0)->command.worker, is_sql ? 1 : 0);
    }
}

Test(coordinator, a_stopped_scan_starts_nothing_more) {
    tn_test_driver *driver = drive(PULLING, 0, 0);
    submit(driver, "- - - - - - -");
    tn_test_run_until(driver, 0.5);
    tn_coordinator_stop_scan(driver->coordinator, 0.5, 0, 0);
    tn_test_run_until(driver, INFINITY);
    cr_assert_eq(driver->log.n, 3 + 3 + 1);
    TN_ASSERT_CLOSE(tn_test_find(driver, TN_COMMAND_SCAN_DONE)->at_s, 0.5);
}

Test(coordinator, reads_the_nearest_live_replica) {
    tn_test_driver *driver = drive(ALL_TO_FIRST, 0, 0);
    submit(driver, "cba cba cba cba");
    for (uint32_t i = 0; i < 3; i++) {
        tn_test_run_until(driver, i + 0.5);
        cr_assert_eq(driver->log.items[i].command.replica->host, i);
        tn_coordinator_set_disk(driver->coordinator, driver->now, (tarn_replica){i, 0}, false);
    }
    tn_test_run_until(driver, INFINITY);
    cr_assert_str_eq(tn_test_find(driver, TN_COMMAND_QUERY_FAILED)->command.reason,
                     "/scan/3 at offset 0 has no live replica");
}

Test(coordinator, a_query_fails_when_no_worker_is_left) {
    tn_test_driver *driver = drive(PULLING, 0, 0);
    submit(driver, "- - - -");
    tn_test_run_until(driver, 0.5);
    for (tarn_host_id host = 0; host < 3; host++)
        tn_coordinator_set_host(driver->coordinator, 0.5, host, false);
    tn_test_run_until(driver, INFINITY);
    cr_assert_str_eq(tn_test_find(driver, TN_COMMAND_QUERY_FAILED)->command.reason,
                     "no worker is up");
}

static void assert_blamed(tarn_scheduler scheduler, const char *message) {
    tn_test_driver *driver = drive(scheduler, 0, 0);
    submit(driver, "a b");
    cr_assert_not(tn_test_try_until(driver, INFINITY));
    tn_test_assert_contains(driver->error->message, "scheduler mine: ");
    tn_test_assert_contains(driver->error->message, message);
}

static void lose_last(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids, size_t n) {
    to_first(context, scan, ids, n - 1);
}

static void repeat_first(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids,
                         size_t n) {
    to_first(context, scan, ids, n);
    to_first(context, scan, ids, 1);
}

static void use_no_host(tarn_context *context, G_GNUC_UNUSED tarn_scan *scan,
                        const tarn_range_id *ids, size_t n) {
    context->assign(context, ids[n - 1], 3);
}

static void mix_replicas(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids,
                         size_t n) {
    context->place(context, (tarn_placement){ids[n - 1], .replica = scan->ranges[0].replicas});
}

static void start_dithering(tarn_context *context, G_GNUC_UNUSED tarn_scan *scan,
                            G_GNUC_UNUSED const tarn_range_id *ids, G_GNUC_UNUSED size_t n) {
    context->set_timer(context, 0, 0);
}

static void dither(tarn_context *context, uint64_t count) {
    context->set_timer(context, (double)(count % 2), count + 1);
}

static void breed_timers(tarn_context *context, G_GNUC_UNUSED uint64_t tag) {
    for (int i = 0; i < 2000; i++)
        context->set_timer(context, 1, 0);
}

static void assign_and_poll(tarn_context *context, tarn_scan *scan, const tarn_range_id *ids,
                            size_t n) {
    to_first(context, scan, ids, n);
    context->set_timer(context, 0, 0);
}

static void poll_without_pause(tarn_context *context, G_GNUC_UNUSED uint64_t tag) {
    context->set_timer(context, 1e-12, 0);
}

Test(coordinator, stops_timers_that_would_never_let_the_run_end) {
    assert_blamed((tarn_scheduler){.on_ranges = start_dithering, .on_timer = breed_timers},
                  "limit of 1000000 timers");
    assert_blamed((tarn_scheduler){.on_ranges = assign_and_poll, .on_timer = poll_without_pause},
                  "no range ended");
}

Test(coordinator, names_a_scheduler_that_breaks_the_contract) {
    assert_blamed((tarn_scheduler){.on_ranges = lose_last}, "never assigned /scan/1");
    assert_blamed((tarn_scheduler){.on_ranges = repeat_first}, "/scan/0 at offset 0 twice");
    assert_blamed((tarn_scheduler){.on_ranges = use_no_host}, "the hosts are 0 to 2");
    assert_blamed((tarn_scheduler){.on_ranges = mix_replicas}, "does not belong to /scan/1");
    assert_blamed((tarn_scheduler){.on_ranges = reserve_on_b}, "has no on_reservation");
    assert_blamed((tarn_scheduler){.on_ranges = start_dithering, .on_timer = dither},
                  "made no progress");
}

static void wait_for_years(tarn_context *context, G_GNUC_UNUSED tarn_scan *scan,
                           G_GNUC_UNUSED const tarn_range_id *ids, G_GNUC_UNUSED size_t n) {
    context->set_timer(context, 1e9, 0);
}

static void assert_given_up_by(tarn_scheduler scheduler, double seconds, const char *message) {
    tn_test_driver *driver = tn_test_drive((tn_coordinator_options){
        policy_of(scheduler), tn_test_cluster(3, 1, 2), .is_in_real_time = true});
    submit(driver, "a b");
    cr_assert_not(tn_test_try_until(driver, seconds));
    tn_test_assert_contains(driver->error->message, message);
}

Test(coordinator, does_not_wait_days_for_a_scheduler_in_real_time) {
    assert_given_up_by((tarn_scheduler){.on_ranges = start_dithering, .on_timer = dither}, 32,
                       "made no progress");
    assert_given_up_by((tarn_scheduler){.on_ranges = wait_for_years, .on_timer = dither}, 1,
                       "never assigned /scan/0");
}

Test(coordinator, refuses_a_plugin_of_another_version) {
    g_autoptr(tn_schedulers) schedulers = tn_schedulers_new();
    g_autoptr(GError) error = NULL;
    tarn_scheduler scheduler = {TARN_SCHEDULER_ABI + 1, "mine", .on_ranges = to_first};
    cr_assert_not(tn_schedulers_add(schedulers, &scheduler, &error));
    tn_test_assert_contains(error->message, "scheduler mine: expected ABI version 1, found 2");
    scheduler.abi_version = TARN_SCHEDULER_ABI;
    cr_assert(tn_schedulers_add(schedulers, &scheduler, NULL));
    cr_assert_not(tn_schedulers_add(schedulers, &scheduler, NULL));
    cr_assert_eq(tn_schedulers_choose(schedulers, tn_test_arena(), "mine", NULL, NULL)->scheduler,
                 &scheduler);
}
