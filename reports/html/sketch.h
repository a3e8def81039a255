/* A kernel's layout, as small grids of numbers. Rows and columns are the instruction's. */
#pragma once

#include "kernels/plan.h"
#include "reports/grid.h"

enum sketch_kind {
    SKETCH_GROUPS,  /* the warp or warpgroup of each instruction tile in the block */
    SKETCH_LANES,   /* the lane of each sum in the first warp's part of one tile */
    SKETCH_SWIZZLE, /* the piece that lies in each place of the first rows in shared memory */
    SKETCH_KIND_COUNT
};

/* Plain data, which can be compared as bytes. */
struct sketch {
    char title[48], caption[208], corner[8];
    struct grid grid;
};

struct sketch sketch_make(const struct plan *plan, enum sketch_kind kind);

/* The caller owns the reference. */
json_t *sketch_to_json(const struct sketch *sketch);
