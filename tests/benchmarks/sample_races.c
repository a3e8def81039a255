/*
 * Writes input for race_configs, whose output fit_model learns from: random problems of the sizes
 * that models have, each with plausible configs. The arguments are a seed, a number of problems, a
 * type, and perhaps keys to pin.
 */
#include "kernels/runtime/integers.h"
#include "search/space.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { RACES_A_PROBLEM = 2, CONFIGS_A_RACE = 21 };

static int64_t draw(GRand *random, double least, double most, int multiple)
{
    return tt_round_up((int64_t)exp(g_rand_double_range(random, log(least), log(most))), multiple);
}

/* A third each of few rows, some hundreds, and thousands. */
static struct tt_problem draw_problem(GRand *random, int number, enum tt_dtype dtype)
{
    static const int bounds[] = {1, 96, 1024, 8192};
    static const char *const layouts[] = {"nt", "nt", "nt", "nt", "nt", "nn", "tn"};
    for (;;) {
        const int64_t m =
            draw(random, bounds[number % 3], bounds[number % 3 + 1], number % 3 ? 32 : 1);
        const int64_t n = draw(random, 700, 20000, 128), k = draw(random, 700, 20000, 128);
        const char *layout =
            layouts[g_rand_int_range(random, 0, G_N_ELEMENTS(layouts) - (m % 8 != 0))];
        const struct tt_problem problem = tt_problem_dense(m, n, k, dtype, layout);
        if (model_floor_us(&target_find("sm_90", nullptr)->typical, &problem) < 200)
            return problem;
    }
}

/* The rank is spread evenly in its logarithm, so the model's favourites are judged most closely. */
static void print_races(GRand *random, const struct space *space)
{
    g_autoptr(GArray) ranking = space_rank(space, nullptr);
    const struct tt_problem *problem = &space->problem;
    for (int i = 0; i < RACES_A_PROBLEM * CONFIGS_A_RACE && ranking->len > 8; i++) {
        if (i % CONFIGS_A_RACE == 0)
            printf("@ %" PRId64 "x%" PRId64 "x%" PRId64 " %s %s heat\n", problem->m, problem->n,
                   problem->k, tt_dtype_name(problem->dtype[TT_A]), tt_problem_layout(problem));
        const guint rank = (guint)draw(random, 8, MIN(ranking->len, 2500), 1) - 8;
        g_autofree char *text =
            config_to_text(&g_array_index(ranking, struct ranked, rank).config, KNOBS_ALL);
        puts(text);
        g_array_remove_index(ranking, rank);
    }
}

int main(int argc, char **argv)
{
    const struct target *target = target_find("sm_90", nullptr);
    struct space space = {.target = target, .gpu = &target->typical};
    enum tt_dtype dtype = TT_BF16;
    if (argc < 4 || argc > 5 || !tt_dtype_parse(argv[3], &dtype) ||
        (argc == 5 && !pins_parse(&space.pins, argv[4], nullptr))) {
        fputs("usage: sample_races SEED PROBLEMS DTYPE ['key=value ...']\n", stderr);
        return 2;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)g_ascii_strtoull(argv[1], nullptr, 10));
    for (int i = 0; i < g_ascii_strtoll(argv[2], nullptr, 10); i++) {
        space.problem = draw_problem(random, i, dtype);
        print_races(random, &space);
    }
    return 0;
}
