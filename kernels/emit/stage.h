/*
 * Addresses in an operand's tile in shared memory, by its stored rows and columns.
 *
 * A thread computes one address at run time, and reaches its others by constants. That is an XOR in
 * the few bits that the swizzle permutes, and in the rest an addition, which costs no instruction.
 */
#pragma once

#include "kernels/emit/kernel.h"

/* The address of an element in the first stage. */
ir_value stage_address(const struct kernel *kernel, const struct side_plan *side, ir_value row,
                       ir_value column);

/* The column of the first panel's element that lies where `column` would without a swizzle. */
ir_value stage_column_at(const struct kernel *kernel, const struct side_plan *side, ir_value row,
                         ir_value column);

/* The address so many rows and columns further. Within a panel, adding them must carry no bit. */
ir_value stage_move(const struct kernel *kernel, const struct side_plan *side, ir_value address,
                    int rows, int columns);

/* From a stage's offset to the next one's. */
ir_value stage_after(const struct kernel *kernel, ir_value offset);
