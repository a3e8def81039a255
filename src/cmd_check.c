/* tiletune check: whether a config or layout is legal on a target, and if not, why. */
#include "src/commands.h"
#include "src/ruling_setup.h"

static const char doc[] =
    "Say whether a config, or a pasted Gluon layout, is legal on a GPU. If it is not, name the "
    "broken rule, its source and the nearest legal values, and exit with 1. Keys that are left out "
    "are free. Needs no GPU.\v"
    "Examples:\n"
    "  tiletune check --target sm_90 instr_shape=64,256,16 warps_per_cta=8,1\n"
    "  tiletune check --target gfx1250 --dtype fp8 block=128,128,64\n"
    "  tiletune check --target gfx942 'AMDMFMALayout(3, [32, 32, 8], True, [2, 2])'";

bool cmd_check(struct invocation *call, struct tt_error *error)
{
    struct question question;
    struct ruling ruling;
    return ruling_for(call, doc, &question, &ruling, error) && ruling_report(call, &ruling, error);
}
