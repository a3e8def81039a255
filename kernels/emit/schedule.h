/*
 * The tile schedule: which tiles of C a cluster computes, and which part of K a CTA sums.
 *
 * Cluster c takes tiles c, c + clusters, and so on. Tiles are numbered down `group_m` rows and
 * then across, so that those in flight together share their operands in L2; and then through the
 * batch.
 *
 * A block that would hang over the edge of C is moved back to end there, because TMA takes several
 * times as long to make a row of zeros as to load one. It then overlaps its neighbour, and both
 * write the same bits. With beta, which reads C, no block is moved.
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
    ir_value matrix;    /* its place in the batch; null without one */
};

struct schedule schedule_begin(const struct kernel *kernel);
struct tile schedule_tile(const struct kernel *kernel, const struct schedule *schedule,
                          ir_value number);

/* Whether no block reaches beyond the last column of C. */
bool schedule_stays_within_columns(const struct plan *plan);

/* The address of a row and a column in the tile's matrix of C. */
ir_value tile_output_address(const struct kernel *kernel, const struct tile *tile,
                             const ir_value at[2]);
