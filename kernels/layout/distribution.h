/*
 * How a tile is dealt out to registers, lanes and warps: Triton's distributed layouts.
 *
 * A distribution is built from the inside out. To give each of 32 lanes 4 neighbours in a row, with
 * 8 lanes to a row, start from DISTRIBUTION_EMPTY and spread 4 elements along the columns, 8 lanes
 * along the columns, and 4 lanes along the rows. The tile is then 4 x 32.
 */
#pragma once

#include "kernels/layout/linear.h"

enum level { LEVEL_ELEMENT, LEVEL_LANE, LEVEL_WARP, LEVEL_COUNT };
enum dimension { DIM_ROWS, DIM_COLUMNS };

enum { DISTRIBUTION_MAX_EXTENT = 1 << LINEAR_ROW_SHIFT };

/* An element's position is the XOR of the maps' positions. A zero entry makes copies. */
struct distribution {
    struct linear_map maps[LEVEL_COUNT];
    int bits[LEVEL_COUNT]; /* of each level's index */
    int extent[2];         /* the powers of two that hold all positions */
};

#define DISTRIBUTION_EMPTY ((struct distribution){.extent = {1, 1}})

static inline bool is_power_of_two(int value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

/* The least power of two that is not below `value`. */
int power_of_two_above(int value);

/* Adds a bit to the level's index, which moves an element by `position`. */
void distribution_add(struct distribution *tile, enum level level, uint32_t position);

/* Lays `count` tiles side by side along a dimension, told apart by new bits of the level. */
void distribution_spread(struct distribution *tile, enum level level, enum dimension dimension,
                         int count);

/* The same for as many as it takes to reach `extent`; none if the tile is that long already. */
void distribution_fill(struct distribution *tile, enum level level, enum dimension dimension,
                       int extent);

/* Exchanges rows and columns. */
void distribution_transpose(struct distribution *tile);

/* How many of the indices' bits are independent: 2^rank positions are held. */
int distribution_rank(const struct distribution *tile);

/* Whether every position within the extents is held. */
bool distribution_covers(const struct distribution *tile);

/* The position of the element that a thread holds; threads are counted across the warps. */
uint32_t distribution_position(const struct distribution *tile, int thread, int element);
