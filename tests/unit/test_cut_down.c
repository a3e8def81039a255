/* Cut-down problems are small, and keep the edges of the real ones. */
#include "search/cases.h"
#include "search/cut_down.h"
#include "tests/unit/support.h"

static void assert_same_edge(int64_t small, int64_t real, int64_t period, int64_t least_periods)
{
    assert_int_equal(small % period, real % period);
    assert_in_range(small, MIN(real, (least_periods - 1) * period + 1), least_periods * period);
}

static void edges_survive(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200; i++) {
        struct tt_problem real = cases_draw_problem(random);
        real.m += 40000;
        real.n += 16000;
        real.k += 8000;
        for (enum tt_operand operand = TT_A; operand <= TT_C; operand++)
            real.ld[operand] += 1 << 20;
        struct plan plan;
        assert_true(cases_draw(random, target_find("sm_90", nullptr), &real, &(struct pins){},
                               &plan, nullptr));
        const struct plan small = cut_down(&plan);
        const struct config *config = &plan.config;

        assert_true(cut_down_is_needed(&real));
        assert_true(plan_supports(plan.target, &small.problem, nullptr));
        assert_memory_equal(&small.shared, &plan.shared, sizeof plan.shared);
        assert_same_edge(small.problem.m, real.m, plan.recipe.tile_m, 3);
        assert_same_edge(small.problem.n, real.n, plan.recipe.tile_n, 2);
        assert_same_edge(small.problem.k, real.k, (int64_t)config->block[AXIS_K] * config->split_k,
                         config->stages + 1);
        assert_in_range(small.problem.ld[TT_C] - small.problem.n, 1, 64);
    }
}

static bool is_needed(int64_t m, int64_t n, int64_t k)
{
    const struct tt_problem problem = tt_problem_dense(m, n, k, TT_BF16, "nt");
    return cut_down_is_needed(&problem);
}

static void only_slow_problems_are_cut(void **)
{
    assert_false(is_needed(512, 512, 512));
    assert_true(is_needed(512, 512, 520));
    assert_true(is_needed(1, 1, 100000));
    assert_true(is_needed(2048, 2048, 8));
    assert_true(is_needed(TT_MAX_DIMENSION, TT_MAX_DIMENSION, TT_MAX_DIMENSION));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_survive),
        cmocka_unit_test(only_slow_problems_are_cut),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
