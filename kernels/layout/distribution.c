#include "kernels/layout/distribution.h"

#include <glib.h>

int power_of_two_above(int value)
{
    int power = 1;
    while (power < value)
        power *= 2;
    return power;
}

void distribution_add(struct distribution *tile, enum level level, uint32_t position)
{
    g_assert(tile->bits[level] < LINEAR_BITS);
    tile->maps[level].basis[tile->bits[level]++] = position;
    const int index[] = {linear_row(position), linear_column(position)};
    for (enum dimension each = DIM_ROWS; each <= DIM_COLUMNS; each++)
        tile->extent[each] = MAX(tile->extent[each], power_of_two_above(index[each] + 1));
}

void distribution_fill(struct distribution *tile, enum level level, enum dimension dimension,
                       int extent)
{
    g_assert(extent <= DISTRIBUTION_MAX_EXTENT);
    while (tile->extent[dimension] < extent) {
        const int step = tile->extent[dimension];
        distribution_add(tile, level,
                         dimension == DIM_ROWS ? LINEAR_AT(step, 0) : LINEAR_AT(0, step));
    }
}

void distribution_spread(struct distribution *tile, enum level level, enum dimension dimension,
                         int count)
{
    distribution_fill(tile, level, dimension, tile->extent[dimension] * count);
}

void distribution_transpose(struct distribution *tile)
{
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        for (int bit = 0; bit < tile->bits[level]; bit++)
            tile->maps[level].basis[bit] = linear_mirror(tile->maps[level].basis[bit]);
    }
    const int rows = tile->extent[DIM_ROWS];
    tile->extent[DIM_ROWS] = tile->extent[DIM_COLUMNS];
    tile->extent[DIM_COLUMNS] = rows;
}

int distribution_rank(const struct distribution *tile)
{
    struct linear_map all = {};
    int count = 0;
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        for (int bit = 0; bit < tile->bits[level] && count < LINEAR_BITS; bit++) {
            /* An entry that adds nothing is overwritten by the next. */
            all.basis[count] = tile->maps[level].basis[bit];
            count = linear_rank(&all);
        }
    }
    return count;
}

bool distribution_covers(const struct distribution *tile)
{
    return 1 << distribution_rank(tile) == tile->extent[DIM_ROWS] * tile->extent[DIM_COLUMNS];
}

uint32_t distribution_position(const struct distribution *tile, int thread, int element)
{
    const int lanes = 1 << tile->bits[LEVEL_LANE];
    return linear_apply(&tile->maps[LEVEL_ELEMENT], element) ^
           linear_apply(&tile->maps[LEVEL_LANE], thread % lanes) ^
           linear_apply(&tile->maps[LEVEL_WARP], thread / lanes);
}
