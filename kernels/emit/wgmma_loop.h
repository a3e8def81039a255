/* The warpgroup main loop: wgmma on operands in shared memory. */
#pragma once

#include "kernels/emit/ring.h"
#include "kernels/emit/schedule.h"

struct wgmma_loop {
    const struct kernel *kernel;
    const struct consumer *consumer;
    struct ring ring;
    ir_value descriptors[SIDE_COUNT]; /* low words for the warpgroup's first tile in stage 0 */
    ir_value turn_parity;             /* a variable, with `pingpong` */
};

/* Those of `pingpong`. For one thread, before the CTAs synchronise. */
void wgmma_loop_init_barriers(const struct kernel *kernel);

/* Once, before the first tile. */
struct wgmma_loop wgmma_loop_begin(const struct kernel *kernel, const struct consumer *consumer);

/* Leaves the sum over this CTA's part of K in the consumer's accumulators. */
void wgmma_loop_emit(const struct wgmma_loop *loop, const struct schedule *schedule);
