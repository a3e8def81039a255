/*
 * Summing the parts of K through the workspace, which needs no cluster. The product writes each
 * part's sums as a matrix; a second kernel adds them in the order of their K, and finishes C.
 */
#pragma once

#include "kernels/emit/schedule.h"

/* In the product: writes the consumer's accumulators to this CTA's part. */
void reduce_store_part(const struct kernel *kernel, const struct consumer *consumer,
                       const struct tile *tile);

/* Adds the kernel of TT_PASS_REDUCE to the module. */
void reduce_emit(struct ir *ir, const struct plan *product);
