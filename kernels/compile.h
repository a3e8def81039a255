/*
 * From a plan to code, through LLVM. LLVM aborts on some failures, so the tuner calls this only in
 * processes that it can lose. Failures are TT_KERNEL. Text has no final NUL.
 */
#pragma once

#include "kernels/plan.h"

enum code_form {
    CODE_IR,
    CODE_ASSEMBLY,
    CODE_OBJECT, /* for assembler_run(): AMD's relocatable ELF, or NVIDIA's assembly again */
};

/* An AMD kernel that spills registers has no CODE_OBJECT: it would never be the fastest. */
GBytes *compile_product(const struct plan *plan, enum code_form form, struct tt_error *error);

/* The kernels of emit/checks/checks.h, for the problem's types. */
GBytes *compile_checks(const struct target *target, const struct tt_problem *problem,
                       enum code_form form, struct tt_error *error);
