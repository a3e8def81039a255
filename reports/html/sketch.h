/* A kernel's layout, as small grids of numbers. Rows and columns are the instruction's. */
#pragma once

#include "kernels/plan.h"

enum sketch_kind {
    SKETCH_GROUPS,  /* the warp or warpgroup of each instruction tile in the block */
    SKETCH_LANES,   /* the lane of each sum in the first warp's part of one tile */
    SKETCH_SWIZZLE, /* the piece that lies in each place of the first rows in shared memory */
    SKETCH_KIND_COUNT
};

enum { SKETCH_ROWS = 32, SKETCH_COLUMNS = 16 };

/* Plain data, which can be compared as bytes. Of a larger grid it has the top left corner. */
struct sketch {
    char title[48], caption[208], corner[8];
    int count[2], step[2]; /* the cells along each dimension, and the rows or columns of one */
    int8_t cells[SKETCH_ROWS][SKETCH_COLUMNS];
};

struct sketch sketch_make(const struct plan *plan, enum sketch_kind kind);

/* The caller owns the reference. */
json_t *sketch_to_json(const struct sketch *sketch);
