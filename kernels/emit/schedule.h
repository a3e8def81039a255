/*
 * The tile schedule: which tiles of C a cluster computes, and which part of K a CTA sums.
 *
 * Cluster c takes tiles c, c + clusters, and so on. Tiles are numbered down `group_m` rows and
 * then across, so that those in flight together share their operands in L2.
 *
 * A block that would hang over the edge of C is moved back to end there, because TMA takes several
 * times as long to make a row of zeros as to load one. It then overlaps its neighbour, and both
 * write the same bits.
 */
#pragma once

#include "kernels/emit/kernel.h"

struct schedule {
    ir_value tiles[2];         /* along M and N */
    ir_value first, end, step; /* this cluster's tile numbers */
    ir_value k_begin, k_end;   /* this CTA's K tiles; there is at least one */
};

struct tile {
    ir_value index[2];  /* of the cluster's tile, along M and N */
    ir_value origin[2]; /* the first row and column of this CTA's block */
};

struct schedule schedule_begin(const struct kernel *kernel);
struct tile schedule_tile(const struct kernel *kernel, const struct schedule *schedule,
                          ir_value number);
