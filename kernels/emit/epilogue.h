/* Rounding the sums to the output's type and writing them to C. */
#pragma once

#include "kernels/emit/schedule.h"

/* Writes all of the consumer's accumulators: through TMA if the config has store slots. */
void epilogue_emit(const struct kernel *kernel, const struct consumer *consumer,
                   const struct tile *tile);

/* After the last tile: TMA must have read the store slots before the CTA exits. */
void epilogue_finish(const struct kernel *kernel, const struct consumer *consumer);

/*
 * If `wanted`, writes a vector of sums along a row of C, as far as C goes. `at` is the first one's
 * row and column; the column is a multiple of the vector's length.
 */
void epilogue_store_run(const struct kernel *kernel, const ir_value at[2], ir_value sums,
                        ir_value wanted);
