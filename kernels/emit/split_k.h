/*
 * Summing the parts of K through the cluster's shared memory.
 *
 * Each CTA writes its partial sums to shared memory as rows of C, and cuts them into one slice for
 * each CTA of the split. A slice travels to its owner as one bulk copy. The owner adds the parts in
 * the order of their K and writes the result. So the order is fixed, and no workspace is needed.
 */
#pragma once

#include "kernels/emit/epilogue.h"

/* For one thread, before the CTAs synchronise. */
void split_k_init_barriers(const struct kernel *kernel);

/* Reduces the accumulators and writes this CTA's slice of the tile. Runs once in a kernel. */
void split_k_emit(const struct kernel *kernel, const struct consumer *consumer,
                  const struct epilogue *epilogue, const struct tile *tile);
