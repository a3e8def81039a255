/* Puts seeded kernels through a winner's verification, in one target's simulator. */
#pragma once

#include "kernels/plan.h"
#include "search/measure/verify.h"
#include "tests/unit/support.h"

struct bench {
    const struct target *target;
    GRand *random;
    struct rig rig;
    struct verifier verifier;
    int failures;
};

/* Completes a bench that has its target. The device stays open until the process ends. */
void bench_open(struct bench *bench);

/* Small, but with several K tiles. `inputs` are DTYPE_BITs for A. Fails if none is ever drawn. */
bool bench_draw_problem(const struct bench *bench, unsigned inputs, struct tt_problem *problem);

bool bench_verifies(struct bench *bench, const struct plan *plan, struct tt_error *error);
