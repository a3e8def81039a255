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
