/*
 * Small problems that stand in for those that would take too long to simulate.
 *
 * Whole tiles are removed from the middle, so the edges stay as they were: the same ragged ends in
 * M, N and K, and the same uneven split. Enough remains for the ring of stages to wrap, and for a
 * cluster to compute several tiles.
 */
#pragma once

#include "kernels/plan.h"

/* Resident clusters to launch a cut-down problem on, so that each gets several tiles. */
enum { CUT_DOWN_CLUSTERS = 2 };

bool cut_down_is_needed(const struct tt_problem *problem);

/* The same config on a cut-down problem. */
struct plan cut_down(const struct plan *plan);
