#include "src/lab_setup.h"

bool lab_option_parse(struct lab_options *options, int key, const char *value,
                      struct tt_error *error)
{
    if (key == OPTION_JOBS)
        return option_integer("--jobs", value, 1, LAB_MAX_JOBS, &options->jobs, error);
    char *end = NULL;
    options->timeout_s = g_ascii_strtod(value, &end);
    return (!*end && options->timeout_s >= 0.001 && options->timeout_s <= 86400) ||
           tt_fail(error, TT_BAD_INPUT, "--timeout is '%s': give seconds, from 0.001 to 86400",
                   value);
}

struct lab *lab_open_for(const struct invocation *call, struct lab_options options,
                         struct tt_error *error)
{
    options.device = call->device;
    options.timing = call->timing;
    return lab_open(&options, error);
}
