/*
 * Interleaves memory instructions with matrix instructions, for AMD.
 *
 * A wave issues in order, and LLVM's scheduler puts like with like, so the matrix unit would idle
 * through every burst of loads. One matrix instruction takes long enough to hide a few others.
 */
#pragma once

#include "kernels/emit/ir.h"

/* The instruction that was emitted last. */
ir_value weave_mark(struct ir *ir);

/*
 * Moves what lies between the two marks, in its order, in among the matrix instructions that have
 * been emitted since, and pins it there. These must not depend on it. All is in one basic block.
 * Without `spread`, or without such instructions, it only keeps its place before what follows.
 */
void weave(struct ir *ir, ir_value before_memory, ir_value after_memory, bool spread);
