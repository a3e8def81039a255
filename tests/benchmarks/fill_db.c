/*
 * fill_db FOLDER: stores 10,000 problems with 100 trials and a winner each, and prints what a
 * commit costs. The result is the database for the figures in docs/database.md.
 */
#include "db/db.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROBLEMS = 10000, TRIALS = 100, TRIALS_PER_COMMIT = 20 };

/* Every knob is set, and one trial in twenty failed with a reason of full length. */
static struct trial random_trial(GRand *random, uint64_t run)
{
    struct trial trial = {.run = run, .time = {g_rand_double_range(random, 5, 500), 0.013}};
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        const struct knob_info *info = knob_info(knob);
        int values[KNOB_MAX_LENGTH];
        for (int i = 0; i < KNOB_MAX_LENGTH; i++)
            values[i] = g_rand_int_range(random, 1, info->most + 1);
        config_set(&trial.config, knob, values);
    }
    if (g_rand_int_range(random, 0, 20) == 0) {
        trial.outcome = OUTCOME_WRONG;
        memset(trial.reason, 'x', sizeof trial.reason - 1);
    }
    return trial;
}

static bool commit_some(struct db *db, const struct db_key *key, GRand *random,
                        struct tt_error *error)
{
    static const struct run run = {UINT64_MAX, .gpu_name = "Made-up GPU", .driver = "1.0"};
    struct trial trials[TRIALS_PER_COMMIT];
    for (int i = 0; i < TRIALS_PER_COMMIT; i++)
        trials[i] = random_trial(random, run.id);
    const struct winner winner = {trials[0].config, run.id, EFFORT_DEFAULT, .time = trials[0].time,
                                  .vendor = trials[1].time};
    const struct db_update update = {&run, trials, TRIALS_PER_COMMIT, .winner = &winner};
    return db_commit(db, key, &update, error);
}

int main(int argc, char **argv)
{
    struct tt_error error = {.message = "usage: fill_db FOLDER"};
    struct db *db = argc == 2 ? db_open(argv[1], DB_WRITE, &error) : nullptr;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GTimer) timer = g_timer_new();
    const int commits = PROBLEMS * TRIALS / TRIALS_PER_COMMIT;
    bool done = db != nullptr;
    for (int i = 0; done && i < commits; i++) {
        const int m = 1 + i / (TRIALS / TRIALS_PER_COMMIT);
        const struct db_key key = {.gpu.target = "sm_90",
                                   .problem = tt_problem_dense(m, 4096, 4096, TT_BF16, "nt")};
        done = commit_some(db, &key, random, &error);
    }
    db_close(db);
    if (!done) {
        fprintf(stderr, "fill_db: %s\n", error.message);
        return EXIT_FAILURE;
    }
    printf("%.2f ms a commit\n", g_timer_elapsed(timer, nullptr) / commits * 1e3);
    return EXIT_SUCCESS;
}
