/*
 * The warp-level main loop, for every family whose inputs pass through registers. The instruction's
 * row and the plan's layouts are all that it knows of a family.
 */
#pragma once

#include "kernels/emit/operand.h"
#include "kernels/emit/ring.h"
#include "kernels/emit/schedule.h"

struct warp_loop {
    const struct kernel *kernel;
    const struct consumer *consumer;
    struct operand operands[SIDE_COUNT];
    struct ring ring; /* with loader=tma */
};

/* Once, before the first tile. */
struct warp_loop warp_loop_begin(const struct kernel *kernel, const struct consumer *consumer);

/* Leaves the sum over this CTA's part of K in the consumer's accumulators. */
void warp_loop_emit(const struct warp_loop *loop, const struct schedule *schedule,
                    const struct tile *tile);
