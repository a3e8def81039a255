#include "src/lab_setup.h"

/* A cut-down problem is weaker evidence, so the user hears of it. */
static void mention_cuts(const struct lab *lab, const struct workload *workload)
{
    size_t cut = 0;
    for (size_t i = 0; i < workload_count(workload); i++)
        cut += lab_cuts_down(lab, &workload_item(workload, i)->problem);
    if (cut)
        fprintf(stderr,
                "Too big to simulate: %zu of %zu problems. Their kernels are verified on cut-down "
                "problems with the same edges.\n",
                cut, workload_count(workload));
}

static void suit_workload(struct workload *workload, const struct lab *lab)
{
    workload_settle_fp8(workload, lab_target(lab));
    mention_cuts(lab, workload);
}

static struct lab_options options_of(const struct invocation *call)
{
    struct lab_options options = call->lab;
    options.gpu.device = call->device;
    options.timing = call->timing;
    return options;
}

bool fleet_open_for(const struct invocation *call, struct fleet *fleet, struct tt_error *error)
{
    if (!fleet_open(fleet, options_of(call), error))
        return false;
    suit_workload(call->workload, fleet->labs->pdata[0]);
    return true;
}

struct lab *lab_open_for(const struct invocation *call, struct tt_error *error)
{
    const struct lab_options options = options_of(call);
    struct lab *lab = lab_open(&options, error);
    if (lab)
        suit_workload(call->workload, lab);
    return lab;
}
