#include "kernels/plan/invariance.h"

/* Families are listed with the fastest first, and so are a family's instructions. */
static const struct instruction *preferred_instruction(const struct plan *plan)
{
    enum family family = 0;
    while (!plan_has_family(plan->target, family, types_of(&plan->problem)))
        family++;
    return instruction_find(plan->target, family, &plan->problem);
}

/* For simt, K counts the lanes that share a sum. With one, each sum is a single chain. */
static bool keep_instruction(const struct plan *plan, struct rejection *why)
{
    const struct instruction *row = preferred_instruction(plan);
    if (plan->instruction == row && plan->config.instr_shape[AXIS_K] == row->k)
        return true;
    if (row->family == FAMILY_SIMT)
        return reject(why, RULE_INVARIANCE,
                      "a batch-invariant sum stays in one lane: end instr_shape with 1");
    return reject(why, RULE_INVARIANCE,
                  "batch invariance needs family=%s, and an instr_shape whose M is %d and K is %d",
                  family_name(row->family), row->m, row->k);
}

bool invariance_check(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    if (!invariance_fixes_order(&plan->problem))
        return true;
    if (!keep_instruction(plan, why))
        return false;
    if (config->split_k > 1)
        return reject(why, RULE_INVARIANCE, "a batch-invariant sum is not split: use split_k=1");
    if (plan->promotes && !plan_is_warp_level(plan) && config->block[AXIS_K] % PLAN_PROMOTION_K)
        return reject(why, RULE_INVARIANCE,
                      "a batch-invariant sum of fp8 needs a block whose K is a multiple of %d",
                      PLAN_PROMOTION_K);
    /* TMA rounds ties to even, and threads round them away from zero. */
    if (plan->problem.dtype[TT_A] == TT_TF32 && config->loader != LOADER_TMA &&
        plan_has_loader(plan->target, config->family, LOADER_TMA))
        return reject(why, RULE_INVARIANCE, "batch invariance with tf32 needs loader=tma");
    return true;
}
