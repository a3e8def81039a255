/*
 * A simulated GPU. It runs a kernel's real IR on the CPU, with only the hardware operations
 * replaced, and looks for the least convenient behaviour that the hardware's rules allow.
 * docs/simulator.md says what it models.
 *
 * Nothing in this folder may use the generator's lane maps or layouts: a mistake that both shared
 * would verify. A simulator and its kernels belong to one thread at a time.
 */
#pragma once

#include "kernels/spec/target.h"

#include <glib.h>

struct sim;
struct sim_kernel;

/*
 * The order of warps and of asynchronous operations follows from the seed, and from how often the
 * kernel has been launched since it was loaded. So a failure repeats, whatever else ran before.
 */
struct sim *sim_new(const struct target *target, uint32_t seed);
void sim_free(struct sim *sim);

/* The device address of `bytes` of rubbish, or 0 if there is no room. */
uint64_t sim_allocate(struct sim *sim, uint64_t bytes);
/*
 * The same for zeros, of which only the pages that are touched take room. It is for huge strides.
 */
uint64_t sim_allocate_sparse(struct sim *sim, uint64_t bytes);
void sim_release(struct sim *sim, uint64_t address);

/* Launches are over when they return, but count as running for one that `overlaps`, until this. */
void sim_synchronize(struct sim *sim);

/* Synchronises, and gives the host device memory to read or write, within one allocation. */
void *sim_map(struct sim *sim, uint64_t address, uint64_t bytes);

/*
 * Compiles one function of a module in CODE_IR form for the host. Fails with TT_KERNEL if it holds
 * anything that the simulator does not know. Unload kernels before freeing the simulator.
 */
struct sim_kernel *sim_load(struct sim *sim, GBytes *ir, const char *name, struct tt_error *error);
void sim_unload(struct sim_kernel *kernel);

/*
 * Runs the kernel to its end. Fails with TT_KERNEL if a driver would refuse the launch, or if the
 * kernel breaks a rule or deadlocks. The simulator can still be used after that.
 */
bool sim_launch(struct sim *sim, struct sim_kernel *kernel, const struct tt_launch *launch,
                struct tt_error *error);
