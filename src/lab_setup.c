#include "src/lab_setup.h"

bool lab_option_parse(struct lab_options *options, int key, const char *value,
                      struct tt_error *error)
{
    if (key == OPTION_JOBS)
        return option_integer("--jobs", value, 1, BUILDER_MAX_JOBS, &options->jobs, error);
    char *end = NULL;
    options->timeout_s = g_ascii_strtod(value, &end);
    return (!*end && options->timeout_s >= 0.001 && options->timeout_s <= 86400) ||
           tt_fail(error, TT_BAD_INPUT, "--timeout is '%s': give seconds, from 0.001 to 86400",
                   value);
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

struct lab *lab_open_for(const struct invocation *call, struct lab_options options,
                         struct tt_error *error)
{
    options.gpu.device = call->device;
    options.timing = call->timing;
    struct lab *lab = lab_open(&options, error);
    if (lab)
        mention_cuts(lab, call->workload);
    return lab;
}
