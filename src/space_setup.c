#include "src/space_setup.h"

bool space_for(const struct invocation *call, const char *target, struct space *space,
               struct tt_error *error)
{
    if (workload_count(call->workload) != 1)
        return tt_fail(error, TT_BAD_INPUT, "'tiletune %s' takes one problem", call->argv[0]);
    if (!target)
        return tt_fail(error, TT_BAD_INPUT, "name the GPU's architecture, as in --target sm_90");
    *space = (struct space){.target = target_find(target, error)};
    if (!space->target)
        return false;
    workload_settle_fp8(call->workload, space->target);
    space->gpu = &space->target->typical;
    space->problem = workload_item(call->workload, 0)->problem;
    space->pins = call->pins;
    return plan_supports(space->target, &space->problem, error);
}
