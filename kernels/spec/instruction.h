/* Matrix instructions, as table rows. Validation, enumeration and code generation all read them. */
#pragma once

#include "kernels/config.h"
#include "kernels/layout/linear.h"
#include "kernels/spec/target.h"

enum { WARP_THREADS = 32, WARPGROUP_WARPS = 4, WARPGROUP_THREADS = 128 };

struct instruction {
    const char *target;
    enum family family;
    enum tt_dtype a, b, accumulator;
    int m, k;
    int n_least, n_most, n_step;
    int flops_per_cycle; /* of one multiprocessor */
    const struct fragment *result;
};

/* The row for a problem's types, or NULL. */
const struct instruction *instruction_find(const struct target *target, enum family family,
                                           const struct tt_problem *problem);
