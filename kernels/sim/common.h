/* Operations that both makers have, under different names. */
#pragma once

#include "kernels/sim/machine.h"

void sim_read_thread_index(struct sim_thread *thread, union sim_word *operands);
void sim_read_cta_index(struct sim_thread *thread, union sim_word *operands);

/* Time leaps at each reading, so that a kernel that waits for it soon goes on. */
void sim_read_timer(struct sim_thread *thread, union sim_word *operands);

/* These two are closer to the true result than the hardware's. */
void sim_power_of_two(struct sim_thread *thread, union sim_word *operands);
void sim_reciprocal(struct sim_thread *thread, union sim_word *operands);

/* Waits until `round` of a barrier is over, which it is when `*warps` have arrived. */
void sim_await_round(struct sim *sim, struct sim_barrier *barrier, uint64_t round,
                     const int *warps);

/* The thread's warp arrives at a barrier of its CTA, and waits there. */
void sim_sync_warps(struct sim_thread *thread, uint32_t id, const int *warps);
