/*
 * Writing C from a warp-level loop in whole lines. A warp puts a patch of its sums into its store
 * slot, and reads it back as runs along the rows of C.
 */
#pragma once

#include "kernels/emit/epilogue.h"

/* Writes all of the consumer's accumulators. */
void patch_store_tile(const struct kernel *kernel, const struct consumer *consumer,
                      const struct epilogue *epilogue, const struct tile *tile);
