/* Rounding sums to the output's type, and writing them to C straight from registers. */
#pragma once

#include "kernels/emit/epilogue.h"

/* Writes all of the consumer's accumulators. */
void register_store_tile(const struct kernel *kernel, const struct consumer *consumer,
                         const struct epilogue *epilogue, const struct tile *tile);

/*
 * If `wanted`, writes a vector of sums along a row of C, as far as C goes. `at` is the first one's
 * row and column; the column is a multiple of the vector's length.
 */
void register_store_run(const struct kernel *kernel, const struct tile *tile, const ir_value at[2],
                        ir_value sums, ir_value wanted);
