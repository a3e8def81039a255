/* A warp's moves of 8x8 matrices between registers and shared memory. */
#include "kernels/sim/operation.h"
#include "kernels/sim/shared.h"

#include <string.h>

enum { SIDE = 8, ELEMENT_BYTES = 2 };
enum { AS_HELD, TRANSPOSED };

/*
 * Four lanes hold one row of each matrix, two elements a lane. Lane 8m + r gives the address at
 * which row r of matrix m is stored, or its column r if it is transposed.
 */
static void store_element(struct sim_thread *lanes, int lane, int matrix, int half)
{
    const int row = lane / 4, column = lane % 4 * 2 + half;
    const bool transposed = lanes->site->operation->variant == TRANSPOSED;
    const uint32_t line = lanes[matrix * SIDE + (transposed ? column : row)].operands[0].u32;
    sim_require_alignment(&lanes[lane], line, SIDE * ELEMENT_BYTES);
    const uint32_t address = line + (transposed ? row : column) * ELEMENT_BYTES;
    const uint16_t element = (uint16_t)(lanes[lane].operands[1 + matrix].u32 >> 16 * half);
    memcpy(sim_shared_direct(&lanes[lane], address, sizeof element, SIM_WRITE), &element,
           sizeof element);
}

static void store_matrices(struct sim_thread *lanes, union sim_word *unused G_GNUC_UNUSED)
{
    const int count = lanes->site->numbers[0];
    if (count != 1 && count != 2 && count != 4)
        sim_fault(lanes, "cannot store %d matrices", count);
    sim_require_operands(lanes, 1 + count);
    for (int matrix = 0; matrix < count; matrix++) {
        for (int i = 0; i < SIDE * SIDE; i++)
            store_element(lanes, i / 2, matrix, i % 2);
    }
}

const struct sim_operation sim_ptx_matrix_operations[] = {
    {"stmatrix.sync.aligned.m8n8.x#.shared.b16 [%], {...}", store_matrices, SIM_BY_WARP, AS_HELD},
    {"stmatrix.sync.aligned.m8n8.x#.trans.shared.b16 [%], {...}", store_matrices, SIM_BY_WARP,
     TRANSPOSED},
    {0},
};
