/* How a matrix instruction finds an operand in shared memory, given its descriptor. */
#pragma once

#include "kernels/sim/shared.h"

enum {
    SIM_OPERAND_K_BYTES = 32,
    SIM_OPERAND_MOST_LINES = 256,
};

/* `lines` of SIM_OPERAND_K_BYTES each. A line is a row of A or a column of B. */
struct sim_operand {
    uint32_t start, leading_offset, stride_offset, span; /* the descriptor's fields, in bytes */
    int lines;
    bool k_major; /* only 16-bit elements can be otherwise */
    /* By line and then K if `k_major`; otherwise by K and then line. */
    uint8_t bytes[SIM_OPERAND_MOST_LINES * SIM_OPERAND_K_BYTES];
};

/* Reads the operand as its instruction starts. */
void sim_operand_read(const struct sim_thread *thread, struct sim_operand *operand,
                      uint64_t descriptor, int lines, bool k_major);

/*
 * Reads it again as the instruction ends, and poisons whatever has changed. That is no fault in
 * itself: a kernel may multiply rows of rubbish, so long as it drops their results.
 */
void sim_operand_confirm(const struct sim_thread *thread, struct sim_operand *operand);

/* The bits of an element of `size` bytes. */
static inline uint32_t sim_operand_element(const struct sim_operand *operand, int size, int line,
                                           int k)
{
    const int offset = operand->k_major ? line * SIM_OPERAND_K_BYTES + k * size
                                        : (k * operand->lines + line) * size;
    uint32_t bits = 0;
    for (int i = 0; i < size; i++)
        bits |= (uint32_t)operand->bytes[offset + i] << 8 * i;
    return bits;
}
