/*
 * A kernel takes M at run time, but may serve only the values that it was verified for. Its range
 * starts at 1, and verification samples it where kernels go wrong: at the ends and at tile edges.
 */
#pragma once

#include "search/lab.h"

/*
 * Verifies a certified contender's binary and recipe for other M, and sets `most_m` to the end of
 * its range, or to 0 if it serves only its own. Fails with TT_HALTED or TT_ENVIRONMENT.
 */
bool range_verify(struct lab *lab, const struct contender *contender, int64_t *most_m,
                  struct tt_error *error);
