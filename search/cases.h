/* Seeded random test cases: problems with ragged edges and padding, each with a valid config. */
#pragma once

#include "search/space.h"

/* Any problem that kernels are generated for. Most are small; some fill the GPU several times. */
struct tt_problem cases_draw_problem(GRand *random);

/* Whether a simulator verifies its kernels in about a second. */
bool cases_is_small(const struct tt_problem *problem);

/*
 * Draws a config that has the pins, for `problem` or, if that is null, for a random one. The same
 * seed gives the same cases on every device of a target. Fails with TT_NEGATIVE.
 */
bool cases_draw(GRand *random, const struct target *target, const struct tt_problem *problem,
                const struct pins *pins, struct plan *plan, struct tt_error *error);
