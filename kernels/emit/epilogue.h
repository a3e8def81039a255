/* Rounding the sums to the output's type and writing them to C. */
#pragma once

#include "kernels/emit/schedule.h"

/* Writes all of the consumer's accumulators: through TMA if the config has store slots. */
void epilogue_emit(const struct kernel *kernel, const struct consumer *consumer,
                   const struct tile *tile);

/* After the last tile: TMA must have read the store slots before the CTA exits. */
void epilogue_finish(const struct kernel *kernel, const struct consumer *consumer);

/* A thread's first output in a tile, and how far the block and C go on from it along each side. */
struct corner {
    ir_value address, room[SIDE_COUNT];
};

struct corner epilogue_corner(const struct kernel *kernel, const struct consumer *consumer,
                              const struct tile *tile);

/* Writes `sums` straight from registers, in place of the thread's `chunk`th chunk. */
void epilogue_store_chunk(const struct kernel *kernel, const struct corner *corner, ir_value chunk,
                          const ir_value sums[PLAN_CHUNK]);
