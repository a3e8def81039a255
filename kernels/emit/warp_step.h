/* One step of a warp-level loop: all products of the rows' and the columns' inputs. */
#pragma once

#include "kernels/emit/operand.h"

/* Adds them to the consumer's accumulators. It reads the columns' units only as it needs them. */
void warp_step_multiply(const struct consumer *consumer,
                        const struct operand_step inputs[SIDE_COUNT]);
