#include "src/space_setup.h"

bool space_for(const struct invocation *call, struct space *space, struct tt_error *error)
{
    if (workload_count(call->workload) != 1)
        return tt_fail(error, TT_BAD_INPUT, "'tiletune %s' takes one problem", call->argv[0]);
    workload_settle_fp8(call->workload, call->target);
    *space = (struct space){call->target, &call->target->typical,
                            workload_item(call->workload, 0)->problem, .pins = call->pins};
    return plan_supports(space->target, &space->problem, error);
}
