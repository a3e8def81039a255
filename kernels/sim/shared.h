/*
 * Shared memory. An address counts from the start of the CTA's window, whose first KiB is the
 * driver's. An address in the cluster's window has the rank of a CTA, plus 1, in its top byte.
 */
#pragma once

#include "kernels/sim/memory.h"

enum {
    SIM_SHARED_BASE = 1024,
    SIM_SHARED_UNIT = 16, /* bytes that asynchronous operations and swizzles move as one */
};

/* A place in some CTA of the cluster. */
struct sim_place {
    struct sim_cta *cta;
    uint32_t address; /* in that CTA's own window */
};

/* Gives a new CTA its shared memory, poisoned. */
void sim_shared_start(struct sim *sim, struct sim_cta *cta);

/* From an address to a place, in the thread's own window or in the cluster's. */
struct sim_place sim_own_place(const struct sim_thread *thread, uint32_t address);
struct sim_place sim_cluster_place(const struct sim_thread *thread, uint32_t address);

/* The same place in the CTA of another rank, and a place's address in the cluster's window. */
struct sim_place sim_peer_place(const struct sim_thread *thread, struct sim_place place,
                                uint32_t rank);
uint32_t sim_cluster_address(struct sim_place place);

/* The host's address of the bytes. Faults if they are out of range, or their CTA has exited. */
void *sim_shared(const struct sim_thread *thread, struct sim_place place, uint32_t bytes,
                 enum sim_access access);

/* The same for an ordinary load or store, at an address in the thread's own window. */
void *sim_shared_direct(struct sim_thread *thread, uint32_t address, uint32_t bytes,
                        enum sim_access access);

/* fence.proxy.async: lets asynchronous operations see the ordinary writes so far. */
void sim_shared_fence(struct sim_thread *thread);

/*
 * Copies a unit of the thread's own CTA as an asynchronous operation reads it. Fails, and gives
 * poison, if it holds an ordinary write that neither the writer nor this thread has since fenced.
 */
bool sim_shared_read_unit(const struct sim_thread *thread, uint32_t address, void *unit);

/* The same, for an operation that needs every byte: it faults instead. */
void sim_shared_read_fenced(const struct sim_thread *thread, uint32_t address, void *unit);

/*
 * Where the unit at `address` lies under a swizzle of `span` bytes, or none if that is 16: the
 * units of each 128-byte line are permuted by the line's number.
 */
static inline uint32_t sim_swizzle(uint32_t address, uint32_t span)
{
    const uint32_t line = address / 128;
    return address ^ line % (span / SIM_SHARED_UNIT) * SIM_SHARED_UNIT;
}
