/*
 * Rounding sums to the output's type, and writing them to C through slots in shared memory. TMA
 * copies a slot in the background; the warpgroup itself copies whatever TMA cannot.
 */
#pragma once

#include "kernels/emit/epilogue.h"

/* Writes all of the consumer's accumulators. */
void slot_store_tile(const struct kernel *kernel, const struct consumer *consumer,
                     const struct epilogue *epilogue, const struct tile *tile);

/* After the last tile: TMA must have read the slots before the CTA exits. */
void slot_store_finish(const struct kernel *kernel, const struct consumer *consumer);
