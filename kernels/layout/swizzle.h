/*
 * Tiles in shared memory, as TMA writes them and wgmma reads them.
 *
 * A tile is cut into panels: strips as wide as the swizzle, each holding all of the tile's rows
 * one after another. Within a panel the 16-byte pieces of a row are permuted by the row's number,
 * so that a column of pieces falls into different banks.
 */
#pragma once

#include "kernels/layout/linear.h"

enum {
    SWIZZLE_ROWS = 8, /* the pattern repeats after this many, and matrix loads read that many */
    SWIZZLE_PIECE_BYTES = 16,
    SWIZZLE_WIDEST = 128,
};

/* The bytes of a panel's row. A tile without a swizzle (0) has panels of one 16-byte piece. */
static inline int swizzle_row_bytes(int swizzle)
{
    return swizzle ? swizzle : SWIZZLE_PIECE_BYTES;
}

/* The rows after which the pattern repeats: more than usual for the 256 bytes of 64 banks. */
static inline int swizzle_period(int swizzle)
{
    return swizzle > SWIZZLE_WIDEST ? swizzle / SWIZZLE_PIECE_BYTES : SWIZZLE_ROWS;
}

/*
 * Any such tile, in Triton's terms: piece p of row r lies in place p ^ (r / per_phase % max_phase).
 * All are powers of two, and sizes are in elements.
 */
struct shared_tile {
    int rows, panel_columns;
    int vec; /* of a piece */
    int per_phase, max_phase;
};

/* The tile that a swizzle mode gives. Its panels start at multiples of eight rows' bytes. */
struct shared_tile swizzle_tile(int swizzle, int rows, int element_bits);

/* From the position of an element to the number of elements that lie before it. */
struct linear_map shared_tile_map(const struct shared_tile *tile);

/* From the position of an element to its byte offset. `rows` is a power of two. */
struct linear_map swizzle_tile_map(int swizzle, int rows, int element_bytes);
