/* How a matrix instruction finds a 16-bit operand in shared memory, given its descriptor. */
#pragma once

#include "kernels/sim/shared.h"

enum {
    SIM_OPERAND_K = 16,
    SIM_OPERAND_MOST_LINES = 256,
    SIM_UNIT_ELEMENTS = SIM_SHARED_UNIT / sizeof(uint16_t),
};

/* `lines` by SIM_OPERAND_K elements. A line is a row of A or a column of B. */
struct sim_operand {
    uint32_t start, leading_offset, stride_offset, span; /* the descriptor's fields, in bytes */
    int lines;
    bool k_major;
    /* By line and then K if `k_major`; otherwise by K and then line. */
    uint16_t elements[SIM_OPERAND_MOST_LINES * SIM_OPERAND_K];
};

/* Reads the operand as its instruction starts. */
void sim_operand_read(const struct sim_thread *thread, struct sim_operand *operand,
                      uint64_t descriptor, int lines, bool k_major);

/*
 * Reads it again as the instruction ends, and poisons whatever has changed. That is no fault in
 * itself: a kernel may multiply rows of rubbish, so long as it drops their results.
 */
void sim_operand_confirm(const struct sim_thread *thread, struct sim_operand *operand);

static inline uint16_t sim_operand_element(const struct sim_operand *operand, int line, int k)
{
    return operand
        ->elements[operand->k_major ? line * SIM_OPERAND_K + k : k * operand->lines + line];
}
