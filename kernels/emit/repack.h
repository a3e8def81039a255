/* The kernel that copies inputs to the workspace; see runtime/repack.h. */
#pragma once

#include "kernels/emit/ir.h"
#include "kernels/runtime/problem.h"

/* Adds TT_REPACK_KERNEL to the module. */
void repack_emit(struct ir *ir, const struct tt_problem *problem);
