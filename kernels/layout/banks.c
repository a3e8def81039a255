#include "kernels/layout/banks.h"

#include <stddef.h>

struct linear_map banks_group(const struct banks *banks, int bytes)
{
    struct linear_map group = {};
    if (bytes == BANK_WIDEST_ACCESS) {
        for (size_t bit = 0; bit < sizeof banks->wide_group; bit++)
            group.basis[bit] = banks->wide_group[bit];
        return group;
    }
    const int lanes = bytes > BANK_BYTES ? banks->count * BANK_BYTES / bytes : banks->count;
    for (int bit = 0; 1 << bit < lanes; bit++)
        group.basis[bit] = 1U << bit;
    return group;
}

/*
 * A group's words form a vector space, and taking a word's bank is linear too. So every bank that
 * is used at all holds the same number of them: the words divided by the banks that they reach.
 */
int banks_ways(const struct banks *banks, const struct linear_map *address, int bytes)
{
    const struct linear_map group = banks_group(banks, bytes);
    struct linear_map word = linear_then(&group, address), bank;
    for (int bit = 0; bit < LINEAR_BITS; bit++) {
        word.basis[bit] /= BANK_BYTES;
        bank.basis[bit] = word.basis[bit] % (uint32_t)banks->count;
    }
    return 1 << (linear_rank(&word) - linear_rank(&bank));
}
