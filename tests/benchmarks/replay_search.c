/*
 * Replays the search against the times in a database, without a GPU, so that strategies can be
 * compared. The argument is the database; one tuned with `--effort exhaustive` tells most.
 *
 * Each problem is searched anew at quick and at default effort. A config that the database lacks
 * counts as a trial that failed. The figures are how far the best heat that a search found lies
 * behind the best that is stored.
 */
#include "db/db.h"
#include "kernels/problem_fields.h"
#include "search/strategy.h"

#include <math.h>
#include <stdio.h>

static const enum effort efforts[] = {EFFORT_QUICK, EFFORT_DEFAULT};

struct replay {
    int problems, tried, unknown;
    double behind, worst; /* in log time: the sum, and the largest */
};

/* The latest heat of the config, or null. */
static const struct trial *find_heat(const GArray *trials, const struct config *config)
{
    for (guint i = trials->len; i-- > 0;) {
        const struct trial *trial = &g_array_index(trials, struct trial, i);
        if (config_equal(&trial->config, config) && (trial->heat_us > 0 || trial->outcome))
            return trial;
    }
    return nullptr;
}

static double best_heat_us(const GArray *trials)
{
    double best = INFINITY;
    for (guint i = 0; i < trials->len; i++) {
        const struct trial *heat =
            find_heat(trials, &g_array_index(trials, struct trial, i).config);
        if (heat && heat->heat_us > 0)
            best = fmin(best, heat->heat_us);
    }
    return best;
}

/* Has no problem if it finds no config with a time. */
static struct replay replay(struct strategy *strategy, const GArray *trials)
{
    struct replay result = {};
    struct config batch[STRATEGY_BATCH];
    for (int count = 0; (count = strategy_propose(strategy, batch, STRATEGY_BATCH));) {
        for (int i = 0; i < count; i++) {
            const struct trial *heat = find_heat(trials, &batch[i]);
            strategy_observe(strategy, &batch[i], heat ? heat->heat_us : 0);
            result.unknown += !heat;
        }
        result.tried += count;
    }
    g_autoptr(GArray) leaders = strategy_leaders(strategy);
    result.problems = leaders->len > 0;
    if (result.problems)
        result.behind = log(g_array_index(leaders, struct ranked, 0).us / best_heat_us(trials));
    return result;
}

static void add(struct replay *total, struct replay one)
{
    total->problems += one.problems;
    total->tried += one.tried;
    total->unknown += one.unknown;
    total->behind += one.behind;
    total->worst = fmax(total->worst, one.behind);
}

static bool replay_problem(struct db *db, const struct db_key *key, struct replay *totals,
                           struct tt_error *error)
{
    const struct space space = {target_find(key->gpu.target, error), &key->gpu,
                                .problem = key->problem};
    g_autoptr(GArray) trials = space.target ? db_trials(db, key, error) : nullptr;
    if (!trials)
        return false;
    g_autofree char *problem = problem_to_text(&key->problem);
    printf("%s, %s, %u stored", problem, timing_name(key->timing), trials->len);
    for (size_t i = 0; i < G_N_ELEMENTS(efforts); i++) {
        struct strategy *strategy = strategy_new(&space, efforts[i], 0, error);
        if (!strategy)
            return false;
        const struct replay one = replay(strategy, trials);
        strategy_free(strategy);
        printf("; %s: %d tried, %d unknown", effort_name(efforts[i]), one.tried, one.unknown);
        if (one.problems)
            printf(", %.1f%% behind", 100 * expm1(one.behind));
        add(&totals[i], one);
    }
    putchar('\n');
    return true;
}

static bool replay_device(struct db *db, const struct gpu *gpu, struct tt_error *error)
{
    struct replay totals[G_N_ELEMENTS(efforts)] = {};
    g_autoptr(GArray) keys = db_tuned_keys(db, gpu, error);
    for (guint i = 0; keys && i < keys->len; i++) {
        if (!replay_problem(db, &g_array_index(keys, struct db_key, i), totals, error))
            return false;
    }
    for (size_t i = 0; keys && i < G_N_ELEMENTS(efforts); i++) {
        const struct replay *total = &totals[i];
        printf("%s: %d of %u problems answered, %d tried, %d unknown; %.1f%% behind, at worst "
               "%.1f%%\n",
               effort_name(efforts[i]), total->problems, keys->len, total->tried, total->unknown,
               100 * expm1(total->behind / total->problems), 100 * expm1(total->worst));
    }
    return keys != nullptr;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: replay_search DATABASE\n", stderr);
        return 2;
    }
    struct tt_error error = {};
    struct db *db = db_open(argv[1], DB_READ, &error);
    g_autoptr(GArray) devices = db ? db_devices(db, &error) : nullptr;
    bool done = devices != nullptr;
    for (guint i = 0; done && i < devices->len; i++)
        done = replay_device(db, &g_array_index(devices, struct db_device, i).gpu, &error);
    if (!done)
        fprintf(stderr, "replay_search: %s\n", error.message);
    g_clear_pointer(&db, db_close);
    return !done;
}
