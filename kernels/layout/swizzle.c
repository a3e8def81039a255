#include "kernels/layout/swizzle.h"

struct linear_map swizzle_map(int swizzle)
{
    struct linear_map map;
    for (int bit = 0; bit < LINEAR_BITS; bit++)
        map.basis[bit] = 1U << bit;
    /* Bits 7 and up, which count 128-byte lines, flip bits 4 and up, which count pieces. */
    for (int i = 0; 32 << i <= swizzle; i++)
        map.basis[7 + i] |= 1U << (4 + i);
    return map;
}

struct linear_map swizzle_tile_map(int swizzle, int rows, int element_bytes)
{
    const int row_bytes = swizzle_row_bytes(swizzle);
    struct linear_map plain = {0};
    for (int bit = 0; bit < LINEAR_ROW_SHIFT; bit++) {
        const int column_bytes = element_bytes << bit;
        plain.basis[bit] =
            (uint32_t)(column_bytes < row_bytes ? column_bytes : column_bytes * rows);
        if (1 << bit < rows)
            plain.basis[LINEAR_ROW_SHIFT + bit] = (uint32_t)row_bytes << bit;
    }
    const struct linear_map permutation = swizzle_map(swizzle);
    return linear_then(&plain, &permutation);
}
