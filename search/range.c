#include "search/range.h"

#include "kernels/problem_fields.h"
#include "kernels/runtime/integers.h"

/* A narrower tile often suits an M that the next larger winner's tiles cover badly. */
constexpr double reach = 8;

/* Each M needs a reference of its own. These keep one under about 10 ms and 1 GB. */
constexpr double most_flops = 0x1p37;
constexpr double most_elements = 0x1p26;

/* The last edge of a tile that is verified. */
static int64_t last_edge(const struct tt_problem *problem, int tile_m)
{
    const double m = (double)problem->m;
    const double row_elements =
        (double)problem->batch * (double)MAX(problem->ld[TT_A], problem->ld[TT_C]);
    const double affordable =
        MIN(most_flops / (tt_problem_flops(problem) / m), most_elements / row_elements);
    return tt_round_up((int64_t)CLAMP(affordable, 1, reach * m), tile_m);
}

static bool is_valid_at(const struct lab *lab, const struct contender *contender, int64_t m)
{
    struct tt_problem problem = contender->problem;
    problem.m = m;
    struct plan plan;
    return plan_make_or_fail(&plan, lab_target(lab), &problem, &contender->config, nullptr);
}

/* Sets `passed`. A lack of memory is no failure of the run, and no fault of the kernel. */
static bool verify_at(struct lab *lab, const struct contender *contender, int64_t m, bool *passed,
                      struct tt_error *error)
{
    struct contender other = *contender;
    other.problem.m = m;
    struct tt_error failure = {};
    const bool answered = lab_verify(lab, &other, SCRUTINY_EXACT, &failure);
    *passed = answered && contender_is_good(&other);
    if (answered && !*passed) {
        g_autofree char *problem = problem_to_text(&contender->problem);
        g_printerr("%s: the winner serves no other M, since it fails for M = %" G_GINT64_FORMAT
                   ": %s\n",
                   problem, m, other.verdict.reason);
    }
    return answered || failure.status == TT_NO_MEMORY ||
           tt_fail(error, failure.status, "%s", failure.message);
}

bool range_verify(struct lab *lab, const struct contender *contender, int64_t *most_m,
                  struct tt_error *error)
{
    const struct tt_problem *problem = &contender->problem;
    *most_m = 0;
    /* The strides of a transposed A change with M, and a simulator never runs the binary. */
    if (problem->transposed[TT_A] || lab_device(lab)->gpu.simulated)
        return true;

    const int tile_m = contender->entrant.recipe.tile_m;
    const int64_t edges[] = {0, contender->config.block[AXIS_M], tile_m,
                             last_edge(problem, tile_m)};
    int64_t reached = 0;
    bool passed = true;
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
        for (int64_t m = MAX(edges[i] - 1, reached + 1);
             passed && m <= edges[i] + 1 && is_valid_at(lab, contender, m); m++) {
            if (m != problem->m && !verify_at(lab, contender, m, &passed, error))
                return false;
            reached = m;
        }
    }
    *most_m = passed && reached ? MAX(reached, problem->m) : 0;
    return true;
}
