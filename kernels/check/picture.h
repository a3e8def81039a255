/* What there is to draw of a legal reading. Keys that were left out take their usual values. */
#pragma once

#include "kernels/check/reading.h"

/* One matrix in shared memory, and how a warp reads it. */
struct staging {
    enum tt_operand operand;
    enum axis axes[2]; /* along the stored rows and columns */
    int extent[2];
    int swizzle; /* the mode; -1 if phases were given instead */
    int element_bits;
    struct shared_tile tile;
    struct access access;
};

struct picture {
    struct reading reading;
    enum tt_operand operand; /* whose elements are dealt out */

    bool has_lanes;           /* false if they are unspecified, or not in registers */
    struct distribution tile; /* of one team */
    int extent[2];            /* of that tile: less than its own if N is no power of two */

    bool has_block;            /* false unless every size is a power of two */
    struct distribution block; /* of all warps, over the whole block */

    int tiles[2];     /* the teams' tiles in the block of reading_covered() */
    int tile_step[2]; /* the rows and columns of each */

    int staging_count;
    struct staging stagings[2]; /* the one that the keys describe comes first */
};

/* False if a warp's tile is longer than DISTRIBUTION_MAX_EXTENT. picture_make() requires it. */
bool picture_is_possible(const struct reading *reading);

struct picture picture_make(const struct reading *reading);

/* The first team that holds one of those `tiles`. */
int picture_team(const struct picture *picture, int row, int column);
