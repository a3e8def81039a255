/* The kernel that copies inputs to the workspace; see runtime/repack.h. */
#pragma once

#include "kernels/emit/ir.h"
#include "kernels/runtime/launch.h"

/* Adds the kernel of TT_PASS_REPACK to the module. */
void repack_emit(struct ir *ir, const struct tt_recipe *recipe, const struct tt_problem *problem);
