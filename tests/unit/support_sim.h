/* Runs product kernels in the simulator, and judges them by plain loops on the host. */
#pragma once

#include "kernels/compile.h"
#include "kernels/sim/sim.h"
#include "tests/unit/support.h"

/* For sm_90, with rows padded to 16 bytes. `keys` replace those of a plain 64x64x64 config. */
struct plan sample_plan(struct tt_problem problem, const char *keys);

/* The plan's IR, as a string that the caller frees. */
char *product_ir(const struct plan *plan);

/*
 * Runs `ir` by the plan's recipe on two resident clusters, straight behind a kernel that has
 * written A, and compares all of C and its padding. The inputs are from {-1, 0, 1}. Fails as the
 * simulator does, or with TT_NEGATIVE and a message that starts with "wrong".
 */
bool simulate_product(const struct plan *plan, const char *ir, uint32_t seed,
                      struct tt_error *error);

/* Loads and launches the function `kernel` of a module. */
bool simulate_ir(struct sim *sim, const char *ir, const char *kernel,
                 const struct tt_launch *launch, struct tt_error *error);
