#include "search/cases.h"

#include "kernels/problem_fields.h"
#include "kernels/runtime/integers.h"
#include "search/moves.h"

#include <math.h>

/* Evenly spread in the logarithm, and now and then a round number. */
static int64_t draw_extent(GRand *random, int least, int most)
{
    const int64_t extent = (int64_t)exp(g_rand_double_range(random, log(least), log(most)));
    return g_rand_int_range(random, 0, 4) ? extent : tt_round_up(extent, 64);
}

/* A third of the inputs have 16 bits, and some outputs are not the usual one. */
static void draw_types(GRand *random, struct tt_problem *problem)
{
    static const enum tt_dtype inputs[][2] = {
        {TT_BF16, TT_BF16}, {TT_F16, TT_F16},   {TT_TF32, TT_TF32}, {TT_TF32, TT_TF32},
        {TT_F32, TT_F32},   {TT_F32, TT_F32},   {TT_F64, TT_F64},   {TT_F64, TT_F64},
        {TT_E4M3, TT_E4M3}, {TT_E4M3, TT_E5M2}, {TT_E5M2, TT_E4M3}, {TT_E5M2, TT_E5M2},
        {TT_S8, TT_S8},     {TT_S8, TT_U8},     {TT_U8, TT_S8},     {TT_U8, TT_U8},
    };
    static const enum tt_dtype outputs[] = {TT_BF16, TT_F16, TT_F32};
    const int pair = g_rand_int_range(random, 0, 3)
                         ? g_rand_int_range(random, 2, G_N_ELEMENTS(inputs))
                         : g_rand_int_range(random, 0, 2);
    memcpy(problem->dtype, inputs[pair], sizeof inputs[pair]);
    problem->accumulator = tt_dtype_default_accumulator(problem->dtype[TT_A]);
    problem->dtype[TT_C] = tt_dtype_default_output(problem->dtype[TT_A]);
    if (problem->accumulator != TT_F64 &&
        g_rand_int_range(random, 0, problem->accumulator == TT_F32 ? 4 : 2) == 0)
        problem->dtype[TT_C] = outputs[g_rand_int_range(random, 0, G_N_ELEMENTS(outputs))];
}

static uint32_t draw_epilogue(GRand *random)
{
    static const uint32_t activations[] = {0, 0, TT_RELU, TT_GELU, TT_SILU};
    const uint32_t steps = g_rand_int_range(random, 0, 1 << TT_STEP_COUNT);
    return (steps & ~(uint32_t)TT_ACTIVATIONS) |
           activations[g_rand_int_range(random, 0, G_N_ELEMENTS(activations))];
}

struct tt_problem cases_draw_problem(GRand *random)
{
    static const char *const layouts[] = {"nt", "nn", "tn", "tt"};
    const bool many_tiles = g_rand_int_range(random, 0, 8) == 0;
    const int64_t m = many_tiles ? draw_extent(random, 1500, 3500) : draw_extent(random, 1, 800);
    const int64_t n = many_tiles ? draw_extent(random, 1500, 3500) : draw_extent(random, 1, 800);
    const int least_k = g_rand_boolean(random) ? 1 : 100;
    const int64_t k = draw_extent(random, least_k, many_tiles ? 400 : 3000);
    struct tt_problem problem =
        tt_problem_dense(m, n, k, TT_BF16, layouts[g_rand_int_range(random, 0, 4)]);
    draw_types(random, &problem);
    if (!many_tiles && g_rand_int_range(random, 0, 6) == 0)
        problem.batch = g_rand_int_range(random, 2, 6);
    if (problem.dtype[TT_C] != TT_S32 && g_rand_int_range(random, 0, 3) == 0)
        problem.epilogue = draw_epilogue(random);
    if (problem.accumulator == TT_F64)
        problem.epilogue &= ~(uint32_t)(TT_GELU | TT_SILU);
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        const int aligned = TT_TMA_ALIGNMENT * 8 / tt_dtype_bits(problem.dtype[operand]);
        const int64_t padding = g_rand_boolean(random) ? 0 : g_rand_int_range(random, 0, 40);
        problem.ld[operand] = tt_round_up(problem.ld[operand] + padding,
                                          g_rand_int_range(random, 0, 4) ? aligned : 1);
    }
    return problem;
}

/* Kernels compute whole tiles, so a thin problem costs as much as a thicker one. */
bool cases_is_small(const struct tt_problem *problem)
{
    enum { TILE = 64, MOST_TILES = 32 };
    return problem->batch * tt_ceil_div(problem->m, TILE) * tt_ceil_div(problem->n, TILE) *
               tt_ceil_div(problem->k, TILE) <=
           MOST_TILES;
}

bool cases_draw(GRand *random, const struct target *target, const struct tt_problem *problem,
                const struct pins *pins, struct plan *plan, struct tt_error *error)
{
    enum { MOST_PROBLEMS = 100 };
    struct space space = {.target = target, .gpu = &target->typical, .pins = *pins};
    for (int attempt = 0; attempt < (problem ? 1 : MOST_PROBLEMS); attempt++) {
        space.problem = problem ? *problem : cases_draw_problem(random);
        if (!problem && tt_dtype_is_fnuz(target_fp8(target)))
            problem_make_fnuz(&space.problem);
        if (!plan_supports(target, &space.problem, error))
            return false;
        const bool has_family =
            !pins_have(pins, KNOB_FAMILY) ||
            plan_has_family(target, pins->values.family, types_of(&space.problem));
        if (has_family && moves_sample(&space, random, plan))
            return true;
    }
    return tt_fail(error, TT_NEGATIVE,
                   "hardly any valid config has the given keys; see 'tiletune space'");
}
