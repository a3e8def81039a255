/*
 * Tiles in shared memory, as TMA writes them and wgmma reads them.
 *
 * A tile is cut into panels: strips as wide as the swizzle, each holding all of the tile's rows
 * one after another. Within a panel the 16-byte pieces of a row are permuted by the row's number,
 * so that a column of pieces falls into different banks.
 */
#pragma once

#include "kernels/layout/linear.h"

/* The pattern repeats after this many rows, and matrix loads read that many at once. */
enum { SWIZZLE_ROWS = 8 };

/* The bytes of a panel's row. A tile without a swizzle (0) has panels of one 16-byte piece. */
static inline int swizzle_row_bytes(int swizzle)
{
    return swizzle ? swizzle : 16;
}

/* From a byte offset to the swizzled one. Panels start at multiples of eight rows' bytes. */
struct linear_map swizzle_map(int swizzle);

/* From the position of an element to its byte offset. `rows` is a power of two. */
struct linear_map swizzle_tile_map(int swizzle, int rows, int element_bytes);
