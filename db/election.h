/* Choosing among winners of one problem that never raced each other. */
#pragma once

#include "db/encoding.h"

struct claimant {
    struct winner winner;
    struct stored_run run;
    struct span claim; /* for the caller */
};

/*
 * Sifts and sorts a GArray of struct claimant that is not empty, and returns the one that wins:
 *
 *  1. Provisional winners count only if there are no others.
 *  2. Of the rest, only those with the generator, LLVM and driver of the latest run count.
 *  3. Of them, the one that finished the highest effort leads; among equals, the latest.
 *  4. A faster one of that effort takes its place, but only if it was timed under the same
 *     conditions: the same versions, power limit and amount of rotating operands.
 */
const struct claimant *elect(GArray *claimants);
