/*
 * The product kernel, composed of a schedule, a loader, a main loop, a reduction and an epilogue.
 */
#pragma once

#include "kernels/emit/ir.h"
#include "kernels/plan.h"

/* Adds the kernel of TT_PASS_PRODUCT to the module. */
void product_emit(struct ir *ir, const struct plan *plan);
