/*
 * Linear maps over GF(2), the one description of register fragments and shared-memory swizzles.
 *
 * A map lists what each input bit alone gives; an input gives the XOR of its set bits' entries.
 * The 64-byte swizzle, for example, takes bit 7 of an offset to 0x90 and bit 8 to 0x120, and every
 * other bit to itself. So offset 0x190 = 0x100 + 0x80 + 0x10 goes to 0x120 ^ 0x90 ^ 0x10 = 0x1a0.
 *
 * Positions in a tile are packed into one number, so that they can be inputs and outputs too.
 */
#pragma once

#include <stdint.h>

enum { LINEAR_BITS = 20, LINEAR_ROW_SHIFT = 10 };

/* Bits that the input never has map to zero. */
struct linear_map {
    uint32_t basis[LINEAR_BITS];
};

/* A packed position. Rows and columns are below 1024. */
#define LINEAR_AT(row, column) ((uint32_t)(row) << LINEAR_ROW_SHIFT | (uint32_t)(column))
#define LINEAR_COLUMN_MASK ((1 << LINEAR_ROW_SHIFT) - 1)

static inline int linear_row(uint32_t position)
{
    return (int)(position >> LINEAR_ROW_SHIFT);
}

static inline int linear_column(uint32_t position)
{
    return (int)(position & LINEAR_COLUMN_MASK);
}

/* The same element's position in the transposed tile. */
static inline uint32_t linear_mirror(uint32_t position)
{
    return LINEAR_AT(linear_column(position), linear_row(position));
}

uint32_t linear_apply(const struct linear_map *map, uint32_t input);

/* The map that applies `first` and then `second`. */
struct linear_map linear_then(const struct linear_map *first, const struct linear_map *second);

/* How many of the entries are independent: the map has 2^rank different outputs. */
int linear_rank(const struct linear_map *map);

/* Where the elements of an instruction's tile live: XOR the two maps' positions. */
struct fragment {
    struct linear_map thread;  /* from the thread's index among those that run the instruction */
    struct linear_map element; /* from the index of an element that the thread holds */
};
