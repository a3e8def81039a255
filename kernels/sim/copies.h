/*
 * A thread's own copies to shared memory, which pass through no register.
 *
 * The destination turns to poison at once, and the data lands only when the same thread waits for
 * it. So other threads see it only after a barrier that follows that wait.
 */
#pragma once

#include "kernels/sim/machine.h"

/* Starts a copy of up to 16 bytes. The caller puts the data where this returns, over zeros. */
uint8_t *sim_copies_start(struct sim_thread *thread, uint32_t destination, uint32_t bytes);

/* Closes a group of copies; lands all but the last `groups` groups. */
void sim_copies_commit(struct sim_thread *thread);
void sim_copies_wait(struct sim_thread *thread, uint32_t groups);
