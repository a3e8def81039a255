#include "kernels/layout/linear.h"

uint32_t linear_apply(const struct linear_map *map, uint32_t input)
{
    uint32_t output = 0;
    for (int bit = 0; bit < LINEAR_BITS; bit++) {
        if (input >> bit & 1)
            output ^= map->basis[bit];
    }
    return output;
}

struct linear_map linear_then(const struct linear_map *first, const struct linear_map *second)
{
    struct linear_map both;
    for (int bit = 0; bit < LINEAR_BITS; bit++)
        both.basis[bit] = linear_apply(second, first->basis[bit]);
    return both;
}

/* Gaussian elimination: each entry that is left clears its lowest bit from those after it. */
int linear_rank(const struct linear_map *map)
{
    struct linear_map rest = *map;
    int rank = 0;
    for (int bit = 0; bit < LINEAR_BITS; bit++) {
        const uint32_t entry = rest.basis[bit], pivot = entry & -entry;
        if (!entry)
            continue;
        rank++;
        for (int later = bit + 1; later < LINEAR_BITS; later++) {
            if (rest.basis[later] & pivot)
                rest.basis[later] ^= entry;
        }
    }
    return rank;
}
