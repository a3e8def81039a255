#include "search/cut_down.h"

#include "kernels/emit/checks/checks.h"
#include "kernels/runtime/integers.h"

enum { KEPT_TILES_M = 3, KEPT_TILES_N = 2, KEPT_BATCH = 2, KEPT_PADDING = 64 };

/* The reference takes most of the time, and it computes whole tiles. */
bool cut_down_is_needed(const struct tt_problem *problem)
{
    const double most_multiplications = 1 << 27;
    const uint64_t most_operand_bytes = 2 << 20;
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        if (tt_matrix_bytes(tt_problem_matrix(problem, operand)) > most_operand_bytes)
            return true;
    }
    const int64_t outputs =
        tt_round_up(problem->m, REFERENCE_TILE) * tt_round_up(problem->n, REFERENCE_TILE);
    return (double)problem->batch * (double)outputs * (double)problem->k > most_multiplications;
}

/* Takes off whole periods, until at most `kept` are begun. */
static int64_t shorten(int64_t extent, int64_t period, int kept)
{
    return extent - MAX(tt_ceil_div(extent, period) - kept, 0) * period;
}

struct plan cut_down(const struct plan *plan)
{
    const struct config *config = &plan->config;
    const struct tt_problem *real = &plan->problem;
    struct tt_problem small = *real;
    small.batch = MIN(real->batch, KEPT_BATCH);
    small.m = shorten(real->m, plan->recipe.tile_m, KEPT_TILES_M);
    small.n = shorten(real->n, plan->recipe.tile_n, KEPT_TILES_N);
    small.k =
        shorten(real->k, (int64_t)config->block[AXIS_K] * config->split_k, config->stages + 1);
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        const int64_t padding = real->ld[operand] - tt_problem_matrix(real, operand).columns;
        small.ld[operand] =
            tt_problem_matrix(&small, operand).columns + shorten(padding, KEPT_PADDING, 1);
    }
    struct plan result;
    if (!plan_make_or_fail(&result, plan->target, &small, config, nullptr))
        g_error("a config that suits a problem does not suit its cut-down form");
    return result;
}
