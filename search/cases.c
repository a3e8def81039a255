#include "search/cases.h"

#include "kernels/runtime/integers.h"

#include <math.h>

/* Evenly spread in the logarithm, and now and then a round number. */
static int64_t draw_extent(GRand *random, int least, int most)
{
    const int64_t extent = (int64_t)exp(g_rand_double_range(random, log(least), log(most)));
    return g_rand_int_range(random, 0, 4) ? extent : tt_round_up(extent, 64);
}

struct tt_problem cases_draw_problem(GRand *random)
{
    enum { ALIGNMENT = 8 };
    static const char *const layouts[] = {"nt", "nn", "tn", "tt"};
    const bool many_tiles = g_rand_int_range(random, 0, 8) == 0;
    const int64_t m = many_tiles ? draw_extent(random, 1500, 3500) : draw_extent(random, 1, 800);
    const int64_t n = many_tiles ? draw_extent(random, 1500, 3500) : draw_extent(random, 1, 800);
    const int least_k = g_rand_boolean(random) ? 1 : 100;
    const int64_t k = draw_extent(random, least_k, many_tiles ? 400 : 3000);
    const enum tt_dtype dtype = g_rand_boolean(random) ? TT_BF16 : TT_F16;
    struct tt_problem problem =
        tt_problem_dense(m, n, k, dtype, layouts[g_rand_int_range(random, 0, 4)]);
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        const int64_t padding = g_rand_boolean(random) ? 0 : g_rand_int_range(random, 0, 40);
        problem.ld[operand] = tt_round_up(problem.ld[operand] + padding, ALIGNMENT);
    }
    return problem;
}

bool cases_draw(GRand *random, const struct target *target, const struct tt_problem *problem,
                const struct pins *pins, struct plan *plan, struct tt_error *error)
{
    enum { MOST_PROBLEMS = 20 };
    struct space space = {.target = target, .gpu = &target->typical, .pins = *pins};
    for (int attempt = 0; attempt < (problem ? 1 : MOST_PROBLEMS); attempt++) {
        space.problem = problem ? *problem : cases_draw_problem(random);
        if (!plan_supports(target, &space.problem, error))
            return false;
        if (space_sample(&space, random, plan))
            return true;
    }
    return tt_fail(error, TT_NEGATIVE,
                   "hardly any valid config has the given keys; see 'tiletune space'");
}
