/* One step of a warp-level loop: all products of the rows' and the columns' inputs. */
#pragma once

#include "kernels/emit/operand.h"

/* The consumer as the steps want it, with sums of zero; and back, with the final sums. */
struct consumer warp_step_begin(const struct kernel *kernel, const struct consumer *consumer);
void warp_step_end(const struct kernel *kernel, const struct consumer *running,
                   const struct consumer *consumer);

/* Adds them to the consumer's accumulators. It reads the columns' units only as it needs them. */
void warp_step_multiply(const struct consumer *consumer,
                        const struct operand_step inputs[SIDE_COUNT]);
