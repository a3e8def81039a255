/*
 * A run's sole right to a GPU, among all runs of tiletune on this machine.
 *
 * A claim is a name in the abstract namespace of Unix sockets. Unlike a lock file it has no owner
 * or permissions, is seen from jobs that have a private /tmp, and vanishes with its process.
 */
#pragma once

/* Returns a file descriptor, whose closing ends the claim; or -1, with errno EADDRINUSE if another
 * run holds the GPU. */
int claim_take(const char *gpu_uuid);
