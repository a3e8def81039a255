/* What asynchronous copies need of mbarriers. */
#pragma once

#include "kernels/sim/shared.h"

/*
 * Starts writing `bytes`, a multiple of SIM_SHARED_UNIT, to shared memory under a swizzle of `span`
 * bytes. The destination is poisoned at once, since the write could land at any time; the data
 * arrives, and is counted on the barrier, only when the machine has nothing else to do.
 */
void sim_mbarrier_send(struct sim_thread *thread, struct sim_place barrier,
                       struct sim_place destination, const void *data, uint32_t bytes,
                       uint32_t span);
