#include "tests/unit/support_bench.h"

#include "kernels/compile.h"
#include "search/cases.h"
#include "search/sim_device.h"

void bench_open(struct bench *bench)
{
    bench->random = g_rand_new_with_seed(g_str_hash(bench->target->name));
    bench->rig =
        (struct rig){.device = sim_device_open(bench->target->name, nullptr), .limit_s = 60};
}

bool bench_draw_problem(const struct bench *bench, unsigned inputs, struct tt_problem *problem)
{
    enum { DRAWS = 10000, MOST_SIDE = 100, LEAST_K = 100, MOST_K = 200 };
    for (int i = 0; i < DRAWS; i++) {
        *problem = cases_draw_problem(bench->random);
        if (inputs & DTYPE_BIT(problem->dtype[TT_A]) && problem->batch <= 2 &&
            MAX(problem->m, problem->n) <= MOST_SIDE && problem->k >= LEAST_K &&
            problem->k <= MOST_K)
            return true;
    }
    return false;
}

bool bench_verifies(struct bench *bench, const struct plan *plan, struct tt_error *error)
{
    g_autoptr(GBytes) checks = compile_checks(plan->target, &plan->problem, CODE_IR, error);
    g_autoptr(GBytes) ir = compile_product(plan, CODE_IR, error);
    if (!checks || !ir || !rig_turn_to(&bench->rig, &plan->problem, checks, error))
        return false;
    const struct entrant entrant = {.vendor_candidate = ENTRANT_OURS, .recipe = plan->recipe};
    const struct runner runner = rig_load(&bench->rig, &entrant, ir);
    bool passed = true;
    for (enum scrutiny scrutiny = SCRUTINY_EXACT; passed && scrutiny <= SCRUTINY_RANDOM;
         scrutiny++) {
        struct verdict verdict;
        passed = verify(&bench->verifier, &bench->rig, &runner, scrutiny, &verdict, error) &&
                 (verdict.outcome == OUTCOME_OK || tt_fail(error, TT_KERNEL, "%s", verdict.reason));
    }
    rig_unload(&bench->rig, &runner);
    bench->rig.device->failure.status = TT_OK; /* a simulator survives a fault */
    return passed;
}
