/*
 * Bank conflicts. Shared memory is a row of 4-byte banks, each of which gives one word a cycle. A
 * warp's access is served one group of lanes at a time, and only lanes of one group can conflict.
 */
#pragma once

#include "kernels/layout/linear.h"

enum { BANK_BYTES = 4, BANK_WIDEST_ACCESS = 16 };

struct banks {
    int count;
    /*
     * The XORs of these give the lanes that share a 16-byte read with lane 0: {1, 2, 20} stands for
     * lanes 0-3 and 20-23. Narrower accesses are grouped in the order of the lanes.
     */
    uint8_t wide_group[4];
};

/* From an index to the lanes that are served together with lane 0, when each accesses `bytes`. */
struct linear_map banks_group(const struct banks *banks, int bytes);

/*
 * The cycles that each group of lanes takes: 1 if there is no conflict. `address` takes a lane to
 * the byte offset of its access, which is a multiple of `bytes`: 1, 2, 4, 8 or 16.
 */
int banks_ways(const struct banks *banks, const struct linear_map *address, int bytes);
