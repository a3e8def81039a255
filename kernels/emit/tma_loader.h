/* The producer: one thread that keeps the ring of stages filled through TMA. */
#pragma once

#include "kernels/emit/schedule.h"

/*
 * Emits the producer's whole life. It is the only thread that waits for the previous kernel: the
 * others touch global memory only after a stage that it filled has reached them.
 */
void tma_loader_emit(const struct kernel *kernel, const struct schedule *schedule);
