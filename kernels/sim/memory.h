/* Global memory, as kernels see it. sim.h has the host's side. */
#pragma once

#include "kernels/sim/machine.h"

enum sim_access { SIM_READ, SIM_WRITE };

static inline const char *sim_access_verb(enum sim_access access)
{
    return access == SIM_WRITE ? "writes" : "reads";
}

void sim_memory_init(struct sim *sim);
void sim_memory_clear(struct sim *sim);

/* Faults unless `address` is a multiple of `alignment`, a power of two. */
void sim_require_alignment(const struct sim_thread *thread, uint64_t address, uint64_t alignment);

/*
 * The host's address of bytes that the thread is about to use. Faults if they are not all in one
 * allocation, or if the previous kernel may still be using them.
 */
void *sim_global(struct sim_thread *thread, uint64_t address, uint64_t bytes,
                 enum sim_access access);
