#include "kernels/invariance.h"

bool invariance_check(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    if (!invariance_fixes_order(&plan->problem))
        return true;
    if (config->split_k > 1)
        return reject(why, RULE_INVARIANCE, "a batch-invariant sum is not split: use split_k=1");
    if (plan->promotes && config->block[AXIS_K] % PLAN_PROMOTION_K)
        return reject(why, RULE_INVARIANCE,
                      "a batch-invariant sum of fp8 needs a block whose K is a multiple of %d",
                      PLAN_PROMOTION_K);
    return true;
}
