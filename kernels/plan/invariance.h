/*
 * Batch invariance: a row of A gives the same bits whatever M is.
 *
 * A target has one order of summation for each set of types, and a batch-invariant problem admits
 * only the configs that keep to it. The order depends on nothing that is measured or fitted, so
 * separate runs agree without knowing of each other. Verification checks the bits.
 */
#pragma once

#include "kernels/plan.h"

/* Integers add up to the same in any order. */
static inline bool invariance_fixes_order(const struct tt_problem *problem)
{
    return problem->batch_invariant && problem->accumulator != TT_S32;
}

/* The last step of plan_make(). It passes every plan whose order is not fixed. */
bool invariance_check(struct plan *plan, struct rejection *why);
