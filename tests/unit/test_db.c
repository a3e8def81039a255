/* What the database keeps, and under which keys. */
#include "tests/unit/support_db.h"

static void commit(struct scratch *scratch, const struct db_key *key, struct db_update update)
{
    if (!db_commit(scratch->db, key, &update, &scratch->error))
        fail_msg("%s", scratch->error.message);
}

static struct winner sample_winner(void)
{
    return (struct winner){.config = sample_trial(1).config,
                           .run = sample_run.id,
                           .finished = EFFORT_QUICK,
                           .time = {12.5, 0.01},
                           .vendor = {14.25, 0.02},
                           .vendor_library = "cuBLASLt 13",
                           .rotation_bytes = INT64_C(1) << 31};
}

static void everything_comes_back_after_reopening(void **state)
{
    struct scratch *scratch = *state;
    const struct db_key key = sample_key(16);
    const struct winner winner = sample_winner();
    struct trial trial = sample_trial(2);
    trial.outcome = OUTCOME_OUT_OF_BOUNDS;
    g_strlcpy(trial.reason, "wrote 4 bytes after C", sizeof trial.reason);
    g_autoptr(GBytes) binary = g_bytes_new_static("\177ELF\0\1", 6);
    commit(scratch, &key, (struct db_update){&sample_run, &trial, 1, &winner, binary, false});
    scratch_reopen(scratch, DB_READ);

    g_autoptr(GArray) trials = db_trials(scratch->db, &key, nullptr);
    const struct trial *stored = &g_array_index(trials, struct trial, 0);
    assert_true(config_equal(&stored->config, &trial.config));
    assert_true(stored->run == trial.run && stored->outcome == trial.outcome);
    assert_true(stored->time.us == trial.time.us && stored->time.spread == trial.time.spread);
    assert_string_equal(stored->reason, trial.reason);

    struct winner best;
    assert_true(db_winner(scratch->db, &key, &best, nullptr));
    assert_true(config_equal(&best.config, &winner.config));
    assert_true(best.finished == EFFORT_QUICK && best.rotation_bytes == winner.rotation_bytes);
    assert_true(best.time.us == 12.5 && best.vendor.us == 14.25 && best.vendor.spread == 0.02);
    assert_string_equal(best.vendor_library, winner.vendor_library);
    g_autoptr(GBytes) stored_binary = db_winner_binary(scratch->db, &key, nullptr);
    assert_true(g_bytes_equal(stored_binary, binary));

    struct run run;
    assert_true(db_run(scratch->db, best.run, &run, nullptr));
    assert_true(run_versions_equal(&run, &sample_run));
    assert_true(run.date == sample_run.date && run.power_limit_w == 700);
    assert_string_equal(run.gpu_uuid, sample_run.gpu_uuid);
}

static void what_is_not_stored_is_a_negative_answer(void **state)
{
    struct scratch *scratch = *state;
    const struct db_key key = sample_key(16);
    struct tt_error errors[3] = {};
    assert_false(db_winner(scratch->db, &key, &(struct winner){}, &errors[0]));
    assert_null(db_winner_binary(scratch->db, &key, &errors[1]));
    assert_false(db_run(scratch->db, 5, &(struct run){}, &errors[2]));
    for (int i = 0; i < 3; i++)
        assert_int_equal(errors[i].status, TT_NEGATIVE);
    assert_int_equal(count_trials(scratch->db, 16), 0);
}

static void runs_keep_their_own_trials_oldest_first(void **state)
{
    struct scratch *scratch = *state;
    const struct db_key key = sample_key(16);
    const struct run runs[] = {{9, .date = 20}, {5, .date = 20}, {7, .date = 10}, {9, .date = 20}};
    for (int i = 0; i < 4; i++) {
        struct trial trial = sample_trial(0);
        trial.run = runs[i].id;
        trial.time.us = i;
        commit(scratch, &key, (struct db_update){&runs[i], &trial, .trial_count = 1});
    }
    g_autoptr(GArray) list = db_trials(scratch->db, &key, nullptr);
    const struct trial *trials = &g_array_index(list, struct trial, 0);
    assert_int_equal(list->len, 3);
    assert_true(trials[0].run == 7 && trials[1].run == 9 && trials[2].run == 5);
    assert_true(trials[1].time.us == 3); /* replaced by its own run */

    struct db_entry entry;
    assert_true(db_entry(scratch->db, &key, &entry, nullptr));
    assert_int_equal(entry.trials, 1);
}

static bool has_trials(struct scratch *scratch, const struct db_key *key)
{
    g_autoptr(GArray) trials = db_trials(scratch->db, key, nullptr);
    return trials->len > 0;
}

static void every_part_of_a_key_matters(void **state)
{
    struct scratch *scratch = *state;
    assert_true(commit_samples(scratch->db, 16, 0, 1, nullptr));
    struct db_key keys[17];
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        keys[i] = sample_key(16);
    struct db_key *key = keys;
    key++->gpu.target[4] = '9';
    key++->gpu.simulated = true;
    key++->gpu.multiprocessors = 114;
    key++->gpu.l2_bytes = 40 << 20;
    key++->gpu.memory_bytes = INT64_C(140) << 30;
    key++->timing = TIMING_HOT;
    key++->problem.m++;
    key++->problem.n++;
    key++->problem.k++;
    key++->problem.batch++;
    key++->problem.ld[TT_A]++;
    key++->problem.ld[TT_C]++;
    key++->problem.dtype[TT_B] = TT_F16;
    key++->problem.dtype[TT_C] = TT_F32;
    key++->problem.accumulator = TT_F16;
    key++->problem.transposed[TT_A] = true;
    key->problem.transposed[TT_B] = false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        assert_false(has_trials(scratch, &keys[i]));
}

static void another_driver_sees_the_same_device(void **state)
{
    struct scratch *scratch = *state;
    assert_true(commit_samples(scratch->db, 16, 0, 1, nullptr));
    struct db_key key = sample_key(16);
    key.gpu.memory_bytes = INT64_C(81559) << 20;
    key.gpu.clock_hz = 1.7e9;
    assert_true(has_trials(scratch, &key));

    const struct run later = {2, sample_run.date + 1, .driver = "590.1"};
    commit(scratch, &key, (struct db_update){.run = &later});
    assert_true(commit_samples(scratch->db, 16, 1, 1, nullptr));
    g_autoptr(GArray) devices = db_devices(scratch->db, nullptr);
    assert_int_equal(devices->len, 1);
    const struct db_device *device = &g_array_index(devices, struct db_device, 0);
    assert_string_equal(device->latest.driver, "590.1");
    assert_true(device->gpu.clock_hz == 1.7e9 && device->gpu.resident_clusters[2] == 66);
}

static void entries_come_in_order_of_size(void **state)
{
    struct scratch *scratch = *state;
    const int sizes[] = {2, 255, 256, 65536};
    for (int i = 4; i-- > 0;)
        assert_true(commit_samples(scratch->db, sizes[i], 0, i + 1, nullptr));
    const struct db_key key = sample_key(1);
    g_autoptr(GArray) entries = db_entries(scratch->db, &key.gpu, nullptr);
    assert_int_equal(entries->len, 4);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(g_array_index(entries, struct db_entry, i).key.problem.m, sizes[i]);
        assert_int_equal(g_array_index(entries, struct db_entry, i).trials, i + 1);
    }
}

static void dropping_the_winner_keeps_the_trials(void **state)
{
    struct scratch *scratch = *state;
    const struct db_key key = sample_key(16);
    const struct winner winner = sample_winner();
    assert_true(commit_samples(scratch->db, 16, 0, 3, nullptr));
    commit(scratch, &key, (struct db_update){&sample_run, .winner = &winner});
    commit(scratch, &key, (struct db_update){&sample_run, .drop_winner = true});
    assert_false(db_winner(scratch->db, &key, &(struct winner){}, nullptr));
    assert_int_equal(count_trials(scratch->db, 16), 3);
}

static void a_binary_is_stored_once(void **state)
{
    enum { BYTES = 3 << 20 };
    struct scratch *scratch = *state;
    const struct winner winner = sample_winner();
    g_autoptr(GBytes) binary = g_bytes_new_take(g_strnfill(BYTES, 'x'), BYTES);
    for (int m = 1; m <= 5; m++) {
        const struct db_key key = sample_key(m);
        commit(scratch, &key, (struct db_update){&sample_run, .winner = &winner, .binary = binary});
        g_autoptr(GBytes) stored = db_winner_binary(scratch->db, &key, nullptr);
        assert_true(g_bytes_equal(stored, binary));
    }
    assert_in_range(scratch_bytes(scratch), 0, 2 * BYTES);
}

static void trials_take_under_300_bytes_of_disk(void **state)
{
    struct scratch *scratch = *state;
    for (int m = 1; m <= 200; m++)
        assert_true(commit_samples(scratch->db, m, 0, 100, nullptr));
    assert_in_range(scratch_bytes(scratch), 0, 200 * 100 * 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(everything_comes_back_after_reopening),
        scratch_test(what_is_not_stored_is_a_negative_answer),
        scratch_test(runs_keep_their_own_trials_oldest_first),
        scratch_test(every_part_of_a_key_matters),
        scratch_test(another_driver_sees_the_same_device),
        scratch_test(entries_come_in_order_of_size),
        scratch_test(dropping_the_winner_keeps_the_trials),
        scratch_test(a_binary_is_stored_once),
        scratch_test(trials_take_under_300_bytes_of_disk),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
