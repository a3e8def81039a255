/*
 * The ring of stages between the producer and the compute warps.
 *
 * A stage has two barriers. `full` opens when the stage's bytes have arrived, whichever CTA asked
 * for them. `empty` opens when every group that this CTA's producer feeds, in whichever CTA,
 * has released the stage. Each side walks the ring with its own cursor.
 */
#pragma once

#include "kernels/emit/kernel.h"

struct ring {
    const struct kernel *kernel;
    ir_value stage, parity; /* variables: the cursor */
    ir_value releases;      /* compute warps: whether this thread signals a producer */
    ir_value empty;         /* and that producer's first empty barrier */
};

/* For one thread, before the CTAs synchronise. */
void ring_init_barriers(const struct kernel *kernel);

struct ring ring_for_producer(const struct kernel *kernel);
struct ring ring_for_consumer(const struct kernel *kernel, const struct consumer *consumer);

void ring_advance(const struct ring *ring, int steps);

/* How many bytes the cursor's stage lies behind the first. */
ir_value ring_offset(const struct ring *ring);

/* Producer: waits until the stage is free, and returns the barrier that counts its `bytes`. */
ir_value ring_acquire(const struct ring *ring, ir_value bytes);

/* Producer: waits until no other CTA will signal this one, which may then exit. */
void ring_finish(const struct ring *ring);

/* Compute warps: waits until the stage is full. */
void ring_wait(const struct ring *ring);
void ring_release(const struct ring *ring, ir_value stage);
