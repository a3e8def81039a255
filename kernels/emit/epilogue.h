/* What follows the product, applied to the sums before they are rounded; see TT_EPILOGUE_STEPS. */
#pragma once

#include "kernels/emit/schedule.h"

struct epilogue {
    const struct kernel *kernel;
    /* The scalars, or null where the problem has none. `factor` is alpha times the scales. */
    ir_value factor, beta, out_scale;
};

/* Reads the scalars, once the previous kernel has ended. */
struct epilogue epilogue_begin(const struct kernel *kernel);

/* Starts fetching what the tile's epilogue will read, for it to arrive during the main loop. */
void epilogue_prefetch(const struct epilogue *epilogue, const struct consumer *consumer,
                       const struct tile *tile);

/*
 * Turns a vector of sums along a row of C into one that lacks only rounding. `at` is the first
 * one's row and column, which is a multiple of the vector's length. It may lie outside C.
 */
ir_value epilogue_apply_run(const struct epilogue *epilogue, const struct tile *tile,
                            const ir_value at[2], ir_value sums);

/*
 * The same for some accumulators, which it uses up. Returns the consumer with the results in their
 * place. Store these before taking more: the assembler would load for all at once, and spill.
 */
struct consumer epilogue_apply(const struct epilogue *epilogue, const struct consumer *consumer,
                               const struct tile *tile, int first, int count);
