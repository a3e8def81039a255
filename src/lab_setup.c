#include "src/lab_setup.h"

#include "src/quantity.h"

/* Timing needs its workspaces, and operands that far outgrow L2. */
static const int64_t least_memory = INT64_C(1) << 30;

bool lab_option_parse(struct lab_options *options, int key, const char *value,
                      struct tt_error *error)
{
    switch (key) {
    case OPTION_JOBS:
        return option_integer("--jobs", value, 1, BUILDER_MAX_JOBS, &options->jobs, error);
    case OPTION_TIMEOUT:
        return quantity_seconds("--timeout", value, &options->timeout_s, error);
    case OPTION_MEMORY:
        return quantity_bytes("--memory", value, &options->gpu.memory_bytes, error) &&
               (options->gpu.memory_bytes >= least_memory ||
                tt_fail(error, TT_BAD_INPUT, "--memory is '%s': true times need at least 1G",
                        value));
    default:
        options->gpu.allow_busy = true;
        return true;
    }
}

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

static struct lab_options complete(struct lab_options options, const struct invocation *call)
{
    options.gpu.device = call->device;
    options.timing = call->timing;
    return options;
}

bool fleet_open_for(const struct invocation *call, struct lab_options options, struct fleet *fleet,
                    struct tt_error *error)
{
    if (!fleet_open(fleet, complete(options, call), error))
        return false;
    workload_settle_fp8(call->workload, lab_target(fleet->labs->pdata[0]));
    mention_cuts(fleet->labs->pdata[0], call->workload);
    return true;
}

struct lab *lab_open_for(const struct invocation *call, struct lab_options options,
                         struct tt_error *error)
{
    options = complete(options, call);
    struct lab *lab = lab_open(&options, error);
    if (!lab)
        return NULL;
    workload_settle_fp8(call->workload, lab_target(lab));
    mention_cuts(lab, call->workload);
    return lab;
}
