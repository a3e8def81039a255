#include "kernels/layout/swizzle.h"

/* The phase advances with every 128 bytes of a panel, which is once round the banks. */
struct shared_tile swizzle_tile(int swizzle, int rows, int element_bits)
{
    const int row_bytes = swizzle_row_bytes(swizzle);
    return (struct shared_tile){
        .rows = rows,
        .panel_columns = row_bytes * 8 / element_bits,
        .vec = SWIZZLE_PIECE_BYTES * 8 / element_bits,
        .per_phase = row_bytes < SWIZZLE_WIDEST ? SWIZZLE_WIDEST / row_bytes : 1,
        .max_phase = row_bytes / SWIZZLE_PIECE_BYTES,
    };
}

struct linear_map shared_tile_map(const struct shared_tile *tile)
{
    struct linear_map map = {};
    for (int bit = 0; bit < LINEAR_ROW_SHIFT; bit++) {
        const int index = 1 << bit, width = tile->panel_columns;
        const int phase = index / tile->per_phase % tile->max_phase;
        map.basis[bit] = (uint32_t)(index < width ? index : index * tile->rows);
        if (index < tile->rows)
            map.basis[LINEAR_ROW_SHIFT + bit] =
                (uint32_t)(index * width + phase * tile->vec % width);
    }
    return map;
}

struct linear_map swizzle_tile_map(int swizzle, int rows, int element_bytes)
{
    const struct shared_tile tile = swizzle_tile(swizzle, rows, element_bytes * 8);
    struct linear_map map = shared_tile_map(&tile);
    for (int bit = 0; bit < LINEAR_BITS; bit++)
        map.basis[bit] *= (uint32_t)element_bytes;
    return map;
}
