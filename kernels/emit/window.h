/*
 * How AMD's threads reach an operand: through a buffer resource that covers one K tile.
 *
 * The scalar unit moves the window's 64-bit base along K, so each thread keeps its 32-bit offsets
 * however large the matrix is. What lies beyond the matrix's end reads as zero, with no branch.
 */
#pragma once

#include "kernels/emit/kernel.h"

/* A K tile of an operand, and one thread's piece in it. */
struct window {
    const struct kernel *kernel;
    const struct side_plan *side;
    int64_t ld;
    ir_value start, base; /* the addresses of the first K tile and of this one */
    ir_value lines;       /* of the tile along the side that lie within the matrix */
    ir_value k_left;      /* the signed rest of the CTA's K, from this tile on */
    ir_value row, column; /* of the piece, among the tile's stored ones */
};

/* The piece, as amdgcn_load() gives it. */
ir_value window_load(struct window window);

/* Starts copying it to shared memory. On CDNA `to` is lane 0's address, and the others follow. */
void window_copy(struct window window, ir_value to);
