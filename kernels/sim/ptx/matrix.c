/*
 * A warp's moves of 8x8 matrices between registers and shared memory.
 *
 * Four lanes hold one row of each matrix, two elements a lane. Lane 8m + r gives the address of row
 * r of matrix m, or of its column r if it is transposed.
 */
#include "kernels/sim/operation.h"
#include "kernels/sim/shared.h"

enum { SIDE = 8, LINE_BYTES = SIDE * sizeof(uint16_t) };
enum { AS_HELD, TRANSPOSED };

static int matrix_count(const struct sim_thread *lanes)
{
    const int count = lanes->site->numbers[0];
    if (count != 1 && count != 2 && count != 4)
        sim_fault(lanes, "cannot move %d matrices", count);
    sim_require_operands(lanes, 1 + count);
    return count;
}

static void find_lines(struct sim_thread *lanes, int matrix, int operand, enum sim_access access,
                       uint16_t *lines[SIDE])
{
    for (int i = 0; i < SIDE; i++) {
        struct sim_thread *giver = &lanes[matrix * SIDE + i];
        const uint32_t address = giver->operands[operand].u32;
        sim_require_alignment(giver, address, LINE_BYTES);
        lines[i] = sim_shared_direct(giver, address, LINE_BYTES, access);
    }
}

static uint16_t *element_of(uint16_t *const lines[SIDE], bool transposed, int lane, int half)
{
    const int row = lane / 4, column = lane % 4 * 2 + half;
    return transposed ? &lines[column][row] : &lines[row][column];
}

static void load_matrices(struct sim_thread *lanes, union sim_word *)
{
    const bool transposed = lanes->site->operation->variant == TRANSPOSED;
    for (int matrix = 0, count = matrix_count(lanes); matrix < count; matrix++) {
        uint16_t *lines[SIDE];
        find_lines(lanes, matrix, count, SIM_READ, lines);
        for (int lane = 0; lane < SIM_WARP_LANES; lane++)
            lanes[lane].operands[matrix].u64 = *element_of(lines, transposed, lane, 0) |
                                               (uint32_t)*element_of(lines, transposed, lane, 1)
                                                   << 16;
    }
}

static void store_matrices(struct sim_thread *lanes, union sim_word *)
{
    const bool transposed = lanes->site->operation->variant == TRANSPOSED;
    for (int matrix = 0, count = matrix_count(lanes); matrix < count; matrix++) {
        uint16_t *lines[SIDE];
        find_lines(lanes, matrix, 0, SIM_WRITE, lines);
        for (int lane = 0; lane < SIM_WARP_LANES; lane++) {
            const uint32_t pair = lanes[lane].operands[1 + matrix].u32;
            *element_of(lines, transposed, lane, 0) = (uint16_t)pair;
            *element_of(lines, transposed, lane, 1) = (uint16_t)(pair >> 16);
        }
    }
}

const struct sim_operation sim_ptx_matrix_operations[] = {
    {"ldmatrix.sync.aligned.m8n8.x#.shared.b16 {...}, [%]", load_matrices, SIM_BY_WARP, AS_HELD},
    {"ldmatrix.sync.aligned.m8n8.x#.trans.shared.b16 {...}, [%]", load_matrices, SIM_BY_WARP,
     TRANSPOSED},
    {"stmatrix.sync.aligned.m8n8.x#.shared.b16 [%], {...}", store_matrices, SIM_BY_WARP, AS_HELD},
    {"stmatrix.sync.aligned.m8n8.x#.trans.shared.b16 [%], {...}", store_matrices, SIM_BY_WARP,
     TRANSPOSED},
    {},
};
