/*
 * From a plan to code, through LLVM. LLVM aborts on some failures, so the tuner calls this only in
 * processes that it can lose. Failures are TT_KERNEL. Results are text without a final NUL.
 */
#pragma once

#include "kernels/plan.h"

enum code_form { CODE_IR, CODE_ASSEMBLY };

GBytes *compile_product(const struct plan *plan, enum code_form form, struct tt_error *error);

/* The kernels of emit/checks.h, for the problem's types. */
GBytes *compile_checks(const struct target *target, const struct tt_problem *problem,
                       enum code_form form, struct tt_error *error);
