/*
 * Summing the parts of K through the cluster's shared memory.
 *
 * A thread's accumulators form chunks, and each CTA of the split owns a run of them. Every CTA
 * sends each chunk to its owner, where the thread with the same index adds the parts in the order
 * of their K and writes the result. So the order is fixed, and no workspace is needed.
 */
#pragma once

#include "kernels/emit/schedule.h"

/* For one thread, before the CTAs synchronise. */
void split_k_init_barriers(const struct kernel *kernel);

/* Reduces the accumulators and writes this CTA's share of the tile. Runs once in a kernel. */
void split_k_emit(const struct kernel *kernel, const struct consumer *consumer,
                  const struct tile *tile);
