#include "kernels/check/consumer.h"

bool instance_plan(struct instance instance, struct plan *plan)
{
    return plan_supports(instance.target, instance.problem, nullptr) &&
           plan_make_or_fail(plan, instance.target, instance.problem, instance.config, nullptr);
}

bool consumer_takes(const struct consumer *consumer, const struct target *target,
                    const struct tt_problem *problem, struct tt_error *error)
{
    if (problem->batch_invariant)
        return tt_fail(error, TT_NEGATIVE,
                       "%s sums in an order of its own, so batch invariance would not carry over",
                       consumer->name);
    return consumer->takes(target, problem, error);
}
