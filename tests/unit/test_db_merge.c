/* Merging databases, and forgetting. */
#include "tests/unit/support_db.h"

enum { SITES = 4 };

static void merge(struct db *into, struct db *source, size_t expected_changes)
{
    size_t changed = 0;
    assert_true(db_merge(into, source, &changed, nullptr));
    assert_int_equal(changed, expected_changes);
}

/*
 * Merges databases that have one winner each, in both orders, and returns the number of the best.
 */
static int elect_of_two(struct scratch *scratch, const struct run runs[2], struct winner winners[2])
{
    const struct db_key key = sample_key(1);
    struct db *sources[2];
    for (int i = 0; i < 2; i++) {
        sources[i] = scratch_sibling(scratch);
        winners[i].config = sample_trial(i).config;
        winners[i].run = runs[i].id;
        assert_true(db_commit(sources[i], &key,
                              &(struct db_update){&runs[i], .winner = &winners[i]}, nullptr));
    }
    merge(sources[0], sources[1], 1);
    merge(sources[1], sources[0], 1);
    assert_same_results(sources[0], sources[1]);
    return winning_number(sources[0], 1);
}

static void under_the_same_conditions_the_faster_wins(void **state)
{
    const struct run runs[] = {{1, .date = 1, .gpu_uuid = "a"}, {2, .date = 2, .gpu_uuid = "b"}};
    assert_int_equal(elect_of_two(*state, runs, (struct winner[]){{.time.us = 8}, {.time.us = 9}}),
                     0);
    assert_int_equal(elect_of_two(*state, runs, (struct winner[]){{.time.us = 9}, {.time.us = 8}}),
                     1);
}

static void a_time_from_other_conditions_dethrones_nobody(void **state)
{
    const struct run others[] = {{1, .driver = "1"},
                                 {1, .llvm = "1"},
                                 {1, .generator = "1"},
                                 {1, .power_limit_w = 900},
                                 {.id = 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        const struct run runs[] = {others[i], {2, .date = 2}};
        struct winner winners[] = {{.time.us = 1, .rotation_bytes = i == 4}, {.time.us = 9}};
        assert_int_equal(elect_of_two(*state, runs, winners), 1);
    }
}

static void effort_counts_unless_it_is_stale(void **state)
{
    struct run runs[] = {{1, .date = 1}, {2, .date = 2}};
    struct winner winners[] = {{.finished = EFFORT_EXHAUSTIVE, .time.us = 9},
                               {.finished = EFFORT_QUICK, .time.us = 8}};
    assert_int_equal(elect_of_two(*state, runs, winners), 0);
    runs[1].driver[0] = '2';
    assert_int_equal(elect_of_two(*state, runs, winners), 1);
}

static void a_final_outranks_a_provisional_winner(void **state)
{
    struct run runs[] = {{1, .date = 1}, {2, .date = 2}};
    for (int i = 0; i < 4; i++) {
        struct winner winners[] = {{.time.us = 9}, {.time.us = 9}};
        winners[i % 2] = (struct winner){.provisional = true, .time.us = 8};
        runs[1].driver[0] = i < 2 ? '\0' : '2';
        assert_int_equal(elect_of_two(*state, runs, winners), 1 - i % 2);
    }
    struct winner both[] = {{.provisional = true}, {.provisional = true}};
    assert_int_equal(elect_of_two(*state, runs, both), 1);
}

static void a_beaten_winner_does_not_return(void **state)
{
    struct scratch *scratch = *state;
    struct db *backup = scratch_sibling(scratch);
    commit_final(scratch->db, 1, 1, 0);
    merge(backup, scratch->db, 1);
    commit_final(scratch->db, 1, 2, 7); /* with a worse raw time */
    merge(scratch->db, backup, 0);
    assert_int_equal(winning_number(scratch->db, 1), 7);
    merge(backup, scratch->db, 1);
    assert_same_results(backup, scratch->db);

    const struct db_key key = sample_key(1);
    assert_true(
        db_commit(backup, &key, &(struct db_update){&sample_run, .drop_winner = true}, nullptr));
    merge(scratch->db, backup, 1);
    assert_int_equal(winning_number(scratch->db, 1), -1);
}

static void forgetting_spares_other_problems_and_databases(void **state)
{
    struct scratch *scratch = *state;
    struct db *backup = scratch_sibling(scratch);
    for (int m = 1; m <= 3; m++) {
        commit_final(scratch->db, m, 1, m);
        assert_true(commit_samples(scratch->db, m, 100, 500, nullptr));
    }
    merge(backup, scratch->db, 3);
    forget_sample(scratch->db, 2);
    for (int m = 1; m <= 3; m++) {
        assert_int_equal(count_trials(scratch->db, m), m == 2 ? 0 : 501);
        assert_int_equal(winning_number(scratch->db, m), m == 2 ? -1 : m);
    }
    merge(backup, scratch->db, 0);
    merge(scratch->db, backup, 1);
    assert_int_equal(count_trials(scratch->db, 2), 501);
    assert_same_results(scratch->db, backup);
}

static void more_than_a_parcel_is_merged(void **state)
{
    struct scratch *scratch = *state;
    struct db *source = scratch_sibling(scratch);
    for (int m = 1; m <= 4; m++)
        assert_true(commit_samples(source, m, 0, 8000, nullptr));
    merge(scratch->db, source, 4);
    assert_same_results(scratch->db, source);
}

/* Each site has a run in progress, which now and then ends, and sites merge from each other. */
static void live_through_history(struct db *const *sites, GRand *random)
{
    int runs[SITES] = {1, 2, 3, 4}, next_run = SITES + 1;
    for (int step = 0; step < 60; step++) {
        const int site = g_rand_int_range(random, 0, SITES), m = g_rand_int_range(random, 1, 4);
        const int event = g_rand_int_range(random, 0, 10);
        if (event < 5)
            commit_final(sites[site], m, runs[site], g_rand_int_range(random, 0, 6));
        else if (event < 7)
            runs[site] = next_run++;
        else if (event < 9)
            assert_true(db_merge(sites[site], sites[(site + m) % SITES], &(size_t){}, nullptr));
        else
            forget_sample(sites[site], m);
    }
}

static void any_order_and_any_repetition_give_the_same_results(void **state)
{
    for (guint32 seed = 0; seed < 8; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct db *sites[SITES], *merged[SITES];
        for (int i = 0; i < SITES; i++)
            sites[i] = scratch_sibling(*state);
        live_through_history(sites, random);
        for (int first = 0; first < SITES; first++) {
            merged[first] = scratch_sibling(*state);
            const int stride = first % 2 ? 1 : SITES - 1;
            for (int i = 0; i < SITES; i++)
                assert_true(db_merge(merged[first], sites[(first + i * stride) % SITES],
                                     &(size_t){}, nullptr));
            for (int i = 0; i < SITES; i++)
                merge(merged[first], sites[i], 0);
            assert_same_results(merged[first], merged[0]);
        }
        /* A site that takes in the others ends up the same. */
        assert_true(db_merge(sites[0], merged[1], &(size_t){}, nullptr));
        assert_same_results(sites[0], merged[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(under_the_same_conditions_the_faster_wins),
        scratch_test(a_time_from_other_conditions_dethrones_nobody),
        scratch_test(effort_counts_unless_it_is_stale),
        scratch_test(a_final_outranks_a_provisional_winner),
        scratch_test(a_beaten_winner_does_not_return),
        scratch_test(forgetting_spares_other_problems_and_databases),
        scratch_test(more_than_a_parcel_is_merged),
        scratch_test(any_order_and_any_repetition_give_the_same_results),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
